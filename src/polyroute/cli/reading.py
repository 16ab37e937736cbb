"""`read`."""

import click

from polyroute import api
from polyroute.cli import output


@click.command()
@click.argument("source", metavar="PATH_OR_URL")
@click.option("--query", help="Show only the best passages for this.")
@output.json_option
def read(source: str, query: str | None, as_json: bool) -> int:
    """Show a page's text as the checker sees it."""
    page = api.read(source, query=query)
    output.show(page, as_json, lambda page: output.say(page["text"]) if page["text"] else None)
    if page["status"] != "ok":
        output.explain(f"{source} was not read: {page['reason']}", None)
    return 0 if page["status"] == "ok" else 1

"""`read`."""

from typing import Any

import click

from polyroute import api
from polyroute.cli import output
from polyroute.cli.help import Command
from polyroute.sources.fetching.logins import taken_out


@click.command(cls=Command)
@click.argument("source", metavar="PATH_OR_URL")
@click.option("--outline", is_flag=True, help="List its sections and tables, or a folder's files.")
@click.option("--section", metavar="NUMBER_OR_TITLE", help="Show that section, with those under it.")
@click.option("--pages", metavar="155-158", help="Show those pages or slides.")
@click.option("--query", metavar="WORDS", help="Show the best passages, of a folder's files too.")
@click.option("--sql", metavar="SELECT", help="Query its tables, which are table1, table2 and so on.")
@output.json_option
def read(source: str, as_json: bool, **choice: Any) -> int:
    """Show a page's or file's text as the checker sees it, or query its tables.

    polyroute read report.pdf --section 10.7
    polyroute read sales.xlsx --sql "SELECT region, SUM(amount) FROM table1 GROUP BY region"
    """
    from polyroute.sources.views import labelled

    page = api.read(source, **choice)
    if page["status"] != "ok":
        output.show(page, as_json, lambda _: None)
        output.explain(f"{taken_out(source, {})} was not read: {page['reason']}", None)
        return 1
    lines = labelled(page["text"], [(each["offset"], each["name"]) for each in page["places"]])
    output.show(page, as_json, lambda _: output.say("\n".join(lines)))
    output.warn(list(filter(None, [page["reason"], *page["warnings"]])))
    if page["omitted"] and not as_json:
        output.say(f"[{page['omitted']}]")
    return 0

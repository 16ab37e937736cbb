"""`brain` and `verify`."""

from typing import Any

import click

from polyroute import api
from polyroute.cli import output, progress, results, stdin
from polyroute.errors import PolyrouteError


@click.command()
@click.argument("words", metavar="[OBJECTIVE]", nargs=-1)
@click.option(
    "--source", "sources", multiple=True, metavar="PATH_OR_URL", help="A file, folder or URL to use."
)
@click.option("--sources-only", is_flag=True, help="Use the given sources, and not the web.")
@click.option("--style", default="", help="The brief's language, length or outline.")
@click.option("--plan-only", is_flag=True, help="Stop after the plan, and print it.")
@click.option("--plan", metavar="FILE", help="Start from an edited plan.")
@click.option("--debug", is_flag=True, help="One task at a time, with every prompt and reply.")
@click.option(
    "--max-tokens", type=click.IntRange(min=1), metavar="N", help="Stop calling models after N tokens."
)
@click.option("--detach", is_flag=True, help="Go on in the background, and print the run's id.")
@output.json_option
def brain(words: tuple[str, ...], as_json: bool, **options: Any) -> int:
    """Research an objective, and write a brief whose citations were checked."""
    objective = stdin.or_argument(words, needed=not options["plan"])
    stdin.warn_if_unread("save it, and name the file with --source")
    with progress.display(plain=options["debug"]) as report:
        result = api.brain(objective, **options, progress=report)
    return results.finish(result, as_json)


@click.command()
@click.argument("document", metavar="[FILE.md]", required=False)
@click.option("--claims", metavar="FILE.jsonl", help='Lines of {"id", "text", "url", "quotes"}.')
@click.option("--no-model", is_flag=True, help="Check by code alone; needs no Hermes.")
@output.json_option
def verify(document: str | None, claims: str | None, no_model: bool, as_json: bool) -> int:
    """Check a document's citations against the cited pages."""
    path = document or claims
    if not path or (document and claims):
        raise PolyrouteError(
            "give one Markdown file, or --claims FILE.jsonl", hint="See `polyroute verify --help`."
        )
    text = stdin.read() if path == "-" else None
    is_claims = bool(claims) or path.endswith(".jsonl")
    with progress.display(plain=no_model) as report:
        result = api.verify(path, claims=is_claims, use_model=not no_model, progress=report, _text=text)
    return results.finish(result, as_json)

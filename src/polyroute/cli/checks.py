"""`verify`."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from polyroute import dispatch
from polyroute.cli import output, progress, results, stdin
from polyroute.cli.output import say
from polyroute.errors import PolyrouteError
from polyroute.formats.text import counted, one_line
from polyroute.routing.caller import PERSON
from polyroute.runs.views import RunView
from polyroute.verify.request import for_document

if TYPE_CHECKING:
    from polyroute.verify.result import Verification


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
    request = for_document(path, PERSON, claims=is_claims, use_model=not no_model, text=text)
    with progress.display(plain=no_model) as watcher:
        view = dispatch.start(request, watcher=watcher)
    return results.finish(view, as_json)


def show_result(view: RunView, result: "Verification") -> None:
    colours = {"supported": "green", "unjudged": None, "uncited": None, "unreachable": "yellow"}
    for claim in result.claims:
        said = f"{claim.id}: {one_line(claim.text, 160)}"
        say(said, lead=f"{claim.status:<16}", colour=colours.get(claim.status, "red"))
        if claim.status not in ("supported", "unjudged", "uncited"):
            say(f"{'':<16}{claim.reason} ({claim.url})")
    counts = Counter(claim.status for claim in result.claims)
    say(counted(len(result.claims), "claim") + "".join(f", {n} {status}" for status, n in counts.items()))
    results.remarks(view)
    results.footer(view)

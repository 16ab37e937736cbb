"""`verify`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from polyroute import dispatch
from polyroute.cli import output, progress, results, stdin
from polyroute.cli.help import Command
from polyroute.cli.output import say
from polyroute.errors import PolyrouteError
from polyroute.formats.text import counted, listed, one_line
from polyroute.routing.caller import PERSON
from polyroute.runs.views import RunView
from polyroute.verify.request import for_document

if TYPE_CHECKING:
    from polyroute.verify.result import PlacedClaim, Verification

_WIDTH = 400
_MOST_PLACES = 8
_DOUBTS = {"unconfirmed": "Not confirmed, and may be right", "not_stated": "Not stated in the sources"}


@click.command(cls=Command)
@click.argument("document", metavar="[FILE_OR_URL]", required=False)
@click.option(
    "--claims", metavar="FILE.jsonl", help='In place of a document, lines of {"id", "text", "url", "quotes"}.'
)
@click.option(
    "--source",
    "sources",
    metavar="PATH_OR_URL",
    multiple=True,
    help="Check what cites nothing against this file, folder or page; repeatable.",
)
@click.option("--report", metavar="FILE.html", help="Write the document with each sentence marked.")
@output.force_option
@click.option("--no-model", is_flag=True, help="Check by code alone; needs no Hermes.")
@output.json_option
def verify(
    document: str | None,
    claims: str | None,
    sources: tuple[str, ...],
    report: str | None,
    force: bool,
    no_model: bool,
    as_json: bool,
) -> int:
    """Check anyone's report against the pages that it cites, or against your files.

    It reads Markdown, text, HTML, Word and PDF. It exits with 1 for a fault, and with 3 for a doubt.

    polyroute verify report.docx --report checked.html
    polyroute verify memo.md --source figures.xlsx --no-model
    """
    path = document or claims
    if not path or (document and claims):
        raise PolyrouteError(
            "give one document, or --claims FILE.jsonl", hint="See `polyroute verify --help`."
        )
    request = for_document(
        path,
        PERSON,
        claims=bool(claims) or path.endswith(".jsonl"),
        use_model=not no_model,
        text=stdin.read() if path == "-" else None,
        against=sources,
        report=report,
        force=force,
    )
    with progress.display() as watcher:
        view = dispatch.start(request, watcher=watcher)
    return results.finish(view, as_json)


def show_result(view: RunView, result: "Verification") -> None:
    from polyroute.verify.marks import LEADS_NOWHERE
    from polyroute.verify.result import FAULTS, name_of_fault, standing_of

    counts, sentences = result.counts, result.by_sentence()
    say(lead=str(counts), colour="red" if counts.faults else output.COLOURS.get(view.status))
    faulted = filter(None, ([claim for claim in claims if claim.status in FAULTS] for claims in sentences))
    for faults in sorted(faulted, key=lambda faults: faults[0].verdict != "contradicted"):
        _show(faults, name_of_fault(max(faults, key=lambda claim: bool(claim.found))), "red")
    for standing, title in _DOUBTS.items():
        if doubted := [claims for claims in sentences if standing_of(claims) == standing]:
            say()
            say(lead=title, colour="yellow")
            for claims in doubted:
                _show(claims, "", "yellow")
    unchecked: dict[str, list[str]] = {}
    for claim in result.claims:
        if claim.status == "unreachable":
            unchecked.setdefault(
                f"{claim.reason} ({_name(claim)})" if claim.url else claim.reason, []
            ).append(claim.where)
        elif LEADS_NOWHERE in claim.reason and claim.status not in FAULTS:
            unchecked.setdefault(claim.reason[claim.reason.index(LEADS_NOWHERE) :], []).append(claim.where)
    if unchecked:
        say()
        say(lead="Could not check", colour="yellow")
    for reason, places in unchecked.items():
        say(f"  {listed(list(dict.fromkeys(places)), _MOST_PLACES)}: {reason}")
    if counts.checked and not result.by_model:
        say("\nFigures, dates and quotations were checked by code. The wording was not checked.")
    if result.report:
        say(f"\nReport: {result.report}")
    results.remarks(view)
    finished = view.status == "failed" and not view.error
    results.footer(view, word=f"checked, with {counted(counts.faults, 'fault')}" if finished else "")


def _show(faults: Sequence["PlacedClaim"], name: str, colour: str) -> None:
    """A sentence, with what its sources say. Only a fault has a `name`."""
    from polyroute.checking.reports.showing import nearest

    first = max(faults, key=lambda claim: bool(claim.found))
    say()
    say(
        f": {one_line(first.text, _WIDTH)}",
        lead=f"{first.where}, {name}" if name else first.where,
        colour=colour,
    )
    for reason in dict.fromkeys(claim.reason for claim in faults):
        say(f"  {one_line(reason, _WIDTH)}")
    telling = [claim for claim in faults if claim.found or claim.status == "not_found"]
    for claim in telling or [each for each in faults if each.url]:
        said = claim.found.split("\n") if claim.found else nearest(claim.text, claim.sentences, 1)
        source = f"{_name(claim)} ({claim.locator})" if said and claim.locator else _name(claim)
        if claim.found and name:
            lead = f"  {source} says:"
        else:
            lead = f"  nearest in {source}:" if said else f"  {source}"
        gap = "\n    " if len(said) > 1 else " "
        say(gap.join([lead, *(one_line(line, _WIDTH) for line in said)]))
    if first.suggestion:
        say(one_line(first.suggestion, _WIDTH), lead="  suggestion: ", colour="green")


def _name(claim: "PlacedClaim") -> str:
    from polyroute.checking.reports.naming import place_of

    return place_of(claim.url).partition("#:~:")[0]

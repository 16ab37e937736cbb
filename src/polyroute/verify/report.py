"""The whole document as an HTML page, with each sentence marked and its source's passage beside it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec import Struct

from polyroute.checking.claims import Claim
from polyroute.checking.reports import naming, page
from polyroute.checking.reports.showing import header_of, nearest
from polyroute.checking.rulings import Ruling
from polyroute.citations.blocks import Block
from polyroute.citations.document import Portion
from polyroute.formats.text import one_line
from polyroute.sources.fetching.logins import taken_out
from polyroute.verify.opening import Manuscript
from polyroute.verify.result import FAULTS, Standing, Verification, name_of_fault, standing_of
from polyroute.verify.standing import basis_of, claims_of

_BASES = {"covered": "by its paragraph's citation", "given": "against your sources"}
_DOUBTS = {"unconfirmed": "figure not confirmed", "not_stated": "not in the sources"}
_MOST_LINES = 3


class Exhibit(Struct, frozen=True):
    """One source's part in a note."""

    claim: Claim
    title: str
    lines: Sequence[str]
    is_instead: bool
    """The lines are what the page says in the sentence's place."""


class Note(Struct, frozen=True):
    """A sentence, and what stands beside it."""

    id: str
    text: str
    standing: Standing
    number: int = 0
    """0 if nothing stands beside it."""
    where: str = ""
    label: str = ""
    basis: str = ""
    reasons: Sequence[str] = ()
    suggestion: str = ""
    exhibits: Sequence[Exhibit] = ()


def marked_up(manuscript: Manuscript, rulings: Sequence[Ruling], result: Verification) -> str:
    notes = dict(zip((id(each.sentence) for each in rulings), _notes(manuscript, rulings), strict=True))
    portions = manuscript.portions or [
        Portion(Block("paragraph", []), [each.text], [each]) for each in manuscript.sentences
    ]
    html = page.render(
        "verify",
        "report.html.j2",
        name=naming.place_of(manuscript.name),
        result=result,
        notes=list(notes.values()),
        stretches=list(_stretches(portions, notes)),
    )
    return taken_out(html, {})  # one that the Markdown spelled with escapes shows only now


def _stretches(
    portions: Sequence[Portion], notes: Mapping[int, Note]
) -> Iterator[tuple[list[tuple[Portion, list[Note]]], list[Note]]]:
    """A table's rows stand together; any other block stands alone. Each comes with its margin's notes."""
    for _, group in groupby(portions, lambda each: each.block.part if each.block.in_table else object()):
        stretch = [(portion, [notes[id(each)] for each in portion.sentences]) for portion in group]
        yield stretch, [note for _, own in stretch for note in own if note.number]


def _notes(manuscript: Manuscript, rulings: Sequence[Ruling]) -> Iterator[Note]:
    number = 0
    for place, ruling in enumerate(rulings, start=1):
        sentence, claims = ruling.sentence, claims_of(ruling)
        standing = standing_of(claims)
        if standing == "no_claim" or (standing == "uncited" and not sentence.has_mark):
            yield Note(f"s{place}", sentence.text, standing)
            continue
        number += 1
        line, section = manuscript.position(sentence)
        titles = {each.claim.url: each.title for each in ruling.proofs}
        yield Note(
            f"s{place}",
            sentence.text,
            standing if standing in ("passed", "fault") else "unchecked",
            number,
            f"line {line}" if line else section,
            _label(claims, standing),
            _BASES.get(basis_of(ruling), ""),
            list(dict.fromkeys(claim.reason for claim in claims if claim.reason)),
            next((claim.suggestion for claim in claims if claim.suggestion), ""),
            [_exhibit(claim, titles.get(claim.url, "")) for claim in claims if claim.url],
        )


def _label(claims: Sequence[Claim], standing: Standing) -> str:
    if standing == "passed":
        return "supported" if claims[0].status == "supported" else "no fault found"
    return next(
        (name_of_fault(claim) for claim in claims if claim.status in FAULTS),
        _DOUBTS.get(standing, "could not be checked"),
    )


def _exhibit(claim: Claim, title: str) -> Exhibit:
    lines = claim.found.split("\n") if claim.found else nearest(claim.text, claim.sentences, _MOST_LINES)
    if claim.sql and claim.passage:
        headers = claim.passage.split("\n")
    else:
        headers = list(filter(None, (header_of(line, claim.passage) for line in lines)))
    shown = [one_line(each, 600) for each in dict.fromkeys([*headers[:1], *lines])]
    return Exhibit(claim, title, shown, bool(claim.found) and claim.status in FAULTS)

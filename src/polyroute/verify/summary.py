"""From the rulings on a document's sentences to its result."""

from collections.abc import Iterator, Sequence

from polyroute.formats.text import listed
from polyroute.runs.requests import RunStatus
from polyroute.verify.opening import Manuscript
from polyroute.verify.result import Counts, PlacedClaim, Verification, standing_of
from polyroute.verify.rulings import Ruling

_MOST_NAMED = 20


def summed_up(
    manuscript: Manuscript, rulings: Sequence[Ruling], gaps: Sequence[str], warnings: Sequence[str]
) -> Verification:
    counts = Counts.of(standing_of(claim.status for claim in each.claims) for each in rulings)
    gaps = [*manuscript.unread, *gaps]
    is_whole = counts.checked and not (gaps or counts.could_not_check)
    status: RunStatus = "failed" if counts.faults else "ok" if is_whole else "partial"
    return Verification(
        status=status,
        counts=counts,
        claims=tuple(claim for each in rulings for claim in _placed(manuscript, each)),
        gaps=tuple(gaps),
        warnings=tuple(filter(None, [*_remarks(rulings, counts), manuscript.source.warning, *warnings])),
    )


def _placed(manuscript: Manuscript, ruling: Ruling) -> Iterator[PlacedClaim]:
    line, place = manuscript.position(ruling.sentence)
    for claim in ruling.claims:
        shared = {
            name: getattr(claim, name) for name in PlacedClaim.__struct_fields__ if hasattr(claim, name)
        }
        yield PlacedClaim(**shared, line=line, place=place)


def _remarks(rulings: Sequence[Ruling], counts: Counts) -> Iterator[str]:
    lost = [each.sentence.id for each in rulings if each.sentence.lost and each.claims[0].status == "uncited"]
    if lost:
        named = listed(lost, _MOST_NAMED)
        yield f"a citation mark leads to no link or file, so these were not checked: {named}"
    if counts.checked or any(each.trials and each.basis == "cited" for each in rulings):
        return
    if counts.could_not_check:
        yield "nothing could be checked, for the reasons given with its sentences"
    elif lost:
        yield "nothing was checked: its marks need a list of sources, with a URL, DOI or file in each entry"
    else:
        yield "it cites nothing, so nothing was checked; --source checks its figures against your own files"

"""From the rulings on a document's sentences to its result."""

from collections.abc import Iterator, Sequence

from polyroute.checking.rulings import Ruling
from polyroute.formats.text import listed
from polyroute.runs.requests import RunStatus
from polyroute.verify import standing
from polyroute.verify.opening import Manuscript
from polyroute.verify.result import Counts, PlacedClaim, Verification, standing_of

_MOST_NAMED = 20


def summed_up(
    manuscript: Manuscript, rulings: Sequence[Ruling], gaps: Sequence[str], warnings: Sequence[str]
) -> Verification:
    claims = list(map(standing.claims_of, rulings))
    counts = Counts.of(map(standing_of, claims))
    gaps = [*manuscript.unread, *gaps]
    has_doubts = gaps or counts.could_not_check or counts.unconfirmed or counts.not_stated
    status: RunStatus = "ok" if counts.checked and not has_doubts else "partial"
    placed = []
    for ruling, own in zip(rulings, claims, strict=True):
        place = manuscript.position(ruling.sentence)
        placed += [claim.listed(PlacedClaim, *place) for claim in own]
    return Verification(
        status="failed" if counts.faults else status,
        counts=counts,
        claims=tuple(placed),
        gaps=tuple(gaps),
        warnings=tuple(filter(None, [*_remarks(rulings, counts), manuscript.source.warning, *warnings])),
    )


def _remarks(rulings: Sequence[Ruling], counts: Counts) -> Iterator[str]:
    lost = [each.sentence.id for each in rulings if each.sentence.lost and not each.proofs]
    if lost:
        named = listed(lost, _MOST_NAMED)
        yield f"a citation mark leads to no link or file, so these were not checked: {named}"
    cited = (proof for each in rulings if each.sentence.urls for proof in each.proofs)
    if counts.checked or counts.not_stated or any(proof.is_read for proof in cited):
        return
    if counts.could_not_check:
        yield "nothing could be checked, for the reasons given with its sentences"
    elif lost:
        yield "nothing was checked: its marks need a list of sources, with a URL, DOI or file in each entry"
    else:
        yield "it cites nothing, so nothing was checked; --source checks its figures against your own files"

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
    is_whole = counts.checked and not (
        gaps or counts.could_not_check or counts.unconfirmed or counts.not_stated
    )
    status: RunStatus = "failed" if counts.faults else "ok" if is_whole else "partial"
    places = (manuscript.position(each.sentence) for each in rulings)
    return Verification(
        status=status,
        counts=counts,
        claims=tuple(
            claim.listed(PlacedClaim, *place)
            for own, place in zip(claims, places, strict=True)
            for claim in own
        ),
        gaps=tuple(gaps),
        warnings=tuple(filter(None, [*_remarks(rulings, counts), manuscript.source.warning, *warnings])),
    )


def _remarks(rulings: Sequence[Ruling], counts: Counts) -> Iterator[str]:
    lost = [each.sentence.id for each in rulings if each.sentence.lost and not each.proofs]
    if lost:
        named = listed(lost, _MOST_NAMED)
        yield f"a citation mark leads to no link or file, so these were not checked: {named}"
    if (
        counts.checked
        or counts.not_stated
        or any(proof.is_read for each in rulings if each.sentence.urls for proof in each.proofs)
    ):
        return
    if counts.could_not_check:
        yield "nothing could be checked, for the reasons given with its sentences"
    elif lost:
        yield "nothing was checked: its marks need a list of sources, with a URL, DOI or file in each entry"
    else:
        yield "it cites nothing, so nothing was checked; --source checks its figures against your own files"

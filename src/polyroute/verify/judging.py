"""Which of a document's sentences the verifier is asked about."""

from collections.abc import Sequence

from polyroute.checking import judging
from polyroute.checking.claims import VerifierTest
from polyroute.checking.crew import Crew
from polyroute.checking.rulings import Checker, Ruling


def judged(
    found: Sequence[Ruling], checker: Checker, crew: Crew
) -> tuple[list[Ruling], VerifierTest, list[str]]:
    """The rulings after the verdicts, how the verifier's test went, and the gaps."""
    by_id = {f"s{number}": each for number, each in enumerate(found, start=1)}
    # By page, since only a few are in memory at a time.
    ids = sorted(
        (id for id, each in by_id.items() if _is_asked(each)), key=lambda id: by_id[id].claims[0].url
    )
    asked = [(judging.question(id, by_id[id], checker), by_id[id]) for id in ids]
    result = judging.judged(asked, checker, crew, "verification", tested=True)
    gaps = [*result.gaps, *([judging.FAILED_ITS_TEST] if result.test == "failed" else [])]
    return list((by_id | result.rulings).values()), result.test, gaps


def _is_asked(ruling: Ruling) -> bool:
    """A fault that code found is asked about too, for its correction; but not one in a claim's own quotes."""
    return any(each.is_read for each in ruling.proofs) and not (ruling.is_refuted and ruling.sentence.quotes)

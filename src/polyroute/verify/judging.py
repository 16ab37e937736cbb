"""Which of a document's sentences the verifier is asked about, and which of its corrections are offered."""

from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.checking import judging
from polyroute.checking.claims import VerifierTest
from polyroute.checking.crew import Crew
from polyroute.checking.rulings import Checker, Ruling
from polyroute.citations import limits, quotations


def judged(
    found: Sequence[Ruling], checker: Checker, crew: Crew
) -> tuple[list[Ruling], VerifierTest, list[str]]:
    """The rulings after the verdicts, how the verifier's test went, and the gaps."""
    by_id = {f"s{number}": each for number, each in enumerate(found, start=1)}
    ids = [id for id, each in by_id.items() if _is_asked(each)]
    ids.sort(key=lambda id: by_id[id].claims[0].url)  # since only a few pages are in memory at a time
    asked = [(judging.question(id, by_id[id], checker), by_id[id]) for id in ids]
    result = judging.judged(asked, checker, crew, "verification", tested=True)
    gaps = list(result.gaps)
    if result.test == "failed":
        gaps.append(judging.FAILED_ITS_TEST)
    by_id |= result.rulings
    for id in ids:
        verdict = result.verdicts.get(id)
        if verdict and not verdict.passed and not crew.calls.session.stopped():
            by_id[id] = _with_suggestion(by_id[id], verdict.correction, checker)
    return list(by_id.values()), result.test, gaps


def _with_suggestion(ruling: Ruling, correction: str, checker: Checker) -> Ruling:
    """A correction is offered only if code confirms it."""
    text = " ".join(correction.split())
    if not text or text == ruling.sentence.text or len(text) > limits.LONGEST_SENTENCE:
        return ruling
    sentence = replace(ruling.sentence, text=text, quotations=quotations.attributed(text), formulas=())
    if not checker.check(sentence, [each.cited for each in ruling.proofs if each.is_read]).is_confirmed:
        return ruling
    return replace(ruling, claims=[replace(each, suggestion=text) for each in ruling.claims])


def _is_asked(ruling: Ruling) -> bool:
    """A fault that code found is asked about too, for its correction; but not one in a claim's own quotes."""
    is_own = ruling.sentence.quotes or ruling.sentence.queries
    return any(each.is_read for each in ruling.proofs) and not (ruling.is_refuted and is_own)

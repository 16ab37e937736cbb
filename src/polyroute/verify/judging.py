"""The verifier's turn. It may point to a quote or give a formula, but only code can pass those."""

from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.checking import check, verdicts
from polyroute.checking.check import Claim, Support
from polyroute.checking.crew import Crew
from polyroute.checking.reports.naming import name_of
from polyroute.checking.verdicts import Question, Verdict
from polyroute.citations import limits, quotations
from polyroute.formats.text import one_line
from polyroute.verify import rivals, rulings
from polyroute.verify.checking import Checker
from polyroute.verify.rulings import Ruling
from polyroute.verify.showing import nearest
from polyroute.verify.trials import operands_of, resting_on, widened

_GUIDANCE = (
    "Where a statement has a line that starts with “Not matched”, code did not find those figures. "
    'Pass it only with a pointer, which code will check: add "quote", the words that give the figure, or '
    '"formula", such as "(412.6 - 350) / 350 * 100", made of figures of the passages and + - * / ^. '
    "Where you fail a statement, give as its correction the whole statement, changed as little as possible."
)


def judged(found: Sequence[Ruling], checker: Checker, crew: Crew) -> tuple[list[Ruling], Sequence[str]]:
    """The rulings after the verdicts, and the gaps."""
    asked = {f"s{number + 1}": number for number, each in enumerate(found) if _is_asked(each)}
    questions = [_question(id, found[number]) for id, number in asked.items()]
    answers = verdicts.judge(questions, crew, "verification", _GUIDANCE)
    after = list(found)
    # By page, since only two are in memory at a time.
    for id in sorted(answers.verdicts, key=lambda id: found[asked[id]].trials[0].claim.url):
        ruling, verdict = found[asked[id]], answers.verdicts[id]
        is_stopped = crew.calls.session.stopped()
        if not is_stopped or (verdict.passed and not ruling.lacking):
            after[asked[id]] = replace(ruling, claims=_after(ruling, verdict, checker))
    return after, answers.gaps


def _is_asked(ruling: Ruling) -> bool:
    """A fault that code found is asked about too, for its correction; but not one in a claim's own quotes."""
    statuses = {claim.status for claim in ruling.claims}
    if not ruling.trials or "unjudged" in statuses:
        return bool(ruling.trials)
    if statuses == {"uncited"}:
        return ruling.is_open
    return not ruling.sentence.quotes and bool(statuses & {"number_mismatch", "quote_missing", "unsupported"})


def _question(id: str, ruling: Ruling) -> Question:
    sentence = ruling.sentence
    names = dict.fromkeys(name_of(each.claim.url, each.title) for each in ruling.trials)
    notes = [f"Source: {'; '.join(names)}"]
    if sentence.header:
        notes.append(f"A table row under: {one_line(sentence.header, 300)}")
    elif sentence.before:
        notes.append(f"The sentence before it, which is not to be judged: {one_line(sentence.before, 300)}")
    notes += [f"Its formula, which code has worked out: {one_line(each)}" for each in sentence.formulas]
    if ruling.lacking:
        notes.append(f"Not matched: {', '.join(ruling.lacking)}")
    elif fault := next(
        (each for each in ruling.claims if each.status in ("quote_missing", "unsupported")), None
    ):
        notes.append(f"Code found a fault: {fault.reason}")
    return Question(
        id, sentence.text, list(dict.fromkeys(each.claim.passage for each in ruling.trials)), notes
    )


def _after(ruling: Ruling, verdict: Verdict, checker: Checker) -> list[Claim]:
    read = {each.claim.url for each in ruling.trials}
    if not verdict.passed:
        suggestion = _suggestion(ruling, verdict.correction, checker)
        return [
            _failed(each, ruling, verdict, suggestion) if each.url in read else each for each in ruling.claims
        ]
    if any(each.status == "unjudged" for each in ruling.claims):
        return [
            _supported(each, verdict.reason) if each.status == "unjudged" else each for each in ruling.claims
        ]
    if not ruling.is_open:
        return list(ruling.claims)
    supports, refusal = _pointed(ruling, verdict, checker)
    if refusal:
        return [
            replace(each, reason=f"{each.reason}; {refusal}") if each.url in read else each
            for each in ruling.claims
        ]
    reason = f"worked out as {verdict.formula}" if verdict.formula else verdict.reason
    passed = {
        each.claim.url: _supported(resting_on(each.claim, support), reason)
        for each, support in zip(ruling.trials, supports, strict=True)
    }
    if ruling.basis != "cited":
        return [
            passed.get(ruling.claims[0].url)
            or passed[max(ruling.trials, key=lambda each: each.overlap).claim.url]
        ]
    return [replace(passed[each.url], id=each.id) if each.url in read else each for each in ruling.claims]


def _supported(claim: Claim, reason: str) -> Claim:
    return replace(claim, status="supported", reason="; ".join(filter(None, [reason, claim.reason])))


def _failed(claim: Claim, ruling: Ruling, verdict: Verdict, suggestion: str) -> Claim:
    if claim.status == "unjudged":
        if ruling.basis == "covered":
            return rulings.uncited(ruling.sentence, rulings.NOT_BORNE_OUT)
        reason = "; ".join(filter(None, [verdict.reason or "the verifier failed it", claim.reason]))
        found = "\n".join(nearest(claim.text, claim.sentences, 2))
        claim = replace(claim, status="unsupported", reason=reason, found=found)
        if rulings.lacks_a_source(ruling.sentence, ruling.claims):
            return rulings.left_open(claim)
    return replace(claim, suggestion=suggestion)


def _supports(ruling: Ruling, checker: Checker) -> list[Support]:
    pages = [checker.library.open(checker.address(each.claim.url))[1] for each in ruling.trials]
    return [Support(index, each.units) for index, each in zip(pages, ruling.trials, strict=True)]


def _pointed(ruling: Ruling, verdict: Verdict, checker: Checker) -> tuple[list[Support], str]:
    """The evidence with what the verifier pointed to, and why code does not pass the sentence on it."""
    text, formulas = ruling.sentence.meaning, [each for each in verdict.formula.split(";") if each.strip()]
    supports = _supports(ruling, checker)
    quoted = [each.index.find(verdict.quote, text) if verdict.quote else [] for each in supports]
    if verdict.quote and not any(quoted):
        return [], "the verifier passed it on a quote that is not on the page"
    if ruling.lacking and not (verdict.quote or formulas):
        return [], "the verifier passed it, but pointed to nothing"
    formulas = [*ruling.sentence.formulas, *(each.strip().removeprefix("=").strip() for each in formulas)]
    supports = [
        widened(each, [*units, *operands_of(formulas, text, each.index)])
        for each, units in zip(supports, quoted, strict=True)
    ]
    finding = check.examine(text, supports, checker.decimal_comma, formulas)
    pointer = f"formula ({one_line(verdict.formula, 80)})" if verdict.formula else "quote"
    if finding.fault:
        return [], f"the verifier's {pointer} does not give it either"
    if rivals.is_beside_the_point(ruling, supports, finding.worked, checker.decimal_comma):
        return [], f"the verifier's {pointer} is about something else"
    return supports, ""


def _suggestion(ruling: Ruling, correction: str, checker: Checker) -> str:
    """A correction is offered only if code finds no fault in it."""
    correction = " ".join(correction.split())
    if not correction or correction == ruling.sentence.text or len(correction) > limits.LONGEST_SENTENCE:
        return ""
    supports = [widened(each, each.index.about(correction)) for each in _supports(ruling, checker)]
    is_misquoted = any(
        all(quotations.place_of(quotation, correction, each.index) is None for each in supports)
        for quotation in quotations.attributed(correction)
    )
    return "" if is_misquoted or check.fault(correction, supports, checker.decimal_comma) else correction

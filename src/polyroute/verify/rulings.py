"""From what each page says of a sentence to the sentence's claims. Nothing here reads a page."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking import check
from polyroute.checking.check import LEADS_NOWHERE, Claim
from polyroute.citations import limits
from polyroute.citations.sentence import Sentence
from polyroute.figures.amounts import Missing
from polyroute.formats.text import one_line
from polyroute.verify.trials import Trial

NOT_BORNE_OUT = "it cites nothing, and the source of its paragraph or table does not bear it out"
_SHARED_WORDS = 0.6
_SHARED_WORDS_WITH_FIGURES = 0.3


class Ruling(Struct, frozen=True):
    sentence: Sentence
    claims: Sequence[Claim]
    trials: Sequence[Trial] = ()
    """Those of the pages that could be read."""
    basis: Literal["cited", "covered", "given"] = "cited"
    """Whether they are its own sources, its paragraph's, or those that the user gave."""
    lacking: Sequence[str] = ()
    """The figures that none of them gives."""
    is_open: bool = True
    """Whether the verifier, with a pointer if figures are lacking, can still pass it."""


def past_limit(sentence: Sentence) -> str:
    if len(sentence.text) > limits.LONGEST_SENTENCE:
        return f"the sentence is past the limit of {limits.LONGEST_SENTENCE:,} characters"
    if len(sentence.urls) + len(sentence.covered_by) > limits.MOST_SOURCES:
        return f"the sentence is past the limit of {limits.MOST_SOURCES} sources"
    return ""


def unchecked(sentence: Sentence, reason: str) -> Ruling:
    return Ruling(
        sentence, [Claim(sentence.id, sentence.text, "".join(sentence.urls[:1]), (), "unreachable", reason)]
    )


def uncited(sentence: Sentence, reason: str = "it cites nothing") -> Claim:
    if sentence.computed:
        return unchecked(sentence, "it says that a command computed it, which cannot be checked").claims[0]
    return Claim(sentence.id, sentence.text, status="uncited", reason=lost_marks(sentence) or reason)


def lost_marks(sentence: Sentence) -> str:
    return f"{LEADS_NOWHERE}: {one_line(' '.join(sentence.lost), 80)}" if sentence.lost else ""


def lacks_a_source(sentence: Sentence, claims: Sequence[Claim]) -> bool:
    """Then what the other sources do not give is no fault, since that one may give it."""
    return bool(sentence.lost and sentence.urls) or any(
        each.status in ("unreachable", "not_found") for each in claims
    )


def left_open(claim: Claim) -> Claim:
    reason = f"{claim.reason}, and the sentence's other source could not be checked"
    return replace(claim, status="unreachable", reason=reason)


def as_cited(sentence: Sentence, trials: Sequence[Trial], decimal_comma: bool) -> Ruling:
    """A claim for each page. A figure or a quotation may be on any one of them."""
    read = [each for each in trials if each.is_read]
    lacking, fault, note = _figures(sentence, read, decimal_comma)
    misquoted = [each for each in sentence.quotations if all(each in page.misquoted for page in read)]
    unread = lacks_a_source(sentence, [each.claim for each in trials])
    claims = []
    for trial in trials:
        claim = trial.claim
        if claim.status == "not_found" and claim.url in sentence.unfound:
            claim = replace(claim, status="unreachable", reason=sentence.unfound[claim.url])
        elif trial.is_read:
            claim = _faulted(trial, lacking, fault, misquoted)
            if claim.status in ("number_mismatch", "quote_missing") and unread:
                claim = left_open(claim)
            elif claim.status == "number_mismatch" and sentence.computed:
                claim = replace(uncited(sentence), url=claim.url)
            claim = replace(claim, reason=claim.reason or note)
        claims.append(replace(claim, reason="; ".join(filter(None, [claim.reason, lost_marks(sentence)]))))
    is_open = not (
        misquoted or sentence.computed or any(each.reversal for each in read) or (fault and not lacking)
    )
    return Ruling(sentence, claims, read, lacking=lacking, is_open=is_open)


def _figures(
    sentence: Sentence, read: Sequence[Trial], decimal_comma: bool
) -> tuple[list[str], check.Fault | None, str]:
    """The figures that no page gives, a formula's fault, and a note on the formulas that hold."""
    lacked = [{each.figure for each in trial.missing} for trial in read]
    nowhere = set.intersection(*lacked) if lacked else set()
    supports = [each.support for each in read if each.support]
    note = ""
    if supports and (nowhere or sentence.formulas):
        finding = check.examine(sentence.meaning, supports, decimal_comma, sentence.formulas)
        if finding.fault and finding.fault[0] == "number_mismatch" and not finding.missing:
            return [], finding.fault, ""
        nowhere &= {each.figure for each in finding.missing}
        note = "; ".join(f"{each.figure} is worked out as {each.formula}" for each in finding.worked)
    return (
        list(dict.fromkeys(each.figure for page in read for each in page.missing if each.figure in nowhere)),
        None,
        note,
    )


def _faulted(
    trial: Trial, lacking: Sequence[str], fault: check.Fault | None, misquoted: Sequence[str]
) -> Claim:
    claim = trial.claim
    if misquoted:
        found, locator = trial.misquoted[misquoted[0]]
        reason = f"not on the page: “{one_line(misquoted[0])}”"
        return replace(claim, status="quote_missing", reason=reason, found=found, locator=locator)
    missing = [each for each in trial.missing if each.figure in lacking]
    found = "\n".join(dict.fromkeys(each.found for each in missing if each.found)) or trial.instead
    claim = check.faulted(claim, fault or check.mismatch(missing) or trial.reversal)
    return claim if claim.status == "unjudged" else replace(claim, found=found)


def as_covered(sentence: Sentence, trials: Sequence[Trial], decimal_comma: bool) -> Ruling:
    """The source at a paragraph's end need not speak of the sentence, so only another figure is a fault."""
    ruling, best, claim = _closest(sentence, trials, decimal_comma)
    least = _SHARED_WORDS_WITH_FIGURES if check.has_figures(sentence.text) or claim.quotes else _SHARED_WORDS
    is_borne_out = claim.status == "unjudged" and best.overlap >= least
    if not (is_borne_out or (claim.status == "number_mismatch" and _rivals(best, ruling.lacking))):
        claim = uncited(sentence, NOT_BORNE_OUT) if best.is_read else uncited(sentence)
    return replace(ruling, claims=[claim], basis="covered")


def as_given(sentence: Sentence, trials: Sequence[Trial], decimal_comma: bool) -> Ruling:
    """As if it cited the user's sources; but a memo may name a year of which its data is silent."""
    ruling, best, claim = _closest(sentence, trials, decimal_comma)
    only_years = all(re.fullmatch(r"(?:19|20)\d\d", figure) for figure in ruling.lacking)
    if claim.status == "number_mismatch" and only_years and not _rivals(best, ruling.lacking):
        return Ruling(sentence, [uncited(sentence)])
    closest = sorted(ruling.trials, key=lambda each: (each is not best, -each.overlap))[:3]
    return replace(ruling, claims=[claim], trials=closest, basis="given")


def _closest(sentence: Sentence, trials: Sequence[Trial], decimal_comma: bool) -> tuple[Ruling, Trial, Claim]:
    """The sentence keeps its one id, so its one claim is on the page that has the most to say of it."""
    ruling = as_cited(sentence, trials, decimal_comma)

    def merit(pair: tuple[Trial, Claim]) -> tuple[bool, int, int, int, float]:
        trial, overlap = pair[0], pair[0].overlap if len(trials) > 1 else 0
        rivals = len(_rivals(trial, ruling.lacking))
        return trial.is_read, -len(trial.misquoted), -len(trial.missing), rivals, overlap

    return ruling, *max(zip(trials, ruling.claims, strict=True), key=merit)


def _rivals(trial: Trial, lacking: Sequence[str]) -> list[Missing]:
    return [each for each in trial.missing if each.figure in lacking and (each.rival or each.conflict)]

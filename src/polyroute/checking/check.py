"""The code check of a claim. It can fault a claim; only a model's verdict makes one `supported`."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking import negation
from polyroute.figures import amounts, falsify, words
from polyroute.figures.arithmetic import BadFormula
from polyroute.figures.formulas import Derivation, derive
from polyroute.formats.text import one_line
from polyroute.sources.fetching.library import Library
from polyroute.sources.index import Index

ClaimStatus = Literal[
    "supported",
    "unjudged",
    "unsupported",
    "quote_missing",
    "number_mismatch",
    "not_found",
    "unreachable",
    "uncited",
]
Fault = tuple[ClaimStatus, str]
LEADS_NOWHERE = "its citation mark leads to no link or file"
_MOST_WORDS = 0.7


class Claim(Struct, frozen=True):
    id: str
    text: str
    url: str = ""
    quotes: tuple[str, ...] = ()
    status: ClaimStatus = "unjudged"
    reason: str = ""
    sentences: tuple[str, ...] = ()
    """The page's own sentences or table rows that the claim rests on."""
    passage: str = ""
    """Those, with what stands around them."""
    locator: str = ""
    """Where they stand: `p. 12`, `slide 3`, `Sales, row 7`, or a section's heading."""
    found: str = ""
    """For a faulted claim, what the page says in its place."""
    suggestion: str = ""
    """The verifier's correction."""


class ListedClaim(Struct, frozen=True):
    """A claim as it stands in a result."""

    id: str
    text: str
    url: str
    status: ClaimStatus
    reason: str
    quotes: tuple[str, ...]
    sentences: tuple[str, ...]
    locator: str = ""
    found: str = ""
    suggestion: str = ""


def listed(claims: Sequence[Claim]) -> tuple[ListedClaim, ...]:
    return msgspec.convert(claims, tuple[ListedClaim, ...], from_attributes=True)


class Support(Struct, frozen=True):
    """Some units of a page."""

    index: Index
    units: Sequence[int]


def evidence_in(supports: Sequence[Support]) -> list[amounts.Evidence]:
    found = [support.index.evidence(unit) for support in supports for unit in support.units]
    return found or [amounts.Evidence(())]


def mismatch(missing: Sequence[amounts.Missing]) -> Fault | None:
    figures = ", ".join(map(str, missing))
    return ("number_mismatch", f"the cited text does not give {figures}") if missing else None


def reversal(text: str, supports: Sequence[Support]) -> Fault | None:
    clause = negation.contradiction(
        text, [each.index.units[unit] for each in supports for unit in each.units]
    )
    return ("unsupported", f"the cited text says the opposite: “{one_line(clause)}”") if clause else None


class Operand(Struct, frozen=True):
    """A figure of a formula, and where the evidence has it."""

    figure: str
    support: int
    """Its place among the supports that were given."""
    unit: int
    sentence: str
    locator: str


class Worked(Struct, frozen=True):
    """A formula that gives a figure of its sentence."""

    formula: str
    figure: str
    value: float
    operands: tuple[Operand, ...]


class Finding(Struct, frozen=True):
    """All that code has to say of a text."""

    fault: Fault | None = None
    missing: tuple[amounts.Missing, ...] = ()
    worked: tuple[Worked, ...] = ()
    found: str = ""
    """What the evidence says in the place of a fault; empty if it does not speak of it."""


def examine(
    text: str,
    supports: Sequence[Support],
    decimal_comma: bool = False,
    formulas: Sequence[str] = (),
    *,
    years_from: str = "",
) -> Finding:
    """Each formula must give one of the text's figures. `years_from` vouches for its years and no more."""
    claimed = amounts.stated(text, decimal_comma)
    evidence = evidence_in(supports) if claimed or formulas else []
    years = {number.value for number in amounts.stated(years_from) if number.kind == "year"}
    vouched = [number for number in claimed if number.kind == "year" and number.value in years]
    worked = []
    for formula in formulas:
        try:
            ordered = sorted(claimed, key=vouched.__contains__)
            derivation = derive(formula, text, ordered, evidence, decimal_comma)
        except BadFormula as error:
            return Finding(("number_mismatch", f"the formula “{one_line(formula[:80])}” fails: {error}"))
        vouched.append(derivation.figure)
        worked.append(_worked(formula, derivation, supports))
    missing = amounts.unsupported(text, evidence, decimal_comma, vouched)
    if missing:
        found = "\n".join(dict.fromkeys(each.found for each in missing if each.found))
        return Finding(mismatch(missing), tuple(missing), tuple(worked), found)
    opposite = reversal(text, supports)
    return Finding(opposite, (), tuple(worked), _reversed_sentence(text, supports) if opposite else "")


def _reversed_sentence(text: str, supports: Sequence[Support]) -> str:
    sentences = [each.index.units[unit] for each in supports for unit in each.units]
    clause = negation.contradiction(text, sentences) or ""
    return next((sentence for sentence in sentences if clause in words.plain(sentence)), clause)


def _worked(formula: str, derivation: Derivation, supports: Sequence[Support]) -> Worked:
    places = [(number, each.index, unit) for number, each in enumerate(supports) for unit in each.units]
    operands = []
    for figure, place in derivation.operands:
        number, index, unit = places[place]
        operands.append(Operand(figure, number, unit, index.units[unit], index.locator([unit])))
    return Worked(formula, amounts.written(derivation.figure), derivation.value, tuple(operands))


def fault(
    text: str,
    supports: Sequence[Support],
    decimal_comma: bool = False,
    formulas: Sequence[str] = (),
    *,
    years_from: str = "",
) -> Fault | None:
    """What code can hold against a text: a figure that its evidence lacks, a bad formula or a reversal."""
    return examine(text, supports, decimal_comma, formulas, years_from=years_from).fault


def whole(text: str) -> Support:
    """A piece of text, such as a checked statement or a command's output, as evidence for another."""
    index = Index(text)
    return Support(index, range(len(index.units)))


def has_figures(text: str) -> bool:
    """Whether a text states an amount or a date. "Two risks", "the first" and "Q3" are neither."""
    return any(number.kind not in ("word", "rank", "ordinal", "name") for number in amounts.stated(text))


def falsified(text: str, supports: Sequence[Support], decimal_comma: bool = False) -> str | None:
    """The text with a figure changed to one that the evidence lacks; None if it has no such figure."""
    evidence = evidence_in(supports)
    lacking = {each.figure for each in amounts.unsupported(text, evidence, decimal_comma)}
    for variant in falsify.variants(text):
        if {each.figure for each in amounts.unsupported(variant, evidence, decimal_comma)} > lacking:
            return variant
    return None


def faulted(claim: Claim, found: Fault | None) -> Claim:
    return replace(claim, status=found[0], reason=found[1]) if found else claim


def locate(
    claim: Claim, library: Library, *, mend_quotes: bool = False, wide: bool = True
) -> tuple[Claim, Support | None]:
    """Find a claim's quotes on its page or, if it has none, the page's best passages.

    Without `wide`, the passage of a claim with no quotes is only what stands around its sentences.
    """
    if not claim.url:
        return replace(claim, status="uncited", reason=claim.reason or "it cites nothing"), None
    page, index = library.open(claim.url)
    if page.status != "ok":
        lead = "the page is gone" if page.status == "not_found" else "the page could not be checked"
        return replace(claim, status=page.status, reason=f"{lead}: {page.reason}"), None
    units: list[int] = []
    reason = ""
    for quote in claim.quotes:
        found = index.find(quote, claim.text)
        if not found and mend_quotes and (found := _own_sentence(quote, claim.text, index)):
            reason = "a paraphrased quote was replaced by the page's own sentence"
        if not found:
            reason, nearest = f"not on the page: “{one_line(quote)}”", _nearest_sentence(quote, index)
            return replace(claim, status="quote_missing", reason=reason, found=nearest), None
        units += found
    units = sorted(set(units or index.about(claim.text)))
    around = (
        index.in_context(units)
        if claim.quotes or not wide
        else {*index.with_heads(units), *index.passages(claim.text, 2500)}
    )
    sentences = tuple(index.units[unit] for unit in units)
    passage, locator = index.text_of(around), index.locator(units)
    claim = replace(claim, reason=reason, sentences=sentences, passage=passage, locator=locator)
    return claim, Support(index, units)


def check(claim: Claim, library: Library, *, mend_quotes: bool = False) -> Claim:
    claim, support = locate(claim, library, mend_quotes=mend_quotes)
    if not support:
        return claim
    finding = examine(claim.text, [support])
    return replace(faulted(claim, finding.fault), found=finding.found)


def support_of(claim: Claim, library: Library) -> Support:
    """The evidence of a claim that has passed."""
    index = library.open(claim.url)[1]
    return Support(index, [number for number, unit in enumerate(index.units) if unit in claim.sentences])


def _nearest_sentence(quote: str, index: Index) -> str:
    """The sentence that has most of a quote's words, if there is one."""
    wanted = set(words.terms(quote))
    best = (index.units[unit] for unit in index.best(quote, 1))
    return next((each for each in best if words.share(wanted, set(words.terms(each))) >= _MOST_WORDS), "")


def _own_sentence(quote: str, claim: str, index: Index) -> list[int]:
    """The sentence that a quote paraphrases: most of its words and the claim's, and the same facts."""
    for unit in index.best(quote, 3):
        sentence, support = index.units[unit], [Support(index, [unit])]
        present = set(words.terms(sentence))
        if all(
            words.share(set(words.terms(text)), present) >= least
            and negation.is_negated(text) == negation.is_negated(sentence)
            and not fault(text, support)
            for text, least in ((quote, 0.6), (claim, _MOST_WORDS))
        ):
            return [unit]
    return []

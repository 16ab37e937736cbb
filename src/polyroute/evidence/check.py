"""The code check of a claim. It can fault a claim; only a model's verdict makes one `supported`."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polyroute.evidence import negation, words
from polyroute.evidence.fetching.library import Library
from polyroute.evidence.index import Index
from polyroute.evidence.quantities import amounts
from polyroute.formats.text import one_line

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


def fault(text: str, supports: Sequence[Support], decimal_comma: bool = False) -> Fault | None:
    """What code can hold against a text: a number that its evidence lacks, or a reversed meaning."""
    return mismatch(amounts.unsupported(text, evidence_in(supports), decimal_comma)) or reversal(
        text, supports
    )


def faulted(claim: Claim, found: Fault | None) -> Claim:
    return replace(claim, status=found[0], reason=found[1]) if found else claim


def locate(claim: Claim, library: Library, *, mend_quotes: bool = False) -> tuple[Claim, Support | None]:
    """Find a claim's quotes on its page or, if it has none, the page's best passages."""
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
            return replace(
                claim, status="quote_missing", reason=f"not on the page: “{one_line(quote)}”"
            ), None
        units += found
    units = sorted(set(units or index.about(claim.text)))
    around = index.in_context(units) if claim.quotes else {*units, *index.passages(claim.text, 2500)}
    sentences = tuple(index.units[unit] for unit in units)
    return replace(claim, reason=reason, sentences=sentences, passage=index.text_of(around)), Support(
        index, units
    )


def check(claim: Claim, library: Library, *, mend_quotes: bool = False) -> Claim:
    claim, support = locate(claim, library, mend_quotes=mend_quotes)
    return faulted(claim, fault(claim.text, [support])) if support else claim


def support_of(claim: Claim, library: Library) -> Support:
    """The evidence of a claim that has passed."""
    index = library.open(claim.url)[1]
    return Support(index, [number for number, unit in enumerate(index.units) if unit in claim.sentences])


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

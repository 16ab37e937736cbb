"""What a ruling means for a sentence, by whether it cites its pages itself."""

from typing import Literal

from msgspec.structs import replace

from polyroute.checking.claims import Claim
from polyroute.checking.proofs import Proof
from polyroute.checking.rulings import Ruling
from polyroute.citations.sentence import Sentence
from polyroute.figures.words import YEAR
from polyroute.verify import marks

_NOT_BORNE_OUT = "it cites nothing, and the source of its paragraph or table does not bear it out"
_SHARED_WORDS = 0.6
_SHARED_WORDS_WITH_FIGURES = 0.3


def basis_of(ruling: Ruling) -> Literal["cited", "covered", "given"]:
    """Whether its pages are its own sources, its paragraph's, or those that the user gave."""
    sentence, urls = ruling.sentence, {each.cited.url for each in ruling.proofs}
    if urls <= set(sentence.urls):
        return "cited"
    return "covered" if urls <= set(sentence.covered_by) else "given"


def claims_of(ruling: Ruling) -> list[Claim]:
    """A claim for each page that it cites. Any other sentence has one, on the page with the most to say."""
    if not ruling.proofs:
        return list(ruling.claims)
    claims = [marks.applied(each, ruling) for each in ruling.claims]
    if basis_of(ruling) == "cited":
        if len(claims) == 1:
            return claims
        return [replace(each, id=f"{each.id}.{n}") for n, each in enumerate(claims, start=1)]
    if ruling.proofs[0].cited.sql:  # its query names its source
        return claims[:1]
    proof, claim = max(zip(ruling.proofs, claims, strict=True), key=lambda pair: _merit(pair[0]))
    return [_without_citation(ruling, proof, claim)]


def _without_citation(ruling: Ruling, proof: Proof, claim: Claim) -> Claim:
    """Nobody said that the page has it, so the page's silence is seldom a fault."""
    is_covered = basis_of(ruling) == "covered"
    has_rival = claim.status == "number_mismatch" and any(o.grade == "contradicted" for o in proof.outcomes)
    if proof.opposite or has_rival or claim.verdict in ("contradicted", "no_claim"):
        return claim
    if claim.verdict == "not_stated" and (is_covered or claim.status == "unsupported"):
        return replace(marks.left_open(claim), status="uncited", url="", sentences=(), locator="")
    if claim.verdict == "supported" and (claim.is_confirmed or not is_covered):
        return claim
    return _covered(ruling.sentence, proof, claim) if is_covered else _given(ruling.sentence, claim)


def _covered(sentence: Sentence, proof: Proof, claim: Claim) -> Claim:
    """Its paragraph's source counts for it only if it speaks of the same thing."""
    least = _SHARED_WORDS_WITH_FIGURES if claim.figures or claim.quotes else _SHARED_WORDS
    if proof.overlap >= least and (claim.status == "unjudged" or _lacking(claim)):
        return replace(marks.left_open(claim), status="unjudged")
    return marks.uncited(sentence, _NOT_BORNE_OUT) if proof.is_read else marks.uncited(sentence)


def _given(sentence: Sentence, claim: Claim) -> Claim:
    lacking = _lacking(claim)
    if lacking and all(map(YEAR.fullmatch, lacking)):  # a memo may name a year that its data does not
        reason = f"its sources say nothing of {lacking[0]}"
        return replace(marks.left_open(claim), status="unjudged", reason=reason)
    return claim if claim.figures or sentence.quotations else marks.uncited(sentence)


def _lacking(claim: Claim) -> list[str]:
    """The figures for which it failed."""
    if claim.status != "number_mismatch":
        return []
    return [each.text for each in claim.figures if each.outcome == "wrong"]


def _merit(proof: Proof) -> tuple[bool, int, int, int, float]:
    grades = [each.grade for each in proof.outcomes]
    found = grades.count("confirmed") * 3 + grades.count("contradicted") * 2 + grades.count("unconfirmed")
    return proof.is_read, -len(proof.misquoted), found, bool(proof.opposite), proof.overlap

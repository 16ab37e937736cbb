"""What a ruling means for a sentence, by whether it cites its pages itself."""

from typing import Literal

from msgspec.structs import replace

from polyroute.checking.claims import Claim
from polyroute.checking.proofs import Proof
from polyroute.checking.rulings import Ruling
from polyroute.figures.words import YEAR
from polyroute.verify import marks

NOT_BORNE_OUT = "it cites nothing, and the source of its paragraph or table does not bear it out"
_SHARED_WORDS = 0.6
_SHARED_WORDS_WITH_FIGURES = 0.3


def basis_of(ruling: Ruling) -> Literal["cited", "covered", "given"]:
    """Whether its pages are its own sources, its paragraph's, or those that the user gave."""
    sentence, urls = ruling.sentence, {each.cited.url for each in ruling.proofs}
    return (
        "cited" if urls <= set(sentence.urls) else "covered" if urls <= set(sentence.covered_by) else "given"
    )


def claims_of(ruling: Ruling) -> list[Claim]:
    """A claim for each page that it cites. Any other sentence has one, on the page with the most to say."""
    if not ruling.proofs:
        return list(ruling.claims)
    claims = [marks.applied(each, ruling) for each in ruling.claims]
    if basis_of(ruling) != "cited" and ruling.proofs[0].cited.sql:  # its query names its source
        return claims[:1]
    if basis_of(ruling) != "cited":
        return [
            _without_citation(
                ruling, *max(zip(ruling.proofs, claims, strict=True), key=lambda pair: _merit(pair[0]))
            )
        ]
    return [replace(each, id=f"{each.id}.{n}") for n, each in enumerate(claims, 1)] if claims[1:] else claims


def _without_citation(ruling: Ruling, proof: Proof, claim: Claim) -> Claim:
    """Nobody said that the page has it, so the page's silence is seldom a fault."""
    sentence, is_covered = ruling.sentence, basis_of(ruling) == "covered"
    is_wrong = claim.status == "number_mismatch"
    is_contradicted = proof.opposite or (
        is_wrong and any(each.grade == "contradicted" for each in proof.outcomes)
    )
    if is_contradicted or claim.verdict in ("contradicted", "no_claim"):
        return claim
    if claim.verdict == "not_stated" and (is_covered or claim.status == "unsupported"):
        return replace(marks.left_open(claim), status="uncited", url="", sentences=(), locator="")
    if claim.verdict == "supported" and (claim.is_confirmed or not is_covered):
        return claim
    wrong = [each.text for each in claim.figures if each.outcome == "wrong"]
    left_open = replace(marks.left_open(claim), status="unjudged")
    if is_covered:
        least = _SHARED_WORDS_WITH_FIGURES if claim.figures or claim.quotes else _SHARED_WORDS
        if proof.overlap >= least and (claim.status == "unjudged" or (is_wrong and wrong)):
            return left_open
        return marks.uncited(sentence, NOT_BORNE_OUT) if proof.is_read else marks.uncited(sentence)
    if (
        is_wrong and wrong and all(map(YEAR.fullmatch, wrong))
    ):  # a memo may name a year that its data does not
        return replace(left_open, reason=f"its sources say nothing of {wrong[0]}")
    return claim if claim.figures or sentence.quotations else marks.uncited(sentence)


def _merit(proof: Proof) -> tuple[bool, int, int, int, float]:
    grades = [each.grade for each in proof.outcomes]
    found = grades.count("confirmed") * 3 + grades.count("contradicted") * 2 + grades.count("unconfirmed")
    return proof.is_read, -len(proof.misquoted), found, bool(proof.opposite), proof.overlap

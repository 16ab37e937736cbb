"""What a ruling means for a sentence, by whether it cites its pages itself."""

import re
from typing import Literal

from msgspec.structs import replace

from polyroute.checking import rulings
from polyroute.checking.claims import Claim
from polyroute.checking.proofs import Proof
from polyroute.checking.rulings import Ruling

NOT_BORNE_OUT = "it cites nothing, and the source of its paragraph or table does not bear it out"
_YEAR = re.compile(r"(?:19|20)\d\d")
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
    sentence, basis = ruling.sentence, basis_of(ruling)
    if basis == "cited":
        numbered = len(ruling.claims) > 1
        return [
            replace(each, id=f"{sentence.id}.{n}") if numbered else each
            for n, each in enumerate(ruling.claims, 1)
        ]
    proof, claim = max(zip(ruling.proofs, ruling.claims, strict=True), key=lambda pair: _merit(pair[0]))
    if claim.status == "unsupported" and claim.verdict == "not_stated" and not proof.opposite:
        return [replace(claim, status="uncited", url="", sentences=(), locator="")]
    if (
        claim.verdict in ("supported", "contradicted")
        and (claim.is_confirmed or basis == "given" or claim.verdict == "contradicted")
    ) or claim.verdict == "no_claim":
        return [claim]
    is_contradicted = any(each.grade == "contradicted" for each in proof.outcomes)
    if basis == "covered":
        # The source at a paragraph's end need not speak of the sentence, so only another figure is a fault.
        least = _SHARED_WORDS_WITH_FIGURES if claim.figures or claim.quotes else _SHARED_WORDS
        if (claim.status == "unjudged" and proof.overlap >= least) or (
            claim.status == "number_mismatch" and is_contradicted
        ):
            return [claim]
        return [rulings.uncited(sentence, NOT_BORNE_OUT) if proof.is_read else rulings.uncited(sentence)]
    wrong = [each for each in claim.figures if each.outcome == "wrong"]
    if (
        claim.status == "number_mismatch"
        and not is_contradicted
        and wrong
        and all(_YEAR.fullmatch(each.text) for each in wrong)
    ):
        # A memo may name a year of which its data is silent.
        claim = replace(
            rulings.left_open(claim), status="unjudged", reason=f"its sources say nothing of {wrong[0].text}"
        )
        return [claim if len(wrong) < len(claim.figures) else rulings.uncited(sentence)]
    return [claim if claim.figures or sentence.quotations or proof.opposite else rulings.uncited(sentence)]


def _merit(proof: Proof) -> tuple[bool, int, int, int, float]:
    grades = [each.grade for each in proof.outcomes]
    found = grades.count("confirmed") * 3 + grades.count("contradicted") * 2 + grades.count("unconfirmed")
    return proof.is_read, -len(proof.misquoted), found, bool(proof.opposite), proof.overlap

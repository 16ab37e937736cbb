"""From what each of its pages says to a sentence's claims. Code can fault one, but never support it."""

import contextlib
from collections.abc import Callable, Sequence
from datetime import date
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking import proofs
from polyroute.checking.claims import Claim, ClaimedFigure, ClaimStatus, Operand, Worked
from polyroute.checking.outcomes import Finding, Grade
from polyroute.checking.passages import has
from polyroute.checking.proofs import Cited, Excerpt, Proof
from polyroute.citations import quotations
from polyroute.citations.sentence import Sentence
from polyroute.figures import changes, derivation, notation, scan, words
from polyroute.figures.derivation import Derivation
from polyroute.figures.figure import Figure
from polyroute.figures.formula import BadFormula
from polyroute.figures.mentions import Mention
from polyroute.formats.text import listed, one_line
from polyroute.sources.index import Index

_GRADES: tuple[Grade, ...] = get_args(Grade)
_MOST_EXPLAINED = 8
_MOST_PAIRED = 8
_Outcomes = dict[Mention, Finding]


class Ruling(Struct, frozen=True):
    sentence: Sentence
    claims: Sequence[Claim]
    """One for each proof."""
    proofs: Sequence[Proof] = ()
    worked: tuple[Worked, ...] = ()
    open_figures: Sequence[str] = ()
    """Those that no page confirms, and that a pointer of the verifier's may."""
    is_refuted: bool = False
    """A page says otherwise, so no pointer can help."""
    refusal: str = ""
    """Why one of its formulas or queries fails."""

    @property
    def is_confirmed(self) -> bool:
        """Whether code has nothing against it."""
        is_sound = (each.status in ("unjudged", "supported") and each.is_confirmed for each in self.claims)
        return all(is_sound) and not self.refusal

    @property
    def objection(self) -> str:
        """The reason of the page that has most to say."""
        if self.refusal:
            return self.refusal
        read = (claim for claim, proof in zip(self.claims, self.proofs, strict=True) if proof.is_read)
        return max(read, key=lambda claim: (claim.status != "unjudged", bool(claim.found))).reason


class Checker:
    def __init__(self, index_of: Callable[[str], Index], decimal_comma: bool = False) -> None:
        """`decimal_comma` is the style of the document that the sentences are from."""
        self.index_of, self.decimal_comma = index_of, decimal_comma

    def check(self, sentence: Sentence, sources: Sequence[Cited]) -> Ruling:
        claimed = self.stated(sentence)
        found = [proofs.proof(sentence, claimed, each, self.index_of(each.url)) for each in sources]
        return self.ruling(sentence, claimed, found)

    def stated(self, sentence: Sentence) -> list[Mention]:
        return proofs.stated(sentence, self.decimal_comma)

    def ruling(self, sentence: Sentence, claimed: Sequence[Mention], found: Sequence[Proof]) -> Ruling:
        """A figure or a quotation may be on any one of the pages."""
        read = [each for each in found if each.is_read]
        outcomes = _best_outcomes(claimed, read, sentence.is_assumption)
        worked: tuple[Worked, ...] = ()
        refusal = next((each.refusal for each in found if each.refusal), "")
        if sentence.formulas and not refusal and (read or sentence.is_assumption):
            worked, refusal = self._worked(sentence, outcomes, found)
        _confirm_changes(outcomes)
        figures = tuple(
            ClaimedFigure(m.figure.text, own.public) for m, own in outcomes.items() if _is_listed(m, own)
        )
        misquoted = [each for each in sentence.quotations if all(each in proof.misquoted for proof in read)]
        note = "; ".join(f"{each.figure} is worked out as {each.formula}" for each in worked)

        def claim_of(proof: Proof) -> Claim:
            if not proof.is_read:
                return proof.claim
            claim = _claim(proof, outcomes, misquoted, refusal)
            return replace(claim, figures=figures, reason=claim.reason or note)

        is_refuted = bool(refusal) or _is_refuted(read, outcomes, misquoted)
        unconfirmed = [each.text for each in figures if each.outcome != "confirmed"]
        return Ruling(sentence, list(map(claim_of, found)), found, worked, unconfirmed, is_refuted, refusal)

    def _worked(
        self, sentence: Sentence, outcomes: _Outcomes, found: Sequence[Proof]
    ) -> tuple[tuple[Worked, ...], str]:
        """Confirms the figure that each formula gives. The text says why one gives none."""
        owners = {mention: number for number, proof in enumerate(found) for mention in proof.evidence}
        worked, evidence = [], [*owners, *self._given(sentence, outcomes)]
        for formula in sentence.formulas:
            try:
                derived = self._derived(formula, outcomes, evidence)
                if not (sentence.is_assumption or derived.operands.keys() & owners.keys()):
                    raise BadFormula("it has no figure of the cited text, and the question's confirm no fact")
            except BadFormula as error:
                outcomes |= {
                    m: Finding("absent") for m, own in outcomes.items() if own.grade == "unconfirmed"
                }
                return (), f"the formula “{one_line(formula[:80])}” fails: {error}"
            operands, unsourced = [], []
            for mention, written in derived.operands.items():
                if mention in owners:
                    excerpt = found[owners[mention]].excerpts[mention.place]
                    row = excerpt.text.rpartition("\n")[2]
                    operands.append(Operand(written, owners[mention], mention.place, row, excerpt.locator))
                else:
                    unsourced.append(mention)
            _confirm_derived(outcomes, derived, unsourced)
            texts = tuple(each.figure.text for each in unsourced)
            worked.append(Worked(formula, derived.claimed.figure.text, derived.value, tuple(operands), texts))
        return tuple(worked), ""

    def _derived(self, formula: str, outcomes: _Outcomes, evidence: Sequence[Mention]) -> Derivation:
        """A figure that needs no formula may have the same value by chance, so those that do come first."""
        claimed = sorted(outcomes, key=lambda each: outcomes[each].grade == "confirmed")
        with contextlib.suppress(BadFormula):
            wanting = [each for each in claimed if not outcomes[each].is_settled]
            return derivation.derive(formula, wanting, evidence, self.decimal_comma)
        return derivation.derive(formula, claimed, evidence, self.decimal_comma)

    def _given(self, sentence: Sentence, outcomes: _Outcomes) -> list[Mention]:
        """What a formula may use beside the evidence. Of 5%, that is the 1.05 and the 0.95 too."""
        lines = (words.plain(line) for line in (*sentence.given.splitlines(), date.today().isoformat()))
        figures = [each for line in lines for each in scan.figures(line, self.decimal_comma)]
        if sentence.is_assumption:
            figures += [each.figure for each, own in outcomes.items() if own.grade == "own"]
        rates = [(each, sign) for each in figures if each.unit.get("percent") for sign in (1, -1)]
        factors = [Figure(each.text, 0, 0, value=1 + sign * each.value / 100) for each, sign in rates]
        return [Mention(each, place=-1) for each in (*figures, *factors)]


def _best_outcomes(claimed: Sequence[Mention], read: Sequence[Proof], is_assumption: bool) -> _Outcomes:
    """For each figure, the best of what the pages say. What none confirms is an assumption's own."""
    outcomes = {}
    for number, each in enumerate(claimed):
        findings = [proof.outcomes[number] for proof in read]
        if is_assumption:
            findings = [own for own in findings if own.grade == "confirmed"] or [Finding("own")]
        if findings:
            outcomes[each] = min(findings, key=lambda own: _GRADES.index(own.grade))
    return outcomes


def _confirm_derived(outcomes: _Outcomes, derived: Derivation, unsourced: Sequence[Mention]) -> None:
    """The formula's result, and the question's figures that it uses."""
    is_one_figure = len({(each.figure.size, each.figure.days) for each in derived.operands}) == 1
    if not (is_one_figure and outcomes[derived.claimed].why):  # a change of scale mends no conflict
        outcomes[derived.claimed] = Finding("confirmed")
    for each, outcome in outcomes.items():
        if not outcome.is_settled and any(has(own, each.figure) for own in unsourced):
            outcomes[each] = Finding("confirmed")


def _confirm_changes(outcomes: _Outcomes) -> None:
    """A change between two confirmed figures of its own sentence needs no formula."""
    known = [each for each, outcome in outcomes.items() if outcome.grade == "confirmed"][:_MOST_PAIRED]
    for each, outcome in outcomes.items():
        if outcome.grade != "confirmed" and changes.is_change_of(each, known):
            outcomes[each] = Finding("confirmed")


def _is_refuted(read: Sequence[Proof], outcomes: _Outcomes, misquoted: Sequence[str]) -> bool:
    """A figure that a page lacks may yet be pointed to, unless the sentence names its own evidence."""
    if any(misquoted or proof.opposite for proof in read):
        return True
    grades = {each.grade for each in outcomes.values()}
    is_quoted = any(proof.cited.quotes or proof.cited.units or proof.cited.sql for proof in read)
    return "contradicted" in grades or (is_quoted and "absent" in grades)


def _is_listed(claimed: Mention, found: Finding) -> bool:
    is_mere_label = claimed.figure.is_own and not claimed.figure.is_amount
    return found.grade != "own" and not (is_mere_label and found.grade == "confirmed")


def _claim(proof: Proof, outcomes: _Outcomes, misquoted: Sequence[str], refusal: str) -> Claim:
    """With its worst fault, or else with its doubt."""

    def said(status: ClaimStatus, reason: str, shown: Sequence[Excerpt]) -> Claim:
        found = "\n".join(dict.fromkeys(line for each in shown for line in each.text.split("\n")))
        locator = shown[0].locator if shown else proof.claim.locator
        return replace(proof.claim, status=status, reason=reason, found=found, locator=locator)

    if misquoted:
        reason = f"not on the page: “{one_line(misquoted[0])}”"
        return said("quote_missing", reason, [proof.misquoted[misquoted[0]]])
    if refusal:
        return said("number_mismatch", refusal, [])
    own = dict(zip(outcomes, proof.outcomes, strict=True))
    wrong = [each for each, outcome in outcomes.items() if outcome.grade in ("contradicted", "absent")]
    if not wrong and proof.opposite:
        return said("unsupported", "the cited text says the opposite", [proof.opposite])
    doubted = wrong or [each for each, outcome in outcomes.items() if outcome.grade == "unconfirmed"]
    if not doubted:
        return proof.claim
    figures = listed([own[each].explained(each) for each in doubted], _MOST_EXPLAINED)
    if wrong and proof.cited.sql:
        reason = f"its query does not give {figures}, but: {listed(proof.claim.sentences, 3)}"
        return said("number_mismatch", one_line(reason, 600), list(proof.excerpts.values())[:_MOST_EXPLAINED])
    named = (own[each].found for each in doubted[:_MOST_EXPLAINED])
    shown = [proof.excerpts[each.place] for each in named if each and each.place >= 0]
    if wrong:
        return said("number_mismatch", f"the cited text does not give {figures}", shown)
    return said("unjudged", f"code could not confirm {figures}", shown or list(proof.excerpts.values())[:1])


def checked(claim: Claim, index: Index) -> Claim:
    """A claim that stands by itself, against its page."""
    sentence = Sentence(claim.id, claim.text, quotations=quotations.attributed(claim.text))
    checker = Checker(lambda _: index, notation.uses_decimal_comma(claim.text))
    return checker.check(sentence, [Cited(claim.url, claim.quotes, sql=claim.sql)]).claims[0]


def has_figures(text: str) -> bool:
    """Whether a text states an amount or a date. "Two risks", "the first" and "Q3" are neither."""
    kinds = {each.kind for each in scan.figures(words.plain(text))}
    return not kinds.isdisjoint(("amount", "share", "year", "date", "time"))

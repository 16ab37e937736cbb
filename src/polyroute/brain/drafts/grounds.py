"""What a draft may rest on. Its statements go through the checker that `verify` uses."""

from collections import defaultdict

from msgspec.structs import replace

from polyroute.brain.drafts import inline
from polyroute.brain.drafts.blocks import Statement
from polyroute.brain.findings import Findings
from polyroute.brain.research.sources import GivenSources
from polyroute.checking import rulings
from polyroute.checking.proofs import Cited
from polyroute.checking.rulings import Checker, Ruling
from polyroute.citations import quotations
from polyroute.citations.sentence import Sentence
from polyroute.figures import cells, words
from polyroute.sources.index import Index

_YEARS = "(years)"


class Grounds:
    def __init__(self, findings: Findings, sources: GivenSources) -> None:
        self.objective = findings.objective
        self.ids = {*(claim.id for claim in findings.claims), *(each.task.id for each in findings.work)}
        self.source_names = {claim.id: sources.name_of(claim.url) for claim in findings.passed}
        self._library, self._computed = sources.library, findings.computations
        self._texts = {id: Index("\n".join(each.figures)) for id, each in self._computed.items()}
        # A command seldom prints the year that its figure is for.
        self._texts[_YEARS] = Index(
            years_in(" ".join([self.objective, *(each.text for each in findings.passed)]))
        )
        self.cited: dict[str, Cited] = {}
        """For each claim that passed, and each builder."""
        for claim in findings.passed:
            units = [
                unit for each in claim.sentences for unit in self.index_of(claim.url).find(each, claim.text)
            ]
            self.cited[claim.id] = Cited(claim.url, units=units, known=claim.text)
        for id, each in self._computed.items():
            shown = f"(A command, and what it printed)\n{each.transcript}"
            self.cited[id] = Cited(id, units=range(len(self._texts[id].units)), shown=shown)
        self.checker = Checker(self.index_of)

    def index_of(self, address: str) -> Index:
        return self._texts.get(address) or self._library.open(address)[1]

    def ruling(self, statement: Statement, before: str = "") -> Ruling:
        """On a statement that cites only what passed. The claims of one page are one source."""
        on_page = defaultdict(list)
        for id in statement.cites:
            on_page[self.cited[id].url].append(self.cited[id])
        sources = [
            replace(
                own[0],
                units=sorted({unit for each in own for unit in each.units}),
                known=" ".join(each.known for each in own),
            )
            for own in on_page.values()
        ]
        if self._computed.keys() >= set(statement.cites) and not statement.formulas:
            sources.append(Cited(_YEARS, units=range(len(self._texts[_YEARS].units)), shown=""))
        return self.checker.check(replace(sentence_of(statement), before=before), sources)

    def checked(self, statement: Statement) -> Statement:
        """A fact or derived statement, which from now on cites only what passed."""
        cites = tuple(id for id in statement.cites if id in self.cited)
        if not cites:
            named = f" that passed ({', '.join(statement.cites)})" if statement.cites else ""
            return statement.removed(f"it cites nothing{named}")
        statement = replace(statement, cites=cites)
        ruling, by_builder = self.ruling(statement), [id in self._computed for id in cites]
        statement = self.with_formulas(statement, ruling)
        if ruling.is_refuted:
            rule = "; a builder's figure counts only if its command printed it" if any(by_builder) else ""
            return statement.removed(ruling.objection + rule)
        if all(by_builder) and not rulings.has_figures(ruling.sentence.text):
            return statement.removed("a builder vouches only for the figures that its command printed")
        return statement

    def with_formulas(self, statement: Statement, ruling: Ruling) -> Statement:
        """Its own, and those that the verifier pointed to, each operand with the claim that has it."""

        def claim_of(source: int, unit: int) -> int:
            own = [
                n
                for n, id in enumerate(statement.cites)
                if self.cited[id].url == ruling.proofs[source].cited.url
            ]
            return next((n for n in own if unit in self.cited[statement.cites[n]].units), own[0])

        worked = tuple(
            replace(
                each,
                operands=tuple(
                    replace(own, support=claim_of(own.support, own.unit)) for own in each.operands
                ),
            )
            for each in ruling.worked
        )
        formulas, last_cell = tuple(ruling.sentence.formulas), statement.text.count(" | ")
        added = [
            (each, last_cell) for each in formulas if statement.header and each not in statement.formulas
        ]
        kind = "derived" if formulas or self._computed.keys() & statement.cites else "fact"
        return replace(
            statement, kind=kind, formulas=formulas, worked=worked, columns=(*statement.columns, *added)
        )


def sentence_of(statement: Statement) -> Sentence:
    header, text = inline.plain(statement.header), inline.plain(statement.text)
    header, text = cells.with_units(header, text) if header else ("", text)
    return Sentence(
        "",
        text,
        formulas=statement.formulas,
        quotations=quotations.attributed(text),
        context=statement.context,
        header=header,
    )


def years_in(text: str) -> str:
    """A line for each, so that a page of them vouches for nothing else."""
    return "\n".join(
        sorted(
            {
                each
                for each in words.DIGITS.findall(text)
                if len(each) == 4 and each[:2] in ("19", "20") and each.isdigit()
            }
        )
    )

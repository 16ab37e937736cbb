"""What a draft may rest on. Its statements go through the checker that `verify` uses."""

from msgspec.structs import replace

from polyroute.brain.drafts import inline
from polyroute.brain.drafts.blocks import Statement
from polyroute.brain.findings import Findings
from polyroute.brain.research.sources import GivenSources
from polyroute.checking import rulings
from polyroute.checking.claims import Operand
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
        known = " ".join([self.objective, *(each.text for each in findings.passed)])
        self._texts[_YEARS] = Index(years_in(known))
        self.cited: dict[str, Cited] = {}
        """For each claim that passed, and each builder."""
        for claim in findings.passed:
            index = self.index_of(claim.url)
            units = [unit for each in claim.sentences for unit in index.find(each, claim.text)]
            self.cited[claim.id] = Cited(claim.url, units=units, known=claim.text)
        for id, each in self._computed.items():
            shown = f"(A command, and what it printed)\n{each.transcript}"
            self.cited[id] = Cited(id, units=range(len(self._texts[id].units)), shown=shown)
        self.checker = Checker(self.index_of)

    def index_of(self, address: str) -> Index:
        return self._texts.get(address) or self._library.open(address)[1]

    def ruling(self, statement: Statement, before: str = "") -> Ruling:
        """On a statement that cites only what passed. The claims of one page are one source."""
        sources: dict[str, Cited] = {}
        for each in map(self.cited.__getitem__, statement.cites):
            own = sources.get(each.url, Cited(each.url))
            units, known = sorted({*own.units, *each.units}), f"{own.known} {each.known}"
            sources[each.url] = replace(each, units=units, known=known)
        if self._computed.keys() >= set(statement.cites) and not statement.formulas:
            sources[_YEARS] = Cited(_YEARS, units=range(len(self._texts[_YEARS].units)), shown="")
        return self.checker.check(replace(sentence_of(statement), before=before), list(sources.values()))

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
        cited = [self.cited[id] for id in statement.cites]

        def placed(operand: Operand) -> Operand:
            own = [n for n, each in enumerate(cited) if each.url == ruling.proofs[operand.support].cited.url]
            return replace(operand, support=next((n for n in own if operand.unit in cited[n].units), own[0]))

        worked = tuple(replace(each, operands=tuple(map(placed, each.operands))) for each in ruling.worked)
        formulas, last_cell = tuple(ruling.sentence.formulas), statement.text.count(" | ")
        added = [(each, last_cell) for each in formulas[len(statement.formulas) :] if statement.header]
        kind = "derived" if formulas or self._computed.keys() & statement.cites else "fact"
        columns = (*statement.columns, *added)
        return replace(statement, kind=kind, formulas=formulas, worked=worked, columns=columns)


def sentence_of(statement: Statement) -> Sentence:
    header, text = inline.plain(statement.header), inline.plain(statement.text)
    header, text = cells.with_units(header, text) if header else ("", text)
    sentence = Sentence("", text, formulas=statement.formulas, context=statement.context, header=header)
    return replace(sentence, quotations=quotations.attributed(text))


def years_in(text: str) -> str:
    """A line for each, so that a page of them vouches for nothing else."""
    return "\n".join(sorted(set(filter(words.YEAR.fullmatch, words.DIGITS.findall(text)))))

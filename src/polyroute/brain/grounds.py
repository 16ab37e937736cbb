"""What a draft may rest on. Its statements go through the checker that `verify` uses."""

from msgspec.structs import replace

from polyroute.brain import inline
from polyroute.brain.blocks import CELL_BREAK, Queried, Statement
from polyroute.brain.findings import Findings
from polyroute.brain.sources import GivenSources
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
    def __init__(self, findings: Findings, sources: GivenSources, given: str) -> None:
        """`given` is as that of a `Sentence`."""
        self.objective, self._given = findings.objective, given
        self.ids = {*(claim.id for claim in findings.claims), *(task.id for task in findings.tasks)}
        self.source_names = {claim.id: sources.name_of(claim.url) for claim in findings.passed}
        self._sources, self._computed = sources, findings.computations
        self._texts = {id: Index("\n".join(each.figures)) for id, each in self._computed.items()}
        # A command seldom prints the year that its figure is for.
        known = " ".join([self.objective, *(each.text for each in findings.passed)])
        self._texts[_YEARS] = Index(years_in(known))
        self.cited: dict[str, Cited] = {}
        """For each claim that passed, and each builder."""
        for claim in findings.passed:
            index, quoted = self.index_of(claim.url), () if claim.sql else claim.sentences
            units = [unit for each in quoted for unit in index.find(each, claim.text)]
            self.cited[claim.id] = Cited(claim.url, units=units, known=claim.text, sql=claim.sql)
        for id, each in self._computed.items():
            shown = f"(A command, and what it printed)\n{each.transcript}"
            self.cited[id] = Cited(id, units=range(len(self._texts[id].units)), shown=shown)
        self.checker = Checker(self.index_of)

    def index_of(self, address: str) -> Index:
        return self._texts.get(address) or self._sources.index(address)

    def ruling(self, statement: Statement, before: str = "") -> Ruling:
        """On a statement that cites only what passed. The quotes from one page are one source."""
        sources: dict[tuple[str, str], Cited] = {}
        for each in map(self.cited.__getitem__, statement.cites):
            own = sources.get((each.url, each.sql), Cited(each.url))
            units, known = sorted({*own.units, *each.units}), f"{own.known} {each.known}"
            sources[each.url, each.sql] = replace(each, units=units, known=known)
        if statement.is_cited and self._computed.keys() >= set(statement.cites) and not statement.formulas:
            sources[_YEARS, ""] = Cited(_YEARS, units=range(len(self._texts[_YEARS].units)), shown="")
        sentence = replace(sentence_of(statement), before=before, given=self._given)
        return self.checker.check(sentence, list(sources.values()))

    def checked(self, statement: Statement) -> Statement:
        """A statement that has a ruling, which from now on cites only what passed."""
        cites = tuple(id for id in statement.cites if id in self.cited)
        if not cites and statement.is_cited:
            named = f" that passed ({', '.join(statement.cites)})" if statement.cites else ""
            return statement.removed(f"it cites nothing{named}")
        statement = replace(statement, cites=cites)
        ruling, by_builder = self.ruling(statement), [id in self._computed for id in cites]
        statement = self.with_formulas(statement, ruling)
        if ruling.is_refuted:
            rule = "; a builder's figure counts only if its command printed it" if any(by_builder) else ""
            return statement.removed(ruling.objection + rule)
        if statement.is_cited and all(by_builder) and not rulings.has_figures(ruling.sentence.text):
            return statement.removed("a builder vouches only for the figures that its command printed")
        return statement

    def with_formulas(self, statement: Statement, ruling: Ruling) -> Statement:
        """Its own formulas and queries, and those that the verifier pointed to, each with its claim."""
        cited = [self.cited[id] for id in statement.cites]

        def claim_for(source: Cited, unit: int = -1) -> int:
            own = [n for n, each in enumerate(cited) if each.url == source.url]
            return max(own, key=lambda n: (cited[n].sql == source.sql, unit in cited[n].units))

        def placed(operand: Operand) -> Operand:
            return replace(operand, support=claim_for(ruling.proofs[operand.support].cited, operand.unit))

        worked = tuple(replace(each, operands=tuple(map(placed, each.operands))) for each in ruling.worked)
        formulas, columns = tuple(ruling.sentence.formulas), statement.columns
        if statement.header:  # the verifier's formulas go into the row's last cell
            last = statement.text.count(CELL_BREAK)
            columns += tuple((each, last) for each in formulas[len(statement.formulas) :])
        queries = tuple(
            Queried(each.claim.sql, statement.cites[claim_for(each.cited)], each.claim.passage)
            for each in ruling.proofs
            if each.cited.sql
        )
        if statement.is_cited:
            is_derived = formulas or self._computed.keys() & statement.cites
            statement = replace(statement, kind="derived" if is_derived else "fact")
        return replace(statement, formulas=formulas, worked=worked, columns=columns, queries=queries)


def sentence_of(statement: Statement) -> Sentence:
    header, text = inline.plain(statement.header), inline.plain(statement.text)
    if header:
        header, text = cells.with_units(header, text)
    return Sentence(
        "",
        text,
        formulas=statement.formulas,
        context=statement.context,
        header=header,
        quotations=quotations.attributed(text),
        is_assumption=statement.kind == "assumption",
    )


def years_in(text: str) -> str:
    """A line for each, so that a page of them vouches for nothing else."""
    return "\n".join(sorted(set(filter(words.YEAR.fullmatch, words.DIGITS.findall(text)))))

"""What a draft may rest on, and the code check of each statement that cites it."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.brain.drafts import inline
from polyroute.brain.drafts.blocks import Statement
from polyroute.brain.findings import Findings
from polyroute.brain.research.sources import GivenSources
from polyroute.checking import check
from polyroute.checking.check import Support
from polyroute.figures import words
from polyroute.figures.amounts import with_column_units
from polyroute.formats.text import one_line

# "a record year", “a record year”, „ein Rekordjahr“, « une année record », 「最高の年」, 'a record year'
_QUOTATION = re.compile(
    r'(?<!\w)"([^"]+)"|“([^“”]+)”|„([^„“”]+)[“”]|«([^«»]+)»|「([^「」]+)」'
    r"|(?<![\w'’])['‘](\w(?:[^'‘’]|(?<=\w)['’](?=\w)){1,300}?)['’](?!\w)"
)
_SHORTEST_QUOTATION = 4
"""In words. Beside a citation, a shorter one is more often a name or a term."""


class Grounds:
    def __init__(self, findings: Findings, sources: GivenSources) -> None:
        self.objective = findings.objective
        self.ids = {*(claim.id for claim in findings.claims), *(each.task.id for each in findings.work)}
        self.supports: dict[str, Support] = {}
        self.source_names: dict[str, str] = {}
        """For each claim, its source's name and date."""
        self.passages: dict[str, str] = {}
        """What the verifier is shown of each claim and builder."""
        for claim in findings.passed:
            self.supports[claim.id] = check.support_of(claim, sources.library)
            self.source_names[claim.id] = name = sources.name_of(claim.url)
            self.passages[claim.id] = f"(From {name})\n{claim.passage}"
        self._computed = findings.computations
        for id, computation in self._computed.items():
            self.supports[id] = check.whole("\n".join(computation.figures))
            self.passages[id] = f"(A command, and what it printed)\n{computation.transcript}"
        self._claimed = "\n".join(claim.text for claim in findings.passed)

    def checked(self, statement: Statement, decimal_comma: bool) -> Statement:
        """A fact or derived statement, which from now on cites only what passed."""
        cites = tuple(id for id in statement.cites if id in self.supports)
        if not cites:
            named = f" that passed ({', '.join(statement.cites)})" if statement.cites else ""
            return statement.removed(f"it cites nothing{named}")
        text, supports = stated(statement), [self.supports[id] for id in cites]
        by_builder = [id in self._computed for id in cites]
        # A command seldom prints the year that its figure is for.
        years = f"{self.objective}\n{self._claimed}" if all(by_builder) else ""
        finding = check.examine(text, supports, decimal_comma, statement.formulas, years_from=years)
        derived = statement.formulas or any(by_builder)
        statement = replace(
            statement, cites=cites, kind="derived" if derived else "fact", worked=finding.worked
        )
        if finding.fault:
            rule = "; a builder's figure counts only if its command printed it" if any(by_builder) else ""
            return statement.removed(finding.fault[1] + rule)
        if all(by_builder) and not check.has_figures(text):
            return statement.removed("a builder vouches only for the figures that its command printed")
        long = [each for each in quotations(text) if len(words.tokens(each)) >= _SHORTEST_QUOTATION]
        if missing := unfound(long, supports):
            return statement.removed(f"the cited source does not have the words “{one_line(missing)}”")
        return statement


def stated(statement: Statement) -> str:
    """Its plain text; for a table row, with what the header says of its figures."""
    text = inline.plain(statement.text)
    return (
        with_column_units(inline.plain(statement.header), text, labelled=True) if statement.header else text
    )


def quotations(text: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _QUOTATION.finditer(text)]


def unfound(quoted: Sequence[str], supports: Sequence[Support]) -> str:
    """The first of the quotations that none of the supports' pages has."""
    return next((each for each in quoted if not any(support.index.find(each) for support in supports)), "")

"""The code check of what cites nothing: analysis and titles may bring in no fact of their own."""

import heapq
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from polyroute.brain.drafts.blocks import CELL_BREAK, Statement
from polyroute.brain.drafts.grounds import Grounds, quotations, stated, unfound
from polyroute.checking import check
from polyroute.checking.check import Support
from polyroute.figures import words
from polyroute.formats.text import one_line

_YEAR = re.compile(r"(?<![\d.,$€£])(?:19|20)\d\d(?![\d%]|[.,]\d)")
# What may stand between a figure and its year: "% in ", " million in ", " ("
_BEFORE_ITS_YEAR = re.compile(r"[^\s,;]*(?: [^\s,;]+){0,2} \(?(?:FY ?)?")
_REPORTS_SPEECH = re.compile(r"(?i)\b(?:call|sa[iy]|describ|wr[io]t|term|label|according)")
# The brief counts and numbers its own parts: "2.1 Growth", "Top 3 risks", "for 3 reasons"
_OWN_COUNT = re.compile(
    r"(?i)^\W*\d{1,2}(?:(?:\.\d{1,2})+\.?|[.):])(?= (?-i:[^a-z\d%]))|\btop \d\b"
    r"|(?<![\w.,$€£])[2-9] (?:main |key )?"
    r"(?=(?:reasons|risks|options|points|steps|caveats|questions|findings|recommendations|takeaways)\b)"
)
_OBJECTIVE_CHARACTERS = 4000
_MOST_TRIED = 20
_SAME = 0.8
"""The share of its words by which a statement is known again."""


class _Premise(Struct, frozen=True):
    text: str
    support: Support
    evidence: list[Support]
    terms: set[str]
    is_derived: bool


class Premises:
    """The facts that stand, and the statements and claims that were thrown out."""

    def __init__(
        self, facts: Sequence[Statement], thrown_out: Iterable[str], grounds: Grounds, decimal_comma: bool
    ) -> None:
        self._grounds, self._decimal_comma = grounds, decimal_comma
        self._facts = [
            _Premise(
                text,
                check.whole(text),
                [grounds.supports[id] for id in fact.cites],
                _terms(text),
                fact.kind == "derived",
            )
            for fact, text in zip(facts, map(stated, facts), strict=True)
        ]
        self._objective = check.whole(one_line(grounds.objective, _OBJECTIVE_CHARACTERS))
        self._thrown_out = [(text, _terms(text)) for text in thrown_out]
        dates = (grounds.source_names.get(id, "") for fact in facts for id in fact.cites)
        self._years = "\n".join(
            set(_YEAR.findall("\n".join([grounds.objective, *dates, *(each.text for each in self._facts)])))
        )

    def objection(self, statement: Statement) -> str | None:
        text = _OWN_COUNT.sub("", stated(statement))
        if statement.kind == "title":
            return self._title_objection(statement)
        if not self._facts:
            return "it cites nothing, and no fact stands for it to rest on"
        if earlier := self._comes_back(text):
            return f"it cites nothing, and repeats what was removed: “{one_line(earlier)}”"
        # One word in quotation marks is a scare quote, unless someone is said to have used it.
        quoted = [q for q in quotations(text) if len(words.tokens(q)) > 1 or _REPORTS_SPEECH.search(text)]
        if not quoted and not check.has_figures(text):
            return None
        fitting = [fact for fact in self._nearest(text) if self._fits(text, fact)]
        if not fitting:
            return "it cites nothing, and no one fact of the brief has its figures and dates together"
        if all(unfound(quoted, [fact.support, _quoted_by(fact)]) for fact in fitting):
            return "it cites nothing, and no fact of the brief has its quotation"
        return None

    def sound_cells(self, title: Statement) -> str:
        """A title with `…` for each cell whose figure neither a fact, a claim nor the objective has."""
        supports = [*self._grounds.supports.values(), self._objective]

        def is_sound(cell: str) -> bool:
            cell = _OWN_COUNT.sub("", cell)
            return (
                not check.has_figures(cell)
                or any(self._fits(cell, fact) for fact in self._nearest(cell))
                or not check.examine(cell, supports, self._decimal_comma).missing
            )

        return CELL_BREAK.join(cell if is_sound(cell) else "…" for cell in title.text.split(CELL_BREAK))

    def _title_objection(self, title: Statement) -> str | None:
        if self.sound_cells(title) != title.text:
            return "it is a heading with a figure that no claim gives"
        text = title.text
        if earlier := len(_terms(text)) > 3 and CELL_BREAK not in text and self._comes_back(text):
            return f"it is a heading that repeats what was removed: “{one_line(earlier)}”"
        return None

    def _nearest(self, text: str) -> list[_Premise]:
        """In a long brief, only the facts that share most figures, and then words, are worth trying."""
        terms = _terms(text)
        figures = {term for term in terms if term[0].isdigit()}
        return heapq.nlargest(
            _MOST_TRIED, self._facts, key=lambda fact: (len(figures & fact.terms), len(terms & fact.terms))
        )

    def _fits(self, text: str, fact: _Premise) -> bool:
        """A year beside a figure must be that figure's own. By itself, it may be any that is known."""
        if not check.has_figures(_YEAR.sub("", text)):
            return not check.examine(
                text, [fact.support], self._decimal_comma, years_from=self._years
            ).missing
        dated = _YEAR.findall(fact.text) or _YEAR.findall(_quoted_by(fact).index.page.text)
        years = "\n".join(dated) or self._grounds.objective
        if check.fault(text, [fact.support], self._decimal_comma, years_from=years):
            return False
        own, named = _years_by_figure(text), set(_YEAR.findall(text))
        if named and len(set(dated)) > 1 and not _YEAR.search(fact.text):
            # The fact leaves its year open, and its evidence has several. A change is of the last one.
            if fact.is_derived:
                return max(dated) in named
            return not check.fault(text, fact.evidence, self._decimal_comma)
        return all(
            year in named and own[figure] in ("", year)
            for figure, year in _years_by_figure(fact.text).items()
            if year and named and figure in own
        )

    def _comes_back(self, text: str) -> str:
        """What it restates, perhaps without its figure, unless a standing fact says as much."""
        terms = _terms(text)
        is_known = any(terms <= fact.terms for fact in self._facts)
        for earlier, its_terms in () if is_known else self._thrown_out:
            restates = len(terms) >= 3 and words.share(terms, its_terms) >= _SAME
            if restates or words.share(its_terms, terms) >= (_SAME if len(its_terms) >= 3 else 1):
                return earlier
        return ""


def _terms(text: str) -> set[str]:
    return set(words.terms(text))


def _quoted_by(fact: _Premise) -> Support:
    return check.whole("\n".join(each.index.text_of(each.units) for each in fact.evidence))


def _years_by_figure(text: str) -> dict[str, str]:
    """For "In 2024 it was 41, up from 35 in 2023": 41 is of 2024, and 35 of 2023."""
    found, leading, taken = {}, "", False
    numbers = list(words.DIGITS.finditer(text))
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        if _YEAR.match(text, number.start()):
            leading, taken = leading if taken else number[0], False
            continue
        year = following and _YEAR.match(text, following.start())
        taken = bool(year and _BEFORE_ITS_YEAR.fullmatch(text, number.end(), year.start()))
        found[number[0]] = year[0] if year and taken else leading
    return found

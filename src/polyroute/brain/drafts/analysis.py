"""The code check of what cites nothing: analysis and titles may bring in no fact of their own."""

import heapq
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from polyroute.brain.blocks import CELL_BREAK, Statement
from polyroute.brain.grounds import Grounds, sentence_of, years_in
from polyroute.checking.proofs import Cited
from polyroute.checking.rulings import Checker, has_figures
from polyroute.citations import quotations
from polyroute.citations.sentence import Sentence
from polyroute.figures import words
from polyroute.formats.text import one_line
from polyroute.sources.index import Index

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
    """A row stands under its header."""
    evidence: list[Cited]
    terms: set[str]
    is_derived: bool


class Premises:
    """The facts that stand, and the statements and claims that were thrown out."""

    def __init__(self, facts: Sequence[Statement], thrown_out: Iterable[str], grounds: Grounds) -> None:
        self._grounds = grounds
        texts = [f"{each.header}\n{each.text}".strip() for each in map(sentence_of, facts)]
        self._facts = [
            _Premise(text, [grounds.cited[id] for id in fact.cites], _terms(text), fact.kind == "derived")
            for fact, text in zip(facts, texts, strict=True)
        ]
        self._thrown_out = [(text, _terms(text)) for text in thrown_out]
        dates = (grounds.source_names.get(id, "") for fact in facts for id in fact.cites)
        self._years = years_in(" ".join([grounds.objective, *dates, *texts]))

    def objection(self, statement: Statement) -> str | None:
        if statement.kind == "title":
            return self._title_objection(statement)
        sentence = sentence_of(statement)
        text = _OWN_COUNT.sub("", sentence.text)
        if not self._facts:
            return "it cites nothing, and no fact stands for it to rest on"
        if statement.kind == "assumption":
            return "it cites nothing, and has a quotation" if sentence.quotations else None
        if earlier := self._comes_back(text):
            return f"it cites nothing, and repeats what was removed: “{one_line(earlier)}”"
        return self._borrowing_objection(text, sentence.header)

    def _borrowing_objection(self, text: str, header: str) -> str | None:
        """Its figures, dates and quotations must all be those of one fact."""
        # One word in quotation marks is a scare quote, unless someone is said to have used it.
        is_speech = _REPORTS_SPEECH.search(text)
        quoted = [each for each in quotations.every(text) if is_speech or len(words.tokens(each)) > 1]
        if not quoted and not has_figures(text):
            return None
        sentence = Sentence("", text, header=header)
        fitting = [fact for fact in self._nearest(text) if self._fits(sentence, fact)]
        if not fitting:
            return "it cites nothing, and no one fact of the brief has its figures and dates together"
        pages = (Index(f"{fact.text}\n{self._quoted_by(fact)}") for fact in fitting)
        if quoted and not any(all(map(page.find, quoted)) for page in pages):
            return "it cites nothing, and no fact of the brief has its quotation"
        return None

    def sound_cells(self, title: Statement) -> str:
        """A title with `…` for each cell whose figure neither a fact, a claim nor the objective has."""
        grounds = self._grounds

        def is_sound(cell: str) -> bool:
            sentence = Sentence("", _OWN_COUNT.sub("", cell))
            return (
                not has_figures(sentence.text)
                or any(self._fits(sentence, fact) for fact in self._nearest(cell) if "\n" not in fact.text)
                or self._follows(sentence, one_line(grounds.objective, _OBJECTIVE_CHARACTERS))
                or grounds.checker.check(sentence, list(grounds.cited.values())).claims[0].is_confirmed
            )

        return CELL_BREAK.join(cell if is_sound(cell) else "…" for cell in title.text.split(CELL_BREAK))

    def _title_objection(self, title: Statement) -> str | None:
        if self.sound_cells(title) != title.text:
            return "it is a heading with a figure that no claim gives"
        terms = _terms(title.text)
        is_topic = len(terms) <= 3 or CELL_BREAK in title.text or terms <= _terms(self._grounds.objective)
        if not is_topic and (earlier := self._comes_back(title.text)):
            return f"it is a heading that repeats what was removed: “{one_line(earlier)}”"
        return None

    def _nearest(self, text: str) -> list[_Premise]:
        """In a long brief, only the facts that share most figures, and then words, are worth trying."""
        terms = _terms(text)
        figures = {term for term in terms if term[0].isdigit()}
        return heapq.nlargest(
            _MOST_TRIED, self._facts, key=lambda fact: (len(figures & fact.terms), len(terms & fact.terms))
        )

    def _follows(self, sentence: Sentence, *texts: str) -> bool:
        """Whether the texts confirm its figures."""
        pages = {text: Index(text) for text in texts}
        checker = Checker(pages.__getitem__, self._grounds.checker.decimal_comma)
        sources = [Cited(text, units=range(len(page.units))) for text, page in pages.items()]
        return checker.check(sentence, sources).claims[0].is_confirmed

    def _fits(self, sentence: Sentence, fact: _Premise) -> bool:
        """A year beside a figure must be that figure's own. By itself, it may be any that is known."""
        stated = self._grounds.checker.stated(sentence)
        if all(each.figure.is_own or each.figure.kind == "year" for each in stated):
            return self._follows(sentence, fact.text, self._years)
        if years_in(fact.text) or not years_in(sentence.text):
            return self._follows(sentence, fact.text)
        years = years_in(self._quoted_by(fact))
        if years and not fact.is_derived:
            is_quoted = self._grounds.checker.check(sentence, fact.evidence).is_confirmed
            return is_quoted and self._follows(sentence, fact.text, years)
        last = max(years.split(), default=years_in(self._grounds.objective))  # a change is of its last year
        return self._follows(sentence, fact.text, last)

    def _quoted_by(self, fact: _Premise) -> str:
        pages = ((self._grounds.index_of(each.url), each.units) for each in fact.evidence)
        return "\n".join(index.text_of(index.with_heads(units)) for index, units in pages)

    def _comes_back(self, text: str) -> str:
        """What it restates, perhaps without its figure, unless a standing fact says as much."""
        terms = _terms(text)
        if any(terms <= fact.terms for fact in self._facts):
            return ""
        for earlier, its_terms in self._thrown_out:
            restates = len(terms) >= 3 and words.share(terms, its_terms) >= _SAME
            if restates or words.share(its_terms, terms) >= (_SAME if len(its_terms) >= 3 else 1):
                return earlier
        return ""


def _terms(text: str) -> set[str]:
    return set(words.terms(text))

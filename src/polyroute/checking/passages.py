"""One sentence beside one page: which of the page's sentences and rows speak of the same thing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from polyroute.figures import match, words
from polyroute.figures.figure import Figure
from polyroute.figures.mentions import Mention
from polyroute.figures.words import Words, stems, with_synonyms
from polyroute.sources import ledger, ranking
from polyroute.sources.index import Index

_MOST_NEAREST = 8
_MOST_HOLDERS = 12
_MOST_LOOKED_AT = 60
_NEARLY = 0.75
"""The share of a sentence's words that one of the page must have, for the two to be nearly the same."""
_WHOLE_CLAUSE = 4
_NO_FIGURE = Figure("", 0, 0, "label")
REFERS_BACK = re.compile(r"(?:Its?|This|That|These|Those|They|Their|He|She|His|Her|Both)\b")


def telling(terms: Iterable[str]) -> Words:
    """Without numbers, and the words that go with any figure."""
    said = frozenset(term for term in terms if not term[0].isdigit() and (term[1:] or not term.isascii()))
    return said - stems("up", "down", "about", "over", "under", "idle")


def has(found: Mention, figure: Figure) -> bool:
    return any(match.is_same(figure, each) for each in (found.figure, *found.figure.parts))


class Passages:
    def __init__(
        self,
        text: str,
        claimed: Sequence[Mention],
        index: Index,
        quoted: Sequence[int],
        pointed: Sequence[int],
        known: str,
    ) -> None:
        """With `quoted` units, the sentence rests on those alone, and on any that are `pointed` to.

        `known` is what else says whose page it is, such as its file's name.
        """
        self.index, self.ledger, self.claimed = index, index.ledger, claimed
        self.quoted, self.pointed, self.known = quoted, pointed, known
        is_dated_from_above = any(m.times for m in claimed) and not any(m.figure.times for m in claimed)
        self.copied = None if quoted or is_dated_from_above else index.unit_of(text.strip())
        """The page's sentence that this one is, word for word."""
        self.terms = frozenset(words.terms(text))
        self._in_figures = set(words.terms(" ".join(each.figure.text for each in claimed)))
        self.said = telling(self.terms) - self._in_figures
        self._query = with_synonyms(self.terms)
        self._words: dict[int, Words] = {}

    @cached_property
    def _ranked(self) -> list[int]:
        if self.copied is not None:
            return [self.copied]
        return ranking.highest(self.index.ranking.scores(self._query), _MOST_NEAREST)

    @cached_property
    def nearest(self) -> list[int]:
        """The quoted units, with other rows that the sentence may mean; or else the best of the page."""
        if not self.quoted:
            return self._ranked
        grids = set(filter(None, map(self.index.grid_of, self.quoted)))
        beside = [unit for unit in self._ranked if self.index.grid_of(unit) in grids] if grids else []
        return list(dict.fromkeys([*self.quoted, *beside]))

    @cached_property
    def near(self) -> list[Mention]:
        return self.mentions(self.nearest)

    @cached_property
    def rests_on(self) -> list[int]:
        """The few units that together have the most of the sentence's words."""
        if self.quoted:
            return list(self.quoted)
        chosen, wanted = list[int](), self.said
        for unit in self._ranked:
            present = self.words_of(unit)
            goes_on = unit - 1 in chosen and REFERS_BACK.match(self.index.units[unit])
            if wanted & present or goes_on or not (chosen or self.said):
                chosen.append(unit)
                wanted -= present
        return chosen

    def words_of(self, unit: int) -> Words:
        if unit not in self._words:
            self._words[unit] = with_synonyms(words.terms(self.index.units[unit]))
        return self._words[unit]

    def around(self, unit: int) -> Words:
        """With those of its heading, and of its table's head or the sentence before it."""
        units = self.index.with_heads([unit]) if self.index.grid_of(unit) else (max(unit - 1, 0), unit)
        return with_synonyms(words.terms(self.index.heading_of(unit))).union(*map(self.words_of, units))

    def is_nearly(self, claimed: Mention, unit: int) -> bool:
        """Whether the sentence, or a long clause of it, is nearly this one, but for its figures."""
        clause, present = telling(claimed.words) - self._in_figures, self.words_of(unit)
        if len(clause) >= _WHOLE_CLAUSE and words.share(clause, present) >= _NEARLY:
            return True
        return words.share(self.said, present) >= _NEARLY if self.said else unit in self.quoted

    def speaks_of(self, claimed: Mention, found: Mention) -> bool:
        """A number alone does not make a passage speak of what the sentence does. Two of them do."""
        figure, its = claimed.figure, found.figure
        is_other_thing = figure.noun and its.noun and its.noun not in with_synonyms([figure.noun])
        is_quoted = found.place in self.quoted and not is_other_thing
        if is_quoted or found.place in self.pointed or not self.said:
            return True
        if grid := self.index.grid_of(found.place):
            return not figure.is_amount or self._speaks_of_row(claimed, found, is_short=len(grid.rows) < 3)
        if self._shares_a_clause(claimed, found):
            return True
        present = self.words_of(found.place) if is_other_thing else self.around(found.place)
        shared = len(self.said & present)
        if figure.is_rare or not figure.is_amount:
            is_measured = figure.unit.keys() & its.unit.keys() and not (figure.is_money or figure.is_percent)
            return bool(shared or is_measured)
        # The fewer digits it has, the more words must agree.
        return shared >= min(2, len(self.said)) and not self._has_likelier(figure, found.place)

    def _speaks_of_row(self, claimed: Mention, found: Mention, *, is_short: bool) -> bool:
        if not found.is_cell:  # the number in a header such as "Top 10"
            return bool(claimed.words & found.words)
        labels = found.row_words - set(words.terms(found.figure.text))
        if claimed.figure.is_rare or is_short:
            labels |= found.column_words
        return bool(labels & self._query or claimed.times & found.times)

    def _shares_a_clause(self, claimed: Mention, found: Mention) -> bool:
        """Whether the two clauses have a word in common, or the two sentences another amount."""
        figure = claimed.figure
        in_both = self.said & claimed.words.union(*claimed.row[:1]) & (found.words | found.column_words)
        is_bare = figure.is_amount and not (figure.unit or figure.noun)
        is_one_digit = is_bare and figure.value < 10 * figure.step
        if in_both and not is_one_digit:
            return True
        others = (m.figure for m in self.claimed if m is not claimed and m.figure.kind == "amount")
        return any(self.having(each, [found.place]) for each in others)

    def _has_likelier(self, figure: Figure, place: int) -> bool:
        """Whether a passage with more of the sentence's words has another such figure."""
        agreeing = {unit: len(self.said & self.words_of(unit)) for unit in (*self._ranked[:3], place)}
        better = self.mentions(unit for unit in agreeing if agreeing[unit] > agreeing[place])
        alike = (each for each in better if each.figure.kind == "amount" and each.figure.unit == figure.unit)
        return not all(map(self.is_stated, alike))

    def is_stated(self, found: Mention) -> bool:
        return any(has(found, each.figure) for each in self.claimed)

    def mentions(self, units: Iterable[int]) -> list[Mention]:
        return [each for unit in units for each in self.ledger.mentions(unit)]

    def having(self, figure: Figure, units: Iterable[int]) -> list[Mention]:
        return [each for each in self.mentions(units) if has(each, figure)]

    def _holders(self, figure: Figure) -> list[int]:
        """The units that have digits or words like the figure's, those with most of the sentence's first."""
        index = self.index
        is_english = not index.decimal_comma and index.page.text[:2000].isascii()
        spelt = ledger.spellings(figure, index.ranking, is_english)
        is_short = len(index.units) <= _MOST_HOLDERS
        among = range(len(index.units)) if is_short else index.ranking.holding_any(spelt)
        return ranking.highest(index.ranking.scores([*self._query, *spelt], among), _MOST_LOOKED_AT + 1)

    def candidates(self, figure: Figure) -> Iterator[Mention]:
        """Where the evidence has the figure, the likeliest first."""
        units = list(dict.fromkeys([*(self.quoted or self._ranked), *self.pointed]))
        for unit in units:
            yield from self.having(figure, [unit])
        holders = [] if self.quoted else self._holders(figure)[:_MOST_HOLDERS]
        further = dict.fromkeys([*self.index.with_heads(units), *holders])
        yield from self.having(figure, (unit for unit in further if unit not in units))

    def elsewhere(self, figure: Figure) -> Mention | None:
        """Where else the page has it, or at least its very digits, or too many like them to tell."""
        holders = self._holders(figure)
        known = chain(chain.from_iterable(map(self.ledger.mentions, holders)), self.ledger.about)
        if found := next((each for each in known if has(each, figure)), None):
            return found
        is_bare = figure.kind == "amount" and not figure.unit and figure.scales == (1,)
        if is_bare and (twin := self.with_digits(figure)):
            return twin
        is_common = len(holders) > _MOST_LOOKED_AT and figure.is_amount
        return Mention(_NO_FIGURE, place=holders[0]) if is_common else None

    def with_digits(self, figure: Figure) -> Mention | None:
        """The likeliest unit that has its very digits, in whatever scale, unit or sense."""
        digits = [term for term in words.terms(figure.text) if term[0].isdigit()]
        found = self.index.ranking
        best = ranking.highest(found.scores(self._query, found.holding_any(digits[:1])), 1)
        return Mention(_NO_FIGURE, place=best[0]) if best else None

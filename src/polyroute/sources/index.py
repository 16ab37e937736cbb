"""Searches one page: for a quote, for a query's best passages, and for what must be shown with a unit."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from polyroute.figures import words
from polyroute.sources import ranking
from polyroute.sources.leaders import after_leader
from polyroute.sources.ledger import Ledger
from polyroute.sources.quotes import Quotes
from polyroute.sources.units import Units

if TYPE_CHECKING:
    from polyroute.sources.queries.database import Database

PASSAGE_CHARACTERS = 6000
_SHORT_UNIT = 20
_SHORT_PAGE = 1000
_HEAD = 200
_HEAD_OF_SECTIONS = 4
_AROUND = 12
_MOST_BODIES = 4
_SMALL_TABLE = 3000
_NOTES_WITHIN = 300
_NOTE_MARK = re.compile(r"\[\^\w+\]|\([1-9a-z]\)|[*†‡¹²³⁴]|^Notes?\b")


class Index(Units):
    @cached_property
    def _quotes(self) -> Quotes:
        return Quotes(self.units)

    def find(self, quote: str, claim: str = "") -> list[int]:
        """The whole units that hold a quote; of several places, the one nearest to the claim."""
        return self._quotes.find(quote, claim)

    def unit_of(self, text: str) -> int | None:
        """The one unit that is this very text. A short page is quicker to search than to rank."""
        is_once = len(self.units) < _SHORT_PAGE and self.units.count(text) == 1
        return self.units.index(text) if is_once else None

    @cached_property
    def ranking(self) -> ranking.Ranking:
        return ranking.Ranking(map(self.values, range(len(self.units))))

    def best(self, query: str, count: int) -> list[int]:
        return ranking.highest(self.ranking.scores(words.terms(query)), count)

    @cached_property
    def _furniture(self) -> set[int]:
        return {unit for start, end in self.page.furniture for unit in self._between(start, end)}

    @cached_property
    def _opening(self) -> list[int]:
        shown = [unit for unit in range(len(self.units)) if unit not in self._furniture]
        return shown[:_HEAD]

    def passages(self, query: str, characters: int = PASSAGE_CHARACTERS) -> list[int]:
        """The best units that fit, favouring the neighbours of good ones and the page's head."""
        hidden = self._furniture if self._opening else set()
        most, chosen = characters // _SHORT_UNIT, set[int]()
        for number in ranking.highest(self._merits(words.terms(query), hidden, most), most):
            if characters < _SHORT_UNIT:
                break
            if 0 <= number < len(self.units) and number not in hidden:
                added = {number, *self._head_of(number)} - chosen
                size = sum(len(self.units[each]) + 1 for each in added)
                if size <= characters or not chosen:
                    chosen |= added
                    characters -= size
        return sorted(chosen)

    def _merits(self, terms: Sequence[str], hidden: set[int], longest_body: int) -> dict[int, float]:
        own = {
            unit: score
            for unit, score in self.ranking.scores(terms).items()
            if unit not in hidden and not after_leader(self.units[unit]).isdecimal()
        }
        top = max(own.values(), default=1)
        opening = self._opening or range(min(len(self.units), _HEAD))
        if own and len(self.page.sections) > 2:
            opening = opening[:_HEAD_OF_SECTIONS]
        scores = defaultdict(float, {unit: top * 0.3 / (1 + n / 4) for n, unit in enumerate(opening)})
        for number, score in own.items():
            for near, weight in ((number, 1), (number - 1, 0.3), (number + 1, 0.3)):
                scores[near] += score * weight
        for number in ranking.highest(own, _MOST_BODIES):  # a clause is read with what stands around it
            for near in self._section_around(number):
                scores[near] += own[number] * 0.4 / (1 + abs(near - number) / 10)
        for title, body in self._bodies(set(terms), top):
            for distance, number in enumerate(body[:longest_body]):
                scores[number] += title * 2 / (1 + distance / 10)
        return scores

    @cached_property
    def _title_terms(self) -> list[set[str]]:
        return [set(words.terms(each.name)) for each in self.page.sections]

    def _bodies(self, wanted: set[str], top: float) -> Iterator[tuple[float, range]]:
        """The units of the sections whose titles the words name best, each with its title's weight."""
        weights = {}
        for number, (each, named) in enumerate(zip(self.page.sections, self._title_terms, strict=True)):
            if words.share(named, wanted) > 0.6 or ("." in each.number and each.number in wanted):
                said = wanted & {*named, each.number}
                weights[number] = sum(map(self.ranking.rarity, said)) * len(said) / len(said | named)
        most = max(weights.values(), default=0)
        for number in ranking.highest(weights, _MOST_BODIES):
            if weights[number] > max(0.7 * most, 0.25 * top):
                yield top * (weights[number] / most) ** 3, self._between(*self.page.span_of(number))

    def _between(self, start: int, end: int) -> range:
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def _section_around(self, unit: int) -> range:
        section = self.page.section_at(self._starts[unit])
        own = self._between(*self.page.span_of(section)) if section >= 0 else range(0)
        return range(max(own.start, unit - _AROUND), min(own.stop, unit + _AROUND))

    def with_titles(self, units: Iterable[int]) -> list[int]:
        """The units, and the first of each section that they are in."""
        sections, found = self.page.sections, set(units)
        for unit in list(found):
            if (section := self.page.section_at(self._starts[unit])) >= 0:
                first = bisect_left(self._starts, sections[section].start)
                is_number = len(self.units[first]) < _SHORT_UNIT / 2  # "8." ends a sentence
                found.update(range(first, min(first + 1 + is_number, unit)))
        return sorted(found)

    def section_numbers(self, units: Iterable[int]) -> set[str]:
        """Those of the sections that the units are in."""
        sections = (self.page.section_at(self._starts[unit]) for unit in units)
        numbers = (self.page.sections[each].number.split(".") for each in sections if each >= 0)
        return {".".join(parts[:size]) for parts in numbers for size in range(1, len(parts) + 1)}

    @cached_property
    def database(self) -> "Database":
        from polyroute.sources.queries.database import Database

        return Database(self.page)

    def with_heads(self, units: Iterable[int]) -> list[int]:
        """The units, and for a table row, the table's caption and header."""
        return sorted({each for unit in units for each in (unit, *self._head_of(unit))})

    def in_context(self, units: Sequence[int]) -> list[int]:
        """The units with their neighbours and their tables' heads."""
        near = {each for unit in units for each in (unit - 1, unit + 1) if 0 <= each < len(self.units)}
        return self.with_heads({*units, *(near - self._furniture)})

    def with_tables(self, units: Sequence[int]) -> list[int]:
        """With each table's head and notes, and all its rows if it is small."""
        found = set(self.with_heads(units))
        for grid in set(filter(None, map(self.grid_of, units))):
            rows = grid.rows
            if self._starts[rows[-1]] - self._starts[rows[0]] <= _SMALL_TABLE:
                found.update(rows)
            shown = self.text_of(each for each in found if rows.start - 1 <= each < rows.stop)
            marks = tuple(_NOTE_MARK.findall(shown))
            for unit in range(rows.stop, min(rows.stop + _NOTES_WITHIN, len(self.units))):
                text = self.units[unit].lstrip("\\")
                is_next = unit < rows.stop + 2 and not self.grid_of(unit)
                if is_next or text.startswith(marks) or (unit - 1 in found and _NOTE_MARK.match(text)):
                    found.add(unit)
        return sorted(found)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self)

    def _head_of(self, unit: int) -> list[int]:
        grid = self.grid_of(unit)
        return [each for each in grid.head_of(unit) if each not in self._furniture] if grid else []

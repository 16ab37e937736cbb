"""One page, cut into sentences and table rows, for finding quotes, ranking passages and reading figures."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from polyroute.figures import notation, words
from polyroute.sources import ranking, segments, tables
from polyroute.sources.ledger import Ledger
from polyroute.sources.page import Page, Table
from polyroute.sources.quotes import Quotes
from polyroute.sources.tables import Grid

if TYPE_CHECKING:
    from polyroute.sources.queries.database import Database

PASSAGE_CHARACTERS = 6000
_SHORT_UNIT = 20
_SHORT_PAGE = 1000
_HEAD = 200
_HEAD_OF_SECTIONS = 4
_AROUND = 12
_LEADER = re.compile(r"(?:\. ?){4}\d+$")  # of a line in a table of contents
_NUMBERED_PLACE = re.compile(r"(?:p\.|line|row|slide|item|footnote) \d")
_MOST_PLACES = 3
_MOST_BODIES = 4
_SMALL_TABLE = 3000
_NOTES_WITHIN = 300
_NOTE_MARK = re.compile(r"\[\^\w+\]|\([1-9a-z]\)|[*†‡¹²³⁴]|^Notes?\b")


class Index:
    def __init__(self, source: Page | str) -> None:
        self.page = Page("", text=source) if isinstance(source, str) else source
        self.units: list[str] = []
        self._starts: list[int] = []
        self._grids: list[Grid] = []
        last: Table | None = None
        for start, text, table in _units(self.page):
            if table and table is last:
                self._grids[-1].rows = range(self._grids[-1].rows.start, len(self.units) + 1)
            elif table:
                rows = range(len(self.units), len(self.units) + 1)
                self._grids.append(Grid(self.units, rows, None if table is _UNMARKED else table))
            self.units.append(text)
            self._starts.append(start)
            last = table

    def grid_of(self, unit: int) -> Grid | None:
        place = bisect_right(self._grids, unit, key=lambda grid: grid.rows.start)
        return self._grids[place - 1] if place and unit in self._grids[place - 1].rows else None

    @cached_property
    def decimal_comma(self) -> bool:
        stated = self.page.decimal_comma
        return notation.uses_decimal_comma(self.page.text) if stated is None else stated

    def values(self, unit: int) -> str:
        """The unit as its figures are read."""
        grid = self.grid_of(unit)
        return grid.values(unit) if grid else self.units[unit]

    def heading_of(self, unit: int) -> str:
        place = self.page.place_at(self._starts[unit])
        return "" if _NUMBERED_PLACE.search(place) else place

    def locator(self, units: Iterable[int]) -> str:
        """Where the units stand: `p. 12`, or `Sales, row 7; Sales, row 9`."""
        places: dict[str, str] = {}
        for place in filter(None, (self.page.cited_place(self._starts[unit]) for unit in units)):
            places.setdefault(place.partition(", line ")[0], place)  # a section is named once
        return "; ".join(list(places.values())[:_MOST_PLACES])

    def text_of(self, units: Iterable[int]) -> str:
        """The units in page order, with a mark where something is left out."""
        pieces: list[str] = []
        last = None
        for number in sorted(set(units)):
            pieces += ["[…]"] if last is not None and number != last + 1 else []
            pieces.append(self.units[number])
            last = number
        return "\n".join(pieces)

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
        return {
            unit
            for start, end in self.page.furniture
            for unit in range(bisect_right(self._starts, start - 1), bisect_right(self._starts, end - 1))
        }

    @cached_property
    def _opening(self) -> list[int]:
        shown = [unit for unit in range(len(self.units)) if unit not in self._furniture]
        return shown[:_HEAD]

    def passages(self, query: str, characters: int = PASSAGE_CHARACTERS) -> list[int]:
        """The best units that fit, favouring the neighbours of good ones and the page's head."""
        hidden = self._furniture if self._opening else set()
        terms = words.terms(query)
        found = self.ranking.scores(terms).items()
        own = {n: score for n, score in found if n not in hidden and not _LEADER.search(self.units[n][-20:])}
        top = max(own.values(), default=1)
        opening = self._opening or range(min(len(self.units), _HEAD))
        opening = opening[:_HEAD_OF_SECTIONS] if own and len(self.page.sections) > 2 else opening
        scores = defaultdict(float, {unit: top * 0.3 / (1 + n / 4) for n, unit in enumerate(opening)})
        for number, score in own.items():
            for near, weight in ((number, 1), (number - 1, 0.3), (number + 1, 0.3)):
                scores[near] += score * weight
        for number in ranking.highest(own, _MOST_BODIES):  # a clause is read with what stands around it
            for near in self._section_around(number):
                scores[near] += own[number] * 0.4 / (1 + abs(near - number) / 10)
        for title, body in self._bodies(set(terms), top):
            for distance, number in enumerate(body[: characters // _SHORT_UNIT]):
                scores[number] += title * 2 / (1 + distance / 10)
        chosen: set[int] = set()
        for number in ranking.highest(scores, characters // _SHORT_UNIT):
            if characters < _SHORT_UNIT:
                break
            if 0 <= number < len(self.units) and number not in hidden:
                added = {number, *self._head_of(number)} - chosen
                size = sum(len(self.units[each]) + 1 for each in added)
                if size <= characters or not chosen:
                    chosen |= added
                    characters -= size
        return sorted(chosen)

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
                yield top * (weights[number] / most) ** 3, self._units_of(number)

    def _units_of(self, section: int) -> range:
        return range(*(bisect_left(self._starts, offset) for offset in self.page.span_of(section)))

    def _section_around(self, unit: int) -> range:
        section = self.page.section_at(self._starts[unit])
        own = self._units_of(section) if section >= 0 else range(0)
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

    def span_of(self, unit: int) -> tuple[int, int]:
        end = self._starts[unit + 1] if unit + 1 < len(self.units) else len(self.page.text)
        return self._starts[unit], end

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
            marks = _NOTE_MARK.findall(
                self.text_of(each for each in found if rows.start - 1 <= each < rows.stop)
            )
            for unit in range(rows.stop, min(rows.stop + _NOTES_WITHIN, len(self.units))):
                text = self.units[unit].lstrip("\\")
                is_next = unit < rows.stop + 2 and not self.grid_of(unit)
                if is_next or text.startswith(tuple(marks)) or (unit - 1 in found and _NOTE_MARK.match(text)):
                    found.add(unit)
        return sorted(found)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self)

    def _head_of(self, unit: int) -> list[int]:
        grid = self.grid_of(unit)
        return [each for each in grid.head_of(unit) if each not in self._furniture] if grid else []


_UNMARKED = Table(0, 0)
"""Stands for a run of lines with ` | ` that no reader marked as a table."""


def _units(page: Page) -> Iterator[tuple[int, str, Table | None]]:
    """Each sentence or row, with its offset and its table."""
    marked = iter(sorted(page.tables, key=lambda table: table.start))
    table, start = next(marked, None), 0
    for line in page.text.split("\n"):
        while table and table.end <= start:
            table = next(marked, None)
        within = table if table and table.start <= start else _UNMARKED if tables.is_row(line) else None
        offset = start
        for unit in (
            [line] if within else (p for each in segments.sentences(line) for p in segments.pieces(each))
        ):
            if unit.strip():
                yield offset, unit.strip(), within
            offset += len(unit)
        start += len(line) + 1

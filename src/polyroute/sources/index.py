"""One page, cut into sentences and table rows, for finding quotes, ranking passages and reading figures."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial

from polyroute.checking import search
from polyroute.checking.ledger import Ledger
from polyroute.figures import words
from polyroute.figures.amounts import Evidence
from polyroute.figures.rivals import with_synonyms
from polyroute.sources import ranking, segments, tables
from polyroute.sources.page import Page, Table
from polyroute.sources.quotes import Quotes
from polyroute.sources.segments import sentences as sentences
from polyroute.sources.tables import Grid

PASSAGE_CHARACTERS = 6000
_SHORT_UNIT = 20
_HEAD = 200
_ROWS_BESIDE = 6
_MOST_PLACES = 3


class Index:
    def __init__(self, source: Page | str, about: str = "") -> None:
        """`about` is what else is known of a bare text, such as its title and date."""
        self.page = Page("", title=about, text=source) if isinstance(source, str) else source
        self.units: list[str] = []
        self._starts: list[int] = []
        self._grids: list[Grid] = []
        last: Table | None = None
        for start, text, table in _units(self.page):
            if table and table is last:
                self._grids[-1].rows = range(self._grids[-1].rows.start, len(self.units) + 1)
            elif table:
                rows = range(len(self.units), len(self.units) + 1)
                self._grids.append(Grid(self.units, rows, table.header_rows, table is not _UNMARKED))
            self.units.append(text)
            self._starts.append(start)
            last = table
        self._rows_meant = lru_cache(16)(self._rows_for)

    def grid_of(self, unit: int) -> Grid | None:
        place = bisect_right(self._grids, unit, key=lambda grid: grid.rows.start)
        return self._grids[place - 1] if place and unit in self._grids[place - 1].rows else None

    def locator(self, units: Iterable[int]) -> str:
        """Where the units stand: `p. 12`, or `Sales, row 7; Sales, row 9`."""
        places = dict.fromkeys(self.page.place_at(self._starts[unit]) for unit in units)
        return "; ".join([place for place in places if place][:_MOST_PLACES])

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

    @cached_property
    def ranking(self) -> ranking.Ranking:
        return ranking.Ranking(self.units)

    def scores(self, query: str) -> dict[int, float]:
        return self.ranking.scores(words.terms(query))

    def best(self, query: str, count: int) -> list[int]:
        return ranking.highest(self.scores(query), count)

    def about(self, claim: str) -> list[int]:
        """The units that a claim without quotes rests on."""
        return search.about(claim, self)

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
        own = {n: score for n, score in self.ranking.scores(words.terms(query)).items() if n not in hidden}
        top = max(own.values(), default=1)
        opening = self._opening or range(min(len(self.units), _HEAD))
        scores = defaultdict(float, {unit: top * 0.3 / (1 + n / 4) for n, unit in enumerate(opening)})
        for number, score in own.items():
            for near, weight in ((number, 1), (number - 1, 0.3), (number + 1, 0.3)):
                scores[near] += score * weight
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

    def with_heads(self, units: Iterable[int]) -> list[int]:
        """The units, and for a table row, the table's caption and header."""
        return sorted({each for unit in units for each in (unit, *self._head_of(unit))})

    def in_context(self, units: Sequence[int]) -> list[int]:
        """The units with their neighbours and their tables' heads."""
        near = {each for unit in units for each in (unit - 1, unit + 1) if 0 <= each < len(self.units)}
        return self.with_heads({*units, *(near - self._furniture)})

    def _head_of(self, unit: int) -> list[int]:
        grid = self.grid_of(unit)
        return [each for each in grid.head_of(unit) if each not in self._furniture] if grid else []

    @cached_property
    def ledger(self) -> Ledger:
        about = f"{self.page.title} | {self.page.published or ''}"
        return Ledger(self.units, self.grid_of, self.page.text, about)

    def evidence(self, unit: int) -> Evidence:
        found, grid = self.ledger.figures(unit), self.grid_of(unit)
        if not grid:
            return Evidence(found, self.units[unit], self.ledger.elsewhere, mentions=self._mentions)
        text = "\n".join(self.units[each] for each in self._head_of(unit) if each in grid.rows)
        beside = partial(self._rows_meant, grid)
        return Evidence(
            found, f"{text}\n{self.units[unit]}".strip(), self.ledger.elsewhere, beside, self._mentions
        )

    def _rows_for(self, grid: Grid, claim: str) -> list[Evidence]:
        """The rows of a table that a claim's words fit best."""
        scores = self.ranking.scores(
            [*with_synonyms(words.terms(claim)), "total"], grid.rows if len(grid.rows) < 100 else None
        )
        inside = {unit: score for unit, score in scores.items() if score and unit in grid.rows}
        return [self.evidence(unit) for unit in ranking.highest(inside, _ROWS_BESIDE)]

    def _mentions(self, word: str) -> bool:
        return all(self.ranking.holding(t) or t in words.terms(self.page.title) for t in words.terms(word))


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
        for unit in [line] if within else (p for each in sentences(line) for p in segments.pieces(each)):
            if unit.strip():
                yield offset, unit.strip(), within
            offset += len(unit)
        start += len(line) + 1

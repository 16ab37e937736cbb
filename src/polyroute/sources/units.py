"""A page, cut into the units that are quoted, ranked and shown: its sentences and its tables' rows."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby

from polyroute.figures import notation
from polyroute.sources import segments, tables
from polyroute.sources.page import Page, Table
from polyroute.sources.tables import Grid

_NUMBERED_PLACE = re.compile(r"(?:p\.|line|row|slide|item|footnote) \d")
_MOST_PLACES = 3
_UNMARKED = Table(0, 0)
"""Stands for a run of lines with ` | ` that no reader marked as a table."""


class Units:
    def __init__(self, source: Page | str) -> None:
        self.page = Page("", text=source) if isinstance(source, str) else source
        self.units: list[str] = []
        self._starts: list[int] = []
        self._grids: list[Grid] = []
        for table, run in groupby(_units(self.page), key=lambda unit: unit[2]):
            first = len(self.units)
            for start, text, _ in run:
                self.units.append(text)
                self._starts.append(start)
            if table:
                rows = range(first, len(self.units))
                self._grids.append(Grid(self.units, rows, None if table is _UNMARKED else table))

    def span_of(self, unit: int) -> tuple[int, int]:
        end = self._starts[unit + 1] if unit + 1 < len(self.units) else len(self.page.text)
        return self._starts[unit], end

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
            if last is not None and number != last + 1:
                pieces.append("[…]")
            pieces.append(self.units[number])
            last = number
        return "\n".join(pieces)


def _units(page: Page) -> Iterator[tuple[int, str, Table | None]]:
    """Each sentence or row, with its offset and its table."""
    marked = iter(sorted(page.tables, key=lambda table: table.start))
    table, start = next(marked, None), 0
    for line in page.text.split("\n"):
        while table and table.end <= start:
            table = next(marked, None)
        if table and table.start <= start:
            within, pieces = table, [line]
        elif tables.is_row(line):
            within, pieces = _UNMARKED, [line]
        else:
            within, pieces = None, [p for each in segments.sentences(line) for p in segments.pieces(each)]
        offset = start
        for piece in pieces:
            if piece.strip():
                yield offset, piece.strip(), within
            offset += len(piece)
        start += len(line) + 1

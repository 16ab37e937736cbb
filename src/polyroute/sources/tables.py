"""A table's structure: which rows are headers, and what the headings say of each cell."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from polyroute.figures import numbers, scales, subjects
from polyroute.figures.model import Time
from polyroute.figures.words import plain, terms

_MOST_HEADER_ROWS = 5
_SEPARATOR = re.compile(r"(?:^| )\|(?= |$)")
# A cell that holds an amount and little else: `$ (1,496.5)`, `12%`, `3.8 GWh`. A year is none.
_AMOUNT = re.compile(
    r"(?!\W*(?:19|20)\d\d(?![\d.,%]))(?!\D*000\b)(?!FY)"
    r"(?:[A-Z]{2,3})?[^\w']*\d[\d.,' ]*(?<! )\W*(?:[^\W\d]{1,8}\W*)?"
)
_YEAR = re.compile(r"(?<![\d.,])(?:19|20)\d\d(?![\d,]|\.\d)|\bFY ?\d\d\b|\bQ[1-4]\b")
_NOTE = re.compile(r"\((?:notes? )?\w{1,2}\)|(?<=[a-z]{3})\d\b|\bended\b", re.IGNORECASE)
_BEFORE_UNIT = re.compile(r"(?<=\b(?:19|20)\d\d) ?(?=[%$€£]|[A-Z]{3}|[mk]\b|[a-z]+illion)")
_OF_DATES = re.compile(
    r"\b(?:year|yr|fy|date|period|jahr|année|año|ano|anno|год)\b|年|년|연도", re.IGNORECASE
)
_HUNDREDTHS = re.compile(r"(?<!per )\b(?:pence|cents)\b|\(p\)", re.IGNORECASE)
_UNIT_WORDS = frozenset(
    terms("thousands millions billions m k bn usd eur gbp dollars pence cents year fiscal fy")
)


class Heading(Struct, frozen=True):
    """What some header cells, or a row's own labels, say."""

    labels: tuple[frozenset[str], ...] = ()
    times: frozenset[Time] = frozenset()
    scales: tuple[float, ...] = ()
    percent: bool = False
    is_of_dates: bool = False
    """It heads a column of years or dates."""


def is_row(line: str) -> bool:
    return " | " in line and len(line) < 1000


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in _SEPARATOR.split(row)]


def holds_amount(cell: str) -> bool:
    return bool(_AMOUNT.fullmatch(cell))


def apart(header: str) -> str:
    """In a heading such as `2019 £m`, the unit is the column's and not the year's."""
    return _BEFORE_UNIT.sub(", ", plain(header))


def heading(cells: Sequence[str], decimal_comma: bool) -> Heading:
    labels: list[frozenset[str]] = []
    times: set[Time] = set()
    for cell in map(apart, filter(None, cells)):
        found = numbers.read(cell, decimal_comma)
        times |= subjects.times_in(cell, found)
        for date in (each for each in found if each.kind in ("year", "date")):
            cell = cell.replace(date.text, " ")
        labels.append(frozenset(terms(_NOTE.sub("", cell))) - _UNIT_WORDS)
    text = " ".join(cells)
    percent = bool(re.search(r"%|per ?cent", text, re.IGNORECASE))
    declared = (0.01,) if _HUNDREDTHS.search(text) else scales.declared(text, decimal_comma)
    is_of_dates = not times and bool(_OF_DATES.search(text))
    return Heading(tuple(filter(None, labels)), frozenset(times), declared, percent, is_of_dates)


class Grid:
    """One table, as a run of a page's units."""

    def __init__(self, units: Sequence[str], rows: range, header_rows: int, keeps_empty_cells: bool) -> None:
        self._units, self.rows, self._stated = units, rows, header_rows
        self._keeps_empty_cells = keeps_empty_cells
        self._columns: dict[tuple[int, int], list[Heading]] = {}

    @cached_property
    def _layout(self) -> tuple[list[range], list[int]]:
        """The header, with any that starts the table afresh below; and the rows that title a section."""
        first = self.rows.start
        top = [cells_of(self._units[row]) for row in self.rows[: _MOST_HEADER_ROWS + 1]]
        size = next((n for n, cells in enumerate(top) if _is_data(cells, top[:n])), 1)
        while size > 1 and _is_section(top[size - 1]):
            size -= 1
        headers, sections = [range(first, first + max(size, self._stated))], []
        for row in self.rows[len(headers[0]) :]:
            cells = cells_of(self._units[row])
            if _is_section(cells):
                sections.append(row)
            elif _names_times(cells) and len(headers[0]):
                headers.append(range(row, row + 1))
        return headers, sections

    def header_of(self, row: int) -> range:
        headers = self._layout[0]
        return headers[bisect_right(headers, row, key=lambda header: header.start) - 1]

    def section_of(self, row: int) -> list[int]:
        sections = self._layout[1]
        place = bisect_right(sections, row - 1)
        return [each for each in sections[max(place - 1, 0) : place] if each >= self.header_of(row).start]

    def head_of(self, row: int) -> list[int]:
        """What a row cannot be read without: the caption, the header and its section's title."""
        above = {self.rows.start - 1, *self._layout[0][0], *self.header_of(row), *self.section_of(row)}
        return sorted(each for each in above if 0 <= each < row)

    def columns(self, row: int, width: int, decimal_comma: bool) -> list[Heading]:
        header = self.header_of(row)
        if (header.start, width) not in self._columns:
            lines = [self._aligned(cells_of(self._units[each]), width) for each in header]
            lines = [_spread(cells) for cells in lines[:-1]] + [_spread_one(cells) for cells in lines[-1:]]
            found = [heading([cells[n] for cells in lines], decimal_comma) for n in range(width)]
            self._columns[header.start, width] = found
        return self._columns[header.start, width]

    def _aligned(self, cells: list[str], width: int) -> list[str]:
        """Where empty cells were dropped, a short header lacks its corner; a short row may lack any cell."""
        padding = [""] * (width - len(cells))
        if self._keeps_empty_cells or not cells[0]:
            return (cells + padding)[:width]
        return [""] * width if len(cells) > width or len(padding) > 1 else padding + cells


def _is_section(cells: Sequence[str]) -> bool:
    return bool(cells[0]) and not any(cells[1:])


def _names_times(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[1:] if cell]
    timed = [cell for cell in filled if len(cell) < 40 and _YEAR.search(cell)]
    years = sorted({int(year) for cell in timed for year in re.findall(r"\d{4}", cell)})
    is_series = not years or years[-1] - years[0] <= len(filled)
    return (
        len(timed) > 1 and len(timed) * 2 >= len(filled) and is_series and not any(map(holds_amount, filled))
    )


def _is_date(cell: str) -> bool:
    return any(each.days for each in numbers.read(cell, False))


def _is_data(cells: Sequence[str], above: Sequence[Sequence[str]]) -> bool:
    if any(holds_amount(cell) and not _is_date(cell) for cell in cells[1:]):
        return not (not above and not cells[0])  # an empty corner marks a header, whatever it holds
    # Under a header that names every column, a full row is data, even without amounts.
    return bool(
        above and all(above[-1]) and len(set(above[-1])) == len(cells) > 1 and all(cells)
    ) and not _names_times(cells)


def _spread_one(cells: list[str]) -> list[str]:
    """A lone heading, such as "(in millions)", is for every column."""
    filled = [cell for cell in cells[1:] if cell]
    return [cells[0], *filled * (len(cells) - 1)] if len(filled) == 1 and not cells[0] else cells


def _spread(cells: list[str]) -> list[str]:
    """A heading over several columns may stand in any one of them."""
    places = [n for n, cell in enumerate(cells[1:]) if cell]
    if not places:
        return cells
    size, rest = divmod(len(cells) - 1, len(places))
    if not rest and all(place // size == count for count, place in enumerate(places)):
        return [cells[0], *(cells[place + 1] for place in places for _ in range(size))]
    spread = cells[:2]
    for cell in cells[2:]:
        spread.append(cell or spread[-1])
    return spread

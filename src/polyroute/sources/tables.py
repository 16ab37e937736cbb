"""A table's structure: which rows are headers, what each column is, and the value of each cell."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from polyroute.figures import scan
from polyroute.figures.cells import Heading, heading
from polyroute.figures.dates import is_day_first
from polyroute.sources.page import Table

TOP_ROWS = 6
"""A header ends within these."""
_SEPARATOR = re.compile(r"(?:^| )\|(?= |$)")
# A cell that holds an amount and little else: `$ (1,496.5)`, `12%`, `3.8 GWh`. A year is none.
_AMOUNT = re.compile(
    r"(?!\W*(?:19|20)\d\d(?![\d.,%]))(?!\D*000\b)(?!FY)"
    r"(?:[A-Z]{2,3})?[^\w']*\d[\d.,' ]*(?<! )\W*(?:[^\W\d]{1,8}\W*)?"
)
_YEAR = re.compile(r"(?<![\d.,])(?:19|20)\d\d(?![\d,]|\.\d)|\bFY ?\d\d\b|\bQ[1-4]\b")
_SLASHED_DATE = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)(?!\d)")
_PACKED_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])")


def is_row(line: str) -> bool:
    return " | " in line and len(line) < 1000


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in _SEPARATOR.split(row)]


def holds_amount(cell: str) -> bool:
    return bool(_AMOUNT.fullmatch(cell))


def header_size(top: Sequence[Sequence[str]], stated: int) -> int:
    """How many of a table's first rows are its header. `stated` is what its file says, or 0."""
    size = next((n for n, cells in enumerate(top) if _is_data(cells, top[:n])), 1)
    while size > 1 and _is_section(top[size - 1]):
        size -= 1
    return max(size, stated)


class Grid:
    """One table, as a run of a page's units."""

    def __init__(self, units: Sequence[str], rows: range, table: Table | None) -> None:
        """Without a `table`, no reader has marked the rows, and they may lack their empty cells."""
        self._units, self.rows, self._table = units, rows, table
        self._columns: dict[tuple[int, int], list[Heading]] = {}

    @cached_property
    def _layout(self) -> tuple[list[range], list[int]]:
        """The header, with any that starts the table afresh below; and the rows that title a section."""
        first = self.rows.start
        top = [cells_of(self._units[row]) for row in self.rows[:TOP_ROWS]]
        size = header_size(top, self._table.header_rows if self._table else 0)
        headers, sections = [range(first, first + size)], []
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
            found = [heading(tuple(cells[n] for cells in lines), decimal_comma) for n in range(width)]
            for first in map(cells_of, self._units[header.stop : min(header.stop + 2, self.rows.stop)]):
                for n, cell in enumerate(first[:width]):
                    if cell.endswith("%") and not found[n].unit:  # accounts give the sign only once
                        found[n] = replace(found[n], unit={"percent": 1})
            self._columns[header.start, width] = found
        return self._columns[header.start, width]

    def values(self, row: int) -> str:
        """A row with each cell's stored value in place of the shown one, and its dates in one order."""
        stored, number = self._table.stored if self._table else (), row - self.rows.start
        own = stored[bisect_left(stored, (number,)) : bisect_left(stored, (number + 1,))]
        if not (own or self._date_forms):
            return self._units[row]
        cells = cells_of(self._units[row])
        for _, column, value in own:
            cells[column : column + 1] = [value]
        for column, (pattern, form) in self._date_forms.items():
            cells[column : column + 1] = [pattern.sub(form, cell) for cell in cells[column : column + 1]]
        return " | ".join(cells)

    @cached_property
    def _date_forms(self) -> dict[int, tuple[re.Pattern[str], str]]:
        """How to rewrite each column of dates."""
        forms = {}
        header, *top = (cells_of(self._units[row]) for row in self.rows[: TOP_ROWS - 1])
        for column in {n for cells in top for n, cell in enumerate(cells) if _SLASHED_DATE.match(cell)}:
            cells = ("".join(cells_of(self._units[row])[column : column + 1]) for row in self.rows)
            day_first = is_day_first(each.group(1, 2) for each in map(_SLASHED_DATE.match, cells) if each)
            if day_first is not None:
                forms[column] = _SLASHED_DATE, r"\1.\2.\3" if day_first else r"\2.\1.\3"
        for column, name in enumerate(header):
            is_packed = any(_PACKED_DATE.fullmatch("".join(cells[column : column + 1])) for cells in top)
            if is_packed and heading((name,), False).is_of_dates:
                forms[column] = _PACKED_DATE, r"\1-\2-\3"
        return forms

    def _aligned(self, cells: list[str], width: int) -> list[str]:
        """Where empty cells were dropped, a short header lacks its corner; a short row may lack any cell."""
        padding = [""] * (width - len(cells))
        if self._table or not cells[0]:
            return (cells + padding)[:width]
        return [""] * width if len(cells) > width or len(padding) > 1 else padding + cells


def _is_section(cells: Sequence[str]) -> bool:
    return bool(cells[0]) and not any(cells[1:])


def _names_times(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[1:] if cell]
    timed = [cell for cell in filled if len(cell) < 40 and _YEAR.search(cell)]
    years = sorted({int(year) for cell in timed for year in re.findall(r"\d{4}", cell)})
    is_series = not years or years[-1] - years[0] <= len(filled)
    return is_series and len(timed) >= max(2, len(filled) / 2) and not any(map(holds_amount, filled))


def _is_date(cell: str) -> bool:
    return any(each.days for each in scan.figures(cell))


def _is_data(cells: Sequence[str], above: Sequence[Sequence[str]]) -> bool:
    if any(holds_amount(cell) and not _is_date(cell) for cell in cells[1:]):
        return bool(above or cells[0])  # an empty corner marks a header, whatever it holds
    # Under a header that names every column, a full row is data, even without amounts.
    is_under_header = bool(above) and all(above[-1]) and len(set(above[-1])) == len(cells) > 1
    return is_under_header and all(cells) and not _names_times(cells)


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

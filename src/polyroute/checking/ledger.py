"""The figures of a page, each with what its sentence, its table and the page say of it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from msgspec.structs import replace

from polyroute.figures import directions, numbers, scales, subjects
from polyroute.figures.model import Number, Subject
from polyroute.figures.words import plain, terms
from polyroute.sources import tables
from polyroute.sources.tables import Grid, Heading

_PERCENT_SIGN = re.compile("%|per ?cent", re.IGNORECASE)
_RECORD = re.compile(r"(?:[^:;]{1,40}: [^;]{0,60}; )+[^:;]{1,40}: [^;]{0,60}")  # town: Leeds; staff: 450
_CHANGE = frozenset(terms("change difference growth variance yoy"))
_MOST_LOOKED_UP = 40
_REMEMBERED = 20_000


class Ledger:
    def __init__(
        self, units: Sequence[str], grid_of: Callable[[int], Grid | None], text: str, about: str
    ) -> None:
        """`about` is what else is known of the page, such as its title and date."""
        self._units, self._grid_of, self._about = units, grid_of, about
        self._decimal_comma = numbers.uses_decimal_comma(text)
        self.figures = lru_cache(_REMEMBERED)(self._figures)
        self._declared = lru_cache(_REMEMBERED)(lambda text: scales.declared(text, self._decimal_comma))
        self._read = lru_cache(_REMEMBERED)(lambda text: numbers.read(text, self._decimal_comma))

    def _figures(self, unit: int) -> list[Number]:
        grid = self._grid_of(unit)
        if grid and unit not in grid.header_of(unit):
            return self._cells(unit, grid)
        text = tables.apart(self._units[unit]) if grid else self._units[unit]
        found = self._read(text)
        if not found:
            return found
        tabular = bool(grid) or len(found) * 3 >= len(text.split())
        near = range(max(unit - 1, 0), unit + 1)
        declared = self._scales(self._declarations_for(unit) if tabular else near)
        percent = tabular and any(map(_PERCENT_SIGN.search, self._units[near.start : unit + 2]))
        found = [self._as_amount(each) if tabular and declared and not grid else each for each in found]
        found = [replace(each, declared=declared, may_be_percent=percent) for each in found]
        if not grid and _RECORD.fullmatch(plain(text)):
            return self._fields(plain(text), found)
        return found if grid else subjects.attached(plain(text), found)

    def _fields(self, record: str, found: Sequence[Number]) -> list[Number]:
        """A record is a row whose cells bring their own headings."""
        fields = [field.partition(": ") for field in record.split("; ")]
        names = [value for _, _, value in fields if not tables.holds_amount(value)]
        row = tables.heading(names, self._decimal_comma)
        result = []
        for number in found:
            column = tables.heading([fields[record.count("; ", 0, number.start)][0]], self._decimal_comma)
            result.append(_in_cell(number, column, row, Heading(), False) if number.is_amount else number)
        return result

    @staticmethod
    def _as_amount(number: Number) -> Number:
        """In a table, 1950 may well be an amount."""
        if number.kind != "year" or number.text != str(int(number.value)):
            return number
        return replace(number, kind="quantity", parts=(number,))

    def _cells(self, unit: int, grid: Grid) -> list[Number]:
        """A row's figures, and the dates and names of its headings."""
        cells = [plain(cell) for cell in tables.cells_of(self._units[unit])]
        columns = grid.columns(unit, len(cells), self._decimal_comma)
        starts = list(accumulate((len(cell) + 3 for cell in cells), initial=0))
        in_cell: list[list[Number]] = [[] for _ in cells]
        for number in self._read(" | ".join(cells)):
            in_cell[min(bisect_right(starts, number.start), len(cells)) - 1].append(number)
        labels = {n: cell for n, cell in enumerate(cells) if not n or _is_label(cell, in_cell[n], columns[n])}
        row = tables.heading(list(labels.values()), self._decimal_comma)
        table, is_sure = self._table_heading(unit, grid, columns[0])
        # Accounts give a column's % sign in its first row only.
        above = [tables.cells_of(self._units[each]) for each in range(grid.header_of(unit).stop, unit)[:3]]
        found = [number for place in labels for number in in_cell[place]]
        for place in (n for n in range(len(cells)) if n not in labels):
            column = columns[place]
            if any("%" in each[place] for each in above if place < len(each)):
                column = replace(column, percent=True)
            for number in in_cell[place]:
                amount = self._as_amount(number) if number.text == cells[place] else number
                amount = replace(amount, outcome=directions.outcome_in_row(cells[0], amount))
                found.append(_in_cell(amount, column, row, table, is_sure))
        head = (tables.apart(self._units[each]) for each in grid.head_of(unit) if each in grid.rows)
        return [*found, *(number for text in head for number in self._read(text))]

    def _table_heading(self, unit: int, grid: Grid, corner: Heading) -> tuple[Heading, bool]:
        """What the table says of all of a row; and whether its scale is declared for this very table."""
        section = tables.heading(
            [self._units[each].strip(" |") for each in grid.section_of(unit)], self._decimal_comma
        )
        declaring = self._declarations_for(unit)
        caption = self._units[grid.rows.start - 1] if grid.rows.start else ""
        percent = corner.percent or section.percent or bool(_PERCENT_SIGN.search(caption))
        is_sure = any(grid.rows.start - 3 <= each <= unit for each in declaring)
        return Heading(section.labels, section.times, self._scales(declaring), percent), is_sure

    def _scales(self, units: Sequence[int]) -> tuple[float, ...]:
        return tuple(dict.fromkeys(scale for unit in units for scale in self._declared(self._units[unit])))

    @cached_property
    def _declaring(self) -> list[int]:
        """The units that declare a scale, such as "(in millions)". A row of amounts declares only its own."""
        return [
            number
            for number, unit in enumerate(self._units)
            if not (self._grid_of(number) and any(map(tables.holds_amount, tables.cells_of(unit)[1:])))
            and scales.declared(unit, self._decimal_comma)
        ]

    def _declarations_for(self, unit: int) -> list[int]:
        """The nearest ones above a table row or, if there is none, a note below it."""
        place = bisect_right(self._declaring, unit)
        above = self._declaring[max(place - 3, 0) : place]
        return [number for number in above if number >= above[-1] - 2] or self._declaring[:1]

    @cached_property
    def _with_digits(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, unit in enumerate(self._units):
            for digits in set(re.findall(r"\d+", unit if unit.isascii() else plain(unit))):
                found[digits.lstrip("0")].append(number)
        return found

    def elsewhere(self, wanted: Number) -> list[Number]:
        """The figures of the page's title and date, and of the sentences with this one's digits."""
        digits = [str(day.day) for day in wanted.days] or re.findall(r"\d+", wanted.text)[:1]
        digits += [str(day.year) for day in wanted.days if day.year]
        if wanted.kind == "year":
            years = range(int(wanted.value), int(wanted.value + min(wanted.step, 10)))
            digits = [*map(str, years), str(int(wanted.value) % 100)]
        most = _MOST_LOOKED_UP * (5 if wanted.days else 1)
        units = [unit for each in digits for unit in self._with_digits.get(each.lstrip("0"), [])[:most]]
        texts = (self._about, *(self._units[unit] for unit in units))
        return [part for text in texts for each in self._read(text) for part in (each, *each.parts)]


def _is_label(cell: str, found: Sequence[Number], column: Heading) -> bool:
    """Whether a cell dates or names its row. Under most headings, a bare 2019 may be an amount."""
    if len(found) == 1 and found[0].kind == "year" and found[0].text == cell:
        return column.is_of_dates
    return not any(each.is_amount for each in found)


def _in_cell(number: Number, column: Heading, row: Heading, table: Heading, is_sure: bool) -> Number:
    labels = (*column.labels, *row.labels, *table.labels)
    times = column.times | row.times or table.times
    subject = Subject(times, bool(times), frozenset().union(*labels), labels=labels)
    own = row.scales or column.scales
    trend = number.trend
    if any(label <= _CHANGE for label in labels) or (number.percent and _CHANGE & subject.words):
        trend = trend or ("down" if number.sign < 0 or "(" in number.before[-2:] else "up")
    return replace(
        number,
        subject=subject,
        parts=tuple(replace(part, subject=subject) for part in number.parts),
        trend=trend,
        declared=own or table.scales,
        surely_scaled=bool(own) or is_sure,
        may_be_percent=column.percent or row.percent or (table.percent and not own),
    )

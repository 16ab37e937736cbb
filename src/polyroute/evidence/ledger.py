"""The figures of a page, each with what its sentence, its table and the page say of it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from msgspec.structs import replace

from polyroute.evidence import tables
from polyroute.evidence.quantities import numbers, scales, subjects
from polyroute.evidence.quantities.model import Number, Subject
from polyroute.evidence.tables import Grid, Heading
from polyroute.evidence.words import plain, terms

_PERCENT_SIGN = re.compile("%|per ?cent", re.IGNORECASE)
_CHANGE = frozenset(terms("change difference growth variance yoy"))
_MOST_LOOKED_UP = 40
_REMEMBERED = 2000


class Ledger:
    def __init__(
        self, units: Sequence[str], grid_of: Callable[[int], Grid | None], text: str, about: str
    ) -> None:
        """`about` is what else is known of the page, such as its title and date."""
        self._units, self._grid_of, self._about = units, grid_of, about
        self._decimal_comma = numbers.uses_decimal_comma(text)
        self.figures = lru_cache(_REMEMBERED)(self._figures)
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
        return found if grid else subjects.attached(plain(text), found)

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
        is_label = [
            n == 0 or not re.search(r"\d", cell) or _is_time(self._read(cell), columns[n])
            for n, cell in enumerate(cells)
        ]
        sections = [self._units[each].strip(" |") for each in grid.section_of(unit)]
        row = tables.heading(
            [cell for cell, label in zip(cells, is_label, strict=True) if label], self._decimal_comma
        )
        section = tables.heading(sections, self._decimal_comma)
        head = grid.head_of(unit)
        declaring = self._declarations_for(unit)
        table = Heading(
            section.labels,
            frozenset() if row.times else section.times,
            self._scales(declaring),
            any(_PERCENT_SIGN.search(self._units[each]) for each in (*head, unit - 1, unit) if each >= 0),
        )
        is_sure = any(grid.rows.start - 3 <= each <= unit for each in declaring)
        ends = list(accumulate(len(cell) + 3 for cell in cells))
        found = []
        for number in self._read(" | ".join(cells)):
            place = min(bisect_right(ends, number.start), len(cells) - 1)
            if is_label[place]:
                found.append(number)
                continue
            number = self._as_amount(number) if number.text == cells[place] else number
            found.append(_in_cell(number, columns[place], row, table, is_sure))
        headings = (
            each
            for above in head
            if above in grid.rows
            for each in self._read(tables.apart(self._units[above]))
        )
        return [*found, *headings]

    def _scales(self, units: Sequence[int]) -> tuple[float, ...]:
        found = (scale for unit in units for scale in scales.declared(self._units[unit], self._decimal_comma))
        return tuple(dict.fromkeys(found))

    @cached_property
    def _declaring(self) -> list[int]:
        """The units that declare a scale, such as "(in millions)". In a long table, only its head can."""
        return [
            number
            for number, unit in enumerate(self._units)
            if not ((grid := self._grid_of(number)) and number > grid.rows.start + 100)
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


def _is_time(found: Sequence[Number], column: Heading) -> bool:
    """Whether a cell dates or names its row. Under most headings, a bare 2019 may be an amount."""
    if len(found) == 1 and found[0].kind == "year" and not (found[0].before or found[0].after):
        return column.is_of_dates
    return not any(each.is_amount for each in found)


def _in_cell(number: Number, column: Heading, row: Heading, table: Heading, is_sure: bool) -> Number:
    labels = (*column.labels, *row.labels, *table.labels)
    times = column.times | row.times | (frozenset() if column.times else table.times)
    subject = Subject(times, bool(times), frozenset().union(*labels), labels=labels)
    own = row.scales or column.scales
    is_negative = number.sign < 0 or "(" in number.before[-2:]
    is_change = any(label & _CHANGE for label in labels)
    return replace(
        number,
        subject=subject,
        trend=number.trend
        or (("down" if is_negative else "up") if is_change and "(" not in number.before[-40:-2] else ""),
        declared=own or table.scales,
        surely_scaled=bool(own) or is_sure,
        may_be_percent=column.percent or row.percent or (table.percent and not own),
    )

"""The figures of a page, each with what its sentence, its table and the page say of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import filterfalse

from msgspec.structs import replace

from polyroute.figures import cells, mentions, notation, spelled
from polyroute.figures.cells import Heading
from polyroute.figures.figure import Figure
from polyroute.figures.lexicon import LISTS
from polyroute.figures.mentions import Mention
from polyroute.figures.words import plain, terms
from polyroute.sources import tables
from polyroute.sources.ranking import Ranking, size_of
from polyroute.sources.tables import Grid
from polyroute.sources.units import Units

_FIELD = re.compile(r"(?:^|; )([^:;]{1,40}): ")  # town: Leeds; staff: 450
_YEAR_AWAY = re.compile(r"\b(last|this|next) year\b", re.IGNORECASE)
_CAPTION = 120
_REMEMBERED = 5000
_MOST_SPELLINGS = 200


class Ledger:
    def __init__(self, index: Units) -> None:
        self.index = index
        self.mentions = lru_cache(_REMEMBERED)(self._mentions)
        self._table = lru_cache(_REMEMBERED)(self._table_heading)

    @cached_property
    def about(self) -> list[Mention]:
        """Those of the page's title and date."""
        page = self.index.page
        return mentions.in_sentence(plain(f"{page.title} | {page.published or ''}"), place=-1)

    def _mentions(self, unit: int) -> list[Mention]:
        index, comma = self.index, self.index.decimal_comma
        text, grid = plain(index.values(unit)), index.grid_of(unit)
        if grid and unit in grid.header_of(unit):
            return mentions.in_sentence(cells.apart(text), comma, unit)
        if grid:
            row = tables.cells_of(text)
            table = self._table(grid, grid.header_of(unit).start, tuple(grid.section_of(unit)))
            return list(cells.in_row(row, grid.columns(unit, len(row), comma), table, comma, unit))
        if len(fields := _FIELD.split(text)) > 4 and not fields[0]:  # a record's cells bring their headings
            columns = [Heading(), *(cells.heading((name,), comma) for name in fields[1::2])]
            return list(cells.in_row(fields[::2], columns, Heading(), comma, unit))
        return self._in_prose(text, unit)

    def _in_prose(self, text: str, unit: int) -> list[Mention]:
        index = self.index
        found = mentions.in_sentence(text, index.decimal_comma, unit)
        away, published = _YEAR_AWAY.search(text), (index.page.published or "")[:4]
        if away and published.isdigit():
            year = int(published) + ("last", "this", "next").index(away[1].lower()) - 1
            found.append(Mention(Figure(away[0], *away.span(), "year", year), place=unit))
        if not found:
            return found
        is_tabular = len(found) * 3 >= len(text.split())  # a table that no reader has recognised
        scales = self._declared_above(unit) if is_tabular else self._declared(unit)
        section = cells.heading((index.heading_of(unit),), index.decimal_comma)
        for number, each in enumerate(found):
            if each.figure.is_amount:
                figure = each.figure
                figure = replace(figure, scales=(*scales, 1)) if figure.scales == (1,) else figure
                times = each.times or (section.times if len(section.labels) < 2 else frozenset())
                found[number] = replace(each, figure=figure, times=times)
        return found

    def _declared(self, unit: int) -> tuple[float, ...]:
        return notation.declared_scales(plain(self.index.units[unit]), self.index.decimal_comma)

    @cached_property
    def _declaring(self) -> list[int]:
        """The units that declare a scale, such as "(in millions)". A table's row declares only its own."""
        prose = filterfalse(self.index.grid_of, range(len(self.index.units)))
        return list(filter(self._declared, prose))

    def _declared_above(self, unit: int) -> tuple[float, ...]:
        """By the nearest declaration above or, if there is none, by a note below."""
        place = bisect_right(self._declaring, unit)
        return self._declared(self._declaring[max(place - 1, 0)]) if self._declaring else ()

    def _table_heading(self, grid: Grid, header: int, section: Sequence[int]) -> Heading:
        """From its section's title, its corner and its caption. A scale from further off may not hold."""
        units, comma, first = self.index.units, self.index.decimal_comma, grid.rows.start
        own = cells.heading(tuple(units[each].strip(" |") for each in section), comma)
        corners = tuple(tables.cells_of(units[each])[0] for each in grid.header_of(header))
        corner = cells.heading(corners, comma)
        above = filterfalse(self.index.grid_of, reversed(range(max(first - 3, 0), first)))
        scales = own.scales or corner.scales or next(filter(None, map(self._declared, above)), ())
        caption = units[first - 1] if first and len(units[first - 1]) < _CAPTION else ""
        unit = own.unit or corner.unit or notation.declared_unit(plain(caption))
        times = own.times or cells.heading((self.index.heading_of(header),), comma).times
        return Heading(own.labels, times, scales or (*self._declared_above(first), 1), unit)


def spellings(figure: Figure, ranking: Ranking, is_english: bool = True) -> list[str]:
    """The terms of a ranking by which a figure may stand in its units, in any scale and notation."""
    if figure.days:
        months = (LISTS["months"][0][day.month - 1] for day in figure.days)
        numbers = [f"{day.day or day.year:0{width}}" for day in figure.days for width in (1, 2)]
        return [*numbers, *terms(" ".join(months))]
    if figure.kind == "time":
        hour = int(figure.value // 3600) % 12
        hours = (hour, hour + 12) if hour else (12, 0)
        return [f"{each:0{width}}" for each in hours for width in (1, 2)]
    found = [term for term in terms(figure.text) if term[0].isdigit()]
    found += terms(" ".join(word for word, value in spelled.VALUES.items() if value == figure.value))
    low, high = figure.interval()
    step = 3 if is_english else 1
    powers = range(-12, 4, step) if figure.kind == "amount" else (0,)
    for factor in (figure.scales[0] * 10.0**power for power in powers):
        first = bisect_left(ranking.numbers, low * factor, key=size_of)
        last = bisect_right(ranking.numbers, high * factor, key=size_of)
        found += ranking.numbers[first : min(last, first + _MOST_SPELLINGS)]
    return found

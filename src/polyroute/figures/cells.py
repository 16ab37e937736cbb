"""What each figure of a table's row is said of: its row, its column, and what their headings declare."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from polyroute.figures import mentions, notation, qualifiers
from polyroute.figures.figure import Figure, Time
from polyroute.figures.lexicon import Unit
from polyroute.figures.mentions import Mention
from polyroute.figures.words import Words, plain, stems, terms

_NOTE = re.compile(r"\((?:notes? )?\w{1,2}\)|(?<=[a-z]{3})\d\b|\bended\b", re.IGNORECASE)
# In a heading such as `2019 £m`, the unit is the column's and not the year's.
_BEFORE_UNIT = re.compile(r"(?<=\b(?:19|20)\d\d) ?(?=[%$€£]|[A-Z]{3}|[mk]\b|[a-z]+illion)")
_OF_DATES = re.compile(
    r"(?i)\b(?:year|yr|fy|date|datum|period|season|jahr|année|año|ano|anno|год)\b|年|년|연도"
)
_UNIT_WORDS = frozenset(
    terms("thousands millions billions m k bn usd eur gbp dollars pence cents fiscal fy year")
)
_ROW_NUMBERS = re.compile(r"\W*(#|no\.?|nr\.?|rank)\W*", re.IGNORECASE)
_BARE = re.compile(r"[*$€£(+-]*[\d.,]+[)*]*")
_LONGEST_LABEL = 200
_MOST_LABELS = 40


class Heading(Struct, frozen=True):
    """What some header cells, a row's label or a table's caption say."""

    labels: tuple[Words, ...] = ()
    times: frozenset[Time] = frozenset()
    scales: tuple[float, ...] = ()
    unit: Unit = {}
    is_of_dates: bool = False

    @property
    def words(self) -> Words:
        return frozenset().union(*self.labels)


@lru_cache(20_000)
def _read(cell: str, decimal_comma: bool) -> list[Mention]:
    return mentions.in_sentence(cell, decimal_comma)


@lru_cache(4096)
def heading(cells: tuple[str, ...], decimal_comma: bool) -> Heading:
    labels: list[Words] = []
    dating: list[Figure] = []
    for cell in map(apart, filter(None, cells)):
        found = [each.figure for each in _read(cell, decimal_comma) if each.figure.times]
        for figure in found:
            cell = cell.replace(figure.text, " ")
        dating += found
        idle = frozenset() if cell.isalpha() else _UNIT_WORDS
        labels += [frozenset(terms(part)) - idle for part in _NOTE.sub("", cell).split("(", 1)]
    text = plain(" ".join(cells))
    scales, unit = notation.declared_scales(text, decimal_comma), notation.declared_unit(text)
    is_of_dates = not dating and bool(_OF_DATES.search(text))
    return Heading(tuple(filter(None, labels)), mentions.times_of(dating), scales, unit, is_of_dates)


def apart(header: str) -> str:
    """With a comma between a year and the unit that follows it."""
    return _BEFORE_UNIT.sub(", ", plain(header))


def in_row(
    cells: Sequence[str], columns: Sequence[Heading], table: Heading, decimal_comma: bool, place: int = 0
) -> Iterator[Mention]:
    """The cells are `words.plain`. `table` has what holds for them all, if their own headings are silent."""
    found = [_read(cell, decimal_comma) for cell in cells]
    dating = [
        each.figure
        for number, (cell, column) in enumerate(zip(found, columns, strict=True))
        for each in cell
        if not number or column.is_of_dates or (each.figure.days and len(cell) == 1)
    ]
    first = heading((cells[0],), decimal_comma)
    others = (frozenset(terms(cell)) for cell in cells[1:_MOST_LABELS] if len(cell) <= _LONGEST_LABEL)
    row = (*first.labels, *table.labels, *filter(None, others))
    for number, (cell, column) in enumerate(zip(cells, columns, strict=True)):
        times = column.times | mentions.times_of(dating) or table.times
        for each in found[number]:
            figure = each.figure
            if figure.kind == "year" and figure.text == cell and figure not in dating:
                figure = replace(figure, kind="amount", parts=(figure,))  # 1950 may be an amount
            if figure.is_amount and (number or cell == figure.text):
                figure = _as_headed(figure, cell, cells[0], (column, first, table))
            own = frozenset() if figure.times else each.times or times
            yield replace(
                each, figure=figure, times=own, row=row, column=column.labels, is_cell=True, place=place
            )


def _as_headed(figure: Figure, cell: str, label: str, headings: Sequence[Heading]) -> Figure:
    column, first, table = headings
    is_table_s = "percent" not in table.unit or not (column.scales or first.scales)
    unit = figure.unit or column.unit or first.unit or (table.unit if is_table_s else {})
    if not figure.unit and "percent" in unit:
        unit = unit | {"": 1}  # a cell without its sign is also copied so
    scales = figure.scales
    if scales == (1,) and "percent" not in unit:
        scales = first.scales or column.scales or table.scales or scales
    figure = replace(figure, unit=unit, scales=scales, is_headed=scales != figure.scales)
    in_brackets = bool(re.match(r"\W*\(", cell)) and cell.count("(") == 1
    is_negative = in_brackets or figure.is_negative
    if stems("change") & (column.words | first.words):
        return replace(figure, sign=-1 if is_negative else 1, role="by")
    return replace(figure, sign=figure.sign or qualifiers.sign_in_row(label, is_negative))


def with_units(header: str, row: str) -> tuple[str, str]:
    """A document's row as it is shown alone: with its columns' scales, and without its own number."""
    kept = []
    for name, cell in zip_longest(header.split(" | "), row.split(" | "), fillvalue=""):
        column = heading((name,), False)
        if _BARE.fullmatch(cell) and not column.is_of_dates:
            if "%" in name:
                cell += "%"
            elif column.scales:
                cell += notation.SCALE_NAMES.get(column.scales[0], "")
        if not (_ROW_NUMBERS.fullmatch(name) and re.fullmatch(r"\W*\d{1,2}\W*", cell)):
            kept.append((name, cell))
    return " | ".join(name for name, _ in kept), " | ".join(cell for _, cell in kept).rstrip(" |")

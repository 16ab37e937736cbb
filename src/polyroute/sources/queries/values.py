"""A column's cells as values: numbers and dates, however they were typed."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from polyroute.figures import dates, notation, scan, words
from polyroute.figures.figure import Day, Figure
from polyroute.figures.notation import Style
from polyroute.formats.text import counted, one_line

_MISSING = re.compile(
    r"(?i)[-–—.:…?*x]*|n\.? ?/?a\.?|nan|null|none|k\. ?a\.|#[A-Z/0]+[!?]?|\(not calculated\)"
)
# Lines of bare numbers, where G groups the thousands and D is the decimal mark
_BARE = r"(?:(?:-?(?:0|[1-9](?:\d{0,2}(?:G\d{3}){1,4}|\d{0,14}))(?:D\d+)?)?\n)*+"
_MARKS = {False: (",", "."), True: (".", ",")}
_NUMBERS = {
    style: re.compile(_BARE.replace("G", f"[{group}]").replace("D", f"[{point}]"), re.ASCII)
    for style, (group, point) in _MARKS.items()
}
_ISO_DATES = re.compile(r"(?:(?:\d{4}-\d\d-\d\d(?:[ T][\d:.]+)?)?\n)*+")
# What stands before the digits, the digits, and what follows: "($", "1,234.50", " m)"
_AMOUNT = re.compile(rf"([^\d]{{0,6}}?)({notation.DIGITS})([eE][-+]?\d\d?)?(\D{{0,14}})")
_NO_CENTS = re.compile(r"(?<=\d)[.,]--?")  # 300.-
_CODE = re.compile(r"0\d+|\d{16,}")
_SHAPE = str.maketrans("23456789", "1" * 8)
_SLASHED = re.compile(r"(\d\d?)([/-])(\d\d?)\2(\d{4}|\d\d)")
_CLOCK = re.compile(r"(?i)[ T,]+(\d\d?)(:\d\d(?::\d\d)?)(?:\.\d+)? ?(?:([ap])m|Z)?$")


class Column(Struct, frozen=True):
    kind: str
    """`number`, `date` or `text`."""
    values: Sequence[float | str | None]
    units: Sequence[Figure] = ()
    """One for each unit that its cells name."""
    doubts: Sequence[str] = ()


_Read = tuple[Mapping[str, float | str], Column]
"""The value of each distinct cell, and the column without its values."""


def typed(cells: Sequence[str], decimal_comma: bool) -> Column:
    """`decimal_comma` holds where no cell of the column settles it."""
    lines = "\n".join(cells) + "\n"
    if cells and _NUMBERS[decimal_comma].fullmatch(lines):  # the usual column takes no step for each cell
        group, point = _MARKS[decimal_comma]
        plain = lines[:-1].replace(group, "").replace(point, ".").split("\n")
        return Column("number", [float(cell) if cell else None for cell in plain])
    if _ISO_DATES.fullmatch(lines):
        return Column("date", [cell or None for cell in cells])
    found, column = _read(cells, decimal_comma)
    if column.kind == "text":
        return replace(column, values=[cell or None for cell in cells])
    return replace(column, values=list(map(found.get, cells)))


def _read(cells: Sequence[str], decimal_comma: bool) -> _Read:
    """As numbers or else as dates, if at least half of the distinct cells are such."""
    filled = [cell for cell in dict.fromkeys(cells) if not _MISSING.fullmatch(cell)]
    digits = [cell for cell in filled if len(cell) < 50 and words.DIGITS.search(cell)]
    if not digits or 2 * len(digits) < len(filled):
        return {}, Column("text", ())
    for read in (_numbers, _dates):
        found, column = read(digits, decimal_comma)
        if column.kind == "text" or len(found) == len(filled):
            return found, column
        if 2 * len(found) >= len(filled):
            others = [cell for cell in filled if cell not in found]
            lost = counted(sum(map(set(others).__contains__, cells)), "cell")
            doubt = f"has {lost} with no {column.kind}, such as “{one_line(others[0], 40)}”, read as NULL"
            return found, replace(column, doubts=[*column.doubts, doubt])
    return {}, Column("text", ())


def settled_style(numbers: Iterable[str]) -> set[bool]:
    """Whether the comma is the decimal mark, by each number that can be read in only one way."""
    styles = set()
    for digits in numbers:
        last = max(digits.rfind("."), digits.rfind(","))
        if last >= 0 and notation.value_of(digits, True) == notation.value_of(digits, False) is not None:
            styles.add((digits[last] == ",") == (digits.count(digits[last]) == 1))
    return styles


def _numbers(cells: Sequence[str], decimal_comma: bool) -> _Read:
    parts = {
        cell: found.groups("")
        for cell in cells
        if (found := _AMOUNT.fullmatch(_NO_CENTS.sub("", words.plain(cell))))
    }
    codes = list(filter(_CODE.fullmatch, parts))  # postcodes, or accounts' numbers
    if codes and (len(set(map(len, parts))) == 1 or max(map(len, codes)) > 3):
        return {}, Column("text", ())
    shapes = {each[1].translate(_SHAPE) for each in parts.values()}
    styles = settled_style(shapes)
    comma = styles.pop() if len(styles) == 1 else decimal_comma
    has_scales = any(each[3].strip().lower() in ("k", "bn", "b") for each in parts.values())
    values, units = {}, dict[str, Figure]()
    for cell, (before, digits, exponent, after) in parts.items():
        if has_scales and after.strip() == "m":
            after = " million"
        meaning, parsed = _meaning(before, after, comma), notation.value_of(digits, comma)
        if meaning and parsed:
            factor, unit = meaning
            values[cell] = float(f"{parsed[0] * factor * float(f'1{exponent}'):.15g}")
            if unit.unit:
                units.setdefault(str(unit.unit), unit)
    doubts = ["has numbers with both decimal marks"] if len(styles) > 1 else []
    named = list(units.values())
    return values, Column("number", (), named, [*doubts, *_doubts_of(named)])


def _doubts_of(units: Sequence[Figure]) -> Iterator[str]:
    if any(each.unit.get("", 1) > 1000 for each in units):
        yield "has an m that is read as a unit, and may mean millions"
    if len(units) > 1:
        named = " and ".join(each.text.replace("1", "").strip() for each in units[:3])
        yield f"mixes units ({named}), which are not converted"


@lru_cache(1024)
def _meaning(before: str, after: str, decimal_comma: bool) -> tuple[float, Figure] | None:
    """By what the signs and words around a number multiply it, and a figure with their unit."""
    is_negative = "-" in before or after.strip() == "-" or ("(" in before and ")" in after)
    text = f"{re.sub(r'[-+(]', '', before)}1{after}".replace(")", "").strip(" -*†")
    found = scan.figures(text, decimal_comma)
    if len(found) != 1 or found[0].kind != "amount" or found[0].text != text:
        return None
    return (-1 if is_negative else 1) * found[0].scales[0] / (100 if found[0].is_percent else 1), found[0]


def _dates(cells: Sequence[str], decimal_comma: bool) -> _Read:
    split = {cell: _day_and_time(cell) for cell in cells}
    slashed = {day: found for day, _ in split.values() if (found := _SLASHED.fullmatch(day))}
    day_first = dates.is_day_first(found.group(1, 3) for found in slashed.values())
    if day_first is None and (open_one := next((d for d, f in slashed.items() if f[1] != f[3]), "")):
        doubt = f"stays text, since a date such as {open_one} may have the day or the month first"
        return {}, Column("text", (), doubts=[doubt])
    days = {}
    for text in {day for day, _ in split.values()}:
        if found := slashed.get(text):
            day, month = (found[1], found[3]) if day_first else (found[3], found[1])
            days[text] = _iso(Day(dates.full_year(found[4]), int(month), int(day)))
        else:
            days[text] = _named_day(text, decimal_comma)
    values = {cell: days[day] + time for cell, (day, time) in split.items() if days.get(day)}
    return values, Column("date", ())


def _named_day(text: str, decimal_comma: bool) -> str:
    """Empty unless the text is one date with its year, and little else."""
    found = dates.find(words.plain(text), Style(decimal_comma, english=False))
    if len(found) != 1 or not found[0].days or len(found[0].text) < len(text) - 5:
        return ""
    return _iso(found[0].days[0]) if found[0].days[0].year else ""


def _day_and_time(cell: str) -> tuple[str, str]:
    if not (found := _CLOCK.search(cell)):
        return cell, ""
    hour = int(found[1])
    if found[3]:
        hour = hour % 12 + (12 if found[3] in "pP" else 0)
    return cell[: found.start()], f" {hour:02}{found[2]}"


def _iso(day: Day) -> str:
    """A month stands for its first day, since SQLite's functions need a whole date."""
    return f"{day.year:04}-{day.month:02}-{day.day or 1:02}"

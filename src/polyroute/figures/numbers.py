"""Reads the figures in a text by value: separators, scales, percentages, currencies, words and dates."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from polyroute.figures import (
    dates,
    directions,
    joins,
    kinds,
    labels,
    languages,
    notation,
    qualifiers,
    spelled,
)
from polyroute.figures.languages import CLDR, LETTER_SCALES, Style
from polyroute.figures.languages import uses_decimal_comma as uses_decimal_comma
from polyroute.figures.model import NO_UNIT, Kind, Number
from polyroute.figures.qualifiers import NOT_LETTER
from polyroute.figures.words import plain

_CURRENCIES = {
    name: sign
    for sign, names in {
        "$": "usd cad aud dollar 美元 ドル 달러",
        "€": "eur euro 欧元 ユーロ",
        "£": "gbp",
        "¥": "jpy yen cny rmb yuan",
        "₹": "inr rupee",
        **{f"{code.upper()} ": code for code in ("chf", "sek", "nok", "dkk", "pln")},
    }.items()
    for name in names.split()
}
_ANY_CURRENCY = "|".join(_CURRENCIES)
_NUMBER = re.compile(f"(?P<digits>{notation.DIGITS})|{spelled.PATTERN}", re.IGNORECASE)
_GAP = re.compile(r"\)?[ -]?")
_LETTER = re.compile(rf"( ?)({'|'.join(LETTER_SCALES)}){NOT_LETTER}", re.IGNORECASE)
_PERCENT = re.compile(
    r"\)?[ -]?(?:%|percentage|pct\b|pc\b|pp\b|ppts?\b|proc\.|pourcent|퍼센트|个百分点|في المائة|في المئة|"
    rf"{'|'.join(sorted(CLDR.percent_after, key=len, reverse=True))})(?!ile)",
    re.IGNORECASE,
)
_PERCENT_BEFORE = re.compile(rf"(?:(?<![\d)])(?<!\d )%|百分之|(?:{'|'.join(CLDR.percent_before)}) )$")
_HUNDREDTHS = re.compile(
    r"\)?[ -]?(?:(?P<points>basis[ -]points?|bps?)|cents?|(?P<pence>pence|(?<=\d)(?<!\d{3})p))\b|¢"
)
_CURRENCY_BEFORE = re.compile(rf"([$€£¥₹]|\b(?:{_ANY_CURRENCY}))[ (-]*$", re.IGNORECASE)
_CURRENCY_AFTER = re.compile(rf" ?([$€£](?! ?\d)|(?:{_ANY_CURRENCY})(?=s?{NOT_LETTER}))", re.IGNORECASE)


def figures(text: str) -> list[Number]:
    """The amounts that a title or label states. A small count, as in "Top 3 risks", is none."""
    found = (n for n in read(text, uses_decimal_comma(text)) if not n.before.lower().endswith("top "))
    return [n for n in found if n.kind == "quantity" and (n.value > 20 or not n.is_bare)]


def read(text: str, decimal_comma: bool) -> list[Number]:
    """In the text's order. Their places are offsets into `plain(text)`."""
    text = plain(text)
    style = languages.style_of(text, decimal_comma)
    found: list[Number] = []
    position = 0
    for date in (*dates.find(text, style), None):
        limit = date.start if date else len(text)
        while position < limit and (match := _NUMBER.search(text, position, limit)):
            for number in _numbers_at(text, match, style):
                joins.add(found, number, text)
            position = max(found[-1].end, match.end())
        if date:
            found.append(date)
            position = max(position, date.end)
    return found


def _numbers_at(text: str, match: re.Match[str], style: Style) -> Iterator[Number]:
    digits, (start, end) = match["digits"], match.span()
    kind: Kind = "quantity"
    if digits and labels.is_term(digits, text[end : end + 6]):
        yield _placed(Number("", float(digits), kind="name"), text, start, end)
        return
    if not digits:
        value, kind = spelled.meaning(match)
        step = 0.1 if value == 0.5 else 1.0
    elif parsed := notation.value_of(digits, style.decimal_comma):
        factor, end = notation.exponent_at(text, end)
        value, step = (float(f"{each * factor:.15g}") for each in parsed) if factor != 1 else parsed
    else:
        yield from kinds.dotted(_placed(Number(digits, 0), text, start, end))
        return
    number = _qualified(
        _with_marks(_placed(Number("", value, step, kind=kind), text, start, end), text, style), text
    )
    if digits and " " in digits:  # in a table without rules, `287 221` may be two numbers
        pieces = read(digits.replace(" ", " | "), style.decimal_comma)
        number = replace(number, parts=tuple(replace(each, start=start, end=end) for each in pieces))
    is_amount = not number.is_bare or number.unit[0] not in ("", "time") or end > match.end()
    yield kinds.by_its_place(number) if digits and not is_amount else number


def _placed(number: Number, text: str, start: int, end: int) -> Number:
    before, after = text[max(start - 40, 0) : start], text[end : end + 40]
    return replace(number, text=text[start:end], start=start, end=end, before=before, after=after)


def _scale_after(text: str, end: int, style: Style) -> tuple[tuple[float, ...], int]:
    """Several words multiply: `mil millones`, `百万`."""
    size = 1.0
    for _ in range(3):
        gap = _GAP.match(text, end)
        if not (gap and (found := languages.scale_at(text, gap.end(), style))) or found[0] < size < 1e12:
            break
        size, end = size * found[0], found[1]
    return (size,) if size > 1 else (), end


def _with_marks(number: Number, text: str, style: Style) -> Number:
    """With its scale, and its currency or percent sign."""
    money = _CURRENCY_BEFORE.search(number.before, max(len(number.before) - 10, 0))
    scales, end = _scale_after(text, number.end, style)
    if not scales and number.text[-1].isdigit() and (letter := _LETTER.match(text, end)):
        money = money or _CURRENCY_AFTER.match(text, letter.end())
        if money or not (letter[1] or kinds.NAME_BEFORE.search(number.before[-2:])):
            # Without a currency, 100m may as well be metres.
            scales, end = (LETTER_SCALES[letter[2].lower()], *([] if money else [1])), letter.end()
    money = money or _CURRENCY_AFTER.match(text, end)
    currency = _CURRENCIES.get(money[1].lower(), money[1]) if money else ""
    percent = number.kind == "share" or bool(_PERCENT_BEFORE.search(number.before[-8:]))
    if sign := _PERCENT.match(text, end):
        percent, end = True, sign.end()
    elif not (scales or money) and (small := _HUNDREDTHS.match(text, end)):
        percent, end = bool(small["points"]), small.end()
        currency = "" if percent else "£" if small["pence"] else "¢"
        number = replace(number, value=number.value / 100, step=number.step / 100)
    kind = "quantity" if end > number.end or currency else number.kind
    number = replace(number, scales=scales, kind=kind, percent=percent, currency=currency)
    return _placed(number, text, number.start, end)


def _qualified(number: Number, text: str) -> Number:
    before, after = number.before, number.after
    lead = text[max(number.start - 120, 0) : number.start]
    return replace(
        number,
        unit=NO_UNIT if number.currency else qualifiers.unit(after),
        period=qualifiers.period(after),
        trend=qualifiers.trend(before, after),
        move=directions.move(lead, after),
        outcome="" if number.percent else directions.outcome(lead, after),
        sign=qualifiers.sign(before, text[max(number.start - 120, 0) : number.end + 60]),
        hedge=qualifiers.hedge(before, after),
    )

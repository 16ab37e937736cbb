"""Reads the numbers in a text by value: separators, scales, percentages, currencies and words."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.evidence.quantities import qualifiers, spelled
from polyroute.evidence.quantities.qualifiers import NO_UNIT, NOT_LETTER
from polyroute.evidence.words import UNSPACED, plain

SCALES = {
    word: value
    for value, words in {
        1e2: "hundred",
        1e3: "thousand thousands tausend tsd mil mille mila tys тыс тысяч тысячи 千",
        1e4: "万 萬",
        1e5: "lakh lakhs",
        1e6: "million millions mn mln mio millionen millón millones milhão milhões milione milioni miljoen "
        "milionów млн миллион миллиона миллионов 百万",
        1e7: "crore crores 千万",
        1e8: "億 亿",
        1e9: "billion billions bn bln mrd milliarde milliarden milliard milliards bilhão bilhões miliardo "
        "miliardi miljard mld mds млрд миллиард миллиарда миллиардов",
        1e12: "trillion trillions tn trn billionen трлн 兆 万亿",
    }.items()
    for word in words.split()
}
LETTER_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
_CURRENCIES = {
    name: sign
    for sign, names in {
        "$": "usd cad aud dollar",
        "€": "eur euro",
        "£": "gbp",
        "¥": "jpy yen cny rmb yuan",
        "₹": "inr rupee",
        **{f"{code.upper()} ": code for code in ("chf", "sek", "nok", "dkk", "pln")},
    }.items()
    for name in names.split()
}
_ANY_CURRENCY = "|".join(_CURRENCIES)

ANY_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_NUMBER = re.compile(
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)|" + spelled.PATTERN,
    re.IGNORECASE,
)
_SCALE = re.compile(rf"\)?[ -]?({ANY_SCALE})(?:(?<=[{UNSPACED}])|{NOT_LETTER})", re.IGNORECASE)
_LETTER = re.compile(rf"( ?)({'|'.join(LETTER_SCALES)}){NOT_LETTER}", re.IGNORECASE)
_PERCENT = re.compile(
    r"\)?[ -]?(%|per ?cent|pct\b|pc\b|pp\b|prozent|pour ?cent|por ?cien?to|por cento|procent|proc\.|"
    r"процент|パーセント)",
    re.IGNORECASE,
)
_CURRENCY_BEFORE = re.compile(rf"([$€£¥₹]|\b(?:{_ANY_CURRENCY}))[ (]*$", re.IGNORECASE)
_CURRENCY_AFTER = re.compile(rf" ?([$€£](?! ?\d)|(?:{_ANY_CURRENCY})(?=s?\b))", re.IGNORECASE)
_RANGE = re.compile(r" ?(-|to|and|or|bis|à|a|/) ?[$€£¥]?")
_MONTH_BEFORE = re.compile(rf"\b{spelled.MONTH}\.? $", re.IGNORECASE)
_MONTH_AFTER = re.compile(rf"(?:st|nd|rd|th)? (?:of )?{spelled.MONTH}", re.IGNORECASE)
_DAY_BEFORE = re.compile(r"\b\d{4}[-/]\d\d[-/]$")
_DAY_AFTER = re.compile(r"(?:/\d\d?)?/(?:19|20)\d\d\b")
_SHORT_YEAR_BEFORE = re.compile(r"(?: '|\bFY ?'?)$")
# In these two, NUL stands for the month. Without a cue, "May" or "March" may be any word.
_ISO_MONTH = re.compile(r"\b\d{4}[-/]\0[-/]\d\d")
_MONTH_CUE = re.compile(r"(?:\d(?:st|nd|rd|th)?|\b(?:[Ii]n|of|[Ss]ince|[Uu]ntil|[Ll]ast)) \0|\0\.? \d")
_NAME_BEFORE = re.compile(rf"(?:[^\W\d_{UNSPACED}]|[A-Z]-)$")
_COMMA_WORDS = (
    "und der ist nicht les des une est pour los las del por não uma che della het een nie się и в на "
    "im von mit auf für wurde wurden rund etwa bei zu du au dans avec sur en una con para fue em com foi"
)
_COMMA_STYLE = re.compile(rf"\b(?:{_COMMA_WORDS.replace(' ', '|')})\b|\d,\d\d?\b(?![,.]\d)|\d\.\d{{3}}[.,]\d")
_POINT_STYLE = re.compile(
    r"\b(?:[Tt]he|and|of|is|with|was|were|has|had|for|from|by|at)\b|\d\.\d\d?\b(?![,.]\d)|\d,\d{3}[.,]\d"
)

Kind = Literal["quantity", "year", "day", "ordinal", "name", "version", "word", "rank", "share", "month"]
"""`name`: part of one, as in Q3 or TX-2. The last four are spelled out; a `word` is a small count."""


class Number(Struct, frozen=True):
    text: str
    value: float
    """As written, before any scale."""
    step: float = 1
    """The place of its last digit."""
    scales: tuple[float, ...] = ()
    """The scales that it may have; none if the text gives none."""
    kind: Kind = "quantity"
    percent: bool = False
    currency: str = ""
    unit: tuple[str, float] = NO_UNIT
    period: str = ""
    trend: str = ""
    sign: int = 1
    hedge: str = ""
    before: str = ""
    after: str = ""
    """The text on either side."""


def uses_decimal_comma(text: str, otherwise: bool = False) -> bool:
    """Whether `1.234` is a thousand or so here, judged by the text's language and its other numbers."""
    sample = text[:20_000]
    lead = len(_COMMA_STYLE.findall(sample)) - len(_POINT_STYLE.findall(sample))
    return lead > 0 if lead else otherwise


def figures(text: str) -> list[Number]:
    """The amounts that a title or label states. A small count, as in "Top 3 risks", is none."""
    found = (n for n in read(text, uses_decimal_comma(text)) if not n.before.lower().endswith("top "))
    return [
        n for n in found if n.kind == "quantity" and (n.value > 20 or n.percent or n.scales or n.currency)
    ]


def read(text: str, decimal_comma: bool, *, parts_too: bool = False) -> list[Number]:
    """With `parts_too`, `287 221` also gives 287 and 221, as in a table without rules."""
    text = plain(text)
    found: list[Number] = []
    last_end = -1
    for match in _NUMBER.finditer(text):
        for number, end in _numbers_at(text, match, decimal_comma):
            if found and last_end >= 0:
                number = _join(found, number, text[last_end : match.start()])
            found.append(number)
            last_end = end
        if parts_too and " " in (match["digits"] or ""):
            found[-1:-1] = read(match["digits"].replace(" ", " | "), decimal_comma)
    return found


def _numbers_at(text: str, match: re.Match[str], decimal_comma: bool) -> Iterator[tuple[Number, int]]:
    digits, end = match["digits"], match.end()
    before = text[max(match.start() - 40, 0) : match.start()]
    kind: Kind = "quantity"
    if not digits:
        value, kind = spelled.meaning(match)
        parsed = value, 0.1 if value == 0.5 else 1.0
    elif found := _parse(digits, decimal_comma):
        parsed = found
    else:
        yield from ((number, end) for number in _dotted(digits))
        return
    if kind == "month":
        if len(match[0]) > 5 or _MONTH_CUE.search(f"{before[-12:]}\0{text[end : end + 3]}"):
            yield Number(match[0], *parsed, kind=kind, before=before, after=text[end : end + 40]), end
        return

    money = _CURRENCY_BEFORE.search(before)
    scales: tuple[float, ...] = ()
    while scale := _SCALE.match(text, end):
        scales, end = (SCALES.get(scale[1].lower(), 1) * (scales[0] if scales else 1),), scale.end()
    if not scales and digits and (letter := _LETTER.match(text, end)):
        money = money or _CURRENCY_AFTER.match(text, letter.end())
        if money or not (letter[1] or _NAME_BEFORE.search(before)):
            # Without a currency, 100m may as well be metres.
            scales, end = (LETTER_SCALES[letter[2].lower()], *([] if money else [1])), letter.end()
    percent = _PERCENT.match(text, end)
    money = money or _CURRENCY_AFTER.match(text, end)
    end = percent.end() if percent else end
    after = text[end : end + 40]
    number = Number(
        text[match.start() : end],
        *parsed,
        scales,
        kind="quantity" if scales or percent or money else kind,
        percent=bool(percent) or kind == "share" or before.endswith("百分之"),
        currency=_CURRENCIES.get(money[1].lower(), money[1]) if money else "",
        unit=NO_UNIT if money else qualifiers.unit(after),
        period=qualifiers.period(after),
        trend=qualifiers.trend(before),
        sign=qualifiers.sign(before, text[max(match.start() - 120, 0) : end + 60]),
        hedge=qualifiers.hedge(before) or ("over" if after.startswith("+") else ""),
        before=before,
        after=after,
    )
    is_amount = scales or percent or money or number.unit[0] not in ("", "time")
    yield _by_its_place(number) if digits and not is_amount else number, end


def _dotted(digits: str) -> Iterator[Number]:
    """The parts of a date, a version or a list: 24.12.2025, 1.2.3, 4,5,6."""
    parts = re.split("[.,]", digits)
    if "," not in digits and not any(map(_is_year, parts)):
        yield Number(digits, 0, kind="version")
    for part in parts:
        yield Number(part, float(part[:15]), kind="year" if _is_year(part) else "name")


def _by_its_place(number: Number) -> Number:
    """Bare digits that are no quantity, but part of a date, a name or a rank."""
    before, digits, after = number.before, number.text, number.after
    kind: Kind = "quantity"
    if len(digits) == 2 and _SHORT_YEAR_BEFORE.search(before):
        return replace(number, value=number.value + (2000 if number.value < 40 else 1900), kind="year")
    if _ISO_MONTH.search(f"{before[-6:]}\0{after[:3]}"):
        kind = "month"
    elif _DAY_BEFORE.search(before) or (_DAY_AFTER.match(after) and len(digits) < 3):
        kind = "day"
    elif _is_year(digits):
        kind = "year"
    elif _NAME_BEFORE.search(before):
        kind = "name"
    elif number.value <= 31 and (_MONTH_BEFORE.search(before) or _MONTH_AFTER.match(after)):
        kind = "day"
    elif re.match(r"(?:st|nd|rd|th)\b", after):
        kind = "ordinal"
    return number if kind == "quantity" else replace(number, kind=kind, unit=NO_UNIT)


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and digits.isdigit() and 1500 <= int(digits) <= 2100


def _parse(digits: str, decimal_comma: bool) -> tuple[float, float] | None:
    """The value and the place of the last digit; None if the separators make no number."""
    digits = re.sub("[ ']", "", digits)
    marks = re.findall("[.,]", digits)
    whole, fraction = digits, ""
    if marks and marks.count(marks[-1]) == 1:
        head, _, tail = digits.rpartition(marks[-1])
        could_group = len(marks) == 1 and len(tail) == 3 and 0 < len(head) <= 3 and int(head) > 0
        if not could_group or (marks[-1] == ",") == decimal_comma:
            whole, fraction = head, tail
    if re.search("[.,]", whole) and not re.fullmatch(r"\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}", whole):
        return None
    fraction = fraction[:30]
    return float(f"{re.sub('[.,]', '', whole)[:60] or 0}.{fraction or 0}"), 10.0 ** -len(fraction)


def _join(found: list[Number], number: Number, between: str) -> Number:
    """Read a number together with the one before it: 1億2000万, 2019-20, 5 to 7 million."""
    last = found[-1]
    size = number.scales[0] if number.scales else 1
    compound = not between or (
        between in (" ", " and ") and last.text[0].isalpha() and number.text[0].isalpha()
    )
    if compound and last.scales and last.scales[0] > number.value * size:
        found.pop()
        value = last.value * last.scales[0] / size + number.value
        return replace(
            number, text=last.text + between + number.text, value=value, scales=(size,), kind="quantity"
        )
    if not _RANGE.fullmatch(between):
        return number
    if (
        last.kind == "year"
        and between in "-/"
        and len(number.text) == 2
        and number.value > max(last.value % 100, 12)
    ):
        return replace(number, value=last.value // 100 * 100 + number.value, kind="year")
    if last.kind in ("quantity", "word") and not last.scales and not last.percent:
        scales = (*number.scales, 1) if number.scales else ()
        found[-1] = replace(last, scales=scales, percent=number.percent, unit=number.unit)
    return number

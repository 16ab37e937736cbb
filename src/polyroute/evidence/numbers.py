"""Reads the numbers in a text by value: separators, scales, percentages, currencies and words."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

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
        "miliardi miljard mld млрд миллиард миллиарда миллиардов",
        1e12: "trillion trillions tn trn billionen трлн 兆 万亿",
    }.items()
    for word in words.split()
}
LETTER_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
_PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_CURRENCIES = {"usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£", "jpy": "¥", "yen": "¥"}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split())}
_WORDS |= {word: n for n, word in enumerate(f"{_ORDINALS} fourteenth fifteenth sixteenth".split(), 1)}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_WORDS |= {"twentieth": 20, "dozen": 12, "twice": 2, "decade": 10}

ANY_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_NOT_LETTER = rf"(?![^\W\d_{UNSPACED}])"
_NUMBER = re.compile(
    rf"""(?P<digits>\d{{1,3}}(?:[ ']\d{{3}})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)
    |\b(?P<word>(?:(?:{_TENS.replace(" ", "|")})[- ])?(?:{"|".join(_WORDS)})\b
        |(?:half\ )?a(?=\ (?:hundred|thousand|million|billion)\b))""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALE = re.compile(rf"\)?[ -]?({ANY_SCALE})(?:(?<=[{UNSPACED}])|{_NOT_LETTER})", re.IGNORECASE)
_LETTER = re.compile(rf"( ?)({'|'.join(LETTER_SCALES)}){_NOT_LETTER}", re.IGNORECASE)
_PERCENT = re.compile(
    r"\)?[ -]?(%|per ?cent|pct\b|pc\b|prozent|pour ?cent|por ?cien?to|por cento|procent|proc\.|"
    r"процент|パーセント)",
    re.IGNORECASE,
)
_UNIT = re.compile(rf"[ -]?([kMGT]?)(Wh|W|Hz|B(?<=[kMGT]B)){_NOT_LETTER}")
_CURRENCY_BEFORE = re.compile(r"([$€£¥₹]|\b(?:usd|eur|gbp|jpy))[ (]*$", re.IGNORECASE)
_CURRENCY_AFTER = re.compile(r" ?([$€£](?! ?\d)|(?:usd|eur|gbp|jpy|dollar|euro|yen)(?=s?\b))", re.IGNORECASE)
_RANGE = re.compile(r" ?(-|to|and|or|bis|à|a|/) ?[$€£¥]?")
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
)
_MONTH_BEFORE = re.compile(rf"\b{_MONTH}\.? $", re.IGNORECASE)
_MONTH_AFTER = re.compile(rf"(?:st|nd|rd|th)? (?:of )?{_MONTH}", re.IGNORECASE)
_DAY_BEFORE = re.compile(r"\b\d{4}[-/]\d\d[-/]$")
_DAY_AFTER = re.compile(r"(?:/\d\d?)?/(?:19|20)\d\d\b")
_MINUS_BEFORE = re.compile(r"(?:(?:^|(?<![\d%]) |[(|$€£])-|\bminus |\bnegative )[$€£¥]?$")
_DOWNWARD = re.compile(
    r"\b(f[ae]ll|drop|declin|decreas|down|los[st]|shr[aiu]nk|contract|lower|cut|reduc|below|deficit|less|"
    r"slump|slid|s[aiu]nk|rückgang|verlust|baisse|ca[ií]da)|[減减降]",
    re.IGNORECASE,
)
_NAME_BEFORE = re.compile(rf"(?:[^\W\d_{UNSPACED}]|[A-Z]-)$")
_HEDGE = re.compile(
    r"(?:\b(?P<over>over|more than|at least|above|exceed\w*|upwards of|über|mehr als)"
    r"|\b(?P<under>nearly|almost|under|less than|fewer than|up to|below|fast|knapp)"
    r"|(?P<about>~|約|约|\b(?:about|around|approximately|roughly|some|estimated|"
    r"close to|circa|rund|etwa|environ)))"
    r" ?(?:US)?[$€£¥]?$",
    re.IGNORECASE,
)
_COMMA_WORDS = (
    "und der ist nicht les des une est pour los las del por não uma che della het een nie się и в на"
)
_COMMA_STYLE = re.compile(rf"\b(?:{_COMMA_WORDS.replace(' ', '|')})\b|\d,\d\d?\b(?![,.]\d)|\d\.\d{{3}}[.,]\d")
_POINT_STYLE = re.compile(r"\b(?:[Tt]he|and|of|is|with)\b|\d\.\d\d?\b(?![,.]\d)|\d,\d{3}[.,]\d")


class Number(Struct, frozen=True):
    text: str
    value: float
    """As written, before any scale."""
    step: float = 1
    """The place of its last digit."""
    scales: tuple[float, ...] = ()
    """The scales that it may have; none if the text gives none."""
    kind: Literal["quantity", "year", "day", "ordinal", "name", "word"] = "quantity"
    """`name`: part of one, as in Q3 or TX-2. `word`: a small number that is spelled out."""
    percent: bool = False
    currency: str = ""
    unit: tuple[str, float] = ("", 1)
    sign: int = 1
    """0 where words or brackets leave it open, as in "fell by 3%"."""
    hedge: str = ""
    noun: str = ""


def uses_decimal_comma(text: str) -> bool:
    """Whether `1.234` is a thousand or so here, judged by the text's language and its other numbers."""
    sample = text[:20_000]
    return len(_COMMA_STYLE.findall(sample)) > len(_POINT_STYLE.findall(sample))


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
    before, end = text[max(match.start() - 24, 0) : match.start()], match.end()
    if word := (match["word"] or "").lower():
        value: float = sum(_WORDS.get(part, 0) for part in re.split("[- ]", word))
        parsed: tuple[float, float] | None = (
            (0.5, 0.1) if "half" in word else (1 if word == "a" else value, 1)
        )
    else:
        parsed = _parse(match["digits"], decimal_comma)
    if parsed is None:  # a date, a version or a list: 24.12.2025, 1.2.3, 4,5,6
        for part in re.split("[.,]", match["digits"]):
            yield Number(part, float(part[:15]), kind="year" if _is_year(part) else "name"), end
        return

    money = _CURRENCY_BEFORE.search(before)
    scales: tuple[float, ...] = ()
    while scale := _SCALE.match(text, end):
        scales, end = (SCALES.get(scale[1].lower(), 1) * (scales[0] if scales else 1),), scale.end()
    if not scales and not word and (letter := _LETTER.match(text, end)) and (money or not letter[1]):
        # Without a currency, 100m may as well be metres.
        scales, end = (LETTER_SCALES[letter[2].lower()], *([] if money else [1])), letter.end()
    percent, unit = _PERCENT.match(text, end), _UNIT.match(text, end)
    money = money or _CURRENCY_AFTER.match(text, end)
    hedge = _HEDGE.search(before)
    nearby = text[max(match.start() - 120, 0) : end + 60]
    unsigned = "(" in before[-3:] or _DOWNWARD.search(nearby)
    noun = re.match(r"[ -]([^\W\d_]{3,})", text[end : end + 20])
    end = percent.end() if percent else end
    number = Number(
        text[match.start() : end],
        *parsed,
        scales,
        percent=bool(percent),
        currency=_CURRENCIES.get(money[1].lower(), money[1]) if money else "",
        unit=(unit[2], _PREFIXES[unit[1]]) if unit else ("", 1),
        sign=-1 if _MINUS_BEFORE.search(before) else 0 if unsigned and before[-1:] != "+" else 1,
        hedge=(hedge.lastgroup or "") if hedge else "",
        noun=noun[1].lower() if noun else "",
    )
    if not (scales or percent or money or unit):
        if word:
            number = replace(number, kind="word")
        elif _DAY_BEFORE.search(before) or (_DAY_AFTER.match(text, end) and len(match["digits"]) < 3):
            number = replace(number, kind="day")
        elif _is_year(match["digits"]):
            number = replace(number, kind="year")
        elif _NAME_BEFORE.search(before):
            number = replace(number, kind="name")
        elif number.value <= 31 and (_MONTH_BEFORE.search(before) or _MONTH_AFTER.match(text, end)):
            number = replace(number, kind="day")
        elif re.match(r"(?:st|nd|rd|th)\b", text[end : end + 3]):
            number = replace(number, kind="ordinal")
        elif len(match["digits"]) == 2 and before.endswith(" '"):
            number = replace(number, value=number.value + (2000 if number.value < 40 else 1900), kind="year")
    yield number, end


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

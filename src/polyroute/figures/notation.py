"""How a text writes numbers: its separators and exponents, its scale words, and its units."""

import re
from typing import NamedTuple

from polyroute.figures.lexicon import CLDR, PERCENT, SCALES, UNITS, WORDS, Unit, either
from polyroute.figures.words import UNSPACED, WORD

DIGITS = r"\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
LETTER_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
SCALE_NAMES = {1e3: " thousand", 1e6: " million", 1e9: " billion", 1e12: " trillion"}
# After the digits: E+04, × 10^-5 or, after a 10, ^6.
_EXPONENT = re.compile(
    r"(?:[eE]| ?[x×·] ?10 ?\^ ?[({]?|(?P<power>(?<=(?<![\d.,])10)\^[({]?))([-+]?\d\d?)(?!\w)"
)
_SCALES = {
    False: CLDR.comma_scales | CLDR.point_scales | SCALES,
    True: CLDR.point_scales | SCALES | CLDR.comma_scales | {"mil": [3], "md": [9]},
}
_JOINED = re.compile(f"[{UNSPACED}\uac00-\ud7af]")  # in Korean too, the next word follows without a space
_SCALE_WORD = re.compile(rf"\)?[ -]?({either(filter(_JOINED.match, _SCALES[False]))}|(?i:mil\.(?= ))|{WORD})")
_STEM = 5
_UNIT_WORD = re.compile(r"\)?(?: de | d'|[ -])?(%|[^\s\d,;:()|+%-][^\s,;:()|+%-]*)")
_CURRENCY_BEFORE = re.compile(r"(?<![\w$])((?:U\.S\.|[A-Z]{0,2})[$€£¥₹₩₪₫₱]|[A-Z]{3}|Rs\.?)[ (-]{0,2}$")
# What declares a scale for many figures: "(in millions)", "$M", "£'000", "TEUR", "単位: 百万円"
_MONEY = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb|chf|sek|nok|dkk|aud|cad|jpy|inr|rs\.?))"
_DECLARES = re.compile(
    rf"(?:\bin ?|\b(?:en|em|w|в) |\(|(?:単位|单位|단위) ?: ?|{_MONEY} ?'?)"
    rf"(?:{_MONEY} ?|u\.?s\.? ?\$ ?)?(?=[^\W\d])"
    r"|(?<![\d.] )\b(?=(?:thousand|million|billion)s(?: of (?:\S+ )?(?:dollars|euros|pounds|yen|shares)|\)))",
    re.IGNORECASE,
)
_DECLARES_SHORTLY = re.compile(
    rf"(?:{_MONEY} ?'?|\bin )(mm|[kmb])\b|\b([kmt])(?:eur|usd|sek|chf|€)(?!\w)"
    rf"|(?:{_MONEY} ?|(?<!\d)'|\(|\bin )000(?:'?s)?\b",
    re.IGNORECASE,
)
_HEADS_A_UNIT = re.compile(
    r"\((?:in )?([^()]{1,40})\)|(%|[Pp]er ?cent|[Pp]ence|[Cc]ents|[A-Z]{0,2}[$€£¥₹]|\b[A-Z]{3}\b)"
)

_COMMA_STYLE = re.compile(
    rf"(?<![.@/-])\b{either(WORDS['comma_languages'])}\b(?![./-]\w)|\d,\d\d?\b(?![,.]\d)|\d\.\d{{3}}[.,]\d"
    r"|\b[a-z]*[ß-ɏά-џẠ-ỹ]\w*"  # a word such as `beträgt` or `году`; a name such as `Zürich` tells nothing
)
_ENGLISH = re.compile(r"\b(?:[Tt]he|and|of|is|with|was|were|has|had|for|from|by|at)\b")
_POINT_STYLE = re.compile(r"\d\.\d\d?\b(?![,.]\d)|\d,\d{3}[.,]\d|\d,\d{3} (?:[mb]illion|thousand)\b")


class Style(NamedTuple):
    decimal_comma: bool = False
    english: bool = True


def uses_decimal_comma(text: str) -> bool:
    """Whether `1.234` is a thousand or so here, judged by the text's language and its other numbers."""
    middle = len(text) // 2
    if middle > 1000 and all(len(_ENGLISH.findall(text, at, at + 1000)) > 12 for at in (0, middle)):
        return False  # English prose, known at a tenth of the cost
    sample = text[:20_000].rstrip("0123456789,.") if len(text) > 20_000 else text
    against = len(_POINT_STYLE.findall(sample)) + len(_ENGLISH.findall(sample))
    return len(_COMMA_STYLE.findall(sample)) > against


def style_of(text: str, decimal_comma: bool) -> Style:
    english = len(_ENGLISH.findall(text))
    return Style(decimal_comma, english > 0 and (not decimal_comma or english >= len(text.split()) / 12))


def value_of(digits: str, decimal_comma: bool) -> tuple[float, float] | None:
    """The value and the place of the last digit; None if the separators make no number."""
    if digits.isdigit():
        return float(digits[:60]), 1.0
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


def exponent_at(text: str, end: int) -> tuple[float, int]:
    """By what the digits that end there are multiplied, and where that ends."""
    found = _EXPONENT.match(text, end)
    if not found:
        return 1.0, end
    power = int(found[2]) - 1 if found["power"] else int(found[2])  # the digits of 10^6 are its first ten
    return 10.0**power, found.end()


def scale_at(text: str, end: int, style: Style) -> tuple[float, int]:
    """The same for scale words. Several multiply, as `mil millones`. A German `Billion` is a trillion."""
    size, foreign = 1.0, style.decimal_comma and not style.english
    while match := _SCALE_WORD.match(text, end):
        word = match[1].lower()
        if word.isascii() and (style.english or (len(word) < _STEM and not foreign)):
            powers = SCALES.get(word)  # `bin` and `mill` are English words too
        else:
            stems = (word[:last] for last in range(len(word) - 1, max(_STEM, len(word) - 3) - 1, -1))
            inflected = () if word.startswith(("million", "billion")) else stems  # milyondan, مليونا
            powers = next(filter(None, map(_SCALES[foreign].get, (word, *inflected))), None)
        if not powers or not size <= 10.0 ** powers[0] < 1e20 / size:
            break
        size, end = size * 10.0 ** powers[0], match.end()
    return size, end


def unit_at(text: str, end: int) -> tuple[Unit, int]:
    """The unit with the longest name that starts there, and its end."""
    found: tuple[Unit, int] = {}, end
    start, name = end, ""
    for _ in range(3):
        if not (word := _UNIT_WORD.match(text, start)):
            break
        name, start = f"{name} {word[1]}".strip(), word.end()
        if _JOINED.match(name):
            names = [name[:size] for size in range(min(len(name), 7), 0, -1)]
        else:
            names = [name, name.rstrip(".!?'\"”"), name.partition("/")[0]]
        for each in names:
            if unit := UNITS.get(each) or (len(each) > 1 and UNITS.get(each.lower())):
                found = unit, start - len(name) + len(each)
                break
    return found


def currency_before(text: str, start: int) -> tuple[Unit, int]:
    found = _CURRENCY_BEFORE.search(text, max(start - 8, 0), start)
    if found and is_currency(unit := UNITS.get(found[1], {})):
        return unit, found.start()
    return {}, start


def is_currency(unit: Unit) -> bool:
    return min(unit, default="").startswith("money")


def declared_scales(heading: str, decimal_comma: bool) -> tuple[float, ...]:
    style = Style(decimal_comma, english=False)
    found = [scale_at(heading, lead.end(), style)[0] for lead in _DECLARES.finditer(heading)]
    for short in _DECLARES_SHORTLY.finditer(heading):  # German has TEUR for thousands of euros
        found.append(LETTER_SCALES[(short[1] or short[2] or "k").lower().replace("t", "k")])
    return tuple(dict.fromkeys(size for size in found if size >= 1000))


def declared_unit(heading: str) -> Unit:
    """As in `Dose (mg)`, `Margin %` and `2024 £m`. Of two, as in `km (mi)`, code cannot tell which holds."""
    units = []
    for match in _HEADS_A_UNIT.finditer(heading):
        name = match[1] or match[2]
        if unit := _unit_named(name) or declared_unit(match[1] or ""):
            units.append(unit)
    return units[0] if units and all(each == units[0] for each in units) else {}


def _unit_named(name: str) -> Unit:
    lower = name.lower()
    if lower in ("m", "k", "t"):  # in a heading, these are scales
        return {}
    _, of, last = lower.rpartition(" of ")  # "millions of euros"
    if unit := UNITS.get(name) or UNITS.get(lower) or (of and UNITS.get(last)):
        return unit
    return PERCENT if "%" in name else {}

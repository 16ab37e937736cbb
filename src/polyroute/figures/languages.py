"""How a text's language writes numbers. Words of other languages than English come from Unicode's CLDR."""

import re
from pathlib import Path

import msgspec

from polyroute.figures.words import UNSPACED, WORD


class _Cldr(msgspec.Struct, frozen=True):
    point_scales: dict[str, list[int]]
    comma_scales: dict[str, list[int]]
    """Powers of ten, in the languages with a decimal point and in those with a decimal comma."""
    months: dict[str, int]
    percent_before: list[str]
    percent_after: list[str]


class Style(msgspec.Struct, frozen=True):
    decimal_comma: bool
    english: bool


CLDR = msgspec.json.decode(Path(__file__).with_name("cldr.json").read_bytes(), type=_Cldr)
LETTER_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
_ENGLISH_SCALES = {
    word: [power]
    for power, words in {
        2: "hundred 百",
        3: "thousand thousands tsd 千",
        5: "lakh lakhs",
        6: "million millions mn mln mio mil.",
        7: "crore crores",
        9: "billion billions bn bln mrd mld mds",
        12: "trillion trillions tn trn",
    }.items()
    for word in words.split()
} | {"백": [2], "mil": [3]}
_SCALES = {
    False: CLDR.comma_scales | CLDR.point_scales | _ENGLISH_SCALES,
    True: CLDR.point_scales | _ENGLISH_SCALES | CLDR.comma_scales | {"mil": [3], "md": [9]},
}
_JOINED = f"[{UNSPACED}\uac00-\ud7af]"  # in Korean too, the next word follows without a space
_JOINED_SCALES = sorted((word for word in _SCALES[False] if re.match(_JOINED, word)), key=len, reverse=True)
_SCALE_WORD = re.compile(rf"{'|'.join(_JOINED_SCALES)}|(?i:mil\.(?= ))|{WORD}")
_STEM = 5

_COMMA_WORDS = (
    "und der [Dd]ie [Dd]as ist nicht les des une est pour los las del por não uma che della het een nie się "
    "и в на im von mit auf für wurde wurden rund etwa bei zu du au dans avec sur en una con para fue em com "
    "foi och att ve bir yang dan Billion.Euro"
)
_COMMA_STYLE = re.compile(
    rf"\b(?:{_COMMA_WORDS.replace(' ', '|')})\b|\d,\d\d?\b(?![,.]\d)|\d\.\d{{3}}[.,]\d"
    r"|\b[a-z]*[ß-ɏά-џẠ-ỹ]\w*"  # a word such as `beträgt` or `году`; a name such as `Zürich` tells nothing
)
_ENGLISH = re.compile(r"\b(?:[Tt]he|and|of|is|with|was|were|has|had|for|from|by|at)\b")
_POINT_STYLE = re.compile(r"\d\.\d\d?\b(?![,.]\d)|\d,\d{3}[.,]\d")


def uses_decimal_comma(text: str, otherwise: bool = False) -> bool:
    """Whether `1.234` is a thousand or so here, judged by the text's language and its other numbers."""
    middle = len(text) // 2
    if middle > 1000 and all(len(_ENGLISH.findall(text, at, at + 1000)) > 12 for at in (0, middle)):
        return False  # English prose, known at a tenth of the cost
    sample = text[:20_000].rstrip("0123456789,.") if len(text) > 20_000 else text
    lead = (
        len(_COMMA_STYLE.findall(sample)) - len(_POINT_STYLE.findall(sample)) - len(_ENGLISH.findall(sample))
    )
    return lead > 0 if lead else otherwise


def style_of(text: str, decimal_comma: bool) -> Style:
    english = len(_ENGLISH.findall(text))
    return Style(decimal_comma, english > 0 and (not decimal_comma or english >= len(text.split()) / 12))


def scale_at(text: str, start: int, style: Style) -> tuple[float, int] | None:
    """The value of the scale word that starts there, and its end. A German `Billion` is a trillion."""
    match = _SCALE_WORD.match(text, start)
    if not match:
        return None
    word = match[0].lower()
    foreign = style.decimal_comma and not style.english
    if word.isascii() and (style.english or (len(word) < _STEM and not foreign)):
        powers = _ENGLISH_SCALES.get(word)  # `bin` and `mill` are English words too
    else:
        stems = (word[:end] for end in range(len(word) - 1, max(_STEM, len(word) - 3) - 1, -1))
        inflected = () if word.startswith(("million", "billion")) else stems  # milyondan, مليونا
        powers = next(filter(None, map(_SCALES[foreign].get, (word, *inflected))), None)
    return (10.0 ** powers[0], match.end()) if powers else None

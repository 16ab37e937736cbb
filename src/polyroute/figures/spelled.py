"""Numbers that are written in words: counts, ranks, shares, and Chinese and Japanese numerals."""

import re
from typing import Literal

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_RANKS = {word: n for n, word in enumerate(f"{_ORDINALS} fourteenth fifteenth sixteenth".split(), 1)}
_RANKS |= {"twentieth": 20}
_LOOSE = {"dozen": 12, "decade": 10, "twice": 2, "doubled": 2, "tripled": 3, "quadrupled": 4}
_WORDS = {word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split())}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)} | _RANKS | _LOOSE
_PARTS = {"third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_DIGITS = {digit: n for n, digit in enumerate("〇一二三四五六七八九")} | {"零": 0, "两": 2, "兩": 2}
_PLACES = {"十": 10, "百": 100, "千": 1000}

PATTERN = (
    rf"\b(?=[adefhnoqstz])(?:(?P<share>(?:a|one|two|three|four)[- ](?:{'|'.join(_PARTS)})s?"
    r"|(?<!first )(?<!second )(?<!latter )half)(?= of (?!(?:19|20)\d\d\b))"
    rf"|(?:(?:{_TENS.replace(' ', '|')})[- ])?(?:{'|'.join(_WORDS)})\b"
    r"|(?:half )?a(?= (?:hundred|thousand|million|billion)\b))"
    rf"|(?P<numeral>[{''.join(_DIGITS)}十][{''.join(_DIGITS)}十百千]{{0,8}})"
)


def meaning(match: re.Match[str]) -> tuple[float, Literal["quantity", "word", "rank", "share"]]:
    """The value and kind of a match of PATTERN. A share's value is a percentage."""
    parts = re.split("[- ]", match[0].casefold())
    if match["numeral"]:
        return _numeral(match[0]), "word"
    if match["share"]:
        return 100 * _WORDS.get(parts[0], 1) / _PARTS.get(parts[-1].rstrip("s"), 2), "share"
    if parts[-1] == "a":
        return (0.5 if "half" in parts else 1), "word"
    value = sum(_WORDS.get(part, 0) for part in parts)
    if parts[-1] in _RANKS:
        return value, "rank"
    return value, "quantity" if value > 10 and parts[-1] not in _LOOSE else "word"


def _numeral(text: str) -> int:
    """Both 三百二十 and, as years are written, 二〇二三."""
    total = digits = 0
    for character in text:
        if character in _PLACES:
            total, digits = total + (digits or 1) * _PLACES[character], 0
        else:
            digits = digits * 10 + _DIGITS[character]
    return total + digits

"""Numbers that are written in words: counts, ranks, shares, and Chinese and Japanese numerals."""

import re

from polyroute.figures.figure import FigureKind
from polyroute.figures.lexicon import LISTS, MULTIPLES, either

_RANKS = {word: n for n, word in enumerate(LISTS["ranks"][0], 1)}
_TENS = {word: 10 * n for n, word in enumerate(LISTS["tens"][0], 2)}
VALUES = {word: n for n, word in enumerate(LISTS["counts"][0])} | _TENS | _RANKS | MULTIPLES
_PARTS = {"third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_DIGITS = {digit: n for n, digit in enumerate("〇一二三四五六七八九")} | {"零": 0, "两": 2, "兩": 2}
_PLACES = {"十": 10, "百": 100, "千": 1000}

PATTERN = (
    rf"\b(?=[adefhnoqstz])(?:(?P<share>(?:a|one|two|three|four)[- ]{either(_PARTS)}s?"
    r"|(?<!latter )half)(?= of (?!(?:19|20)\d\d\b))"
    rf"|(?:{either(_TENS)}[- ])?{either(VALUES)}\b"
    r"|(?:half )?a(?= (?:hundred|thousand|million|billion)\b))"
    rf"|(?P<numeral>[{''.join(_DIGITS)}十][{''.join(_DIGITS)}十百千]{{0,8}})"
)


def meaning(match: re.Match[str]) -> tuple[float, FigureKind]:
    """The value and kind of a match of PATTERN. A share's value is a percentage."""
    parts = re.split("[- ]", match[0].casefold())
    if match["numeral"]:
        return _numeral(match[0]), "count"
    if match["share"]:
        return 100 * VALUES.get(parts[0], 1) / _PARTS.get(parts[-1].rstrip("s"), 2), "share"
    if parts[-1] == "a":
        return (0.5 if "half" in parts else 1), "count"
    value = sum(VALUES.get(part, 0) for part in parts)
    if parts[-1] in _RANKS:
        return value, "rank"
    return value, "amount" if value > 10 and parts[-1] not in MULTIPLES else "count"


def _numeral(text: str) -> int:
    """Both 三百二十 and, as years are written, 二〇二三."""
    total = digits = 0
    for character in text:
        if character in _PLACES:
            total, digits = total + (digits or 1) * _PLACES[character], 0
        else:
            digits = digits * 10 + _DIGITS[character]
    return total + digits

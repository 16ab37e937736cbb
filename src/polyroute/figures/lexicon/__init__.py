"""The words of figures. `cldr.json` is from Unicode's CLDR, and `words.toml` has what that lacks."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

import msgspec

Unit = dict[str, float]
"""Each measure that a unit may be of, with its size there: `pounds` are money or mass. `""` is no measure."""


class _Cldr(msgspec.Struct, frozen=True):
    point_scales: dict[str, list[int]]
    comma_scales: dict[str, list[int]]
    """Powers of ten, in the languages with a decimal point and in those with a decimal comma."""
    months: dict[str, int]
    percent_before: list[str]
    percent_after: list[str]
    units: dict[str, Unit]


def _split(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]


def either(words: Iterable[str]) -> str:
    """A pattern for any of the words, the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


def _unit(sizes: dict[str, float]) -> Unit:
    return {
        measure: size * factor
        for name, factor in sizes.items()
        for measure, size in CLDR.units.get(name, {name: 1}).items()
    }


CLDR = msgspec.json.decode(Path(__file__).with_name("cldr.json").read_bytes(), type=_Cldr)
_OWN = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))

WORDS = {name: frozenset(_split(words)) for name, words in _OWN["words"].items()}
LISTS = {name: list(map(_split, lists)) for name, lists in _OWN["lists"].items()}
MULTIPLES: dict[str, int] = _OWN["multiples"]
SCALES = {word: [int(power)] for power, words in _OWN["scales"].items() for word in _split(words)}
PERIODS = {word: float(days) for days, words in _OWN["periods"].items() for word in _split(words)}
PERCENT: Unit = {"percent": 1}
UNITS = CLDR.units | dict.fromkeys(CLDR.percent_after, PERCENT)
UNITS |= {name: _unit(sizes) for names, sizes in _OWN["units"].items() for name in _split(names)}

"""What the words around a number say of it: its unit, period, direction, sign and hedge."""

import re

from polyroute.figures.model import NO_UNIT
from polyroute.figures.words import UNSPACED

NOT_LETTER = rf"(?![^\W\d_{UNSPACED}])"

_PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_UNITS: dict[str, tuple[str, float]] = {
    name: (dimension, size)
    for dimension, sizes in {
        "length": {
            "millimetre millimeter": 0.001,
            "cm centimetre centimeter": 0.01,
            "inch inches": 0.0254,
            "ft foot feet": 0.3048,
            "metre meter": 1,
            "km kilometre kilometer": 1000,
            "mile": 1609.344,
        },
        "mass": {
            "mg milligram": 1e-6,
            "g gram": 0.001,
            "lb pound": 0.45359,
            "kg kilogram": 1,
            "tonne ton": 1e3,
        },
        "time": {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30.4375, "year": 365.25},
        **{
            name: {prefix + name: size for prefix, size in _PREFIXES.items() if prefix + name != "B"}
            for name in ("Wh", "W", "Hz", "B")
        },
    }.items()
    for names, size in sizes.items()
    for name in names.split()
}
_UNIT = re.compile(rf"[ -]?({'|'.join(sorted(_UNITS, key=len, reverse=True))})s?{NOT_LETTER}")
_PERIODS = {"hr": "hour", "mo": "month", "yr": "year", "annum": "year"}
_PERIOD = re.compile(
    rf"(?: ?[A-Za-z]+)?(?:(?: ?/ ?| per )[a-z]+)??(?: ?/ ?| per | an? )"
    rf"(hour|day|week|month|year|{'|'.join(_PERIODS)})\b(?! (?:ago|earlier|later|before|after))"
)
_UP = (
    r"ros?e|risen|ris(?:es?|ing)|grew|grow(?:n|s|th|ing)?|increas(?:e[ds]?|ing)|climb(?:ed|ing)|jump(?:ed)?|"
    r"gain(?:ed)?|surge[ds]?|soared|expanded|(?<!made )(?<!make )(?<!makes )(?<!making )up"
)
_DOWN = (
    r"fell|fallen|fall(?:s|ing)?|drop(?:s|ped|ping)?|decreas(?:e[ds]?|ing)|declin(?:e[ds]?|ing)|shr[au]nk|"
    r"slipped|slid|dipped|plunged|contracted|reduction|reduced|cut|down"
)
_DIRECTION = re.compile(rf"\b(?:(?P<up>{_UP}|higher)|(?P<down>{_DOWN}|lower))\b", re.IGNORECASE)
# The word before a figure, as in "fell by about $".
_TREND = re.compile(
    rf"\b(?:(?P<up>{_UP}|added(?! to))|(?P<down>{_DOWN}|shed))"
    r"(?: (?:by|of|(?<!up )to))?(?: (?:about|around|nearly|almost|roughly|over))? (?:US)?[$€£¥]?$",
    re.IGNORECASE,
)
_TREND_AFTER = re.compile(
    r"(?: points?)? (?:(?P<up>increase|rise|growth|gain|jump|higher|above)"
    r"|(?P<down>decrease|decline|drop|fall|reduction|lower|below))\b"
)
_MINUS_BEFORE = re.compile(r"(?:(?:^|(?<![\d%]) |[(|$€£])-|\bminus |\bnegative )[$€£¥]?$")
_DOWNWARD = re.compile(
    r"\b(f[ae]ll|drop|declin|decreas|down|los[st]|shr[aiu]nk|contract|lower|cut|reduc|below|deficit|less|"
    r"slump|slid|slip|dip|plung|s[aiu]nk|rückgang|verlust|baisse|ca[ií]da)|[減减降]"
)
_HEDGE = re.compile(
    r"(?:(?P<over>[>≥]|超过|\b(?:not? (?:less|fewer) than|over|(?:more|greater|higher) than|at least|above|"
    r"exceed\w*|in excess of|upwards of|über|mehr als|plus de|más de))"
    r"|(?P<under>[<≤]|\b(?:not? (?:more than|exceed\w*)|nearly|almost|under|(?:less|fewer|lower) than|up to|"
    r"at most|below|fast|knapp|weniger als|moins de|menos de))"
    r"|(?P<about>[~≈約约]|\b(?:about|around|approx(?:imately|\.)|roughly|some|estimated|"
    r"close to|circa|rund|etwa|environ)))"
    r" ?(?:US)?[$€£¥]?$",
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(
    r"(?P<over>\+| or (?:more|higher|above)\b|以上)|(?P<under> or (?:less|fewer|lower)\b)"
)


def unit(after: str) -> tuple[str, float]:
    """What the unit measures, and its size beside the others that measure the same."""
    found = _UNIT.match(after)
    return _UNITS[found[1]] if found else NO_UNIT


def period(after: str) -> str:
    """`month` for "$12 per user per month"."""
    found = _PERIOD.match(after)
    return _PERIODS.get(found[1], found[1]) if found else ""


def trend(before: str, after: str) -> str:
    """`up` for "rose by" or "a 5% rise", and `down` for their opposites."""
    found = _TREND_AFTER.match(after) or _TREND.search(before, max(len(before) - 32, 0))
    return (found.lastgroup or "") if found else ""


def direction(text: str) -> str:
    """`up` or `down`, if the text's words of change all point one way."""
    found = {match.lastgroup or "" for match in _DIRECTION.finditer(text)}
    return found.pop() if len(found) == 1 else ""


def hedge(before: str, after: str) -> str:
    found = _HEDGE.search(before, max(len(before) - 20, 0)) or _HEDGE_AFTER.match(after)
    return (found.lastgroup or "") if found else ""


def sign(before: str, nearby: str) -> int:
    """0 where words or brackets leave it open, as in "fell by 3%"."""
    if _MINUS_BEFORE.search(before, max(len(before) - 11, 0)):
        return -1
    return 0 if before[-1:] != "+" and ("(" in before[-3:] or _DOWNWARD.search(nearby.lower())) else 1

"""A value as a spreadsheet's number format shows it: 0.179 under `0.0%` is 17.9%."""

import calendar
import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from msgspec import Struct

# "text", \x, _x (a space), *x (a fill), [Red] or [$€-407], General, E+00, or one character
_TOKEN = re.compile(r'(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-]0+|.')
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+\.?\d*)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)


class _Section(Struct, frozen=True):
    before: str
    digits: str
    """Such as `#,##0.0,,`; empty if the section shows no number."""
    after: str
    percent: bool
    condition: tuple[str, float] | None


def shown(value: object, code: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, code)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in code.lower() else "")
    if isinstance(value, date | time):
        return _moment(value, code)
    return "" if value is None else str(value)


def _number(value: float, code: str) -> str:
    if code == "General" or not abs(value) < 1e300:
        return _general(value)
    sections = _sections(code)
    section, signed = sections[0], value < 0
    if section.condition:
        section = next((each for each in sections[:3] if _holds(each, value)), sections[-1])
        signed = signed and not re.search(r"[-(]", section.before)
    elif value < 0 and len(sections) > 1:
        # Where only a colour tells that it is negative, the text needs the sign.
        section = sections[1]
        signed = bool(section.digits) and not re.search(r"[-−–(▲△▼]|CR|DR", section.before + section.after)
    elif value == 0 and len(sections) > 2:
        section = sections[2]
    digits = _digits(abs(value), section) if section.digits else ""
    sign = "-" if signed and digits.strip("0.,") else ""
    return " ".join(f"{sign}{section.before}{digits}{section.after}".split())


def _general(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    text = f"{value:.15g}"
    return f"{Decimal(text):f}" if "e" in text and 1e-12 < abs(value) < 1e21 else text.upper()


def _holds(section: _Section, value: float) -> bool:
    return not section.condition or _COMPARE.get(section.condition[0], operator.ne)(
        value, section.condition[1]
    )


@lru_cache(1024)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts]


def _section(tokens: list[str]) -> _Section:
    at = [
        n
        for n, token in enumerate(tokens)
        if token in (*_DIGITS, "@") or re.match("(?i)general|e[+-]", token)
    ]
    start, end = (at[0], at[-1] + 1) if at else (len(tokens), len(tokens))
    start -= bool(at) and tokens[start - 1 : start] == ["."]
    while tokens[end : end + 1] == [","]:
        end += 1
    condition = _CONDITION.search("".join(tokens))
    before, digits, after = (
        "".join(map(_literal, part)) for part in (tokens[:start], tokens[start:end], tokens[end:])
    )
    return _Section(
        before, digits, after, "%" in tokens, (condition[1], float(condition[2])) if condition else None
    )


def _literal(token: str) -> str:
    if len(token) == 1 or token[0] not in '"\\_*[':
        return token
    currency = token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token[1:-1], "\\": token[1:], "[": currency}.get(token[0], "")


def _digits(value: float, section: _Section) -> str:
    pattern = section.digits.upper()
    if "/" in pattern or not set(pattern) & set(_DIGITS):  # a fraction, General or text
        return _general(value)
    whole, _, fraction = pattern.partition("E")[0].rstrip(",").partition(".")
    places = sum(map(fraction.count, _DIGITS))
    if "E" in pattern:
        return f"{value:.{places}E}"
    thousands = len(pattern) - len(pattern.rstrip(",")) + len(whole) - len(whole.rstrip(","))
    exact = Decimal(f"{value:.15g}").scaleb(2 * section.percent - 3 * thousands)
    rounded = _EXACT.quantize(exact, Decimal(1).scaleb(-places))
    left, _, right = format(rounded, ",f" if "," in whole.rstrip(",") else "f").partition(".")
    right = right.rstrip("0").ljust(fraction.count("0"), "0")
    if not rounded and "0" not in pattern:
        return ""
    return _in_mask(left.zfill(whole.count("0")), whole) + (f".{right}" if right else "")


def _in_mask(digits: str, mask: str) -> str:
    """A mask such as `000-0000` has text between its digits."""
    if not mask.strip("0#?,"):
        return digits
    left, pieces = list(digits), []
    for mark in reversed(mask):
        pieces.append(mark if mark not in _DIGITS else left.pop() if left else "")
    return "".join([*left, *reversed(pieces)]).strip()


def _moment(value: date | time, code: str) -> str:
    """A date in digits is given as 2024-03-01, since 03/01/24 means different days to different readers."""
    tokens = _TOKEN.findall(code.partition(";")[0])
    letters = "".join(token.lower() for token in tokens if len(token) == 1)
    clock = ""
    if isinstance(value, time) or (isinstance(value, datetime) and re.search("[hs]", letters)):
        clock = value.strftime("%H:%M:%S" if "s" in letters else "%H:%M")
    if isinstance(value, time) or (clock and not re.search("[dy]", letters)):
        return clock
    if "mmm" in letters:
        names = {"d": str(value.day), "dd": f"{value.day:02}", "mmm": calendar.month_abbr[value.month]}
        names |= {"mmmm": calendar.month_name[value.month], "yy": str(value.year), "yyyy": str(value.year)}
        parts = re.findall(r"d+|m{3,}|y+", letters)
        day = " ".join(filter(None, (names.get(part[:4]) for part in parts)))
        day = re.sub(r"(?<=[a-z] \d\d) |(?<=[a-z] \d) ", ", ", day)
    else:
        size = 10 if "d" in letters or "y" not in letters else 7 if "m" in letters else 4
        day = value.isoformat()[:size]
    return f"{day} {clock}".strip()

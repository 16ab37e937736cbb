"""A number as a spreadsheet's format shows it: 0.179 under `0.0%` is 17.9%."""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from msgspec import Struct

from polyroute.sources.readers.blocks import own, squeezed
from polyroute.sources.readers.grids import FULL

# "text", \x, _x (a space), *x (a fill), [Red] or [$€-407], General, E+00, /16, mmm, ss's .00, or a character
_TOKEN = re.compile(
    r'(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-]0+|/[1-9]\d*|am/pm|a/p|y+|m+|d+|h+|s+'
    r"|(?:(?<=s)|(?<=s\]))\.0+|."
)
_OF_NUMBER = re.compile(r"(?i)[0#?@]|general|e[+-]0+|/\d+")
_OF_DATE = re.compile(r"(?i)[ymdhs]+|\[(?:h+|m+|s+)\]|\.0+")
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+\.?\d*)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_NAMED = {"yy": "%y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}
_UNITS = {"y": "year", "m": "month", "d": "day", "h": "hour", "n": "minute", "s": "second"}
_SECONDS = {"h": 3600, "m": 60, "s": 1}


class _Section(Struct, frozen=True):
    condition: tuple[str, float] | None
    before: str = ""
    digits: tuple[str, ...] = ()
    """The tokens of such as `#,##0.0,,`; none if the section shows no number."""
    after: str = ""
    percent: bool = False
    moment: tuple[str, ...] = ()
    """The tokens of a date, time or duration."""


def shown(value: float, code: str, from_1904: bool = False) -> str:
    """If the format rounds the value, `FULL` and the unrounded value follow."""
    if code == "General" or not abs(value) < 1e300:
        return _general(value)
    section, signed = _section_for(value, _sections(code))
    if section.moment:
        return _moment(value, section.moment, from_1904)
    digits, full = _digits(abs(value), section) if section.digits else ("", "")
    sign = "-" if signed else ""
    text = squeezed(f"{sign if digits.strip('0.,') else ''}{section.before}{digits}{section.after}")
    return text + FULL + squeezed(f"{sign}{section.before}{full}{section.after}") if text and full else text


def _section_for(value: float, sections: list[_Section]) -> tuple[_Section, bool]:
    """With whether a minus sign must be added to what it shows."""
    if sections[0].condition:
        section = next((each for each in sections[:3] if _holds(each, value)), sections[-1])
        return section, value < 0 and not re.search(r"[-(]", section.before)
    if value < 0 and len(sections) > 1:
        # Where only a colour tells that it is negative, the text needs the sign.
        section = sections[1]
        has_sign = re.search(r"[-−–(▲△▼]|CR|DR", section.before + section.after)
        return section, bool(section.digits) and not has_sign
    return sections[2 if value == 0 and len(sections) > 2 else 0], value < 0


def _general(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    text = f"{value:.15g}"
    return f"{Decimal(text):f}" if "e" in text and 1e-12 < abs(value) < 1e21 else text.upper()


def _holds(section: _Section, value: float) -> bool:
    if not section.condition:
        return True
    sign, bound = section.condition
    return bool(_COMPARE.get(sign, operator.ne)(value, bound))


@lru_cache(1024)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(own(code[:255])):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts]


def _section(tokens: list[str]) -> _Section:
    stated = _CONDITION.search("".join(tokens))
    condition = (stated[1], float(stated[2])) if stated else None
    at = [n for n, token in enumerate(tokens) if _OF_NUMBER.fullmatch(token)]
    start, end = (at[0], at[-1] + 1) if at else (len(tokens), len(tokens))
    if any(map(_OF_DATE.fullmatch, tokens[:start])) and not {"#", "0"} & set(tokens):
        return _Section(condition, moment=tuple(_unambiguous(tokens)))
    if at and tokens[start - 1 : start] == ["."]:
        start -= 1
    while tokens[end : end + 1] == [","]:
        end += 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:start], tokens[end:]))
    return _Section(condition, before, tuple(tokens[start:end]), after, "%" in tokens)


def _literal(token: str) -> str:
    if len(token) == 1 or token[0] not in '"\\_*[':
        return token
    currency = token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token[1:-1], "\\": token[1:], "[": currency}.get(token[0], "")


def _digits(value: float, section: _Section) -> tuple[str, str]:
    """As they are shown; and in full, if that is another number."""
    pattern = "".join(token for token in section.digits if token[0] not in '"\\_*[').upper()
    if "/" in pattern or not pattern.strip("GENRAL@,"):  # a fraction, General or text
        return _general(value), ""
    whole, point, fraction = pattern.partition("E")[0].rstrip(",").partition(".")
    places = sum(map(fraction.count, _DIGITS))
    exact = Decimal(f"{value:.15g}")
    if "E" in pattern:
        text, full = f"{value:.{places}E}", re.sub(r"0*E", "E", f"{value:.14E}")
        return text, "" if Decimal(text) == exact else full
    thousands = len(pattern) - len(pattern.rstrip(",")) + len(whole) - len(whole.rstrip(","))
    exact = exact.scaleb((2 if section.percent else 0) - 3 * thousands)
    rounded = _EXACT.quantize(exact, Decimal(1).scaleb(-places))
    is_rounded = rounded != exact
    left, _, right = format(rounded, ",f" if "," in whole.rstrip(",") else "f").partition(".")
    left, right = left.zfill(whole.count("0")), right.rstrip("0").ljust(fraction.count("0"), "0")
    mask = section.digits[: section.digits.index(".")] if "." in section.digits else section.digits
    if "".join(mask).strip("0#?,"):
        left = _in_mask(left.replace(",", ""), mask)
        # A dot that is only text serves as the decimal point of a larger unit: 0\.0000"万"
        if not point and (scaled := re.fullmatch(r"[#0]+\.(0+|#|#{4}),*", "".join(map(_literal, mask)))):
            exact = exact.scaleb(-len(scaled[1]))
    text = f"{left}.{right}" if right else left
    if not rounded and "0" not in pattern:  # `#` shows nothing for a zero
        text = ""
    return text, f"{exact.normalize():f}" if is_rounded else ""


def _in_mask(digits: str, mask: tuple[str, ...]) -> str:
    """A mask such as `000-0000` has text between its digits."""
    left, pieces = list(digits), []
    for mark in reversed([each for each in mask if each != ","]):
        if mark not in _DIGITS:
            pieces.append(_literal(mark))
        elif left:
            pieces.append(left.pop())
    return "".join([*left, *reversed(pieces)]).strip()


def _unambiguous(tokens: list[str]) -> list[str]:
    """A date's tokens, with `n` for minutes. 03/01/24 becomes 2024-03-01, since countries differ on it."""
    at = [n for n, token in enumerate(tokens) if _OF_DATE.fullmatch(token)]
    fields = [tokens[n].lower() for n in at]
    kinds = "".join(field.lstrip("[")[0] for field in fields)
    for number, field in enumerate(fields):
        is_minute = field in ("m", "mm") and (kinds[:number].endswith("h") or kinds.startswith("ms", number))
        tokens[at[number]] = fields[number] = field.replace("m", "n") if is_minute else field
    has_words = any(re.search("[A-Za-z0-9]", _literal(token)) for token in tokens if token[0] in '"\\')
    days = [field for field in fields if field[0] in "ymd"]
    is_clock = any(field[0] == "h" for field in fields)
    if not is_clock and (not days or (has_words and "d" not in kinds)):
        return [token for token in tokens if token != "@"]  # a duration, or a period such as "FY"yy
    code = f"{_day_code(days)} {_clock_code(fields) if is_clock else ''}"
    lead = tokens[: at[0]] if has_words else []
    return lead + re.findall(r"\.0+|\w+|.", code)


def _day_code(fields: list[str]) -> str:
    if any(field.startswith("mmm") for field in fields):
        day = " ".join("yyyy" if each[0] == "y" else each for each in fields if not each.startswith("ddd"))
        return day.replace("m d y", "m d, y").replace("m dd y", "m dd, y")
    if not fields:
        return ""
    kinds = {field[0] for field in fields}
    if "d" in kinds or "y" not in kinds:
        return "yyyy-mm-dd"
    return "yyyy-mm" if len(fields) > 1 else "yyyy"


def _clock_code(fields: list[str]) -> str:
    seconds = ":ss" if any(field.lstrip("[")[0] == "s" for field in fields) else ""
    fraction = fields[-1] if fields[-1].startswith(".") else ""
    return f"hh:nn{seconds}{fraction}"


def _moment(value: float, tokens: tuple[str, ...], from_1904: bool) -> str:
    # Excel counts a 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if value < 60 else 30)
    has_day = any(token[0] in "ymd" for token in tokens)
    if abs(value) > (datetime.max - epoch).days or (has_day and value < 0):
        return _general(value)
    if has_day and value < 1:  # a time alone, for which no day must be made up
        tokens = ("hh", ":", "nn", ":", "ss")
    places = next((len(token) - 1 for token in tokens if token.startswith(".0")), 0)
    seconds, fraction = divmod(int(abs(value) * 86400 * 10**places + 0.5), 10**places)
    moment, pieces = epoch + timedelta(seconds=seconds), ["-" if value < 0 else ""]
    for token in tokens:
        if token[:4] in _NAMED:
            pieces.append(moment.strftime(_NAMED[token[:4]]))
        elif token[0] in _UNITS:
            pieces.append(str(getattr(moment, _UNITS[token[0]])).zfill(len(token)))
        elif token[0] == "[" and _OF_DATE.fullmatch(token):
            pieces.append(str(seconds // _SECONDS[token[1]]))
        else:
            pieces.append(f".{fraction:0{places}}" if token.startswith(".0") else _literal(token))
    return squeezed("".join(pieces))

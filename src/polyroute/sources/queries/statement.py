"""What a query's own text shows: the names that it uses, and the constants that are typed into it."""

import math
import re
from itertools import pairwise

from polyroute.formats.text import one_line

MAX_CHARACTERS = 5000
_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^\]]*\]"""
    r"|0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|[\w$\x80-\U0010ffff]+|[<>!=]=|<>|\s+|.",
    re.DOTALL,
)
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_COMPARES = {"=", "==", "<", ">", "<=", ">=", "<>", "!=", "between", "and", "like", "glob", "limit", "is"}
_COMPARED_BY = _COMPARES - {"and", "limit"} | {"preceding", "following"}
_BEFORE_A_VALUE = {*_COMPARES, "(", ",", "select", "then", "else", "when", "or", "+", "-", "*", "/"}
_SLIPS = {
    r"(?<!\)) / (10+|5) \* \1\b": "division keeps its fraction; write CAST(year / 10 AS INTEGER) * 10",
    r"'now'|\b(?:date|datetime|julianday|unixepoch) \( \)": "it gives another result each day",
    r"strftime \( [^()]* \) (?:[=<>!]+|between|in \() \d": "strftime gives a text, so compare it with '2024'",
}
_AFTER_CAST = re.compile(r"(?i)\bint(?:eger)?\s*\)\s*$")
# Together they reach any number. In substr('JanFeb…', month * 3 - 2, 3) they only find a name.
_FACTOR_AND_OFFSET = re.compile(r"\* (\d+) [-+] (?P<offset>[2-9]|1[0-2])\b(?!\.| [*/]| , \1 \))")
_OF_TIME = (24, 30, 52, 60, 365, 365.25, 3600, 86400)
_OF_UNITS = (0.3048, 1.609, 1.8, 2.205, 2.54, 3.785, 25.4)
_FACTORS = (*range(13), 1.5, *_OF_TIME, *_OF_UNITS)


class BadQuery(Exception):
    """Its message says what to change."""


def escaped(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class Query:
    def __init__(self, sql: str) -> None:
        if len(sql) > MAX_CHARACTERS:
            raise BadQuery(f"it is longer than {MAX_CHARACTERS:,} characters")
        pieces = [" " if each.startswith(("--", "/*")) else each for each in _TOKEN.findall(sql)]
        self.text = "".join(" " if each.isspace() else each for each in pieces).strip("; ")
        """On one line, without comments."""
        # In double quotes, SQLite takes a misspelt column for a text, whose sum is 0.
        pieces = [escaped(_unquoted(each)) if each[0] == '"' and each[1:] else each for each in pieces]
        self.sql = _with_exact_division(pieces)
        self._tokens = [each if each[0] == "'" else each.lower() for each in pieces if not each.isspace()]
        self.names = {_unquoted(each).lower() for each in self._tokens}
        _check(self._tokens, sql)
        self.conditions: list[str] = []
        """The constants that it compares with."""
        self.typed: list[float | str] = []
        """All the others."""
        self.fudge = ""
        """A constant with which any result could be made."""
        self._sort_constants()
        if found := _FACTOR_AND_OFFSET.search(" ".join(self._tokens)):
            self.fudge = self.fudge or found["offset"]

    def uses(self, *words: str) -> bool:
        return not set(words).isdisjoint(self._tokens)

    @property
    def summed(self) -> set[str]:
        """The columns that it adds up or averages as they are."""
        calls = re.findall(r"\b(?:sum|total|avg|median)\n\(\n(?:.*\n\.\n)?(.*)\n\)", "\n".join(self._tokens))
        return {_unquoted(each).lower() for each in calls}

    @property
    def selected(self) -> list[set[str]]:
        """For each column of its result, the words of its expression."""
        found: list[set[str]] = []
        depth, is_within = 0, False
        for token in self._tokens:
            depth += (token == "(") - (token == ")")
            if not depth and token == "select":
                found, is_within = [set()], True
            elif not depth and token == "from":
                is_within = False
            elif is_within and not depth and token == ",":
                found.append(set())
            elif is_within:
                found[-1].add(_unquoted(token).lower())
        return found

    @property
    def takes_all_columns(self) -> bool:
        before_stars = {before for before, token in pairwise(self._tokens) if token == "*"}
        return self.uses("natural") or bool(before_stars & {"select", "distinct", "all", ",", "."})

    @property
    def literals(self) -> list[str]:
        """As SQL."""
        numbers = list(filter(_NUMBER.fullmatch, self._tokens))
        texts = [each for each in self._tokens if each[0] == "'"]
        return [*numbers, *(f"-{each}" for each in numbers), *texts]

    def _sort_constants(self) -> None:
        tokens, in_list = ["", "", *self._tokens, ""], False
        for far, before, token, after in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
            in_list = (in_list or (before, token) == ("in", "(")) and token not in (")", "select")
            is_number = bool(_NUMBER.fullmatch(token))
            if not (is_number or token[0] == "'" or token.startswith("0x")):
                continue
            sign = "-" if before == "-" and far in _BEFORE_A_VALUE else ""
            before = far if sign else before
            operators = {before, after} & {"+", "-", "*", "/"}
            is_compared = in_list or before in _COMPARES or after in _COMPARED_BY
            if is_compared and not operators:
                self.conditions.append(sign + _unquoted(token))
                if is_number and before == "limit":  # it caps a count
                    self.typed.append(float(token))
                continue
            self.typed.append(float(sign + token) if is_number else _unquoted(token))
            if not self.fudge and not _is_fair(token, operators):
                self.fudge = token


def _with_exact_division(pieces: list[str]) -> str:
    """SQLite drops the rest of a division, which only a CAST before it can mean."""
    sql = ""
    for piece in pieces:
        is_exact = piece == "/" and not _AFTER_CAST.search(sql[-20:])
        sql += "* 1.0 /" if is_exact else piece
    return sql


def _check(tokens: list[str], sql: str) -> None:
    if tokens[:1] not in (["select"], ["with"]):
        raise BadQuery(f"a query may only read its own source's tables, with SELECT: “{one_line(sql, 40)}”")
    if ";" in "".join(each[0] for each in tokens).rstrip(";"):
        raise BadQuery("a query may only be one SELECT statement")
    for pattern, problem in _SLIPS.items():
        if re.search(pattern, " ".join(tokens), re.IGNORECASE):
            raise BadQuery(problem)


def _is_fair(constant: str, operators: set[str]) -> bool:
    """A small count, or 32 for Fahrenheit; as a factor, also a power of ten, a share or one between units."""
    if not _NUMBER.fullmatch(constant):  # a text, unless it passes for a number
        return not (operators or constant.startswith("0x") or re.fullmatch(r"'\d{3,}(?:\.\d+)?'", constant))
    value = float(constant)
    if not operators & {"*", "/"}:
        return value in (*range(13), 0.5, 32, 100)
    return value in _FACTORS or math.log10(value).is_integer() or (value < 1 and round(value, 2) == value)


def _unquoted(token: str) -> str:
    mark = token[0]
    if mark not in "'\"`[" or not token[1:]:
        return token
    return token[1:-1] if mark == "[" else token[1:-1].replace(mark * 2, mark)

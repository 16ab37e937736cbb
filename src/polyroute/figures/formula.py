"""Parses and evaluates a formula: figures, spans of time, brackets and `+ - * / ^`. It is never run."""

import math
import re
from collections.abc import Callable, Iterator
from datetime import date

from msgspec import Struct

from polyroute.figures import scan, words
from polyroute.figures.figure import Day, Figure
from polyroute.figures.lexicon import UNITS
from polyroute.figures.spans import SPANS

MAX_CHARACTERS = 500
_MAX_DEPTH = 12
_MAX_EXPONENT = 400
_SPELLINGS = str.maketrans("×·÷−–[]", "**/--()")
_FIGURE = re.compile(r"[A-Z]{0,3} ?[$€£¥₹]? ?\.?\d[\w.,'’٫٬\s]*[%٪$€£]?")  # US$ 1,496.5 million
_SPAN = re.compile(rf"(?i)({'|'.join(SPANS)}) ?\(([^()]*)\)")
_DATE = re.compile(r"""\s*["'“”‘’„]?(\d{4})-(\d\d)(?:-(\d\d))?["'“”‘’]?\s*""")
_TOKEN = re.compile(rf"(?i)\s*(?:{'|'.join(SPANS)}) ?\([^()]*\)|[-+*/^()]|[^-+*/^()]+")


class BadFormula(Exception):
    """Its message says what to change."""


class Term(Struct, frozen=True, eq=False):
    """A figure, or an operation on other terms."""

    operator: str = ""
    """`+` or `*` over any number of parts, `^` over two, `-` (negated) or `/` (inverted) over one."""
    parts: tuple["Term", ...] = ()
    figure: Figure | None = None
    bracketed: bool = False
    """A figure alone in brackets, which is how accounts write a negative one."""
    dates: tuple[Figure, ...] = ()
    """Its figure is the span of time between these two."""

    @property
    def text(self) -> str:
        return self.figure.text if self.figure else ""


def parse(formula: str, decimal_comma: bool) -> Term:
    if len(formula) > MAX_CHARACTERS:
        raise BadFormula(f"it is longer than {MAX_CHARACTERS} characters")
    text = formula.strip().removeprefix("=").translate(_SPELLINGS).replace("**", "^")
    text = re.sub(r"(?<=[\d)] )x(?= )", "*", text)
    text = re.sub(r"[$€£¥₹]\s*(?=[-(])", "", text)
    pending = [token.strip() for token in reversed(_TOKEN.findall(text)) if token.strip()]
    term = _Parser(pending, decimal_comma).sum(0)
    if pending:
        raise BadFormula(f"it cannot be read from “{pending[-1]}” on")
    return term


class _Parser:
    def __init__(self, pending: list[str], decimal_comma: bool) -> None:
        self._pending, self._decimal_comma = pending, decimal_comma

    def _take(self, *wanted: str) -> str:
        return self._pending.pop() if self._pending and self._pending[-1] in wanted else ""

    def _chain(self, operator: str, inverse: str, part: Callable[[], Term]) -> Term:
        parts = [part()]
        while found := self._take(operator, inverse):
            parts.append(part() if found == operator else Term(inverse, (part(),)))
        return Term(operator, tuple(parts)) if len(parts) > 1 else parts[0]

    def sum(self, depth: int) -> Term:
        if depth > _MAX_DEPTH:
            raise BadFormula(f"its brackets are more than {_MAX_DEPTH} deep")
        return self._chain("+", "-", lambda: self._chain("*", "/", lambda: self._power(depth)))

    def _power(self, depth: int, is_exponent: bool = False) -> Term:
        sign = self._take("-", "+")
        term = self._atom(depth)
        if self._take("^"):
            if is_exponent:
                raise BadFormula("it raises a power to a power")
            term = Term("^", (term, self._power(depth, is_exponent=True)))
        return Term("-", (term,)) if sign == "-" else term

    def _atom(self, depth: int) -> Term:
        if self._take("("):
            inner = self.sum(depth + 1)
            if not self._take(")"):
                raise BadFormula("a bracket is not closed")
            return Term(figure=inner.figure, bracketed=True) if inner.figure and not inner.dates else inner
        if not self._pending:
            raise BadFormula("it ends where a figure should follow")
        token = words.plain(self._pending.pop())
        if span := _SPAN.fullmatch(token):
            return _span(span[1].lower(), re.split("[,;]", span[2]), token)
        found = scan.figures(token, self._decimal_comma) if _FIGURE.fullmatch(token) else []
        if len(found) != 1 or found[0].kind == "label" or found[0].end < len(token):
            raise BadFormula(f"“{token[:40]}” is no figure; use only figures, brackets and + - * / ^")
        return Term(figure=found[0])


def _span(unit: str, arguments: list[str], text: str) -> Term:
    """A month without its day counts from its first, which will not do for days."""
    parts = [found for each in arguments if (found := _DATE.fullmatch(each))]
    ends = [Day(int(each[1]), int(each[2]), int(each[3] or 0)) for each in parts]
    if not len(ends) == len(arguments) == 2 or (unit == "days" and not all(each.day for each in ends)):
        raise BadFormula(f'{unit} takes two dates, as in {unit}("2027-01-01", "2029-05-31")')
    try:
        count = SPANS[unit](*(date(each.year, each.month, each.day or 1) for each in ends))
    except ValueError:
        raise BadFormula(f"“{text[:60]}” has a date that the calendar lacks") from None
    names = ("-".join(filter(None, each.groups())) for each in parts)
    dates = tuple(Figure(name, 0, 0, "date", days=(day,)) for name, day in zip(names, ends, strict=True))
    return Term(figure=Figure(text, 0, 0, value=count, unit=UNITS[unit]), dates=dates)


def evaluate(term: Term, value_of: Callable[[Term], float]) -> float:
    """In floats, so that no step can take long."""
    if term.figure:
        return value_of(term)
    values = [evaluate(part, value_of) for part in term.parts]
    if term.operator == "^" and abs(values[1]) > _MAX_EXPONENT:
        raise BadFormula(f"an exponent is larger than {_MAX_EXPONENT}")
    try:
        result = _OPERATIONS[term.operator](values)
    except ZeroDivisionError:
        raise BadFormula("it divides by zero") from None
    except (OverflowError, ValueError):
        result = math.nan
    if not math.isfinite(result):
        raise BadFormula("its result is too large, or no real number")
    return result


_OPERATIONS: dict[str, Callable[[list[float]], float]] = {
    "+": sum,
    "*": math.prod,
    "-": lambda values: -values[0],
    "/": lambda values: 1 / values[0],
    "^": lambda values: math.pow(*values),
}


def leaves(term: Term, parent: Term | None = None) -> Iterator[tuple[Term, Term | None]]:
    """Each figure, with the sum or product that it is part of or, in an exponent, with the power."""
    if term.figure:
        yield term, parent
    elif term.operator == "^":
        yield from leaves(term.parts[0])
        yield from ((leaf, term) for leaf, _ in leaves(term.parts[1]))
    else:
        for part in term.parts:
            yield from leaves(part, parent if term.operator in "-/" else term)

"""A sentence, held against the result of a query as against a table."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from polyroute.checking import objections
from polyroute.checking.outcomes import Finding
from polyroute.checking.passages import has
from polyroute.figures import cells, mentions, words
from polyroute.figures.cells import Heading
from polyroute.figures.figure import Figure
from polyroute.figures.lexicon import LISTS
from polyroute.figures.mentions import Mention
from polyroute.figures.words import Words
from polyroute.sources.queries.database import Measure, Selection, Value, shown
from polyroute.sources.queries.statement import Query

_OF_MONTHS = re.compile(r"(?i)(?:\w+[ _])?(?:month|mon|mo|m|mm)|strftime\('%m'.*")
_MONTHS: dict[Value, Value] = {
    key: name.title() for n, name in enumerate(LISTS["months"][0], 1) for key in (n, f"{n:02}")
}
_MOST_TOLD_APART = 4
_MODIFIER = re.compile(r"\d\d?-[^\W\d]+")  # the "3-day" of a 3-day window


def refusal(result: Selection) -> str:
    """Why it is no evidence for anything."""
    values = [(column, each) for row in result.rows for column, each in enumerate(row) if each is not None]
    if not values:
        return "; ".join(["it finds nothing", *result.warnings])
    if all(_is_constant(column, each, result) for column, each in values) and any(each for _, each in values):
        return "it proves nothing, since its result does not depend on the data"
    if result.query.fudge:
        return (
            f"it proves nothing, since {result.query.fudge} is typed into it; leave such a step to a formula"
        )
    return ""


def _is_constant(column: int, value: Value, result: Selection) -> bool:
    if value == 0:  # among the counts of other rows, it is one too
        return all((column, row[column]) in result.constants for row in result.rows)
    is_typed = isinstance(value, int | float) and abs(value) > 12 and value in result.query.typed
    return is_typed or (column, value) in result.constants


def evidence(result: Selection) -> list[Mention]:
    """The figures of its cells that come from the data. The n-th row is at the place n, from 1."""
    headings = _headings(result)
    of_months = [bool(_OF_MONTHS.fullmatch(name)) for name in result.columns]
    texts = [each for each in result.query.typed if isinstance(each, str)]
    found = []
    for place, row in enumerate(result.rows, start=1):
        values = [_MONTHS.get(v, v) if is_month else v for v, is_month in zip(row, of_months, strict=True)]
        said = [words.plain(shown(each))[:1000] for each in values]
        labels = [n for n, each in enumerate(values) if isinstance(each, str) or headings[n].is_of_dates]
        names = tuple(
            frozenset(words.terms(said[n])) if n in labels else frozenset() for n in range(len(row))
        )
        # A month without its year goes by its word, since "May" in a list is not read as a date.
        times = mentions.times_of(m.figure for n in labels for m in _figures(said[n]) if not m.figure.is_own)
        for number, text in enumerate(said):
            typed = {digits for each in texts if each in text for digits in words.DIGITS.findall(each)}
            if _is_constant(number, row[number], result):
                continue
            cell = ["", f"in {text}" if number in labels else text]
            for each in cells.in_row(cell, [Heading(), headings[number]], Heading(), False, place):
                own = replace(each, row=names, times=frozenset() if number in labels else each.times | times)
                if number not in labels or typed.isdisjoint(words.DIGITS.findall(each.figure.text)):
                    found += [
                        replace(own, figure=figure)
                        for figure in _readings(each.figure, result.measures[number], result.query)
                    ]
    return found


def _headings(result: Selection) -> list[Heading]:
    return [cells.heading((name.replace("_", " ")[:200],), False) for name in result.columns]


def _readings(figure: Figure, measure: Measure, query: Query) -> Iterator[Figure]:
    """A result is a bare number. It may have the unit and scale of the column that it comes from."""
    if figure.kind == "year":
        yield figure
        figure = replace(figure, kind="amount")
    if not re.fullmatch(r"-?[\d.e+-]+", figure.text) or not figure.is_amount:
        yield figure
        return
    unit = {"": 1.0}
    for each in () if query.uses("*", "/") else measure.units:
        unit |= each
    scales = tuple(dict.fromkeys([*measure.scales, *figure.scales]))
    yield replace(figure, unit=unit, scales=scales, is_headed=scales != (1,), role="")
    percent = replace(figure, unit={"percent": 1, "points": 1}, scales=(1,), role="")
    if 100 in query.typed or (figure.unit.get("percent") and not measure.has_fractions):
        yield percent
    elif measure.has_fractions or query.uses("/", "avg"):
        yield replace(percent, value=float(f"{figure.value * 100:.12g}"))


def outcomes(
    claimed: Sequence[Mention], found: Sequence[Mention], result: Selection, *, is_worked: bool
) -> list[Finding]:
    """What the query compares with, and the span of its table's dates, may stand beside its result."""
    count = sum(each.figure.kind in ("amount", "label") for each in claimed)
    findings = [_in_result(each, 1 if each.is_cell else count, found, result) for each in claimed]
    gave = any(f.grade == "confirmed" and m.figure.is_amount for m, f in zip(claimed, findings, strict=True))
    gave = gave or is_worked
    conditions = _figures(" | ".join(each.strip("%*") for each in result.query.conditions))
    headings = _headings(result)
    limits = _figures(" | ".join([*result.about, *result.columns]).replace("_", " "))
    has_amounts = any(
        isinstance(value, int | float) and not heading.is_of_dates
        for row in result.rows
        for value, heading in zip(row, headings, strict=True)
    )
    is_dated = any(each.figure.times for each in conditions)
    for number, each in enumerate(claimed):
        figure = each.figure
        if findings[number].grade == "confirmed":
            continue
        if figure.is_amount:
            bare = replace(figure, unit={}, hedge="", noun="")
            is_known = (gave or not has_amounts) and any(has(other, bare) for other in conditions)
        else:
            known = [*conditions, *(() if is_dated and figure.times else limits)]
            is_known = any(has(other, figure) for other in known)
        if is_known:
            findings[number] = Finding("confirmed")
        elif _MODIFIER.fullmatch(figure.text) or (figure.is_own and (gave or not figure.is_amount)):
            findings[number] = Finding("own")
        elif not figure.is_amount or (figure.value == 0 and any(0 in row for row in result.rows)):
            findings[number] = Finding("unconfirmed")
    return findings


def _figures(text: str) -> list[Mention]:
    return mentions.in_sentence(words.plain(text))


def _in_result(claimed: Mention, among: int, found: Sequence[Mention], result: Selection) -> Finding:
    """`among` many amounts, code cannot tell which words go with which, and leaves that to the verifier."""
    figure, doubt = claimed.figure, None
    if figure.kind == "label" and figure.text[0].isdigit():  # "April 93.85" looks like a version
        figure = replace(figure, kind="amount", noun="")
    money = [each for own in result.measures for each in own.units if min(each).startswith("money")]
    for cell in (each for each in found if has(each, figure)):
        is_clear = among <= _MOST_TOLD_APART
        why = objections.conflict(claimed, cell if is_clear else replace(cell, times=frozenset()))
        if not why and is_clear and figure.is_amount and _is_misplaced(claimed, cell, found, among):
            why = "in that row and column"
        if figure.is_money and money and not any(each.keys() & figure.unit.keys() for each in money):
            why = "in that currency"
        if not why:
            return Finding("confirmed", cell)
        doubt = doubt or Finding("contradicted", cell, why)
    return doubt or Finding("absent")


def _is_misplaced(claimed: Mention, cell: Mention, found: Sequence[Mention], among: int) -> bool:
    """Whether its own clause names another row or column, and not this one."""
    said = claimed.words.union(*claimed.row[:1], *claimed.column) - set(words.terms(claimed.figure.text))

    def is_other(own: Words, other: Words) -> bool:
        return bool(own and other and other <= said and not own & said)

    def name(each: Mention) -> Words:
        return frozenset().union(*each.column)

    rows = {each.row for each in found}
    beside = {name(each) for each in found if each.place == cell.place and each.figure.is_amount}
    in_other_row = any(any(map(is_other, cell.row, row)) for row in rows)
    return in_other_row or (among < 2 and any(is_other(name(cell), other) for other in beside))

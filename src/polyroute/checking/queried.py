"""A sentence, held against the result of a query as against a table.

Small constants can still shift a result. Whether it is the right query is the verifier's judgement.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from polyroute.checking import objections
from polyroute.checking.outcomes import Finding
from polyroute.checking.passages import has
from polyroute.figures import cells, mentions, notation, words
from polyroute.figures.cells import Heading
from polyroute.figures.figure import Figure, Time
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
    found: list[Mention] = []
    for place, row in enumerate(result.rows, start=1):
        values = [_MONTHS.get(v, v) if is_month else v for v, is_month in zip(row, of_months, strict=True)]
        said = [words.plain(shown(each))[:1000] for each in values]
        labels = {
            n: said[n] for n, each in enumerate(values) if isinstance(each, str) or headings[n].is_of_dates
        }
        names, times = _named_by(labels, len(row))
        for number, text in enumerate(said):
            if _is_constant(number, row[number], result):
                continue
            for each in _in_cell(text, headings[number], times, result.query, is_label=number in labels):
                readings = _readings(each.figure, result.measures[number], result.query)
                found += (replace(each, figure=figure, row=names, place=place) for figure in readings)
    return found


def _named_by(labels: Mapping[int, str], width: int) -> tuple[tuple[Words, ...], frozenset[Time]]:
    """The words of a row's labels, by column, and their times."""
    names = tuple(frozenset(words.terms(labels.get(n, ""))) for n in range(width))
    # A month without its year goes by its word, since "May" in a list is not read as a date.
    dating = (each.figure for label in labels.values() for each in _figures(label) if not each.figure.is_own)
    return names, mentions.times_of(dating)


def _in_cell(
    text: str, heading: Heading, times: frozenset[Time], query: Query, *, is_label: bool
) -> list[Mention]:
    """Digits that the query typed into a label do not come from the data."""
    found = cells.in_row(["", f"in {text}" if is_label else text], [Heading(), heading], Heading(), False)
    if not is_label:
        return [replace(each, times=each.times | times) for each in found]
    texts = (each for each in query.typed if isinstance(each, str) and each in text)
    typed = {digits for each in texts for digits in words.DIGITS.findall(each)}
    own = (each for each in found if typed.isdisjoint(words.DIGITS.findall(each.figure.text)))
    return [replace(each, times=frozenset()) for each in own]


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
    if not query.uses("*", "/"):
        for each in measure.units:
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
    pairs = list(zip(claimed, findings, strict=True))
    gave = is_worked or any(own.grade == "confirmed" and each.figure.is_amount for each, own in pairs)
    return [
        own if own.grade == "confirmed" else _beside_result(each.figure, result, gave) or own
        for each, own in pairs
    ]


def _beside_result(figure: Figure, result: Selection, gave: bool) -> Finding | None:
    """For a figure that is not in the result. `gave`: one of the sentence's amounts comes from that."""
    if _is_condition(figure, result, gave):
        return Finding("confirmed")
    if _MODIFIER.fullmatch(figure.text) or (figure.is_own and (gave or not figure.is_amount)):
        return Finding("own")
    if not figure.is_amount or (figure.value == 0 and any(0 in row for row in result.rows)):
        return Finding("unconfirmed")
    return None


def _is_condition(figure: Figure, result: Selection, gave: bool) -> bool:
    known = _figures(" | ".join(each.strip("%*") for each in result.query.conditions))
    if figure.is_amount:
        if not gave and _has_amounts(result):
            return False
        figure = replace(figure, unit={}, hedge="", noun="")
    elif not (figure.times and any(each.figure.times for each in known)):
        known = known + _figures(" | ".join([*result.about, *result.columns]).replace("_", " "))
    return any(has(each, figure) for each in known)


def _has_amounts(result: Selection) -> bool:
    columns = [n for n, heading in enumerate(_headings(result)) if not heading.is_of_dates]
    return any(isinstance(row[n], int | float) for row in result.rows for n in columns)


@lru_cache(256)
def _figures(text: str) -> list[Mention]:
    return mentions.in_sentence(words.plain(text))


def _in_result(claimed: Mention, among: int, found: Sequence[Mention], result: Selection) -> Finding:
    """`among` many amounts, code cannot tell which words go with which, and leaves that to the verifier."""
    figure, doubt = claimed.figure, None
    if figure.kind == "label" and figure.text[0].isdigit():  # "April 93.85" looks like a version
        figure = replace(figure, kind="amount", noun="")
    money = [each for own in result.measures for each in own.units if notation.is_currency(each)]
    is_clear = among <= _MOST_TOLD_APART
    for cell in (each for each in found if has(each, figure)):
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

    rows = {each.row for each in found}
    beside = {each.column_words for each in found if each.place == cell.place and each.figure.is_amount}
    in_other_row = any(any(map(is_other, cell.row, row)) for row in rows)
    return in_other_row or (among < 2 and any(is_other(cell.column_words, other) for other in beside))

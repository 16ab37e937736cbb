"""A sentence, held against the result of a query as against a table."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from polyroute.checking import objections, rivals
from polyroute.checking.outcomes import Finding
from polyroute.checking.passages import has
from polyroute.figures import cells, mentions, words
from polyroute.figures.cells import Heading
from polyroute.figures.figure import Figure
from polyroute.figures.mentions import Mention
from polyroute.sources.queries.database import Selection, shown


def refusal(result: Selection) -> str:
    """Why it is no evidence for anything."""
    values = [(column, each) for row in result.rows for column, each in enumerate(row) if each is not None]
    if not values:
        return "it finds nothing"
    if result.query.fudge:
        return f"it proves nothing, since {result.query.fudge} is typed into its arithmetic"
    if all(_is_constant(column, each, result) for column, each in values) and any(each for _, each in values):
        return "it proves nothing, since its result does not depend on the data"
    return ""


def _is_constant(column: int, value: object, result: Selection) -> bool:
    is_typed = isinstance(value, int | float) and abs(value) > 12 and value in result.query.typed
    return is_typed or (column, value) in result.constants


def evidence(result: Selection) -> list[Mention]:
    """The figures of its cells that come from the data. The n-th row is at the place n, from 1."""
    columns = [cells.heading((name.replace("_", " ")[:200],), False) for name in result.columns]
    found = []
    for place, row in enumerate(result.rows, start=1):
        texts = [words.plain(shown(each))[:1000] for each in row]
        # A year that a query gives as text, as `strftime` does, dates its row.
        dated = [
            replace(c, is_of_dates=c.is_of_dates or isinstance(v, str))
            for c, v in zip(columns, row, strict=True)
        ]
        constant = {texts[n].lstrip("-") for n, each in enumerate(row) if _is_constant(n, each, result)}
        constant -= {texts[n].lstrip("-") for n, each in enumerate(row) if not _is_constant(n, each, result)}
        for each in cells.in_row(["", *texts], [Heading(), *dated], Heading(), False, place):
            typed = [text for text in result.query.typed if isinstance(text, str) and text in " ".join(texts)]
            if not any(each.figure.text.lstrip("-") in text for text in (*constant, *typed)):
                found += [replace(each, figure=figure) for figure in _readings(each.figure, result)]
    return found


def _readings(figure: Figure, result: Selection) -> Iterator[Figure]:
    """A result is a bare number. It may have the unit and scale of a column that the query read."""
    if figure.kind == "year":
        yield figure
        figure = replace(figure, kind="amount")
    if not re.fullmatch(r"-?[\d.e+-]+", figure.text) or not figure.is_amount:
        yield figure
        return
    query = result.query
    unit = {"": 1.0}
    for each in () if query.uses("*", "/") else result.units:
        unit |= each
    scales = tuple(dict.fromkeys([*result.scales, *figure.scales]))
    yield replace(figure, unit=unit, scales=scales, is_headed=scales != (1,), role="")
    if 100 in query.typed or (figure.unit.get("percent") and not result.has_fractions):
        yield replace(figure, unit={"percent": 1, "points": 1}, scales=(1,), role="")
    elif result.has_fractions or query.uses("/", "avg"):
        share = float(f"{figure.value * 100:.12g}")
        yield replace(figure, unit={"percent": 1, "points": 1}, value=share, scales=(1,), role="")


def outcomes(
    text: str, claimed: Sequence[Mention], found: Sequence[Mention], result: Selection
) -> list[Finding]:
    """What the query compares with, and the span of its table's dates, may stand beside its result."""
    terms = frozenset(words.terms(text))
    findings = [_in_result(each, found, terms, result) for each in claimed]
    gave = any(f.grade == "confirmed" and m.figure.is_amount for m, f in zip(claimed, findings, strict=True))
    conditions = _figures(" | ".join(each.strip("%*") for each in result.query.conditions))
    limits = _figures(" | ".join([*result.about, *result.columns]).replace("_", " "))
    is_dated = any(each.figure.times for each in conditions)
    for number, each in enumerate(claimed):
        figure = each.figure
        if findings[number].grade == "confirmed":
            continue
        if figure.is_amount:
            bare = replace(figure, unit={}, hedge="", noun="")
            is_known = (gave or figure.hedge) and any(has(other, bare) for other in conditions)
        else:
            known = [*conditions, *(() if is_dated and figure.times else limits)]
            is_known = any(has(other, figure) for other in known)
        if is_known:
            findings[number] = Finding("confirmed")
        elif figure.is_own and (gave or not figure.is_amount):
            findings[number] = Finding("own")
        elif not figure.is_amount or (figure.value == 0 and any(0 in row for row in result.rows)):
            findings[number] = Finding("unconfirmed")
    return findings


def _figures(text: str) -> list[Mention]:
    return mentions.in_sentence(words.plain(text))


def _in_result(
    claimed: Mention, found: Sequence[Mention], terms: frozenset[str], result: Selection
) -> Finding:
    figure, doubt = claimed.figure, None
    money = [each for each in result.units if min(each).startswith("money")]
    for cell in (each for each in found if has(each, figure)):
        why = objections.conflict(claimed, cell)
        if not why and figure.is_amount and rivals.is_misplaced(claimed, cell, found, terms):
            why = "in that row and column"
        if figure.is_money and money and not any(each.keys() & figure.unit.keys() for each in money):
            why = "in that currency"
        if not why:
            return Finding("confirmed", cell)
        doubt = doubt or Finding("contradicted", cell, why)
    return doubt or Finding("absent")

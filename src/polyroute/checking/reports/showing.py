"""Which of a page's sentences a reader is shown for a claim."""

import re
from collections.abc import Container, Sequence
from itertools import takewhile
from typing import NamedTuple

from polyroute.figures import match, notation, scan, words
from polyroute.figures.figure import Figure
from polyroute.figures.words import YEAR
from polyroute.sources import tables

_UNITS = re.compile(r"[%$€£¥]|[mb]illion")


def nearest(text: str, sentences: Sequence[str], most: int) -> list[str]:
    """The few that together have the most of a text's words and kinds of figure, in the page's order."""
    wanted, chosen = _features(text), set[str]()
    features = {each: _features(each) for each in sentences}
    while features and len(chosen) < most:
        best = max(features, key=lambda each: len(wanted & features[each]))
        added = wanted & features.pop(best)
        if chosen and len(added) < 3 and not any(term[0].isdigit() for term in added):
            break
        chosen.add(best)
        wanted -= added
    return [each for each in dict.fromkeys(sentences) if each in chosen]


def _features(text: str) -> set[str]:
    """A figure counts by its first two digits too, twice, since 48.3 million is the page's 48,312,000."""
    terms = words.terms(text)
    starts = {term.replace(".", "")[:2] for term in terms if term[0].isdigit() and not YEAR.fullmatch(term)}
    figures = {f"{start}{copy}" for start in starts for copy in "ab"} | ({"#"} if starts else set())
    return {*terms, *_UNITS.findall(text), *figures}


class PassageRow(NamedTuple):
    cells: list[tuple[str, bool]]
    """Each with whether it is marked. A line of prose has one."""
    is_quoted: bool


def laid_out(text: str, quoted: Container[str], said: str) -> list[tuple[bool, list[PassageRow]]]:
    """A passage as runs of prose and tables. Of a quoted row, the cells with what is `said` are marked."""
    lines = text.split("\n")
    stated = scan.figures(words.plain(said), notation.uses_decimal_comma(said))
    runs: list[tuple[bool, list[PassageRow]]] = []
    for number, line in enumerate(lines):
        cells = tables.cells_of(line)
        goes_on = line == "[…]" and runs and runs[-1][0] and " | " in "".join(lines[number + 1 : number + 2])
        is_row = len(cells) > 1 or bool(goes_on)
        if not runs or runs[-1][0] != is_row:
            runs.append((is_row, []))
        runs[-1][1].append(
            PassageRow([(c, line in quoted and _has(c, stated)) for c in cells], line in quoted)
        )
    for is_table, rows in runs:  # of a query's many rows, only those with a figure of the sentence stand out
        if (
            is_table
            and sum(row.is_quoted for row in rows) > 1
            and any(m for row in rows for _, m in row.cells)
        ):
            rows[:] = [row._replace(is_quoted=any(marked for _, marked in row.cells)) for row in rows]
    return runs


def _has(cell: str, stated: Sequence[Figure]) -> bool:
    """In whatever scale, since code has already checked that."""
    found = [each for comma in (False, True) for each in scan.figures(words.plain(cell[:60]), comma)]
    amounts = [each for each in stated if each.is_amount]
    if not amounts:
        return any(match.is_same(figure, each) for figure in stated for each in found)
    sizes = [each.value * scale for each in found if not each.days for scale in (1, 100, 1e-3, 1e-6, 1e-9)]
    return any(low <= size <= high for low, high in (each.interval() for each in amounts) for size in sizes)


def header_of(row: str, passage: str) -> str:
    """A table's row says little without its header. Any other line has none."""
    above = passage.partition(row)[0].splitlines() if " | " in row and row in passage else []
    rows = takewhile(lambda line: "|" in line or line == "[…]", reversed(above))
    return next((line for line in reversed(list(rows)) if "|" in line), "")

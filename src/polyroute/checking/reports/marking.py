"""A passage as a report shows it: prose and tables, with the cells that a sentence takes its figures from."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from polyroute.figures import match, notation, scan, words
from polyroute.figures.figure import Figure
from polyroute.sources import tables

_SCALES = (1, 100, 1e-3, 1e-6, 1e-9)
"""Code has already checked the scale, so here any will do."""


class PassageLine(NamedTuple):
    cells: list[tuple[str, bool]]
    """Each with whether it is marked. A line of prose has one."""
    is_quoted: bool


def laid_out(text: str, quoted: Container[str], said: str) -> Iterator[tuple[bool, list[PassageLine]]]:
    """Each run of lines, with whether it is a table. Of many quoted rows, those with a mark stand out."""
    lines = text.split("\n")
    is_row = [len(tables.cells_of(line)) > 1 for line in lines]
    for n in range(1, len(lines) - 1):
        is_row[n] |= lines[n] == "[…]" and is_row[n - 1] and is_row[n + 1]
    for is_table, run in groupby(zip(lines, is_row, strict=True), lambda each: each[1]):
        rows = [(tables.cells_of(line), line in quoted) for line, _ in run]
        marked = _marked([cells for cells, is_quoted in rows if is_quoted], said) if is_table else set()
        shown = []
        for cells, is_quoted in rows:
            own = [(cell, (tuple(cells), cell) in marked) for cell in cells]
            shown.append(PassageLine(own, any(mark for _, mark in own) if marked else is_quoted))
        yield is_table, shown


def used(result: str, said: str) -> str:
    """A query's header, and the rows that a sentence takes its figures from. A lone row is used."""
    header, *rows = result.split("\n")
    marked = {row for row, _ in _marked(list(map(tables.cells_of, rows)), said)}
    if len(rows) > 1:
        rows = [row for row in rows if tuple(tables.cells_of(row)) in marked]
    return "\n".join([header, *rows])


def _marked(rows: Sequence[Sequence[str]], said: str) -> set[tuple[tuple[str, ...], str]]:
    """Each figure marks the cell that is nearest to it, in the row that has most of the figures."""
    stated = scan.figures(words.plain(said), notation.uses_decimal_comma(said))
    fits = [
        [(miss, tuple(row), cell) for row in rows for cell in row for miss in _misses(figure, cell)]
        for figure in [each for each in stated if each.is_amount] or stated
    ]

    def rank(fit: tuple[float, tuple[str, ...], str]) -> tuple[int, float]:
        return -sum(any(row == fit[1] for _, row, _ in own) for own in fits), fit[0]

    return {min(own, key=rank)[1:] for own in fits if own}


def _misses(figure: Figure, cell: str) -> Iterator[float]:
    """By how much each reading of the cell that rounds to the figure differs from it."""
    low, high = figure.interval()
    for found in (each for comma in (False, True) for each in scan.figures(words.plain(cell[:60]), comma)):
        if not figure.is_amount and match.is_same(figure, found):
            yield 0
        elif figure.is_amount and not found.days:
            sizes = (found.value * scale for scale in _SCALES)
            yield from (abs(size - figure.value) for size in sizes if low <= size <= high)

"""Which rows of a table are totals. A label is not enough, since a firm may be called Total."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from polyroute.figures.lexicon import WORDS, either

WORD = re.compile(rf"(?<!\w){either(WORDS['totals'])}(?!\w)")
STEMS = [a for a in WORDS["totals"] if not any(b in a for b in WORDS["totals"] - {a})]
"""A text without any of these has no `WORD`, and they are quicker to look for."""
SUMS_UP = re.compile(rf"(?:all|overall|{either(WORDS['means'])})\b")
"""What else may label one of the last rows."""


def among(
    suspects: Mapping[int, Sequence[str]], columns: Sequence[Sequence[float]], first: int, last: int
) -> Iterator[int]:
    """`suspects` are rows in order, with their cells. The data runs from `first` to `last`."""
    votes: dict[int, list[bool]] = {row: [] for row in suspects}
    for column in columns:
        for row, adds_up in _in_column(suspects, column, first, last):
            votes[row].append(adds_up)
    for row, own in votes.items():
        # A row of totals may have a mean or a share. A lone one amid the data must leave no doubt.
        is_expected = row in (first, last) or len(suspects) > 1
        if any(own) and (is_expected or all(own)):
            yield row


def _in_column(
    suspects: Mapping[int, Sequence[str]], column: Sequence[float], first: int, last: int
) -> Iterator[tuple[int, bool]]:
    rows = list(suspects)
    data = [0 if row in suspects else each for row, each in enumerate(column)]
    sums, largest = [0, *accumulate(data)], max(map(abs, data))
    for before, row, after in zip([first - 1, *rows], rows, [*rows[1:], last + 1], strict=False):
        labels = [cell.lower().strip(":*") for cell in suspects[row]]
        is_bare, is_mean = any(map(WORD.fullmatch, labels)), labels[0] in WORDS["means"]
        fewest = 1 if len(rows) > 1 or (is_bare and row == last) else 2
        spans = ((first, row), (before + 1, row), (row + 1, after))
        expected = [sums[end] - sums[start] for start, end in spans if end - start >= fewest]
        if is_mean:
            expected = [sums[-1] / max(last + 1 - first - len(rows), 1)]
        if row == last and any(map(WORD.match, labels)):  # its parts may be rounded
            tolerance = 0.03
        else:
            tolerance = 0.005 if is_bare or is_mean else 1e-6
        adds_up = any(math.isclose(column[row], each, rel_tol=tolerance) for each in expected)
        if column[row]:
            yield row, adds_up or (is_bare and row == last and abs(column[row]) > largest)

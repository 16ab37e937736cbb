"""Finds the tables among a PDF's lines, by the gaps in them, and puts each cell under its column.

A PDF stores positions, not tables, so a cell that wraps or spans can land in the wrong row or column.
"""

import re
from collections.abc import Iterator, Sequence

from polyroute.sources.readers.blocks import TableBlock
from polyroute.sources.readers.pdf_lines import Line

# 3.  2.1  [4]  (a)  •
_LIST_MARKER = re.compile(r"\d{1,3}[.)]|\d+(?:\.\d+)+\.?|\[\d+\]|\(?[a-z][.)]|\W|\W?\d{1,3}\W")
_LONGEST_LABEL = 45

_Cell = tuple[str, float, float]


def with_tables(lines: Sequence[Line]) -> Iterator[Line | TableBlock]:
    at = 0
    while at < len(lines):
        end = at
        while end < len(lines) and (_is_row(lines[end]) or (end > at and _is_label(lines, end))):
            if end > at and _is_far(lines[end - 1], lines[end]):
                break
            end += 1
        if sum(map(_is_row, lines[at:end])) > 1:
            yield _grid(lines[at:end])
        else:
            yield from lines[at : max(end, at + 1)]
        at = max(end, at + 1)


def _is_row(line: Line) -> bool:
    return len(line.cells) > 2 or (len(line.cells) == 2 and not _LIST_MARKER.fullmatch(line.cells[0][0]))


def _is_label(lines: Sequence[Line], at: int) -> bool:
    """A short line between two rows names the rows below it, unless they start with a header."""
    following = lines[at + 1] if at + 1 < len(lines) else None
    if len(lines[at].text) > _LONGEST_LABEL or lines[at].text.endswith(".") or not following:
        return False
    values = " ".join(text for text, _, _ in following.cells[1:])
    return _is_row(following) and bool(re.search(r"\d", re.sub(r"\b(19|20)\d\d\b", "", values)))


def _is_far(above: Line, below: Line) -> bool:
    if above.page != below.page:
        return len(above.cells) != len(below.cells)
    return abs(above.box.bottom - below.box.bottom) > 3.5 * above.box.size


def _grid(lines: Sequence[Line]) -> TableBlock:
    rows = [_with_signs(line.cells or [(line.text, line.box.left, line.box.right)]) for line in lines]
    is_from_right = 2 * sum(row[0][1] > row[-1][1] for row in rows) > len(rows)
    rows = [sorted(row, key=lambda cell: cell[1], reverse=is_from_right) for row in rows]
    width = max(map(len, rows))
    whole = zip(*(row for row in rows if len(row) == width), strict=True)
    columns = [(min(cell[1] for cell in column), max(cell[2] for cell in column)) for column in whole]
    laid = [[cell[0] for cell in row] if len(row) == width else _placed(row, columns) for row in rows]
    return TableBlock(laid, 0, [f"p. {line.page}" for line in lines])


def _with_signs(cells: Sequence[_Cell]) -> list[_Cell]:
    """A currency sign is often set at its column's left edge, nearer to the figure before it."""
    joined: list[_Cell] = []
    sign = ""
    for text, left, right in cells:
        text, sign = sign + text, ""
        if found := re.search(r"^[$£¥€]$|(?<=[\d)] )[$£¥]$", text):
            text, sign = text[: found.start()].strip(), found[0]
        if text:
            joined.append((text, left, right))
    return joined or list(cells)


def _placed(row: Sequence[_Cell], columns: Sequence[tuple[float, float]]) -> list[str]:
    """Each cell goes to the column that it overlaps most, or is nearest to."""
    texts = [""] * len(columns)
    for text, left, right in row:
        overlaps = [min(right, end) - max(left, start) for start, end in columns]
        at = overlaps.index(max(overlaps))
        texts[at] = f"{texts[at]} {text}".strip()
    return texts

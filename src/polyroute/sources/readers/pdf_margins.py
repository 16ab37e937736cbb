"""Finds a PDF's running heads and page numbers: lines at a page's edge that other pages repeat."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from polyroute.sources.readers.pdf_lines import Line, Sheet

_DEEPEST = 3
_MARGIN = 0.12
_NOT_A_YEAR = re.compile(r"(?<!\d)(?!(?:19|20)\d\d)\d{1,5}")
_PAGE_NUMBER = re.compile(r"(?i)[-– ]*(?:page )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-– ]*")


def running_lines(sheets: Sequence[Sheet], usual_size: float) -> set[Line]:
    edges = [(sheet, edge) for sheet in sheets for edge in _edges(sheet)]
    found = set(_repeated(edges, len(sheets), usual_size))
    # A short chapter's head stands on one page only, but where the others stand.
    heights = Counter(round(line.box.bottom) for line in found)
    usual = {height for height, count in heights.items() if count >= max(3, len(sheets) / 2)}
    outermost = [edge[0] for sheet, edge in edges if len(edge) > 1 and _is_apart(edge[0], edge[1], sheet)]
    return found | {line for line in outermost if round(line.box.bottom) in usual}


def _repeated(edges: Sequence[tuple[Sheet, list[Line]]], count: int, usual_size: float) -> Iterator[Line]:
    """From each edge inwards, up to the first line that is its page's own. The PDF has `count` pages."""
    pages: dict[str, set[int]] = defaultdict(set)
    for line in (line for _, edge in edges for line in edge[:_DEEPEST]):
        for key in _keys(line):
            pages[key].add(line.page)
    for sheet, edge in edges:
        for line, inner in pairwise(edge):
            is_apart = _is_apart(line, inner, sheet)
            least = 2 if is_apart or count == 2 else max(3, count // 3)
            repeats = max(len(pages[key]) for key in _keys(line)) >= least
            is_heading = line.box.size > 1.15 * usual_size and len(pages[line.text]) < least
            is_content = is_heading or line.text[0] == "(" or (line.cells and inner.cells and not is_apart)
            if is_content or not (repeats or (is_apart and _PAGE_NUMBER.fullmatch(line.text))):
                break
            yield line


def _edges(sheet: Sheet) -> tuple[list[Line], list[Line]]:
    """The first lines from the top, and from the bottom."""
    lines = sorted(sheet.lines, key=lambda line: -line.box.bottom)
    return lines[: _DEEPEST + 1], lines[: -_DEEPEST - 2 : -1]


def _is_apart(line: Line, inner: Line, sheet: Sheet) -> bool:
    in_margin = not _MARGIN < line.box.bottom / (sheet.height or 1) < 1 - _MARGIN
    return in_margin and abs(line.box.bottom - inner.box.bottom) > 1.5 * line.box.size


def _keys(line: Line) -> Iterator[str]:
    """Two lines share a key if they are the same, but for one number that goes up with the page."""
    yield line.text
    if len(line.text) < 150 and not line.text.endswith("."):
        for number in _NOT_A_YEAR.finditer(line.text):
            yield f"{line.text[: number.start()]}\0{int(number[0]) - line.page}\0{line.text[number.end() :]}"

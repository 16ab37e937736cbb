"""CSV and its kin, as table rows: read as prose, `Leeds,120,450` would give the number 120,450."""

import csv
import io
import re
from collections import Counter

from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import Content, File, squeezed
from polyroute.sources.readers.grids import sheet_blocks
from polyroute.sources.readers.text import decoded

_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?(?:\r\n?|\n)')
_QUOTED = re.compile(r'"[^"]*"')
_FORMULA_TEXT = re.compile(r'="([^"]*)"')


def looks_like(head: str) -> bool:
    """Whether text of no stated type is CSV. Prose has a space after a comma, unless it is in a number."""
    lines = _lines(head)[:50]
    mark = _delimiter(head)
    rows = [line for line in lines if mark in line]
    if mark not in ",;" or len(rows) < 2 or len(lines) - len(rows) > min(3, len(rows) - 2):
        return bool(_DECLARED.match(head))
    is_even = len({line.count(mark) for line in rows[:-1] + rows[1:2]}) == 1
    return (
        is_even and bool(re.search(rf"(?<!\d){mark}\S|{mark}[^\s\d]", rows[0])) and f"{mark} " not in rows[0]
    )


def _lines(head: str) -> list[str]:
    return [line for line in _QUOTED.sub("x", head).splitlines() if line.strip()]


def _delimiter(head: str) -> str:
    """The one that gives most lines the same number of cells."""
    lines = _lines(head)

    def evenness(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    return max(_DELIMITERS, key=evenness)


def read(file: File) -> Content:
    text = decoded(file).rstrip("\x1a")
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    mark = declared[1] if declared else _delimiter(text[:20_000])
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True)
    rows: list[tuple[int, tuple[str, ...]]] = []
    last: list[str] = []
    try:
        for number, last in enumerate(reader, start=1):
            cells = [_FORMULA_TEXT.sub(r"\1", cell) if cell[:1] == "=" else squeezed(cell) for cell in last]
            if any(cells):
                rows.append((number, tuple(cells)))  # the garbage collector need not walk tuples again
    except csv.Error as error:
        raise Unreadable(
            f"line {reader.line_num} of the CSV cannot be read ({error}); check its quotes"
        ) from None
    if last and "\n" in last[-1].strip() and text.count('"') % 2:
        raise Unreadable(
            f"a quotation mark in row {rows[-1][0]} of the CSV is never closed; close or remove it"
        )
    return Content(list(sheet_blocks(rows)))

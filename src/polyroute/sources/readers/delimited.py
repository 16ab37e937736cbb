"""CSV and its kin, as table rows: read as prose, `Leeds,120,450` would give the number 120,450."""

import csv
import io
import re
from collections import Counter

from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import Content, File, Row, row_of, squeezed
from polyroute.sources.readers.grids import sheet_blocks
from polyroute.sources.readers.text import decoded

_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?(?:\r\n?|\n)')
# A quoted cell, which the end of a file's head may cut short.
_QUOTED = re.compile(r'"[^"]*"|(?<=[\t;,|\n])"[^"]*\Z')
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|.+")
_UNTIDY = re.compile(r"[^\S ]| (?:[ \0]|$)|(?:^|\0) ")
_FORMULA_TEXT = re.compile(r'="([^"]*)"')
# -2,5 %   € 1.234,50   1,250,000.75
_ONE_FIGURE = re.compile(r"[^\w,]*(?:\d[\d.\s]*,\d+(?:[eE][-+]?\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?)[^\d,]*")
_BARE_PAIRS = re.compile(r"(?:\s*-?\d+,\d+)++\s*")
# Figures that show D to be the decimal mark and G to group: 2.5, 0.125, 1,234.567, 1,250,000; but not 1.250
_SETTLING = r"(?<![\w.,])(?:[\dG]*D(?:\d\d?|\d{4,})|(?:0|[\dG]{4,})D\d{3}|\d+(?:G\d{3}){2,})(?![.,]?\d|\.)"
_DECIMAL_POINT = re.compile(_SETTLING.replace("D", r"\.").replace("G", ","))
_DECIMAL_COMMA = re.compile(_SETTLING.replace("D", ",").replace("G", r"\."))
_SETTLED = re.compile(f"{_DECIMAL_POINT.pattern}|{_DECIMAL_COMMA.pattern}")
_NEAR_ROWS = 10_000
"""How far below the first such figure one with the other mark is looked for."""
# The last value in a row of R's, unlike a header: 12.5, NA, TRUE; but not 2024
_VALUE = re.compile(r"(?!(?:19|20)\d\d$)-?\d[\d.,e+-]*|NA|TRUE|FALSE")

_Rows = list[tuple[int, Row]]


def looks_like(head: str) -> bool:
    """Whether text of no stated type is CSV. Prose has a space after a comma, unless it is in a number."""
    lines = _lines(head)[:50]
    mark = _delimiter(head)
    rows = [line for line in lines if mark in line]
    if mark not in ",;" or len(rows) < 2 or len(lines) - len(rows) > min(3, len(rows) - 2):
        return bool(_DECLARED.match(head))
    is_even = len({line.count(mark) for line in rows[:-1] + rows[1:2]}) == 1
    has_tight_mark = bool(re.search(rf"(?<!\d){mark}\S|{mark}[^\s\d]", rows[0]))
    return is_even and has_tight_mark and f"{mark} " not in rows[0]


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
    is_column = not declared and _is_one_column(text)
    rows = _rows(text, ";" if is_column else mark)
    decimal_comma, doubt = _style(text, is_column) if is_column or mark == ";" else (None, "")
    if mark == "," and _BARE_PAIRS.fullmatch(text):
        doubt = "it was read as two columns; if it is one with decimal commas, give it a header"
    warning = "; ".join(filter(None, (doubt, _align_header(rows, is_quoted=text.startswith('"')))))
    return Content(list(sheet_blocks(rows)), warning=warning, decimal_comma=decimal_comma)


def _is_one_column(text: str) -> bool:
    """Whether each comma is within a figure, below a header that has none."""
    lines = (line[0] for line in _LINE.finditer(text.lstrip()))
    if "," in _QUOTED.sub("", next(lines, "")) or re.search("[\t;|]", text):
        return False
    figures = (_ONE_FIGURE.fullmatch(line) for line in lines if "," in line)
    return bool(next(figures, None)) and all(figures)


def _style(text: str, is_column: bool) -> tuple[bool | None, str]:
    """Whether the comma is the decimal mark, in a file that commas do not divide; and a warning."""
    first = _SETTLED.search(text)
    near = "\n".join(text[first.start() :].split("\n", _NEAR_ROWS)[:_NEAR_ROWS]) if first else ""
    point, comma = _DECIMAL_POINT.search(near), _DECIMAL_COMMA.search(near)
    if point and comma:
        return None, f"it has both {point[0]} and {comma[0]}, so its decimal mark is not known"
    if is_column and not (point or comma):
        return None, "its commas may mark thousands or decimals; save it without marks for thousands"
    return (None if point else True), ""


def _rows(text: str, mark: str) -> _Rows:
    """Those that are not empty, with their numbers."""
    csv.field_size_limit(2**31 - 1)
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # StringIO takes four times that
    rows: _Rows = []
    odd = ('"', "  ", f" {mark}", " \n", " \r", *set("\t\v\f\x1c\x1d\x1e\x1f") - {mark})
    is_tidy = text.isascii() and not any(each in text for each in odd) and not text.endswith(" ")
    last: list[str] = []
    for number, last in enumerate(csv.reader(lines, delimiter=mark, skipinitialspace=True), start=1):
        row = row_of(last)
        if not is_tidy and ("=" in row.text or _UNTIDY.search(row.text)):
            cells = [_FORMULA_TEXT.sub(r"\1", cell) if cell[:1] == "=" else squeezed(cell) for cell in last]
            row = row_of(cells)
        if row.filled:
            rows.append((number, row))
    if last and "\n" in last[-1].strip() and text.count('"') % 2:
        raise Unreadable(
            f"a quotation mark in row {rows[-1][0]} of the CSV is never closed; close or remove it"
        )
    return rows


def _align_header(rows: _Rows, is_quoted: bool) -> str:
    """R gives the rows' names no header. Returns a warning, since another header may be the missing one."""
    top = next((at for at, (_, cells) in enumerate(rows) if len(cells) > 1), len(rows))
    if top + 1 >= len(rows) or rows[top + 1][0] > rows[top][0] + 1:
        return ""
    (number, header), body = rows[top], [cells for _, cells in rows[top + 1 :]]
    if any(len(cells) != len(header) + 1 for cells in body) or not any(cells[-1] for cells in body):
        return ""
    short = f"row {number} has one cell fewer than the rows below"
    if len({cells[0] for cells in body}) < len(body) or not (is_quoted or _VALUE.fullmatch(body[0][-1])):
        return f"{short}, so if it is their header, its names may be over the wrong columns"
    rows[top] = number, row_of(["", *header])
    return f"{short}, so the first column was read as the one without a header"

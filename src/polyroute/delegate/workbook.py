"""A batch's table as an Excel workbook. No cell is a formula. It was tried in LibreOffice, not in Excel."""

import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill

from polyroute.checking.answers import NUMBER
from polyroute.checking.claims import CheckedAnswer
from polyroute.figures import notation, words
from polyroute.formats.text import printable

_LONGEST, _CUT = 32_767, " [cut: a cell holds no more]"
_WIDEST, _MOST_LINES, _MOST_DIGITS = 50, 12, 15
_WRAPPED, _BOLD = Alignment(wrap_text=True, vertical="top"), Font("Calibri", 11, bold=True)
_FAILED, _HEAD = (PatternFill("solid", fgColor=colour) for colour in ("FFC7CE", "DDE3EA"))


def rendered(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    _add_sheet(book, "Answers", columns, ([row.get(name) for name in columns] for row in rows))
    quoted = [
        [row["path"], each.question, each.shown, each.status, each.locator, each.quoted, each.reason]
        for row in rows
        for each in row.values()
        if isinstance(each, CheckedAnswer)
    ]
    if quoted:
        _add_sheet(book, "Quotes", ["path", "question", "answer", "status", "place", "quote", "note"], quoted)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _add_sheet(book: Workbook, title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    sheet = book.create_sheet(title)
    for down, row in enumerate([columns, *rows], start=1):
        for across, value in enumerate(row, start=1):
            _fill(sheet.cell(down, across), value)
    for cell in sheet[1]:
        cell.font, cell.fill = _BOLD, _HEAD
    # A file has no "fit the text", so the sizes are reckoned.
    widths = []
    for head, *cells in sheet.columns:
        longest = max(min(_length(head), _WIDEST // 2), *map(_length, cells))
        widths.append(min(longest, _WIDEST) + 4)
        sheet.column_dimensions[head.column_letter].width = widths[-1]
    for down, cells in enumerate(sheet.rows, start=1):
        lines = max(1 + _length(cell) // (width - 3) for cell, width in zip(cells, widths, strict=True))
        sheet.row_dimensions[down].height = 15 * min(lines, _MOST_LINES) + 3
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True


def _length(cell: Any) -> int:
    """With room for a number's marks and currency."""
    return len(str(cell.value or "")) + (6 if isinstance(cell.value, float) else 0)


def _fill(cell: Any, value: Any) -> None:
    cell.alignment = _WRAPPED
    if isinstance(value, CheckedAnswer):
        if note := _note(value):
            cell.comment = Comment(_text(note), "polyroute", height=min(60 + len(note) // 2, 400), width=360)
        if value.status == "failed":
            cell.fill = _FAILED
        if isinstance(value.value, float):
            cell.number_format = _format(value.shown, value.value)
        value = _typed(value)
    if isinstance(value, dict | list) or (isinstance(value, int) and len(str(value)) > _MOST_DIGITS):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        value = _text(value) or None
    cell.value = value
    if isinstance(cell.value, str):
        cell.data_type = "s"
        cell.quotePrefix = cell.value.startswith(tuple("=+-@"))  # so it stays text once it is edited


def _typed(answer: CheckedAnswer) -> float | date | str:
    if not isinstance(answer.value, str):
        return answer.shown if answer.value is None else answer.value
    day = datetime.fromisoformat(answer.value)
    return day.date() if day.year >= 1900 else answer.shown  # Excel's calendar starts there


def _format(shown: str, value: float) -> str:
    """With the answer's currency or percent sign, and its decimals."""
    found = NUMBER.fullmatch(words.plain(shown))
    assert found
    before, digits, word, after = found.groups("")
    size = abs(value) * (100 if "%" in after else 1)
    readings = filter(None, (notation.value_of(digits, comma) for comma in (False, True)))
    step = next((step for read, step in readings if math.isclose(read, size)), None)
    if step:  # else the word is a scale, which the value holds
        after = word + after
    places = max(round(-math.log10(step or 1)), len(f"{size:.6f}".rstrip("0").partition(".")[2]))
    number = ("0" if shown.isdigit() else "#,##0") + f".{'0' * places}".rstrip(".")
    if "%" in after:
        return f"{number}%"
    before, after = (f'"{text}"' if text else "" for text in (before, after))
    return before + number + after


def _note(answer: CheckedAnswer) -> str:
    if answer.status != "quoted":
        lead = {"[failed]": "Failed", "": "Not found"}.get(answer.shown, "Not done")
        return f"{lead}: {answer.reason}." if answer.reason else ""
    lines = [answer.locator, f"“{answer.quoted}”"]
    whole = "\n".join(answer.sentences)
    if len(words.tokens(whole)) > len(words.tokens(answer.quoted)):
        lines.append(f"In full: {whole}")
    return "\n".join(filter(None, lines))


def _text(text: str) -> str:
    text = re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
    return text if len(text) <= _LONGEST else text[: _LONGEST - len(_CUT)] + _CUT

"""A batch's table as an Excel workbook. No cell is a formula."""

import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from polyroute.checking.claims import CheckedAnswer
from polyroute.figures import words
from polyroute.formats.text import printable

_LONGEST, _CUT = 32_767, " [cut: a cell holds no more]"
_WIDEST, _MOST_DIGITS = 50, 15
_WRAPPED, _BOLD = Alignment(wrap_text=True, vertical="top"), Font(bold=True)
_FAILED, _HEAD = (PatternFill("solid", fgColor=colour) for colour in ("FFC7CE", "DDE3EA"))
# What stands before the digits and after them, but for a sign, or a scale that the value holds
_AROUND = re.compile(r"[-+(]?([^\d+(-]*)-?[\d.,' ]*\d( ?[^\d)]*)\)?")


def rendered(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    _add_sheet(book, "Answers", columns, ([row.get(name) for name in columns] for row in rows))
    quoted = [
        [
            row["path"],
            each.question,
            each.shown,
            each.status,
            each.locator,
            "\n".join(each.quotes),
            each.reason,
        ]
        for row in rows
        for each in row.values()
        if isinstance(each, CheckedAnswer)
    ]
    if quoted:
        _add_sheet(book, "Quotes", ["path", "question", "answer", "status", "place", "quote", "note"], quoted)
    book.save(out := io.BytesIO())
    return out.getvalue()


def _add_sheet(book: Workbook, title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    sheet, widths = book.create_sheet(title), [min(len(name), _WIDEST // 2) for name in columns]
    for down, row in enumerate([columns, *rows], start=1):
        for across, value in enumerate(row):
            cell = sheet.cell(down, across + 1)
            _fill(cell, value)
            if down == 1:
                cell.font, cell.fill = _BOLD, _HEAD
            else:
                widths[across] = max(widths[across], len(str(cell.value or "")) + 5 * (cell.data_type == "n"))
    for across, width in enumerate(widths, start=1):
        sheet.column_dimensions[get_column_letter(across)].width = min(width + 3, _WIDEST)
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True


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
    cell.value = _text(value) or None if isinstance(value, str) else value
    if isinstance(cell.value, str):
        cell.data_type, cell.quotePrefix = "s", cell.value.startswith(tuple("=+-@"))  # also once it is edited


def _typed(answer: CheckedAnswer) -> float | date | str:
    if not isinstance(answer.value, str):
        return answer.shown if answer.value is None else answer.value
    day = datetime.fromisoformat(answer.value)
    return day.date() if day.year >= 1900 else answer.shown  # Excel's calendar starts there


def _format(shown: str, value: float) -> str:
    """With the answer's currency or percent sign, and its decimals."""
    is_percent = bool(re.search(r"(?i)%|per ?cent", shown))
    places = len(f"{value * (100 if is_percent else 1):.10f}".rstrip("0").partition(".")[2])
    places = max(places, 2) if re.search(r"[.,]\d\d(?!\d| ?[a-z])", shown) else places
    digits = ("0" if shown.isdigit() else "#,##0") + f".{'0' * places}".rstrip(".")
    if is_percent:
        return f"{digits}%"
    before, after = found.groups() if (found := _AROUND.fullmatch(words.plain(shown))) else ("", "")
    after = re.sub(r"(?i)^ ?(?:thousand|[mb]illion|[kmb]n?|mio\.?|mrd\.?)(?![a-z])", "", after)
    before, after = (f'"{each}"' if each.strip() else "" for each in (before, after.replace('"', "")))
    return before + digits + after


def _note(answer: CheckedAnswer) -> str:
    if answer.status != "quoted":
        lead = "Failed" if answer.shown == "[failed]" else "Not done" if answer.shown else "Not found"
        return f"{lead}: {answer.reason}." if answer.reason else ""
    lines = [answer.locator, *(f"“{each}”" for each in answer.quotes)]
    if len(words.tokens(whole := "\n".join(answer.sentences))) > len(words.tokens("\n".join(answer.quotes))):
        lines.append(f"In full: {whole}")
    return "\n".join(filter(None, lines))


def _text(text: str) -> str:
    text = re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
    return text if len(text) <= _LONGEST else text[: _LONGEST - len(_CUT)] + _CUT

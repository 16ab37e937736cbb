"""Excel workbooks: every visible sheet, with its values as it shows them."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import Block, Content, File, Paragraph, own, squeezed
from polyroute.sources.readers.cell_formats import shown
from polyroute.sources.readers.grids import check_size, sheet_blocks
from polyroute.sources.readers.package import Package

_MAX_CHARACTERS = 100_000_000
_NOT_CALCULATED = "(not calculated)"
_Rows = dict[int, tuple[str, ...]]


class _Cells(WorkSheetParser):
    """openpyxl's own stream of a sheet. Its public modes either hold every cell, or lose the merged ones."""

    uncalculated = 0

    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        is_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
        if cell["value"] is None and not is_empty_text and element.find(FORMULA_TAG) is not None:
            cell["value"] = _NOT_CALCULATED
            self.uncalculated += 1
        return cell


def read(file: File) -> Content:
    warnings.filterwarnings("ignore", module="openpyxl")  # of features that it would lose on saving
    package = Package(file.data)
    reader = _opened(package, file.data)
    book = reader.wb
    codes = [_code(book, style.numFmtId) for style in book._cell_styles]
    found: list[Block] = []
    uncalculated, room = 0, _MAX_CHARACTERS
    for sheet, part in reader.parser.find_sheets():
        if sheet.state in ("hidden", "veryHidden") or not part.Type.endswith("/worksheet"):
            continue
        with package.open(part.target) as stream:
            cells = _Cells(
                stream, reader.shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
            )
            rows, room = _rows(cells, codes, room)
        uncalculated += cells.uncalculated
        if rows:
            name = squeezed(own(sheet.name))
            _fill_merged(rows, _merged(cells))
            found += [Paragraph(name, name, heading=1), *sheet_blocks(sorted(rows.items()), name)]
    warning = (
        f"{uncalculated} of its formulas have no stored value; open it in a spreadsheet program and save it"
    )
    return Content(found, package.title(), warning=warning if uncalculated else "")


def _opened(package: Package, data: bytes) -> Any:
    """With its strings, styles and list of sheets read, but no sheet."""
    reader: Any = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    reader.archive = package
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    apply_stylesheet(package, reader.wb)
    return reader


def _code(book: Any, number: int) -> str:
    custom = number - BUILTIN_FORMATS_MAX_SIZE
    code: str = book._number_formats[custom] if custom >= 0 else BUILTIN_FORMATS.get(number, "General")
    return code.replace("_)_(", "_);_(")  # openpyxl's accounting format lacks its semicolons


def _rows(cells: Any, codes: list[str], room: int) -> tuple[_Rows, int]:
    """The rows that are not empty, by number; and how many characters may still be read."""
    rows: _Rows = {}
    for number, row in cells.parse():
        texts: list[str] = []
        for cell in row:
            if cell["value"] is None:
                continue
            style = cell["style_id"] or 0
            text = shown(cell["value"], codes[style] if style < len(codes) else "General")
            if text := squeezed(own(text.replace("_x000D_", " "))):
                texts += [""] * (cell["column"] - len(texts))
                texts[cell["column"] - 1] = text
        if texts:
            rows[number] = tuple(texts)
            room -= 3 * len(texts) + sum(map(len, texts))
        if room < 0:
            raise Unreadable(f"its text is past the limit of {_MAX_CHARACTERS:,} characters; split it")
        cells.row_dimensions.clear()
    return rows, room


def _merged(cells: Any) -> Iterator[Any]:
    for merged in cells.merged_cells.mergeCell if cells.merged_cells else ():
        yield range_boundaries(merged.ref)


def _fill_merged(rows: _Rows, ranges: Iterator[tuple[int, int, int, int]]) -> None:
    """A merged cell's value stands in all that it covers; but a title across the table stays one line."""
    width, last, size = max(map(len, rows.values())), max(rows), 0
    first = min(next(n for n, text in enumerate(row, 1) if text) for row in rows.values())
    for left, top, right, bottom in ranges:
        row = rows.get(top, ())
        text = row[left - 1] if left <= len(row) else ""
        if not text or (left <= first and right > left and len(row) - row.count("") == 1):
            continue
        right, bottom = min(right, width), min(bottom, last)
        check_size(size := size + (bottom - top + 1) * (right - left + 1) * (1 + len(text) // 20))
        for number in filter(rows.__contains__, range(top, bottom + 1)):
            before, after = rows[number][: left - 1], rows[number][right:]
            rows[number] = (*before, *[""] * (left - 1 - len(before)), *[text] * (right - left + 1), *after)

"""Excel workbooks: every visible sheet, with its values as it shows them."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import Content, File, Paragraph, Piece, Row, raised, row_of, squeezed
from polyroute.sources.readers.cell_formats import shown
from polyroute.sources.readers.grids import FULL, check_size, sheet_blocks
from polyroute.sources.readers.package import YES, Element, Package, attribute, is_on, tag, value
from polyroute.sources.readers.slides import Drawing

_MAIN = "xl/workbook.xml"
_MAX_CHARACTERS = 100_000_000
_MAX_STORED = 1_000_000
"""Each full value takes about 200 bytes of memory."""
_NOT_CALCULATED = "some of its formulas have no stored value; open it in a spreadsheet program and save it"
_ONLY_SHOWN = f"its rounded cells after the first {_MAX_STORED:,} are read only as they are shown; split it"
# openpyxl lacks the East Asian and Thai dates and times, and has two other formats wrong.
_CODES = dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 82)], "yyyy-mm-dd")
_CODES |= BUILTIN_FORMATS | {44: BUILTIN_FORMATS[44].replace("_)_(", "_);_("), 47: "mm:ss.0"}


class _Font(Struct, frozen=True):
    name: str = ""
    struck: bool = False
    raised: bool = False


_Text = str | list[tuple[str, _Font | None]]
"""Plain, or in runs. A run without a font has its cell's."""


def read(file: File) -> Content:
    package = Package(file.data)
    book, relations = _Book(package), package.relations(_MAIN)
    found: list[Piece] = []
    for sheet in package.xml(_MAIN).iterfind("{*}sheets/{*}sheet"):
        part, name = relations.get(attribute(sheet, "id")), squeezed(package.text(sheet.get("name")))
        if sheet.get("state", "visible") != "visible" or not part or part.kind != "worksheet":
            continue
        held = list(sheet_blocks(sorted(book.rows(part.target).items()), name))
        for drawing in package.parts(part.target, "drawing"):
            held += Drawing(package, drawing, f"{name}, text box", with_charts=False).blocks()
        if held:
            found += [Paragraph(name, name, heading=1), *held]
    return replace(package.content(found), decimal_comma=False if book.has_marked_numbers else None)


def _font(element: Element) -> _Font:
    name = value(element, "name") or value(element, "rFont")
    return _Font(name, is_on(element.find("{*}strike")), value(element, "vertAlign") == "superscript")


def _text(element: Element) -> _Text:
    runs = [
        (run.findtext("{*}t") or "", next(map(_font, run.iterchildren("{*}rPr")), None))
        for run in element.iterchildren("{*}r")
    ]
    return runs or element.findtext("{*}t") or ""


class _Book:
    """openpyxl's own reader knows no strict workbooks, and its stream loses fonts and merged cells."""

    def __init__(self, package: Package) -> None:
        self._package, self._room, self._rounded = package, _MAX_CHARACTERS, 0
        self.has_marked_numbers = False
        """Its own numbers are shown with a decimal point, whatever the language of its texts."""
        settings = package.xml(_MAIN).find("{*}workbookPr")
        self._from_1904 = settings is not None and settings.get("date1904") in YES
        parts = package.parts(_MAIN, "sharedStrings")
        self._strings = [_text(each) for part in parts for each in package.stream(part, "si")]
        self._styles: dict[str, tuple[str, _Font]] = {}
        for styles in map(package.xml, package.parts(_MAIN, "styles")):
            added = styles.iterfind("{*}numFmts/{*}numFmt")
            codes = _CODES | {int(each.get("numFmtId", "0")): each.get("formatCode", "") for each in added}
            fonts = dict(enumerate(map(_font, styles.iterfind("{*}fonts/{*}font"))))
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                code = codes.get(int(style.get("numFmtId", "0"))) or "General"
                self._styles[str(number)] = code, fonts.get(int(style.get("fontId", "0")), _Font())

    def rows(self, part: str) -> dict[int, Row]:
        """The rows that are not empty, by number."""
        rows: dict[int, Row] = {}
        number, merged = 0, []
        for element in self._package.stream(part, "row", "mergeCell"):
            if tag(element) == "mergeCell":
                merged.append(element.get("ref", ""))
                continue
            number = int(float(element.get("r") or number + 1))
            if texts := self._cells(element):
                rows[number] = row_of(texts)
        if rows and merged:
            _fill_merged(rows, map(range_boundaries, merged))
        return rows

    def _cells(self, row: Element) -> list[str]:
        texts: list[str] = []
        column = 0
        for cell in row.iterchildren("{*}c"):
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            if text := self._cell(cell):
                self._room -= len(text.partition(FULL)[0]) + 2 + max(column - len(texts), 0)
                texts += [""] * (column - len(texts))
                texts[column - 1] = text
            if self._room < 0:
                raise Unreadable(f"its text is past the limit of {_MAX_CHARACTERS:,} characters; split it")
        return texts

    def _cell(self, cell: Element) -> str:
        code, font = self._styles.get(cell.get("s", "0")) or ("General", _Font())
        kind, parts = cell.get("t", "n"), {tag(child): child for child in cell}
        stated = (parts["v"].text or "") if "v" in parts else ""
        if "is" in parts:
            return self._written(_text(parts["is"]), font)
        if not stated:
            if "f" not in parts or (kind == "str" and "v" in parts):
                return ""
            self._package.warn(_NOT_CALCULATED)
            return "(not calculated)"
        if kind == "s":
            return self._written(self._strings[int(stated)], font)
        if kind == "b":
            stated = "TRUE" if stated in YES else "FALSE"
        if kind != "n" or font.struck:
            return self._written(stated.removesuffix("T00:00:00") if kind == "d" else stated, font)
        return self._number(stated, code)

    def _number(self, stated: str, code: str) -> str:
        text = shown(int(stated) if stated.isdecimal() else float(stated), code, self._from_1904)
        self._rounded += FULL in text
        self.has_marked_numbers = self.has_marked_numbers or "." in text or "," in text
        if self._rounded <= _MAX_STORED:
            return text
        self._package.warn(_ONLY_SHOWN)
        return text.partition(FULL)[0]

    def _written(self, text: _Text, of_cell: _Font) -> str:
        if isinstance(text, str):
            return squeezed(self._run(text, of_cell))
        pieces = []
        for stated, own_font in text:
            font = own_font or of_cell
            words = self._run(stated, font)
            pieces.append(raised(words) if font.raised else words)
        return squeezed("".join(pieces))

    def _run(self, stated: str, font: _Font) -> str:
        return "" if font.struck else self._package.text(unescape(stated), font.name)


def _fill_merged(rows: dict[int, Row], ranges: Iterator[Any]) -> None:
    """A merged cell's value stands in all that it covers; but a title across the table stays one line."""
    width, last, size = max(map(len, rows.values())), max(rows), 0
    first = min(next(n for n, text in enumerate(row, 1) if text) for row in rows.values())
    for left, top, right, bottom in ranges:
        row = list(rows.get(top, ()))
        text = row[left - 1] if left <= len(row) else ""
        if not text or (left <= first and right > left and len(row) - row.count("") == 1):
            continue
        right, bottom = min(right, width), min(bottom, last)
        size += (bottom - top + 1) * (right - left + 1) * (1 + len(text) // 20)
        check_size(size)
        for number in filter(rows.__contains__, range(top, bottom + 1)):
            row = [*rows[number], *[""] * (right - len(rows[number]))]
            row[left - 1 : right] = [text] * (right - left + 1)
            rows[number] = row_of(row)

"""Word files, as they read with all tracked changes accepted."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from polyroute.sources.readers import blocks
from polyroute.sources.readers.blocks import Content, File, Paragraph, Piece, squeezed
from polyroute.sources.readers.charts import drawn
from polyroute.sources.readers.equations import equation
from polyroute.sources.readers.grids import Cell, grid_of, span
from polyroute.sources.readers.package import Element, Package, attribute, is_on, tag, target, value
from polyroute.sources.readers.symbols import FONTS, UNKNOWN
from polyroute.sources.readers.word_styles import Styles

_LEFT_OUT = frozenset(["del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "sectPr", "rt"])
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
# HYPERLINK "https://example.org/a" \l "part"
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:\\[hmn]\s+)*(?:"([^"]+)"|([^\s\\"]\S*))(?:.*\\l\s+"([^"]+)")?')
# SYMBOL 177 \f "Symbol"
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,5})\s.*?\\f\s+"?([^"\\]+)')
_UNREAD = {
    "altChunk": "a document that is inserted in it was not read; open it in Word and save it",
    "OLEObject": "an object that is embedded in it, such as a sheet or an old equation, was not read",
}
_LEAST_RISE = 2
"""In half points. Less only evens a line out."""


class _Field(Struct):
    code: str = ""
    showing: bool = False
    """Its code has ended, and its result has begun."""
    chosen: str = ""
    """What a form's box or list shows. Word draws it, and stores no result."""


def read(file: File) -> Content:
    package = Package(file.data)
    main = next(name for name in package.namelist() if re.fullmatch(r"word/document\d*\.xml", name))
    styles = Styles(
        *(next(map(package.xml, package.parts(main, kind)), None) for kind in ("styles", "numbering"))
    )
    labels: dict[tuple[str, str], str] = {}
    found = list(_Part(package, main, styles, labels).blocks(package.xml(main)))
    for kind in ("footnote", "endnote"):
        if not (name := next(iter(package.parts(main, f"{kind}s")), "")):
            continue
        part = _Part(package, name, styles, labels)
        notes = {attribute(note, "id"): note for note in package.xml(name)}
        cited = [(notes[id], label) for (its, id), label in labels.items() if its == kind and id in notes]
        for number, (note, label) in enumerate(cited, start=1):
            found.append(Paragraph(_joined(part.blocks(note)), f"{kind} {number}", note=label))
    margins = {
        _joined(_Part(package, name, styles, {}).blocks(package.xml(name))): kind
        for kind in ("header", "footer")
        for name in package.parts(main, kind)
    }
    found += [Paragraph(text, f"page {kind}", furniture=True) for text, kind in margins.items() if text]
    return package.content(found)


def _joined(found: Iterable[Piece]) -> str:
    return squeezed(" ".join(text for block in found for text in blocks.texts_of(block)))


def _field_target(code: str) -> str:
    found = _HYPERLINK.match(code)
    return _link_target(found[1] or found[2], found[3]) if found else ""


def _link_target(address: str, part: str | None) -> str:
    return f"{address}#{part}" if address and part else address


def _chosen(field: Element) -> str:
    if (box := field.find("{*}ffData/{*}checkBox")) is not None:
        states = box.findall("{*}checked") or box.findall("{*}default")
        return " ☒ " if any(map(is_on, states)) else " ☐ "
    entries = [attribute(each, "val") for each in field.iterfind("{*}ffData/{*}ddList/{*}listEntry")]
    at = int(value(field, "ffData/ddList/result") or value(field, "ffData/ddList/default") or 0)
    return "".join(entries[at : at + 1])


def _children(parent: Element, name: str) -> Iterator[Element]:
    """Also those that a content control or a tracked insertion wraps."""
    for child in parent:
        if tag(child) == name:
            yield child
        elif tag(child) in ("sdt", "sdtContent", "customXml", "ins"):
            yield from _children(child, name)


def _inner_tables(content: Iterable[Piece], row: str, column: str) -> list[Piece]:
    """A cell's tables follow the outer table, under the names of their row and column."""
    tables = [block for block in content if not isinstance(block, Paragraph)]
    names = dict.fromkeys(filter(None, (row, column)))
    return [Paragraph(", ".join(names)), *tables] if tables else []


class _Part:
    def __init__(
        self, package: Package, name: str, styles: Styles, labels: dict[tuple[str, str], str]
    ) -> None:
        self._package, self._styles, self._labels = package, styles, labels
        self._relations = package.relations(name)
        self._fields: list[_Field] = []
        self._baselines: dict[Element, int] = {}

    def blocks(self, parent: Element) -> Iterator[Piece]:
        carried = ""
        for child in parent:
            name = tag(child)
            if name == "p":
                floating: list[Piece] = []
                text = carried + self._inline(child, "", floating)
                # A paragraph whose end was deleted runs on into the next.
                runs_on = child.find("{*}pPr/{*}rPr/{*}del") is not None
                carried = text if runs_on else ""
                settings = self._styles.settings(child)
                marker, depth = ("", 0) if runs_on else self._styles.marker(settings)
                if not runs_on and text.replace(blocks.PICTURE, "").strip():
                    yield Paragraph(squeezed(text), "", self._styles.heading(settings), marker, depth)
                yield from floating
            elif name == "tbl":
                yield from self._table(child)
            elif name in _UNREAD:
                self._package.warn(_UNREAD[name])
            elif name not in _LEFT_OUT:
                yield from self.blocks(child)
        if carried.strip():
            yield Paragraph(squeezed(carried))

    def _inline(self, parent: Element, url: str, floating: list[Piece]) -> str:
        """The text within an element. Text boxes and charts that are anchored in it go to `floating`."""
        pieces = []
        for child in parent:
            name = tag(child)
            if name == "r":
                pieces.append(self._run(child, url, floating))
            elif name == "hyperlink":
                address = _link_target(target(self._relations, child), attribute(child, "anchor"))
                pieces.append(self._inline(child, address, floating))
            elif name == "fldSimple":
                pieces.append(self._simple_field(child, url, floating))
            elif name == "txbxContent":
                floating += self.blocks(child)
            elif name == "inline" and child.find("{*}graphic/{*}graphicData/{*}pic") is not None:
                pieces.append(blocks.PICTURE)
            elif name in ("chart", "relIds"):
                floating += drawn(self._package, self._relations, child)
            elif name in ("oMath", "oMathPara"):
                text = equation(child, partial(self._run, url=url, floating=floating))
                pieces.append(f" {text}" if text[:1].isdigit() and "".join(pieces)[-1:].isdigit() else text)
            elif name in _UNREAD:
                self._package.warn(_UNREAD[name])
            elif name not in _LEFT_OUT:
                pieces.append(self._inline(child, url, floating))
        return "".join(pieces)

    def _simple_field(self, field: Element, url: str, floating: list[Piece]) -> str:
        code = attribute(field, "instr")
        if code.split()[:1] != ["NOTEREF"]:
            return self._inline(field, _field_target(code) or url, floating)
        number = "".join(each.text or "" for each in field.iter("{*}t"))
        return blocks.note_mark(number) if number in self._labels.values() else blocks.raised(number)

    def _run(self, run: Element, url: str, floating: list[Piece]) -> str:
        paragraph = next(run.iterancestors("{*}p"), run)
        settings = self._styles.settings(paragraph) | self._styles.settings(run)
        text = notes = ""
        for child in run:
            name = tag(child)
            if name in ("fldChar", "instrText"):
                text += self._follow_field(child)
            elif name in ("footnoteReference", "endnoteReference"):
                key = (name.removesuffix("Reference"), attribute(child, "id"))
                notes += blocks.note_mark(self._labels.setdefault(key, str(len(self._labels) + 1)))
            elif name not in ("t", "sym", "rPr", *_CHARACTERS):
                text += self._inline(child, url, floating)
            elif name == "rPr" or not all(field.showing for field in self._fields):
                continue
            elif name == "sym":
                text += self._symbol(int(attribute(child, "char") or "0", 16), attribute(child, "font"))
            else:
                fonts = settings.get("ascii", ""), settings.get("hAnsi", "")
                text += _CHARACTERS.get(name) or self._package.text(child.text, *fonts)
        if any(settings.get(each) in ("1", "true", "on") for each in ("strike", "dstrike", "vanish")):
            return ""
        url = url or next(filter(None, (_field_target(field.code) for field in self._fields)), "")
        text = blocks.link(text, url)
        is_lifted = "position" in settings and self._rise(run) - self._baseline(paragraph) >= _LEAST_RISE
        is_raised = is_lifted or settings.get("vertAlign") == "superscript"
        return (blocks.raised(text) if is_raised else text) + notes

    def _rise(self, run: Element) -> int:
        return span(self._styles.settings(run).get("position"))

    def _baseline(self, paragraph: Element) -> int:
        """Text is raised only if it stands above other text: a cell's only figure is no reference mark."""
        if paragraph not in self._baselines:
            runs = (run for run in paragraph.iter("{*}r") if (run.findtext("{*}t") or "").strip())
            self._baselines[paragraph] = min(map(self._rise, runs), default=0)
        return self._baselines[paragraph]

    def _symbol(self, code: int, font: str) -> str:
        is_plain = font.lower() in FONTS or 0xFF < code < 0xD800
        return self._package.text(chr(code) if is_plain else UNKNOWN, font)

    def _follow_field(self, element: Element) -> str:
        """At a field's end, what it shows without a stored result."""
        step = attribute(element, "fldCharType")
        if step == "begin":
            self._fields = [*self._fields[-20:], _Field(chosen=_chosen(element))]
        elif self._fields and step == "end":
            field = self._fields.pop()
            if symbol := _SYMBOL.match(field.code):
                return self._symbol(int(symbol[1]), symbol[2].strip())
            return self._package.text(field.chosen)
        elif self._fields:
            field = self._fields[-1]
            field.code += element.text or ""
            field.showing = step == "separate" and not field.chosen and not _SYMBOL.match(field.code)
        return ""

    def _table(self, table: Element) -> Iterator[Piece]:
        rows: list[list[Cell]] = []
        held: list[Piece] = []
        above: dict[int, tuple[list[Cell], int]] = {}
        inner: list[Piece] = []
        heads: dict[int, str] = {}
        headers, has_plain_row = 0, False
        for row in (each for each in _children(table, "tr") if each.find("{*}trPr/{*}del") is None):
            column = int(value(row, "trPr/gridBefore") or 0)
            cells = [Cell("", column)] if column else []
            inner_before = len(inner)
            for cell in _children(row, "tc"):
                across, merge = span(value(cell, "tcPr/gridSpan")), cell.find("{*}tcPr/{*}vMerge")
                if merge is not None and attribute(merge, "val") != "restart" and column in above:
                    its_row, at = above[column]
                    its_row[at] = replace(its_row[at], down=its_row[at].down + 1)
                else:
                    content = list(self.blocks(cell))
                    held += content
                    above[column] = (cells, len(cells))
                    cells.append(Cell(_joined(b for b in content if isinstance(b, Paragraph)), across))
                    head = heads.setdefault(column, cells[-1].text)
                    inner += _inner_tables(content, cells[0].text, head)
                column += across
            if headers == len(rows) and is_on(row.find("{*}trPr/{*}tblHeader")):
                headers += 1
            has_plain_row |= len(inner) == inner_before and sum(bool(cell.text) for cell in cells) > 1
            rows.append(cells)
        grid = grid_of(rows, headers)
        is_layout = (inner and not has_plain_row) or not grid.rows or len(grid.rows[0]) < 2
        yield from held if is_layout else [grid, *inner]

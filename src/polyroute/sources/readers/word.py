"""Word files, as they read with all tracked changes accepted."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from polyroute.sources.readers import blocks
from polyroute.sources.readers.blocks import Block, Content, File, Paragraph, own, squeezed
from polyroute.sources.readers.grids import Cell, grid_of, span
from polyroute.sources.readers.package import Element, Package, attribute, tag, target
from polyroute.sources.readers.word_styles import Styles, is_on, value

_LEFT_OUT = frozenset(["del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "sectPr", "rt"])
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
# HYPERLINK "https://example.org/a" \l "part"
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+(?:\\[hmn]\s+)*(?:"([^"]+)"|([^\s\\"]\S*))(?:.*\\l\s+"([^"]+)")?')


class _Field(Struct):
    code: str = ""
    showing: bool = False
    """Its code has ended, and its result has begun."""


def read(file: File) -> Content:
    package = Package(file.data)
    main = next(name for name in package.namelist() if re.fullmatch(r"word/document\d*\.xml", name))
    related = [each for each in package.relations(main).values() if package.has(each.target)]
    parts = {each.kind: each.target for each in related}
    styles = Styles(
        *(package.xml(parts[kind]) if kind in parts else None for kind in ("styles", "numbering"))
    )
    labels: dict[tuple[str, str], str] = {}
    found = list(_Part(package, main, styles, labels).blocks(package.xml(main)))
    for kind in (each for each in ("footnote", "endnote") if f"{each}s" in parts):
        part = _Part(package, parts[f"{kind}s"], styles, labels)
        notes = {attribute(note, "id"): note for note in package.xml(parts[f"{kind}s"])}
        cited = [(notes[id], label) for (its, id), label in labels.items() if its == kind and id in notes]
        for number, (note, label) in enumerate(cited, start=1):
            found.append(Paragraph(_joined(part.blocks(note)), f"{kind} {number}", note=label))
    margins = {
        _joined(_Part(package, each.target, styles, {}).blocks(package.xml(each.target))): each.kind
        for each in related
        if each.kind in ("header", "footer")
    }
    found += [Paragraph(text, f"page {kind}", furniture=True) for text, kind in margins.items()]
    return Content(found, package.title())


def _joined(found: Iterator[Block]) -> str:
    texts = ([b.text] if isinstance(b, Paragraph) else [c for row in b.rows for c in row] for b in found)
    return squeezed(" ".join(text for each in texts for text in each))


def _field_target(code: str) -> str:
    found = _HYPERLINK.match(code)
    return (found[1] or found[2]) + (f"#{found[3]}" if found[3] else "") if found else ""


def _children(parent: Element, name: str) -> Iterator[Element]:
    """Also those that a content control or a tracked insertion wraps."""
    for child in parent:
        if tag(child) == name:
            yield child
        elif tag(child) in ("sdt", "sdtContent", "customXml", "ins"):
            yield from _children(child, name)


class _Part:
    def __init__(
        self, package: Package, name: str, styles: Styles, labels: dict[tuple[str, str], str]
    ) -> None:
        self._package, self._styles, self._labels = package, styles, labels
        self._relations = package.relations(name)
        self._fields: list[_Field] = []

    def blocks(self, parent: Element) -> Iterator[Block]:
        carried = ""
        for child in parent:
            name = tag(child)
            if name == "p":
                floating: list[Block] = []
                text = carried + self._inline(child, "", floating)
                # A paragraph whose end was deleted runs on into the next.
                runs_on = child.find("{*}pPr/{*}rPr/{*}del") is not None
                carried = text if runs_on else ""
                marker, depth = ("", 0) if runs_on else self._styles.marker(child)
                if not runs_on and text.replace(blocks.PICTURE, "").strip():
                    yield Paragraph(squeezed(text), "", self._styles.heading(child), marker, depth)
                yield from floating
            elif name == "tbl":
                yield from self._table(child)
            elif name not in _LEFT_OUT:
                yield from self.blocks(child)
        if carried.strip():
            yield Paragraph(squeezed(carried))

    def _inline(self, parent: Element, url: str, floating: list[Block]) -> str:
        """The text within an element. Text boxes and charts that are anchored in it go to `floating`."""
        pieces = []
        for child in parent:
            name = tag(child)
            if name == "r":
                pieces.append(self._run(child, url, floating))
            elif name == "hyperlink":
                address, part = target(self._relations, child), attribute(child, "anchor")
                pieces.append(
                    self._inline(child, f"{address}#{part}" if address and part else address, floating)
                )
            elif name == "fldSimple":
                pieces.append(self._inline(child, _field_target(attribute(child, "instr")) or url, floating))
            elif name == "txbxContent":
                floating += self.blocks(child)
            elif name == "inline" and child.find("{*}graphic/{*}graphicData/{*}pic") is not None:
                pieces.append(blocks.PICTURE)
            elif name in ("chart", "relIds"):
                from polyroute.sources.readers.charts import drawn

                floating += drawn(self._package, self._relations, child)
            elif name not in _LEFT_OUT:
                is_formula_part = name in ("sup", "den")  # its digits must not join those before it
                pieces += [
                    {"sup": "^", "den": "/"}[name] if is_formula_part else "",
                    self._inline(child, url, floating),
                ]
        return "".join(pieces)

    def _run(self, run: Element, url: str, floating: list[Block]) -> str:
        text = notes = ""
        style = None
        for child in run:
            name = tag(child)
            if name == "rPr":
                style = child
            elif name in ("fldChar", "instrText"):
                self._follow_field(child)
            elif name == "t" or name in _CHARACTERS:
                if all(field.showing for field in self._fields):
                    text += _CHARACTERS.get(name) or own(child.text or "")
            elif name in ("footnoteReference", "endnoteReference"):
                key = (name.removesuffix("Reference"), attribute(child, "id"))
                notes += blocks.note_mark(self._labels.setdefault(key, str(len(self._labels) + 1)))
            else:
                text += self._inline(child, url, floating)
        url = url or next(filter(None, (_field_target(field.code) for field in self._fields)), "")
        text = blocks.link(text, url)
        if style is None:
            return text + notes
        if any(is_on(each) for each in style if tag(each) in ("strike", "dstrike", "vanish")):
            return ""
        position = value(style, "vertAlign") or self._styles.inherited(
            value(style, "rStyle"), "rPr/vertAlign"
        )
        return (blocks.raised(text) if position == "superscript" else text) + notes

    def _follow_field(self, element: Element) -> None:
        step = attribute(element, "fldCharType")
        if step == "begin":
            self._fields = [*self._fields[-20:], _Field()]
        elif self._fields and step == "end":
            self._fields.pop()
        elif self._fields:
            self._fields[-1].showing = step == "separate"
            self._fields[-1].code += element.text or ""

    def _table(self, table: Element) -> Iterator[Block]:
        rows: list[list[Cell]] = []
        held: list[Block] = []
        above: dict[int, tuple[list[Cell], int]] = {}
        headers = 0
        for row in (each for each in _children(table, "tr") if each.find("{*}trPr/{*}del") is None):
            column = int(value(row, "trPr/gridBefore") or 0)
            cells = [Cell("", column)] if column else []
            for cell in _children(row, "tc"):
                across, merge = span(value(cell, "tcPr/gridSpan")), cell.find("{*}tcPr/{*}vMerge")
                if merge is not None and attribute(merge, "val") != "restart" and column in above:
                    its_row, at = above[column]
                    its_row[at] = replace(its_row[at], down=its_row[at].down + 1)
                else:
                    content = list(self.blocks(cell))
                    held += content
                    above[column] = (cells, len(cells))
                    cells.append(Cell(_joined(iter(content)), across))
                column += across
            headers += headers == len(rows) and is_on(row.find("{*}trPr/{*}tblHeader"))
            rows.append(cells)
        grid = grid_of(rows, headers)
        is_layout = (
            any(not isinstance(block, Paragraph) for block in held) or not grid.rows or len(grid.rows[0]) < 2
        )
        yield from held if is_layout else [grid]

"""PowerPoint files: each slide's text, tables, charts and notes."""

from collections.abc import Iterator

from polyroute.sources.readers import blocks
from polyroute.sources.readers.blocks import Content, File, Paragraph, Piece, squeezed
from polyroute.sources.readers.charts import drawn
from polyroute.sources.readers.equations import equation
from polyroute.sources.readers.grids import Cell, grid_of, span
from polyroute.sources.readers.package import YES, Element, Package, tag, target

_MAIN = "ppt/presentation.xml"


def read(file: File) -> Content:
    package = Package(file.data)
    relations = package.relations(_MAIN)
    found: list[Piece] = []
    for number, listed in enumerate(package.xml(_MAIN).iterfind("{*}sldIdLst/{*}sldId"), start=1):
        part = target(relations, listed)
        slide = Drawing(package, part, f"slide {number}")
        if slide.root.get("show", "1") not in YES:
            package.warn(f"slide {number} is hidden, and was left out")
            continue
        found += slide.blocks()
        for notes in package.parts(part, "notesSlide"):
            found += Drawing(package, notes, f"slide {number}, notes").blocks()
    return package.content(found)


class Drawing:
    """The shapes of a slide, or those that lie on a workbook's sheet."""

    def __init__(self, package: Package, part: str, place: str, with_charts: bool = True) -> None:
        self._package, self._place, self._with_charts = package, place, with_charts
        self.root, self._relations = package.xml(part), package.relations(part)

    def blocks(self) -> list[Piece]:
        """The title comes first, wherever it was drawn."""
        found = self._shapes(self.root)
        return sorted(found, key=lambda block: not (isinstance(block, Paragraph) and block.heading))

    def _shapes(self, parent: Element) -> Iterator[Piece]:
        for child in parent:
            name = tag(child)
            if name == "sp":
                yield from self._text_box(child)
            elif name == "tbl":
                yield self._table(child)
            elif name == "relIds" or (name == "chart" and self._with_charts):
                yield from drawn(self._package, self._relations, child, self._place)
            elif name != "Fallback":
                yield from self._shapes(child)

    def _text_box(self, shape: Element) -> Iterator[Paragraph]:
        holder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
        role = "" if holder is None else holder.get("type", "")
        if role in ("sldNum", "sldImg"):
            return
        count = 0
        for paragraph in shape.iterfind("{*}txBody/{*}p"):
            if text := self._text(paragraph):
                numbered = paragraph.find("{*}pPr/{*}buAutoNum")
                count = 0 if numbered is None else max(count + 1, span(numbered.get("startAt")))
                heading = 2 if role in ("title", "ctrTitle") else 0
                marker = f"{count}." if count else ""
                yield Paragraph(text, self._place, heading, marker, furniture=role in ("ftr", "hdr", "dt"))

    def _text(self, paragraph: Element) -> str:
        return squeezed("".join(map(self._run, paragraph)))

    def _run(self, run: Element) -> str:
        if tag(run) == "m":
            return equation(run, self._run)
        text = " " if tag(run) == "br" else run.findtext("{*}t") or ""
        if (style := run.find("{*}rPr")) is None:
            return self._package.text(text)
        if style.get("strike", "noStrike") != "noStrike":
            return ""
        fonts = {tag(each): each.get("typeface", "") for each in style}
        text = self._package.text(text, fonts.get("latin", ""), fonts.get("sym", ""))
        url = target(self._relations, style.find("{*}hlinkClick"))
        text = blocks.link(text, "" if self._package.has(url) else url)
        return blocks.raised(text) if style.get("baseline", "0")[:1] not in "0-" else text

    def _table(self, table: Element) -> Piece:
        rows = [list(self._cells(row)) for row in table.iterfind("{*}tr")]
        style, headers = table.find("{*}tblPr"), 0
        if rows and style is not None and style.get("firstRow") in YES:
            headers = max((cell.down for cell in rows[0]), default=1)
        return grid_of(rows, headers, self._place)

    def _cells(self, row: Element) -> Iterator[Cell]:
        for cell in row.iterfind("{*}tc"):
            if cell.get("hMerge") not in YES and cell.get("vMerge") not in YES:
                text = squeezed(" ".join(map(self._text, cell.iterfind(".//{*}p"))))
                yield Cell(text, span(cell.get("gridSpan")), span(cell.get("rowSpan")))

"""PowerPoint files: each slide's text, tables, charts and notes."""

from collections.abc import Iterator

from polyroute.sources.readers import blocks
from polyroute.sources.readers.blocks import Block, Content, File, Paragraph, own, squeezed
from polyroute.sources.readers.charts import drawn
from polyroute.sources.readers.grids import Cell, grid_of, span
from polyroute.sources.readers.package import Element, Package, tag, target

_MAIN = "ppt/presentation.xml"
_YES = ("1", "true")


def read(file: File) -> Content:
    package = Package(file.data)
    relations = package.relations(_MAIN)
    found: list[Block] = []
    for number, listed in enumerate(package.xml(_MAIN).iterfind("{*}sldIdLst/{*}sldId"), start=1):
        slide = _Slide(package, target(relations, listed), f"slide {number}")
        found += slide.blocks()
        for notes in (each for each in slide.relations.values() if each.kind == "notesSlide"):
            found += _Slide(package, notes.target, f"slide {number}, notes").blocks()
    return Content(found, package.title())


class _Slide:
    def __init__(self, package: Package, part: str, place: str) -> None:
        self._package, self._part, self._place = package, part, place
        self.relations = package.relations(part)

    def blocks(self) -> list[Block]:
        """The title comes first, wherever it was drawn."""
        found = list(self._shapes(self._package.xml(self._part)))
        return sorted(found, key=lambda block: not (isinstance(block, Paragraph) and block.heading))

    def _shapes(self, parent: Element) -> Iterator[Block]:
        for child in parent:
            name = tag(child)
            if name == "sp":
                yield from self._text_box(child)
            elif name == "tbl":
                yield self._table(child)
            elif name in ("chart", "relIds"):
                yield from drawn(self._package, self.relations, child, self._place)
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
                is_furniture = role in ("ftr", "hdr", "dt")
                yield Paragraph(
                    text, self._place, heading, f"{count}." if count else "", furniture=is_furniture
                )

    def _text(self, paragraph: Element) -> str:
        pieces = []
        for run in paragraph:
            text = " " if tag(run) == "br" else own(run.findtext("{*}t") or "")
            if (style := run.find("{*}rPr")) is not None:
                if style.get("strike", "noStrike") != "noStrike":
                    continue
                url = target(self.relations, style.find("{*}hlinkClick"))
                text = blocks.link(text, "" if self._package.has(url) else url)
                text = blocks.raised(text) if style.get("baseline", "0")[:1] not in "0-" else text
            pieces.append(text)
        return squeezed("".join(pieces))

    def _table(self, table: Element) -> Block:
        rows = [
            [
                Cell(
                    squeezed(" ".join(map(self._text, cell.iterfind(".//{*}p")))),
                    span(cell.get("gridSpan")),
                    span(cell.get("rowSpan")),
                )
                for cell in row.iterfind("{*}tc")
                if cell.get("hMerge") not in _YES and cell.get("vMerge") not in _YES
            ]
            for row in table.iterfind("{*}tr")
        ]
        style = table.find("{*}tblPr")
        has_header = bool(rows) and style is not None and style.get("firstRow") in _YES
        return grid_of(
            rows, max((cell.down for cell in rows[0]), default=1) if has_header else 0, self._place
        )

"""A document as the `Page` that the checks read."""

import io

from polyroute.sources.page import Page, Table
from polyroute.sources.readers.blocks import PLACE, Content, Paragraph, TableBlock
from polyroute.sources.readers.inline import PLACED, bare

_LONGEST_PLACE = 80


def place_name(heading: str) -> str:
    name = PLACED.sub("", bare(heading)).strip("¶#§ ").removesuffix("[edit]").strip()
    return name if len(name) <= _LONGEST_PLACE else name[: _LONGEST_PLACE - 1].rstrip() + "…"


def page_of(document: Content) -> Page:
    lines = _Lines()
    for block in document.blocks:
        start = lines.size
        if isinstance(block, TableBlock):
            lines.add_table(block)
        else:
            lines.add_paragraph(block)
        if block.furniture and lines.size > start:
            if lines.furniture and lines.furniture[-1][1] == start - 1:
                start = lines.furniture.pop()[0]
            lines.furniture.append((start, lines.size - 1))
    return Page(
        "",
        reason=document.warning,
        title=document.title,
        published=document.published,
        text=lines.text.getvalue()[:-1],
        places=tuple(lines.places),
        tables=tuple(lines.tables),
        furniture=tuple(lines.furniture),
        decimal_comma=document.decimal_comma,
    )


class _Lines:
    def __init__(self) -> None:
        self.text = io.StringIO()
        self.size = 0
        self.places: list[tuple[int, str]] = []
        self.tables: list[Table] = []
        self.furniture: list[tuple[int, int]] = []
        self._section = ""

    def add_paragraph(self, paragraph: Paragraph) -> None:
        if not (text := bare(paragraph.text)):
            return
        if paragraph.heading and not paragraph.furniture:
            text = f"{paragraph.marker} {text}".lstrip("- ") if paragraph.marker else text
            self._section = place_name(text)
        self._mark(self.size, paragraph.place or self._section)
        if PLACE in text:
            pieces = PLACED.split(text)
            offset = self.size
            for before, place in zip(pieces[::2], pieces[1::2], strict=False):
                offset += len(before)
                self._mark(offset, place)
            text = "".join(pieces[::2])
        self._add(text)

    def add_table(self, grid: TableBlock) -> None:
        start = self.size
        for number, row in enumerate(grid.rows):
            if number < len(grid.places) or not number:
                self._mark(self.size, grid.places[number] if grid.places else self._section)
            line = " | ".join(row)
            if not line.isascii() or line.count("|") >= len(row):
                line = " | ".join(bare(cell).replace("|", "¦") for cell in row)
            self._add(line)
        if grid.rows and len(grid.rows[0]) > 1:
            self.tables.append(Table(start, self.size - 1, grid.header_rows, grid.stored))

    def _mark(self, offset: int, place: str) -> None:
        if place != (self.places[-1][1] if self.places else ""):
            self.places.append((offset, place))

    def _add(self, line: str) -> None:
        self.size += self.text.write(f"{line}\n")

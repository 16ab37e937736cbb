"""A document as the `Page` that the checks read."""

import io
import re
from collections.abc import Sequence
from itertools import zip_longest

from polyroute.sources.page import Page, Table
from polyroute.sources.readers.blocks import PLACE, Content, Paragraph, Row, TableBlock
from polyroute.sources.readers.inline import PLACED, bare, has_marks
from polyroute.sources.readers.outline import NUMBERED, Opening, sections_of

_LONGEST_PLACE = 80
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_CAPITALS = re.compile(r"[A-Z][A-Z -]{4,50}[A-Z]")


def place_name(heading: str) -> str:
    name = PLACED.sub("", bare(heading)).strip("¶#§ ").removesuffix("[edit]").strip()
    return name if len(name) <= _LONGEST_PLACE else name[: _LONGEST_PLACE - 1].rstrip() + "…"


def page_of(document: Content) -> Page:
    lines = _Lines(bool(document.bookmarks))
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
    text = lines.text.getvalue()[:-1]
    return Page(
        "",
        reason=document.warning,
        title=document.title,
        published=document.published,
        text=text,
        places=tuple(lines.places),
        tables=tuple(lines.tables),
        furniture=tuple(lines.furniture),
        decimal_comma=document.decimal_comma,
        sections=sections_of(lines.openings, document.bookmarks, text),
    )


def _line(row: Sequence[str] | Row) -> str:
    text = row.text if isinstance(row, Row) else "\0".join(row)
    if "|" in text or has_marks(text):
        return " | ".join(bare(cell).replace("|", "¦") for cell in row)
    return text.replace("\0", " | ")


class _Lines:
    def __init__(self, has_bookmarks: bool) -> None:
        self.text = io.StringIO()
        self.size = 0
        self.places: list[tuple[int, str]] = []
        self.tables: list[Table] = []
        self.furniture: list[tuple[int, int]] = []
        self.openings: list[Opening] = []
        self._section, self._has_bookmarks = "", has_bookmarks
        self._last: Opening | None = None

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
        if not (paragraph.furniture or paragraph.note or paragraph.code):
            self._note_opening(paragraph, text)
        self._add(text)

    def _note_opening(self, paragraph: Paragraph, text: str) -> None:
        """Plain text underlines a heading, or sets it in capitals."""
        if paragraph.marker[:1].isdigit() and not paragraph.heading:
            text = f"{paragraph.marker} {text}"
        own, last = Opening(self.size, text, paragraph.place, paragraph.heading), self._last
        self._last = own if len(text) < _LONGEST_PLACE else None
        if paragraph.place.startswith("line "):
            if last and last.text[0].isalnum() and _UNDERLINE.fullmatch(text):
                last.level = 1 + (text[0] == "-")
                if last not in self.openings[-1:]:
                    self.openings.append(last)
            elif self._last and _CAPITALS.fullmatch(text):
                own.level = 1
        if own.level or self._has_bookmarks or NUMBERED.match(text):
            self.openings.append(own)

    def add_table(self, grid: TableBlock) -> None:
        if not grid.rows:
            return
        start = self.size
        if self._has_bookmarks:  # the wide gaps of a justified heading look like a table's
            self.openings.append(Opening(start, " ".join(grid.rows[0]), "".join(grid.places[:1]), 0))
        for row, place in zip_longest(grid.rows, grid.places[: len(grid.rows)] or [self._section]):
            if place is not None:
                self._mark(self.size, place)
            self._add(_line(row))
        if len(grid.rows[0]) > 1:
            self.tables.append(Table(start, self.size - 1, grid.header_rows, grid.stored))

    def _mark(self, offset: int, place: str) -> None:
        if place != (self.places[-1][1] if self.places else ""):
            self.places.append((offset, place))

    def _add(self, line: str) -> None:
        self.size += self.text.write(f"{line}\n")

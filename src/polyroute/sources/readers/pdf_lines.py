"""A PDF's lines with their positions, from PDFium. Few characters are measured, since each costs a call."""

import atexit
import ctypes
import math
import re
import struct
import threading
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile

import pypdfium2
from msgspec import Struct
from msgspec.structs import replace
from pypdfium2 import raw

from polyroute.sources.page import Unreadable
from polyroute.sources.readers import blocks
from polyroute.sources.readers.blocks import Bookmark, File, own, squeezed
from polyroute.sources.readers.pdf_order import RIGHT_TO_LEFT, Box, Glyph, in_reading_order

MAX_PAGES = 3000
_MOST_BOOKMARKS = 20_000
HYPHEN = "\ufffe"
"""Stands for a hyphen at a line's end."""
_LINE = re.compile(f"\\S(?:[^\r\n{HYPHEN}]*[^\\s{HYPHEN}])?{HYPHEN}?")
# What may be raised: 12, 3,4, 5–7; or an endnote's iv, at a line's start or after punctuation.
_DIGITS = re.compile(r"[0-9ivx](?:(?<=\d)\d*(?:[,–-]\d+)*|(?<![^.,)%\n].)[ivx]{0,4}\b)")
_BREAK_AT_RAISED = re.compile(f"\r\n(?={blocks.RAISED})|(?<={blocks.RAISED_END})\r\n(?=[.,;:)])")
_WORD = re.compile(r"\S+")
# A letter or digit in every 40 or so characters, to tell which ways the text runs.
_SAMPLE = re.compile(r"(?s)\w.{0,40}")
_TIDIED = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": "-", "\uffff": ""})
_TIDIED |= dict.fromkeys((*range(1, 9), *range(14, 32)), "")
_UNTIDY = re.compile(f"[{''.join(map(chr, _TIDIED))}]")
_EDGES = struct.Struct("4f")
_Edges = tuple[float, float, float, float]


class Line(Struct, frozen=True, gc=False):
    text: str
    box: Box
    page: int
    cells: tuple[tuple[str, float, float], ...] = ()
    """If wide gaps divide it: each part, with its left and right edge."""


class Sheet(Struct, frozen=True):
    """One page."""

    lines: list[Line]
    height: float
    is_scan: bool


# PDFium is not thread-safe. Nor may a thread be inside it when the program ends and unloads it.
_LOCK = threading.Lock()
atexit.register(_LOCK.acquire)


def sheets_of(file: File) -> tuple[str, list[Bookmark], list[Sheet]]:
    """The document's title, its bookmarks and its pages."""
    with _LOCK:
        try:
            document = pypdfium2.PdfDocument(file.data)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise Unreadable("it is a PDF that needs a password; save a copy without one") from None
            raise Unreadable.damaged("a PDF", "it cannot be opened") from None
        title, count = squeezed(own(document.get_metadata_value("Title"))), len(document)
        bookmarks = list(_bookmarks(document))
    try:
        if count > MAX_PAGES:
            raise Unreadable(f"its {count:,} pages are past the limit of {MAX_PAGES:,}; split it")
        return title, bookmarks, [_sheet(document, number, file.to_verify) for number in range(count)]
    finally:
        with _LOCK:
            document.close()


def _bookmarks(document: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for each in islice(document.get_toc(), _MOST_BOOKMARKS):
        target = each.get_dest()
        if target and (page := target.get_index()) is not None:
            yield each.level + 1, squeezed(own(each.get_title())), page + 1


def _sheet(document: pypdfium2.PdfDocument, number: int, links_wanted: bool) -> Sheet:
    with _LOCK:
        page = document[number]
        try:
            links = list(_links(document, page)) if links_wanted else []
            lines = _Characters(page.get_textpage(), number + 1).lines(links)
            is_bare = sum(len(line.text) for line in lines) < 20
            is_scan = is_bare and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            return Sheet(lines, page.get_height(), is_scan)
        finally:
            page.close()


def _links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[tuple[str, _Edges]]:
    position, link, area = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        size = raw.FPDFAction_GetURIPath(document, action, None, 0) if action else 0
        if size > 1 and raw.FPDFLink_GetAnnotRect(link, area):
            raw.FPDFAction_GetURIPath(document, action, url := ctypes.create_string_buffer(size), size)
            (left, right), (bottom, top) = sorted((area.left, area.right)), sorted((area.bottom, area.top))
            yield url.value.decode("utf-8", "replace"), (left, right, bottom, top)


class _Characters:
    def __init__(self, characters: pypdfium2.PdfTextPage, page: int) -> None:
        self._characters = characters  # its handle is closed when it is collected
        self._handle, self._page, self._area = characters.raw, page, raw.FS_RECTF()
        self._into = ctypes.pointer(self._area)
        text, count = characters.get_text_range(), characters.count_chars()
        if len(text) != count:  # an index into the text must be that of its character
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            text = "".join(chr(code) if 0 < code < 0x110000 else "\uffff" for code in codes)
        text = text.replace("\x02", HYPHEN)
        self._text: str = text if own(text) == text else "".join(own(each) or "\uffff" for each in text)
        self._directions = list({self._turns_at(each.start()) for each in _SAMPLE.finditer(text)}) or [0]
        self._boxes: list[Box] = []
        """Those of all the characters, if they are no longer in PDFium's order."""
        if self._directions != [0] or RIGHT_TO_LEFT.search(text):
            glyphs = list(in_reading_order(self._glyphs()))
            self._text, self._boxes = "".join(each.text for each in glyphs), [each.box for each in glyphs]
        self._marks: dict[int, str] = defaultdict(str)
        """The inline marks that stand before each character."""

    def _turns_at(self, index: int) -> int:
        """The quarter turns that make a character upright."""
        angle: float = raw.FPDFText_GetCharAngle(self._handle, index)
        return round(angle / (math.pi / 2)) % 4

    def _glyphs(self) -> list[Glyph]:
        """The spaces that PDFium adds have no width, and are often wrong near right-to-left text."""
        glyphs: list[Glyph] = []
        for index, character in enumerate(self._text):
            box = self._measured(index, turns := self._turns_at(index))
            if not character.isspace() or box.right - box.left > 0.1 * box.size:
                glyphs.append(Glyph(character, box, turns))
            elif character == " " and glyphs and not RIGHT_TO_LEFT.search(self._text, index - 40, index + 40):
                last = glyphs[-1]
                glyphs.append(Glyph(" ", replace(last.box, left=last.box.right), last.turns))
        return glyphs

    def _box(self, index: int) -> Box:
        return self._boxes[index] if self._boxes else self._measured(index, 0)

    def _measured(self, index: int, turns: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self._handle, index, self._into)
        left, top, right, bottom = _EDGES.unpack(self._area)
        return _upright(left, right, bottom, top, turns)

    def _around(self, start: int, end: int) -> Box:
        """Where a word or a line stands. In PDFium's order, its two ends tell."""
        first, last = self._box(start), self._box(end - 1)
        main = last if last.size * 0.85 > first.size else first
        if self._boxes:
            ordered = sorted(self._boxes[start:end], key=lambda box: box.left)
            first, last = ordered[0], ordered[-1]
        return Box(first.left, last.right, main.bottom, main.size)

    def _spans(self) -> list[tuple[int, int, Box]]:
        """Where each line starts and ends in the text, and where it stands."""
        spans: list[tuple[int, int, Box]] = []
        for found in _LINE.finditer(self._text):
            start, end = found.span()
            box = self._around(start, end)
            if spans and _goes_on(before := spans[-1][2], box):  # PDFium cuts at raised text and cells
                main = box if box.size > before.size else before
                start, box = spans.pop()[0], Box(before.left, box.right, main.bottom, main.size)
            spans.append((start, end, box))
        return spans

    def lines(self, links: list[tuple[str, _Edges]]) -> list[Line]:
        areas = [(url, _upright(*edges, turns)) for url, edges in links for turns in self._directions]
        found_lines: list[Line] = []
        for start, end, box in self._spans():
            self._marks.clear()
            self._mark_raised(start, end, box)
            for url, area in areas:
                if area.bottom < box.bottom + box.size * 0.6 < area.bottom + area.size + box.size * 0.2:
                    self._mark_link(start, end, url, area)
            after_row = bool(found_lines and found_lines[-1].cells)
            cells = self._cells(start, end, box, after_row)
            if text := self._written(start, end):
                found_lines.append(Line(text, box, self._page, cells))
        return found_lines

    def _mark_raised(self, start: int, end: int, line: Box) -> None:
        done = start
        for digits in _DIGITS.finditer(self._text, start, end):
            at = digits.end() - 1
            if at < done or (box := self._box(at)).bottom - line.bottom < 0.1 * line.size:
                continue
            beside = digits.start() - 1
            while beside >= start and self._text[beside] in " \r\n−-–[":
                beside -= 1
            if _is_raised(box, normal := self._box(beside if beside >= start else end - 1)):
                first = self._last_raised(range(at, done - 1, -1), normal)
                done = self._last_raised(range(at, end), normal) + 1
                self._marks[first] += blocks.RAISED
                self._marks[done] = blocks.RAISED_END + self._marks[done]

    def _last_raised(self, indexes: range, normal: Box) -> int:
        """How far the raised text reaches that starts at the first of these."""
        printed = (at for at in indexes if not self._text[at].isspace())
        return [indexes[0], *takewhile(lambda at: _is_raised(self._box(at), normal), printed)][-1]

    def _mark_link(self, start: int, end: int, url: str, area: Box) -> None:
        boxes = ((at, self._box(at)) for at in range(start, end) if not self._text[at].isspace())
        if inside := [at for at, box in boxes if area.left <= (box.left + box.right) / 2 <= area.right]:
            self._marks[inside[0]] += blocks.link_start(url)
            self._marks[inside[-1] + 1] = blocks.LINK_END + self._marks[inside[-1] + 1]

    def _cells(self, start: int, end: int, box: Box, after_row: bool) -> tuple[tuple[str, float, float], ...]:
        is_sparse = box.right - box.left > 0.62 * box.size * (end - start)
        if not (is_sparse or after_row or self._text[start:end].rstrip("%)")[-1:].isdigit()):
            return ()
        if ". . ." in self._text[start:end] and end - start > 80:  # a table of contents
            return ()
        cells: list[tuple[int, int, float, float]] = []
        for word in _WORD.finditer(self._text, start, end):
            around = self._around(*word.span())
            start, left, right = word.start(), around.left, around.right
            if cells and max(left - cells[-1][3], cells[-1][2] - right) <= 0.7 * box.size:
                start, _, *edges = cells.pop()
                left, right = min(left, *edges), max(right, *edges)
            cells.append((start, word.end(), left, right))
        written = tuple((self._written(start, end), left, right) for start, end, left, right in cells)
        return written if len(written) > 1 else ()

    def _written(self, start: int, end: int) -> str:
        text = self._text[start:end]
        if self._marks:
            text = "".join(self._marks.get(at, "") + each for at, each in enumerate(text, start))
            text = _BREAK_AT_RAISED.sub("", text + self._marks.get(end, ""))
        return squeezed(text.translate(_TIDIED) if _UNTIDY.search(text) else text)


def _upright(left: float, right: float, bottom: float, top: float, turns: int) -> Box:
    """As a reader sees it who has turned the page until its text is level."""
    if turns:
        return _upright(-top, -bottom, left, right, turns - 1)
    return Box(left, right, bottom, top - bottom if top - bottom > 1 else 1.0)


def _is_raised(box: Box, normal: Box) -> bool:
    return box.size < 0.9 * normal.size and 0.2 * normal.size < box.bottom - normal.bottom < 0.8 * normal.size


def _goes_on(before: Box, box: Box) -> bool:
    size = before.size if before.size > box.size else box.size
    gap, shift = box.left - before.right, abs(box.bottom - before.bottom)
    return gap > -0.2 * size and shift < (0.6 if gap < size else 0.2) * size

"""PDFs: lines become paragraphs, which run on over a page's end, its footnotes and its running heads."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from msgspec.structs import replace

from polyroute.sources.leaders import after_leader
from polyroute.sources.page import Unreadable
from polyroute.sources.readers import blocks, inline
from polyroute.sources.readers.blocks import RAISED, RAISED_END, Content, File, Paragraph, Piece, TableBlock
from polyroute.sources.readers.pdf_lines import HYPHEN, Line, Sheet, sheets_of
from polyroute.sources.readers.pdf_margins import running_lines
from polyroute.sources.readers.pdf_tables import with_tables
from polyroute.sources.readers.text import joint

# What starts a list's item or a note: •, "- ", 3., [4], (a), a raised number.
_ITEM = re.compile(rf"{blocks.BULLET}|[-–*] |\d{{1,3}}[.)](?!\d)\D|\[\d{{1,3}}\] |\(?[a-z]\) |{RAISED}")
_FOOTNOTE = re.compile(rf"{RAISED}?(\d{{1,3}})(?:{RAISED_END}|[.)]? |(?=[^\W\d]|{blocks.LINK}))\s*")
_ITEM_NUMBER = re.compile(rf"[\[{RAISED}]?(\d{{1,3}})(?=[.),\]{RAISED_END}])")
_RAISED_NUMBER = re.compile(rf"{RAISED}(\d+){RAISED_END}")
_UNSPACED_NUMBER = re.compile(r"\d{1,3}\.(?=[^\d\s])")
_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)+\.? [A-Z]")
_ENDED = re.compile(r"[.!?:。！？][\"”’)\]]*$")
_CUT_URL = re.compile(r"(?:://|www\.)\S*$")


def read(file: File) -> Content:
    title, bookmarks, sheets = sheets_of(file)
    scans = [str(number) for number, sheet in enumerate(sheets, start=1) if sheet.is_scan]
    if len(scans) == len(sheets) or not any(sheet.lines for sheet in sheets):
        raise Unreadable("it is a PDF with no text, such as a scan; run OCR on it first")
    listed = ", ".join(scans[:10]) + (" and more" if len(scans) > 10 else "")
    warning = f"p. {listed}: only a picture, which was not read; if it is a scan, run OCR on it"
    return Content(list(_Flow(sheets).blocks()), title, warning=warning if scans else "", bookmarks=bookmarks)


class _Flow:
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets = sheets
        sizes: Counter[float] = Counter()
        for line in (line for sheet in sheets for line in sheet.lines):
            sizes[round(line.box.size, 1)] += len(line.text)
        self._size = sizes.most_common(1)[0][0]
        widths = sorted(line.box.right - line.box.left for sheet in sheets for line in sheet.lines)
        self._width = widths[len(widths) * 3 // 4]
        self._labels: set[str] = set()

    def blocks(self) -> Iterator[Piece]:
        body, asides = self._sorted()
        asides.reverse()
        held: list[Line] = []
        for item in (*with_tables(body), None):
            if held and isinstance(item, Line) and self._runs_on(held, item):
                held.append(item)
                continue
            page = 0
            if held:
                yield self._paragraph(held)
                page = held[-1].page
            if isinstance(item, Line):
                page = item.page
            while asides and (item is None or asides[-1][0] < page):
                yield asides.pop()[1]
            held = [item] if isinstance(item, Line) else []
            if isinstance(item, TableBlock):
                yield item

    def _sorted(self) -> tuple[list[Line], list[tuple[int, Paragraph]]]:
        """The lines of the main text; and what stands aside from it, with the page that it comes after."""
        running = running_lines(self._sheets, self._size)
        heads = Counter(line.text for line in running)
        body: list[Line] = []
        asides: list[tuple[int, Paragraph]] = []
        for page, sheet in enumerate(self._sheets, start=1):
            for line in sheet.lines:
                if line in running and heads.pop(line.text, 0) > 1:  # once, since it may name the year
                    head = Paragraph(line.text.replace(HYPHEN, "-"), f"p. {page}", furniture=True)
                    asides.append((page - 1, head))
            lines, notes = self._footnotes([line for line in sheet.lines if line not in running])
            body += lines
            asides += [(page, note) for note in notes]
        return body, asides

    def _footnotes(self, lines: list[Line]) -> tuple[list[Line], list[Paragraph]]:
        """A footnote is at the page's end, in smaller type, and starts with a number that is raised above."""
        marks = {mark for line in lines for mark in _RAISED_NUMBER.findall(line.text, 1)}
        start = len(lines)
        while marks and start and lines[start - 1].box.size < 0.95 * self._size:
            start -= 1
        notes: list[tuple[str, list[Line]]] = []
        kept = lines[:start]
        for line in lines[start:]:
            if (found := _FOOTNOTE.match(line.text)) and found[1] in marks and line.text[found.end() :]:
                marks.remove(found[1])
                notes.append((found[1], [replace(line, text=line.text[found.end() :])]))
            else:
                (notes[-1][1] if notes else kept).append(line)
        paragraphs = []
        for number, held in notes:
            label = f"{number}-{held[0].page}" if number in self._labels else number
            self._labels.add(label)
            old, new = blocks.raised(number), blocks.note_mark(label)
            kept = [
                replace(line, text=line.text.replace(old, new)) if old in line.text else line for line in kept
            ]
            paragraphs.append(replace(self._paragraph(held), note=label, heading=0))
        return kept, paragraphs

    def _runs_on(self, held: Sequence[Line], line: Line) -> bool:
        last = held[-1]
        if last.text.endswith(HYPHEN):
            return True
        said, next_said = inline.bare(last.text), inline.bare(line.text)
        is_heading = line.box.size > 1.15 * self._size and _SECTION_NUMBER.match(next_said)
        if is_heading or after_leader(said):
            return False
        is_open = not _ENDED.search(said[-5:])
        is_below = last.page == line.page and last.box.bottom > line.box.bottom
        same_type = 0.87 < line.box.size / last.box.size < 1.15
        if _ITEM.match(line.text):  # or a sentence's last figure, as in "310. Then"
            return _may_end_sentence(held[0].text, said, line.text) and self._is_full(held, line, is_below)
        if is_open and next_said[:1].islower():
            return last.box.size < 1.15 * self._size or (same_type and is_below)
        is_label = len(held) == 1 and len(said) < 50 and said[-1:].isdigit() and next_said[:1].isupper()
        if not same_type or last.cells or line.cells or is_label or not self._is_full(held, line, is_below):
            return False
        return _is_near(held, line, is_open) if is_below else is_open

    def _is_full(self, held: Sequence[Line], line: Line, is_below: bool) -> bool:
        """Whether the last line had no room for the next line's first word."""
        last = held[-1].box
        right = max(each.box.right for each in held[-3:])
        if is_below:
            right = max(right, line.box.right)
        least = 12 * last.size
        if len(held) == 1 or not is_below:  # then only the document's usual width tells
            least = max(least, 0.55 * self._width)
        word = len(inline.bare(line.text).partition(" ")[0][:60]) + 2
        needed = last.right + word * last.size * 0.55
        return needed > right and needed - last.left > least

    def _paragraph(self, held: Sequence[Line]) -> Paragraph:
        pieces = [held[0].text]
        for last, line in pairwise(held):
            if HYPHEN in last.text:
                pieces[-1] = last.text.replace(HYPHEN, self._hyphen(last.text, line.text))
            elif not _is_cut_url(last.text, line.text):
                pieces.append(joint(last.text))
            if line.page != last.page:
                pieces.append(blocks.place_mark(f"p. {line.page}"))
            pieces.append(line.text)
        text = "".join(pieces).replace(HYPHEN, "-")
        if number := _UNSPACED_NUMBER.match(text):
            text = f"{number[0]} {text[number.end() :]}"
        ratio = min(line.box.size for line in held) / self._size
        heading = 0
        if ratio > 1.15 and len(text) < 200 and not text.endswith("."):
            heading = 1 if ratio > 1.7 else 2
        return Paragraph(text, f"p. {held[0].page}", heading)

    @cached_property
    def _words(self) -> set[str]:
        text = " ".join([line.text for sheet in self._sheets for line in sheet.lines])
        whole = set(text.replace(f"{HYPHEN} ", HYPHEN).split())
        return {word.strip(".,;:()“”\"'").lower() for word in whole}

    def _hyphen(self, last: str, line: str) -> str:
        """A hyphen at a line's end stays if it belongs to the word, as far as the document's words tell."""
        left = last.rpartition(" ")[2].partition(HYPHEN)[0].lstrip("(“\"'").lower()
        right = line.partition(" ")[0].rstrip(".,;:)”\"'")
        if not (left.isalpha() and right[:1].islower()):
            return "" if left.isalpha() and last[-2:-1].isupper() and right.isupper() else "-"
        if left + right in self._words:
            return ""
        are_words = min(len(left), len(right)) > 2 and left in self._words and right in self._words
        return "-" if are_words or f"{left}-{right}" in self._words else ""


def _may_end_sentence(first: str, last: str, line: str) -> bool:
    """Whether the number that starts a line belongs to the paragraph with this `first` and `last` line."""
    if "://" in last or not (last[-1:].islower() or inline.bare(line)[:1] in ",."):
        return False
    item, number = _ITEM_NUMBER.match(first), _ITEM_NUMBER.match(line)
    if not number or line[0] == "[":
        return False
    if not item or item[0][0].isdigit() != line[0].isdigit():
        return True
    return int(number[1]) not in (1, int(item[1]) + 1)


def _is_near(held: Sequence[Line], line: Line, is_open: bool) -> bool:
    last = held[-1].box
    leading = held[-2].box.bottom - last.bottom if len(held) > 1 else 0
    gap = last.bottom - line.box.bottom
    if leading > 0:
        return gap < 1.15 * leading
    return gap < (2.1 if is_open else 1.35) * last.size


def _is_cut_url(last: str, line: str) -> bool:
    if "/" not in last or not _CUT_URL.search(tail := inline.bare(last)[-300:]):
        return False
    rest, _, more = inline.bare(line).partition(" ")
    is_path = re.search(r"\w[/_=.#-]\w", rest) or (tail[-1] != "." and (not more or rest.endswith(").")))
    return "://" not in rest and (tail[-1] in "-_=?&%" or bool(is_path))

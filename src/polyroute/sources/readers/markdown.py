"""A document as Markdown that keeps its structure and citations, for `verify`."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote, urljoin

from msgspec import Struct

from polyroute.sources.readers import blocks, inline
from polyroute.sources.readers.blocks import LINK, LINK_END, LINK_TEXT, RAISED, RAISED_END, Paragraph, Piece
from polyroute.sources.readers.plain import place_name

# Brackets stay as they are, since `[1]` is a citation, unless they would make a link or a note.
_SYNTAX = re.compile(
    rf"[\\`*<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<=\])[(:]|(?<=\[)\^|\^(?=\[)|!(?=[{LINK}{blocks.NOTE}])"
    rf"|(?<={blocks.NOTE_END})[(:]"
)
_LINE_SYNTAX = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#>+=-]))")
_TYPED_MARKER = re.compile(rf"(?:(\d{{1,3}}[.)])|{blocks.BULLET}) +(?=\S)")
# Finds one link that a line's end or a change of font cut in two.
_CUT_LINK = re.compile(
    f"({LINK}([^{LINK}{LINK_TEXT}]*){LINK_TEXT}[^{LINK}{LINK_END}]*){LINK_END}( ?){LINK}\\2{LINK_TEXT}"
)
_TOKEN = re.compile(f"{inline.LINKED.pattern}|{inline.NOTED.pattern}|{inline.PLACED.pattern}")
_BACK = re.compile(r"[\s^↑↩\ufe0e\ufe0f]*")
_OWN_NUMBER = re.compile(
    f"^(?:{RAISED}[^{RAISED_END}]*{RAISED_END}|{LINK}#[^{LINK_END}]*{LINK_END}|[\\s.:^])+"
)
# A note's mark needs neither raising nor the brackets that were typed around it: <sup>[^1]</sup>, [[^1]]
_RAISED_NOTES = re.compile(rf"{RAISED}((?:[, ]*\[\^[^\]]+\])*)[, ]*{RAISED_END}")
_BRACKETED_NOTE = re.compile(r"(?<!\\)\[(\[\^[\w-]+\])\](?!\()")
_DEEPEST = 4
_NOTE_INDENT = 4


class MarkdownDocument(Struct, frozen=True):
    text: str
    title: str = ""
    url: str = ""
    """Where it was fetched from, after redirects."""
    converted: bool = False
    """If not, `text` is the file's own, line for line."""
    places: tuple[tuple[int, str], ...] = ()
    """In order, each line (from 1) at which a place starts, with its name."""
    warning: str = ""

    def place_of(self, line: int) -> str:
        found = bisect_right(self.places, line, key=lambda place: place[0])
        return self.places[found - 1][1] if found else ""


def markdown_of(document: blocks.Content, base_url: str) -> MarkdownDocument:
    notes = _linked_notes(document.blocks)
    writer = _Writer(base_url, notes)
    lines: list[str] = []
    places: list[tuple[int, str]] = []
    section = ""
    for block in document.blocks:
        if block.furniture and not (isinstance(block, Paragraph) and writer.label_of(block)):
            continue
        if isinstance(block, Paragraph) and block.heading:
            section = place_name(block.text)
        written = writer.paragraph(block) if isinstance(block, Paragraph) else writer.table(block)
        for place, line in written:
            lines.append(line)
            if (place or section) != (places[-1][1] if places else ""):
                places.append((len(lines), place or section))
        lines.append("")
    return MarkdownDocument("\n".join(lines), document.title, base_url, True, tuple(places), document.warning)


def _linked_notes(found: Sequence[Piece]) -> dict[str, str]:
    """A label for each anchor further down that a reference mark links to."""
    wanted: dict[str, str] = {}
    labels: dict[str, str] = {}
    used = {block.note for block in found if isinstance(block, Paragraph)}
    for block in found:
        anchors = block.anchors if isinstance(block, Paragraph) and not block.heading else ()
        if cited := [anchor for anchor in anchors if anchor in wanted]:
            label = wanted[cited[0]]
            label = label if label not in used else f"{label}-{len(used)}"
            used.add(label)
            labels |= dict.fromkeys(cited, label)
        for found_link in (each for text in blocks.texts_of(block) for each in inline.LINKED.finditer(text)):
            if inline.is_mark(found_link):
                wanted.setdefault(unquote(found_link[1][1:]), re.sub(r"\W", "", found_link[2]) or "note")
    return labels


class _Writer:
    def __init__(self, base_url: str, notes: Mapping[str, str]) -> None:
        self._base_url, self._notes = base_url, notes
        self._indents: list[int] = []
        """For each open list item, the column at which its text starts."""

    def label_of(self, paragraph: Paragraph) -> str:
        return paragraph.note or next((self._notes[a] for a in paragraph.anchors if a in self._notes), "")

    def table(self, grid: blocks.TableBlock) -> Iterator[tuple[str, str]]:
        self._indents = []
        headers = max(grid.header_rows, 1)
        head = [
            " ".join(dict.fromkeys(filter(None, column))) for column in zip(*grid.rows[:headers], strict=True)
        ]
        for number, row in enumerate([head, *grid.rows[headers:]], start=headers - 1):
            place = grid.places[min(number, len(grid.places) - 1)] if grid.places else ""
            yield place, f"| {' | '.join(map(self._inline, row))} |"
            if row is head:
                yield place, "|" + " --- |" * len(row)

    def paragraph(self, paragraph: Paragraph) -> Iterator[tuple[str, str]]:
        if paragraph.code:
            self._indents = []
            code = inline.bare(paragraph.text)
            fence = "~" * max([3, *(len(run) + 1 for run in re.findall("~+", code))])
            yield from ((paragraph.place, line) for line in (fence, code, fence))
            return
        lead, text = self._lead(paragraph)
        pieces = inline.PLACED.split(self._inline(text))
        for place, piece in zip([paragraph.place, *pieces[1::2]], pieces[::2], strict=True):
            yield place, lead + _LINE_SYNTAX.sub(r"\1\\", piece.strip())
            lead = ""

    def _lead(self, paragraph: Paragraph) -> tuple[str, str]:
        """The Markdown that starts a paragraph's line, and the text that follows it."""
        marker, text = paragraph.marker, paragraph.text
        depth, quote = min(paragraph.depth, _DEEPEST), "> " if paragraph.quoted else ""
        above, self._indents = self._indents, []
        indents = above[:depth]
        if label := self.label_of(paragraph):
            self._indents = [_NOTE_INDENT] if paragraph.in_item else []
            return f"[^{label}]: ", _OWN_NUMBER.sub("", text)
        if paragraph.heading or marker.startswith("["):
            lead = "#" * min(paragraph.heading, 6) + " " if paragraph.heading else ""
            return lead, inline.PLACED.sub("", f"{marker} {text}".lstrip("- "))
        if not marker and paragraph.in_item and above:
            self._indents = above[: depth + 1]
            return " " * self._indents[-1] + quote, text
        if not marker and (typed := _TYPED_MARKER.match(text)):
            marker, text = typed[1] or "-", text[typed.end() :]
        if not marker:
            return quote, text
        if marker.isdecimal():
            marker += "."
        if not re.fullmatch(r"-|[0-9]{1,9}[.)]", marker):
            marker, text = "-", f"{marker} {text}"
        lead = " " * (indents[-1] if indents else 0) + marker + " "
        self._indents = [*indents, len(lead)]
        return lead, text

    def _inline(self, text: str) -> str:
        text, cuts = inline.settled(text, cites=True), 1
        while cuts:
            text, cuts = _CUT_LINK.subn(r"\1\3", text)
        text = inline.LINK_PARTS.sub("", _TOKEN.sub(self._token, _SYNTAX.sub(r"\\\g<0>", text)))
        text = _BRACKETED_NOTE.sub(r"\1", _RAISED_NOTES.sub(r"\1", text))
        text = text.replace(blocks.PICTURE, "![](data:,)")
        return text.replace(RAISED, "<sup>").replace(RAISED_END, "</sup>")

    def _token(self, found: re.Match[str]) -> str:
        target, said, note, place = found.groups()
        if place or note:
            return found[0] if place else f"[^{note}]"
        target = re.sub(r"\\(.)", r"\1", target)
        said = inline.NOTED.sub("", said)
        if target.startswith("#"):
            label = self._notes.get(unquote(target[1:]))
            if label and inline.MARK.fullmatch(said.replace("\\", "").strip()):
                return f"[^{label}]"
            return "" if _BACK.fullmatch(said) else said
        try:
            target = urljoin(self._base_url, target)
        except ValueError:
            return said
        if re.match(r"(?i)(javascript|mailto|tel|data):", target):
            return said
        target = re.sub(r"[\\<>|]|&(?=#?\w+;)", r"\\\g<0>", target)
        words = re.sub(r"[\[\]]|^\^", r"\\\g<0>", said.strip())
        before = " " if said.startswith(" ") else ""
        after = " " if said.endswith(" ") else ""
        return f"{before}[{words}](<{target}>){after}"

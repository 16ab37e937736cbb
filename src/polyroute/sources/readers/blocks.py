"""What every reader gives: a document's paragraphs and tables, with inline marks in their text."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

# Unicode's non-characters carry the inline marks, so a reader passes a file's own text through `own`.
LINK, LINK_TEXT, LINK_END = "\ufdd0", "\ufdd1", "\ufdd2"
RAISED, RAISED_END = "\ufdd3", "\ufdd4"
NOTE, NOTE_END = "\ufdd5", "\ufdd6"
PLACE, PLACE_END = "\ufdd7", "\ufdd8"
PICTURE = "\ufdd9"
BULLET = "[•◦▪‣●○■\uf0b7\uf0a7]"
"""A pattern. The last two are the bullets of Symbol and Wingdings."""
_NOT_TEXT = re.compile("[\0\ud800-\udfff\ufdd0-\ufdd9]")


class File(Struct, frozen=True):
    data: bytes
    content_type: str = ""
    name: str = ""
    """Its path, or that of its URL."""
    to_verify: bool = False
    """It is itself to be checked, so its links matter, even where they are costly to find."""
    url: str = ""
    """Where it was downloaded from, after redirects."""

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    @property
    def suffix(self) -> str:
        return self.name.rpartition(".")[2].lower() if "." in self.name else ""


class Paragraph(Struct, frozen=True, gc=False):
    text: str
    place: str = ""
    """Empty where the heading above it is its place."""
    heading: int = 0
    marker: str = ""
    """What a list shows before it, such as `-` or `3.`."""
    depth: int = 0
    note: str = ""
    """The label by which the text refers to it, if it is a footnote."""
    anchors: tuple[str, ...] = ()
    """The names by which links within the document lead here."""
    furniture: bool = False
    code: bool = False
    in_item: bool = False
    """It is in a list's item. Without a marker, it goes on with the item above."""
    quoted: bool = False


class Row(Struct, frozen=True, gc=False):
    """A row's cells in one string, which takes a quarter of the memory of a string for each."""

    text: str
    width: int
    filled: int

    def __len__(self) -> int:
        return self.width

    def __iter__(self) -> Iterator[str]:
        return iter(self.text.split("\0"))

    def __getitem__(self, at: int) -> str:
        return list(self)[at]


def row_of(cells: list[str]) -> Row:
    return Row("\0".join(cells), len(cells), len(cells) - cells.count(""))


class TableBlock(Struct, frozen=True):
    """A table whose rows all have the same number of cells."""

    rows: Sequence[Sequence[str] | Row]
    header_rows: int = 0
    places: Sequence[str] = ()
    """Those of its first rows; the last one holds for the rest."""
    furniture: bool = False
    stored: tuple[tuple[int, int, str], ...] = ()
    """As in `Table`."""


Piece = Paragraph | TableBlock
Bookmark = tuple[int, str, int]
"""A PDF's: its level, its title and its page."""


class Content(Struct, frozen=True):
    blocks: Sequence[Piece]
    title: str = ""
    published: str | None = None
    warning: str = ""
    """Which part of the file could not be read."""
    decimal_comma: bool | None = None
    bookmarks: Sequence[Bookmark] = ()


def texts_of(block: Piece) -> list[str]:
    return [block.text] if isinstance(block, Paragraph) else [cell for row in block.rows for cell in row]


def own(text: str) -> str:
    """A file's text, without anything that could pass for a mark or could not be stored."""
    return text if text.isascii() and "\0" not in text else _NOT_TEXT.sub("", text)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def link(text: str, target: str) -> str:
    return f"{link_start(target)}{text}{LINK_END}" if target and text.strip() else text


def link_start(target: str) -> str:
    return LINK + re.sub(r"\s", "%20", re.sub(r"[\t\r\n]", "", own(target).strip())) + LINK_TEXT


def raised(text: str) -> str:
    return f"{RAISED}{text}{RAISED_END}" if text.strip() else text


def note_mark(label: str) -> str:
    return f"{NOTE}{label}{NOTE_END}"


def place_mark(name: str) -> str:
    """For a place that starts within a paragraph."""
    return f"{PLACE}{name}{PLACE_END}"

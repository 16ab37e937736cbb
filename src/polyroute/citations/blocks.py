"""A text's structure. Reports and drafts are read into blocks, and every output is written from blocks."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Generic, Literal, TypeVar

from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from msgspec import Struct

BlockKind = Literal["paragraph", "heading", "header", "row", "code", "rule"]
# A paragraph's first line, unless its sentence goes on in the next
_BOLD_LINE = re.compile(r"(\*\*|__)(?:(?!\1).)++\1[*:：\\ ]*(?:\n(?![a-z])|$)")
_BELOW_ANY_HEADING = 7
_Cell = TypeVar("_Cell")


class Block(Struct, Generic[_Cell]):
    kind: BlockKind
    cells: list[_Cell]
    """A row's cells, or the pieces of any other block. As it is read, that is one piece of Markdown."""
    items: tuple[int | None, ...] = ()
    """For each list item that it is in, the outermost first, its number; None for a bullet."""
    opens_item: bool = False
    heading: int = 0
    """A heading's level."""
    is_bold: bool = False
    """It is a paragraph outside any list, and its first line is all bold."""
    line: int = 0
    part: int = 0
    """Which of the document's paragraphs, lists and tables it is in."""
    note: str = ""
    """The label of the footnote that it is in."""
    quoted: int = 0
    """How deep in block quotes it stands."""

    @property
    def depth(self) -> int:
        return len(self.items)

    @property
    def in_table(self) -> bool:
        return self.kind in ("header", "row")

    @property
    def rank(self) -> int:
        return _BELOW_ANY_HEADING if self.is_bold else self.heading


def walk(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[tuple[Block[str], Token]]:
    """Each block of those lines, with the token that opens it. HTML and front matter come as `code`."""
    items: tuple[int | None, ...] = ()
    part, quoted, note, opens_item = 0, 0, "", False
    for position, token in enumerate(tokens):
        if token.level == 0 and token.nesting >= 0:
            part += 1
        if token.type.startswith("footnote_reference"):
            note = token.meta["label"] if token.nesting > 0 else ""
        elif token.tag == "blockquote":
            quoted += token.nesting
        elif token.tag in ("ul", "ol", "li"):
            items, opens_item = _items_after(token, items), token.type == "list_item_open"
        elif token.map and (block := _opened(tokens, position, lines[token.map[0]])):
            block.items, block.opens_item, block.line = items, opens_item, token.map[0]
            block.part, block.note, block.quoted = part, note, quoted
            block.is_bold = block.kind == "paragraph" and not items and bool(_BOLD_LINE.match(block.cells[0]))
            opens_item = False
            yield block, token


def _items_after(token: Token, items: tuple[int | None, ...]) -> tuple[int | None, ...]:
    if token.nesting < 0:
        return items if token.tag == "li" else items[:-1]
    if token.tag != "li":
        return (*items, -1 if token.tag == "ol" else None)
    if items[-1] is None:
        return items
    return (*items[:-1], max(int(token.info), items[-1] + 1))  # people write every item as `1.`, too


def _opened(tokens: Sequence[Token], position: int, line: str) -> Block[str] | None:
    token = tokens[position]
    if token.type == "paragraph_open":
        return Block("paragraph", [tokens[position + 1].content])
    if token.type == "heading_open":
        return Block("heading", [tokens[position + 1].content], heading=int(token.tag[1]))
    if token.type == "tr_open":
        end = next(at for at in count(position + 1, 3) if tokens[at].type == "tr_close")
        cells = [each.content for each in tokens[position + 2 : end : 3]]
        if tokens[position + 1].tag == "th":
            return Block("header", cells)
        # Markdown drops what a row has beyond its header's columns, such as a mark after the last bar.
        spare = escapedSplit(line.lstrip("> \t").removeprefix("|"))[len(cells) :]
        return Block("row", [*cells, *filter(None, map(str.strip, spare))])
    if token.type in ("html_block", "code_block", "fence", "front_matter"):
        return Block("code", [token.content])
    return Block("rule", []) if token.type == "hr" else None

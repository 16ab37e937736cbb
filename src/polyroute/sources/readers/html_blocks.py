"""Walks an HTML tree once, and gives its paragraphs and tables."""

import re
import secrets
from functools import lru_cache

from msgspec import Struct, field
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from polyroute.sources.readers import blocks
from polyroute.sources.readers.blocks import Paragraph, Piece, TableBlock, own, squeezed
from polyroute.sources.readers.grids import Cell, grid_of, span
from polyroute.sources.readers.html_looks import Attributes, Looks, is_furniture
from polyroute.sources.readers.inline import LINKED

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = (
    "address article aside blockquote button caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form header hr legend li main menu nav noscript ol option p pre section select summary "
    "table tbody td tfoot th thead tr ul"
)
BLOCKS = frozenset((*_BLOCK_TAGS.split(), *_HEADINGS))
_LONGEST_CELL = 1000
_MOST_ROWS_OF_A_LAYOUT = 1000
_LONGEST_UNPACKED = 1_000_000
_PACKED = f"rows-{secrets.token_hex(8)}"  # an attribute that no page can have
# Rows that parse the same by themselves: they start or end no table, comment or raw text, and a row follows.
_ROWS = re.compile(
    r"(?i)(?:<tr[\s>](?:[^<-]++|-(?!->)|<!--[^<>]*-->|<(?!tr[\s>]|!--"
    r"|/?(?:table|tbody|thead|tfoot|script|style|template|textarea|iframe)))*+){20,500}(?=<tr[\s>])"
)
_shared_cell = lru_cache(10_000)(Cell)  # one object for a value that many cells repeat


class _Table(Struct):
    start: int
    """Where its blocks start. They stay as they are if it only lays the page out."""
    is_layout: bool
    rows: list[list[Cell]] = field(default_factory=list)
    header_rows: int = 0
    caption: list[Piece] = field(default_factory=list)
    sure_rows: int = 0
    """So many rows are a table whatever follows, so their blocks are not kept."""


class _Context(Paragraph, frozen=True):
    """The paragraph that text within an element would become, and what else holds there."""

    in_article: bool = False
    link: str = ""
    raised: bool = False


def with_rows_packed(html: str) -> str:
    """A table's tree is 25 times its text's size, so a long page's rows are parsed only as they are read."""
    if len(html) <= _LONGEST_UNPACKED:
        return html
    return _ROWS.sub(lambda rows: f"</tr><template {_PACKED}={rows[0].encode().hex()}></template>", html)


def blocks_of(tree: LexborHTMLParser, looks: Looks) -> list[Piece]:
    walk = _Walk(looks)
    node = tree.body
    open_nodes: list[tuple[LexborNode, str, _Context, int]] = []
    while node is not None or open_nodes:  # a loop, since pages nest deeper than Python's stack
        if node is None:
            parent, tag, outer, start = open_nodes.pop()
            walk.leave(parent, tag, outer, start)
            node = parent.next if open_nodes else None
        elif node.is_text_node:
            walk.add(own(node.text_content or ""))
            node = node.next
        else:
            tag, outer = node.tag or "", walk.context
            if tag == "template" and (rows := node.attributes.get(_PACKED)):
                open_nodes.append((node, tag, outer, len(walk.found)))
                node = LexborHTMLParser(b"<table>" + bytes.fromhex(rows)).css_first("tr")
            elif node.is_element_node and walk.enter(tag, node.attributes):
                open_nodes.append((node, tag, outer, len(walk.found)))
                node = node.first_child
            else:
                node = node.next if open_nodes else None
    walk.flush()
    return _with_menus_marked(walk.found)


class _Walk:
    def __init__(self, looks: Looks) -> None:
        self._looks = looks
        self.found: list[Piece] = []
        self.context = _Context("")
        self._pieces: list[str] = []
        self._marker = ""
        self._anchors: list[str] = []
        self._numbers: list[int | None] = []
        self._tables: list[_Table] = []

    def add(self, text: str) -> None:
        if self.context.link:
            text = blocks.link(text, self.context.link)
        self._pieces.append(blocks.raised(text) if self.context.raised else text)

    def flush(self) -> None:
        if text := squeezed("".join(self._pieces)):
            self.found.append(
                replace(self.context, text=text, marker=self._marker, anchors=tuple(self._anchors))
            )
            self._marker, self._anchors = "", []
        self._pieces = []

    def enter(self, tag: str, attributes: Attributes) -> bool:
        """Whether the element's content is to be read."""
        look = self._looks.of(tag, attributes)
        if look == "unseen":
            return False
        if look == "struck":
            self._pass_struck(tag, attributes)
            return False
        if tag in BLOCKS or tag == "br":
            self.flush()
            self._enter_block(tag, attributes)
        elif tag == "a" and attributes.get("href"):
            self.context = replace(self.context, link=attributes["href"])
        elif tag == "img" and not self.context.link and any(map(str.strip, self._pieces[-3:])):
            self._pieces.append(blocks.PICTURE)
        if look == "raised":
            self.context = replace(self.context, raised=True)
        if anchor := attributes.get("id") or (tag == "a" and attributes.get("name")):
            self._anchors.append(anchor)
        return True

    def _pass_struck(self, tag: str, attributes: Attributes) -> None:
        """A struck cell keeps its column, and a struck word keeps its neighbours apart."""
        if tag in ("td", "th") and self._tables and self._tables[-1].rows:
            self._tables[-1].rows[-1].append(_cell_of("", attributes))
        elif not (self._pieces and self._pieces[-1][-1:].isdigit()):
            self._pieces.append(" ")

    def _enter_block(self, tag: str, attributes: Attributes) -> None:
        now = self.context
        if tag in ("main", "article") or attributes.get("role") == "main":
            now = replace(now, in_article=True, furniture=False)
        elif is_furniture(tag, attributes, now.in_article):
            now = replace(now, furniture=True)
        if tag in _HEADINGS:
            now = replace(now, heading=_HEADINGS[tag], furniture=now.furniture and tag != "h1")
        elif tag == "pre":
            now = replace(now, code=True)
        elif tag in ("ul", "ol"):
            now = replace(now, depth=len(self._numbers))
            self._numbers.append(span(attributes.get("start")) if tag == "ol" else None)
        elif tag == "blockquote":
            now = replace(now, quoted=True)
        elif tag == "li":
            now = replace(now, in_item=True)
            self._marker = self._next_marker(attributes)
        elif tag == "table":
            if self._tables:
                self._tables[-1].is_layout = True
            self._tables.append(_Table(len(self.found), attributes.get("role") == "presentation"))
        elif tag == "tr" and self._tables:
            self._tables[-1].rows.append([])
        self.context = now

    def _next_marker(self, attributes: Attributes) -> str:
        number = self._numbers[-1] if self._numbers else None
        if not number:
            return "-"
        if "value" in attributes:
            number = span(attributes["value"])
        self._numbers[-1] = number + 1
        return f"{number}."

    def leave(self, node: LexborNode, tag: str, outer: _Context, start: int) -> None:
        if tag in BLOCKS:
            self.flush()
            if tag in ("ul", "ol"):
                self._numbers.pop()
            elif tag == "li":
                self._marker = ""
            elif self._tables and tag == "table":
                self._leave_table(self._tables.pop())
            elif self._tables and not self._tables[-1].is_layout:
                self._leave_in_table(node, tag, self._tables[-1], start)
        self.context = outer

    def _leave_table(self, table: _Table) -> None:
        rows = table.rows[: table.sure_rows] if table.is_layout else table.rows
        grid = replace(grid_of(rows, table.header_rows), furniture=self.context.furniture)
        if table.sure_rows or (grid.rows and len(grid.rows[0]) > 1):
            end = table.start if table.is_layout else len(self.found)
            self.found[table.start : end] = [*table.caption, grid]

    def _leave_in_table(self, node: LexborNode, tag: str, table: _Table, start: int) -> None:
        if tag == "caption":
            table.caption = self.found[start:]
        elif tag in ("td", "th") and table.rows:
            held = [block for block in self.found[start:] if isinstance(block, Paragraph)]
            text = " ".join(block.text for block in held)
            is_long = len(held) > 1 and len(LINKED.sub(r"\2", text)) > _LONGEST_CELL
            table.is_layout = is_long or (tag == "td" and any(0 < block.heading < 3 for block in held))
            table.rows[-1].append(_cell_of(text, node.attributes))
        elif tag == "tr" and len(table.rows) > _MOST_ROWS_OF_A_LAYOUT and len(table.rows[-1]) > 1:
            table.sure_rows = len(table.rows)
            del self.found[table.start :]
        elif tag == "tr" and table.header_rows == len(table.rows) - 1:
            in_head = node.parent is not None and node.parent.tag == "thead"
            if in_head or not any(cell.tag == "td" and cell.text().strip() for cell in node.iter()):
                table.header_rows += 1


def _cell_of(text: str, attributes: Attributes) -> Cell:
    down = attributes.get("rowspan")
    return _shared_cell(text, span(attributes.get("colspan")), span("99999" if down == "0" else down))


def _with_menus_marked(found: list[Piece]) -> list[Piece]:
    """Above a page's main heading, a line that is only links is a menu, whatever its markup."""
    top = next((n for n, block in enumerate(found) if isinstance(block, Paragraph) and block.heading == 1), 0)
    for number, block in enumerate(found[:top]):
        if not isinstance(block, TableBlock) and not re.search(r"\w", LINKED.sub("", block.text)):
            found[number] = replace(block, furniture=True)
    return found

"""Cuts Markdown into blocks, each with the line of the user's file on which it starts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from msgspec import Struct

from polyroute.citations import limits, marks, spellings
from polyroute.errors import PolyrouteError
from polyroute.sources.readers.blocks import own

BlockKind = Literal["paragraph", "heading", "header", "row", "code", "rule"]

_DEFINITION = re.compile(r" {0,3}\[([^\]^]+)\]:[ \t]+\S+(?:[ \t]+[\"'(].*)?$")
_TYPED_BULLET = re.compile(r"^( {0,12})(?:[•◦▪‣●][ \t]*|\\-[ \t]+)")
_ITEMS = re.compile(r"(?m)(?:^ {0,100}|(?<=[-*+>] ))(?:[-*+]|\d{1,9}[.)]) ")
_EMBEDDED_FILE = re.compile(r"(?<=[(<\"' ])data:[\w/+.-]{1,80};base64,[\w+/=]+")
# Perplexity lists the sources that it read and did not cite in a hidden span.
_HIDDEN = re.compile(r"<span style=\"display: ?none;?\">[^<\n]*</span>")
_NOT_SHOWN = re.compile(r"(?is)<!--.*?(?:-->|$)|<(script|style)\b.*?(?:</\1>|$)")
# Four words in a row, and soon after them a mark or link: "sold to the town in May [1]"
_CITED_PROSE = re.compile(
    r"(?:\b[^\W\d_]{1,20},? (?:[\d$][\d.,%]{0,20} )?){3}[^\n=;{}]{0,200}?(?:\[\^?\d+\]|\]\(\S|\(http)"
)
# A paragraph's first line, unless its sentence goes on in the next
_BOLD_LINE = re.compile(r"(\*\*|__)(?:(?!\1).)++\1[*:：\\ ]*(?:\n(?![a-z])|$)")
_BELOW_ANY_HEADING = 7
_TOKENS_A_BLOCK = 5
_QUOTES_IN_A_ROW = 10


class MarkdownBlock(Struct):
    kind: BlockKind
    cells: list[str]
    """Its Markdown: one piece, or one for each cell of a row."""
    line: int
    part: int
    """Which of the document's paragraphs, lists and tables it is in."""
    depth: int = 0
    """How many lists it is in."""
    bullet: str = ""
    """What stands before the first paragraph of a list's item."""
    number: str = ""
    """That of the numbered item that it is in."""
    note: str = ""
    """The label of the footnote that it is in."""
    quoted: int = 0
    """How deep in block quotes it stands."""
    heading: int = 0
    """A heading's level."""
    is_bold: bool = False
    """It is a paragraph outside any list, and its first line is all bold."""

    @property
    def rank(self) -> int:
        return _BELOW_ANY_HEADING if self.is_bold else self.heading


class Outline(Struct, frozen=True):
    blocks: list[MarkdownBlock]
    definitions: dict[str, Any]
    """Those of reference links, as markdown-it keeps them."""
    unread: list[str]
    """Where cited text stands in code, a comment or front matter, and so is not checked."""


def outline(text: str) -> Outline:
    if text.count("\n") > limits.MAX_LINES:
        raise limits.too_many(limits.MAX_LINES, "lines")
    text = _EMBEDDED_FILE.sub("data:,", text)
    if len(text) > limits.MAX_CHARACTERS:
        raise limits.too_many(limits.MAX_CHARACTERS, "characters")
    if len(_ITEMS.findall(text)) + text.count("|") // 2 > limits.MAX_BLOCKS:  # far sooner than the parser
        raise _too_many_blocks()
    lines, origins = _spaced(re.split(r"\r\n?|\n", _HIDDEN.sub("", own(text).replace("\u00a0", " "))))
    found: dict[str, Any] = {}
    walk = _Walk(lines, origins)
    blocks = list(walk.blocks(_parser(origins).parse("\n".join(lines), found)))
    return Outline(blocks, found.get("references", {}), walk.unread)


def _too_many_blocks() -> PolyrouteError:
    return limits.too_many(limits.MAX_BLOCKS, "paragraphs, list items and table cells")


def _parser(origins: Sequence[int]) -> MarkdownIt:
    def within_limits(state: StateBlock, line: int, *_: object) -> bool:
        if state.level > 2 * limits.MAX_DEPTH:  # past its own limit, the parser drops the rest in silence
            raise PolyrouteError(
                f"line {origins[line]} is nested past the limit of {limits.MAX_DEPTH} levels",
                hint="Flatten that list or quotation.",
            )
        if len(state.tokens) > limits.MAX_BLOCKS * _TOKENS_A_BLOCK:
            raise _too_many_blocks()
        return False

    parser = MarkdownIt("commonmark", {"maxNesting": 3 * limits.MAX_DEPTH}).enable("table")
    parser.use(front_matter_plugin).use(footnote_plugin, move_to_end=False, inline=False).disable("inline")
    parser.block.ruler.before(parser.block.ruler.get_all_rules()[0], "limits", within_limits)
    return with_urls_as_written(parser)


def with_urls_as_written(parser: MarkdownIt) -> MarkdownIt:
    parser.normalizeLink = parser.normalizeLinkText = str  # type: ignore[method-assign,assignment]
    parser.validateLink = bool  # type: ignore[method-assign,assignment]  # the fetcher judges them
    return parser


def _spaced(lines: Sequence[str]) -> tuple[list[str], list[int]]:
    """The lines, with a blank one before each that would be read as more of what is above it.

    The second list has, for each of those, its number in the file.
    """
    spaced: list[str] = []
    origins: list[int] = []
    lines = [_TYPED_BULLET.sub(r"\1- ", line) for line in lines]
    for number, (line, *breaks) in enumerate(
        zip(lines, _new_entries(lines), _quote_ends(lines), strict=True), start=1
    ):
        spaced += ["", line] if any(breaks) else [line]
        origins += [number] * (1 + any(breaks))
    return spaced, origins


def _new_entries(lines: Sequence[str]) -> Iterator[bool]:
    """For each line, whether it starts a list of sources or one of its entries, straight under other text."""
    above, in_entries = "", False
    for line in lines:
        said = line.strip().replace("\\", "")
        is_title = len(said) < 60 and marks.is_sources_title(said)
        starts = bool(
            said and (is_title or _DEFINITION.match(line.rstrip()) or _starts_entry(said, above, in_entries))
        )
        yield bool(above and starts and (not is_title or said[0].isupper() or said.endswith((":", "："))))
        above, in_entries = said, starts or (in_entries and bool(said))


def _quote_ends(lines: Sequence[str]) -> Iterator[bool]:
    """The parser reads from each quoted block to the next blank line, so one is put in now and then."""
    above = ends = 0
    for line in lines:
        depth = line[: len(line) - len(line.lstrip("> \t-*+.)0123456789"))].count(">")
        ends = ends + (depth < above) if line.strip() else 0
        yield depth < above and ends % _QUOTES_IN_A_ROW == 0
        above = depth


def _starts_entry(line: str, above: str, in_entries: bool) -> bool:
    line = re.sub(r"^<sup>(\d+)</sup>", r"[\1]", line)
    if spellings.bracketed_labels(line):
        return in_entries or not above or bool(spellings.targets_in(line))
    if spellings.plain_label(line) or spellings.AUTHOR_AND_YEAR.match(line):
        last = "".join(above.split()[-1:])
        is_announced = above.endswith((":", "：")) and bool(spellings.targets_in(line))
        return is_announced or marks.is_sources_title(above[:60]) or bool(spellings.targets_in(last))
    return False


class _Walk:
    def __init__(self, lines: Sequence[str], origins: Sequence[int]) -> None:
        self._lines, self._origins = lines, origins
        self._part, self._bullet, self._note = 0, "", ""
        self._quoted = 0
        self._numbers: list[int | None] = []
        """For each open list, the number of its latest item; None for bullets."""
        self.unread: list[str] = []

    def blocks(self, tokens: Sequence[Token]) -> Iterator[MarkdownBlock]:
        row: list[str] = []
        for position, token in enumerate(tokens):
            self._follow(token)
            opener = tokens[position - 1]
            if token.type == "inline" and opener.type in ("th_open", "td_open"):
                row.append(token.content)
                if tokens[position + 2].type == "tr_close":
                    kind: BlockKind = "header" if opener.type == "th_open" else "row"
                    yield self._block(kind, token, *row, *self._spare_cells(token, len(row)))
                    row = []
            elif token.type == "inline" and opener.type == "heading_open":
                heading = self._block("heading", token, token.content)
                heading.heading = int(opener.tag[1])
                yield heading
            elif token.type == "inline":
                paragraph = self._block("paragraph", token, token.content)
                paragraph.is_bold = not self._numbers and bool(_BOLD_LINE.match(token.content))
                yield paragraph
            elif token.type == "hr":
                yield self._block("rule", token)
            elif token.type in ("html_block", "code_block", "fence", "front_matter"):
                yield from self._raw(token)

    def _follow(self, token: Token) -> None:
        self._part += token.level == 0 and token.nesting >= 0
        if token.type.startswith("footnote_reference"):
            self._note = token.meta["label"] if token.nesting > 0 else ""
        elif token.tag == "blockquote":
            self._quoted += token.nesting
        elif token.type.endswith("_list_open"):
            self._numbers.append(-1 if token.tag == "ol" else None)
        elif token.type.endswith("_list_close"):
            self._numbers.pop()
        elif token.type == "list_item_open":
            if (last := self._numbers[-1]) is not None:  # people write every item as `1.`, too
                self._numbers[-1] = max(int(token.info), last + 1)
            self._bullet = "•" if last is None else f"{self._numbers[-1]}."

    def _block(self, kind: BlockKind, token: Token, *cells: str) -> MarkdownBlock:
        number = next((str(each) for each in self._numbers if each is not None), "")
        bullet, self._bullet = self._bullet, ""
        line, depth = self._origins[(token.map or [0])[0]], len(self._numbers)
        return MarkdownBlock(
            kind, list(cells), line, self._part, depth, bullet, number, self._note, self._quoted
        )

    def _spare_cells(self, token: Token, count: int) -> list[str]:
        """Markdown drops what a row has beyond its header's columns, such as a mark after the last bar."""
        line = self._lines[(token.map or [0])[0]].lstrip("> \t").removeprefix("|")
        return [cell.strip() for cell in escapedSplit(line)[count:] if cell.strip()]

    def _raw(self, token: Token) -> Iterator[MarkdownBlock]:
        """People indent prose, so an indented block is code only if it holds no cited prose."""
        skipped = token.content
        if token.type == "html_block":
            skipped = " ".join(found[0] for found in _NOT_SHOWN.finditer(token.content))
            shown = _NOT_SHOWN.sub(lambda found: "\n" * found[0].count("\n"), token.content)
            yield self._block("paragraph", token, re.sub(r"(?i)</(?:p|div|li|td|tr|h\d)>", r"\g<0> ", shown))
        elif token.type == "code_block" and _CITED_PROSE.search(skipped):
            yield self._block("paragraph", token, skipped)
            return
        elif token.type != "front_matter":
            yield self._block("code", token, token.content)
        if _CITED_PROSE.search(skipped):
            first, end = token.map or (0, 1)
            what = {"html_block": "a comment", "front_matter": "front matter"}.get(token.type, "code")
            lines = f"{self._origins[first]} to {self._origins[min(end, len(self._origins)) - 1]}"
            self.unread.append(f"lines {lines} are marked as {what}, so their citations were not checked")

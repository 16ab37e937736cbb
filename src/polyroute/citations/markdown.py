"""Cuts Markdown into blocks, each with the line of the user's file on which it starts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from msgspec import Struct

from polyroute.citations import limits, marks, spellings
from polyroute.citations.blocks import Block, walk
from polyroute.errors import PolyrouteError
from polyroute.sources.readers.blocks import own

_DEFINITION = re.compile(r" {0,3}\[([^\]^]+)\]:[ \t]+\S+(?:[ \t]+[\"'(].*)?$")
_TYPED_BULLET = re.compile(r"^( {0,12})(?:[•◦▪‣●][ \t]*|\\-[ \t]+)")
_ITEMS = re.compile(r"(?m)(?:^ {0,100}|(?<=[-*+>] ))(?:[-*+]|\d{1,9}[.)]) ")
_EMBEDDED_FILE = re.compile(r"(?<=[(<\"' ])data:[\w/+.-]{1,80};base64,[\w+/=]+")
# Perplexity lists the sources that it read and did not cite in a hidden span.
_HIDDEN = re.compile(r"<span style=\"display: ?none;?\">[^<\n]*</span>")
_NOT_SHOWN = re.compile(r"(?is)<!--.*?(?:-->|$)|<(script|style)\b.*?(?:</\1>|$)")
# Four words in a row, and soon after them a mark or link: "sold to the town in May [1]"
_CITED_PROSE = re.compile(
    r"(?:\b[^\W\d_]{1,20},? (?:[\d$][\d.,%]{0,20} )?){3}[^\n=;{}]{0,200}?(?:\[\^?\d+\]|\]\(\S|\((?i:http))"
)
_TOKENS_A_BLOCK = 5
_QUOTES_IN_A_ROW = 10


class Outline(Struct, frozen=True):
    blocks: list[Block[str]]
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
    blocks, unread = [], []
    for block, token in walk(_parser(origins).parse("\n".join(lines), found), lines):
        block.line = origins[block.line]
        if block.kind == "code" and token.map and _CITED_PROSE.search(_as_shown(block, token)):
            what = {"html_block": "a comment", "front_matter": "front matter"}.get(token.type, "code")
            span = f"{block.line} to {origins[min(token.map[1], len(origins)) - 1]}"
            unread.append(f"lines {span} are marked as {what}, so their citations were not checked")
        if token.type != "front_matter":
            blocks.append(block)
    return Outline(blocks, found.get("references", {}), unread)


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
    breaks = zip(lines, _new_entries(lines), _quote_ends(lines), strict=True)
    for number, (line, starts_entry, ends_quote) in enumerate(breaks, start=1):
        if starts_entry or ends_quote:
            spaced.append("")
            origins.append(number)
        spaced.append(line)
        origins.append(number)
    return spaced, origins


def _new_entries(lines: Sequence[str]) -> Iterator[bool]:
    """For each line, whether it starts a list of sources or one of its entries, straight under other text."""
    above, in_entries = "", False
    for line in lines:
        said = line.strip().replace("\\", "")
        is_title = len(said) < 60 and marks.is_sources_title(said)
        starts = is_title or bool(_DEFINITION.match(line.rstrip())) or _starts_entry(said, above, in_entries)
        yield bool(above and starts and (not is_title or said[0].isupper() or said.endswith((":", "："))))
        above, in_entries = said, starts or (in_entries and bool(said))


def _quote_ends(lines: Sequence[str]) -> Iterator[bool]:
    """The parser reads from each quoted block to the next blank line, so one is put in now and then."""
    above = ends = 0
    for line in lines:
        depth = line[: len(line) - len(line.lstrip("> \t-*+.)0123456789"))].count(">")
        if not line.strip():
            ends = 0
        elif depth < above:
            ends += 1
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


def _as_shown(block: Block[str], token: Token) -> str:
    """Make a paragraph of code that a reader sees as prose. Gives what stays hidden."""
    if token.type == "html_block":
        shown = _NOT_SHOWN.sub(lambda found: "\n" * found[0].count("\n"), token.content)
        block.kind, block.cells = "paragraph", [re.sub(r"(?i)</(?:p|div|li|td|tr|h\d)>", r"\g<0> ", shown)]
        return " ".join(found[0] for found in _NOT_SHOWN.finditer(token.content))
    if token.type == "code_block" and _CITED_PROSE.search(token.content):  # people indent prose
        block.kind = "paragraph"
        return ""
    return token.content

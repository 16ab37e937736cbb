"""The synthesizer's Markdown, taken apart into statements that can be checked and removed one by one."""

import re
from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct, field

from polyroute.brain import citations
from polyroute.evidence import words
from polyroute.evidence.citations.marks import MARK, cited_sentences, is_sources_title

_HEADING = re.compile(r"\s{0,3}(#{1,6})\s+(.*?)[\s#]*$")
_ITEM = re.compile(r"(\s*(?:[-*+•]|\d{1,3}[.)])\s+)(.*)")
_RULE = re.compile(r"[\s|:=*_-]+")
_BOLD_LINE = re.compile(r"\s*\*\*[^*]+\*\*:?\s*")


class Statement(Struct):
    id: str
    text: str
    cites: list[str]
    context: str = ""
    """For a table row, the header."""
    verdict: Literal["", "PASS", "FAIL", "REMOVED"] = ""
    """`REMOVED` is by code, or for want of a verdict."""
    reason: str = ""
    corrected_from: str = ""


class Block(Struct):
    kind: Literal["heading", "paragraph", "item", "label", "header", "row"]
    """A `label` is a list item that only titles the items nested in it."""
    lead: str = ""
    """A heading's hashes or an item's bullet."""
    text: str = ""
    statements: list[Statement] = field(default_factory=list)

    @property
    def is_title(self) -> bool:
        return self.kind in ("heading", "label", "header")

    def is_within(self, other: "Block") -> bool:
        """Whether this list item is nested in that one."""
        depths = [len(each.lead) - len(each.lead.lstrip()) for each in (self, other)]
        return {self.kind, other.kind} <= {"item", "label"} and depths[0] > depths[1]


def parse(markdown: str, ids: Collection[str]) -> list[Block]:
    """`ids` are all claim and builder ids of the run, those that failed too."""
    blocks = list(_blocks(markdown))
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        marked, cited = citations.marked(block.text, ids)
        if following and following.is_within(block) and not cited and _is_short(block.text):
            block.kind = "label"
        if block.is_title:
            block.text = MARK.sub("", marked).strip()
            continue
        carried = ""
        for text, numbers in cited_sentences(marked, whole=block.kind == "row"):
            if block.kind == "item" and not numbers:  # an item's citation covers what leads up to it
                carried += f"{text} "
                continue
            cites = list(dict.fromkeys(id for number in numbers for id in cited[number]))
            block.statements.append(Statement("", _balanced(carried + text), cites))
            carried = ""
        block.statements += [Statement("", carried.strip(), [])] if carried else []
    header = ""
    for block in blocks:
        header = block.text if block.kind == "header" else header if block.kind == "row" else ""
        for statement in block.statements:
            statement.context = header
    return blocks


def _is_short(text: str) -> bool:
    """Three words or, in a script without spaces, eight characters."""
    return len(text.split()) <= 3 and len(words.tokens(text)) <= 8


def _balanced(text: str) -> str:
    """Emphasis that ran over several sentences would show as stars in each."""
    return text.replace("**", "") if text.count("**") % 2 else text


def without_empty(blocks: list[Block]) -> list[Block]:
    """Headings stay. A table's header and a list's label go with the last thing under them."""
    kept: list[Block] = []
    for block in reversed(blocks):
        below = kept[-1] if kept else Block("paragraph")
        titles_something = below.kind == "row" if block.kind == "header" else below.is_within(block)
        if block.statements or block.kind == "heading" or (block.is_title and titles_something):
            kept.append(block)
    return _renumbered(kept[::-1])


def _renumbered(blocks: list[Block]) -> list[Block]:
    """Close the gaps that removed items leave in a numbered list."""
    counts: dict[str, int] = {}
    for block in blocks:
        if numbered := re.match(r"(\s*)\d+(.*)", block.lead):
            indent = numbered[1]
            counts = {other: count for other, count in counts.items() if len(other) <= len(indent)}
            counts[indent] = counts.get(indent, 0) + 1
            block.lead = f"{indent}{counts[indent]}{numbered[2]}"
        elif not block.lead[:1].isspace():
            counts = {}
    return blocks


def _blocks(markdown: str) -> Iterator[Block]:
    markdown = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", markdown)
    lines = markdown.splitlines()
    current: Block | None = None
    in_sources = in_table = False
    titled_by_line = listed = False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        line = re.sub(r"^\s*(?:>\s?)+", "", line)
        heading, item = _HEADING.match(line), _ITEM.match(line)
        title = heading[2] if heading else line
        starts_table = "|" in line and "|" in following and bool(_RULE.fullmatch(following))
        in_table = "|" in line and (in_table or starts_table)
        # The model's own list of sources is dropped; code writes the real one.
        if heading or is_sources_title(title):
            in_sources, titled_by_line, listed = is_sources_title(title), not heading, False
        elif titled_by_line and listed and not line.strip() and not _ITEM.match(following):
            in_sources = False
        else:
            listed = listed or bool(line.strip())
        if (
            in_sources
            or not line.strip()
            or _RULE.fullmatch(line)
            or line.lstrip().startswith(("```", "~~~"))
        ):
            current = None
        elif heading:
            current = None
            yield Block("heading", heading[1], heading[2])
        elif in_table:
            current = None
            cells = re.sub(r"^\s*\||\|\s*$", "", line).split("|")
            after = (
                cells.pop()
                if len(cells) > 1 and line.rstrip()[-1] in "])" and line.lstrip()[0] == "|"
                else ""
            )
            yield Block("header" if starts_table else "row", "", " | ".join(map(str.strip, cells)) + after)
        elif item or current is None:
            current = (
                Block("item", item[1].replace("•", "-"), item[2]) if item else Block("paragraph", "", line)
            )
            yield current
            if _BOLD_LINE.fullmatch(line):  # a title, and no start of the next line's sentence
                current = None
        else:
            current.text += f" {line.strip()}"

"""The emphasis within a statement. Links and HTML are only text, and italics are kept for analysis."""

import re
from functools import cache

from markdown_it import MarkdownIt
from msgspec import Struct

from polyroute.brain.blocks import CELL_BREAK

# Left over from emphasis that ran across sentences: the stars in "**It grew." and in "It sold 5*".
_UNPAIRED = re.compile(r"\*\*+|^\*(?=\S)|(?<=\S)\*(?=[.!?]?$)")


class Stretch(Struct, frozen=True):
    text: str
    bold: bool = False
    code: bool = False


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["emphasis", "backticks", "escape", "entity"])


def stretches(markdown: str) -> list[Stretch]:
    found, bold = [], 0
    for token in _parser().parseInline(markdown)[0].children or ():
        if token.tag == "strong":
            bold += token.nesting
        code = token.type == "code_inline"
        text = token.content if code else _UNPAIRED.sub("", token.content)
        if text:
            found.append(Stretch(text, bold > 0, code))
    return found


def plain(markdown: str) -> str:
    cells = markdown.split(CELL_BREAK)
    return CELL_BREAK.join("".join(each.text for each in stretches(cell)) for cell in cells)

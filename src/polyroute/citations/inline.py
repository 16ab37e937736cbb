"""Reads the Markdown of one paragraph or table cell into text, code and links."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec import Struct

from polyroute.citations import latex
from polyroute.citations.markdown import with_urls_as_written
from polyroute.citations.spellings import EXPONENT_BASE, RAISED_DIGITS
from polyroute.sources.readers.blocks import PICTURE, own

_POWER = re.compile(rf"({EXPONENT_BASE})(?:<sup>|\^)([-−]?\d{{1,3}})(?:</sup>|\^)")
_RAISED = str.maketrans("0123456789-−", f"{RAISED_DIGITS}⁻⁻")
_RAISED_NUMBERS = re.compile(r"<sup>\s?(\d[\d\s,;，–-]{0,60})</sup>|(?<!\[)\^(\d[\d,–-]{0,60})\^")
_RAISED_SPAN = re.compile(r"<sup>((?:[^<]|<(?!/?sup>)){1,3000})</sup>")
_MARK_BEFORE_MARK = re.compile(r"\[(\d{1,5})\](?=\[\d{1,5}\])")
_HREF = re.compile(r"""(?i)<a\s[^>]*href=["']([^"']+)""")
_SYNTAX = re.compile(r"[*_`<\\&~^]|\]\(")
_SIMPLE_LINK = re.compile(r"(?<!!)\[([^\]\[*_`<\\&~^]{1,300})\]\((https?://[^\s()<>\\&]{1,2000})\)")
_SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_FAVICON = re.compile(rf"^\s?{PICTURE}\s?|\s?{PICTURE}\s?$")
_DAGGER = re.compile(r"(?<=[.!?:。！？*])†(?=\s|$)")  # a brief's mark on analysis
_PIECE = 3000
_LONGEST_PIECE = 10_000


class Link(Struct):
    url: str
    reference: str | None = None
    text: str = ""


class Code(Struct, frozen=True):
    text: str


class Inline(Struct, frozen=True):
    pieces: list[str | Code | Link]
    """No two texts follow each other. A line's end stays in them."""
    emphasised: list[str]

    @property
    def text(self) -> str:
        return "".join(each if isinstance(each, str) else each.text for each in self.pieces).replace(
            PICTURE, ""
        )

    @property
    def links(self) -> list[Link]:
        return [each for each in self.pieces if isinstance(each, Link)]


def asides(cells: Sequence[Inline]) -> str:
    """The words in italics. A sentence that stands wholly among them is the writer's own."""
    emphasised = [words for cell in cells for words in cell.emphasised]
    return " ".join(" ".join(emphasised[-100:]).split())


class InlineReader:
    def __init__(self, definitions: Mapping[str, Any]) -> None:
        self._definitions = definitions
        options = {"store_labels": True, "maxNesting": 6}
        self._parser = with_urls_as_written(MarkdownIt("commonmark", options).enable("strikethrough"))

    def read(self, markdown: str) -> Inline:
        markdown = _DAGGER.sub("", latex.as_plain_text(markdown))
        return self._plainly(markdown) or self._parsed(markdown)

    def _parsed(self, markdown: str) -> Inline:
        pieces: list[str | Code | Link] = []
        emphasised: list[str] = []
        texts: list[str] = []
        link: Link | None = None
        label = emphasis = 0  # where in `texts` they start
        for token in self._tokens(self._with_plain_marks(markdown)):
            if opened := _link_opened_by(token):
                link, label = opened, len(texts)
            elif link and (token.type == "link_close" or token.content.lower() == "</a>"):
                link.text, texts[label:] = _FAVICON.sub("", "".join(texts[label:])), []
                if link.url.lower().startswith(("#", "mailto:", "tel:")) or not link.url:
                    texts.append(f"[{link.text}]" if link.text.isdecimal() else link.text)
                else:
                    pieces += ["".join(texts), link]
                    texts = []
                link = None
            elif token.type == "code_inline" and not link:
                pieces += ["".join(texts), Code(token.content)]
                texts = []
            elif token.type == "em_open":
                emphasis = len(texts)
            elif token.type == "em_close":
                emphasised.append("".join(texts[emphasis : emphasis + 100]))
            else:
                texts.append(_shown(token))
        return Inline([*pieces, "".join(texts)], emphasised)

    def _plainly(self, markdown: str) -> Inline | None:
        """Most paragraphs and cells have no syntax but simple links, and need no parser."""
        parts = _SIMPLE_LINK.split(markdown)
        if self._definitions or _SYNTAX.search("\n".join(parts[::3])):
            return None
        pieces: list[str | Code | Link] = [_SPACES.sub(" ", parts[0])]
        for label, url, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            pieces += [Link(url, None, label), _SPACES.sub(" ", text)]
        return Inline(pieces, [])

    def _with_plain_marks(self, markdown: str) -> str:
        """Rewrite the marks that Markdown would read as something else."""
        markdown = _POWER.sub(lambda found: found[1] + found[2].translate(_RAISED), markdown)
        markdown = _RAISED_NUMBERS.sub(lambda found: rf"\[{(found[1] or found[2]).strip()}\]", markdown)
        markdown = _RAISED_SPAN.sub(lambda found: re.sub(r"\[(\d+)\]\(", r"[[\1]](", found[0]), markdown)
        # "[1][2]" is two marks, and no link with the label 1.
        return _MARK_BEFORE_MARK.sub(lambda m: f"{m[0]} " if m[1] in self._definitions else m[0], markdown)

    def _tokens(self, markdown: str) -> Iterator[Token]:
        for piece in _in_pieces(markdown):
            (parsed,) = self._parser.parseInline(piece, {"references": self._definitions})
            yield from parsed.children or ()


def _link_opened_by(token: Token) -> Link | None:
    if token.type == "link_open":
        return Link(own(str(token.attrs["href"])), token.meta.get("label"))
    anchor = _HREF.match(token.content) if token.type == "html_inline" else None
    return Link(own(html.unescape(anchor[1]))) if anchor else None


def _shown(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "image" or (token.type == "html_inline" and token.content.lower().startswith("<img")):
        return PICTURE
    if token.type == "html_inline":
        return " " if token.content.lower().startswith("<br") else "\n" * token.content.count("\n")
    return _SPACES.sub(" ", own(token.content)) if token.type in ("text", "code_inline") else ""


def _in_pieces(markdown: str) -> Iterator[str]:
    """The parser's time grows with the square of a paragraph's length, so a long one is cut between links."""
    start = 0
    while len(markdown) - start > _LONGEST_PIECE:
        end = start + _cut(markdown[start : start + _LONGEST_PIECE])
        yield markdown[start:end]
        start = end
    yield markdown[start:]


def _cut(text: str) -> int:
    """After a line or sentence if possible, or else after a space or link; never inside a link."""
    for pattern in (r"\n|[.!?] |。", r"[ )]"):
        for found in re.compile(pattern).finditer(text, _PIECE):
            end = found.end()
            in_label = text.rfind("[", end - 500, end) > text.rfind("]", end - 500, end)
            in_target = text.rfind("](", end - 500, end) > text.rfind(")", end - 500, end)
            if not (in_label or in_target):
                return end
    return len(text)

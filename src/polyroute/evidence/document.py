"""Reads a Markdown document, or a file of claims, into claims."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.evidence.check import Claim
from polyroute.evidence.index import sentences
from polyroute.schema import from_data

# While a block is cut into sentences, each citation stands in its text as OPEN number CLOSE.
OPEN, CLOSE = "\ufdd0", "\ufdd1"
MARK = re.compile(rf"\s*{OPEN}(\d+){CLOSE}")
_BARE_URL = re.compile(r"https?://[^\s<>\"“”。、，）\ufdd0]+")
_CLOSING_EMPHASIS = re.compile(r"(?<=\S)[*_]+(?!\w)")
_NUMBERED = re.compile(r"\[(\d{1,3}(?:\s*[,;]\s*\d{1,3})*)\]")
SOURCES_TITLE = re.compile(
    r"(sources?|references?|bibliography|works cited|notes|links|quellen):?", re.IGNORECASE
)
_LABEL_ONLY = re.compile(
    r"[\W\d]*(sources?|link|here|ref|via|see|cite)?[\W\d]*|[\w-]+(\.[a-z]{2,})+", re.IGNORECASE
)


class _Line(Struct):
    lenient: ClassVar[bool] = True
    text: str
    id: str = ""
    url: str = ""
    quotes: tuple[str, ...] = ()


class _Block(Struct):
    inline: list[Token]
    note: str | None = None
    """The label under which other blocks cite this one."""
    is_prose: bool = True


def claims_in_lines(text: str, name: str) -> list[Claim]:
    claims: list[Claim] = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise PolyrouteError(
                f"{name}:{number}: not valid JSON: {getattr(error, 'msg', error)}",
                hint='Write one {"id", "text", "url", "quotes"} object on each line.',
            ) from None
        if isinstance(data, dict) and isinstance(data.get("id"), int):
            data["id"] = str(data["id"])
        entry = from_data(data, _Line, f"{name}:{number}")
        quotes = tuple(quote for quote in entry.quotes if quote.strip())
        claims.append(Claim(entry.id or f"c{len(claims) + 1}", entry.text, entry.url, quotes))
    return claims


def claims_in_markdown(text: str) -> list[Claim]:
    """One claim for each sentence and each of its links, footnotes, numbered sources or bare URLs."""
    parser = (
        MarkdownIt("commonmark", {"store_labels": True})
        .enable(["table", "strikethrough"])
        .use(front_matter_plugin)
    )
    parser.use(footnote_plugin, move_to_end=False, inline=False)
    parser.normalizeLink = str  # type: ignore[method-assign,assignment]  # keep URLs as they were written
    parser.validateLink = bool  # type: ignore[method-assign,assignment]  # the fetcher judges them
    blocks = list(_blocks(parser.parse(re.sub(f"[{OPEN}{CLOSE}]", "", text))))
    notes: dict[str, list[str]] = {}
    for block in blocks:
        if block.note:
            notes.setdefault(block.note, []).extend(url for urls in _flatten(block, {})[1] for url in urls)
    claims: list[Claim] = []
    count = 0
    for block in blocks:
        if not block.is_prose:
            continue
        marked, targets = _flatten(block, notes)
        for sentence, cited in cited_sentences(marked, whole=len(block.inline) > 1):
            count += 1
            urls = list(dict.fromkeys(url for number in cited for url in targets[number])) or [""]
            ids = [f"s{count}"] if len(urls) == 1 else [f"s{count}.{n + 1}" for n in range(len(urls))]
            claims += [Claim(id, sentence, url) for id, url in zip(ids, urls, strict=True)]
    return claims


def cited_sentences(marked: str, *, whole: bool = False) -> Iterator[tuple[str, list[int]]]:
    """Each sentence with the numbers of its marks. A mark after a full stop belongs to what it follows."""
    marked = re.sub(
        rf"\(\s*(?:(?i:sources?|see|via):?\s*)?((?:\s*{OPEN}\d+{CLOSE}[,;]?)+)\s*\)", r"\1", marked
    )
    marked = re.sub(rf"(?<={CLOSE})\s*[,;]\s*(?={OPEN})", "", marked)
    marked = re.sub(rf"\b(?:Sources?|See):\s*(?={OPEN})", "", marked)
    pieces = MARK.split(marked)
    text, marks = "", []
    for piece, number in zip(pieces[::2], [*pieces[1::2], None], strict=True):
        text += piece
        marks += [(len(text), int(number))] if number else []
    end = split = 0
    for sentence in [text] if whole else sentences(text):
        split = text.find(sentence, split) + len(sentence)
        closing = _CLOSING_EMPHASIS.match(text, split)
        start, end = end, closing.end() if closing else split
        sentence = text[start:end]
        cited = []
        while marks and marks[0][0] <= end:
            cited.append(marks.pop(0)[1])
        if re.search(r"\w", sentence):
            yield re.sub(r"(?<=[.!?])\s*\.$", "", " ".join(sentence.split())), cited


def _blocks(tokens: Sequence[Token]) -> Iterator[_Block]:
    """Paragraphs and table rows. Headings, header rows and the list of sources state nothing."""
    footnote = item = None
    row: list[Token] | None = None
    in_sources = False
    for position, token in enumerate(tokens):
        if token.type in ("footnote_reference_open", "footnote_reference_close"):
            footnote = f"^{token.meta['label']}" if token.nesting > 0 else None
        elif token.type in ("list_item_open", "list_item_close"):
            item = token.info or None
        elif token.type == "tr_open":
            row = []
        elif token.type == "tr_close":
            yield from [_Block(row, is_prose=not in_sources)] if row else []
            row = None
        elif token.type == "html_block":
            bare = re.sub(r"(?s)<!--.*?-->|<(script|style)\b.*?</\1>", "", token.content).strip()
            yield _Block(MarkdownIt("commonmark").parseInline(bare), is_prose=not in_sources)
        elif token.type == "inline":
            opener = tokens[position - 1].type
            is_title = bool(SOURCES_TITLE.fullmatch(token.content.strip("*_ ")))
            if opener == "td_open" and row is not None:
                row.append(token)
            elif opener == "heading_open" or (is_title and opener != "th_open"):
                in_sources = is_title
            elif opener == "th_open":
                continue
            elif not footnote and re.match(r"\[\d+\]:? ", token.content):
                for label, line in re.findall(r"(?m)^\[(\d+)\]:? (.*)", token.content):
                    yield _Block(MarkdownIt("commonmark").parseInline(line), label, is_prose=False)
            else:
                note = footnote or (item if in_sources else None)
                yield _Block([token], note, is_prose=not (footnote or in_sources))


def _flatten(block: _Block, notes: dict[str, list[str]]) -> tuple[str, list[list[str]]]:
    """A block's plain text with a mark for each citation, and each mark's URLs."""
    targets: list[list[str]] = []

    def mark(urls: list[str]) -> str:
        targets.append(urls)
        return f"{OPEN}{len(targets) - 1}{CLOSE}"

    def bare(found: re.Match[str]) -> str:
        url = found[0].rstrip(".,;:!?'*")
        while url[-1] in ")]" and url.count(url[-1]) > url.count("(" if url[-1] == ")" else "["):
            url = url[:-1].rstrip(".,;:!?'*")
        return mark([url]) + found[0][len(url) :]

    def numbered(found: re.Match[str]) -> str:
        return mark([url for label in re.findall(r"\d+", found[1]) for url in notes.get(label, ())])

    cells = []
    for inline in block.inline:
        pieces: list[str] = []
        link, start, reference = "", 0, None
        for token in inline.children or ():
            anchor = (
                re.match(r"""<a\s[^>]*href=["']([^"']+)""", token.content)
                if token.type == "html_inline"
                else None
            )
            if token.type == "link_open" or anchor:
                link, start = anchor[1] if anchor else str(token.attrs["href"]), len(pieces)
                reference = token.meta.get("label")
            elif link and (token.type == "link_close" or token.content == "</a>"):
                label, before = "".join(pieces[start:]), "".join(pieces[max(start - 2, 0) : start])
                if (label == reference and label.isdigit()) or _is_only_label(label, before):
                    del pieces[start:]
                pieces += [] if link.startswith(("#", "mailto:")) else [mark([link])]
                link = ""
            elif token.type == "footnote_ref":
                pieces.append(mark(notes.get(f"^{token.meta['label']}", [])))
            elif token.type in ("softbreak", "hardbreak"):
                pieces.append(" ")
            elif token.type == "text" and not link:
                pieces.append(_NUMBERED.sub(numbered, _BARE_URL.sub(bare, token.content)))
            elif token.type in ("text", "code_inline"):
                pieces.append(token.content)
        cells.append("".join(pieces))
    return " | ".join(cells), targets


def _is_only_label(label: str, before: str) -> bool:
    """Whether a link's text only names its source, as in `[1]` or `(Annual report)`, and states nothing."""
    before = before.rstrip()
    if re.fullmatch(r"[\W\d]*", label):  # "sold [12,000](…) bikes" is the claim's own number
        return bool(re.fullmatch(r"\[\^?\d+\]|\W*", label)) or (
            len(label) < 3 and before[-1:] in ".,;(]" + CLOSE
        )
    return bool(_LABEL_ONLY.fullmatch(label) or _BARE_URL.match(label)) or (
        before.endswith("(") and not re.search(r"[%$€£]", label)
    )

"""Reads a Markdown document into claims."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from msgspec import Struct

from polyroute.evidence import marks
from polyroute.evidence.amounts import with_column_units
from polyroute.evidence.check import Claim
from polyroute.evidence.marks import CLOSE, OPEN, SOURCES_TITLE, cited_sentences

_BARE_URL = re.compile(r"https?://[^\s<>\"“”。、，）\ufdd0]{1,2000}")
_FILE_NAME = re.compile(r"[^\s()\"']+\.(?:md|txt|pdf|html?|csv)\b")
_NUMBERED = re.compile(r"\[(\d{1,3}(?:\s*[,;]\s*\d{1,3})*)\]")
_LABEL_ONLY = re.compile(
    r"[\W\d]*(sources?|link|here|ref|via|see|cite)?[\W\d]*|[\w-]+(\.[a-z]{2,})+", re.IGNORECASE
)


class _Block(Struct):
    inline: list[Token]
    note: str | None = None
    """The label under which other blocks cite this one."""
    is_prose: bool = True
    header: str = ""
    """For a table row."""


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
    # Without a blank line before it, a link's definition would be read as more of what is above it.
    text = re.sub(r"(?m)^(?=\[[^\]^]+\]:[ \t]+\S+(?:[ \t]+[\"'(].*)?\s*$)", "\n", marks.bare(text))
    blocks = list(_blocks(parser.parse(text)))
    notes: dict[str, list[str]] = {}
    for block in blocks:
        if block.note:
            said, targets = _flatten(block, {})
            linked = [url for urls in targets for url in urls]
            notes.setdefault(block.note, []).extend(linked or _FILE_NAME.findall(said))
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
            stated = with_column_units(block.header, sentence)
            reason = "its citation mark leads to no link or file" if cited and urls == [""] else ""
            claims += [Claim(id, stated, url, reason=reason) for id, url in zip(ids, urls, strict=True)]
    return claims


def _blocks(tokens: Sequence[Token]) -> Iterator[_Block]:
    """Paragraphs and table rows. Headings, header rows and the list of sources state nothing."""
    footnote = item = None
    row: list[Token] | None = None
    in_sources = False
    header: list[str] = []
    for position, token in enumerate(tokens):
        if token.type in ("footnote_reference_open", "footnote_reference_close"):
            footnote = f"^{token.meta['label']}" if token.nesting > 0 else None
        elif token.type in ("list_item_open", "list_item_close"):
            item = token.info or None
        elif token.type == "table_open":
            header = []
        elif token.type == "tr_open":
            row = []
        elif token.type == "tr_close":
            yield from [_Block(row, is_prose=not in_sources, header=" | ".join(header))] if row else []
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
                header.append(token.content)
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

"""Reads a Markdown document into claims."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from msgspec import Struct

from polyroute.evidence.check import LEADS_NOWHERE, Claim
from polyroute.evidence.citations import links, marks
from polyroute.evidence.citations.marks import MARK, SOURCES_TITLE, cited_sentences
from polyroute.evidence.quantities.amounts import with_column_units

_FILE_NAME = re.compile(r"(?<![^\s()\"'])[^\s()\"']+\.(?:md|txt|pdf|html?|csv)\b")
_ENTRY = re.compile(r"\[(\d+)\]:? (.*)")
_DEFINITION = re.compile(r"\[([^\]^]+)\]:[ \t]+\S+(?:[ \t]+[\"'(].*)?\s*$")


class _Block(Struct):
    cells: list[Token]
    part: int
    """Which of the document's paragraphs, lists and tables it is in."""
    kind: Literal["prose", "heading", "source"] = "prose"
    note: str | None = None
    """The label under which other blocks cite this one."""
    header: str = ""
    """For a table row."""


class _Sentence(Struct):
    text: str
    part: int
    urls: list[str]
    has_mark: bool


def claims_in_markdown(text: str) -> list[Claim]:
    """One claim for each sentence and each of its links, footnotes, numbered sources or bare URLs."""
    claims: list[Claim] = []
    for count, sentence in enumerate(_sentences(list(_blocks(_parsed(text)))), start=1):
        urls = list(dict.fromkeys(sentence.urls)) or [""]
        ids = [f"s{count}"] if len(urls) == 1 else [f"s{count}.{n + 1}" for n in range(len(urls))]
        reason = LEADS_NOWHERE if sentence.has_mark and not sentence.urls else ""
        claims += [Claim(id, sentence.text, url, reason=reason) for id, url in zip(ids, urls, strict=True)]
    return claims


def _parsed(text: str) -> list[Token]:
    parser = MarkdownIt("commonmark", {"store_labels": True}).enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin, move_to_end=False, inline=False)
    parser.normalizeLink = str  # type: ignore[method-assign,assignment]  # keep URLs as they were written
    parser.validateLink = bool  # type: ignore[method-assign,assignment]  # the fetcher judges them
    lines = re.split(r"\r\n?|\n", marks.bare(text))
    labels = {found[1] for line in lines if (found := _DEFINITION.match(line))}
    spaced = (f"\n{line}" if _stands_alone(line) else line for line in lines)
    return parser.parse(links.as_plain_marks("\n".join(spaced), labels))


def _stands_alone(line: str) -> bool:
    """Without a blank line before them, these would be read as more of what is above them."""
    is_entry = _ENTRY.match(line) and (links.BARE_URL.search(line) or _FILE_NAME.search(line))
    return bool(is_entry or _DEFINITION.match(line) or (":" in line and marks.is_sources_title(line)))


def _sentences(blocks: Sequence[_Block]) -> list[_Sentence]:
    notes: dict[str, list[str]] = {}
    for block in blocks:
        if block.note:
            said, targets = links.marked(block.cells, {}, links.Tally())
            linked = [url for urls in targets for url in urls]
            notes.setdefault(block.note, []).extend(linked or _FILE_NAME.findall(said))
    found: list[_Sentence] = []
    above: list[_Sentence] = []  # what the latest source lines speak for
    settled, tally = 0, links.Tally()
    for block in (each for each in blocks if each.kind != "source"):
        marked, targets = links.marked(block.cells, notes, tally)
        if targets and _is_source_line(marked):
            if settled < len(found):
                above, settled = _uncited_in_last_part(found[settled:]), len(found)
            named = [url for urls in targets for url in urls]
            for sentence in above:
                tally.add(named)
                sentence.urls += named
                sentence.has_mark = True
            continue
        for text, cited in cited_sentences(marked, whole=len(block.cells) > 1):
            if cited or block.kind == "prose":
                urls = [url for number in cited for url in targets[number]]
                found.append(_Sentence(with_column_units(block.header, text), block.part, urls, bool(cited)))
    return found


def _is_source_line(marked: str) -> bool:
    title, colon, rest = MARK.sub("", marked).partition(":")
    return bool(colon and SOURCES_TITLE.fullmatch(title.strip("( ")) and len(rest.split()) < 12)


def _uncited_in_last_part(found: Sequence[_Sentence]) -> list[_Sentence]:
    return [sentence for sentence in found if sentence.part == found[-1].part and not sentence.has_mark]


def _blocks(tokens: Sequence[Token]) -> Iterator[_Block]:
    """Under a heading such as "Sources", all is a source; under a mere line, only the next part."""
    footnote = item = None
    part, titled_part, sources_heading = 0, -1, ""
    row: list[Token] = []
    header: list[str] = []
    for position, token in enumerate(tokens):
        part += token.level == 0 and token.nesting >= 0 and token.type != "inline"
        kind: Literal["prose", "source"] = "source" if sources_heading or part == titled_part else "prose"
        opener = tokens[position - 1]
        if token.type in ("footnote_reference_open", "footnote_reference_close"):
            footnote = f"^{token.meta['label']}" if token.nesting > 0 else None
        elif token.type == "list_item_open" and token.info:  # people write every item as `1.`, too
            item = int(token.info) if opener.nesting > 0 else max(int(token.info), (item or 0) + 1)
        elif token.type == "ordered_list_close":
            item = None
        elif token.type == "hr":
            sources_heading = ""
        elif token.type == "table_open":
            header = []
        elif token.type == "tr_close" and row:
            yield _Block(row, part, kind, header=" | ".join(header))
            row = []
        elif token.type == "html_block":
            bare = re.sub(r"(?s)<!--.*?(?:-->|$)|<(script|style)\b.*?(?:</\1>|$)", "", token.content).strip()
            yield _Block(MarkdownIt("commonmark").parseInline(bare), part, kind)
        elif token.type != "inline":
            continue
        elif opener.type == "td_open":
            row.append(token)
        elif opener.type == "th_open":
            header.append(token.content)
        elif opener.type == "heading_open":
            if not (sources_heading and opener.tag > sources_heading):
                sources_heading = opener.tag if marks.is_sources_title(token.content) else ""
                yield _Block([token], part, "heading")
        elif marks.is_sources_title(token.content):
            titled_part = part + 1
        elif not footnote and _ENTRY.match(token.content):
            for label, line in re.findall(f"(?m)^{_ENTRY.pattern}", token.content):
                yield _Block(MarkdownIt("commonmark").parseInline(line), part, "source", label)
        else:
            note = footnote or (str(item) if kind == "source" and item is not None else None)
            yield _Block([token], part, "source" if footnote else kind, note)

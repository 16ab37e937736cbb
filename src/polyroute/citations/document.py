"""Reads a Markdown document into sentences, each with its line and with what it cites."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct

from polyroute.citations import details, limits, links, quotations
from polyroute.citations.blocks import Block
from polyroute.citations.inline import Inline, InlineReader, asides
from polyroute.citations.lead_ins import LeadIns
from polyroute.citations.markdown import outline
from polyroute.citations.marks import CLOSE, MARK, OPEN, SOURCES_TITLE, cited_sentences
from polyroute.citations.references import Citation, References
from polyroute.citations.sentence import Sentence
from polyroute.citations.styles import Marker, MarkStyle, numbers_in, styles_of
from polyroute.figures.cells import with_units
from polyroute.sources.readers.blocks import PICTURE

_ENDS_IN_MARK = re.compile(rf"{CLOSE}[\W_]{{0,10}}$")
_ONLY_MARKS_IN_CELL = re.compile(rf" \| (?=(?:{MARK.pattern}[,;]?)+ ?(?:\||$))")
# A picture on a line of its own, or between two sentences. The group is what stands before it.
_PICTURE_APART = re.compile(
    rf"(?m)(^|[.!?。][\"”)]?(?: ?{OPEN}\d+{CLOSE})*+)(?: ?{PICTURE})++(?= ?(?:$|{OPEN}|[A-Z][a-z]* [a-z]))"
)
_NOT_A_WORD = re.compile(r"[\W_]+")


class Portion(Struct, frozen=True):
    """A block as it is shown."""

    block: Block[str]
    cells: Sequence[str]
    """Its words, without its citations."""
    sentences: Sequence[Sentence] = ()
    urls: Sequence[str] = ()
    """Those of an entry or a source line."""


class CitedDocument(Struct, frozen=True):
    portions: Sequence[Portion]
    sentences: Sequence[Sentence]
    unread: Sequence[str]
    """The places with citations that are not checked."""


def read(text: str) -> CitedDocument:
    """Raises `PolyrouteError` for a document that is past a limit."""
    parsed = outline(text)
    reader = InlineReader(parsed.definitions)
    cells = [[] if each.kind == "code" else list(map(reader.read, each.cells)) for each in parsed.blocks]
    targets = {label: found["href"] for label, found in parsed.definitions.items()}
    references = References(parsed.blocks, cells, targets)
    prose = [cell.text for place, row in enumerate(cells) if place not in references.listed for cell in row]
    marker = Marker(references)
    splitter = _Splitter(marker, styles_of(prose, references))
    portions, lead_ins = [], LeadIns(marker.count)
    for place, (block, row) in enumerate(zip(parsed.blocks, cells, strict=True)):
        if place in references.listed or not row:
            shown = [" ".join(cell.text.split()) for cell in row] or block.cells
            portions.append(Portion(block, shown, urls=[link.url for cell in row for link in cell.links]))
        else:
            portions.append(splitter.portion(place, block, row))
    # Last, since a source line below a list has the first say.
    for portion, row in zip(portions, cells, strict=True):
        lead_ins.follow(portion.block, row, " ".join(portion.cells), portion.sentences)
    return CitedDocument(portions, splitter.sentences, parsed.unread)


class _Splitter:
    def __init__(self, marker: Marker, styles: Sequence[MarkStyle]) -> None:
        self._marker, self._styles = marker, styles
        self.sentences: list[Sentence] = []
        self._header: list[str] = []
        self._header_urls: list[str] = []
        self._part, self._part_start = 0, 0
        """The latest part that had sentences, and the first of them that no source line has spoken for."""
        self._sourced: list[Sentence] = []

    def portion(self, place: int, block: Block[str], cells: Sequence[Inline]) -> Portion:
        marker, first = self._marker, len(self._marker.citations)
        marker.place, marker.ends_sentence = place, block.kind == "paragraph"
        texts = [self._marked(block, column, cell) for column, cell in enumerate(cells)]
        if block.kind != "row" and PICTURE in texts[0]:
            texts[0] = _PICTURE_APART.sub(r"\1 ", texts[0])
        shown = [" ".join(MARK.sub("", text).replace(PICTURE, "").split()) for text in texts]
        cited = marker.citations[first:]
        urls = [url for each in cited for url in each.urls]
        if block.kind == "header":
            self._header, self._header_urls = shown, urls
            return Portion(block, shown, urls=urls)
        if cited and _is_source_line(" ".join(shown)):
            self._cite_all(self._last_part(), cited)
            return Portion(block, shown, urls=urls)
        found = self._add_sentences(block, texts)
        if block.kind == "row":
            self._cover(found, self._header_urls)
        elif found and _ENDS_IN_MARK.search(texts[0].rstrip()[-40:]):
            self._cover(found[:-1], found[-1].urls, asides(cells))
        elif not (found or block.heading or block.depth) and cited and block.part == self._part + 1:
            self._end_last_part(cited)
        return Portion(block, shown, found, [] if found else urls)

    def _marked(self, block: Block[str], column: int, cell: Inline) -> str:
        heading = "".join(self._header[column : column + 1]) if block.kind == "row" else ""
        is_sources = SOURCES_TITLE.fullmatch(heading.replace("(s)", "")) or heading.lower() in ("ref", "ref.")
        is_numbers = is_sources and not cell.links and re.fullmatch(r"\d{1,3}(?:[,;] ?\d{1,3})*", cell.text)
        if is_numbers and self._marker.knows(labels := numbers_in(cell.text)):
            return self._marker.cite(labels)
        return links.marked(cell, self._styles, self._marker, in_later_column=column > 0)

    def _add_sentences(self, block: Block[str], texts: Sequence[str]) -> list[Sentence]:
        start = len(self.sentences)
        # A cell of citations alone is no cell of the claim.
        marked = _ONLY_MARKS_IN_CELL.sub(" ", " | ".join(" ".join(text.split()) for text in texts))
        header = ""
        if block.kind == "row":
            is_kept = [not place or links.holds_words(text) or not text for place, text in enumerate(texts)]
            header = " | ".join(name for name, kept in zip(self._header, is_kept, strict=False) if kept)
        found = list(cited_sentences(details.without_details(marked), whole=len(texts) > 1))
        if start + len(found) > limits.MAX_SENTENCES:
            raise limits.too_many(limits.MAX_SENTENCES, "sentences")
        for (text, numbers), line in zip(found, _lines(texts[0], [text for text, _ in found]), strict=True):
            if numbers or block.kind != "heading":
                has_picture, text = PICTURE in text, text.replace(PICTURE, "[picture]")
                header, text = with_units(header, text) if header else ("", text)
                sentence = Sentence(f"s{len(self.sentences) + 1}", text, block.line + line)
                sentence.header, sentence.has_picture = header, has_picture
                sentence.quotations = quotations.attributed(text[: limits.LONGEST_SENTENCE])
                _cite(sentence, [self._marker.citations[number] for number in numbers])
                self.sentences.append(sentence)
        added = self.sentences[start:]
        for earlier, later in pairwise(added):
            later.before = earlier.text
        if added and (block.part != self._part or self._sourced):
            self._part, self._part_start, self._sourced = block.part, start, []
        return added

    def _cover(self, sentences: Sequence[Sentence], urls: Sequence[str], italics: str = "") -> None:
        """Back to the last citation."""
        for sentence in reversed(sentences):
            if sentence.has_mark:
                break
            if sentence.text.rstrip(".") not in italics:
                self._marker.count.add(len(urls))
                sentence.covered_by = urls

    def _last_part(self) -> list[Sentence]:
        """Its sentences without a mark of their own. Source lines in a row all speak for the same ones."""
        if not self._sourced:
            self._sourced = [each for each in self.sentences[self._part_start :] if not each.has_mark]
            self._part_start = len(self.sentences)
        return self._sourced

    def _end_last_part(self, cited: Sequence[Citation]) -> None:
        """A citation on a line by itself counts as one at the end of what is above it."""
        if sentences := self._last_part():
            self._cite_all(sentences[-1:], cited)
            self._cover(sentences[:-1], sentences[-1].urls)

    def _cite_all(self, sentences: Sequence[Sentence], cited: Sequence[Citation]) -> None:
        count = sum(len(each.urls) + len(each.lost) for each in cited)
        for sentence in sentences:
            self._marker.count.add(count + len(sentence.urls))
            _cite(sentence, cited)


def _cite(sentence: Sentence, cited: Sequence[Citation]) -> None:
    if not cited:
        return
    sentence.urls = list(dict.fromkeys([*sentence.urls, *(url for each in cited for url in each.urls)]))
    sentence.lost = list(dict.fromkeys([*sentence.lost, *(mark for each in cited for mark in each.lost)]))
    sentence.formulas = [*sentence.formulas, *(each.formula for each in cited if each.formula)]
    sentence.queries = list(dict.fromkeys([*sentence.queries, *(each.sql for each in cited if each.sql)]))
    sentence.given = "\n".join(filter(None, [sentence.given, *(each.given for each in cited)]))
    sentence.is_assumption = sentence.is_assumption or any(each.is_assumption for each in cited)
    sentence.computed = sentence.computed or any(each.computed for each in cited)
    sentence.covered_by = ()


def _is_source_line(text: str) -> bool:
    title, colon, rest = text.replace("：", ":").partition(":")
    return bool(colon and SOURCES_TITLE.fullmatch(title.strip("( ")) and len(rest.split()) < 12)


def _lines(marked: str, sentences: Sequence[str]) -> Iterator[int]:
    """On which of a paragraph's lines each sentence starts. Its words may differ a little from theirs."""
    if "\n" not in marked:
        yield from [0] * len(sentences)
        return
    lines = [_NOT_A_WORD.sub("", MARK.sub("", line)).lower() for line in marked.split("\n")]
    letters, ends = "".join(lines), list(accumulate(map(len, lines)))
    at = 0
    for sentence in sentences:
        own = _NOT_A_WORD.sub("", sentence).lower()
        start = max(letters.find(own[:12], at, at + 100), at)
        yield min(bisect_right(ends, start), len(lines) - 1)
        # A long one may have words that stand in for a citation, and that its lines lack.
        at = start + (len(own) - len("anothersource") if len(own) > 24 else len(own))

"""What a sentence takes from the blocks above it: their words, and the sources of a cited lead-in."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from polyroute.citations import limits
from polyroute.citations.blocks import Block
from polyroute.citations.inline import Inline, asides
from polyroute.citations.sentence import Sentence

_IN_QUOTATION_MARKS = re.compile(r"[\"“„«「][^\"“”«»「」]+[\"”“»」]\.?")
_SIGNATURE = re.compile(r"(?:^|\s)(?:[—–―]|--) ?[A-Z][^.!?]{0,100}$|^(?:[—–―]|--)")
_CAPTION = re.compile(r"(?i)(?:tab|exhibit|fig)[a-z]*\.? ?\d.*[^:：]|.*[^.!?。:：]")

_Kind = Literal["heading", "item", "caption", "lead-in"]


class _Head(Struct):
    """A block that others may stand under."""

    kind: _Kind
    block: Block[str]
    context: tuple[str, ...]
    """That of the sentences under it."""
    urls: Sequence[str] = ()
    first: Block[str] | None = None
    """The first block under it."""

    def holds(self, block: Block[str], text: str) -> bool:
        if self.kind == "heading":
            return not 0 < block.rank <= self.block.rank
        is_deeper, is_level = block.depth > self.block.depth, block.depth == self.block.depth
        if self.kind == "item":
            return is_deeper or (is_level and not block.opens_item)
        if self.kind == "caption":
            return block.kind == ("row" if self.first else "header")
        if self.first and block.part != self.first.part:
            return self.quotes(block, text) and self.first.quoted > self.block.quoted
        return self.quotes(block, text) or is_deeper or (is_level and block.in_table)

    def quotes(self, block: Block[str], text: str) -> bool:
        if block.quoted > self.block.quoted:
            return True
        return not self.first and bool(_IN_QUOTATION_MARKS.fullmatch(text))


class LeadIns:
    """It is shown each block in turn."""

    def __init__(self, count: limits.CitationCount) -> None:
        self._count = count
        self._open: list[_Head] = []

    def follow(
        self, block: Block[str], cells: Sequence[Inline], text: str, sentences: Sequence[Sentence]
    ) -> None:
        """`text` is the block's, without its citations."""
        self._open = list(takewhile(lambda head: head.holds(block, text), self._open))
        is_heading = block.rank > 0
        if block.is_bold and "\n" in block.cells[0]:
            self._add("heading", block, cells[0].text.partition("\n")[0])
            is_heading = False
        for sentence in sentences:
            sentence.context = self._context
        if lead := next((head for head in reversed(self._open) if head.urls), None):
            self._hand_on(lead, block, cells, text, sentences)
        for head in self._open:
            head.first = head.first or block
        self._add_heads(block, text, sentences, is_heading)

    def _add_heads(
        self, block: Block[str], text: str, sentences: Sequence[Sentence], is_heading: bool
    ) -> None:
        if is_heading:
            self._add("heading", block, text)
        elif block.kind == "paragraph" and block.opens_item:
            self._add("item", block, text)
        elif block.kind == "paragraph" and _CAPTION.fullmatch(text):
            self._add("caption", block, text)
        if sentences and block.kind != "row" and text.endswith((":", "：")):
            is_added = is_heading or block.opens_item
            self._add("lead-in", block, "" if is_added else sentences[-1].text, sentences[-1].urls)

    @property
    def _context(self) -> tuple[str, ...]:
        return self._open[-1].context if self._open else ()

    def _add(self, kind: _Kind, block: Block[str], text: str, urls: Sequence[str] = ()) -> None:
        context = (*self._context, text) if text else self._context
        self._open.append(_Head(kind, block, context, urls))

    def _hand_on(
        self,
        lead: _Head,
        block: Block[str],
        cells: Sequence[Inline],
        text: str,
        sentences: Sequence[Sentence],
    ) -> None:
        is_quotation, italics = lead.quotes(block, text), asides(cells)
        for sentence in sentences:
            is_aside = not is_quotation and sentence.text.rstrip(".") in italics
            if not (sentence.has_mark or sentence.covered_by or is_aside):
                self._cite(lead.urls, sentence, is_quotation and block.kind == "paragraph")

    def _cite(self, urls: Sequence[str], sentence: Sentence, is_quotation: bool) -> None:
        """Figures and quotations must be on the page; other words may be the writer's own."""
        if is_quotation and not sentence.quotations:
            said = _SIGNATURE.sub("", sentence.text[: limits.LONGEST_SENTENCE]).strip(' "“”„«»「」,.;:。')
            if not said:
                return
            sentence.quotations = [said]
        self._count.add(len(urls))
        if sentence.quotations or re.search(r"\d", sentence.text):
            sentence.urls = list(urls)
        else:
            sentence.covered_by = urls

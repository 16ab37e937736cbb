"""A cited sentence that ends in a colon speaks for the list, table or quotation that it introduces."""

import re
from collections.abc import Sequence

from msgspec import Struct

from polyroute.citations import limits
from polyroute.citations.markdown import MarkdownBlock
from polyroute.citations.sentence import Sentence

_IN_QUOTATION_MARKS = re.compile(r"[\"“„«「][^\"“”«»「」]+[\"”“»」]\.?")
_SIGNATURE = re.compile(r"(?:^|\s)(?:[—–―]|--) ?[A-Z][^.!?]{0,100}$|^(?:[—–―]|--)")


class _LeadIn(Struct):
    block: MarkdownBlock
    urls: Sequence[str]
    first: MarkdownBlock | None = None
    """The first block that it introduces."""

    def introduces(self, block: MarkdownBlock, is_quotation: bool) -> bool:
        if self.first and block.part != self.first.part:
            return is_quotation and self.first.quoted > self.block.quoted
        is_table = block.kind in ("header", "row") and block.level >= self.block.level
        return is_quotation or is_table or block.level > self.block.level


class LeadIns:
    """It is shown each block in turn."""

    def __init__(self, count: limits.CitationCount) -> None:
        self._count = count
        self._open: list[_LeadIn] = []

    def follow(self, block: MarkdownBlock, text: str, sentences: Sequence[Sentence], asides: str) -> None:
        """Give the sentences that cite nothing their lead-in's sources. `asides` are the words in italics."""
        while self._open:
            lead = self._open[-1]
            is_quotation = block.quoted > lead.block.quoted or bool(
                not lead.first and _IN_QUOTATION_MARKS.fullmatch(text)
            )
            if lead.introduces(block, is_quotation):
                lead.first = lead.first or block
                for sentence in sentences:
                    is_aside = not is_quotation and sentence.text.rstrip(".") in asides
                    if not (sentence.has_mark or sentence.covered_by or is_aside):
                        self._hand_on(lead.urls, sentence, is_quotation and block.kind == "paragraph")
                break
            self._open.pop()
        if sentences and sentences[-1].urls and block.kind != "row" and text.endswith((":", "：")):
            self._open.append(_LeadIn(block, sentences[-1].urls))

    def _hand_on(self, urls: Sequence[str], sentence: Sentence, is_quotation: bool) -> None:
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

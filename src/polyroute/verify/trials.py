"""One sentence, held against one page."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking import check
from polyroute.checking.check import Claim, Fault, Support
from polyroute.citations import quotations
from polyroute.citations.sentence import Sentence
from polyroute.figures import words
from polyroute.figures.amounts import Missing
from polyroute.sources.fetching.library import Library
from polyroute.sources.index import Index
from polyroute.verify.showing import nearest


class Trial(Struct, frozen=True):
    claim: Claim
    """With the page's passage. It has a fault only if the page, or one of its own quotes, is not there."""
    title: str = ""
    units: Sequence[int] = ()
    missing: Sequence[Missing] = ()
    reversal: Fault | None = None
    instead: str = ""
    """The sentence that is reversed, or one that has a missing figure's digits."""
    misquoted: dict[str, tuple[str, str]] = {}
    """For each quotation that the page lacks, its nearest sentence and the place of that."""
    support: Support | None = None
    """It holds the whole page in memory, so it is kept only where a figure may follow from several pages."""

    @property
    def is_read(self) -> bool:
        return self.claim.status == "unjudged"

    @property
    def overlap(self) -> float:
        """The share of the sentence's words that the page's own sentences for it have."""
        return words.share(
            set(words.terms(self.claim.text)), set(words.terms(" ".join(self.claim.sentences)))
        )


class Examiner:
    def __init__(self, library: Library, decimal_comma: bool, *, wide: bool) -> None:
        """`decimal_comma` is the document's style. `wide`: a verifier will need passages to judge by."""
        self.library, self.decimal_comma, self.wide = library, decimal_comma, wide
        self._units = lru_cache(1)(lambda index: {text: unit for unit, text in enumerate(index.units)})

    def trial(self, sentence: Sentence, url: str, address: str, *, alone: bool) -> Trial:
        """`address` is the library's spelling of `url`. `alone`: the sentence has no other page."""
        if not self.wide and (copied := self._copied(sentence, url, address)):
            return copied
        text = sentence.meaning
        claim = Claim(sentence.id, text, address, sentence.quotes)
        claim, support = check.locate(claim, self.library, wide=self.wide)
        claim = replace(claim, text=sentence.text, url=url)
        if not support:
            return Trial(claim)
        index = support.index
        places = {each: quotations.place_of(each, text, index) for each in sentence.quotations}
        support = widened(support, [unit for units in places.values() for unit in units or ()])
        support = widened(support, operands_of(sentence.formulas, text, index))
        finding = check.examine(text, [support], self.decimal_comma)
        if finding.missing and (passage := _passage_in_link(url, text, index)):
            support = widened(support, passage)
            finding = check.examine(text, [support], self.decimal_comma)
        quotes = claim.quotes or tuple(each for each, units in places.items() if units)
        near = {
            each: quotations.nearest(each, text, index) for each, units in places.items() if units is None
        }
        reversal = check.reversal(text, [support]) if finding.missing else finding.fault
        found = finding.found or ("" if reversal else _with_same_digits(finding.missing, text, index))
        may_be_derived = not alone and finding.missing and len(words.DIGITS.findall(text)) > 2
        return Trial(
            replace(
                resting_on(claim, support),
                quotes=quotes,
                locator=_locator(sentence.text, support, found),
            ),
            index.page.title,
            support.units,
            finding.missing,
            reversal,
            "" if finding.missing and finding.found else found,
            {each: (index.text_of(units), index.locator(units)) for each, units in near.items()},
            support if sentence.formulas or may_be_derived else None,
        )

    def _copied(self, sentence: Sentence, url: str, address: str) -> Trial | None:
        """A sentence that the page has word for word needs no search, and cannot differ from it."""
        page, index = self.library.open(address)
        unit = self._units(index).get(sentence.text)
        has_more = set(sentence.quotes) - {sentence.text} or sentence.formulas or sentence.header
        if unit is None or has_more or index.grid_of(unit):
            return None
        text, quotes = sentence.text, sentence.quotes or tuple(sentence.quotations)
        claim = Claim(
            sentence.id, text, url, quotes, sentences=(text,), passage=text, locator=index.locator([unit])
        )
        return Trial(claim, page.title, [unit])


def _with_same_digits(missing: Sequence[Missing], text: str, index: Index) -> str:
    """A page's $96.3 million is worth showing for $96.3 billion, though no word links the two."""
    figures = [digits for each in missing[:5] for digits in words.DIGITS.findall(each.figure)]
    telling = [each for each in figures if re.fullmatch(r"\d+[.,]\d+", each) and len(each.strip("0.,")) > 3]
    return index.text_of(operands_of(telling[:1], text, index))


def _locator(text: str, support: Support, found: str) -> str:
    """The place of what the reader is shown, which is less than all that the check looked at."""
    index = support.index
    units = {index.units[unit]: unit for unit in support.units}
    if found and "\n" not in found and found not in units:
        return index.locator(index.find(found))
    if ";" not in (locator := index.locator(support.units)):
        return locator
    shown = found.split("\n")[-1:] if found else nearest(text, list(units), 1)
    return index.locator(units[each] for each in shown if each in units) or locator


def widened(support: Support, units: Sequence[int]) -> Support:
    return Support(support.index, sorted({*support.units, *units})) if units else support


def resting_on(claim: Claim, support: Support) -> Claim:
    """The claim with those units as its sentences, and in its passage."""
    index = support.index
    sentences = tuple(index.units[unit] for unit in support.units)
    if sentences == claim.sentences:
        return claim
    added = [unit for unit in support.units if index.units[unit] not in claim.passage]
    passage = "\n[…]\n".join(filter(None, [claim.passage, index.text_of(index.in_context(added))]))
    return replace(claim, sentences=sentences, passage=passage, locator=index.locator(support.units))


def operands_of(formulas: Sequence[str], text: str, index: Index) -> list[int]:
    """For each figure of the formulas, the unit that has it and is most like the sentence."""
    figures = {figure for formula in formulas for figure in words.DIGITS.findall(formula[:1000])}
    likeness = index.scores(" ".join([text, *figures])) if figures else {}
    holders = (index.scores(figure) for figure in sorted(figures))
    return [max(units, key=lambda unit: (likeness.get(unit, 0), -unit)) for units in holders if units]


def _passage_in_link(url: str, text: str, index: Index) -> list[int]:
    """A link may name its passage, as ChatGPT's do: `page#:~:text=first%20words,last%20words`."""
    named = url.partition("#:~:text=")[2].partition("&")[0].split(",")[:4]
    return [unit for part in named if part for unit in index.find(unquote(part).strip("-"), text)[:3]]

"""One page, cut into sentences and table rows, for finding quotes and ranking passages."""

import heapq
import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice

import sentencex

from polyroute.evidence import words
from polyroute.evidence.page import Page
from polyroute.evidence.quantities import amounts, numbers

PASSAGE_CHARACTERS = 6000
_MAX_OCCURRENCES = 200
_MAX_SEGMENTED = 20_000
_ELLIPSIS = re.compile(r"\[?(?:\.\s?\.\s?\.|…)\]?")
_CHANGES_MEANING = re.compile(r".{1,3}|anti|nicht|less.*|free|teen.*|.*\d.*")
_PERCENT_SIGN = re.compile("%|per ?cent", re.IGNORECASE)
_ROWS_ABOVE = 60
_MOST_ABOUT = 8
_SHORT_UNIT = 20
_COMMON = 1000
_REFERS_BACK = re.compile(r"(It|Its|This|That|These|They|Their|He|She|His|Her)\b")


def sentences(line: str) -> Iterator[str]:
    """A line's sentences, with the spaces after each, so that they add up to the line."""
    if not re.search(r"[.!?。！？।؟].", line):
        yield line
        return
    language = "de" if numbers.uses_decimal_comma(line) else "en"  # German rules know `3. Mai`
    for start in range(0, len(line), _MAX_SEGMENTED):
        yield from sentencex.segment(language, line[start : start + _MAX_SEGMENTED])


class Index:
    def __init__(self, source: Page | str, about: str = "") -> None:
        """`about` is what else is known of a bare text, such as its title and date."""
        self.page = page = Page("", title=about, text=source) if isinstance(source, str) else source
        text = page.text
        self._text, self._about = text, f"{page.title}\n{page.published or ''}"
        self.units: list[str] = []
        self._starts: list[int] = []
        start = 0
        for line in text.split("\n"):
            for unit in [line] if _is_row(line) else sentences(line):
                if unit.strip():
                    self.units.append(unit.strip())
                    self._starts.append(start)
                start += len(unit)
            start += 1

    def locator(self, units: Iterable[int]) -> str:
        """Where the units stand: `p. 12`, or `Sales, row 7; Sales, row 9`."""
        places = dict.fromkeys(self.page.place_at(self._starts[unit]) for unit in units)
        return "; ".join([place for place in places if place][:3])

    def text_of(self, units: Iterable[int]) -> str:
        """The units in page order, with a mark where something is left out."""
        pieces: list[str] = []
        last = None
        for number in sorted(set(units)):
            pieces += ["[…]"] if last is not None and number != last + 1 else []
            pieces.append(self.units[number])
            last = number
        return "\n".join(pieces)

    @cached_property
    def _key(self) -> tuple[str, list[int]]:
        """All tokens run together, so that spacing and hyphenation do not count; and each unit's end."""
        keys = ["".join(words.tokens(unit)) for unit in self.units]
        return "".join(keys), list(accumulate(map(len, keys)))

    def find(self, quote: str, claim: str = "") -> list[int]:
        """The whole units that hold a quote; of several places, the one nearest to the claim."""
        places = list(islice(self._occurrences(quote), _MAX_OCCURRENCES))
        if len(places) > 1:
            wanted = set(words.terms(claim))
            return max(places, key=lambda units: len(wanted & set(words.terms(self.text_of(units)))))
        if places:
            return places[0]
        parts = [part for part in _ELLIPSIS.split(quote) if part.strip()]
        if len(parts) < 2 or any(len(words.tokens(part)) < 3 for part in parts):
            return []
        found = [self.find(part, claim) for part in parts]
        units = sorted({unit for each in found for unit in each})
        rest = "".join(words.tokens(self.text_of(units)))
        for part in parts:  # they must come in the quote's order
            _, present, rest = rest.partition("".join(words.tokens(part)))
            if not present:
                return []
        return units if all(found) else []

    def _occurrences(self, quote: str) -> Iterator[list[int]]:
        tokens = words.tokens(quote)
        needle = "".join(tokens)
        key, ends = self._key
        start = key.find(needle) if needle else -1
        while start >= 0:
            first, last = bisect_right(ends, start), bisect_right(ends, start + len(needle) - 1)
            lost = [self._cut_at(start, first)[0], self._cut_at(start + len(needle), last)[1]]
            # A long quote may start or end inside a word, but `able` is not in `unable`, nor `2` in `12`.
            if not any(piece and (len(tokens) < 5 or _CHANGES_MEANING.fullmatch(piece)) for piece in lost):
                yield list(range(first, last + 1))
            start = key.find(needle, start + 1)

    def _cut_at(self, offset: int, unit: int) -> tuple[str, str]:
        """The two halves of the token that an offset into the key falls in; empty between tokens."""
        offset -= self._key[1][unit - 1] if unit else 0
        for token in words.tokens(self.units[unit]):
            if 0 < offset < len(token):
                return token[:offset], token[offset:]
            offset -= len(token)
        return "", ""

    @cached_property
    def _postings(self) -> dict[str, list[tuple[int, float]]]:
        """For each term, its BM25 weight in each unit that has it."""
        counts = [Counter(words.terms(unit)) for unit in self.units]
        average = sum(count.total() for count in counts) / (len(counts) or 1) or 1
        postings = defaultdict(list)
        for number, count in enumerate(counts):
            damping = 1.2 * (0.25 + 0.75 * count.total() / average)
            for term, times in count.items():
                postings[term].append((number, times * 2.2 / (times + damping)))
        return postings

    def scores(self, query: str) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(words.terms(query)):
            posting = self._postings.get(term, ())
            if (
                len(posting) > _COMMON
            ):  # it tells next to nothing, and would cost every claim a pass over the page
                continue
            rarity = math.log(1 + (len(self.units) - len(posting) + 0.5) / (len(posting) + 0.5))
            for number, weight in posting:
                scores[number] += rarity * weight
        return scores

    def best(self, query: str, count: int) -> list[int]:
        scores = self.scores(query)
        return _highest(scores, count)

    def about(self, claim: str) -> list[int]:
        """The units that a claim without quotes rests on. A number alone does not make a unit one of them."""
        said = " ".join(word for word in words.plain(claim).split() if not re.search(r"\d", word))
        scores, wanted = self.scores(said), set(words.terms(said))
        top = max(scores.values(), default=0)
        chosen: list[int] = []
        for number in sorted(self.best(claim, _MOST_ABOUT), key=lambda number: -scores[number]):
            present = set(words.terms(self.units[number]))
            goes_on = number - 1 in chosen and _REFERS_BACK.match(self.units[number])
            if scores[number] >= top * 0.6 or wanted & present or goes_on:
                chosen.append(number)
                wanted -= present
        return chosen

    def passages(self, query: str, characters: int = PASSAGE_CHARACTERS) -> list[int]:
        """The best units that fit, favouring the neighbours of good ones and the page's head."""
        own = self.scores(query)
        top = max(own.values(), default=1)
        scores = defaultdict(float, {n: top * 0.3 / (1 + n / 4) for n in range(min(len(self.units), 200))})
        for number, score in own.items():
            for near, weight in ((number, 1), (number - 1, 0.3), (number + 1, 0.3)):
                scores[near] += score * weight
        chosen: set[int] = set()
        for number in _highest(scores, characters // _SHORT_UNIT):
            if 0 <= number < len(self.units) and characters >= _SHORT_UNIT:
                added = {number, *self._table_head(number)} - chosen
                size = sum(len(self.units[each]) + 1 for each in added)
                if size <= characters or not chosen:
                    chosen |= added
                    characters -= size
        return sorted(chosen)

    def in_context(self, units: Sequence[int]) -> list[int]:
        """The units with their neighbours, and for a table row, the table's caption and header."""
        near = {
            each for number in units for each in (number - 1, number, number + 1, *self._table_head(number))
        }
        return sorted(number for number in near if 0 <= number < len(self.units))

    def _table_head(self, number: int) -> range:
        if not _is_row(self.units[number]):
            return range(number, number)
        top = number
        while top > max(number - _ROWS_ABOVE, 0) and _is_row(self.units[top - 1]):
            top -= 1
        return range(max(top - 1, 0), min(top + 2, number))

    @cached_property
    def _decimal_comma(self) -> bool:
        return numbers.uses_decimal_comma(self._text)

    @cached_property
    def _page_numbers(self) -> list[numbers.Number]:
        return numbers.read(f"{self._about}\n{self._text}", self._decimal_comma)

    @cached_property
    def _declaring(self) -> list[int]:
        """The units that declare a scale, such as "(in millions)"."""
        return [number for number, unit in enumerate(self.units) if amounts.declared_scales(unit)]

    def _declarations_for(self, unit: int) -> list[int]:
        """The nearest ones above a table row or, if there is none, a note below it."""
        place = bisect_right(self._declaring, unit)
        above = self._declaring[max(place - 3, 0) : place]
        return [number for number in above if number >= above[-1] - 2] or self._declaring[:1]

    def evidence(self, unit: int) -> amounts.Evidence:
        text = self.units[unit]
        found = numbers.read(text, self._decimal_comma, parts_too=True)
        tabular = _is_row(text) or len(found) * 3 >= len(text.split())
        declared = self._declarations_for(unit) if tabular else range(max(unit - 1, 0), unit + 1)
        near = range(self._table_head(unit).start - 2, unit + 1)
        return amounts.Evidence(
            found,
            [scale for number in declared for scale in amounts.declared_scales(self.units[number])],
            scale_is_certain=_is_row(text) and any(number in near for number in declared),
            bare_percentages=tabular and bool(_PERCENT_SIGN.search(self.text_of(self.in_context([unit])))),
            page_numbers=lambda: self._page_numbers,
        )


def _highest(scores: dict[int, float], count: int) -> list[int]:
    return heapq.nsmallest(count, scores, key=lambda number: (-scores[number], number))


def _is_row(line: str) -> bool:
    return " | " in line and len(line) < 1000

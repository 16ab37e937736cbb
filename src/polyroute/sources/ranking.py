"""Ranks a page's sentences and rows for a query, by BM25, at a cost that does not grow with the page."""

import math
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from polyroute.figures import words

_CANDIDATES = 150


class Ranking:
    def __init__(self, units: Iterable[str]) -> None:
        self._postings: dict[str, list[int]] = defaultdict(list)
        """For each term, the units that have it, in order."""
        self._lengths = array("I")
        for number, terms in enumerate(map(words.terms, units)):
            self._lengths.append(len(terms))
            for term in set(terms):
                self._postings[term].append(number)
        self._average = sum(self._lengths) / (len(self._lengths) or 1) or 1
        self._meetings = lru_cache(1024)(self._meeting)

    def holding(self, term: str) -> Sequence[int]:
        return self._postings.get(term, ())

    def holding_any(self, terms: Iterable[str]) -> set[int]:
        return {unit for term in terms for unit in self.holding(term)[:_CANDIDATES]}

    def has(self, unit: int, term: str) -> bool:
        posting = self.holding(term)
        place = bisect_left(posting, unit)
        return place < len(posting) and posting[place] == unit

    @cached_property
    def numbers(self) -> list[str]:
        """The terms that are numbers, the smallest first."""
        return sorted((term for term in self._postings if term[0].isdigit()), key=size_of)

    def rarity(self, term: str) -> float:
        count = len(self.holding(term))
        return math.log(1 + (len(self._lengths) - count + 0.5) / (count + 0.5))

    def scores(self, terms: Iterable[str], among: Iterable[int] | None = None) -> dict[int, float]:
        """Rare terms bring units in; common ones only add to the scores of those."""
        known = sorted(filter(self.holding, set(terms)), key=lambda term: (len(self.holding(term)), term))
        scores = dict.fromkeys(self._candidates(known) if among is None else among, 0.0)
        for term in known:
            posting, rarity = self.holding(term), self.rarity(term)
            if len(posting) < 10 * len(scores):  # go through the shorter of the two
                holders = scores.keys() & posting
            else:
                holders = {unit for unit in scores if self.has(unit, term)}
            for number in holders:
                scores[number] += rarity * 2.2 / (1.3 + 0.9 * self._lengths[number] / self._average)
        return scores

    def _candidates(self, rarest_first: Sequence[str]) -> set[int]:
        rare = [term for term in rarest_first if len(self.holding(term)) <= _CANDIDATES]
        found = {unit for term in rare for unit in self.holding(term)}
        common = tuple(rarest_first[len(rare) :])
        return found.union(self._meetings(common)) if common and len(found) < _CANDIDATES / 10 else found

    def _meeting(self, common: tuple[str, ...]) -> list[int]:
        """Where each term is common, the units in which most of them meet."""
        shared = list(self.holding(common[0]))
        for term in common[1:]:
            shared = sorted(set(shared).intersection(self.holding(term))) or shared
        return shared[:_CANDIDATES]


def size_of(term: str) -> float:
    return float((term if term.count(".") < 2 else term.replace(".", ""))[:60])


def highest(scores: Mapping[int, float], count: int) -> list[int]:
    """Of equals, the earlier first."""
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:count]

"""Ranks a page's sentences and rows for a query, by BM25, at a cost that does not grow with the page."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from polyroute.figures import words

_CANDIDATES = 150


class Ranking:
    def __init__(self, units: Sequence[str]) -> None:
        each_unit = [words.terms(unit) for unit in units]
        average = sum(map(len, each_unit)) / (len(units) or 1) or 1
        self._size = len(units)
        self._meetings = lru_cache(1024)(self._meeting)
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        """For each term, its weight in each unit that has it."""
        for number, terms in enumerate(each_unit):
            damping = 1.2 * (0.25 + 0.75 * len(terms) / average)
            for term, times in Counter(terms).items():
                self._postings[term][number] = times * 2.2 / (times + damping)

    def holding(self, term: str) -> Mapping[int, float]:
        return self._postings.get(term, {})

    def holding_any(self, terms: Iterable[str]) -> list[int]:
        return [unit for term in terms for unit in islice(self.holding(term), _CANDIDATES)]

    def rarity(self, term: str) -> float:
        count = len(self.holding(term))
        return math.log(1 + (self._size - count + 0.5) / (count + 0.5))

    def scores(self, terms: Iterable[str], among: Iterable[int] | None = None) -> dict[int, float]:
        """Rare terms bring units in; common ones only add to the scores of those."""
        known = sorted(filter(self.holding, set(terms)), key=lambda term: (len(self.holding(term)), term))
        scores = dict.fromkeys(self._candidates(known) if among is None else among, 0.0)
        for term in known:
            posting, rarity = self.holding(term), self.rarity(term)
            smaller, larger = sorted((posting, scores), key=len)
            for number in filter(larger.__contains__, smaller):
                scores[number] += rarity * posting[number]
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
            shared = list(filter(self.holding(term).__contains__, shared)) or shared
        return shared[:_CANDIDATES]


def highest(scores: Mapping[int, float], count: int) -> list[int]:
    """Of equals, the earlier first."""
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:count]

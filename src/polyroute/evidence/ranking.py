"""Ranks a page's sentences and rows for a query, by BM25, at a cost that does not grow with the page."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from polyroute.evidence import words

_CANDIDATES = 150


class Ranking:
    def __init__(self, units: Sequence[str]) -> None:
        each_unit = [words.terms(unit) for unit in units]
        average = sum(map(len, each_unit)) / (len(units) or 1) or 1
        self._size = len(units)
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
        postings = sorted(
            ((self.holding(t), self.rarity(t)) for t in sorted(set(terms))), key=lambda p: -p[1]
        )
        postings = [each for each in postings if each[0]]
        scores = dict.fromkeys(_candidates([each for each, _ in postings]) if among is None else among, 0.0)
        for posting, rarity in postings:
            smaller, larger = sorted((posting, scores), key=len)
            for number in filter(larger.__contains__, smaller):
                scores[number] += rarity * posting[number]
        return scores


def _candidates(postings: Sequence[Mapping[int, float]]) -> set[int]:
    found: set[int] = set()
    for place, posting in enumerate(postings):
        if len(posting) <= _CANDIDATES:
            found.update(posting)
        elif len(found) < _CANDIDATES / 10:  # every term left is common, so their meeting is what tells
            shared = set(posting)
            for other in postings[place + 1 :]:
                shared = shared & other.keys() or shared
            return found | set(islice(sorted(shared), _CANDIDATES))
    return found


def highest(scores: Mapping[int, float], count: int) -> list[int]:
    """Of equals, the earlier first."""
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:count]

"""Many sources under one index, to find the few that speak of a sentence or a search."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath

from polyroute.figures import words
from polyroute.figures.figure import Figure
from polyroute.sources import ledger, ranking, views
from polyroute.sources.fetching.addresses import is_url
from polyroute.sources.index import Index
from polyroute.sources.views import Span

MAX_SOURCES = 500
_MOST = 3
_OF_EACH = 1500


class Shelf:
    def __init__(self, addresses: Sequence[str], index_of: Callable[[str], Index]) -> None:
        self._addresses, self._index_of = addresses, index_of

    @cached_property
    def _indexed(self) -> tuple[ranking.Ranking, list[int]]:
        """With the number of units up to each source's end."""
        ends: list[int] = []
        return ranking.Ranking(self._units(ends)), ends

    def _units(self, ends: list[int]) -> Iterator[str]:
        """Each with its source's title, and a row with its header, which say whose figures these are."""
        count = 0
        for index in map(self._index_of, self._addresses):
            name = "" if is_url(index.page.url) else PurePath(index.page.url).stem
            for unit in range(len(index.units)):
                grid = index.grid_of(unit)
                header = index.units[grid.rows.start][:200] if grid else ""
                yield f"{index.page.title[:100]} {header} {index.values(unit)} {'' if unit else name}"
            count += len(index.units)
            ends.append(count)

    def matching(self, query: str) -> list[str]:
        """The sources that have any of the words, by their best passage and by how many of them they have."""
        found, ends = self._indexed
        terms = set(words.terms(query))
        scores: dict[int, float] = defaultdict(float)
        holders = {unit for term in terms for unit in found.holding(term)}
        for unit, score in found.scores(terms, holders).items():
            place = bisect_right(ends, unit)
            scores[place] = max(scores[place], score)
        for term in terms:
            for place in {bisect_right(ends, unit) for unit in found.holding(term)}:
                scores[place] += found.rarity(term)
        return [self._addresses[place] for place in ranking.highest(scores, len(scores))]

    def passages(
        self, addresses: Sequence[str], query: str, characters: int
    ) -> tuple[dict[str, list[Span]], Sequence[str]]:
        """Those of the first sources that fit, and the sources that are left."""
        found, each = {}, max(characters // max(len(addresses), 1), _OF_EACH)
        for address in addresses:
            if characters <= 0:
                break
            found[address] = views.best(self._index_of(address), query, each)
            characters -= views.size(found[address]) + len(address)
        return found, addresses[len(found) :]

    def about(self, text: str, figures: Sequence[Figure]) -> Sequence[str]:
        """Those with the best passages for its words, and for each figure, the best that has its digits."""
        if len(self._addresses) <= _MOST:
            return self._addresses
        found, ends = self._indexed
        query = words.with_synonyms(words.terms(text))
        scores = found.scores(query)
        best = ranking.highest(scores, _MOST * 2)
        units = [unit for unit in best if scores[unit] >= scores[best[0]] / 2]
        places = list(dict.fromkeys(bisect_right(ends, unit) for unit in units))[:_MOST]
        for figure in figures[:20]:
            holders = found.scores(query, found.holding_any(ledger.spellings(figure, found)))
            places += [bisect_right(ends, unit) for unit in ranking.highest(holders, 1)]
        return [self._addresses[place] for place in dict.fromkeys(places or [0])]

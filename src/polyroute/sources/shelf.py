"""Many sources under one index, to find the few that speak of a sentence."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from polyroute.figures import words
from polyroute.figures.figure import Figure
from polyroute.sources import ledger, ranking
from polyroute.sources.index import Index

_MOST = 3


class Shelf:
    def __init__(self, addresses: Sequence[str], index_of: Callable[[str], Index]) -> None:
        self._addresses = addresses
        self._ends: list[int] = []
        self._ranking = ranking.Ranking(self._units(index_of) if len(addresses) > _MOST else ())

    def _units(self, index_of: Callable[[str], Index]) -> Iterator[str]:
        """Each with its source's title, and a row with its header, which say whose figures these are."""
        count = 0
        for index in map(index_of, self._addresses):
            for unit in range(len(index.units)):
                grid = index.grid_of(unit)
                header = index.units[grid.rows.start][:200] if grid else ""
                yield f"{index.page.title[:100]} {header} {index.values(unit)}"
            self._ends.append(count := count + len(index.units))

    def about(self, text: str, figures: Sequence[Figure]) -> Sequence[str]:
        """Those with the best passages for its words, and for each figure, the best that has its digits."""
        if not self._ends:
            return self._addresses
        query, found = words.with_synonyms(words.terms(text)), self._ranking
        scores = found.scores(query)
        best = ranking.highest(scores, _MOST * 2)
        units = [unit for unit in best if scores[unit] >= scores[best[0]] / 2]
        places = list(dict.fromkeys(bisect_right(self._ends, unit) for unit in units))[:_MOST]
        for figure in figures[:20]:
            holders = found.scores(query, found.holding_any(ledger.spellings(figure, found)))
            places += [bisect_right(self._ends, unit) for unit in ranking.highest(holders, 1)]
        return [self._addresses[place] for place in dict.fromkeys(places or [0])]

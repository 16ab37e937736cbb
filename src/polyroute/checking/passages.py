"""One sentence beside one page: which of the page's sentences and rows speak of the same thing."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from polyroute.figures import match, words
from polyroute.figures.figure import Figure
from polyroute.figures.mentions import Mention
from polyroute.figures.words import Words, stems, with_synonyms
from polyroute.sources import ledger, ranking
from polyroute.sources.ledger import Ledger

_MOST_NEAREST = 8
_MOST_HOLDERS = 12
_MOST_LOOKED_AT = 60
_NEARLY = 0.75
"""The share of a sentence's words that one of the page must have, for the two to be nearly the same."""
_REFERS_BACK = re.compile(r"(It|Its|This|That|These|They|Their|He|She|His|Her)\b")


def telling(terms: Iterable[str]) -> Words:
    """Without numbers, and the words that go with any figure."""
    return frozenset(term for term in terms if not term[0].isdigit()) - stems(
        "up", "down", "about", "over", "under", "idle"
    )


class Passages:
    def __init__(
        self,
        text: str,
        claimed: Sequence[Mention],
        figures: Ledger,
        quoted: Sequence[int],
        pointed: Sequence[int],
    ) -> None:
        """With `quoted` units, the sentence rests on those alone, and on any that are `pointed` to."""
        self.index, self.ledger, self.quoted = figures.index, figures, quoted
        self.given = [*quoted, *pointed]
        self.terms = frozenset(words.terms(text))
        self.said = telling(self.terms) - {term for each in claimed for term in words.terms(each.figure.text)}
        self._query = with_synonyms(self.terms)
        self.words_of = cache(self._words_of)

    @cached_property
    def ranked(self) -> list[int]:
        return ranking.highest(self.index.ranking.scores(self._query), _MOST_NEAREST)

    @cached_property
    def nearest(self) -> list[int]:
        """The quoted units and the rows beside them that the sentence may mean; or else the best of the page."""
        grids = set(filter(None, map(self.index.grid_of, self.quoted)))
        if not self.quoted:
            return self.ranked
        return list(
            dict.fromkeys(
                [
                    *self.quoted,
                    *(unit for unit in (self.ranked if grids else ()) if self.index.grid_of(unit) in grids),
                ]
            )
        )

    @cached_property
    def rests_on(self) -> list[int]:
        """The few units that together have the most of the sentence's words."""
        chosen, wanted = list(self.quoted), self.said
        for unit in () if chosen else self.ranked:
            present = self.words_of(unit)
            goes_on = unit - 1 in chosen and _REFERS_BACK.match(self.index.units[unit])
            if wanted & present or goes_on or not (chosen or self.said):
                chosen.append(unit)
                wanted -= present
        return chosen

    def _words_of(self, unit: int) -> Words:
        return with_synonyms(words.terms(self.index.units[unit]))

    def around(self, unit: int) -> Words:
        """With those of its heading, its table's head, and the sentence before it."""
        units = (
            self.index.with_heads([unit]) if self.index.grid_of(unit) else range(max(unit - 1, 0), unit + 1)
        )
        return with_synonyms(words.terms(self.index.heading_of(unit))).union(*map(self.words_of, units))

    def is_nearly(self, unit: int) -> bool:
        """Whether the sentence is, but for its figures, nearly this one of the page."""
        return words.share(self.said, self.words_of(unit)) >= _NEARLY or (
            not self.said and unit in self.quoted
        )

    def mentions(self, units: Iterable[int]) -> list[Mention]:
        return [each for unit in units for each in self.ledger.mentions(unit)]

    def holders(self, figure: Figure) -> list[int]:
        """The units that have digits or words like the figure's, those with most of the sentence's first."""
        found = self.index.ranking
        is_english = not self.index.decimal_comma and self.index.page.text[:2000].isascii()
        spelt = ledger.spellings(figure, found, is_english)
        count = len(self.index.units)
        scores = found.scores(
            [*self._query, *spelt], range(count) if count <= _MOST_HOLDERS else found.holding_any(spelt)
        )
        return ranking.highest(scores, _MOST_LOOKED_AT + 1)

    def having(self, figure: Figure, units: Iterable[int]) -> list[Mention]:
        return [each for each in self.mentions(units) if has(each, figure)]

    def candidates(self, figure: Figure) -> Iterable[Mention]:
        """Where the evidence has the figure, the likeliest first."""
        units = self.given if self.quoted else list(dict.fromkeys([*self.ranked, *self.given]))
        yield from self.having(figure, [*units, *(set(self.index.with_heads(units)) - set(units))])
        if not self.quoted:
            yield from self.having(
                figure, (unit for unit in self.holders(figure)[:_MOST_HOLDERS] if unit not in units)
            )

    def elsewhere(self, figure: Figure) -> Mention | None:
        """Where else the page has it. If too many units have its digits to tell, one of those."""
        holders = self.holders(figure)
        found = (each for unit in holders for each in self.having(figure, [unit]))
        own = next(found, None) or next((each for each in self.ledger.about if has(each, figure)), None)
        return own or (
            Mention(figure, place=holders[0]) if len(holders) > _MOST_LOOKED_AT and figure.is_amount else None
        )


def has(found: Mention, figure: Figure) -> bool:
    return any(match.is_same(figure, each) for each in (found.figure, *found.figure.parts))

"""Finds a quote among a page's sentences and rows: word for word, whatever its case, marks and spacing."""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice

from polyroute.figures import words

_MAX_OCCURRENCES = 200
_ELLIPSIS = re.compile(r"\[?(?:\.\s?\.\s?\.|…)\]?")
_CHANGES_MEANING = re.compile(r".{1,3}|anti|nicht|less.*|free|teen.*|.*\d.*")


class Quotes:
    def __init__(self, units: Sequence[str]) -> None:
        self._units = units
        keys = ["".join(words.tokens(unit)) for unit in units]
        self._key = "".join(keys)
        """All tokens run together, so that spacing and hyphenation do not count."""
        self._ends = list(accumulate(map(len, keys)))
        self._whole: dict[str, list[int]] = {}
        for number, key in enumerate(keys):
            self._whole.setdefault(key, []).append(number)
        self._bounds = lru_cache(4)(self._token_bounds)  # a long row may hold thousands of near matches

    def find(self, quote: str, claim: str = "") -> list[int]:
        """The whole units that hold a quote; of several places, the one nearest to the claim."""
        return self._nearest(quote, claim) or self._as_csv(quote, claim) or self._in_parts(quote, claim)

    def _nearest(self, quote: str, claim: str) -> list[int]:
        places = list(islice(self._occurrences(quote), _MAX_OCCURRENCES))
        if len(places) < 2:
            return places[0] if places else []
        wanted, tokens = set(words.terms(claim)), words.tokens(quote)

        def merit(units: list[int]) -> tuple[int, bool]:
            """A heading itself is better than its line in the table of contents."""
            text = self._text(units)
            return len(wanted & set(words.terms(text))), words.tokens(text) == tokens

        return max(places, key=merit)

    def _text(self, units: Sequence[int]) -> str:
        return "\n".join(self._units[unit] for unit in units)

    def _as_csv(self, quote: str, claim: str) -> list[int]:
        """Rows as their file has them: read as prose, `Leeds,120,450` has the number 120,450."""
        if "," not in quote or re.fullmatch(r"\W*\d+,\d+\W*", quote):
            return []
        try:
            rows = [" | ".join(cells) for cells in csv.reader(quote.splitlines())]
        except csv.Error:
            return []
        found = self._nearest("\n".join(rows), claim)
        return found if all("|" in self._units[unit] for unit in found) else []

    def _in_parts(self, quote: str, claim: str) -> list[int]:
        parts = [part for part in _ELLIPSIS.split(quote) if part.strip()]
        if len(parts) < 2 or any(len(words.tokens(part)) < 3 for part in parts):
            return []
        found = [self._nearest(part, claim) for part in parts]
        units = sorted({unit for each in found for unit in each})
        rest = "".join(words.tokens(self._text(units)))
        for part in parts:  # they must come in the quote's order
            _, present, rest = rest.partition("".join(words.tokens(part)))
            if not present:
                return []
        return units if all(found) else []

    def _occurrences(self, quote: str) -> Iterator[list[int]]:
        tokens = words.tokens(quote)
        needle = "".join(tokens)
        if len(tokens) >= 5 and needle in self._whole:  # the usual case needs no pass over the page
            yield from ([unit] for unit in self._whole[needle])
            return
        start = self._key.find(needle) if needle else -1
        while start >= 0:
            first, last = bisect_right(self._ends, start), bisect_right(self._ends, start + len(needle) - 1)
            lost = [self._cut_at(start, first)[0], self._cut_at(start + len(needle), last)[1]]
            # A long quote may start or end inside a word, but `able` is not in `unable`, nor `2` in `12`.
            if not any(piece and (len(tokens) < 5 or _CHANGES_MEANING.fullmatch(piece)) for piece in lost):
                yield list(range(first, last + 1))
            start = self._key.find(needle, start + 1)

    def _cut_at(self, offset: int, unit: int) -> tuple[str, str]:
        """The two halves of the token that an offset into the key falls in; empty between tokens."""
        bounds = self._bounds(unit)
        place = bisect_right(bounds, offset)
        if bounds[place - 1] == offset:
            return "", ""
        return self._key[bounds[place - 1] : offset], self._key[offset : bounds[place]]

    def _token_bounds(self, unit: int) -> list[int]:
        start = self._ends[unit - 1] if unit else 0
        return list(accumulate(map(len, words.tokens(self._units[unit])), initial=start))

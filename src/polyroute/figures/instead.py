"""Which figure the evidence gives for the thing that a claim speaks of, if it speaks of it at all."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from polyroute.figures import derived, rivals, scales, values
from polyroute.figures.model import Evidence, Number, written
from polyroute.figures.series import IDLE
from polyroute.figures.words import share, terms

_NAME = re.compile(r"\b[A-Z][a-z]+(?=['’]s\b)|(?<=[a-z,] )[A-Z][a-z]+(?!\.? \d)")
_CAPITAL = re.compile(r"\b[A-Z][a-z]+\b(?!\.? \d)")
_LONGEST_CLAIM = 2000
_MOST_IN_A_ROW = 120
_SAME_THING = 0.6
_HALF_NAMED = 0.5


@lru_cache(256)
def _words(text: str) -> frozenset[str]:
    return frozenset(word for word in terms(text[:_LONGEST_CLAIM]) if not word[0].isdigit())


def rival_of(number: Number, claim: str, rows: Sequence[Evidence], taken: Set[int]) -> tuple[str, str] | None:
    """The figure, and its sentence or row. `taken` has the ids of those that bear out others of the claim."""
    names = _NAME.findall(claim[:_LONGEST_CLAIM])[:10]
    fits = [
        (_fit(number, found, claim, _spoken_of(row, claim, names)) - (id(found) in taken) / 8, found, row)
        for row in rows
        for found in _stand_ins(number, row)
        if found.subject.labels or id(found) not in taken
    ]
    fit, rival, row = max(fits, key=lambda each: each[0], default=(0, number, Evidence(())))
    # A page that never names Borealis gives no figure for it.
    if fit <= 0 or not all(map(row.mentions, names)):
        return None
    is_scaled = rival.surely_scaled and not (rival.scales or rival.percent) and len(rival.declared) == 1
    scale = scales.WORDS.get(rival.declared[0], "") if is_scaled else ""
    return f"{written(rival)} {scale}".strip(), row.text


def range_of(number: Number, rows: Sequence[Evidence]) -> tuple[str, str] | None:
    """The range that has one end in common with the claimed one, and its sentence or row."""
    for row in rows if number.span and not number.is_change else ():
        for low, high in pairwise(row.numbers[:_MOST_IN_A_ROW]):
            if low.span and low.span == high.span != number.span and {*low.span} & {*(number.span or ())}:
                return f"{written(low)} to {written(high)}", row.text
    return None


def named(number: Number, cells: Sequence[Number], claim: str) -> list[Number]:
    """The cells whose headings the claim names, whatever they measure; the best named first."""
    fits = [(_fit(replace(number, percent=each.percent), each, claim, frozenset()), each) for each in cells]
    return [each for fit, each in sorted(fits, key=lambda each: -each[0]) if fit > 0]


def _stand_ins(number: Number, row: Evidence) -> Iterator[Number]:
    for each in row.numbers[:_MOST_IN_A_ROW]:
        for part in (each, *each.parts):
            # What something rose by is no rival of what it is.
            is_alike = derived.is_change(number) == derived.is_change(part) or values.is_near_miss(
                number, part
            )
            if rivals.is_comparable(number, part) and (
                is_alike or (part.trend and "of" not in number.after[:4])
            ):
                yield part


def _spoken_of(row: Evidence, claim: str, names: Sequence[str]) -> Set[str]:
    """A sentence that names nobody else is taken to be about those whom the claim names."""
    own = _words(row.text)
    others = _words(" ".join(_CAPITAL.findall(row.text))) - rivals.with_synonyms(_words(claim))
    return own if others else own | _words(" ".join(names))


def _fit(claimed: Number, found: Number, claim: str, present: Set[str]) -> float:
    """How surely the found figure is of the same thing; 0 if it may well be of another."""
    said, own = claimed.subject, found.subject
    if not rivals.is_comparable(claimed, found) or rivals.other_time(said, own):
        return 0
    if claimed.period and found.period and claimed.period != found.period:
        return 0
    if own.labels:
        shares = [share(label, rivals.with_synonyms(_words(claim))) for label in own.labels]
        overlap = sum(each for each in shares if each >= _HALF_NAMED)
    else:
        overlap = _likeness(claimed, found, claim, present)
    sides = zip(rivals.neighbours(claimed), rivals.neighbours(found), strict=True)
    beside = sum(bool(one & other) for one, other in sides) / 4
    return overlap and overlap + len(said.times & own.times) + share(said.words, own.words) / 2 + beside


def _likeness(claimed: Number, found: Number, claim: str, present: Set[str]) -> float:
    """The part of the claimed figure's words that the found one's sentence has, if that is enough."""
    said, own = claimed.subject, found.subject
    thing = rivals.with_synonyms(rivals.counted(claimed))
    if thing and rivals.counted(found) and own.words and not thing & own.words:
        return 0
    near = {word for word in said.words | said.topic if word.isalpha()} or _words(claim)
    near -= _words(claimed.text) | IDLE
    # A later figure whose own words bring something new, as "and the margin was", stands apart.
    new = {word for word in own.words if word.isalpha()} - IDLE - rivals.with_synonyms(_words(claim))
    stands_apart = bool(new & _words(found.before)) and not own.topic <= own.words
    overlap = share(near, rivals.with_synonyms(own.words if stands_apart else present))
    if values.is_near_miss(claimed, found) and (claimed.days or near & rivals.with_synonyms(present)):
        return 1 + overlap
    return overlap if overlap >= _SAME_THING + stands_apart / 10 else 0

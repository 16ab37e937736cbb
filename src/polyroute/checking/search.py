"""Finds the sentences and rows that a claim rests on, where it came with no quote."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from polyroute.figures import amounts, languages, rivals, values, words
from polyroute.figures.model import Number
from polyroute.sources import ranking

if TYPE_CHECKING:
    from polyroute.sources.index import Index

_MOST_ABOUT = 8
_MOST_TRIED = 12
_MOST_READ = 300
_LIKELY = 4
_REFERS_BACK = re.compile(r"(It|Its|This|That|These|They|Their|He|She|His|Her)\b")


def about(claim: str, index: "Index") -> list[int]:
    """By its words first. A number alone does not make a unit one of them."""
    terms = words.terms(claim)
    said = [term for term in terms if not term[0].isdigit()]
    best = ranking.highest(index.ranking.scores(terms), _MOST_ABOUT)
    if said and best and _has_all(best[0], terms, index):
        best = best[:1]
    scores = index.ranking.scores(said, best)
    top, wanted = max(scores.values(), default=0), set(said)
    chosen: list[int] = []
    for number in sorted(best, key=lambda number: -scores[number]):
        present = set(words.terms(index.units[number]))
        goes_on = number - 1 in chosen and _REFERS_BACK.match(index.units[number])
        if scores[number] >= top * 0.6 > 0 or not said or wanted & present or goes_on:
            chosen.append(number)
            wanted -= present
    return chosen + _with_figures(claim, said, chosen, index)


def _has_all(unit: int, terms: Sequence[str], index: "Index") -> bool:
    """Whether a sentence has all the figures, and each word that the page has, so no other adds one."""
    holders = {term: index.ranking.holding(term) for term in terms}
    lacking = [term for term, units in holders.items() if unit not in units]
    is_enough = len(lacking) * 3 <= len(holders) and not index.grid_of(unit)
    return is_enough and not any(holders[term] or term[0].isdigit() for term in lacking)


def _with_figures(claim: str, said: Sequence[str], chosen: Sequence[int], index: "Index") -> list[int]:
    """For each figure that those lack, a unit that has it for the same thing, in words that may differ."""
    claimed = amounts.stated(claim)
    if not claimed:
        return []
    lacking = amounts.Comparison(claim, claimed, [index.evidence(unit) for unit in chosen]).lacking()
    if not lacking:
        return []
    known = rivals.with_synonyms(said)
    near = [each for unit in chosen[:3] for each in _around(unit, index)]
    ranked = ranking.highest(index.ranking.scores(known), _MOST_TRIED)
    # In another language only the figures can agree.
    is_foreign = _is_english(claim) != _is_english(index.page.text) and sum(
        map(bool, map(index.ranking.holding, said))
    ) * 3 <= len(said)
    ranked += range(min(len(index.units), _MOST_READ)) if is_foreign else ()
    added: list[int] = []
    for number, _ in lacking[:_MOST_ABOUT]:
        digits = [term for term in words.terms(number.text) if term[0].isdigit()]
        spelt = ranking.highest(
            index.ranking.scores([*digits, *known], index.ranking.holding_any(digits)), _MOST_TRIED
        )
        tried = (unit for unit in dict.fromkeys([*spelt, *ranked, *near]) if unit not in chosen)
        found = {unit: _likelihood(number, claimed, unit, known, index) for unit in tried}
        points = {unit: each + (unit in near) + 3 * is_foreign for unit, each in found.items() if each}
        added += [unit for unit in ranking.highest(points, 2) if points[unit] >= _LIKELY]
    return list(dict.fromkeys(added))


def _is_english(text: str) -> bool:
    sample = text[:2000]
    return languages.style_of(sample, decimal_comma=True).english


def _around(unit: int, index: "Index") -> range:
    """Its neighbours or, for a heading, what follows it."""
    text = index.units[unit]
    is_heading = len(text) < 60 and text[-1].isalnum() and not index.grid_of(unit)
    return range(max(unit - 1, 0), min(unit + (_MOST_ABOUT if is_heading else 2), len(index.units)))


def _likelihood(number: Number, claimed: Sequence[Number], unit: int, known: set[str], index: "Index") -> int:
    """Points for a unit that has the figure: for shared words, and for digits too many to agree by chance."""
    figures = [part for each in index.ledger.figures(unit) for part in (each, *each.parts)]
    same = [each for each in figures if values.is_same(number, each)]
    if not (same or any(values.is_near_miss(number, each) for each in figures)):
        return 0
    present = set(words.terms(index.text_of(index.with_heads([unit]))))
    shared = known & present - set(words.terms(number.text))
    if not same:  # what the page says in its place is worth showing
        return _LIKELY * bool(shared or number.days)
    agreeing = [
        each
        for each in dict.fromkeys((number, *claimed[:_MOST_ABOUT]))
        if any(values.is_same(each, other) for other in figures)
    ]
    beside = any(
        rivals.with_synonyms(one) & other
        for each in same
        for one, other in zip(rivals.neighbours(number), rivals.neighbours(each), strict=True)
    )
    alike = any(number.trend == each.trend != "" or (number.hedge and number.value >= 1000) for each in same)
    digits = sorted(map(_digits, agreeing), reverse=True)
    return min(len(shared), 3) + min(max(digits, default=0), 3) + sum(digits[1:2]) + (beside or alike)


def _digits(number: Number) -> int:
    if number.is_amount:
        return len(f"{number.value / number.step:.0f}".strip("0"))
    return 3 if any(day.day for day in number.days) else 0

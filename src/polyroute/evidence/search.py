"""Finds the sentences and rows that a claim rests on, where it came with no quote."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from polyroute.evidence import ranking, words
from polyroute.evidence.quantities import amounts, rivals, values
from polyroute.evidence.quantities.model import Number

if TYPE_CHECKING:
    from polyroute.evidence.index import Index

_MOST_ABOUT = 8
_MOST_TRIED = 12
_REFERS_BACK = re.compile(r"(It|Its|This|That|These|They|Their|He|She|His|Her)\b")


def about(claim: str, index: "Index") -> list[int]:
    """By its words first. A number alone does not make a unit one of them."""
    terms = words.terms(claim)
    said = [term for term in terms if not term[0].isdigit()]
    best = ranking.highest(index.ranking.scores(terms), _MOST_ABOUT)
    scores = index.ranking.scores(said, best)
    top, wanted = max(scores.values(), default=0), set(said)
    chosen: list[int] = []
    for number in sorted(best, key=lambda number: -scores[number]):
        present = set(words.terms(index.units[number]))
        goes_on = number - 1 in chosen and _REFERS_BACK.match(index.units[number])
        if scores[number] >= top * 0.6 or wanted & present or goes_on:
            chosen.append(number)
            wanted -= present
    return chosen + _with_figures(claim, said, chosen, index)


def _with_figures(claim: str, said: Sequence[str], chosen: Sequence[int], index: "Index") -> list[int]:
    """For each figure that those lack, a unit that has it for the same thing, in words that may differ."""
    claimed = amounts.stated(claim)
    if not claimed:
        return []
    lacking = amounts.Comparison(claim, claimed, [index.evidence(unit) for unit in chosen]).lacking()
    added: list[int] = []
    for number, _ in lacking[:_MOST_ABOUT]:
        known = rivals.with_synonyms(said)
        near = [each for unit in chosen[:3] for each in (unit + 1, unit - 1) if 0 <= each < len(index.units)]
        digits = [term for term in words.terms(number.text) if term[0].isdigit()]
        ranked = ranking.highest(index.ranking.scores([*sorted(known), *digits]), _MOST_TRIED)
        spelt = ranking.highest(index.ranking.scores(digits), _MOST_TRIED)
        tried = (unit for unit in dict.fromkeys([*ranked, *spelt, *near]) if unit not in chosen)
        added += [unit for unit in tried if _gives(number, unit, unit in near, known, index)][:2]
    return list(dict.fromkeys(added))


def _gives(number: Number, unit: int, is_near: bool, known: set[str], index: "Index") -> bool:
    figures = (part for each in index.ledger.figures(unit) for part in (each, *each.parts))
    same = [each for each in figures if values.is_same(number, each)]
    if not same:
        return False
    present = set(words.terms(index.text_of(index.with_heads([unit]))))
    shared = known & present - set(words.terms(number.text))
    # The more digits two figures share, the less likely it is that they do so by chance.
    digits = (
        len(f"{number.value / number.step:.0f}".strip("0"))
        if number.is_amount
        else 3 * any(day.day for day in number.days)
    )
    beside = any(
        one & other
        for each in same
        for one, other in zip(*map(rivals.neighbours, (number, each)), strict=True)
    )
    return min(len(shared), 3) + min(digits, 3) + is_near + beside >= 4 and bool(shared or is_near)

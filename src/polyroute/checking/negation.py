"""Catches a sentence that is nearly its source's own, with a "not" dropped or added."""

import re

from polyroute.checking.passages import Passages
from polyroute.figures.lexicon import WORDS, either
from polyroute.figures.words import plain, share, terms

_NO_DENIAL = r" (?:only|just|until|least|doubt|(?:more|less|fewer|later) than)\b|(?<=no)\.? ?\d|-"
_NEGATION = re.compile(
    rf"\b(?<!need ){either(WORDS['negations'])}\b(?!{_NO_DENIAL})"
    r"|n't\b|ない|なかった|ません|没有|沒有|并非|[不未没](?![来來断過过仅僅同少])"
)
_IMPLIED = re.compile(rf"\b(?:{either(WORDS['implied_negations'])}|un\w{{4,}}ed|non(?=-))\b")
# "Without Korn, revenue grew 6%" sets a condition, and denies nothing.
_CLAUSE_END = re.compile(
    r"^(?:without|ohne|sans)\b|[;:()。、|]|,(?!\d)| - "
    r"|\b(?:but|and|while|although|though|whereas|because|however|which|aber|sondern|und|mais|pero)\b"
)
_WITHOUT = re.compile(r"(?i)\bwithout\b")
_NEARLY = 0.9


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(plain(text).lower()))


def reversed_by(text: str, passages: Passages) -> int | None:
    """The unit that says the opposite, unless another that is as near agrees."""
    units = {unit: passages.index.units[unit] for unit in passages.rests_on[:4]}
    if not any(map(is_negated, (text, *units.values()))):
        return None
    if " with " not in f"{text} {' '.join(units.values())}":  # only then does "without" surely deny
        text, units = _WITHOUT.sub("", text), {unit: _WITHOUT.sub("", each) for unit, each in units.items()}
    said = _clauses(text)
    wanted = {term for own, _ in said for term in own}
    near = {
        unit: _clauses(each)
        for unit, each in units.items()
        if share(wanted, set(terms(_NEGATION.sub(_gap, each)))) >= _NEARLY
    }
    is_implied = set(_IMPLIED.findall(text.lower()))
    reversing = [
        unit
        for unit, clauses in near.items()
        if set(_IMPLIED.findall(units[unit].lower())) == is_implied
        and sum(denies for _, denies in said) != sum(denies for _, denies in clauses)
        and any(_is_opposite(own, denies, clauses) for own, denies in said)
    ]
    return reversing[0] if reversing and len(reversing) == len(near) else None


def _clauses(text: str) -> list[tuple[set[str], bool]]:
    """The words of each, and whether it denies."""
    clauses = _CLAUSE_END.split(plain(text).lower())
    return [(set(terms(_NEGATION.sub(_gap, each))), bool(_NEGATION.search(each))) for each in clauses]


def _is_opposite(own: set[str], denies: bool, clauses: list[tuple[set[str], bool]]) -> bool:
    best = max(share(own, theirs) for theirs, _ in clauses)
    return best > 0.6 and all(denied != denies for theirs, denied in clauses if share(own, theirs) == best)


def _gap(negation: re.Match[str]) -> str:
    return "" if negation[0] >= "\u3040" else " "

"""Catches a sentence that is nearly its source's own, with a "not" dropped or added.

It goes by lists of words, which are fullest for English.
"""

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
_Clauses = list[tuple[set[str], bool]]
"""The words of each, and whether it denies."""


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
    near = [unit for unit, each in units.items() if share(wanted, _affirmed(each)) >= _NEARLY]
    if near and all(_is_reversed(text, said, units[unit]) for unit in near):
        return near[0]
    return None


def _is_reversed(text: str, said: _Clauses, source: str) -> bool:
    if set(_IMPLIED.findall(text.lower())) != set(_IMPLIED.findall(source.lower())):
        return False
    clauses = _clauses(source)
    if sum(denies for _, denies in said) == sum(denies for _, denies in clauses):
        return False
    return any(_is_opposite(own, denies, clauses) for own, denies in said)


def _clauses(text: str) -> _Clauses:
    clauses = _CLAUSE_END.split(plain(text).lower())
    return [(_affirmed(each), bool(_NEGATION.search(each))) for each in clauses]


def _is_opposite(own: set[str], denies: bool, clauses: _Clauses) -> bool:
    best = max(share(own, theirs) for theirs, _ in clauses)
    return best > 0.6 and all(denied != denies for theirs, denied in clauses if share(own, theirs) == best)


def _affirmed(text: str) -> set[str]:
    """Its words without the negations. In a script without spaces, one leaves no gap."""
    return set(terms(_NEGATION.sub(lambda found: "" if found[0] >= "\u3040" else " ", text)))

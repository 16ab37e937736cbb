"""Catches a claim that says what its evidence says, with a "not" dropped or added."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from polyroute.figures.words import plain, share, terms

_NEGATION = re.compile(
    r"\b(?:not(?! (?:only|just|until|least)\b)|no(?!\.? ?\d| (?:more|less|fewer|later) than| doubt|-)|"
    r"never|none|nobody|nothing|neither|nor|cannot|without|unable|unlikely|lacks?|lacked|"
    r"(?:fail|refus|declin)(?:e|s|es|ed|ing)? to(?! [$€£]?\d)|den(?:y|ies|ied)|(?:has|have|had) yet to|"
    r"nicht(?! nur)|kein\w{0,2}|niemals|nie|ohne|pas|jamais|aucune?|sans|nunca|não|non(?!-)|niet|geen|"
    r"не|нет|без)\b|n't\b"
    r"|ない|なかった|ません|没有|沒有|并非|[不未没](?![来來断过過仅僅同少])",
    re.IGNORECASE,
)
# Other ways to say "not". They are too loose to accuse a claim, and only excuse one.
_IMPLIED = re.compile(
    r"-free\b|\bfree (?:of|from)\b|\b(?:zero|only|absen|exclu|omit|drop|discontinu|stop|ceas|end(?:ed|s)\b|"
    r"remov|ban(?:s|ned)?\b|prohibit|forbid|reject|avoid|miss(?:ed|ing)|kept|maintain|"
    r"\bun\w{4,}ed\b|"
    r"non-|short of|instead of|rather than|except|until|yet to|await|pending)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[;:()。、|]|,(?!\d)|[.!?](?:\s|$)| - |\b(?:but|and|while|although|though|whereas|because|however|which|"
    r"aber|sondern|und|mais|pero)\b",
    re.IGNORECASE,
)
# "Without Korn, revenue grew 6%" sets a condition, and denies nothing.
_CONDITION = re.compile(r"(?:without|ohne|sans|без)\b", re.IGNORECASE)
_SAME_CLAUSE = 0.6
_MOST_COMPARED = 30


class _Clause(Struct, frozen=True):
    text: str
    terms: set[str]
    denied: list[set[str]]
    """For each negation, the words that it bears on."""


def contradiction(claim: str, evidence: Sequence[str]) -> str | None:
    """The clause of the evidence that the claim reverses, if there is one."""
    if not any(map(is_negated, (claim, *evidence))):
        return None
    sources = [clause for sentence in evidence for clause in _clauses(sentence)]
    claimed = [each for each in _clauses(claim) if not _CONDITION.match(each.text)]
    holding = defaultdict(list)
    for place, source in enumerate(sources):
        for term in source.terms:
            holding[term].append(place)
    denials = [
        {word for clause in each for scope in clause.denied for word in scope} for each in (claimed, sources)
    ]
    for said in claimed:
        places = sorted({place for term in said.terms for place in holding[term][:_MOST_COMPARED]})
        alike = [(_likeness(said, sources[place]), sources[place]) for place in places]
        best = max((score for score, _ in alike), default=0)
        closest = [source for score, source in alike if score == best >= _SAME_CLAUSE]
        if closest and all(_reverses(said, source, *denials) for source in closest):
            return closest[0].text
    return None


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(plain(text)))


def _clauses(text: str) -> Iterator[_Clause]:
    for clause in _CLAUSE_END.split(plain(text)):
        parts = [terms(part) for part in _NEGATION.split(clause)]
        # A negation bears on what follows it or, at the end of a clause, on what it follows.
        denied = [set(after[:4] or before[-2:]) for before, after in pairwise(parts)]
        yield _Clause(clause.strip(), {term for part in parts for term in part}, denied)


def _likeness(one: _Clause, other: _Clause) -> float:
    common = len(one.terms & other.terms)
    smaller = min(len(one.terms), len(other.terms))
    if common < min(2, len(one.terms)) and not (common == smaller == 1 and other.denied):
        return 0
    # The second term breaks ties in favour of the clause that covers more of the claim.
    return common / smaller + share(one.terms, other.terms) / 10 if common else 0


def _reverses(said: _Clause, source: _Clause, claim_denies: set[str], sources_deny: set[str]) -> bool:
    if bool(said.denied) == bool(source.denied):
        return False
    negated, other, around = (said, source, sources_deny) if said.denied else (source, said, claim_denies)
    if {*_IMPLIED.findall(other.text.lower())} - {*_IMPLIED.findall(negated.text.lower())}:
        return False
    return any(share(scope, other.terms) >= 0.5 and not scope & around for scope in negated.denied)

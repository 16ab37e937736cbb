"""Which figure the evidence gives for the thing that a claim speaks of."""

import re
from collections.abc import Iterable, Sequence

from polyroute.evidence.quantities import values
from polyroute.evidence.quantities.model import Number, Subject, Time
from polyroute.evidence.words import share, terms

_SYNONYMS = [
    frozenset(terms(words))
    for words in (
        "revenue sales turnover",
        "staff employees employs headcount workers people",
        "profit income earnings",
        "cost expense spending spent",
        "total overall combined together altogether group",
    )
]
_SMALL_COUNT = 12
_NAMED = 0.66
_SAME_THING = 0.6
_CLAUSE_BREAK = re.compile(r"[;:|()。、]|[.,] (?!\d)")


def is_comparable(claimed: Number, found: Number) -> bool:
    """Whether one could stand in the other's place."""
    if not (claimed.is_amount and found.is_amount):
        return claimed.kind == found.kind or {claimed.kind, found.kind} == {"rank", "ordinal"}
    if found.subject.labels:
        return values.is_alike(claimed, found)
    same_measure = claimed.unit[0] == found.unit[0] and bool(claimed.currency) == bool(found.currency)
    return same_measure and claimed.percent == found.percent


def other_time(claimed: Subject, found: Subject) -> set[Time]:
    """The claim's times that the found figure's own exclude."""
    parts = {part for part, _ in found.times} - {part for part, _ in claimed.times & found.times}
    return {time for time in claimed.times if time[0] in parts}


def misplaced(claimed: Number, found: Number, others: Sequence[Number]) -> str:
    """How the evidence gives this value for something else than the claim does, if it does."""
    said, own = claimed.subject, found.subject
    comparable = [each for each in others if each is not found and is_comparable(claimed, each)]
    if lacking := other_time(said, own):
        is_sure = said.dated and own.dated and not _is_fiscal_year(said, own)
        if any(lacking & each.subject.times for each in comparable) or (is_sure and "year" in dict(lacking)):
            part = max(part for part, _ in lacking)
            return f"for {_shown(said.times, part)}, but for {_shown(own.times, part)}"
    is_near_miss = len(said.times) == len(own.times) > len(said.times & own.times) > 0  # 2018/19, 2019/20
    if is_near_miss and any(each.subject.times == said.times for each in comparable):
        return "for that period"
    if own.labels and _in_another_cell(
        said, own, [each.subject for each in comparable if each.subject.labels]
    ):
        return "in that row and column"
    return "for that" if not own.labels and _counts_another_thing(claimed, found, comparable) else ""


def _shown(times: Iterable[Time], wanted: str) -> str:
    lead = "" if wanted == "year" else f"{wanted} "
    found = sorted(value for part, value in times if part == wanted)
    return f"{lead}{found[0]}" + (f" to {found[-1]}" if len(found) > 1 else "")


def _is_fiscal_year(said: Subject, own: Subject) -> bool:
    """A year that ends early in 2020 may be called 2019."""
    is_early = any(part == "month" and value <= 6 for part, value in own.times)
    return is_early and any((part, value + 1) in own.times for part, value in said.times if part == "year")


def _heard(cell: Subject, words: frozenset[str]) -> frozenset[str]:
    return frozenset().union(*cell.labels) & words


def _in_another_cell(said: Subject, own: Subject, cells: Sequence[Subject]) -> bool:
    """Another cell has all the words that the claim shares with this one, and more. The nearest go first."""
    for words in (said.words, said.words | said.topic):
        heard = _heard(own, words)
        synonyms = {word for group in _SYNONYMS if _heard(own, group) for word in group & words}
        for cell in cells:
            theirs = _heard(cell, words)
            is_named = any(
                label & (theirs - heard) and share(label, words) >= _NAMED for label in cell.labels
            )
            if (
                theirs > heard
                and is_named
                and synonyms <= theirs
                and not (theirs - heard) <= synonyms - _SYNONYMS[-1]
            ):
                return True
        if any(
            heard - _heard(cell, words) and _heard(cell, said.topic) - _heard(own, said.topic)
            for cell in cells
        ):
            return False
    return False


def _counts_another_thing(claimed: Number, found: Number, others: Sequence[Number]) -> bool:
    """ "90 vans", where the evidence has "90 shops" and "12 vans"."""
    thing, its = _thing(claimed), _thing(found)
    if not (thing and (its or claimed.value <= _SMALL_COUNT)):
        return False
    around = found.subject.words or set(terms(f"{found.before} {found.after}"))
    if thing & around or its & (claimed.subject.words | claimed.subject.topic):
        return False
    is_synonym = any(thing & group and its & group for group in _SYNONYMS)
    return not is_synonym and any(_thing(each) == thing for each in others)


def _thing(number: Number) -> set[str]:
    """What a count is of: the plural word that follows it."""
    word = values.next_word(number)
    counts = number.is_amount and not (number.percent or number.currency or number.unit[0])
    return (
        set(terms(word)) if counts and word.isalpha() and word.endswith(("s", "staff", "people")) else set()
    )


def neighbours(number: Number) -> tuple[set[str], set[str]]:
    """The content words among the two before a number, and among the two after it."""
    before = _CLAUSE_BREAK.split(number.before)[-1].split()[-2:]
    after = _CLAUSE_BREAK.split(number.after)[0].split()[:2]
    return set(terms(" ".join(before))[-1:]), set(terms(" ".join(after))[:2])


def with_synonyms(words: Iterable[str]) -> set[str]:
    found = set(words)
    return found.union(*(group for group in _SYNONYMS if group & found))


def fit(claimed: Number, found: Number, wanted: set[str], present: set[str]) -> float:
    """How surely the found figure is of the same thing; 0 if it may well be of another.

    `wanted` are the words of the claim, and `present` those of the found figure's sentence or row.
    """
    said, own = claimed.subject, found.subject
    if not is_comparable(claimed, found) or other_time(said, own):
        return 0
    if claimed.period != found.period and claimed.period and found.period:
        return 0
    near = {word for word in said.words | said.topic if word.isalpha()} - set(terms(claimed.text)) or wanted
    known = with_synonyms(wanted)
    if own.labels:
        overlap = sum(share(label, known) for label in own.labels if share(label, known) >= _NAMED)
        if not overlap:
            return 0
    elif (overlap := share(near, with_synonyms(present))) < _SAME_THING or (
        _thing(claimed) and _thing(found) and not with_synonyms(_thing(claimed)) & own.words
    ):
        return 0
    beside = sum(bool(one & other) for one, other in zip(neighbours(claimed), neighbours(found), strict=True))
    return overlap + len(said.times & own.times) + share(said.words, own.words) / 2 + beside / 4

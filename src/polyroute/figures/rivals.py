"""Whether the evidence has a claim's value for another time, row, column or thing than the claim's."""

import re
from collections.abc import Iterable, Sequence

from polyroute.figures import values
from polyroute.figures.model import Number, Subject, Time
from polyroute.figures.words import share, terms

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
    is_other = _counts_another_thing(claimed, found, comparable) or _is_said_of_another(
        claimed, found, comparable
    )
    return "for that" if is_other and not own.labels else ""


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
    labelled = frozenset().union(*(label for cell in (own, *cells) for label in cell.labels))
    for literal in (said.words, said.words | said.topic):
        words = literal | with_synonyms(literal - labelled)
        heard = _heard(own, words)
        for cell in cells:
            more = _heard(cell, words) - heard
            if heard <= _heard(cell, words) and any(
                each & more and share(each, words) >= _NAMED for each in cell.labels
            ):
                return True
        # In "Leeds has 120, and York 35", York takes the place of Leeds.
        if any(
            heard - _heard(each, words) and _heard(each, said.topic) - _heard(own, said.topic)
            for each in cells
        ):
            return False
    return False


def _counts_another_thing(claimed: Number, found: Number, others: Sequence[Number]) -> bool:
    """ "90 vans", where the evidence has "90 shops" and "12 vans"."""
    thing, its = counted(claimed), counted(found)
    if thing == its or not (thing and (its or claimed.value <= _SMALL_COUNT)):
        return False
    around = found.subject.words or set(terms(f"{found.before} {found.after}"))
    if thing & around or its & (claimed.subject.words | claimed.subject.topic):
        return False
    is_synonym = any(thing & group and its & group for group in _SYNONYMS)
    near = (each for each in others if claimed.value <= 100 or each.subject.topic is found.subject.topic)
    return not is_synonym and any(counted(each) == thing for each in near)


def _is_said_of_another(claimed: Number, found: Number, others: Sequence[Number]) -> bool:
    """ "Cost worries 22%", where the evidence has "Cost was the worry for 38%, and crowding for 22%"."""
    gapped = re.search(r"\band ((?:[a-z]+ ){1,3}?)([a-z]+ )[$€£]?$", found.before, re.IGNORECASE)
    said = claimed.subject.words | claimed.subject.topic
    if not gapped or not terms(gapped[1]) or with_synonyms(terms(gapped[1])) & said:
        return False
    return any(
        each.subject.topic is found.subject.topic
        and each.start < found.start
        and each.before.rstrip("$€£").endswith(f" {gapped[2]}")
        and share(each.subject.topic, said) >= _NAMED
        for each in others
    )


def counted(number: Number) -> set[str]:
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

"""Figures that follow from two checked ones: their difference, sum, ratio, share or percentage change."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import combinations

from msgspec import Struct

from polyroute.figures import qualifiers, values
from polyroute.figures.model import Number
from polyroute.figures.rivals import is_comparable, with_synonyms
from polyroute.figures.series import time_of, with_time_before
from polyroute.figures.words import share, terms

_NEAREST = 5
_DIFFERENCE = re.compile(
    r"\b(?:change|differ|gap|more|less|fewer|by|ahead|behind|add|remain|leav|other)", re.I
)
_CHANGE = re.compile(r"\b(?:change|more|less|fewer|above|below|bigger|larger|smaller|cheaper)|[+±]", re.I)
_SUM = re.compile(r"\b(?:total|combined|together|in all|sum|altogether|overall)", re.IGNORECASE)
_RATIO = re.compile(r" ?(?:times|x|×|-?fold|to (?:1|one))(?!\w)")
_PER = re.compile(r"\b(?:per|each|apiece|average|ratio)\b")
_OF = re.compile(r" (?:of|share)\b")


class Checked(Struct, frozen=True):
    """A figure that the evidence gives."""

    number: Number
    exact: float
    """In the same scale, as exactly as the evidence has it."""


def follows(claimed: Number, checked: Sequence[Checked], sentence: str) -> bool:
    """`checked` are figures of the same sentence, in its order."""
    nearest = sorted(checked, key=lambda each: abs(each.number.start - claimed.start))[:_NEAREST]
    for pair in combinations(sorted(nearest, key=lambda each: each.number.start), 2):
        one, other = in_order(*pair)
        first, second = one.number, other.number
        for sizes in ((first.size, second.size), (one.exact, other.exact)):
            old, new = sizes[0] * (first.sign or 1), sizes[1] * (second.sign or 1)
            if any(
                _is_given(result, claimed, first)
                for result in _results(claimed, first, second, old, new, sentence)
            ):
                return True
    return False


def _is_to(number: Number) -> bool:
    return number.before.rstrip("US$€£ ").endswith(" to") and " compared to" not in number.before[-18:]


def _is_from(number: Number) -> bool:
    return not _is_to(number) and bool(
        re.search(r"\b(?:from|against|versus|vs\.?|than|compared \w+)(?: \w+){0,2} \W*$", number.before)
    )


def is_ordered(one: Number, other: Number) -> bool:
    in_time = time_of(one) != time_of(other) and one.subject.times and other.subject.times
    return bool(in_time) or _is_from(one) != _is_from(other)


def in_order(one: Checked, other: Checked) -> tuple[Checked, Checked]:
    """The earlier first, or the one that the other is compared with."""
    first, second = one.number, other.number
    if first.subject.times and second.subject.times and time_of(first) != time_of(second):
        return (one, other) if time_of(first) < time_of(second) else (other, one)
    return (other, one) if _is_from(second) and not _is_from(first) else (one, other)


def _results(
    claimed: Number, first: Number, second: Number, old: float, new: float, sentence: str
) -> Iterator[float]:
    """What the claimed figure may be, going by its words."""
    near = f"{claimed.before[-30:]} {claimed.after[:25]}"
    if first.kind == second.kind == "year":
        yield from [abs(new - old)] if claimed.unit == qualifiers.unit("year") else []
        return
    if not (first.is_amount and second.is_amount and old and new):
        return
    same_measure = first.percent == second.percent and values.is_alike(first, second)
    if not claimed.percent and (_RATIO.match(claimed.after) or _PER.search(near)) and not first.percent:
        yield from (new / old, old / new)
    if not same_measure or (first.unit != second.unit and first.unit[0] and second.unit[0]):
        return
    way = way_of(claimed)
    in_points = "point" in claimed.text + claimed.after[:12] or claimed.text.endswith(("pp", "bp", "bps"))
    is_share = claimed.percent and not way and not in_points and not _CHANGE.search(near)
    if is_share and not first.percent and (_OF.match(claimed.after) or not is_ordered(first, second)):
        yield 100 * min(abs(old), abs(new)) / max(abs(old), abs(new))
    if is_share and _OF.match(claimed.after):
        yield from [100 * new / old, 100 * old / new] if not first.percent else []
    elif (
        way or claimed.percent or in_points or _DIFFERENCE.search(near) or claimed.value / claimed.step >= 100
    ):
        for base, end in _changes(old, new, way or qualifiers.direction(sentence), is_ordered(first, second)):
            if claimed.percent and not in_points:
                yield 100 * abs(end - base) / abs(base)
            if claimed.percent == first.percent or (in_points and first.percent):
                yield abs(end - base)
    if claimed.percent == first.percent and not way and _SUM.search(sentence):
        yield abs(old + new)


def _changes(old: float, new: float, way: str, has_order: bool) -> Iterator[tuple[float, float]]:
    """From what to what it may have gone, in the direction that the sentence says."""
    for base, end in [(old, new)] if has_order else [(old, new), (new, old)]:
        if not way or (end > base) == (way == "up") or end == base or (base < 0 and end < 0):
            yield base, end


def _is_given(result: float, claimed: Number, operand: Number) -> bool:
    if claimed.currency and operand.currency and not values.is_alike(claimed, operand):
        return False
    return any(values.rounds_to(abs(result) / scale, claimed) for scale in claimed.scales or (1,))


def is_change(number: Number) -> bool:
    """Whether it is how much something rose or fell by, and not what it came to."""
    return number.move.role == "by" or (bool(number.trend) and not _is_to(number))


def way_of(number: Number) -> str:
    """`up` or `down`, by its words or its sign."""
    way = number.trend or (number.move.way if number.move.role == "by" else "")
    return way or ("down" if number.sign < 0 else "up" if number.before.rstrip("$€£").endswith("+") else "")


def follows_since(claimed: Number, checked: Checked, beside: Sequence[Number], sentence: str) -> bool:
    """ "Up 18% to 413" follows where the evidence's sentence says "412.6, up from 350"."""
    now = next((each for each in beside if values.is_same(checked.number, each)), None)
    if not (now and is_change(claimed)) or _is_from(now):
        return False
    earlier = (each for each in beside if each.start > now.start or _is_from(each))
    then = next((each for each in earlier if each is not now and is_comparable(now, each)), None)
    if not then or not (_is_from(then) or (then.subject.times and time_of(then) < time_of(now))):
        return False
    return follows(claimed, [Checked(then, then.size), Checked(now, now.size)], sentence)


def follows_from_cells(
    claimed: Number, named: Sequence[Number], cells: Sequence[Number], sentence: str
) -> bool:
    """Whether it is the change or the share of a table's cell. `named` are those that the claim names."""
    if not named:
        return False
    if claimed.trend or is_change(claimed):
        pair = with_time_before(named, cells, sentence) if is_change(claimed) else []
    else:
        pair = _part_and_whole(claimed, named) if claimed.percent and _OF.match(claimed.after) else []
    checked = [
        Checked(each, each.size * (*each.declared, 1)[0] if not each.scales else each.size) for each in pair
    ]
    return follows(claimed, checked, sentence)


def _part_and_whole(claimed: Number, named: Sequence[Number]) -> list[Number]:
    """In "bikes were 97% of sales", the cells that the words before and after the figure name best."""
    amounts = sorted((each for each in named if not each.percent), key=time_of, reverse=True)
    before, after = claimed.subject.topic, with_synonyms([*terms(claimed.after), "total"])
    whole = max(amounts, key=lambda each: _naming(each, after), default=None)
    parts = [each for each in amounts if whole and each is not whole and time_of(each) == time_of(whole)]
    part = max(parts, key=lambda each: (_naming(each, before), _naming(each, after)), default=None)
    return [part, whole] if part and whole and _naming(part, before) and part.size <= whole.size else []


def _naming(cell: Number, words: Set[str]) -> float:
    return sum(share(label, words) for label in cell.subject.labels)

"""A figure as the change between two others, or as the one's share of the other."""

import re
from collections.abc import Sequence
from itertools import combinations, permutations

from polyroute.figures import match
from polyroute.figures.figure import Figure
from polyroute.figures.mentions import Mention
from polyroute.figures.words import stems

_BASE = re.compile(r"\b(?:against|versus|vs\.?|(?<!more )(?<!less )than|compared \w+)(?: \w+){0,2} _")


def is_base(mention: Mention) -> bool:
    """Whether another figure is compared with it."""
    return mention.figure.role == "from" or bool(_BASE.search(mention.clause))


def in_order(one: Mention, other: Mention) -> list[Mention]:
    """The earlier first, or the one that the other is compared with; empty if nothing says which."""
    if one.times and other.times and one.moment != other.moment:
        return sorted((one, other), key=lambda each: each.moment)
    if is_base(one) == is_base(other):
        return []
    return [one, other] if is_base(one) else [other, one]


def is_change_of(claimed: Mention, known: Sequence[Mention]) -> bool:
    """Whether a figure that is said to be a change is the one between two others, in their order."""
    figure = claimed.figure
    is_signed = figure.is_percent and figure.is_negative
    if not (figure.is_change or is_signed or claimed.words & stems("change")):
        return False
    levels = [each for each in known if each.figure.is_amount and not each.figure.is_change]
    for one, other in combinations(levels, 2):
        if 1 in match.ratios(one.figure, other.figure) and (ordered := in_order(one, other)):
            old, new = ordered
            if not new.excludes(claimed.times) and _is_move(figure, old.figure, new.figure):
                return True
    return False


def _is_move(figure: Figure, old: Figure, new: Figure) -> bool:
    """As a difference, in points or in percent."""
    if not old.size or (new.size - old.size) * figure.sign < 0:
        return False
    distance = abs(new.size - old.size)
    sizes = [distance * ratio / figure.scales[0] for ratio in match.ratios(figure, old)]
    if old.is_percent and "points" in figure.unit:
        sizes.append(distance / figure.unit["points"])
    if figure.unit.get("percent") == 1:
        sizes.append(100 * distance / old.size)
    low, high = figure.interval()
    return any(low <= size <= high for size in sizes)


def is_share_of(figure: Figure, known: Sequence[Mention]) -> bool:
    """Whether a percentage is one amount's share of another."""
    low, high = figure.interval()
    amounts = [each for each in known if each.figure.is_amount and not each.figure.is_percent]
    pairs = ((part, whole) for part, whole in permutations(amounts, 2) if not part.excludes(whole.times))
    shares = (100 * part.figure.size / whole.figure.size for part, whole in pairs if whole.figure.size)
    return figure.is_percent and any(low <= each <= high for each in shares)


def against_their_order(
    claimed: Mention, levels: Sequence[Mention], base: Mention | None, evidence: Sequence[Mention]
) -> str:
    """Why a move is not that between two levels. `base` is the one that its formula divides by."""
    figure = claimed.figure
    pairs = [sorted(levels, key=lambda each: each is not base)] if base in levels else []
    times = ({each.times for each in evidence if each.figure.size == own.figure.size} for own in levels)
    if figure.sign and all(len(each) == 1 for each in times) and (ordered := in_order(*levels)):
        is_of_the_earlier = ordered[1].excludes(claimed.times) and not ordered[0].excludes(claimed.times)
        if figure.role == "by" and is_of_the_earlier:
            return f"it gives a change up to {ordered[1].moment[0]}, and the sentence is of an earlier time"
        if figure.role == "by" or claimed.times:
            pairs.append(ordered[::-1] if is_of_the_earlier else ordered)
    if any((new.figure.size - old.figure.size) * figure.sign < 0 for old, new in pairs):
        theirs, said = ("down", "up") if figure.sign > 0 else ("up", "down")
        return f"its figures go {theirs}, and the sentence says {said}"
    return ""

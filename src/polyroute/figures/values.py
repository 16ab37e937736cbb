"""Whether a figure of the evidence has the value that a claim states, and says the same of it."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from polyroute.figures import directions
from polyroute.figures.model import Day, Number

_NUMBERED = re.compile(r"(?:^|#|\b(?:no\.?|number|rank\w*|place|position):?) ?$", re.IGNORECASE)
OTHER_RANGE = "in that range"
_ANY = -1
_RARE = 20
_MOST_MATCHES = 40
_SHARE_POINTS = 6
_SHARE_PART = 0.12


def allowed(claimed: Number) -> tuple[float, float]:
    """The values that a claim may stand for, before its scale.

    They round to it at its own precision. Trailing zeros are a rounding only after "about", "over" or so.
    """
    value, step, slack = claimed.value, claimed.step, claimed.step * 1e-6
    if claimed.kind == "year":
        return value, value + step - 1
    if claimed.kind == "share":
        leeway = min(_SHARE_POINTS, value * _SHARE_PART, *(50 / whole.value for whole in claimed.parts[1:]))
        return {"over": (value, value + 4 * leeway), "under": (value - 4 * leeway, value)}.get(
            claimed.hedge, (value - leeway, value + leeway)
        )
    if not claimed.hedge or not value:
        return value - step / 2 - slack, value + step / 2 + slack
    wide = step
    while wide >= 1 and value % (wide * 10) == 0:
        wide *= 10
    wide = max(min(wide, value / 4), step / 2 if claimed.hedge != "about" else step)
    low, high = {"over": (0, wide), "under": (-wide, 0), "about": (-wide / 2, wide / 2)}[claimed.hedge]
    return value + low - slack, value + high + (-slack if high else slack)


def rounds_to(actual: float, claimed: Number) -> bool:
    low, high = allowed(claimed)
    return low <= actual <= high


class Pool:
    """Figures by their size, so that finding a value takes no pass over them all."""

    def __init__(self, found: Sequence[Number]) -> None:
        self._found = found
        self._written = {number.text: place for place, number in enumerate(found)}
        self._dates: dict[Day, list[int]] = defaultdict(list)
        for place, number in enumerate(found):
            for day in number.days:
                for key in {day, day._replace(day=0), day._replace(year=_ANY), Day(_ANY, day.month, 0)}:
                    self._dates[key].append(place)
        self._sizes = sorted(
            (number.value * scale * unit, place)
            for place, number in enumerate(found)
            if not number.days
            for scale in {*number.scales, *number.declared, 1}
            for unit in {number.unit[1], 1}
        )

    def matching(self, claimed: Number) -> list[int]:
        """The places of the figures that have the claimed value."""
        low, high = allowed(claimed)
        places = {self._written[claimed.text]} if claimed.text in self._written else set()
        for day in claimed.days:  # a date of the evidence may leave its year unsaid
            for key in (day, day._replace(year=0)) if day.year else (day._replace(year=_ANY),):
                places.update(self._dates[key][:_MOST_MATCHES])
        for factor in {scale * unit for scale in (*claimed.scales, 1) for unit in (claimed.unit[1], 1)}:
            places.update(islice(self._between(low * factor, high * factor), _MOST_MATCHES))
        return [place for place in sorted(places) if is_same(claimed, self._found[place])]

    def _between(self, low: float, high: float) -> Iterator[int]:
        for entry in range(bisect_left(self._sizes, (low, -1)), len(self._sizes)):
            size, place = self._sizes[entry]
            if size > high:
                return
            yield place


def is_same(claimed: Number, found: Number) -> bool:
    if "date" in (claimed.kind, found.kind):
        return any(covers(day, wanted) for day in found.days for wanted in claimed.days)
    if "version" in (claimed.kind, found.kind):
        return _is_version(claimed, found)
    if not is_alike(claimed, found) or (claimed.kind == "quantity" and claimed.sign * found.sign < 0):
        return False
    if "year" in (claimed.kind, found.kind):
        return _is_year(claimed, found)
    if claimed.kind == found.kind == "share":
        return math.isclose(claimed.value, found.value)
    if "name" in (claimed.kind, found.kind):
        return _is_name(claimed, found)
    ratio = found.unit[1] / claimed.unit[1] if found.unit[0] == claimed.unit[0] else 1
    if claimed.kind == "ordinal" and found.is_amount and not _may_be_rank(found):
        return False
    if claimed.kind not in ("quantity", "share") and ratio == 1 and not claimed.hedge:
        return claimed.size == found.size
    if claimed.text == found.text and claimed.scales == found.scales:
        return True
    implied = [] if found.percent or claimed.percent else list(found.declared)
    if not (implied and found.surely_scaled and claimed.scales):
        implied.append(1)  # such tables also hold counts and amounts per share
    return any(
        rounds_to(found.value * found_scale * ratio / scale, claimed)
        for scale in claimed.scales or (1,)
        for found_scale in found.scales or implied
    )


def is_near_miss(claimed: Number, found: Number) -> bool:
    """They differ in one respect: a date's day, month or year; a scale; one digit, or the order of two."""
    if claimed.days and found.days:
        return sum(one == other != 0 for one, other in zip(claimed.days[0], found.days[0], strict=True)) == 2
    if not (claimed.is_amount and found.is_amount and is_alike(claimed, found)):
        return False
    one, other = f"{claimed.value:.12g}", f"{found.value:.12g}"
    digits = len(one.replace(".", "").strip("0"))
    if one == other:
        return digits > 1 and claimed.scales != found.scales
    if digits < 3 or len(one) != len(other) or claimed.scales != found.scales:
        return False
    differing = sum(a != b for a, b in zip(one, other, strict=True))
    return differing == 1 or (differing == 2 and sorted(one) == sorted(other))


def is_alike(claimed: Number, found: Number) -> bool:
    """Both are percentages or neither is, and they are not in different currencies."""
    if claimed.percent != found.percent:
        bare, other = (found, claimed) if claimed.percent else (claimed, found)
        in_points = next_word(bare).startswith("point") and "point" in other.text + other.after[:12]
        if not (bare.is_bare and (bare.may_be_percent or in_points)):
            return False
    currencies = {claimed.currency, found.currency} - {""}
    return len(currencies) < 2 or ("¢" in currencies and bool(currencies & {"$", "€"}))


def next_word(number: Number) -> str:
    return "".join(number.after.lower().split()[:1]).strip(".,;:)|")


def covers(day: Day, wanted: Day) -> bool:
    """Whether a date is the wanted one. Its year may be left unsaid."""
    return (
        day.month == wanted.month
        and wanted.day in (0, day.day)
        and (not day.year or wanted.year in (0, day.year))
    )


def _may_be_rank(found: Number) -> bool:
    """As in "No. 3" or "(15) Butler", but not "15 games"."""
    if found.subject.labels or _NUMBERED.search(found.before):
        return True
    return not (found.unit[0] or next_word(found).endswith("s")) and (
        found.value > 9 or found.after[:1] == ")"
    )


def series(number: Number) -> str:
    """The word that a number follows, such as the Q of Q3."""
    return "".join(re.findall(r"[^\W\d_]+", number.before[-20:].lower())[-1:])


def _is_name(claimed: Number, found: Number) -> bool:
    """The 3 of Q3 is also in "third quarter", but not in TX-3 or in "3 shops"."""
    if claimed.value != found.value or found.scales or claimed.scales:
        return False
    if claimed.kind == "name" and "." in claimed.text:
        return claimed.text == found.text
    if series(claimed) == series(found) or {claimed.kind, found.kind} & {"rank", "ordinal"}:
        return True
    is_apart = not (found if found.kind == "name" else claimed).before[-1:].strip()
    return (
        claimed.value > _RARE
        or (is_apart and (claimed.kind != "name" or not series(claimed)))
        or next_word(claimed) == next_word(found) != ""
    )


def _is_version(claimed: Number, found: Number) -> bool:
    """Version 3 may be 3.0 or 3.2, but 3.1 is not 3.10, and no version is an amount."""
    if claimed.kind == "quantity":
        return claimed.text == found.text and not next_word(claimed).endswith("s")
    wanted = claimed.text.removesuffix(".0")
    return found.is_bare and (
        found.text == claimed.text or (not found.is_amount and f"{found.text}.".startswith(f"{wanted}."))
    )


def _is_year(claimed: Number, found: Number) -> bool:
    if claimed.kind == found.kind:
        return claimed.value <= found.value < claimed.value + claimed.step
    # Either may have been misread, as the same word after both shows.
    return claimed.size == found.size and next_word(claimed) == next_word(found)


def conflict(claimed: Number, found: Number) -> str:
    """What the evidence says of this very number that the claim cannot also say."""
    if claimed.unit[0] and found.unit[0] and claimed.unit != found.unit and claimed.value == found.value:
        return "in that unit"
    if claimed.period and found.period and claimed.period != found.period:
        return f"per {claimed.period}, but per {found.period}"
    if {claimed.hedge, found.hedge} == {"over", "under"} and claimed.size == found.size:
        return f"as “{claimed.hedge}”, but as “{found.hedge}”"
    return _other_range(claimed, found) or directions.conflict(claimed, found)


def _other_range(claimed: Number, found: Number) -> str:
    if not found.span:
        return ""
    if claimed.is_change and found.is_change and claimed.span == found.span[::-1] != found.span:
        return "in that order"
    if found.is_change or claimed.is_change:
        return ""
    if claimed.span:
        same = all(
            abs(one - other) <= one * 0.05 for one, other in zip(claimed.span, found.span, strict=True)
        )
        is_exact = claimed.kind == "year" or claimed.step == found.step
        is_comparable = (claimed.scales, claimed.unit) == (found.scales, found.unit)
        differs = claimed.span != found.span if is_exact else not same
        return OTHER_RANGE if is_comparable and differs else ""
    return ""

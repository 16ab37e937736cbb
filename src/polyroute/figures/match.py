"""Whether a source's figure has the value that a sentence states, and says the same of it."""

from collections.abc import Iterator

from polyroute.figures.dates import HALF_A_DAY
from polyroute.figures.figure import Day, Figure
from polyroute.figures.words import DIGITS

_WAYS = {1: "a rise", -1: "a fall"}


def ratios(claimed: Figure, found: Figure) -> set[float]:
    """What turns the found figure's unit into the claimed one's; nothing, if the two do not convert."""
    ours, theirs = claimed.unit or {"": 1}, found.unit or {"": 1}
    sizes = {theirs[measure] / ours[measure] for measure in ours.keys() & theirs.keys()}
    if "" in ours and not found.is_percent and not sizes:
        sizes.add(1 / ours[""])
    if "" in theirs and not claimed.is_percent and not ours.keys() & theirs.keys():
        sizes.add(theirs[""])
    return sizes


def sizes(claimed: Figure, found: Figure) -> Iterator[float]:
    """Each value that the found figure may have, in the claimed one's scale and unit."""
    for ratio in ratios(claimed, found):
        for scale in claimed.scales:
            # Only a large sum of money is wrong without its table's scale.
            is_copied = found.is_headed and scale == 1 and not (claimed.is_money and claimed.value >= 1000)
            scales = (*found.scales, 1) if is_copied else found.scales
            for its in scales:
                yield found.value * its * ratio / scale


def is_same(claimed: Figure, found: Figure) -> bool:
    if claimed.kind != found.kind and not (claimed.is_amount and found.is_amount):
        return _is_misread(claimed, found)
    if claimed.days:
        return any(_covers(day, wanted) for day in found.days for wanted in claimed.days)
    if claimed.kind == "time":
        turn = HALF_A_DAY if max(claimed.step, found.step) > 1 else 2 * HALF_A_DAY
        return (claimed.value - found.value) % turn == 0
    if claimed.kind == "label":  # version 3 covers 3.10, and 3.1 does not
        wanted, given = (".".join(DIGITS.findall(each.text)) for each in (claimed, found))
        return claimed.noun == found.noun and f"{given}.".startswith(f"{wanted.removesuffix('.0')}.")
    if claimed.kind == "period" and claimed.noun != found.noun:
        return False
    if claimed.kind == found.kind == "share":
        return abs(claimed.value - found.value) < 1e-6
    low, high = claimed.interval()
    is_copied = (claimed.value, claimed.scales) == (found.value, found.scales) and 1 in ratios(claimed, found)
    return is_copied or any(low <= size <= high for size in sizes(claimed, found))


def _digits(figure: Figure) -> str:
    return "".join(DIGITS.findall(figure.text)[-1:])


def _is_misread(claimed: Figure, found: Figure) -> bool:
    """A bare number may be a year, a rank or a label, unless it counts something or has a unit."""
    amount, other = (claimed, found) if claimed.is_amount else (found, claimed)
    if not amount.is_amount or amount.noun or amount.is_percent or amount.is_money:
        return False
    if other.kind == "label":
        is_model = other.text[:1].isalpha() and " " not in other.text and amount.value < 21  # the 3 of "E3"
        return _digits(amount) == _digits(other) and not (amount.unit or is_model)
    is_bare = amount.kind == "amount" or claimed is amount
    return other.kind in ("year", "rank") and amount.value == other.value and is_bare


def _covers(day: Day, wanted: Day) -> bool:
    """Its year may be left unsaid."""
    is_in_that_year = not day.year or wanted.year in (0, day.year)
    return is_in_that_year and day.month == wanted.month and wanted.day in (0, day.day)


def is_comparable(claimed: Figure, found: Figure) -> bool:
    """Whether one could stand in the other's place."""
    if claimed.kind == "count" and not claimed.unit and found.kind == "amount":  # "doubled" is no sum
        return bool(claimed.noun and not found.unit)
    if claimed.is_amount and found.is_amount:
        return bool(ratios(claimed, found)) and len({claimed.per, found.per} - {0}) < 2
    if claimed.kind == "rank" and found.kind == "amount":
        return not found.unit and not found.noun
    if claimed.days and found.days:  # a month alone is no rival of one of its days
        ours, theirs = claimed.days[0], found.days[0]
        return bool(theirs.day or not ours.day or theirs.month != ours.month)
    return claimed.kind == found.kind and claimed.noun == found.noun


def is_convertible(claimed: Figure, found: Figure) -> bool:
    """Whether it may be the other in another currency, temperature scale or period, or as a percentage."""
    low, high = claimed.interval()
    if len({claimed.per, found.per} - {0}) > 1 and ratios(claimed, found):
        return low <= found.size * claimed.per / found.per / claimed.scales[0] <= high
    if claimed.is_percent and not found.unit:
        return low <= 100 * found.size <= high
    ours, theirs = (
        {measure.partition(":")[0] for measure in each.unit if ":" in measure} for each in (claimed, found)
    )
    # The same number in another currency or temperature scale is a slip, and no conversion.
    return bool(ours & theirs) and not ratios(claimed, found) and claimed.value != found.value


def is_within(claimed: Figure, found: Figure) -> bool:
    """Whether it lies on the right side of a bound: 900 is "over 500"."""
    side = {"over": 1, "under": -1}.get(claimed.hedge, 0)
    return found.is_amount and any((size - claimed.value) * side > 0 for size in sizes(claimed, found))


def conflict(claimed: Figure, found: Figure) -> str:
    """What the source says of this very value that the sentence cannot also say."""
    if claimed.per and found.per and claimed.per != found.per:
        return "for that period"
    if {claimed.hedge, found.hedge} == {"over", "under"} and claimed.size == found.size:
        return f"as “{claimed.hedge}”, but as “{found.hedge}”"
    is_unsigned = (claimed.is_negative or found.is_negative) and not claimed.sign * found.sign
    if claimed.sign * found.sign < 0 or is_unsigned:
        moves = claimed.is_change and found.is_change
        return f"as {_WAYS[claimed.sign]}, but as {_WAYS[found.sign]}" if moves else "with that sign"
    if claimed.span and found.span and claimed.span != found.span and claimed.step == found.step:
        return "in that range" if claimed.unit == found.unit else ""
    if claimed.role == found.role and claimed.way * found.way < 0:
        return f"as part of {_WAYS[claimed.way]}, but of {_WAYS[found.way]}"
    if {claimed.role, found.role} == {"by", "to"} or (claimed.role, found.role) == ("to", "from"):
        return f"as “{claimed.role}”, but as “{found.role}”"
    return ""

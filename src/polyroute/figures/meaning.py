"""Whether a formula whose arithmetic is right also means what its sentence says."""

import math
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from polyroute.figures import arithmetic, counts, derived, rivals, values
from polyroute.figures.arithmetic import Term
from polyroute.figures.model import Evidence, Number, written
from polyroute.figures.series import time_of

_COMPARES = re.compile(r"(?: points?)? (?:higher|lower|above|below)\b")
_EXCHANGE = re.compile(r"exchange|\brate\b|convert|\b[A-Z]{3}/[A-Z]{3}\b")


class Sense(Struct, frozen=True):
    """One thing that a figure of a formula may stand for."""

    written: float
    meant: float
    """With the scale that the evidence gives it. A constant that only changes the scale means 1."""
    place: int | None = None
    """Which evidence has it; None for a constant."""
    found: Number | None = None


class Use(Struct, frozen=True):
    """A formula, read one way, and the figure of the sentence that it then gives."""

    term: Term
    readings: Mapping[Term, Sense]
    result: float
    figure: Number
    others: Sequence[Number]
    """The sentence's other figures."""
    sentence: str
    evidence: Sequence[Evidence]

    @property
    def operands(self) -> dict[float, Number]:
        """By their values as the formula writes them."""
        return {abs(each.written): each.found for each in self.readings.values() if each.found}

    def alike(self, operand: Number) -> list[Number]:
        """Every figure of the evidence that the operand may be."""
        return [n for each in self.evidence for n in each.numbers if n.size == operand.size and n.is_amount]


def is_power_of_ten(value: float) -> bool:
    return value >= 1 and math.log10(value).is_integer()


def varied(term: Term, readings: Mapping[Term, Sense], changed: set[float]) -> float:
    """The result once the operands with these values are an eighth larger."""
    larger = {
        leaf: each.written * (1.125 if each.found and abs(each.written) in changed else 1)
        for leaf, each in readings.items()
    }
    return arithmetic.evaluate(term, larger.__getitem__)


def objection(use: Use) -> str:
    """Why the formula does not bear the figure out; empty if it does."""
    return _invented(use) or _other_currency(use) or _other_time(use) or _other_way(use)


def _invented(use: Use) -> str:
    """One operand and freely chosen constants can be made to give anything."""
    if len(use.operands) != 1:
        return ""
    first, *again = (each for each in use.readings.values() if each.found)
    assert first.found
    assert first.place is not None
    if again and len(use.alike(first.found)) <= len(again):
        return f"it makes its result out of {first.found.text} alone"
    allowed = counts.warranted(use.sentence, use.others, use.evidence[first.place].text)
    allowed |= _conversions(use.figure, first.found)
    is_ratio = use.figure.percent != first.found.percent or abs(first.written) < first.found.value
    for leaf, parent in arithmetic.leaves(use.term):
        constant = use.readings[leaf]
        if constant.found or not constant.written:
            continue
        if parent and parent.operator == "+":
            is_fair = constant.written == 100 or is_ratio or is_compounded(use.term)
        else:
            is_fair = constant.meant == 1 or constant.written in allowed
        if not is_fair:
            return (
                f"it has only one figure of the cited text, and its {constant.written:g} is neither a count "
                "that the sentence states nor one that a period implies"
            )
    return ""


def is_compounded(term: Term) -> bool:
    return any(parent and parent.operator == "^" for _, parent in arithmetic.leaves(term))


def _conversions(figure: Number, operand: Number) -> set[float]:
    """The constants that turn the operand's unit into the figure's."""
    if figure.percent and operand.percent:
        is_plain = values.rounds_to(operand.value * 100, figure) or values.rounds_to(
            operand.value / 100, figure
        )
        return set() if is_plain else {100}
    if figure.percent or operand.percent or (figure.currency == "¢") != (operand.currency == "¢"):
        return {100}
    if figure.unit[0] and figure.unit[0] == operand.unit[0]:
        return {round(figure.unit[1] / operand.unit[1]), round(operand.unit[1] / figure.unit[1])}
    return set()


def _other_currency(use: Use) -> str:
    money = [each for each in use.operands.values() if each.currency]
    if not (use.figure.currency and money):
        return ""
    foreign = [each for each in money if not values.is_alike(use.figure, each)]
    is_sum = use.term.operator == "+" and all(parent is use.term for _, parent in arithmetic.leaves(use.term))
    has_rate = len(foreign) < len(money) or any(
        each.found and each.found.is_bare and _EXCHANGE.search(use.evidence[each.place or 0].text)
        for each in use.readings.values()
    )
    if foreign and (is_sum or not has_rate):
        return f"the cited text gives {written(foreign[0])}, in another currency than {written(use.figure)}"
    return ""


def _other_time(use: Use) -> str:
    """A figure that the evidence has keeps its time, and a change belongs to the time that it led to."""
    figure, said = use.figure, use.figure.subject
    same = [each for row in use.evidence for each in row.numbers if values.is_same(figure, each)]
    is_restated = len(use.operands) == 1 and any(each in same for each in use.operands.values())
    is_telling = is_restated or (
        not figure.percent and len(f"{figure.value:g}".replace(".", "").strip("0")) > 2
    )
    if same and is_telling and all(rivals.other_time(said, each.subject) for each in same):
        return f"the cited text gives {written(figure)} for another time"
    ends = _ends(use)
    if ends and derived.is_change(figure) and not _COMPARES.match(figure.after):
        named = [each.value for other in use.others for each in (other, *other.parts) if each.kind == "year"]
        last = time_of(use.operands[ends[1]])[0]
        if said.dated and named and max(named) < last:
            return f"it gives a change up to {last}, and the sentence gives it for {max(named):g}"
    return ""


def _ends(use: Use) -> tuple[float, float] | None:
    """The earliest operand and the latest, if the evidence leaves no doubt which they are."""
    amounts = {value: each for value, each in use.operands.items() if each.is_amount}
    if any(len({other.subject.times for other in use.alike(each)}) > 1 for each in amounts.values()):
        return None
    if len(amounts) == 2 and len({each.place for each in use.readings.values() if each.found}) == 1:
        pair = [derived.Checked(each, value) for value, each in amounts.items()]
        if derived.is_ordered(pair[0].number, pair[1].number):
            old, new = derived.in_order(*pair)
            return old.exact, new.exact
    dated = sorted((time_of(each), value) for value, each in amounts.items() if each.subject.times)
    if len(dated) > 1 and dated[0][0] != dated[1][0] and dated[-1][0] != dated[-2][0]:
        return dated[0][1], dated[-1][1]
    return None


def _other_way(use: Use) -> str:
    figure = use.figure
    said = derived.way_of(figure) if figure.move.role not in ("to", "from") else ""
    is_signed = any(
        each.written < 0 or (each.found and (each.found.sign < 0 or each.found.outcome == "loss"))
        for each in use.readings.values()
    )
    if not said or is_signed or (figure.sign < 0 and use.result < 0 and not figure.subject.times):
        return ""
    ways = {_way_from_base(use)}
    ends = _ends(use)
    if ends and (not _COMPARES.match(figure.after) or time_of(figure) == time_of(use.operands[ends[1]])):
        ways.add(_way_in_time(use, *ends))
    other = ways - {said, ""}
    return f"its figures go {other.pop()}, and the sentence says {said}" if other else ""


def _way_from_base(use: Use) -> str:
    """A percentage change runs from the figure that it is divided by."""
    sizes = [abs(each.meant) for each in use.readings.values() if each.found]
    if not use.figure.percent or len(set(sizes)) != 2 or not all(sizes) or len(sizes) != 3:
        return ""
    low, high = min(sizes), max(sizes)
    base = low if sizes.count(low) == 2 else high
    is_change = any(math.isclose(abs(use.result), (high - low) / base * each) for each in (1, 100))
    return "" if not is_change else "up" if base == low else "down"


def _way_in_time(use: Use, old: float, new: float) -> str:
    """A change grows with one end and shrinks with the other; whichever way round it is written."""
    with_old, with_new = (varied(use.term, use.readings, {each}) - use.result for each in (old, new))
    subtracts = any(parent and parent.operator == "+" for _, parent in arithmetic.leaves(use.term))
    if with_old * with_new >= 0 or not use.result or not (subtracts or use.term.operator == "+"):
        return ""
    return "up" if with_new * use.result > 0 else "down"

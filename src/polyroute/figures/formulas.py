"""Whether a formula, worked out from figures of the evidence, gives a figure of its sentence."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, product

from msgspec import Struct

from polyroute.figures import arithmetic, meaning
from polyroute.figures.amounts import Evidence
from polyroute.figures.arithmetic import BadFormula, Term
from polyroute.figures.meaning import Sense, is_power_of_ten, varied
from polyroute.figures.model import Number
from polyroute.figures.values import rounds_to

_COUNTS = {*range(2, 13), 24, 26, 30, 36, 48, 52, 60, 360, 365}
"""Small ones, and those of the clock and the calendar. With any count, any result could be made."""
_MOST_COUNTS = 2
_MOST_READINGS = 64
_THOUSANDS = (1e3, 1e6, 1e9, 1e12)
_CONSTANTS = (
    "a constant may only be a 1 that is added or taken away, a small count or a power of ten to multiply or "
    "divide by, or an exponent"
)


class Derivation(Struct, frozen=True):
    figure: Number
    """The sentence's figure that the formula gives."""
    value: float
    operands: tuple[tuple[str, int], ...]
    """Each as the formula writes it, with the number of the evidence that has it."""


def derive(
    formula: str, sentence: str, claimed: Sequence[Number], evidence: Sequence[Evidence], decimal_comma: bool
) -> Derivation:
    """Raises BadFormula, with the reason."""
    reasons = []
    # Even in a German text, a formula may well be written with points.
    for style in (decimal_comma, not decimal_comma):
        try:
            return _derive(arithmetic.parse(formula, style), sentence, claimed, evidence)
        except BadFormula as error:
            reasons.append(error)
    raise reasons[0]


def _derive(term: Term, sentence: str, claimed: Sequence[Number], evidence: Sequence[Evidence]) -> Derivation:
    parents = dict(arithmetic.leaves(term))
    options = [_readings(leaf, parents, evidence) for leaf in parents]
    uniform = ([each[end] for each in options] for end in (0, -1))
    refusal, misuse, value = "", "", None
    for chosen in chain(uniform, islice(product(*options), _MOST_READINGS)):
        readings = dict(zip(parents, chosen, strict=True))
        result = arithmetic.evaluate(
            term, {leaf: each.written for leaf, each in readings.items()}.__getitem__
        )
        if reason := _proves_nothing(term, readings, result):
            refusal = refusal or reason
            continue
        value = result if value is None else value
        for figure in _figures_given(term, readings, result, claimed):
            others = [each for each in claimed if each is not figure]
            use = meaning.Use(term, readings, result, figure, others, sentence, evidence)
            if reason := meaning.objection(use):
                misuse = misuse or reason
                continue
            operands = (
                (leaf.figure.text, each.place)
                for leaf, each in readings.items()
                if leaf.figure and each.place is not None
            )
            return Derivation(figure, result, tuple(dict.fromkeys(operands)))
    if misuse or value is None:
        raise BadFormula(misuse or refusal)
    raise BadFormula(
        f"it gives {value:,.10g}, and the sentence has no such figure with that sign, in the scale of the "
        "operands or as a percentage"
    )


def _readings(leaf: Term, parents: Mapping[Term, Term | None], evidence: Sequence[Evidence]) -> list[Sense]:
    figure = leaf.figure
    assert figure
    written = figure.size / (100 if figure.percent else 1)
    found: dict[tuple[float, float, bool], Sense] = {}
    for place, each in enumerate(evidence):
        for number in (part for whole in each.numbers for part in (whole, *whole.parts)):
            for meant in _meanings(figure, written, number):
                for sign in (-1, 1) if leaf.bracketed and number.sign < 1 else (1,):
                    reading = Sense(sign * written, sign * meant, place, number)
                    found.setdefault((sign, meant, number.percent), reading)
    constant = []
    if _may_be_constant(leaf, parents, evidence):
        constant = [
            Sense(written, meant) for meant in ((1, written) if written in _THOUSANDS else (written,))
        ]
    if not (constant or found):
        raise BadFormula(f"the cited text does not give {figure.text}, and {_CONSTANTS}")
    return [*constant, *found.values()]


def _meanings(figure: Number, written: float, number: Number) -> Iterator[float]:
    """What a formula's figure amounts to, if it is this number of the evidence."""
    if number.kind in ("version", "date") or not (number.value or figure.value == 0):
        return
    if number.kind == "name" and number.value in _COUNTS:  # the 3 of Q3 is no operand
        return
    if number.percent or figure.percent:
        same = figure.value == number.value and not (number.currency or number.scales)
        if same or math.isclose(written * 100, number.value):
            yield written
        return
    for scale in number.scales or (*number.declared, 1):
        meant = number.value * scale
        # 1.2 billion may be written as 1.2 or, beside figures in millions, as 1,200.
        sizes = (1,) if figure.scales else (1, scale, *(size for size in _THOUSANDS if size < scale))
        if any(math.isclose(written * size, meant) for size in sizes):
            yield meant


def _may_be_constant(leaf: Term, parents: Mapping[Term, Term | None], evidence: Sequence[Evidence]) -> bool:
    figure, parent = leaf.figure, parents[leaf]
    if not figure or not parent or figure.currency or figure.scales:
        return False
    value = figure.value
    beside = [other.figure for other, its in parents.items() if its is parent and other.figure]
    if parent.operator == "+":
        shares = {number.value for each in evidence for number in each.numbers if number.percent}
        whole = value == 100 and any(other.value in shares for other in beside)  # the rest of 38%
        once = sum(other.value == value for other in beside) == 1
        return value == 0 or (once and (whole or (value == 1 and not figure.percent)))
    if figure.percent:
        return value == 100
    if parent.operator == "^":
        return value in (0.2, 0.25, 0.5) or value in range(1, 51) or value in _COUNTS
    averaged = {len(part.parts) for part in parent.parts if part.operator == "+"}
    return value in _COUNTS or value in averaged or is_power_of_ten(value)


def _proves_nothing(term: Term, readings: Mapping[Term, Sense], result: float) -> str:
    operands = {abs(each.written): each.found for each in readings.values() if each.found and each.written}
    counts = {each.written for each in readings.values() if not each.found and each.written}
    if not operands or sum(not is_power_of_ten(count) for count in counts) > _MOST_COUNTS:
        return "it makes its result out of constants, not out of figures of the cited text"
    for value, found in operands.items():
        if math.isclose(varied(term, readings, {value}), result, rel_tol=1e-7, abs_tol=1e-12):
            return f"its result does not depend on {found.text}"
    if len(operands) == 1 and math.isclose(abs(result), *operands):
        return "it only repeats a figure of the cited text, which needs no formula"
    return ""


def _figures_given(
    term: Term, readings: Mapping[Term, Sense], result: float, claimed: Sequence[Number]
) -> Iterator[Number]:
    try:
        meant = arithmetic.evaluate(term, lambda leaf: readings[leaf].meant)
    except BadFormula:
        return
    # The two may differ in scale alone; otherwise the formula mixes millions with billions.
    if (
        result
        and meant
        and not (meant / result > 0 and abs(math.remainder(math.log10(meant / result), 1)) < 1e-6)
    ):
        return
    for figure in claimed:
        if figure.kind in ("version", "date", "name"):
            continue
        if (figure.sign < 0 < meant) or (meant < 0 and (figure.sign > 0 or figure.trend == "up")):
            continue
        if figure.percent:
            values = [abs(meant) * factor for factor in _to_percent(term, readings, result)]
            values += [abs(meant) / 100] if _is_in_basis_points(figure, term, readings, result) else []
        else:
            values = [abs(meant) / scale for scale in figure.scales or (1,)]
        if any(rounds_to(value, figure) for value in values):
            yield figure


def _is_in_basis_points(figure: Number, term: Term, readings: Mapping[Term, Sense], result: float) -> bool:
    """Whether the formula itself makes them: of percentages times 100, or of a ratio times 10,000."""
    if not re.search("basis|bp", figure.text):
        return False
    constants = {each.written for each in readings.values() if not each.found}
    grown = varied(term, readings, {abs(each.written) for each in readings.values()})
    return 10_000 in constants or (100 in constants and math.isclose(grown, result * 1.125))


def _to_percent(term: Term, readings: Mapping[Term, Sense], result: float) -> tuple[int, ...]:
    """What makes the result a percentage: 100 for a ratio, 1 for a sum of them, nothing for money."""
    operands = {leaf: each for leaf, each in readings.items() if each.found}
    fractions = any(
        e.found and e.found.percent and e.found.value != abs(e.written) for e in operands.values()
    )
    fractions = fractions or any(leaf.figure and leaf.figure.percent for leaf in operands)
    if any(each.written == 100 and not each.found for each in readings.values()):
        return (1, 100) if meaning.is_compounded(term) else (1,)  # the 100 may turn a rate into a fraction
    grown = varied(term, readings, {abs(each.written) for each in operands.values()})
    if fractions or math.isclose(grown, result):
        return (100,)
    if not math.isclose(grown, result * 1.125):
        return (1, 100)
    return () if any(each.found and each.found.currency for each in operands.values()) else (1,)

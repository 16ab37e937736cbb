"""Whether a formula, worked out from figures of the evidence, gives a figure of its sentence."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, product
from typing import NamedTuple

from polyroute.figures import changes, formula, match
from polyroute.figures.figure import Figure
from polyroute.figures.formula import BadFormula, Term
from polyroute.figures.lexicon import PERIODS
from polyroute.figures.mentions import Mention
from polyroute.figures.words import terms

_COUNTS = {*range(2, 13), 24, 26, 30, 36, 48, 52, 60, 360, 365}
"""Small ones, and those of the clock and the calendar. With any count, any result could be made."""
_MOST_COUNTS = 2
_MOST_READINGS = 64
_THOUSANDS = (1e3, 1e6, 1e9, 1e12)
_PERIODS = {term: days for word, days in PERIODS.items() for term in terms(word)}
_CONSTANTS = (
    "a constant may only be a 1 that is added or taken away, a small count or a power of ten to multiply or "
    "divide by, or an exponent"
)


class _Sense(NamedTuple):
    """One thing that a figure of a formula may stand for."""

    written: float
    meant: float
    """In full, and a percentage as a fraction. A constant that only changes the scale means 1."""
    found: Mention | None = None
    dates: tuple[Mention, ...] = ()
    """For a span of time, where the evidence has its two ends."""


class Derivation(NamedTuple):
    claimed: Mention
    """The sentence's figure that the formula gives."""
    value: float
    operands: dict[Mention, str]
    """Each with the way that the formula writes it."""


_Senses = Mapping[Term, _Sense]
_Parents = Mapping[Term, Term | None]


def derive(
    text: str, claimed: Sequence[Mention], evidence: Sequence[Mention], decimal_comma: bool
) -> Derivation:
    """Raises BadFormula, with the reason."""
    reasons = []
    for style in (decimal_comma, not decimal_comma):  # even in German, a formula may be written with points
        try:
            return _derive(formula.parse(text, style), claimed, evidence)
        except BadFormula as error:
            reasons.append(error)
    raise reasons[0]


def _derive(term: Term, claimed: Sequence[Mention], evidence: Sequence[Mention]) -> Derivation:
    parents = dict(formula.leaves(term))
    stated = _stated_counts(claimed, evidence)
    if any(each.dates for each in parents):  # a span of time may be put into weeks or years
        stated |= {7, 12, 365}
    options = [list(_senses(leaf, parents, evidence, stated)) for leaf in parents]
    for leaf, own in zip(parents, options, strict=True):
        if not own:
            raise BadFormula(f"the cited text does not give {leaf.text}, and {_CONSTANTS}")
    uniform = ([each[end] for each in options] for end in (0, -1))
    refusal, misuse, value = "", "", None
    for chosen in chain(uniform, islice(product(*options), _MOST_READINGS)):
        senses = dict(zip(parents, chosen, strict=True))
        result = _result(term, senses)
        if reason := _proves_nothing(term, senses, result):
            refusal = refusal or reason
            continue
        value = result if value is None else value
        for each in _given(term, senses, result, claimed):
            reason = _invented(senses, parents, stated, each.figure)
            reason = reason or _misused(each, senses, parents, evidence)
            if not reason:
                return Derivation(each, result, dict(_operands(senses, evidence)))
            misuse = misuse or reason
    if misuse or value is None:
        raise BadFormula(misuse or refusal)
    raise BadFormula(
        f"it gives {value:,.10g}, and the sentence has no such figure with that sign, in the scale of the "
        "operands or as a percentage"
    )


def _operands(senses: _Senses, evidence: Sequence[Mention]) -> Iterator[tuple[Mention, str]]:
    """A count may be one of the question's, whose figures have no place."""
    for leaf, sense in senses.items():
        if sense.dates:
            yield from zip(sense.dates, (each.text for each in leaf.dates), strict=True)
        elif sense.found:
            yield sense.found, leaf.text
        else:
            counts = (
                m for m in evidence if m.place < 0 and m.figure.is_amount and m.figure.size == sense.meant
            )
            yield from ((each, leaf.text) for each in islice(counts, 1))


def _result(term: Term, senses: _Senses, larger: float | None = None) -> float:
    """As it is written; or with the operands of one value an eighth larger."""

    def value_of(leaf: Term) -> float:
        sense = senses[leaf]
        return sense.written * (1.125 if sense.found and abs(sense.written) == larger else 1)

    return formula.evaluate(term, value_of)


def _stated_counts(claimed: Sequence[Mention], evidence: Sequence[Mention]) -> set[float]:
    """Those that the sentence states, and those that its periods imply: 12 for "a month" of a year's sum."""

    def periods(mentions: Sequence[Mention]) -> set[float]:
        words = {word for each in mentions for word in (*each.words, *terms(each.figure.text))}
        return {_PERIODS[word] for word in words & _PERIODS.keys()}

    figures = [part for each in claimed for part in (each.figure, *each.figure.parts)]
    counts = {each.size for each in figures if each.is_amount and not each.is_money and not each.is_percent}
    years = [each.value for each in figures if each.kind == "year"]
    if years:
        counts |= {max(years) - min(years), max(years) - min(years) + 1}
    said = periods(claimed)
    pairs = product(said, {*said, *periods(evidence), PERIODS["year"]})
    implied = {round(max(pair) / min(pair)) for pair in pairs} - {1}
    return counts | implied | {one * other for one in counts for other in implied}


def _senses(
    leaf: Term, parents: _Parents, evidence: Sequence[Mention], stated: set[float]
) -> Iterator[_Sense]:
    """As a span of time; or as a constant, and then as a figure of the evidence."""
    figure, parent = leaf.figure, parents[leaf]
    assert figure
    if leaf.dates:
        ends = tuple(_date(each, evidence) for each in leaf.dates)
        yield _Sense(figure.value, figure.value, Mention(figure), ends)
        return
    written = figure.size / (100 if figure.is_percent else 1)
    if parent and figure.scales == (1,) and not figure.is_money:
        beside = [other.figure.value for other, its in parents.items() if its is parent and other.figure]
        for meant in _as_constant(written, parent, stated, is_alone=beside.count(figure.value) == 1):
            yield _Sense(written, meant)
    found: dict[float, _Sense] = {}
    for mention in evidence:
        signs = (-1, 1) if leaf.bracketed and mention.figure.sign < 0 else (1,)
        for meant, sign in product(_meanings(figure, written, mention.figure), signs):
            found.setdefault(sign * meant, _Sense(sign * written, sign * meant, mention))
    yield from found.values()


def _as_constant(written: float, parent: Term, stated: set[float], *, is_alone: bool) -> Iterator[float]:
    """What it may mean. Only one 1 or 100 may be added, since `1 + 1 + 1` makes any number."""
    if parent.operator == "+":
        if not written or (written in (1, 100) and is_alone):
            yield min(written, 1)
    elif parent.operator == "^":
        if written in (0.2, 0.25, 0.5, *range(1, 51), *_COUNTS):
            yield written
    else:
        if written == 1 or (written >= 100 and math.log10(written).is_integer()):
            yield 1
        averaged = {len(part.parts) for part in parent.parts if part.operator == "+"}
        if written in (*_COUNTS, *averaged, *stated):
            yield written


def _date(wanted: Figure, evidence: Sequence[Mention]) -> Mention:
    for each in evidence:
        if each.figure.days == wanted.days:
            return each
    reason = f"neither the cited text nor the question gives {wanted.text}"
    for each in evidence:
        if each.figure.days and each.figure.days[0][:2] == wanted.days[0][:2]:
            raise BadFormula(f"{reason}, but {each.figure.text}; write a month without a day as 2027-10")
    raise BadFormula(reason)


def _meanings(figure: Figure, written: float, found: Figure) -> Iterator[float]:
    """What a formula's figure amounts to, if it is this figure of the evidence."""
    if not (found.is_amount or found.kind == "year"):
        return
    share = found.unit.get("percent") or found.unit.get("points")
    if share and (figure.value == found.value or math.isclose(written * 100, found.value)):
        yield found.value * share / 100
    if not (figure.is_percent or found.is_percent):
        scales = (*found.scales, 1) if found.is_headed else found.scales
        for scale in scales:
            # 1.2 billion may be written as 1.2 or, beside figures in millions, as 1,200.
            smaller = (size for size in _THOUSANDS if size < scale)
            sizes = (1, scale, *smaller) if figure.scales == (1,) else (1,)
            if any(math.isclose(written * size, found.value * scale) for size in sizes):
                yield found.value * scale


def _proves_nothing(term: Term, senses: _Senses, result: float) -> str:
    operands = {abs(each.written): each.found for each in senses.values() if each.found and each.written}
    counts = {each.meant for each in senses.values() if not each.found} - {0, 1}
    is_span = any(each.dates for each in senses.values())
    if not (operands or is_span) or len(counts) > _MOST_COUNTS:
        return "it makes its result out of constants, not out of figures of the cited text"
    for value, found in operands.items():
        if math.isclose(_result(term, senses, value), result, rel_tol=1e-7, abs_tol=1e-12):
            return f"its result does not depend on {found.figure.text}"
    if len(operands) == 1 and math.isclose(abs(result), *operands) and not is_span:
        return "it only repeats a figure of the cited text, which needs no formula"
    return ""


def _given(term: Term, senses: _Senses, result: float, claimed: Sequence[Mention]) -> Iterator[Mention]:
    """The sentence's figures that the result rounds to."""
    try:
        meant = formula.evaluate(term, lambda leaf: senses[leaf].meant)
    except BadFormula:
        return
    # The two may differ in scale alone; otherwise the formula mixes millions with billions.
    if result * meant < 0 or (result * meant and abs(math.remainder(math.log10(meant / result), 1)) > 1e-6):
        return
    operands = [each.found.figure for each in senses.values() if each.found]
    for each in claimed:
        figure = each.figure
        if not figure.is_amount or (figure.is_negative and meant > 0) or (meant < 0 <= figure.sign):
            continue
        factors = _factors(figure, operands, is_span=bool(term.dates))
        low, high = figure.interval()
        if any(low <= abs(meant) * factor / scale <= high for factor in factors for scale in figure.scales):
            yield each


def _factors(figure: Figure, operands: Sequence[Figure], *, is_span: bool) -> set[float]:
    """What may turn a result into the figure's unit."""
    if is_span:  # 28 months are not 28 years
        return match.ratios(figure, operands[0])
    if figure.is_percent:
        return {100 / max(figure.unit.values())}
    if all(each.unit == operands[0].unit for each in operands):
        return {1.0} | match.ratios(figure, operands[0])
    return {1.0}


def _invented(senses: _Senses, parents: _Parents, stated: set[float], figure: Figure) -> str:
    """One operand and freely chosen constants can be made to give anything."""
    first, *others = (each.found for each in senses.values() if each.found)
    if any(each.figure.size != first.figure.size for each in others):
        return ""
    if others:
        return f"it makes its result out of {first.figure.text} alone"
    is_span = any(each.dates for each in senses.values())  # its last day may count too
    for leaf, sense in senses.items():
        if _is_sum(parents[leaf]):
            is_fair = first.figure.is_percent or is_span
        else:
            is_fair = sense.meant in stated - {figure.size} | {1}
        if not (sense.found or is_fair or not sense.written):
            return (
                f"it has only one figure of the cited text, and its {sense.written:g} is neither a count "
                "that the sentence states nor one that a period implies"
            )
    return ""


def _misused(claimed: Mention, senses: _Senses, parents: _Parents, evidence: Sequence[Mention]) -> str:
    """Why right arithmetic does not mean what the sentence says."""
    figure, sources = claimed.figure, dict.fromkeys(each.found for each in senses.values())
    operands = [each for each in sources if each and each.figure.is_amount]
    added = list(map(_is_sum, parents.values()))
    money = [each.figure for each in operands if each.figure.is_money]
    foreign = [each for each in money if figure.is_money and not match.ratios(figure, each)]
    if foreign and (all(added) or len(foreign) == len(operands)):  # another operand may be a rate of exchange
        return f"the cited text gives {foreign[0].text}, in another currency than {figure.text}"
    is_rescaled = len(operands) == 1 and match.is_same(figure, operands[0].figure)
    if is_rescaled and operands[0].excludes(claimed.times):
        return f"the cited text gives {figure.text} for another time"
    levels = [each.figure for each in operands if each.figure.sign >= 0]
    if len(operands) == len(levels) == 2 and any(added) and figure.is_change and match.ratios(*levels):
        base = _divisor(senses, parents) if figure.is_percent else None
        return changes.against_their_order(claimed, operands, base, evidence)
    return ""


def _is_sum(term: Term | None) -> bool:
    return term is not None and term.operator == "+"


def _divisor(senses: _Senses, parents: _Parents) -> Mention | None:
    """The first figure of the evidence that the formula divides by."""
    for parent in filter(None, parents.values()):
        for part in parent.parts:
            if part.operator == "/" and part.parts[0].figure and (found := senses[part.parts[0]].found):
                return found
    return None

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
    stated = _stated_counts(claimed, evidence) | (
        {7, 12, 365} if any(each.dates for each in parents) else set()
    )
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
    counts |= {max(years) - min(years), max(years) - min(years) + 1} if years else set()
    said = periods(claimed)
    pairs = product(said, {*said, *periods(evidence), PERIODS["year"]})
    implied = {round(max(pair) / min(pair)) for pair in pairs} - {1}
    return counts | implied | {one * other for one in counts for other in implied}


def _senses(
    leaf: Term, parents: _Parents, evidence: Sequence[Mention], stated: set[float]
) -> Iterator[_Sense]:
    figure, parent = leaf.figure, parents[leaf]
    assert figure
    if leaf.dates:
        yield _Sense(
            figure.value, figure.value, Mention(figure), tuple(_date(d, evidence) for d in leaf.dates)
        )
        return
    written = figure.size / (100 if figure.is_percent else 1)
    if parent and figure.scales == (1,) and not figure.is_money:
        beside = [other.figure.value for other, its in parents.items() if its is parent and other.figure]
        averaged = {len(part.parts) for part in parent.parts if part.operator == "+"}
        if parent.operator == "+":
            if not written or (written in (1, 100) and beside.count(figure.value) == 1):
                yield _Sense(written, min(written, 1))
        elif parent.operator == "^":
            if written in (0.2, 0.25, 0.5, *range(1, 51), *_COUNTS):
                yield _Sense(written, written)
        else:
            if written == 1 or (written >= 100 and math.log10(written).is_integer()):
                yield _Sense(written, 1)
            if written in (*_COUNTS, *averaged, *stated):
                yield _Sense(written, written)
    found: dict[float, _Sense] = {}
    for mention in evidence:
        for meant in _meanings(figure, written, mention.figure):
            for sign in (-1, 1) if leaf.bracketed and mention.figure.sign < 0 else (1,):
                found.setdefault(sign * meant, _Sense(sign * written, sign * meant, mention))
    yield from found.values()


def _date(wanted: Figure, evidence: Sequence[Mention]) -> Mention:
    for each in evidence:
        if each.figure.days == wanted.days:
            return each
    near = (
        each.figure
        for each in evidence
        if each.figure.days[:1] and each.figure.days[0][:2] == wanted.days[0][:2]
    )
    instead = next((f", but {each.text}; write a month without a day as 2027-10" for each in near), "")
    raise BadFormula(f"neither the cited text nor the question gives {wanted.text}{instead}")


def _meanings(figure: Figure, written: float, found: Figure) -> Iterator[float]:
    """What a formula's figure amounts to, if it is this figure of the evidence."""
    if not (found.is_amount or found.kind == "year"):
        return
    share = found.unit.get("percent") or found.unit.get("points")
    if share and (figure.value == found.value or math.isclose(written * 100, found.value)):
        yield found.value * share / 100
    if not (figure.is_percent or found.is_percent):
        for scale in (*found.scales, 1) if found.is_headed else found.scales:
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
    try:
        meant = formula.evaluate(term, lambda leaf: senses[leaf].meant)
    except BadFormula:
        return
    # The two may differ in scale alone; otherwise the formula mixes millions with billions.
    if result * meant < 0 or (result * meant and abs(math.remainder(math.log10(meant / result), 1)) > 1e-6):
        return
    units = [each.found.figure for each in senses.values() if each.found]
    for each in claimed:
        figure = each.figure
        if not figure.is_amount or (figure.is_negative and meant > 0) or (meant < 0 <= figure.sign):
            continue
        factors = {100 / max(figure.unit.values())} if figure.is_percent else {1.0}
        if not figure.is_percent and all(found.unit == units[0].unit for found in units):
            factors |= match.ratios(figure, units[0])
        if term.dates:  # 28 months are not 28 years
            factors = match.ratios(figure, units[0])
        low, high = figure.interval()
        if any(low <= abs(meant) * factor / scale <= high for factor in factors for scale in figure.scales):
            yield each


def _invented(senses: _Senses, parents: _Parents, stated: set[float], figure: Figure) -> str:
    """One operand and freely chosen constants can be made to give anything."""
    first, *others = (each.found for each in senses.values() if each.found)
    if any(each.figure.size != first.figure.size for each in others):
        return ""
    if others:
        return f"it makes its result out of {first.figure.text} alone"
    is_span = any(each.dates for each in senses.values())  # its last day may count too
    for leaf, sense in senses.items():
        parent = parents[leaf]
        is_added = parent and parent.operator == "+"
        is_fair = (
            (first.figure.is_percent or is_span) if is_added else sense.meant in stated - {figure.size} | {1}
        )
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
    added = [bool(parent and parent.operator == "+") for parent in parents.values()]
    money = [each.figure for each in operands if each.figure.is_money]
    foreign = [each for each in money if figure.is_money and not match.ratios(figure, each)]
    if foreign and (all(added) or len(foreign) == len(operands)):  # another operand may be a rate of exchange
        return f"the cited text gives {foreign[0].text}, in another currency than {figure.text}"
    if (
        len(operands) == 1
        and operands[0].excludes(claimed.times)
        and match.is_same(figure, operands[0].figure)
    ):
        return f"the cited text gives {figure.text} for another time"
    levels = [each.figure for each in operands if each.figure.sign >= 0]
    if len(operands) == len(levels) == 2 and any(added) and figure.is_change and match.ratios(*levels):
        divided = (
            part.parts[0] for each in parents.values() if each for part in each.parts if part.operator == "/"
        )
        bases = (senses[each].found for each in divided if each.figure and figure.is_percent)
        return changes.against_their_order(claimed, operands, next(filter(None, bases), None), evidence)
    return ""

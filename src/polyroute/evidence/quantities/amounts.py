"""Whether the numbers of a claim are borne out by its evidence."""

import re
from collections.abc import Callable, Sequence
from typing import get_args

from msgspec import Struct

from polyroute.evidence.quantities import numbers
from polyroute.evidence.quantities.numbers import ANY_SCALE, LETTER_SCALES, SCALES, Kind, Number
from polyroute.evidence.quantities.qualifiers import OPPOSITES
from polyroute.evidence.words import plain, terms

_SCALE_WORD = {SCALES[word]: word for word in ("thousand", "million", "billion", "trillion")}
_MONEY = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb|chf|sek|aud|cad|jpy|inr|rs\.?))"
_PAGE_REFERENCE = re.compile(
    r"(?:\bpp?\. ?|(?:\(|\b(?:see|on|in) )(?:pages?|section|chapter|table|figure|slide) )\d+(?:[-–.]\d+)*",
    re.IGNORECASE,
)
_ROW_NUMBERS = re.compile(r"\W*(#|no\.?|nr\.?|rank)\W*", re.IGNORECASE)
_DECLARED_SCALE = re.compile(
    rf"(?:\bin |\ben |\bв |\(|単位: ?|单位: ?|{_MONEY} ?'?)(?:{_MONEY} ?)?(?P<word>{ANY_SCALE})(?![a-z])"
    rf"|\b(?P<plural>thousands|millions|billions) of (?:\S+ )?"
    rf"(?:dollars|euros|pounds|yen|shares|units|{_MONEY})"
    rf"|(?:{_MONEY} ?'?|\bin )(?P<letter>mm|[kmb])\b"
    rf"|(?P<zeros>(?:{_MONEY} ?|(?<!\d)'|\(|\bin )000(?:'?s)?\b)",
    re.IGNORECASE,
)
# A writer may count, rank or date for themselves. So these are faulted only by a rival of the kinds given.
_RIVALS = {
    "word": ("word", "quantity"),
    "rank": ("rank", "ordinal"),
    "share": ("share", "quantity"),
    "month": ("month",),
    "version": ("version",),
}
_CLAUSE_BREAK = re.compile(r"[;:|()。、]|[.,] (?!\d)")
_SMALL_COUNT = 20
_SHARE_POINTS = 6


class Missing(Struct, frozen=True):
    figure: str
    conflict: str = ""
    """Where the evidence has the figure, but says something else of it."""
    rival: str = ""
    """The figure that the evidence gives for the same thing; empty if it does not speak of it."""
    found: str = ""
    """The sentence or row that has the rival."""

    def __str__(self) -> str:
        return f"{self.figure} ({self.conflict})" if self.conflict else self.figure


class Evidence(Struct, frozen=True):
    """The numbers in some sentences of a page, and what the rest of the page says about them."""

    numbers: Sequence[Number]
    scales: Sequence[float] = ()
    """Declared for the table or page, as in "(in millions)"."""
    scale_is_certain: bool = False
    """The declaration heads this very table."""
    bare_percentages: bool = False
    """The sentences are table rows, whose % sign may stand in a heading."""
    page_numbers: Callable[[], Sequence[Number]] = tuple


def declared_scales(text: str) -> tuple[float, ...]:
    found = []
    for match in _DECLARED_SCALE.finditer(plain(text)):
        word = (match["word"] or match["plural"] or match["letter"] or "thousand").lower()
        found.append(SCALES.get(word) or LETTER_SCALES.get(word, 1))
    return tuple(dict.fromkeys(found))


def with_column_units(header: str, row: str) -> str:
    """A table row whose bare numbers carry what their column's heading says, as in `Sales ($M)`.

    The row's own number is left out, since no page would give it.
    """
    cells = row.split(" | ")
    for place, heading in enumerate(header.split(" | ")[: len(cells)]):
        if _ROW_NUMBERS.fullmatch(heading) and re.fullmatch(r"\W*\d{1,2}\W*", cells[place]):
            cells[place] = ""
        elif re.fullmatch(r"[*$€£(+-]*[\d.,]+[)*]*", cells[place]):
            scales = [_SCALE_WORD[scale] for scale in declared_scales(heading) if scale in _SCALE_WORD]
            cells[place] += "%" if "%" in heading else f" {scales[0]}" if scales else ""
    return " | ".join(filter(None, cells))


def stated(claim: str, decimal_comma: bool = False) -> list[Number]:
    """The numbers of a claim, without its references to pages and tables."""
    claim = _PAGE_REFERENCE.sub("", claim)
    return numbers.read(claim, numbers.uses_decimal_comma(claim, decimal_comma))


def unsupported(
    claim: str, evidence: Sequence[Evidence], decimal_comma: bool = False, vouched: Sequence[Number] = ()
) -> list[Missing]:
    """The claim's numbers that none of the evidence gives. `decimal_comma` is its document's style."""
    claimed = stated(claim, decimal_comma)
    missing = []
    for number in claimed:
        if number in vouched:
            continue
        conflicts = [
            _conflict(number, other) or _lost_scale(number, other, each, claim)
            for each in evidence
            for other in each.numbers
            if _same_value(number, other, each)
        ]
        if conflicts and all(conflicts):
            missing.append(Missing(written(number), conflicts[0] or ""))
        elif not conflicts and not _is_excused(number, claimed, evidence):
            missing.append(Missing(written(number)))
    return missing


def written(number: Number) -> str:
    return number.currency + number.text


def _conflict(claimed: Number, found: Number) -> str | None:
    """What the evidence says of this very number that the claim cannot also say."""
    if claimed.unit[0] and found.unit[0] and claimed.unit != found.unit and claimed.value == found.value:
        return "in that unit"
    if claimed.period and found.period and claimed.period != found.period:
        return f"per {claimed.period}, but per {found.period}"
    if {claimed.trend, found.trend} in OPPOSITES:
        return f"as “{claimed.trend}”, but as “{found.trend}”"
    return None


def _lost_scale(claimed: Number, found: Number, evidence: Evidence, claim: str) -> str | None:
    """A sum of money, copied from a table "in thousands" without that. Small ones may be per share."""
    copied = (
        claimed.currency and claimed.value == found.value >= 1000 and not (claimed.scales or found.scales)
    )
    if copied and evidence.scale_is_certain and not (declared_scales(claim) or " per " in claim):
        return "without the table's scale"
    return None


def _is_excused(number: Number, claimed: Sequence[Number], evidence: Sequence[Evidence]) -> bool:
    """Quantities must be in the quotes. Dates, ranks and names may be elsewhere, unless the quotes differ."""
    stated = {(each.value, each.kind == "month") for each in claimed if each.kind != "version"}

    def others(place: Evidence) -> list[Number]:
        return [each for each in place.numbers if (each.value, each.kind == "month") not in stated]

    if number.kind in _RIVALS:
        return not any(_is_rival(number, other) for place in evidence for other in others(place))
    kinds = ("day", "name", "ordinal") if number.kind == "day" else set(get_args(Kind)) - {"month"}
    return number.kind != "quantity" and any(
        not any(other.kind == number.kind and _series(other) == _series(number) for other in others(place))
        and any(o.value == number.value and o.kind in kinds for o in place.page_numbers())
        for place in evidence
    )


def _series(number: Number) -> str:
    """Q3 and Q4 are rivals; Q3 and TX-4 are not."""
    return "".join(number.before.split()[-1:]) or number.text if number.kind == "name" else ""


def _is_rival(claimed: Number, found: Number) -> bool:
    """Whether the evidence has another number in the claimed one's place, told by the words beside it."""
    if found.kind not in _RIVALS[claimed.kind] or found.percent != claimed.percent or found.currency:
        return False
    if claimed.kind == "word" and 1 in (claimed.value, found.value if found.kind == "word" else 0):
        return False  # as in "one of them"
    (before, after), (before_found, after_found) = map(_neighbours, (claimed, found))
    small = claimed.kind != "word" or (found.value <= _SMALL_COUNT and not found.scales)
    return claimed.kind == "version" or bool(after & after_found or (small and before & before_found))


def _neighbours(number: Number) -> tuple[set[str], set[str]]:
    """The content words among the two before a number, and among the two after it."""
    before = _CLAUSE_BREAK.split(number.before)[-1].split()[-2:]
    after = _CLAUSE_BREAK.split(number.after)[0].split()[:2]
    return set(terms(" ".join(before))[-1:]), set(terms(" ".join(after))[:2])


def _same_value(claimed: Number, found: Number, evidence: Evidence) -> bool:
    if "version" in (claimed.kind, found.kind):
        return claimed.text == found.text
    if "month" in (claimed.kind, found.kind):  # a part of 24.12.2025 has no text around it
        return claimed.value == found.value and (
            claimed.kind == found.kind or not claimed.before + claimed.after
        )
    bare = not (found.percent or found.currency or found.scales)
    if claimed.percent != found.percent and not (claimed.percent and bare and evidence.bare_percentages):
        return False
    if claimed.currency and found.currency and claimed.currency != found.currency:
        return False
    if claimed.kind == "quantity" and claimed.sign * found.sign < 0:
        return False
    if claimed.text == found.text:
        return True
    if claimed.kind == "share":
        more = found.value - claimed.value
        return abs(more) <= _SHARE_POINTS or claimed.hedge == ("over" if more > 0 else "under")
    ratio = found.unit[1] / claimed.unit[1] if found.unit[0] == claimed.unit[0] else 1
    # In a table "in millions", 1950 may well be an amount.
    if (claimed.kind != "quantity" and ratio == 1) or (found.kind == "year" and not evidence.scales):
        return not (claimed.scales or found.scales) and claimed.value == found.value
    implied = [] if found.percent else list(evidence.scales)
    if not (implied and evidence.scale_is_certain and claimed.scales):
        implied.append(1)  # such tables also hold counts and amounts per share
    return any(
        rounds_to(found.value * found_scale * ratio / scale, claimed)
        for scale in claimed.scales or (1,)
        for found_scale in found.scales or implied
    )


def rounds_to(actual: float, claimed: Number) -> bool:
    """To the claim's own precision. Trailing zeros are a rounding only after "about", "over" or so."""
    step, slack = claimed.step, claimed.step * 1e-6
    if abs(actual - claimed.value) <= step / 2 + slack:
        return True
    if not claimed.hedge or not claimed.value:
        return False
    while step >= 1 and claimed.value % (step * 10) == 0:
        step *= 10
    step = min(step, claimed.value / 4)
    low, high = {"over": (0, step), "under": (-step, 0), "about": (-step / 2, step / 2)}[claimed.hedge]
    return low - slack <= actual - claimed.value <= high - slack

"""Whether the numbers of a claim are borne out by its evidence."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from polyroute.evidence import numbers
from polyroute.evidence.numbers import ANY_SCALE, LETTER_SCALES, SCALES, Number
from polyroute.evidence.words import plain

_SCALE_WORD = {SCALES[word]: word for word in ("thousand", "million", "billion", "trillion")}
_MONEY = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb|chf|sek|aud|cad|jpy|inr|rs\.?))"
_PAGE_REFERENCE = re.compile(r"\bpp?\. ?\d+(?:[-–]\d+)?")
_DECLARED_SCALE = re.compile(
    rf"(?:\bin |\ben |\bв |\(|単位: ?|单位: ?|{_MONEY} ?'?)(?:{_MONEY} ?)?(?P<word>{ANY_SCALE})(?![a-z])"
    rf"|\b(?P<plural>thousands|millions|billions) of (?:\S+ )?"
    rf"(?:dollars|euros|pounds|yen|shares|units|{_MONEY})"
    rf"|(?:{_MONEY} ?'?|\bin )(?P<letter>mm|[kmb])\b"
    rf"|(?P<zeros>(?:{_MONEY} ?|(?<!\d)'|\(|\bin )000(?:'?s)?\b)",
    re.IGNORECASE,
)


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
    """A table row whose bare numbers carry what their column's heading says, as in `Sales ($M)`."""
    cells = row.split(" | ")
    for place, heading in enumerate(header.split(" | ")[: len(cells)]):
        if re.fullmatch(r"[*$€£(+-]*[\d.,]+[)*]*", cells[place]):
            scales = [_SCALE_WORD[scale] for scale in declared_scales(heading) if scale in _SCALE_WORD]
            cells[place] += "%" if "%" in heading else f" {scales[0]}" if scales else ""
    return " | ".join(cells)


def unsupported(claim: str, evidence: Sequence[Evidence]) -> list[str]:
    """The claim's numbers that none of the evidence gives."""
    claim = _PAGE_REFERENCE.sub("", claim)
    claimed = numbers.read(claim, numbers.uses_decimal_comma(claim))
    stated = {number.value for number in claimed}
    missing = []
    for number in claimed:
        if any(_matches(number, other, each) for each in evidence for other in each.numbers):
            continue
        if not any(_is_excused(number, stated, each) for each in evidence):
            missing.append(number.currency + number.text)
    return missing


def _is_excused(number: Number, stated: set[float], evidence: Evidence) -> bool:
    """Quantities must be in the quotes. Dates, ranks and names may be elsewhere, unless the quotes differ."""
    rivals = [other for other in evidence.numbers if other.value not in stated]
    if number.kind == "word":  # "one of the two firms" counts nothing that a page would state
        counts = number.value > 1 and number.noun
        return not (counts and any(other.noun == number.noun and other.kind != "year" for other in rivals))
    if number.kind == "quantity" or any(other.kind == number.kind != "name" for other in rivals):
        return False
    kinds = ("day", "name", "ordinal") if number.kind == "day" else ()
    return any(o.value == number.value and (not kinds or o.kind in kinds) for o in evidence.page_numbers())


def _matches(claimed: Number, found: Number, evidence: Evidence) -> bool:
    bare = not (found.percent or found.currency or found.scales)
    if claimed.percent != found.percent and not (claimed.percent and bare and evidence.bare_percentages):
        return False
    if claimed.currency and found.currency and claimed.currency != found.currency:
        return False
    if claimed.kind == "quantity" and claimed.sign * found.sign < 0:
        return False
    ratio = found.unit[1] / claimed.unit[1] if found.unit[0] == claimed.unit[0] else 1
    if claimed.text == found.text and ratio == 1:
        return True
    # In a table "in millions", 1950 may well be an amount.
    if claimed.kind != "quantity" or (found.kind == "year" and not evidence.scales):
        return not (claimed.scales or found.scales) and claimed.value == found.value
    implied = [] if found.percent else list(evidence.scales)
    if not (implied and evidence.scale_is_certain and claimed.scales):
        implied.append(1)  # such tables also hold counts and amounts per share
    return any(
        _rounds_to(found.value * found_scale * ratio / scale, claimed)
        for scale in claimed.scales or (1,)
        for found_scale in found.scales or implied
    )


def _rounds_to(actual: float, claimed: Number) -> bool:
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

"""Reads a number together with the one before it: 1億2000万, 2019-20, 5 to 7 million, one in four."""

import re

from msgspec.structs import replace

from polyroute.figures.figure import Figure
from polyroute.figures.lexicon import PERCENT

_LINK = re.compile(r" ?(-|~|to|through|and|or|bis|à|a|/) ?")
_OUT_OF = re.compile(r"[ -](?:in|out of|of every|in every|out of every)[ -]")


def add(found: list[Figure], figure: Figure, text: str) -> None:
    """Append the figure, or make one value of it and the last."""
    last = found[-1] if found else None
    if not last or not 0 <= figure.start - last.end < 16:
        found.append(figure)
        return
    between = text[last.end : figure.start]
    if whole := _compound(last, figure, between) or _share(last, figure, between):
        found[-1] = replace(whole, text=text[last.start : figure.end], end=figure.end)
    elif link := _LINK.fullmatch(between):
        is_between = text[max(last.start - 8, 0) : last.start].lower() == "between "
        found[-1:] = _range(last, figure, "to" if is_between else link[1])
    else:
        found.append(figure)


def _compound(last: Figure, figure: Figure, between: str) -> Figure | None:
    in_words = between in (" ", " and ") and last.text[0].isalpha() and figure.text[0].isalpha()
    in_myriads = between == " " and last.text[-1] >= "\u3040" and figure.scales != (1,)  # 3조 5000억
    is_joined = not between or in_words or in_myriads
    if not (is_joined and figure.is_amount and last.scales[0] > max(figure.size, 1)):
        return None
    value, unit = last.size / figure.scales[0] + figure.value, last.unit or figure.unit
    return replace(last, value=value, step=figure.step, scales=figure.scales, unit=unit, noun=figure.noun)


def _share(last: Figure, figure: Figure, between: str) -> Figure | None:
    are_counts = all(each.is_amount and not each.unit and each.scales == (1,) for each in (last, figure))
    if not (are_counts and _OUT_OF.fullmatch(between) and 0 < last.value < figure.value):
        return None
    value = 100 * last.value / figure.value
    return replace(last, value=value, kind="share", unit=PERCENT, noun="", parts=(last, figure))


def _range(low: Figure, high: Figure, link: str) -> tuple[Figure, Figure]:
    is_short = len(high.text) == 2 and high.text.isdigit() and link in ("-", "/")
    if low.kind == "year" and is_short and (high.value - low.value) % 100 < 50:
        high = replace(high, value=low.value + (high.value - low.value) % 100, kind="year", noun="", sign=0)
    if low.kind == high.kind == "year":
        return _ends(low, high, link)
    is_move = low.role == "by" and link == "to" and low.unit  # "rose 5% to 412"
    in_other_units = low.unit and high.unit and not low.unit.keys() & high.unit.keys()
    if not (low.is_amount and high.is_amount) or is_move or in_other_units:
        return low, high
    return _ends(_completed(low, high, link), high, link)


def _completed(low: Figure, high: Figure, link: str) -> Figure:
    """The 5 of "5 to 7 million vans", with the scale and the unit that follow the 7."""
    if low.scales == (1,) and low.value < high.value:
        low = replace(low, scales=(*high.scales, 1) if link in ("and", "or", "/") else high.scales)
    if not (low.unit or low.noun):
        low = replace(low, unit=high.unit, noun=high.noun, per=high.per)
    return low


def _ends(low: Figure, high: Figure, link: str) -> tuple[Figure, Figure]:
    """As those of a move or of a range, if they are."""
    if low.role == "from" and link == "to":
        way = low.way or (high.size > low.size) - (high.size < low.size)
        return replace(low, way=way), replace(high, role="to", way=way)
    is_pair = link == "-" or low.kind == "year"  # a score, or a season
    if link in ("or", "and") or not (is_pair or (link != "/" and low.size < high.size)):
        return low, high
    span = (low.size, high.size)
    high = replace(high, role=low.role, way=low.way, sign=low.sign if low.role else high.sign)
    return replace(low, span=span), replace(high, span=span)

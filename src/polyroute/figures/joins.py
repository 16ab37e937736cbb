"""Reads a number together with the one before it: 1億2000万, 2019-20, 5 to 7 million, one in four."""

import re

from msgspec.structs import replace

from polyroute.figures.model import Number

_RANGE = re.compile(r" ?(-|~|to|through|and|or|bis|à|a|/) ?(?:US)?[$€£¥]?")
_FROM = re.compile(r"\b(from|between) (?:US)?[$€£¥]?$", re.IGNORECASE)
_OUT_OF = re.compile(r"[ -](?:in|out of|of every|in every|out of every)[ -]")


def add(found: list[Number], number: Number, text: str) -> None:
    """Append the number, or make one value of it and the last."""
    last = found[-1] if found else None
    if not last or last.kind in ("date", "version") or not 0 <= number.start - last.end < 16:
        found.append(number)
        return
    between = text[last.end : number.start]
    if whole := _compound(last, number, between) or _share(last, number, between):
        found[-1] = replace(whole, text=text[last.start : number.end], end=number.end, after=number.after)
    elif link := _RANGE.fullmatch(between):
        found[-1:] = _range(last, number, link[1])
    else:
        found.append(number)


def _compound(last: Number, number: Number, between: str) -> Number | None:
    in_words = between in (" ", " and ") and last.text[0].isalpha() and number.text[0].isalpha()
    in_myriads = between == " " and last.text[-1] >= "\u3040"  # 3조 5000억
    if not (last.scales and (not between or in_words or (in_myriads and number.scales))):
        return None
    if last.scales[0] <= number.size:
        return None
    scales = number.scales[:1] or (1,)
    value, currency = last.size / scales[0] + number.value, last.currency or number.currency
    return replace(last, value=value, step=number.step, scales=scales, currency=currency, unit=number.unit)


def _share(last: Number, number: Number, between: str) -> Number | None:
    counts = last.is_amount and last.is_bare and number.is_amount and number.is_bare and not number.unit[0]
    if not (counts and _OUT_OF.fullmatch(between) and 0 < last.value < number.value):
        return None
    return replace(
        last, value=100 * last.value / number.value, kind="share", percent=True, parts=(last, number)
    )


def _range(low: Number, high: Number, link: str) -> tuple[Number, Number]:
    short = len(high.text) == 2 and high.text.isdigit() and high.start - low.end == 1
    if low.kind == "year" and short and (high.value > low.value % 100 or _next_year(low, high)):
        year = low.value // 100 * 100 + high.value
        high = replace(high, value=year if year > low.value else year + 100, kind="year")
    if low.is_amount and high.is_amount:
        if not low.scales and not low.percent:  # the 5 of "5 to 7 million"
            hundredths = 100 if re.search("basis|bp|cent(?<!percent)(?<!per cent)", high.text) else 1
            low = replace(low, value=low.value / hundredths, step=low.step / hundredths)
            scales = high.scales if low.value < high.value and link != "/" else (*high.scales, 1)
            scales = (*scales, 1) if link in ("and", "or") or (low.currency and link == "to") else scales
            low = replace(low, scales=scales if high.scales else (), percent=high.percent, unit=high.unit)
    elif not low.kind == high.kind == "year":
        return low, high
    lead = _FROM.search(low.before)
    word = lead[1].lower() if lead else ""
    is_change = word == "from" and link == "to"
    if (
        link in ("or", "/")
        or (link == "and" and word != "between")
        or not (is_change or low.size < high.size)
    ):
        return low, high
    span = (low.size, high.size)
    return replace(low, span=span, is_change=is_change), replace(high, span=span, is_change=is_change)


def _next_year(low: Number, high: Number) -> bool:
    return (low.value + 1) % 100 == high.value

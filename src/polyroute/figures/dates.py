"""Finds the dates in a text, each as one value."""

import re
from collections.abc import Iterator

from polyroute.figures.languages import CLDR, Style
from polyroute.figures.model import Day, Number
from polyroute.figures.words import WORD

_NAMES = "january february march april may june july august september october november december"
_ENGLISH = {name[:size]: n for n, name in enumerate(_NAMES.split(), 1) for size in (3, 9)} | {"sept": 9}
_YEAR = r"(?:1[0-9]|20)\d\d"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_TH = r"(?:st|nd|rd|th|er|º|o)?"
_TO = r"(?: ?[-/&] ?| (?:to|and|through|until|bis|au|al|y|et|und) )"
_ENDS = r"(?![\d%]|[.,:]\d| ?(?:%|percent|per cent|million|billion))"
# 2024-03-31, 2024-03, 31.03.2024, 3/31/24, 2024年3月31日, 3월 31일
_IN_DIGITS = re.compile(
    rf"(?<![\d.,/-])(?:(?P<y1>{_YEAR})(?P<mark>[-/.])(?P<m1>{_MONTH})(?P=mark)(?P<d1>{_DAY})"
    rf"|(?P<y4>20(?:1[2-9]|[2-9]\d))-(?P<m4>0[1-9]|1[0-2])(?!-\d)"
    rf"|(?P<a>{_DAY})(?P<between>[-/.])(?P<b>{_DAY})(?P=between)(?P<y2>{_YEAR}|(?<=/)\d\d)"
    rf"|(?:(?P<y3>{_YEAR}) ?[年년] ?)?(?P<m3>{_MONTH}) ?[月월](?: ?(?P<d3>{_DAY}) ?[日일号])?)"
    r"(?:(?<!\d)|(?![\d/]|\.\d))"
)
_WORD = re.compile(WORD)
# Around a month's name: "3rd to 5th of ", and " 3-5, 2024" or " de 2024".
_BEFORE = re.compile(rf"(?<![\w.,$€£])(?:({_DAY}){_TH}\.?{_TO})?({_DAY}){_TH}\.?(?: of | de |[ -])?$")
_AFTER = re.compile(rf"\.? ?(?:the )?({_DAY}){_TH}(?:{_TO}({_DAY}){_TH}(?! [A-Z]))?{_ENDS}\b")
_THEN_YEAR = re.compile(rf"\.?(?:,? ?|,? of | del? |-)({_YEAR}){_ENDS}|(?:-| ')(\d\d){_ENDS}")
# Without a cue, "May" or "March" may be any word.
_CUE = re.compile(
    r"\b(?:[Ii]n|of|[Ss]ince|[Uu]ntil|[Ll]ast|[Bb]y|[Ff]rom|early|late|mid|"
    r"(?:planned|scheduled|set|due) for)[ -]$"
)


def find(text: str, style: Style) -> list[Number]:
    """In the text's order; the two days of "3-5 May" have the same place."""
    found = [*_in_digits(text, style), *_in_words(text, style)]
    return sorted(found, key=lambda date: date.start)


def full_year(digits: str | None) -> int:
    year = int(digits or 0)
    return year + (2000 if year < 40 else 1900) if digits and len(digits) == 2 else year


def _date(text: str, start: int, end: int, *days: Day) -> Number:
    before, after = text[max(start - 40, 0) : start], text[end : end + 40]
    year = Number(str(days[0].year), days[0].year, kind="year", start=start, end=end)
    parts = (year,) if year.value else ()
    return Number(
        text[start:end],
        0,
        kind="date",
        start=start,
        end=end,
        before=before,
        after=after,
        days=days,
        parts=parts,
    )


def _in_digits(text: str, style: Style) -> Iterator[Number]:
    for match in _IN_DIGITS.finditer(text):
        year = full_year(match["y1"] or match["y2"] or match["y3"] or match["y4"])
        if match["a"]:
            one, other = int(match["a"]), int(match["b"])
            days = [day for day in (Day(year, other, one), Day(year, one, other)) if day.month <= 12]
            days = days[:1] if style.decimal_comma or match["between"] == "." else days
        else:
            days = [
                Day(
                    year, int(match["m1"] or match["m3"] or match["m4"]), int(match["d1"] or match["d3"] or 0)
                )
            ]
        if days:
            yield _date(text, *match.span(), *days)


def _in_words(text: str, style: Style) -> Iterator[Number]:
    said = set(_WORD.findall(text.lower()))
    if _ENGLISH.keys().isdisjoint(said) and (style.english or CLDR.months.keys().isdisjoint(said)):
        return
    taken = 0
    for match in _WORD.finditer(text):
        name = match[0].lower()
        month = _ENGLISH.get(name) or (not style.english and CLDR.months.get(name))
        if not month:
            continue
        start, end = match.span()
        before = _BEFORE.search(text, max(start - 24, taken), start)
        after = _AFTER.match(text, end)
        # In "Room 4 May 6, 2019" the day follows; in "6 May 19" it does not.
        if after and (not before or _THEN_YEAR.match(text, after.end())):
            before, end = None, after.end()
        elif before:
            start = before.start()
        days = [int(day) for day in near.groups() if day] if (near := before or after) else []
        year = _THEN_YEAR.match(text, end)
        is_capital = name in _ENGLISH and match[0][0].isupper()
        is_named = is_capital and (len(name) > 5 or _CUE.search(text, max(start - 15, 0), start))
        if year or is_named or (days and (is_capital or name not in ("may", "march", "mar"))):
            taken = end = year.end() if year else end
            for day in days or [0]:
                yield _date(text, start, end, Day(full_year(year and (year[1] or year[2])), month, day))

"""Finds the dates, quarters and times in a text, each as one value."""

import re
from collections.abc import Iterable, Iterator, Sequence

from polyroute.figures.figure import Day, Figure
from polyroute.figures.lexicon import CLDR, LISTS
from polyroute.figures.notation import Style
from polyroute.figures.words import WORD

_ENGLISH = {name[:size]: n for n, name in enumerate(LISTS["months"][0], 1) for size in (3, 9)} | {"sept": 9}
_RANKS = LISTS["ranks"][0][:4]
_YEAR = r"(?:1[0-9]|20)\d\d"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_TH = r"(?:st|nd|rd|th|er|º|o)?"
_TO = r"(?: ?[-/&] ?| (?:to|and|through|until|bis|au|al|y|et|und) )"
_ENDS = r"(?![\d%]|[.,:]\d| ?(?:%|percent|per cent|million|billion))"
# 2024-03-31, 2024-03, 31.03.2024, 3/31/24, 2024年3月31日, 3월 31일
_IN_DIGITS = re.compile(
    rf"(?<![\d.,/-])(?=\d)(?:(?P<y1>{_YEAR})(?P<mark>[-/.])(?P<m1>{_MONTH})(?P=mark)(?P<d1>{_DAY})"
    rf"|(?P<y4>20(?:1[2-9]|[2-9]\d))-(?P<m4>0[1-9]|1[0-2])(?!-\d)"
    rf"|(?P<a>{_DAY})(?P<between>[-/.])(?P<b>{_DAY})(?P=between)(?P<y2>{_YEAR}|(?<=/)\d\d|(?<=\d\d\.\d\d\.)\d\d)"
    rf"|(?:(?P<y3>{_YEAR}) ?[年년] ?)?(?P<m3>{_MONTH}) ?[月월](?: ?(?P<d3>{_DAY}) ?[日일号])?)"
    r"(?:(?<!\d)|(?![\d/]|\.\d))"
)
_WORD = re.compile(WORD)
# Around a month's name: "3rd to 5th of ", and " 3-5, 2024" or " de 2024".
_BEFORE = re.compile(rf"(?<![\w.,$€£])(?:({_DAY}){_TH}\.?{_TO})?({_DAY}){_TH}\.?(?: of | de |[ -])?$")
_AFTER = re.compile(rf"\.? ?(?:the )?({_DAY}){_TH}(?:{_TO}({_DAY}){_TH}(?! [A-Z]))?{_ENDS}\b")
_THEN_YEAR = re.compile(rf"\.?(?: ?,? ?|,? of | del? |-)({_YEAR}){_ENDS}|(?:-| ')(\d\d){_ENDS}")
# Without a cue, "May" or "March" may be any word.
_CUE = re.compile(r"\b(?:[Ii]n|of|[Ss]ince|[Uu]ntil|[Ll]ast|[Bb]y|[Ff]rom|early|late|mid|for)[ -]$")
_PERIOD = re.compile(
    r"\b(?:(?P<letter>[QH])(?P<digit>[1-4])(?!\w)|(?P<number>[1-4])(?P<then>[QH])(?![a-zA-Z])"
    rf"|(?i:(?P<rank>{'|'.join(_RANKS)})[ -](?P<part>quarter|half)\b))"
)
# 17:30, 5:30 pm, 5.30pm, 9 a.m., 1:26.355, and the 9 of 9-5pm
_CLOCK = re.compile(
    r"(?<![\d.,$€£])(?P<hour>\d\d?)(?:(?::|\.(?=\d\d ?[ap]\.?m))(?P<minute>\d\d|0)(?::(?P<second>\d\d))?"
    r"(?P<part>\.\d+)?(?![\d:])|(?= ?[ap]\.?m\b)|(?=(?: ?- ?| to | or )[\d:]{1,5} ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])(?:m\b|\.m\b\.?))?|\b(?P<word>noon|midnight)\b",
    re.IGNORECASE,
)
HALF_A_DAY = 12 * 3600


def find(text: str, style: Style) -> list[Figure]:
    """In the text's order; the two days of "3-5 May" have the same place."""
    found = [*_in_digits(text, style), *_in_words(text, style), *_periods(text), *_times(text)]
    return sorted(found, key=lambda figure: figure.start)


def is_day_first(pairs: Iterable[Sequence[str]]) -> bool | None:
    """From the first two numbers of a column's dates, of which one such as 23/11 settles the order of all."""
    days = {place for pair in pairs for place in (0, 1) if int(pair[place]) > 12}
    return days == {0} if len(days) == 1 else None


def full_year(digits: str | None) -> int:
    if not digits or len(digits) != 2:
        return int(digits or 0)
    return int(digits) + (2000 if int(digits) < 40 else 1900)


def _date(text: str, start: int, end: int, *days: Day) -> Figure:
    year = days[0].year
    parts = (Figure(str(year), start, end, "year", year),) if year else ()
    is_only_a_month = not (year or days[0].day)
    return Figure(text[start:end], start, end, "date", days=days, parts=parts, is_own=is_only_a_month)


def _in_digits(text: str, style: Style) -> Iterator[Figure]:
    for match in _IN_DIGITS.finditer(text):
        year = full_year(match["y1"] or match["y2"] or match["y3"] or match["y4"])
        if match["a"]:
            one, other = int(match["a"]), int(match["b"])
            readings = dict.fromkeys([Day(year, other, one), Day(year, one, other)])
            days = [day for day in readings if day.month <= 12]
            if style.decimal_comma or match["between"] == ".":  # there, the day comes first
                days = days[:1]
        else:
            month, day = match["m1"] or match["m3"] or match["m4"], match["d1"] or match["d3"] or 0
            days = [Day(year, int(month), int(day))]
        if days:
            yield _date(text, *match.span(), *days)


def _in_words(text: str, style: Style) -> Iterator[Figure]:
    said = set(_WORD.findall(text.lower()))
    if _ENGLISH.keys().isdisjoint(said) and (style.english or CLDR.months.keys().isdisjoint(said)):
        return
    taken = 0
    for match in _WORD.finditer(text):
        name = match[0].lower()
        month = _ENGLISH.get(name) or (not style.english and CLDR.months.get(name))
        if not month:
            continue
        if dates := _around_month(text, match, month, taken):
            taken = dates[0].end
            yield from dates


def _around_month(text: str, word: re.Match[str], month: int, taken: int) -> list[Figure]:
    """A date for each day that stands beside a month's name. Up to `taken`, the text is another date's."""
    name, (start, end) = word[0].lower(), word.span()
    before = _BEFORE.search(text, max(start - 24, taken), start)
    after = _AFTER.match(text, end)
    # In "Room 4 May 6, 2019" the day follows; in "6 May 19" it does not.
    if after and (not before or _THEN_YEAR.match(text, after.end())):
        days, end = after.groups(), after.end()
    elif before:
        days, start = before.groups(), before.start()
    else:
        days = ()
    year, is_capital = 0, name in _ENGLISH and word[0][0].isupper()
    if then := _THEN_YEAR.match(text, end):
        year, end = full_year(then[1] or then[2]), then.end()
    is_named = is_capital and (len(name) > 5 or _CUE.search(text, max(start - 15, 0), start))
    if not (year or is_named or (days and (is_capital or after or name not in ("may", "mar")))):
        return []
    numbers = [int(day) for day in days if day] or [0]
    return [_date(text, start, end, Day(year, month, day)) for day in numbers]


def _periods(text: str) -> Iterator[Figure]:
    for match in _PERIOD.finditer(text):
        part = "quarter" if (match["letter"] or match["then"] or match["part"])[0] in "Qq" else "half"
        place = int(match["digit"] or match["number"] or _RANKS.index(match["rank"].lower()) + 1)
        yield Figure(match[0], *match.span(), "period", place, noun=part, is_own=True)


def _times(text: str) -> Iterator[Figure]:
    """A time's `step` is half a day where it may be morning or evening."""
    found = list(_CLOCK.finditer(text))
    counts_to_24 = any(not 0 < int(each["hour"]) <= 12 for each in found if each["hour"] and not each["half"])
    for match in found:
        if match["word"]:
            value: float = HALF_A_DAY if match["word"].lower() == "noon" else 0
            yield Figure(match[0], *match.span(), "time", value, is_own=True)
            continue
        hour, half = int(match["hour"]), (match["half"] or "").lower()
        if half:
            hour = hour % 12 + (12 if half == "p" else 0)
        seconds = int(match["second"] or 0) + float(match["part"] or 0)
        value = hour * 3600 + int(match["minute"] or 0) * 60 + seconds
        is_open = not (half or counts_to_24 or match["part"])
        yield Figure(match[0], *match.span(), "time", value, HALF_A_DAY if is_open else 1)

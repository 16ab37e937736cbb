"""What each figure of a sentence is said of: the words and the times that go with it."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from polyroute.figures.model import Number, Subject, Time
from polyroute.figures.words import terms

# Where the words of one figure end and those of the next begin, the surest first.
_BREAKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"[;|；]|\b(?:while|whereas|but)\b",
        r"[,、，]|\b(?:versus|vs|compared|against|than)\b",
        r"\b(?:from|to|and)\b(?!.*\b(?:from|to|and)\b)|\((?=[^)]*$)",
    )
]
# Without a break, a figure keeps the word or the time that follows it: " vans", " vans in 2024".
_OWN_WORDS = re.compile(r"(?: [a-z]+){0,2} (?:in|for|during) (?:[A-Za-z]+ ?)?\d+| [^\W\d]+")
# The other side of a comparison, as in "up from $", whose time is not the sentence's.
_COMPARED = re.compile(
    r"\b(?:from|than|versus|vs\.?|against|compared (?:to|with)|over|above|below|since|on)"
    r"(?: (?:the|its|that|those|in|of|fiscal|year|about|around))* ?(?:FY ?|US)?[$€£¥]?$",
    re.IGNORECASE,
)
_DATING = re.compile(
    r"(?:(?<!ed )\b(?:in|for|during)|\bas (?:of|at)|\bended)"
    r"(?: (?:the|fiscal|financial|year|[QH]\d))* (?:FY ?)?$"
    r"|[\w%] \($",
    re.IGNORECASE,
)
_YEAR_BEFORE = re.compile(r"\b(?:a|one|the) year (?:earlier|before|ago)|\b(?:previous|prior|preceding) year")
_PART_OF_YEAR = re.compile(
    r"\b(?:(?P<letter>[QH])(?P<digit>[1-4])|(?P<number>[1-4])(?P<then>[QH]))(?![a-z])"
    r"|\b(?P<rank>first|second|third|fourth)[ -](?P<part>quarter|half)",
    re.IGNORECASE,
)
_RANKS = ("first", "second", "third", "fourth")
_LONGEST_STRETCH = 300


def times_in(text: str, found: Iterable[Number]) -> frozenset[Time]:
    """The years, months, days, quarters and halves of a text, given its numbers."""
    times: set[Time] = set()
    for number in found:
        if number.kind == "year" and number.step == 1:
            first, last = number.span if number.span and not number.is_change else (number.value,) * 2
            times |= {("year", year) for year in range(int(max(first, last - 30)), int(last) + 1)}
        for day in number.days:
            times |= {(part, value) for part, value in day._asdict().items() if value}
    for match in _PART_OF_YEAR.finditer(text):
        part = (match["letter"] or match["then"] or match["part"])[0].lower()
        place = (
            _RANKS.index(match["rank"].lower()) + 1 if match["rank"] else match["digit"] or match["number"]
        )
        times.add(("quarter" if part == "q" else "half", int(place)))
    return frozenset(times)


def attached(text: str, found: Sequence[Number]) -> list[Number]:
    """The numbers of a plain sentence, each amount with its subject."""
    places = [n for n, number in enumerate(found) if number.kind in ("quantity", "share")]
    if not places:
        return list(found)
    cuts = [0, *(_cut(text, found, one, other) for one, other in pairwise(places)), len(text)]
    opening = text[max(found[places[0]].start - _LONGEST_STRETCH, 0) : found[places[0]].start]
    topic = frozenset(terms(opening))
    result, carried = list(found), Subject()
    for count, (place, (start, end)) in enumerate(zip(places, pairwise(cuts), strict=True)):
        number = found[place]
        start, end = max(start, number.start - _LONGEST_STRETCH), min(end, number.end + _LONGEST_STRETCH)
        near = found[max(place - 6, 0) : place + 7]
        dating = [each for each in near if start <= each.start < end and not each.is_amount]
        subject = _subject(text[start:end], number, dating, topic)
        if not subject.times and not _is_compared(number):
            subject = replace(subject, times=carried.times, dated=False)
        leading = [each for each in dating if each.start < number.start and not _is_compared(each)]
        if leading or not count:
            carried = Subject(times_in(text[start : number.start], leading))
        result[place] = replace(number, subject=subject)
    return _with_years_before(text, _in_turn(text, result, places), places)


def _is_compared(number: Number) -> bool:
    return bool(_COMPARED.search(number.before)) and not (number.hedge or number.before.endswith("ed on "))


def _subject(stretch: str, number: Number, dating: Sequence[Number], topic: frozenset[str]) -> Subject:
    if _is_compared(number):  # in "In 2024 it rose from 350", only a time that follows is the figure's
        own = [each for each in dating if each.start > number.start or _is_compared(each)]
    else:
        own = [
            each for each in dating if not _is_compared(each) or (each.days and each.before.endswith("on "))
        ]
    times = times_in(stretch if len(own) == len(dating) else "", own)
    dated = any(each.kind in ("year", "date") and _DATING.search(each.before) for each in own)
    return Subject(times, dated, frozenset(terms(stretch)) - set(terms(number.text)), topic)


def _cut(text: str, found: Sequence[Number], one: int, other: int) -> int:
    start, end = found[one].end, found[other].start
    gap = text[start : min(end, start + _LONGEST_STRETCH)]
    for date in found[one + 1 : other]:  # its comma is no break
        gap = gap.replace(date.text, "_" * len(date.text)) if date.days else gap
    own = _OWN_WORDS.match(gap)
    breaks = (match.start() for each in _BREAKS if (match := each.search(gap)))
    return start + next(breaks, own.end() if own else 0)


def _in_turn(text: str, found: list[Number], places: Sequence[int]) -> list[Number]:
    """Amounts and times in two lists go together in turn: "5 and 7 in 2023 and 2024, respectively"."""
    dating = [each for each in found if each.kind in ("year", "date")]
    in_a_row = len(dating) > 1 and not any(
        dating[0].start < found[n].start < dating[-1].start for n in places
    )
    if not (in_a_row or "respectively" in text):
        return found
    listed = [n for n in places if found[n].is_change] or places
    is_paired = len(listed) == len(dating) and ("respectively" in text or found[listed[0]].is_change)
    for place in places:
        times: frozenset[Time] = frozenset()
        if is_paired and place in listed:
            date = replace(dating[listed.index(place)], span=None)
            times = times_in("", [date])
        elif len(places) == 1:
            times = found[place].subject.times
        found[place] = replace(found[place], subject=replace(found[place].subject, times=times, dated=False))
    return found


def _with_years_before(text: str, found: list[Number], places: Sequence[int]) -> list[Number]:
    """In "412 in 2024, up from 350 a year earlier", 350 is of 2023, which the sentence thus states."""
    years = {value for n in places for part, value in found[n].subject.times if part == "year"}
    if len(years) != 1 or not _YEAR_BEFORE.search(text):
        return found
    year = years.pop() - 1
    for number, place in ((found[n], n) for n in places):
        said = _YEAR_BEFORE.search(re.split(r"[,;\d]", number.after)[0])
        if said and _is_compared(number):
            subject = replace(number.subject, times=frozenset({("year", year)}), dated=False)
            implied = Number(str(year), year, kind="year", start=number.start, end=number.end)
            found[place] = replace(number, subject=subject, parts=(*number.parts, implied))
    return found

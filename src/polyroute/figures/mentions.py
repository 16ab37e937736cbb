"""What each figure of a sentence is said of: the words and the times that go with it."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from polyroute.figures import scan
from polyroute.figures.figure import Figure, Time
from polyroute.figures.words import Words, terms

# Where the words of one figure end and those of the next begin, the surest first.
_BREAKS = [
    re.compile(r"[;|；]|\b(?:while|whereas|but)\b"),
    re.compile(r"[,、，]|\b(?:versus|vs|compared|against|(?<!more )(?<!less )(?<!fewer )than)\b"),
    re.compile(r"\b(?:from|to|and|or)\b(?!.*\b(?:from|to|and|or)\b)|\((?=[^)]*$)"),
]
# Without a break, a figure keeps the word or the time that follows it: " vans", " vans in 2024".
_FOLLOWS = re.compile(r"(?: [a-z]+){0,2} (?:in|for|during) (?:[A-Za-z]+ ?)?\d+| [^\W\d]+")
# The other side of a comparison, as in "up from ", whose time is not the sentence's.
_COMPARED = re.compile(
    r"\b(?:from|than|versus|vs\.?|against|compared (?:to|with)|since|before|after|until|over|on|"
    r"above|below|ahead of|behind|beat)"
    r"(?: (?:the|its|that|those|in|of|fiscal|year(?:'s)?|about|around|last|prior|previous|[QH][1-4]|"
    r"(?:first|second|third|fourth|same) (?:quarter|half)))* ?(?:FY ?)?$",
    re.IGNORECASE,
)
_YEAR_BEFORE = re.compile(r"[^,;\d]{0,20}\b(?:year (?:earlier|before|ago)|(?:previous|prior|preceding) year)")
_REACH = 300


class Mention(Struct, frozen=True, eq=False):
    """A figure, and what it is said of."""

    figure: Figure
    words: Words = frozenset()
    """Those of its clause; for a cell, of its headings."""
    topic: Words = frozenset()
    """Those that open its sentence."""
    times: frozenset[Time] = frozenset()
    clause: str = ""
    """With ` _ ` in the figure's place."""
    row: tuple[Words, ...] = ()
    column: tuple[Words, ...] = ()
    """For a cell, the words of each of its headings."""
    is_cell: bool = False
    place: int = 0
    """Which of its source's sentences and rows has it."""
    is_guess: bool = False
    """Its times are those of a heading that may not date it, such as "Outlook for 2027"."""

    @property
    def sides(self) -> tuple[str, str]:
        """Its clause, before it and after it."""
        before, _, after = self.clause.partition(" _ ")
        return before, after

    @property
    def row_words(self) -> Words:
        return frozenset().union(*self.row)

    @property
    def column_words(self) -> Words:
        return frozenset().union(*self.column)

    @property
    def moment(self) -> list[int]:
        """Its times, so that the earlier sorts first."""
        times = dict(sorted(self.times))
        return [times.get(part, 0) for part in ("year", "half", "quarter", "month", "day")]

    def excludes(self, times: frozenset[Time]) -> set[Time]:
        """Those of the times that cannot be its own."""
        parts = {part for part, _ in self.times} - {part for part, _ in self.times & times}
        return {time for time in times if time[0] in parts}


def times_of(figures: Iterable[Figure]) -> frozenset[Time]:
    times: set[Time] = set()
    for figure in figures:
        times |= figure.times
        if figure.kind == "year" and figure.span:
            first, last = map(int, figure.span)
            times |= {("year", year) for year in range(max(first, last - 30), last)}
            if last == first + 1 and len(figure.text) == 2:  # 2019-20
                times.add(("season", first))
    return frozenset(times)


def in_sentence(text: str, decimal_comma: bool = False, place: int = 0) -> list[Mention]:
    """The text is `words.plain`."""
    found = scan.figures(text, decimal_comma)
    if not found:
        return []
    dating = [each for each in found if each.times]
    amounts = [each for each in found if not (each.times or each.is_own or each.kind == "label")] or found[:1]
    topic = frozenset(terms(text[max(amounts[0].start - _REACH, 0) : amounts[0].start]))
    stretches = _stretches(text, amounts, dating)
    mentions, carried = [], frozenset[Time]()
    for number, figure in enumerate(found):
        start, end = stretches.get(figure, (figure.start - 40, figure.end + 30))
        start, end = max(start, figure.start - _REACH, 0), min(end, figure.end + _REACH)
        times = frozenset[Time]()
        if figure in stretches and not figure.times:
            near = [each for each in found[max(number - 6, 0) : number + 7] if start <= each.start < end]
            own = [each for each in near if not _is_compared(each, text)]
            if _is_compared(figure, text):  # in "In 2024 it rose from 350", only a later time is its own
                times = times_of(each for each in near if each.start > figure.start or each not in own)
            else:
                times = times_of(own) or carried
            carried = times_of(each for each in own if each.start < figure.start) or carried
        clause = f"{text[start : figure.start].rstrip()} _ {text[figure.end : end].lstrip()}"
        mentions.append(Mention(figure, frozenset(terms(clause)), topic, times, clause, place=place))
    return _with_year_before(_in_turn(mentions, dating, text), text) if dating else mentions


def _stretches(
    text: str, amounts: Sequence[Figure], dating: Sequence[Figure]
) -> dict[Figure, tuple[int, int]]:
    """The text, shared out among its amounts."""
    for date in dating[:50]:
        if "," in date.text:  # a date's comma is no break
            text = text.replace(date.text, date.text.replace(",", " "))
    cuts = [0, *(_cut(text, one.end, other.start) for one, other in pairwise(amounts)), len(text)]
    return dict(zip(amounts, pairwise(cuts), strict=True))


def _cut(text: str, start: int, end: int) -> int:
    gap = text[start : min(end, start + _REACH)]
    for pattern in _BREAKS:
        if found := pattern.search(gap):
            return start + found.start()
    follows = _FOLLOWS.match(gap)
    return start + follows.end() if follows else start


def _is_compared(figure: Figure, text: str) -> bool:
    found = _COMPARED.search(text, max(figure.start - 40, 0), figure.start)
    return bool(found) and not (figure.hedge or (figure.days and text.endswith("on ", 0, figure.start)))


def _in_turn(mentions: list[Mention], dating: Sequence[Figure], text: str) -> list[Mention]:
    """Amounts and times in two lists go together in turn: "5 and 7 in 2023 and 2024, respectively"."""
    years = [each for each in dating if each.kind != "period"]
    amounts = [each for each in mentions if each.figure.kind == "amount"]
    starts = [each.figure.start for each in amounts]
    is_apart = len(years) > 1 and not any(years[0].start < start < years[-1].start for start in starts)
    if len(amounts) < 2 or not (is_apart or "respectively" in text):
        return mentions
    listed = [each for each in amounts if each.figure.role in ("from", "to")] or amounts
    is_paired = len(listed) == len(years) and ("respectively" in text or listed[0].figure.role)
    paired = {each: year.times for each, year in zip(listed, years, strict=True)} if is_paired else {}
    return [replace(each, times=frozenset(paired.get(each, ()))) for each in mentions]


def _with_year_before(mentions: list[Mention], text: str) -> list[Mention]:
    """In "412 in 2024, up from 350 a year earlier", 350 is of 2023, which the sentence thus states."""
    years = {value for each in mentions for part, value in each.times if part == "year"}
    if len(years) != 1 or "year" not in text:
        return mentions
    year = years.pop() - 1
    for number, each in enumerate(mentions):
        if _YEAR_BEFORE.match(text, each.figure.end) and _is_compared(each.figure, text):
            stated = Figure(str(year), each.figure.start, each.figure.end, "year", year)
            figure = replace(each.figure, parts=(stated,))
            mentions[number] = replace(each, figure=figure, times=frozenset({("year", year)}))
    return mentions

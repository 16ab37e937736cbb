"""One thing's figures at several times, in a table's row or in sentences."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.figures import directions
from polyroute.figures.model import Number
from polyroute.figures.rivals import with_synonyms
from polyroute.figures.words import terms

IDLE = frozenset(
    terms(
        "reached reported recorded stood came made posted generated hit amounted totalled company firm about "
        "around nearly roughly over up down rose grew climbed jumped increased fell dropped declined year now"
    )
)
"""Words that go with any figure, and so tell nothing of what it measures."""
_OF_TIME = frozenset(terms("q h fy fiscal quarter half first second third fourth 1 2 3 4"))
_LINKING = frozenset(terms("compared against versus vs went were"))
_YEAR_ON_YEAR = re.compile(r"year[- ](?:on|over)[- ]year|\byoy\b|year (?:earlier|ago|before)", re.IGNORECASE)


def time_of(number: Number) -> list[int]:
    times = dict(sorted(number.subject.times))
    return [times.get(part, 0) for part in ("year", "half", "quarter", "month", "day")]


def _thing(cell: Number) -> list[frozenset[str]]:
    return [label for label in cell.subject.labels if not label <= _OF_TIME]


def _telling(words: frozenset[str]) -> frozenset[str]:
    return frozenset(filter(str.isalpha, words)) - IDLE - _OF_TIME - _LINKING


def spoken_of(claimed: Number, found: Sequence[Number]) -> list[Number]:
    """As cells, the amounts of the claim's thing: Acme's profit is neither Acme's sales nor Borg's profit."""
    said = _telling(claimed.subject.words | claimed.subject.topic)
    return [
        cell
        for cell in _as_cells(found)
        if (label := cell.subject.labels[0]) <= with_synonyms(said) or said <= with_synonyms(label)
    ]


def _as_cells(found: Sequence[Number]) -> list[Number]:
    """A sentence's dated amounts, each labelled by its own words or else by those that open the sentence."""
    cells = []
    for number in found:
        subject = number.subject
        is_level = not number.trend or number.move.role in ("to", "from")
        own, topic = _telling(subject.words), _telling(subject.topic)
        if subject.times and not subject.labels and is_level and number.move.role != "by" and (own or topic):
            label = topic if own <= topic else own
            cells.append(replace(number, subject=replace(subject, labels=(label,))))
    return cells


def earlier(cell: Number, cells: Sequence[Number]) -> list[Number]:
    """The same thing's figures before this one, of periods as long as its own."""
    parts = {part for part, _ in cell.subject.times}
    return [
        each
        for each in cells
        if _thing(each) == _thing(cell)
        and each.percent == cell.percent
        and {part for part, _ in each.subject.times} == parts
        and time_of(each) < time_of(cell)
    ]


def with_time_before(named: Sequence[Number], cells: Sequence[Number], sentence: str) -> list[Number]:
    """The named cell at its latest time, and at the other time that the sentence names or the one before."""
    thing = next((_thing(each) for each in named if each.subject.times), None)
    latest = max((each for each in named if _thing(each) == thing), key=time_of, default=None)
    if not latest:
        return []
    before = earlier(latest, cells)
    if _YEAR_ON_YEAR.search(sentence):
        before = [each for each in before if time_of(each)[1:] == time_of(latest)[1:]]
    said = {("year", int(year)) for year in re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", sentence)}
    said |= {("quarter", int(quarter)) for quarter in re.findall(r"\bQ([1-4])\b", sentence)}
    others = said - latest.subject.times
    since = [each for each in before if others <= each.subject.times] if others else before
    since = since or [each for each in before if others & each.subject.times]
    return [max(since, key=time_of), latest] if since else []


def went_otherwise(claimed: Number, found: Number, others: Sequence[Number]) -> str:
    """ "Fell to 412", where the evidence has only lower figures for the times before."""
    if claimed.move.role != "to" or directions.moved(found).way or not found.subject.times:
        return ""
    if not found.subject.labels:
        others = _as_cells(others)
        found = next(iter(_as_cells([found])), found)
    before = earlier(found, others) if found.subject.labels else []
    if not before or any(each.sign < 0 or "(" in each.before[-3:] for each in (found, *before)):
        return ""
    ways = {"up" if found.size > each.size else "down" if found.size < each.size else "" for each in before}
    way = ways.pop()
    return f"as “{claimed.move.way}”, but as “{way}”" if way and not ways and way != claimed.move.way else ""

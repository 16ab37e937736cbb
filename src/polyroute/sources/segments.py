"""Cuts a line into sentences, and an overlong sentence into pieces, never inside a figure."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from polyroute.figures.notation import uses_decimal_comma

_MAX_SEGMENTED = 20_000
_LONGEST_PIECE = 1500
_INNER_STOP = re.compile(r"[.!?。！？।؟].")
# The segmenter takes the "mm." of "697 mm. Sugar rose" for an abbreviation.
_UNIT_AT_END = re.compile(r"\d ?(?:[mck]?m|[mk]?g|ft|lbs?|min|sec|hrs?|ha|ml|oz)\. +(?=[A-Z][a-z]* [a-z])")
# It ends a sentence at any abbreviation that it does not know. Most have no vowel, as in "mln."
_ABBREVIATION = re.compile(
    r"(?<![\w'’.-])(?:[B-DF-HJ-NP-TV-Zb-df-hj-np-tv-z][b-df-hj-np-tv-xz]{1,4}|"
    r"(?i:approx|assoc|avg|est|excl|govt|incl|intl|natl|orig|univ|млн|млрд|тыс|руб))\. +$"
)
# Where to cut, the best first: after a clause, far from any digit, after any word, between any two letters.
_CUTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r".*(?:[;；、，]\s?|\D, )",
        r".*\D{30}\s(?=\D{30})",
        r".*(?:\D\s(?=\D)|, )",
        r".*\s(?!\d{3}\b)",
        r".*[^\d.,](?=[^\d.,])",
    )
]


def sentences(line: str) -> Iterator[str]:
    """A line's sentences, with the spaces after each, so that they add up to the line."""
    if not _INNER_STOP.search(line):
        yield line
        return
    for sentence in _rejoined(_segmented(line)):
        ends = [match.end() for match in _UNIT_AT_END.finditer(sentence)]
        yield from (sentence[start:end] for start, end in pairwise([0, *ends, len(sentence)]))


def _rejoined(segments: Iterator[str]) -> Iterator[str]:
    held = [next(segments)]
    for segment in segments:
        if not _runs_on(held[-1][-30:], segment):
            yield "".join(held)
            held = []
        held.append(segment)
    yield "".join(held)


def _runs_on(before: str, after: str) -> bool:
    found = None if after[:1].isupper() else _ABBREVIATION.search(before)
    if not found:
        return False
    if before[: found.start()].rstrip()[-1:].isdigit():  # a unit may end a sentence: "in 5 hrs. 14 crew left"
        return after[:1].islower()
    return after[:1].islower() or bool(re.match(r"[\d$€£]|\([a-z]", after))


def _segmented(line: str) -> Iterator[str]:
    language = "de" if uses_decimal_comma(line) else "en"  # German rules know `3. Mai`
    start = 0
    unfinished: list[str] = []
    while start < len(line):
        end = _cut(line, start, _MAX_SEGMENTED)
        *whole, last = sentencex.segment(language, line[start:end]) or [line[start:end]]
        if whole:
            yield "".join([*unfinished, whole[0]])
            yield from whole[1:]
            unfinished = []
        if whole and end < len(line):
            end -= len(last)  # it goes on, so it is read again with what follows
        else:
            unfinished.append(last)
        start = end
    yield "".join(unfinished)


def pieces(sentence: str) -> Iterator[str]:
    """Short enough to be ranked and shown. They add up to the sentence."""
    start = 0
    while start < len(sentence):
        end = _cut(sentence, start, _LONGEST_PIECE)
        yield sentence[start:end]
        start = end


def _cut(text: str, start: int, most: int) -> int:
    limit = start + most
    if len(text) <= limit:
        return len(text)
    found = (pattern.match(text[limit - 500 : limit + 30]) for pattern in _CUTS)
    return next((limit - 500 + match.end() for match in found if match and match.end() < 520), limit)

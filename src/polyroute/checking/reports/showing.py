"""Which of a page's sentences a reader is shown for a claim."""

import re
from collections.abc import Sequence
from itertools import takewhile

from polyroute.figures import words
from polyroute.figures.words import YEAR

_UNITS = re.compile(r"[%$€£¥]|[mb]illion")


def nearest(text: str, sentences: Sequence[str], most: int) -> list[str]:
    """The few that together have the most of a text's words and kinds of figure, in the page's order."""
    wanted, chosen = _features(text), set[str]()
    features = {each: _features(each) for each in sentences}
    while features and len(chosen) < most:
        best = max(features, key=lambda each: len(wanted & features[each]))
        added = wanted & features.pop(best)
        if chosen and len(added) < 3 and not any(term[0].isdigit() for term in added):
            break
        chosen.add(best)
        wanted -= added
    return [each for each in dict.fromkeys(sentences) if each in chosen]


def _features(text: str) -> set[str]:
    """A figure counts by its first two digits too, twice, since 48.3 million is the page's 48,312,000."""
    terms = words.terms(text)
    starts = {term.replace(".", "")[:2] for term in terms if term[0].isdigit() and not YEAR.fullmatch(term)}
    figures = {f"{start}{copy}" for start in starts for copy in "ab"} | ({"#"} if starts else set())
    return {*terms, *_UNITS.findall(text), *figures}


def header_of(row: str, passage: str) -> str:
    """A table's row says little without its header. Any other line has none."""
    above = passage.partition(row)[0].splitlines() if " | " in row and row in passage else []
    rows = takewhile(lambda line: "|" in line or line == "[…]", reversed(above))
    return next((line for line in reversed(list(rows)) if "|" in line), "")

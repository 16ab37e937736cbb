"""A long page cut down to its best passages, which keep their places."""

import re

from msgspec.structs import replace

from polyroute.figures import words
from polyroute.sources.index import Index
from polyroute.sources.page import Page


def excerpt(page: Page, index: Index, query: str, characters: int) -> Page:
    units = sorted(index.passages(query, characters))
    text = index.text_of(units)
    if len(text) > characters * 2:
        text = "\n".join(_around(line, query, characters) for line in text.split("\n"))[: characters * 2]
    places: list[tuple[int, str]] = []
    offset = 0
    for unit in units:
        offset = max(text.find(index.units[unit], offset), offset)
        if (place := index.locator([unit])) != (places[-1][1] if places else ""):
            places.append((offset, place))
    return replace(page, text=text, places=tuple(places), tables=(), furniture=())


def _around(line: str, query: str, characters: int) -> str:
    """The part of a very long sentence or row that has most of the query's words."""
    if len(line) <= characters:
        return line
    wanted, half = set(words.terms(query)), characters // 2
    halves = re.findall(rf"(?s).{{1,{half}}}(?:\s|$)|.{{1,{half}}}", line)
    parts = ["".join(halves[at : at + 2]) for at in range(len(halves))]
    return f"[…] {max(parts, key=lambda part: len(wanted & set(words.terms(part)))).strip()} […]"

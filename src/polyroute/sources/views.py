"""The parts of a page that can be asked for, as spans of its text, and how they are shown."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from polyroute.errors import PolyrouteError
from polyroute.figures import words
from polyroute.formats.text import counted, listed, one_line
from polyroute.sources.index import Index
from polyroute.sources.page import Page
from polyroute.sources.queries.datasets import Dataset

Span = tuple[int, int]
Places = Sequence[tuple[int, str]]
_SECTION = re.compile(
    r"(?i)(?:§+|section|article|art\.|clause|chapter|appendix|annex)? *(\w{1,3}(?:\.\d+)*)\.?(?: .*)?"
)
_PAGES = re.compile(r" *(\d{1,5})(?: *([-–]) *(\d{0,5}))? *")
_PAGE = re.compile(r"(?:p\.|slide) (\d+)")
_ROW = re.compile(r"(.*\brow )(\d+)")
_MOST_TABLES = 12


def whole(page: Page) -> list[Span]:
    """Without its menus and footers, unless it has nothing else."""
    bounds = [0, *(each for start, end in page.furniture for each in (start, end + 1)), len(page.text)]
    return merged(zip(bounds[::2], bounds[1::2], strict=True)) or [(0, len(page.text))]


def merged(spans: Iterable[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        elif start < end:
            found.append((start, end))
    return found


def size(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in spans)


def section(page: Page, wanted: str) -> list[Span]:
    """By its number or its title, or else by a part of its title. Several may have the same."""
    sections, key = page.sections, words.tokens(wanted)
    numbered = _SECTION.fullmatch(wanted.strip())
    number = numbered[1].upper() if numbered else None
    tests = (
        lambda each: key in (words.tokens(each.title), words.tokens(each.name)) and not wanted.isdigit(),
        lambda each: each.number == number,
        lambda each: f" {' '.join(key)} " in f" {' '.join(words.tokens(each.name))} ",
    )
    for fits in tests:
        numbers = [n for n, each in enumerate(sections) if fits(each)]
        if key and numbers:
            return merged(map(page.span_of, numbers))
    tops = listed([each.title for each in sections if each.level == 1], 8)
    hint = f"Its outline has {tops}." if sections else "It has no headings or numbered clauses; search it."
    raise PolyrouteError(f"it has no section “{one_line(wanted, 60)}”", hint=hint)


def pages(page: Page, wanted: str) -> list[Span]:
    numbered = [_page_number(place) for _, place in page.places]
    if not (last := max(numbered, default=0)):
        raise PolyrouteError("it has no pages or slides", hint="Read it by its sections, or search it.")
    ranges = []
    for found in map(_PAGES.fullmatch, wanted.split(",")):
        if not found:
            raise PolyrouteError(
                f"“{one_line(wanted, 60)}” names no pages", hint="Write 7, 155-158 or 3,9-12."
            )
        start, dash, end = found.groups()
        ranges.append(range(int(start), int((end or last) if dash else start) + 1))
    starts = [*(start for start, _ in page.places), len(page.text)]
    chosen = (n for n, number in enumerate(numbered) if number and any(number in each for each in ranges))
    if spans := merged((starts[n], starts[n + 1]) for n in chosen):
        return spans
    raise PolyrouteError(f"it has no text on {one_line(wanted, 60)}", hint=f"Its pages run from 1 to {last}.")


def _page_number(place: str) -> int:
    found = _PAGE.match(place)
    return int(found[1]) if found else 0


def best(index: Index, query: str, characters: int) -> list[Span]:
    """The best passages, each under the title of its section; or all, if the page is no longer."""
    if len(index.page.text) <= characters:
        return [(0, len(index.page.text))]
    spans = (index.span_of(unit) for unit in index.with_titles(index.passages(query, characters)))
    return merged(_around(index.page.text, each, query, characters) for each in spans)


def _around(text: str, span: Span, query: str, characters: int) -> Span:
    """The part of a very long row that has most of the query's words."""
    if span[1] - span[0] <= characters:
        return span
    wanted, starts = set(words.terms(query)), range(span[0], span[1], characters // 2)
    start = max(starts, key=lambda at: len(wanted & set(words.terms(text[at : at + characters]))))
    end = min(start + characters, span[1])
    return max(text.rfind(" ", span[0], start + 1) + 1, span[0]), max(text.find(" ", end, span[1]), end)


def in_parts(page: Page, spans: Sequence[Span], characters: int) -> list[list[Span]]:
    """Cut at the ends of lines. A part that starts within a table has its header again."""
    parts: list[list[Span]] = [[]]
    room = characters
    for start, end in spans:
        while end - start > room:
            cut = page.text.rfind("\n", start, start + room) + 1
            if not (cut or (parts[-1] and room < characters // 2)):
                cut = page.text.rfind(" ", start, start + room) + 1 or start + room
            if cut:
                parts[-1].append((start, cut))
                start = cut
            room = characters
            heads = (each.start for each in page.tables if each.start < start < each.end)
            parts.append([(at, min(page.text.find("\n", at) + 1, at + 2000)) for at in heads])
        parts[-1].append((start, end))
        room -= end - start
    return list(map(merged, parts))


def cut_to(page: Page, spans: Sequence[Span]) -> tuple[str, Places]:
    """The spans' text, with `[…]` where something is left out between them, and its places."""
    pieces: list[str] = []
    places: list[tuple[int, str]] = []
    offset = 0
    for start, end in spans:
        first = bisect_right(page.places, start, key=lambda place: place[0])
        last = bisect_left(page.places, end, key=lambda place: place[0])
        for at, name in ((start, page.cited_place(start)), *page.places[first:last]):
            if name != (places[-1][1] if places else ""):
                places.append((offset + at - start, name))
        pieces.append(page.text[start:end].rstrip("\n"))
        offset += len(pieces[-1]) + len("\n[…]\n")
    return "\n[…]\n".join(pieces), places


def labelled(text: str, places: Places) -> Iterator[str]:
    """The text's lines, with `[p. 12]` above each whose place the reader could not tell otherwise."""
    start, upcoming, place, last = 0, 0, "", "row 0"
    for line in text.split("\n"):
        end, names = start + len(line), [place]
        while upcoming < len(places) and places[upcoming][0] <= end:
            offset, place = places[upcoming]
            names = [place] if offset <= start else [names[0], place]
            upcoming += 1
        label = " to ".join(filter(None, names))
        if label and label != last and not _is_evident(label, last, line):
            yield f"[{label}]"
        yield line
        start, last = end + 1, label


def _is_evident(place: str, last: str, line: str) -> bool:
    row = _ROW.fullmatch(last)
    is_next_row = row is not None and place == f"{row[1]}{int(row[2]) + 1}"
    return is_next_row or place.rstrip("…") in line or bool(re.fullmatch(r"line \d+|top level", place))


def extent(page: Page) -> str:
    last = max((_page_number(place) for _, place in page.places[-50:]), default=0)
    noun = "slide" if last and page.places[-1][1].startswith("slide") else "page"
    return counted(len(page.text), "character") + (f", {counted(last, noun)}" if last else "")


def outline(page: Page, tables: Sequence[Dataset], characters: int | None = None) -> list[str]:
    """A line for each section and table. To fit, it leaves out the deepest sections first, and says so."""
    entries = []
    for each in page.sections:
        place = page.place_at(each.start)
        place = f" ({place})" if place.rstrip("…") not in each.title else ""
        entries.append((each.level, "  " * (each.level - 1) + each.title + place))
    if characters is None:
        return [*(line for _, line in entries), *map(str, tables)]
    kept = set()
    described = [one_line(str(each), 1000) for each in tables[:_MOST_TABLES]]
    room = characters - min(sum(map(len, described)), characters // 2)
    for number in sorted(range(len(entries)), key=lambda number: entries[number][0]):
        room -= len(entries[number][1]) + 1
        if room >= 0:
            kept.add(number)
    lines = [*(entries[number][1] for number in sorted(kept)), *described]
    missing = len(entries) + len(tables) - len(lines)
    return [*lines, f"[{missing:,} more sections and tables are in its whole outline]"] if missing else lines

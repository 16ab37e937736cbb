"""Finds a document's sections: by its headings, a PDF's bookmarks, and the numbers of its clauses.

In a PDF without bookmarks, a chapter gets no number if that is spelled out and it has no numbered sections.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from operator import itemgetter

from msgspec import Struct

from polyroute.formats.text import one_line
from polyroute.sources.leaders import after_leader
from polyroute.sources.page import Section
from polyroute.sources.readers.blocks import Bookmark

# "10.7 Files", "Article 5", "§ 3", "A.2 Terms", or a box of stars around "7. Liability"
NUMBERED = re.compile(
    r"[#* ]*(?:(?P<word>§|(?i:article|artikel|art\.|section|clause|chapter|appendix|annex)) ?)?"
    r"(?P<number>(?:\d{1,3}|[A-Z](?=\.\d)|(?<=[xX] )[A-Z]\b)(?:\.\d{1,3}){0,5})"
    r"(?:[.):]?$|[.):]? +(?=\W*[^\W\d]))"
)
_RUN_IN = re.compile(r"(?:[^.:]|[.:]\S){3,90}(?=[.:](?: |$)|$)")
_VERB = re.compile(r"\b(?:is|are|shall|will|may|must|means)\b")
_TITLE_WORDS = 12
_FEWEST_CLAUSES = 3
_FRONT = 50_000
_WEIGHT = itemgetter(0)
_Number = tuple[str, ...]


class Opening(Struct, eq=False):
    """A paragraph with which a section may start."""

    start: int
    text: str
    place: str
    level: int
    """That of a heading, or 0."""
    number: _Number = ()
    name: str = ""
    """Its title without its number; empty for a clause that has none."""


def sections_of(openings: Sequence[Opening], bookmarks: Sequence[Bookmark], text: str) -> tuple[Section, ...]:
    for each in openings:
        _read_title(each)
    body = _without_contents(openings)
    if bookmarks:
        _bookmarked(body, bookmarks)
    body = [each for each in body if each.number or (each.level and re.search(r"\w", each.name))]
    headings = [each for each in body if each.level]
    _number_chapters(headings, text[:_FRONT] if bookmarks else "")
    taken = {each.number for each in headings}
    body = [each for each in body if each.level or each.number not in taken]
    numbered = [each for each in body if each.number]
    clauses = set(_clauses([each for each in numbered if each.number[0].isdigit()]))
    clauses |= set(_clauses([each for each in numbered if each.number[0].isalpha()]))
    clauses -= _list_items(body, clauses, bool(bookmarks))
    return tuple(_nested([each for each in body if each.level or each in clauses]))


def _read_title(opening: Opening) -> None:
    rest, found = opening.text, NUMBERED.match(opening.text)
    if found and not (found["word"] and rest[found.end() :][:1].islower()):  # unlike "Section 3 says"
        opening.number, rest = tuple(found["number"].split(".")), rest[found.end() :]
    opening.name = _name(rest.strip("#* "), bool(opening.level))


def _without_contents(openings: Sequence[Opening]) -> list[Opening]:
    """Of a page that has many lines of a table of contents, only the headings stay."""
    listed = set(_in_contents(openings))
    counts = Counter(each.place for each in listed if each.place)
    return [each for each in openings if each not in listed and (each.level or counts[each.place] < 10)]


def _list_items(body: Sequence[Opening], clauses: set[Opening], has_bookmarks: bool) -> set[Opening]:
    """Under real headings, a plain "1." starts a list's item, unless it is a title with text below it."""
    parents = {each.number[:-1] for each in body}
    items = {each for each in clauses if not (each.level or each.number[1:] or each.number in parents)}
    if has_bookmarks:
        return items
    has_headings = sum(bool(each.level) and not each.place for each in body) > 1
    titled = [a for a, b in pairwise(body) if a in items and a.name and b.start > a.start + len(a.text) + 1]
    return items if has_headings and 2 * len(titled) <= len(items) else set()


def _name(rest: str, is_heading: bool) -> str:
    if is_heading:
        return rest
    if not (found := _RUN_IN.match(rest)) or rest[0].islower() or _VERB.search(found[0]):
        return ""
    small = sum(word.islower() and len(word) > 4 for word in found[0].split())
    is_sentence = found[0] != rest and small > 1
    return "" if is_sentence or len(found[0].split()) > _TITLE_WORDS else found[0].strip(" -–—*")


def _key(title: str) -> str:
    return re.sub(r"[\W_]+", "", title).casefold()


def _in_contents(openings: Sequence[Opening]) -> Iterator[Opening]:
    """The lines of a table of contents: they end in a page's number, or come again with a body."""
    later, titles, end = set[tuple[_Number, str]](), set[str](), 0
    for each in reversed(openings):
        name = re.sub(r"[. ]*(?: \d{1,4})?$", "", each.name[-200:])
        has_page = name != each.name.rstrip(". ") and _key(name) in titles
        has_no_body = end <= each.start + len(each.text) + 1
        end = each.start
        is_repeated = has_no_body and name and (each.number, _key(name)) in later and not each.level
        has_leader = 0 < len(after_leader(each.text, dots=2)) <= 5  # a long title leaves room for few dots
        if has_leader or (each.number and (has_page or is_repeated)):
            yield each
        later.add((each.number, _key(each.name)))
        if each.level and not each.number:
            titles.add(_key(each.name))


def _bookmarked(openings: Sequence[Opening], bookmarks: Sequence[Bookmark]) -> None:
    """Gives each bookmark's level to its heading or, if its page has none, to that page's start."""
    on_page = defaultdict(list)
    were_headings = {each for each in openings if each.level}
    for each in openings:
        on_page[each.place].append(each)
        each.level = 0
    for level, title, page in bookmarks:
        here = on_page[f"p. {page}"]
        if any(each.text.startswith(f"Appendix {title[:2]}") for each in here):
            title = f"Appendix {title}"
        own = NUMBERED.match(title)
        name = title[own.end() :] if own else title
        key = _key(name)
        merits = {each: _merit(each, key, each in were_headings) for each in here if not each.level}
        if not merits:
            continue
        best = max(merits, key=merits.__getitem__)
        best.level, best.name = level, name
        if own:
            best.number = tuple(own["number"].split("."))
        elif not merits[best][0]:
            best.number = ()


def _merit(opening: Opening, key: str, was_heading: bool) -> tuple[bool, bool, bool, bool]:
    """How well a paragraph fits a bookmark's title; first of all, whether their words are alike."""
    name = _key(NUMBERED.sub("", opening.text, count=1) if opening.number else opening.text)
    is_alike = name.startswith(key) or (len(name) > 15 and key.startswith(name))
    return is_alike, is_alike and was_heading, name == key, is_alike and bool(opening.number)


def _clauses(numbered: Sequence[Opening]) -> Iterator[Opening]:
    """Those that count up, as lists and references in between do not. An annex may count anew."""
    chain = _best_chain(numbered)
    if len(chain) >= _FEWEST_CLAUSES or any(each.number[1:] for each in chain[1:]):
        yield from chain
        for part in (numbered[: numbered.index(chain[0])], numbered[numbered.index(chain[-1]) + 1 :]):
            yield from (each for each in _best_chain(part) if each.number[1:])


def _best_chain(numbered: Sequence[Opening]) -> list[Opening]:
    """Each number is the next after the one before it, or skips one. Headings and titles count for more."""
    ending: dict[_Number, tuple[int, Opening | None]] = defaultdict(lambda: (0, None))
    """The weight and the end of the best chain so far that ends at a number, or under it."""
    at, before = ending.copy(), {}
    for each in numbered:
        number, options = each.number, [ending[("",)]]
        while number and number[-1].isdigit():
            options += [ending[(*number[:-1], str(int(number[-1]) - step))] for step in (1, 2)]
            if int(number[-1]) > 2:
                break
            number = number[:-1]
            options.append(at[number])
        weight, before[each] = max(options, key=_WEIGHT)
        own = weight + 1 + (2 if each.name else 0) + (8 if each.level else 0), each
        at[each.number] = max(at[each.number], own, key=_WEIGHT)
        for size in range(len(each.number) + 1):
            ending[each.number[:size]] = max(ending[each.number[:size]], own, key=_WEIGHT)
    chain, last = [], ending[()][1]
    while last:
        chain.append(last)
        last = before[last]
    return chain[::-1]


def _number_chapters(headings: Sequence[Opening], front: str) -> None:
    """A chapter's number is often spelled out or drawn. Its first section has it, or the contents."""
    known = {each.number for each in headings}
    for each, following in zip_longest(headings, headings[1:]):
        if each.number:
            continue
        number = following.number[:1] if following and following.number[1:] == ("1",) else ()
        if front and each.level == 1 and not number:
            listed = re.search(rf"(?m)^(\d{{1,3}})[. |]+{re.escape(each.name[:30])}", front[: each.start])
            number = listed.groups() if listed else ()
        if number not in known:
            each.number = number
            known.add(number)


def _nested(kept: Sequence[Opening]) -> Iterator[Section]:
    above: list[Opening] = []
    upcoming = [each.number for each in reversed(kept) if each.number]
    for each in kept:
        numbered = [depth for depth, outer in enumerate(above) if outer.number]
        least = 0
        if each.number:
            upcoming.pop()
            del above[next((n for n in numbered if not _holds(above[n], each)), len(above)) :]
        elif numbered and upcoming and upcoming[-1][0] == above[numbered[-1]].number[0] and upcoming[-1][1:]:
            least = numbered[-1] + 1  # between 4.4 and 4.5, any heading is part of 4.4
        while len(above) > least and not _holds(above[-1], each):
            above.pop()
        above.append(each)
        yield Section(each.start, len(above), ".".join(each.number), one_line(each.name, 120))


def _holds(outer: Opening, inner: Opening) -> bool:
    if outer.number and inner.number:
        size = len(outer.number)
        is_restart = len(inner.number) == 1 and 0 < outer.level < inner.level
        return (inner.number[:size] == outer.number and len(inner.number) > size) or is_restart
    return bool(outer.level) and not 0 < inner.level <= outer.level

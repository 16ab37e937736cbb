"""What a researcher is shown of the sources: at its start, through `read_page`, or all of them in parts."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from polyroute.brain.research import coverage
from polyroute.brain.sources import GivenSources
from polyroute.errors import PolyrouteError
from polyroute.formats.text import counted, listed
from polyroute.runs.store import Run
from polyroute.runtimes.jobs import HostTool
from polyroute.sources import paging, views
from polyroute.sources.page import Page
from polyroute.sources.paging import REPLY, WHOLE, Pager, Sight
from polyroute.sources.reading import Wanted
from polyroute.sources.views import Span

PART = 48_000
_SMALL, _SMALL_TABLE = 40_000, 12_000
"""A source is shown whole only if it is within the first, and its tables within the second."""
_PASSAGES, _OUTLINES = 12_000, 6000
_MOST_CUT, _MOST_NAMED = 8, 20
_DESCRIPTION = "Read a page, file or given folder, with at most one choice. Quote only from this."
_SQL = {"type": "string", "description": "A SQLite SELECT over table1, table2…; has median(). Dates are ISO."}


def described(sources: GivenSources, address: str, characters: int) -> str:
    """Its size, and its outline or columns."""
    page, index = sources.library.open(address)
    return "\n".join(
        [f"{address} ({views.extent(page)})", *views.outline(page, index.database.tables, characters)]
    )


def in_parts(sources: GivenSources, addresses: Sequence[str], characters: int) -> list[Sight]:
    """All their text. Short sources share a part."""
    parts: list[dict[str, Sequence[Span]]] = [{}]
    room = characters
    for address in addresses:
        page = sources.page(address)
        for spans in views.in_parts(page, views.whole(page), characters):
            size = views.size(spans) + len(address)
            if parts[-1] and (size > room or address in parts[-1]):
                parts.append({})
                room = characters
            parts[-1][address], room = spans, room - size
    return list(parts)


def _shown_whole(ranked: Mapping[str, Page]) -> set[str]:
    whole, room = set(), WHOLE
    for address, page in ranked.items():
        if len(page.text) <= min(_SMALL, room) and _in_tables(page) <= _SMALL_TABLE:
            whole.add(address)
            room -= len(page.text) + len(address)
    return whole


def _in_tables(page: Page) -> int:
    return sum(each.end - each.start for each in page.tables)


class Reader:
    """One researcher's. What `read_page` shows is noted at once, so that it still counts after a resume."""

    def __init__(self, sources: GivenSources, run: Run) -> None:
        self._sources, self._run = sources, run
        self._failed = threading.Event()
        self.pager = Pager(sources.index, self.note, queries=True)

    def opening(self, query: str) -> tuple[str, Sight]:
        """The small sources whole, the best passages of the others, and what more there is."""
        sources = self._sources
        pages = {address: sources.page(address) for address in sources.addresses}
        ranked = sources.addresses
        if sum(len(page.text) + len(address) for address, page in pages.items()) > WHOLE:
            ranked = list(dict.fromkeys([*sources.shelf.matching(query), *ranked]))
        whole = _shown_whole({address: pages[address] for address in ranked})
        others = [address for address in ranked if address not in whole]
        cut, unseen = others[:_MOST_CUT], others[_MOST_CUT:]
        sight = {address: views.whole(page) for address, page in pages.items() if address in whole}
        parts = [self.pager.shown(sight)]
        for address in cut:
            index = sources.index(address)
            if _in_tables(pages[address]) > len(pages[address].text) * 0.8:  # a sample will do, for a query
                sight[address] = views.best(index, "", _PASSAGES // _MOST_CUT)
            else:
                sight[address] = views.best(index, query, _PASSAGES // len(cut))
            parts.append(self.pager.shown({address: sight[address]}))
            if outline := views.outline(index.page, (), _OUTLINES // len(cut)):
                parts.append("\n".join(["Its outline:", *outline]))
        if unseen:
            folders = listed(list(dict.fromkeys(sources.folders)), 3) or '""'
            parts.append(
                f"[Not shown: {counted(len(unseen), 'more source')}: {listed(unseen, _MOST_NAMED)}. With "
                f"the url {folders}, read_page lists all (outline), searches all (query), or reads all in "
                f"parts.]"
            )
        return "\n\n".join(filter(None, parts)), sight

    def is_all(self, sight: Sight) -> bool:
        """Whether nothing is left to read or to query."""
        opened = map(self._sources.library.open, self._sources.addresses)
        return all(
            sight.get(page.url) == views.whole(page) and not index.database.tables for page, index in opened
        )

    def note(self, sight: Sight, searched: Sequence[str] = ()) -> None:
        coverage.note(self._run, sight, searched)

    def tool(self) -> HostTool:
        """Once a page could not be read, the researcher gets the browser's tools."""
        choices = {"url": {"type": "string"}, **paging.CHOICES, "sql": _SQL}
        parameters = {"type": "object", "properties": choices, "required": ["url"]}
        return HostTool("read_page", _DESCRIPTION, parameters, self._answer, self._failed.is_set)

    def _answer(self, arguments: dict[str, Any]) -> str:
        return paging.answer(arguments, partial(self._read, str(arguments.get("url") or "").strip()))

    def _read(self, url: str, choice: Wanted, number: int) -> str:
        if files := self._sources.within(url):
            return self._of_folder(files, choice, number)
        url = self._sources.meant(url)
        if not self._sources.is_allowed(url):
            return "Not read: only the given sources may be used."
        page, index = self._sources.library.open(url)
        if page.status != "ok":
            self._failed.set()
            return f"Not read: {page.reason}"
        return self.pager.of_page(index, choice, number)

    def _of_folder(self, files: Sequence[str], choice: Wanted, number: int) -> str:
        if choice.sql or choice.section or choice.pages:
            raise PolyrouteError("that is a folder", hint="Name one file; outline lists them.")
        if choice.outline and not choice.query:
            lines = [f"{each} ({views.extent(self._sources.page(each))})" for each in files]
            return paging.listing(lines, number)
        if not choice.query:
            return self.pager.part(in_parts(self._sources, files, REPLY), number, [])
        shelf, parts = self._sources.shelf, list[Sight]()
        left: Sequence[str] = [each for each in shelf.matching(choice.query) if each in files]
        while left and len(parts) < number:
            sight, left = shelf.passages(left, choice.query, REPLY)
            parts.append(sight)
        # Only a file with nothing more to show has been searched to its end.
        searched = [each for each in files if each not in left]
        if not parts:
            self.note({}, searched)
            return f"None of the {counted(len(files), 'file')} has these words."
        more = f"\n[{counted(len(left), 'more file')} with such words; ask again with part={number + 1}.]"
        return self.pager.part(parts[-1:], 1, searched) + (more if left else "")

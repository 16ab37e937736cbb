"""What a researcher is shown of the sources: at its start, through `read_page`, or all of them in parts."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from polyroute.brain.research import coverage
from polyroute.brain.research.sources import GivenSources
from polyroute.errors import PolyrouteError
from polyroute.formats.text import counted, listed
from polyroute.runs.store import Run
from polyroute.runtimes.jobs import HostTool
from polyroute.sources import reading, views
from polyroute.sources.reading import Wanted
from polyroute.sources.views import Span

Sight = Mapping[str, Sequence[Span]]
"""What is shown of each source."""
PART = 48_000
_WHOLE, _SMALL, _SMALL_TABLE = 60_000, 40_000, 12_000
"""Sources are shown whole up to the first in all, if each is within the second, and its tables the third."""
_PASSAGES, _OUTLINES, _REPLY = 12_000, 6000, 20_000
_MOST_CUT, _MOST_NAMED = 8, 20
_DESCRIPTION = "Read a page, file or given folder, with at most one choice. Quote only from this."
_CHOICES = {
    "url": {"type": "string"},
    "query": {"type": "string", "description": "Words to search for."},
    "outline": {"type": "boolean", "description": "List its sections and tables."},
    "section": {"type": "string", "description": "A number or title."},
    "pages": {"type": "string", "description": "As 15-18."},
    "sql": {
        "type": "string",
        "description": "A SQLite SELECT over table1, table2…; has median(). Dates are ISO.",
    },
    "part": {"type": "integer"},
}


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
        page = sources.library.open(address)[0]
        for spans in views.in_parts(page, views.whole(page), characters):
            size = views.size(spans) + len(address)
            if parts[-1] and (size > room or address in parts[-1]):
                parts.append({})
                room = characters
            parts[-1][address], room = spans, room - size
    return list(parts)


class Reader:
    """One researcher's. What `read_page` shows is noted at once, so that it still counts after a resume."""

    def __init__(self, sources: GivenSources, run: Run) -> None:
        self._sources, self._run, self._library = sources, run, sources.library
        self._failed = threading.Event()

    def opening(self, query: str) -> tuple[str, Sight]:
        """The small sources whole, the best passages of the others, and what more there is."""
        sources, room = self._sources, _WHOLE
        pages = {address: self._library.open(address)[0] for address in sources.addresses}
        ranked = sources.addresses
        if sum(len(page.text) + len(address) for address, page in pages.items()) > _WHOLE:
            ranked = list(dict.fromkeys([*sources.shelf.matching(query), *ranked]))
        whole, tabular = set(), set()
        for address in ranked:
            page = pages[address]
            if (in_tables := sum(each.end - each.start for each in page.tables)) > len(page.text) * 0.8:
                tabular.add(address)
            if len(page.text) <= min(_SMALL, room) and in_tables <= _SMALL_TABLE:
                whole.add(address)
                room -= len(page.text) + len(address)
        others = [address for address in ranked if address not in whole]
        cut, unseen = others[:_MOST_CUT], others[_MOST_CUT:]
        sight = {address: views.whole(page) for address, page in pages.items() if address in whole}
        parts = [self.shown(sight)]
        for address in cut:
            index, size = self._library.open(address)[1], _PASSAGES // (8 if address in tabular else len(cut))
            sight[address] = views.best(index, "" if address in tabular else query, size)
            outline = views.outline(index.page, (), _OUTLINES // len(cut))
            parts += [
                self.shown({address: sight[address]}),
                "\n".join(["Its outline:", *outline]) * bool(outline),
            ]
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
        opened = map(self._library.open, self._sources.addresses)
        return all(
            sight.get(page.url) == views.whole(page) and not index.database.tables for page, index in opened
        )

    def shown(self, sight: Sight, *, says_rest: bool = True) -> str:
        return "\n\n".join("\n".join(self._lines(*each, says_rest)) for each in sight.items())

    def _lines(self, address: str, spans: Sequence[Span], says_rest: bool) -> Iterator[str]:
        page, index = self._library.open(address)
        yield f"Source: {page.url}" + (f"\n(Published {page.published})" if page.published else "")
        yield from views.labelled(*views.cut_to(page, spans))
        for table in index.database.tables:
            if any(start < table.table.end and table.table.start < end for start, end in spans):
                yield f"[For sql: {table}]"
        if says_rest and (rest := views.size(views.whole(page)) - views.size(spans)) > 0:
            yield (
                f"[{rest:,} of its {views.extent(page)} are not shown. Read on with read_page: by section, "
                "pages, query or sql, or with none of them from its start.]"
            )

    def note(self, sight: Sight, searched: Sequence[str] = ()) -> None:
        coverage.note(self._run, sight, searched)

    def tool(self) -> HostTool:
        """Once a page could not be read, the researcher gets the browser's tools."""
        parameters = {"type": "object", "properties": _CHOICES, "required": ["url"]}
        return HostTool("read_page", _DESCRIPTION, parameters, self._answer, self._failed.is_set)

    def _answer(self, arguments: dict[str, Any]) -> str:
        url, *texts = (
            str(arguments.get(key) or "").strip() for key in ("url", "sql", "section", "pages", "query")
        )
        sql, section, pages, query = texts
        choice = Wanted(sql, section, pages, query, arguments.get("outline") in (True, "true", "True"))
        number = int(part) if (part := str(arguments.get("part"))[:6]).isdecimal() else 1
        try:
            if files := self._sources.within(url):
                return self._of_folder(files, choice, max(number, 1))
            return self._of_page(self._sources.meant(url), choice, max(number, 1))
        except PolyrouteError as error:
            return f"Not read: {error.message}. {error.hint or ''}".strip()

    def _of_page(self, url: str, choice: Wanted, number: int) -> str:
        if not self._sources.is_allowed(url):
            return "Not read: only the given sources may be used."
        page, index = self._library.open(url)
        if page.status != "ok":
            self._failed.set()
            return f"Not read: {page.reason}"
        if choice.sql:
            result = reading.selected(index.database, choice.sql)
            self.note({}, [page.url])
            lines = next(_chunks(result.lines))
            is_cut = result.is_cut or len(lines) <= len(result.rows)
            remarks = [*result.warnings, *([reading.more_rows(len(lines) - 1)] if is_cut else ())]
            return "\n".join([*(each[:_REPLY] for each in lines), *(f"[{each}]" for each in remarks)])
        if choice.outline and not (choice.section or choice.pages or choice.query):
            return _listing([views.extent(page), *views.outline(page, index.database.tables)], number)
        spans = reading.spans_for(page, choice, lambda: index)
        is_search = bool(choice.query) and not (choice.section or choice.pages)
        parts: list[Sight] = [{page.url: each} for each in views.in_parts(page, spans, _REPLY)]
        lead = f"[{reading.NO_MATCH}]\n" if is_search and not index.best(choice.query, 1) else ""
        return lead + self._part(parts, number, [page.url] if is_search else [])

    def _of_folder(self, files: Sequence[str], choice: Wanted, number: int) -> str:
        if choice.sql or choice.section or choice.pages:
            raise PolyrouteError("that is a folder", hint="Name one file; outline lists them.")
        if choice.outline and not choice.query:
            return _listing(
                [f"{each} ({views.extent(self._library.open(each)[0])})" for each in files], number
            )
        if not choice.query:
            return self._part(in_parts(self._sources, files, _REPLY), number, [])
        shelf, parts = self._sources.shelf, list[Sight]()
        left: Sequence[str] = [each for each in shelf.matching(choice.query) if each in files]
        while left and len(parts) < number:
            sight, left = shelf.passages(left, choice.query, _REPLY)
            parts.append(sight)
        # Only a file with nothing more to show has been searched to its end.
        searched = [each for each in files if each not in left]
        if not parts:
            self.note({}, searched)
            return f"None of the {counted(len(files), 'file')} has these words."
        more = f"\n[{counted(len(left), 'more file')} with such words; ask again with part={number + 1}.]"
        return self._part(parts[-1:], 1, searched) + (more if left else "")

    def _part(self, parts: Sequence[Sight], number: int, searched: Sequence[str]) -> str:
        _check_part(number, len(parts))
        sight = parts[number - 1]
        self.note(sight, searched)
        rest = sum(views.size(spans) for each in parts[number:] for spans in each.values())
        return self.shown(sight, says_rest=bool(searched)) + _goes_on(
            counted(rest, "character"), number, len(parts)
        )


def _chunks(lines: Sequence[str]) -> Iterator[list[str]]:
    chunk, room = list[str](), _REPLY
    for line in lines:
        if len(chunk) > 1 and len(line) > room:
            yield chunk
            chunk, room = [], _REPLY
        chunk.append(line)
        room -= len(line) + 1
    yield chunk


def _listing(lines: Sequence[str], number: int) -> str:
    parts = list(_chunks(lines))
    _check_part(number, len(parts))
    return "\n".join(parts[number - 1]) + _goes_on(
        counted(sum(map(len, parts[number:])), "line"), number, len(parts)
    )


def _check_part(number: int, count: int) -> None:
    if number > count:
        raise PolyrouteError(f"it has only {counted(count, 'part')}")


def _goes_on(rest: str, number: int, count: int) -> str:
    more = f"\n[Part {number} of {count}; {rest} more. To read on, ask again with part={number + 1}.]"
    return more if number < count else ""

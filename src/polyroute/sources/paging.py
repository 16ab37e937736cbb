"""What a model is shown of a source through `read_page`: the part that it asks for, in replies of a size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats.text import counted
from polyroute.sources import reading, views
from polyroute.sources.index import Index
from polyroute.sources.queries.database import Selection
from polyroute.sources.queries.datasets import Dataset
from polyroute.sources.reading import Wanted
from polyroute.sources.views import Span

Sight = Mapping[str, Sequence[Span]]
"""What is shown of each source."""
WHOLE, REPLY = 60_000, 20_000
"""The most characters of sources that are shown whole, and of one reply."""
CHOICES = {
    "query": {"type": "string", "description": "Words to search for."},
    "outline": {"type": "boolean", "description": "List its sections and tables."},
    "section": {"type": "string", "description": "A number or title."},
    "pages": {"type": "string", "description": "As 15-18."},
    "part": {"type": "integer"},
}


def answer(arguments: Mapping[str, Any], read: Callable[[Wanted, int], str]) -> str:
    """The tool's reply. `read` takes the choice, and the number of the part."""
    sql, section, pages, query = (
        str(arguments.get(key) or "").strip() for key in ("sql", "section", "pages", "query")
    )
    choice = Wanted(sql, section, pages, query, arguments.get("outline") in (True, "true", "True"))
    part = str(arguments.get("part"))[:6]
    number = max(int(part), 1) if part.isdecimal() else 1
    try:
        return read(choice, number)
    except PolyrouteError as error:
        return f"Not read: {error.message}. {error.hint or ''}".strip()


class Pager:
    def __init__(
        self, index_of: Callable[[str], Index], note: Callable[[Sight, Sequence[str]], None], *, queries: bool
    ) -> None:
        """`note` is told what was shown, and which sources were searched. With `queries`, SQL is offered."""
        self._index_of, self._note, self._queries = index_of, note, queries

    def shown(self, sight: Sight, *, says_rest: bool = True) -> str:
        return "\n\n".join("\n".join(self._lines(*each, says_rest)) for each in sight.items())

    def _tables(self, index: Index) -> Sequence[Dataset]:
        return index.database.tables if self._queries else ()

    def _lines(self, address: str, spans: Sequence[Span], says_rest: bool) -> Iterator[str]:
        index = self._index_of(address)
        page = index.page
        yield f"Source: {page.url}" + (f"\n(Published {page.published})" if page.published else "")
        yield from views.labelled(*views.cut_to(page, spans))
        for table in self._tables(index):
            if any(start < table.table.end and table.table.start < end for start, end in spans):
                yield f"[For sql: {table}]"
        if says_rest and (rest := views.size(views.whole(page)) - views.size(spans)) > 0:
            ways = "pages, query or sql" if self._queries else "pages or query"
            yield (
                f"[It has {views.extent(page)}; {rest:,} characters are not shown. Read on with read_page: "
                f"by section, {ways}, or with none of them from its start.]"
            )

    def of_page(self, index: Index, choice: Wanted, number: int) -> str:
        page = index.page
        if choice.sql and self._queries:
            result = reading.selected(index.database, choice.sql)
            self._note({}, [page.url])
            return _result(result)
        if choice.outline and not (choice.section or choice.pages or choice.query):
            return listing([views.extent(page), *views.outline(page, self._tables(index))], number)
        spans = reading.spans_for(page, choice, lambda: index)
        is_search = bool(choice.query) and not (choice.section or choice.pages)
        parts: list[Sight] = [{page.url: each} for each in views.in_parts(page, spans, REPLY)]
        lead = f"[{reading.NO_MATCH}]\n" if is_search and not index.best(choice.query, 1) else ""
        return lead + self.part(parts, number, [page.url] if is_search else [])

    def part(self, parts: Sequence[Sight], number: int, searched: Sequence[str]) -> str:
        _check_part(number, len(parts))
        sight = parts[number - 1]
        self._note(sight, searched)
        rest = sum(views.size(spans) for each in parts[number:] for spans in each.values())
        text = self.shown(sight, says_rest=bool(searched))
        return text + _goes_on(counted(rest, "character"), number, len(parts))


def _result(result: Selection) -> str:
    """As many of its rows as fit one reply."""
    lines, remarks = next(_chunks(result.lines)), list(result.warnings)
    if result.is_cut or len(lines) <= len(result.rows):
        remarks.append(reading.more_rows(len(lines) - 1))
    return "\n".join([*(each[:REPLY] for each in lines), *(f"[{each}]" for each in remarks)])


def _chunks(lines: Sequence[str]) -> Iterator[list[str]]:
    chunk, room = list[str](), REPLY
    for line in lines:
        if len(chunk) > 1 and len(line) > room:
            yield chunk
            chunk, room = [], REPLY
        chunk.append(line)
        room -= len(line) + 1
    yield chunk


def listing(lines: Sequence[str], number: int) -> str:
    parts = list(_chunks(lines))
    _check_part(number, len(parts))
    rest = sum(map(len, parts[number:]))
    return "\n".join(parts[number - 1]) + _goes_on(counted(rest, "line"), number, len(parts))


def _check_part(number: int, count: int) -> None:
    if number > count:
        raise PolyrouteError(f"it has only {counted(count, 'part')}")


def _goes_on(rest: str, number: int, count: int) -> str:
    more = f"\n[Part {number} of {count}; {rest} more. To read on, ask again with part={number + 1}.]"
    return more if number < count else ""

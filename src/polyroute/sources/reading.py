"""`read` and a researcher's `read_page`: a source, or the part of it that is asked for."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict, replace

from polyroute.errors import PolyrouteError
from polyroute.formats.folders import FolderReader
from polyroute.formats.text import counted, listed
from polyroute.settings import Sources
from polyroute.sources import views
from polyroute.sources.fetching.addresses import is_url
from polyroute.sources.fetching.library import Library
from polyroute.sources.index import PASSAGE_CHARACTERS, Index
from polyroute.sources.page import Page
from polyroute.sources.queries.database import Database, Selection
from polyroute.sources.queries.statement import BadQuery
from polyroute.sources.shelf import MAX_SOURCES, Shelf
from polyroute.sources.views import Span

NO_MATCH = "it has none of these words, so this is only its start"


class Wanted(Struct, frozen=True):
    """Of several, the first holds."""

    sql: str = ""
    section: str = ""
    pages: str = ""
    query: str = ""
    outline: bool = False


class PlaceStart(Struct, frozen=True):
    offset: int
    """Into the text, in characters."""
    name: str


class Reading(Struct, frozen=True):
    url: str
    status: str = "ok"
    reason: str = ""
    title: str = ""
    published: str | None = None
    retrieved: str | None = None
    text: str = ""
    places: Sequence[PlaceStart] = ()
    omitted: str = ""
    """How much of what was asked for is not shown, and how to read on."""
    warnings: Sequence[str] = ()
    outline: Sequence[Mapping[str, Any]] | UnsetType = UNSET
    tables: Sequence[Mapping[str, Any]] | UnsetType = UNSET
    columns: Sequence[str] | UnsetType = UNSET
    rows: Sequence[Sequence[Any]] | UnsetType = UNSET


def read(source: str, choice: Wanted, rules: Sources) -> Reading:
    chosen = [f"--{name}" for name, value in asdict(choice).items() if value]
    if len(chosen) > 1:
        raise PolyrouteError(f"{' and '.join(chosen)} cannot be given together", hint="Leave one out.")
    with tempfile.TemporaryDirectory() as copies, Library(rules, Path(copies), Path.cwd(), bool) as library:
        if not is_url(source) and os.path.isdir(folder := library.address(source)):
            return _of_folder(Path(folder), choice, library)
        page = library.page(source)
        try:
            return _of_page(page, choice)
        except PolyrouteError as error:
            raise PolyrouteError(f"{page.url}: {error.message}", hint=error.hint) from None


def spans_for(page: Page, choice: Wanted, index: Callable[[], Index]) -> list[Span]:
    if choice.section:
        return views.section(page, choice.section)
    if choice.pages:
        return views.pages(page, choice.pages)
    return views.best(index(), choice.query, PASSAGE_CHARACTERS) if choice.query else views.whole(page)


def selected(database: Database, sql: str) -> Selection:
    try:
        return database.select(sql)
    except BadQuery as error:
        hint = "Write one SELECT over the tables that its outline lists."
        raise PolyrouteError(f"the query was refused: {error}", hint=hint) from None


def more_rows(count: int) -> str:
    return f"it has more than these {count:,} rows; to read on, end the query in LIMIT {count} OFFSET {count}"


def _of_page(page: Page, choice: Wanted) -> Reading:
    found = Reading(page.url, page.status, page.reason, page.title, page.published, page.retrieved)
    if page.status != "ok":
        return found
    if choice.sql:
        result = selected(Database(page), choice.sql)
        found = replace(found, columns=result.columns, rows=result.rows, warnings=result.warnings)
        omitted = more_rows(len(result.rows)) if result.is_cut else ""
        return replace(found, text="\n".join(result.lines), omitted=omitted)
    if choice.outline:
        tables = Database(page).tables
        return replace(
            found,
            text="\n".join([views.extent(page), *views.outline(page, tables)]),
            outline=[
                {"title": s.title, "place": page.place_at(s.start), "level": s.level} for s in page.sections
            ],
            tables=[
                {"name": t.names[0], "also": t.names[1:], "columns": t.columns, "rows": t.count}
                for t in tables
            ],
            warnings=[remark for each in tables for remark in each.remarks],
        )
    text = page.text
    places: views.Places = page.places
    if choice != Wanted():
        index = cache(lambda: Index(page))
        spans = spans_for(page, choice, index)
        text, places = views.cut_to(page, spans)
        rest = len(page.text) - views.size(spans)
        if choice.query and rest:
            how = "read on with --section, --pages or --sql, which --outline has the names for"
            found = replace(found, omitted=f"{rest:,} of {len(page.text):,} characters are not shown; {how}")
            found = replace(found, warnings=[] if index().best(choice.query, 1) else [NO_MATCH])
    return replace(found, text=text, places=[PlaceStart(*each) for each in places])


def _of_folder(folder: Path, choice: Wanted, library: Library) -> Reading:
    if not (choice.query or choice.outline):
        raise PolyrouteError(f"{folder} is a folder", hint="Add --query or --outline, or name a file in it.")
    listing = FolderReader(only_text=True)
    files = list(listing.files(folder))
    if not 0 < len(files) <= MAX_SOURCES:
        why = f"is past the limit of {MAX_SOURCES} files" if files else "has no documents"
        raise PolyrouteError(f"{folder} {why}", hint="Name another folder.")
    names, sizes, unread = {}, [], list(listing.warnings)
    for path in files:
        page, name = library.page(str(path)), path.relative_to(folder).as_posix()
        if page.status == "ok":
            names[page.url] = name
            sizes.append(f"{name}: {views.extent(page)}")
        if page.reason:
            unread.append(f"{name} was {'read only in part' if page.text else 'not read'}: {page.reason}")
    if choice.outline:
        return Reading(str(folder), text="\n".join(sizes), warnings=unread)
    return _searched(folder, names, choice.query, library, unread)


def _searched(
    folder: Path, names: Mapping[str, str], query: str, library: Library, warnings: list[str]
) -> Reading:
    """The best passages of a folder's files. `names` has the name of each, by its address."""
    shelf = Shelf(list(names), lambda address: library.open(address)[1])
    found, others = shelf.passages(shelf.matching(query), query, 2 * PASSAGE_CHARACTERS)
    text, places = "", []
    for address, spans in found.items():
        own, shown = views.cut_to(library.page(address), spans)
        if not shown or shown[0][0] > 0:  # a file's name stands at its start, even where no place does
            shown = [(0, ""), *shown]
        for offset, name in shown:
            if not offset or not name.startswith("line "):
                places.append(PlaceStart(len(text) + offset, ", ".join(filter(None, [names[address], name]))))
        text += f"{own}\n"
    omitted = ""
    if others:
        count, some = counted(len(others), "more file"), listed([names[each] for each in others], 5)
        omitted = f"not shown: {count} with such words ({some}); use rarer words, or read a file by itself"
    if not found:
        warnings.append(f"none of its {counted(len(names), 'file')} has these words")
    return Reading(str(folder), text=text.rstrip("\n"), places=places, omitted=omitted, warnings=warnings)

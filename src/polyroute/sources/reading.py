"""`read`: one source's text, as the checker sees it."""

import tempfile
from pathlib import Path

from msgspec import Struct

from polyroute.settings import Sources
from polyroute.sources.fetching.library import Library
from polyroute.sources.index import PASSAGE_CHARACTERS


class PlaceStart(Struct, frozen=True):
    offset: int
    """Into the text, in characters."""
    name: str


class Reading(Struct, frozen=True):
    url: str
    status: str
    reason: str
    title: str
    published: str | None
    retrieved: str | None
    text: str
    places: list[PlaceStart]


def read(source: str, query: str | None, rules: Sources) -> Reading:
    with tempfile.TemporaryDirectory() as copies, Library(rules, Path(copies), Path.cwd(), bool) as library:
        page = library.read(source, query, PASSAGE_CHARACTERS) if query else library.page(source)
    places = [PlaceStart(*place) for place in page.places]
    return Reading(
        page.url, page.status, page.reason, page.title, page.published, page.retrieved, page.text, places
    )

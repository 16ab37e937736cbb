"""`read`: one source's text, as the checker sees it."""

import tempfile
from pathlib import Path

import msgspec

from polyroute.evidence.fetching.library import Library
from polyroute.evidence.index import PASSAGE_CHARACTERS
from polyroute.settings import Sources


class Reading(msgspec.Struct, frozen=True):
    url: str
    status: str
    reason: str
    title: str
    published: str | None
    retrieved: str | None
    text: str


def read(source: str, query: str | None, rules: Sources) -> Reading:
    with tempfile.TemporaryDirectory() as copies, Library(rules, Path(copies), Path.cwd(), bool) as library:
        page = library.read(source, query, PASSAGE_CHARACTERS) if query else library.page(source)
    return msgspec.convert(page, Reading, from_attributes=True)

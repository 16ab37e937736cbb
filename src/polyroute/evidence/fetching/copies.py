"""A run's `pages` folder: a copy of each page that was read."""

import contextlib
import hashlib
from functools import cached_property
from pathlib import Path

import msgspec

from polyroute.evidence.fetching.addresses import canonical, is_url
from polyroute.evidence.page import Page
from polyroute.formats.files import write_atomic

_UNUSABLE = (OSError, msgspec.DecodeError, UnicodeError)


class _Named(msgspec.Struct):
    url: str


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unwritten: dict[str, Page] = {}

    def get(self, address: str) -> Page | None:
        """None also for a copy that is cut short, so that its page is fetched again."""
        page = self._unwritten.get(address) or _load(self._path(address))
        if not page and is_url(address) and address in self._respelled:
            page = _load(self._respelled[address])
        return page and msgspec.structs.replace(page, url=address)

    def keep(self, page: Page) -> None:
        try:
            write_atomic(self._path(page.url), msgspec.json.encode(page), durable=False)
        except (OSError, UnicodeError):  # a full disk costs the copy, and this run still reads one text
            self._unwritten[page.url] = page

    def _path(self, address: str) -> Path:
        return self._folder / f"{hashlib.sha256(address.encode('utf-8', 'replace')).hexdigest()[:24]}.json"

    @cached_property
    def _respelled(self) -> dict[str, Path]:
        """The first release named a copy after its URL as it was written."""
        found = {}
        with contextlib.suppress(OSError):
            for path in sorted(self._folder.glob("*.json")):
                with contextlib.suppress(*_UNUSABLE):
                    found[canonical(msgspec.json.decode(path.read_bytes(), type=_Named).url)] = path
        return found


def _load(path: Path) -> Page | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Page)
    except _UNUSABLE:
        return None

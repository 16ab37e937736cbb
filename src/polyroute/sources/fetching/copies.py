"""A run's `pages` folder: a copy of each page that was read."""

import hashlib
from pathlib import Path

import msgspec

from polyroute.formats.files import write_atomic
from polyroute.sources.page import Page


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unwritten: dict[str, Page] = {}

    def get(self, address: str) -> Page | None:
        """None also for a copy that is cut short, so that its page is fetched again."""
        if address in self._unwritten:
            return self._unwritten[address]
        try:
            page = msgspec.json.decode(self._path(address).read_bytes(), type=Page)
        except (OSError, msgspec.DecodeError, UnicodeError):
            return None
        return msgspec.structs.replace(page, url=address) if page.text else None

    def keep(self, page: Page) -> None:
        try:
            write_atomic(self._path(page.url), msgspec.json.encode(page), durable=False)
        except (OSError, UnicodeError):  # a full disk costs the copy, and this run still reads one text
            self._unwritten[page.url] = page

    def _path(self, address: str) -> Path:
        return self._folder / f"{hashlib.sha256(address.encode('utf-8', 'replace')).hexdigest()[:24]}.json"

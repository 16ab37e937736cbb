"""The pages of one run: each is fetched once, and its copy is kept."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from polyroute.settings import Sources
from polyroute.sources import readers
from polyroute.sources.fetching import local, waiting
from polyroute.sources.fetching.addresses import canonical, is_url
from polyroute.sources.fetching.copies import Copies
from polyroute.sources.fetching.logins import taken_out
from polyroute.sources.index import Index
from polyroute.sources.page import Gone, Page, Unreadable
from polyroute.sources.readers.blocks import File
from polyroute.sources.readers.markdown import MarkdownDocument

if TYPE_CHECKING:
    from polyroute.sources.fetching.download import Downloader

_DOWNLOADS_AT_ONCE = 8


class Library:
    def __init__(
        self,
        sources: Sources,
        copies: Path,
        base: Path,
        may_read: Callable[[Path], bool],
        in_memory: int = 16,
        *,
        logins: Mapping[str, str] | None = None,
        stop: Callable[[], bool] = bool,
        earlier: Sequence[Path] = (),
    ) -> None:
        """Relative paths start at `base`; `may_read` says which local files may be cited.

        `logins` has the `user:password` of each origin that needs one. Once `stop` holds, downloads end,
        and a page that has no copy is `unreachable`. A page that one of the `earlier` runs' folders of
        copies has is taken from there, and copied.
        """
        self._sources, self._base, self._may_read = sources, base, may_read
        self._copies, self._earlier = Copies(copies), [Copies(folder) for folder in earlier]
        self._logins = {canonical(origin): login for origin, login in (logins or {}).items()}
        self._closed = False
        self._stop: Callable[[], bool] = lambda: self._closed or stop()
        self._lock = threading.Lock()
        self._fetching: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._failures: dict[str, Page] = {}
        self._downloader: Downloader | None = None
        self._indexed = lru_cache(in_memory)(self._index)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._closed = kind is not None  # after Ctrl-C, downloads may still be under way
        with self._lock:
            downloader, self._downloader = self._downloader, None
        if downloader:
            downloader.close()

    def address(self, reference: str) -> str:
        """One spelling for each page: a canonical URL, or an absolute path. A login in it is remembered."""
        reference = reference.strip().strip("<>")
        if not is_url(reference):
            return local.address(reference, self._base)
        logins: dict[str, str] = {}
        start, question, query = reference, "", ""
        if reference.count("://") > 1:  # a URL within the query is part of the address, and stays whole
            start, question, query = reference.partition("?")
        address = canonical(taken_out(start, logins) + question + query)
        self._logins.update({canonical(origin): login for origin, login in logins.items()})
        return address

    def identity(self, reference: str) -> str:
        """The same for all the references that lead to one page, also by redirects. It fetches the page."""
        page = self.page(reference)
        return page.moved_to or page.url

    def page(self, reference: str) -> Page:
        address = self.address(reference)
        with self._lock:
            fetching = self._fetching[address]
        try:
            with waiting.holding(fetching, self._stop):
                return self._failures.get(address) or self._copies.get(address) or self._new(address)
        except waiting.Stopped as stopped:
            return Page(address, "unreachable", str(stopped))

    def prefetch(self, references: Iterable[str], progress: Callable[[int, int], None] | None = None) -> None:
        """Download side by side what will be read one by one. `progress` gets (pages done, of all)."""
        urls = list(dict.fromkeys(map(self.address, filter(is_url, references))))
        waiting_urls, done = urls[::-1], 0
        running: set[Future[Page]] = set()
        while (waiting_urls or running) and not self._stop():
            while waiting_urls and len(running) < _DOWNLOADS_AT_ONCE:
                running.add(waiting.started(partial(self.page, waiting_urls.pop())))
            ended, running = wait(running, waiting.STEP, FIRST_COMPLETED)
            for each in ended:
                each.result()
                done += 1
                if progress:
                    progress(done, len(urls))

    def open(self, reference: str) -> tuple[Page, Index]:
        return self._indexed(self.address(reference))

    def document(self, reference: str) -> MarkdownDocument:
        """A document that is to be verified. No copy is kept. Raises `Unreadable`."""
        file = self._file(self.address(reference))
        return readers.as_markdown(file.data, file.content_type, file.name, file.url)

    def _index(self, address: str) -> tuple[Page, Index]:
        page = self.page(address)
        return page, Index(page)

    def _new(self, address: str) -> Page:
        earlier = (copies.get(address) for copies in self._earlier)
        page = next(filter(None, earlier), None) or self._fetch(address)
        if page.status == "ok":
            self._copies.keep(page)
        else:
            self._failures[address] = page  # not stored, so that a resumed run tries again
        return page

    def _fetch(self, address: str) -> Page:
        try:
            file = self._file(address)
            read = partial(readers.as_page, file.data, file.content_type, file.name)
            page = waiting.result_of(read, self._stop)
        except waiting.Stopped:
            raise
        except Unreadable as error:
            return Page(address, "not_found" if isinstance(error, Gone) else "unreachable", str(error))
        today = datetime.now(UTC).date().isoformat()
        return replace(page, url=address, retrieved=today, moved_to="" if file.url == address else file.url)

    def _file(self, address: str) -> File:
        if not is_url(address):
            if not self._may_read(Path(address)):
                raise Unreadable("it is neither a URL nor one of the given sources")
            return local.load(Path(address))
        from polyroute.sources.fetching.download import Downloader

        with self._lock:
            downloader = self._downloader or Downloader(self._sources, logins=self._logins, stop=self._stop)
            self._downloader = downloader
        return downloader.get(address)

"""The pages of one run: each is fetched once, and its copy is kept."""

import hashlib
import mimetypes
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote, urldefrag, urlsplit
from urllib.request import url2pathname

import msgspec

from polyroute.evidence.fetching.addresses import is_url
from polyroute.evidence.index import Index
from polyroute.evidence.page import Page, Unreadable
from polyroute.evidence.readers.pages import content_of
from polyroute.formats.files import write_atomic
from polyroute.settings import Sources

if TYPE_CHECKING:
    from polyroute.evidence.fetching.download import Downloader


_DOWNLOADS_AT_ONCE = 8
_TYPES = mimetypes.MimeTypes()  # Python's own table: to Windows, a CSV file is an Excel sheet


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
    ) -> None:
        """Relative paths start at `base`; `may_read` says which local files may be cited.

        `logins` has the `user:password` of each origin that needs one. Downloads end once `stop` holds.
        """
        self._logins, self._stop = dict(logins or {}), stop
        self._sources, self._copies, self._base, self._may_read = sources, copies, base, may_read
        self._lock = threading.Lock()
        self._fetching: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._failures: dict[str, Page] = {}
        self._downloader: Downloader | None = None
        self._indexed = lru_cache(in_memory)(self._index)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._downloader:
            self._downloader.close()

    def address(self, reference: str) -> str:
        """One spelling for each page: a URL without its fragment, or an absolute path."""
        reference = reference.strip().strip("<>")
        try:
            if is_url(reference):
                return urldefrag(reference).url
            if reference.lower().startswith("file:"):
                reference = url2pathname(urlsplit(reference).path)
            path = self._base / Path(reference).expanduser()
            if not path.exists():
                path = self._base / unquote(reference.partition("#")[0])
            return str(path.resolve())
        except (ValueError, OSError, RuntimeError):
            return reference

    def page(self, reference: str) -> Page:
        address = self.address(reference)
        name = hashlib.sha256(address.encode("utf-8", "replace")).hexdigest()[:24]
        copy = self._copies / f"{name}.json"
        with self._lock:
            fetching = self._fetching[address]
        with fetching:
            if copy.exists():
                return msgspec.json.decode(copy.read_bytes(), type=Page)
            page = self._failures.get(address) or self._fetch(address)
            if page.status == "ok":
                write_atomic(copy, msgspec.json.encode(page), durable=False)
            else:
                self._failures[address] = page  # not stored, so that a resumed run tries again
            return page

    def prefetch(self, references: Iterable[str]) -> None:
        """Download side by side what will be read one by one."""
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            list(pool.map(lambda url: self.page(url).status, filter(is_url, dict.fromkeys(references))))

    def open(self, reference: str) -> tuple[Page, Index]:
        return self._indexed(self.address(reference))

    def read(self, reference: str, query: str | None, characters: int) -> Page:
        """The page with its text cut down to the best passages, if it is longer than `characters`."""
        page, index = self.open(reference)
        if len(page.text) <= characters:
            return page
        text = index.text_of(index.passages(query or "", characters))
        return msgspec.structs.replace(page, text=text[: characters * 2])

    def _index(self, address: str) -> tuple[Page, Index]:
        page = self.page(address)
        return page, Index(page.text, f"{page.title}\n{page.published or ''}")

    def _fetch(self, address: str) -> Page:
        from polyroute.evidence.fetching import download

        try:
            if is_url(address):
                with self._lock:
                    self._downloader = self._downloader or download.Downloader(self._sources)
                got = self._downloader.get(address)
            elif not self._may_read(Path(address)):
                raise Unreadable("it is neither a URL nor one of the given sources")
            elif not Path(address).exists():
                raise download.Gone("no such file")
            elif not Path(address).is_file():
                raise Unreadable("it is not a file")
            elif Path(address).stat().st_size > download.MAX_BYTES:
                raise Unreadable(download.TOO_LARGE)
            else:
                got = download.Download(Path(address).read_bytes(), _TYPES.guess_type(address)[0] or "")
            content = content_of(got.data, got.content_type)
        except download.Gone as error:
            return Page(address, "not_found", str(error))
        except (Unreadable, OSError, ValueError) as error:
            return Page(address, "unreachable", str(error))
        return Page(address, retrieved=datetime.now(UTC).date().isoformat(), **content)

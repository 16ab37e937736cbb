"""Downloads one URL within the limits on address, size, time and redirects."""

import contextlib
import socket
import threading
import time
import urllib.request
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import httpx
from msgspec import Struct

from polyroute import __version__
from polyroute.evidence.fetching import addresses
from polyroute.evidence.page import Unreadable
from polyroute.formats.files import MB
from polyroute.settings import Sources

MAX_BYTES = 25 * MB
MAX_REDIRECTS = 5
MAX_SECONDS = 30
PER_HOST = 2
TOO_LARGE = f"it is past the limit of {MAX_BYTES // MB} MB"


class Gone(Exception):
    """The server says that the page does not exist."""


class Download(Struct, frozen=True):
    data: bytes
    content_type: str


class Downloader:
    def __init__(self, sources: Sources, seconds: float = MAX_SECONDS) -> None:
        self._sources, self._seconds = sources, seconds
        self._hosts: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(PER_HOST))
        self._lock = threading.Lock()
        headers = {
            "User-Agent": f"Mozilla/5.0 (compatible; polyroute/{__version__})",
            "Accept-Encoding": "gzip",
        }
        # No kept connections: each request must pass the check of its own peer.
        self._client = httpx.Client(headers=headers, limits=httpx.Limits(max_keepalive_connections=0))

    def close(self) -> None:
        self._client.close()

    def get(self, url: str) -> Download:
        left = self._seconds
        try:
            for _ in range(MAX_REDIRECTS + 1):
                if refusal := addresses.refusal(url, self._sources):
                    raise Unreadable(refusal)
                target = httpx.URL(url)
                with self._lock:
                    slot = self._hosts[target.host]
                with slot:
                    began = time.monotonic()
                    result = self._request(target, left)
                    left = max(left - (time.monotonic() - began), 0.001)
                if isinstance(result, Download):
                    return result
                url = result
        except httpx.TimeoutException:
            raise Unreadable(f"it took more than {self._seconds:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
            raise Unreadable(f"the request failed ({error or type(error).__name__})") from None
        raise Unreadable(f"it redirects more than {MAX_REDIRECTS} times")

    def _request(self, url: httpx.URL, seconds: float) -> Download | str:
        """The content, or the URL that it redirects to."""
        guarded = not self._sources.allow_private_hosts and not _through_proxy(url)
        if guarded and any(
            addresses.is_private(str(info[4][0])) for info in socket.getaddrinfo(url.host, None)
        ):
            raise Unreadable(addresses.PRIVATE)
        connections: list[socket.socket] = []
        late = threading.Event()

        def trace(event: str, info: dict[str, Any]) -> None:
            if event.endswith("connect_tcp.complete"):
                connections.append(info["return_value"].get_extra_info("socket").dup())
                # A name can resolve differently the second time; nothing has been sent yet.
                if guarded and addresses.is_private(connections[-1].getpeername()[0]):
                    raise Unreadable(addresses.PRIVATE)

        def hang_up() -> None:
            """httpx limits each read, not their sum, which a dripping server would stretch forever."""
            late.set()
            for connection in connections:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, hang_up)
        timer.daemon = True
        timer.start()
        try:
            with self._client.stream("GET", url, timeout=seconds, extensions={"trace": trace}) as response:
                return (
                    str(url.join(response.headers["location"]))
                    if response.has_redirect_location
                    else _content(response)
                )
        finally:
            timer.cancel()
            for connection in connections:
                connection.close()
            if late.is_set():
                raise httpx.ReadTimeout("late")


def _through_proxy(url: httpx.URL) -> bool:
    """A proxy resolves names itself, so only the text of the URL can be checked here."""
    proxies = urllib.request.getproxies()
    if not (proxies.get(url.scheme) or proxies.get("all")):
        return False
    exempt = (name.strip().lstrip("*.").partition(":")[0] for name in proxies.get("no", "").split(","))
    return proxies.get("no") != "*" and not any(name and url.host.endswith(name.lower()) for name in exempt)


def _content(response: httpx.Response) -> Download:
    if response.status_code in (404, 410):
        raise Gone(f"HTTP {response.status_code}")
    if response.status_code != 200:
        raise Unreadable(f"HTTP {response.status_code}")
    if int(response.headers.get("content-length", 0)) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    data = bytearray()
    for chunk in _unpacked(response):
        data += chunk
        if len(data) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
    return Download(bytes(data), response.headers.get("content-type", ""))


def _unpacked(response: httpx.Response) -> Iterator[bytes]:
    """httpx would unpack a whole chunk at once, however large that makes it."""
    encoding = response.headers.get("content-encoding", "identity").lower()
    if encoding in ("gzip", "x-gzip", "deflate"):
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        return (unpacker.decompress(chunk, MAX_BYTES + 1) for chunk in response.iter_raw())
    if encoding not in ("identity", "none", "utf-8", ""):
        raise Unreadable(f"it is packed with {encoding}, which was not asked for")
    return response.iter_raw()

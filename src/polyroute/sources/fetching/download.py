"""Downloads one URL within the limits on address, size, time and redirects.

robots.txt is not read: like a browser, this gets only the pages that someone names, and does not crawl.
"""

import contextlib
import socket
import threading
import time
import urllib.request
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote

import httpx
from socksio import SOCKSError

from polyroute import __version__
from polyroute.settings import Sources
from polyroute.sources.fetching import addresses, responses, waiting
from polyroute.sources.fetching.proxies import proxy_for
from polyroute.sources.fetching.responses import Busy
from polyroute.sources.page import Unreadable
from polyroute.sources.readers.blocks import File

MAX_REDIRECTS = 20
MAX_RETRIES = 2
MAX_SECONDS = 30
PER_HOST = 2


class Downloader:
    def __init__(
        self,
        sources: Sources,
        seconds: float = MAX_SECONDS,
        logins: Mapping[str, str] | None = None,
        stop: Callable[[], bool] = bool,
    ) -> None:
        """`logins` has each origin's `user:password`, under the canonical address of its root."""
        self._sources, self._seconds, self._stop = sources, seconds, stop
        self._logins = {} if logins is None else logins
        self._hosts: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(PER_HOST))
        self._lock = threading.Lock()
        self._clients: dict[str | None, httpx.Client] = {}

    def close(self) -> None:
        for client in list(self._clients.values()):
            client.close()

    def get(self, url: str) -> File:
        left = self._seconds
        try:
            for _ in range(MAX_REDIRECTS + 1):
                if refusal := addresses.refusal(url, self._sources):
                    raise Unreadable(refusal)
                target = httpx.URL(url)
                with self._lock:
                    slot = self._hosts[target.host]
                with waiting.holding(slot, self._stop):
                    deadline = time.monotonic() + left
                    result = self._patiently(target, deadline)
                    left = deadline - time.monotonic()
                if isinstance(result, File):
                    return result
                url = result
        except (httpx.TimeoutException, TimeoutError):
            raise Unreadable(f"it took more than {self._seconds:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, OSError, ValueError, zlib.error) as error:
            raise Unreadable(f"the request failed ({str(error) or type(error).__name__})") from None
        raise Unreadable(f"it redirects more than {MAX_REDIRECTS} times")

    def _patiently(self, url: httpx.URL, deadline: float) -> File | str:
        """Asks a busy server again, if the wait ends before the deadline."""
        retries = 0
        while isinstance(result := self._request(url, deadline - time.monotonic()), Busy):
            retries += 1
            seconds = retries if result.seconds is None else result.seconds
            if retries > MAX_RETRIES or time.monotonic() + seconds >= deadline:
                when = f"in {result.seconds:.0f} s" if result.seconds else "later"
                raise Unreadable(f"HTTP {result.status}; the server asks to try again {when}")
            waiting.until(time.sleep, self._stop, seconds)
        return result

    def _request(self, url: httpx.URL, seconds: float) -> File | Busy | str:
        port = url.port or (443 if url.scheme == "https" else 80)
        proxy = proxy_for(url.scheme, url.host, port, urllib.request.getproxies())
        # A proxy resolves names itself, so only the text of the URL can be checked then.
        line = _Line(guarded=not self._sources.allow_private_hosts and not proxy)

        def ask() -> File | Busy | str:
            line.check_name(url.raw_host.decode())
            with self._client(proxy).stream(
                "GET", url, auth=self._login(url), timeout=seconds, extensions={"trace": line.trace}
            ) as response:
                return responses.outcome(response, url)

        try:
            # httpx limits each read, not their sum, which a dripping server would stretch forever.
            return waiting.result_of(ask, self._stop, seconds)
        finally:
            line.hang_up()

    def _login(self, url: httpx.URL) -> tuple[str, str] | None:
        origin = url.copy_with(userinfo=b"", raw_path=b"/", fragment=None)
        login = next((said for root, said in list(self._logins.items()) if _is(root, origin)), None)
        user, _, password = (login or "").partition(":")
        return (unquote(user), unquote(password)) if login else None

    def _client(self, proxy: str | None) -> httpx.Client:
        with self._lock:
            if proxy not in self._clients:
                if proxy and not proxy.lower().startswith(("http://", "https://", "socks5://", "socks5h://")):
                    kind = proxy.partition("://")[0]
                    raise Unreadable(
                        f"a {kind} proxy cannot be used; set the proxy variables to an http or socks5 one"
                    )
                # No kept connections: each request must pass the check of its own peer.
                transport = httpx.HTTPTransport(proxy=proxy, limits=httpx.Limits(max_keepalive_connections=0))
                headers = {"User-Agent": _user_agent(self._sources.contact), "Accept-Encoding": "gzip"}
                self._clients[proxy] = httpx.Client(headers=headers, transport=transport)
            return self._clients[proxy]


def _user_agent(contact: str | None) -> str:
    """Some sites, such as Wikipedia and the SEC, answer 403 to a program that does not say who runs it."""
    said = quote((contact or "").strip(), safe=" @:/?=&+#%,;")
    details = "; ".join(filter(None, ("compatible", f"polyroute/{__version__}", said)))
    return f"Mozilla/5.0 ({details})"


def _is(root: str, origin: httpx.URL) -> bool:
    try:
        return httpx.URL(root) == origin
    except (httpx.InvalidURL, ValueError):
        return False


class _Line:
    """The connections of one request, which another thread can end."""

    def __init__(self, guarded: bool) -> None:
        self._guarded = guarded
        self._connections: list[socket.socket] = []
        self._lock = threading.Lock()
        self._ended = False

    def check_name(self, host: str) -> None:
        found = socket.getaddrinfo(host, None) if self._guarded else []
        if any(addresses.is_private(str(info[4][0])) for info in found):
            raise Unreadable(addresses.PRIVATE)
        if self._ended:
            raise waiting.Stopped

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if not event.endswith("connect_tcp.complete"):
            return
        connection = info["return_value"].get_extra_info("socket")
        with self._lock:
            # A name can resolve differently the second time; nothing has been sent yet.
            if self._ended or (self._guarded and addresses.is_private(connection.getpeername()[0])):
                connection.close()
                raise Unreadable(addresses.PRIVATE)
            self._connections.append(connection.dup())

    def hang_up(self) -> None:
        with self._lock:
            self._ended = True
            for connection in self._connections:
                with connection, contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

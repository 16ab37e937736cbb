"""What a server's answer comes to: content, another address, or a request to wait."""

import time
import zlib
from collections.abc import Iterator
from email.message import Message
from email.utils import mktime_tz, parsedate_tz

import httpx
from msgspec import Struct

from polyroute.sources.fetching.addresses import canonical
from polyroute.sources.fetching.local import MAX_BYTES, TOO_LARGE
from polyroute.sources.page import Gone, Unreadable
from polyroute.sources.readers.blocks import File
from polyroute.sources.readers.html import refresh_target

_FORBIDDEN = "HTTP 403; some sites ask for your e-mail address in sources.contact, or save it from a browser"


class Busy(Struct, frozen=True):
    status: int
    seconds: float | None
    """How long the server asks to be left alone, if it says."""


def outcome(response: httpx.Response, url: httpx.URL) -> File | Busy | str:
    """A string is the address to which it redirects."""
    status = response.status_code
    if response.has_redirect_location:
        return str(url.join(response.headers["location"]))
    if status == 429 or (status == 503 and "retry-after" in response.headers):
        return Busy(status, _delay(response.headers.get("retry-after", "")))
    if status in (404, 410):
        raise Gone(f"HTTP {status}")
    if status == 403:
        raise Unreadable(_FORBIDDEN)
    if status not in (200, 203):
        raise Unreadable(f"HTTP {status}")
    disposition = Message()
    disposition["content-disposition"] = response.headers.get("content-disposition", "")
    name = disposition.get_filename() or url.path
    file = File(_body(response), response.headers.get("content-type", ""), name, url=canonical(str(url)))
    is_html = "html" in file.media_type or not file.media_type
    if is_html and (target := refresh_target(file)):
        onward = str(url.join(target))
        if canonical(onward) != file.url:
            return onward
    return file


def _delay(retry_after: str) -> float | None:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 0) if date and date[0] < 9999 else None


def _body(response: httpx.Response) -> bytes:
    if int(response.headers.get("content-length", 0)) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    data = bytearray()
    for chunk in _unpacked(response):
        data += chunk
        if len(data) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
    return bytes(data)


def _unpacked(response: httpx.Response) -> Iterator[bytes]:
    """httpx would unpack a whole chunk at once, however large that makes it."""
    encoding = response.headers.get("content-encoding", "identity").lower()
    if encoding in ("gzip", "x-gzip", "deflate"):
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        return (unpacker.decompress(chunk, MAX_BYTES + 1) for chunk in response.iter_raw())
    if encoding not in ("identity", "none", "utf-8", ""):
        raise Unreadable(f"it is packed with {encoding}, which was not asked for")
    return response.iter_raw()

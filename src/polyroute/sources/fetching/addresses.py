"""Which addresses may be fetched or cited. Pure functions: nothing here opens a connection."""

import ipaddress
import re
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit, urlunsplit

from polyroute.settings import Sources

PRIVATE = "it is a private address; set sources.allow_private_hosts to allow those"
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_TRACKING = re.compile(
    r"(?i)(utm_\w+|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|yclid|twclid|igshid|srsltid|mc_cid|mc_eid"
    r"|_ga|_gl|_hsenc|_hsmi|mkt_tok|ref_src)(=|$)"
)
_USUAL_PORT = {"http": ":80", "https": ":443"}


def is_url(reference: str) -> bool:
    """Anything with a scheme, but for `file:` and a Windows drive letter."""
    return bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]+:", reference, re.IGNORECASE))


def canonical(url: str) -> str:
    """One spelling for a URL: without its login, fragment, tracking parameters or usual port."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    if parts.scheme not in _USUAL_PORT or not parts.netloc:
        return url.partition("#")[0]
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(_USUAL_PORT[parts.scheme])
    query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
    return urlunsplit((parts.scheme, host, parts.path or "/", query, ""))


def is_private(host: str) -> bool:
    """Whether a host, as written, is anything but a public address or an ordinary name."""
    host = host.lower().rstrip(".").partition("%")[0]
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        # inet_aton also knows the spellings 2130706433, 0x7f.1 and 127.1.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return False
    if isinstance(address, ipaddress.IPv6Address):
        embedded = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or embedded or address
    return not address.is_global or address.is_multicast


def refusal(url: str, sources: Sources) -> str | None:
    """Why a URL may not be fetched, as far as its text tells."""
    try:
        parts = urlsplit(url)
        host = _ascii(parts.hostname or "")
    except ValueError:
        return "it is not a valid URL"
    if parts.scheme not in ("http", "https") or not host:
        return "only http and https URLs are fetched"
    if _is_within(host, sources.block_domains):
        return f"{host} is in sources.block_domains"
    if sources.allow_domains and not _is_within(host, sources.allow_domains):
        return f"{host} is not in sources.allow_domains"
    return PRIVATE if is_private(host) and not sources.allow_private_hosts else None


def _ascii(host: str) -> str:
    return host.encode("idna").decode().lower().rstrip(".")


def _is_within(host: str, domains: Iterable[str]) -> bool:
    """A domain covers its subdomains. People also write it as `*.example.org` or as a URL."""
    written = re.findall(r"[^\s;|]+", " ".join(domains))  # YAML joins lines that have no dashes
    names = (urlsplit(domain if "//" in domain else f"//{domain}").hostname or "" for domain in written)
    return any(f".{host}".endswith(f".{_ascii(name.lstrip('*.-'))}") for name in names if name)

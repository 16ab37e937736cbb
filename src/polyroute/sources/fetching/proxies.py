"""Which proxy a request goes through. The client is told, so the address rules and it cannot disagree."""

from collections.abc import Mapping


def proxy_for(scheme: str, host: str, port: int, proxies: Mapping[str, str]) -> str | None:
    """`proxies` is as `urllib.request.getproxies` gives it."""
    proxy = proxies.get(scheme) or proxies.get("all")
    exempt = (entry.strip().lower() for entry in proxies.get("no", "").split(","))
    if not proxy or any(_exempts(entry, scheme, host, port) for entry in exempt):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _exempts(entry: str, scheme: str, host: str, port: int) -> bool:
    """An entry of NO_PROXY covers a domain with its subdomains; with a leading dot, only the subdomains."""
    if entry in ("", "*"):
        return bool(entry)
    name = entry.removeprefix(f"{scheme}://").removeprefix("all://").lstrip("*")
    spellings = (host, f"{host}:{port}", f"[{host}]", f"[{host}]:{port}")
    if name.startswith("."):
        return any(each.endswith(name) for each in spellings)
    return any(f".{each}".endswith(f".{name}") for each in spellings)

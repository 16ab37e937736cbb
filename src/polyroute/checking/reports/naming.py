"""How a source is named to a reader, who must never see a local folder's path."""

from pathlib import PureWindowsPath

from polyroute.formats.text import one_line
from polyroute.sources.page import Page


def is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def place_of(address: str) -> str:
    """A URL as it is, and of a file only its name."""
    return address if is_web(address) else PureWindowsPath(address).name  # it splits at both slashes


def name_of(address: str, title: str = "") -> str:
    """A page's title, or else its URL. A file goes by its name, after its title if it has one."""
    title, place = one_line(title, 120), place_of(address)
    if is_web(address) or title in ("", place):
        return title or place
    return f"{title} ({place})"


def name_and_date(page: Page) -> str:
    """For a model."""
    return f"{name_of(page.url, page.title)}, {page.published or 'undated'}"

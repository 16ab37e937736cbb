"""Sources on the disk."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from polyroute.formats.files import MB
from polyroute.sources.page import Gone, Unreadable
from polyroute.sources.readers.blocks import File

MAX_BYTES = 25 * MB
"""For any source, fetched or local."""
TOO_LARGE = f"it is past the limit of {MAX_BYTES // MB} MB"


def address(reference: str, base: Path) -> str:
    """The absolute path that a path or a `file:` URL names."""
    try:
        if reference.lower().startswith("file:"):
            reference = url2pathname(urlsplit(reference).path)
        path = base / os.path.expanduser(reference)
        if not path.exists():
            path = base / unquote(reference.partition("#")[0])
        return str(path.resolve())
    except (ValueError, OSError, RuntimeError):
        return reference


def load(path: Path) -> File:
    try:
        if not path.exists():
            raise Gone("no such file")
        if not path.is_file():
            raise Unreadable("it is not a file")
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        return File(path.read_bytes(), name=path.name)
    except (OSError, ValueError) as error:
        raise Unreadable(str(error)) from None

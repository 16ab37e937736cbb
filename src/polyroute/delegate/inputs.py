"""A task's files: their text for the prompt, and a digest that tells when they have changed."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from polyroute.formats.files import DOCUMENT_LIMIT
from polyroute.formats.folders import is_media, walk

_INLINE_CHARACTERS = 32_000  # a text in the prompt saves the request that would read it
_MOST_FILES_READ = 2000


def digests(cwd: Path, names: Iterable[str], *, with_hidden: bool = False) -> dict[str, str]:
    """One for each file or folder that exists, by its absolute path."""
    found = {}
    for path in (cwd / os.path.expanduser(name) for name in names):
        if path.is_file():
            files = [path]
        elif path.is_dir():
            files = list(_all_files(path) if with_hidden else walk(path))
        else:
            continue
        by_content = len(files) <= _MOST_FILES_READ
        listed = "\n".join(f"{file.relative_to(path.parent)} {_digest(file, by_content)}" for file in files)
        found[str(path)] = hashlib.sha256(listed.encode("utf-8", "replace")).hexdigest()[:24]
    return found


def _all_files(folder: Path) -> Iterator[Path]:
    """All that a search may look into. Those of git's own change with every `git status`."""
    for root, folders, names in os.walk(folder):
        folders[:] = sorted({*folders} - {".git"})
        yield from filter(Path.is_file, (Path(root, name) for name in sorted(names)))


def have_changed(before: Mapping[str, str]) -> bool:
    """What has been removed since is no change: finished work does not need it."""
    return any(before[path] != now for path, now in digests(Path(), before).items())


def _digest(file: Path, by_content: bool) -> str:
    """A huge file, or one in a huge folder, is known by its size and time."""
    try:
        facts = file.stat()
        stamp = f"{facts.st_size} {facts.st_mtime_ns}"
        if by_content and facts.st_size <= DOCUMENT_LIMIT:
            return _hash(file, stamp, facts.st_ctime_ns)
        return stamp
    except OSError as error:
        return str(error.errno)


@lru_cache(32_768)
def _hash(file: Path, *version: object) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def text_of(file: Path, *, is_code: bool) -> tuple[str | None, str | None]:
    """A small file's text, or else None; and a warning, if it could not be read whole.

    Plain text stays as it is written, with its lines and indents. A document goes through its reader.
    """
    from polyroute.sources.page import Unreadable
    from polyroute.sources.readers import as_page, formats, text
    from polyroute.sources.readers.blocks import File

    try:
        if is_media(file) or not 0 < file.stat().st_size <= DOCUMENT_LIMIT:
            return None, None
        source = File(file.read_bytes(), "", file.name)
        kind = formats.format_of(source)
        if kind.start or (kind.module == "html" and not is_code):
            page = as_page(source.data, "", file.name)
            content, reason = page.text, page.reason
        else:
            content, reason = text.decoded(source), ""
    except (Unreadable, OSError) as error:
        return None, f"{file.name} is not in the prompt: {error}"
    if len(content) > _INLINE_CHARACTERS:
        return None, None
    return content, f"{file.name}: {reason}" if reason else None

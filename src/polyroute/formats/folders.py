"""Which files a folder holds, for every job that is given one, and which of the home's are private."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from polyroute.formats.text import listed

LEFT_OUT = "left out, as"
_CLUTTER = re.compile(
    r"(?is)\..*|~\$.*|thumbs\.db|ehthumbs\.db|desktop\.ini|icon\r|\$recycle\.bin|__macosx"
    r"|node_modules|__pycache__"
)
"""What is hidden, on any system, and what programs leave behind."""
_MEDIA = re.compile(
    r"(?i)\.(png|jpe?g|gif|webp|avif|heic|bmp|tiff?|ico|svg|mp[34]|m4a|wav|ogg|flac|mov|webm|mkv|"
    r"[ot]tf|woff2?)"
)


class FolderReader:
    """Walks folders, and keeps what it leaves out that a person would have taken to be in them."""

    def __init__(self, *, only_text: bool = False, any_link: bool = False) -> None:
        self._only_text, self._any_link = only_text, any_link
        self._left_out: dict[str, list[str]] = {}
        self._private_from = cache(private_from)

    def files(self, folder: Path, name: str = "") -> Iterator[Path]:
        """In a fixed order. `name` is the folder as the user wrote it."""
        top = Path(os.path.realpath(folder))

        def leave(path: Path, why: str) -> None:
            self._left_out.setdefault(why, []).append(
                Path(name or folder, path.relative_to(folder)).as_posix()
            )

        def unlisted(error: OSError) -> None:
            leave(Path(error.filename), "folders that cannot be read")

        for root, folders, names in os.walk(folder, onerror=unlisted):
            folders[:] = sorted(each for each in folders if not _CLUTTER.fullmatch(each))
            for path in (Path(root, each) for each in folders):
                if path.is_symlink() and not path.resolve().is_relative_to(top):
                    leave(path, "linked folders, which are read only if you name them")
            for path in (Path(root, each) for each in sorted(names) if not _CLUTTER.fullmatch(each)):
                if why := self._objection(path, top):
                    leave(path, why)
                else:
                    yield path

    def _objection(self, path: Path, top: Path) -> str | None:
        if not os.path.isfile(path):
            return "links that lead nowhere" if os.path.islink(path) else "no ordinary files"
        if not self._any_link and path.is_symlink() and self._leads_to_private(path, top):
            return "links to your home's hidden files"
        return "pictures and other media" if self._only_text and is_media(path) else None

    def _leads_to_private(self, link: Path, top: Path) -> bool:
        return any(map(link.resolve().is_relative_to, self._private_from(top)))

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"{LEFT_OUT} {why}: {listed(names)}" for why, names in self._left_out.items())


def walk(folder: Path) -> Iterator[Path]:
    """For those that only count or watch the files, and pass none on."""
    return FolderReader(any_link=True).files(folder)


def private(*also: Path) -> list[str]:
    """The home's own hidden files and folders, as their links lead, and `also` those."""
    home = Path.home().resolve()
    hidden = map(os.path.realpath, (*home.glob(".*"), home / "Library", home / "AppData", *also))
    return [each for each in hidden if not home.is_relative_to(each)]


def private_from(top: Path) -> list[str]:
    """Those that stay private for work in `top`. Whoever names a folder within one has opened that one."""
    return [each for each in private() if not top.is_relative_to(each)]


def is_media(path: Path) -> bool:
    """By a list of our own: to some systems' tables, a TypeScript file is a video."""
    return bool(_MEDIA.fullmatch(path.suffix))

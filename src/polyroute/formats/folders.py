"""Which files a folder holds, for every job that is given one."""

import os
import re
from collections.abc import Iterator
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
        is_guarded = not self._any_link and path.is_symlink()
        if is_guarded and _hidden_part(path.resolve()) not in (None, _hidden_part(top)):
            return "links to your home's hidden files"
        return "pictures and other media" if self._only_text and is_media(path) else None

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"{LEFT_OUT} {why}: {listed(names)}" for why, names in self._left_out.items())


def walk(folder: Path) -> Iterator[Path]:
    """For those that only count or watch the files, and pass none on."""
    return FolderReader(any_link=True).files(folder)


def _hidden_part(path: Path) -> str | None:
    """The `.aws` of `~/.aws/credentials`."""
    home = Path.home().resolve()
    first = path.relative_to(home).parts[:1] if path.is_relative_to(home) else ()
    return first[0] if first and first[0].startswith(".") else None


def is_media(path: Path) -> bool:
    """By a list of our own: to some systems' tables, a TypeScript file is a video."""
    return bool(_MEDIA.fullmatch(path.suffix))

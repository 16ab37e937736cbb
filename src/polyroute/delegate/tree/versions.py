"""What stands at a path, byte for byte, and a run's copies of such contents.

A path here is absolute, has forward slashes, and leads through no link.
"""

import errno
import hashlib
import io
import os
import shutil
import stat
from collections.abc import Container
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct


class Version(Struct, frozen=True):
    """A file, a link or a folder. Where there is nothing, the version is None."""

    mode: int
    digest: str = ""
    """Of a file's bytes or a link's target. Empty if they are unknown, and for a folder."""


UNKNOWN = Version(stat.S_IFREG)
"""Something of which there is no copy."""


def is_folder(version: Version | None) -> bool:
    return version is not None and stat.S_ISDIR(version.mode)


def is_file(version: Version | None) -> bool:
    return version is not None and stat.S_ISREG(version.mode)


def is_unknown(version: Version | None) -> bool:
    return version is not None and not version.digest and not is_folder(version)


def same(one: Version | None, other: Version | None) -> bool:
    return one == other or (is_folder(one) and is_folder(other))


def direct(path: Path | str) -> str:
    """The path without the links that lead to it. It may itself be one."""
    return Path(os.path.realpath(Path(path).parent), Path(path).name).as_posix()


def is_direct(path: str) -> bool:
    return Path(direct(path)) == Path(path)


def name_in(top: Path, path: Path) -> str:
    """The path from `top`, as git writes it. Empty if it lies outside."""
    return path.relative_to(top).as_posix() if path.is_relative_to(top) else ""


def status_of(path: str) -> os.stat_result | None:
    """None also where a folder on the way has become a link: what lies behind that is somewhere else."""
    try:
        return os.lstat(path) if is_direct(path) else None
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise


def is_file_or_link(path: Path) -> bool:
    status = status_of(path.as_posix())
    return status is not None and not stat.S_ISDIR(status.st_mode)


def version_at(path: str, copies: "FileCopies | None" = None) -> Version | None:
    """With `copies`, its contents are kept there."""
    status = status_of(path)
    if not status:
        return None
    is_link = stat.S_ISLNK(status.st_mode)
    if not (is_link or stat.S_ISREG(status.st_mode)):
        return Version(status.st_mode)
    with io.BytesIO(os.fsencode(os.readlink(path))) if is_link else open(path, "rb") as contents:
        digest = copies.add(contents) if copies else hashlib.file_digest(contents, "sha256").hexdigest()
    return Version(stat.S_IFLNK if is_link else status.st_mode, digest)


class FileCopies:
    """Each is named by its digest."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, contents: BinaryIO) -> str:
        self._folder.mkdir(parents=True, exist_ok=True)
        digest, partial = hashlib.sha256(), self._folder / f"partial-{os.getpid()}"
        try:
            with partial.open("wb") as out:
                while chunk := contents.read(1 << 20):
                    digest.update(chunk)
                    out.write(chunk)
            if not (copy := self._folder / digest.hexdigest()).exists():
                os.replace(partial, copy)
        finally:
            partial.unlink(missing_ok=True)
        return digest.hexdigest()

    def file_of(self, version: Version) -> Path:
        return self._folder / version.digest

    def can_restore(self, version: Version | None) -> bool:
        return version is None or is_folder(version) or self.file_of(version).is_file()

    def restore(self, version: Version, path: Path, *, durable: bool = False) -> None:
        """At a path that is free. Nobody else can read it before it has its mode."""
        if stat.S_ISLNK(version.mode):
            os.symlink(os.fsdecode(self.file_of(version).read_bytes()), path)
        elif is_folder(version):
            path.mkdir(stat.S_IMODE(version.mode) | stat.S_IRWXU)
        else:
            with (
                self.file_of(version).open("rb") as contents,
                open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as out,
            ):
                shutil.copyfileobj(contents, out)
                out.flush()
                if durable:
                    os.fsync(out.fileno())
            path.chmod(stat.S_IMODE(version.mode))

    def keep_only(self, digests: Container[str]) -> None:
        for path in self._folder.glob("*"):
            if path.name not in digests:
                path.unlink()

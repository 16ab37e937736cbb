"""Bounded reads and atomic writes."""

import contextlib
import json
import os
import shutil
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from polyroute.errors import PolyrouteError

T = TypeVar("T")

_WINDOWS_TRIES = 100
MB = 1024 * 1024
CONFIG_LIMIT = 5 * MB
DOCUMENT_LIMIT = 20 * MB


def patiently(act: Callable[[], T], platform: str = sys.platform) -> T:
    """Open or replace a file that another process may be using.

    Windows refuses to replace a file that is open, and to open one that is being replaced.
    """
    if platform == "win32":
        for _ in range(_WINDOWS_TRIES):
            try:
                return act()
            except PermissionError:
                time.sleep(0.02)
    return act()


def read_stream(stream: BinaryIO, name: object, limit: int) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise PolyrouteError(
            f"{name}: larger than the limit of {limit // MB} MB", hint="Shorten it or split it."
        )
    return data


def read_bytes(path: Path, limit: int = CONFIG_LIMIT) -> bytes:
    try:
        with patiently(lambda: path.open("rb")) as stream:
            return read_stream(stream, path, limit)
    except OSError as error:
        hint = "Name a file in it." if path.is_dir() else "Check the path and its permissions."
        raise PolyrouteError(f"{path}: cannot be read ({error.strerror})", hint=hint) from None


def decode(data: bytes, name: object) -> str:
    """UTF-8 text without its byte-order mark; line ends are kept."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PolyrouteError(f"{name}:{line}: not UTF-8 text", hint="Save it as UTF-8.") from None


def read_text(path: Path, limit: int = CONFIG_LIMIT) -> str:
    return decode(read_bytes(path, limit), path)


def repository_or(folder: Path) -> Path:
    """The top of the git repository that the folder is in, or else the folder itself.

    A repository of dotfiles at the home is not the project of every folder under it.
    """
    folder, home = Path(os.path.realpath(folder)), Path(os.path.realpath(Path.home()))
    tops = (each for each in (folder, *folder.parents) if each != home and os.path.exists(each / ".git"))
    return next(tops, folder)


def remove_folder(folder: Path) -> None:
    """With what is read-only in it, as git's objects are on Windows, and Go's modules everywhere."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        for top, folders, names in os.walk(folder):
            for name in (*folders, *names):
                path = Path(top, name)
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder)


def stamps(paths: Iterable[Path | str]) -> dict[str, tuple[int, ...] | None]:
    """For each path, something that differs once it has been changed, made or removed."""
    found: dict[str, tuple[int, ...] | None] = dict.fromkeys(map(str, paths))
    for path in found:
        with contextlib.suppress(OSError):
            status = os.stat(path)
            found[path] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return found


def write_atomic(
    path: Path,
    data: bytes,
    *,
    mode: int = 0o666,
    staging: Path | None = None,
    durable: bool = True,
    last_check: Callable[[], None] = lambda: None,
) -> None:
    """Replace a file in one step, through any symlink, keeping its mode and owner.

    `mode` is for a new file. A caller that holds a lock may name the `staging` file, so that a
    later write reuses what a killed one left; it is passed over if it is on another file system.
    `last_check` runs when only the rename is left, and may raise to prevent it.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    if staging is None or staging.parent.stat().st_dev != target.parent.stat().st_dev:
        writer = "polyroute" if staging else f"{os.getpid()}-{threading.get_ident()}"
        staging = target.with_name(f".{target.name}.{writer}.tmp")
    old = target.stat() if target.exists() else None
    staging.unlink(missing_ok=True)
    try:
        with open(staging, "xb", opener=lambda p, flags: os.open(p, flags, 0o600 if old else mode)) as out:
            out.write(data)
            if durable:
                out.flush()
                os.fsync(out.fileno())
        if old:
            if hasattr(os, "chown"):
                with contextlib.suppress(PermissionError):
                    os.chown(staging, old.st_uid, old.st_gid)
            os.chmod(staging, stat.S_IMODE(old.st_mode))
        last_check()
        patiently(lambda: os.replace(staging, target))
    finally:
        staging.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_atomic(path, text.encode("utf-8", "replace"))


def write_json(path: Path, data: Any, *, durable: bool = True) -> None:
    text = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    write_atomic(path, text.encode("utf-8", "replace"), durable=durable)

"""The files that polyroute writes where the user says: tables, exports and reports.

One replaces only what polyroute wrote there and nobody has changed since. For that, the digest of each is
noted in the data folder, with the paths that it was written to.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from polyroute.errors import PolyrouteError
from polyroute.formats.files import write_atomic
from polyroute.machine import data_folder


def check(path: Path, inputs: Iterable[str | Path], *, force: bool) -> str:
    """Refuse a path that must not be replaced. Gives what `write` takes as `forced`.

    An input may be a folder, in which an earlier output is none.
    """
    if not path.is_file():
        return ""
    is_spare = _is_replaceable(path)
    for each in filter(os.path.exists, inputs):
        if path.samefile(each) or (not is_spare and path.resolve().is_relative_to(Path(each).resolve())):
            raise PolyrouteError(f"{path} is also an input", hint="Name another file.")
    if not (is_spare or force):
        raise _in_the_way(path)
    return _digest(path)


def write_or_put_aside(path: Path, data: bytes, forced: str, run_folder: Path) -> Path:
    """At a run's end. A file that has come into the way stays, and the output goes into the run's folder."""
    try:
        write(path, data, forced)
    except PolyrouteError:
        path = run_folder / f"output{path.suffix}"
        write_atomic(path, data)
    return path


def write(path: Path, data: bytes, forced: str) -> None:
    def last_check() -> None:
        if path.exists() and not _is_replaceable(path) and _digest(path) != forced:
            raise _in_the_way(path)

    write_atomic(path, data, last_check=last_check)
    note(path, data)


def note(path: Path, data: bytes) -> None:
    """If that fails, the file only counts as the user's."""
    record = _record(hashlib.sha256(data).hexdigest())
    with contextlib.suppress(OSError):
        if not _is_noted(path, record):
            record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with record.open("ab") as paths:
                paths.write(os.fsencode(path.resolve()) + b"\0")


def is_written(path: Path) -> bool:
    """Whether polyroute wrote those very bytes, here or anywhere else."""
    return _record(_digest(path)).exists()


def _is_replaceable(path: Path) -> bool:
    return not path.stat().st_size or _is_noted(path, _record(_digest(path)))


def _is_noted(path: Path, record: Path) -> bool:
    return record.exists() and os.fsencode(path.resolve()) in record.read_bytes().split(b"\0")


def _record(digest: str) -> Path:
    return data_folder() / "outputs" / digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _in_the_way(path: Path) -> PolyrouteError:
    return PolyrouteError(
        f"{path} exists, and is not as polyroute wrote it", hint="Name another file, or add --force."
    )

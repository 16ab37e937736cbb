"""Run folders. Stores requests, finished steps and results; knows nothing of what runs."""

import contextlib
import json
import os
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.files import patiently, remove_folder, write_json, write_text

FORMAT_VERSION = 3
"""Covers the whole folder. `migrations/` brings an earlier one up to it."""
RUN_FILE = "run.json"
_SHARED_FROM_BYTES = 100_000
_DAMAGE = (ValueError, msgspec.ValidationError)
T = TypeVar("T")


class Failure(msgspec.Struct, frozen=True):
    message: str
    hint: str
    exit_code: int

    def raised(self) -> PolyrouteError:
        return PolyrouteError(self.message, hint=self.hint, exit_code=self.exit_code)


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """`request` and `result` are JSON; `dispatch` knows their types."""

    format_version: int = FORMAT_VERSION
    run_id: str
    kind: str
    title: str
    status: str = "running"
    created: str
    started_in: str = ""
    """The folder in which its command was given."""
    pid: int | None = None
    pid_started: float | None = None
    ready: bool = False
    """The request passed its checks, and models may have been called."""
    request: Any
    result: Any = None
    error: Failure | None = None


class Run:
    """Once a run is under way, a write that fails costs no answer: it is noted in `unwritten`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.unwritten: str | None = None
        """The first write that failed, with its path and cause."""
        self.remark = ""
        """For whoever asked for `last`, if that is a run from another folder."""
        self._lock = threading.Lock()

    @classmethod
    def create(cls, root: Path, kind: str, title: str, request: Any, run_id: str = "") -> "Run":
        now = datetime.now(UTC)
        run = cls(root / (run_id or f"{now:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"))
        try:
            run.folder.mkdir(mode=0o700, parents=True)  # it will hold prompts and answers
            created = now.isoformat(timespec="milliseconds")
            record = Record(run_id=run.id, kind=kind, title=title, created=created, request=request)
            run._write(replace(record, started_in=os.getcwd(), **_owner(os.getpid())))
        except OSError as error:
            run.discard()
            raise PolyrouteError(
                f"{root}: cannot hold a run folder ({error.strerror})", hint="Make that folder writable."
            ) from None
        return run

    def record(self) -> Record:
        """The stored record; a running one whose process is gone reads as `interrupted`."""
        record = self._read()
        if record.status == "running" and not _is_alive(record):
            record = self._read()  # it may have finished between the two looks
            if record.status == "running" and not _is_alive(record):
                return replace(record, status="interrupted")
        return record

    def save(self, record: Record) -> None:
        with self.writing(self.folder / RUN_FILE):
            self._write(record)

    def hand_to(self, pid: int) -> None:
        self._write(replace(self._read(), **_owner(pid)))

    @contextlib.contextmanager
    def held(self) -> Iterator[Record]:
        """A run that has ended, for one command at a time. Gives its record."""
        from filelock import FileLock

        with FileLock(self.folder / "lock"):
            record = self.record()
            if record.status == "running":
                raise PolyrouteError(
                    f"run {self.id} is still running",
                    hint=f"Wait with `polyroute runs show --wait {self.id}`, "
                    f"or `polyroute runs cancel {self.id}`.",
                )
            (self.folder / "cancel").unlink(missing_ok=True)
            yield record

    @contextlib.contextmanager
    def held_if_idle(self) -> Iterator[bool]:
        """The same without waiting. Gives False if it is running, or another command holds it."""
        from filelock import FileLock, Timeout

        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.folder / "lock", blocking=False))
            except Timeout:
                is_idle = False
            else:
                is_idle = self.record().status != "running"
            yield is_idle

    def reopen(self) -> Record:
        """Take a run that has ended, in order to go on with it. Gives its record as it was."""
        with self.held() as before:
            self._write(replace(before, status="running", error=None, **_owner(os.getpid())))
        return before

    def empty(self) -> None:
        """Remove all but its lock, and its record last, so that what a kill leaves can still be pruned."""
        for path in sorted(self.folder.iterdir(), key=lambda path: path.name == RUN_FILE):
            if path.is_dir() and not path.is_symlink():
                remove_folder(path)
            elif path.name != "lock":
                path.unlink()

    def share(self, files: Iterable[Path]) -> None:
        """Keep one copy of a large file that other runs have too. Its name must tell its contents."""
        link = self.folder / "link"
        for path in files:
            if path.stat().st_size < _SHARED_FROM_BYTES:
                continue
            twins = self.folder.parent.glob(f"*/{path.relative_to(self.folder).as_posix()}")
            if twin := next((each for each in twins if each != path), None):
                with contextlib.suppress(OSError):  # not every file system has hard links
                    os.link(twin, link)
                    os.replace(link, path)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def ask_to_cancel(self) -> None:
        """A file and no signal, so that it works the same on Windows."""
        (self.folder / "cancel").touch()

    def cancel_asked(self) -> bool:
        return os.path.exists(self.folder / "cancel")

    def wait(self, seconds: float) -> Record:
        deadline = time.monotonic() + seconds
        while True:
            record = self.record()
            if record.status != "running" or time.monotonic() > deadline:
                return record
            time.sleep(0.1)

    @contextlib.contextmanager
    def writing(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.unwritten = self.unwritten or f"{path}: cannot be written ({error.strerror or error})"

    def write_text(self, name: str, text: str) -> None:
        with self.writing(self.folder / name):
            write_text(self.folder / name, text)

    def write(self, name: str, value: object) -> None:
        """Without waiting for the disk, since `load` takes a damaged file for a missing one."""
        with self.writing(self.folder / name):
            write_json(self.folder / name, msgspec.to_builtins(value), durable=False)

    def load(self, name: str, kind: type[T]) -> T | None:
        """None for a file that is missing or damaged: its work is then done again."""
        try:
            return msgspec.convert(json.loads((self.folder / name).read_bytes()), kind)
        except (OSError, *_DAMAGE):
            return None

    def decoded(self, stored: Any, kind: type[T]) -> T:
        """The record's request or result as its type."""
        try:
            return msgspec.convert(stored, kind)
        except msgspec.ValidationError as error:
            raise self.damaged(RUN_FILE, error) from None

    def append(self, log: str, entry: object) -> None:
        with self.writing(self.folder / f"{log}.jsonl"):
            self.append_or_raise(log, entry)

    def append_or_raise(self, log: str, entry: object) -> None:
        path = self.folder / f"{log}.jsonl"
        if "/" in log:
            path.parent.mkdir(parents=self.folder.is_dir(), exist_ok=True)
        # The newline comes first, so that a line cut off by a kill never runs into the next one.
        with self._lock, path.open("a", encoding="ascii") as out:
            out.write("\n" + json.dumps(msgspec.to_builtins(entry)))

    def entries(self, log: str, kind: type[T]) -> Iterator[T]:
        path = self.folder / f"{log}.jsonl"
        if not path.is_file():
            return
        for line in path.read_bytes().splitlines():
            with contextlib.suppress(*_DAMAGE):
                yield msgspec.convert(json.loads(line), kind)

    def _read(self) -> Record:
        path = self.folder / RUN_FILE
        try:
            data = json.loads(patiently(path.read_bytes))
            if data["format_version"] > FORMAT_VERSION:
                raise PolyrouteError(f"{path}: written by a newer polyroute", hint="Upgrade polyroute.")
            record = msgspec.convert(data, Record)
            # The folder of an earlier release that is still at work is left to it.
            if record.format_version == FORMAT_VERSION or (record.status == "running" and _is_alive(record)):
                return record
            self._migrate()
        except (OSError, LookupError, TypeError, AttributeError, *_DAMAGE) as error:
            raise self.damaged(RUN_FILE, error) from None
        return self._read()

    def _migrate(self) -> None:
        from polyroute.runs import migrations

        try:
            migrations.upgrade(self.folder / RUN_FILE, FORMAT_VERSION)
        except OSError as error:
            raise PolyrouteError(
                f"{self.folder}: cannot be brought up to this release's format ({error.strerror})",
                hint="Nothing was lost. Free some space there, or make the folder writable.",
            ) from None

    def damaged(self, name: str, error: Exception) -> PolyrouteError:
        return PolyrouteError(f"{self.folder / name}: damaged ({error})", hint="Delete that run's folder.")

    def _write(self, record: Record) -> None:
        write_json(self.folder / RUN_FILE, msgspec.to_builtins(record))


def _owner(pid: int) -> dict[str, Any]:
    import psutil

    return {"pid": pid, "pid_started": psutil.Process(pid).create_time()}


def _is_alive(record: Record) -> bool:
    """The start time tells the run's process from a later one with the same id."""
    import psutil

    if record.pid is None or record.pid_started is None:
        return False
    try:
        process = psutil.Process(record.pid)
        is_same = abs(process.create_time() - record.pid_started) < 2
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

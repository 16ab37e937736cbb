"""Run folders. Stores requests, finished steps and results; knows nothing of what runs."""

import json
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.files import write_json

FORMAT_VERSION = 1
RUN_FILE = "run.json"

Progress = Callable[[str, str, str], None]
"""Takes a child's label, its state, and a detail."""


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    run_id: str
    kind: str
    title: str
    status: str = "running"
    created: str
    pid: int | None = None
    pid_started: float | None = None
    ready: bool = False
    """The request passed its checks, and models may have been called."""
    request: dict[str, Any]
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self._lock = threading.Lock()

    @classmethod
    def create(cls, root: Path, kind: str, title: str, request: dict[str, Any]) -> "Run":
        now = datetime.now(UTC)
        run = cls(root / f"{now:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}")
        try:
            run.folder.mkdir(mode=0o700, parents=True)
            created = now.isoformat(timespec="milliseconds")
            record = Record(run_id=run.id, kind=kind, title=title, created=created, request=request)
            run._write(replace(record, **_owner(os.getpid())))
        except OSError as error:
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

    def update(self, **changes: Any) -> None:
        self._write(replace(self._read(), **changes))

    def hand_to(self, pid: int) -> None:
        self.update(**_owner(pid))

    def reopen(self) -> None:
        """Take a run that has ended, in order to resume it."""
        from filelock import FileLock

        with FileLock(self.folder / "lock"):
            if self.record().status == "running":
                raise PolyrouteError(
                    f"run {self.id} is still running", hint=f"Wait, or `polyroute runs cancel {self.id}`."
                )
            (self.folder / "cancel").unlink(missing_ok=True)
            self.update(status="running", error=None, **_owner(os.getpid()))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def ask_to_cancel(self) -> None:
        """A file and no signal, so that it works the same on Windows."""
        (self.folder / "cancel").touch()

    def cancel_asked(self) -> bool:
        return (self.folder / "cancel").exists()

    def wait(self, seconds: float, *, until_ready: bool = False) -> Record:
        deadline = time.monotonic() + seconds
        while True:
            record = self.record()
            if record.status != "running" or (until_ready and record.ready) or time.monotonic() > deadline:
                return record
            time.sleep(0.1)

    def step(self, key: str) -> Any:
        path = self.folder / "steps" / f"{key}.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    def save_step(self, key: str, data: Any) -> None:
        write_json(self.folder / "steps" / f"{key}.json", data)

    def append(self, log: str, entry: Any) -> None:
        # The newline comes first, so that a line cut off by a kill never runs into the next one.
        with self._lock, (self.folder / f"{log}.jsonl").open("a", encoding="ascii") as out:
            out.write("\n" + json.dumps(entry))

    def entries(self, log: str) -> Iterator[Any]:
        path = self.folder / f"{log}.jsonl"
        for line in path.read_bytes().splitlines() if path.exists() else []:
            try:
                yield json.loads(line)
            except ValueError:
                continue

    def _read(self) -> Record:
        path = self.folder / RUN_FILE
        try:
            data = json.loads(path.read_bytes())
            if data["format_version"] > FORMAT_VERSION:
                raise PolyrouteError(f"{path}: written by a newer polyroute", hint="Upgrade polyroute.")
            return msgspec.convert(data, Record)
        except (OSError, ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
            raise PolyrouteError(f"{path}: damaged ({error})", hint="Delete that run's folder.") from None

    def _write(self, record: Record) -> None:
        write_json(self.folder / RUN_FILE, msgspec.to_builtins(record))


def find(roots: Sequence[Path], run_id: str) -> Run:
    for root in roots:
        if re.fullmatch(r"[\w-]{1,64}", run_id) and (root / run_id / RUN_FILE).is_file():
            return Run(root / run_id)
    raise PolyrouteError(f"no run '{run_id}'", hint="`polyroute runs list` shows the ids.")


def stored(roots: Sequence[Path]) -> list[Run]:
    return [Run(path.parent) for root in dict.fromkeys(roots) for path in root.glob(f"*/{RUN_FILE}")]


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
        return (
            abs(process.create_time() - record.pid_started) < 2 and process.status() != psutil.STATUS_ZOMBIE
        )
    except psutil.Error:
        return False

"""`runs prune`: removes old runs."""

import os
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.formats.files import remove_folder
from polyroute.runs.store import Run

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class PrunedRun(Struct, frozen=True):
    run_id: str
    title: str
    bytes: int
    reason: str = ""
    """Why it was kept."""


class Pruning(Struct, frozen=True):
    dry_run: bool
    removed: list[PrunedRun]
    kept: list[PrunedRun]
    freed_bytes: int
    warnings: list[str]


def prune(
    runs: Sequence[Run], older_than: str, is_needed: Callable[[Run], str | None], *, dry_run: bool
) -> Pruning:
    """`is_needed` gives a reason to keep a run."""
    age, now = _seconds_in(older_than), datetime.now(UTC)
    removed, kept, warnings, space = [], [], [], _Space()
    for run in runs:
        try:
            record = run.record()
            if (now - datetime.fromisoformat(record.created)).total_seconds() < age:
                continue
            with run.held_if_idle() as is_idle:
                reason = is_needed(run) if is_idle else "it is running, or in use"
                size = 0 if reason else space.freed_with(run.folder)
                if not (reason or dry_run):
                    run.empty()
            if reason:
                kept.append(PrunedRun(run.id, record.title, _Space().freed_with(run.folder), reason))
                continue
            if not dry_run:
                remove_folder(run.folder)
            removed.append(PrunedRun(run.id, record.title, size))
        except (PolyrouteError, OSError) as error:
            warnings.append(f"{run.id} was not removed: {error}")
    return Pruning(dry_run, removed, kept, sum(each.bytes for each in removed), warnings)


def _seconds_in(age: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", age.strip())
    if not found:
        raise PolyrouteError(
            f"--older-than '{age}' is no age",
            hint="Give a number with s, m (minutes), h, d or w, as in --older-than 30d.",
        )
    return float(found[1]) * _SECONDS[found[2]]


class _Space:
    """Runs share large files by hard links. Such a file is freed with its last name."""

    def __init__(self) -> None:
        self._names_left: dict[tuple[int, int], int] = {}

    def freed_with(self, folder: Path) -> int:
        size = 0
        for top, _, names in os.walk(folder):
            for name in names:
                status = os.lstat(os.path.join(top, name))
                file = status.st_dev, status.st_ino
                left = self._names_left.pop(file, status.st_nlink) - 1
                if left > 0:
                    self._names_left[file] = left
                else:
                    size += status.st_size
        return size

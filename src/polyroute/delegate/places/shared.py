"""The user's own folder as a child's `Place`."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

from polyroute.delegate.inputs import digest
from polyroute.delegate.places.git import GitFailure, git, names
from polyroute.delegate.places.repository import is_cache
from polyroute.formats.files import walk
from polyroute.runtimes.jobs import ToolUse, may_have_written

_MOST_FILES = 100_000
_MOST_FILES_READ = 20_000


class SharedFolder:
    """File tools say what they wrote. What a command changed is found by looking at the folder.

    With `exact`, the folder's contents are compared before and after, which is for a child that has it
    to itself. Otherwise files are told by their time of change: a child that is `alone` is credited with
    all of them, and any other only with those that its commands name, since a sibling may have made the rest.
    """

    fault = None

    def __init__(
        self,
        started_in: Path,
        folder: Path,
        earlier: tuple[str, ...] = (),
        keep: Callable[[tuple[str, ...]], None] = lambda files: None,
        *,
        alone: bool = False,
        exact: bool = False,
        leftovers: Collection[str] = (),
    ) -> None:
        """`earlier` is what it had changed, which `keep` stores. `leftovers` are what its check makes."""
        self.folder, self.files_changed = folder, earlier
        self.warnings: list[str] = []
        self._started_in, self._keep, self._alone, self._exact = started_in.resolve(), keep, alone, exact
        self._leftovers = {folder.resolve() / name for name in leftovers}

    @contextlib.contextmanager
    def working(self, uses: list[ToolUse]) -> Iterator[None]:
        began, before = time.time_ns(), contents(self.folder) if self._exact else {}
        yield
        changed = {Path(path).resolve() for use in uses for path in use.wrote}
        commands = [use.command for use in uses if use.command and may_have_written(use.command)]
        if self._exact:
            after = contents(self.folder)
            seen = (before.keys() | after.keys()) - (self._leftovers - changed)
            changed = (changed - seen) | {path for path in seen if before.get(path) != after.get(path)}
        elif commands:
            changed |= {path for path in _files(self.folder) if self._is_its_work(path, began, commands)}
        if new := {*map(self._shown, changed)} - {*self.files_changed}:
            self.files_changed = tuple(sorted({*self.files_changed, *new}))
            self._keep(self.files_changed)

    def own(self, text: str) -> str:
        return text

    def mark(self) -> str:
        return ""

    def go_back(self, mark: str) -> None:
        pass

    def _is_its_work(self, path: Path, began: int, commands: list[str]) -> bool:
        named = any(path.name in command for command in commands)
        try:
            facts = os.lstat(path)
        except OSError:
            return named  # git still lists it, so it has been deleted
        return max(facts.st_mtime_ns, facts.st_ctime_ns) > began and (self._alone or named)

    def _shown(self, path: Path) -> str:
        inside = path.is_relative_to(self._started_in)
        return (path.relative_to(self._started_in) if inside else path).as_posix()


def contents(folder: Path) -> dict[Path, tuple[str, bool]]:
    """Each file's digest, and whether it can be run."""
    files = [path for path in _files(folder) if os.path.isfile(path)]
    return {path: (digest(path, len(files) <= _MOST_FILES_READ), os.access(path, os.X_OK)) for path in files}


def _files(folder: Path) -> list[Path]:
    """In a git repository, ignored files are left out."""
    folder = folder.resolve()
    try:
        listed = names(git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    except GitFailure:
        listed = []
    files = (folder / name for name in listed if not is_cache(name))
    return list(islice(files if listed else walk(folder), _MOST_FILES))

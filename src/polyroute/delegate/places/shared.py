"""The user's own folder as a child's `Place`."""

import contextlib
import os
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from polyroute.delegate.places.git import GitFailure, git, names
from polyroute.formats.files import walk
from polyroute.runtimes.jobs import ToolUse, may_have_written

_MOST_FILES = 100_000
_Listing = dict[Path, tuple[int, int]]


class SharedFolder:
    """File tools say what they wrote. What a command changed is found by looking at the folder.

    A child that is `alone` there is credited with every change. Otherwise it is credited only with
    the files that its commands name, since a sibling may have changed the others.
    """

    def __init__(
        self, started_in: Path, folder: Path, earlier: tuple[str, ...], *, alone: bool, exact: bool
    ) -> None:
        """`exact` lists the folder beforehand too, and so sees deletions."""
        self.folder, self.files_changed = folder, earlier
        self.warnings: list[str] = []
        self._started_in, self._alone, self._exact = started_in.resolve(), alone, exact

    @contextlib.contextmanager
    def working(self, uses: list[ToolUse]) -> Iterator[None]:
        began, before = time.time_ns(), _listing(self.folder) if self._exact else None
        yield
        changed = {Path(path).resolve() for use in uses for path in use.wrote}
        commands = [use.command for use in uses if use.command and may_have_written(use.command)]
        if before is not None:
            after = _listing(self.folder)
            changed |= {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
        elif commands:
            newer = (path for path, (when, _) in _listing(self.folder).items() if when > began)
            changed |= {path for path in newer if self._alone or any(path.name in each for each in commands)}
        self.files_changed = tuple(sorted({*self.files_changed, *map(self._shown, changed)}))

    def own(self, text: str) -> str:
        return text

    def start_over(self) -> None:
        pass

    def _shown(self, path: Path) -> str:
        inside = path.is_relative_to(self._started_in)
        return (path.relative_to(self._started_in) if inside else path).as_posix()


def _listing(folder: Path) -> _Listing:
    """Each file's time of change and size. In a git repository, ignored files are left out."""
    folder = folder.resolve()
    try:
        listed = names(git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    except GitFailure:
        listed = []
    files = (folder / name for name in listed if "__pycache__/" not in name and "_cache/" not in name)
    found = {}
    for path in islice(files if listed else walk(folder), _MOST_FILES):
        with contextlib.suppress(OSError):
            facts = os.lstat(path)
            found[path] = (max(facts.st_mtime_ns, facts.st_ctime_ns), facts.st_size)
    return found

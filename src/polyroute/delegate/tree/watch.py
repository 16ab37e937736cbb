"""Keeps a folder's state before each tool call that can write, and records what the call changed.

The folder is looked at as each such call begins and ends. What has changed since the last look is the work of
the calls that were open meanwhile. With none open, it is the user's own, and no part of the run.
So a file that the user saves while a command runs counts as that command's change. Only files are kept: no
commit, index or stash.
"""

import contextlib
import json
import os
import re
import stat
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct, field

from polyroute.delegate.tree.history import Batch, Edit, History
from polyroute.delegate.tree.scan import Scan, from_git, is_within, scan
from polyroute.delegate.tree.versions import UNKNOWN, Version, is_unknown, same, version_at
from polyroute.formats.files import MB, repository_or, write_atomic

MOST_BYTES, MOST_FILES = 200 * MB, 20_000
"""Of the copies that are kept in case a command changes them. The smallest files come first."""
_LARGEST_IGNORED = MB
_STATE_FILE = "watched.json"
_BEAT_SECONDS = 0.05
_DYING_SECONDS = 3
"""How long a killed run's commands may go on."""
_MOVES = re.compile(r"\b(?:mv|move|rename)\b")
_Versions = Mapping[str, Version | None]


class Window(Struct, frozen=True):
    """A tool call that is open."""

    child: str
    paths: tuple[str, ...] | None = None
    """Those that a file tool writes. A command may change any."""
    command: str = ""
    spared: tuple[str, ...] = ()
    """What the child's check makes, and so is no change of a command that runs it."""
    began: float = field(default_factory=time.time)

    def names(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        is_word = name in self.command and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", self.command)
        return path in (self.paths or ()) or bool(is_word)

    def may_change(self, path: str) -> bool:
        return path not in self.spared if self.paths is None else path in self.paths


class WatchedState(Struct):
    """It is on disk while a call is open, so that a kill loses nothing."""

    roots: list[str]
    left_out: list[str]
    scan: Scan
    followed: set[str]
    """Paths that are looked at even where a scan does not go."""
    kept: dict[str, Version]
    windows: dict[str, Window]


class Watch:
    def __init__(self, history: History, folders: Iterable[Path], left_out: Iterable[str] = ()) -> None:
        self.history, self._folders = history, list(folders)
        self.edits = history.edits()
        self._file = history.folder / _STATE_FILE
        self._state = WatchedState([], list(left_out), Scan(), set(), {}, {})
        self._turn, self._closed = threading.Condition(), threading.Event()

    @property
    def too_large(self) -> Collection[str]:
        """The folders in which a command's changes are not seen."""
        return self._state.scan.too_large

    def begin(self, id: str, window: Window, read_at: Mapping[str, float]) -> list[str]:
        """Gives the files that a sibling changed since the child read them. With any, it must not run."""
        state, paths = self._state, window.paths or ()
        with self._turn:
            self._turn.wait_for(lambda: not self._being_written(window), timeout=10)
            self._look()
            if stale := self._being_written(window) or self._changed_by_others(window, read_at):
                return stale
            state.followed.update(paths)
            state.scan.add(paths)
            self._settle_windows(state.windows | {id: window})
        return []

    def end(self, ids: Collection[str], as_known: Window | None = None) -> None:
        """`as_known` replaces a window that was opened before its calls were known."""
        state = self._state
        with self._turn:
            open_ones = {id: state.windows[id] for id in ids if id in state.windows}
            if not open_ones:
                return
            if as_known:
                state.windows |= dict.fromkeys(open_ones, as_known)
                self._look(guarded=False)
                self._note_overlaps(as_known, since=min(each.began for each in open_ones.values()))
            else:
                self._look()
            self._settle_windows({id: each for id, each in state.windows.items() if id not in open_ones})
            self._turn.notify_all()

    def close(self) -> None:
        self._closed.set()
        with self._turn, contextlib.suppress(OSError):
            if self._state.roots and not self._state.windows:
                self.history.drop_unused_copies()

    @classmethod
    def take_up(cls, history: History) -> None:
        """Record what the calls had done that were open when the run was killed."""
        if state := history.run.load(f"{history.name}/{_STATE_FILE}", WatchedState):
            watch = cls(history, ())
            watch._state = state
            watch._look(until=watch._file.stat().st_mtime + 4 * _BEAT_SECONDS)
            watch._file.unlink()
            history.drop_unused_copies()

    @staticmethod
    def was_cut_short(history: History) -> bool:
        return (history.folder / _STATE_FILE).exists()

    def _note_overlaps(self, window: Window, since: float) -> None:
        """What it wrote before a sibling's turn ended has been put down to that sibling alone."""
        last = {edit.path: edit for edit in self.edits if edit.at >= since and edit.is_of_a_file}
        named = (edit for edit in last.values() if window.names(edit.path))
        theirs = (edit for edit in named if edit.unsure or not edit.is_by(window.child))
        self._record(
            [Edit(each.path, each.after, each.after, (window.child,), at=time.time()) for each in theirs]
        )

    def _record(self, edits: list[Edit]) -> None:
        if edits:
            self.history.add(Batch("work", edits))
            self.edits += edits

    def _changed_by_others(self, window: Window, read_at: Mapping[str, float]) -> list[str]:
        paths = window.paths or ()
        last = {edit.path: edit for edit in self.edits if edit.path in paths and edit.is_of_a_file}
        theirs = (edit for edit in last.values() if not edit.is_by(window.child))
        return [edit.path for edit in theirs if edit.at > read_at.get(edit.path, 0)]

    def _being_written(self, window: Window) -> list[str]:
        others = (each for each in self._state.windows.values() if each.child != window.child)
        return [path for each in others for path in each.paths or () if path in (window.paths or ())]

    def _settle_windows(self, windows: dict[str, Window]) -> None:
        """A call opens only once all that it may change has been kept."""
        state = self._state
        at_risk = {path for each in windows.values() for path in each.paths or ()} & state.scan.stamps.keys()
        if any(each.paths is None for each in windows.values()):
            at_risk.update(self._within_limits(state.scan.not_in_git))
        for path in at_risk - state.kept.keys():
            if not stat.S_ISDIR(state.scan.stamps[path][0]):
                self._version_of(path, keep=True)
        if windows:
            write_atomic(self._file, _encoded(msgspec.structs.replace(state, windows=windows)), durable=False)
        state.windows = windows
        if not windows:
            self._file.unlink(missing_ok=True)

    def _within_limits(self, paths: Iterable[str]) -> Iterator[str]:
        found, room = self._state.scan, MOST_BYTES
        sizes = [(path in found.ignored, found.stamps[path][1], path) for path in found.stamps.keys() & paths]
        for is_ignored, size, path in sorted(sizes)[:MOST_FILES]:
            if size <= room and not (is_ignored and size > _LARGEST_IGNORED):
                room -= size
                yield path

    def _version_of(self, path: str, *, keep: bool) -> Version | None:
        if path not in self._state.scan.stamps:
            return None
        try:
            version = version_at(path, self.history.copies if keep else None)
        except (PermissionError, FileNotFoundError) as error:
            if error.filename != path:
                raise
            return Version(self._state.scan.stamps[path][0])
        if version and keep:
            self._state.kept[path] = version
        return version

    def _first_scan(self) -> Scan:
        state = self._state
        for folder in {folder.resolve() for folder in self._folders}:
            if (root := repository_or(folder).as_posix()) not in state.roots:
                state.roots.append(root)
        found = scan(state.roots, state.left_out)
        names = {folder.resolve().as_posix() for folder in self._folders}
        if ignored := [name for name in names if is_within(name, found.ignored)]:
            state.roots += ignored  # the child's own folder is looked at, though git ignores it
            found = scan(state.roots, state.left_out)
        threading.Thread(target=self._beat, daemon=True).start()
        return found

    def _beat(self) -> None:
        """The state file's time tells `take_up` when the run died."""
        while not self._closed.wait(_BEAT_SECONDS):
            with contextlib.suppress(OSError):
                os.utime(self._file)

    def _look(self, *, guarded: bool = True, until: float | None = None) -> None:
        state, old = self._state, self._state.scan
        if not state.roots:
            state.scan = self._first_scan()
            return
        new = scan([root for root in state.roots if root not in old.too_large], state.left_out)
        new.too_large |= old.too_large
        new.add(state.followed | (old.stamps.keys() - new.stamps.keys()))  # git may ignore one by now
        changed = {path for path, _ in old.stamps.items() ^ new.stamps.items()}
        suspects = {path: each for path in sorted(changed) if (each := self._suspects(path, old, new, until))}
        kept = state.kept
        before = {path: kept.get(path) or _unkept(path, old) for path in suspects}
        before |= from_git(suspects.keys() - kept.keys(), old, self.history.copies)
        state.scan, state.kept = new, {path: each for path, each in kept.items() if path not in changed}
        try:
            small = set(self._within_limits(suspects))
            after = {path: self._version_of(path, keep=path in small) for path in suspects}
            before |= dict.fromkeys(self._moved_in(before, after, old), UNKNOWN)
            edits = [
                _edit(path, before[path], after[path], windows, old.uncommitted.get(path), guarded)
                for path, windows in suspects.items()
                if not same(before[path], after[path]) or is_unknown(before[path])
            ]
            self._record(edits)
        except OSError:
            state.scan, state.kept = old, kept  # so that a later look finds the same changes
            raise

    def _moved_in(self, before: _Versions, after: _Versions, old: Scan) -> Iterator[str]:
        """The new files that may be the only copy of what was not kept, and so must not be undone."""
        removed = [version for path, version in before.items() if version and not after[path]]
        known, is_any_lost = {version.digest for version in removed}, any(map(is_unknown, removed))
        moves = any(_MOVES.search(each.command) for each in self._state.windows.values())
        for path, version in after.items():
            if not version or not version.digest or before[path] or version.digest in known:
                continue
            was_written_earlier = self._state.scan.stamps[path][2] < old.began_ns - 10**9
            if is_any_lost or (moves and was_written_earlier):
                yield path

    def _suspects(self, path: str, old: Scan, new: Scan, until: float | None) -> list[Window]:
        """The open calls that a change is put down to. With none, it is the user's."""
        state = self._state
        windows = [each for each in state.windows.values() if each.may_change(path)]
        root = max((root for root in state.roots if path.startswith(root)), key=len, default="")
        was_hidden = path not in old.stamps and is_within(path.rpartition("/")[0], old.ignored, root)
        if was_hidden and path not in state.followed:
            return []  # it has only come into view
        named = [each for each in windows if each.paths] or [each for each in windows if each.names(path)]
        if path not in new.stamps:  # also after a kill: to bring a file back loses nothing
            return named or windows
        if until and new.stamps[path][3] / 1e9 > until + (_DYING_SECONDS if named else 0):
            return []
        if path in new.ignored:  # it may be the log of a server of the user's
            return named
        return named or windows


def _unkept(path: str, found: Scan) -> Version | None:
    """All that a scan tells of it. A folder that was not looked into counts as one thing."""
    if path not in found.stamps:
        return None
    return UNKNOWN if path in found.ignored else Version(found.stamps[path][0])


def _encoded(state: WatchedState) -> bytes:
    try:
        return msgspec.json.encode(state)
    except UnicodeEncodeError:  # a file's name is not UTF-8, which only the slower encoder takes
        return json.dumps(msgspec.to_builtins(state)).encode()


def _edit(
    path: str,
    before: Version | None,
    after: Version | None,
    windows: Sequence[Window],
    committed: str | None,
    guarded: bool,
) -> Edit:
    by = tuple(dict.fromkeys(each.child for each in windows))
    unsure = len(by) > 1 and not windows[0].names(path)
    guarded = guarded and all(each.paths is not None for each in windows)
    return Edit(path, before, after, by, unsure, guarded, committed, time.time())

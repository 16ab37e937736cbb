"""Changes the user's files, every one or none: on a full disk, in a read-only folder, or when killed.

New contents are first written beside their places. From then on there are only renames, which need no
space and can be reversed. The journal and the lock belong to the tree, so whoever comes next finishes.
"""

import contextlib
import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate.tree.history import Batch, Edit, History
from polyroute.delegate.tree.versions import FileCopies, Version, is_folder, same, status_of, version_at
from polyroute.errors import PolyrouteError
from polyroute.formats.files import patiently, write_atomic
from polyroute.formats.text import listed
from polyroute.machine import data_folder
from polyroute.runs.store import Run

_NEW_FOLDER = Version(stat.S_IFDIR | 0o777)


class Collision(Exception):
    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = sorted(set(paths))


class Journal(Struct, frozen=True):
    run: str
    batch: Batch
    beside: list[str]
    """For each edit, a path in the nearest folder that stays. Its `.new` and `.old` files are there."""
    format_version: Literal[1] = 1


class _Step(Struct, frozen=True):
    edit: Edit
    new: str
    old: str

    @property
    def must_clear(self) -> bool:
        return self.edit.before is not None and not os.path.lexists(self.old)

    @property
    def must_place(self) -> bool:
        return self.edit.after is not None and os.path.lexists(self.new)

    @property
    def is_made(self) -> bool:
        """Our files beside it do not tell that alone: after a kill, somebody may have tidied them away."""
        if not status_of(self.edit.path):
            return self.edit.after is None
        if self.edit.after is None:
            return not self.must_clear
        if self.must_place:
            return False
        return not self.must_clear or same(version_at(self.edit.path), self.edit.after)

    @property
    def can_be_made(self) -> bool:
        is_staged = self.edit.after is None or self.must_place
        return is_staged and same(version_at(self.edit.path), self.edit.before if self.must_clear else None)


def edits_for(wanted: Mapping[str, Version | None], copies: FileCopies | None) -> list[Edit]:
    """What gives those paths those versions. Folders are made as needed, and removed only if empty."""
    wanted = dict(wanted)
    blocked = _add_folders(wanted)
    edits: dict[str, Edit] = {}
    for path in sorted(wanted, reverse=True):  # a folder after what is in it
        now, version = version_at(path, copies), wanted[path]
        if is_folder(now) and not is_folder(version):
            inside = (f"{path}/{name}" for name in os.listdir(path))
            is_emptied = all(each in edits and not wanted[each] for each in inside)
            if version and not is_emptied:
                blocked.append(path)
                continue
            if not version and (not is_emptied or Path(path) == Path.cwd()):
                continue
        if not same(now, version):
            edits[path] = Edit(path, now, version)
    if blocked:
        raise Collision(blocked)
    return list(reversed(edits.values()))


def _add_folders(wanted: dict[str, Version | None]) -> list[str]:
    """Those that the wanted paths need. Gives the places at which something else is in their way."""
    blocked = []
    for path in [path for path, version in wanted.items() if version]:
        for parent in (each.as_posix() for each in Path(path).parents):
            staying = None if parent in wanted else status_of(parent)
            if is_folder(wanted.get(parent)) or (staying and stat.S_ISDIR(staying.st_mode)):
                break
            if wanted.get(parent) or staying:
                blocked.append(parent)
            wanted[parent] = _NEW_FOLDER
    return blocked


class Writer:
    def __init__(self, folder: Path) -> None:
        self._staging, self._ready = folder / "staging.json", folder / "ready.json"
        """The journal has the second name while its files may have been renamed."""
        self.notes: list[str] = []

    def write(self, history: History, batch: Batch) -> None:
        """The batch goes into the history if, and only if, its edits are made."""
        token, moving = os.urandom(4).hex(), {edit.path for edit in batch.edits}
        beside = []
        for number, edit in enumerate(batch.edits):
            folder = next(each for each in Path(edit.path).parents if each.as_posix() not in moving)
            beside.append(str(folder / f".polyroute-{token}-{number}"))
        journal = Journal(str(history.run.folder.absolute()), replace(batch, token=token), beside)
        text = json.dumps(msgspec.to_builtins(journal))
        try:
            write_atomic(self._staging, text.encode(), staging=self._staging.with_suffix(".tmp"))
            for step in _steps(journal):
                with _blaming(step.edit.path):
                    _stage(step, history.copies)
            os.replace(self._staging, self._ready)
            _go_forward(journal)
        finally:
            self._conclude(journal)

    def recover(self) -> None:
        """Finish what was interrupted. Where that can no longer be done, take it back."""
        for file in filter(Path.exists, (self._ready, self._staging)):
            try:
                journal = msgspec.convert(json.loads(file.read_bytes()), Journal)
            except (ValueError, msgspec.ValidationError) as error:
                hint = (
                    "Upgrade polyroute; or delete that file, and look for `.polyroute-*` files in your tree."
                )
                raise PolyrouteError(f"{file}: damaged ({error})", hint=hint) from None
            if file == self._ready and not _is_recorded(journal):
                with contextlib.suppress(OSError, Collision):
                    _go_forward(journal)
            self._conclude(journal)
            how = "finished" if _is_recorded(journal) else "taken back"
            self.notes.append(
                f"an interrupted {journal.batch.kind} of run {Path(journal.run).name} was first {how}"
            )

    def _conclude(self, journal: Journal) -> None:
        """Leave the tree wholly as before or wholly as after, and nothing of ours in it."""
        steps, is_done = _steps(journal), _is_recorded(journal)
        try:
            if self._ready.exists() and not is_done:
                self.notes += _go_back(steps)
                os.replace(self._ready, self._staging)
            for step in steps:
                _remove(step.old if is_done else step.new)
            for file in (self._ready, self._staging):
                file.unlink(missing_ok=True)
        except OSError as error:
            raise PolyrouteError(
                f"the {journal.batch.kind} was broken off: {error.filename}: {error.strerror}",
                hint="Mend that and run it again, which finishes it. Leave the `.polyroute-*` files alone.",
                exit_code=1,
            ) from None


@contextlib.contextmanager
def held(root: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[Writer]:
    """One at a time holds a tree. `waiting` is called until it is free, and may raise."""
    from filelock import FileLock, Timeout

    folder = data_folder() / "trees" / hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        while True:
            with contextlib.suppress(Timeout):
                stack.enter_context(FileLock(folder / "lock", timeout=0.2))
                break
            waiting()
        writer = Writer(folder)
        writer.recover()
        yield writer


def _steps(journal: Journal) -> list[_Step]:
    pairs = zip(journal.batch.edits, journal.beside, strict=True)
    return [_Step(edit, f"{beside}.new", f"{beside}.old") for edit, beside in pairs]


def _is_recorded(journal: Journal) -> bool:
    return any(batch.token == journal.batch.token for batch in History(Run(Path(journal.run))).batches())


def _stage(step: _Step, copies: FileCopies) -> None:
    if step.edit.after:
        copies.restore(step.edit.after, Path(step.new), durable=True)
        if hasattr(os, "lchown") and (old := status_of(step.edit.path)):
            new = os.lstat(step.new)
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                with contextlib.suppress(PermissionError):
                    os.lchown(step.new, old.st_uid, old.st_gid)


def _renames(steps: Sequence[_Step]) -> Iterator[tuple[_Step, Literal["clear", "place"]]]:
    """A folder is cleared after what is in it, and placed before. A file is away for only one rename."""
    early = [step for step in steps if not step.edit.after or is_folder(step.edit.before)]
    yield from ((step, "clear") for step in reversed(early))
    for step in steps:
        if step.edit.after:
            if not is_folder(step.edit.before):
                yield step, "clear"
            yield step, "place"


def _go_forward(journal: Journal) -> None:
    steps = [step for step in _steps(journal) if not step.is_made]
    if disturbed := [step.edit.path for step in steps if not step.can_be_made]:
        raise Collision(disturbed)
    for step, move in _renames(steps):
        with _blaming(step.edit.path):
            if move == "clear" and step.must_clear:
                _rename(step.edit.path, step.old)
            elif move == "place" and step.must_place:
                _rename(step.new, step.edit.path)
    History(Run(Path(journal.run))).add(journal.batch)


def _go_back(steps: Sequence[_Step]) -> list[str]:
    """What the user has changed meanwhile stays. Gives a note if that leaves a file of ours."""
    left = []
    for step, move in reversed(list(_renames(steps))):
        path, after = step.edit.path, step.edit.after
        if move == "place" and not step.must_place and same(version_at(path), after):
            if step.must_clear:
                left.append(f"{path} (what it held before was removed)")
            elif not (is_folder(after) and os.listdir(path)):
                _rename(path, step.new)
        elif move == "clear" and os.path.lexists(step.old):
            if not os.path.lexists(path):
                _rename(step.old, path)
            elif same(version_at(path), step.edit.before):
                _remove(step.old)
            else:
                left.append(f"{path} (what it held before is {step.old})")
    note = f"these could not be taken back, since they were touched meanwhile: {listed(left)}"
    return [note] if left else []


def _rename(source: str, target: str) -> None:
    patiently(lambda: os.replace(source, target))


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        if not os.listdir(path):
            os.rmdir(path)
    elif os.path.lexists(path):
        if os.name == "nt" and not os.path.islink(path):
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


@contextlib.contextmanager
def _blaming(path: str) -> Iterator[None]:
    """An error names the user's file, and not ours beside it."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None

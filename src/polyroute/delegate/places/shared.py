"""A folder that a child shares, with the user or with its siblings, as its `Place`."""

import contextlib
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

from msgspec.structs import replace

from polyroute.delegate.checks import Leeway, Workspace
from polyroute.delegate.places.checkout import Checkout
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.workshop import Workshop
from polyroute.delegate.rounds import Round, RoundWork
from polyroute.delegate.tree import texts
from polyroute.delegate.tree.git import git, line
from polyroute.delegate.tree.history import Edit, net
from polyroute.delegate.tree.scan import ENVIRONMENTS, MOST_ENTRIES
from polyroute.delegate.tree.versions import FileCopies, Version, direct, is_file, same, version_at
from polyroute.delegate.tree.watch import Watch, Window
from polyroute.formats.files import remove_folder, repository_or
from polyroute.formats.text import listed
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runtimes.fences import Fence
from polyroute.runtimes.jobs import Reply, Write, may_have_written


class SharedFolder:
    """It is its child's `Guard` too."""

    def __init__(
        self,
        watch: Watch,
        key: str,
        started_in: Path,
        workspace: Workspace,
        fence: Fence,
        leftovers: Collection[str] = (),
    ) -> None:
        """`leftovers` are the files that the child's check makes."""
        self.workspace, self.guard, self._fence = workspace, self, fence
        self._unordered: set[str] = set()
        self._watch, self._key, self._started_in, self._leftovers = watch, key, started_in, tuple(leftovers)
        self._open: set[str] = set()
        self._refused: set[str] = set()
        self._faults: list[str] = []
        self._ran_commands = False

    def before_write(self, write: Write) -> str | None:
        paths = None if write.paths is None else _all_names_of(write.paths)
        if not self._fence.may_change and (theirs := list(filter(self._is_anothers, paths or ()))):
            self._unordered.update(theirs)
            return f"Not written: {theirs[0]} exists, and you may only create new files. Say so."
        read_at = {name: time for path, time in write.read_at.items() for name in _all_names_of([path])}
        id, window = f"{self._key} {write.id}", Window(self._key, paths, write.command, self._leftovers)
        try:
            stale = self._watch.begin(id, window, read_at)
        except OSError as error:
            self._faults.append(f"a write was refused, since no copy could be kept first ({error})")
            return f"Not done: {self._faults[-1]}. Stop, and say so."
        if stale:
            self._refused.update(stale)
            return (
                f"Not written: another worker has changed {', '.join(stale)} since you last read it. "
                "Read it again with read_file, and make your change to what it holds now."
            )
        self._open.add(id)
        self._ran_commands |= paths is None
        self._refused = {path for path in self._refused if not window.names(path)}
        return None

    def _is_anothers(self, path: str) -> bool:
        """It exists, and is not as this child created it."""
        made = net(edit for edit in self._watch.edits if edit.path == path and edit.is_by(self._key))
        return os.path.lexists(path) and not any(
            edit.before is None and same(edit.after, version_at(path)) for edit in made
        )

    def after_write(self, id: str) -> None:
        self._end({f"{self._key} {id}"})

    def after_turn(self, reply: Reply | None) -> None:
        self._end(set(self._open), self._as_known(reply) if reply else None)

    def _as_known(self, reply: Reply) -> Window:
        """Only its reply tells what a child did whose runtime cannot ask before each call."""
        commands = [use.command for use in reply.tool_uses if use.command and may_have_written(use.command)]
        wrote = _all_names_of(path for use in reply.tool_uses for path in use.wrote)
        unseen = reply.edited and (commands or not wrote or reply.status not in ("ok", "cut_off"))
        return Window(self._key, None if unseen else wrote, "\n".join([*commands, *wrote]), self._leftovers)

    def _end(self, ids: set[str], window: Window | None = None) -> None:
        try:
            self._watch.end(ids, window)
            self._open -= ids
        except OSError as error:
            self._faults.append(f"not all its changes are recorded yet ({error})")

    def hold(self, commit: str, leeway: Leeway) -> None:
        pass

    def begin(self) -> tuple[str, tuple[str, ...]]:
        return "", self.files_changed

    @property
    def files_changed(self) -> tuple[str, ...]:
        return work_of(self._watch.edits, self._key, 0, self._started_in).files_changed

    @contextlib.contextmanager
    def stored(self, round: Round, orders: str) -> Iterator[RoundWork]:
        edits, copies = list(self._watch.edits), self._watch.history.copies
        own = [edit for edit in edits if edit.is_by(self._key) and edit.is_of_a_file]
        gaps, warnings = [], []
        if files := self._listed(_thrown_away(edits, own, orders)):
            gaps.append(f"it threw away uncommitted work in {files}")
        if files := self._listed(self._refused):
            gaps.append(f"a sibling had changed {files}, and it did not make its refused write again")
        if files := self._listed(self._unordered):
            gaps.append(self._fence.refusal(files))
        if files := self._listed(edit.path for edit in net(own) if not copies.can_restore(edit.before)):
            warnings.append(f"no copy could be kept of {files}, so that change cannot be undone")
        if files := self._listed(edit.path for edit in own if edit.unsure):
            warnings.append(f"a sibling's command ran at the same time, and may be what changed {files}")
        if self._ran_commands and (folders := self._listed(self._watch.too_large)):
            warnings.append(
                f"{folders} has over {MOST_ENTRIES:,} files and is not in git, so what commands change there "
                "is not seen, and cannot be undone"
            )
        work = work_of(edits, self._key, round.started, self._started_in)
        yield replace(work, gaps=(*gaps, *dict.fromkeys(self._faults)), warnings=tuple(warnings))

    def _listed(self, paths: Iterable[str]) -> str:
        return listed(_shown_all(paths, self._started_in))

    def touched(self, commit: str) -> dict[Path, bool]:
        """By any child of the run: one would else pass by a test that a sibling has weakened."""
        return {path: before is not None for path, before in self._as_found().items()}

    def _as_found(self) -> dict[Path, Version | None]:
        edits = net(edit for edit in self._watch.edits if edit.is_of_a_file)
        return {Path(edit.path): edit.before for edit in reversed(edits)}

    def patch(self, commit: str) -> str:
        own = net(edit for edit in self._watch.edits if edit.is_by(self._key))
        patch = texts.patch(own, repository_or(self._started_in), self._watch.history.copies)
        return patch.decode("utf-8", "replace")

    @contextlib.contextmanager
    def copy(
        self, session: Session, commit: str, without: Collection[Path], leeway: Leeway
    ) -> Iterator[Workspace | None]:
        """Only in git, and only if those files can be put back: an environment is lent as it is now."""
        folder, copies, found = self.workspace.folder, self._watch.history.copies, self._as_found()
        root = repository_or(folder)
        files = {path.relative_to(root): found[path] for path in without if path.is_relative_to(root)}
        in_git = root != Path.home().resolve() and (root / ".git").exists()
        any_is_lent = any(ENVIRONMENTS.intersection(name.parts) for name in files)
        if not in_git or any_is_lent or not all(map(copies.can_restore, files.values())):
            yield None
            return
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=session.run.folder) as scratch:
            repository = Repository.create(Run(Path(scratch)), folder)
            with Checkout(repository, "check", repository.base) as checkout:
                copy = Workshop(session, repository).furnish(checkout, folder, leeway)
                for name, before in files.items():
                    _put_back(checkout.root, name, before, copies)
                yield copy

    def watch(self) -> contextlib.nullcontext[Watch]:
        return contextlib.nullcontext(self._watch)

    def suspected(self) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()

    def own(self, text: str) -> str:
        return text


def _put_back(top: Path, name: Path, before: Version | None, copies: FileCopies) -> None:
    path = top / name
    if not path.parent.resolve().is_relative_to(top):
        return  # the child has made a folder on the way a link
    if path.is_dir() and not path.is_symlink():
        remove_folder(path)
    path.unlink(missing_ok=True)
    if before:
        path.parent.mkdir(parents=True, exist_ok=True)
        copies.restore(before, path)


def work_of(edits: Sequence[Edit], key: str, since: float, started_in: Path) -> RoundWork:
    own = [edit for edit in edits if edit.is_by(key) and edit.is_of_a_file]
    files = _shown_all((edit.path for edit in net(own)), started_in)
    return RoundWork(files_changed=files, moved=any(edit.at >= since for edit in own))


def clashes(edits: Iterable[Edit], names: Mapping[str, str], started_in: Path) -> list[str]:
    """Where a command changed a file that a sibling had changed too. `names` has each child's, by its key."""
    changers: dict[str, set[str]] = defaultdict(set)
    clashing = set()
    for edit in (edit for edit in edits if edit.is_of_a_file and not edit.unsure):
        changers[edit.path] |= set(filter(edit.is_by, names))
        if len(changers[edit.path]) > 1 and not edit.guarded:
            clashing.add(edit.path)
    files = defaultdict(list)
    for path in clashing:
        files[" and ".join(name for key, name in names.items() if key in changers[path])].append(path)
    return [
        f"children {who} each changed {listed(_shown_all(paths, started_in))}, "
        "so one may have undone the other's work"
        for who, paths in sorted(files.items())
    ]


def shown(path: Path, started_in: Path, root: Path) -> str:
    """From the folder in which the run was started; outside its tree, whole."""
    return (Path(os.path.relpath(path, started_in)) if path.is_relative_to(root) else path).as_posix()


def _shown_all(paths: Iterable[str], started_in: Path) -> tuple[str, ...]:
    if not (paths := set(paths)):
        return ()
    started_in = started_in.resolve()
    root = repository_or(started_in)
    return tuple(sorted(shown(Path(path), started_in, root) for path in paths))


def _all_names_of(paths: Iterable[str]) -> tuple[str, ...]:
    """A write may replace a link or go through it, and makes the folders that it lacks."""
    names = [name for path in paths for name in (direct(path), Path(os.path.realpath(path)).as_posix())]
    missing = (each.as_posix() for name in names for each in Path(name).parents if not os.path.exists(each))
    return tuple(dict.fromkeys([*names, *missing]))


def _thrown_away(edits: Sequence[Edit], own: Sequence[Edit], orders: str) -> Iterator[str]:
    """The files that had uncommitted work, that no order named, and that are now as committed or gone."""
    last = {edit.path: edit for edit in net(edits)}
    moved = {edit.after.digest for edit in last.values() if edit.after and edit.after.digest}
    for edit in (last[path] for path in {edit.path for edit in own} & last.keys()):
        file = Path(edit.path)
        if edit.committed is None or (edit.before and edit.before.digest in moved) or _is_named(file, orders):
            continue
        if not edit.after or (is_file(edit.after) and _git_id(file) == edit.committed):
            yield edit.path


def _is_named(file: Path, orders: str) -> bool:
    """By its name, by a pattern such as `*.tmp`, or by a folder that went with it."""
    words = {word.rstrip("./").rpartition("/")[2] for word in re.findall(r"[^\s,;:!?()'\"`]+", orders)}
    patterns = [word for word in words if "*" in word and re.search(r"\w", word)]
    names = [file.name, *(folder.name for folder in file.parents if not folder.exists())]
    return any(
        name in words or (" " in name and name in orders) or any(fnmatch(name, each) for each in patterns)
        for name in names
    )


def _git_id(file: Path) -> str:
    return line(git(file.parent, "hash-object", "--", file.name, ok=(0, 128))) if file.exists() else "none"

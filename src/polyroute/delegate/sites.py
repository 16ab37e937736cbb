"""Gives each child its place, and runs each check there once before any child starts."""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import checks
from polyroute.delegate.checks import CheckResult, Command
from polyroute.delegate.children import Child
from polyroute.delegate.places import Place
from polyroute.delegate.places.checkout import Checkout
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.shared import SharedFolder, work_of
from polyroute.delegate.places.worktree import UsersTree, Worktree
from polyroute.delegate.tree.history import History
from polyroute.delegate.tree.scan import scan
from polyroute.delegate.tree.watch import Watch
from polyroute.errors import PolyrouteError
from polyroute.formats.files import repository_or
from polyroute.formats.text import listed
from polyroute.machine import data_folder
from polyroute.routing.task import Task
from polyroute.runs.session import Session
from polyroute.runtimes.fences import Fence

_BEFORE_FILE = "checks-before.json"


class CheckedBefore(Struct, frozen=True):
    result: CheckResult
    leftovers: list[str]
    """The files that the check made."""


class Sites:
    def __init__(self, session: Session, cwd: Path, children: Sequence[Child]) -> None:
        self._session, self._cwd = session, cwd
        self._children = [child for child in children if child.limits]
        # In one folder, a check would judge a sibling's half-done work too.
        self._in_turns = any(child.command and not child.task.worktree for child in self._children)
        self._one_at_a_time = threading.Lock()
        self._left_failing_by = ""
        self._before = session.run.load(_BEFORE_FILE, dict[str, CheckedBefore]) or {}
        self.warnings: list[str] = []
        self._repository = Repository.of(session.run)
        self._left_out = _changed_by_programs(session, cwd)
        folders = [each.folder for each in self._children if not (each.task.worktree and self._holds(each))]
        self.watch = Watch(History(session.run), folders, self._left_out)
        session.resources.callback(self.watch.close)
        apart = [child for child in self._children if child.task.worktree]
        if apart and not self._repository:
            self._repository = Repository.create(session.run, cwd)
            self.warnings = _what_worktrees_lack(self._repository, apart)
        self._shared: tuple[str, ...] = ()
        if apart and self._repository:
            self._repository.forbid_pushes()
            self._shared = self._repository.writable(session.settings.worktrees.writable)

    def _holds(self, child: Child) -> bool:
        """Whether its commands and its check can be confined."""
        runtimes = {each.decision.runtime for each in (child, child.stronger) if each}
        return self._session.by_kernel and all(self._session.runner(name).confines for name in runtimes)

    def with_own_paths(self, child: Child) -> Child:
        """A path that leads into the user's tree by a detour would lead out of a worktree."""
        if not (self._repository and child.task.worktree):
            return child
        root = self._repository.root

        def direct(name: str) -> str:
            path = (child.folder / Path(name).expanduser()).resolve()
            return (
                Path(os.path.relpath(path, child.folder.resolve())).as_posix()
                if path.is_relative_to(root)
                else str(path)
            )

        def of(task: Task) -> Task:
            return replace(task, paths=tuple(map(direct, task.paths)))

        return replace(
            child,
            whole=of(child.whole),
            part=of(child.part),
            stronger=child.stronger and self.with_own_paths(child.stronger),
        )

    def check_beforehand(self) -> None:
        session = self._session
        for child in self._children:
            if child.command and _name(child) not in self._before:
                session.report("check", "running", f"before any child: {child.command.text}")
                before = self._checked_as_found(child, child.command)
                if session.stopped():
                    return
                self._before[_name(child)] = before
                session.run.write(_BEFORE_FILE, self._before)
                session.report(
                    "check", "ok", f"before any child, it {'passed' if before.result.passed else 'failed'}"
                )

    def explained(self, child: Child) -> Child:
        before = self._before.get(_name(child)) if child.command else None
        return replace(child, check_before=before.result) if before else child

    def trespass(self, child: Child, number: int) -> str | None:
        """Says so if a worktree's child was found to have changed the user's tree."""
        files = child.task.worktree and work_of(self.watch.edits, str(number), 0, self._cwd).files_changed
        if not files:
            return None
        return f"{listed(files)} changed in your own tree, outside its worktree, while its commands ran"

    def inherited_failure(self, child: Child, check: CheckResult | None) -> str | None:
        """In a shared folder a child inherits what the one before it broke. Call it within `place`."""
        if child.task.worktree or not check:
            return None
        other = "" if check.passed else self._left_failing_by
        self._left_failing_by = "" if check.passed else other or child.label
        return f"{other} had left the check failing; --worktree keeps children apart" if other else None

    @contextlib.contextmanager
    def place(self, child: Child, number: int) -> Iterator[Place]:
        before = self._before.get(_name(child)) if child.command else None
        leftovers = before.leftovers if before else []
        if self._repository and child.task.worktree:
            guard = None
            if not self._holds(child):
                guard = UsersTree(self.watch, str(number), self._cwd, child.folder, Fence())
            with Checkout(self._repository, str(number), self._repository.base) as checkout:
                yield Worktree(checkout, number, self._cwd, child.folder, leftovers, self._shared, guard)
            return
        fence = Fence(child.decision.may_change)
        with self._one_at_a_time if self._in_turns else contextlib.nullcontext():
            yield SharedFolder(self.watch, str(number), self._cwd, child.folder, fence, leftovers)

    def _checked_as_found(self, child: Child, command: Command) -> CheckedBefore:
        def check(folder: Path, *apart: str) -> CheckResult:
            seconds, depth = child.decision.timeout_seconds, child.caller.depth + 1
            return checks.run(command, self._session, folder, seconds, child.granted, depth, apart)

        if self._repository and child.task.worktree:
            with Checkout(self._repository, "before", self._repository.base) as checkout:
                result = check(checkout.folder_for(child.folder), str(checkout.root), *self._shared)
                return CheckedBefore(result, checkout.untracked())
        top = [repository_or(child.folder).as_posix()]
        there, result = scan(top, self._left_out).stamps, check(child.folder)
        return CheckedBefore(result, sorted(scan(top, self._left_out).stamps.keys() - there.keys()))


def _changed_by_programs(session: Session, cwd: Path) -> list[str]:
    """The folders in which polyroute, the runtimes and other programs keep their own state."""
    hidden = (path for path in Path.home().glob(".*") if path.is_dir())
    folders = (each.resolve() for each in (data_folder(), session.machine.hermes_home, *hidden))
    return [each.as_posix() for each in folders if not cwd.resolve().is_relative_to(each)] + [
        session.run.folder.parent.resolve().as_posix()
    ]


def _name(child: Child) -> str:
    assert child.command
    return f"{'worktree' if child.task.worktree else 'shared'} {child.folder} {child.command.text}"


def _what_worktrees_lack(repository: Repository, children: Sequence[Child]) -> list[str]:
    """Refuses what no child could work with, and warns of what may mislead a check."""
    root, ignored = repository.root, repository.ignored()

    def is_ignored(path: Path) -> bool:
        return any(Path(os.path.normpath(path)).is_relative_to(root / name) for name in ignored)

    for child in children:
        folder = child.folder.resolve()
        if not folder.is_relative_to(root):
            raise PolyrouteError(
                f"the profile's folder {folder} is outside {root}", hint="Leave --worktree out."
            )
        for name in (name for name in child.task.paths if is_ignored(folder / Path(name).expanduser())):
            raise PolyrouteError(
                f"git ignores {name}, so no worktree has it", hint="Leave --worktree out, or `git add -f` it."
            )
        program = child.command.words[0] if child.command else ""
        if os.path.dirname(program) and not os.path.isabs(program) and is_ignored(folder / program):
            raise PolyrouteError(
                f"git ignores the check's program {program}, so no worktree has it",
                hint=f"Give its full path: {os.path.normpath(folder / program)}",
            )
    commands = dict.fromkeys(child.command for child in children if child.command)
    warnings = ["a worktree's submodules are empty"] if (root / ".gitmodules").exists() else []
    if commands and ignored:
        warnings.append(f"a worktree lacks what git ignores, which the check may need: {listed(ignored, 5)}")
    if found := next(
        (path for command in commands for path in checks.editable_installs(command, root)), None
    ):
        warnings.append(
            f"this project is an editable install ({found}), so the check may test your own tree and not the "
            "worktree; make it import from its working folder, as `env PYTHONPATH=src pytest` does"
        )
    return warnings

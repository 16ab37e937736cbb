"""Gives each child its place, and runs each check there once before any child starts."""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import checks, protected
from polyroute.delegate.checks import CheckResult, Command, Workspace
from polyroute.delegate.children import Child
from polyroute.delegate.outcome import Outcome
from polyroute.delegate.places import Place
from polyroute.delegate.places.checkout import Checkout
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.shared import SharedFolder, work_of
from polyroute.delegate.places.workshop import Workshop
from polyroute.delegate.places.worktree import UsersTree, Worktree
from polyroute.delegate.tree.history import History
from polyroute.delegate.tree.scan import is_within, scan
from polyroute.delegate.tree.versions import name_in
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
    scripts: tuple[str, ...] = ()
    """Those that it ran. A child may since have changed what names them."""


class Sites:
    def __init__(self, session: Session, cwd: Path, children: Sequence[Child]) -> None:
        self._session, self._cwd = session, cwd
        self._children = [child for child in children if child.limits]
        # In one folder, a check would judge a sibling's half-done work too.
        self._in_turns = any(child.command and not child.task.worktree for child in self._children)
        self._one_at_a_time = threading.Lock()
        self._left_failing_by = ""
        self._before = session.run.load(_BEFORE_FILE, dict[str, CheckedBefore]) or {}
        self._left_out = _changed_by_programs(session, cwd)
        folders = [each.folder for each in self._children if not (each.task.worktree and self._holds(each))]
        self.watch = Watch(History(session.run), folders, self._left_out)
        session.resources.callback(self.watch.close)
        apart = [child for child in self._children if child.task.worktree]
        lists = {(each.task.protect or (), each.folder) for each in self._children if each.command}
        unused = sorted({pattern for each in lists for pattern in protected.unused(*each)})
        self._notes = [f"protect: no file matches {listed(unused)}"] if unused else []
        self._workshop: Workshop | None = None
        if apart:
            repository = Repository.of(session.run) or Repository.create(session.run, cwd)
            repository.forbid_pushes()
            self._workshop = Workshop(session, repository)
            for child in apart:
                _refuse_what_worktrees_lack(self._workshop, child)

    def warnings(self, outcomes: Sequence[Outcome]) -> list[str]:
        if not self._workshop:
            return self._notes
        loans = self._workshop.loans
        notes = [*self._notes, *loans.warnings]
        if loans.lacking and any(each.worktree and each.check and not each.check.passed for each in outcomes):
            lacking = listed(list(loans.lacking), 5)
            notes.append(
                f"a worktree lacks what git ignores, which the check may need: {lacking}; "
                "name that in .worktreeinclude, or have the setting `worktrees.setup` make it"
            )
        return notes

    def _holds(self, child: Child) -> bool:
        """Whether its commands and its check can be confined."""
        runtimes = {each.decision.runtime for each in (child, child.stronger) if each}
        return self._session.by_kernel and all(self._session.runner(name).confines for name in runtimes)

    def with_own_paths(self, child: Child) -> Child:
        """A path that leads into the user's tree by a detour would lead out of a worktree."""
        if not (self._workshop and child.task.worktree):
            return child
        root = self._workshop.repository.root

        def direct(name: str) -> str:
            path = (child.folder / os.path.expanduser(name)).resolve()
            if not path.is_relative_to(root):
                return str(path)
            return Path(os.path.relpath(path, child.folder.resolve())).as_posix()

        def of(task: Task) -> Task:
            return replace(task, paths=tuple(map(direct, task.paths)))

        return replace(
            child,
            command=child.command and self._workshop.portable(child.command, child.folder, as_told=True),
            whole=of(child.whole),
            part=of(child.part),
            stronger=child.stronger and self.with_own_paths(child.stronger),
        )

    def check_beforehand(self) -> None:
        session = self._session
        for child in map(self.with_own_paths, self._children):
            if child.command and _name(child) not in self._before:
                session.report("check", "running", f"before any child: {child.command.text}")
                before = self._checked_as_found(child, child.command)
                if session.stopped():
                    return
                self._before[_name(child)] = replace(before, scripts=child.scripts)
                session.run.write(_BEFORE_FILE, self._before)
                how = "passed" if before.result.passed else "failed"
                session.report("check", "ok", f"before any child, it {how}")

    def explained(self, child: Child) -> Child:
        if before := self._before.get(_name(child)):
            return replace(child, check_before=before.result, scripts=before.scripts or child.scripts)
        return child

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
        if check.passed:
            self._left_failing_by = ""
            return None
        other = self._left_failing_by
        self._left_failing_by = other or child.label
        return f"{other} had left the check failing; --worktree keeps children apart" if other else None

    @contextlib.contextmanager
    def place(self, child: Child, number: int) -> Iterator[Place]:
        before = self._before.get(_name(child))
        leftovers = before.leftovers if before else []
        in_place = Workspace(child.folder, env=checks.variables(child.folder) if child.command else {})
        if self._workshop and child.task.worktree:
            repository, guard = self._workshop.repository, None
            if not self._holds(child):
                guard = UsersTree(self.watch, str(number), self._cwd, in_place, Fence())
            with contextlib.closing(Checkout(repository, str(number), repository.base)) as checkout:
                yield Worktree(checkout, number, self._cwd, child.folder, leftovers, self._workshop, guard)
            return
        fence = Fence(child.decision.may_change)
        with self._one_at_a_time if self._in_turns else contextlib.nullcontext():
            yield SharedFolder(self.watch, str(number), self._cwd, in_place, fence, leftovers)

    def _checked_as_found(self, child: Child, command: Command) -> CheckedBefore:
        if self._workshop and child.task.worktree:
            repository = self._workshop.repository
            with Checkout(repository, "before", repository.base) as checkout:
                space = self._workshop.furnish(checkout, child.folder, child.leeway)
                result, lent = checks.run(command, self._session, space, child.leeway), checkout.lent
                made = [name for name in checkout.untracked() if not is_within(name, lent)]
                return CheckedBefore(result, made)
        top = [repository_or(child.folder).as_posix()]
        there = scan(top, self._left_out).stamps
        result = checks.run(command, self._session, Workspace(child.folder), child.leeway)
        return CheckedBefore(result, sorted(scan(top, self._left_out).stamps.keys() - there.keys()))


def _changed_by_programs(session: Session, cwd: Path) -> list[str]:
    """The folders in which polyroute, the runtimes and other programs keep their own state."""
    hidden = (path for path in Path.home().glob(".*") if path.is_dir())
    folders = (each.resolve() for each in (data_folder(), session.machine.hermes_home, *hidden))
    elsewhere = [each for each in folders if not cwd.resolve().is_relative_to(each)]
    return [each.as_posix() for each in (*elsewhere, session.run.folder.parent.resolve())]


def _name(child: Child) -> str:
    """Of its check, in `_BEFORE_FILE`. Empty if it has none."""
    where = "worktree" if child.task.worktree else "shared"
    return f"{where} {child.folder} {child.command.text}" if child.command else ""


def _refuse_what_worktrees_lack(workshop: Workshop, child: Child) -> None:
    root, loans, folder = workshop.repository.root, workshop.loans, child.folder.resolve()

    def from_top(name: str) -> str:
        return name_in(root, Path(os.path.normpath(folder / os.path.expanduser(name))))

    if not folder.is_relative_to(root):
        raise PolyrouteError(f"the profile's folder {folder} is outside {root}", hint="Leave --worktree out.")
    for name in child.task.paths:
        if is_within(from_top(name), loans.ignored):
            hint = "Leave --worktree out, or `git add -f` it."
            raise PolyrouteError(f"git ignores {name}, so no worktree can keep it", hint=hint)
    program = child.command.words[0] if child.command else ""
    may_be_made = os.path.isabs(program) or workshop.has_setup
    if os.path.dirname(program) and not may_be_made and loans.lacks(from_top(program)):
        raise PolyrouteError(
            f"git ignores the check's program {program}, so no worktree has it",
            hint=f"Name it in .worktreeinclude, or give its full path: {os.path.normpath(folder / program)}",
        )

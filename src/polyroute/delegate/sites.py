"""Gives each child its place, and runs each check there once before any child starts."""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from polyroute.delegate import checks
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.children import Child
from polyroute.delegate.places import Place
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.shared import SharedFolder
from polyroute.delegate.places.worktree import Checkout, Worktree, salvage
from polyroute.errors import PolyrouteError
from polyroute.routing.task import Task
from polyroute.runs.session import Session

_BEFORE_FILE = "checks-before.json"


class Sites:
    def __init__(self, session: Session, cwd: Path, children: Sequence[Child]) -> None:
        self._session, self._cwd = session, cwd
        self._children = [child for child in children if child.limits]
        self._one_at_a_time = threading.Lock()
        self._before = session.run.load(_BEFORE_FILE, dict[str, CheckResult]) or {}
        self.warnings: list[str] = []
        self._repository = Repository.of(session.run)
        if self._repository:
            salvage(self._repository)
        elif apart := [child for child in self._children if child.task.worktree]:
            self._repository = Repository.create(session.run, cwd)
            self.warnings = _what_worktrees_lack(self._repository, apart)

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
        for child in self._children:
            if child.command and _name(child) not in self._before:
                self._session.report("check", "running", f"before any child: {child.command.text}")
                with self._folder_as_found(child) as folder:
                    seconds, depth = child.decision.timeout_seconds, child.caller.depth + 1
                    result = checks.run(child.command, self._session, folder, seconds, child.granted, depth)
                if self._session.stopped():
                    return
                self._before[_name(child)] = result
                self._session.run.write(_BEFORE_FILE, self._before)
                self._session.report(
                    "check", "ok", f"before any child, it {'passed' if result.passed else 'failed'}"
                )

    def check_before(self, child: Child) -> CheckResult | None:
        return self._before.get(_name(child)) if child.command else None

    @contextlib.contextmanager
    def place(self, child: Child, number: int, changed_earlier: tuple[str, ...]) -> Iterator[Place]:
        if self._repository and child.task.worktree:
            with Checkout(self._repository, str(number), self._repository.base) as checkout:
                yield Worktree(checkout, number, self._cwd, child.folder)
            return
        # In one folder, a check would judge a sibling's half-done work too.
        with self._one_at_a_time if child.command else contextlib.nullcontext():
            alone = len(self._children) == 1
            yield SharedFolder(
                self._cwd, child.folder, changed_earlier, alone=alone, exact=bool(child.command)
            )

    @contextlib.contextmanager
    def _folder_as_found(self, child: Child) -> Iterator[Path]:
        if not (self._repository and child.task.worktree):
            yield child.folder
            return
        with Checkout(self._repository, "before", self._repository.base) as checkout:
            yield checkout.folder_for(child.folder)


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
        more = f" and {len(ignored) - 5} more" if len(ignored) > 5 else ""
        warnings.append(
            f"a worktree lacks what git ignores, which the check may need: {', '.join(ignored[:5])}{more}"
        )
    if found := next(
        (path for command in commands for path in checks.editable_installs(command, root)), None
    ):
        warnings.append(
            f"this project is an editable install ({found}), so the check may test your own tree and not the "
            "worktree; make it import from its working folder, as `env PYTHONPATH=src pytest` does"
        )
    return warnings

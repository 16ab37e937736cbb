"""`runs apply`: merges stored changes and checks them, and only then changes the user's files."""

import os
import stat
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from polyroute.delegate import changes, checks, judging
from polyroute.delegate.changes import Delegated, Written
from polyroute.delegate.checks import CheckResult, Command, Leeway
from polyroute.delegate.places.checkout import Checkout
from polyroute.delegate.places.repository import Repository, TreeChange
from polyroute.delegate.places.workshop import SetupFailure, Workshop
from polyroute.delegate.tree import writing
from polyroute.delegate.tree.git import GitFailure
from polyroute.delegate.tree.history import Batch, Edit, History
from polyroute.delegate.tree.versions import Version, is_file, status_of, version_at
from polyroute.delegate.tree.writing import Collision, Writer
from polyroute.errors import PolyrouteError
from polyroute.formats.text import listed
from polyroute.routing.caller import PERSON, Caller
from polyroute.routing.profiles import Limits
from polyroute.runs.execution import Execution
from polyroute.runs.requests import Request, Result
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher


class ApplyResult(Written, frozen=True, kw_only=True):
    children: list[int]
    checks: Sequence[CheckResult] = ()


class _Refusal(PolyrouteError):
    pass


def apply(run: Run, numbers: Sequence[int], watcher: Watcher, caller: Caller = PERSON) -> ApplyResult:
    """Merge those children, by default all that are `ok`. The user's tree changes only if all is well."""
    with run.held():
        stored, repository = changes.opened(run), Repository.of(run)
        if not repository:
            hint = f"Any changes of its are already in your files; `polyroute runs diff {run.id}` shows them."
            raise PolyrouteError(f"run {run.id} used no worktrees", hint=hint)
        changes.tidy(stored)
        applying = _Applying(stored, repository, stored.chosen(numbers) or stored.proven())
        request = Request(cwd=stored.request.cwd, caller=caller)
        applied = Execution(applying, run, watcher, {}).unrecorded(request)
    assert isinstance(applied, ApplyResult)
    return applied


class _Applying:
    """An operation that is carried out on the spot."""

    REQUEST: type[Request] = Request
    RESULT: type[Result] = ApplyResult

    def __init__(self, stored: Delegated, repository: Repository, numbers: list[int]) -> None:
        self._stored, self._repository, self._history = stored, repository, History(stored.run)
        self._commits = {number: commit for number in numbers if (commit := stored.work(number).commit)}
        self._files = {n: repository.changed(repository.base, each) for n, each in self._commits.items()}
        self._has_waited = False
        self._result = ApplyResult(
            status="ok", run_id=stored.run.id, folder=str(repository.root), children=numbers
        )

    def prepare(self, request: Request, session: Session) -> Callable[[], ApplyResult]:
        caller, numbers = request.caller, self._result.children
        given = dict.fromkeys(check for number in numbers if (check := self._stored.tasks[number].check))
        changes.require_tools(caller, ["write_file", "terminal"] if given else ["write_file"], "apply")
        folder = Path(self._stored.request.cwd)
        commands = [checks.command_for(check, session.settings.checks, folder) for check in given]
        return partial(self._work, session, commands, caller)

    def _work(self, session: Session, commands: Sequence[Command], caller: Caller) -> ApplyResult:
        with writing.held(self._repository.root, partial(self._waiting, session)) as writer:
            try:
                result = self._apply(writer, session, commands, caller)
            except (_Refusal, GitFailure, SetupFailure) as error:
                result = self._result.refused(error.message, error.hint)
            except Collision as collision:
                names = listed(self._result.named(collision.paths))
                problem = f"{names} is in the way, or changed in your tree while this was being applied"
                result = self._result.refused(problem, "Look at it, then run this again.")
            except OSError as error:
                result = self._result.refused_by(error)
        return replace(result, warnings=(*writer.notes, *result.warnings))

    def _waiting(self, session: Session) -> None:
        _stop_if_asked(session)
        if not self._has_waited:
            self._has_waited = True
            session.watcher.progress("apply", "running", "waiting for another apply or undo here")

    def _apply(
        self, writer: Writer, session: Session, commands: Sequence[Command], caller: Caller
    ) -> ApplyResult:
        repository = self._repository
        own = {name for names in self._files.values() for name in names}
        if not own:
            raise self._nothing_to_apply()
        present = repository.present_state(own)
        for _ in range(2):  # once more if the tree changed meanwhile, so that the check has seen what results
            with Checkout(repository, "apply", present) as checkout:
                merged = self._merged(checkout, present)
                edits = self._edits(repository.differences(present, merged), checkout)
                if commands and edits:
                    self._check(commands, session, checkout, caller)
            _stop_if_asked(session)
            checked, present = present, repository.present_state(own)
            if not (meanwhile := repository.changed(checked, present)):
                break
        moved = {(repository.root / name).as_posix() for name in meanwhile}
        if clashes := [edit.path for edit in edits if edit.path in moved]:
            raise Collision(clashes)
        commits = {str(number): commit for number, commit in self._commits.items()}
        writer.write(self._history, Batch("apply", edits, commits))
        notes = [] if edits else ["these changes are already in your tree"]
        if meanwhile and commands:
            notes.append(f"{listed(meanwhile)} kept changing while the check ran, which saw an earlier state")
        return replace(self._result.having_made(edits), warnings=tuple(notes))

    def _nothing_to_apply(self) -> _Refusal:
        stored, numbers = self._stored, self._result.children
        hint = f"`polyroute runs diff {stored.run.id}` shows each child's changes."
        others = [number for number in stored.in_worktrees if stored.work(number).files_changed]
        if numbers or not others:
            which = f"{_named(numbers)} changed nothing" if numbers else "no child is ok, or changed anything"
            return _Refusal(f"there is nothing to apply: {which}", hint=hint)
        statuses = listed([f"child {number} is {stored.status(number)}" for number in others])
        command = f"`polyroute runs apply {stored.run.id} {others[0]}`"
        hint += f" To take one all the same, give its number: {command}."
        return _Refusal(f"no child is ok ({statuses}), so nothing is applied unasked", hint=hint)

    def _merged(self, checkout: Checkout, present: str) -> str:
        """The tree with each child's changes, merged three ways."""
        applied = {n: commit for batch in self._history.standing() for n, commit in batch.commits.items()}
        for place, (number, commit) in enumerate(self._commits.items()):
            if applied.get(str(number), commit) != commit:
                commit = self._repository.since(applied[str(number)], commit, present)
            if conflicts := checkout.merge(commit):
                rivals = [each for each in list(self._commits)[:place] if {*self._files[each]} & {*conflicts}]
                raise self._conflict(number, rivals, conflicts)
        return checkout.staged_tree()

    def _conflict(self, number: int, rivals: Sequence[int], names: Sequence[str]) -> _Refusal:
        run_id = self._result.run_id
        if rivals:
            hint = f"Apply one of them: `polyroute runs apply {run_id} N`."
            return _Refusal(f"{_named([*rivals, number])} conflict in {listed(names)}", hint=hint)
        left = {edit.path: edit.after for edit in self._history.edits()}
        paths = [(self._repository.root / name).as_posix() for name in names]
        if all(path in left and left[path] == version_at(path) for path in paths):
            hint = f"To choose this one, first take that back: `polyroute runs undo {run_id}`."
            return _Refusal(
                f"child {number} conflicts with what was applied earlier, in {listed(names)}", hint=hint
            )
        return _Refusal(
            f"{listed(names)} changed both in your tree and by child {number}, and the changes collide",
            hint=f"Merge by hand from `polyroute runs diff {run_id} {number}`, or run the task again.",
        )

    def _edits(self, differences: Sequence[TreeChange], checkout: Checkout) -> list[Edit]:
        root, wanted = self._repository.root, dict[str, Version | None]()
        needed = (each.old for each in differences if each.old)
        if absent := [name for name in needed if not status_of((root / name).as_posix())]:
            folders = dict.fromkeys(Path(name).parent.as_posix() for name in absent)
            raise _Refusal(
                f"{listed(absent)} is outside your sparse checkout",
                hint=f"Run `git sparse-checkout add {' '.join(list(folders)[:10])}`, then apply again.",
            )
        for name in (each.old for each in differences if each.old and each.old != each.new):
            wanted |= {(root / each).as_posix(): None for each in (Path(name), *Path(name).parents[:-1])}
        for change in (each for each in differences if each.new):
            version = version_at((checkout.root / change.new).as_posix(), self._history.copies)
            old = status_of((root / change.old).as_posix()) if change.old else None
            if version and is_file(version) and old and stat.S_ISREG(old.st_mode):
                version = replace(version, mode=_mode(old.st_mode, change))
            wanted[(root / change.new).as_posix()] = version
        return writing.edits_for(wanted, self._history.copies)

    def _check(
        self, commands: Sequence[Command], session: Session, checkout: Checkout, caller: Caller
    ) -> None:
        """Within the limits that the children had. Without the kernel, its writes elsewhere go unseen."""
        delegation, results = session.settings.delegation, []
        all_terms = (judging.terms_of(self._stored.rounds(number)) for number in self._commits)
        folder, depth = Path(self._stored.request.cwd), caller.depth + 1
        leeway = Leeway(delegation.timeout_seconds, Limits(()), depth)
        if terms := next(filter(None, all_terms), None):
            leeway = Leeway(terms.decision.timeout_seconds, Limits(terms.tools), depth)
            if profile := delegation.profiles.get(terms.decision.profile):
                folder /= os.path.expanduser(profile.terminal.cwd or "")
        space = Workshop(session, self._repository).furnish(checkout, folder, leeway)
        for command in commands:
            session.watcher.progress("check", "running", command.text)
            results.append(checks.run(command, session, space, leeway))
        self._result = replace(self._result, checks=results)
        _stop_if_asked(session)
        reply = f"`polyroute runs reply {self._result.run_id} TEXT`"
        if failed := [result.command for result in results if not result.passed]:
            raise _Refusal(
                f"the check `{failed[0]}` fails with the changes of {_named(list(self._commits))}",
                hint=f"Apply fewer of them, or have one mend it with {reply}.",
            )


def _mode(mode: int, change: TreeChange) -> int:
    """The user's own, since git knows only whether a file can be run."""
    if change.old_mode == change.new_mode:
        return mode
    return mode | (mode & 0o444) >> 2 if change.new_mode == "100755" else mode & ~0o111


def _stop_if_asked(session: Session) -> None:
    if session.stopped():
        raise PolyrouteError("cancelled", exit_code=130)


def _named(numbers: Sequence[int]) -> str:
    *others, last = map(str, numbers)
    return f"children {', '.join(others)} and {last}" if others else f"child {last}"

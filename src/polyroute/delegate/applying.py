"""`runs apply`: merges stored changes and checks them, and only then changes the user's files."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import checks
from polyroute.delegate.changes import WorktreeRun, opened
from polyroute.delegate.checks import CheckResult, Command
from polyroute.delegate.places.git import GitFailure, git
from polyroute.delegate.places.worktree import Checkout
from polyroute.errors import PolyrouteError
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import Limits
from polyroute.runs.execution import Execution
from polyroute.runs.requests import Request, Result
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher

_LOG = "changes/applied"


class ApplyResult(Result, frozen=True, kw_only=True):
    run_id: str
    children: list[int]
    files_changed: Sequence[str] = ()
    """Paths from the top of the repository."""
    checks: Sequence[CheckResult] = ()


class _Written(Struct, frozen=True):
    """An earlier apply of this run. What it wrote is not the user's own change."""

    tree: str
    files: list[str]
    commits: dict[str, str]


def apply(run: Run, numbers: Sequence[int], watcher: Watcher) -> ApplyResult:
    """Merge those children, by default all that are `ok`. The user's tree changes only if all is well."""
    from filelock import FileLock

    with FileLock(run.folder / "lock"):
        if run.record().status == "running":
            raise PolyrouteError(
                f"run {run.id} is still running", hint=f"Wait: `polyroute runs show --wait {run.id}`."
            )
        run.withdraw_cancel()
        stored = opened(run)
        good = [
            n for n in stored.tasks if (each := stored.outcome(n)) and each.status == "ok" and each.worktree
        ]
        request = Request(cwd=stored.request.cwd)
        applying = _Applying(stored, stored.chosen(numbers) or good)
        applied = Execution(applying, run, watcher, {}).unrecorded(request)
    assert isinstance(applied, ApplyResult)
    return applied


class _Applying:
    """An operation that is carried out on the spot."""

    REQUEST: type[Request] = Request
    RESULT: type[Result] = ApplyResult

    def __init__(self, stored: WorktreeRun, numbers: list[int]) -> None:
        self._stored, self._repository, self._numbers = stored, stored.repository, numbers
        self._result = ApplyResult(status="ok", run_id=stored.run.id, children=numbers)

    def prepare(self, request: Request, session: Session) -> Callable[[], ApplyResult]:
        caller, named = request.caller, session.settings.checks
        given = dict.fromkeys(
            check for number in self._numbers if (check := self._stored.tasks[number].check)
        )
        for tool in (
            tool for tool in ["write_file", *(["terminal"] if given else [])] if not caller.has(tool)
        ):
            raise PolyrouteError(
                f"applying needs `{tool}` on this machine, which this caller lacks",
                hint="Ask the user to apply it.",
            )
        commands = [checks.command_for(check, caller, named) for check in given]
        return lambda: self._apply(session, commands, caller)

    def _apply(self, session: Session, commands: Sequence[Command], caller: Caller) -> ApplyResult:
        repository = self._repository
        commits = {number: commit for number in self._numbers if (commit := repository.stored(number))}
        files = {number: repository.changed(repository.base, commit) for number, commit in commits.items()}
        if not any(files.values()):
            which = f"{_named(self._numbers)} changed nothing" if self._numbers else "no child is ok"
            return self._refused(
                f"there is nothing to apply: {which}", "`runs diff` shows each child's changes."
            )
        present = repository.present_state()
        if refusal := self._changed_meanwhile(present, files):
            return refusal
        with Checkout(repository, "apply", present) as checkout:
            for number, commit in commits.items():
                if conflicts := checkout.merge(self._since_applied(number, commit, present)):
                    rivals = [n for n in commits if n == number or {*files[n]} & {*conflicts}]
                    clash = "conflict" if len(rivals) > 1 else "conflicts with what was applied earlier,"
                    problem = f"{_named(rivals)} {clash} in {', '.join(conflicts)}"
                    return self._refused(
                        problem, f"Apply one of them: `polyroute runs apply {self._result.run_id} N`."
                    )
            merged = checkout.staged_tree()
            if not repository.changed(present, merged):
                return replace(self._result, warnings=("these changes are already in your tree",))
            results = [self._check(session, command, checkout, caller) for command in commands]
        self._result = replace(self._result, checks=results)
        if session.stopped():
            raise PolyrouteError("cancelled", exit_code=130)
        for failed in (result for result in results if not result.passed):
            problem = f"the check `{failed.command}` fails with the changes of {_named(list(commits))}"
            return self._refused(
                problem, "Apply fewer of them, or have one mend it with `polyroute runs reply`."
            )
        refusal = self._changed_meanwhile(repository.present_state(), files) if commands else None
        return refusal or self._write(present, merged, commits)

    def _check(self, session: Session, command: Command, checkout: Checkout, caller: Caller) -> CheckResult:
        """Within the limits that the children had."""
        outcome = next(filter(None, map(self._stored.outcome, self._numbers)), None)
        seconds = outcome.decision.timeout_seconds if outcome else session.settings.delegation.timeout_seconds
        box = session.settings.delegation.profiles.get(outcome.decision.profile if outcome else "")
        folder = Path(self._stored.request.cwd, os.path.expanduser(box.terminal.cwd or "") if box else "")
        session.watcher.progress("check", "running", command.text)
        limits = Limits(outcome.tools if outcome else ())
        return checks.run(command, session, checkout.folder_for(folder), seconds, limits, caller.depth + 1)

    def _as_applied(self, present: str) -> list[tuple[_Written, set[str]]]:
        """Each earlier apply, with those of its files that are still as it left them."""
        earlier = self._stored.run.entries(_LOG, _Written)
        return [(each, {*each.files} - {*self._repository.changed(each.tree, present)}) for each in earlier]

    def _since_applied(self, number: int, commit: str, present: str) -> str:
        """For a child that was applied and has gone on since, a commit of only what it added."""
        for each, intact in reversed(self._as_applied(present)):
            if (before := each.commits.get(str(number))) and intact == {*each.files}:
                return self._repository.commit(f"{commit}^{{tree}}", before, f"Child {number}")
        return commit

    def _changed_meanwhile(self, present: str, files: Mapping[int, Sequence[str]]) -> ApplyResult | None:
        ours = {name for _, intact in self._as_applied(present) for name in intact}
        theirs = set(self._repository.changed(self._repository.base, present)) - ours
        clashes = {number: sorted(theirs & {*names}) for number, names in files.items() if theirs & {*names}}
        if not clashes:
            return None
        names = ", ".join(dict.fromkeys(name for each in clashes.values() for name in each))
        problem = f"{names} changed both in your tree, since the run began, and by {_named(list(clashes))}"
        return self._refused(
            problem, f"Merge by hand from `polyroute runs diff {self._result.run_id} N`, or run it again."
        )

    def _write(self, present: str, merged: str, commits: Mapping[int, str]) -> ApplyResult:
        repository = self._repository
        try:  # git changes every file or none, and without --index it leaves the index alone
            git(repository.root, "apply", "--whitespace=nowarn", stdin=repository.patch(present, merged))
        except GitFailure as error:
            return self._refused(
                f"the changes of {_named(self._numbers)} do not apply: {error.message}", error.hint
            )
        files = repository.changed(present, merged)
        self._stored.run.append(_LOG, _Written(merged, files, {str(n): each for n, each in commits.items()}))
        return replace(self._result, files_changed=files)

    def _refused(self, problem: str, hint: str) -> ApplyResult:
        return replace(self._result, status="failed", error=problem, hint=f"Nothing was changed. {hint}")


def _named(numbers: Sequence[int]) -> str:
    *others, last = map(str, numbers)
    return f"children {', '.join(others)} and {last}" if others else f"child {last}"

"""Runs a child's check, and tells what its passing proves.

It does not see a cheat in the code itself, such as a hard-coded answer or a test that lives in a source file,
nor what a child in place did to the user's `.venv`. A worktree and a review are for those.
"""

import re
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from polyroute.delegate import checks
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.children import Child
from polyroute.delegate.places import Place
from polyroute.delegate.places.shared import shown
from polyroute.delegate.places.workshop import SetupFailure
from polyroute.delegate.protected import Protection
from polyroute.formats.files import repository_or
from polyroute.runs.session import Session

# How runners tell that there was no test or too little coverage, and that a test failed.
_LACKS_TESTS = re.compile(
    r"(?i)no tests?\b|\b0 tests|deselected|coverage|not (found|find|importable)|cannot find|no such file"
)
_A_TEST_FAILED = re.compile(
    r"(?m)\b[1-9]\d* (\w+ )?(failed|failing|failures?|errors?)\b|\bfail [1-9]"
    r"|^(--- )?FAIL(ED)?\b(?! Required)|^not ok\b|AssertionError"
)


def _failures(check: CheckResult) -> int:
    """As the runner sums them up in its last line."""
    found = re.search(r"\b(\d+) fail(ed|ing)\b", check.output.rpartition("\n")[2])
    return int(found[1]) if found else 0


class Proving:
    def __init__(self, session: Session, child: Child, place: Place, commit: str) -> None:
        assert child.command
        self._session, self._child, self._command = session, child, child.command
        self._place, self._commit = place, commit
        self._protection = Protection(child.task.protect, child.folder, child.scripts)

    def result(self) -> CheckResult:
        result, before = self._result(), self._child.check_before
        if before and result.proof == "fixed" and 0 < _failures(before) <= _failures(result):
            note = "[it exited with 0, but no fewer tests fail than before]"
            return CheckResult(result.command, False, f"{result.output}\n{note}")
        return result

    def _result(self) -> CheckResult:
        child, protection, before = self._child, self._protection, self._child.check_before
        result = self._in_a_copy(()) if child.task.worktree else None
        result = result or checks.run(self._command, self._session, self._place.workspace, child.leeway)
        if not result.passed:
            return result
        changed = self._place.touched(self._commit).items()
        touched = {path: was for path, was in changed if protection.covers(path, is_new=not was)}
        new = {path for path, was in touched.items() if not was and not protection.is_runners(path)}
        goalposts = touched.keys() - new
        result = replace(result, protected=self._shown(goalposts))
        if before:
            result = replace(result, proof="kept" if before.passed else "fixed")
        # If the check names a test that the child was to write, that may need its other new files.
        tests = set() if any(map(protection.is_script, new)) else new
        if child.task.protect == () or not (goalposts or tests):
            return result
        strict = self._without(goalposts, tests, result)
        if strict and strict.passed:
            return result
        if strict and (child.task.worktree or self._passes_in_a_copy()):
            output = f"[with the protected files as they were]\n{strict.output}"
            return replace(result, proof="altered", output=output, protected=self._shown(goalposts or tests))
        # No copy could tell, as outside git. Then only new tests get the benefit of the doubt.
        return replace(result, proof="altered") if goalposts else result

    def _without(self, goalposts: set[Path], tests: set[Path], as_it_is: CheckResult) -> CheckResult | None:
        """A new test could end the run or patch the code, so it stays only if the check asks for it."""
        strict = self._in_a_copy(goalposts | tests)
        if not strict or strict.passed or not tests:
            return strict
        if _A_TEST_FAILED.search(strict.output) or not _LACKS_TESTS.search(strict.output):
            return strict
        return self._in_a_copy(goalposts) if goalposts else as_it_is

    def _passes_in_a_copy(self) -> bool:
        """If not, the copy lacks something that the check needs, and its failure shows nothing."""
        control = self._in_a_copy(())
        return bool(control and control.passed)

    def _in_a_copy(self, without: Collection[Path]) -> CheckResult | None:
        leeway = self._child.leeway
        try:
            with self._place.copy(self._session, self._commit, without, leeway) as copy:
                return checks.run(self._command, self._session, copy, leeway) if copy else None
        except SetupFailure as failure:
            return CheckResult(self._command.text, False, failure.message)

    def _shown(self, paths: Collection[Path]) -> tuple[str, ...]:
        folder = self._child.folder.resolve()
        return tuple(sorted(shown(path, folder, repository_or(folder)) for path in paths))

"""From what a child said and did to its status. Pure functions."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import prompts, structured
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.children import Child
from polyroute.delegate.outcome import Outcome, unique
from polyroute.formats.text import one_line
from polyroute.routing.profiles import Inventory
from polyroute.runs.answers import Answer
from polyroute.runs.ledger import total
from polyroute.runs.requests import RunStatus

_NOTES = ("denied", "blocked", "warnings")


class Effort(Struct, frozen=True):
    """One model's go at a task."""

    child: Child
    answer: Answer
    files_changed: tuple[str, ...] = ()
    check: CheckResult | None = None
    leaves: tuple[Outcome, ...] = ()
    gaps: tuple[str, ...] = ()
    unproven: str | None = None
    """Why its changes could not be stored or checked."""

    @property
    def gave_up(self) -> bool:
        return not self.answer.text or bool(prompts.why_blocked(self.answer.text))

    @property
    def is_disproven(self) -> bool:
        """Code has shown it to be wrong: by its check, or by its schema."""
        return bool(self.check and not self.check.passed) or self.misfits

    @property
    def misfits(self) -> bool:
        return bool(self.child.task.wants_json and self.answer.text and self.answer.error and not self.leaves)


def then(first: Answer, second: Answer) -> Answer:
    """Two turns as one answer. If the second gave no text, the first one's stands."""
    both = {name: (*getattr(first, name), *getattr(second, name)) for name in ("attempts", "tool_uses")}
    both |= {name: unique([*getattr(first, name), *getattr(second, name)]) for name in _NOTES}
    if second.text or not first.text:
        return replace(second, **both)
    status: RunStatus = "cancelled" if second.status == "cancelled" else "partial"
    return replace(first, **both, status=status, out_of_budget=second.out_of_budget)


def outcome_of(effort: Effort, inventory: Inventory) -> Outcome:
    child, answer, task = effort.child, effort.answer, effort.child.task
    blocked = prompts.why_blocked(answer.text)
    idle = (task.check or task.worktree) and answer.text and not effort.files_changed and not blocked
    failed_check = effort.check and not effort.check.passed and _failure(effort.check)
    gaps = unique(
        [
            failed_check or None,
            answer.error,
            f"the answer was cut off: {answer.cut_by}".removesuffix(": ") if answer.cut_off else None,
            *(f"a command needed approval and was denied: {command}" for command in answer.denied),
            *answer.blocked,
            f"it was blocked: {one_line(blocked)}" if blocked else None,
            effort.unproven or ("it changed no file" if idle else None),
            *effort.gaps,
        ]
    )
    return Outcome(
        status=_status(effort, has_gaps=bool(gaps)),
        text=answer.text,
        decision=child.decision,
        model=answer.model,
        error=failed_check or answer.error,
        hint=answer.hint,
        attempts=answer.attempts,
        children=effort.leaves,
        usage=total([*(each.usage for each in answer.attempts), *(leaf.usage for leaf in effort.leaves)]),
        tools=child.granted.tools,
        trimmed=child.trimmed if child.asked or not child.caller.shares_tools else (),
        missing_tools=answer.missing_tools,
        denied=answer.denied,
        path=task.paths[0] if len(task.paths) == 1 else None,
        data=structured.data_in(answer.text)
        if task.wants_json and not (answer.error or failed_check)
        else None,
        files_changed=effort.files_changed,
        worktree=bool(task.worktree),
        check=effort.check,
        out_of_budget=answer.out_of_budget or any(leaf.out_of_budget for leaf in effort.leaves),
        gaps=gaps,
        warnings=unique([*child.warnings, *answer.warnings, *_warnings(effort, inventory)]),
    )


def _status(effort: Effort, *, has_gaps: bool) -> RunStatus:
    answer = effort.answer
    if answer.status == "cancelled":
        return "cancelled"
    if answer.out_of_budget:
        return "partial"
    if (effort.check and not effort.check.passed) or (
        effort.misfits and effort.child.task.schema is not None
    ):
        return "failed"
    return "partial" if answer.status == "ok" and has_gaps else answer.status


def _failure(check: CheckResult) -> str:
    last_line = one_line(check.output.rpartition("\n")[2], 160)
    return f"the check `{check.command}` failed: {last_line}".removesuffix(": ")


def _warnings(effort: Effort, inventory: Inventory) -> list[str]:
    child, missing = effort.child, set(effort.answer.missing_tools)
    granted = {name: {*inventory.toolsets.get(name, [name])} & {*child.granted.tools} for name in child.asked}
    notes = {
        "not available here": [name for name, members in granted.items() if members and members <= missing],
        f"{child.label} changed what its check names, so read that change": child.command
        and child.command.names(effort.files_changed),
    }
    own = [f"{why}: {', '.join(names)}" for why, names in notes.items() if names]
    return [*own, *(note for leaf in effort.leaves for note in leaf.warnings)]


def handed_back(child: Child) -> Outcome:
    decision = child.decision
    text = f"Not delegated (rule {decision.rule}: {'; '.join(decision.reasons)}). Do this yourself."
    unchecked = "its check or worktree was not used" if child.task.check or child.task.worktree else None
    warnings = unique([*decision.warnings, unchecked])
    return Outcome(status="ok", text=text, decision=decision, handed_back=True, warnings=warnings)

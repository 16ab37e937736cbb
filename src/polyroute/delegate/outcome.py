"""The result of a child, and of a run with several."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from polyroute.formats.text import one_line
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import Grant, Inventory
from polyroute.routing.router import Decision
from polyroute.routing.task import Task
from polyroute.runs.answers import Answer
from polyroute.runs.ledger import Attempt, total
from polyroute.runs.requests import Result, RunStatus
from polyroute.runtimes.jobs import Usage


class Outcome(Result, frozen=True, kw_only=True):
    text: str = ""
    decision: Decision
    model: str | None = None
    handed_back: bool = False
    """The work belongs to the agent that asked, and nothing was run."""
    attempts: tuple[Attempt, ...] = ()
    children: tuple[Outcome, ...] = ()
    usage: Usage = Usage()
    tools: tuple[str, ...] = ()
    trimmed: tuple[str, ...] = ()
    missing_tools: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.text


class Child(Struct, frozen=True):
    """A child whose limits are worked out and checked."""

    label: str
    task: Task
    decision: Decision
    caller: Caller
    grant: Grant | None
    """None when the work is handed back."""
    asked: tuple[str, ...] = ()
    """The toolsets that the task or lane named; none if it simply gets its profile's."""


def answered(child: Child, answer: Answer, inventory: Inventory) -> Outcome:
    assert child.grant
    tools, missing = child.grant.limits.tools, set(answer.missing_tools)
    granted = {name: {*inventory.toolsets.get(name, [name])} & {*tools} for name in child.asked}
    limits = "the limits (delegation.mcp_max_profile is one)" if child.caller.through_mcp else "the limits"
    notes = {
        f"outside {limits}, so not offered": child.grant.trimmed if child.asked else (),
        "not available here": [name for name, members in granted.items() if members and members <= missing],
    }
    warnings = [*inventory.warnings, *child.decision.warnings, *answer.warnings]
    warnings += [f"{why}: {', '.join(names)}" for why, names in notes.items() if names]
    gaps = [answer.error] if answer.error else []
    gaps += [f"the answer was cut off: {answer.cut_by}".removesuffix(": ")] if answer.cut_off else []
    gaps += [f"a command needed approval and was denied: {command}" for command in answer.denied]
    gaps += answer.blocked
    return Outcome(
        status=answer.status,
        text=answer.text,
        decision=child.decision,
        model=answer.model,
        error=answer.error,
        hint=answer.hint,
        attempts=answer.attempts,
        usage=total(attempt.usage for attempt in answer.attempts),
        tools=tools,
        trimmed=child.grant.trimmed,
        missing_tools=answer.missing_tools,
        denied=answer.denied,
        gaps=tuple(gaps),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def combined(decision: Decision, children: Sequence[Child], outcomes: Sequence[Outcome]) -> Outcome:
    good = [outcome.status == "ok" and not outcome.handed_back for outcome in outcomes]
    status: RunStatus = "ok" if all(good) else "partial" if any(good) else "failed"
    if any(outcome.status == "cancelled" for outcome in outcomes):
        status = "cancelled"
    models = {outcome.model for outcome in outcomes if outcome.model}
    return Outcome(
        status=status,
        text=joined(children, outcomes),
        decision=decision,
        model=models.pop() if len(models) == 1 else None,
        error="no child succeeded" if status == "failed" else None,
        hint=next((outcome.hint for outcome in outcomes if outcome.hint), None),
        children=tuple(outcomes),
        usage=total(outcome.usage for outcome in outcomes),
        gaps=gaps_of(children, outcomes),
        warnings=tuple(dict.fromkeys(note for outcome in outcomes for note in outcome.warnings)),
    )


def joined(children: Sequence[Child], outcomes: Sequence[Outcome]) -> str:
    return "\n\n".join(
        f"## {_title(child)}\n\n{outcome.text}"
        for child, outcome in zip(children, outcomes, strict=True)
        if outcome.text
    )


def gaps_of(children: Sequence[Child], outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    return tuple(
        f"{_title(child)}: {gap}"
        for child, outcome in zip(children, outcomes, strict=True)
        for gap in (["not delegated; do it yourself"] if outcome.handed_back else outcome.gaps)
    )


def _title(child: Child) -> str:
    paths = child.task.paths
    return f"{child.label} ({one_line(paths[0] if len(paths) == 1 else child.task.description, 80)})"

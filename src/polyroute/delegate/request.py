"""What `run` is asked to do."""

import os
from pathlib import Path
from typing import Any

from msgspec import field

from polyroute.errors import PolyrouteError
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.router import Routed
from polyroute.routing.task import Task, as_child
from polyroute.runs.requests import Request


class DelegateRequest(Request, frozen=True, kw_only=True, tag="run"):
    task: Task
    """As routed: with its measured sizes, and the fields that were `inferred`."""
    preset: str | None = None
    runtime: str | None = None
    inferred: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return self.task.description or self.task.parts[0].description

    @property
    def settings_preset(self) -> str | None:
        return self.preset


def route(task: Task, caller: Caller, preset: str | None = None) -> Routed:
    return Machine.load(preset).router(Path.cwd(), caller).route(task)


def for_task(
    task: Task, caller: Caller, *, preset: str | None = None, runtime: str | None = None, infer: bool = True
) -> DelegateRequest:
    caller = caller.within_environment()
    routed = Machine.load(preset).router(Path.cwd(), caller, runtime).route(task, infer=infer)
    _check_runnable(routed)
    return DelegateRequest(
        cwd=os.getcwd(),
        caller=caller,
        task=routed.task,
        preset=preset,
        runtime=runtime,
        inferred=routed.decision.inferred,
    )


def _check_runnable(routed: Routed) -> None:
    task, decision = routed.task, routed.decision
    for kind, parts, count in (
        ("fanout", "subtasks", "parallel_subtasks"),
        ("orchestrator", "domains", "broad_domains"),
    ):
        if decision.kind == kind and not getattr(task, parts):
            source = "the description implies" if count in decision.inferred else "the task declares"
            each = "Give --each PATH for each, or list" if kind == "fanout" else "List"
            raise PolyrouteError(
                f"{source} {getattr(task, count)} {parts}, but gives none to run",
                hint=f"{each} them under `{parts}:` in a file for --file. "
                f"To run it as one task, give --{count.replace('_', '-')} 1.",
            )
    if not all(as_child(part, task).description.strip() for part in task.parts or [task]):
        raise PolyrouteError("the task has no description", hint="Give one, or pipe it in.")

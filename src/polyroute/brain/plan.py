"""The plan: asked of a model, or read from a file that a person has edited."""

import re
from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats import json_file
from polyroute.formats.files import DOCUMENT_LIMIT, read_text
from polyroute.formats.schema import Names, convert
from polyroute.runs import replies

MAX_TASKS = 20
_WORKERS = ("researcher", "builder")
_ROLE_STEMS = {"research": "researcher", "build": "builder", "synth": "synthesizer", "verif": "verifier"}
_OFFERS = {
    "researcher": "researcher (finds facts in sources)",
    "builder": "builder (computes, from other tasks' results; only if arithmetic or code is needed)",
}


class PlannedTask(Struct, frozen=True):
    id: str
    role: str
    goal: str
    context: str = ""
    toolsets: Names = ()
    expected_output: str = ""
    depends_on: Names = ()


class Plan(Struct, frozen=True, kw_only=True):
    format_version: Literal[1] = 1
    # The run's own options, kept for the run that starts from this plan.
    objective: str = ""
    sources: tuple[str, ...] = ()
    sources_only: bool = False
    style: str = ""
    tasks: tuple[PlannedTask, ...]
    notes: str = ""

    @property
    def work(self) -> list[PlannedTask]:
        return [task for task in self.tasks if task.role in _WORKERS]

    def guidance(self, role: str) -> str:
        """Tasks for the synthesizer or verifier only guide those stages, which always run."""
        goals = [task.goal for task in self.tasks if task.role == role]
        return f"The planner adds: {' '.join(goals)}" if goals else ""


class BadPlan(Exception):
    pass


def prompt(objective: str, roles: Sequence[str], sources: Sequence[str]) -> str:
    given = f"The researchers are given: {'; '.join(sources[:30])}\n\n" if sources else ""
    return (
        f"Objective:\n{objective}\n\n{given}Roles: {', '.join(_OFFERS[role] for role in roles)}. "
        f"Writing and verifying the brief need no task. At most {MAX_TASKS} tasks; two to four usually do.\n"
        "Answer with JSON only: "
        '{"tasks": [{"id": "t1", "role": "researcher", "goal": "...", "depends_on": []}]}'
    )


def from_reply(text: str, cut_off: bool, roles: Sequence[str]) -> tuple[Plan, list[str]]:
    """A model's plan made usable, and what had to be mended in it."""

    def words(value: Any) -> str:
        return " ".join(replies.strings(value))

    tasks = [
        PlannedTask(
            words(item.get("id")) or f"t{number}",
            words(item.get("role")) or "researcher",
            words(item["goal"]),
            words(item.get("context")),
            tuple(replies.strings(item.get("toolsets"))),
            words(item.get("expected_output")),
            tuple(replies.strings(item.get("depends_on"))),
        )
        for number, item in enumerate(replies.items(text, ["goal"], cut_off=cut_off), start=1)
    ]
    whole = replies.whole_json(text)
    mended: list[str] = []
    # A model that is cut off and asked to go on often starts again, and so repeats its tasks.
    unique = [task for task in dict.fromkeys(tasks) if task.goal]
    notes = words(whole.get("notes")) if isinstance(whole, dict) else ""
    return Plan(tasks=_sound(unique, roles, mended.append), notes=notes), mended


def from_file(path: Path) -> Plan:
    """A person's plan is never mended: a fault in it is an error."""

    def refuse(problem: str) -> None:
        raise BadPlan(problem)

    document = json_file.parse_either(read_text(path, DOCUMENT_LIMIT), str(path))
    if isinstance(document.data, list):
        document = replace(document, data={"tasks": document.data})
    plan = convert(document, Plan)
    try:
        return replace(plan, tasks=_sound(plan.tasks, _WORKERS, refuse))
    except BadPlan as error:
        raise PolyrouteError(f"{path}: {error}", hint="Edit the plan, then start again.") from None


def _sound(
    tasks: Sequence[PlannedTask], roles: Sequence[str], fault: Callable[[str], None]
) -> tuple[PlannedTask, ...]:
    if len(tasks) > MAX_TASKS:
        raise BadPlan(f"it has {len(tasks)} tasks, past the limit of {MAX_TASKS}")
    by_id: dict[str, PlannedTask] = {}
    for task in tasks:
        role = next((role for stem, role in _ROLE_STEMS.items() if stem in task.role.lower()), task.role)
        if role not in (*roles, "synthesizer", "verifier"):
            fault(f"task '{task.id}' has the role '{task.role}', which cannot run here")
            role = "researcher"
        id = _safe_id(task.id)
        if id in by_id:
            fault(f"the id '{task.id}' is used twice")
            id = next(new for n in range(2, MAX_TASKS + 2) if (new := f"{id}_{n}") not in by_id)
        by_id[id] = replace(task, id=id, role=role)
    if not any(task.role == "researcher" for task in by_id.values()):
        raise BadPlan('it has no task with the role "researcher" and a goal')
    needs: dict[str, list[str]] = {}
    for id, task in by_id.items():
        needs[id] = []
        for name in task.depends_on:
            if (other := by_id.get(_safe_id(name))) is None:
                fault(f"task '{id}' depends on '{name}', which does not exist")
            elif other.role in _WORKERS and _has_cycle({**needs, id: [*needs[id], other.id]}):
                fault(f"task '{id}' depends on '{name}' in a cycle")
            elif other.role in _WORKERS:
                needs[id].append(other.id)
    return tuple(replace(task, depends_on=tuple(needs[id])) for id, task in by_id.items())


def _safe_id(text: str) -> str:
    """An id goes into a file name and into citations, where it must not look like a number."""
    id = re.sub(r"[^a-z0-9_-]+", "_", text.lower()).strip("_-")[:40]
    return id if id[:1].isalpha() else f"t{id}"


def _has_cycle(needs: dict[str, list[str]]) -> bool:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        return True
    return False

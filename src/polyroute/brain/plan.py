"""The plan: asked of a model, or read from a file that a person has edited."""

import re
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import count
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats import json_file
from polyroute.formats.files import DOCUMENT_LIMIT, read_text
from polyroute.formats.schema import Names, convert
from polyroute.runs import replies

PLAN_FILE = "orchestrator.json"
MAX_TASKS = 20
_WORKERS = ("researcher", "builder")
_ROLE_STEMS = {"research": "researcher", "build": "builder", "synth": "synthesizer", "verif": "verifier"}


class PlannedTask(Struct, frozen=True):
    id: str
    role: str
    goal: str
    context: str = ""
    toolsets: Names = ()
    expected_output: str = ""
    depends_on: Names = ()
    read_all: bool = False
    """Its researchers read every given source whole."""

    def brief(self, inputs: Mapping[str, str]) -> str:
        """Its own part of a prompt, with what each task that it depends on gave."""
        parts = [f"Your task: {self.goal}", self.context, self.expected_output]
        parts += [f"From task {id}:\n{output or '(nothing)'}" for id, output in inputs.items()]
        return "\n\n".join(filter(None, parts))


class Plan(Struct, frozen=True, kw_only=True):
    format_version: Literal[1] = 1
    # The run's own options, kept for the run that starts from this plan.
    objective: str = ""
    sources: tuple[str, ...] = ()
    sources_only: bool = False
    web: bool = False
    style: str = ""
    strict: bool = False
    from_run: str = ""
    read_all: bool = False
    parts: tuple[str, ...] = ()
    """The things that the question asks."""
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


def from_reply(
    text: str, cut_off: bool, roles: Sequence[str], done: Sequence[PlannedTask] = ()
) -> tuple[Plan, list[str]]:
    """A model's plan made usable, and what had to be mended in it. After `done` tasks, it may have none."""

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
            item.get("read_all") in (True, "true"),
        )
        for number, item in enumerate(replies.items(text, ["goal"], cut_off=cut_off), start=1)
    ]
    whole = replies.whole_json(text)
    mended: list[str] = []
    # A model that is cut off and asked to go on often starts again, and so repeats its tasks.
    unique = [task for task in dict.fromkeys(tasks) if task.goal]
    notes = words(whole.get("notes")) if isinstance(whole, dict) else ""
    if done and not unique and not re.search(r"\[\s*\]", text):
        raise BadPlan("it holds no list of tasks in the JSON form asked for")
    parts = tuple(replies.strings_under("parts", text))
    sound = _sound(_new(unique, done), roles, mended.append, done)
    return Plan(parts=parts, tasks=sound, notes=notes), mended


def from_file(path: Path) -> Plan:
    """As it is written. `beside` checks its tasks."""
    document = json_file.parse_either(read_text(path, DOCUMENT_LIMIT), str(path))
    if isinstance(document.data, list):
        document = replace(document, data={"tasks": document.data})
    return convert(document, Plan)


def beside(plan: Plan, done: Sequence[PlannedTask], name: str = "the plan") -> Plan:
    """A person's plan, as it runs after the `done` tasks. It is never mended: a fault is an error."""

    def refuse(problem: str) -> None:
        raise BadPlan(problem)

    try:
        return replace(plan, tasks=_sound(_renamed(plan.tasks, done, {}), _WORKERS, refuse, done))
    except BadPlan as error:
        raise PolyrouteError(f"{name}: {error}", hint="Edit the plan, then start again.") from None


def free_ids(taken: Collection[str]) -> Iterator[str]:
    """`t3`, `t4` and so on, after two tasks."""
    return (f"t{n}" for n in count(len(taken) + 1) if f"t{n}" not in taken)


def with_suffix(id: str, taken: Container[str]) -> str:
    return next(f"{id}_{n}" for n in count(2) if f"{id}_{n}" not in taken)


def _new(tasks: Sequence[PlannedTask], done: Sequence[PlannedTask]) -> list[PlannedTask]:
    """Without those that repeat a goal. What depended on one of them depends on the task that was done."""

    def gist(task: PlannedTask) -> str:
        return " ".join(re.findall(r"\w+", task.goal.casefold()))

    goals = {gist(task): task.id for task in done}
    repeats = {_safe_id(task.id): goals[gist(task)] for task in tasks if gist(task) in goals}
    return _renamed([task for task in tasks if gist(task) not in goals], done, repeats)


def _renamed(
    tasks: Sequence[PlannedTask], done: Sequence[PlannedTask], known: Mapping[str, str]
) -> list[PlannedTask]:
    """An id that is taken gives way to the next free one, since earlier claims keep theirs."""
    taken, own = {task.id for task in done}, [_safe_id(task.id) for task in tasks]
    free = (id for id in free_ids(taken) if id not in own)
    names = {id: next(free) for id in own if id in taken}
    renamed = []
    for id, task in zip(own, tasks, strict=True):
        # A task cannot depend on itself, so there its id means the earlier task.
        meant = {**known, **{old: new for old, new in names.items() if old != id}}
        needs = tuple(meant.get(_safe_id(name), name) for name in task.depends_on)
        renamed.append(replace(task, id=names.get(id, task.id), depends_on=needs))
    return renamed


def _sound(
    tasks: Sequence[PlannedTask],
    roles: Sequence[str],
    fault: Callable[[str], None],
    done: Sequence[PlannedTask],
) -> tuple[PlannedTask, ...]:
    if len(tasks) > MAX_TASKS:
        raise BadPlan(f"it has {len(tasks)} tasks, past the limit of {MAX_TASKS}")
    earlier = {task.id: task for task in done}
    by_id: dict[str, PlannedTask] = {}
    for task in tasks:
        role = next((role for stem, role in _ROLE_STEMS.items() if stem in task.role.lower()), task.role)
        if role not in (*roles, "synthesizer", "verifier"):
            fault(f"task '{task.id}' has the role '{task.role}', which cannot run here")
            role = "researcher"
        id = _safe_id(task.id)
        if id in by_id:
            fault(f"the id '{task.id}' is used twice")
            id = with_suffix(id, {*by_id, *earlier})
        by_id[id] = replace(task, id=id, role=role)
    if not done and not any(task.role == "researcher" for task in by_id.values()):
        raise BadPlan('it has no task with the role "researcher" and a goal')
    return _with_sound_needs(by_id, earlier, fault)


def _with_sound_needs(
    tasks: Mapping[str, PlannedTask], earlier: Mapping[str, PlannedTask], fault: Callable[[str], None]
) -> tuple[PlannedTask, ...]:
    """A task can wait only for a researcher or builder that exists, and does not wait for it in turn."""
    known, needs = {**earlier, **tasks}, dict[str, list[str]]()
    for id, task in tasks.items():
        needs[id] = []
        for name in task.depends_on:
            other = known.get(_safe_id(name))
            if other is None:
                fault(f"task '{id}' depends on '{name}', which does not exist")
            elif other.role not in _WORKERS:
                continue
            elif _has_cycle({**needs, id: [*needs[id], other.id]}):
                fault(f"task '{id}' depends on '{name}' in a cycle")
            else:
                needs[id].append(other.id)
    return tuple(replace(task, depends_on=tuple(needs[id])) for id, task in tasks.items())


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

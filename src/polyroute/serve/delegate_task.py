"""Hermes's `delegate_task`, as the plugin hands it over."""

from typing import Any

from polyroute import dispatch
from polyroute.delegate.outcome import Outcome
from polyroute.delegate.request import for_task
from polyroute.errors import PolyrouteError
from polyroute.formats import json_file
from polyroute.formats.schema import as_json, from_data
from polyroute.formats.yaml_file import section
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import Limits
from polyroute.routing.task import FLAGS, Task
from polyroute.runtimes.hermes import providers
from polyroute.serve.schemas import SESSION_FIELDS
from polyroute.settings import Candidate

_SHOWN = ("status", "model", "error", "hint", "gaps", "trimmed", "data", "files_changed", "check")
_EMPTY: tuple[object, ...] = (None, "", [], ())
_FIELDS = {
    "goal": "description",
    "context": "context",
    "capability_profile": "profile",
    "output_schema": "schema",
    **SESSION_FIELDS,
}
"""The task's field for each of the tool's parameters."""


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """The tool's result, or `{"native": true}` for a call that Hermes should carry out itself."""
    arguments, session = request["arguments"], request["caller"]
    machine = Machine.load()
    has_work = arguments.get("goal") or arguments.get("tasks")
    if not request["named"] and not (has_work and machine.config.settings.delegation.default_profile):
        return {"native": True}
    if "tools" not in session:
        raise PolyrouteError("the calling session's tools are unknown", hint="Restart Hermes.")
    notes: list[str] = []
    profile_key = session.get("profile_key", "profile")
    task = _task(arguments, profile_key, notes)
    if arguments.get("tasks"):
        task["subtasks"] = [_task(section(each), profile_key, notes) for each in arguments["tasks"]]
    # The agent chose to delegate and how to split; cues would only overrule it.
    delegated = for_task(from_data(task, Task, "task"), _caller(session, machine), infer=False)
    view = dispatch.start(delegated, run_id=request.get("run_id", ""))
    if not isinstance(view.result, Outcome):
        assert view.failure
        raise PolyrouteError(view.failure.message, hint=f"{view.failure.hint} {view.way_back or ''}".strip())
    outcome = view.result
    results = [_shown(index, child) for index, child in enumerate(outcome.of_each_child)]
    warnings = [*dict.fromkeys(notes), *outcome.warnings, *([view.failure.message] if view.failure else [])]
    assert view.summary
    run_id = view.summary.run_id
    result = {"status": view.status, "results": results, "warnings": warnings, "run_id": run_id}
    if any(child.worktree and child.files_changed for child in outcome.of_each_child):
        result["next"] = (
            f"The user's files are unchanged. `polyroute runs diff {run_id}` shows the changes, and "
            f"`polyroute runs apply {run_id}` makes them."
        )
    if view.way_back:
        result["next"] = f"{result.get('next', '')} {view.way_back}".strip()
    told = tuple(gap for child in outcome.of_each_child for gap in child.gaps)
    if gaps := [gap for gap in outcome.gaps if not gap.endswith(told)]:
        result["gaps"] = gaps
    return result


def _shown(index: int, child: Outcome) -> dict[str, Any]:
    fields = {key: value for key, value in as_json(child).items() if key in _SHOWN}
    return {
        "task_index": index,
        "summary": child.text,
        **{k: v for k, v in fields.items() if v not in _EMPTY},
    }


def _task(arguments: dict[str, Any], profile_key: str, notes: list[str]) -> dict[str, Any]:
    names = {**_FIELDS, profile_key: "profile"}
    given = {key: value for key, value in arguments.items() if value not in (None, "")}
    for key in sorted(given.keys() - {*names, "tasks", "action"}):
        if given[key] is not False and (key, given[key]) != ("role", "leaf"):
            notes.append(f"'{key}' is not applied to a call that polyroute runs")
    task = {names[key]: value for key, value in given.items() if key in names}
    task = {name: value for name, value in task.items() if value is not False or name in FLAGS}
    if isinstance(task.get("schema"), str):
        task["schema"] = json_file.parse(task["schema"], "schema").data
    return task


def _caller(session: dict[str, Any], machine: Machine) -> Caller:
    writes_memory = "memory" in session["tools"]
    limits = Limits(tuple(session["tools"]), "write" if writes_memory else "read", writes_memory)
    config = section(machine.hermes_config.data)
    model = Candidate(session.get("model"), session.get("provider"))
    model = providers.session_model(config, model, session.get("base_url") or "")
    return Caller(is_agent=True, ceilings=(limits,), model=model if model.model else None)

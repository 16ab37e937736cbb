"""Hermes's `delegate_task`, as the plugin hands it over."""

from typing import Any

from polyroute import dispatch
from polyroute.delegate.request import for_task
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import from_data
from polyroute.formats.yaml_file import section
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import Limits
from polyroute.routing.task import Task
from polyroute.runtimes.hermes import providers
from polyroute.settings import Candidate

_SHOWN = ("status", "model", "error", "hint", "gaps", "trimmed")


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
    view = dispatch.start(for_task(from_data(task, Task, "task"), _caller(session, machine), infer=False))
    if view.failure and not view.result:
        raise view.failure.raised()
    result = view.as_json()
    results = [
        {"task_index": index, "summary": child["text"], **{key: child[key] for key in _SHOWN if child[key]}}
        for index, child in enumerate(result["children"] or [result])
    ]
    warnings = [*dict.fromkeys(notes), *result["warnings"]]
    return {"status": result["status"], "results": results, "warnings": warnings, "run_id": result["run_id"]}


def _task(arguments: dict[str, Any], profile_key: str, notes: list[str]) -> dict[str, Any]:
    names = {"goal": "description", "model": "provider_preferences", "capability_profile": "profile"}
    names |= {profile_key: "profile", **{key: key for key in ("context", "model_role", "agent", "toolsets")}}
    given = {key: value for key, value in arguments.items() if value not in (None, "")}
    for key in sorted(given.keys() - {*names, "tasks", "background", "action"}):
        if (key, given[key]) != ("role", "leaf"):
            notes.append(f"'{key}' is not applied to a call that polyroute runs")
    return {names[key]: value for key, value in given.items() if key in names}


def _caller(session: dict[str, Any], machine: Machine) -> Caller:
    writes_memory = "memory" in session["tools"]
    limits = Limits(tuple(session["tools"]), "write" if writes_memory else "read", writes_memory)
    model = Candidate(session.get("model"), session.get("provider"))
    model = providers.session_model(section(machine.hermes_config.data), model, session.get("base_url") or "")
    return Caller(is_agent=True, ceilings=(limits,), model=model if model.model else None)

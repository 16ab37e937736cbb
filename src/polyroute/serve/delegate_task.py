"""Hermes's `delegate_task` and `polyroute_runs`, as the plugin hands them over."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from polyroute import dispatch
from polyroute.delegate import checks
from polyroute.delegate.request import for_task
from polyroute.errors import PolyrouteError
from polyroute.formats import json_file
from polyroute.formats.files import repository_or
from polyroute.formats.schema import from_data
from polyroute.formats.yaml_file import section
from polyroute.machine import Machine
from polyroute.routing import orders
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import Limits
from polyroute.routing.task import FIELDS, FLAGS, PARTS, Task, as_child
from polyroute.runs.watching import Watcher
from polyroute.runtimes.hermes import providers
from polyroute.serve import for_agents, runs_tool
from polyroute.serve.schemas import SESSION_FIELDS, as_meant
from polyroute.settings import Candidate, Terminal
from polyroute.sources.fetching.addresses import is_url

_FIELDS = {
    **{name: name for name in FIELDS if name not in PARTS},
    "goal": "description",
    "capability_profile": "profile",
    "output_schema": "schema",
    **SESSION_FIELDS,
}
"""The task's field for each of the tool's parameters. More are taken than are offered."""


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """The tool's result; or `native` for a call that Hermes should carry out itself; or the checks to
    `approve`, with which the plugin then asks again."""
    arguments, session = request["arguments"], request["caller"]
    machine = Machine.load()
    has_work = arguments.get("goal") or arguments.get("tasks")
    if not request["named"] and not (has_work and machine.config.settings.delegation.default_profile):
        return {"native": True}
    if "tools" not in session:
        raise PolyrouteError("the calling session's tools are unknown", hint="Restart Hermes.")
    caller = _caller(session, machine)
    if request.get("tool") == "polyroute_runs":
        return _look_after(request, caller, machine)
    notes: list[str] = []
    task = _whole_task(arguments, session.get("profile_key", "profile"), notes)
    if question := _to_approve(request, task.checks, machine):
        return question
    caller = replace(caller, commands=tuple(request.get("approved") or ()))
    # The agent chose to delegate and how to split; cues would only overrule it.
    delegated = for_task(_isolated(task, caller, machine), caller, infer=False)
    delegated = replace(delegated, notes=tuple(dict.fromkeys(notes)))
    detach = arguments.get("background") in (True, "true")
    return for_agents.delegated(dispatch.start(delegated, detach=detach, run_id=request.get("run_id", "")))


def _look_after(request: dict[str, Any], caller: Caller, machine: Machine) -> dict[str, Any]:
    call = from_data(request["arguments"], runs_tool.RunsCall, "polyroute_runs")
    if call.action in ("apply", "undo"):  # a session in a container changes no file outside it
        terminal = from_data({"backend": machine.terminal_backend("hermes")}, Terminal, "terminal")
        caller = replace(caller, ceilings=(replace(caller.ceilings[0], terminal=terminal),))
    run = call.run()
    return _to_approve(request, call.checks(run), machine) or runs_tool.act(call, run, caller, Watcher())


def _to_approve(request: dict[str, Any], given: Sequence[str], machine: Machine) -> dict[str, Any]:
    """Each check that is none of the user's, with its text as it will run. Only if the plugin can ask."""
    commands = [check for check in given if check not in machine.config.settings.checks]
    asks = commands and request.get("approved") == []
    return {"approve": {check: checks.plain(check) for check in commands}} if asks else {}


def _whole_task(arguments: dict[str, Any], profile_key: str, notes: list[str]) -> Task:
    task = _task(arguments, profile_key, notes)
    if arguments.get("tasks"):
        parts = ({"goal": each} if isinstance(each, str) else section(each) for each in arguments["tasks"])
        task["subtasks"] = [_task(each, profile_key, notes) for each in parts]
    return from_data(task, Task, "task")


def _isolated(task: Task, caller: Caller, machine: Machine) -> Task:
    """With Hermes's `worktree_isolation`, each child that can change files gets a worktree."""
    is_wanted = section(machine.hermes_config.data, "delegation").get("worktree_isolation") is True
    if not (is_wanted and caller.ceilings[0].writes and (repository_or(Path.cwd()) / ".git").exists()):
        return task
    router = machine.router(Path.cwd(), replace(caller, shares_tools=True))

    def apart(part: Task, child: Task) -> Task:
        decision = router.leaf(child)
        backend = router.profile(decision.profile).terminal.backend or machine.terminal_backend("hermes")
        is_open = child.worktree is None and decision.may_change and backend == "local"
        # One that is only asked to look is not faulted for having changed nothing.
        only_looks = not orders.changes_files(child.description, machine.config.settings.cues)
        return replace(part, worktree=True, code_review=only_looks or part.code_review) if is_open else part

    parts = tuple(apart(part, as_child(part, task)) for part in task.subtasks)
    return replace(task, subtasks=parts) if parts else apart(task, task)


def _task(arguments: dict[str, Any], profile_key: str, notes: list[str]) -> dict[str, Any]:
    names = {name: field for name, field in _FIELDS.items() if name != "profile"} | {profile_key: "profile"}
    given = {key: value for key, value in as_meant(arguments).items() if value not in (None, "")}
    for key in sorted(given.keys() - {*names, "tasks", "action", "background", "images"}):
        if given[key] is not False and (key, given[key]) != ("role", "leaf"):
            notes.append(f"'{key}' is not applied to a call that polyroute runs")
    task = {names[key]: value for key, value in given.items() if key in names}
    task = {name: value for name, value in task.items() if value is not False or name in FLAGS}
    if isinstance(task.get("schema"), str):
        task["schema"] = json_file.parse(task["schema"], "schema").data
    if images := from_data(given.get("images", ()), tuple[str, ...], "images"):
        paths = from_data(task.get("paths", ()), tuple[str, ...], "paths")
        task["paths"] = [*paths, *(each for each in images if not is_url(each))]
        task["context"] = f"{task.get('context', '')}\nLook at these images: {', '.join(images)}".strip()
    return task


def _caller(session: dict[str, Any], machine: Machine) -> Caller:
    writes_memory = "memory" in session["tools"]
    limits = Limits(tuple(session["tools"]), "write" if writes_memory else "read", writes_memory)
    config = section(machine.hermes_config.data)
    model = Candidate(session.get("model"), session.get("provider"))
    model = providers.session_model(config, model, session.get("base_url") or "")
    return Caller(is_agent=True, ceilings=(limits,), model=model if model.model else None)

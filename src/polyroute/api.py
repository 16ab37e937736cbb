"""polyroute for Python programs; the command line, the MCP server and the plugin call the same functions.

Each returns the JSON document that its command prints with `--json`. Bad input raises
`PolyrouteError`; a child's failure is in the result. Arguments that start with `_` are private.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, MB, read_text
from polyroute.formats.schema import as_json, from_data
from polyroute.formats.text import one_line
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.task import Task
from polyroute.runs import store

if TYPE_CHECKING:
    from polyroute.runs.requests import Request

__all__ = [
    "PolyrouteError",
    "brain",
    "cancel",
    "list_runs",
    "read",
    "resume",
    "route",
    "run",
    "status",
    "verify",
]

_Json = dict[str, Any]
_Progress = store.Progress | None
_PERSON = Caller()


def route(task: str | Mapping[str, Any] | Task, *, preset: str | None = None) -> _Json:
    """Decide a task's lane, model and tools. Starts nothing."""
    machine = Machine.load(preset)
    result: _Json = as_json(machine.router(Path.cwd()).route(_task(task)))
    return result


def run(
    task: str | Mapping[str, Any] | Task,
    *,
    preset: str | None = None,
    runtime: str | None = None,
    detach: bool = False,
    progress: _Progress = None,
    _caller: Caller = _PERSON,
    _infer: bool = True,
) -> _Json:
    """Decide and do it. `progress` is called with a child's label, its state and a detail."""
    from polyroute.delegate.running import check_runnable
    from polyroute.runs.requests import DelegateRequest

    task, caller = _task(task), _caller.within_environment()
    notes: tuple[str, ...] = ()
    if task.description.startswith("/") and not caller.is_agent:
        try:
            if result := _intercept(task, preset, runtime, detach, progress):
                return result
        except PolyrouteError as error:
            if error.exit_code != 2:
                raise
            notes = (f"the skill was not run directly ({error.message}), so the prompt went on unchanged",)
    machine = Machine.load(preset)
    routed = machine.router(Path.cwd(), caller, runtime).route(task, infer=_infer)
    check_runnable(routed)
    request = DelegateRequest(
        cwd=os.getcwd(),
        caller=caller,
        task=routed.task,
        preset=preset,
        runtime=runtime,
        inferred=routed.decision.inferred,
        notes=notes,
    )
    title = task.description or task.parts[0].description
    return _start(machine.runs_root, title, request, detach, progress)


def brain(
    objective: str = "",
    *,
    sources: Sequence[str] = (),
    sources_only: bool = False,
    style: str = "",
    plan_only: bool = False,
    plan: str | Path | None = None,
    debug: bool = False,
    max_tokens: int | None = None,
    detach: bool = False,
    progress: _Progress = None,
    _caller: Caller = _PERSON,
) -> _Json:
    """Research an objective, and write a brief whose citations were checked. `plan` is a file."""
    from polyroute.runs.requests import BrainRequest

    edited = None
    if plan:
        from polyroute.brain.plan import from_file

        edited = as_json(from_file(Path(plan)))
        objective, style = objective or edited["objective"], style or edited["style"]
        sources, sources_only = sources or edited["sources"], sources_only or edited["sources_only"]
    if not objective.strip():
        raise PolyrouteError("there is no objective", hint="Give one, or pipe it in.")
    if len(objective.encode("utf-8", "replace")) > DOCUMENT_LIMIT:
        raise PolyrouteError(
            f"the objective is past the limit of {DOCUMENT_LIMIT // MB} MB", hint="Use --source."
        )
    if sources_only and not sources:
        raise PolyrouteError("--sources-only needs a source", hint="Add --source PATH_OR_URL.")
    request = BrainRequest(
        cwd=os.getcwd(),
        caller=_caller.within_environment(),
        objective=objective,
        sources=tuple(map(str, sources)),
        sources_only=sources_only,
        style=style,
        plan_only=plan_only,
        plan=edited,
        debug=debug,
        max_tokens=max_tokens,
    )
    return _start(Machine.load().briefs_root, objective, request, detach, progress)


def verify(
    path: str | Path,
    *,
    claims: bool = False,
    use_model: bool = True,
    detach: bool = False,
    progress: _Progress = None,
    _caller: Caller = _PERSON,
    _text: str | None = None,
    _local_sources: Sequence[str] | None = None,
) -> _Json:
    """Check the citations of a Markdown document or, with `claims`, of a JSON Lines file of claims."""
    import tempfile

    from polyroute import dispatch
    from polyroute.runs.requests import VerifyRequest

    request = VerifyRequest(
        cwd=str(Path(path).absolute().parent),
        caller=_caller.within_environment(),
        name=str(path),
        text=read_text(Path(path), DOCUMENT_LIMIT) if _text is None else _text,
        is_claims_file=claims,
        use_model=use_model,
        local_sources=None
        if _local_sources is None
        else tuple(os.path.realpath(each) for each in _local_sources),
    )
    machine = Machine.load()
    if use_model and not machine.executable("hermes"):
        raise PolyrouteError(
            "Hermes Agent, which runs the verifier, was not found",
            hint="Install it, or check by code alone with --no-model.",
        )
    if use_model or detach:
        return _start(machine.runs_root, str(path), request, detach, progress)
    with tempfile.TemporaryDirectory() as copies:
        result: _Json = as_json(dispatch.verify(request, request.claims(), machine, Path(copies), None))
    return result


def read(source: str, *, query: str | None = None) -> _Json:
    """A page's or file's text as the checker sees it; with `query`, its best passages."""
    from polyroute.evidence import reading

    result: _Json = as_json(reading.read(source, query, Machine.load().config.settings.sources))
    return result


def list_runs() -> _Json:
    """The stored runs, newest first."""
    listed, warnings = [], []
    for stored in store.stored(Machine.load().roots):
        try:
            listed.append(_summary(stored, stored.record()))
        except PolyrouteError as error:
            warnings.append(error.message)
    return {"runs": sorted(listed, key=lambda each: each["created"], reverse=True), "warnings": warnings}


def status(run_id: str, *, wait_seconds: float = 0) -> _Json:
    """A run's result or, if it has not ended within `wait_seconds`, its progress."""
    stored = store.find(Machine.load().roots, run_id)
    record = stored.wait(wait_seconds)
    summary = _summary(stored, record)
    if record.error:
        return {
            **(record.result or {}),
            **summary,
            "error": record.error["message"],
            "hint": record.error["hint"],
        }
    if record.status in ("running", "interrupted") or record.result is None:
        states = {
            label: f"{state} {one_line(detail)}".strip()
            for label, state, detail in stored.entries("progress")
        }
        return {**summary, "progress": states}
    return {**summary, **record.result}


def cancel(run_id: str) -> _Json:
    """Stop a run and its children, and wait for that. What had finished is kept."""
    stored = store.find(Machine.load().roots, run_id)
    if stored.record().status == "running":
        stored.ask_to_cancel()
    return status(run_id, wait_seconds=30)


def resume(run_id: str, *, progress: _Progress = None) -> _Json:
    """Run again what had not finished, reusing what had."""
    from polyroute import dispatch

    stored = store.find(Machine.load().roots, run_id)
    before = stored.record()
    if before.status == "ok":
        return status(run_id)
    stored.reopen()
    try:
        return dispatch.execute(stored, progress or _silent)
    except PolyrouteError:
        stored.update(status=before.status, error=before.error)  # it was refused before any model call
        raise


def _task(task: str | Mapping[str, Any] | Task) -> Task:
    return (
        task
        if isinstance(task, Task)
        else from_data(task if isinstance(task, str) else dict(task), Task, "task")
    )


def _start(root: Path, title: str, request: "Request", detach: bool, progress: _Progress) -> _Json:
    from polyroute import dispatch

    stored = as_json(request)
    started = store.Run.create(root, stored["kind"], one_line(title, 100), stored)
    try:
        if not detach:
            return dispatch.execute(started, progress or _silent)
        dispatch.detach(started)
    except PolyrouteError:
        started.discard()  # it was refused before any model call
        raise
    return _summary(started, started.record())


def _intercept(
    task: Task, preset: str | None, runtime: str | None, detach: bool, progress: _Progress
) -> _Json | None:
    from polyroute.runtimes import RUNTIMES
    from polyroute.skills.intercept import operation_for

    target = RUNTIMES[runtime or "hermes"].target.target(["polyroute"])
    found = operation_for(task.description, [target.skills, *target.other_skill_roots])
    if not found:
        return None
    operation, rest = found
    operations: dict[str, Callable[[], _Json]] = {
        "route": lambda: route(replace(task, description=rest), preset=preset),
        "brain": lambda: brain(rest, sources=task.paths, detach=detach, progress=progress),
        "verify": lambda: verify(rest, detach=detach, progress=progress),
    }
    if operation not in operations:
        raise PolyrouteError(f"it names the unknown operation '{operation}'")
    return {"operation": operation, **operations[operation]()}


def _summary(stored: store.Run, record: store.Record) -> _Json:
    fields = {name: getattr(record, name) for name in ("run_id", "kind", "status", "created", "title")}
    return {**fields, "run_dir": str(stored.folder)}


def _silent(label: str, state: str, detail: str) -> None:
    pass

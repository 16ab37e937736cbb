"""polyroute for Python programs.

Each function returns the JSON document that its command prints with `--json`. Bad input raises
`PolyrouteError`; a child's failure is in the result.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from polyroute import dispatch
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import as_json, from_data
from polyroute.machine import Machine
from polyroute.routing.caller import PERSON
from polyroute.routing.task import Task
from polyroute.runs.views import RunView
from polyroute.runs.watching import Progress, Watcher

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
_Progress = Progress | None


def route(task: str | Mapping[str, Any] | Task, *, preset: str | None = None) -> _Json:
    """Decide a task's lane, model and tools. Starts nothing."""
    from polyroute.delegate import request

    return _json(request.route(_task(task), PERSON, preset))


def run(
    task: str | Mapping[str, Any] | Task,
    *,
    preset: str | None = None,
    runtime: str | None = None,
    detach: bool = False,
    progress: _Progress = None,
) -> _Json:
    """Decide and do it. `progress` is called with a child's label, its state and a detail."""
    return _json(
        dispatch.run_prompt(_task(task), _watcher(progress), preset=preset, runtime=runtime, detach=detach)
    )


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
) -> _Json:
    """Research an objective, and write a brief whose citations were checked. `plan` is a file."""
    from polyroute.brain.request import for_objective

    request = for_objective(
        objective,
        PERSON,
        sources=sources,
        sources_only=sources_only,
        style=style,
        plan_only=plan_only,
        plan=plan,
        debug=debug,
        max_tokens=max_tokens,
    )
    return _json(dispatch.start(request, detach=detach, watcher=_watcher(progress)))


def verify(
    path: str | Path,
    *,
    claims: bool = False,
    use_model: bool = True,
    detach: bool = False,
    progress: _Progress = None,
) -> _Json:
    """Check the citations of a Markdown document or, with `claims`, of a JSON Lines file of claims."""
    from polyroute.verify.request import for_document

    request = for_document(path, PERSON, claims=claims, use_model=use_model)
    return _json(dispatch.start(request, detach=detach, watcher=_watcher(progress)))


def read(source: str, *, query: str | None = None) -> _Json:
    """A page's or file's text as the checker sees it; with `query`, its best passages."""
    from polyroute.evidence import reading

    return _json(reading.read(source, query, Machine.load().config.settings.sources))


def list_runs() -> _Json:
    """The stored runs, newest first."""
    return _json(dispatch.list_runs())


def status(run_id: str, *, wait_seconds: float = 0) -> _Json:
    """A run's result or, if it has not ended within `wait_seconds`, its progress."""
    return _json(dispatch.status(dispatch.find(run_id), wait_seconds))


def cancel(run_id: str) -> _Json:
    """Stop a run and its children, and wait for that. What had finished is kept."""
    return _json(dispatch.cancel(dispatch.find(run_id)))


def resume(run_id: str, *, progress: _Progress = None) -> _Json:
    """Run again what had not finished, reusing what had."""
    return _json(dispatch.resume(dispatch.find(run_id), _watcher(progress)))


def _task(task: str | Mapping[str, Any] | Task) -> Task:
    if isinstance(task, Task):
        return task
    return from_data(task if isinstance(task, str) else dict(task), Task, "task")


def _watcher(progress: _Progress) -> Watcher:
    return Watcher(progress) if progress else Watcher()


def _json(result: object) -> _Json:
    document: _Json = result.as_json() if isinstance(result, RunView) else as_json(result)
    return document

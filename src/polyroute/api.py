"""polyroute for Python programs.

Each function returns the JSON document that its command prints with `--json`. Bad input raises
`PolyrouteError`; a child's failure is in the result.

`progress` is called from any thread. In the main thread, Ctrl-C ends a run's children, and the result is
then `cancelled`.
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
    "apply",
    "brain",
    "cancel",
    "diff",
    "export",
    "list_runs",
    "log",
    "prune",
    "read",
    "reply",
    "resume",
    "route",
    "run",
    "status",
    "undo",
    "verify",
]

_Json = dict[str, Any]
_Progress = Progress | None


def route(task: str | Mapping[str, Any] | Task, *, preset: str | None = None, plan: bool = False) -> _Json:
    """Decide a task's lane, model and tools. Starts nothing, and calls a model only with `plan`."""
    from polyroute.delegate import request

    return _json(request.route(_task(task), PERSON, request.RunOptions(preset=preset, plan=plan)))


def run(
    task: str | Mapping[str, Any] | Task,
    *,
    preset: str | None = None,
    runtime: str | None = None,
    plan: bool = False,
    out: str | Path | None = None,
    force: bool = False,
    detach: bool = False,
    progress: _Progress = None,
) -> _Json:
    """Decide and do it. `progress` is called with a child's label, its state and a detail."""
    from polyroute.delegate.request import RunOptions

    options = RunOptions(preset=preset, runtime=runtime, plan=plan, out=out, force=force)
    return _json(dispatch.run_prompt(_task(task), options, _watcher(progress), detach=detach))


def brain(
    objective: str = "",
    *,
    sources: Sequence[str] = (),
    sources_only: bool = False,
    web: bool = False,
    style: str = "",
    plan_only: bool = False,
    plan: str | Path | None = None,
    debug: bool = False,
    depth: str | None = None,
    strict: bool = False,
    from_run: str | None = None,
    read_all: bool = False,
    revise: str | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    detach: bool = False,
    progress: _Progress = None,
) -> _Json:
    """Research an objective, and write a brief whose citations were checked.

    `plan` is a file. `depth` is quick, standard or deep. `from_run` is the id of a brief to follow up or,
    with `revise`, to change as that says.
    """
    from polyroute.brain.request import for_objective

    request = for_objective(
        objective,
        PERSON,
        sources=sources,
        sources_only=sources_only,
        web=web,
        style=style,
        plan_only=plan_only,
        plan=plan,
        debug=debug,
        depth=depth,
        strict=strict,
        from_run=from_run,
        read_all=read_all,
        revise=revise,
        max_tokens=max_tokens,
        max_cost=max_cost,
    )
    return _json(dispatch.start(request, detach=detach, watcher=_watcher(progress)))


def verify(
    path: str | Path,
    *,
    claims: bool = False,
    use_model: bool = True,
    against: Sequence[str | Path] = (),
    report: str | Path | None = None,
    force: bool = False,
    detach: bool = False,
    progress: _Progress = None,
) -> _Json:
    """Check a document (a file or a URL) or, with `claims`, a JSON Lines file of claims.

    `against` has the user's own files, for figures that cite nothing. `report` is an HTML file to write.
    """
    from polyroute.verify.request import for_document

    request = for_document(
        path, PERSON, claims=claims, use_model=use_model, against=against, report=report, force=force
    )
    return _json(dispatch.start(request, detach=detach, watcher=_watcher(progress)))


def read(
    source: str,
    *,
    outline: bool = False,
    section: str | None = None,
    pages: str | None = None,
    query: str | None = None,
    sql: str | None = None,
) -> _Json:
    """A page's or file's text as the checker sees it, or the one part of it that is asked for."""
    from polyroute.sources import reading

    if "" in (section, pages, sql):
        raise PolyrouteError("--section, --pages or --sql is empty", hint="Fill it in, or leave it out.")
    choice = reading.Wanted(sql or "", str(section or ""), str(pages or ""), query or "", outline)
    return _json(reading.read(source, choice, Machine.load().config.settings.sources))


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
    return _json(dispatch.resume(dispatch.find(run_id, only_here=True), _watcher(progress)))


def export(run_id: str, path: str | Path, *, force: bool = False) -> _Json:
    """Write a brief as .docx, .html, .md or .bib, by the path's extension."""
    from polyroute.brain import export

    return _json(export.export(dispatch.find(run_id, kind="brain"), Path(path), force=force))


def reply(run_id: str, text: str, *, child: int | None = None, progress: _Progress = None) -> _Json:
    """Go on with a child's conversation. `child` counts from 1."""
    return _json(dispatch.reply(dispatch.find(run_id, only_here=True), text, child, _watcher(progress)))


def log(run_id: str, *, child: int | None = None) -> _Json:
    """What each call was asked, which tools it ran, and what came back."""
    from polyroute.runs import log

    return _json(log.read(dispatch.find(run_id), child))


def diff(run_id: str, *, child: int | None = None) -> _Json:
    """A run's changes, as patches."""
    from polyroute.delegate import changes

    return _json(changes.diff(dispatch.find(run_id), [] if child is None else [child]))


def apply(run_id: str, *, children: Sequence[int] = ()) -> _Json:
    """Merge a worktree run's children, by default all that are `ok`. Their check must pass first."""
    from polyroute.delegate import applying

    numbers = from_data(children, tuple[int, ...], "children")
    return _json(applying.apply(dispatch.find(run_id, only_here=True), numbers, Watcher()))


def undo(run_id: str = "last") -> _Json:
    """Take back what a run changed in place, or its apply. The user's later edits stay."""
    from polyroute.delegate import undoing

    return _json(undoing.undo(dispatch.find(run_id, only_here=True)))


def prune(older_than: str, *, dry_run: bool = False, force: bool = False) -> _Json:
    """Remove the runs that are older than an age such as `30d`."""
    return _json(dispatch.prune(older_than, dry_run=dry_run, force=force))


def _task(task: str | Mapping[str, Any] | Task) -> Task:
    if isinstance(task, Task):
        return task
    return from_data(task if isinstance(task, str) else dict(task), Task, "task")


def _watcher(progress: _Progress) -> Watcher:
    return Watcher(progress) if progress else Watcher()


def _json(result: object) -> _Json:
    document: _Json = result.as_json() if isinstance(result, RunView) else as_json(result)
    return document

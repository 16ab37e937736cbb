"""From a request to its operation: starts, shows, resumes and cancels runs for every front end."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.schema import as_json
from polyroute.formats.text import one_line
from polyroute.machine import Machine
from polyroute.processes import detached
from polyroute.routing.caller import PERSON, Caller
from polyroute.routing.decision import Routed
from polyroute.routing.task import Task
from polyroute.runs import finding, store
from polyroute.runs.execution import Execution, OperationModule, view_of
from polyroute.runs.ledger import Entry, total
from polyroute.runs.requests import Request, Result
from polyroute.runs.views import ListedRun, RunList, RunView, Summary
from polyroute.runs.watching import Watcher
from polyroute.runtimes import RUNTIMES
from polyroute.skills import intercept
from polyroute.sources.fetching import logins as url_logins

if TYPE_CHECKING:
    from polyroute.delegate.request import RunOptions
    from polyroute.runs.pruning import Pruning


class Operation(NamedTuple):
    """A row names its job's package, whose `operation.py` is imported only when it is used."""

    package: str
    root: Callable[[Machine], Path]
    fetches: bool
    """polyroute itself fetches the URLs in the request, so their passwords go no further."""

    @property
    def module(self) -> OperationModule:
        return import_module(f"polyroute.{self.package}.operation")


OPERATIONS = {
    "run": Operation("delegate", lambda machine: machine.runs_root, fetches=False),
    "brain": Operation("brain", lambda machine: machine.briefs_root, fetches=True),
    "verify": Operation("verify", lambda machine: machine.runs_root, fetches=True),
}
"""By the tag of their request."""
_NOBODY = Watcher()


class Intercepted(Routed, frozen=True):
    operation: str = "route"


def start(request: Request, *, detach: bool = False, watcher: Watcher = _NOBODY, run_id: str = "") -> RunView:
    """A caller that must know the run even if this process dies gives its `run_id`."""
    kind = str(request.__struct_config__.tag)
    operation, logins = OPERATIONS[kind], dict[str, str]()
    if operation.fetches:
        request = _without_logins(request, logins)
    if not (request.calls_models or detach):
        with tempfile.TemporaryDirectory() as folder:
            result = Execution(operation.module, store.Run(Path(folder)), watcher, logins).unrecorded(request)
        return RunView(kind=kind, status=result.status, result=result)
    root = operation.root(Machine.load(request.settings_preset))
    run = store.Run.create(root, kind, one_line(request.title, 100), as_json(request), run_id)
    try:
        if detach:
            return _detach(run, logins, watcher)
        return _advised(Execution(operation.module, run, watcher, logins).recorded(request), run)
    except PolyrouteError as error:
        if error.exit_code != 1:  # it was refused before any model call
            run.discard()
        raise


def run_prompt(
    task: Task, options: "RunOptions", watcher: Watcher, *, detach: bool, caller: Caller = PERSON
) -> RunView | Intercepted:
    """`run` at the command line and in the API: a person's prompt may name a skill, and so an operation.

    Text from a model is never intercepted.
    """
    from polyroute.delegate import request as delegating

    notes: tuple[str, ...] = ()
    if task.description.startswith("/") and not PERSON.within_environment().is_agent:
        try:
            if named := intercept.operation_for(task.description, _skill_roots(options.runtime)):
                name, rest = named
                if name == "route":
                    routed = delegating.route(replace(task, description=rest), PERSON, options)
                    return Intercepted(*msgspec.structs.astuple(routed))
                view = start(_from_prompt(name, rest, task), detach=detach, watcher=watcher)
                return replace(view, operation=name)
        except PolyrouteError as error:
            if error.exit_code != 2:
                raise
            notes = (f"the skill was not run directly ({error.message}), so the prompt went on unchanged",)
    request = delegating.for_task(task, caller, options, watcher)
    return start(replace(request, notes=(*notes, *request.notes)), detach=detach, watcher=watcher)


def execute(folder: Path, handed_over: bytes) -> None:
    """The detached process's side of `start`."""
    run = store.Run(folder)
    record, logins = run.record(), json.loads(handed_over or b"{}")
    module = _module(record)
    Execution(module, run, _NOBODY, logins).recorded(run.decoded(record.request, module.REQUEST))


def find(run_id: str, *, kind: str = "", only_here: bool = False) -> store.Run:
    return finding.find(Machine.load().roots, run_id, kind=kind, only_here=only_here)


def list_runs() -> RunList:
    listed, warnings = [], []
    for run in finding.stored(Machine.load().roots):
        try:
            summary = Summary.of(run, run.record())
        except PolyrouteError as error:
            warnings.append(error.message)
            continue
        spent = total(entry.attempt.usage for entry in run.entries("calls", Entry))
        cost = spent.cost_usd if spent.tokens else 0
        listed.append(ListedRun(**msgspec.structs.asdict(summary), cost_usd=cost))
    return RunList(sorted(listed, key=lambda each: each.created, reverse=True), warnings)


def prune(older_than: str, *, dry_run: bool, force: bool) -> "Pruning":
    from polyroute.runs import pruning

    def is_needed(run: store.Run) -> str | None:
        return None if force else _own_step("reason_to_keep", run, run.record().kind)

    return pruning.prune(finding.stored(Machine.load().roots), older_than, is_needed, dry_run=dry_run)


def status(run: store.Run, wait_seconds: float = 0) -> RunView:
    record = run.wait(wait_seconds)
    return _advised(view_of(run, record, _module(record)), run)


def cancel(run: store.Run) -> RunView:
    if run.record().status == "running":
        run.ask_to_cancel()
    record = run.wait(30)
    with run.held_if_idle() as is_idle:
        if is_idle:
            _own_step("tidy", run, record.kind)  # what a killed run could not put away itself
    return status(run)


def reply(run: store.Run, text: str, child: int | None, watcher: Watcher, caller: Caller = PERSON) -> RunView:
    from polyroute.delegate import replying

    view = resume(run, watcher, partial(replying.with_reply, text=text, child=child), caller)
    return replying.as_replied(view, run, child)


def resume(
    run: store.Run,
    watcher: Watcher = _NOBODY,
    amend: Callable[[Request, Result | None], Request] | None = None,
    caller: Caller = PERSON,
) -> RunView:
    """Do what had not finished, or what `amend` adds to the request.

    It stays within the limits of the run's first caller, of this `caller`, and of this process.
    """
    record = run.record()
    module = _module(record)
    request = run.decoded(record.request, module.REQUEST)
    if record.status == "ok" and not amend and not request.is_outdated(run.folder):
        return status(run)
    request = amend(request, status(run).result) if amend else request.resumed(run.folder)
    return _advised(Execution(module, run, watcher, {}, caller).recorded(request, run.reopen()), run)


def _advised(view: RunView, run: store.Run) -> RunView:
    if view.status in ("ok", "running"):
        return view
    return replace(view, way_back=_own_step("way_back", run, view.kind))


def _own_step(name: str, run: store.Run, kind: str) -> str | None:
    step = _optional(name, kind)
    return step(run) if step else None


def _optional(name: str, kind: str) -> Any:
    """A function that only some operations have, or None."""
    return getattr(OPERATIONS[kind].module, name, None) if kind in OPERATIONS else None


def _skill_roots(runtime: str | None) -> list[Path]:
    target = RUNTIMES[runtime or "hermes"].target.target(["polyroute"])
    return [target.skills, *target.other_skill_roots]


def _from_prompt(name: str, words: str, task: Task) -> Request:
    build = _optional("from_prompt", name)
    if not build:
        raise PolyrouteError(f"it names the unknown operation '{name}'")
    request: Request = build(words, task.paths)
    return request


def _without_logins(request: Request, logins: dict[str, str]) -> Request:
    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(cleaned, value))
        return url_logins.taken_out(value, logins) if isinstance(value, str) else value

    plain = cleaned(msgspec.to_builtins(request))
    return msgspec.convert(plain, type(request)) if logins else request


def _module(record: store.Record) -> OperationModule:
    if record.kind not in OPERATIONS:
        raise PolyrouteError(
            f"run {record.run_id} is of the unknown kind '{record.kind}'", hint="Upgrade polyroute."
        )
    return OPERATIONS[record.kind].module


def _detach(run: store.Run, logins: Mapping[str, str], watcher: Watcher) -> RunView:
    """Start the run in a process of its own. Returns once it has passed its checks, or raises their error."""
    with (run.folder / "detached.log").open("ab") as log:
        child = detached.start(
            [sys.executable, "-P", "-m", "polyroute", "execute", str(run.folder)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )
    run.hand_to(child.pid)
    assert child.stdin
    with child.stdin:  # it waits for the end of this, so that the two never write the record at once
        child.stdin.write(json.dumps(logins).encode())
    threading.Thread(target=child.wait, daemon=True).start()
    while (record := run.record()).status == "running" and not record.ready:
        if watcher.gave_up():
            run.ask_to_cancel()
        time.sleep(0.05)
    if record.error and not record.ready:
        raise record.error.raised()
    return RunView(kind=record.kind, status=record.status, summary=Summary.of(run, record))

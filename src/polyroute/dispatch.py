"""Carries a stored request through to its stored result, in this process or a detached one."""

import contextlib
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict, replace

from polyroute.errors import PolyrouteError
from polyroute.formats.schema import as_json
from polyroute.machine import Machine
from polyroute.processes import supervisor
from polyroute.runs.calls import Calls
from polyroute.runs.ledger import accounts
from polyroute.runs.requests import BrainRequest, DelegateRequest, Request, VerifyRequest
from polyroute.runs.session import Session
from polyroute.runs.store import Progress, Run

if TYPE_CHECKING:
    from polyroute.crew.members import Crew
    from polyroute.evidence.check import Claim

Work = Callable[[], dict[str, Any]]


def execute(run: Run, progress: Progress) -> dict[str, Any]:
    """A request that is refused raises PolyrouteError; any other ending is a result."""
    stop = threading.Event()
    try:
        with _stopping_on_signals(stop), contextlib.ExitStack() as stack:
            request: Request = msgspec.convert(run.record().request, Request)
            request = replace(request, caller=request.caller.within_environment())
            machine = Machine.load(getattr(request, "preset", None))
            request.caller.check_depth(machine.config.settings.delegation)
            session = stack.enter_context(Session(machine, run, progress, stop))
            calls, work = _prepare(request, machine, session, stack)
            run.update(ready=True)
            result = {**work(), **accounts(calls.ledger())}
            result["warnings"] = [
                *machine.config.warnings,
                *getattr(request, "notes", ()),
                *result["warnings"],
            ]
    except PolyrouteError as refusal:
        error = PolyrouteError("cancelled", exit_code=130) if stop.is_set() else refusal
        stated = {"message": error.message, "hint": error.hint, "exit_code": error.exit_code}
        run.update(status="cancelled" if stop.is_set() else "failed", error=stated)
        raise error from None
    stored: dict[str, Any] = as_json({"run_id": run.id, "run_dir": str(run.folder), **result})
    run.update(status=stored["status"], result=stored)
    return stored


def detach(run: Run) -> None:
    """Start the run in a process of its own. Returns once it has passed its checks, or raises their error."""
    with (run.folder / "detached.log").open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "polyroute", "execute", str(run.folder)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            **supervisor.own_group(),
        )
    run.hand_to(child.pid)
    assert child.stdin
    child.stdin.close()  # it waits for this, so that the two never write the record at once
    threading.Thread(target=child.wait, daemon=True).start()
    if error := run.wait(float("inf"), until_ready=True).error:
        raise PolyrouteError(error["message"], hint=error["hint"], exit_code=error["exit_code"])


def _prepare(
    request: Request, machine: Machine, session: Session, stack: contextlib.ExitStack
) -> tuple[Calls, Work]:
    settings, cwd = machine.config.settings, Path(request.cwd)
    if isinstance(request, DelegateRequest):
        from polyroute.delegate.running import Delegation

        calls = Calls(session, settings.delegation.max_concurrent_children)
        router = machine.router(cwd, request.caller, request.runtime)
        router = replace(router, settings=replace(settings, route_as_if_installed=False))
        delegation = Delegation(calls, router, router.decide(request.task, request.inferred), request.caller)
        return calls, lambda: asdict(delegation.run())

    at_once = min(settings.polybrain.settings.max_parallel, settings.delegation.max_concurrent_children)
    if isinstance(request, BrainRequest):
        session.runner("hermes")  # so that Hermes loads while the imports below do
        from polyroute.brain.pipeline import Pipeline
        from polyroute.brain.sources import GivenSources
        from polyroute.crew.members import Crew

        calls = Calls(session, 1 if request.debug else at_once, request.max_tokens, verbose=request.debug)
        copies = session.run.folder / "pages"
        sources = GivenSources(request.sources, request.sources_only, settings.sources, copies, cwd)
        stack.enter_context(sources.library)
        crew = Crew(calls, machine.router(cwd, request.caller), request.caller)
        return calls, Pipeline(request, crew, sources).run

    calls, verifier, claims = Calls(session, at_once), None, request.claims()
    if request.use_model:
        from polyroute.crew.members import Crew

        verifier = Crew(calls, machine.router(cwd, request.caller), request.caller, ["verifier"])

    def work() -> dict[str, Any]:
        result = verify(request, claims, machine, session.run.folder / "pages", verifier)
        return {**result, "status": "cancelled"} if session.stopped() else result

    return calls, work


def verify(
    request: VerifyRequest, claims: "list[Claim]", machine: Machine, copies: Path, crew: "Crew | None"
) -> dict[str, Any]:
    from polyroute.evidence.fetching.library import Library
    from polyroute.verify import checking as verifying

    def may_read(path: Path) -> bool:
        return request.local_sources is None or any(map(path.is_relative_to, request.local_sources))

    with Library(machine.config.settings.sources, copies, Path(request.cwd), may_read, 2) as library:
        return verifying.verify(claims, library, crew, pooled=not request.is_claims_file)


@contextlib.contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """Ctrl-C, SIGTERM and a closed terminal end the children first, and keep what has finished."""
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    wanted = [
        n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN
    ]  # as under nohup
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in wanted}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

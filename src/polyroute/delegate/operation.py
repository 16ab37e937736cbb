"""`run`, as a row of the table of operations."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from polyroute.delegate.outcome import Outcome
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.running import Delegation
from polyroute.runs.calls import Calls
from polyroute.runs.session import Session

REQUEST, RESULT = DelegateRequest, Outcome


def prepare(request: DelegateRequest, session: Session) -> Callable[[], Outcome]:
    settings = session.settings
    calls = Calls(session, settings.delegation.max_concurrent_children)
    router = session.machine.router(Path(request.cwd), request.caller, request.runtime)
    router = replace(router, settings=replace(settings, route_as_if_installed=False))
    delegation = Delegation(calls, router, router.decide(request.task, request.inferred), request.caller)

    def work() -> Outcome:
        outcome = delegation.run()
        return replace(outcome, warnings=(*request.notes, *outcome.warnings))

    return work

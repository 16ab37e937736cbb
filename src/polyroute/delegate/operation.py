"""`run`, as a row of the table of operations."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from polyroute.delegate import table
from polyroute.delegate.children import Children
from polyroute.delegate.outcome import Outcome, unique
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.worktree import salvage
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.running import Delegation
from polyroute.runs.budget import Budget
from polyroute.runs.calls import Calls
from polyroute.runs.session import Session
from polyroute.runs.store import Run

REQUEST, RESULT = DelegateRequest, Outcome


def prepare(request: DelegateRequest, session: Session) -> Callable[[], Outcome]:
    settings, task, run = session.settings, request.task, session.run
    budget = Budget(task.max_tokens, task.max_cost)
    for entry in request.planning if not session.ledger else ():
        session.record(entry)
        budget.add(entry.attempt.usage.tokens, entry.attempt.usage.cost_usd or 0)
    router = session.machine.router(Path(request.cwd), request.caller, request.runtime)
    router = replace(router, settings=replace(settings, route_as_if_installed=False))
    routed = router.decide(task, request.inferred)
    routed = replace(routed, decision=replace(routed.decision, proposed=request.proposed))
    stored = run.record().result
    children = Children(Calls(session, settings.delegation.max_concurrent_children, budget), router)
    delegation = Delegation(children, routed, request, stored and run.decoded(stored, Outcome))

    def work() -> Outcome:
        outcome = delegation.run()
        notes = list(request.notes)
        if request.out and outcome.is_empty and os.path.exists(request.out):
            notes.append(f"no child answered, so {request.out} was left as it was")
        elif request.out:
            with run.writing(Path(request.out)):
                table.write(Path(request.out), outcome.of_each_child, task.schema)
        return replace(outcome, warnings=unique([*notes, *outcome.warnings]))

    return work


def tidy(run: Run) -> None:
    if repository := Repository.of(run):
        salvage(repository)

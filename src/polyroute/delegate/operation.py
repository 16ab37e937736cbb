"""`run`, as a row of the table of operations."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from polyroute.delegate import changes, table
from polyroute.delegate.children import Children
from polyroute.delegate.outcome import Outcome, unique
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.running import Delegation
from polyroute.delegate.tree.history import History, net
from polyroute.delegate.tree.watch import Watch
from polyroute.runs import outputs
from polyroute.runs.budget import Budget
from polyroute.runs.calls import Calls
from polyroute.runs.session import Session
from polyroute.runs.store import Run

REQUEST, RESULT = DelegateRequest, Outcome


def prepare(request: DelegateRequest, session: Session) -> Callable[[], Outcome]:
    settings, task, run = session.settings, request.task, session.run
    budget = Budget(task.max_tokens, task.max_cost)  # each resume may spend as much again
    if not session.ledger:
        for entry in request.planning:
            session.record(entry)
            budget.add(entry.attempt.usage)
    router = session.machine.router(Path(request.cwd), request.caller, request.runtime)
    router = replace(router, settings=replace(settings, route_as_if_installed=False))
    routed = router.decide(task, request.inferred)
    routed = replace(routed, decision=replace(routed.decision, proposed=request.proposed))
    children = Children(Calls(session, settings.delegation.max_concurrent_children, budget), router)
    delegation = Delegation(children, routed, request)

    def work() -> Outcome:
        outcome = delegation.run()
        notes = list(request.notes)
        if request.out and outcome.is_empty and os.path.exists(request.out):
            notes.append(f"no child answered, so {request.out} was left as it was")
        elif request.out:
            outcome = _with_table(outcome, Path(request.out), request, run)
        return replace(outcome, warnings=unique([*notes, *outcome.warnings]))

    return work


def _with_table(outcome: Outcome, path: Path, request: DelegateRequest, run: Run) -> Outcome:
    """A table that the user has changed meanwhile stays."""
    data = table.rendered(path, outcome.of_each_child, request.task.schema)
    earlier = run.record().result
    if earlier and "out" not in earlier:  # a release that noted no outputs may have written it
        children = run.decoded(earlier, Outcome).of_each_child
        outputs.note(path, table.rendered(path, children, request.task.schema))
    with run.writing(path):  # the run reports a failure to write, and keeps its answers
        written = outputs.write_or_put_aside(path, data, request.forced, run.folder)
        outcome = replace(outcome, out=str(written))
        if written != path:
            gap = f"{path} was changed meanwhile and stays, so the table is in {written}"
            status = "partial" if outcome.status == "ok" else outcome.status
            outcome = replace(outcome, status=status, gaps=(*outcome.gaps, gap))
    return outcome


def tidy(run: Run) -> None:
    changes.tidy(changes.opened(run))


def way_back(run: Run) -> str | None:
    """For a run that is not `ok`: how to take back what it did in place."""
    history = History(run)
    edits = net(edit for batch in history.standing() if batch.kind == "work" for edit in batch.edits)
    files = {edit.path for edit in edits if edit.is_of_a_file and history.copies.can_restore(edit.before)}
    if Watch.was_cut_short(history):
        what = "may have changed your files"
    elif files:
        what = f"changed {len(files):,} of your files"
    else:
        return None
    return f"this run {what}, and is not ok; to take that back: polyroute runs undo {run.id}"


def reason_to_keep(run: Run) -> str | None:
    stored = changes.opened(run)
    waiting = {*stored.proven()} & {*stored.unapplied()}
    return "its changes wait to be applied; --force removes it" if waiting else None

"""`doctor --live`: one tiny prompt down each lane."""

from collections.abc import Iterator

from msgspec.structs import replace

from polyroute import dispatch
from polyroute.delegate.outcome import Outcome
from polyroute.delegate.request import for_task
from polyroute.errors import PolyrouteError
from polyroute.install.doctor import Check, fault
from polyroute.routing.caller import PERSON
from polyroute.routing.task import Task

_TINY = Task("Reply with exactly: OK", toolsets=(), timeout_seconds=120)
_TASKS = {
    "parent": replace(_TINY, single_tool_call=True),
    "specialist": replace(_TINY, estimated_tokens=10),
    "long_context": replace(_TINY, clean_room=True),
    "orchestrator": replace(_TINY, domains=(Task(_TINY.description),) * 2),
    "fanout": replace(_TINY, subtasks=(Task(_TINY.description),) * 2),
}


def probe_lanes() -> Iterator[Check]:
    for lane, task in _TASKS.items():
        try:
            yield _probe(f"lane {lane}", task)
        except PolyrouteError as error:
            yield fault(f"lane {lane}", error)


def _probe(name: str, task: Task) -> Check:
    view = dispatch.start(for_task(task, PERSON))
    if view.failure:
        raise view.failure.raised()
    outcome = view.result
    assert isinstance(outcome, Outcome) and view.summary
    if outcome.status != "ok":
        return Check(name, False, "; ".join(outcome.gaps), outcome.hint or f"See {view.summary.run_dir}.")
    if outcome.handed_back:
        return Check(name, True, "stays with the calling agent")
    return Check(name, True, f"{outcome.model or 'the model'} answered on {outcome.decision.runtime}")

"""`runs reply`: one child's conversation goes on, on its model and within the limits that it had."""

from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.delegate import inputs, judging
from polyroute.delegate.children import Child, Children
from polyroute.delegate.outcome import Outcome
from polyroute.delegate.request import DelegateRequest, FurtherTurn
from polyroute.delegate.rounds import Life, Round
from polyroute.errors import PolyrouteError
from polyroute.routing import orders
from polyroute.routing.profiles import intersect
from polyroute.runs.requests import Request, Result
from polyroute.runs.store import Run
from polyroute.runs.views import RunView


def with_reply(request: Request, result: Result | None, text: str, child: int | None) -> DelegateRequest:
    if not isinstance(request, DelegateRequest):
        hint = "For a brief, ask a follow-up: `polyroute brain --from ID QUESTION`."
        raise PolyrouteError("only the children of `run` can be replied to", hint=hint)
    if not text.strip():
        raise PolyrouteError("the reply is empty", hint="Give its text, or pipe it in.")
    if not isinstance(result, Outcome):
        raise PolyrouteError(
            "the run has no result to reply to",
            hint="Wait for it with `polyroute runs show`, or finish it with `polyroute runs resume`.",
        )
    count = len(result.of_each_child)
    if child is None and count > 1:
        raise PolyrouteError(
            f"the run has {count} children", hint=f"Say which with --child N, from 1 to {count}."
        )
    if child is not None and not 1 <= child <= count:
        raise PolyrouteError(f"the run has no child {child}", hint=f"Use 1 to {count}.")
    return replace(request, reply=FurtherTurn(child or 1, text))


def prepared(children: Children, child: Child, rounds: Sequence[Round], text: str) -> Child:
    """A reply may be the order to change files that its task lacked, but it adds no tool."""
    said = judging.last_said(rounds)
    if not (said and said.terms and (said.cached or judging.answer_of(said).folder)):
        raise PolyrouteError(
            f"{child.label} has no conversation to go on with: it gave no answer",
            hint="Resume the run, or start a new one.",
        )
    if child.task.ask and inputs.have_changed(said.inputs):
        raise PolyrouteError(
            f"{child.task.paths[0]} has changed since it was asked", hint="Run `polyroute runs resume` first."
        )
    replies, cues = [*(each.order for each in rounds), text], children.calls.session.settings.cues
    is_open = child.task.write_allowed is None and not child.task.ask
    ordered = [is_open and orders.changes_files(each, cues, after_reading=True) for each in replies]
    decision = replace(said.terms.decision, may_change=child.decision.may_change or any(ordered))
    child = children.prepare(replace(child, decision=decision, task=replace(child.task, escalate=None)))
    if not child.limits:
        raise PolyrouteError(f"{child.label} ran on the parent's lane", hint="Do this yourself.")
    tools = tuple(sorted(intersect({*child.limits.tools}, {*said.terms.tools})))
    child = replace(child, limits=replace(child.limits, tools=tools))
    if ordered[-1] and child.only_reads:
        raise PolyrouteError(
            f"{child.label} is told to change files, but its tools only read, and a reply adds none",
            hint="Start a new run with that order. If no file is to change, reword the reply.",
        )
    return child


def as_replied(view: RunView, run: Run, child: int | None) -> RunView:
    """A reply that got no answer leaves the run as it was, but is itself not `ok`."""
    number = child or 1
    rounds = Life(run, str(number)).rounds
    gap = judging.lapsed_reply(rounds)
    if not (gap and isinstance(view.result, Outcome)):
        return view

    def marked(outcome: Outcome) -> Outcome:
        status = judging.status_of_lapsed_reply(outcome.status, rounds[-1])
        warnings = tuple(note for note in outcome.warnings if note != gap)
        return replace(outcome, status=status, gaps=(*outcome.gaps, gap), warnings=warnings)

    result = marked(view.result)
    if result.decision.children:
        children = list(result.children)
        children[number - 1] = marked(children[number - 1])
        result = replace(result, children=tuple(children))
    return replace(view, status=result.status, result=result)

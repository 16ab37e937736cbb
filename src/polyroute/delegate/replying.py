"""`runs reply`: what is added to a stored request, so that one child's conversation goes on."""

from msgspec.structs import replace

from polyroute.delegate import judging
from polyroute.delegate.outcome import Outcome
from polyroute.delegate.request import DelegateRequest, FurtherTurn
from polyroute.delegate.rounds import Life
from polyroute.errors import PolyrouteError
from polyroute.runs.requests import Request, Result, RunStatus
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


def as_replied(view: RunView, run: Run, child: int | None) -> RunView:
    """A reply that got no answer leaves the run as it was, but is itself not `ok`."""
    rounds = Life(run, str(child or 1)).rounds
    gap = judging.lapsed_reply(rounds)
    if not (gap and isinstance(view.result, Outcome)):
        return view
    status: RunStatus = "cancelled" if judging.answer_of(rounds[-1]).status == "cancelled" else "partial"

    def marked(outcome: Outcome) -> Outcome:
        worst = "failed" if outcome.status == "failed" and status == "partial" else status
        warnings = tuple(note for note in outcome.warnings if note != gap)
        return replace(outcome, status=worst, gaps=(*outcome.gaps, gap), warnings=warnings)

    result = marked(view.result)
    if result.decision.children:
        children = (
            marked(each) if n == (child or 1) else each for n, each in enumerate(result.children, start=1)
        )
        result = replace(result, children=tuple(children))
    return replace(view, status=result.status, result=result)

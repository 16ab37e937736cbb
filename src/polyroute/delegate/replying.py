"""`runs reply`: what is added to a stored request, so that one child's conversation goes on."""

from msgspec.structs import replace

from polyroute.delegate.outcome import Outcome
from polyroute.delegate.request import DelegateRequest, FurtherTurn
from polyroute.errors import PolyrouteError
from polyroute.runs.requests import Request, Result


def with_reply(request: Request, result: Result | None, text: str, child: int | None) -> DelegateRequest:
    if not isinstance(request, DelegateRequest):
        hint = "For a brief, ask a follow-up: `polyroute brain --from ID QUESTION`."
        raise PolyrouteError("only the children of `run` can be replied to", hint=hint)
    if not text.strip():
        raise PolyrouteError("the reply is empty", hint="Give its text, or pipe it in.")
    if not isinstance(result, Outcome):
        raise PolyrouteError(
            "the run has no result to reply to", hint="Finish it with `polyroute runs resume`."
        )
    count = len(result.of_each_child)
    if child is None and count > 1:
        raise PolyrouteError(
            f"the run has {count} children", hint=f"Say which with --child N, from 1 to {count}."
        )
    if child is not None and not 1 <= child <= count:
        raise PolyrouteError(f"the run has no child {child}", hint=f"Use 1 to {count}.")
    return replace(request, reply=FurtherTurn(child or 1, text))

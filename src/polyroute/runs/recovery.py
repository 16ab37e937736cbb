"""What to do after an attempt, and what the attempts add up to. Pure functions."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.formats.text import one_line
from polyroute.runs.answers import TOO_LONG, Answer, Call
from polyroute.runs.ledger import Attempt
from polyroute.runs.requests import RunStatus
from polyroute.runtimes.jobs import Reply, ToolUse

_RESTARTS = 3
_ANSWERED = ("ok", "cut_off", "empty")
_UNANSWERED: dict[str, RunStatus] = {"timeout": "partial", "cancelled": "cancelled"}
# "HTTP 401: Incorrect API key", "No credentials found", "Unknown provider 'lab'"
_LOGIN_FAULT = re.compile(
    r"\b40[123]\b|api.?key|credential|unauthori[sz]ed|log(ged)? ?in|(unknown|no \w+) provider", re.IGNORECASE
)
_BAD_KEY = re.compile(
    r"(?i)(?:HTTP|status|code):? 401\b|(?:invalid|incorrect).(?:x-)?api.key|api key not valid"
)
_NO_CREDIT = re.compile(
    r"(?i)(?:HTTP|status|code):? 402\b|insufficient.(?:quota|credit|balance|funds)|billing hard limit"
    r"|exceeded your current quota|credit balance|credits? (?:have been )?exhausted"
    r"|out of (?:funds|credit|extra usage)"
)
# Google words a limit for each minute as it does a spent quota, and links to its rate limits.
_PASSING = re.compile(r"(?i)(?:retry|try again) (?:in|after)|per.?minute|rate.?limit")


class Move(Struct, frozen=True):
    """How an attempt is made."""

    kind: Literal["first", "follow_up", "restart", "read_only", "retry", "fallback", "stop"] = "first"
    candidate: int = 0
    read_only: bool = False
    warning: str = ""


class Tried(Struct, frozen=True):
    move: Move
    reply: Reply
    error: str | None
    """Why the reply cannot be used as it is."""
    attempt: Attempt | None = None
    """None if no child was started."""
    folder: str = ""
    out_of_budget: bool = False


def lasting_refusal(error: str | None) -> str | None:
    """What keeps a provider from serving any request, until the user has mended it."""
    if not error:
        return None
    if _NO_CREDIT.search(error) and not _PASSING.search(error):
        return "has no credit left"
    return "refuses its key" if _BAD_KEY.search(error) else None


def fault_in(reply: Reply, call: Call) -> str | None:
    if reply.status in ("ok", "cut_off") and reply.text:
        return call.complaint(reply)
    if reply.status == "cut_off":
        return one_line(reply.error or "the answer was cut off before any text came", 600)
    return "the answer was empty" if reply.status in _ANSWERED else one_line(reply.error or reply.status, 600)


def next_move(call: Call, tried: Sequence[Tried]) -> Move:
    last = tried[-1]
    reply, made = last.reply, [each.move.kind for each in tried]
    same = replace(last.move, warning="")
    # A persistent call's fallback gets one try.
    spent = call.persistent and "fallback" in made
    follow_ups = max(call.retries, 1) if call.persistent else 1
    answered = reply.status in _ANSWERED
    is_over = reply.out_of_turns or reply.status in ("cancelled", "refused")
    is_shut_out = lasting_refusal(reply.error)  # it may not have been started, and another model still can
    if not last.error or is_over or not (last.attempt or is_shut_out):
        return replace(same, kind="stop")
    # A follow-up to some text goes on in the same conversation, and so repeats no work.
    if answered and not spent and made.count("follow_up") < follow_ups and (reply.text or not reply.edited):
        return replace(same, kind="follow_up")
    if any(each.reply.edited for each in tried):
        why = f"{call.label} was not run again, because it may have changed files"
        return replace(same, kind="stop", warning=why)
    if reply.collided and made.count("restart") < _RESTARTS:
        return replace(same, kind="restart")
    if reply.sandbox_fault and not same.read_only:
        why = f"the writable sandbox failed ({last.error}), so it ran read-only"
        return replace(same, kind="read_only", read_only=True, warning=why)
    may_retry = not answered and not spent and (call.persistent or reply.status == "timeout")
    is_futile = TOO_LONG.search(last.error) or is_shut_out
    if may_retry and not is_futile and made.count("retry") < call.retries:
        return replace(same, kind="retry")
    failed, *others = call.candidates[same.candidate :]
    if others and (call.persistent or reply.status in ("failed", "empty")):
        why = f"{failed} failed ({last.error}), so {others[0]} was tried"
        return replace(same, kind="fallback", candidate=same.candidate + 1, warning=why)
    return replace(same, kind="stop")


def conclusion(call: Call, tried: Sequence[Tried], stop: Move, login_hint: str) -> Answer:
    """The answer of the last attempt that gave any text, or else the last failure."""
    best = next((each for each in reversed(tried) if each.reply.text), tried[-1])
    reply = best.reply
    warnings = [warning for each in tried for warning in _warnings(call, each)]
    blocked = tuple(dict.fromkeys(note for each in tried for note in each.reply.blocked))
    denied = tuple(dict.fromkeys(command for each in tried for command in each.reply.denied))
    status = _status(call, best, hindered=bool(blocked or (denied and not call.job.is_checked)))
    return Answer(
        status="cancelled" if tried[-1].reply.status == "cancelled" else status,
        text=reply.text,
        model=best.attempt.model if best.attempt and reply.text else None,
        cut_off=reply.status == "cut_off" and bool(reply.text),
        cut_by=(reply.error or "") if reply.status == "cut_off" else "",
        error=best.error,
        hint=_hint(tried[-1] if tried[-1].reply.status == "failed" else best, login_hint),
        refused=reply.status == "refused" and not best.out_of_budget,
        out_of_budget=tried[-1].out_of_budget,
        attempts=tuple(each.attempt for each in tried if each.attempt),
        folder=best.folder,
        tool_uses=tuple(_to_keep(use) for each in tried for use in each.reply.tool_uses),
        edited=any(each.reply.edited for each in tried),
        denied=denied,
        blocked=blocked,
        missing_tools=reply.missing_tools,
        warnings=tuple(dict.fromkeys(filter(None, [*warnings, stop.warning]))),
    )


def _to_keep(use: ToolUse) -> ToolUse:
    if use.command:
        return use
    return replace(use, output="", arguments=use.arguments if use.wrote else {})


def _hint(tried: Tried, login_hint: str) -> str | None:
    error = tried.error if tried.reply.status == "failed" and tried.error else ""
    if _NO_CREDIT.search(error) and lasting_refusal(error):
        return "Add credit, or name another model. `polyroute runs resume` then does what is left."
    if TOO_LONG.search(error):
        return "The request does not fit the model; name one with a larger context."
    return login_hint if _LOGIN_FAULT.search(error) else None


def _status(call: Call, best: Tried, *, hindered: bool) -> RunStatus:
    reply = best.reply
    if not best.error:
        return "partial" if hindered or reply.status == "cut_off" or best.move.read_only else "ok"
    some = reply.text or reply.status == "cut_off" or best.out_of_budget
    status = "partial" if some else _UNANSWERED.get(reply.status, "failed")
    return "failed" if call.persistent and status == "partial" else status


def _warnings(call: Call, tried: Tried) -> Iterator[str]:
    yield tried.move.warning
    yield from tried.reply.warnings
    asked, answered = call.candidates[tried.move.candidate].model, tried.reply.model
    if asked and answered not in (None, asked):
        yield f"{asked} was asked for, and {answered} answered"

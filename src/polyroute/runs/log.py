"""`runs log`: what each call was asked, which tools it ran, and what came back."""

import re

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.runs import first_format
from polyroute.runs.answers import Exchange
from polyroute.runs.ledger import Entry
from polyroute.runs.store import Run
from polyroute.runtimes.jobs import ToolUse, Usage

_NUMBERED = re.compile(r"(?:subtask|domain) (\d+)")


class LoggedCall(Struct, frozen=True, kw_only=True):
    child: int
    label: str
    model: str | None
    status: str
    error: str | None
    seconds: float
    usage: Usage
    prompt: str
    tool_uses: tuple[ToolUse, ...]
    text: str


class Log(Struct, frozen=True):
    run_id: str
    calls: list[LoggedCall]


def read(run: Run, child: int | None = None) -> Log:
    """The children of `run` keep their numbers. The calls of a brief are numbered by label, as they began."""
    ledger = sorted(run.entries("calls", Entry), key=lambda entry: entry.started)
    labels, is_task = list(dict.fromkeys(entry.label for entry in ledger)), run.record().kind == "run"
    calls = []
    for entry in ledger:
        numbered = _NUMBERED.match(entry.label)
        number = labels.index(entry.label) + 1
        if is_task:
            number = int(numbered[1]) if numbered else 0 if entry.role == "planner" else 1
        if child in (None, number):
            calls.append(_logged(run, entry, number))
    if child is not None and not calls:
        raise PolyrouteError(
            f"run {run.id} made no call for a child {child}", hint="Leave --child out to see all."
        )
    return Log(run.id, sorted(calls, key=lambda call: call.child))


def _logged(run: Run, entry: Entry, number: int) -> LoggedCall:
    stored = next(run.entries(f"children/{entry.folder}/exchange", Exchange), None) if entry.folder else None
    said, attempt = stored or first_format.exchange(run, entry), entry.attempt
    return LoggedCall(
        child=number,
        label=entry.label,
        model=attempt.model,
        status=attempt.status,
        error=attempt.error,
        seconds=entry.seconds,
        usage=attempt.usage,
        prompt=said.prompt,
        tool_uses=said.tool_uses,
        text=said.text,
    )

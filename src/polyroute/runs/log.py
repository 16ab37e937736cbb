"""`runs log`: what each call was asked, which tools it ran, and what came back."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.processes.supervisor import Exit
from polyroute.runs.answers import Exchange, Started
from polyroute.runs.ledger import Attempt, Entry
from polyroute.runs.store import Record, Run
from polyroute.runtimes import RUNTIMES
from polyroute.runtimes.hermes import home
from polyroute.runtimes.jobs import Job, ToolUse, Usage, only_named
from polyroute.runtimes.keys import dotenv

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
    folder: str
    calls: list[LoggedCall]


def read(run: Run, child: int | None = None) -> Log:
    """The children of `run` keep their numbers. The calls of a brief are numbered by label, as they began."""
    record = run.record()
    unended = list(_unended(run, record))
    every = [(entry, _exchange(run, entry)) for entry in run.entries("calls", Entry)]
    ended = {entry.folder for entry, _ in every}
    every += [each for each in unended if each[0].folder not in ended]
    every.sort(key=lambda each: each[0].started)
    labels, is_task = list(dict.fromkeys(entry.label for entry, _ in every)), record.kind == "run"
    calls = []
    for entry, said in every:
        numbered = _NUMBERED.match(entry.label)
        number = labels.index(entry.label) + 1
        if is_task:
            number = int(numbered[1]) if numbered else 0 if entry.role == "planner" else 1
        if child in (None, number):
            calls.append(_logged(entry, said, number))
    if child is not None and not calls:
        raise PolyrouteError(
            f"run {run.id} made no call for a child {child}", hint="Leave --child out to see all."
        )
    return Log(run.id, record.started_in, sorted(calls, key=lambda call: call.child))


def _exchange(run: Run, entry: Entry) -> Exchange:
    return next(run.entries(f"children/{entry.folder}/exchange", Exchange), Exchange("", (), ""))


def _unended(run: Run, record: Record) -> Iterator[tuple[Entry, Exchange]]:
    """The attempts that are at work, or were when the run was killed, as far as they have come."""
    for folder in (path.parent for path in run.folder.glob("children/*/started.jsonl")):
        for begun in run.entries(f"children/{folder.name}/started", Started):
            output = folder / "stdout"
            printed = output.read_text("utf-8", "replace") if output.exists() else ""
            job = Job(prompt=begun.prompt, cwd=Path(record.started_in))
            reply = RUNTIMES[begun.runtime].runner.so_far(job, Exit("stopped", None, printed, ""))
            if {*begun.keys} - {*os.environ, *dotenv(home.find())}:
                reply = only_named(reply)
            is_live = record.status == "running" and begun.started >= (record.pid_started or 0)
            attempt = Attempt(
                begun.model, None, "running" if is_live else "interrupted", None, None, 0, reply.usage
            )
            seconds = round(
                (output.stat().st_mtime if printed and not is_live else time.time()) - begun.started, 3
            )
            yield (
                Entry(begun.label, begun.role, begun.started, seconds, attempt, folder.name),
                Exchange(begun.prompt, reply.tool_uses, ""),
            )


def _logged(entry: Entry, said: Exchange, number: int) -> LoggedCall:
    attempt = entry.attempt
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

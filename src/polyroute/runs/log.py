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
    record = run.record()
    unended = list(_unended(run, record))  # before the ledger, so that one which ends meanwhile is not missed
    every = [(entry, _exchange(run, entry)) for entry in run.entries("calls", Entry)]
    ended = {entry.folder for entry, _ in every}
    every += [(entry, said) for entry, said in unended if entry.folder not in ended]
    every.sort(key=lambda each: each[0].started)
    labels = list(dict.fromkeys(entry.label for entry, _ in every))
    calls = []
    for entry, said in every:
        # A brief has no children, so its calls are numbered by label, as they began.
        number = _child_of(entry) if record.kind == "run" else labels.index(entry.label) + 1
        if child in (None, number):
            calls.append(_logged(entry, said, number))
    if child is not None and not calls:
        raise PolyrouteError(
            f"run {run.id} made no call for a child {child}", hint="Leave --child out to see all."
        )
    return Log(run.id, record.started_in, sorted(calls, key=lambda call: call.child))


def _child_of(entry: Entry) -> int:
    if numbered := re.match(r"(?:subtask|domain) (\d+)", entry.label):
        return int(numbered[1])
    return 0 if entry.role == "planner" else 1


def _exchange(run: Run, entry: Entry) -> Exchange:
    return next(run.entries(f"children/{entry.folder}/exchange", Exchange), Exchange("", (), ""))


def _unended(run: Run, record: Record) -> Iterator[tuple[Entry, Exchange]]:
    """The attempts that are at work, or were when the run was killed, as far as they have come."""
    for path in run.folder.glob("children/*/started.jsonl"):
        folder, output = path.parent.name, path.with_name("stdout")
        for begun in run.entries(f"children/{folder}/started", Started):
            printed = output.read_text("utf-8", "replace") if output.exists() else ""
            job = Job(prompt=begun.prompt, cwd=Path(record.started_in))
            reply = RUNTIMES[begun.runtime].runner.so_far(job, Exit("stopped", None, printed, ""))
            if {*begun.keys} - {*os.environ, *dotenv(home.find())}:  # a key that is unknown cannot be masked
                reply = only_named(reply)
            is_live = record.status == "running" and begun.started >= (record.pid_started or 0)
            status = "running" if is_live else "interrupted"
            end = output.stat().st_mtime if printed and not is_live else time.time()
            made = Attempt(begun.model, None, status, None, None, 0, reply.usage)
            entry = Entry(begun.label, begun.role, begun.started, round(end - begun.started, 3), made, folder)
            yield entry, Exchange(begun.prompt, reply.tool_uses, "")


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

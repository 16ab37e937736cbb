"""One attempt: a child is started, watched and read, and goes into the ledger."""

import contextlib
import os
import shlex
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.processes.supervisor import Ending, Times
from polyroute.routing.profiles import WRITING_TOOLS
from polyroute.runs import recovery
from polyroute.runs.answers import Call, Exchange, Started, slug
from polyroute.runs.budget import Budget
from polyroute.runs.ledger import Attempt, Entry
from polyroute.runs.meter import AttemptMeter
from polyroute.runs.recovery import Move, Tried
from polyroute.runs.session import Session
from polyroute.runtimes.fences import TO_ALLOW_CHANGES, lost_write
from polyroute.runtimes.jobs import Job, Reply, Write, may_have_written
from polyroute.runtimes.keys import secret_names


def attempt(session: Session, budget: Budget, call: Call, job: Job, move: Move) -> Tried:
    """A fault of this one child, its folder included, is its own failure, and costs no sibling."""
    folder, meter = None, AttemptMeter(session, budget, call, job.model)
    try:
        if not meter.admits(_size(job)):
            reply = _stopped(session, budget, Reply(status="cancelled"))
            return Tried(move, reply, reply.error, out_of_budget=reply.status == "refused")
        started = time.time()
        session.runner(call.runtime).check(job)
        children = session.run.folder / "children"
        children.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{slug(call.label)}-", dir=children))
        keys = tuple(sorted(secret_names(os.environ) | session.key_variables))
        begun = Started(call.label, call.role, started, call.runtime, job.model.model, job.prompt, keys)
        session.run.append(f"children/{folder.name}/started", begun)
        with _with_own_temp(replace(job, has_budget=budget.is_set)) as fenced:
            reply, halted = _run(session, budget, meter, call, fenced, folder)
    except PolyrouteError as error:
        reply = Reply(status="refused", error=f"{error.message}. {error.hint}".strip())
        return Tried(move, reply, reply.error)
    except OSError as error:
        reply = Reply(status="failed", error=f"{error.filename or folder}: {error.strerror or error}")
        return Tried(move, reply, reply.error)
    finally:
        meter.close()
    fault = recovery.fault_in(reply, call)
    made = Attempt(
        reply.model or job.model.model,
        job.model.provider,
        "malformed" if fault and reply.status == "ok" else reply.status,
        fault,
        reply.session_id,
        reply.tool_calls,
        reply.usage,
    )
    session.record(Entry(call.label, call.role, started, round(time.time() - started, 3), made, folder.name))
    session.run.append(f"children/{folder.name}/exchange", Exchange(job.prompt, reply.tool_uses, reply.text))
    with session.run.writing(folder):
        (folder / "started.jsonl").unlink(missing_ok=True)
    return Tried(move, reply, fault, made, folder.name, halted)


def _size(job: Job) -> int:
    """The most bytes that its first request adds to what every request has."""
    size = len((job.instructions + job.prompt).encode("utf-8", "replace"))
    if job.continues:
        earlier = job.continues / "stdin", job.continues / "stdout"
        size += sum(each.stat().st_size for each in earlier if each.exists())
    return size


@contextlib.contextmanager
def _with_own_temp(job: Job) -> Iterator[Job]:
    """It is not in the run's folder, whose path is too long for a socket."""
    if not (job.fence.is_closed and job.limits.writes):
        yield job
        return
    with tempfile.TemporaryDirectory(prefix="child-", ignore_cleanup_errors=True) as temp:
        yield replace(job, fence=replace(job.fence, temp=os.path.realpath(temp)))


def _refused_writes(job: Job, reply: Reply) -> Iterator[str]:
    """What a confined child meant to write, and the user will not find."""
    if not job.fence.temp:
        return
    for use in reply.tool_uses:
        if may_have_written(use.command) and (line := lost_write(use.command, use.output)):
            yield job.fence.refusal(one_line(line, 160))
    if not job.fence.may_change:
        for file in Path(job.fence.temp).glob("*"):
            if file.is_file() and f"/{file.name}" in reply.text:
                yield f"it saved {file.name} in a temporary folder, which is gone: {TO_ALLOW_CHANGES}"


def _run(
    session: Session, budget: Budget, meter: AttemptMeter, call: Call, job: Job, folder: Path
) -> tuple[Reply, bool]:
    """The reply, and whether the budget ended it."""
    runner, limits = session.runner(call.runtime), session.settings.delegation
    times = Times(limits.startup_timeout_seconds, call.timeout, limits.idle_timeout_seconds)
    ceiling = job.limits if job.fence.may_change else job.limits.without(WRITING_TOOLS)
    env = {"POLYROUTE_DEPTH": str(call.depth), "POLYROUTE_CEILING": msgspec.json.encode(ceiling).decode()}
    env |= job.fence.environment | _for_its_shell(job, call.runtime, folder)
    session.report(call.label, "running", str(job.model))
    launch = runner.launch(job, folder, meter)
    # Where a runtime cannot ask before each write, the whole turn is one, unless it may change nothing.
    as_one_write = not runner.asks_guard and job.limits.writes and job.fence.may_change
    if job.guard and as_one_write and (refusal := job.guard.before_write(Write("turn"))):
        raise PolyrouteError(refusal)
    reply = None
    try:
        exit = session.supervisor.run(launch, folder, times, lambda: session.stopped() or meter.halted, env)
        reply = runner.read(job, folder, exit)
    finally:
        if job.guard:
            job.guard.after_turn(reply if as_one_write else None)
    reply = meter.settled(replace(reply, blocked=(*reply.blocked, *_refused_writes(job, reply))))
    if reply.status == "ok":  # an answer that came before the end still counts
        return reply, False
    if why := _too_long(exit.ending, times):
        return replace(reply, status="timeout", text="", error=f"timeout: {why}"), False
    if exit.ending == "stopped" or session.stopped():
        return _stopped(session, budget, reply), not session.stopped()
    return reply, False


def _for_its_shell(job: Job, runtime: str, folder: Path) -> dict[str, str]:
    """A login shell resets PATH, and then reads `BASH_ENV`. Hermes is Python, and must not get them."""
    if not job.env or os.name == "nt":
        return dict(job.env)
    lines = [f". {shlex.quote(os.environ['BASH_ENV'])}"] if os.environ.get("BASH_ENV") else []
    lines += [f"export {name}={shlex.quote(value)}" for name, value in job.env.items() if name != "PATH"]
    lines += [f'export PATH={shlex.quote(job.env["PATH"])}:"$PATH"', "unset BASH_ENV", ""]
    script = folder / "environment.sh"
    script.write_bytes(os.fsencode("\n".join(lines)))
    env = {"BASH_ENV": str(script)}
    return env if runtime == "hermes" else {**env, **job.env}


def _too_long(ending: Ending, times: Times) -> str | None:
    return {
        "startup": f"it did not start within {times.startup:g} s",
        "deadline": f"it passed its deadline of {times.deadline:g} s",
        "idle": f"it was silent for {times.idle:g} s",
    }.get(ending)


def _stopped(session: Session, budget: Budget, reply: Reply) -> Reply:
    if session.stopped():
        return replace(reply, status="cancelled", text="", error="cancelled")
    return replace(reply, status="refused", text="", error=budget.spent() or "the budget is spent")

"""One model call, with its retries, follow-ups, fallbacks, budget and usage."""

import hashlib
import json
import re
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.processes.supervisor import Times
from polyroute.runs.ledger import Attempt, Entry
from polyroute.runs.session import Session
from polyroute.runtimes import RUNTIMES
from polyroute.runtimes.jobs import Job, Reply
from polyroute.settings import Candidate

RunStatus = Literal["ok", "partial", "failed", "cancelled"]
T = TypeVar("T")
R = TypeVar("R")

_RESTARTS = 3
_UNANSWERED: dict[str, RunStatus] = {"timeout": "partial", "cancelled": "cancelled"}
_LOGIN_FAULT = re.compile(
    r"\b40[123]\b|api.?key|credential|unauthori[sz]ed|log(ged)? ?in|(unknown|no \w+) provider", re.IGNORECASE
)


class Call(Struct, frozen=True, kw_only=True):
    label: str
    role: str
    runtime: str = "hermes"
    job: Job
    candidates: Sequence[Candidate]
    timeout: float
    depth: int
    """The child's own depth."""
    retries: int = 1
    persistent: bool = False
    """Retry and fall back after any failure. Otherwise only a timeout is retried, and is final."""
    complaint: Callable[[Reply], str | None] = lambda reply: None
    """What is wrong with an answer, in words for the model that wrote it."""


class Answer(Struct, frozen=True, kw_only=True):
    status: RunStatus
    text: str = ""
    cut_off: bool = False
    error: str | None = None
    hint: str | None = None
    refused: bool = False
    attempts: tuple[Attempt, ...] = ()
    denied: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    missing_tools: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class _Meter:
    """Watches one attempt for the progress display and the budget."""

    def __init__(self, session: Session, label: str) -> None:
        self._session, self._label = session, label
        self.spent = 0

    def activity(self, text: str) -> None:
        self._session.report(self._label, "working", text)

    def tokens(self, total: int) -> None:
        self.spent = total


class Calls:
    """Makes a run's calls: never more at once than the cap, and each finished one only once."""

    def __init__(
        self, session: Session, at_once: int, max_tokens: int | None = None, *, verbose: bool = False
    ) -> None:
        self.session = session
        self.at_once = at_once
        self._slots = threading.Semaphore(at_once)
        self._max_tokens = max_tokens
        self._verbose = verbose
        self._meters: list[_Meter] = []

    def ledger(self) -> list[Entry]:
        """Every attempt of the run, those from before a resume too."""
        return [msgspec.convert(entry, Entry) for entry in self.session.run.entries("calls")]

    def over_budget(self) -> bool:
        return bool(self._max_tokens and sum(meter.spent for meter in self._meters) >= self._max_tokens)

    def each(self, work: Callable[[T], R], items: Sequence[T], threads: int | None = None) -> list[R]:
        """`work` on all items side by side, with the results in order."""
        with ThreadPoolExecutor(threads or self.at_once) as pool:
            futures = [pool.submit(work, item) for item in items]
            try:
                for future in futures:
                    while wait([future], timeout=0.2).not_done:
                        continue  # an endless wait would keep signal handlers from running on Windows
                    future.result()
            except BaseException:
                self.session.abort()
                raise
        return [future.result() for future in futures]

    def ask(self, call: Call) -> Answer:
        identity = json.dumps([call.label, call.job.prompt]).encode()
        key = f"{_slug(call.label)}-{hashlib.sha256(identity).hexdigest()[:16]}"
        if stored := self.session.run.step(key):
            self.session.report(call.label, "ok", "reused")
            return msgspec.convert(stored, Answer)
        answer = self._persist(call)
        if answer.status == "ok":
            self.session.run.save_step(key, msgspec.to_builtins(answer))
        self.session.report(call.label, answer.status, answer.error or "")
        return answer

    def _persist(self, call: Call) -> Answer:
        candidates = list(call.candidates)
        job = replace(call.job, model=candidates.pop(0))
        retries, follow_ups = call.retries, max(call.retries, 1) if call.persistent else 1
        restarts = _RESTARTS
        attempts: list[Attempt] = []
        warnings: list[str] = []
        best: Answer | None = None
        while True:
            reply, attempt = self._attempt(call, job)
            answer = _judged(reply, call)
            if self._verbose:
                self.session.report(call.label, "debug", f"prompt:\n{job.prompt}\n\nreply:\n{reply.text}\n")
            if attempt:
                attempts.append(self._record(attempt, answer))
            warnings += reply.warnings
            if reply.model and job.model.model and reply.model != job.model.model:
                warnings.append(f"{job.model.model} was asked for, and {reply.model} answered")
            best = best if best and best.text and not answer.text and answer.status != "cancelled" else answer
            fault = answer.error if reply.status in ("ok", "cut_off", "empty") else None
            if not answer.error or not attempt or reply.status in ("cancelled", "refused"):
                break
            if reply.edited:
                warnings.append(f"{call.label} was not run again, because it may have changed files")
                break
            if fault and follow_ups:
                follow_ups -= 1
                job = replace(job, prompt=_follow_up(call.job.prompt, reply.text, fault))
            elif reply.collided and restarts:
                restarts -= 1
            elif reply.sandbox_fault and job.may_write:
                warnings.append(f"the writable sandbox failed ({answer.error}), so it ran read-only")
                job = replace(job, may_write=False)
            elif not fault and retries and (call.persistent or reply.status == "timeout"):
                retries -= 1
            elif candidates and (call.persistent or reply.status in ("failed", "empty")):
                warnings.append(f"{job.model} failed ({answer.error}), so {candidates[0]} was tried")
                job = replace(job, model=candidates.pop(0), prompt=call.job.prompt)
                if call.persistent:
                    retries = follow_ups = 0
            else:
                break
            self.session.report(call.label, "retrying", answer.error)
        if call.persistent and best.error and best.status == "partial":
            best = replace(best, status="failed")
        if best.status == "ok" and (
            best.denied or best.blocked or best.cut_off or job.may_write != call.job.may_write
        ):
            best = replace(best, status="partial")
        return replace(best, attempts=tuple(attempts), warnings=tuple(dict.fromkeys(warnings)))

    def _attempt(self, call: Call, job: Job) -> tuple[Reply, Entry | None]:
        session = self.session
        runner = session.runner(call.runtime)
        with self._slots:
            if session.stopped() or self.over_budget():
                return self._stopped(Reply(status="cancelled")), None
            try:
                runner.check(job)
            except PolyrouteError as error:
                return Reply(status="refused", error=f"{error.message}. {error.hint}"), None
            session.report(call.label, "running", str(job.model))
            meter = _Meter(session, call.label)
            self._meters.append(meter)
            (children := session.run.folder / "children").mkdir(exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=f"{_slug(call.label)}-", dir=children))
            limits = session.settings.delegation
            times = Times(limits.startup_timeout_seconds, call.timeout, limits.idle_timeout_seconds)
            env = {
                "POLYROUTE_DEPTH": str(call.depth),
                "POLYROUTE_CEILING": msgspec.json.encode(job.limits).decode(),
            }
            started = time.time()
            exit = session.supervisor.run(
                runner.launch(job, folder, meter),
                folder,
                times,
                lambda: session.stopped() or self.over_budget(),
                env,
            )
            reply = runner.read(job, folder, exit)
            meter.tokens(reply.usage.tokens)
        too_long = {
            "startup": f"it did not start within {times.startup:g} s",
            "deadline": f"it passed its deadline of {times.deadline:g} s",
            "idle": f"it was silent for {times.idle:g} s",
        }
        if reply.status != "ok":  # an answer that came before the end still counts
            if exit.ending in too_long:
                reply = replace(reply, status="timeout", text="", error=f"timeout: {too_long[exit.ending]}")
            elif exit.ending == "stopped" or session.stopped():
                reply = self._stopped(reply)
        attempt = Attempt(
            reply.model or job.model.model,
            job.model.provider,
            reply.status,
            reply.error,
            reply.session_id,
            reply.tool_calls,
            reply.usage,
        )
        return reply, Entry(call.label, call.role, started, round(time.time() - started, 3), attempt)

    def _stopped(self, reply: Reply) -> Reply:
        if self.session.stopped():
            return replace(reply, status="cancelled", text="", error="cancelled")
        return replace(
            reply, status="refused", text="", error=f"the budget of {self._max_tokens:,} tokens is spent"
        )

    def _record(self, entry: Entry, answer: Answer) -> Attempt:
        status = "malformed" if answer.error and entry.attempt.status == "ok" else entry.attempt.status
        attempt = replace(entry.attempt, status=status, error=answer.error)
        self.session.run.append("calls", msgspec.to_builtins(replace(entry, attempt=attempt)))
        return attempt


def _judged(reply: Reply, call: Call) -> Answer:
    status: RunStatus
    error = reply.error and one_line(reply.error, 600)
    if reply.status in ("ok", "cut_off") and reply.text:
        error = call.complaint(reply)
        status = "partial" if error else "ok"
    elif reply.status in ("ok", "cut_off", "empty"):
        status, error = "failed", "the answer was empty"
    else:
        status = _UNANSWERED.get(reply.status, "failed")
    login = reply.status == "failed" and _LOGIN_FAULT.search(error or "")
    return Answer(
        status=status,
        text=reply.text,
        cut_off=reply.status == "cut_off",
        error=error,
        hint=RUNTIMES[call.runtime].runner.LOGIN_HINT if login else None,
        refused=reply.status == "refused",
        denied=reply.denied,
        blocked=reply.blocked,
        missing_tools=reply.missing_tools,
    )


def _follow_up(prompt: str, previous: str, fault: str) -> str:
    shown = f"Your previous answer:\n{previous}\n\n" if previous else ""
    return f"{prompt}\n\n{shown}That could not be used: {fault}. Answer again, in the form asked for."


def _slug(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", label)[:40]

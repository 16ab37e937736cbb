"""A run's model calls: never more at once than the cap, and each finished one only once."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar
from urllib.parse import quote

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.runs import recovery
from polyroute.runs.answers import Answer, Call, Carried, slug
from polyroute.runs.attempts import attempt
from polyroute.runs.budget import Budget
from polyroute.runs.recovery import Move, Tried
from polyroute.runs.session import Session
from polyroute.runtimes import RUNTIMES
from polyroute.runtimes.fences import Fence
from polyroute.runtimes.jobs import Job, Reply
from polyroute.settings import Candidate

T = TypeVar("T")
R = TypeVar("R")


class Calls:
    def __init__(
        self, session: Session, at_once: int, budget: Budget | None = None, *, verbose: bool = False
    ) -> None:
        self.session = session
        self.at_once = at_once
        self.budget = budget or Budget()
        self._slots = threading.Semaphore(at_once)
        self._verbose = verbose
        self._closed: dict[tuple[str, str], str] = {}
        """For each model whose provider will serve no more requests, why."""

    def check_budget(self, runtime: str, models: Iterable[Candidate], *, has_tools: bool) -> None:
        """Refuse a budget that cannot be counted. A child without tools makes only one request."""
        if self.budget.is_set and has_tools and not self.session.runner(runtime).meters:
            which = "`hermes chat`" if runtime == "hermes" else RUNTIMES[runtime].title
            way = "Run `polyroute doctor`" if runtime == "hermes" else "Add `--runtime hermes`"
            raise PolyrouteError(
                f"the budget cannot be held, because {which} reports tokens only once a child has ended",
                hint=f"{way}, or leave the budget out.",
            )
        for model in models:
            if self.budget.max_cost and not self.session.price(runtime, model):
                raise PolyrouteError(
                    f"max_cost cannot be held, because the price of {model} is unknown",
                    hint=f'Add `prices: {{"{model}": {{input: 3, output: 15}}}}` to the settings, in dollars '
                    "a million tokens, or use max_tokens.",
                )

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
        """The stored answer if it was `ok`, and otherwise a new one. Earlier text is never lost to none."""
        earlier = self.stored(call)
        if earlier and earlier.status == "ok":
            self._report_end(call, "ok", "reused")
            return earlier
        answer = self.make(call)
        if answer.text:
            self.session.run.write(_step_file(call), answer)
        elif earlier:
            note = f"{call.label} was tried again in vain ({answer.error}), so its earlier answer stands"
            status = "cancelled" if answer.status == "cancelled" else earlier.status
            answer = replace(earlier, status=status, warnings=(*earlier.warnings, note))
        return answer

    def stored(self, call: Call) -> Answer | None:
        """What an earlier start of this run got for the call, finished or not."""
        return self.session.run.load(_step_file(call), Answer) or self.carried(call)

    def carried(self, call: Call) -> Answer | None:
        """What a migration left for the call's label. From here on it is an ordinary step."""
        run, name = self.session.run, f"carried/{quote(call.label)}.json"
        carried = run.load(name, Carried)
        if not carried:
            return None
        later = self.session.ledger[carried.since :]
        if any(entry.label in carried.until and entry.attempt.status == "ok" for entry in later):
            return None
        run.write(_step_file(call), carried.answer)
        if not run.unwritten:
            (run.folder / name).unlink(missing_ok=True)
        return carried.answer

    def make(self, call: Call) -> Answer:
        """Ask anew, with the call's recovery, and store no step."""
        tried: list[Tried] = []
        move, job = Move(), call.job
        while move.kind != "stop":
            if tried:
                self.session.report(call.label, "retrying", tried[-1].error or "")
            job = self._job(call, move, job, tried)
            with self._slots:
                tried.append(self._attempt(call, job, move))
            if self._verbose:
                shown = f"prompt:\n{job.prompt}\n\nreply:\n{tried[-1].reply.text}\n"
                self.session.report(call.label, "debug", shown)
            move = recovery.next_move(call, tried)
        answer = recovery.conclusion(call, tried, move, RUNTIMES[call.runtime].runner.LOGIN_HINT)
        self._report_end(call, answer.status, answer.error or "")
        return answer

    def _attempt(self, call: Call, job: Job, move: Move) -> Tried:
        """By model, since a provider may still serve its free ones, and an alias has its own key."""
        route = call.runtime, str(job.model)
        if why := self._closed.get(route):
            return Tried(move, Reply(status="failed", error=why), why)
        tried = attempt(self.session, self.budget, call, job, move)
        if cause := recovery.lasting_refusal(tried.reply.error):
            self._closed[route] = f"{job.model} {cause} ({tried.error})"
        return tried

    def _report_end(self, call: Call, status: str, detail: str) -> None:
        if call.reports_end:
            self.session.report(call.label, status, detail)

    def _job(self, call: Call, move: Move, before: Job, tried: Sequence[Tried]) -> Job:
        job = call.job if move.kind == "fallback" else before
        fence = Fence(may_change=False) if move.read_only else job.fence
        job = replace(job, model=call.candidates[move.candidate], fence=fence)
        if move.kind != "follow_up":
            return job
        last = tried[-1]
        again = f"That could not be used: {last.error}. Answer again, in the form asked for."
        if last.reply.text:
            return replace(job, prompt=again, continues=self.session.run.folder / "children" / last.folder)
        return replace(job, prompt=f"{call.job.prompt}\n\n{again}", continues=call.job.continues)


def _step_file(call: Call) -> str:
    identity = json.dumps([call.label, call.basis or call.job.prompt]).encode()
    return f"steps/{slug(call.label)}-{hashlib.sha256(identity).hexdigest()[:20]}.json"

"""A child's go at its task, in its place: round after round, for as long as `judging` names a next one."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import inputs, judging, prompts, structured
from polyroute.delegate.cache import Cache
from polyroute.delegate.children import Child, Children
from polyroute.delegate.outcome import Outcome, Review, unique
from polyroute.delegate.places import Place
from polyroute.delegate.proving import Proving
from polyroute.delegate.rounds import Life, Round, RoundKind, RoundWork, Terms
from polyroute.delegate.tree.git import GitFailure
from polyroute.formats.text import one_line
from polyroute.runs.answers import Answer, Call
from polyroute.runtimes.jobs import NEXT_MESSAGE, YOUR_ANSWER, Reply

if TYPE_CHECKING:
    from polyroute.delegate.asking import Questionnaire


class Said(Struct, frozen=True):
    answer: Answer
    leaves: tuple[Outcome, ...] = ()
    gaps: tuple[str, ...] = ()


class Assignment(Struct, frozen=True):
    children: Children
    child: Child
    place: Place
    life: Life
    lead: Callable[["Assignment", Child], Said]
    """Runs the leaves that an orchestrator has asked for, and has it sum them up."""
    questions: "Questionnaire | None" = None

    def do(self, reply: str = "") -> None:
        rounds, session = self.life.rounds, self.children.calls.session
        cache = Cache(session.machine, self.child, self.life, self._calls_for_cache)
        first = len(rounds)
        step: judging.NextStep | None
        if reply:
            step = "reply"
        elif self._took_from(cache):
            return
        elif inputs.have_changed(judging.standing(rounds).inputs):
            step = "task"
        else:
            step = judging.first_step(rounds, self.child)
        while step and not session.stopped():
            if step == "review":
                self._review()
            elif step == "check":
                if not self._check():
                    break
            else:
                self._round(step, reply if step == "reply" else "")
            step = judging.next_step(rounds, self.child)
        if rounds[first:]:
            cache.keep(rounds[first:], is_ok=self._is_ok())

    def prompt(self) -> tuple[str, str | None]:
        """The task as the child reads it, and a warning about a file that should have been in it."""
        if self.questions:
            return self.questions.prompt(), None
        child, task = self.child, self.child.task
        text = note = None
        if child.may_read and len(task.paths) == 1:
            file = self.place.workspace.folder / os.path.expanduser(self.place.own(task.paths[0]))
            if file.is_file():
                text, note = inputs.text_of(file, is_code=task.task_type == "code")
        check = child.command.text if child.command else ""
        prompt = prompts.for_task(child.whole, child.part, check=check, file_text=text)
        # The check stays as it is: it is the very command that will run.
        around_check = prompt.split(check) if check else [prompt]
        return check.join(map(self.place.own, around_check)), note

    def ask(self, call: Call) -> Answer:
        calls, space = self.children.calls, self.place.workspace
        fence = replace(call.job.fence, apart=space.apart)
        call = replace(call, job=replace(call.job, guard=self.place.guard, fence=fence, env=space.env))
        return calls.carried(call) or calls.make(call)

    def _round(self, kind: RoundKind, order: str) -> None:
        life, earlier = self.life, list(self.life.rounds)
        now = judging.standing(earlier)
        stays_up = now.escalated and (kind != "task" or not self._is_ok())
        escalated = kind == "escalation" or stays_up
        worker = (self.child.stronger if escalated else None) or self.child
        before = now.work if now.work and kind != "escalation" else RoundWork()
        self.place.hold(before.commit, self.child.leeway)
        start, changed = self.place.begin()
        digests = self._digests() if kind == "task" else now.inputs
        round = life.begin(
            kind, started=time.time(), start=start, order=order, escalated=escalated, inputs=digests
        )
        if self.questions:
            self.questions.go_on_from(now.answers if digests == now.inputs else (), kind)

        note = None
        if kind == "summary":
            said = self.lead(self, worker)
        elif kind in ("task", "escalation"):
            prompt, note = (self.questions.prompt(only_open=True), None) if self.questions else self.prompt()
            said = Said(self.ask(self._opening(worker, kind, prompt, changed, earlier)))
        else:
            said = Said(self.ask(self._next_turn(worker, kind, order, earlier)))
        if kind == "escalation" and said.answer.text:
            why, model = judging.shortfall(now, worker.task), worker.decision.candidates[0]
            note = f"{self.child.label} {why}, and was done again on {model}"
        self._store(self._record(round, worker, said, note), before)

    def _record(self, round: Round, worker: Child, said: Said, note: str | None) -> Round:
        answer, splits = _as_request(said.answer, worker, round.kind)
        if self.questions:
            answer = self.questions.settled(answer)
        warnings = unique([*answer.warnings, note, self._unavailable(worker, answer)])
        return self.life.add(
            round,
            terms=self._terms(worker),
            answer=replace(answer, warnings=warnings),
            answers=self.questions.answers if self.questions else (),
            splits=splits,
            leaves=said.leaves,
            gaps=said.gaps,
            data=None if splits else self._data(answer, round.kind),
        )

    def _store(self, round: Round, before: RoundWork) -> None:
        task = self.child.task
        with self.place.stored(round, self.life.orders(task)) as work:
            if not work:
                return
            if task.worktree and round.kind == "reply":  # what an earlier worktree dropped is still missing
                work = replace(work, gaps=unique([*before.gaps, *work.gaps]))
            if work.moved:  # what it did to its own inputs is no reason to do it again
                self.life.add(round, work=work, inputs=self._digests())
            else:
                self.life.add(round, work=work)

    def _opening(
        self, worker: Child, kind: RoundKind, prompt: str, changed: tuple[str, ...], earlier: list[Round]
    ) -> Call:
        """What a budget stopped midway goes on from there, so that each resume gets further."""
        answers = (each.answer for each in reversed(earlier))
        tried = next((each for each in answers if each and each.attempts), None)
        if kind == "task" and tried and tried.out_of_budget and tried.folder and not tried.text:
            call = self._in_conversation(worker, tried.attempts[-1].model, tried.folder, prompts.GO_ON)
        else:
            now = judging.standing(earlier)
            check = now.check if kind == "task" or changed else None
            call = self._call(worker, prompts.after_earlier_try(prompt, check, now.review, changed))
        return replace(call, label=self.child.label, reports_end=False) if kind == "task" else call

    def _next_turn(self, worker: Child, kind: RoundKind, order: str, earlier: list[Round]) -> Call:
        """Once a child has given its data, it may answer a question about that in prose."""
        now = judging.standing(earlier)
        said = judging.answer_of(judging.last_said(earlier) or earlier[-1])
        prompt = self.place.own(order)
        if kind == "repair" and now.check:
            prompt = prompts.after_failed_check(now.check)
        elif kind == "revision" and now.review:
            prompt = prompts.after_rejection(now.review.findings)
        if not said.folder:  # it came from the cache
            prompt = self.prompt()[0] + YOUR_ANSWER + said.text + NEXT_MESSAGE + prompt
        call = self._in_conversation(worker, said.model, said.folder, prompt)

        def complaint(reply: Reply) -> str | None:
            is_prose = kind == "reply" and now.data is not None and structured.data_in(reply.text) is None
            return None if is_prose else call.complaint(reply)

        return replace(call, label=f"{worker.label} {kind}", complaint=complaint)

    def _call(self, worker: Child, prompt: str) -> Call:
        call = self.children.call(worker, prompt, self.place.workspace.folder, splits=worker.may_split)
        return self.questions.put(call) if self.questions and worker.task.ask else call

    def _in_conversation(self, worker: Child, model: str | None, conversation: str, prompt: str) -> Call:
        """And so on the same model."""
        call = self._call(worker, prompt)
        first = call.candidates[0]
        same = (each for each in call.candidates if each.model == model)
        candidate = next(same, replace(first, model=model or first.model))
        earlier = self.children.calls.session.run.folder / "children" / conversation
        job = replace(call.job, continues=earlier if conversation else None)
        return replace(call, job=job, candidates=[candidate])

    def _check(self) -> bool:
        """Gives whether it came to a result. A fault of the disk costs no answer."""
        child, session, now = self.child, self.children.calls.session, judging.standing(self.life.rounds)
        assert child.command and now.work
        session.report(child.label, "working", f"check: {child.command.text}")
        try:
            with self.place.suspected():
                result = Proving(session, child, self.place, now.work.commit).result()
        except (OSError, GitFailure) as error:
            self.life.add(now, work=replace(now.work, warnings=(*now.work.warnings, f"its check: {error}")))
            return False
        if session.stopped():
            return False
        self.life.add(now, check=result)
        return True

    def _review(self) -> None:
        child, rounds, now = self.child, self.life.rounds, judging.standing(self.life.rounds)
        assert child.reviewer and now.work
        self.place.hold(now.work.commit, child.leeway)
        orders = "\n\n".join(filter(None, [self.prompt()[0], *(each.order for each in rounds)]))
        patch = self.place.patch(now.work.commit)
        prompt = prompts.for_reviewer(orders, judging.answer_of(now).text, patch, now.check)
        answer = self.children.calls.make(self._call(child.reviewer, prompt))
        if answer.status == "ok" and not prompts.why_blocked(answer.text):
            data = structured.data_in(answer.text)
            review = Review(data["verdict"], tuple(data.get("findings", ())), answer.model)
        else:
            review = Review(None, (answer.error or one_line(answer.text),), answer.model)
        self.life.add(now, review=review, review_attempts=(*now.review_attempts, *answer.attempts))

    def _is_ok(self) -> bool:
        return judging.verdict(self.life.rounds, self.child.task).status == "ok"

    def _data(self, answer: Answer, kind: RoundKind) -> object:
        if not self.child.task.wants_json or answer.error or prompts.why_blocked(answer.text):
            return None
        data = structured.data_in(answer.text)
        return judging.standing(self.life.rounds).data if data is None and kind == "reply" else data

    def _digests(self) -> dict[str, str]:
        """A worktree starts from the state that the run found, whatever becomes of the user's files."""
        task = self.child.task
        return {} if task.worktree else inputs.digests(self.children.router.cwd, task.paths)

    def _terms(self, worker: Child) -> Terms:
        trimmed = worker.trimmed if worker.asked or not worker.caller.shares_tools else ()
        warnings = unique([*self.child.warnings, *worker.warnings])
        return Terms(worker.decision, worker.granted.tools, trimmed, warnings, self.child.check_before)

    def _unavailable(self, worker: Child, answer: Answer) -> str | None:
        toolsets, missing = self.children.inventory(worker).toolsets, set(answer.missing_tools)
        granted = {name: {*toolsets.get(name, [name])} & {*worker.granted.tools} for name in worker.asked}
        names = [name for name, members in granted.items() if members and members <= missing]
        return f"not available here: {', '.join(names)}" if names else None

    def _calls_for_cache(self) -> list[Call]:
        prompt = self.prompt()[0]
        return [self._call(each, prompt) for each in (self.child, self.child.stronger) if each]

    def _took_from(self, cache: Cache) -> bool:
        """The answers to questions are checked again, since a later release may check more."""
        hit, questions = cache.load(), self.questions
        if not hit or (questions and questions.complaint(Reply(status="ok", text=hit.text))):
            return False
        answer = Answer(status="ok", text=hit.text, model=hit.model)
        answer = questions.settled(answer) if questions else answer
        self.life.begin(
            "task",
            inputs=self._digests(),
            cached=True,
            cache_key=cache.key,
            escalated=hit.escalated,
            answer=answer,
            terms=self._terms(self.child),
            data=self._data(answer, "task"),
            answers=questions.answers if questions else (),
            work=RoundWork(),
        )
        return True


def _as_request(answer: Answer, worker: Child, kind: RoundKind) -> tuple[Answer, bool]:
    """The answer, and whether it is a request for leaves that can be carried out."""
    may_ask = worker.decision.kind == "orchestrator" and kind != "summary"
    if not (may_ask and prompts.asks_for_leaves(answer.text)):
        return answer, False
    if worker.may_split and not answer.error:
        return answer, True
    error = answer.error or "it asked for subtasks, which the depth cap does not allow"
    return replace(answer, status="failed", text="", error=error), False

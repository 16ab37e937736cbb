"""Carries out a decision: all its children side by side, each only if it has not been done."""

import contextlib
import threading
from typing import TYPE_CHECKING

from msgspec.structs import replace

from polyroute.delegate import changes, inputs, judging
from polyroute.delegate.assignment import Assignment
from polyroute.delegate.children import Child, Children
from polyroute.delegate.leaves import Leaves
from polyroute.delegate.outcome import Outcome, combined, unique
from polyroute.delegate.places.shared import clashes
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.rounds import Life, RoundWork
from polyroute.delegate.sites import Sites
from polyroute.errors import PolyrouteError
from polyroute.routing import orders
from polyroute.routing.decision import Routed
from polyroute.routing.profiles import intersect
from polyroute.routing.task import Task, as_child
from polyroute.runs.answers import Answer
from polyroute.runs.ledger import total
from polyroute.runs.watching import Tally

if TYPE_CHECKING:
    from polyroute.delegate.asking import Questionnaire

_SHORT_DIFF, _MOST_DIFFS = 6000, 10


class Delegation:
    """Checks every child on construction, so that a refusal comes before any model call."""

    def __init__(self, children: Children, routed: Routed, request: DelegateRequest) -> None:
        self._children, self._decision, self._reply = children, routed.decision, request.reply
        self._session = children.calls.session
        self._leaves = Leaves(children)
        self._listed = dict(enumerate(_listed(routed, request), start=1))
        self._stored = changes.delegated(self._session.run, request)
        changes.tidy(self._stored)
        self._lives = {number: Life(self._session.run, str(number)) for number in self._listed}
        self._due = {number: self._prepared(number) for number in self._listed if self._is_due(number)}
        self._sites = Sites(self._session, children.router.cwd, list(self._due.values()))
        self._tally, self._lock = Tally("children", len(self._listed)), threading.Lock()

    def run(self) -> Outcome:
        if len(self._due) > 1:
            self._session.watcher.tally(self._tally)
        self._sites.check_beforehand()
        outcomes = self._with_diffs(self._children.calls.each(self._outcome, list(self._listed)))
        self._note_siblings_changes()
        whole, ledger = outcomes[0], self._session.ledger
        if self._decision.children:
            keys, cwd = {str(number): str(number) for number in self._listed}, self._children.router.cwd
            titles = [child.title for child in self._listed.values()]
            whole = combined(self._decision, titles, outcomes, clashes(self._sites.watch.edits, keys, cwd))
        elif (
            ledger and all(entry.attempt.status == "refused" for entry in ledger) and not whole.out_of_budget
        ):
            raise PolyrouteError(
                whole.error or "refused", hint="No model was called. Try `polyroute doctor`."
            )
        if self._session.stopped() and whole.status != "ok":
            whole = replace(whole, status="cancelled")
        return replace(whole, warnings=unique([*self._sites.warnings(outcomes), *whole.warnings]))

    def _with_diffs(self, outcomes: list[Outcome]) -> list[Outcome]:
        """So that an agent can read and apply a small change without another turn."""
        changed = [number for number, each in enumerate(outcomes, start=1) if each.files_changed]
        if not 0 < len(changed) <= _MOST_DIFFS:
            return outcomes
        with contextlib.suppress(PolyrouteError, OSError):  # `runs diff` then says what is wrong
            for each in changes.diff_of(self._stored, changed).children:
                if 0 < len(each.patch) <= _SHORT_DIFF:
                    text = each.patch.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
                    outcomes[each.child - 1] = replace(outcomes[each.child - 1], diff=text)
        return outcomes

    def _is_due(self, number: int) -> bool:
        if self._reply:
            return number == self._reply.child
        rounds = self._lives[number].rounds
        is_ok = judging.verdict(rounds, self._listed[number].task).status == "ok"
        return not is_ok or inputs.have_changed(judging.standing(rounds).inputs)

    def _prepared(self, number: int) -> Child:
        child, rounds = self._listed[number], self._lives[number].rounds
        if not self._reply:
            return self._children.prepare(child)
        said = judging.last_said(rounds)
        if not (said and said.terms and (said.cached or judging.answer_of(said).folder)):
            raise PolyrouteError(
                f"{child.label} has no conversation to go on with: it gave no answer",
                hint="Resume the run, or start a new one.",
            )
        if child.task.ask and inputs.have_changed(said.inputs):
            raise PolyrouteError(
                f"{child.task.paths[0]} has changed since it was asked",
                hint="Run `polyroute runs resume` first.",
            )
        replies, cues = [*(each.order for each in rounds), self._reply.text], self._session.settings.cues
        is_open = child.task.write_allowed is None and not child.task.ask
        ordered = [is_open and orders.changes_files(text, cues, after_reading=True) for text in replies]
        decision = replace(said.terms.decision, may_change=child.decision.may_change or any(ordered))
        child = self._children.prepare(
            replace(child, decision=decision, task=replace(child.task, escalate=None))
        )
        if not child.limits:
            raise PolyrouteError(f"{child.label} ran on the parent's lane", hint="Do this yourself.")
        tools = tuple(sorted(intersect({*child.limits.tools}, {*said.terms.tools})))
        child = replace(child, limits=replace(child.limits, tools=tools))
        if ordered[-1] and child.only_reads:
            raise PolyrouteError(
                f"{child.label} is told to change files, but its tools only read, and a reply adds none",
                hint="Start a new run with that order. If no file is to change, reword the reply.",
            )
        return child

    def _outcome(self, number: int) -> Outcome:
        child, life = self._due.get(number) or self._listed[number], self._lives[number]
        if child.limits:
            with self._children.calls.budget.share():
                self._work(number, child)
            outcome = judging.outcome_of(life.rounds, child)
            detail = next(iter(outcome.gaps), "cached" if outcome.cached else "")
        elif number not in self._due and (life.rounds or child.decision.kind != "parent"):
            outcome, detail = judging.outcome_of(life.rounds, child), "reused"
        else:
            outcome, detail = judging.handed_back(child), "handed back"
        self._session.report(child.label, outcome.status, detail)
        with self._lock:
            failed = self._tally.failed + (
                outcome.status in ("failed", "partial") and not outcome.is_unstarted
            )
            self._tally = replace(self._tally, done=self._tally.done + 1, failed=failed, spent=self._spent())
            if len(self._due) > 1:
                self._session.watcher.tally(self._tally)
        return outcome

    def _work(self, number: int, child: Child) -> None:
        if self._session.stopped():
            return
        life, reply = self._lives[number], self._reply.text if self._reply else ""
        child = self._sites.explained(self._sites.with_own_paths(child))
        try:
            with self._sites.place(child, number) as place:
                Assignment(self._children, child, place, life, self._leaves.run, _questions(child)).do(reply)
                now = judging.standing(life.rounds)
                gap = self._sites.inherited_failure(child, now.check) or self._sites.trespass(child, number)
                if gap:
                    life.add(now, gaps=(*now.gaps, gap))
        except (PolyrouteError, OSError) as error:  # its worktree, say; that costs no sibling
            failure, last = (
                Answer(status="failed", error=str(error)),
                life.rounds[-1] if life.rounds else None,
            )
            if last and not last.work:
                life.add(last, answer=last.answer or failure)
            else:
                work = replace(judging.standing(life.rounds).work or RoundWork(), moved=False)
                files = inputs.digests(self._children.router.cwd, child.task.paths if child.task.ask else ())
                life.begin("reply" if reply else "task", answer=failure, work=work, inputs=files)

    def _note_siblings_changes(self) -> None:
        """What the children did to each other's inputs is no reason to do them again."""
        for life in (self._lives[number] for number in self._due if self._sites.watch.edits):
            now = judging.standing(life.rounds)
            if now.work and now.work.files_changed and inputs.have_changed(now.inputs):
                life.add(now, inputs=inputs.digests(self._children.router.cwd, now.inputs))

    def _spent(self) -> str:
        spent = total(entry.attempt.usage for entry in self._session.ledger)
        cost = "" if spent.cost_usd is None else f" (${spent.cost_usd:.2f})"
        return f"{spent.tokens:,} tokens{cost} spent"


def _questions(child: Child) -> "Questionnaire | None":
    if not child.task.ask:
        return None
    from polyroute.delegate.asking import Questionnaire

    return Questionnaire(child.task, child.folder)


def _listed(routed: Routed, request: DelegateRequest) -> list[Child]:
    task, decision, caller = routed.task, routed.decision, request.caller
    if not decision.children:
        return [
            Child(label=decision.lane, task=task, whole=Task(), part=task, decision=decision, caller=caller)
        ]
    noun = "domain" if task.domains else "subtask"
    return [
        Child(
            label=f"{noun} {number}",
            task=as_child(part, task),
            whole=task,
            part=part,
            decision=own,
            caller=caller,
        )
        for number, (part, own) in enumerate(zip(task.parts, decision.children, strict=True), start=1)
    ]

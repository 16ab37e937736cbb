"""Carries out a decision: all its children side by side, each only if it has not been done."""

import contextlib
import threading
from typing import TYPE_CHECKING

from msgspec.structs import replace

from polyroute.delegate import changes, inputs, judging, replying
from polyroute.delegate.assignment import Assignment
from polyroute.delegate.children import Child, Children
from polyroute.delegate.leaves import Leaves
from polyroute.delegate.outcome import Outcome, combined, unique
from polyroute.delegate.places.shared import clashes
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.rounds import Life, RoundWork
from polyroute.delegate.sites import Sites
from polyroute.errors import PolyrouteError
from polyroute.routing.decision import Routed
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
        self._show_tally()
        self._sites.check_beforehand()
        outcomes = self._with_diffs(self._children.calls.each(self._outcome, list(self._listed)))
        self._note_siblings_changes()
        whole = outcomes[0]
        statuses = {entry.attempt.status for entry in self._session.ledger}
        if self._decision.children:
            keys, cwd = {str(number): str(number) for number in self._listed}, self._children.router.cwd
            titles = [child.title for child in self._listed.values()]
            whole = combined(self._decision, titles, outcomes, clashes(self._sites.watch.edits, keys, cwd))
        elif statuses == {"refused"} and not whole.out_of_budget:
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
        if self._reply:
            rounds = self._lives[number].rounds
            return replying.prepared(self._children, self._listed[number], rounds, self._reply.text)
        return self._children.prepare(self._listed[number])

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
        self._count(outcome)
        return outcome

    def _count(self, outcome: Outcome) -> None:
        with self._lock:
            self._tally = replace(self._tally, done=self._tally.done + 1, spent=self._spent())
            if outcome.status in ("failed", "partial") and not outcome.is_unstarted:
                self._tally = replace(self._tally, failed=self._tally.failed + 1)
            self._show_tally()

    def _show_tally(self) -> None:
        if len(self._due) > 1:
            self._session.watcher.tally(self._tally)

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
            failure = Answer(status="failed", error=str(error))
            last = life.rounds[-1] if life.rounds else None
            if last and not last.work:
                life.add(last, answer=last.answer or failure)
            else:
                work = replace(judging.standing(life.rounds).work or RoundWork(), moved=False)
                files = inputs.digests(self._children.router.cwd, child.task.paths if child.task.ask else ())
                life.begin("reply" if reply else "task", answer=failure, work=work, inputs=files)

    def _note_siblings_changes(self) -> None:
        """What the children did to each other's inputs is no reason to do them again."""
        if not self._sites.watch.edits:
            return
        for life in (self._lives[number] for number in self._due):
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
    listed = []
    for number, (part, own) in enumerate(zip(task.parts, decision.children, strict=True), start=1):
        label, merged = f"{noun} {number}", as_child(part, task)
        listed.append(Child(label=label, task=merged, whole=task, part=part, decision=own, caller=caller))
    return listed

"""Carries out a decision: all its children side by side, each only if it has not been done."""

import json
import threading

from msgspec.structs import replace

from polyroute.delegate import inputs, judging, records
from polyroute.delegate.children import Child, Children
from polyroute.delegate.leaves import Leaves
from polyroute.delegate.outcome import Outcome, combined, unique
from polyroute.delegate.records import ChildRecord
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.sites import Sites
from polyroute.delegate.working import Assignment
from polyroute.errors import PolyrouteError
from polyroute.routing.decision import Routed
from polyroute.routing.profiles import intersect
from polyroute.routing.task import Task, as_child
from polyroute.runs.answers import Answer
from polyroute.runs.ledger import total
from polyroute.runs.watching import Tally


class Delegation:
    """Checks every child on construction, so that a refusal comes before any model call."""

    def __init__(
        self, children: Children, routed: Routed, request: DelegateRequest, earlier: Outcome | None
    ) -> None:
        """`earlier` is the run's stored result, if it has one."""
        self._children, self._decision, self._request = children, routed.decision, request
        self._session = children.calls.session
        self._leaves = Leaves(children)
        listed = _listed(routed, request)
        self._records = {n: records.load(self._session.run, n) for n in range(1, len(listed) + 1)}
        for number, outcome in enumerate(earlier.of_each_child if earlier else (), start=1):
            if not self._records[number] and (outcome.status == "ok" or self._replies_to(number)):
                self._records[number] = records.of_first_format(
                    self._session.run, listed[number - 1].label, outcome
                )
        self._replying = any(map(self._replies_to, self._records))
        self._all = [self._prepared(number, child) for number, child in enumerate(listed, start=1)]
        self._earlier = earlier
        self._sites = Sites(self._session, children.router.cwd, self._all)
        self._tally, self._lock = Tally("children", len(listed)), threading.Lock()

    def run(self) -> Outcome:
        self._sites.check_beforehand()
        outcomes = self._children.calls.each(self._outcome, list(self._records))
        self._note_own_changes()
        whole = outcomes[0]
        if self._decision.children:
            whole = combined(self._decision, [child.title for child in self._all], outcomes)
        elif whole.status == "failed" and self._was_refused:
            raise PolyrouteError(
                whole.error or "refused", hint="No model was called. Try `polyroute doctor`."
            )
        return replace(whole, warnings=unique([*self._sites.warnings, *whole.warnings]))

    @property
    def _was_refused(self) -> bool:
        return bool(self._session.ledger) and all(e.attempt.status == "refused" for e in self._session.ledger)

    def _replies_to(self, number: int) -> list[str]:
        record = self._records[number]
        return [each.text for each in self._request.replies if each.child == number][
            record.replies if record else 0 :
        ]

    def _stands(self, number: int) -> Outcome | None:
        """The child's earlier outcome, if there is nothing to do for it."""
        record = self._records[number]
        if self._replies_to(number):
            return None
        if self._replying:
            return record.outcome if record else self._earlier and self._earlier.of_each_child[number - 1]
        done = record and record.outcome.status == "ok" and not inputs.have_changed(record.inputs)
        return record.outcome if record and done else None

    def _prepared(self, number: int, child: Child) -> Child:
        record = self._records[number]
        if self._stands(number):
            return child
        if not (record and self._replies_to(number)):
            return self._children.prepare(child)
        # A conversation keeps its model and its limits, whatever the settings say by now.
        was = record.outcome
        child = self._children.prepare(
            replace(child, decision=was.decision, task=replace(child.task, escalate=None))
        )
        if not (child.limits and record.conversation):
            raise PolyrouteError(f"{child.label} has no conversation to go on with", hint="Start a new run.")
        tools = tuple(sorted(intersect({*child.limits.tools}, {*was.tools})))
        return replace(child, limits=replace(child.limits, tools=tools))

    def _outcome(self, number: int) -> Outcome:
        child = self._all[number - 1]
        outcome = self._stands(number) if not child.limits else None
        if outcome:
            self._session.report(child.label, outcome.status, "reused")
        else:
            outcome = self._worked(number, child) if child.limits else judging.handed_back(child)
            self._session.report(
                child.label, outcome.status, next(iter(outcome.gaps), "cached" * outcome.cached)
            )
        with self._lock:
            failed = self._tally.failed + (outcome.status != "ok")
            self._tally = replace(self._tally, done=self._tally.done + 1, failed=failed, spent=self._spent())
            if len(self._all) > 1:
                self._session.watcher.tally(self._tally)
        return outcome

    def _worked(self, number: int, child: Child) -> Outcome:
        record, replies = self._records[number], self._replies_to(number)
        # A worktree starts from the state that the run found, whatever becomes of the user's files.
        digests = {} if child.task.worktree else inputs.digests(self._children.router.cwd, child.task.paths)
        tries, answered = (record.tries, record.replies) if record else (0, 0)
        try:
            outcome, conversation = self._in_its_place(
                number, child, json.dumps([tries, answered, replies]), digests
            )
        except (PolyrouteError, OSError) as error:  # its worktree, say; that costs no sibling
            failure = judging.Effort(child, Answer(status="failed", error=str(error)))
            outcome, conversation = judging.outcome_of(failure, self._children.inventory(child)), ""
        outcome = replace(outcome, check_before=self._sites.check_before(child))
        unfinished = outcome.status == "cancelled" or outcome.out_of_budget
        if record and record.outcome.text and not outcome.text:
            note = f"{child.label} was tried again in vain ({outcome.error}), so its earlier answer stands"
            status = "cancelled" if outcome.status == "cancelled" else "partial"
            kept = replace(record.outcome, warnings=unique([*record.outcome.warnings, note]))
            outcome = kept if kept.status == "failed" and not unfinished else replace(kept, status=status)
        answered += len(replies) if conversation else 0
        conversation = conversation or (
            record.conversation if record and outcome.text and not outcome.cached else ""
        )
        record = ChildRecord(outcome, conversation, tries + (not unfinished), answered, digests)
        records.save(self._session.run, number, record)
        self._records[number] = record
        return outcome

    def _in_its_place(
        self, number: int, child: Child, occasion: str, digests: dict[str, str]
    ) -> tuple[Outcome, str]:
        record, replies = self._records[number], self._replies_to(number)
        if self._session.stopped():
            cancelled = judging.Effort(child, Answer(status="cancelled", error="cancelled"))
            return judging.outcome_of(cancelled, self._children.inventory(child)), ""
        child = self._sites.with_own_paths(child)
        with self._sites.place(child, number, record.outcome.files_changed if record else ()) as place:
            work = Assignment(
                self._children, place, f"{occasion} {sorted(digests.values())}", not record, self._leaves.run
            )
            if record and replies:
                return work.go_on(child, record.outcome, record.conversation, "\n\n".join(replies))
            return work.do(child)

    def _note_own_changes(self) -> None:
        """What the children did to their own inputs is no reason to do them again."""
        for number, record in self._records.items():
            if record and record.inputs and record.outcome.files_changed and self._all[number - 1].limits:
                now = inputs.digests(self._children.router.cwd, record.inputs)
                records.save(self._session.run, number, replace(record, inputs=now))

    def _spent(self) -> str:
        spent = total(entry.attempt.usage for entry in self._session.ledger)
        return (
            f"{spent.tokens:,} tokens"
            + ("" if spent.cost_usd is None else f" (${spent.cost_usd:.2f})")
            + " spent"
        )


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

"""Carries out a decision: all its children side by side, each only if it has not been done."""

import threading

from msgspec.structs import replace

from polyroute.delegate import assignment, inputs, judging, records
from polyroute.delegate.children import Child, Children
from polyroute.delegate.leaves import Leaves
from polyroute.delegate.outcome import Outcome, combined, unique
from polyroute.delegate.records import ChildRecord
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.sites import Sites
from polyroute.delegate.turns import Turns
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
        self._children, self._decision, self._reply = children, routed.decision, request.reply
        self._session = children.calls.session
        self._leaves = Leaves(children)
        listed = dict(enumerate(_listed(routed, request), start=1))
        self._titles = [child.title for child in listed.values()]
        self._records = {number: records.load(self._session.run, number) for number in listed}
        for number, outcome in enumerate(earlier.of_each_child if earlier else (), start=1):
            if (
                not self._records[number]
                and (outcome.status == "ok" or self._reply)
                and not outcome.handed_back
            ):
                self._records[number] = records.of_first_format(
                    self._session.run, listed[number].label, outcome
                )
        self._due = {
            number: self._prepared(number, child) for number, child in listed.items() if self._is_due(number)
        }
        self._listed = listed
        self._sites = Sites(self._session, children.router.cwd, list(self._due.values()))
        self._tally, self._lock = Tally("children", len(listed)), threading.Lock()

    def run(self) -> Outcome:
        self._sites.check_beforehand()
        outcomes = self._children.calls.each(self._outcome, list(self._listed))
        self._note_own_changes()
        whole, ledger = outcomes[0], self._session.ledger
        if self._decision.children:
            whole = combined(self._decision, self._titles, outcomes)
        elif (
            ledger and all(entry.attempt.status == "refused" for entry in ledger) and not whole.out_of_budget
        ):
            raise PolyrouteError(
                whole.error or "refused", hint="No model was called. Try `polyroute doctor`."
            )
        return replace(whole, warnings=unique([*self._sites.warnings, *whole.warnings]))

    def _is_due(self, number: int) -> bool:
        record = self._records[number]
        if self._reply:
            return number == self._reply.child
        return not record or record.outcome.status != "ok" or inputs.have_changed(record.inputs)

    def _prepared(self, number: int, child: Child) -> Child:
        if not self._reply:
            return self._children.prepare(child)
        record = self._records[number]
        if not (record and record.conversation and record.outcome.text):
            why = (
                "its answer came from the cache" if record and record.outcome.cached else "it gave no answer"
            )
            raise PolyrouteError(
                f"{child.label} has no conversation to go on with: {why}",
                hint="Resume the run, or start a new one.",
            )
        # A conversation keeps its model and its limits, whatever the settings say by now.
        was = record.outcome
        child = self._children.prepare(
            replace(child, decision=was.decision, task=replace(child.task, escalate=None))
        )
        if not child.limits:
            raise PolyrouteError(f"{child.label} ran on the parent's lane", hint="Do this yourself.")
        return replace(
            child,
            limits=replace(child.limits, tools=tuple(sorted(intersect({*child.limits.tools}, {*was.tools})))),
        )

    def _outcome(self, number: int) -> Outcome:
        child, record = self._due.get(number) or self._listed[number], self._records[number]
        if child.limits:
            with self._children.calls.budget.share():
                outcome = self._worked(number, child)
            detail = next(iter(outcome.gaps), "cached" * outcome.cached)
        elif record and number not in self._due:
            outcome, detail = record.outcome, "reused"
        else:
            outcome, detail = judging.handed_back(child), "handed back"
        self._session.report(child.label, outcome.status, detail)
        with self._lock:
            failed = self._tally.failed + (outcome.status == "failed")
            self._tally = replace(self._tally, done=self._tally.done + 1, failed=failed, spent=self._spent())
            if len(self._due) > 1:
                self._session.watcher.tally(self._tally)
        return outcome

    def _worked(self, number: int, child: Child) -> Outcome:
        earlier = self._records[number]
        # A worktree starts from the state that the run found, whatever becomes of the user's files.
        digests = {} if child.task.worktree else inputs.digests(self._children.router.cwd, child.task.paths)
        try:
            made = self._in_its_place(number, child, earlier)
        except (PolyrouteError, OSError) as error:  # its worktree, say; that costs no sibling
            made = self._without_a_call(child, Answer(status="failed", error=str(error)), earlier)
        made = replace(made, outcome=self._sites.explained(child, made.outcome), inputs=digests)
        record, shown = records.after(earlier, made, child.label, is_reply=bool(self._reply))
        records.save(self._session.run, number, record)
        self._records[number] = record
        return shown

    def _in_its_place(self, number: int, child: Child, earlier: ChildRecord | None) -> ChildRecord:
        if self._session.stopped():
            return self._without_a_call(child, Answer(status="cancelled", error="cancelled"), earlier)
        child, reply = self._sites.with_own_paths(child), self._reply.text if self._reply else ""
        with self._sites.place(child, number) as place:
            occasion = f"{earlier.tries if earlier else 0} {reply}"
            turns = Turns(self._children, place, occasion, not earlier, self._leaves.run)
            made = (
                assignment.go_on(turns, child, earlier, reply)
                if earlier and reply
                else assignment.do(turns, child, earlier)
            )
            return replace(made, outcome=self._sites.in_turn(child, made.outcome))

    def _without_a_call(self, child: Child, answer: Answer, earlier: ChildRecord | None) -> ChildRecord:
        effort = judging.Effort(child, answer, earlier.outcome.files_changed if earlier else ())
        return ChildRecord(judging.outcome_of(effort, self._children.inventory(child)))

    def _note_own_changes(self) -> None:
        """What the children did to their own inputs is no reason to do them again."""
        for number in self._due:
            if (record := self._records[number]) and record.inputs and record.outcome.files_changed:
                now = inputs.digests(self._children.router.cwd, record.inputs)
                records.save(self._session.run, number, replace(record, inputs=now))

    def _spent(self) -> str:
        spent = total(entry.attempt.usage for entry in self._session.ledger)
        cost = "" if spent.cost_usd is None else f" (${spent.cost_usd:.2f})"
        return f"{spent.tokens:,} tokens{cost} spent"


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

"""An orchestrator's leaves: run within its limits and in its place, then summed up by it."""

from collections.abc import Iterator

from msgspec.structs import replace

from polyroute.delegate import assignment, judging, prompts
from polyroute.delegate.children import Child, Children
from polyroute.delegate.judging import Effort
from polyroute.delegate.outcome import Outcome, gaps_of, joined
from polyroute.delegate.places.shared import SharedFolder
from polyroute.delegate.turns import Turns
from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.routing.caller import Caller
from polyroute.routing.task import MAX_SUBTASKS, Task, as_child
from polyroute.runs.answers import Answer
from polyroute.runtimes.jobs import ToolUse


class Leaves:
    def __init__(self, children: Children) -> None:
        self._children = children
        self._left: Iterator[int] = iter(range(MAX_SUBTASKS))

    def run(self, turns: Turns, child: Child, request: Answer) -> Effort:
        leaves, refused = self._prepared(child, prompts.leaves(request.text))
        uses: list[ToolUse] = []

        def run_leaf(leaf: Child) -> Outcome:
            if not leaf.limits:
                return judging.handed_back(leaf)
            place = SharedFolder(turns.place.folder, turns.place.folder, exact=bool(leaf.command))
            leaf = replace(leaf, whole=_own(turns, leaf.whole), part=_own(turns, leaf.part))
            outcome = assignment.do(
                replace(turns, place=place, occasion=f"{turns.occasion} {request.folder}"), leaf
            ).outcome
            self._children.calls.session.report(leaf.label, outcome.status, outcome.error or "")
            return outcome

        with turns.place.working(uses):
            outcomes = self._children.calls.each(run_leaf, leaves)
            changed = [str(turns.place.folder / file) for each in outcomes for file in each.files_changed]
            uses.append(ToolUse("leaves", wrote=tuple(changed)))
        titles = [leaf.title for leaf in leaves]
        results, gaps = joined(titles, outcomes), (*refused, *gaps_of(titles, outcomes))
        answer = replace(request, status="failed", text="", error="none of its subtasks succeeded")
        if results:
            answer = self._summary(turns, child, request, results, gaps, [leaf.label for leaf in leaves])
        if self._children.calls.session.stopped():
            answer = replace(answer, status="cancelled")
        unpaid = any(each.out_of_budget for each in outcomes)
        return Effort(
            child,
            replace(answer, out_of_budget=answer.out_of_budget or unpaid),
            leaves=tuple(outcomes),
            gaps=gaps,
        )

    def _prepared(self, child: Child, parts: list[Task]) -> tuple[list[Child], list[str]]:
        below = Caller(is_agent=True, depth=child.caller.depth + 1, ceilings=(child.granted,))
        whole, leaves, refused = prompts.for_leaves(child.task), [], []
        for number, part in enumerate(parts, start=1):
            label, task = f"{child.label}.{number}", as_child(part, whole)
            try:
                if next(self._left, None) is None:
                    raise PolyrouteError(f"past the limit of {MAX_SUBTASKS} subtasks")
                decision = self._children.router.leaf(task)
                leaf = Child(label=label, task=task, whole=whole, part=part, decision=decision, caller=below)
                leaves.append(self._children.prepare(leaf))
            except PolyrouteError as error:
                refused.append(f"{label} ({one_line(task.description, 60)}): {error.message}")
        return leaves, refused

    def _summary(
        self,
        turns: Turns,
        child: Child,
        request: Answer,
        results: str,
        gaps: tuple[str, ...],
        after: list[str],
    ) -> Answer:
        prompt = prompts.summing_up(turns.prompt(child)[0], results, gaps, as_json=child.task.wants_json)
        call = self._children.call(replace(child, label=f"{child.label} summary"), prompt, turns.place.folder)
        summary = turns.ask(replace(call, after=after, basis="\n".join([results, *gaps])))
        answer = judging.then(replace(request, text=""), summary)
        if summary.text and not prompts.asks_for_leaves(summary.text):
            return answer
        why = f"no summary: {summary.error or 'it asked for subtasks again'}"
        return replace(answer, status="partial", text=results, error=why)


def _own(turns: Turns, task: Task) -> Task:
    own = turns.place.own
    return replace(
        task, description=own(task.description), context=own(task.context), paths=tuple(map(own, task.paths))
    )

"""An orchestrator's leaves: run within its limits and in its place, then summed up by it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from polyroute.delegate import judging, prompts
from polyroute.delegate.assignment import Assignment, Said
from polyroute.delegate.children import Child, Children
from polyroute.delegate.outcome import Outcome, gaps_of, joined
from polyroute.delegate.places import Place
from polyroute.delegate.places.shared import SharedFolder, clashes
from polyroute.delegate.rounds import Life
from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.routing.caller import Caller
from polyroute.routing.task import MAX_SUBTASKS, Task, as_child
from polyroute.runs.answers import Answer
from polyroute.runtimes.fences import Fence


class Leaves:
    def __init__(self, children: Children) -> None:
        self._children, self._session = children, children.calls.session
        self._left: Iterator[int] = iter(range(MAX_SUBTASKS))  # for all orchestrators, each in its own thread

    def run(self, parent: Assignment, worker: Child) -> Said:
        """A leaf that was `ok` before an interruption is not run again."""
        place, space = parent.place, parent.place.workspace
        request = next(each for each in reversed(parent.life.rounds) if each.splits)
        leaves, refused = self._prepared(worker, prompts.leaves(judging.answer_of(request).text), place)
        keys = {
            leaf.label: f"{parent.life.key}.{request.number}-{leaf.label.rpartition('.')[2]}"
            for leaf in leaves
        }

        with place.watch() as watch, place.suspected():

            def run_leaf(leaf: Child) -> Outcome:
                if not leaf.limits:
                    return judging.handed_back(leaf)
                life = Life(self._session.run, keys[leaf.label])
                if judging.verdict(life.rounds, leaf.task).status != "ok":
                    fence = Fence(leaf.decision.may_change, space.apart)
                    folder = SharedFolder(watch, life.key, space.folder, space, fence)
                    Assignment(self._children, leaf, folder, life, self.run).do()
                outcome = judging.outcome_of(life.rounds, leaf)
                self._session.report(leaf.label, outcome.status, outcome.error or "")
                return outcome

            outcomes = self._children.calls.each(run_leaf, leaves)
            overlaps = clashes(watch.edits, {key: label for label, key in keys.items()}, space.folder)
        titles = [leaf.title for leaf in leaves]
        gaps = (*refused, *gaps_of(titles, outcomes), *overlaps)
        answer = self._summary(parent, worker, joined(titles, outcomes), gaps)
        if self._session.stopped():
            answer = replace(answer, status="cancelled")
        unpaid = answer.out_of_budget or any(each.out_of_budget for each in outcomes)
        return Said(replace(answer, out_of_budget=unpaid), tuple(outcomes), gaps)

    def _prepared(self, child: Child, parts: list[Task], place: Place) -> tuple[list[Child], list[str]]:
        below = Caller(is_agent=True, depth=child.caller.depth + 1, ceilings=(child.granted,))
        whole = prompts.for_leaves(child.task, may_change=child.decision.may_change and child.granted.writes)
        leaves, refused = [], []
        for number, part in enumerate(parts, start=1):
            label, task = f"{child.label}.{number}", as_child(part, whole)
            try:
                if next(self._left, None) is None:
                    raise PolyrouteError(f"past the limit of {MAX_SUBTASKS} subtasks")
                decision = self._children.router.leaf(task)
                leaf = Child(label=label, task=task, whole=whole, part=part, decision=decision, caller=below)
                leaf = self._children.prepare(replace(leaf, leader_paths=child.named_paths))
                leaves.append(replace(leaf, whole=_own(place, whole), part=_own(place, part)))
            except PolyrouteError as error:
                refused.append(f"{label} ({one_line(task.description, 60)}): {error.message}")
        return leaves, refused

    def _summary(self, parent: Assignment, child: Child, results: str, gaps: Sequence[str]) -> Answer:
        if not results:
            return Answer(status="failed", error="none of its subtasks succeeded")
        prompt = prompts.summing_up(parent.prompt()[0], results, gaps, as_json=child.task.wants_json)
        child = replace(child, label=f"{child.label} summary")
        summary = parent.ask(self._children.call(child, prompt, parent.place.workspace.folder))
        if summary.text and not prompts.asks_for_leaves(summary.text):
            return summary
        why = f"no summary: {summary.error or 'it asked for subtasks again'}"
        return replace(summary, status="partial", text=results, error=why)


def _own(place: Place, task: Task) -> Task:
    own = place.own
    return replace(
        task, description=own(task.description), context=own(task.context), paths=tuple(map(own, task.paths))
    )

"""What to do next with a delegated run, as commands."""

from pathlib import Path

from polyroute.delegate import changes
from polyroute.delegate.outcome import Outcome
from polyroute.runs.store import Run
from polyroute.runs.views import Summary


def next_steps(outcome: Outcome, summary: Summary, *, for_agent: bool = False) -> list[str]:
    """An agent has the short diffs before it already."""
    run_id, children = summary.run_id, dict(enumerate(outcome.of_each_child, start=1))
    waiting = changes.opened(Run(Path(summary.run_dir))).unapplied() if outcome.worktree else []
    apart = {number: children[number] for number in waiting}
    steps = []
    if apart and for_agent and all(child.diff for child in apart.values()):
        steps.append("the changes are not in the user's files yet")
    elif apart:
        steps.append(f"the changes are stored with the run; to see them: polyroute runs diff {run_id}")
    if any(child.status == "ok" for child in apart.values()):
        which = "those that are ok" if len(children) > 1 else "them"
        steps.append(f"to take {which}: polyroute runs apply {run_id}")
    if short := [number for number, child in children.items() if child.status != "ok" and child.text]:
        which = f" --child {short[0]}" if len(children) > 1 else ""
        steps.append(f"to have it go on: polyroute runs reply {run_id} TEXT{which}")
    statuses = {child.status: number for number, child in reversed(apart.items())}
    if "partial" in statuses and "ok" not in statuses:
        when = "only if the user wants it" if for_agent else "to take it"
        steps.append(f"{when} although it is not ok: polyroute runs apply {run_id} {statuses['partial']}")
    return steps

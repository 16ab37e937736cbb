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
    proven = [number for number in waiting if children[number].status == "ok"]
    unproven = [number for number in waiting if children[number].status == "partial"]
    steps = []
    if waiting and for_agent and all(children[number].diff for number in waiting):
        steps.append("the changes are not in the user's files yet")
    elif waiting:
        steps.append(f"the changes are stored with the run; to see them: polyroute runs diff {run_id}")
    if proven:
        which = "those that are ok" if len(children) > 1 else "them"
        steps.append(f"to take {which}: polyroute runs apply {run_id}")
    if short := [number for number, child in children.items() if child.status != "ok" and child.text]:
        which = f" --child {short[0]}" if len(children) > 1 else ""
        steps.append(f"to have it go on: polyroute runs reply {run_id} TEXT{which}")
    if unproven and not proven:
        when = "only if the user wants it" if for_agent else "to take it"
        steps.append(f"{when} although it is not ok: polyroute runs apply {run_id} {unproven[0]}")
    return steps

"""The result of `run`, for people."""

from msgspec.structs import replace

from polyroute.cli import output, results
from polyroute.cli.output import say
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.outcome import Outcome
from polyroute.formats.text import counted, listed
from polyroute.runs.views import RunView

_NAMED_FILES, _OUTPUT_LINES = 4, 20


def show_result(view: RunView, outcome: Outcome, word: str = "") -> None:
    if outcome.text:
        say(outcome.text.rstrip())
    _proof(outcome)
    results.remarks(view)
    results.footer(view, *_next_steps(view, outcome), word=word)


def show_child(view: RunView, number: int) -> int:
    """One child of a run, and its exit status."""
    assert isinstance(view.result, Outcome)
    child = view.result.of_each_child[number - 1]
    show_result(replace(view, status=child.status, result=child), child, f"child {number}: {child.status}")
    if view.way_back and child.status != "ok":
        say(f"  {view.way_back}", err=True)
    return output.EXIT_CODES[child.status]


def _proof(outcome: Outcome) -> None:
    """What code saw of the work, since a child's own words prove nothing."""
    children = outcome.of_each_child
    if not any(child.check or child.files_changed or child.worktree for child in children):
        return
    say(err=True)
    if before := outcome.check_before:
        say(f"before any child, `{before.command}` {'passed' if before.passed else 'failed'}", err=True)
    for number, child in enumerate(children, start=1):
        check = f"check {'passed' if child.check.passed else 'failed'}" if child.check else ""
        facts = "; ".join(filter(None, [check, _changes(child.files_changed), "escalated" * child.escalated]))
        lead = f"{f'{number:>2} ' if len(children) > 1 else ''}{child.status:<10}"
        say(facts, lead=lead, colour=output.COLOURS.get(child.status), err=True)
    if len(children) == 1 and outcome.check and not outcome.check.passed:
        show_failure(outcome.check)


def show_failure(check: CheckResult) -> None:
    """The end of its output, set off so that it is not taken for a crash of polyroute's."""
    lines = [line for line in check.output.splitlines() if not line.startswith("Traceback (most recent")]
    for line in lines[-_OUTPUT_LINES:]:
        say(line, lead="  | ", err=True)


def _changes(files: tuple[str, ...]) -> str:
    return f"changed {listed(files, _NAMED_FILES)}" if files else "changed nothing"


def _next_steps(view: RunView, outcome: Outcome) -> list[str]:
    children, run_id = outcome.of_each_child, view.summary and view.summary.run_id
    cached = sum(child.cached for child in children)
    lines = [f"{counted(cached, 'answer')} came from the cache"] if cached else []
    if any(child.worktree and child.files_changed for child in children):
        lines.append(f"the changes are stored with the run; to see them: polyroute runs diff {run_id}")
        if any(child.status == "ok" and child.worktree for child in children):
            lines.append(
                f"to take {'those that are ok' if children[1:] else 'them'}: polyroute runs apply {run_id}"
            )
    return lines

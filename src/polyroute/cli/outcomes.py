"""The result of `run`, for people."""

from collections import Counter

from msgspec.structs import replace

from polyroute.cli import output, results
from polyroute.cli.output import say
from polyroute.delegate.advice import next_steps
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.outcome import Outcome
from polyroute.formats.text import counted, listed
from polyroute.runs.views import RunView

_NAMED_FILES, _OUTPUT_LINES = 4, 20
_CELLS = {
    "quoted": "quoted",
    "none": "empty (the file does not say)",
    "[failed]": "failed",
    "[not done]": "not done",
}
_PROOFS = {
    None: "check passed",
    "fixed": "check passed (fixed)",
    "kept": "check passed (kept: it passed before too)",
    "altered": "check passed only with protected files changed",
}


def show_result(view: RunView, outcome: Outcome, word: str = "") -> None:
    """`outcome` is the run's, or that of one child."""
    if outcome.out:
        say(_table(outcome))
    elif outcome.text:
        say(outcome.text.rstrip())
    _proof(outcome)
    results.remarks(replace(view, result=outcome))
    results.footer(view, *_next_steps(view), word=word)


def show_child(view: RunView, number: int) -> int:
    """One child of a run, and its exit status."""
    assert isinstance(view.result, Outcome)
    child = replace(view.result.of_each_child[number - 1], out=None)  # its answer is shown
    show_result(replace(view, status=child.status), child, f"child {number}: {child.status}")
    if view.way_back and child.status != "ok":
        say(f"  {view.way_back}", err=True)
    return output.EXIT_CODES[child.status]


def _table(outcome: Outcome) -> str:
    children = outcome.of_each_child
    answers = (each for child in children for each in child.answers)
    counts = Counter(each.shown if each.status == "failed" else each.status for each in answers)
    cells = ", ".join(f"{counts[kind]:,} {words}" for kind, words in _CELLS.items() if counts[kind])
    return f"wrote {counted(len(children), 'row')} to {outcome.out}" + (cells and f"; cells: {cells}")


def _proof(outcome: Outcome) -> None:
    """What code saw of the work, since a child's own words prove nothing."""
    children = outcome.of_each_child
    if not any(child.check or child.files_changed or child.worktree for child in children):
        return
    say(err=True)
    if before := outcome.check_before:
        say(f"before any child, `{before.command}` {'passed' if before.passed else 'failed'}", err=True)
    for number, child in enumerate(children, start=1):
        place = f"{number:>2} " if len(children) > 1 else ""
        say(
            _facts(child),
            lead=f"{place}{child.status:<10}",
            colour=output.COLOURS.get(child.status),
            err=True,
        )
    if len(children) == 1 and outcome.check and not outcome.check.holds:
        show_failure(outcome.check)


def show_failure(check: CheckResult) -> None:
    """The end of its output, set off so that it is not taken for a crash of polyroute's."""
    lines = [line for line in check.output.splitlines() if not line.startswith("Traceback (most recent")]
    for line in lines[-_OUTPUT_LINES:]:
        say(line, lead="  | ", err=True)


def _facts(child: Outcome) -> str:
    facts = []
    if child.check:
        facts.append(_PROOFS[child.check.proof] if child.check.passed else "check failed")
    facts.append(f"changed {listed(child.files_changed, _NAMED_FILES) or 'nothing'}")
    if child.review and child.review.verdict == "APPROVE":
        facts.append("approved in review")
    if child.escalated:
        facts.append("escalated")
    return "; ".join(facts)


def _next_steps(view: RunView) -> list[str]:
    outcome = view.result
    assert isinstance(outcome, Outcome)
    cached = sum(child.cached for child in outcome.of_each_child)
    lines = [f"{counted(cached, 'answer')} came from the cache"] if cached else []
    return lines + next_steps(outcome, view.summary) if view.summary else lines

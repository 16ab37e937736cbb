"""The result of a child, and of a run with several."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec import Struct

from polyroute.checking.claims import CheckedAnswer
from polyroute.delegate.checks import CheckResult
from polyroute.formats.text import listed, one_line
from polyroute.routing.decision import Decision
from polyroute.runs.ledger import Attempt, total
from polyroute.runs.recovery import lasting_refusal
from polyroute.runs.requests import Result, RunStatus
from polyroute.runtimes.jobs import Usage

_NEEDS_A_WORD = (
    "a write was refused (",
    "a command needed approval",
    "your hook blocked",
    "it was blocked:",
    "it changed no file",
    "it cannot be read:",
    "its check counts for nothing",
    "the review rejected it",
    "the reply got no answer",
)
"""How the gaps begin that a resume would not close."""


class Review(Struct, frozen=True):
    verdict: Literal["APPROVE", "REJECT"] | None
    findings: tuple[str, ...] = ()
    """Without a verdict, why there is none."""
    model: str | None = None


class Outcome(Result, frozen=True, kw_only=True):
    text: str = ""
    decision: Decision
    model: str | None = None
    handed_back: bool = False
    """The work belongs to the agent that asked, and nothing was run."""
    attempts: tuple[Attempt, ...] = ()
    children: tuple[Outcome, ...] = ()
    usage: Usage = Usage()
    tools: tuple[str, ...] = ()
    trimmed: tuple[str, ...] = ()
    missing_tools: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    path: str | None = None
    """The file or folder that it worked on, if it was given just one."""
    data: Any = None
    """The answer as JSON, once that has passed its schema."""
    answers: tuple[CheckedAnswer, ...] = ()
    """One for each question of `ask`."""
    out: str | None = None
    """The table that was written."""
    files_changed: tuple[str, ...] = ()
    worktree: bool = False
    """Its changes are stored with the run, and are not in the user's tree."""
    check: CheckResult | None = None
    check_before: CheckResult | None = None
    """The same check, before any child started."""
    review: Review | None = None
    diff: str | None = None
    """Its changes as a patch, if that is short."""
    cached: bool = False
    escalated: bool = False
    out_of_budget: bool = False

    @property
    def is_empty(self) -> bool:
        return not self.text

    @property
    def is_unstarted(self) -> bool:
        """The run was cancelled, or its budget or its provider's credit was gone, before the child's turn."""
        was_held_back = self.out_of_budget or self.error == "cancelled" or lasting_refusal(self.error)
        return bool(was_held_back) and not (self.attempts or self.children or self.text or self.files_changed)

    @property
    def gains_by_resume(self) -> bool:
        """Not if all that is missing would be refused again, or needs a reply."""
        gaps = [gap for child in self.of_each_child for gap in child.gaps]
        return not gaps or not all(gap.startswith(_NEEDS_A_WORD) for gap in gaps)

    @property
    def of_each_child(self) -> tuple[Outcome, ...]:
        """In the order in which `runs diff`, `apply`, `reply` and `log` number them."""
        return self.children if self.decision.children else (self,)


def unique(notes: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, notes)))


def combined(
    decision: Decision, titles: Sequence[str], outcomes: Sequence[Outcome], clashes: Sequence[str]
) -> Outcome:
    status = _joint_status(outcomes, clashes)
    models = {outcome.model for outcome in outcomes if outcome.model}
    befores = {outcome.check_before for outcome in outcomes if outcome.check_before}
    return Outcome(
        status=status,
        text=joined(titles, outcomes),
        decision=decision,
        model=models.pop() if len(models) == 1 else None,
        error="no child succeeded" if status == "failed" else None,
        hint=next((outcome.hint for outcome in outcomes if outcome.hint), None),
        children=tuple(outcomes),
        usage=total(outcome.usage for outcome in outcomes),
        files_changed=tuple(sorted({file for outcome in outcomes for file in outcome.files_changed})),
        worktree=any(outcome.worktree for outcome in outcomes),
        check_before=befores.pop() if len(befores) == 1 else None,
        cached=all(outcome.cached for outcome in outcomes),
        out_of_budget=any(outcome.out_of_budget for outcome in outcomes),
        gaps=(*gaps_of(titles, outcomes), *clashes),
        warnings=unique(note for outcome in outcomes for note in outcome.warnings),
    )


def _joint_status(outcomes: Sequence[Outcome], clashes: Sequence[str]) -> RunStatus:
    if any(each.status == "cancelled" for each in outcomes):
        return "cancelled"
    good = [each.status == "ok" and not each.handed_back for each in outcomes]
    if all(good) and not clashes:
        return "ok"
    has_begun = any(each.out_of_budget or (each.status == "partial" and each.text) for each in outcomes)
    return "partial" if any(good) or has_begun else "failed"


def joined(titles: Sequence[str], outcomes: Sequence[Outcome]) -> str:
    """A child's own words may claim a success, so its heading says where there was none."""
    return "\n\n".join(
        f"## {title}{'' if outcome.status == 'ok' else f': {outcome.status}'}\n\n{outcome.text}"
        for title, outcome in zip(titles, outcomes, strict=True)
        if outcome.text
    )


def gaps_of(titles: Sequence[str], outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """What many children lack alike is one gap, however many they are."""
    owners: dict[tuple[str, bool], list[str]] = {}
    for title, each in zip(titles, outcomes, strict=True):
        own = ["not delegated; do it yourself"] if each.handed_back else each.gaps
        if each.is_unstarted:
            own = own[:1]
        for gap in own:
            owners.setdefault((gap, each.is_unstarted), []).append(title)
    gaps = []
    for (gap, is_unstarted), names in owners.items():
        if is_unstarted:
            gaps.append(f"{len(names)} of {len(outcomes)} were not started: {gap}")
        elif len(names) > 3:
            gaps.append(f"{listed(names, 3)}: {gap}")
        else:
            gaps += [f"{name}: {gap}" for name in names]
    return tuple(gaps)


def as_given(answers: Sequence[CheckedAnswer]) -> dict[str, Any]:
    """As a child's reply has them."""
    numbered = enumerate(answers, start=1)
    return {
        "answers": [{"id": f"q{n}", "answer": each.answer, "quotes": each.quotes} for n, each in numbered]
    }


def in_words(answers: Sequence[CheckedAnswer]) -> str:
    """Only what has passed, and none of what the model wrote beside it."""
    lines = []
    for each in answers:
        if each.status == "quoted":
            quotes = f"“{one_line(each.quoted, 600)}”"
            said = f"{each.answer}\n  {': '.join(filter(None, [each.locator, quotes]))}"
        else:
            what = "it does not say" if each.status == "none" else "failed"
            said = f"[{': '.join(filter(None, [what, each.reason]))}]"
        lines.append(f"- {each.question} {said}")
    return "\n".join(lines)

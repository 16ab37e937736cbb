"""A child's life as it is stored: rounds that are only ever appended. `judging.py` derives all else."""

from typing import Any, Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from polyroute.checking.claims import CheckedAnswer
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.outcome import Outcome, Review
from polyroute.routing.decision import Decision
from polyroute.routing.task import Task
from polyroute.runs.answers import Answer
from polyroute.runs.ledger import Attempt
from polyroute.runs.store import Run

RoundKind = Literal["task", "summary", "repair", "revision", "escalation", "reply", "undo"]
"""In a `summary`, an orchestrator's leaves run, and it sums them up. A `repair` follows a check, and a
`revision` a review. An `undo` is the user's."""


class Terms(Struct, frozen=True):
    """What the child was given. A reply keeps to them, whatever the settings say by then."""

    decision: Decision
    tools: tuple[str, ...] = ()
    trimmed: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    check_before: CheckResult | None = None


class RoundWork(Struct, frozen=True, omit_defaults=True):
    """The child's changes, as a round left them."""

    commit: str = ""
    """In a worktree. Changes in place are in the run's history."""
    files_changed: tuple[str, ...] = ()
    """As paths from the folder in which the run was started."""
    moved: bool = False
    """This round changed something."""
    gaps: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Round(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One turn. It is stored as it begins, and gains its answer, work, check and review as each comes."""

    number: int
    kind: RoundKind
    started: float = 0
    start: str = ""
    """The commit that its worktree starts from."""
    order: str = ""
    """The text of a reply."""
    escalated: bool = False
    inputs: dict[str, str] = field(default_factory=dict)
    """A digest of each of the task's paths."""

    terms: Terms | None = None
    answer: Answer | None = None
    """None if the run was killed before it came."""
    cached: bool = False
    cache_key: str = ""
    """Under what its answer is cached if it is `ok`, so that a reply can correct that too."""
    splits: bool = False
    """The answer is an orchestrator's request for leaves."""
    data: Any = None
    answers: tuple[CheckedAnswer, ...] = ()
    leaves: tuple[Outcome, ...] = ()
    gaps: tuple[str, ...] = ()

    work: RoundWork | None = None
    check: CheckResult | None = None
    review: Review | None = None
    review_attempts: tuple[Attempt, ...] = ()


class Life:
    """One child's rounds. A line of its file holds what one round has gained."""

    def __init__(self, run: Run, key: str) -> None:
        self.key, self._run, self._log = key, run, f"rounds/{key}"
        gained: dict[int, dict[str, Any]] = {}
        for line in run.entries(self._log, dict[str, Any]):
            gained.setdefault(line.get("number", 0), {}).update(line)
        try:
            self.rounds = msgspec.convert([each for each in gained.values() if "kind" in each], list[Round])
        except msgspec.ValidationError as error:
            raise run.damaged(f"{self._log}.jsonl", error) from None

    def begin(self, kind: RoundKind, **fields: Any) -> Round:
        number = self.rounds[-1].number + 1 if self.rounds else 0
        self.rounds.append(Round(number=number, kind=kind, **fields))
        self._run.append(self._log, self.rounds[-1])
        return self.rounds[-1]

    def add(self, round: Round, **fields: Any) -> Round:
        place = [each.number for each in self.rounds].index(round.number)
        self.rounds[place] = replace(self.rounds[place], **fields)
        self._run.append(self._log, {"number": round.number, **fields})
        return self.rounds[place]

    def orders(self, task: Task) -> str:
        """All that the child was told to do."""
        return "\n".join([task.description, task.context, *task.paths, *(each.order for each in self.rounds)])

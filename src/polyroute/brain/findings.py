"""All that a run has found. Each stage takes one `Findings` and gives the next; the last one is stored."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.brain.blocks import DraftBlock, Statement
from polyroute.brain.plan import Plan, PlannedTask
from polyroute.checking.claims import Claim, VerifierTest

Notice = Literal["unwritten", "unverified", "test_failed"]
"""What a reader must know about how the brief came about. `outputs/phrases.yaml` has the words."""


class Gap(Struct, frozen=True):
    kind: Literal["unread", "unanswered", "unfinished"]
    message: str
    subject: str = ""
    """The source that is unread, or the goal that is unanswered."""
    resumable: bool = True
    """A resume may close it, so the run is `partial`."""
    hint: str = ""
    """What else would close it. Then too the run is `partial`."""


class Coverage(Struct, frozen=True):
    url: str
    shown: float
    """The share of its text that a researcher was shown."""
    searched: bool
    """A researcher searched or queried it."""


class BuilderStep(Struct, frozen=True):
    text: str
    """With the scripts that the builder wrote for it."""
    output: str


class Computation(Struct, frozen=True):
    summary: str
    """The builder's answer, without the figures that nothing vouches for."""
    figures: tuple[str, ...]
    """Those that a command printed, each with its unit."""
    commands: tuple[BuilderStep, ...]

    @property
    def transcript(self) -> str:
        return "\n".join(f"$ {each.text}\n{each.output}" for each in self.commands)


class Work(Struct, frozen=True):
    """What came of one task. Its claims are in the findings, under `<task>.<n>`."""

    task: PlannedTask
    replies: tuple[str, ...] = ()
    computation: Computation | None = None
    hint: str | None = None
    from_run: str = ""
    """The earlier run that did it."""
    gaps: tuple[str, ...] = ()
    """What its researcher looked for in vain."""


class CitedPage(Struct, frozen=True):
    addresses: tuple[str, ...]
    """Those under which claims cite it."""
    title: str = ""
    published: str | None = None
    retrieved: str | None = None

    @property
    def address(self) -> str:
        return self.addresses[0]


class Findings(Struct, frozen=True, kw_only=True):
    objective: str
    given: tuple[str, ...] = ()
    """The addresses of the given sources that could be read."""
    plan: Plan | None = None
    parts: tuple[str, ...] = ()
    """The things that the question asks."""
    open_parts: tuple[tuple[str, str], ...] = ()
    """Those that the first draft does not answer, each with the verifier's reason."""
    coverage: tuple[Coverage, ...] = ()
    rounds: int = 0
    work: tuple[Work, ...] = ()
    claims: tuple[Claim, ...] = ()
    draft_folder: str = ""
    """The writer's attempt, whose conversation a repair goes on with."""
    blocks: tuple[DraftBlock, ...] = ()
    removed: tuple[Statement, ...] = ()
    verifier_test: VerifierTest = None
    sources: tuple[CitedPage, ...] = ()
    """In the order of their numbers."""
    notes: tuple[Notice, ...] = ()
    gaps: tuple[Gap, ...] = ()
    error: str | None = None
    """Why there is no brief. No later stage runs."""
    hint: str | None = None

    @property
    def statements(self) -> list[Statement]:
        return [statement for block in self.blocks for statement in block.statements]

    @property
    def tasks(self) -> list[PlannedTask]:
        """Those that are done, by this run or an earlier one."""
        return [each.task for each in self.work]

    @property
    def passed(self) -> list[Claim]:
        return [claim for claim in self.claims if has_passed(claim)]

    @property
    def rejected(self) -> list[Claim]:
        return [claim for claim in self.claims if not has_passed(claim)]

    @property
    def computations(self) -> dict[str, Computation]:
        return {each.task.id: each.computation for each in self.work if each.computation}

    @property
    def unanswered(self) -> list[PlannedTask]:
        answered = {*map(task_of, self.passed), *self.computations}
        return [task for task in self.tasks if task.id not in answered]

    @property
    def reported_gaps(self) -> list[str]:
        return list(dict.fromkeys(gap for each in self.work for gap in each.gaps))

    @property
    def unfinished(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.kind == "unfinished"]

    def with_gaps(self, *gaps: Gap) -> "Findings":
        return replace(self, gaps=(*self.gaps, *gaps))

    def claims_of(self, task_id: str) -> list[Claim]:
        return [claim for claim in self.claims if task_of(claim) == task_id]


def has_passed(claim: Claim) -> bool:
    return claim.status in ("supported", "unjudged")


def task_of(claim: Claim) -> str:
    return claim.id.partition(".")[0]

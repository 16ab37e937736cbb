"""What every stage works with: the request, the crew and the sources."""

import contextlib
from collections.abc import Iterator

from polyroute.brain.findings import Findings
from polyroute.brain.grounds import Grounds
from polyroute.brain.request import BrainRequest
from polyroute.brain.sources import GivenSources
from polyroute.checking.crew import Crew
from polyroute.errors import PolyrouteError
from polyroute.runs.budget import Budget
from polyroute.runtimes.hermes.runner import SEARCH_HINT

MOST_READ_WHOLE = 5_000_000
_FOR_WRITING = 0.25
_FOR_MORE_RESEARCH = 0.5
"""Once this share of the budget is gone, no further round and no researcher's repair starts."""


class Allowance(Budget):
    """A budget of which rounds and repairs leave enough to write the brief."""

    def allows_more_research(self) -> bool:
        return self.used() < _FOR_MORE_RESEARCH

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        """Meanwhile, calls stop short of the writer's and the verifier's share."""
        self._usable = 1 - _FOR_WRITING
        try:
            yield
        finally:
            self._usable = 1

    def spent(self) -> str | None:
        saved = self.used() >= self._usable
        return super().spent() or ("the rest of the budget is kept for writing" if saved else None)


class Commission:
    """Checks on construction that the run can work, so that a refusal comes before any model call."""

    def __init__(
        self, request: BrainRequest, crew: Crew, sources: GivenSources, allowance: Allowance
    ) -> None:
        self.request, self.crew, self.sources, self.allowance = request, crew, sources, allowance
        self.session = crew.calls.session
        self._grounds: Grounds | None = None
        crew.warnings += sources.listing.warnings
        if request.read_all and (size := sources.size) > MOST_READ_WHOLE:
            raise PolyrouteError(
                f"the sources have {size:,} characters, past the limit of {MOST_READ_WHOLE:,} for --read-all",
                hint="Name fewer, or leave it out: researchers can search them and query their tables.",
            )
        if request.revise and not all(each.blocks for each in sources.earlier.values()):
            raise PolyrouteError(f"run {request.from_run} has no brief to revise", hint="Name another.")
        self.has_web = not request.sources_only and self._can_search()
        self.roles = self._roles()

    def _can_search(self) -> bool:
        if "web_search" not in self.crew.tools("researcher"):
            why = "researchers may not use web_search here"
        elif not self.crew.inventory.can_search:
            why = "Hermes has no working web search"
        else:
            return True
        if not (self.sources.addresses or self.sources.earlier):
            raise PolyrouteError(f"{why}, and no --source was given", hint=SEARCH_HINT)
        if not self.request.revise:
            self.warn(f"{why}, so only the given sources are used")
        return False

    def _roles(self) -> list[str]:
        if not (self.crew.confines or self.session.settings.delegation.unconfined_builders):
            why = "here needs delegation.unconfined_builders"
        elif "terminal" not in self.crew.tools("builder"):
            why = "has no terminal here"
        else:
            return ["researcher", "builder"]
        if self.request.plan and any(task.role == "builder" for task in self.request.plan.work):
            raise PolyrouteError(f"the plan has a builder, which {why}", hint="Remove that task.")
        return ["researcher"]

    @property
    def revised(self) -> Findings | None:
        """Those of the brief that this run is to revise."""
        return self.sources.earlier[self.request.from_run] if self.request.revise else None

    def warn(self, warning: str) -> None:
        self.crew.warnings.append(warning)

    def grounds(self, findings: Findings) -> Grounds:
        """For the stages after research, in which the evidence no longer changes."""
        self._grounds = self._grounds or Grounds(findings, self.sources, self._given())
        return self._grounds

    def _given(self) -> str:
        """The texts whose figures a formula may use without a source."""
        request, earlier = self.request, self.revised.statements if self.revised else ()
        before = (figure for each in earlier for worked in each.worked for figure in worked.given)
        return "\n".join([request.objective, request.revise, request.today, *before])

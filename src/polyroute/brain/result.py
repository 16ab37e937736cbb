"""What `brain` gives."""

from msgspec import UNSET, UnsetType

from polyroute.brain.plan import Plan
from polyroute.evidence.check import ListedClaim
from polyroute.runs.requests import Result


class Brief(Result, frozen=True, kw_only=True):
    text: str = ""
    claims: tuple[ListedClaim, ...] = ()
    removed: int = 0
    report: str | UnsetType = UNSET
    plan: Plan | UnsetType = UNSET
    """Only for a run that stopped after its plan, and so has no report."""

    @property
    def is_empty(self) -> bool:
        return not self.text

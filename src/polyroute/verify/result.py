"""What `verify` gives."""

from polyroute.evidence.check import ListedClaim
from polyroute.runs.requests import Result


class Verification(Result, frozen=True, kw_only=True):
    claims: tuple[ListedClaim, ...] = ()

    @property
    def is_empty(self) -> bool:
        return self.status == "cancelled" and all(claim.status == "unreachable" for claim in self.claims)

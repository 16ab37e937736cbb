"""What `verify` gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from polyroute.checking.check import Claim, ClaimStatus, ListedClaim
from polyroute.formats.text import counted
from polyroute.runs.requests import Result

Standing = Literal["fault", "unchecked", "passed", "uncited"]
FAULTS: dict[ClaimStatus, str] = {
    "number_mismatch": "figure not found",
    "quote_missing": "quotation not found",
    "unsupported": "not borne out",
    "not_found": "dead link",
}
"""Each with its name for a reader."""


def name_of_fault(claim: Claim | ListedClaim) -> str:
    return "figure differs" if claim.status == "number_mismatch" and claim.found else FAULTS[claim.status]


def standing_of(statuses: Iterable[ClaimStatus]) -> Standing:
    """A sentence stands as the worst of its claims."""
    found = set(statuses)
    if found & FAULTS.keys():
        return "fault"
    return "unchecked" if "unreachable" in found else "uncited" if "uncited" in found else "passed"


class Counts(Struct, frozen=True):
    """Of sentences. Those with faults are among the checked ones."""

    checked: int = 0
    faults: int = 0
    could_not_check: int = 0
    uncited: int = 0

    @classmethod
    def of(cls, standings: Iterable[Standing]) -> "Counts":
        count = Counter(standings)
        return cls(count["passed"] + count["fault"], count["fault"], count["unchecked"], count["uncited"])

    def __str__(self) -> str:
        return (
            f"{self.checked:,} checked, {counted(self.faults, 'fault')}, "
            f"{self.could_not_check:,} could not be checked, {self.uncited:,} uncited"
        )


class PlacedClaim(ListedClaim, frozen=True):
    """A claim, and where the document has it."""

    line: int | None = None
    """In Markdown, plain text and a file of claims."""
    place: str = ""
    """In the other formats: `p. 3`, or a section's heading."""

    @property
    def where(self) -> str:
        return f"line {self.line}" if self.line else self.place or self.id


class Verification(Result, frozen=True, kw_only=True):
    counts: Counts = Counts()
    claims: tuple[PlacedClaim, ...] = ()
    report: str | None = None

    def by_sentence(self) -> list[Sequence[PlacedClaim]]:
        """The claims `s3.1` and `s3.2` are one sentence, with two sources."""
        groups = groupby(self.claims, lambda claim: (claim.id.partition(".")[0], claim.text, claim.line))
        return [list(claims) for _, claims in groups]

    @property
    def is_empty(self) -> bool:
        return self.status == "cancelled" and not self.counts.checked

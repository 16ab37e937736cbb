"""What `verify` gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from polyroute.checking.claims import ClaimStatus, ListedClaim, VerifierTest
from polyroute.formats.text import counted
from polyroute.runs.requests import Result

Standing = Literal["fault", "unchecked", "unconfirmed", "not_stated", "passed", "uncited", "no_claim"]
FAULTS: dict[ClaimStatus, str] = {
    "number_mismatch": "figure not found",
    "quote_missing": "quotation not found",
    "unsupported": "not borne out",
    "not_found": "dead link",
}
"""Each with its name for a reader."""


def name_of_fault(claim: ListedClaim) -> str:
    if claim.status == "number_mismatch" and claim.found:
        return "figure differs"
    if claim.status == "unsupported" and claim.verdict == "contradicted":
        return "contradicted"
    return FAULTS[claim.status]


def standing_of(claims: Sequence[ListedClaim]) -> Standing:
    """A sentence stands as the worst of its claims."""
    statuses, first = {each.status for each in claims}, claims[0]
    if statuses & FAULTS.keys():
        return "fault"
    if "unreachable" in statuses:
        return "unchecked"
    if "uncited" in statuses:
        return first.verdict if first.verdict in ("not_stated", "no_claim") else "uncited"
    return "passed" if first.is_confirmed else "unconfirmed"


class Counts(Struct, frozen=True):
    """Of sentences. `faults` and `unconfirmed` are among the `checked`; `not_stated` among the `uncited`."""

    checked: int = 0
    faults: int = 0
    could_not_check: int = 0
    uncited: int = 0
    unconfirmed: int = 0
    not_stated: int = 0

    @classmethod
    def of(cls, standings: Iterable[Standing]) -> "Counts":
        count = Counter(standings)
        return cls(
            checked=count["passed"] + count["fault"] + count["unconfirmed"],
            faults=count["fault"],
            could_not_check=count["unchecked"],
            uncited=count["uncited"] + count["not_stated"],
            unconfirmed=count["unconfirmed"],
            not_stated=count["not_stated"],
        )

    def __str__(self) -> str:
        doubts = f"{self.unconfirmed:,} unconfirmed, " if self.unconfirmed else ""
        return (
            f"{self.checked:,} checked, {counted(self.faults, 'fault')}, {doubts}"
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
    by_model: bool = True
    verifier_test: VerifierTest = None

    def by_sentence(self) -> list[Sequence[PlacedClaim]]:
        """The claims `s3.1` and `s3.2` are one sentence, with two sources."""
        groups = groupby(self.claims, lambda claim: (claim.id.partition(".")[0], claim.text, claim.line))
        return [list(claims) for _, claims in groups]

    @property
    def is_empty(self) -> bool:
        return self.status == "cancelled" and not self.counts.checked

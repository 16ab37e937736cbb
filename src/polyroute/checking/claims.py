"""A claim: one sentence, one source, and what came of holding the one against the other."""

from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

ClaimStatus = Literal[
    "supported",
    "unjudged",
    "unsupported",
    "quote_missing",
    "number_mismatch",
    "not_found",
    "unreachable",
    "uncited",
]
ClaimVerdict = Literal["supported", "contradicted", "not_stated", "no_claim"]
NOT_DONE = "the run stopped before it was answered"
VerifierTest = Literal["passed", "failed"] | None


class ClaimedFigure(Struct, frozen=True):
    text: str
    outcome: Literal["confirmed", "unconfirmed", "wrong"]


class ListedClaim(Struct, frozen=True):
    """A claim as it stands in a result."""

    id: str
    text: str
    url: str = ""
    quotes: tuple[str, ...] = ()
    status: ClaimStatus = "unjudged"
    reason: str = ""
    sentences: tuple[str, ...] = ()
    """The page's own sentences or table rows that the claim rests on."""
    locator: str = ""
    """Where they stand: `p. 12`, `slide 3`, `Sales, row 7`, or a section's heading."""
    found: str = ""
    """What the page says in the place of a fault, or its nearest passage for an unconfirmed figure."""
    suggestion: str = ""
    """The verifier's correction."""
    figures: tuple[ClaimedFigure, ...] = ()
    verdict: ClaimVerdict | None = None
    sql: str = ""
    """The query that it rests on, in place of quotes. `sentences` are then the rows of its result."""

    @property
    def is_confirmed(self) -> bool:
        return all(each.outcome == "confirmed" for each in self.figures)


_Listed = TypeVar("_Listed", bound=ListedClaim)


class Claim(ListedClaim, frozen=True):
    passage: str = ""
    """Its sentences, with what stands around them."""

    def listed(self, kind: type[_Listed], *more: object) -> _Listed:
        """Without its passage, and with the further fields of that kind."""
        return kind(*astuple(self)[:-1], *more)


class CheckedAnswer(Struct, frozen=True):
    """One question of one file: a cell of a batch's table."""

    question: str
    answer: str | None = None
    quotes: tuple[str, ...] = ()
    locator: str = ""
    status: Literal["quoted", "none", "failed"] = "failed"
    reason: str = ""
    """Why it failed, or why `none` may be a miss. It has none of the model's words."""
    sentences: tuple[str, ...] = ()
    """The file's own, which hold the quotes."""
    value: float | str | None = None
    """The number or ISO date, if the answer is no more than one."""

    @property
    def shown(self) -> str:
        """In a table, where only "it does not say" is empty."""
        if self.status == "failed":
            return "[not done]" if self.reason == NOT_DONE else "[failed]"
        return self.answer or ""

    @property
    def quoted(self) -> str:
        return " […] ".join(self.quotes)


class Operand(Struct, frozen=True):
    """A figure of a formula, and where the evidence has it."""

    figure: str
    support: int
    """Which of the sentence's sources."""
    unit: int
    sentence: str
    locator: str


class Worked(Struct, frozen=True):
    """A formula that gives a figure of its sentence."""

    formula: str
    figure: str
    value: float
    operands: tuple[Operand, ...]
    given: tuple[str, ...] = ()
    """Its figures that are from the question, or assumed."""

"""A figure: its value, what qualifies it, and what it is said of."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

NO_UNIT = ("", 1.0)

Kind = Literal["quantity", "year", "date", "ordinal", "name", "version", "word", "rank", "share"]
"""`name`: part of one, as in Q3 or TX-2. The last three are spelled out; a `word` is a small count."""
Time = tuple[str, int]
"""A year, month, day, quarter or half, such as ("year", 2024)."""


class Day(NamedTuple):
    """A part that the text does not give is 0."""

    year: int
    month: int
    day: int


class Shift(NamedTuple):
    """As in "cut its rate by": the way is `up` or `down`, and the role `from`, `to` or `by`."""

    way: str = ""
    role: str = ""


class Subject(Struct, frozen=True):
    """What a figure is said of: by the words around it or, in a table, by its row and column."""

    times: frozenset[Time] = frozenset()
    dated: bool = False
    """The times are surely this figure's, and do not merely stand near it."""
    words: frozenset[str] = frozenset()
    topic: frozenset[str] = frozenset()
    """The words that open its sentence."""
    labels: tuple[frozenset[str], ...] = ()
    """The words of each heading of a table's cell."""


class Number(Struct, frozen=True):
    text: str
    value: float
    """As written, before any scale."""
    step: float = 1
    """The place of its last digit."""
    scales: tuple[float, ...] = ()
    """The scales that it may have; none if the text gives none."""
    kind: Kind = "quantity"
    percent: bool = False
    currency: str = ""
    unit: tuple[str, float] = NO_UNIT
    period: str = ""
    trend: str = ""
    move: Shift = Shift()
    outcome: str = ""
    """`profit` or `loss`."""
    sign: int = 1
    hedge: str = ""
    start: int = 0
    end: int = 0
    before: str = ""
    after: str = ""
    """The text on either side."""
    days: tuple[Day, ...] = ()
    """Of a date, each day that it may mean: 3/4/2024 has two."""
    parts: tuple["Number", ...] = ()
    """What else it states: a date's year, or the 3 and 5 of "3 out of 5"."""
    span: tuple[float, float] | None = None
    """Both ends of the range that it is an end of."""
    is_change: bool = False
    """That range runs from one state to another, as in "from 5 to 7"."""
    declared: tuple[float, ...] = ()
    """The scales declared for its table or page, as in "(in millions)"."""
    surely_scaled: bool = False
    """The declaration heads its very table."""
    may_be_percent: bool = False
    """It stands in a table, whose % sign may be in a heading."""
    subject: Subject = Subject()

    @property
    def is_amount(self) -> bool:
        return self.kind in ("quantity", "share", "word")

    @property
    def is_bare(self) -> bool:
        return not (self.percent or self.currency or self.scales)

    @property
    def size(self) -> float:
        """Its value in the scale that it is written with, without its sign."""
        return self.value * (self.scales[0] if self.scales else 1)


class Evidence(Struct, frozen=True):
    """The figures of one sentence or row, and a way to ask the rest of its page."""

    numbers: Sequence[Number]
    text: str = ""
    """As it is shown: a row stands under its header."""
    elsewhere: Callable[[Number], Sequence[Number]] = lambda _: ()
    """The page's dates and names that have the same digits as this one."""
    beside: Callable[[str], Sequence["Evidence"]] = lambda _: ()
    """The other rows of its table that a claim may mean."""
    mentions: Callable[[str], bool] = lambda _: True
    """Whether the page has this word."""


def written(number: Number) -> str:
    """As a message shows it."""
    if number.kind == "name":
        return "".join(number.before.split(" ")[-1:]).lstrip("(\"'") + number.text
    currency = "" if number.text[-1].isalpha() and not number.scales else number.currency.strip("¢")
    return "-" * (number.sign < 0) + currency + number.text

"""A figure: the values that it may stand for, its unit, and where its text has it."""

from typing import Literal, NamedTuple

from msgspec import Struct

from polyroute.figures.lexicon import Unit

FigureKind = Literal["amount", "count", "share", "rank", "year", "date", "period", "time", "label"]
"""A `count` is a small one in words, a `share` is as in "half of", and a `period` is a quarter or a half.

A `label` is part of a name, or a version. A `time` is of the day or of a race, in seconds.
"""
Time = tuple[str, int]
"""A year, month, day, quarter or half, such as ("year", 2024)."""

_SHARE_POINTS = 6
_SHARE_PART = 0.12


class Day(NamedTuple):
    """A part that the text does not give is 0."""

    year: int
    month: int
    day: int


class Figure(Struct, frozen=True, eq=False):
    text: str
    start: int
    end: int
    kind: FigureKind = "amount"
    value: float = 0
    """As written, without its scale or its sign."""
    step: float = 1
    """The place of its last digit."""
    scales: tuple[float, ...] = (1,)
    """What it may have to be multiplied by, the likeliest first."""
    is_headed: bool = False
    """Its scale is that of a heading. A table "in millions" also holds counts and amounts per share."""
    unit: Unit = {}
    noun: str = ""
    """The stem of what it counts, or the word that a label or period is numbered by."""
    per: float = 0
    """The period that it is given for, in days."""
    hedge: Literal["", "over", "under", "about"] = ""
    is_negative: bool = False
    sign: int = 0
    """-1 for a fall or a loss too, and 1 for a rise or a profit; 0 where nothing says."""
    role: Literal["", "from", "to", "by", "than"] = ""
    """In a move, whether it is the start, the end or the distance; or a distance from something else."""
    way: int = 0
    """Of the move that it starts or ends."""
    days: tuple[Day, ...] = ()
    """Each day that a date may mean: 3/4/2024 has two."""
    parts: tuple["Figure", ...] = ()
    """What else it states: a date's year, or the 3 and 5 of "3 out of 5"."""
    span: tuple[float, float] | None = None
    """Both ends of the range that it is an end of."""
    is_own: bool = False
    """A writer may count, rank or number so without a source."""

    @property
    def size(self) -> float:
        return self.value * self.scales[0]

    @property
    def is_amount(self) -> bool:
        return self.kind in ("amount", "count", "share")

    @property
    def is_percent(self) -> bool:
        return "" not in self.unit and ("percent" in self.unit or "points" in self.unit)

    @property
    def is_money(self) -> bool:
        return bool(self.unit) and all(measure.startswith("money") for measure in self.unit)

    @property
    def is_rare(self) -> bool:
        """Whether it has too many digits to agree with another by chance."""
        return self.kind == "amount" and self.value >= 100 * self.step

    @property
    def is_change(self) -> bool:
        return self.role in ("by", "than")

    @property
    def times(self) -> set[Time]:
        if self.kind == "period" or (self.kind == "year" and self.step == 1):
            return {(self.noun or "year", int(self.value))}
        return {
            (part, value) for day in self.days for part, value in zip(Day._fields, day, strict=True) if value
        }

    def interval(self) -> tuple[float, float]:
        """The values that round to it, before its scale. Trailing zeros are a rounding only after a hedge."""
        value, step, slack = self.value, self.step, self.step * 1e-6
        if self.kind == "year":
            return value, value + step - 1
        if self.kind == "share":
            near = min(_SHARE_POINTS, value * _SHARE_PART, *(50 / whole.value for whole in self.parts[1:]))
            low, high = {"over": (0, 4 * near), "under": (-4 * near, 0)}.get(self.hedge, (-near, near))
            return value + low, value + high
        if not self.hedge or not value:
            half = step / 2 if self.kind == "amount" and not (self.is_percent and value == 100) else 0
            return value - half - slack, value + half + slack
        wide = step
        while wide >= 1 and value % (wide * 10) == 0:
            wide *= 10
        wide = max(min(wide, value / 4), step if self.hedge == "about" else step / 2)
        low, high = {"over": (0, wide), "under": (-wide, 0), "about": (-wide / 2, wide / 2)}[self.hedge]
        return value + low - slack, value + high + (-slack if high else slack)

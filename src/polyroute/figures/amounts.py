"""Whether the figures of a claim are borne out by its evidence, and if not, what that gives instead."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from msgspec import Struct

from polyroute.figures import (
    derived,
    excuses,
    instead,
    labels,
    numbers,
    rivals,
    scales,
    series,
    subjects,
    values,
)
from polyroute.figures.model import Evidence as Evidence
from polyroute.figures.model import Number
from polyroute.figures.model import written as written
from polyroute.figures.scales import with_column_units as with_column_units
from polyroute.figures.words import plain

_NEARBY = 30
_MOST_EXPLAINED = 8


class Missing(Struct, frozen=True):
    figure: str
    conflict: str = ""
    """Where the evidence has the figure, but says something else of it."""
    rival: str = ""
    """The figure that the evidence gives for the same thing; empty if it does not speak of it."""
    found: str = ""
    """The sentence or row that has the rival."""

    def __str__(self) -> str:
        gives = f"(it gives {self.rival})" if self.rival not in ("", self.figure) else ""
        return " ".join(filter(None, (self.figure, self.conflict, gives)))


def stated(claim: str, decimal_comma: bool = False) -> tuple[Number, ...]:
    """The figures of a claim, without its references to pages and tables, or its own numbering."""
    return _stated(claim, decimal_comma)


@lru_cache(256)
def _stated(claim: str, decimal_comma: bool) -> tuple[Number, ...]:
    claim = labels.without_references(plain(claim))
    return tuple(
        subjects.attached(claim, numbers.read(claim, numbers.uses_decimal_comma(claim, decimal_comma)))
    )


def unsupported(
    claim: str, evidence: Sequence[Evidence], decimal_comma: bool = False, vouched: Sequence[Number] = ()
) -> list[Missing]:
    """The claim's figures that none of the evidence gives. `decimal_comma` is its document's style."""
    comparison = Comparison(claim, stated(claim, decimal_comma), evidence)
    lacking = comparison.lacking(vouched)
    return [
        comparison.explained(number, conflict) if count < _MOST_EXPLAINED else Missing(written(number))
        for count, (number, conflict) in enumerate(lacking)
    ]


class Comparison:
    """One claim beside its evidence."""

    def __init__(self, claim: str, claimed: Sequence[Number], evidence: Sequence[Evidence]) -> None:
        self._claim, self._claimed, self._evidence = claim, claimed, evidence
        found = [(part, each) for each in evidence for n in each.numbers for part in (n, *n.parts)]
        self._found, self._sources = [number for number, _ in found], [source for _, source in found]
        self._pool = values.Pool(self._found if claimed else ())
        self._checked: list[derived.Checked] = []

    def lacking(self, vouched: Sequence[Number] = ()) -> list[tuple[Number, str]]:
        """Each figure that the evidence does not give, with the conflict if it has the value."""
        faults = [
            (number, conflict)
            for number in self._claimed
            if number not in vouched and (conflict := self._fault(number)) is not None
        ]
        broken = {number.span for number, conflict in faults if not conflict}
        faults = [each for each in faults if not (each[1] == values.OTHER_RANGE and each[0].span in broken)]
        return [each for n, each in enumerate(faults) if n >= _MOST_EXPLAINED or not self._follows(each[0])]

    def _fault(self, number: Number) -> str | None:
        conflicts = []
        for place in self._pool.matching(number):
            found = self._found[place]
            if conflict := self._conflict(number, place):
                conflicts.append(conflict)
            elif number.days and number.parts and not any(day.year for day in found.days):
                if self._fault(number.parts[0]) is None or self._excuses.has_year_of(number):
                    return None
                conflicts.append("in that year")
            else:
                self._checked.append(derived.Checked(number, _exactly(number, found)))
                return None
        if conflicts:
            return conflicts[0]
        parts = [part for part in number.parts if number.days or part.kind != "year"]
        if number.days:
            is_given = self._excuses.cover(number) and all(self._fault(part) is None for part in parts)
        else:
            is_given = (bool(parts) and all(map(self._pool.matching, parts))) or self._excuses.cover(number)
        return None if is_given else ""

    @cached_property
    def _excuses(self) -> excuses.Excuses:
        text = " ".join(each.text for each in self._evidence[:_NEARBY])
        pages = list({each.elsewhere: None for each in self._evidence})
        return excuses.Excuses(
            self._claimed, self._found, text, lambda n: [each for page in pages for each in page(n)]
        )

    def _conflict(self, number: Number, place: int) -> str:
        found = self._found[place]
        if conflict := values.conflict(number, found) or self._lost_scale(number, found):
            return conflict
        if not number.is_amount:
            return ""
        others = self._found[max(place - _NEARBY, 0) : place + _NEARBY]
        beside = (each for row in self._sources[place].beside(self._claim) for each in row.numbers)
        return rivals.misplaced(number, found, [*others, *beside]) or series.went_otherwise(
            number, found, others
        )

    def _lost_scale(self, number: Number, found: Number) -> str:
        """A sum of money, copied from a table "in thousands" without that. Small ones may be per share."""
        copied = (
            number.currency and number.value == found.value >= 1000 and not (number.scales or found.scales)
        )
        if copied and found.surely_scaled and not (scales.declared(self._claim) or " per " in self._claim):
            return "without the table's scale"
        return ""

    def _follows(self, number: Number) -> bool:
        if not number.is_amount:
            return False
        if derived.follows(number, self._checked, self._claim):
            return True
        if any(
            derived.follows_since(number, each, self._before(each), self._claim) for each in self._checked[:4]
        ):
            return True
        cells = [each for row in self._rows for each in row.numbers[:_NEARBY] if each.subject.labels]
        if derived.is_change(number):
            cells += [each for row in self._rows for each in series.spoken_of(number, row.numbers[:_NEARBY])]
        return derived.follows_from_cells(
            number, instead.named(number, cells, self._claim), cells, self._claim
        )

    def _before(self, checked: derived.Checked) -> list[Number]:
        """The other figures of the sentences that bear this one out."""
        sources = (self._sources[place] for place in self._pool.matching(checked.number)[:3])
        return [each for source in sources for each in source.numbers[:_NEARBY] if not each.subject.labels]

    @cached_property
    def _rows(self) -> list[Evidence]:
        """The evidence, with the other rows of its tables that the claim may mean."""
        rows = (row for each in self._evidence[:_NEARBY] for row in (each, *each.beside(self._claim)))
        return list({id(row.numbers): row for row in rows}.values())

    def explained(self, number: Number, conflict: str) -> Missing:
        """With the figure that the evidence gives for the same thing, if it gives one."""
        places = (place for each in self._checked[:_NEARBY] for place in self._pool.matching(each.number))
        taken = {id(self._found[place]) for place in places}
        if rival := instead.range_of(number, self._rows) or instead.rival_of(
            number, self._claim, self._rows, taken
        ):
            return Missing(written(number), conflict, *rival)
        for place in self._pool.matching(number)[:1] if conflict else ():
            return Missing(written(number), conflict, written(self._found[place]), self._sources[place].text)
        return Missing(written(number), conflict)


def _exactly(number: Number, found: Number) -> float:
    """The claimed figure's size before it was rounded."""
    sizes = [found.value * scale for scale in found.scales or (*found.declared, 1)]
    nearest = min(sizes, key=lambda size: abs(size - number.size))
    return nearest if number.unit == found.unit else number.size

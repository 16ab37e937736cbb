"""Amounts must be in the quotes. A date, rank or name need not be, unless the quotes give another."""

from collections.abc import Callable, Sequence
from datetime import date

from msgspec.structs import replace

from polyroute.figures import labels, rivals, values
from polyroute.figures.model import Number

# A writer may count or rank for themselves. So these are faulted only by a rival of the kinds given.
_OWN_COUNTS = {"word": ("word", "quantity"), "rank": ("rank", "ordinal"), "share": ("share", "quantity")}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AWAY = {"today": 0, "tonight": 0, "yesterday": -1, "last night": -1, "tomorrow": 1}
_YEARS_AWAY = {"this": 0, "last": -1, "next": 1}
_MONTHS_AWAY = 6
_SMALL_COUNT = 20
_MOST_LOOKED_UP = 50
_MOST_RIVALS = 200


class Excuses:
    def __init__(
        self,
        claimed: Sequence[Number],
        found: Sequence[Number],
        text: str,
        elsewhere: Callable[[Number], Sequence[Number]],
    ) -> None:
        stated = [part for each in claimed[:_MOST_RIVALS] for part in (each, *each.parts)]
        sizes, dates = {each.value for each in stated}, [each for each in stated if each.days]
        self._others = [
            each
            for each in found[:_MOST_RIVALS]
            if not (any(values.is_same(day, each) for day in dates) if each.days else each.value in sizes)
            or each.kind == "version"
        ]
        """What the quotes give and the claim does not."""
        self._days = [day for each in found[:_MOST_RIVALS] for day in each.days]
        self._text, self._look_up, self._looked_up = text.lower(), elsewhere, 0

    def _elsewhere(self, number: Number) -> Sequence[Number]:
        """Only so often for one claim, which may list any number of dates."""
        self._looked_up += 1
        return self._look_up(number) if self._looked_up <= _MOST_LOOKED_UP else ()

    def cover(self, number: Number) -> bool:
        """Whether a figure that the quotes lack may stand. A date's year is asked about apart."""
        if number.kind in _OWN_COUNTS and not any(part.text.isdigit() for part in number.parts):
            return not any(_is_in_its_place(number, other) for other in self._others)
        if number.is_amount:
            return False
        if self._is_told_from_today(number):
            return True
        if any(_is_rival(number, other) for other in self._others):
            return False
        if number.kind == "name" and labels.is_label(number):
            return True
        return bool(number.days and not number.days[0].day) or self._is_on_page(number)

    def _is_on_page(self, number: Number) -> bool:
        return any(values.is_same(number, other) for other in self._elsewhere(number))

    def has_year_of(self, number: Number) -> bool:
        """For a date that is quoted without its year. Written in December, "June" may be next year's."""
        day = number.days[0]
        gaps = ((day.year - each.year) * 12 + day.month - each.month for each in self._days if each.year)
        return any(abs(gap) <= _MONTHS_AWAY for gap in gaps) or self._is_on_page(number.parts[0])

    def _is_told_from_today(self, number: Number) -> bool:
        """News says "on Tuesday" and "last year", and has its own date elsewhere."""
        if number.kind == "year":
            shifts = [shift for word, shift in _YEARS_AWAY.items() if f"{word} year" in self._text]
            return any(self._is_on_page(replace(number, value=number.value - shift)) for shift in shifts)
        day = _whole(number)
        if not day:
            return False
        gaps = {(day - other).days for each in self._elsewhere(number) if (other := _whole(each))}
        if _WEEKDAYS[day.weekday()] in self._text and gaps & {*range(-6, 7)}:
            return True
        return any(word in self._text and gap in gaps for word, gap in _DAYS_AWAY.items())


def _whole(number: Number) -> date | None:
    try:
        return date(*number.days[0]) if number.days else None
    except ValueError:
        return None


def _is_rival(claimed: Number, found: Number) -> bool:
    if claimed.days and found.days:  # a month alone is no rival of a day
        return bool(
            found.days[0].day or not claimed.days[0].day or found.days[0].month != claimed.days[0].month
        )
    return found.kind == claimed.kind and (
        claimed.kind != "name" or values.series(found) == values.series(claimed)
    )


def _is_in_its_place(claimed: Number, found: Number) -> bool:
    """Whether the evidence has another number in the claimed one's place, told by the words beside it."""
    if found.kind not in _OWN_COUNTS[claimed.kind] or found.percent != claimed.percent or found.currency:
        return False
    if claimed.kind == "word" and 1 in (claimed.value, found.value if found.kind == "word" else 0):
        return False  # as in "one of them"
    (before, after), (before_found, after_found) = map(rivals.neighbours, (claimed, found))
    small = claimed.kind != "word" or (found.value <= _SMALL_COUNT and not found.scales)
    return bool(after & after_found or (small and before & before_found) or claimed.parts)

"""The whole days, months or years from one date to another."""

import calendar
from datetime import date


def days(start: date, end: date) -> int:
    return (end - start).days


def months(start: date, end: date) -> int:
    """From 31 January, a month is full on the last day of February."""
    if end < start:
        return -months(end, start)
    is_full = end.day >= min(start.day, calendar.monthrange(end.year, end.month)[1])
    return (end.year - start.year) * 12 + end.month - start.month - (not is_full)


def years(start: date, end: date) -> int:
    return int(months(start, end) / 12)


SPANS = {"days": days, "months": months, "years": years}

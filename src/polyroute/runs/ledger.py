"""The record of a run's model calls, and what they add up to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from polyroute.runtimes.jobs import Usage


class Attempt(Struct, frozen=True):
    model: str | None
    provider: str | None
    status: str
    error: str | None
    session_id: str | None
    tool_calls: int
    usage: Usage


class Entry(Struct, frozen=True):
    """A line of the run's ledger."""

    label: str
    role: str
    started: float
    seconds: float
    attempt: Attempt
    folder: str = ""
    """Its folder under `children/`."""


class Accounts(Struct, frozen=True):
    usage: Usage
    usage_by_model: dict[str, Usage]
    usage_by_role: dict[str, Usage]


def total(usages: Iterable[Usage]) -> Usage:
    """The cost is unknown if that of any call that used tokens is."""
    spent = [usage for usage in usages if usage.tokens]
    costs = [usage.cost_usd for usage in spent if usage.cost_usd is not None]
    cost = round(sum(costs), 8) if spent and len(costs) == len(spent) else None
    counts = (name for name in Usage.__struct_fields__ if name != "cost_usd")
    return Usage(cost_usd=cost, **{name: sum(getattr(each, name) for each in spent) for name in counts})


def totals_by(entries: Iterable[Entry], key: Callable[[Entry], str]) -> dict[str, Usage]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry.attempt.usage)
    return {name: total(usages) for name, usages in groups.items()}


def accounts(entries: Sequence[Entry]) -> Accounts:
    return Accounts(
        total(entry.attempt.usage for entry in entries),
        totals_by(entries, lambda entry: entry.attempt.model or "unknown"),
        totals_by(entries, lambda entry: entry.role),
    )

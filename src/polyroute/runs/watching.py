"""How whoever started a run follows it."""

from collections.abc import Callable

from msgspec import Struct

Progress = Callable[[str, str, str], None]
"""Takes a child's label, its state, and a detail."""


class Tally(Struct, frozen=True):
    """How far a batch has come."""

    noun: str
    total: int
    done: int = 0
    failed: int = 0
    spent: str = ""


class Watcher(Struct, frozen=True):
    progress: Progress = lambda label, state, detail: None
    tally: Callable[[Tally], None] = lambda tally: None
    gave_up: Callable[[], bool] = lambda: False
    """Once that holds, the run is cancelled."""

"""What a run may spend, and what it has spent. Each resume may spend as much again."""

import contextlib
import threading
from collections.abc import Iterator

from msgspec.structs import replace

from polyroute.runtimes.jobs import Usage
from polyroute.settings import Price


class Budget:
    def __init__(self, max_tokens: int | None = None, max_cost: float | None = None) -> None:
        self.max_tokens, self.max_cost = max_tokens, max_cost
        self.tokens, self.cost = 0, 0.0
        self._lock = threading.Condition()
        self._running = self._ended = 0
        self._used_by_ended = 0.0

    @contextlib.contextmanager
    def share(self) -> Iterator[None]:
        """Around one piece of work. Pieces start side by side only while their like would still fit.

        So the first one runs alone, and shows what one costs.
        """

        def fits() -> bool:
            each = self._used_by_ended / self._ended if self._ended else 1
            return not self._running or self._used_by_ended + each * (self._running + 1) <= 1

        with self._lock:
            self._lock.wait_for(lambda: not (self.max_tokens or self.max_cost) or fits())
            self._running += 1
        try:
            yield
        finally:
            with self._lock:
                self._running, self._used_by_ended = self._running - 1, self.used()
                self._ended += bool(self.tokens)
                self._lock.notify_all()

    def add(self, tokens: int, cost: float) -> None:
        with self._lock:
            self.tokens += tokens
            self.cost += cost

    def used(self) -> float:
        """The share that is gone, of whichever limit is nearer; 0 with no limit."""
        return max(
            self.tokens / (self.max_tokens or float("inf")), self.cost / (self.max_cost or float("inf"))
        )

    def spent(self) -> str | None:
        """Which limit has been reached, in words."""
        if self.max_tokens and self.tokens >= self.max_tokens:
            return f"the budget of {self.max_tokens:,} tokens is spent"
        if self.max_cost and self.cost >= self.max_cost:
            return f"the budget of ${self.max_cost:g} is spent"
        return None


def priced(usage: Usage, price: Price | None) -> Usage:
    if price is None:
        return usage
    return replace(
        usage, cost_usd=(usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6
    )

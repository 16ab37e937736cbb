"""What a run may spend, and what it has spent. Each resume may spend as much again."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from polyroute.runtimes.jobs import Usage
from polyroute.settings import Price

_LONG_ANSWER = 4096
_BYTES_A_TOKEN = 2
"""Both err on the costly side. That only makes requests take turns near the budget's end."""


class Budget:
    def __init__(self, max_tokens: int | None = None, max_cost: float | None = None) -> None:
        self.max_tokens, self.max_cost = max_tokens, max_cost
        self.is_set = bool(max_tokens or max_cost)
        self.tokens, self.cost = 0, 0.0
        self.uncounted = ""
        """Why it cannot be held, once a model has answered and reported no tokens."""
        self._usable = 1.0
        """The share that requests may use. A subclass keeps some back by lowering it."""
        self._lock = threading.Condition()
        self._running = self._ended = 0
        self._used_by_ended = 0.0
        self._under_way: dict[object, float] = {}
        """The share that each request under way may take."""
        self._most_in, self._most_out = 0, _LONG_ANSWER

    @contextlib.contextmanager
    def share(self) -> Iterator[None]:
        """Around one piece of work. Pieces start side by side only while their like would still fit.

        So the first one runs alone, and the budget goes to a few whole pieces, not to many halves.
        """

        def fits() -> bool:
            each = self._used_by_ended / self._ended if self._ended else 1
            return not self._running or self._used_by_ended + each * (self._running + 1) <= 1

        with self._lock:
            self._lock.wait_for(lambda: not self.is_set or fits())
            self._running += 1
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                self._used_by_ended = self.used()
                if self.tokens:  # until something is spent, nothing is known of a piece's cost
                    self._ended += 1
                self._lock.notify_all()

    def admits(self, holder: object, size: int, price: Price | None, stopped: Callable[[], bool]) -> bool:
        """Before a request of `size` bytes. It waits while those under way may spend all that is left."""
        with self._lock:
            self.release(holder)
            while not (self.spent() or stopped()):
                if self.used() + sum(self._under_way.values()) < self._usable:
                    most = priced(Usage(max(size // _BYTES_A_TOKEN, self._most_in), self._most_out), price)
                    self._under_way[holder] = self._share_of(most.tokens, most.cost_usd or 0)
                    return True
                self._lock.wait(0.2)
        return False

    def release(self, holder: object) -> None:
        with self._lock:
            self._under_way.pop(holder, None)
            self._lock.notify_all()

    def add(self, usage: Usage) -> None:
        with self._lock:
            self.tokens += usage.tokens
            self.cost += usage.cost_usd or 0
            self._most_in = max(self._most_in, usage.input_tokens)
            self._most_out = max(self._most_out, usage.output_tokens)

    def used(self) -> float:
        return self._share_of(self.tokens, self.cost)

    def _share_of(self, tokens: int, cost: float) -> float:
        """Of whichever limit is nearer; 0 with no limit."""
        return max(tokens / (self.max_tokens or float("inf")), cost / (self.max_cost or float("inf")))

    def spent(self) -> str | None:
        """Why no request may start, in words."""
        if self.max_tokens and self.tokens >= self.max_tokens:
            return f"the budget of {self.max_tokens:,} tokens is spent"
        if self.max_cost and self.cost >= self.max_cost:
            return f"the budget of ${self.max_cost:g} is spent"
        return self.uncounted or None


def priced(usage: Usage, price: Price | None) -> Usage:
    if price is None:
        return usage
    cost = usage.input_tokens * price.input + usage.output_tokens * price.output
    for count, rate in ((usage.cached_tokens, price.cached), (usage.cache_write_tokens, price.cache_write)):
        if rate is not None:
            cost += count * (rate - price.input)  # they are among the input tokens
    return replace(usage, cost_usd=cost / 1e6)

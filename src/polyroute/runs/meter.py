"""Watches one attempt, for the progress display and the budget."""

from msgspec.structs import replace

from polyroute.runs.answers import Call
from polyroute.runs.budget import Budget, priced
from polyroute.runs.session import Session
from polyroute.runtimes.jobs import Reply, Usage
from polyroute.settings import Candidate


class AttemptMeter:
    def __init__(self, session: Session, budget: Budget, call: Call, model: Candidate) -> None:
        self._session, self._budget, self._label, self._model = session, budget, call.label, model
        self._own_price = session.own_price(model)
        self._price = session.price(call.runtime, model) if budget.max_cost else self._own_price
        self._charged = Usage()
        self._has_acted = False
        self.halted = False
        """It was about to make another request when the budget was spent."""

    def activity(self, text: str) -> None:
        self._has_acted = True
        self._session.report(self._label, "working", text)

    def used(self, so_far: Usage) -> None:
        self._charge(so_far, was_answered=self._has_acted)
        self.halted = bool(self._budget.spent())

    def admits(self, size: int) -> bool:
        self.halted = not self._budget.admits(self, size, self._price, self._session.stopped)
        return not self.halted

    def settled(self, reply: Reply) -> Reply:
        """With its cost, which is charged."""
        self._charge(reply.usage, was_answered=bool(reply.text))
        if self._budget.uncounted and reply.text and not reply.usage.tokens:
            reply = replace(reply, warnings=(*reply.warnings, self._budget.uncounted))
        return replace(reply, usage=self._charged)

    def close(self) -> None:
        self._budget.release(self)

    def _charge(self, usage: Usage, *, was_answered: bool) -> None:
        """`usage` is the attempt's so far. A price in the settings wins over the runtime's own figure."""
        if self._own_price or usage.cost_usd is None:
            usage = priced(usage, self._price)
        before, self._charged = self._charged, usage
        cost = (usage.cost_usd or 0) - (before.cost_usd or 0)
        self._budget.add(
            Usage(usage.input_tokens - before.input_tokens, usage.output_tokens - before.output_tokens, cost)
        )
        if was_answered and self._budget.is_set and not usage.tokens:
            self._budget.uncounted = (
                f"the budget cannot be counted, since {self._model} reports no tokens; "
                "use another provider, or leave the budget out"
            )

"""Watches a child's turn: what it costs, and how it ends."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .modules import Emit, await_file, hermes

_CUT = "the connection was cut in the middle of the answer"
_CUT_ERROR = re.compile(r"peer closed connection|incomplete chunked read|stream (ended|dropped|closed)", re.I)


class Meter:
    """Sees each reply. Hermes leaves one that was cut off out of its totals, though it is paid for."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._usages: dict[int, Any] = {}
        self._requests = 0
        self.was_cut = False
        for name in ("_interruptible_api_call", "_interruptible_streaming_api_call"):
            if hasattr(agent, name):
                setattr(agent, name, self._watching(getattr(agent, name)))
        if hasattr(agent, "_get_transport"):  # the summary at the limit of turns passes only through this
            transport = agent._get_transport()
            normalize = transport.normalize_response
            transport.normalize_response = lambda reply, **options: normalize(self._saw(reply), **options)

    def _saw(self, response: Any) -> Any:
        if usage := getattr(response, "usage", None):
            self._usages[id(usage)] = usage  # one reply passes several of these places
        return response

    def _watching(self, call: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*arguments: Any, **options: Any) -> Any:
            response = self._saw(call(*arguments, **options))
            stub = getattr(hermes("hermes_constants"), "PARTIAL_STREAM_STUB_ID", None)
            self.was_cut = bool(stub) and getattr(response, "id", "") == stub
            return response

        return watched

    def before_request(self, emit: Emit, folder: Path, has_budget: bool) -> None:
        """Under a budget, each but the first waits for polyroute's word. Without that, it is interrupted."""
        self._requests += 1
        if has_budget and self._requests > 1:
            answer = folder / f"request-{self._requests}"
            self.report(emit, answer_file=answer.name)
            if await_file(answer):
                answer.unlink()
        else:
            self.report(emit)

    def report(self, emit: Emit, **more: str) -> None:
        agent, normalize = self._agent, hermes("agent.usage_pricing").normalize_usage
        usages = [
            normalize(u, provider=agent.provider, api_mode=agent.api_mode) for u in self._usages.values()
        ]
        written = sum(usage.output_tokens for usage in usages)
        is_whole = written <= agent.session_completion_tokens
        emit(
            "usage",
            input_tokens=max(agent.session_prompt_tokens, sum(usage.prompt_tokens for usage in usages)),
            output_tokens=max(agent.session_completion_tokens, written),
            cost_usd=(is_whole and agent.session_estimated_cost_usd) or None,  # an unknown price comes as 0
            cached_tokens=sum(usage.cache_read_tokens for usage in usages),
            cache_write_tokens=sum(usage.cache_write_tokens for usage in usages),
            **more,
        )


def drop_unopened_reasoning(agent: Any, pattern: str) -> None:
    """Of reasoning with no opening tag, Hermes removes only the closing tag."""
    if strip := getattr(agent, "_strip_think_blocks", None):
        agent._strip_think_blocks = lambda text: strip(
            re.sub(pattern, "", text) if isinstance(text, str) else text
        )


def verdict(result: dict[str, Any], was_cut: bool, turn_limit: str) -> dict[str, Any]:
    """`completed` is true after empty replies too; only the reason for the turn's end tells."""
    reason, error = str(result.get("turn_exit_reason")), str(result.get("error") or "")
    text = str(result.get("final_response") or "").strip()
    if result.get("interrupted"):
        return {"status": "failed", "error": "interrupted"}
    if reason.startswith(("text_response", "fallback_prior_turn")) and not result.get("failed"):
        if "length" in reason:
            return {"status": "cut_off", "text": text}
        return {"status": "ok" if text else "empty", "text": text}
    if reason.startswith("empty_response"):
        return {"status": "empty"}
    if reason.startswith(("max_iterations", "budget_exhausted")):
        return {"status": "cut_off", "text": text, "error": f"it reached {turn_limit}", "out_of_turns": True}
    was_cut = was_cut or reason.startswith("partial_stream")
    if was_cut or "truncated" in error:
        return {
            "status": "cut_off",
            "text": "" if text == error else text,
            "error": _CUT if was_cut else None,
        }
    error = error or text or f"the turn ended with {reason}"
    return {"status": "failed", "error": f"{_CUT}: {error}" if _CUT_ERROR.search(error) else error}

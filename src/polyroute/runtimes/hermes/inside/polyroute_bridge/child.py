"""One child: its agent is built, runs one turn, and reports."""

import inspect
import random
import signal
import sqlite3
import threading
import time
from collections.abc import Callable
from typing import Any

from . import limits, uses
from .modules import Emit, Refusal, hermes

_HISTORY_TRIES = 4


def _open_history(emit: Emit) -> Any:
    """Hermes waits only a second for another writer. A child can do its work without a history."""
    for tries_left in reversed(range(_HISTORY_TRIES)):
        try:
            return hermes("hermes_state").SessionDB()
        except Exception as error:
            if not tries_left or not isinstance(error, sqlite3.OperationalError):
                emit("warning", text=f"Hermes's history (state.db) has no record of this work: {error}")
                break
            time.sleep(random.uniform(0.05, 0.3))
    return None


def run(job: dict[str, Any], emit: Emit) -> None:
    try:
        config = limits.enter_overlay(job)
        agent = _build_agent(job, config, emit)
    except Exception as error:
        status = "refused" if isinstance(error, Refusal) else "failed"
        emit("result", status=status, error=str(error) or repr(error))
        return
    signal.signal(signal.SIGTERM, lambda *_: agent.interrupt())
    threading.Thread(target=_beat, args=[agent, emit], daemon=True).start()
    try:
        result = agent.run_conversation(
            job["prompt"], conversation_history=job["history"] or None, task_id=job["task_id"]
        )
        emit("conversation", messages=result.get("messages") or [])
        _emit_usage(agent, emit)
        emit("result", model=result.get("model") or agent.model, **_verdict(result))
    finally:
        if getattr(agent, "_memory_manager", None):
            agent.shutdown_memory_provider()
        agent.close()


def _build_agent(job: dict[str, Any], config: dict[str, Any], emit: Emit) -> Any:
    profile, options = job["limits"], job["config"]
    held = limits.HeldBack()
    wanted = limits.define_toolset(job, held, emit)
    resolve = hermes("hermes_cli.runtime_provider").resolve_runtime_provider
    login = resolve(requested=job["provider"], target_model=job["model"])
    effort = options.get("reasoning_effort", config["agent"].get("reasoning_effort"))

    agent_class = hermes("run_agent").AIAgent
    pause = inspect.signature(agent_class).parameters.get("tool_delay")
    agent: Any = agent_class(
        **{key: login.get(key) for key in ("provider", "base_url", "api_key", "api_mode", "credential_pool")},
        **({"tool_delay": 0} if pause and pause.default else {}),
        model=job["model"],
        enabled_toolsets=[limits.TOOLSET],
        disabled_toolsets=config["agent"].get("disabled_toolsets") or None,
        ephemeral_system_prompt=job["instructions"] or None,
        skip_memory=profile["memory"] == "none" and not profile["memory_provider_tools"],
        skip_context_files=not job["context_files"],
        reasoning_config=hermes("hermes_constants").parse_reasoning_effort(str(effort or "")),
        max_tokens=options.get("max_tokens"),
        request_overrides={key: options[key] for key in ("temperature", "top_p") if key in options},
        session_db=_open_history(emit),
        platform="tool",
        quiet_mode=True,
        step_callback=lambda *_: _emit_usage(agent, emit),
        **uses.callbacks(emit, job["task_id"]),
    )
    _tally_replies(agent)
    missing = limits.check_tools(agent, wanted, profile)
    held.take(agent, job["held_back"])
    emit("started", session_id=agent.session_id, missing=missing)
    return agent


def _tally_replies(agent: Any) -> None:
    """Hermes leaves a reply that was cut off out of its totals, though it is paid for."""
    agent.polyroute_usages = usages = {}

    def tallying(call: Callable[..., Any]) -> Callable[..., Any]:
        def tallied(*arguments: Any, **options: Any) -> Any:
            response = call(*arguments, **options)
            usage = getattr(response, "usage", None)
            usages[id(usage)] = usage  # one of the two methods may call the other
            return response

        return tallied

    for name in ("_interruptible_api_call", "_interruptible_streaming_api_call"):
        if hasattr(agent, name):
            setattr(agent, name, tallying(getattr(agent, name)))


def _emit_usage(agent: Any, emit: Emit) -> None:
    def tally(name: str, other: str) -> int:
        return sum(getattr(u, name, 0) or getattr(u, other, 0) or 0 for u in agent.polyroute_usages.values())

    written = tally("completion_tokens", "output_tokens")
    is_whole = written <= agent.session_completion_tokens
    emit(
        "usage",
        input_tokens=max(agent.session_prompt_tokens, tally("prompt_tokens", "input_tokens")),
        output_tokens=max(agent.session_completion_tokens, written),
        cost_usd=(is_whole and agent.session_estimated_cost_usd) or None,  # an unknown price comes as 0
    )


def _beat(agent: Any, emit: Emit) -> None:
    """Pass on Hermes's own signs of life: stream chunks, running tools, waits between retries."""
    while True:
        time.sleep(1)
        if agent.get_activity_summary()["seconds_since_activity"] <= 1:
            emit("alive")


def _verdict(result: dict[str, Any]) -> dict[str, Any]:
    """`completed` is true after empty replies too; only the reason for the turn's end tells."""
    reason, error = str(result.get("turn_exit_reason")), str(result.get("error") or "")
    text = str(result.get("final_response") or "").strip()
    if result.get("interrupted"):
        return {"status": "failed", "error": "interrupted"}
    if reason.startswith("text_response") and not result.get("failed"):
        return {"status": "cut_off" if "length" in reason else "ok" if text else "empty", "text": text}
    if reason.startswith(("empty_response", "fallback_prior_turn")):
        return {"status": "empty"}
    if reason.startswith(("max_iterations", "partial_stream")) or "truncated" in error:
        return {"status": "cut_off", "text": "" if text == error else text}
    return {"status": "failed", "error": error or text or f"the turn ended with {reason}"}

"""One child: its agent is built, runs one turn, and reports."""

import inspect
import random
import re
import signal
import sqlite3
import threading
import time
from pathlib import Path
from typing import Any

from . import fence, front_end, guard, hooks, limits, turn, uses
from .modules import Emit, Refusal, hermes

_HISTORY_TRIES = 4
_SAMPLING = {"chat_completions": ("temperature", "top_p"), "codex_responses": ("temperature",)}
"""The model settings that Hermes sends, by wire format."""
_OF_THE_WEB = ("web_", "browser_", "read_page")
_ABOUT_THE_MACHINE = re.compile(
    r"(?m)^(?:Host: .*\nUser home directory: .*\nCurrent working directory|Active Hermes profile): .*\n\n"
)


def run(job: dict[str, Any], emit: Emit) -> None:
    try:
        config = limits.enter_overlay(job)
        hooks.register(config, emit)
        is_local = hermes("tools.terminal_tool")._get_env_config()["env_type"] == "local"
        if job["guard"]:
            guard.install(job, emit, is_local=is_local)
        if is_local and job["limits"]["tools"]:
            fence.install(job, emit)
        agent, turn_limit = _build_agent(job, config, emit)
    except Exception as error:
        status = "refused" if isinstance(error, Refusal) else "failed"
        emit("result", status=status, error=str(error) or repr(error))
        return
    meter = turn.Meter(agent)
    agent.step_callback = lambda *_: meter.before_request(emit, Path(job["folder"]), job["has_budget"])
    signal.signal(signal.SIGTERM, lambda *_: agent.interrupt())
    threading.Thread(target=_beat, args=[agent, Path(job["stop_file"]), emit], daemon=True).start()
    try:
        history = job["history"] or None
        result = agent.run_conversation(job["prompt"], conversation_history=history, task_id=job["task_id"])
        emit("conversation", messages=result.get("messages") or [])
        meter.report(emit)
        verdict = turn.verdict(result, meter.was_cut, turn_limit)
        if verdict.get("error") and isinstance(agent.api_key, str) and len(agent.api_key) > 5:
            verdict["error"] = verdict["error"].replace(agent.api_key, "***")
        emit("result", model=result.get("model") or agent.model, **verdict)
    finally:
        hooks.end_session(agent.session_id)
        if getattr(agent, "_memory_manager", None):
            agent.shutdown_memory_provider()
        agent.close()


def _build_agent(job: dict[str, Any], config: dict[str, Any], emit: Emit) -> tuple[Any, str]:
    """The agent, and words for its limit of turns."""
    arguments = front_end.arguments(job, config)
    turn_limit = _follow_delegation_settings(arguments, config)
    _follow_model_settings(arguments, job["config"], emit)
    _follow_job(arguments, job, config)
    held = limits.HeldBack()
    wanted = limits.define_toolset(job, held, emit)
    agent_class = hermes("run_agent").AIAgent
    pause = inspect.signature(agent_class).parameters.get("tool_delay")
    if pause and pause.default:  # 0.19.0 waits a second between tools; later builds warn of the argument
        arguments["tool_delay"] = 0
    agent = agent_class(
        **arguments,
        **uses.callbacks(emit, job["task_id"]),
        enabled_toolsets=[limits.TOOLSET],
        session_db=_open_history(emit),
        platform="tool",
        quiet_mode=True,
        stream_delta_callback=lambda _: None,  # with no listener, the text before a cut is lost
    )
    turn.drop_unopened_reasoning(agent, job["unopened_reasoning"])
    if arguments["skip_context_files"] and hasattr(agent, "_subdirectory_hints"):
        # 0.19.0 would still add a subfolder's rules to a tool's result.
        agent._subdirectory_hints.check_tool_call = lambda *_, **__: None
    missing = limits.check_tools(agent, wanted, job["limits"])
    _shorten_system_prompt(agent)
    held.take(agent, job["held_back"])
    emit("started", session_id=agent.session_id, missing=missing)
    return agent, turn_limit


def _follow_delegation_settings(arguments: dict[str, Any], config: dict[str, Any]) -> str:
    """What the user has set for Hermes's own children. Returns words for the limit of turns."""
    own = config["delegation"]
    written = hermes("hermes_cli.config").read_raw_config().get("delegation") or {}
    effort = hermes("hermes_constants").parse_reasoning_effort(own.get("reasoning_effort"))
    if effort is not None:
        arguments["reasoning_config"] = effort
    key, turns = "agent.max_turns", int(arguments["max_iterations"])
    if written.get("max_iterations") and 0 < int(own["max_iterations"]) < turns:
        key, turns = "delegation.max_iterations", int(own["max_iterations"])
    arguments["max_iterations"] = turns
    return f"its limit of turns (`{key}: {turns}` in Hermes's config)"


def _follow_model_settings(arguments: dict[str, Any], options: dict[str, Any], emit: Emit) -> None:
    """A role's own settings for its model."""
    if "reasoning_effort" in options:
        effort = hermes("hermes_constants").parse_reasoning_effort(options["reasoning_effort"])
        if effort is None:
            emit("warning", text=f"Hermes knows no reasoning_effort '{options['reasoning_effort']}'")
        arguments["reasoning_config"] = effort or arguments["reasoning_config"]
    if "max_tokens" in options:
        arguments["max_tokens"] = options["max_tokens"]
    mode = arguments["api_mode"]
    for key in ("temperature", "top_p"):
        if key not in options:
            continue
        if key in _SAMPLING.get(mode, ()):
            arguments["request_overrides"] = {**(arguments["request_overrides"] or {}), key: options[key]}
        else:
            emit("warning", text=f"Hermes cannot apply the model setting '{key}' over {mode}")


def _follow_job(arguments: dict[str, Any], job: dict[str, Any], config: dict[str, Any]) -> None:
    profile = job["limits"]
    arguments["skip_memory"] |= profile["memory"] == "none" and not profile["memory_provider_tools"]
    arguments["skip_context_files"] |= not job["context_files"]
    texts = [arguments["ephemeral_system_prompt"]]
    if not arguments["skip_context_files"]:
        coding = config["agent"].get("coding_instructions")
        texts += coding if isinstance(coding, list) else [coding]
    texts.append(job["instructions"])
    arguments["ephemeral_system_prompt"] = "\n\n".join(str(text) for text in texts if text)


def _shorten_system_prompt(agent: Any) -> None:
    """Nobody can steer a child, and Hermes's help about itself is of use only with its skills."""
    texts = hermes("agent.system_prompt")
    texts.STEER_CHANNEL_NOTE = ""
    if "skill_view" not in agent.valid_tool_names:
        texts.HERMES_AGENT_HELP_GUIDANCE = texts.HERMES_AGENT_HELP_GUIDANCE_NO_SKILLS = ""
    # A child that cannot reach this machine needs none of its paths, and so cannot tell them to a page.
    build = getattr(agent, "_build_system_prompt", None)
    if build and all(name.startswith(_OF_THE_WEB) for name in agent.valid_tool_names):
        agent._build_system_prompt = lambda *given, **named: _ABOUT_THE_MACHINE.sub(
            "", build(*given, **named)
        )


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


def _beat(agent: Any, stop_file: Path, emit: Emit) -> None:
    """Pass on Hermes's own signs of life: stream chunks, running tools, waits between retries."""
    while not stop_file.exists():
        time.sleep(1)
        if agent.get_activity_summary()["seconds_since_activity"] <= 1:
            emit("alive")
    agent.interrupt()

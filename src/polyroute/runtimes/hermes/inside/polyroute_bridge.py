"""Every call that the worker makes into Hermes. Features are detected; versions are never compared."""

import contextlib
import importlib
import importlib.util
import inspect
import itertools
import json
import os
import random
import re
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Emit = Callable[..., None]

_TOOLSET = "polyroute-child"
_HISTORY_TRIES = 4
_NEEDED = {
    "run_agent": ["AIAgent"],
    "toolsets": ["create_custom_toolset", "resolve_toolset", "get_toolset_names"],
    "hermes_cli.config": ["load_config", "read_raw_config", "apply_terminal_config_to_env"],
    "hermes_cli.env_loader": ["load_hermes_dotenv"],
    "hermes_cli.managed_scope": ["get_managed_dir"],
    "hermes_cli.runtime_provider": ["resolve_runtime_provider"],
    "hermes_cli.tools_config": ["_get_platform_tools"],
    "hermes_state": ["SessionDB"],
    "tools.terminal_tool": ["set_approval_callback", "_get_env_config"],
}


class Refusal(Exception):
    """This Hermes would not hold the job's limits."""


def hermes(module: str) -> Any:
    return importlib.import_module(module)


def load() -> None:
    hermes("hermes_bootstrap")
    for module, names in _NEEDED.items():
        for name in names:
            if not hasattr(hermes(module), name):
                sys.exit(f"this Hermes has no {module}.{name}")


def _log_listener() -> Any:
    return getattr(sys.modules.get("hermes_logging"), "_queue_listener", None)


def pause_threads() -> None:
    """A fork copies no thread, and would copy any lock that Hermes's logging thread holds."""
    if listener := _log_listener():
        listener.stop()


def resume_threads() -> None:
    if listener := _log_listener():
        listener.start()


def prepare_history() -> None:
    """Have Hermes create or migrate its database now: children that do so side by side collide."""
    with contextlib.suppress(Exception):  # a child meets the fault again, and reports it
        hermes("hermes_state").SessionDB().close()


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


def facts() -> dict[str, Any]:
    config = hermes("hermes_cli.config").load_config()
    raw = hermes("hermes_cli.config").read_raw_config()
    toolsets = hermes("toolsets")
    known = {name: toolsets.resolve_toolset(name) for name in toolsets.get_toolset_names()}
    servers = {
        name: f"mcp__{re.sub(r'[^A-Za-z0-9_]', '_', name)}__*" for name in config.get("mcp_servers") or {}
    }
    for name, tools in servers.items():
        known[f"mcp-{name}"] = [tools]
        known.setdefault(name, [tools])
    own = hermes("hermes_cli.tools_config")._get_platform_tools(config, "cli")
    own = [f"mcp-{name}" if name in servers and name not in toolsets.TOOLSETS else name for name in own]
    search = hermes("agent.web_search_registry").get_active_search_provider()
    model = config.get("model")
    return {
        "toolsets": known,
        "servers": servers,
        "own_tools": sorted({tool for name in own for tool in known.get(name, ())}),
        "model": (model.get("default") or model.get("model")) if isinstance(model, dict) else model,
        "can_search": bool(search and search.is_available()),
        "has_mcp": importlib.util.find_spec("mcp") is not None,
        # From the file itself: `load_config` may hide a parse failure behind its last good copy.
        "sees_our_server": "polyroute" in (raw.get("mcp_servers") or {}),
    }


def run(job: dict[str, Any], emit: Emit) -> None:
    try:
        config = _enter_overlay(job)
        agent = _build_agent(job, config, emit)
    except Exception as error:
        status = "refused" if isinstance(error, Refusal) else "failed"
        emit("result", status=status, error=str(error) or repr(error))
        return
    signal.signal(signal.SIGTERM, lambda *_: agent.interrupt())
    threading.Thread(target=_beat, args=[agent, emit], daemon=True).start()
    try:
        result = agent.run_conversation(job["prompt"])
        _emit_usage(agent, emit)
        emit("result", model=result.get("model") or agent.model, **_verdict(result))
    finally:
        if getattr(agent, "_memory_manager", None):
            agent.shutdown_memory_provider()
        agent.close()


def _enter_overlay(job: dict[str, Any]) -> dict[str, Any]:
    """Apply this child's settings, and prove that they hold whatever the user's files say."""
    overlay = Path(job["folder"], "overlay")
    os.environ["HERMES_MANAGED_DIR"] = str(overlay)
    hermes("hermes_cli.env_loader").load_hermes_dotenv()
    if hermes("hermes_cli.managed_scope").get_managed_dir() != overlay:
        raise Refusal("Hermes's .env sets HERMES_MANAGED_DIR, which undoes a child's limits")
    settings = hermes("hermes_cli.config")
    settings.apply_terminal_config_to_env()
    config: dict[str, Any] = settings.load_config()
    terminal = hermes("tools.terminal_tool")
    limits, box = job["limits"], job["limits"]["terminal"]
    if terminal._get_env_config()["env_type"] == "local":
        os.environ["TERMINAL_CWD"] = os.getcwd()
    actual = terminal._get_env_config()
    # The config has an administrator's say, and `actual` that of the user's environment.
    for backend in (config["terminal"]["backend"], actual["env_type"]):
        if box.get("backend", backend) != backend:
            raise Refusal(f"the terminal backend would be {backend}, not {box['backend']}")
    image = f"{box.get('backend')}_image"
    if "image" in box and {config["terminal"].get(image), actual.get(image)} != {box["image"]}:
        raise Refusal(f"the terminal would not use the image {box['image']}")
    bypassed = getattr(hermes("tools.approval"), "_YOLO_MODE_FROZEN", False)
    if "terminal" in limits["tools"] and (bypassed or config["approvals"]["mode"] != "manual"):
        raise Refusal("a managed Hermes setting would let dangerous commands run unasked")
    if (
        limits["memory"] != "none"
        and not limits["memory_provider_tools"]
        and config["memory"].get("provider")
    ):
        raise Refusal("a managed Hermes setting keeps the external memory provider on")
    terminal.set_approval_callback(lambda *_, **__: "deny")
    return config


def _define_toolset(job: dict[str, Any], emit: Emit) -> set[str]:
    registry = hermes("tools.registry").registry
    if job["needs_mcp"]:
        later = importlib.util.find_spec("tools.mcp_tool_discovery")
        hermes("tools.mcp_tool_discovery" if later else "tools.mcp_tool").discover_mcp_tools()
    wanted: set[str] = set()
    for name in job["limits"]["tools"]:
        matches = [tool for tool in registry.get_all_tool_names() if tool.startswith(name[:-1])]
        wanted.update(matches if name.endswith("*") and matches else [name])
    for schema in job["host_tools"]:
        handler = _host_tool(schema["name"], Path(job["folder"]), emit)
        registry.register(name=schema["name"], toolset="polyroute-host", schema=schema, handler=handler)
        wanted.add(schema["name"])
    hermes("toolsets").create_custom_toolset(_TOOLSET, "A polyroute child's tools", tools=sorted(wanted))
    return wanted


def _host_tool(name: str, folder: Path, emit: Emit) -> Callable[..., str]:
    numbers = itertools.count(1)

    def call(arguments: dict[str, Any], **_: Any) -> str:
        answer = folder / f"{name}-{next(numbers)}.json"
        emit("ask", name=name, arguments=arguments, answer_file=answer.name)
        while not answer.exists():
            if hermes("tools.interrupt").is_interrupted():
                return "Interrupted."
            time.sleep(0.01)
        return str(json.loads(answer.read_bytes()))

    return call


def _build_agent(job: dict[str, Any], config: dict[str, Any], emit: Emit) -> Any:
    limits, options = job["limits"], job["config"]
    wanted = _define_toolset(job, emit)
    resolve = hermes("hermes_cli.runtime_provider").resolve_runtime_provider
    login = resolve(requested=job["provider"], target_model=job["model"])
    effort = options.get("reasoning_effort", config["agent"].get("reasoning_effort"))

    def tool_started(_: str, name: str, arguments: dict[str, Any]) -> None:
        emit("tool", name=name, command=str(arguments.get("command", "")))

    def tool_ended(_: str, name: str, arguments: dict[str, Any], result: object) -> None:
        if name == "terminal" and re.search(r'(?<!\\)"status": "(blocked|pending_approval)"', str(result)):
            emit("denied", command=str(arguments.get("command", "")))

    agent_class = hermes("run_agent").AIAgent
    pause = inspect.signature(agent_class).parameters.get("tool_delay")
    agent: Any = agent_class(
        **{key: login.get(key) for key in ("provider", "base_url", "api_key", "api_mode", "credential_pool")},
        **({"tool_delay": 0} if pause and pause.default else {}),
        model=job["model"],
        enabled_toolsets=[_TOOLSET],
        disabled_toolsets=config["agent"].get("disabled_toolsets") or None,
        ephemeral_system_prompt=job["instructions"] or None,
        skip_memory=limits["memory"] == "none" and not limits["memory_provider_tools"],
        skip_context_files=not job["context_files"],
        reasoning_config=hermes("hermes_constants").parse_reasoning_effort(str(effort or "")),
        max_tokens=options.get("max_tokens"),
        request_overrides={key: options[key] for key in ("temperature", "top_p") if key in options},
        session_db=_open_history(emit),
        platform="tool",
        quiet_mode=True,
        step_callback=lambda *_: _emit_usage(agent, emit),
        tool_start_callback=tool_started,
        tool_complete_callback=tool_ended,
    )
    _tally_replies(agent)
    missing = _check_tools(agent, wanted, limits)
    emit("started", session_id=agent.session_id, missing=missing)
    return agent


def _check_tools(agent: Any, wanted: set[str], limits: dict[str, Any]) -> list[str]:
    """Refuse if any other tool is offered. Hermes drops tools in silence, so name the missing ones."""
    allowed = set(wanted)
    if limits["memory_provider_tools"] and getattr(agent, "_memory_manager", None):
        # Hermes ties a provider's tools to the `memory` tool, which a profile grants separately.
        toolsets, agent.enabled_toolsets = agent.enabled_toolsets, None
        hermes("agent.memory_manager").inject_memory_provider_tools(agent)
        agent.enabled_toolsets = toolsets
        allowed |= set(agent._memory_manager.get_all_tool_names())
    offered = set(agent.valid_tool_names)
    if extra := offered - allowed:
        raise Refusal(f"Hermes would offer tools outside the profile: {', '.join(sorted(extra))}")
    missing = sorted(wanted - offered)
    backend = limits["terminal"].get("backend")
    if backend and {"terminal", "read_file"} & set(missing):
        raise Refusal(f"the profile's {backend} backend is not available; check that it is running")
    if wanted and not offered:
        raise Refusal(f"none of the task's tools is available in this Hermes: {', '.join(missing)}")
    return missing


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

"""Holds a child to its profile: its settings, its terminal and its tools."""

import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import front_end
from .modules import Emit, Refusal, await_file, hermes, optional

TOOLSET = "polyroute-child"


def enter_overlay(job: dict[str, Any]) -> dict[str, Any]:
    """Apply this child's settings, and prove that they hold whatever the user's files say."""
    overlay = Path(job["folder"], "overlay")
    os.environ["HERMES_MANAGED_DIR"] = str(overlay)
    hermes("hermes_cli.env_loader").load_hermes_dotenv()
    if hermes("hermes_cli.managed_scope").get_managed_dir() != overlay:
        raise Refusal("Hermes's .env sets HERMES_MANAGED_DIR, which undoes a child's limits")
    settings = hermes("hermes_cli.config")
    _require_readable(settings)
    front_end.read_config()
    settings.apply_terminal_config_to_env()
    config: dict[str, Any] = settings.load_config()
    if (config.get("network") or {}).get("force_ipv4"):
        hermes("hermes_constants").apply_ipv4_preference(force=True)
    _hold_terminal(job["limits"], config)
    keeps_provider = job["limits"]["memory"] != "none" and config["memory"].get("provider")
    if keeps_provider and not job["limits"]["memory_provider_tools"]:
        raise Refusal("a managed Hermes setting keeps the external memory provider on")
    return config


def _hold_terminal(limits: dict[str, Any], config: dict[str, Any]) -> None:
    terminal, box = hermes("tools.terminal_tool"), limits["terminal"]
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
    asked_for = os.environ.get("HERMES_YOLO_MODE", "").lower() in ("1", "true", "yes", "on")
    bypassed = getattr(hermes("tools.approval"), "_YOLO_MODE_FROZEN", asked_for)
    if "terminal" in limits["tools"] and (bypassed or config["approvals"]["mode"] != "manual"):
        raise Refusal("a managed Hermes setting would let dangerous commands run unasked")
    terminal.set_approval_callback(lambda *_, **__: "deny")


def _require_readable(settings: Any) -> None:
    """Later builds drop a config that they cannot parse, and every rule in it."""
    try:
        getattr(settings, "require_parseable_user_config", lambda: None)()
    except Exception as error:
        raise Refusal(str(error)) from None


class HeldBack:
    """Granted tools that the model is offered only once a host tool has asked for that."""

    def __init__(self) -> None:
        self._agent: Any = None
        self._schemas: list[dict[str, Any]] = []

    def take(self, agent: Any, names: list[str]) -> None:
        self._agent = agent
        self._schemas = [tool for tool in agent.tools or [] if tool["function"]["name"] in names]
        if self._schemas:
            agent.tools = [tool for tool in agent.tools if tool not in self._schemas]
            agent.valid_tool_names = set(agent.valid_tool_names) - set(names)

    def release(self) -> list[str]:
        schemas, self._schemas = self._schemas, []
        names = [tool["function"]["name"] for tool in schemas]
        self._agent.tools = [*self._agent.tools, *schemas]
        self._agent.valid_tool_names = {*self._agent.valid_tool_names, *names}
        return names


def define_toolset(job: dict[str, Any], held: HeldBack, emit: Emit) -> set[str]:
    registry = hermes("tools.registry").registry
    if job["needs_mcp"]:
        (optional("tools.mcp_tool_discovery") or hermes("tools.mcp_tool")).discover_mcp_tools()
    wanted: set[str] = set()
    for name in job["limits"]["tools"]:
        matches = [tool for tool in registry.get_all_tool_names() if tool.startswith(name[:-1])]
        wanted.update(matches if name.endswith("*") and matches else [name])
    for schema in job["host_tools"]:
        handler = _host_tool(schema["name"], Path(job["folder"]), held, emit)
        registry.register(name=schema["name"], toolset="polyroute-host", schema=schema, handler=handler)
        wanted.add(schema["name"])
    hermes("toolsets").create_custom_toolset(TOOLSET, "A polyroute child's tools", tools=sorted(wanted))
    return wanted


def _host_tool(name: str, folder: Path, held: HeldBack, emit: Emit) -> Callable[..., str]:
    numbers = itertools.count(1)

    def call(arguments: dict[str, Any], **_: Any) -> str:
        answer = folder / f"{name}-{next(numbers)}.json"
        emit("ask", name=name, arguments=arguments, answer_file=answer.name)
        if not await_file(answer):
            return "Interrupted."
        said = json.loads(answer.read_bytes())
        if said["releases"] and (released := held.release()):
            return f"{said['text']}\n\nYou now also have: {', '.join(released)}."
        return str(said["text"])

    return call


def check_tools(agent: Any, wanted: set[str], limits: dict[str, Any]) -> list[str]:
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
    agent._skip_mcp_refresh = True  # it would build the list anew, after this check
    return missing

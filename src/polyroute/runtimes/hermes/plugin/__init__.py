"""polyroute's Hermes plugin. It holds no policy: it hands calls to polyroute, and fails closed."""

import importlib
import inspect
import json
from collections.abc import Callable
from typing import Any

from . import schema, worker

_REMEMBERED_SESSIONS = 256
_TOOL_SEARCH = {"tool_search", "tool_describe", "tool_call"}
_HOOK_IDS = ("task_id", "session_id", "tool_call_id", "turn_id", "api_request_id")


def register(ctx: Any) -> None:
    sessions: dict[str, dict[str, Any]] = {}
    workers = worker.Workers()

    def skill(text: str) -> str | None:
        command = text.strip().removeprefix("/")
        if not command:
            return "Usage: /skill NAME [text]"
        return None if ctx.inject_message(f"/{command}") else f"Here, type /{command} instead."

    def on_request(request: dict[str, Any], session_id: str = "", **about: Any) -> dict[str, Any]:
        sessions.pop(session_id, None)
        sessions[session_id] = _caller(request, about)
        if len(sessions) > _REMEMBERED_SESSIONS:
            del sessions[next(iter(sessions))]
        return {"request": request}

    def on_tool(tool_name: str, args: Any, next_call: Callable[[Any], Any], **about: Any) -> Any:
        if tool_name != "delegate_task":
            return next_call(args)
        # If this function raised, Hermes would run the native tool, with no limits at all.
        try:
            answer = _delegate(args, sessions.get(about.get("session_id", ""), {}), about, workers)
        except Exception as error:
            outcome = "its children were ended" if isinstance(error, worker.Died) else "no child was started"
            problem = f"polyroute could not run this ({error}), so {outcome}."
            if run_id := getattr(error, "run_id", None):
                hint = f"`polyroute runs resume {run_id}` goes on with it, without paying twice."
                return json.dumps({"error": problem, "run_id": run_id, "hint": hint})
            hint = "If it fails again, ask the user to run `polyroute doctor`."
            return json.dumps({"error": problem, "hint": hint})
        return next_call(args) if answer is None else json.dumps(answer, ensure_ascii=False)

    ctx.register_command(
        "skill", skill, description="Load a skill: /skill NAME [text]", args_hint="NAME [text]"
    )
    if hasattr(ctx, "register_middleware"):
        ctx.register_middleware("llm_request", on_request)
        ctx.register_middleware("tool_execution", on_tool)


def _caller(request: dict[str, Any], about: dict[str, Any]) -> dict[str, Any]:
    """The session's model and tools. Its `delegate_task` gets our parameters on the way."""
    tools = schema.tools_in(request)
    caller: dict[str, Any] = {key: about.get(key) for key in ("model", "provider", "base_url")}
    # Under a subscription login, Hermes prefixes tool names on the wire.
    caller["tools"] = [str(tool.get("name")) for tool in tools]
    caller["tools"] += [name.removeprefix("mcp__") for name in caller["tools"] if name.count("__") == 1]
    for tool in tools:
        if str(tool.get("name")).removeprefix("mcp__") == "delegate_task":
            caller["profile_key"] = schema.extend(tool, takes_all=worker.may_have_default_profile())
    return caller


def _delegate(
    args: dict[str, Any], caller: dict[str, Any], about: dict[str, Any], workers: worker.Workers
) -> Any:
    """polyroute's answer, or None for a call that stays native."""
    ours = {
        caller.get("profile_key", "profile"),
        "capability_profile",
        *(set(schema.PARAMETERS) - {"profile"}),
    }
    levels = [args, *(task for task in _tasks(args) or [] if isinstance(task, dict))]
    named = any(level.get(key) not in (None, "", False) for level in levels for key in ours)
    if not named and not worker.may_have_default_profile():
        return None
    blocked, args = _after_hooks(args, about)
    if blocked:
        return {"error": blocked}
    if _TOOL_SEARCH & {*caller.get("tools", ())}:
        caller = {**caller, "tools": sorted({*caller["tools"], *_hidden_tools(about)} - _TOOL_SEARCH)}
    answer = workers.ask({"arguments": {**args, "tasks": _tasks(args)}, "caller": caller, "named": named})
    return None if answer.get("native") else answer


def _tasks(args: dict[str, Any]) -> Any:
    """Some models send the list as JSON text, which Hermes accepts."""
    tasks = args.get("tasks")
    return json.loads(tasks or "[]") if isinstance(tasks, str) else tasks


def _after_hooks(args: dict[str, Any], about: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """Later builds run the user's `pre_tool_call` hooks inside the native call, which ours replaces."""
    run = getattr(importlib.import_module("hermes_cli.plugins"), "_dispatch_pre_tool_call_hooks", None)
    if not run:
        return None, args
    blocked, changed = run("delegate_task", args, **{key: about.get(key) or "" for key in _HOOK_IDS})
    return blocked, changed or args


def _hidden_tools(about: dict[str, Any]) -> set[str]:
    """Those behind `tool_search`. Only the session's agent knows them, and Hermes hands it to no plugin."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        agent = frame.f_locals.get("agent")
        if hasattr(agent, "enabled_toolsets") and getattr(agent, "session_id", None) == about.get(
            "session_id"
        ):
            return set(importlib.import_module("agent.tool_executor")._tool_search_scoped_names(agent))
    return set()

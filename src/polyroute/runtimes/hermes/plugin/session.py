"""What the calling session has: its folder, its toolchain, its tools, its hooks and its approvals."""

import importlib
import inspect
import json
import os
import sys
from typing import Any

_TOOL_SEARCH = {"tool_search", "tool_describe", "tool_call"}
_HOOK_IDS = ("task_id", "session_id", "tool_call_id", "turn_id", "api_request_id")


def _terminal() -> Any:
    """None under `plugins.isolation: host`, whose process has no session and no approvals."""
    return sys.modules.get("tools.terminal_tool")


def _is_local() -> bool:
    return hasattr(_terminal(), "_get_env_config") and _terminal()._get_env_config()["env_type"] == "local"


def has_local_terminal(caller: dict[str, Any]) -> bool:
    return "terminal" in caller.get("tools", ()) and hasattr(_terminal(), "_check_all_guards") and _is_local()


def _key(about: dict[str, Any]) -> str:
    key = importlib.import_module("tools.approval").get_current_session_key(default="")
    return str(key or about.get("task_id") or "")


def folder(ctx: Any, about: dict[str, Any]) -> str:
    """Where its terminal is, as for Hermes's own children."""
    moved_to = _is_local() and getattr(_terminal(), "get_session_cwd", lambda _: None)(_key(about))
    if moved_to and os.path.isdir(moved_to):
        return str(moved_to)
    ask = getattr(ctx, "session_cwd", None) or importlib.import_module("agent.runtime_cwd").resolve_agent_cwd
    return os.path.abspath(str(ask() or "."))


def toolchain(ctx: Any, about: dict[str, Any]) -> dict[str, str]:
    """Its terminal has what the user's shell files and its own commands have added, such as nvm."""
    if sys.platform == "win32":  # there it is Git Bash, whose paths are no use outside it
        return {}
    command = 'printf "\\n%s\\n%s\\n%s\\n" "${PYTHONPATH:--}" "${VIRTUAL_ENV:--}" "$PATH"'
    said = json.loads(ctx.dispatch_tool("terminal", {"command": command}, task_id=about.get("task_id")))
    lines = str(said.get("output") or "").splitlines()[-3:]
    if said.get("exit_code") or len(lines) < 3:
        return {}  # the check then has Hermes's own variables
    python_path, venv, path = lines
    env = {"PYTHONPATH": python_path, "VIRTUAL_ENV": venv}
    env = {name: value for name, value in env.items() if value != "-"}
    own, theirs = os.get_exec_path(), list(filter(os.path.isdir, path.split(":")))
    # A login shell puts the system's folders first, and Hermes its own, over an environment that was active.
    added = [each for each in theirs if each not in own and not _is_a_default(each)]
    return env | {"PATH": ":".join(dict.fromkeys([*added, *own, *theirs]))}


def _is_a_default(folder: str) -> bool:
    return folder.startswith(("/usr/", "/bin", "/sbin", "/snap/")) or os.path.exists(f"{folder}/hermes")


def _hooks(tool: str, args: dict[str, Any], about: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """Why the user's hooks block a call, and its arguments as those of later builds may change them."""
    plugins = importlib.import_module("hermes_cli.plugins")
    ids = {key: about.get(key) or "" for key in _HOOK_IDS}
    if not _has_later_hooks():
        return plugins.resolve_pre_tool_block(tool, args, **ids), args
    blocked, changed = plugins._dispatch_pre_tool_call_hooks(tool, args, **ids)
    return blocked, changed or args


def _has_later_hooks() -> bool:
    return hasattr(importlib.import_module("hermes_cli.plugins"), "_dispatch_pre_tool_call_hooks")


def after_own_hooks(args: dict[str, Any], about: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """Later builds run the hooks for `delegate_task` inside the native call, which ours replaces."""
    return _hooks("delegate_task", args, about) if _has_later_hooks() else (None, args)


def refusal_of(command: str, folder: str, about: dict[str, Any]) -> str | None:
    """It passes the hooks and the approvals as a call of the terminal would, so the user may be asked."""
    blocked, args = _hooks("terminal", {"command": command}, about)
    if blocked or args.get("command") != command:
        return blocked or f"a hook would run `{args.get('command')}` in its place; give that as the check"
    if refusal := _never_allowed(command, folder, about):
        return refusal
    verdict = _terminal()._check_all_guards(command, "local")
    return None if verdict["approved"] else str(verdict.get("message") or verdict.get("description"))


def _never_allowed(command: str, folder: str, about: dict[str, Any]) -> str | None:
    """What the terminal refuses whatever the approvals say, such as ending the gateway that it runs in."""
    if hasattr(_terminal(), "_pre_exec_block"):
        try:
            _terminal()._pre_exec_block(
                command, env=None, env_type="local", cwd=folder, workdir=None, session_key=_key(about)
            )
        except _terminal()._Rejected as rejection:
            return str(rejection)
    elif os.environ.get("_HERMES_GATEWAY") == "1":
        cron = importlib.import_module("hermes_cli.cron")
        return "it would end the gateway" if cron._contains_gateway_lifecycle_command(command) else None
    return None


def with_hidden_tools(caller: dict[str, Any], about: dict[str, Any]) -> dict[str, Any]:
    """Those behind `tool_search`. Only the session's agent knows them, and Hermes hands it to no plugin."""
    if not _TOOL_SEARCH & {*caller.get("tools", ())}:
        return caller
    hidden, frame = set[str](), inspect.currentframe()
    while frame and not hidden:
        agent = frame.f_locals.get("agent")
        is_ours = getattr(agent, "session_id", None) == about.get("session_id")
        if is_ours and hasattr(agent, "enabled_toolsets"):
            hidden = set(importlib.import_module("agent.tool_executor")._tool_search_scoped_names(agent))
        frame = frame.f_back
    return {**caller, "tools": sorted({*caller["tools"], *hidden} - _TOOL_SEARCH)}

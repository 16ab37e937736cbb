"""polyroute's Hermes plugin. It holds no policy: it hands calls to polyroute, and fails closed."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

_HOME = Path(__file__).absolute().parents[2]
_STRINGS = {"type": "array", "items": {"type": "string"}}
_PARAMETERS: dict[str, Any] = {
    "profile": {"type": "string", "description": "Limits the child: restricted, friendly or privileged."},
    "model_role": {"type": "string", "description": "Picks the model: fast, coding, reasoning, research…"},
    "agent": {"type": "string", "description": "A named polyroute agent."},
    "model": {
        "anyOf": [
            {"type": "string"},
            {"type": "object", "properties": {"provider": {"type": "string"}, "model": {"type": "string"}}},
        ],
        "description": "An exact model, only if the user named one.",
    },
    "toolsets": {**_STRINGS, "description": "The child's toolsets, such as file, terminal, web."},
}
_REMEMBERED_SESSIONS = 256


def register(ctx: Any) -> None:
    sessions: dict[str, dict[str, Any]] = {}

    def skill(text: str) -> str | None:
        command = text.strip().removeprefix("/")
        if not command:
            return "Usage: /skill NAME [text]"
        return None if ctx.inject_message(f"/{command}") else f"Here, type /{command} instead."

    def on_request(request: dict[str, Any], session_id: str = "", **about: Any) -> dict[str, Any]:
        tools = [tool.get("function", tool) for tool in request.get("tools") or []]
        caller: dict[str, Any] = {key: about.get(key) for key in ("model", "provider", "base_url")}
        # Under a subscription login, Hermes prefixes tool names on the wire.
        caller["tools"] = [str(tool.get("name")) for tool in tools]
        caller["tools"] += [name.removeprefix("mcp__") for name in caller["tools"] if name.count("__") == 1]
        for tool in tools:
            if str(tool.get("name")).removeprefix("mcp__") == "delegate_task":
                caller["profile_key"] = _extend_schema(tool)
        sessions.pop(session_id, None)
        sessions[session_id] = caller
        if len(sessions) > _REMEMBERED_SESSIONS:
            del sessions[next(iter(sessions))]
        return {"request": request}

    def on_tool(
        tool_name: str, args: Any, next_call: Callable[[Any], Any], session_id: str = "", **_: Any
    ) -> Any:
        if tool_name != "delegate_task":
            return next_call(args)
        # If this function raised, Hermes would run the native tool, with no limits at all.
        try:
            answer = _delegate(args, sessions.get(session_id, {}))
        except Exception as error:
            problem = f"polyroute could not run this ({error}), so no child was started."
            return json.dumps({"error": problem, "hint": "Ask the user to run `polyroute doctor`."})
        return next_call(args) if answer is None else json.dumps(answer, ensure_ascii=False)

    ctx.register_command(
        "skill", skill, description="Load a skill: /skill NAME [text]", args_hint="NAME [text]"
    )
    if hasattr(ctx, "register_middleware"):
        ctx.register_middleware("llm_request", on_request)
        ctx.register_middleware("tool_execution", on_tool)


def _extend_schema(tool: dict[str, Any]) -> str:
    """Add our parameters to a copy of the schema. Returns the name that our `profile` got."""
    key = "input_schema" if "input_schema" in tool else "parameters"
    schema = tool[key] = json.loads(json.dumps(tool[key]))
    top = schema.setdefault("properties", {})
    levels = [top, top.get("tasks", {}).get("items", {}).get("properties", {})]
    taken = any(level.get("profile", _PARAMETERS["profile"]) != _PARAMETERS["profile"] for level in levels)
    profile_key = "capability_profile" if taken else "profile"  # there, `profile` means a Hermes home
    for level in levels:
        level.update({profile_key if name == "profile" else name: v for name, v in _PARAMETERS.items()})
    return profile_key


def _delegate(args: dict[str, Any], caller: dict[str, Any]) -> Any:
    """polyroute's answer, or None for a call that stays native."""
    ours = {caller.get("profile_key", "profile"), "capability_profile", *(set(_PARAMETERS) - {"profile"})}
    tasks = args.get("tasks")
    if isinstance(tasks, str):  # some models send the list as JSON text, which Hermes accepts
        tasks = json.loads(tasks or "[]")
    levels = [args, *(task for task in tasks or [] if isinstance(task, dict))]
    named = any(level.get(key) not in (None, "") for level in levels for key in ours)
    if not named and not _may_have_default_profile():
        return None
    answer = _ask_polyroute({"arguments": {**args, "tasks": tasks}, "caller": caller, "named": named})
    return None if answer.get("native") else answer


def _manifest() -> Any:
    return json.loads((_HOME / "polyroute" / "manifest.json").read_bytes())


def _may_have_default_profile() -> bool:
    """Decided here, so that native calls still work, and scoped ones still fail, without polyroute."""
    files = [_HOME / "config.yaml", os.environ.get("POLYROUTE_CONFIG")]
    if (_HOME / "polyroute" / "manifest.json").exists():
        files.append(_manifest()["settings"])
    texts = (Path(file).read_bytes() for file in files if file and Path(file).is_file())
    return any(b"default_profile" in line.partition(b"#")[0] for text in texts for line in text.splitlines())


def _ask_polyroute(request: dict[str, Any]) -> Any:
    from tools.interrupt import is_interrupted

    # Hermes's PYTHONPATH holds packages built for its own Python.
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    cwd = env.get("TERMINAL_CWD", "")
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            [*_manifest()["command"], "--hermes-home", str(_HOME), "delegate-task"],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.DEVNULL,
            env=env,
            cwd=cwd if os.path.isdir(cwd) else None,
        )
        assert child.stdin
        with child.stdin:  # polyroute cancels its run when this pipe closes, also if Hermes dies
            child.stdin.write(json.dumps(request).encode() + b"\n")
            child.stdin.flush()
            while child.poll() is None and not is_interrupted():
                try:
                    child.wait(0.2)
                except subprocess.TimeoutExpired:
                    continue
        child.wait()
        output.seek(0)
        try:
            return json.load(output)
        except ValueError:
            raise RuntimeError(f"it exited with status {child.returncode} and no result") from None

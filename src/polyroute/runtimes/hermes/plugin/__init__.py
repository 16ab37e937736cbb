"""polyroute's Hermes plugin. It holds no policy: it hands calls to polyroute, and fails closed.

That holds only once it is loaded. Hermes goes on without a plugin that fails to load, and its native
`delegate_task` then drops our parameters in silence.
"""

import contextlib
import json
import re
import sys
from collections.abc import Callable
from typing import Any

from . import program, schema, session, worker

_REMEMBERED_SESSIONS = 256
_SKILL = "delegation-routing-v2"
_SKILL_HEADING = "# Delegation routing"
_RUNS_THE_PROJECT = ("apply", "reply", "resume")


def register(ctx: Any) -> None:
    plugin = _Plugin(ctx)
    ctx.register_command(
        "skill", plugin.skill, description="Load a skill: /skill NAME [text]", args_hint="NAME [text]"
    )
    if not hasattr(ctx, "register_middleware"):  # an older Hermes gets only `/skill`
        return
    ctx.register_middleware("llm_request", plugin.on_request)
    ctx.register_middleware("tool_execution", plugin.on_tool)
    ctx.register_tool(name="polyroute_runs", toolset="delegation", schema=schema.RUNS, handler=plugin.runs)
    with contextlib.suppress(Exception):  # the first call says what is wrong
        program.offer_to_terminal()
    if re.search(rf"(?:^| )(?:-s|--skills)[ =]?\S*{_SKILL}", " ".join(sys.argv[1:])):
        plugin.workers.warm_up()


class _Plugin:
    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self.workers = worker.Workers()
        self._sessions: dict[str, dict[str, Any]] = {}

    def skill(self, text: str) -> str | None:
        """Only a classic CLI that has no daemon lets a plugin inject a message."""
        command = text.strip().removeprefix("/")
        if not command:
            return "Usage: /skill NAME [text]"
        if command.startswith(_SKILL):
            self.workers.warm_up()
        return None if self._ctx.inject_message(f"/{command}") else f"Here, type /{command} instead."

    def on_request(self, request: dict[str, Any], session_id: str = "", **about: Any) -> dict[str, Any]:
        self._sessions.pop(session_id, None)
        caller = self._sessions[session_id] = _caller(request, about)
        if len(self._sessions) > _REMEMBERED_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        if "profile_key" in caller and _SKILL_HEADING in schema.first_and_last_words(request):
            self.workers.warm_up()
        return {"request": request}

    def on_tool(self, tool_name: str, args: Any, next_call: Callable[[Any], Any], **about: Any) -> Any:
        if tool_name.startswith("mcp__polyroute__") and not args.get("cwd"):
            return next_call({**args, "cwd": session.folder(self._ctx, about)})
        answer = self._answer(self._delegate, args, about) if tool_name == "delegate_task" else None
        return next_call(args) if answer is None else answer

    def runs(self, args: dict[str, Any], **about: Any) -> str | None:
        return self._answer(self._look_after, args, about)

    def _answer(self, work: Callable[..., Any], args: dict[str, Any], about: dict[str, Any]) -> str | None:
        """If this raised, Hermes would run the native tool, with no limits at all."""
        try:
            answer = work(args, self._sessions.get(about.get("session_id") or "", {}), about)
        except Exception as error:
            outcome = "its children were ended" if isinstance(error, worker.Died) else "no child was started"
            answer = {"error": f"polyroute could not run this ({error}), so {outcome}."}
            answer["hint"] = "If it fails again, ask the user to run `polyroute doctor`."
            if isinstance(error, program.NotInstalled):
                answer["hint"] = program.HOW_TO_GET_IT
            if run_id := getattr(error, "run_id", None):
                resume = f'polyroute_runs(action="resume", run_id="{run_id}")'
                answer |= {"run_id": run_id, "hint": f"{resume} goes on with it, without paying twice."}
        return None if answer is None else json.dumps(answer, ensure_ascii=False)

    def _look_after(self, args: dict[str, Any], caller: dict[str, Any], about: dict[str, Any]) -> Any:
        request = {"tool": "polyroute_runs", "arguments": args, "named": True}
        return self._ask(request, caller, about, runs_project=args.get("action") in _RUNS_THE_PROJECT)

    def _delegate(self, args: dict[str, Any], caller: dict[str, Any], about: dict[str, Any]) -> Any:
        """polyroute's answer, or None for a call that stays native."""
        ours = {*schema.PARAMETERS} - {"profile"}  # Hermes may have a `profile` of its own
        ours |= {"capability_profile", caller.get("profile_key", "profile")}
        meant = _as_meant(args, ours)
        levels = [meant, *(task for task in meant["tasks"] or [] if isinstance(task, dict))]
        given = {key for level in levels for key in ours if level.get(key) not in (None, "", False)}
        if not given and not program.may_have_default_profile():
            return None
        blocked, args = session.after_own_hooks(args, about)
        if blocked:
            return {"error": blocked}
        request = {"arguments": _as_meant(args, ours), "named": bool(given)}
        answer = self._ask(request, caller, about, runs_project=bool(given & {"check", "worktree"}))
        if "polyroute_runs" not in caller.get("tools", ()) and "polyroute_runs(" in str(answer):
            answer["note"] = "polyroute_runs is behind tool_search: call it through tool_call."
        return None if answer.get("native") else answer

    def _ask(
        self, request: dict[str, Any], caller: dict[str, Any], about: dict[str, Any], *, runs_project: bool
    ) -> dict[str, Any]:
        """polyroute names the checks that are commands, and starts nothing until they are approved."""
        is_local, folder = session.has_local_terminal(caller), session.folder(self._ctx, about)
        request |= {"caller": session.with_hidden_tools(caller, about), "cwd": folder}
        request["env"] = session.toolchain(self._ctx, about) if runs_project and is_local else {}
        # None says that there is no terminal here whose approvals could be asked.
        answer = self.workers.ask(request | {"approved": [] if is_local else None})
        if "approve" not in answer:
            return answer
        for command in answer["approve"].values():
            if refusal := session.refusal_of(command, folder, about):
                return {
                    "error": f"the check `{command}` was stopped, as in the terminal: {refusal}",
                    "hint": "Nothing was started. Do not look for a way around it; tell the user.",
                }
        return self.workers.ask(request | {"approved": list(answer["approve"])})


def _caller(request: dict[str, Any], about: dict[str, Any]) -> dict[str, Any]:
    """The session's model and tools. Its `delegate_task` gets our parameters on the way."""
    tools = schema.tools_in(request)
    caller: dict[str, Any] = {key: about.get(key) for key in ("model", "provider", "base_url")}
    # Under a subscription login, Hermes prefixes tool names on the wire.
    caller["tools"] = [str(tool.get("name")) for tool in tools]
    caller["tools"] += [name.removeprefix("mcp__") for name in caller["tools"] if name.count("__") == 1]
    for tool in tools:
        if str(tool.get("name")).removeprefix("mcp__") == "delegate_task":
            caller["profile_key"] = schema.extend(tool, takes_all=program.may_have_default_profile())
    return caller


def _as_meant(args: dict[str, Any], ours: set[str]) -> dict[str, Any]:
    """Some models send `tasks` as JSON text, which Hermes accepts. Some fill in every parameter with a
    blank, and then an empty list does not mean "no tools" or "protect nothing"."""

    def filled(level: Any) -> Any:
        if not isinstance(level, dict):
            return level
        blank = [key for key in ours if level.get(key) in ("", [], {})]
        return {key: value for key, value in level.items() if key not in blank} if len(blank) > 1 else level

    tasks = args.get("tasks")
    tasks = json.loads(tasks or "[]") if isinstance(tasks, str) else tasks
    return {**filled(args), "tasks": tasks and list(map(filled, tasks))}

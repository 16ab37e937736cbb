"""The fallback: a child through `hermes chat -Q`, for jobs whose limits plain flags can express.

It never gets an overlay. On later builds `chat` is a client of the user's shared daemon, where an
overlay would not hold, or would stick.
"""

import contextlib
import os
import re
import sqlite3
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.formats.yaml_file import section
from polyroute.processes.supervisor import Exit, Launch
from polyroute.routing.profiles import Inventory
from polyroute.runtimes import jobs
from polyroute.runtimes.hermes import history, home, overlay, providers
from polyroute.runtimes.hermes.loaded import Loaded
from polyroute.runtimes.jobs import Job, Observer, Reply, Runner, Usage
from polyroute.runtimes.keys import dotenv

_MAX_ARGUMENT_BYTES = 30_000 if sys.platform == "win32" else 131_000
_FAILURE = re.compile(r"HTTP \d{3}:|API call failed after|Error: Unknown")
_NO_REPLY = "⚠️ No reply:"
_NOTICE = re.compile(r"\s*(⚠.{0,3}tirith security scanner|┌─ Reasoning|└─+┘?$|Warning: Unknown toolsets)")
_SAFE_ROOT = "HERMES_WRITE_SAFE_ROOT"
_SEARCH_KEYS = ("SEARXNG_URL", "BRAVE_SEARCH_API_KEY", "TAVILY_API_KEY", "EXA_API_KEY", "FIRECRAWL_API_KEY")


class ChatRunner(Runner):
    def __init__(self, executable: str, hermes: Loaded) -> None:
        self._executable, self._hermes, self._home = executable, hermes, hermes.home
        self._why = f"the Hermes worker cannot start ({hermes.facts.problem})"
        self._config = section(home.read_config(self._home).data)
        self._toolsets = jobs.common_inventory().toolsets

    @cached_property
    def _reads_stdin(self) -> bool:
        return "--query-file" in self._hermes.ask_hermes(["chat", "--help"])

    def inventory(self) -> Inventory:
        enabled = section(self._config, "platform_toolsets").get("cli") or ["hermes-cli"]
        disabled = section(self._config, "agent").get("disabled_toolsets") or []
        names = [n for n in self._toolsets if (n in enabled or "hermes-cli" in enabled) and n not in disabled]
        tools = sorted({tool for name in names for tool in self._toolsets[name]})
        has_key = any(map(providers.variables(self._home).get, _SEARCH_KEYS))
        can_search = has_key or any(section(self._config, "web").values())
        warning = f"{self._why}, so children run through `hermes chat`: slower, and with fewer tools"
        return Inventory(self._toolsets, tools, can_search, [warning])

    def _whole_toolsets(self, job: Job) -> list[str]:
        tools = set(job.limits.tools)
        if job.host_tools:
            tools.add("web_extract")
        names = [name for name, members in self._toolsets.items() if tools.issuperset(members)]
        return [name for name in names if name != "search" or "web" not in names]

    def _obstacles(self, job: Job) -> Iterator[str]:
        """What the job needs, and `hermes chat` cannot do."""
        config, limits, own = self._config, job.limits, dotenv(self._home)
        tools = set(limits.tools)
        covered = {tool for name in self._whole_toolsets(job) for tool in self._toolsets[name]}
        if tools - covered:
            yield f"offer only {', '.join(sorted(tools - covered))}"
        if providers.alias_of(job.model):
            yield "reach the endpoint of a model alias"
        if section(config, "model").get("openai_runtime") == "codex_app_server":
            yield "hold a profile under `model.openai_runtime`"
        if limits.terminal.backend or limits.terminal.cwd:
            yield "set a terminal backend"
        yolo = own.get("HERMES_YOLO_MODE", "").lower() in ("1", "true", "yes", "on")
        is_manual = section(config, "approvals").get("mode") == "manual"
        if "terminal" in tools and (yolo or not is_manual or config.get("command_allowlist")):
            yield "deny dangerous commands, unless `approvals.mode` is `manual` with no allowlist"
        if config.get("fallback_providers") or config.get("fallback_model"):
            yield "keep to one model while you have `fallback_providers`"
        if job.fence.is_closed and limits.writes and (_SAFE_ROOT in own or self._reads_stdin):
            yield "limit where a child writes"
        if "terminal" not in tools and {"read_file", "web_search"} <= tools:
            yield "keep your logins from a child that reads files and the web"
        has_provider = section(config, "memory").get("provider")
        if has_provider and limits.memory != "none" and not limits.memory_provider_tools:
            yield "switch the external memory provider off"

    def check(self, job: Job) -> None:
        if obstacle := next(self._obstacles(job), None):
            raise PolyrouteError(
                f"{self._why}, and `hermes chat` cannot {obstacle}",
                hint="Run `polyroute doctor`, or ask for whole toolsets under a plainer profile.",
            )
        size = len(_prompt(job).encode("utf-8", "replace"))
        if size > _MAX_ARGUMENT_BYTES and not self._reads_stdin:
            raise PolyrouteError(
                f"the prompt has {size:,} bytes, past the {_MAX_ARGUMENT_BYTES:,} that `hermes chat` takes",
                hint="Shorten it, upgrade Hermes, or mend the worker (see `polyroute doctor`).",
            )

    def launch(self, job: Job, folder: Path, observer: Observer) -> Launch:
        argv = [self._executable]
        if (self._home / "active_profile").exists():
            argv += ["-p", "default"]
        # `context_engine` is the one toolset that is empty; no toolset at all would mean all of them.
        toolsets = ",".join(self._whole_toolsets(job)) or "context_engine"
        argv += ["chat", "-Q", "--source", "tool", "-t", toolsets]
        if job.model.model:
            argv += ["--model", job.model.model]
        if job.model.provider:
            argv += ["--provider", job.model.provider]
        if job.limits.memory == "none":
            argv.append("--ignore-rules")
        env = home.environment(self._home)
        if job.fence.writable:
            env[_SAFE_ROOT] = os.pathsep.join(job.fence.writable)
        if admin := overlay.admin_scope():
            env["HERMES_MANAGED_DIR"] = admin
        prompt = _prompt(job).replace("\0", " ").encode("utf-8", "replace")
        if self._reads_stdin:
            return Launch([*argv, "--query-file", "-"], job.cwd, prompt, env)
        # Hermes ignores this stdin, but a later attempt that goes on with this one reads it.
        return Launch([*argv, f"--query={prompt.decode()}"], job.cwd, prompt, env)

    def read(self, job: Job, folder: Path, exit: Exit) -> Reply:
        warnings = jobs.unapplied(job.model.config, (), "`hermes chat`")
        edited = job.limits.writes and exit.ending != "exited"
        reply = replace(_printed(exit), warnings=warnings, edited=edited)
        if reply.session_id:
            reply = _with_session(reply, self._home / "state.db", job)
        if reply.status == "cut_off" and "Reached maximum iterations" in exit.stdout + exit.stderr:
            error = "it reached its limit of turns (`agent.max_turns` in Hermes's config)"
            return replace(reply, error=error, out_of_turns=True)
        return reply


def _prompt(job: Job) -> str:
    if not job.continues:
        return "\n\n".join(filter(None, [job.instructions, job.prompt]))
    earlier = history.as_text(history.messages(job.continues))
    head = "" if earlier.startswith(job.instructions) else f"{job.instructions}\n\n"
    return head + earlier + jobs.NEXT_MESSAGE + job.prompt


def _printed(exit: Exit) -> Reply:
    """Quiet mode prints notices before the answer, and some failures as if they were one."""
    lines = exit.stdout.replace("\r\n", "\n").split("\n")
    while lines and (not lines[0].strip() or _NOTICE.match(lines[0])):
        del lines[0]
    text = "\n".join(lines).strip()
    ids = re.findall(r"^session_id: (\S+)", exit.stderr, re.MULTILINE)
    session = ids[-1] if ids else None
    if exit.code != 0 or _FAILURE.match(text):
        return Reply(status="failed", error=one_line(text, 400) or jobs.last_words(exit), session_id=session)
    if not text or text.startswith(_NO_REPLY):
        return Reply(status="empty", session_id=session)
    return Reply(status="ok", text=text, session_id=session)


def _with_session(reply: Reply, database: Path, job: Job) -> Reply:
    """Hermes's history has the clean answer, the model that really gave it, and what was denied."""
    try:
        with contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
            session = db.execute(
                "SELECT model, tool_call_count, estimated_cost_usd, input_tokens, output_tokens,"
                " cache_read_tokens, cache_write_tokens FROM sessions WHERE id = ?",
                [reply.session_id],
            ).fetchone()
            message = db.execute(
                "SELECT content, finish_reason FROM messages WHERE session_id = ? AND role = 'assistant'"
                " ORDER BY id DESC",
                [reply.session_id],
            ).fetchone()
            results = db.execute(
                "SELECT tool_name, content FROM messages WHERE session_id = ? AND role = 'tool'",
                [reply.session_id],
            ).fetchall()
    except sqlite3.Error:
        session = message = None
    if not session:
        note = f"{database} has no record of the session, so its model and tokens are unknown"
        return replace(reply, warnings=(*reply.warnings, note))
    model, calls, cost, *counts = session
    fresh, written, cached, kept = (count or 0 for count in counts)
    usage = Usage(fresh + cached + kept, written, cost or None, cached, kept)
    edited = bool(calls and job.limits.writes)
    blocked = [job.fence.refusal(name) for name, said in results if f"outside {_SAFE_ROOT}" in str(said)]
    if any('"status": "blocked"' in str(said) for name, said in results if name == "terminal"):
        blocked.append("a command needed approval and was denied")
    reply = replace(
        reply, model=model, usage=usage, tool_calls=calls or 0, edited=edited, blocked=tuple(blocked)
    )
    if reply.status != "ok" or not message:
        return reply
    if message[1] == "stop":
        return replace(reply, text=(message[0] or "").strip() or reply.text)
    return replace(reply, status="cut_off")

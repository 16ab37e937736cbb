"""Codex: its home, and children through `codex exec`."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats import toml_file
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import section
from polyroute.processes.supervisor import Exit, Launch
from polyroute.routing.models import Catalog
from polyroute.routing.profiles import WRITING_TOOLS, Inventory
from polyroute.runtimes import jobs
from polyroute.runtimes.jobs import Job, Observer, Reply, ToolUse, Usage, Workplace
from polyroute.runtimes.target import FORWARDED, Target, folder_from
from polyroute.settings import Candidate

INSTALL_HINT = "Install it with `npm install -g @openai/codex`."
LOGIN_HINT = "Run `codex login`, or check the provider in Codex's config.toml."
_OPENAI = ("openai", "openai-api", "openai-codex")
_CALLS = ("command_execution", "file_change", "web_search")
_MAX_PROMPT_CHARACTERS = 1_048_576


def _home() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def _config(folder: Path) -> dict[str, Any]:
    path = folder / "config.toml"
    return toml_file.parse(read_text(path), str(path)) if path.is_file() else {}


def target(command: Sequence[str]) -> Target:
    homes = ["HERMES_HOME", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
    return Target(
        runtime="codex",
        home=_home(),
        config=_home() / "config.toml",
        syntax="toml",
        servers_key="mcp_servers",
        entry={"command": command[0], "args": [*command[1:], "mcp"]},
        entry_defaults={"env_vars": [*FORWARDED, *homes]},
        other_skill_roots=[Path.home() / ".agents" / "skills"],
        passes_env=["HOME", "PATH", "LANG", *FORWARDED, *homes],
        next_steps=["codex '$polybrain your question'"],
    )


def catalog() -> Catalog:
    config = _config(_home())
    provider, model = str(config.get("model_provider", "openai")), config.get("model")
    providers = [*section(config, "model_providers"), *(_OPENAI if provider == "openai" else ())]
    return Catalog(Candidate(model, provider), providers, lambda _: [model] if model else [])


def sandbox_for(job: Job) -> str:
    return "workspace-write" if job.may_write and WRITING_TOOLS & {*job.limits.tools} else "read-only"


class CodexRunner:
    def __init__(self, workplace: Workplace) -> None:
        self._executable = workplace.executable

    def inventory(self) -> Inventory:
        return jobs.common_inventory()

    def check(self, job: Job) -> None:
        jobs.refuse_box(job, "Codex")
        if len(jobs.full_prompt(job, _answer)) > _MAX_PROMPT_CHARACTERS:
            raise PolyrouteError(
                f"the prompt is past Codex's limit of {_MAX_PROMPT_CHARACTERS:,} characters",
                hint="Put the material in files and name them with --path.",
            )

    def price(self, model: Candidate) -> None:
        return None

    def launch(self, job: Job, folder: Path, observer: Observer) -> Launch:
        tools = set(job.limits.tools)
        options: dict[str, Any] = {"agents.enabled": False, "skills.include_instructions": False}
        if "web_search" not in tools:
            options["web_search"] = "disabled"
        if not tools & {"read_file", "search_files", "terminal"}:
            options |= {"features.shell_tool": False, "features.view_image": False}
        if job.limits.memory == "none":
            options["features.memories"] = False
        if job.model.provider:
            options["model_provider"] = "openai" if job.model.provider in _OPENAI else job.model.provider
        if effort := job.model.config.get("reasoning_effort"):
            options["model_reasoning_effort"] = effort
        argv = [self._executable, "exec", "--skip-git-repo-check", "--sandbox", sandbox_for(job)]
        argv += ["--ephemeral", "--json", *([f"--model={job.model.model}"] if job.model.model else [])]
        for key, value in options.items():
            argv += ["-c", f"{key}={json.dumps(value)}"]
        if servers := _servers_off(job.cwd):
            argv += ["-c", servers]

        def on_line(line: str) -> None:
            for event in jobs.events(line):
                if event.get("type") == "item.started":
                    observer.activity(event["item"].get("type", ""))

        prompt = jobs.full_prompt(job, _answer).encode("utf-8", "replace")
        return Launch([*argv, "-"], job.cwd, prompt, on_line=on_line)

    def read(self, job: Job, folder: Path, exit: Exit) -> Reply:
        events = list(jobs.events(exit.stdout))
        last = {event.get("type"): event for event in events}
        calls = [item for item in _items(exit.stdout) if item.get("type") in _CALLS]
        text = _answer(exit.stdout)
        error = None
        if exit.code != 0 or "turn.completed" not in last:
            error = section(last, "turn.failed", "error").get("message") or jobs.last_words(exit)
        usage = section(last, "turn.completed", "usage")
        return Reply(
            status="failed" if error else "ok" if text else "empty",
            text="" if error else text,
            error=error,
            session_id=section(last, "thread.started").get("thread_id"),
            tool_calls=len(calls),
            tool_uses=tuple(_use(item, job.cwd) for item in calls),
            usage=Usage(usage.get("input_tokens", 0), usage.get("output_tokens", 0)),
            edited=sandbox_for(job) == "workspace-write" and any(map(_may_have_written, calls)),
            warnings=jobs.unapplied(job.model.config, ["reasoning_effort"], "Codex"),
            sandbox_fault=sandbox_for(job) == "workspace-write"
            and bool(re.search(r"sandbox|bwrap|bubblewrap|landlock|seatbelt", error or "", re.IGNORECASE)),
        )

    def close(self) -> None:
        pass


def _servers_off(cwd: Path) -> str | None:
    """MCP servers run outside the sandbox, so a child gets none: neither the user's nor a project's."""
    entries = []
    for folder in dict.fromkeys([_home(), *(parent / ".codex" for parent in (cwd, *cwd.parents))]):
        for name, server in section(_config(folder), "mcp_servers").items():
            # An untrusted project's entry is never loaded, and `enabled` alone is no valid entry.
            transport = 'url="http://localhost"' if "url" in server else 'command="true"'
            entries.append((name, f"{json.dumps(name)}={{{transport},enabled=false}}"))
    return f"mcp_servers={{{','.join(dict(entries).values())}}}" if entries else None


def _items(output: str) -> list[dict[str, Any]]:
    """Each item in its last state."""
    items = [event["item"] for event in jobs.events(output) if "item" in event]
    return list({item.get("id"): item for item in items}.values())


def _answer(output: str) -> str:
    texts = [item.get("text", "") for item in _items(output) if item.get("type") == "agent_message"]
    return texts[-1].strip() if texts else ""


def _script(item: dict[str, Any]) -> str:
    """A command without the `bash -lc` that Codex puts around it."""
    command: str = item.get("command", "")
    try:
        *shell, script = shlex.split(command)
    except ValueError:
        return command
    return script if shell[-1:] in (["-lc"], ["-c"]) else command


def _use(item: dict[str, Any], cwd: Path) -> ToolUse:
    failed = item.get("status", "completed") != "completed" or bool(item.get("exit_code"))
    changed = [str(cwd / change["path"]) for change in item.get("changes", ())]
    return ToolUse(
        name=item["type"],
        arguments={key: item[key] for key in ("command", "changes", "query") if key in item},
        output=item.get("aggregated_output") or "",
        wrote=() if failed else tuple(changed),
        command=_script(item),
        failed=failed,
    )


def _may_have_written(item: dict[str, Any]) -> bool:
    return item["type"] == "file_change" or jobs.may_have_written(_script(item))


runner = CodexRunner

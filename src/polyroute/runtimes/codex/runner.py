"""Children through `codex exec`."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats.yaml_file import section
from polyroute.processes.supervisor import Exit, Launch
from polyroute.runtimes import jobs
from polyroute.runtimes.codex import events, home
from polyroute.runtimes.jobs import Job, Observer, Reply, Runner, Workplace

INSTALL_HINT = "Install it with `npm install -g @openai/codex`."
LOGIN_HINT = "Run `codex login`, or check the provider in Codex's config.toml."
_MAX_PROMPT_CHARACTERS = 1_048_576
_OUTSIDE_THE_SANDBOX = (
    *("plugins", "remote_plugin", "apps", "tool_suggest", "skill_mcp_dependency_install", "browser_use"),
    *("browser_use_external", "computer_use", "image_generation", "request_permissions_tool"),
)
"""Features that bring MCP servers or other tools which no sandbox holds. Hooks go with their plugins."""


class CodexRunner(Runner):
    confines = True

    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace
        self._keys = home.keys()

    def check(self, job: Job) -> None:
        jobs.refuse_box(job, "Codex")
        _servers_off(job.cwd)  # a config that cannot be read is found before any child starts
        if len(jobs.full_prompt(job, events.answer)) > _MAX_PROMPT_CHARACTERS:
            raise PolyrouteError(
                f"the prompt is past Codex's limit of {_MAX_PROMPT_CHARACTERS:,} characters",
                hint="Put the material in files and name them with --path.",
            )

    @cached_property
    def _features_off(self) -> list[str]:
        """Codex exits if it is given a feature that it does not know. If it names none, all are given."""
        asked = Launch([self._workplace.executable, "features", "list"], self._workplace.scratch)
        known = {line.partition(" ")[0] for line in self._workplace.ask(asked).stdout.splitlines()}
        return [name for name in _OUTSIDE_THE_SANDBOX if name in known or "shell_tool" not in known]

    def launch(self, job: Job, folder: Path, observer: Observer) -> Launch:
        sandbox = "workspace-write" if _may_write(job) else "read-only"
        argv = [self._workplace.executable, "exec", "--skip-git-repo-check", "--sandbox", sandbox]
        argv += ["--ephemeral", "--json"]
        if job.model.model:
            argv.append(f"--model={job.model.model}")
        options = _options(job) | {f"features.{name}": False for name in self._features_off}
        for key, value in options.items():
            argv += ["-c", f"{key}={json.dumps(value)}"]
        if servers := _servers_off(job.cwd):
            argv += ["-c", servers]

        def on_line(line: str) -> None:
            for event in jobs.events(line):
                if event.get("type") == "item.started":
                    observer.activity(event["item"].get("type", ""))

        prompt = jobs.full_prompt(job, events.answer).encode("utf-8", "replace")
        return Launch([*argv, "-"], job.cwd, prompt, on_line=on_line)

    def read(self, job: Job, folder: Path, exit: Exit) -> Reply:
        return events.reply(job, self._keys.masked(exit, folder), writable=_may_write(job))


def _may_write(job: Job) -> bool:
    return job.fence.may_change and job.limits.writes


def _options(job: Job) -> dict[str, Any]:
    tools = set(job.limits.tools)
    options: dict[str, Any] = {"agents.enabled": False, "skills.include_instructions": False}
    # Otherwise a reviewer model of the user's could let a command out of the sandbox.
    options |= {"approval_policy": "never", "approvals_reviewer": "user"}
    if job.fence.apart:
        options["sandbox_workspace_write.writable_roots"] = job.fence.writable
        options["sandbox_workspace_write.exclude_slash_tmp"] = True
    if "web_search" not in tools:
        options["web_search"] = "disabled"
    if not tools & {"read_file", "search_files", "terminal"}:
        options |= {"features.shell_tool": False, "features.view_image": False}
    if job.limits.memory == "none":
        options["features.memories"] = False
    if not job.context_files:  # the user's global AGENTS.md is read all the same
        options["project_doc_max_bytes"] = 0
    if job.model.provider:
        options["model_provider"] = "openai" if job.model.provider in home.OPENAI else job.model.provider
    if effort := job.model.config.get("reasoning_effort"):
        options["model_reasoning_effort"] = effort
    return options


def _servers_off(cwd: Path) -> str | None:
    """MCP servers run outside the sandbox, so a child gets none: not the system's, user's or project's."""
    entries = {}
    projects = [parent / ".codex" for parent in (cwd, *cwd.parents)]
    for folder in dict.fromkeys([Path("/etc/codex"), home.find(), *projects]):
        for name, server in section(home.read_config(folder), "mcp_servers").items():
            # An untrusted project's entry is never loaded, and `enabled` alone is no valid entry.
            transport = 'url="http://localhost"' if "url" in section(server) else 'command="true"'
            entries[name] = f"{json.dumps(name)}={{{transport},enabled=false}}"
    return f"mcp_servers={{{','.join(entries.values())}}}" if entries else None


def so_far(job: Job, exit: Exit) -> Reply:
    return events.reply(job, home.keys().masked(exit), writable=False)


runner = CodexRunner

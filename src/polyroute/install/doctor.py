"""Proves that an install works. Each fault comes with its fix."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.formats.files import read_text
from polyroute.formats.text import one_line
from polyroute.formats.yaml_file import section
from polyroute.install import commands, entries, manifest, survey
from polyroute.install.editors import Editor
from polyroute.machine import Machine
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.runtimes import jobs
from polyroute.runtimes.hermes import withheld
from polyroute.runtimes.hermes.loaded import Facts
from polyroute.runtimes.hermes.providers import expand, variables
from polyroute.runtimes.hermes.runner import INSTALL_HINT, LOGIN_HINT, SEARCH_HINT, HermesRunner
from polyroute.runtimes.target import NAME, Target
from polyroute.skills import frontmatter, locator

_SERVER_SECONDS = 30
_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "doctor", "version": "1"},
}
_LIST_TOOLS: list[dict[str, Any]] = [
    {"id": 1, "method": "initialize", "params": _HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]
_BY_KERNEL = "by the kernel (Landlock), for worktrees, their checks, builders and children that only read"
_BY_DETECTION = (
    "by detection only: a worktree's commands can change your files, which is then found. "
    "Children that only read get no terminal, and briefs no builder"
)


class Check(Struct, frozen=True):
    name: str
    ok: bool
    detail: str
    fix: str = ""


def fault(name: str, error: PolyrouteError) -> Check:
    return Check(name, False, error.message, error.hint)


def examine() -> list[Check]:
    try:
        machine = Machine.load()
        machine.validate(Path.cwd())
        targets = commands.set_up_targets()
    except PolyrouteError as error:
        return [fault("settings", error)]
    checks = [Check("settings", True, "valid" if machine.config.path.exists() else "the defaults")]
    if not targets:
        checks.append(
            Check("setup", False, "no runtime is set up", "Run `polyroute setup --runtime hermes`.")
        )
        return checks
    for target in targets:
        found: list[Check] = []
        try:
            found.extend(_install(target))
            if target.runtime == "hermes":
                found.extend(_hermes(machine))
        except PolyrouteError as error:
            found.append(fault("install", error))
        checks += [
            Check(f"{target.runtime}: {each.name}", each.ok, each.detail, "" if each.ok else each.fix)
            for each in found
        ]
    if not machine.executable("hermes") and all(target.runtime != "hermes" for target in targets):
        note = "Hermes Agent was not found, so `run` needs --runtime, and `brain` cannot run"
        checks.append(Check("note", True, note))
    return checks


def _install(target: Target) -> Iterator[Check]:
    again = f"Run `polyroute setup --runtime {target.runtime}`"
    record = manifest.load(target.home)
    assert record
    has_plugin = survey.has_plugin(record.files)
    yield from _skills(target, again)
    plan = survey.for_setup(target, survey.Options(record.command, force=True, plugin=has_plugin))
    faults = {"create": "is missing", "update": "is out of date", "replace": "was edited"}
    wrong = [change for change in plan.changes if change.action in faults]
    for change in wrong:
        fix = f"{again} with --force, which keeps a backup." if change.action == "replace" else f"{again}."
        yield Check("files", False, f"{target.home / change.path} {faults[change.action]}", fix)
    if not wrong:
        yield Check("files", True, "as shipped")
    if not os.access(record.command[0], os.X_OK):
        yield Check("command", False, f"the recorded polyroute, {record.command[0]}, is gone", f"{again}.")

    text = read_text(target.config) if target.config.exists() else ""
    config = Editor(text, str(target.config), target.syntax)
    yield _server(section(config.get((target.servers_key, NAME))), target, again)
    if has_plugin and NAME in (config.get(("plugins", "disabled")) or []):
        yield Check("plugin", False, "it is in plugins.disabled", f"Run `hermes plugins enable {NAME}`.")
    elif has_plugin:
        enabled = NAME in (config.get(entries.PLUGINS) or [])
        yield Check("plugin", enabled, "enabled" if enabled else "not in plugins.enabled", f"{again}.")


def _skills(target: Target, again: str) -> Iterator[Check]:
    found = locator.namesakes([target.skills, *target.other_skill_roots], locator.bundles())
    for name, folders in found.items():
        if not folders:
            yield Check(name, False, "not installed", f"{again}.")
        elif len(folders) > 1:
            detail = f"one name, several skills: {' and '.join(map(str, folders))}"
            yield Check(name, False, detail, f"Move one away, or: {again} with --force.")
        elif error := frontmatter.first_error(folders[0] / "SKILL.md"):
            yield Check(name, False, error.message, f"{error.hint} Or: {again} with --force.")
        else:
            yield Check(name, True, f"valid, in {folders[0]}")


def _server(entry: dict[str, Any], target: Target, again: str) -> Check:
    """Start the configured command as the runtime would, and ask for its tools."""

    def broken(detail: str, fix: str = f"{again}.") -> Check:
        return Check("MCP server", False, detail, fix)

    command = entries.command_of(entry)
    if not command:
        return broken(f"{target.config} has no entry for it")
    if entry.get("enabled") in (False, "false"):
        return broken("its entry is switched off", f"Remove `enabled` from it in {target.config}.")
    env = dict(os.environ)
    if target.passes_env is not None:
        env = {name: value for name, value in env.items() if name.startswith(tuple(target.passes_env))}
    for name, value in (section(entry, "env") or section(entry, "environment")).items():
        if not isinstance(value, str):
            return broken(f"its env value {name} is not text", f"Quote it in {target.config}.")
        env[name] = expand(value, os.environ)
    requests = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in _LIST_TOOLS).encode()
    try:
        done = subprocess.run(command, input=requests, env=env, capture_output=True, timeout=_SERVER_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return broken(f"it does not start: {error}")
    answers = jobs.events(done.stdout.decode("utf-8", "replace"))
    tools = [tool["name"] for answer in answers for tool in section(answer, "result").get("tools", ())]
    if "route" not in tools:
        said = one_line(done.stderr.decode("utf-8", "replace")[-300:]) or f"exit status {done.returncode}"
        return broken(f"it lists no tools ({said})")
    return Check("MCP server", True, f"lists {', '.join(tools)}")


def _hermes(machine: Machine) -> Iterator[Check]:
    if not machine.executable("hermes"):
        yield Check("program", False, "`hermes` was not found", INSTALL_HINT)
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        Session(machine, Run(Path(folder)), Watcher(), threading.Event()) as session,
    ):
        runner = session.runner("hermes")
        assert isinstance(runner, HermesRunner)
        facts, confines, lacks = runner.facts, runner.confines, runner.lacks()
    if facts.problem:
        fix = "Reinstall or update Hermes, and polyroute."
        yield Check("worker", False, f"it cannot start: {facts.problem}", fix)
        return
    yield Check("worker", True, "starts")
    for lack in lacks:
        fix = "Update polyroute, or go back to the Hermes that you had before."
        yield Check("internals", False, lack, fix)
    yield Check("confinement", True, _BY_KERNEL if confines else _BY_DETECTION)
    path = machine.hermes_config.name
    if section(machine.hermes_config.data, "mcp_servers", NAME) and not facts.sees_our_server:
        fix = "Later builds drop a config that has a key twice, or a tab before a comment; remove those."
        yield Check("config", False, f"this Hermes cannot read {path}", fix)
    else:
        yield Check("config", True, f"Hermes reads {path}")
    extra = "Install `hermes-agent[mcp]` into Hermes's environment."
    yield Check("MCP extra", facts.has_mcp, "installed" if facts.has_mcp else "Hermes lacks it", extra)
    yield Check("model", bool(facts.model), facts.model or "none is configured", LOGIN_HINT)
    search = "set up" if facts.can_search else "none is set up"
    yield Check("web search", facts.can_search, search, SEARCH_HINT)
    yield from _not_for_children(machine, facts)


def _not_for_children(machine: Machine, facts: Facts) -> Iterator[Check]:
    """The user's settings that children do not get."""
    config = section(machine.hermes_config.data)
    for names, reason in withheld.set_by_user(config, variables(machine.hermes_home), facts.defaults):
        yield Check("withheld", True, f"children do not get {', '.join(names)}. {reason}")
    for hook in facts.unapproved_hooks:
        detail = f"children skip {hook}, since it is not approved"
        yield Check("hooks", False, detail, "Start `hermes` once and approve it, or remove it from `hooks`.")
    if section(config, "model").get("openai_runtime") == "codex_app_server":
        detail = "children on OpenAI are refused: model.openai_runtime gives their work to Codex's own tools"
        yield Check("profiles", False, detail, "Set it to `auto`, or use `--runtime codex`.")

"""OpenCode: its home, and children through `opencode run`."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats import json_file
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import overlaid, section
from polyroute.processes.supervisor import Exit, Launch
from polyroute.routing.models import Catalog
from polyroute.routing.profiles import Inventory
from polyroute.runtimes import jobs
from polyroute.runtimes.jobs import Job, Observer, Reply, ToolUse, Usage, Workplace
from polyroute.runtimes.target import Target, folder_from
from polyroute.settings import Candidate

INSTALL_HINT = "Install it with `npm install -g opencode-ai`."
LOGIN_HINT = "Run `opencode auth login`, or check the provider in OpenCode's config."
_AGENT = "polyroute-child"
_PERMISSIONS = {
    "read_file": ["read"],
    "search_files": ["glob", "grep", "list"],
    "write_file": ["edit"],
    "patch": ["edit"],
    "web_search": ["websearch"],
    "web_extract": ["webfetch"],
}
# OpenCode has no notion of a dangerous command, so the plainest ones are denied by pattern.
_DANGEROUS = [
    *("*rm -r*", "*rm -R*", "*rm -fr*", "*rm --recursive*", "*sudo *", "*mkfs*", "dd *", "*chmod -R*"),
    *("*chown -R*", "*git reset --hard*", "*git clean -f*", "*git push*--force*", "*git push* -f*"),
]
# Several that start at once each try to create or migrate OpenCode's database.
_COLLISION = re.compile(r"Failed query|database is locked|SQLITE_BUSY")
_READERS = ("read", "glob", "grep", "list")
_WRITERS = ("edit", "write", "patch", "apply_patch")
_CONFIG_NAMES = ("opencode.json", "opencode.jsonc")


def _home() -> Path:
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"


def _config() -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for path in (_home() / name for name in _CONFIG_NAMES):
        if path.is_file():
            merged = overlaid(merged, section(json_file.parse(read_text(path), str(path)).data))
    return merged


def target(command: Sequence[str]) -> Target:
    present = [path for name in _CONFIG_NAMES if (path := _home() / name).exists()]
    holding = [path for path in present if '"polyroute"' in read_text(path)]
    return Target(
        runtime="opencode",
        home=_home(),
        config=(holding or present or [_home() / _CONFIG_NAMES[0]])[0],
        syntax="json",
        servers_key="mcp",
        entry={"type": "local", "command": [*command, "mcp"]},
        entry_defaults={"timeout": 300_000},
        other_skill_roots=[
            _home() / "skill",
            *(Path.home() / folder / "skills" for folder in (".opencode", ".agents", ".claude")),
        ],
        next_steps=["opencode mcp list"],
    )


def catalog() -> Catalog:
    config = _config()
    provider, _, model = str(config.get("model", "")).partition("/")
    providers = list(section(config, "provider"))
    logins = folder_from("XDG_DATA_HOME", Path.home() / ".local" / "share") / "opencode" / "auth.json"
    if logins.is_file():
        providers += section(json_file.parse(read_text(logins), str(logins)).data)
    parent = Candidate(model or None, provider or None)
    return Catalog(parent, providers, lambda name: section(config, "provider", name, "models"))


class OpenCodeRunner:
    def __init__(self, workplace: Workplace) -> None:
        self._executable = workplace.executable

    def inventory(self) -> Inventory:
        return jobs.common_inventory()

    def check(self, job: Job) -> None:
        jobs.refuse_box(job, "OpenCode")
        if job.model.model and not job.model.provider:
            raise PolyrouteError("OpenCode needs a provider with the model", hint="Add --provider.")

    def price(self, model: Candidate) -> None:
        return None

    def launch(self, job: Job, folder: Path, observer: Observer) -> Launch:
        # An agent of our own is the one permission map that the user's config cannot widen.
        permission: dict[str, Any] = {"*": "deny"}
        permission |= {name: "allow" for tool in job.limits.tools for name in _PERMISSIONS.get(tool, ())}
        if "terminal" in job.limits.tools:
            permission["bash"] = {"*": "allow", **dict.fromkeys(_DANGEROUS, "deny")}
        agent: dict[str, Any] = {"mode": "primary", "permission": permission}
        if effort := job.model.config.get("reasoning_effort"):
            agent["reasoningEffort"] = effort
        servers = {name: {"enabled": False} for name in section(_config(), "mcp")}
        env = {"OPENCODE_CONFIG_CONTENT": json.dumps({"agent": {_AGENT: agent}, "mcp": servers})}
        argv = [self._executable, "run", "--format", "json", "--title", "polyroute", "--agent", _AGENT]
        argv += ["--dir", str(job.cwd), *([f"--model={job.model}"] if job.model.model else [])]

        def on_line(line: str) -> None:
            for event in jobs.events(line):
                if event.get("type") == "tool_use":
                    observer.activity(event["part"].get("tool", ""))

        return Launch(argv, job.cwd, jobs.full_prompt(job, _answer).encode("utf-8", "replace"), env, on_line)

    def read(self, job: Job, folder: Path, exit: Exit) -> Reply:
        events = list(jobs.events(exit.stdout))
        steps, calls = _parts(exit.stdout, "step_finish"), _parts(exit.stdout, "tool_use")
        last = steps[-1] if steps else {}
        text = _answer(exit.stdout)
        errors = [section(event, "error", "data") for event in events if event.get("type") == "error"]
        error = None
        if errors:
            code = errors[-1].get("statusCode")
            error = (f"HTTP {code}: " if code else "") + str(errors[-1].get("message", "unknown error"))
        elif exit.code != 0 or last.get("reason") not in ("stop", "length"):
            error = jobs.last_words(exit)
        denied = [call for call in calls if _was_denied(call)]
        # A tool is reported only when it has finished, so one may have been at work when the child died.
        unseen = exit.ending != "exited" and "terminal" in job.limits.tools and bool(events)
        return Reply(
            status="failed"
            if error
            else "cut_off"
            if last["reason"] == "length"
            else "ok"
            if text
            else "empty",
            text="" if error else text,
            error=error,
            session_id=events[0].get("sessionID") if events else None,
            tool_calls=len(calls),
            tool_uses=tuple(_use(call, job.cwd) for call in calls),
            usage=_usage(steps),
            edited=unseen or any(_may_have_written(call) for call in calls if call not in denied),
            denied=tuple(section(call, "state", "input").get("command", call["tool"]) for call in denied),
            warnings=jobs.unapplied(job.model.config, ["reasoning_effort"], "OpenCode"),
            collided=not events and exit.ending == "exited" and bool(_COLLISION.search(exit.stderr)),
        )

    def close(self) -> None:
        pass


def _parts(output: str, kind: str) -> list[dict[str, Any]]:
    return [section(event, "part") for event in jobs.events(output) if event.get("type") == kind]


def _answer(output: str) -> str:
    last = [{}, *_parts(output, "step_finish")][-1].get("messageID")
    return "".join(part["text"] for part in _parts(output, "text") if part.get("messageID") == last).strip()


def _use(call: dict[str, Any], cwd: Path) -> ToolUse:
    name, state = call.get("tool", ""), section(call, "state")
    arguments, about = section(state, "input"), section(state, "metadata")
    done = state.get("status") == "completed"
    named = [arguments.get("filePath") or arguments.get("path") or "."]
    patched = [file.get(key) for file in about.get("files") or () for key in ("filePath", "movePath")]
    paths = tuple(os.path.normpath(cwd / path) for path in patched or named if path and done)
    return ToolUse(
        name=name,
        arguments=arguments,
        output=str(state.get("output") or state.get("error") or ""),
        read=paths if name in _READERS else (),
        wrote=paths if name in _WRITERS else (),
        command=arguments.get("command", "") if name == "bash" else "",
        failed=not done or bool(about.get("exit")),
    )


def _was_denied(call: dict[str, Any]) -> bool:
    error = str(section(call, "state").get("error", ""))
    return "rule which prevents" in error or "rejected permission" in error


def _may_have_written(call: dict[str, Any]) -> bool:
    if call.get("tool") == "bash":
        return jobs.may_have_written(section(call, "state", "input").get("command", ">"))
    return call.get("tool") in _WRITERS


def _usage(steps: list[dict[str, Any]]) -> Usage:
    """OpenCode leaves cached tokens out of the input, and reasoning out of the output."""
    counts = [section(step, "tokens") for step in steps]
    return Usage(
        sum(count.get("input", 0) + sum(section(count, "cache").values()) for count in counts),
        sum(count.get("output", 0) + count.get("reasoning", 0) for count in counts),
        sum(step.get("cost", 0) for step in steps) or None,
    )


runner = OpenCodeRunner

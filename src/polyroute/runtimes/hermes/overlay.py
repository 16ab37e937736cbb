"""Per-child Hermes settings, given through `HERMES_MANAGED_DIR`, so that the user's stay untouched."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from polyroute.formats import yaml_file
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import section
from polyroute.processes.sweep import MARKER
from polyroute.routing.profiles import Limits
from polyroute.runtimes.hermes import withheld

ADMIN_SCOPE = "POLYROUTE_ADMIN_SCOPE"
"""In a child, `HERMES_MANAGED_DIR` is our overlay; this names the real one for a nested polyroute."""

# As a library, Hermes approves dangerous commands by itself unless it takes itself for interactive.
_ALWAYS_ENV = {
    "HERMES_INTERACTIVE": "1",
    "HERMES_REDACT_SECRETS": "true",
    **dict.fromkeys(["HERMES_KANBAN_TASK", "HERMES_EXEC_ASK", "HERMES_GATEWAY_SESSION"], ""),
    **{name: "" for row in withheld.WITHHELD for name in row.variables},
}


def admin_scope() -> str:
    folder = os.environ.get(ADMIN_SCOPE, os.environ.get("HERMES_MANAGED_DIR") or "/etc/hermes")
    return folder if folder and Path(folder).is_dir() else ""


def for_child(
    limits: Limits, cwd: Path, servers: Mapping[str, bool]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Terminal settings go into both the config and `.env`: either alone can lose to the user's.

    `servers` says which MCP servers the child uses. Hermes filters their environment, so the
    marker by which they are ended with the child is passed on by name.
    """
    marked = {"env": {MARKER: f"${{{MARKER}}}"}}
    config: dict[str, Any] = {
        "mcp_servers": {name: marked if used else {"enabled": False} for name, used in servers.items()}
    }
    config["memory"] = {} if limits.memory_provider_tools else {"provider": ""}
    if limits.memory == "none":
        config["memory"] |= {"memory_enabled": False, "user_profile_enabled": False}
    if not limits.writes:  # that part of Hermes's prompt is about building things
        config["agent"] = {"task_completion_guidance": False}
    box = limits.terminal
    terminal: dict[str, Any] = {"backend": box.backend} if box.backend else {}
    if box.backend == "local" or box.cwd:
        terminal["cwd"] = box.cwd if box.is_box else str(cwd)
    if box.image:
        terminal[f"{box.backend}_image"] = box.image
    if box.backend == "docker":  # otherwise Hermes reuses a container from any earlier session
        terminal |= {"docker_persist_across_processes": False, "container_persistent": False}
    env = {f"TERMINAL_{'ENV' if key == 'backend' else key.upper()}": str(v) for key, v in terminal.items()}
    return {**config, "terminal": terminal}, env


def write(folder: Path, config: dict[str, Any], env: dict[str, str]) -> None:
    """An administrator's own managed scope is laid over ours; the child then checks its limits."""
    config = yaml_file.overlaid(withheld.overrides(), config)
    quoted = {name: value.replace("\\", "\\\\").replace("'", "\\'") for name, value in env.items()}
    lines = "".join(f"{name}='{value}'\n" for name, value in {**_ALWAYS_ENV, **quoted}.items())
    if admin := admin_scope():
        if (path := Path(admin, "config.yaml")).is_file():
            config = yaml_file.overlaid(config, section(yaml_file.load(path).data))
        if (path := Path(admin, ".env")).is_file():
            lines += read_text(path)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (folder / ".env").write_text(lines, encoding="utf-8")

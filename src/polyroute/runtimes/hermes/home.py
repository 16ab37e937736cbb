"""Which Hermes home is in use, and what is in it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats import yaml_file
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import section
from polyroute.runtimes.target import FORWARDED, NAME, Target, folder_from
from polyroute.settings.config import variable

EXACT_HOME = "POLYROUTE_HERMES_HOME"
"""Names one home for good, where `HERMES_HOME` would give way to `active_profile`."""
_SESSION_HOME = "POLYROUTE_SESSION_HOME"
"""That of the Hermes which started our MCP server. A cloned or renamed profile's entry names another."""
CATEGORIES = {"polybrain": "research"}
_MCP_ENVIRONMENT = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR", "XDG_")
_WINDOWS_ENVIRONMENT = ("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "PATHEXT")


def default_root(platform: str = sys.platform) -> Path:
    if platform == "win32":
        return folder_from("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "hermes"
    return Path.home() / ".hermes"


def find() -> Path:
    """Hermes's own order: a profile named by `HERMES_HOME`, then `active_profile`, then the root."""
    session = os.environ.get(_SESSION_HOME, "")
    if os.path.isdir(session):
        return Path(session)
    if exact := variable(EXACT_HOME):
        return Path(exact)
    root = folder_from("HERMES_HOME", default_root())
    marker = root / "active_profile"
    if root.parent.name == "profiles" or not marker.is_file():
        return root
    name = read_text(marker).strip().lower()
    if name in ("", "default"):
        return root
    if not (root / "profiles" / name).is_dir():
        raise PolyrouteError(
            f"{marker}:1: the profile '{name}' does not exist", hint="Run `hermes profile use default`."
        )
    return root / "profiles" / name


def read_config(home: Path) -> yaml_file.Document:
    path = home / "config.yaml"
    document = yaml_file.load(path) if path.exists() else yaml_file.parse("", str(path))
    if not isinstance(document.data, dict | None):
        raise PolyrouteError(
            f"{document.where()}: the top level is not a mapping", hint="Write it as `key: value` lines."
        )
    return document


def _config_of_client() -> dict[str, Any] | None:
    """If Hermes has started this process as its MCP server. A fault in it is told by the first call."""
    try:
        return section(read_config(find()).data) if _SESSION_HOME in os.environ else None
    except PolyrouteError:
        return {}


def mcp_timeout() -> float | None:
    """How long that Hermes waits for a tool. None under another client."""
    if (config := _config_of_client()) is None:
        return None
    seconds = section(config, "mcp_servers", NAME).get("timeout")
    return seconds if isinstance(seconds, int | float) else 300


def is_beside_plugin() -> bool:
    config = _config_of_client()
    if "delegation" in (section(config, "agent").get("disabled_toolsets") or ()):
        return False  # the plugin's tools belong to that
    plugins = section(config, "plugins")
    is_on = NAME in (plugins.get("enabled") or ()) and NAME not in (plugins.get("disabled") or ())
    return is_on and (find() / "plugins" / NAME).is_dir()


def environment(home: Path) -> dict[str, str]:
    """The variables that pin a process to this home."""
    return {"HERMES_HOME": str(home), EXACT_HOME: str(home)}


def target(command: Sequence[str]) -> Target:
    home = find()
    external = section(read_config(home).data, "skills").get("external_dirs") or []
    if not isinstance(external, list):
        external = [external]
    env = environment(home) | {name: f"${{{name}}}" for name in FORWARDED}
    env[_SESSION_HOME] = "${HERMES_HOME}"
    root = home.parents[1] if home.parent.name == "profiles" else home
    return Target(
        runtime="hermes",
        home=home,
        config=home / "config.yaml",
        syntax="yaml",
        servers_key="mcp_servers",
        entry={"command": command[0], "args": [*command[1:], "mcp"], "env": env},
        categories=CATEGORIES,
        other_skill_roots=[home / os.path.expanduser(os.path.expandvars(str(each))) for each in external],
        other_homes=[root, *root.glob("profiles/*")],
        has_plugin=True,
        passes_env=(*_MCP_ENVIRONMENT, *_WINDOWS_ENVIRONMENT),
        next_steps=[
            "hermes -s polybrain    # or, in a session: /skill delegation-routing-v2",
            "hermes gateway restart    # if a gateway is running, so that it loads polyroute",
        ],
    )

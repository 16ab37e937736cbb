"""Where OpenCode keeps its config and logins, and what is in them."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from polyroute.formats import json_file
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import overlaid, section
from polyroute.routing.models import Catalog
from polyroute.runtimes.keys import Keys, named_in
from polyroute.runtimes.target import Target, folder_from
from polyroute.settings import Candidate

_CONFIG_NAMES = ("opencode.json", "opencode.jsonc")


def find() -> Path:
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"


def config() -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for path in (find() / name for name in _CONFIG_NAMES):
        if path.is_file():
            merged = overlaid(merged, section(json_file.parse(read_text(path), str(path)).data))
    return merged


def _logins() -> dict[str, Any]:
    path = folder_from("XDG_DATA_HOME", Path.home() / ".local" / "share") / "opencode" / "auth.json"
    return section(json_file.parse(read_text(path), str(path)).data) if path.is_file() else {}


def keys(settings: dict[str, Any]) -> Keys:
    names = [name for file in _CONFIG_NAMES for name in named_in(find() / file)]
    return Keys(find(), names, settings, _logins())


def state_folders() -> list[str]:
    """Where OpenCode itself writes. They are made here, since a confined OpenCode could not make them."""
    bases = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache", "CONFIG": ".config"}
    folders = [
        folder_from(f"XDG_{kind}_HOME", Path.home() / base) / "opencode" for kind, base in bases.items()
    ]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    return list(map(str, folders))


def has_more_config(cwd: Path) -> bool:
    """Whether a project, a plugin or a variable may add to what `config` gives."""
    variables = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION")
    paths = [folder / name for folder in (cwd, *cwd.parents) for name in (*_CONFIG_NAMES, ".opencode")]
    paths += [find() / name for name in ("plugin", "plugins", "config.json")]
    paths += [Path.home() / ".opencode", Path("/etc/opencode")]
    own = config()
    if own.get("plugin") or "{file:" in json.dumps(own):
        return True
    return any(map(os.environ.get, variables)) or any(map(Path.exists, paths))


def target(command: Sequence[str]) -> Target:
    present = [path for name in _CONFIG_NAMES if (path := find() / name).exists()]
    holding = [path for path in present if '"polyroute"' in read_text(path)]
    return Target(
        runtime="opencode",
        home=find(),
        config=(holding or present or [find() / _CONFIG_NAMES[0]])[0],
        syntax="json",
        servers_key="mcp",
        entry={"type": "local", "command": [*command, "mcp"]},
        entry_defaults={"timeout": 300_000},
        other_skill_roots=[
            find() / "skill",
            *(Path.home() / folder / "skills" for folder in (".opencode", ".agents", ".claude")),
        ],
        next_steps=["opencode mcp list"],
    )


def catalog() -> Catalog:
    own = config()
    provider, _, model = str(own.get("model", "")).partition("/")
    providers = [*section(own, "provider"), *_logins()]
    parent = Candidate(model or None, provider or None)
    return Catalog(parent, providers, lambda name: section(own, "provider", name, "models"))

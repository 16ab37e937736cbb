"""Where Codex keeps its config and logins, and what is in them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from polyroute.formats import json_file, toml_file
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import section
from polyroute.routing.models import Catalog
from polyroute.runtimes.keys import Keys, named_in
from polyroute.runtimes.target import FORWARDED, Target, folder_from
from polyroute.settings import Candidate

OPENAI = ("openai", "openai-api", "openai-codex")


def find() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.toml"
    return toml_file.parse(read_text(path), str(path)) if path.is_file() else {}


def config() -> dict[str, Any]:
    return read_config(find())


def keys() -> Keys:
    path = find() / "auth.json"
    logins = json_file.parse(read_text(path), str(path)).data if path.is_file() else {}
    return Keys(find(), named_in(find() / "config.toml"), config(), logins)


def target(command: Sequence[str]) -> Target:
    homes = ["HERMES_HOME", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
    return Target(
        runtime="codex",
        home=find(),
        config=find() / "config.toml",
        syntax="toml",
        servers_key="mcp_servers",
        entry={"command": command[0], "args": [*command[1:], "mcp"]},
        # Codex documents 60 s for a tool call, and ours may wait for longer.
        entry_defaults={"env_vars": [*FORWARDED, *homes], "tool_timeout_sec": 300},
        other_skill_roots=[Path.home() / ".agents" / "skills"],
        passes_env=["HOME", "PATH", "LANG", *FORWARDED, *homes],
        next_steps=["codex '$polybrain your question'"],
    )


def catalog() -> Catalog:
    own = config()
    provider, model = str(own.get("model_provider", "openai")), own.get("model")
    providers = list(section(own, "model_providers"))
    if provider == "openai":
        providers += OPENAI
    return Catalog(Candidate(model, provider), providers, lambda _: [model] if model else [])

"""What setup needs to know about a runtime."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from polyroute.processes.sweep import MARKER
from polyroute.routing.models import Catalog

NAME = "polyroute"
FORWARDED = ("POLYROUTE_DEPTH", "POLYROUTE_CONFIG", "POLYROUTE_CEILING", MARKER)
"""What a nested polyroute needs, where a runtime filters its MCP servers' environment."""


class Target(Struct, frozen=True, kw_only=True):
    runtime: str
    home: Path
    config: Path
    syntax: Literal["yaml", "json", "toml"]
    servers_key: str
    entry: dict[str, Any]
    """The keys of our MCP entry that setup keeps up to date."""
    entry_defaults: dict[str, Any] = field(default_factory=dict)
    """Keys that setup writes into a new entry only; after that they are the user's."""
    categories: Mapping[str, str] = field(default_factory=dict)
    """The folder under `skills/` for a bundle that is not at the top."""
    other_skill_roots: Sequence[Path] = ()
    """Folders that the runtime also reads. Setup looks there, and never writes."""
    other_homes: Sequence[Path] = ()
    """Those of its profiles, which may share files with this one by links."""
    has_plugin: bool = False
    passes_env: Sequence[str] | None = None
    """The variables, or prefixes, that reach an MCP server; None for all."""
    next_steps: Sequence[str] = ()

    @property
    def skills(self) -> Path:
        return self.home / "skills"

    def skill_folder(self, name: str) -> Path:
        return self.skills / self.categories.get(name, "") / name


class TargetModule(Protocol):
    def target(self, command: Sequence[str]) -> Target:
        """Describe this machine's home of the runtime; `command` starts polyroute."""

    # These two only if it runs children, and is not Hermes, whose config the machine holds.
    def catalog(self) -> Catalog:
        """The runtime's providers and default model, from its files."""

    def config(self) -> dict[str, Any]:
        """The user's own."""


def folder_from(variable: str, default: Path) -> Path:
    value = os.environ.get(variable, "").strip()
    return Path(os.path.expanduser(value)).absolute() if value else default

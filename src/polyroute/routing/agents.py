"""Agents: Markdown files that give a child its instructions and its preferred models."""

import contextlib
from pathlib import Path
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError, suggest
from polyroute.formats.files import read_text
from polyroute.formats.resources import default_names, packaged
from polyroute.formats.schema import Names, convert
from polyroute.settings import Candidate
from polyroute.skills import frontmatter


class Agent(Struct, frozen=True):
    name: str = ""
    description: str = ""
    model_role: Names = ()
    provider_preferences: tuple[Candidate, ...] = ()
    profile: str | None = None
    instructions: str = ""

    def pinned_to(self, model: str | None, provider: str | None) -> "Agent":
        """A model named in the settings replaces the agent's own choices."""
        if not (model or provider):
            return self
        return replace(self, model_role=(), provider_preferences=(Candidate(model, provider),))


class _Named(Struct):
    lenient: ClassVar[bool] = True
    name: str = ""


class Agents:
    """The built-in agents, and those in the user's folder, which replace them by name."""

    def __init__(self, folder: Path) -> None:
        self._loaded: dict[str, Agent] = {}
        self._files: dict[str, Path] = {}
        self._unreadable: list[str] = []
        for path in sorted(folder.glob("*.md")):
            try:
                name = convert(frontmatter.parse(read_text(path), str(path)).header, _Named).name
            except PolyrouteError as error:
                self._unreadable.append(f"It may be in this file: {error.message}.")
                name = ""  # reported when the agent is used, so that it does not stop other work
            self._files[name or path.stem] = path

    def names(self) -> list[str]:
        return sorted({*default_names("agents"), *self._files})

    def own(self) -> dict[str, str]:
        """The user's agents with their descriptions."""
        found = {}
        for name in self._files:
            with contextlib.suppress(PolyrouteError):  # reported when the agent is used
                found[name] = self.get(name).description
        return found

    def get(self, name: str) -> Agent:
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def _load(self, name: str) -> Agent:
        if path := self._files.get(name):
            file = frontmatter.parse(read_text(path), str(path))
        elif name in default_names("agents"):
            file = frontmatter.parse(packaged("defaults", "agents", f"{name}.md").read_text("utf-8"), name)
        else:
            hint = " ".join([suggest(name, self.names()), *self._unreadable])
            raise PolyrouteError(f"unknown agent '{name}'", hint=hint)
        instructions = file.body.replace("\r\n", "\n").strip()
        return replace(convert(file.header, Agent), name=name, instructions=instructions)

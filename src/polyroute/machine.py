"""This machine as polyroute finds it: the settings, the router built from them, and the run folders."""

import os
import re
import shutil
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError, nearest, suggest
from polyroute.formats.resources import default_data
from polyroute.formats.yaml_file import Document, section
from polyroute.routing.agents import Agents
from polyroute.routing.caller import PERSON, Caller
from polyroute.routing.models import Catalog
from polyroute.routing.roles import choose, role_table
from polyroute.routing.router import Router
from polyroute.routing.task import Task
from polyroute.runtimes import RUNNABLE, RUNTIMES, keys
from polyroute.runtimes.hermes import home, interpreter, providers
from polyroute.settings import BrainLimits, config
from polyroute.settings.config import Config

_OF_ANSWERS = re.compile(
    r"model(?!_catalog).*|(?:custom_)?provider.*|openrouter|bedrock|agent|delegation|memory|hooks|plugins?"
    r"|prefill_messages_file|(?:context_file|file_read)_max_chars"
    r"|(?:\w+_)?instructions\w*|personality|profiles?"  # Codex's and OpenCode's
)


def _without_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_keys(each) for key, each in value.items() if key not in ("api_key", "apiKey")}
    return list(map(_without_keys, value)) if isinstance(value, list) else value


def data_folder() -> Path:
    return platformdirs.user_data_path("polyroute", appauthor=False)


class Machine(Struct, frozen=True):
    config: Config
    hermes_home: Path
    hermes_config: Document

    @classmethod
    def load(cls, preset: str | None = None) -> "Machine":
        folder = home.find()
        document = home.read_config(folder)
        skill = folder / "skills" / home.CATEGORIES["polybrain"] / "polybrain" / "config.yaml"
        return cls(config.load(document, skill, preset), folder, document)

    def executable(self, runtime: str) -> str | None:
        found = shutil.which(os.path.expanduser(self.config.settings.executables.get(runtime, runtime)))
        if not found and runtime == "hermes" and runtime not in self.config.settings.executables:
            found = interpreter.calling_hermes()
        return found and os.path.abspath(found)

    def router(self, cwd: Path, caller: Caller = PERSON, runtime: str | None = None) -> Router:
        """The one place where the model resolver is wired, so that no front end can go without it."""
        settings, folder = self.config.settings, self.config.path.parent
        lanes = [getattr(settings.lanes, name).runtime for name in settings.lanes.__struct_fields__]
        for name in filter(None, [runtime, *lanes, *settings.executables]):
            if name not in RUNNABLE:
                hint = suggest(name, RUNNABLE)
                raise PolyrouteError(f"'{name}' is no runtime that runs children", hint=hint)

        @cache
        def catalog(name: str) -> Catalog:
            if name != "hermes":
                return RUNTIMES[name].target.catalog()
            found = providers.read_catalog(self.hermes_home, section(self.hermes_config.data))
            return replace(found, parent=caller.model) if caller.model else found

        installed = cache(lambda name: bool(self.executable(name)))
        table, agents = role_table(settings.matrix, settings.roles, folder), Agents(folder / "agents")
        return Router(settings, table, agents, catalog, installed, cwd, runtime, caller.shares_tools)

    def config_file(self, runtime: str) -> Path:
        if runtime == "hermes":
            return Path(self.hermes_config.name)
        return RUNTIMES[runtime].target.target(["polyroute"]).config

    def model_settings(self, runtime: str) -> dict[str, Any]:
        """Those of a runtime's config that bear on what its model answers."""
        read = section(self.hermes_config.data) if runtime == "hermes" else RUNTIMES[runtime].target.config()
        return {key: _without_keys(value) for key, value in read.items() if _OF_ANSWERS.fullmatch(str(key))}

    def key_variables(self) -> set[str]:
        """The known providers', those that a runtime's config names, and the keys in Hermes's `.env`."""
        names = {name for each in default_data("providers")["keys"].values() for name in each}
        named = (keys.named_in(self.config_file(runtime)) for runtime in RUNNABLE)
        return names.union(*named, keys.secret_names(keys.dotenv(self.hermes_home)))

    def terminal_backend(self, runtime: str) -> str:
        """Where the runtime runs commands, unless a profile says otherwise."""
        if runtime != "hermes":
            return "local"
        configured = section(self.hermes_config.data, "terminal").get("backend")
        backends = [configured, providers.variables(self.hermes_home).get("TERMINAL_ENV")]
        return next((str(each) for each in backends if each and each != "local"), "local")

    def validate(self, cwd: Path) -> list[str]:
        """Raise the first fault in what is otherwise read only on use. Returns warnings."""
        router, warnings = self.router(cwd), list(self.config.warnings)
        for name in router.agents.names():
            agent = router.agents.get(name)
            router.profile(agent.profile or config.DEFAULT_PROFILE)
            choose(Task(), agent, router.roles, router.catalog("hermes"))
        known = default_data("toolsets")
        names = {*known, *(tool for tools in known.values() for tool in tools), "all"}
        for name, profile in self.config.settings.delegation.profiles.items():
            for toolset in profile.toolsets:
                # Only Hermes knows its plugins' and servers' toolsets, so just flag likely slips.
                if toolset not in names and (meant := nearest(toolset, names)):
                    warnings.append(f"profile '{name}' names '{toolset}'. Did you mean '{meant}'?")
        return warnings

    @property
    def runs_root(self) -> Path:
        return data_folder() / "runs"

    @property
    def briefs_root(self) -> Path:
        folder = self.config.settings.polybrain.settings.artifacts_dir
        if folder == BrainLimits().artifacts_dir:
            return self.hermes_home / "plans" / "polybrain"
        return Path.home() / os.path.expanduser(folder)

    @property
    def roots(self) -> list[Path]:
        """With the default one for briefs, which may hold some from before another was set."""
        return [self.runs_root, self.briefs_root, self.hermes_home / "plans" / "polybrain"]

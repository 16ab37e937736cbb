"""Hermes as our worker has loaded it: how a child is started, and what the worker reports."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from polyroute.formats.files import stamps
from polyroute.formats.folders import walk
from polyroute.formats.resources import packaged
from polyroute.processes.supervisor import Launch
from polyroute.runtimes import jobs
from polyroute.runtimes.hermes import home, interpreter, overlay, providers, warm, withheld
from polyroute.runtimes.hermes.spare import Spare
from polyroute.runtimes.jobs import Workplace
from polyroute.runtimes.keys import dotenv

_PROJECT_PLUGINS = "HERMES_ENABLE_PROJECT_PLUGINS"


class Facts(msgspec.Struct, frozen=True):
    """What the worker reports about this Hermes."""

    problem: str | None = None
    """Why the worker cannot start; then nothing else is known."""
    toolsets: dict[str, list[str]] = msgspec.field(default_factory=dict)
    servers: dict[str, str] = msgspec.field(default_factory=dict)
    """Each MCP server, with the pattern of its tools' names."""
    own_tools: list[str] = msgspec.field(default_factory=list)
    model: str | None = None
    can_search: bool = False
    has_mcp: bool = False
    sees_our_server: bool = False
    unapproved_hooks: list[str] = msgspec.field(default_factory=list)
    defaults: dict[str, Any] = msgspec.field(default_factory=dict)
    """Hermes's own, for the parts of its config that have a withheld setting."""
    code: list[str] = msgspec.field(default_factory=list)
    """The paths that change when Hermes is upgraded."""


class Loaded:
    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace
        self.home = home.find()
        self.env = {**home.environment(self.home), overlay.ADMIN_SCOPE: overlay.admin_scope()}
        self.argv: list[str] = []
        self._starter: warm.WarmWorker | Spare | None = None
        self._read = self._read_on_loading() if workplace.lasts else None
        self._code: dict[str, Any] = {}
        self._logins: object = None
        if found := interpreter.find(workplace.executable, self.ask_hermes):
            script = packaged("runtimes", "hermes", "inside", "worker.py")
            self.argv = [found.python, "-I", str(script), found.code]
            overlay.write(workplace.scratch / "overlay", {}, {})
            self.env["HERMES_MANAGED_DIR"] = str(workplace.scratch / "overlay")
            if workplace.warm and warm.CAN_FORK:
                self._starter = warm.WarmWorker(self.argv, self.env, workplace)
            elif workplace.lasts:
                self._starter = Spare(self.argv, self.env, workplace)

    def launch(self, request: dict[str, Any], cwd: Path) -> Launch:
        start = self._starter.start if self._starter else None
        return Launch(self.argv, cwd, json.dumps(request).encode(), self.env, start=start)

    def ask_hermes(self, arguments: Sequence[str]) -> str:
        argv, env = [self._workplace.executable, *arguments], home.environment(self.home)
        return self._workplace.ask(Launch(argv, self._workplace.scratch, env=env)).stdout

    def ask(self, kind: str, question: dict[str, Any]) -> dict[str, Any]:
        """The worker's answer, or the `problem` that kept it from giving one."""
        exit = self._workplace.ask(self.launch({kind: question}, self._workplace.scratch))
        answers = [event for event in jobs.events(exit.stdout) if event.get("type") == kind]
        return answers[0] if answers else {"problem": jobs.last_words(exit)}

    @cached_property
    def facts(self) -> Facts:
        if not self.argv:
            return Facts("its Python interpreter was not found")
        facts = msgspec.convert(self.ask("facts", {"sections": withheld.SECTIONS}), Facts)
        if self._workplace.lasts:
            self._logins = providers.logins(self.home)
            self._code = self._code or stamps([self._workplace.executable, *facts.code])
        return facts

    def lacks(self) -> list[str]:
        """For each name that polyroute uses and this Hermes has not, a sentence on what is lost."""
        answer = self.ask("lacks", {})
        return [answer["problem"]] if "problem" in answer else list(answer["found"])

    def is_current(self) -> bool:
        """Whether a Hermes that was loaded now would be the same. A child reads its login by itself."""
        if vars(self).get("facts", Facts()).problem or home.find() != self.home:
            return False
        if self._logins != providers.logins(self.home):  # a login can bring tools
            vars(self).pop("facts", None)
        return self._read == self._read_on_loading() and self._code == stamps(self._code)

    def _read_on_loading(self) -> object:
        scopes = filter(None, [str(self.home), overlay.admin_scope()])
        files = [Path(folder, name) for folder in scopes for name in ("config.yaml", ".env")]
        plugins = [self.home / "plugins"]
        if os.environ.get(_PROJECT_PLUGINS) or dotenv(self.home).get(_PROJECT_PLUGINS):
            plugins.append(Path.cwd() / ".hermes" / "plugins")
        folders = [each for folder in plugins if folder.is_dir() for each in sorted(folder.iterdir())]
        code = [path for folder in folders for path in walk(folder) if path.suffix in (".py", ".yaml")]
        return stamps([*files, *code])

    def close(self) -> None:
        if self._starter:
            self._starter.close()

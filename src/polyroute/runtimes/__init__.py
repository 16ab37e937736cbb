"""The registry of runtimes. Every `--runtime` choice derives from it."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from polyroute.runtimes.jobs import RunnerModule
    from polyroute.runtimes.target import TargetModule


class Runtime(NamedTuple):
    """A row names its adapter's modules, which are imported only when they are used."""

    title: str
    target_module: str
    runner_module: str | None

    @property
    def target(self) -> "TargetModule":
        return import_module(f"{__name__}.{self.target_module}")

    @property
    def runner(self) -> "RunnerModule":
        return import_module(f"{__name__}.{self.runner_module}")


# Claude Code comes before OpenCode, which reads its skill folder.
RUNTIMES = {
    "hermes": Runtime("Hermes Agent", "hermes.home", "hermes.runner"),
    "codex": Runtime("Codex", "codex.home", "codex.runner"),
    "claude": Runtime("Claude Code", "claude", None),
    "opencode": Runtime("OpenCode", "opencode.home", "opencode.runner"),
}
RUNNABLE = [name for name, runtime in RUNTIMES.items() if runtime.runner_module]

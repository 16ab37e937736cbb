"""What a child's tools are kept from: writing where they should not, and reading the user's logins.

This stops a model's slips, and no attack: a terminal still reads whatever the user can.
"""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.formats.files import repository_or
from polyroute.formats.folders import private

NO_PUSH = "no-push::"
"""A URL that git rewrites to start with this leads nowhere."""
TO_ALLOW_CHANGES = "the task gives no order to change files; say what to change, or add --write-allowed"
DENIED_FORMS = (
    "Nobody can approve a command, so these are denied: inline code (`python -c`, `node -e`, `sh -c`, a "
    "heredoc), `rm -r`, `git reset --hard` and the like. To try code, run it from a file."
)
_TO_ALLOW_FOLDERS = "it may write only in its own folder; the setting `worktrees.writable` adds others"
_CACHES = (
    *(".cache", ".npm", ".yarn/berry", ".local/share/pnpm/store", ".bun/install/cache"),
    *(".cargo/registry", ".cargo/git", ".gradle", ".m2/repository", "go/pkg"),
)
_CACHE_VARIABLES = ("XDG_CACHE_HOME", "PIP_CACHE_DIR", "UV_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE")
_NEEDED_CACHES = ("UV_CACHE_DIR", "npm_config_cache", "RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "GOCACHE")
"""Of programs that do not start without one."""
# How programs tell of a write that the kernel refused, and git of a push that leads nowhere.
_DENIED = re.compile(
    r"(?m)^(?!\+|-(?!\w*sh: )).*(?:: (?:Permission denied|Read-only file system)(?: \(os error \d+\))?\r?$"
    r"|Error: \[Errno (?:13|30)\] |\bEACCES: |'remote-no-push').*"
)
# Programs go on without their caches, and a child that is refused /tmp/x takes its own folder for that.
_HARMLESS = re.compile(
    r"__pycache__|\.\w*cache\b|pytest-cache|(?<![\w/])/tmp/[^/\s]+['’:]|^(?:find|grep|du|rg|ls|cat): "
)


class Fence(Struct, frozen=True):
    may_change: bool = True
    """Without that, its file tools only create files, and its commands write only in `temp`."""
    apart: tuple[str, ...] = ()
    """If there are any, nothing of its writes outside these folders and `temp`."""
    offline: bool = False
    """Its commands make no connections."""
    named: tuple[str, ...] = ()
    """The task's paths, which its file tools may use even where they are `private`."""
    temp: str = ""
    """One attempt's own temporary folder."""

    @property
    def is_closed(self) -> bool:
        return bool(self.apart) or not self.may_change

    @property
    def writable(self) -> list[str]:
        """Where its commands may write; empty if they may anywhere."""
        return [*self.apart, self.temp] if self.temp else []

    @property
    def environment(self) -> dict[str, str]:
        if not self.temp:
            return {}
        if self.may_change:
            return {"TMPDIR": self.temp}
        caches = {name: os.path.join(self.temp, name.lower()) for name in _NEEDED_CACHES}
        return {"TMPDIR": self.temp, "GIT_CONFIG_PARAMETERS": f"'url.{NO_PUSH}.pushInsteadOf='", **caches}

    def refusal(self, what: str) -> str:
        why = _TO_ALLOW_FOLDERS if self.may_change else TO_ALLOW_CHANGES
        return f"a write was refused ({what}): {why}"


def denials_in(output: str) -> list[str]:
    """The kernel tells only the program that it refuses, so this goes by what it printed, in English."""
    return _DENIED.findall(output[-20_000:])


def lost_write(command: str, output: str) -> str | None:
    """The first denial that matters. A script that may not be run gets the same words."""
    scripts = [f" {name}: " for name in re.findall(r"(?m)(?:^|[;&|])\s*(\S*/[^\s;&|]+)", command)]
    lines = (line for line in denials_in(output) if not any(name in line for name in scripts))
    return next((line for line in lines if not _HARMLESS.search(line)), None)


def apart_in(own: Iterable[Path], tree: Path, extra: Sequence[str]) -> tuple[str, ...]:
    """Those folders, the usual caches, and the user's `extra` ones. None of them may hold the user's tree."""
    home, tree = Path.home(), tree.resolve()

    def located(name: str) -> Path:
        return (home / os.path.expanduser(name)).resolve()

    for name in extra:
        if tree.is_relative_to(located(name)):
            raise PolyrouteError(
                f"worktrees.writable: {name} holds {tree}, which children are to be kept from",
                hint="Name a narrower folder.",
            )
    needed = [".cache", ".npm"] if shutil.which("npm") else [".cache"]
    for name in needed:
        if os.access(home, os.W_OK) and not os.path.lexists(home / name):
            (home / name).mkdir(exist_ok=True)  # a confined program could not
    names = [*_CACHES, *filter(None, map(os.environ.get, _CACHE_VARIABLES)), *extra]
    shared = [each for each in map(located, names) if not tree.is_relative_to(each)]
    return tuple(str(each.resolve()) for each in (*own, *shared))


def excepted(fence: Fence, cwd: Path, hidden: Sequence[str], also: Iterable[Path] = ()) -> list[str]:
    """What lies within the `hidden` paths and is open to the child all the same. The home opens nothing."""
    project = repository_or(cwd)
    opened: list[Path | str] = [project, fence.temp or cwd, *fence.named]
    if not Path.home().resolve().is_relative_to(project):  # hidden links may lead into a project of dotfiles
        opened += [each for each in private() if Path(each).is_relative_to(project)]
    paths = (Path(os.path.realpath(each)) for each in (*opened, *also))
    return [str(path) for path in paths if any(map(path.is_relative_to, hidden))]

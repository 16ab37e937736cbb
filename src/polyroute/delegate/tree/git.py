"""Runs git, 2.30 or later, without a shell and without the user's hooks. Their filters do run."""

import os
import shutil
import subprocess
from collections.abc import Container
from pathlib import Path

from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.processes.supervisor import own_group

CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store")
"""Never a change, whatever git ignores."""
_OPTIONS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "core.longpaths": "true",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "rerere.enabled": "false",
    "submodule.recurse": "false",
}
_ENVIRONMENT = {
    **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "polyroute"),
    **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "polyroute@localhost"),
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_DEFAULT_REF_FORMAT": "files",
}
# A git hook that starts polyroute has these, and they would point every command at its repository.
_NOT_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class GitFailure(PolyrouteError):
    pass


def git(
    cwd: Path | str, *arguments: str | Path, stdin: bytes = b"", ok: Container[int] = (0,), **env: str
) -> bytes:
    program = shutil.which("git")
    if not program:
        raise GitFailure("git was not found, and worktrees and patches need it", hint="Install git.")
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    options = [word for name, value in _OPTIONS.items() for word in ("-c", f"{name}={value}")]
    done = subprocess.run(
        [program, *options, *arguments],
        cwd=cwd,
        input=stdin,
        capture_output=True,
        env={**inherited, **_ENVIRONMENT, **env},
        **own_group(),  # Ctrl-C must not cut short the storing of a child's work
    )
    if done.returncode not in ok:
        said = one_line(done.stderr.decode("utf-8", "replace"), 400)
        raise GitFailure(f"git failed in {cwd}: {said}", hint="Mend what git names, then try again.")
    return bytes(done.stdout)


def line(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\r\n")


def names(output: bytes) -> list[str]:
    """The paths that a command printed with `-z`."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]

"""Finds the Python that Hermes runs on. Shebangs mislead: the official `hermes` is a shell wrapper."""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from polyroute.runtimes.hermes.home import EXACT_HOME
from polyroute.settings.config import variable


class Interpreter(Struct, frozen=True):
    python: str
    code: str = ""
    """Hermes's code folder, where it is not an installed package."""


def find(hermes: str, ask: Callable[[Sequence[str]], str]) -> Interpreter | None:
    """`ask` runs `hermes` with some arguments and gives its output."""
    if python := _python_of(Path(os.path.realpath(hermes)).parent.parent):
        return Interpreter(python)
    found = re.search(r"^(?:Install directory|Project):\s*(.+?)\s*$", ask(["--version"]), re.MULTILINE)
    code = Path(found[1]) if found else None
    try:
        command = json.loads(ask(["--print-runtime-command"]))
    except ValueError:
        command = None
    if isinstance(command, list) and command and Path(str(command[0])).is_file():
        return Interpreter(command[0], str(code or ""))
    if not code:
        return None
    for folder in (code, *code.parents):
        for environment in (folder / "venv", folder / ".venv", folder):
            if python := _python_of(environment):
                return Interpreter(python, str(code))
    return None


def calling_hermes() -> str | None:
    """The `hermes` that this process runs under. Its terminal is a login shell, which may reset PATH."""
    if not (variable(EXACT_HOME) or variable("HERMES_SESSION_ID")):
        return None
    import psutil

    for ancestor in psutil.Process().parents():
        with contextlib.suppress(psutil.Error):
            for word in filter(os.path.isabs, ancestor.cmdline()[:2]):
                if found := shutil.which("hermes", path=os.path.dirname(word)):
                    return found
    return None


def _python_of(environment: Path) -> str | None:
    """The link itself, never resolved: its target knows nothing of the environment's packages."""
    if (environment / "pyvenv.cfg").is_file():
        for python in (environment / "bin" / "python", environment / "Scripts" / "python.exe"):
            if python.is_file():
                return str(python)
    return None

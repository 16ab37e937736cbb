"""Finds the Python that Hermes runs on. Shebangs mislead: the official `hermes` is a shell wrapper."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct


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
    for folder in (code, *code.parents) if code else ():
        for environment in (folder / "venv", folder / ".venv", folder):
            if python := _python_of(environment):
                return Interpreter(python, str(code))
    return None


def _python_of(environment: Path) -> str | None:
    """The link itself, never resolved: its target knows nothing of the environment's packages."""
    if (environment / "pyvenv.cfg").is_file():
        for python in (environment / "bin" / "python", environment / "Scripts" / "python.exe"):
            if python.is_file():
                return str(python)
    return None

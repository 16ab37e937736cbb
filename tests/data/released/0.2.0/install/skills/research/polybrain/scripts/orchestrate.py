#!/usr/bin/env python3
"""Write a checked brief: orchestrate.py 'OBJECTIVE' [options of `polyroute brain`]

The objective may also come on stdin. Any Python runs this; it only starts polyroute.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path


def polyroute_command() -> list[str]:
    """The command that setup recorded in the home that holds this skill, or else the one on PATH."""
    here = Path(__file__).absolute()
    # If skills/ is a link into someone's dotfiles, this file may be reached from outside its home.
    usual = Path(os.environ.get("HERMES_HOME") or Path.home() / ".hermes")
    for home in [*list(here.parents)[3:5], usual]:
        manifest = home / "polyroute" / "manifest.json"
        if manifest.is_file():
            command: list[str] = json.loads(manifest.read_bytes())["command"]
            is_hermes = (home / "skills" / "research" / "polybrain").is_dir()
            return [*command, "--hermes-home", str(home)] if is_hermes else command
    return [shutil.which("polyroute") or "polyroute"]


def launch(arguments: list[str]) -> int:
    # Hermes's search path holds packages that were built for its own Python.
    os.unsetenv("PYTHONPATH")
    try:
        command = [*polyroute_command(), *arguments]
        if os.name == "posix":
            os.execvp(command[0], command)  # so that a signal to this script reaches the run
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return subprocess.run(command).returncode
    except (OSError, ValueError, KeyError) as error:
        print(f"error: polyroute could not be started ({error})", file=sys.stderr)
        print("  Install it, then run `polyroute setup` again.", file=sys.stderr)
        return 2


def brain(*options: str) -> int:
    arguments = sys.argv[1:]
    if not arguments and sys.stdin.isatty():
        try:
            arguments = ["--", input("Objective: ")]
        except (EOFError, KeyboardInterrupt):
            return 130
    return launch(["brain", *options, *arguments])


if __name__ == "__main__":
    sys.exit(brain())

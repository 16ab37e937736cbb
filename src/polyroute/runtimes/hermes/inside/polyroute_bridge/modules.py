"""Hermes's modules, as the worker reaches them. Features are detected; versions are never compared."""

import importlib
import importlib.util
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Emit = Callable[..., None]
"""Writes one event for polyroute: its type, then its fields."""


class Refusal(Exception):
    """This Hermes would not hold the job's limits."""


def hermes(module: str) -> Any:
    return importlib.import_module(module)


def optional(module: str) -> Any:
    """A module that only some builds have, or None."""
    return hermes(module) if importlib.util.find_spec(module) else None


def await_file(path: Path) -> bool:
    """Until polyroute has written its answer there. False if the child is interrupted first."""
    while not path.exists():
        if hermes("tools.interrupt").is_interrupted():
            return False
        time.sleep(0.01)
    return True


def is_later() -> bool:
    """Whether this is one of the builds after 0.19.0, which are laid out otherwise."""
    return importlib.util.find_spec("agent.turn_facade") is not None


def own_files() -> list[str]:
    """Those of Hermes's own modules that are loaded."""
    root = os.path.dirname(hermes("run_agent").__file__)
    folders = tuple(os.path.join(root, name, "") for name in ("agent", "hermes_cli", "tools", "plugins"))
    files = [vars(module).get("__file__") or "" for module in list(sys.modules.values()) if module]
    return [file for file in files if file.startswith(folders) or os.path.dirname(file) == root]


def _log_listener() -> Any:
    return getattr(sys.modules.get("hermes_logging"), "_queue_listener", None)


def pause_threads() -> None:
    """A fork copies no thread, and would copy any lock that Hermes's logging thread holds."""
    if listener := _log_listener():
        listener.stop()


def resume_threads() -> None:
    if listener := _log_listener():
        listener.start()

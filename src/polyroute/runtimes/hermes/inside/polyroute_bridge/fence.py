"""Holds a child's tools to its job's fence. Hermes itself stays free, or it could not record the session."""

import functools
import json
import os
import runpy
import subprocess
from pathlib import Path
from typing import Any

from . import uses
from .modules import Emit, hermes

_LANDLOCK = runpy.run_path(str(Path(__file__).parents[4] / "processes" / "landlock.py"))


def install(job: dict[str, Any], emit: Emit) -> None:
    """At the registry, which the calls of `execute_code` pass too."""
    fence, registry = job["fence"], hermes("tools.registry").registry
    dispatch = registry.dispatch
    open_calls: list[str] = []

    def is_private(path: str) -> bool:
        hidden = is_within(path, fence["private"]) and not is_within(path, fence["excepted"])
        return hidden and not is_within(path, hermes("agent.skill_utils").get_all_skills_dirs())

    def fenced(name: str, arguments: dict[str, Any], **options: Any) -> Any:
        written = uses.files_written(name, arguments, job["task_id"])
        for path in written:
            if fence["apart"] and not is_within(path, fence["writable"]):
                emit("refused", what=path)
                return json.dumps({"error": f"Not written: {path} is outside your folder, {os.getcwd()}."})
        read = [uses.absolute(arguments.get("path", ""), job["task_id"])] if name == "read_file" else []
        for path in (*written, *read):
            if is_private(path):
                emit("private", path=path, writes=bool(written))
                return json.dumps({"error": _kept_from(path)})
        if not (name in fence["commands"] or (written and fence["apart"])):
            return dispatch(name, arguments, **options)
        open_calls.append(name)
        try:
            return dispatch(name, arguments, **options)
        finally:
            open_calls.pop()

    registry.dispatch = fenced
    blocked = hermes("agent.file_safety").get_read_block_error
    for module in ("agent.file_safety", "tools.file_tools"):  # a search asks this about each of its results
        hermes(module).get_read_block_error = lambda path: (
            _kept_from(path) if is_private(path) else blocked(path)
        )
    if fence["by_kernel"] and fence["writable"]:
        _confine_while(open_calls, fence["writable"], fence["offline"])


def is_within(path: str, folders: list[str]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)


def _kept_from(path: str) -> str:
    return f"Access denied: {path} is among the user's private files, and the task's paths do not name it."


def _confine_while(open_calls: list[str], writable: list[str], offline: bool) -> None:
    """Every process that starts while one of those calls is open, from whichever module or thread."""
    start = subprocess.Popen.__init__

    def confined(*arguments: Any, **options: Any) -> None:
        starting = functools.partial(start, *arguments, **options)
        if open_calls:
            _LANDLOCK["started"](starting, writable, offline)
        else:
            starting()

    def after_fork() -> None:
        """That is how a pty's process starts. Python would only print an error that is raised here."""
        try:
            if open_calls:
                _LANDLOCK["restrict"](writable, offline)
        except OSError:
            os._exit(126)

    subprocess.Popen.__init__ = confined  # type: ignore[method-assign]
    os.register_at_fork(after_in_child=after_fork)

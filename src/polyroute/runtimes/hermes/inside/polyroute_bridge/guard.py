"""Asks polyroute before each tool call that can change files, and tells it when that call has ended."""

import itertools
import json
import re
import time
from pathlib import Path
from typing import Any

from . import uses
from .modules import Emit, await_file, hermes

# Matches `*** Update File: a.py` and `*** Move File: a.py -> b.py`.
_PATCHED = re.compile(r"(?m)^\*\*\*\s*(?:Update|Add|Delete|Move)\s+File:\s*(.+?)(?:\s*->\s*(.+?))?\s*$")
# Hermes refuses `a & b` and `nohup` in the foreground, but not `(a &)`.
_LEAVES_A_PROCESS = re.compile(r"""(?s)(?:'[^']*'|"[^"]*"|[^'"])*?(?<![&>|])&\s*\)""")


def install(job: dict[str, Any], emit: Emit) -> None:
    """At the registry, which the calls of `execute_code` pass too. Reading waits for nothing."""
    registry, reading = hermes("tools.registry").registry, job["guard"]
    is_local = hermes("tools.terminal_tool")._get_env_config()["env_type"] == "local"
    dispatch, numbers, read_at = registry.dispatch, itertools.count(1), dict[str, float]()

    def ask(kind: str, id: str, **fields: Any) -> str | None:
        answer = Path(job["folder"], f"{kind}-{id}")
        emit(kind, id=id, answer_file=answer.name, **fields)
        if not await_file(answer):
            return "Interrupted."
        refusal = answer.read_text("utf-8")
        answer.unlink()
        return refusal

    def guarded(name: str, arguments: dict[str, Any], **options: Any) -> Any:
        command = uses.command_in(name, arguments)
        if name == "read_file" and is_local:
            read_at[uses.absolute(arguments.get("path", ""), job["task_id"])] = time.time()
        if name.startswith(tuple(reading["tools"])) or (
            name == "terminal" and re.fullmatch(reading["commands"], command)
        ):
            return dispatch(name, arguments, **options)
        id, paths = str(next(numbers)), None
        if name in ("write_file", "patch") and is_local:
            patched = (path for pair in _PATCHED.findall(str(arguments.get("patch") or "")) for path in pair)
            paths = [
                uses.absolute(path, job["task_id"]) for path in (arguments.get("path"), *patched) if path
            ]
        known = {path: read_at[path] for path in paths or () if path in read_at}
        if refusal := ask("writing", id, paths=paths, command=command, read_at=known):
            return json.dumps({"error": refusal})
        try:
            return dispatch(name, arguments, **options)
        finally:
            if not (
                arguments.get("background") or _LEAVES_A_PROCESS.match(command)
            ):  # else, to the turn's end
                ask("written", id)

    registry.dispatch = guarded

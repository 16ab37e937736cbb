"""Asks polyroute before each tool call that can change files, and tells it when that call has ended."""

import itertools
import json
import re
import time
from pathlib import Path
from typing import Any

from . import uses
from .fence import is_within
from .modules import Emit, await_file, hermes

# Hermes refuses `a & b` and `nohup` in the foreground, but not `(a &)`.
_LEAVES_A_PROCESS = re.compile(r"""(?s)(?:'[^']*'|"[^"]*"|[^'"])*?(?<![&>|])&\s*\)""")


def install(job: dict[str, Any], emit: Emit, *, is_local: bool) -> None:
    """At the registry, which the calls of `execute_code` pass too. Reading waits for nothing."""
    registry, unasked = hermes("tools.registry").registry, job["guard"]
    dispatch, numbers = registry.dispatch, itertools.count(1)
    read_at: dict[str, float] = {}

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
        paths = None
        if is_local:
            paths = uses.files_written(name, arguments, job["task_id"]) or None
            if name == "read_file":
                read_at[uses.absolute(arguments.get("path", ""), job["task_id"])] = time.time()
        if (
            name.startswith(tuple(unasked["tools"]))
            or (name == "terminal" and re.fullmatch(unasked["commands"], command))
            or (paths and all(is_within(path, unasked["folders"]) for path in paths))
        ):
            return dispatch(name, arguments, **options)
        id = str(next(numbers))
        known = {path: read_at[path] for path in paths or () if path in read_at}
        if refusal := ask("writing", id, paths=paths, command=command, read_at=known):
            return json.dumps({"error": refusal})
        try:
            return dispatch(name, arguments, **options)
        finally:
            # What goes on in the background counts as writing until the turn's end.
            if not (arguments.get("background") or _LEAVES_A_PROCESS.match(command)):
                ask("written", id)

    registry.dispatch = guarded

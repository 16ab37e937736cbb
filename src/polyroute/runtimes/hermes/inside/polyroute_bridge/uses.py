"""Reports each tool call as it starts and ends, so that a child's work is known after any ending."""

import contextlib
import json
import re
from typing import Any

from .modules import Emit, hermes

_COMMAND_ARGUMENT = {
    "terminal": "command",
    "execute_code": "code",
    "process": "data",
    "process_manage": "data",
}
_READERS = ("read_file", "search_files")
_WRITERS = ("write_file", "patch")
# Matches `*** Update File: a.py` and `*** Move File: a.py -> b.py`.
_PATCHED = re.compile(r"(?m)^\*\*\*\s*(?:Update|Add|Delete|Move)\s+File:\s*(.+?)(?:\s*->\s*(.+?))?\s*$")


def callbacks(emit: Emit, task_id: str) -> dict[str, Any]:
    """Arguments for `AIAgent`."""

    def started(id: str, name: str, arguments: dict[str, Any]) -> None:
        emit("tool", id=id, name=name, arguments=arguments, command=command_in(name, arguments))

    def ended(id: str, name: str, arguments: dict[str, Any], result: object) -> None:
        output = result if isinstance(result, str) else _text_of(result)
        data = _leading_object(output)
        failed = bool(data.get("error") or data.get("exit_code"))
        if name == "terminal" and data.get("status") in ("blocked", "pending_approval"):
            emit("denied", command=str(arguments.get("command", "")))
        if name in _COMMAND_ARGUMENT and "output" in data:
            output = "\n".join(str(data[key]) for key in ("output", "error") if data.get(key))
        read, wrote = [], []
        if name in _READERS and not failed:
            read = [absolute(arguments.get("path") or ".", task_id)]
        if name in _WRITERS and not failed:
            wrote = _files_changed(data, task_id)
        emit("tool_end", id=id, output=output, failed=failed, read=read, wrote=wrote)

    return {"tool_start_callback": started, "tool_complete_callback": ended}


def command_in(name: str, arguments: dict[str, Any]) -> str:
    return str(arguments.get(_COMMAND_ARGUMENT.get(name, "")) or "")


def files_written(name: str, arguments: dict[str, Any], task_id: str) -> list[str]:
    """Those that a file tool's call names."""
    if name not in _WRITERS:
        return []
    patched = (path for pair in _PATCHED.findall(str(arguments.get("patch") or "")) for path in pair)
    return [absolute(path, task_id) for path in (arguments.get("path"), *patched) if path]


def _files_changed(result: dict[str, Any], task_id: str) -> list[str]:
    """A move is given as `a.py -> b.py`."""
    names = [name for how in ("modified", "created", "deleted") for name in result.get(f"files_{how}") or []]
    return list(dict.fromkeys(absolute(path, task_id) for name in names for path in name.split(" -> ")))


def _text_of(result: object) -> str:
    """A result with images comes with a summary in words."""
    return str(result.get("text_summary", "")) if isinstance(result, dict) else str(result)


def _leading_object(output: str) -> dict[str, Any]:
    """Most tools answer in JSON, and Hermes may add a hint after it."""
    with contextlib.suppress(ValueError, RecursionError):
        if output.startswith("{"):
            return dict(json.JSONDecoder().raw_decode(output)[0])
    return {}


def absolute(path: object, task_id: str) -> str:
    """As the file tools resolve it: from the terminal's folder, which a `cd` may have moved."""
    return str(hermes("tools.file_tools")._resolve_path_for_task(str(path), task_id))

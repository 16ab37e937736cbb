"""A tool's arguments: how they are offered, and how what a model sends for them is read.

The schemas are flat, without `$ref` or `anyOf`, which several providers reject.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any, get_args, get_origin

import msgspec

from polyroute.formats import json_file
from polyroute.formats.schema import Names, fields_of, required_type
from polyroute.routing.task import FIELDS, Task, offered_to
from polyroute.serve import runs_tool

# A nested task or model takes every field; the common ones are enough to show.
_NESTED = (*offered_to("part"), "model", "provider")
SESSION_FIELDS = {
    "model" if field == "provider_preferences" else field: field for field in offered_to("session")
}
"""The task's field for each parameter that the plugin adds to `delegate_task`."""
_AS_TEXT = ("model_role", "model", "schema")
"""Models send text more reliably than a list, or an object that has no properties."""
_LIMITS = ("max_tokens", "max_cost", "timeout_seconds")
_LISTS = {"protect", "toolsets", "model_role", "paths", "ask", "images", "sources", "against"}


def as_meant(arguments: Any) -> Any:
    """Models fill in 0 for no limit, and some send a list as JSON text."""
    if not isinstance(arguments, dict):
        return arguments
    meant = {key: value for key, value in arguments.items() if not (key in _LIMITS and value == 0)}
    if meant.get("revise"):
        meant.setdefault("objective", "")  # the earlier brief has one
    for key in _LISTS & meant.keys():
        if isinstance(meant[key], str) and re.match(r'\s*\[\s*["\]]', meant[key]):
            meant[key] = json_file.parse(meant[key], key).data
    return meant


def plugin_schemas() -> dict[str, Any]:
    """What the plugin offers. It cannot import this, so scripts/derive.py writes it out."""
    added = {}
    for name, field in SESSION_FIELDS.items():
        kind = str if name in _AS_TEXT else fields_of(Task)[field].type
        added[name] = _of(kind) | {"description": FIELDS[field].help}
    runs = flat_schema(runs_tool.RunsCall, runs_tool.HELP, runs_tool.OFFERED)
    return {
        "delegate_task": added,
        "polyroute_runs": {"description": runs_tool.DESCRIPTION, "parameters": runs},
    }


def flat_schema(
    arguments: type[msgspec.Struct], help: Mapping[str, str], offered: Collection[str], *, whole: bool = False
) -> dict[str, Any]:
    """Only the `offered` arguments are explained, and unless it is to be `whole` no other is named."""
    fields = [each for each in fields_of(arguments).values() if whole or each.name in offered]
    explained = {name: {"description": text} for name, text in help.items() if name in offered}
    properties = {each.name: _of(each.type) | explained.get(each.name, {}) for each in fields}
    required = [each.name for each in fields if each.required]
    return {"type": "object", "properties": properties, "required": required}


def _of(kind: Any) -> dict[str, Any]:
    kind = required_type(kind)
    if kind == Names or get_origin(kind) is tuple:
        return {"type": "array", "items": _of(str if kind == Names else get_args(kind)[0])}
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        fields = fields_of(kind).values()
        return {"type": "object", "properties": {f.name: _of(f.type) for f in fields if f.name in _NESTED}}
    schema = msgspec.json.schema(kind)
    return {"type": "string", **schema} if "enum" in schema else {"type": schema["type"]}

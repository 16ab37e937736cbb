"""A tool's arguments as a flat JSON Schema, without `$ref` or `anyOf`, which several providers reject."""

from collections.abc import Collection, Mapping
from typing import Any, get_args, get_origin

import msgspec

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


def plugin_schemas() -> dict[str, Any]:
    """What the plugin offers. It cannot import this, so scripts/derive.py writes it out."""
    added = {
        name: ({"type": "string"} if name in _AS_TEXT else _of(fields_of(Task)[field].type))
        | {"description": FIELDS[field].help}
        for name, field in SESSION_FIELDS.items()
    }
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
    return {
        "type": "object",
        "properties": properties,
        "required": [each.name for each in fields if each.required],
    }


def _of(kind: Any) -> dict[str, Any]:
    kind = required_type(kind)
    if kind == Names or get_origin(kind) is tuple:
        return {"type": "array", "items": _of(str if kind == Names else get_args(kind)[0])}
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        fields = fields_of(kind).values()
        return {"type": "object", "properties": {f.name: _of(f.type) for f in fields if f.name in _NESTED}}
    schema = msgspec.json.schema(kind)
    return {"type": "string", **schema} if "enum" in schema else {"type": schema["type"]}

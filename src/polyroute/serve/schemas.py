"""A tool's arguments as a flat JSON Schema, without `$ref` or `anyOf`, which several providers reject."""

from collections.abc import Mapping
from typing import Any, get_args, get_origin

import msgspec

from polyroute.formats.schema import Names, fields_of, required_type
from polyroute.routing.task import FIELDS, Task, offered_to

# A nested task or model takes every field; the common ones are enough to show.
_NESTED = (*offered_to("part"), "model", "provider")
SESSION_FIELDS = {
    "model" if field == "provider_preferences" else field: field for field in offered_to("session")
}
"""The task's field for each parameter that the plugin adds to `delegate_task`."""
# Models send these more reliably than a list, or an object that has no properties.
_SESSION_TYPES: dict[str, dict[str, Any]] = {
    "model_role": {"type": "string"},
    "model": {
        "anyOf": [
            {"type": "string"},
            {"type": "object", "properties": {"provider": {"type": "string"}, "model": {"type": "string"}}},
        ]
    },
    "schema": {"type": "string"},
}


def session_parameters() -> dict[str, Any]:
    """What the plugin adds to `delegate_task`. It cannot import this, so scripts/derive.py writes it out."""
    return {
        name: (_SESSION_TYPES.get(name) or _of(fields_of(Task)[field].type))
        | {"description": FIELDS[field].help}
        for name, field in SESSION_FIELDS.items()
    }


def flat_schema(arguments: type[msgspec.Struct], help: Mapping[str, str]) -> dict[str, Any]:
    fields = fields_of(arguments).values()
    properties = {
        each.encode_name: _of(each.type) | ({"description": help[each.name]} if each.name in help else {})
        for each in fields
    }
    required = [each.encode_name for each in fields if each.required]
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

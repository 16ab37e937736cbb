"""A tool's arguments as a flat JSON Schema, without `$ref` or `anyOf`, which several providers reject."""

from collections.abc import Mapping
from typing import Any, get_args, get_origin

import msgspec

from polyroute.formats.schema import Names, required_type

# A nested task takes every field; the common ones are enough to show.
_NESTED = ("description", "context", "paths", "model_role", "profile", "model", "provider")


def flat_schema(arguments: type[msgspec.Struct], help: Mapping[str, str]) -> dict[str, Any]:
    fields = msgspec.structs.fields(arguments)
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
        fields = msgspec.structs.fields(kind)
        return {"type": "object", "properties": {f.name: _of(f.type) for f in fields if f.name in _NESTED}}
    schema = msgspec.json.schema(kind)
    return {"type": "string", **schema} if "enum" in schema else {"type": schema["type"]}

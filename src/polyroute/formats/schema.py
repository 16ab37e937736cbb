"""Checks what people and models write against our types, naming the key and line of a fault."""

import json
import re
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from polyroute.errors import PolyrouteError, nearest, suggest
from polyroute.formats.yaml_file import SPACE_AFTER_COLON, Document, slip_in

T = TypeVar("T")
Keys = tuple[object, ...]
"""The way to a value: keys of mappings, and places in lists."""

Names = Annotated[tuple[str, ...], "names"]
"""A list of names, which may also be written as one string with commas."""
JsonObject = Annotated[dict[str, Any], "json"]
"""Taken as it is written, its nulls too."""
Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Cost = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=7 * 24 * 3600)]
_OCTAL, _THOUSANDS = re.compile(r"0\d+"), re.compile(r"[1-9]\d{0,2}\.\d{3}")
_PLAIN_NUMBER = "Write a number in its range, such as 50000 or 0.5: with no comma, grouping or leading zero."


class FieldNote(msgspec.Struct, frozen=True):
    """What a struct declares about a field, as the last part of its `Annotated` type."""


@cache
def fields_of(kind: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    """Their types are without their notes."""
    fields = msgspec.structs.fields(kind)
    for field in fields:
        if _note_in(field.type):
            *parts, _ = get_args(field.type)
            field.type = Annotated[tuple(parts)] if len(parts) > 1 else parts[0]
    return {field.name: field for field in fields}


def notes_of(kind: type[msgspec.Struct], sort: type[T]) -> dict[str, T]:
    notes = {field.name: _note_in(field.type) for field in msgspec.structs.fields(kind)}
    return {name: note for name, note in notes.items() if isinstance(note, sort)}


def _note_in(kind: Any) -> FieldNote | None:
    return next((each for each in getattr(kind, "__metadata__", ()) if isinstance(each, FieldNote)), None)


def convert(document: Document, kind: type[T]) -> T:
    return msgspec.convert(conform(document, kind), kind)


def from_data(data: Any, kind: type[T], name: str) -> T:
    return convert(Document(name, "", data), kind)


def conform(document: Document, kind: Any) -> Any:
    """The document's data in the canonical shape of `kind`, with only the keys that it sets.

    A null or empty value means unset, and a single item stands for a list of one. A struct may declare:

    - `shorthand`, the field that a bare string fills, and `mistaken`, the keys that people write for its own;
    - `kinds`, the types of the known keys in its free mappings;
    - `one_a_line`: in a list of it, neither a blank nor a text of several lines is an item;
    - `lenient`, to ignore unknown keys, or `catches_slips`, to ignore all but misspelt ones.
    """
    return _value(document, {} if document.data is None else document.data, kind, ())


def _value(document: Document, data: Any, kind: Any, path: Keys) -> Any:
    kind = required_type(kind)
    if kind == Names:
        items = _list(document, data, str, path)
        return [name.strip() for item in items for name in item.split(",") if name.strip()]
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return _struct(document, data, kind, path)
    if get_origin(kind) is tuple:
        return _list(document, data, get_args(kind)[0], path)
    if get_origin(kind) is dict:
        pairs = [(key, value) for key, value in _pairs(document, data, path) if value is not None]
        return {key: _value(document, value, get_args(kind)[1], (*path, key)) for key, value in pairs}
    return _scalar(document, data, kind, path)


def _pairs(document: Document, data: Any, path: Keys) -> list[tuple[str, Any]]:
    if not isinstance(data, dict):
        found = "a list" if isinstance(data, list) else "a single value"
        hint = slip_in(document.source(path)) or "Write it as `key: value` lines."
        raise _fault(document, path, f"expected a mapping, found {found}", hint)
    if decimals := [key for key, value in data.items() if isinstance(key, int) and value is None]:
        raise _fault(document, path, f"the comma before {decimals[0]} ends a value", _PLAIN_NUMBER)
    return [(str(key), value) for key, value in data.items()]


def _struct(document: Document, data: Any, kind: Any, path: Keys) -> dict[str, Any]:
    fields = fields_of(kind)
    if isinstance(data, str) and hasattr(kind, "shorthand"):
        if keys := fields.keys() & re.findall(r"(?m)^\s*(\w+):\S", document.source(path)):
            raise _fault(document, path, f"`{min(keys)}:` is read as a part of the text", SPACE_AFTER_COLON)
        data = {kind.shorthand: data}
    shaped = {}
    for key, value in _pairs(document, data, path):
        if key not in fields and (hint := _objection(key, data, kind)):
            raise _fault(document, (*path, key), "unknown key", hint)
        if key in fields and value not in (None, ""):
            shaped[key] = _value(document, value, fields[key].type, (*path, key))
    for name, known in getattr(kind, "kinds", {}).items():
        for key in known.keys() & shaped.get(name, {}).keys():
            shaped[name][key] = _value(document, shaped[name][key], known[key], (*path, name, key))
    for name, field in fields.items():
        if field.required and name not in shaped:
            raise _fault(document, path, f"'{name}' is missing", f"Add `{name}`.")
    return shaped


def _list(document: Document, data: Any, kind: Any, path: Keys) -> list[Any]:
    items = data if isinstance(data, list | tuple) else [data]
    if hasattr(kind, "one_a_line"):
        if isinstance(data, str) and "\n" in (document.source(path) + data).strip():
            hint = "Start each with `- `, a dash and a space."
            raise _fault(document, path, "these lines are read as one text", hint)
        if blanks := [index for index, item in enumerate(items) if _is_blank(item)]:
            raise _fault(document, (*path, blanks[0]), "this item is empty", "Fill it in, or take it out.")
    return [_value(document, item, kind, (*path, index)) for index, item in enumerate(items)]


def _scalar(document: Document, data: Any, kind: Any, path: Keys) -> Any:
    base = get_args(kind)[0] if get_args(kind) else kind
    typed = data if isinstance(data, str) else document.source(path)
    is_whole = base is int or kind == Seconds  # 1.250 dollars are what they seem
    if (base in (int, float) and _OCTAL.fullmatch(typed)) or (is_whole and _THOUSANDS.fullmatch(typed)):
        raise _fault(document, path, f"{typed} can be read in two ways", _PLAIN_NUMBER)
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        if get_origin(kind) is Literal:
            hint = suggest(str(data), map(str, get_args(kind)))
            raise _fault(document, path, f"{data!r} is not allowed", hint) from None
        hints = {str: "Put the text in quotes.", int: _PLAIN_NUMBER, float: _PLAIN_NUMBER}
        hint = hints.get(base, "Write a plain value of that kind.")
        raise _fault(document, path, f"{error} (found {str(data)[:40]!r})", hint) from None


def _fault(document: Document, path: Keys, problem: str, hint: str) -> PolyrouteError:
    place = document.where(path) if document.root else document.name
    key = ".".join(map(str, path))
    return PolyrouteError(f"{place}: {key}: {problem}" if key else f"{place}: {problem}", hint=hint)


def _is_blank(item: Any) -> bool:
    if isinstance(item, dict) and item:
        return all(map(_is_blank, item.values()))
    return item is None or not str(item).strip()


def _objection(key: str, data: dict[Any, Any], kind: Any) -> str | None:
    """The hint for an unknown key; None if it is to be ignored."""
    fields = kind.__struct_fields__
    if hasattr(kind, "catches_slips"):
        unset = [name for name in fields if name not in data]
        meant = nearest(getattr(kind, "mistaken", {}).get(key.lower(), key.lower()), unset, 0.8)
        return meant and f"Did you mean '{meant}'?"
    if hasattr(kind, "lenient"):
        return None
    if meant := getattr(kind, "mistaken", {}).get(key):
        return f"Did you mean '{meant}'?"
    if hasattr(kind, "shorthand") and len(data) == 1 and (" " in key or not key.islower()):
        return "If this is text with a colon in it, put it in quotes."
    return suggest(key, fields)


def as_json(value: Any) -> Any:
    """Plain dicts and lists, exactly as a reader of our JSON gets them."""
    return json.loads(json.dumps(msgspec.to_builtins(value, str_keys=True)))


def required_type(kind: Any) -> Any:
    """`X` for `X | None`."""
    if get_origin(kind) in (Union, UnionType):
        return next(option for option in get_args(kind) if option is not NoneType)
    return kind

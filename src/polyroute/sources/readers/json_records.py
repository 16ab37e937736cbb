"""JSON and JSON Lines: a line for each record, with its keys, in the file's order and spelling."""

import json
import re
from collections.abc import Iterator
from itertools import groupby

from polyroute.sources.page import Unreadable
from polyroute.sources.readers import text
from polyroute.sources.readers.blocks import Content, File, Paragraph, own, squeezed

_MAX_DEPTH = 100
_TOO_DEEP = f"its JSON is nested past the limit of {_MAX_DEPTH} levels"
_SHORT = 200
_BLANK = re.compile(r"\s*")

_Value = str | bool | None | list["_Value"] | tuple[tuple[str, "_Value"], ...]
"""Numbers stay as they were written, and an object is its pairs, so that a repeated key is kept."""


def read(file: File) -> Content:
    source = text.decoded(file).strip()
    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple, strict=False
    )
    values: list[_Value] = []
    at = 0
    try:
        while at < len(source):
            value, at = decoder.raw_decode(source, at)
            values.append(value)
            at = blank.end() if (blank := _BLANK.match(source, at)) else at
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        named = "json" in file.suffix or "json" in file.media_type
        warning = f"line {error.lineno} is not valid JSON, so the file was read as text" if named else ""
        return Content(text.read(file).blocks, warning=warning)
    return Content(list(_lines(values[0] if len(values) == 1 else values, "", "", 0)))


def _lines(value: _Value, key: str, path: str, depth: int) -> Iterator[Paragraph]:
    if depth > _MAX_DEPTH:
        raise Unreadable(_TOO_DEEP)
    lead = f"{key}: " if key else ""
    if not isinstance(value, list | tuple) or _is_short(value):
        parts = (lead + _written(value)).splitlines()
        yield from (Paragraph(squeezed(own(part)), path) for part in parts)
        return
    if key:
        yield Paragraph(squeezed(own(lead)), path)
    if isinstance(value, list):
        for number, item in enumerate(value, start=1):
            yield from _lines(item, "", f"{path}, item {number}".removeprefix(", "), depth + 1)
        return
    for are_short, pairs in groupby(value, key=lambda pair: _is_short(pair[1])):
        if are_short:
            record = "; ".join(f"{name}: {_written(item)}" for name, item in pairs)
            yield Paragraph(squeezed(own(record)), path or "top level")
        else:
            for name, item in pairs:
                inner = f"{path}, {squeezed(own(name))[:40]}".removeprefix(", ")
                yield from _lines(item, name, inner[-_SHORT:], depth + 1)


def _is_short(value: _Value) -> bool:
    if isinstance(value, list):
        return len(value) <= 50 and all(not isinstance(item, list) and _is_short(item) for item in value)
    return not isinstance(value, tuple) and len(str(value)) <= _SHORT


def _written(value: _Value) -> str:
    if isinstance(value, list):
        return "; ".join(map(_written, value))
    return value if isinstance(value, str) else json.dumps(value)

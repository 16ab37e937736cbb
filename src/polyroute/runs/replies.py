"""Gets JSON out of what models write: with prose around it, broken, or cut off."""

import contextlib
import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_OBJECT_START = re.compile(r"""\{\s*["'“]?\w+["'”]?\s*:""")
_FENCE = re.compile(r"(?i)```+[ \t]*(json\w?)?\s*")
_ENDS_A_FENCE = re.compile(r"\s*(?:```|\Z)")
_OTHER_CODE = re.compile(r"(?ms)^```\w+\s*?\n.*?(?:^```|\Z)")
_JSON_START = re.compile(r"""\{\s*["'}]|\[\s*["{[]|\[\s*$""", re.MULTILINE)
_ENDS_A_LINE = re.compile(r"[ \t.]*\r?$", re.MULTILINE)
_MOST_FENCES = 40
_BRACE = re.compile(r"[{}]")


def whole_json(text: str) -> Any:
    """The JSON value that a reply is: bare, in a code fence, or after a line of prose. Else None."""
    with contextlib.suppress(ValueError, RecursionError):
        return _DECODER.decode(text.strip())
    fences = sorted(islice(_FENCE.finditer(text), _MOST_FENCES), key=lambda fence: not fence[1])
    for fence in fences:
        with contextlib.suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(text, fence.end())
            if _ENDS_A_FENCE.match(text, end):
                return value
    # Only the first is tried, since a later one may be a part of one that is broken or cut off.
    prose = _OTHER_CODE.sub("", text)
    if start := _JSON_START.search(prose):
        with contextlib.suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(prose, start.start())
            is_alone = _ENDS_A_LINE.match(prose, end) and not _JSON_START.search(prose, end)
            before = prose[: start.start()].rstrip(" ")
            if is_alone and (not before or before.endswith(("\n", ":"))):
                return value
    return None


def items(text: str, keys: Collection[str], *, cut_off: bool) -> list[dict[str, Any]]:
    """Each finished object that has one of `keys`, from anywhere in the reply.

    Items are read one by one, since careless models close the outer object after each. An item
    without its closing brace is dropped: repair would turn a cut `$412.6 million` into `$41`.
    """
    found: list[dict[str, Any]] = []
    position = 0
    while opening := _OBJECT_START.search(text, position):
        position = opening.start() + 1
        with contextlib.suppress(ValueError, RecursionError):  # as from a model that repeats `[` without end
            value, position = _object_at(text, opening.start(), cut_off)
            found += _matching(value, keys)
    return found


def _object_at(text: str, start: int, cut_off: bool) -> tuple[Any, int]:
    with contextlib.suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text, start)
    brace = _BRACE.search(text, start + 1)
    piece = text[start : brace.end() if brace else len(text)].rstrip("` \r\n")
    closed = bool(brace) and piece.endswith("}")
    lacks_only_brace = not brace and not cut_off and piece.endswith(("]", '"')) and piece.count('"') % 2 == 0
    if not closed and not lacks_only_brace:
        return None, start + 1
    import json_repair

    return json_repair.loads(piece), start + len(piece)


def _matching(value: Any, keys: Collection[str]) -> Iterator[dict[str, Any]]:
    """An object that has a list of items is only their wrapper, whatever keys it has itself."""
    if isinstance(value, dict):
        value = {str(key).lower(): inner for key, inner in value.items()}
        lists = [inner for key, inner in value.items() if isinstance(inner, list) and key != "quotes"]
        if _is_item(value, keys) and not any(_is_item(each, keys) for inner in lists for each in inner):
            yield value
            return
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _matching(inner, keys)


def _is_item(value: Any, keys: Collection[str]) -> bool:
    return isinstance(value, dict) and any(key in value for key in keys)


def strings_under(key: str, text: str) -> list[str]:
    """The list of texts that a key has anywhere in the reply, even if the JSON around it is broken."""
    for found in re.finditer(rf'"{key}"\s*:\s*', text):
        with contextlib.suppress(ValueError, RecursionError):
            value, _ = _DECODER.raw_decode(text, found.end())
            return list(dict.fromkeys(" ".join(each.split()) for each in strings(value)))
    return []


def strings(value: Any) -> list[str]:
    """A model's list of texts, which may be a single one, or wrap each in an object."""
    values = value if isinstance(value, list) else [value]
    values = [each.get("text") or each.get("quote") if isinstance(each, dict) else each for each in values]
    return [str(each).strip() for each in values if isinstance(each, str | int | float) and str(each).strip()]

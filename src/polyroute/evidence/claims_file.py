"""Reads a JSON Lines file of claims."""

import difflib
import json
import re
from typing import ClassVar

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.evidence.check import Claim
from polyroute.schema import from_data

_FORM = 'Write one {"id", "text", "url", "quotes"} object on each line.'


class _Line(Struct):
    lenient: ClassVar[bool] = True
    text: str
    id: str = ""
    url: str = ""
    quotes: tuple[str, ...] = ()


def claims_in_lines(text: str, name: str) -> list[Claim]:
    claims: list[Claim] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if not line.strip():
            continue
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise PolyrouteError(
                f"{name}:{number}: not valid JSON: {getattr(error, 'msg', error)}",
                hint=_FORM,
            ) from None
        if not isinstance(data, dict):
            raise PolyrouteError(f"{name}:{number}: not a JSON object", hint=_FORM)
        if isinstance(data.get("id"), int):
            data["id"] = str(data["id"])
        _refuse_misspelt(data, f"{name}:{number}")
        entry = from_data(data, _Line, f"{name}:{number}")
        quotes = tuple(quote for quote in entry.quotes if quote.strip())
        claims.append(Claim(entry.id or f"c{len(claims) + 1}", entry.text, entry.url, quotes))
    return claims


def _refuse_misspelt(data: dict[str, object], place: str) -> None:
    """Other keys are ignored, but a `quote` that was ignored would pass for one that was found."""
    absent = [key for key in _Line.__struct_fields__ if key not in data]
    for key in data.keys() - _Line.__struct_fields__ if absent else ():
        if meant := difflib.get_close_matches(key.lower(), absent, 1, 0.8):
            raise PolyrouteError(f"{place}: unknown key '{key}'", hint=f"Did you mean '{meant[0]}'?")

"""Reads a JSON Lines file of claims."""

import json
import re
from typing import ClassVar

from msgspec import Struct

from polyroute.citations import limits
from polyroute.citations.quotations import attributed
from polyroute.citations.sentence import Sentence
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import from_data

_FORM = 'Write one {"id", "text", "url", "quotes"} object on each line.'


class _Line(Struct):
    catches_slips: ClassVar[bool] = True  # an ignored `quote` would pass for one that was found
    mistaken: ClassVar[dict[str, str]] = dict.fromkeys(["link", "source", "href", "uri", "citation"], "url")
    mistaken["query"] = "sql"
    text: str
    id: str = ""
    url: str = ""
    quotes: tuple[str, ...] = ()
    sql: str = ""


def claims_in_lines(text: str, name: str) -> list[Sentence]:
    lines = re.split(r"\r\n?|\n", text)
    if sum(bool(line.strip()) for line in lines) > limits.MAX_SENTENCES:
        raise limits.too_many(limits.MAX_SENTENCES, "claims")
    claims: list[Sentence] = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        entry = _parsed(line, f"{name}:{number}")
        quotes = tuple(quote for quote in entry.quotes if quote.strip())
        id, urls = entry.id or f"c{len(claims) + 1}", [entry.url] if entry.url else []
        claims.append(
            Sentence(
                id,
                entry.text,
                number,
                urls,
                quotations=attributed(entry.text[: limits.LONGEST_SENTENCE]),
                quotes=quotes,
                queries=[entry.sql] if entry.sql.strip() else (),
            )
        )
    return claims


def _parsed(line: str, place: str) -> _Line:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise PolyrouteError(f"{place}: not valid JSON: {getattr(error, 'msg', error)}", hint=_FORM) from None
    if not isinstance(data, dict):
        raise PolyrouteError(f"{place}: not a JSON object", hint=_FORM)
    if isinstance(data.get("id"), int):
        data["id"] = str(data["id"])
    return from_data(data, _Line, place)

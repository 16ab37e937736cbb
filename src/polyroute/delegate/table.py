"""`--out`: one row for each child, as a workbook, CSV or JSON Lines."""

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from polyroute.checking.claims import CheckedAnswer
from polyroute.delegate.outcome import Outcome
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import as_json

_OURS = ("path", "status")
_STARTS_A_FORMULA = tuple("=+-@＝＋－＠")
_Row = dict[str, Any]


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv", ".jsonl"):
        raise PolyrouteError(
            f"--out {path.name}: an unknown format", hint="End its name in .xlsx, .csv or .jsonl."
        )
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise PolyrouteError(
            f"--out {path}: cannot be written", hint="Name a file in a folder that you can write to."
        )


def rendered(path: Path, children: Sequence[Outcome], schema: Mapping[str, Any] | None) -> bytes:
    as_data = schema is not None or any(child.data is not None for child in children)
    rows = [{"path": child.path, "status": child.status, **_fields(child, as_data)} for child in children]
    if path.suffix.lower() == ".jsonl":
        return "".join(map(_json_line, rows)).encode("utf-8", "replace")
    declared = map(_column, (schema or {}).get("properties", ()))
    columns = list(dict.fromkeys([*_OURS, *declared, *(name for row in rows for name in row)]))
    if path.suffix.lower() == ".xlsx":
        from polyroute.delegate import workbook

        return workbook.rendered(columns, rows)
    return _csv(columns, rows).encode("utf-8", "replace")


def _fields(child: Outcome, as_data: bool) -> _Row:
    if child.answers:
        return {_column(each.question): each for each in child.answers}
    if isinstance(child.data, dict):
        return {_column(name): value for name, value in child.data.items()}
    if child.data is not None:
        return {"data": child.data}
    return {"text": child.text} if child.text and not as_data else {}


def _column(name: str) -> str:
    return f"data.{name}" if name in _OURS else name


def _json_line(row: _Row) -> str:
    answers = [as_json(each) for each in row.values() if isinstance(each, CheckedAnswer)]
    if answers:
        row = {name: row[name] for name in _OURS} | {"answers": answers}
    return json.dumps(row, ensure_ascii=False) + "\n"


def _csv(columns: Sequence[str], rows: Sequence[_Row]) -> str:
    """After the answers come each one's quote, or why it has none, and its place."""
    asked = [name for name in columns if any(isinstance(row.get(name), CheckedAnswer) for row in rows)]
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(_cell, [*columns, *(f"{q} [{what}]" for q in asked for what in ("quote", "place"))]))
    for row in rows:
        line = [row.get(name) for name in columns]
        for answer in (row.get(name) or CheckedAnswer(name) for name in asked):
            why_none = f"[{answer.reason}]" if answer.reason else ""
            line += [answer.quoted or why_none, answer.locator]
        writer.writerow(map(_cell, line))
    text = out.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # without the mark, Excel guesses the encoding


def _cell(value: Any) -> str:
    """An apostrophe keeps text from running as a formula. A number stays one, a negative one too."""
    if isinstance(value, CheckedAnswer):
        is_negative = isinstance(value.value, float) and value.value < 0
        return value.shown if is_negative and not value.shown.strip("-0123456789.,%") else _cell(value.shown)
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    runs = value.startswith(("\t", "\r")) or value.replace("\0", "").lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{value}" if runs else value

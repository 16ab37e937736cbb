"""`--out`: one row for each child, as CSV or JSON Lines."""

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from polyroute.delegate.outcome import Outcome
from polyroute.errors import PolyrouteError

_OURS = ("path", "status")
_STARTS_A_FORMULA = tuple("=+-@＝＋－＠")


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise PolyrouteError(f"--out {path.name}: an unknown format", hint="End its name in .csv or .jsonl.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise PolyrouteError(
            f"--out {path}: cannot be written", hint="Name a file in a folder that you can write to."
        )


def rendered(path: Path, children: Sequence[Outcome], schema: Mapping[str, Any] | None) -> bytes:
    as_data = schema is not None or any(child.data is not None for child in children)
    rows = [{"path": child.path, "status": child.status, **_fields(child, as_data)} for child in children]
    if path.suffix.lower() == ".jsonl":
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        declared = map(_column, (schema or {}).get("properties", ()))
        text = _csv(list(dict.fromkeys([*_OURS, *declared, *(name for row in rows for name in row)])), rows)
    return text.encode("utf-8", "replace")


def _fields(child: Outcome, as_data: bool) -> dict[str, Any]:
    if isinstance(child.data, dict):
        return {_column(name): value for name, value in child.data.items()}
    if child.data is not None:
        return {"data": child.data}
    return {"text": child.text} if child.text and not as_data else {}


def _column(name: str) -> str:
    return f"data.{name}" if name in _OURS else name


def _csv(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(
        [map(_cell, columns), *([_cell(row.get(name)) for name in columns] for row in rows)]
    )
    text = out.getvalue()
    return (
        text if text.isascii() else f"\ufeff{text}"
    )  # without the mark, Excel takes it for its own code page


def _cell(value: Any) -> str:
    """An apostrophe keeps text from running as a formula. A number stays one, a negative one too."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    runs = value.startswith(("\t", "\r")) or value.replace("\0", "").lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{value}" if runs else value

"""Answers that must be JSON, and may have to fit a JSON Schema."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any

from polyroute.runs import replies

_FAULTS_NAMED = 5


def data_in(text: str) -> Any:
    """The JSON value that an answer is; None if it is not one."""
    data = replies.whole_json(text)
    try:
        json.dumps(data, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    return data


def fault(text: str, schema: Mapping[str, Any] | None) -> str | None:
    """What is wrong with an answer, in words for the model that wrote it."""
    data = data_in(text)
    if data is None and text.strip() != "null":
        return "it is not JSON"
    if not schema:
        return None
    from polyroute.delegate import schemas

    listed = "; ".join(islice(schemas.faults(data, schema), _FAULTS_NAMED))
    return f"it does not fit the schema ({listed})" if listed else None

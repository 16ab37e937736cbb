"""`doctor --live`: one tiny prompt down each lane."""

from collections.abc import Iterator
from typing import Any

from polyroute import api
from polyroute.errors import PolyrouteError
from polyroute.install.doctor import Check, fault

_PROMPT = "Reply with exactly: OK"
_TASKS: dict[str, dict[str, Any]] = {
    "parent": {"single_tool_call": True},
    "specialist": {"estimated_tokens": 10},
    "long_context": {"clean_room": True},
    "orchestrator": {"domains": [_PROMPT] * 2},
    "fanout": {"subtasks": [_PROMPT] * 2},
}


def probe_lanes() -> Iterator[Check]:
    for lane, fields in _TASKS.items():
        name = f"lane {lane}"
        try:
            result = api.run({"description": _PROMPT, "toolsets": [], "timeout_seconds": 120, **fields})
        except PolyrouteError as error:
            yield fault(name, error)
            continue
        if result["status"] != "ok":
            yield Check(name, False, "; ".join(result["gaps"]), result["hint"] or f"See {result['run_dir']}.")
        elif result["handed_back"]:
            yield Check(name, True, "stays with the calling agent")
        else:
            yield Check(
                name, True, f"{result['model'] or 'the model'} answered on {result['decision']['runtime']}"
            )

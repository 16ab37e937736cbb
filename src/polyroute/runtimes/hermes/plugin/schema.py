"""What the model is told about `delegate_task` and `polyroute_runs`."""

import json
import re
from pathlib import Path
from typing import Any

_SCHEMAS = json.loads(Path(__file__).with_name("parameters.json").read_bytes())
PARAMETERS: dict[str, Any] = _SCHEMAS["delegate_task"]
RUNS: dict[str, Any] = {"name": "polyroute_runs", **_SCHEMAS["polyroute_runs"]}
_WHAT_HAPPENS = (
    "{which} is run by polyroute, and differs from the above: it waits, and returns the results in this "
    "call. The child gets your own tools within its profile, but cannot delegate, and a command that needs "
    "approval is denied. Only the status `ok` means done; `gaps` says what is missing."
)
_BACKGROUND = {"type": "boolean", "description": "In a call that polyroute runs: return a run_id at once."}
# Matches `- Subagent model is NOT selectable per call: …`, which our parameters make untrue.
_UNTRUE = re.compile(r"(?m)^- (Subagent model is NOT selectable|Children inherit the parent model).*\n?")


def first_and_last_words(request: dict[str, Any]) -> str:
    """Where a skill stands that has just been loaded: in the system prompt, or in the newest message."""
    messages = request.get("messages") or request.get("input") or []
    return str([request.get("system"), request.get("instructions"), *messages[:1], *messages[-1:]])


def tools_in(request: dict[str, Any]) -> list[dict[str, Any]]:
    """The tools of a request in any wire format, each as the object that has its name."""
    tools = request.get("tools") or (request.get("toolConfig") or {}).get("tools") or []
    return [tool.get("function") or tool.get("toolSpec") or tool for tool in tools]


def extend(tool: dict[str, Any], *, takes_all: bool) -> str:
    """Add our parameters to a copy of the tool's schema. Returns the name that our `profile` got."""
    key = next(key for key in ("input_schema", "inputSchema", "parameters") if key in tool)
    tool[key] = json.loads(json.dumps(tool[key]))
    top = tool[key].get("json", tool[key]).setdefault("properties", {})
    of_a_task = top.get("tasks", {}).get("items", {}).get("properties", {})
    # In some builds, `profile` means a Hermes home. Beside `model_role`, it is ours from an earlier request.
    has_own = any("profile" in level and "model_role" not in level for level in (top, of_a_task))
    profile_key = "capability_profile" if has_own or "capability_profile" in top else "profile"
    ours = {profile_key if name == "profile" else name: value for name, value in PARAMETERS.items()}
    top.update(ours, background=_BACKGROUND)
    for name, each in ours.items():
        of_a_task[name] = {part: value for part, value in each.items() if part != "description"}
    which = "Every call" if takes_all else f"A call with any of {', '.join(ours)}"
    note, theirs = _WHAT_HAPPENS.format(which=which), _UNTRUE.sub("", tool.get("description", ""))
    tool["description"] = f"{theirs.removesuffix(note).rstrip()}\n\n{note}"
    return profile_key

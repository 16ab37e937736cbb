"""What the model is told about `delegate_task`."""

import json
import re
from pathlib import Path
from typing import Any

PARAMETERS: dict[str, Any] = json.loads(Path(__file__).with_name("parameters.json").read_bytes())
_WHAT_HAPPENS = (
    "{which} is run by polyroute, and differs from the above: it waits, and returns the results in this "
    "call. Nothing runs in the background, and there is no live transcript or steering. The child gets "
    "your own tools within its profile, but cannot delegate, and a command that needs approval is denied. "
    "Only the status `ok` means done; `gaps` says what is missing."
)
# Matches `- Subagent model is NOT selectable per call: …`, which our parameters make untrue.
_UNTRUE = re.compile(r"(?m)^- (Subagent model is NOT selectable|Children inherit the parent model).*\n?")


def tools_in(request: dict[str, Any]) -> list[dict[str, Any]]:
    """The tools of a request in any wire format, each as the object that has its name."""
    tools = request.get("tools") or (request.get("toolConfig") or {}).get("tools") or []
    return [tool.get("function") or tool.get("toolSpec") or tool for tool in tools]


def extend(tool: dict[str, Any], *, takes_all: bool) -> str:
    """Add our parameters to a copy of the tool's schema. Returns the name that our `profile` got."""
    key = next(key for key in ("input_schema", "inputSchema", "parameters") if key in tool)
    tool[key] = json.loads(json.dumps(tool[key]))
    top = tool[key].get("json", tool[key]).setdefault("properties", {})
    levels = [top, top.get("tasks", {}).get("items", {}).get("properties", {})]
    taken = any(level.get("profile", PARAMETERS["profile"]) != PARAMETERS["profile"] for level in levels)
    profile_key = "capability_profile" if taken else "profile"  # there, `profile` means a Hermes home
    ours = {profile_key if name == "profile" else name: value for name, value in PARAMETERS.items()}
    for level in levels:
        level.update(ours)
    which = "Every call" if takes_all else f"A call with any of {', '.join(ours)}"
    note, theirs = _WHAT_HAPPENS.format(which=which), _UNTRUE.sub("", tool.get("description", ""))
    tool["description"] = f"{theirs.removesuffix(note).rstrip()}\n\n{note}"
    return profile_key

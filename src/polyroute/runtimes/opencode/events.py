"""Reads what `opencode run --format json` printed."""

import os
import re
from pathlib import Path
from typing import Any

from polyroute.formats.yaml_file import section
from polyroute.processes.supervisor import Exit
from polyroute.runtimes import answers, jobs
from polyroute.runtimes.jobs import Job, Reply, ToolUse, Usage

CUT_STEP = "unknown"
"""The reason of a step whose stream ended with no finish."""
_CUT = "the connection was cut in the middle of the answer"
# Several that start at once each try to create or migrate OpenCode's database.
_COLLISION = re.compile(r"Failed query|database is locked|SQLITE_BUSY")
_READERS = ("read", "glob", "grep", "list")
_WRITERS = ("edit", "write", "patch", "apply_patch")


def reply(job: Job, exit: Exit) -> Reply:
    events = list(jobs.events(exit.stdout))
    steps, calls = _parts(exit.stdout, "step_finish"), _parts(exit.stdout, "tool_use")
    reason = steps[-1].get("reason") if steps else None
    text, error = answer(exit.stdout), _error(events)
    if not error and (exit.code != 0 or reason not in ("stop", "length")):
        error = _CUT if reason == CUT_STEP else jobs.last_words(exit)
    denied = [call for call in calls if _was_denied(call)]
    # A tool is reported only when it has finished, so one may have been at work when the child died.
    unseen = exit.ending != "exited" and "terminal" in job.limits.tools and bool(events)
    return Reply(
        status=jobs.status_of(text, error, is_cut=reason == "length"),
        text="" if error else text,
        error=error,
        session_id=events[0].get("sessionID") if events else None,
        tool_calls=len(calls),
        tool_uses=tuple(_use(call, job.cwd) for call in calls),
        usage=usage_of(steps),
        edited=unseen or any(_may_have_written(call) for call in calls if call not in denied),
        denied=tuple(section(call, "state", "input").get("command", call["tool"]) for call in denied),
        warnings=jobs.unapplied(job.model.config, ["reasoning_effort"], "OpenCode"),
        collided=not events and exit.ending == "exited" and bool(_COLLISION.search(exit.stderr)),
    )


def answer(output: str) -> str:
    said = {step.get("messageID"): "" for step in _parts(output, "step_finish")}
    for part in _parts(output, "text"):
        if part.get("messageID") in said:
            said[part.get("messageID")] += part["text"]
    return answers.of_messages(said.values())


def _parts(output: str, kind: str) -> list[dict[str, Any]]:
    return [section(event, "part") for event in jobs.events(output) if event.get("type") == kind]


def _error(events: list[dict[str, Any]]) -> str | None:
    errors = [section(event, "error", "data") for event in events if event.get("type") == "error"]
    if not errors:
        return None
    code = errors[-1].get("statusCode")
    return (f"HTTP {code}: " if code else "") + str(errors[-1].get("message", "unknown error"))


def _use(call: dict[str, Any], cwd: Path) -> ToolUse:
    name, state = call.get("tool", ""), section(call, "state")
    arguments, about = section(state, "input"), section(state, "metadata")
    done = state.get("status") == "completed"
    named = [arguments.get("filePath") or arguments.get("path") or "."]
    patched = [file.get(key) for file in about.get("files") or () for key in ("filePath", "movePath")]
    paths = tuple(os.path.normpath(cwd / path) for path in patched or named if path and done)
    return ToolUse(
        name=name,
        arguments=arguments,
        output=str(state.get("output") or state.get("error") or ""),
        read=paths if name in _READERS else (),
        wrote=paths if name in _WRITERS else (),
        command=arguments.get("command", "") if name == "bash" else "",
        failed=not done or bool(about.get("exit")),
    )


def _was_denied(call: dict[str, Any]) -> bool:
    error = str(section(call, "state").get("error", ""))
    return "rule which prevents" in error or "rejected permission" in error


def _may_have_written(call: dict[str, Any]) -> bool:
    if call.get("tool") == "bash":
        return jobs.may_have_written(section(call, "state", "input").get("command", ">"))
    return call.get("tool") in _WRITERS


def usage_of(steps: list[dict[str, Any]]) -> Usage:
    """OpenCode leaves cached tokens out of the input, and reasoning out of the output."""
    counts = [section(step, "tokens") for step in steps]
    return Usage(
        sum(count.get("input", 0) + sum(section(count, "cache").values()) for count in counts),
        sum(count.get("output", 0) + count.get("reasoning", 0) for count in counts),
        sum(step.get("cost", 0) for step in steps) or None,
        sum(section(count, "cache").get("read", 0) for count in counts),
        sum(section(count, "cache").get("write", 0) for count in counts),
    )

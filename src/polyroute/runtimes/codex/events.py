"""Reads what `codex exec --json` printed."""

import re
import shlex
from pathlib import Path
from typing import Any

from polyroute.formats.yaml_file import section
from polyroute.processes.supervisor import Exit
from polyroute.runtimes import answers, jobs
from polyroute.runtimes.jobs import Job, Reply, ToolUse, Usage

_CALLS = ("command_execution", "file_change", "web_search")
_SANDBOX_FAULT = re.compile(r"sandbox|bwrap|bubblewrap|landlock|seatbelt", re.IGNORECASE)


def reply(job: Job, exit: Exit, *, writable: bool) -> Reply:
    last = jobs.last_events(exit.stdout)
    calls = [item for item in _items(exit.stdout) if item.get("type") in _CALLS]
    usage = section(last, "turn.completed", "usage")
    failed = [item for item in calls if item.get("status") == "failed"]
    refused = [] if writable else [change["path"] for item in failed for change in item.get("changes", ())]
    text, error = "", None
    if exit.code != 0 or "turn.completed" not in last:
        error = section(last, "turn.failed", "error").get("message") or jobs.last_words(exit)
    else:
        text = answer(exit.stdout)
    return Reply(
        status=jobs.status_of(text, error),
        text=text,
        error=error,
        session_id=section(last, "thread.started").get("thread_id"),
        tool_calls=len(calls),
        tool_uses=tuple(_use(item, job.cwd) for item in calls),
        usage=Usage(
            usage.get("input_tokens", 0),
            usage.get("output_tokens", 0),
            cached_tokens=usage.get("cached_input_tokens", 0),
        ),
        edited=writable and any(map(_may_have_written, calls)),
        blocked=tuple(job.fence.refusal(path) for path in refused),
        warnings=jobs.unapplied(job.model.config, ["reasoning_effort"], "Codex"),
        sandbox_fault=writable and bool(_SANDBOX_FAULT.search(error or "")),
    )


def answer(output: str) -> str:
    texts = [item.get("text", "") for item in _items(output) if item.get("type") == "agent_message"]
    return answers.of_messages(texts)


def _items(output: str) -> list[dict[str, Any]]:
    """Each item in its last state."""
    items = [event["item"] for event in jobs.events(output) if "item" in event]
    return list({item.get("id"): item for item in items}.values())


def _script(item: dict[str, Any]) -> str:
    """A command without the `bash -lc` that Codex puts around it."""
    command: str = item.get("command", "")
    try:
        *shell, script = shlex.split(command)
    except ValueError:
        return command
    return script if shell[-1:] in (["-lc"], ["-c"]) else command


def _use(item: dict[str, Any], cwd: Path) -> ToolUse:
    failed = item.get("status", "completed") != "completed" or bool(item.get("exit_code"))
    changed = [str(cwd / change["path"]) for change in item.get("changes", ())]
    return ToolUse(
        name=item["type"],
        arguments={key: item[key] for key in ("command", "changes", "query") if key in item},
        output=item.get("aggregated_output") or "",
        wrote=() if failed else tuple(changed),
        command=_script(item),
        failed=failed,
    )


def _may_have_written(item: dict[str, Any]) -> bool:
    return item["type"] == "file_change" or jobs.may_have_written(_script(item))

"""Reads a `Reply` from the events that a child in our worker wrote."""

from typing import Any

import msgspec

from polyroute.formats.text import one_line
from polyroute.processes.supervisor import Exit
from polyroute.runtimes import answers, jobs
from polyroute.runtimes.jobs import Job, Reply, ToolUse, Usage

Event = dict[str, Any]

_APPLIED = ("reasoning_effort", "max_tokens", "temperature", "top_p")
READING_TOOLS = ("read_", "search_files", "web_", "skill_view", "skills_list", "todo", "vision_", "browser_")


def reply(job: Job, exit: Exit) -> Reply:
    events = list(jobs.events(exit.stdout))

    def every(kind: str) -> list[Event]:
        return [event for event in events if event.get("type") == kind]

    last = {event.get("type"): event for event in events}
    died = "the Hermes worker died" if exit.ending == "lost" and events else jobs.last_words(exit)
    result = last.get("result", {"status": "failed", "error": died})
    started = last.get("started", {})
    denied = [event["command"] for event in every("denied")]
    earlier = _said_with_calls(last.get("conversation", {}).get("messages", []), job.prompt)
    warnings = [event["text"] for event in every("warning")]
    blocked = [f"your hook blocked {each['name']}: {one_line(each['reason'])}" for each in every("blocked")]
    blocked += [job.fence.refusal(each["what"]) for each in every("refused")]
    for each in every("private"):
        note = f"it was kept from {each['path']}, which is private; --path gives it to a child"
        if each["writes"]:
            blocked.append(note)
        else:
            warnings.append(note)
    return Reply(
        status=result["status"],
        text=answers.whole(earlier, result.get("text", "")),
        error=result.get("error"),
        model=result.get("model"),
        session_id=started.get("session_id"),
        tool_calls=len(every("tool")),
        tool_uses=_uses(events),
        usage=msgspec.convert(last.get("usage", {}), Usage),
        edited=any(_may_have_written(call) for call in every("tool") if call["command"] not in denied),
        denied=tuple(denied),
        blocked=tuple(dict.fromkeys(blocked)),
        missing_tools=tuple(started.get("missing", ())),
        warnings=(*warnings, *jobs.unapplied(job.model.config, _APPLIED, "Hermes")),
        out_of_turns=result.get("out_of_turns", False),
    )


def _said_with_calls(messages: list[dict[str, Any]], prompt: str) -> list[str]:
    """What the model wrote beside its tool calls, in this turn."""
    texts: list[str] = []
    for message in messages:
        content = message.get("content")
        if message.get("role") == "user" and str(content).startswith(prompt.strip()[:200]):
            texts.clear()
        elif message.get("tool_calls") and isinstance(content, str):
            texts.append(content.strip())
    return texts


def _uses(events: list[Event]) -> tuple[ToolUse, ...]:
    uses: list[Event] = []
    running: dict[str, list[Event]] = {}  # some providers give every call the same id
    for event in events:
        if event.get("type") == "tool":
            uses.append({**event, "failed": True})
            running.setdefault(event["id"], []).append(uses[-1])
        elif event.get("type") == "tool_end" and running.get(event["id"]):
            running[event["id"]].pop(0).update(event)
    return msgspec.convert(uses, tuple[ToolUse, ...])


def _may_have_written(call: Event) -> bool:
    if call["name"] == "terminal":
        return jobs.may_have_written(call["command"])
    return not call["name"].startswith(READING_TOOLS)

"""The conversation of an earlier attempt, read from its folder."""

import json
from pathlib import Path
from typing import Any

from polyroute.runtimes import jobs

Message = dict[str, Any]


def messages(folder: Path) -> list[Message]:
    """All that was said, with the tool calls; or, where those were not stored, the prompt and answer."""
    prompt, output = jobs.stored(folder)
    request = _worker_request(prompt)
    if request is None:  # it ran through `hermes chat`
        return _exchange(prompt, output.strip())
    last = jobs.last_events(output)
    said = last.get("conversation", {}).get("messages") or []
    answer = last.get("result", {}).get("text", "")
    if not said:
        return [*request.get("history", []), *_exchange(request["prompt"], answer)]
    # A leading underscore marks Hermes's own notes, such as that a message is in its database.
    said = [{key: value for key, value in each.items() if not key.startswith("_")} for each in said]
    return said if said[-1].get("role") == "assistant" else [*said, *_exchange("", answer)]


def as_text(said: list[Message]) -> str:
    """For `hermes chat`, which takes one text."""
    turns = [each for each in said if each["role"] != "tool" and isinstance(each.get("content"), str)]
    heads = {"user": jobs.NEXT_MESSAGE, "assistant": jobs.YOUR_ANSWER}
    text = "".join(heads.get(each["role"], "") + each["content"] for each in turns if each["content"])
    return text.removeprefix(jobs.NEXT_MESSAGE)


def _worker_request(stdin: str) -> dict[str, Any] | None:
    try:
        request = json.loads(stdin)
    except ValueError:
        return None
    return request if isinstance(request, dict) and {"prompt", "limits"} <= set(request) else None


def _exchange(prompt: str, answer: str) -> list[Message]:
    asked = [{"role": "user", "content": prompt}] if prompt else []
    return [*asked, {"role": "assistant", "content": answer or jobs.NO_ANSWER}]

"""What a child is told, and an orchestrator's request for leaves."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.schema import from_data
from polyroute.routing.task import SIZES, Task, as_child
from polyroute.runs import replies

MAY_SPLIT = (
    "Do not call polyroute yourself. Answer with your result; or, if the work needs splitting, answer with "
    'only {"subtasks": [{"description": "...", "task_type": "code|research|inspection"}]}. '
    "Those are then run for you, and you are asked to sum them up."
)
_LEAF_REQUEST = re.compile(r"""\{\s*["']?subtasks["']?\s*:\s*\[""")
_LEAF_FIELDS = ("description", "context", "task_type", "toolsets", "model_role", "profile", "paths")


def for_task(task: Task) -> str:
    def listed(title: str, lines: Sequence[str]) -> str:
        return "\n".join([title, *(f"- {line}" for line in lines)]) if lines else ""

    parts = [" ".join([part.description, part.context, *part.paths]).strip() for part in task.parts]
    sections = [
        task.description,
        listed("Its parts:", parts),
        listed("Work on:", task.paths),
        f"Context:\n{task.context}" if task.context else "",
        "Answer with one JSON value and nothing else." if task.structured_output else "",
    ]
    return "\n\n".join(filter(None, sections))


def asks_for_leaves(text: str) -> bool:
    return bool(_LEAF_REQUEST.search(text))


def leaves(text: str, domain: Task) -> list[Task]:
    """A model may describe leaves; it may not pick their model or allow them to write."""
    whole = replies.whole_json(text)
    listed = whole.get("subtasks") if isinstance(whole, dict) else None
    if not isinstance(listed, list):
        listed = replies.items(text, ("description", "goal"), cut_off=True)
    found = []
    for item in listed:
        fields = (
            {"description": item.get("goal"), **item} if isinstance(item, dict) else {"description": item}
        )
        if fields.get("task_type") not in ("code", "research", "inspection"):
            fields["task_type"] = None
        try:
            task = from_data({key: fields.get(key) for key in (*_LEAF_FIELDS, *SIZES)}, Task, "subtask")
        except PolyrouteError:
            return []
        if not task.description:
            return []
        found.append(as_child(task, replace(domain, structured_output=False, subtask_file_count=None)))
    return found


def summing_up(domain: Task, results: str, gaps: Sequence[str]) -> str:
    missing = "\n".join(["Gaps, which your summary must name:", *gaps]) if gaps else ""
    parts = [for_task(domain), "Your subtasks gave:", results, missing, "Sum them up in prose."]
    return "\n\n".join(filter(None, parts))


def complaint(task: Task, text: str, *, splits: bool) -> str | None:
    if splits and asks_for_leaves(text):
        return None if leaves(text, task) else "it lists no usable subtasks"
    return "it is not JSON" if task.structured_output and replies.whole_json(text) is None else None

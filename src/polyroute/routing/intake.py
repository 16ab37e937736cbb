"""What is done with a task before it is routed: it is held to the limits, and measured."""

import os
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, MB
from polyroute.formats.folders import is_media, walk
from polyroute.routing.task import MAX_SUBTASKS, Task, as_child

_MOST_QUESTIONS = 50
_BYTES_PER_TOKEN = 4


def check(task: Task) -> None:
    """Refuse a task that is past the limits, or whose parts could not all run."""
    if task.subtasks and task.domains:
        raise PolyrouteError("the task has both subtasks and domains", hint="Give one of the two.")
    if max(len(task.parts), task.parallel_subtasks or 0, task.broad_domains or 0) > MAX_SUBTASKS:
        raise PolyrouteError(f"past the limit of {MAX_SUBTASKS} subtasks", hint="Split the run.")
    if any(part.max_tokens or part.max_cost for part in task.parts):
        raise PolyrouteError("a budget holds for the whole run", hint="Move it to the top of the task.")
    if any(part.parts or part.each_in for part in task.parts):
        raise PolyrouteError(
            "a subtask or domain has parts of its own",
            hint="List them all at the top. A domain's orchestrator asks for its own subtasks.",
        )
    if not all(path.strip() for each in (task, *task.parts) for path in each.paths):
        raise PolyrouteError("a path is empty", hint="Take it out, as it would mean the whole folder.")
    children = [as_child(part, task) for part in task.parts]
    for each in children or [task]:
        _check_questions(each, task)
    texts = (each.description + each.context for each in (task, *task.parts))
    if sum(len(text.encode("utf-8", "replace")) for text in texts) > DOCUMENT_LIMIT:
        raise PolyrouteError(
            f"the prompt is past the limit of {DOCUMENT_LIMIT // MB} MB", hint="Name files with --path."
        )


def _check_questions(task: Task, whole: Task) -> None:
    if not task.ask:
        return
    if len(task.ask) > _MOST_QUESTIONS or max(map(len, task.ask)) > 1000:
        raise PolyrouteError(
            f"ask is past the limit of {_MOST_QUESTIONS} questions of 1,000 characters", hint="Split the run."
        )
    if not all(map(str.strip, task.ask)) or len({*task.ask}) < len(task.ask):
        raise PolyrouteError("a question of ask is empty, or is given twice", hint="Take it out.")
    if any(re.search(r"\S\s*\n\s*\S|\? (?:\d+[.)]|[-•*])", each) for each in task.ask):
        raise PolyrouteError(
            "several questions are read as one", hint="Give each its own --ask, or in YAML its own `- `."
        )
    others = [
        name for name in ("schema", "check", "worktree", "write_allowed", "toolsets") if getattr(task, name)
    ]
    if whole.domains:
        others.append("domains")
    if others:
        raise PolyrouteError(
            f"ask only reads, and has its own form of answer, so {others[0]} cannot go with it",
            hint="Leave one of the two out.",
        )
    if len(task.paths) != 1:
        raise PolyrouteError(
            "ask needs one file for each child", hint="Give --each-in FOLDER, or --each FILE."
        )


def measured(task: Task, cwd: Path) -> Task:
    """Fill in the sizes that the task does not declare, from its paths and parts."""
    subtasks = tuple(measured(part, cwd) for part in task.subtasks)
    found: dict[str, Any] = {}
    if task.paths:
        files = {file for path in task.paths for file in _files(cwd, path)}
        size = sum(file.stat().st_size for file in files if not is_media(file))
        found.update(file_count=len(files), estimated_tokens=size // _BYTES_PER_TOKEN)
    if subtasks:
        found["parallel_subtasks"] = len(subtasks)
    if task.domains:
        found["broad_domains"] = len(task.domains)
    unset = {name: size for name, size in found.items() if getattr(task, name) is None}
    return replace(task, subtasks=subtasks, domains=tuple(measured(d, cwd) for d in task.domains), **unset)


def _files(cwd: Path, name: str) -> list[Path]:
    path = cwd / os.path.expanduser(name)
    if not path.exists():
        raise PolyrouteError(f"{name}: no such file or folder", hint=f"Paths start at {cwd}.")
    return list(walk(path)) if path.is_dir() else [path]

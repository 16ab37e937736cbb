"""A task: what to do, its size and nature, and what the caller chose."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, MB, is_media, walk
from polyroute.formats.schema import Cost, Count, JsonObject, Names, Positive, Seconds
from polyroute.settings import Candidate, TaskType

MAX_SUBTASKS = 500
_BYTES_PER_TOKEN = 4


class Task(Struct, frozen=True):
    shorthand: ClassVar[str] = "description"
    mistaken: ClassVar[dict[str, str]] = {
        **dict.fromkeys(["model", "provider"], "provider_preferences"),
        **dict.fromkeys(["goal", "prompt", "task"], "description"),
    }

    description: str = ""
    context: str = ""
    task_type: TaskType | None = None
    paths: tuple[str, ...] = ()
    subtasks: tuple[Task, ...] = ()
    domains: tuple[Task, ...] = ()
    each_in: str | None = None

    estimated_tokens: Count | None = None
    file_count: Count | None = None
    parallel_subtasks: Count | None = None
    broad_domains: Count | None = None
    subtask_estimated_tokens: Count | None = None
    subtask_file_count: Count | None = None

    shared_state_write: bool | None = None
    irreversible_action: bool | None = None
    """Left unset, these two are read from the description. A routed task has both settled."""
    single_tool_call: bool = False
    pure_reasoning: bool = False
    structured_output: bool = False
    code_review: bool = False
    clean_room: bool = False
    write_allowed: bool = False
    json_mode: bool = False

    agent: str | None = None
    model_role: Names = ()
    provider_preferences: tuple[Candidate, ...] = ()
    profile: str | None = None
    toolsets: Names | None = None
    timeout_seconds: Seconds | None = None
    project_rules: bool | None = None

    check: str | None = None
    worktree: bool = False
    schema: JsonObject | None = None
    escalate: str | None = None
    cache: bool = False
    max_tokens: Positive | None = None
    max_cost: Cost | None = None

    @property
    def parts(self) -> tuple[Task, ...]:
        return self.domains or self.subtasks

    @property
    def wants_json(self) -> bool:
        return self.structured_output or self.schema is not None

    @property
    def chooses_model(self) -> bool:
        return bool(self.agent or self.model_role or self.provider_preferences)


SIZES = {
    "estimated_tokens": "Tokens of material to work through.",
    "file_count": "Files to read.",
    "parallel_subtasks": "Independent subtasks.",
    "broad_domains": "Broad areas that each need their own summary.",
    "subtask_estimated_tokens": "Tokens in each subtask.",
    "subtask_file_count": "Files in each subtask.",
}
NATURES = {
    "shared_state_write": "It writes state that others rely on.",
    "irreversible_action": "It cannot be undone.",
    "single_tool_call": "It fits one or two tool calls.",
    "pure_reasoning": "It needs no tools.",
    "structured_output": "The answer must be JSON.",
    "code_review": "It is a review of code.",
    "clean_room": "It must start without the parent's context.",
    "write_allowed": "The long-context lane may write files.",
    "json_mode": "Show Codex's --json in the command template.",
}
FIELD_HELP = {
    "description": "What to do, complete in itself.",
    "context": "What the child needs to know; it sees nothing else.",
    "task_type": "Picks the specialist's tools; the default is inspection.",
    "paths": "Files or folders to work on; they give the size.",
    "subtasks": "Independent tasks to run side by side.",
    "domains": "One task for each broad area.",
    "each_in": "A folder: one subtask for each file in it.",
    **SIZES,
    **NATURES,
    "agent": "A named agent.",
    "model_role": "Model roles such as fast or coding, best first.",
    "provider_preferences": "Exact models, best first.",
    "profile": "Capability profile: restricted, friendly, privileged or your own.",
    "toolsets": "Toolset or tool names; the profile still limits them.",
    "timeout_seconds": "Each child's deadline.",
    "project_rules": "Give the child the project's rule files, such as AGENTS.md; on by default.",
    "check": "The name of a check that `route` lists. It must pass after the child, which may mend once.",
    "worktree": "Each child works in a git worktree of its own; `polyroute runs apply` merges them.",
    "schema": "A JSON Schema that each answer must fit.",
    "escalate": "A model role that does again what still fails its check or schema.",
    "cache": "Reuse earlier answers for the same task, model and files.",
    "max_tokens": "A budget for the whole run.",
    "max_cost": "A budget for the whole run, in dollars.",
}
_MODEL_CHOICE = ("agent", "model_role", "provider_preferences")
PARTS = ("subtasks", "domains")
RULE_A = ("shared_state_write", "irreversible_action")
_INHERITED: tuple[str, ...] = ("task_type", "profile", "toolsets", "timeout_seconds", "project_rules")
_INHERITED += ("each_in", "check", "schema", "escalate")
_INHERITED_FLAGS: tuple[str, ...] = (
    "structured_output",
    "code_review",
    "clean_room",
    "write_allowed",
    "json_mode",
)
_INHERITED_FLAGS += ("worktree", "cache")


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
    texts = (each.description + each.context for each in (task, *task.parts))
    if sum(len(text.encode("utf-8", "replace")) for text in texts) > DOCUMENT_LIMIT:
        raise PolyrouteError(
            f"the prompt is past the limit of {DOCUMENT_LIMIT // MB} MB", hint="Name files with --path."
        )


def with_each_file(task: Task, cwd: Path, apart_from: Path | None = None) -> Task:
    """A subtask for each file of `each_in`. `apart_from` is the run's own output."""
    if task.each_in is None:
        return task
    folder = cwd / Path(task.each_in).expanduser()
    if not folder.is_dir():
        raise PolyrouteError(
            f"{task.each_in}: no such folder", hint=f"Paths start at {cwd}. --each takes files."
        )
    found = islice((file for file in walk(folder) if file.resolve() != apart_from), MAX_SUBTASKS + 1)
    parts = [Task(paths=(Path(task.each_in, file.relative_to(folder)).as_posix(),)) for file in found]
    if not parts:
        raise PolyrouteError(f"{task.each_in}: holds no files", hint="Hidden files are passed over.")
    return replace(task, subtasks=(*task.subtasks, *parts))


def as_code_change(task: Task) -> Task:
    """A task with a check or a worktree is there to change code, and so are its parts."""
    if task.parts:
        task = replace(task, **{name: tuple(map(as_code_change, getattr(task, name))) for name in PARTS})
    return replace(task, task_type="code", write_allowed=True) if task.check or task.worktree else task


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
    path = cwd / Path(name).expanduser()
    if not path.exists():
        raise PolyrouteError(f"{name}: no such file or folder", hint=f"Paths start at {cwd}.")
    return list(walk(path)) if path.is_dir() else [path]


def as_child(part: Task, whole: Task) -> Task:
    """A subtask or domain with what it takes over from the whole task."""
    taken = {name: getattr(whole, name) for name in _INHERITED if getattr(part, name) is None}
    taken |= {name: True for name in _INHERITED_FLAGS if getattr(whole, name)}
    if not part.chooses_model:
        taken |= {name: getattr(whole, name) for name in _MODEL_CHOICE}
    if part.estimated_tokens is None:
        taken["estimated_tokens"] = whole.subtask_estimated_tokens
    if part.file_count is None:
        taken["file_count"] = whole.subtask_file_count
    wider = f"This is one part of: {whole.description}" if part.description and whole.description else ""
    shared = f"The whole task also names: {', '.join(whole.paths)}" if part.paths and whole.paths else ""
    context = "\n\n".join(filter(None, [wider, shared, whole.context, part.context]))
    description, paths = part.description or whole.description, part.paths or whole.paths
    return as_code_change(replace(part, description=description, context=context, paths=paths, **taken))

"""A task: what to do, its size and nature, and what the caller chose."""

from typing import Annotated, Any, ClassVar

from msgspec import Struct
from msgspec.structs import replace

from polyroute.formats.schema import Cost, Count, JsonObject, Names, Positive, Seconds, fields_of, notes_of
from polyroute.routing.fields import About, Setter
from polyroute.settings import Candidate, TaskType

MAX_SUBTASKS = 500
Flag = bool | None
"""Yes, no, or not said; so that a subtask can say no where its whole says yes."""


class Task(Struct, frozen=True):
    shorthand: ClassVar[str] = "description"
    one_a_line: ClassVar[bool] = True
    mistaken: ClassVar[dict[str, str]] = {
        **dict.fromkeys(["model", "provider"], "provider_preferences"),
        **dict.fromkeys(["goal", "prompt", "task"], "description"),
    }

    description: Annotated[
        str,
        About(
            "What", "What to do, complete in itself.", set_by=["client", "orchestrator", "part"], value="TEXT"
        ),
    ] = ""
    context: Annotated[
        str,
        About(
            "What",
            "What the child needs to know; it sees nothing else.",
            set_by=["client", "orchestrator", "part"],
            value="TEXT",
        ),
    ] = ""
    task_type: Annotated[
        TaskType | None,
        About(
            "What",
            "Picks the tools: code, research or inspection (the default).",
            inherited=True,
            set_by=["plan", "orchestrator"],
            value="TYPE",
        ),
    ] = None
    paths: Annotated[
        tuple[str, ...],
        About(
            "What",
            "Files or folders to work on; they give the size.",
            set_by=["client", "plan", "orchestrator", "part"],
            value="PATH",
        ),
    ] = ()
    subtasks: Annotated[
        tuple["Task", ...], About("What", "Independent tasks to run side by side.", set_by=["client", "plan"])
    ] = ()
    domains: Annotated[
        tuple["Task", ...], About("What", "One task for each broad area.", set_by=["plan"])
    ] = ()
    each_in: Annotated[
        str | None,
        About(
            "Batch",
            "A folder: one subtask for each file in it.",
            inherited=True,
            set_by=["client"],
            value="FOLDER",
        ),
    ] = None
    ask: Annotated[
        tuple[str, ...] | None,
        About(
            "Batch",
            "Questions for each file; code checks each answer's quote and figures.",
            inherited=True,
            set_by=["client"],
            value="QUESTION",
        ),
    ] = None

    estimated_tokens: Annotated[
        Count | None, About("Size", "Tokens of material to work through.", set_by=["plan", "orchestrator"])
    ] = None
    file_count: Annotated[Count | None, About("Size", "Files to read.", set_by=["plan", "orchestrator"])] = (
        None
    )
    parallel_subtasks: Annotated[Count | None, About("Size", "Independent subtasks.")] = None
    broad_domains: Annotated[Count | None, About("Size", "Broad areas that each need their own summary.")] = (
        None
    )
    subtask_estimated_tokens: Annotated[Count | None, About("Size", "Tokens in each subtask.")] = None
    subtask_file_count: Annotated[Count | None, About("Size", "Files in each subtask.")] = None

    shared_state_write: Annotated[
        Flag, About("Nature", "It writes state that others rely on.", set_by=["plan"])
    ] = None
    irreversible_action: Annotated[Flag, About("Nature", "It cannot be undone.", set_by=["plan"])] = None
    single_tool_call: Annotated[Flag, About("Nature", "It fits one or two tool calls.", set_by=["plan"])] = (
        None
    )
    pure_reasoning: Annotated[Flag, About("Nature", "It needs no tools.", set_by=["plan"])] = None
    structured_output: Annotated[
        Flag, About("Nature", "The answer must be JSON.", inherited=True, set_by=["plan"])
    ] = None
    code_review: Annotated[
        Flag, About("Nature", "It is a review of code.", inherited=True, set_by=["plan"])
    ] = None
    clean_room: Annotated[
        Flag, About("Nature", "It must start without the parent's context.", inherited=True)
    ] = None
    write_allowed: Annotated[
        Flag,
        About("Nature", "It may change files; by default, if it is told to change some.", inherited=True),
    ] = None
    json_mode: Annotated[
        Flag, About("Nature", "Show Codex's --json in the command template.", inherited=True)
    ] = None

    agent: Annotated[
        str | None,
        About("Choice", "A named polyroute agent.", inherited=True, set_by=["session"], value="NAME"),
    ] = None
    model_role: Annotated[
        Names,
        About(
            "Choice",
            "Model roles such as fast, coding or reasoning, best first.",
            inherited=True,
            set_by=["client", "orchestrator", "session", "part"],
            value="ROLE",
        ),
    ] = ()
    provider_preferences: Annotated[
        tuple[Candidate, ...],
        About(
            "Choice",
            "Exact models, best first; only if the user named one.",
            inherited=True,
            set_by=["session"],
        ),
    ] = ()
    profile: Annotated[
        str | None,
        About(
            "Choice",
            "Its tools, unless toolsets names fewer: restricted, friendly, privileged or the user's own.",
            inherited=True,
            set_by=["client", "orchestrator", "session", "part"],
            value="NAME",
        ),
    ] = None
    toolsets: Annotated[
        Names | None,
        About(
            "Choice",
            "Narrows the child's tools, such as file, terminal, web.",
            inherited=True,
            set_by=["orchestrator", "session"],
            value="NAMES",
        ),
    ] = None
    timeout_seconds: Annotated[
        Seconds | None, About("Choice", "Each child's deadline, in seconds.", inherited=True)
    ] = None
    project_rules: Annotated[
        Flag,
        About(
            "Choice",
            "Give the child the project's rule files, such as AGENTS.md; on by default.",
            inherited=True,
        ),
    ] = None

    check: Annotated[
        str | None,
        About(
            "Proof",
            "A command that must then pass, or the name of one of the user's checks.",
            inherited=True,
            set_by=["client", "orchestrator", "session"],
            value="COMMAND",
        ),
    ] = None
    protect: Annotated[
        Names | None,
        About(
            "Proof",
            "Files that the check must also pass with unchanged; by default, tests and their configs.",
            inherited=True,
            set_by=["session"],
            value="PATTERNS",
        ),
    ] = None
    review: Annotated[
        str | None,
        About(
            "Proof",
            "A model role that must approve the work.",
            inherited=True,
            set_by=["session"],
            value="ROLE",
        ),
    ] = None
    worktree: Annotated[
        Flag,
        About(
            "Proof",
            "Work in a git worktree; the user's files change only when that is applied.",
            inherited=True,
            set_by=["client", "session"],
        ),
    ] = None
    schema: Annotated[
        JsonObject | None,
        About(
            "Batch",
            "A JSON Schema that each answer must fit.",
            inherited=True,
            set_by=["client", "session"],
            value="FILE",
        ),
    ] = None
    escalate: Annotated[
        str | None,
        About(
            "Proof",
            "A model role that redoes what fails, is blocked or is rejected.",
            inherited=True,
            set_by=["session"],
            value="ROLE",
        ),
    ] = None

    cache: Annotated[
        Flag, About("Cost", "Reuse earlier answers for the same task, model and files.", inherited=True)
    ] = None
    max_tokens: Annotated[Positive | None, About("Cost", "A budget for the whole run, in tokens.")] = None
    max_cost: Annotated[
        Cost | None, About("Cost", "A budget for the whole run, in dollars.", value="DOLLARS")
    ] = None

    @property
    def parts(self) -> tuple["Task", ...]:
        return self.domains or self.subtasks

    @property
    def checks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.check for each in (self, *self.parts) if each.check))

    @property
    def only_asks(self) -> bool:
        return all(self.ask if each.ask is None else each.ask for each in self.parts or [self])

    @property
    def wants_json(self) -> bool:
        return bool(self.structured_output) or self.schema is not None

    @property
    def chooses_model(self) -> bool:
        return bool(self.agent or self.model_role or self.provider_preferences)


FIELDS = notes_of(Task, About)
FLAGS = tuple(name for name, field in fields_of(Task).items() if field.type == Flag)
SIZES = tuple(name for name, about in FIELDS.items() if about.group == "Size")
NATURES = tuple(name for name, about in FIELDS.items() if about.group == "Nature")
PARTS = ("subtasks", "domains")
RULE_A = ("shared_state_write", "irreversible_action")
"""Left unset, these two are read from the description. A routed task has both settled."""
_MODEL_CHOICE = ("agent", "model_role", "provider_preferences")


def offered_to(setter: Setter) -> list[str]:
    return [name for name, about in FIELDS.items() if setter in about.set_by]


def as_code_change(task: Task) -> Task:
    """A task with a check or a worktree is there to change code, and so are its parts."""
    may_write = task.write_allowed is not False
    if task.parts and may_write:
        task = replace(task, **{name: tuple(map(as_code_change, getattr(task, name))) for name in PARTS})
    all_apart = task.worktree and not any(part.worktree is False for part in task.parts)
    return replace(task, task_type="code", write_allowed=may_write) if task.check or all_apart else task


def with_settled_flags(task: Task, whole: Task | None = None) -> Task:
    """As `route` shows it: each flag is true or false, and in a part it is what will hold there."""
    taken = _taken_over(task, whole) if whole else {}
    flags = {name: bool(taken.get(name, getattr(task, name))) for name in FLAGS if name != "project_rules"}
    parts = {name: tuple(with_settled_flags(part, task) for part in getattr(task, name)) for name in PARTS}
    return replace(task, **flags, **parts)


def _taken_over(part: Task, whole: Task) -> dict[str, Any]:
    """A part that makes any choice of model takes over none."""

    def is_open(name: str) -> bool:
        return not part.chooses_model if name in _MODEL_CHOICE else getattr(part, name) is None

    return {name: getattr(whole, name) for name, about in FIELDS.items() if about.inherited and is_open(name)}


def as_child(part: Task, whole: Task) -> Task:
    """A subtask or domain with what it takes over from the whole task."""
    taken = _taken_over(part, whole)
    if part.estimated_tokens is None:
        taken["estimated_tokens"] = whole.subtask_estimated_tokens
    if part.file_count is None:
        taken["file_count"] = whole.subtask_file_count
    wider = f"This is one part of: {whole.description}" if part.description and whole.description else ""
    shared = f"The whole task also names: {', '.join(whole.paths)}" if part.paths and whole.paths else ""
    context = "\n\n".join(filter(None, [wider, shared, whole.context, part.context]))
    description, paths = part.description or whole.description, part.paths or whole.paths
    return as_code_change(replace(part, description=description, context=context, paths=paths, **taken))

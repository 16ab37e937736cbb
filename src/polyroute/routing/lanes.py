"""The rules that pick a lane, and what each lane is."""

from typing import Literal

from msgspec import Struct

from polyroute.routing.task import Task
from polyroute.settings import Thresholds

LaneKind = Literal["parent", "specialist", "long_context", "orchestrator", "fanout"]


class Traits(Struct, frozen=True):
    role: Literal["parent", "leaf", "orchestrator", "standalone_process"]
    agent: str | None
    recovery: str


LANES: dict[LaneKind, Traits] = {
    "parent": Traits("parent", None, "none"),
    "specialist": Traits("leaf", "specialist", "On a timeout, retry once, then report partial."),
    "long_context": Traits(
        "standalone_process",
        "long-context",
        "If the sandbox fails, retry in the other one, never wider than the task and profile allow.",
    ),
    "orchestrator": Traits(
        "orchestrator", "domain-orchestrator", "Leaf by leaf: retry a timeout once, then report partial."
    ),
    "fanout": Traits("leaf", None, "Each child recovers alone; one failure never loses its siblings."),
}
SPECIALIST_TOOLSETS = {"code": ("file", "terminal"), "research": ("file", "web"), "inspection": ("file",)}


class LaneChoice(Struct, frozen=True):
    rule: str
    lane: LaneKind
    reasons: tuple[str, ...]


_ASKED = LaneChoice("C", "specialist", ("questions for one file, which polyroute reads for it",))


def pick(task: Task, limits: Thresholds) -> LaneChoice:
    """The first rule that matches. F and E come before D, so that split work keeps its shape."""
    tokens = task.estimated_tokens or 0
    if task.only_asks and task.parts:
        return LaneChoice("E", "fanout", (f"questions for {len(task.parts)} files",))
    if task.only_asks:
        return _ASKED
    if kept := _kept_by_parent(task):
        return kept
    small = task.single_tool_call or (task.pure_reasoning and tokens <= limits.reasoning_max_tokens)
    small = small and not (task.check or task.worktree or task.each_in)  # those are what a child is for
    if small and not task.chooses_model:
        why = "it fits one or two tool calls" if task.single_tool_call else "it is short, pure reasoning"
        return LaneChoice("B", "parent", (why,))
    overridden = ("the caller's model, role or agent overrides rule B",) if small else ()
    if (task.broad_domains or 0) >= limits.orchestrator_min_domains:
        return LaneChoice("F", "orchestrator", (f"{task.broad_domains} broad domains", *overridden))
    if (task.parallel_subtasks or 0) >= limits.fanout_min_subtasks:
        return LaneChoice("E", "fanout", (f"{task.parallel_subtasks} independent subtasks", *overridden))
    if large := _too_large(task, limits):
        return LaneChoice("D", "long_context", (*large, *overridden))
    if tokens <= limits.specialist_max_tokens:
        why = f"bounded work of up to {limits.specialist_max_tokens:,} tokens"
        return LaneChoice("C", "specialist", (why, *overridden))
    why = f"{tokens:,} tokens: too many for a specialist, too few for the long-context lane"
    if task.chooses_model:
        return LaneChoice("fallback", "specialist", (why, "the caller's model, role or agent overrides that"))
    return LaneChoice("fallback", "parent", (why,))


def pick_for_leaf(task: Task, limits: Thresholds) -> LaneChoice:
    if task.ask:
        return _ASKED
    if kept := _kept_by_parent(task):
        return kept
    if large := _too_large(task, limits):
        return LaneChoice("D", "long_context", large)
    return LaneChoice("C", "specialist", ("one bounded subtask",))


def pick_for_domain(task: Task) -> LaneChoice:
    return _kept_by_parent(task) or LaneChoice("F", "orchestrator", ("one broad domain",))


def _kept_by_parent(task: Task) -> LaneChoice | None:
    facts = {
        "it writes shared state": task.shared_state_write,
        "it is irreversible": task.irreversible_action,
    }
    reasons = tuple(reason for reason, holds in facts.items() if holds)
    return LaneChoice("A", "parent", reasons) if reasons else None


def _too_large(task: Task, limits: Thresholds) -> tuple[str, ...]:
    files, tokens = task.file_count or 0, task.estimated_tokens or 0
    facts = {
        f"{files:,} files": files >= limits.long_context_min_files,
        f"{tokens:,} tokens": tokens > limits.long_context_over_tokens,
        "it needs a clean room": task.clean_room,
    }
    return tuple(reason for reason, holds in facts.items() if holds)

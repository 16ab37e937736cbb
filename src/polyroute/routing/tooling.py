"""The toolsets that a lane asks for, and the command that shows them."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.formats.resources import default_document
from polyroute.routing import lanes
from polyroute.routing.decision import ROUTING_SKILL, Decision
from polyroute.routing.lanes import LaneKind
from polyroute.routing.profiles import WRITING_TOOLS, intersect
from polyroute.routing.task import Task
from polyroute.settings import Candidate, DelegationSettings, Profile


def toolsets_for(
    task: Task, kind: LaneKind, runtime: str, profile: Profile, *, named: bool
) -> tuple[str, ...]:
    if task.ask:
        return ()
    if task.toolsets is not None:
        return task.toolsets
    if named or kind == "parent":
        return profile.toolsets
    if task.pure_reasoning and not task.paths:
        return ()
    if kind == "orchestrator":
        return ("file", "terminal", "web")  # what any of its leaves may need
    if kind == "long_context" and not (task.write_allowed and task.task_type == "code"):
        return ("file",) if task.write_allowed or runtime == "codex" else ("read_file", "search_files")
    return lanes.SPECIALIST_TOOLSETS[task.task_type or ("code" if task.code_review else "inspection")]


def _tools(names: Sequence[str]) -> set[str]:
    known = default_document("toolsets").data
    return {tool for name in names for tool in known.get(name, ["*" if name == "all" else name])}


def can_write(toolsets: Sequence[str]) -> bool:
    """A toolset that only the runtime knows may."""
    return not _tools(toolsets) <= _tools(default_document("toolsets").data) - WRITING_TOOLS


def capped(decision: Decision, settings: DelegationSettings) -> Decision:
    """What an MCP caller's child would really get, as far as that is known without starting a runtime."""
    cap = settings.profiles[settings.mcp_max_profile].toolsets
    kept: list[str] = []
    wanted = cap if "all" in decision.toolsets else decision.toolsets
    for name in wanted:
        allowed = intersect(_tools([name]), _tools(cap))
        kept += [name] if allowed == _tools([name]) else sorted(allowed - _tools(kept))
    children = tuple(capped(child, settings) for child in decision.children)
    cut = [name for name in decision.toolsets if name not in kept]
    if not cut or decision.kind == "parent":
        return replace(decision, children=children)
    why = f"delegation.mcp_max_profile is '{settings.mcp_max_profile}', which cuts down: {', '.join(cut)}"
    return replace(
        decision,
        toolsets=tuple(kept),
        may_change=decision.may_change and can_write(kept),
        command=decision.command and re.sub(r"-t \S+", lambda _: _toolsets_flag(kept), decision.command),
        children=children,
        warnings=(*decision.warnings, why),
    )


def command_for(
    task: Task, kind: LaneKind, runtime: str, chosen: Candidate, toolsets: tuple[str, ...], writes: bool
) -> str | None:
    """What a person would type for about the same child. It is for reading, and is never run."""
    if kind == "parent":
        return None
    if runtime == "hermes":
        provider = f" --provider {chosen.provider}" if chosen.provider else ""
        model = f" --model {chosen.model}" if chosen.model else ""
        scope = f"-s {ROUTING_SKILL}" if kind == "orchestrator" else _toolsets_flag(toolsets)
        return f"hermes chat{provider}{model} {scope} -Q -q '<prompt>'"
    if runtime == "codex":
        sandbox = "workspace-write" if writes else "read-only"
        json = " --json" if task.json_mode else ""
        model = f" -m {chosen.model}" if chosen.model else ""
        return f"codex exec --skip-git-repo-check --sandbox {sandbox} --ephemeral{json}{model} '<prompt>'"
    model = f" -m {chosen}" if chosen.model else ""
    return f"{runtime} run{model} '<prompt>'"


def _toolsets_flag(toolsets: Sequence[str]) -> str:
    """To Hermes, no toolset would mean all. `context_engine` is one that is empty."""
    return f"-t {','.join(toolsets) or 'context_engine'}"

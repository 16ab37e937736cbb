"""Turns a task into a decision. Every front end gets its lane and model from here."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from polyroute.errors import PolyrouteError, suggest
from polyroute.routing import cues, lanes, roles
from polyroute.routing.agents import Agent, Agents
from polyroute.routing.lanes import LANES, LaneKind, Ruling
from polyroute.routing.models import Catalog, resolve
from polyroute.routing.roles import Choice, ModelSource, RoleTable
from polyroute.routing.task import Task, as_child, check, measured
from polyroute.settings import Candidate, Lane, Profile, Settings
from polyroute.settings.config import DEFAULT_PROFILE

ROUTING_SKILL = "delegation-routing-v2"


class Decision(Struct, frozen=True, kw_only=True):
    lane: str
    kind: LaneKind
    """The lane under its default name, whatever the preset calls it."""
    rule: str
    reasons: tuple[str, ...]
    runtime: str
    role: str
    agent: str | None
    model: str | None
    provider: str | None
    model_source: ModelSource
    candidates: tuple[Candidate, ...]
    profile: str
    toolsets: tuple[str, ...]
    command: str | None
    timeout_seconds: float
    failure_recovery: str
    max_concurrent_children: int
    max_spawn_depth: int
    parallel_subtasks: int | None = None
    child_lane: str | None = None
    children: tuple[Decision, ...] = ()
    inferred: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


class Routed(Struct, frozen=True):
    task: Task
    decision: Decision


class Router(Struct, frozen=True):
    settings: Settings
    roles: RoleTable
    agents: Agents
    catalog: Callable[[str], Catalog]
    """The providers of a runtime, by its name."""
    installed: Callable[[str], bool]
    cwd: Path
    runtime: str | None = None
    """The runtime that the caller insists on."""

    def route(self, task: Task, *, infer: bool = True) -> Routed:
        check(task)
        task, inferred = cues.with_cues(task, self.settings.cues) if infer else (task, {})
        return self.decide(measured(task, self.cwd), inferred)

    def decide(self, task: Task, inferred: dict[str, Any]) -> Routed:
        """For a task that has been measured. Reads none of its files, which may be gone by a resume."""
        if len(task.parts) == 1 and max(task.parallel_subtasks or 0, task.broad_domains or 0) < 2:
            only = task.parts[0]
            whole = {name: getattr(task, name) or getattr(only, name) for name in _WHOLE_TASK_FIELDS}
            task = replace(as_child(only, task), **whole)
        verdict = lanes.pick(task, self.settings.thresholds)
        decision = self._decide(task, verdict)
        if verdict.lane == "orchestrator":
            domains = [as_child(domain, task) for domain in task.domains]
            children = tuple(self._decide(each, lanes.pick_for_domain(each)) for each in domains)
            decision = replace(decision, children=children)
        elif verdict.lane == "fanout":
            decision = self._fan_out(task, decision)
        return Routed(task, replace(decision, inferred=inferred))

    def leaf(self, task: Task) -> Decision:
        return self._decide(task, lanes.pick_for_leaf(task, self.settings.thresholds))

    def profile(self, name: str) -> Profile:
        profiles = self.settings.delegation.profiles
        if name not in profiles:
            raise PolyrouteError(f"unknown profile '{name}'", hint=suggest(name, profiles))
        return profiles[name]

    def _fan_out(self, task: Task, decision: Decision) -> Decision:
        router = self._for_fanout()
        if task.subtasks:
            children = tuple(router.leaf(as_child(part, task)) for part in task.subtasks)
        else:
            children = (router.leaf(as_child(Task(), task)),) * (task.parallel_subtasks or 0)
        weights = ["parent", "specialist", "long_context"]
        heaviest = max(children, key=lambda child: weights.index(child.kind))
        return replace(
            decision,
            **{name: getattr(heaviest, name) for name in _SHOWN_FOR_FANOUT},
            parallel_subtasks=len(children),
            child_lane=heaviest.lane,
            children=children,
            warnings=tuple(dict.fromkeys(warning for child in children for warning in child.warnings)),
        )

    def _for_fanout(self) -> Router:
        """What the settings name for the fan-out lane goes for its specialists."""
        given = self.settings.lanes
        lane = given.specialist
        if given.fanout.model or given.fanout.provider or given.fanout.runtime != Lane().runtime:
            lane = replace(given.fanout, name=lane.name)
        return replace(self, settings=replace(self.settings, lanes=replace(given, specialist=lane)))

    def _decide(self, task: Task, verdict: Ruling) -> Decision:
        kind, delegation = verdict.lane, self.settings.delegation
        lane: Lane = getattr(self.settings.lanes, kind)
        warnings = []
        if verdict.rule == "A" and task.chooses_model:
            warnings.append("rule A keeps this with the parent, so the chosen model, role or agent is unused")
            task = replace(task, agent=None, model_role=(), provider_preferences=())
        name = task.agent or LANES[kind].agent
        agent = self.agents.get(name) if name else Agent()
        profile = task.profile or agent.profile or delegation.default_profile or DEFAULT_PROFILE
        runtime, reasons = self._runtime(task, lane, agent, self.profile(profile))
        if not self.installed(runtime) and runtime != "hermes" and not self.runtime:
            absent = f"{runtime} is not installed, so a Hermes child does the work"
            warnings.append(absent)
            if not self.settings.route_as_if_installed:
                runtime, reasons = "hermes", (absent,)
        choice = self._choose(task, lane, agent, runtime)
        toolsets = _toolsets(
            task, kind, runtime, self.profile(profile), named=bool(task.profile or agent.profile)
        )
        chosen = choice.candidates[0]
        return Decision(
            lane=lane.name or kind,
            kind=kind,
            rule=verdict.rule,
            reasons=(*verdict.reasons, *reasons),
            runtime=runtime,
            role=LANES[kind].role,
            agent=name,
            model=chosen.model,
            provider=chosen.provider,
            model_source=choice.source,
            candidates=choice.candidates,
            profile=profile,
            toolsets=toolsets,
            command=_command(task, kind, runtime, chosen, toolsets, self.profile(profile)),
            timeout_seconds=task.timeout_seconds or delegation.timeout_seconds,
            failure_recovery=LANES[kind].recovery,
            max_concurrent_children=delegation.max_concurrent_children,
            max_spawn_depth=delegation.max_spawn_depth,
            warnings=(*warnings, *choice.warnings),
        )

    def _runtime(self, task: Task, lane: Lane, agent: Agent, profile: Profile) -> tuple[str, tuple[str, ...]]:
        """The lane's runtime, unless only Hermes can honour what the caller chose."""
        if self.runtime or lane.runtime == "hermes":
            return self.runtime or "hermes", ()
        if profile.terminal.is_box:
            return "hermes", (f"{lane.runtime} has no {profile.terminal.backend} backend, so Hermes runs it",)
        if task.chooses_model:
            wanted = roles.choose(task, agent, self.roles, self.catalog("hermes"))
            pins = task.provider_preferences if wanted.source == "caller_preferences" else wanted.candidates
            usable = isinstance(resolve(pins[0], self.catalog(lane.runtime)), Candidate)
            if wanted.source != "parent" and not usable:
                return "hermes", (f"{lane.runtime} cannot run {wanted.candidates[0]}, so Hermes runs it",)
        return lane.runtime, ()

    def _choose(self, task: Task, lane: Lane, agent: Agent, runtime: str) -> Choice:
        catalog = self.catalog(runtime)
        if runtime == "hermes" and (parents := self.settings.lanes.parent.provider):
            pins = (
                pin if pin.provider or catalog.alias(pin.model) else replace(pin, provider=parents)
                for pin in task.provider_preferences
            )
            task = replace(task, provider_preferences=tuple(pins))
        if not task.agent and runtime != "hermes":
            agent = replace(agent, model_role=())  # the matrix's defaults are for Hermes children
        if not (task.agent and (agent.model_role or agent.provider_preferences)):
            pin = resolve(Candidate(lane.model, lane.provider), catalog)
            if runtime == lane.runtime or isinstance(pin, Candidate):
                agent = agent.pinned_to(lane.model, lane.provider)
            elif lane.model:
                choice = roles.choose(task, agent, self.roles, catalog)
                note = f"the lane's model {lane.model} is for {lane.runtime}, and is unused on {runtime}"
                return replace(choice, warnings=(*choice.warnings, note))
        return roles.choose(task, agent, self.roles, catalog)


_WHOLE_TASK_FIELDS = (
    "estimated_tokens",
    "file_count",
    "shared_state_write",
    "irreversible_action",
    "single_tool_call",
    "pure_reasoning",
)
_SHOWN_FOR_FANOUT = ("runtime", "model", "provider", "model_source", "candidates", "toolsets", "command")


def _toolsets(task: Task, kind: LaneKind, runtime: str, profile: Profile, *, named: bool) -> tuple[str, ...]:
    if task.toolsets is not None:
        return task.toolsets
    if named or kind == "parent":
        return profile.toolsets
    if task.pure_reasoning and not task.paths:
        return ()
    if kind == "orchestrator":
        return ("file", "terminal", "web")  # what any of its leaves may need
    if kind == "long_context":
        return ("file",) if task.write_allowed or runtime == "codex" else ("read_file", "search_files")
    return lanes.SPECIALIST_TOOLSETS[task.task_type or ("code" if task.code_review else "inspection")]


def _command(
    task: Task, kind: LaneKind, runtime: str, chosen: Candidate, toolsets: tuple[str, ...], profile: Profile
) -> str | None:
    """What a person would type for about the same child. It is for reading, and is never run."""
    if kind == "parent":
        return None
    if runtime == "codex":
        writes = task.write_allowed and {"file", "terminal", "write_file", "patch", "all"} & {
            *profile.toolsets
        }
        words = ["codex exec --skip-git-repo-check --sandbox", "workspace-write" if writes else "read-only"]
        words += [
            "--ephemeral",
            "--json" if task.json_mode else "",
            f"-m {chosen.model}" if chosen.model else "",
        ]
    elif runtime == "hermes":
        words = ["hermes chat", f"--provider {chosen.provider}" if chosen.provider else ""]
        words += [f"--model {chosen.model}" if chosen.model else ""]
        scope = f"-t {','.join(toolsets) or 'context_engine'}"
        words += [f"-s {ROUTING_SKILL}" if kind == "orchestrator" else scope, "-Q -q"]
    else:
        words = [f"{runtime} run", f"-m {chosen}" if chosen.model else ""]
    return " ".join([*filter(None, words), "'<prompt>'"])

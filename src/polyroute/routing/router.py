"""Turns a task into a decision. Every front end gets its lane and model from here."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError, suggest
from polyroute.routing import cues, lanes, roles, tooling
from polyroute.routing.agents import Agent, Agents
from polyroute.routing.decision import Decision, Routed
from polyroute.routing.intake import check, measured
from polyroute.routing.lanes import LANES, LaneChoice
from polyroute.routing.models import Catalog, resolve, with_provider
from polyroute.routing.roles import Choice, RoleTable
from polyroute.routing.task import FIELDS, Task, as_child, as_code_change
from polyroute.settings import Candidate, Lane, Profile, Settings
from polyroute.settings.config import DEFAULT_PROFILE

_WHOLE_TASK_FIELDS = [
    name
    for name, about in FIELDS.items()
    if about.group in ("Size", "Nature", "Cost") and not about.inherited
]
_SHOWN_FOR_FANOUT = ("runtime", "model", "provider", "model_source", "candidates", "toolsets", "command")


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
    shares_tools: bool = False
    """See `Caller.shares_tools`."""

    def route(self, task: Task, *, reading: cues.Reach = "all") -> Routed:
        """`reading` says how much is inferred from the description."""
        check(task)
        task, inferred = cues.with_cues(as_code_change(task), self.settings.cues, reading)
        routed = self.decide(measured(task, self.cwd), inferred)
        return replace(routed, agents=self.agents.own(), checks=self.settings.checks)

    def decide(self, task: Task, inferred: dict[str, Any]) -> Routed:
        """For a task that has been measured. Reads none of its files, which may be gone by a resume."""
        task = cues.with_orders(task, self.settings.cues)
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

    def again(self, task: Task, decision: Decision) -> Decision:
        """The same lane, for the task with another model."""
        return self._decide(task, LaneChoice(decision.rule, decision.kind, decision.reasons))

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
            may_change=any(child.may_change for child in children),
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

    def _decide(self, task: Task, verdict: LaneChoice) -> Decision:
        kind, delegation = verdict.lane, self.settings.delegation
        lane: Lane = getattr(self.settings.lanes, kind)
        warnings = []
        if verdict.rule == "A" and task.chooses_model:
            warnings.append("rule A keeps this with the parent, so the chosen model, role or agent is unused")
            task = replace(task, agent=None, model_role=(), provider_preferences=())
        name = task.agent or LANES[kind].agent
        agent = self.agents.get(name) if name else Agent()
        if self._is_for_coding_role(task, lane, agent):
            agent = replace(agent, model_role=("coding", *agent.model_role))
        profile = task.profile or agent.profile or delegation.default_profile or DEFAULT_PROFILE
        allowed = self.profile(profile)
        runtime, reasons = self._runtime(task, lane, agent, allowed)
        if not self.installed(runtime) and runtime != "hermes" and not self.runtime:
            absent = f"{runtime} is not installed, so a Hermes child does the work"
            warnings.append(absent)
            if not self.settings.route_as_if_installed:
                runtime, reasons = "hermes", (absent,)
        choice = self._choose(task, lane, agent, runtime)
        named = bool(task.profile or agent.profile or self.shares_tools)
        toolsets = tooling.toolsets_for(task, kind, runtime, allowed, named=named)
        by_choice = named or task.toolsets is not None
        is_ordered = by_choice if task.write_allowed is None else task.write_allowed
        may_change = is_ordered and tooling.can_write(toolsets) and tooling.can_write(allowed.toolsets)
        is_open = task.task_type == "code" and task.write_allowed is None and not task.code_review
        if kind == "long_context" and is_open and not may_change:
            warnings.append("this lane only reads; to let it change code, add --write-allowed")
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
            may_change=may_change,
            command=tooling.command_for(task, kind, runtime, chosen, toolsets, may_change),
            timeout_seconds=task.timeout_seconds or delegation.timeout_seconds,
            failure_recovery=LANES[kind].recovery,
            max_concurrent_children=delegation.max_concurrent_children,
            max_spawn_depth=delegation.max_spawn_depth,
            warnings=(*warnings, *choice.warnings),
        )

    def _is_for_coding_role(self, task: Task, lane: Lane, agent: Agent) -> bool:
        """Work on code goes to the user's `coding` role, unless anything more particular was chosen."""
        if task.task_type != "code" or task.chooses_model or lane.model or lane.provider:
            return False
        candidates = self.roles.candidates.get("coding", ())
        return agent.model_role == ("general",) and any(self._can_run("hermes", each) for each in candidates)

    def _can_run(self, runtime: str, model: Candidate) -> bool:
        return isinstance(resolve(model, self.catalog(runtime)), Candidate)

    def _runtime(self, task: Task, lane: Lane, agent: Agent, profile: Profile) -> tuple[str, tuple[str, ...]]:
        """The lane's runtime, unless only Hermes can honour what the caller chose."""
        if self.runtime or lane.runtime == "hermes":
            return self.runtime or "hermes", ()
        if profile.terminal.is_box:
            return "hermes", (f"{lane.runtime} has no {profile.terminal.backend} backend, so Hermes runs it",)
        if task.chooses_model or "coding" in agent.model_role:
            wanted = roles.choose(task, agent, self.roles, self.catalog("hermes"))
            pins = task.provider_preferences if wanted.source == "caller_preferences" else wanted.candidates
            if wanted.source != "parent" and not self._can_run(lane.runtime, pins[0]):
                return "hermes", (f"{lane.runtime} cannot run {wanted.candidates[0]}, so Hermes runs it",)
        return lane.runtime, ()

    def _choose(self, task: Task, lane: Lane, agent: Agent, runtime: str) -> Choice:
        catalog = self.catalog(runtime)
        if runtime == "hermes" and (provider := self.settings.lanes.parent.provider):
            pins = tuple(_at_provider(each, provider, catalog) for each in task.provider_preferences)
            task = replace(task, provider_preferences=pins)
        if not task.agent and runtime != "hermes":  # the lane's `general` role is for Hermes
            agent = replace(agent, model_role=("coding",) if "coding" in agent.model_role else ())
        if task.agent and (agent.model_role or agent.provider_preferences):
            return roles.choose(task, agent, self.roles, catalog)
        if runtime == lane.runtime or self._can_run(runtime, Candidate(lane.model, lane.provider)):
            return roles.choose(task, agent.pinned_to(lane.model, lane.provider), self.roles, catalog)
        choice = roles.choose(task, agent, self.roles, catalog)
        if not lane.model:
            return choice
        note = f"the lane's model {lane.model} is for {lane.runtime}, and is unused on {runtime}"
        return replace(choice, warnings=(*choice.warnings, note))


def _at_provider(pin: Candidate, provider: str, catalog: Catalog) -> Candidate:
    """That provider's model, unless it names another or is an alias."""
    pin = with_provider(pin, catalog)
    return pin if pin.provider or catalog.alias(pin.model) else replace(pin, provider=provider)

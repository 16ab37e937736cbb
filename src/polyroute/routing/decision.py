"""What the router decides."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

from polyroute.routing.lanes import LaneKind
from polyroute.routing.roles import ModelSource
from polyroute.routing.task import Task
from polyroute.settings import Candidate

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
    may_change: bool = False
    """It has an order to change files, and tools that can."""
    command: str | None
    timeout_seconds: int | float
    failure_recovery: str
    max_concurrent_children: int
    max_spawn_depth: int
    parallel_subtasks: int | None = None
    child_lane: str | None = None
    children: tuple[Decision, ...] = ()
    inferred: dict[str, Any] = field(default_factory=dict)
    proposed: dict[str, Any] = field(default_factory=dict)
    """The fields that a model filled in, under `--plan`."""
    warnings: tuple[str, ...] = ()


class Routed(Struct, frozen=True):
    task: Task
    decision: Decision
    agents: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)
    """The user's own agents and named checks, which a task may name."""

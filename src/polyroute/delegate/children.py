"""Works out each child's limits and checks them, so that a refusal comes before any model call."""

from __future__ import annotations

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import checks, prompts
from polyroute.delegate.checks import CheckResult, Command, Leeway
from polyroute.delegate.scripts import scripts_of
from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.routing import roles
from polyroute.routing.agents import Agent
from polyroute.routing.caller import Caller
from polyroute.routing.decision import Decision
from polyroute.routing.profiles import (
    COMMAND_TOOLS,
    FILE_TOOLS,
    WRITING_TOOLS,
    Grant,
    Inventory,
    Limits,
    intersect,
)
from polyroute.routing.router import Router
from polyroute.routing.task import Task
from polyroute.runs.answers import Call
from polyroute.runs.calls import Calls
from polyroute.runtimes.fences import DENIED_FORMS, TO_ALLOW_CHANGES, Fence
from polyroute.runtimes.jobs import Job


class Child(Struct, frozen=True, kw_only=True):
    label: str
    task: Task
    """With all that it takes over from the whole."""
    whole: Task
    part: Task
    """The same, apart: what it shares with its siblings, and what is its own."""
    decision: Decision
    caller: Caller
    limits: Limits | None = None
    """None when the work is handed back."""
    folder: Path = Path()
    """Its working folder in the user's tree."""
    trimmed: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    """The toolsets that the task or lane named; none if it simply gets its profile's."""
    may_read: bool = False
    """Its profile and its caller may read this machine's files, so a file's text may be in its prompt."""
    leader_paths: tuple[str, ...] | None = None
    """For a leaf, those of its domain. A model chose its own, so they open no private file."""
    command: Command | None = None
    scripts: tuple[str, ...] = ()
    """The files that its check runs."""
    check_before: CheckResult | None = None
    stronger: Child | None = None
    """The same task on the `escalate` role."""
    reviewer: Child | None = None
    warnings: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        paths = self.task.paths
        goes_by_path = len(paths) == 1 and (self.task.ask or not self.part.description)
        return f"{self.label} ({one_line(paths[0] if goes_by_path else self.task.description, 80)})"

    @property
    def may_split(self) -> bool:
        return self.decision.kind == "orchestrator" and self.caller.depth + 1 < self.decision.max_spawn_depth

    @property
    def has_files(self) -> bool:
        return bool(intersect(FILE_TOOLS, {*self.granted.tools}))

    @property
    def only_reads(self) -> bool:
        return self.has_files and not self.granted.writes

    @property
    def named_paths(self) -> tuple[str, ...]:
        return (*self.whole.paths, *self.task.paths) if self.leader_paths is None else self.leader_paths

    @property
    def leeway(self) -> Leeway:
        return Leeway(self.decision.timeout_seconds, self.granted, self.caller.depth + 1)

    @property
    def granted(self) -> Limits:
        assert self.limits
        return self.limits


class Children(Struct, frozen=True):
    calls: Calls
    router: Router

    def prepare(self, child: Child) -> Child:
        task, decision = child.task, child.decision
        if decision.kind == "parent" and child.caller.is_agent:
            return child
        if task.check:
            checks.refuse_unless_allowed(task.check, child.caller, self.calls.session.machine)
        child = self._limited(child)
        if task.ask:
            _refuse_unless_readable(child)
        if task.check or task.worktree:
            self._refuse_unless_local(child)
        if task.check:
            command = checks.command_for(task.check, self.router.settings.checks, child.folder)
            command.refuse_unless_it_can_start(child.folder, f"{task.description} {task.context}")
            scripts = tuple({*scripts_of(command.words, child.folder)})
            child = replace(child, command=command, scripts=scripts)
        if task.review:
            child = self._with_reviewer(child, task.review)
        if task.escalate:
            child = self._with_stronger(child, task.escalate)
        return child

    def call(self, child: Child, prompt: str, folder: Path, *, splits: bool = False) -> Call:
        task, decision = child.task, child.decision
        agent = self.router.agents.get(decision.agent).instructions if decision.agent else ""
        named = tuple(str(child.folder / os.path.expanduser(path)) for path in child.named_paths)
        job = Job(
            prompt=prompt,
            instructions=prompts.instructions(agent, self._where_it_may_write(child), splits=splits),
            model=decision.candidates[0],
            limits=child.granted,
            cwd=folder,
            fence=Fence(decision.may_change, named=named),
            is_checked=bool(task.check),
            context_files=child.has_files and task.project_rules is not False and not task.clean_room,
        )
        return Call(
            label=child.label,
            role=decision.role,
            runtime=decision.runtime,
            job=job,
            candidates=decision.candidates,
            timeout=decision.timeout_seconds,
            depth=child.caller.depth + 1,
            retries=0 if decision.kind == "parent" else 1,
            complaint=lambda reply: prompts.complaint(task, reply.text, splits=splits),
        )

    def inventory(self, child: Child) -> Inventory:
        return self.calls.session.runner(child.decision.runtime).inventory()

    def _where_it_may_write(self, child: Child) -> str:
        task, decision = child.task, child.decision
        if child.granted.writes and not decision.may_change:
            creates = self.calls.session.runner(decision.runtime).asks_guard
            return prompts.ONLY_CREATES if creates else prompts.CANNOT_WRITE
        where = prompts.IN_A_WORKTREE if task.worktree else ""
        return f"{where} {DENIED_FORMS}".strip() if task.check and decision.runtime == "hermes" else where

    def _grant(self, child: Child, asked: tuple[str, ...] | None) -> Grant:
        profile, delegation = self.router.profile(child.decision.profile), self.router.settings.delegation
        return child.caller.grant(asked, profile, self.inventory(child), delegation)

    def _limited(self, child: Child) -> Child:
        task, decision = child.task, child.decision
        is_usual = decision.toolsets == self.router.profile(decision.profile).toolsets
        asked = None if is_usual and task.toolsets is None and not task.ask else decision.toolsets
        grant = self._grant(child, asked)
        if grant.trimmed and not grant.limits.tools:
            raise PolyrouteError(
                f"{child.label} would have no tools: profile '{decision.profile}' and the caller's own "
                f"limits allow none of {', '.join(decision.toolsets)}",
                hint="Ask for other toolsets or a wider profile. An MCP caller is capped at mcp_max_profile.",
            )
        terminal, folder = grant.limits.terminal, self.router.cwd
        if terminal.cwd and not terminal.is_box:
            folder /= os.path.expanduser(terminal.cwd)
        wants_text = (task.each_in or task.ask) and not terminal.is_box
        child = replace(
            child,
            limits=replace(grant.limits, memory="none") if task.ask else grant.limits,
            folder=folder,
            trimmed=grant.trimmed,
            asked=asked or (),
            may_read=bool(wants_text and self._grant(child, ("read_file",)).limits.tools),
            warnings=(*self.inventory(child).warnings, *decision.warnings, *_cuts(child, grant, asked)),
        )
        _refuse_order_without_tools(child)
        if not decision.may_change:
            child = self._held_to_reading(child)
        job = self.call(child, prompts.for_task(child.whole, child.part), child.folder).job
        self.calls.session.runner(decision.runtime).check(job)
        self.calls.check_budget(decision.runtime, decision.candidates, has_tools=bool(child.granted.tools))
        return child

    def _backend(self, child: Child) -> str:
        usual = self.calls.session.machine.terminal_backend(child.decision.runtime)
        return child.granted.terminal.backend or usual

    def _held_to_reading(self, child: Child) -> Child:
        """It loses the tools that cannot be kept from changing files here. A container keeps them in."""
        backend, confines = self._backend(child), self.calls.session.runner(child.decision.runtime).confines
        unheld = {"ssh": WRITING_TOOLS, "local": set() if confines else COMMAND_TOOLS}.get(backend, set())
        if not (lost := sorted(unheld & {*child.granted.tools})):
            return child
        note = (
            f"not offered, since they cannot be kept from writing here: {', '.join(lost)}. Pipe a "
            f"command's output in with `--context -`; {TO_ALLOW_CHANGES}"
        )
        limits, trimmed = child.granted.without(unheld), (*child.trimmed, *lost)
        return replace(child, limits=limits, trimmed=trimmed, warnings=(*child.warnings, note))

    def _refuse_unless_local(self, child: Child) -> None:
        """A check runs on this machine what the child may have written, and a worktree is a folder on it."""
        what, profile = "a check" if child.task.check else "a worktree", child.decision.profile
        backend = self._backend(child)
        if child.task.write_allowed is False:
            raise PolyrouteError(
                f"{what} is for changes, and write_allowed is false", hint="Leave one of the two out."
            )
        if backend != "local":
            raise PolyrouteError(
                f"{what} needs a local terminal, and under profile '{profile}' commands run on {backend}",
                hint="Use a profile with `terminal: {backend: local}`.",
            )
        if child.task.check and "terminal" not in self._grant(child, ("terminal",)).limits.tools:
            raise PolyrouteError(
                f"a check needs a local terminal, which profile '{profile}' or the caller's limits forbid",
                hint=_to_widen(child),
            )
        if not child.granted.writes:
            raise PolyrouteError(
                f"{what} is for changes, and {child.label} would have no tool that writes",
                hint=_to_widen(child),
            )

    def _with_stronger(self, child: Child, role: str) -> Child:
        decision = self._on_role(role, child.task, replace(child.decision, rule="escalate"))
        stronger = self._limited(replace(child, label=f"{child.label} escalated", decision=decision))
        return replace(child, stronger=stronger, warnings=(*child.warnings, *decision.warnings))

    def _with_reviewer(self, child: Child, role: str) -> Child:
        """It gets no rule files, since the child may have written those."""
        task = Task(
            toolsets=tuple(sorted(intersect({"read_file", "search_files"}, {*child.granted.tools}))),
            write_allowed=False,
            project_rules=False,
            paths=child.named_paths,
            profile=child.decision.profile,
            timeout_seconds=child.task.timeout_seconds,
            schema=prompts.VERDICT_SCHEMA,
        )
        decision = self._on_role(role, task, replace(child.decision, rule="review", kind="specialist"))
        decision = replace(decision, agent=None)
        reviewer = Child(
            label=f"{child.label} review",
            task=task,
            whole=Task(),
            part=task,
            decision=decision,
            caller=child.caller,
            leader_paths=child.leader_paths,
        )
        warnings = (*child.warnings, *decision.warnings)
        return replace(child, reviewer=self._limited(reviewer), warnings=warnings)

    def _on_role(self, role: str, task: Task, like: Decision) -> Decision:
        router, by_role = self.router, replace(task, model_role=(role,), provider_preferences=())
        choice = roles.choose(by_role, Agent(), router.roles, router.catalog("hermes"))
        pinned = replace(by_role, model_role=(), provider_preferences=choice.candidates)
        return replace(router.again(pinned, like), model_source=choice.source, warnings=choice.warnings)


def _to_widen(child: Child) -> str:
    if child.caller.through_mcp:
        return (
            "An MCP caller is capped at delegation.mcp_max_profile. In Hermes, call `delegate_task` with the "
            "same task; elsewhere, use `polyroute run` in your terminal."
        )
    if child.decision.profile in ("friendly", "privileged") and child.caller.ceilings:
        return "A child gets no tool that its caller lacks, so tell the user."
    return "Use a profile such as `friendly`."


def _refuse_unless_readable(child: Child) -> None:
    name = child.task.paths[0]
    if not child.may_read:
        raise PolyrouteError(
            f"ask needs read_file on this machine, which profile '{child.decision.profile}' or the caller's "
            "limits forbid",
            hint="Use a profile such as `restricted`.",
        )
    if (child.folder / os.path.expanduser(name)).is_dir():
        raise PolyrouteError(f"{name} is a folder, and ask needs files", hint="Give it to --each-in.")


def _refuse_order_without_tools(child: Child) -> None:
    """It could only say what it would have done. A part that its author narrowed is meant to read."""
    task, part = child.task, child.part
    is_own_order = part.write_allowed or not (part.profile or part.toolsets is not None)
    if task.write_allowed and is_own_order and child.only_reads and not (task.check or task.worktree):
        raise PolyrouteError(
            f"{child.label} is told to change files, but its limits only let it read",
            hint=f"{_to_widen(child)} If no file is to change, reword the task or add --no-write-allowed.",
        )


def _cuts(child: Child, grant: Grant, asked: tuple[str, ...] | None) -> list[str]:
    """A profile's tools that its caller merely lacks, such as a browser, are not worth a warning."""
    mcp = child.caller.through_mcp
    missed = grant.trimmed if asked else tuple(sorted(WRITING_TOOLS & {*grant.trimmed}))
    if not missed or not (asked or mcp or child.task.profile):
        return []
    limits = "the limits (delegation.mcp_max_profile is one)" if mcp else "the limits"
    return [f"outside {limits}, so not offered: {', '.join(missed)}"]

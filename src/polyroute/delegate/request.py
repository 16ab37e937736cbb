"""What `route` and `run` are asked to do."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from polyroute.delegate import batches
from polyroute.errors import PolyrouteError
from polyroute.formats.folders import LEFT_OUT
from polyroute.machine import Machine
from polyroute.routing import tooling
from polyroute.routing.caller import Caller
from polyroute.routing.decision import Routed
from polyroute.routing.task import PARTS, RULE_A, Task, as_child, with_settled_flags
from polyroute.runs.ledger import Entry
from polyroute.runs.requests import Request
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher


class FurtherTurn(Struct, frozen=True):
    child: int
    text: str


class DelegateRequest(Request, frozen=True, kw_only=True, tag="run"):
    task: Task
    """As routed: with its measured sizes, and the fields that were `inferred` or `proposed`."""
    preset: str | None = None
    runtime: str | None = None
    inferred: dict[str, Any] = field(default_factory=dict)
    proposed: dict[str, Any] = field(default_factory=dict)
    planning: tuple[Entry, ...] = ()
    """The call that proposed them, which counts as the run's first."""
    notes: tuple[str, ...] = ()
    out: str | None = None
    forced: str = ""
    """The digest of the user's file that `out` may replace."""
    reply: FurtherTurn | None = None
    """While it is set, only that child is worked on. A resume drops it."""

    @property
    def title(self) -> str:
        first = self.task.parts[0] if self.task.parts else self.task
        return self.task.description or first.description or " ".join(self.task.ask or first.ask or ())

    @property
    def settings_preset(self) -> str | None:
        return self.preset

    def resumed(self, folder: Path) -> "DelegateRequest":
        task, notes = batches.with_new_files(self.task, Path(self.cwd), self.out, Run(folder))
        kept = (each for each in self.notes if not (self.task.each_in and each.startswith(LEFT_OUT)))
        return replace(self, task=task, notes=(*kept, *notes), reply=None)

    def is_outdated(self, folder: Path) -> bool:
        from polyroute.delegate import inputs, judging
        from polyroute.delegate.rounds import Life

        lives = (Life(Run(folder), str(number + 1)) for number in range(len(self.task.parts) or 1))
        rounds = (judging.standing(life.rounds) for life in lives)
        if any(each.kind == "undo" or inputs.have_changed(each.inputs) for each in rounds):
            return True
        if self.out is not None and not os.path.exists(self.out):
            return True
        resumed = self.resumed(folder)  # a new file is either taken, or named in a note
        return resumed.task != self.task or not {*resumed.notes} <= {*self.notes}


class RunOptions(Struct, frozen=True, kw_only=True):
    preset: str | None = None
    runtime: str | None = None
    plan: bool = False
    """Have a model fill in the task first."""
    out: str | Path | None = None
    force: bool = False


_PLAIN, _NOBODY = RunOptions(), Watcher()


def route(task: Task, caller: Caller, options: RunOptions = _PLAIN, watcher: Watcher = _NOBODY) -> Routed:
    caller = caller.within_environment()
    machine = Machine.load(options.preset)
    task, left_out = batches.with_each_file(task, caller, machine, options.out)
    routed = _routed(task, caller, machine, options, watcher)[0]
    decision = replace(routed.decision, warnings=(*left_out, *routed.decision.warnings))
    routed = replace(routed, task=with_settled_flags(routed.task), decision=decision)
    if caller.through_mcp:
        settings = machine.config.settings.delegation
        routed = replace(routed, decision=tooling.capped(routed.decision, settings))
    return routed


def for_task(
    task: Task,
    caller: Caller,
    options: RunOptions = _PLAIN,
    watcher: Watcher = _NOBODY,
    *,
    infer: bool = True,
) -> DelegateRequest:
    """Without `infer`, an agent has chosen how to delegate: no cue overrules it, and it lends its tools."""
    caller = replace(caller.within_environment(), shares_tools=not infer)
    if caller.may_give_commands:  # so that an agent can go on with a person's run
        caller = replace(caller, commands=task.checks)
    out, forced = _checked_out(options.out, task, options.force) if options.out else (None, "")
    machine = Machine.load(options.preset)
    task, left_out = batches.with_each_file(task, caller, machine, out)
    routed, planning = _routed(task, caller, machine, options, watcher)
    _check_runnable(routed)
    plan_warnings = routed.decision.warnings if planning else ()
    return DelegateRequest(
        cwd=os.getcwd(),
        caller=caller,
        task=routed.task,
        preset=options.preset,
        runtime=options.runtime,
        inferred=routed.decision.inferred,
        proposed=routed.decision.proposed,
        planning=planning,
        notes=(*left_out, *plan_warnings),
        out=str(out) if out else None,
        forced=forced,
    )


def _routed(
    task: Task, caller: Caller, machine: Machine, options: RunOptions, watcher: Watcher
) -> tuple[Routed, tuple[Entry, ...]]:
    router = machine.router(Path.cwd(), caller, options.runtime)
    for schema in (each.schema for each in (task, *task.parts) if each.schema is not None):
        from polyroute.delegate import schemas

        schemas.check(schema)
    routed = router.route(task, reading="nothing" if caller.shares_tools else "all")
    if not options.plan or task.only_asks or routed.decision.rule == "A":  # no plan can lift that rule
        return routed, ()
    from polyroute.delegate import planning

    proposal = planning.propose(task, caller, options.preset, watcher)
    is_ordered = bool(routed.task.write_allowed or routed.decision.may_change)
    routed = router.route(proposal.task, reading="rule_a")
    has_order = any(each.write_allowed for each in (routed.task, *routed.task.parts))
    if proposal.fields.keys() & {*PARTS, *RULE_A} and (is_ordered or has_order):
        # A model's words are no order to change files, and take none away.
        routed = router.route(replace(proposal.task, write_allowed=is_ordered), reading="rule_a")
    warnings = (*proposal.warnings, *routed.decision.warnings)
    decision = replace(routed.decision, proposed=proposal.fields, warnings=warnings)
    return replace(routed, decision=decision), proposal.calls


def _checked_out(name: str | Path, task: Task, force: bool) -> tuple[Path, str]:
    from polyroute.delegate.table import check_target
    from polyroute.runs import outputs

    path = Path(os.path.expanduser(name)).resolve()
    check_target(path)
    inputs = [task.each_in, *(name for part in (task, *task.parts) for name in part.paths)]
    return path, outputs.check(path, map(os.path.expanduser, filter(None, inputs)), force=force)


def _check_runnable(routed: Routed) -> None:
    task, decision = routed.task, routed.decision
    planned_parts = decision.children if decision.proposed.keys() & PARTS else ()
    risky = next((each for each in (decision, *planned_parts) if each.rule == "A"), None)
    if decision.proposed and risky:
        raise PolyrouteError(
            f"the plan puts this under rule A ({'; '.join(risky.reasons)}), so nothing was run",
            hint="Do it yourself, or run it without --plan. `route --plan` shows what the model proposes.",
        )
    for kind, parts, count in (
        ("fanout", "subtasks", "parallel_subtasks"),
        ("orchestrator", "domains", "broad_domains"),
    ):
        if decision.kind == kind and not getattr(task, parts):
            source = "the description implies" if count in decision.inferred else "the task declares"
            each = "give --each PATH or --each-in FOLDER; or list" if kind == "fanout" else "or list"
            raise PolyrouteError(
                f"{source} {getattr(task, count)} {parts}, but gives none to run",
                hint=f"Add --plan to have a model list them; {each} them under `{parts}:` in a file "
                f"for --file. To run it as one task, give --{count.replace('_', '-')} 1.",
            )
    children = (as_child(part, task) for part in task.parts or [task])
    if not all(each.ask or each.description.strip() for each in children):
        raise PolyrouteError("the task has no description", hint="Give one, or pipe it in.")

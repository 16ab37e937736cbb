"""Carries out a decision: one child, a fan-out, or orchestrators with their leaves."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute import replies
from polyroute.authority import Caller
from polyroute.calls import Answer, Attempt, Call, Calls, Status, total
from polyroute.errors import PolyrouteError
from polyroute.routing.profiles import Grant
from polyroute.routing.router import ROUTING_SKILL, Decision, Routed, Router
from polyroute.routing.task import MAX_SUBTASKS, SIZES, Task, as_child
from polyroute.runtimes.jobs import Job, Reply, Usage
from polyroute.schema import from_data
from polyroute.skills import locator
from polyroute.text import one_line

_MAY_SPLIT = (
    "Do not call polyroute yourself. Answer with your result; or, if the work needs splitting, answer with "
    'only {"subtasks": [{"description": "...", "task_type": "code|research|inspection"}]}. '
    "Those are then run for you, and you are asked to sum them up."
)
_LEAF_REQUEST = re.compile(r"""\{\s*["']?subtasks["']?\s*:\s*\[""")
_LEAF_FIELDS = ("description", "context", "task_type", "toolsets", "model_role", "profile", "paths")


class Outcome(Struct, frozen=True, kw_only=True):
    status: Status
    text: str = ""
    decision: Decision
    model: str | None = None
    error: str | None = None
    hint: str | None = None
    handed_back: bool = False
    """The work belongs to the agent that asked, and nothing was run."""
    attempts: tuple[Attempt, ...] = ()
    children: tuple[Outcome, ...] = ()
    usage: Usage = Usage()
    tools: tuple[str, ...] = ()
    trimmed: tuple[str, ...] = ()
    missing_tools: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class _Child(Struct, frozen=True):
    """A child whose limits are worked out and checked."""

    label: str
    task: Task
    decision: Decision
    caller: Caller
    grant: Grant | None
    """None when the work is handed back."""


def check_runnable(routed: Routed) -> None:
    task, decision = routed.task, routed.decision
    for kind, parts, count in (
        ("fanout", "subtasks", "parallel_subtasks"),
        ("orchestrator", "domains", "broad_domains"),
    ):
        if decision.kind == kind and not getattr(task, parts):
            source = "the description implies" if count in decision.inferred else "the task declares"
            each = "Give --each PATH for each, or list" if kind == "fanout" else "List"
            raise PolyrouteError(
                f"{source} {getattr(task, count)} {parts}, but gives none to run",
                hint=f"{each} them under `{parts}:` in a file for --file. "
                f"To run it as one task, give --{count.replace('_', '-')} 1.",
            )
    if not all(as_child(part, task).description.strip() for part in task.parts or [task]):
        raise PolyrouteError("the task has no description", hint="Give one, or pipe it in.")


class Delegation:
    """Checks every child on construction, so that a refusal comes before any model call."""

    def __init__(self, calls: Calls, router: Router, routed: Routed, caller: Caller) -> None:
        self._calls, self._router, self._decision = calls, router, routed.decision
        self._leaves_left = iter(range(MAX_SUBTASKS))
        task, decision = routed.task, routed.decision
        if decision.children:
            noun = "domain" if task.domains else "subtask"
            pairs = enumerate(zip(task.parts, decision.children, strict=True), start=1)
            self._children = [
                self._prepare(f"{noun} {n}", as_child(p, task), d, caller) for n, (p, d) in pairs
            ]
        else:
            self._children = [self._prepare(decision.lane, task, decision, caller)]

    def run(self) -> Outcome:
        outcomes = self._calls.each(self._run, self._children)
        if not self._decision.children:
            return outcomes[0]
        models = {outcome.model for outcome in outcomes if outcome.model}
        hints = [outcome.hint for outcome in outcomes if outcome.hint]
        status = _combined(outcomes)
        return Outcome(
            status=status,
            text=_joined(self._children, outcomes),
            decision=self._decision,
            model=models.pop() if len(models) == 1 else None,
            error="no child succeeded" if status == "failed" else None,
            hint=hints[0] if hints else None,
            children=tuple(outcomes),
            usage=total(outcome.usage for outcome in outcomes),
            gaps=_gaps(self._children, outcomes),
            warnings=tuple(dict.fromkeys(note for outcome in outcomes for note in outcome.warnings)),
        )

    def _prepare(self, label: str, task: Task, decision: Decision, caller: Caller) -> _Child:
        if decision.kind == "parent" and caller.is_agent:
            return _Child(label, task, decision, caller, None)
        runner = self._calls.session.runner(decision.runtime)
        profile = self._router.profile(decision.profile)
        asked = None if task.toolsets is None and decision.toolsets == profile.toolsets else decision.toolsets
        grant = caller.grant(asked, profile, runner.inventory(), self._router.settings.delegation)
        if grant.trimmed and not grant.limits.tools:
            raise PolyrouteError(
                f"{label} would have no tools: profile '{decision.profile}' and the caller's own limits "
                f"allow none of {', '.join(decision.toolsets)}",
                hint="Ask for other toolsets or a wider profile. An MCP caller is capped at mcp_max_profile.",
            )
        child = _Child(label, task, decision, caller, grant)
        runner.check(self._call(child, _prompt(task)).job)
        return child

    def _call(self, child: _Child, prompt: str, *, splits: bool = False) -> Call:
        task, decision = child.task, child.decision
        assert child.grant
        instructions = [self._router.agents.get(decision.agent).instructions] if decision.agent else []
        if splits:
            instructions += [locator.bundle(ROUTING_SKILL).body.strip(), _MAY_SPLIT]

        def complaint(reply: Reply) -> str | None:
            if splits and _asks_for_leaves(reply.text):
                return None if _leaves(reply.text, task) else "it lists no usable subtasks"
            return (
                "it is not JSON"
                if task.structured_output and replies.whole_json(reply.text) is None
                else None
            )

        job = Job(
            prompt=prompt,
            instructions="\n\n".join(instructions),
            model=decision.candidates[0],
            limits=child.grant.limits,
            cwd=self._router.cwd / Path(child.grant.limits.terminal.cwd or "").expanduser()
            if child.grant.limits.terminal.backend in (None, "local")
            else self._router.cwd,
            may_write=task.write_allowed,
            context_files=decision.kind == "parent" and child.grant.limits.memory != "none",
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
            complaint=complaint,
        )

    def _run(self, child: _Child) -> Outcome:
        decision = child.decision
        if child.grant is None:
            text = f"Not delegated (rule {decision.rule}: {'; '.join(decision.reasons)}). Do this yourself."
            return Outcome(
                status="ok", text=text, decision=decision, handed_back=True, warnings=decision.warnings
            )
        splits = decision.kind == "orchestrator" and child.caller.depth + 1 < decision.max_spawn_depth
        answer = self._calls.ask(self._call(child, _prompt(child.task), splits=splits))
        if decision.kind != "orchestrator" or not answer.text or not _asks_for_leaves(answer.text):
            return self._outcome(child, answer)
        if answer.error or not splits:
            error = answer.error or "it asked for subtasks, which the depth cap does not allow"
            return self._outcome(child, replace(answer, status="failed", text="", error=error))
        return self._run_leaves(child, answer)

    def _run_leaves(self, child: _Child, request: Answer) -> Outcome:
        assert child.grant
        below = Caller(is_agent=True, depth=child.caller.depth + 1, ceilings=(child.grant.limits,))
        leaves = []
        refused = []
        for number, task in enumerate(_leaves(request.text, child.task), start=1):
            label = f"{child.label}.{number}"
            try:
                if next(self._leaves_left, None) is None:
                    raise PolyrouteError(f"past the limit of {MAX_SUBTASKS} subtasks")
                leaves.append(self._prepare(label, task, self._router.leaf(task), below))
            except PolyrouteError as error:
                refused.append(f"{label} ({one_line(task.description, 60)}): {error.message}")
        outcomes = self._calls.each(self._run, leaves)
        gaps = (*refused, *_gaps(leaves, outcomes))
        results = _joined(leaves, outcomes)
        answer = replace(request, status="failed", text="", error="none of its subtasks succeeded")
        if any(outcome.text for outcome in outcomes):
            missing = "\n".join(["\n\nGaps, which your summary must name:", *gaps]) if gaps else ""
            prompt = (
                f"{_prompt(child.task)}\n\nYour subtasks gave:\n\n{results}{missing}\n\nSum them up in prose."
            )
            summary = self._calls.ask(self._call(replace(child, label=f"{child.label} summary"), prompt))
            answer = replace(
                summary,
                attempts=request.attempts + summary.attempts,
                denied=request.denied + summary.denied,
                warnings=request.warnings + summary.warnings,
            )
            if not summary.text or _asks_for_leaves(summary.text):
                why = f"no summary: {summary.error or 'it asked for subtasks again'}"
                answer = replace(answer, status="partial", text=results, error=why)
        outcome = self._outcome(child, answer)
        status = "partial" if outcome.status == "ok" and (gaps or answer.denied) else outcome.status
        return replace(
            outcome,
            status="cancelled" if self._calls.session.stopped() else status,
            children=tuple(outcomes),
            usage=total([outcome.usage, *(each.usage for each in outcomes)]),
            gaps=(*outcome.gaps, *gaps),
            warnings=tuple(dict.fromkeys(note for each in (outcome, *outcomes) for note in each.warnings)),
        )

    def _outcome(self, child: _Child, answer: Answer) -> Outcome:
        assert child.grant
        decision, grant = child.decision, child.grant
        if answer.refused and not self._decision.children and len(answer.attempts) <= 1:
            raise PolyrouteError(
                answer.error or "refused", hint="No model was called. Try `polyroute doctor`."
            )
        inventory = self._calls.session.runner(decision.runtime).inventory()
        warnings = [*inventory.warnings, *decision.warnings, *answer.warnings]
        if decision.toolsets != self._router.profile(decision.profile).toolsets:
            offered = {*grant.limits.tools} - {*answer.missing_tools}
            absent = [
                name
                for name in decision.toolsets
                if (tools := {*inventory.toolsets.get(name, [name])}) & {*answer.missing_tools}
                and not tools & offered
            ]
            notes = {"outside the limits, so not offered": grant.trimmed, "not available here": absent}
            warnings += [f"{why}: {', '.join(names)}" for why, names in notes.items() if names]
        gaps = [answer.error] if answer.error else []
        gaps += ["the answer was cut off"] if answer.cut_off else []
        gaps += [f"a command needed approval and was denied: {command}" for command in answer.denied]
        return Outcome(
            status=answer.status,
            text=answer.text,
            decision=decision,
            model=answer.attempts[-1].model if answer.text and answer.attempts else None,
            error=answer.error,
            hint=answer.hint,
            attempts=answer.attempts,
            usage=total(attempt.usage for attempt in answer.attempts),
            tools=grant.limits.tools,
            trimmed=grant.trimmed,
            missing_tools=answer.missing_tools,
            denied=answer.denied,
            gaps=tuple(gaps),
            warnings=tuple(dict.fromkeys(warnings)),
        )


def _prompt(task: Task) -> str:
    def listed(title: str, lines: Sequence[str]) -> str:
        return "\n".join([title, *(f"- {line}" for line in lines)]) if lines else ""

    parts = [" ".join([part.description, part.context, *part.paths]).strip() for part in task.parts]
    sections = [
        task.description,
        listed("Its parts:", parts),
        listed("Work on:", task.paths),
        f"Context:\n{task.context}" if task.context else "",
        "Answer with one JSON value and nothing else." if task.structured_output else "",
    ]
    return "\n\n".join(filter(None, sections))


def _asks_for_leaves(text: str) -> bool:
    return bool(_LEAF_REQUEST.search(text))


def _leaves(text: str, domain: Task) -> list[Task]:
    """A model may describe leaves; it may not pick their model or allow them to write."""
    whole = replies.whole_json(text)
    listed = whole.get("subtasks") if isinstance(whole, dict) else None
    if not isinstance(listed, list):
        listed = replies.items(text, ("description", "goal"), cut_off=True)
    found = []
    for item in listed:
        fields = (
            {"description": item.get("goal"), **item} if isinstance(item, dict) else {"description": item}
        )
        if fields.get("task_type") not in ("code", "research", "inspection"):
            fields["task_type"] = None
        try:
            task = from_data({key: fields.get(key) for key in (*_LEAF_FIELDS, *SIZES)}, Task, "subtask")
        except PolyrouteError:
            return []
        if not task.description:
            return []
        found.append(as_child(task, replace(domain, structured_output=False, subtask_file_count=None)))
    return found


def _combined(outcomes: Sequence[Outcome]) -> Status:
    good = [outcome.status == "ok" and not outcome.handed_back for outcome in outcomes]
    if any(outcome.status == "cancelled" for outcome in outcomes):
        return "cancelled"
    return "ok" if all(good) else "partial" if any(good) else "failed"


def _joined(children: Sequence[_Child], outcomes: Sequence[Outcome]) -> str:
    return "\n\n".join(
        f"## {_title(child)}\n\n{outcome.text}"
        for child, outcome in zip(children, outcomes, strict=True)
        if outcome.text
    )


def _gaps(children: Sequence[_Child], outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    return tuple(
        f"{_title(child)}: {gap}"
        for child, outcome in zip(children, outcomes, strict=True)
        for gap in (["not delegated; do it yourself"] if outcome.handed_back else outcome.gaps)
    )


def _title(child: _Child) -> str:
    paths = child.task.paths
    return f"{child.label} ({one_line(paths[0] if len(paths) == 1 else child.task.description, 80)})"

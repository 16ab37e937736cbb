"""Carries out a decision: one child, a fan-out, or orchestrators with their leaves."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from polyroute.delegate import prompts
from polyroute.delegate.outcome import Child, Outcome, answered, combined, gaps_of, joined
from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import FILE_TOOLS, intersect
from polyroute.routing.router import ROUTING_SKILL, Decision, Routed, Router
from polyroute.routing.task import MAX_SUBTASKS, Task, as_child
from polyroute.runs.answers import Answer, Call
from polyroute.runs.calls import Calls
from polyroute.runs.ledger import total
from polyroute.runtimes.jobs import Job
from polyroute.skills import locator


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
        return combined(self._decision, self._children, outcomes) if self._decision.children else outcomes[0]

    def _prepare(self, label: str, task: Task, decision: Decision, caller: Caller) -> Child:
        if decision.kind == "parent" and caller.is_agent:
            return Child(label, task, decision, caller, None)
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
        child = Child(label, task, decision, caller, grant, asked or ())
        runner.check(self._call(child, prompts.for_task(task)).job)
        return child

    def _call(self, child: Child, prompt: str, *, splits: bool = False, inputs: Sequence[str] = ()) -> Call:
        task, decision = child.task, child.decision
        assert child.grant
        instructions = [self._router.agents.get(decision.agent).instructions] if decision.agent else []
        if splits:
            instructions += [locator.bundle(ROUTING_SKILL).body.strip(), prompts.MAY_SPLIT]

        box = child.grant.limits.terminal
        folder = Path(box.cwd).expanduser() if box.cwd and not box.is_box else Path()
        has_files = bool(intersect(FILE_TOOLS, {*child.grant.limits.tools}))
        job = Job(
            prompt=prompt,
            instructions="\n\n".join(instructions),
            model=decision.candidates[0],
            limits=child.grant.limits,
            cwd=self._router.cwd / folder,
            may_write=task.write_allowed,
            context_files=has_files and task.project_rules is not False and not task.clean_room,
        )
        return Call(
            label=child.label,
            basis=msgspec.json.encode([task.description, task.context, task.paths, *inputs]).decode(),
            role=decision.role,
            runtime=decision.runtime,
            job=job,
            candidates=decision.candidates,
            timeout=decision.timeout_seconds,
            depth=child.caller.depth + 1,
            retries=0 if decision.kind == "parent" else 1,
            complaint=lambda reply: prompts.complaint(task, reply.text, splits=splits),
        )

    def _run(self, child: Child) -> Outcome:
        decision = child.decision
        if child.grant is None:
            text = f"Not delegated (rule {decision.rule}: {'; '.join(decision.reasons)}). Do this yourself."
            return Outcome(
                status="ok", text=text, decision=decision, handed_back=True, warnings=decision.warnings
            )
        splits = decision.kind == "orchestrator" and child.caller.depth + 1 < decision.max_spawn_depth
        answer = self._calls.ask(self._call(child, prompts.for_task(child.task), splits=splits))
        if decision.kind != "orchestrator" or not answer.text or not prompts.asks_for_leaves(answer.text):
            return self._outcome(child, answer)
        if answer.error or not splits:
            error = answer.error or "it asked for subtasks, which the depth cap does not allow"
            return self._outcome(child, replace(answer, status="failed", text="", error=error))
        return self._run_leaves(child, answer)

    def _run_leaves(self, child: Child, request: Answer) -> Outcome:
        assert child.grant
        below = Caller(is_agent=True, depth=child.caller.depth + 1, ceilings=(child.grant.limits,))
        leaves = []
        refused = []
        for number, task in enumerate(prompts.leaves(request.text, child.task), start=1):
            label = f"{child.label}.{number}"
            try:
                if next(self._leaves_left, None) is None:
                    raise PolyrouteError(f"past the limit of {MAX_SUBTASKS} subtasks")
                leaves.append(self._prepare(label, task, self._router.leaf(task), below))
            except PolyrouteError as error:
                refused.append(f"{label} ({one_line(task.description, 60)}): {error.message}")
        outcomes = self._calls.each(self._run, leaves)
        gaps = (*refused, *gaps_of(leaves, outcomes))
        results = joined(leaves, outcomes)
        answer = replace(request, status="failed", text="", error="none of its subtasks succeeded")
        if any(outcome.text for outcome in outcomes):
            prompt = prompts.summing_up(child.task, results, gaps)
            call = self._call(replace(child, label=f"{child.label} summary"), prompt, inputs=[results, *gaps])
            summary = self._calls.ask(replace(call, after=[leaf.label for leaf in leaves]))
            answer = replace(
                summary,
                attempts=request.attempts + summary.attempts,
                denied=request.denied + summary.denied,
                warnings=request.warnings + summary.warnings,
            )
            if not summary.text or prompts.asks_for_leaves(summary.text):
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

    def _outcome(self, child: Child, answer: Answer) -> Outcome:
        if answer.refused and not self._decision.children and len(answer.attempts) <= 1:
            raise PolyrouteError(
                answer.error or "refused", hint="No model was called. Try `polyroute doctor`."
            )
        return answered(child, answer, self._calls.session.runner(child.decision.runtime).inventory())

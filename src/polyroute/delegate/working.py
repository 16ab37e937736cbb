"""One child's work in its place: the answer, the check, one turn to mend it, and a stronger model."""

import json
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import cache, checks, inputs, judging, prompts
from polyroute.delegate.children import Child, Children
from polyroute.delegate.judging import Effort
from polyroute.delegate.outcome import Outcome, unique
from polyroute.delegate.places import Place
from polyroute.runs.answers import Answer, Call, slug
from polyroute.runs.requests import RunStatus
from polyroute.runtimes.jobs import ToolUse


class Assignment(Struct, frozen=True):
    children: Children
    place: Place
    occasion: str
    """Tells this go at the child from its earlier ones, whose stored answers are then not reused."""
    is_first: bool
    lead: Callable[["Assignment", Child, Answer], Effort]
    """Carries on where an orchestrator's answer asks for leaves."""

    def do(self, child: Child) -> tuple[Outcome, str]:
        """The outcome, and the folder of its conversation."""
        prompt, note = self.prompt(child)
        child = replace(child, warnings=unique([*child.warnings, note]))
        key = self._cache_key(child, prompt)
        if key and (hit := cache.load(key)):
            answer = Answer(status="ok", text=hit.text, model=hit.model)
            return replace(self._outcome(Effort(child, answer)), cached=True, escalated=hit.escalated), ""
        effort = self._with_escalation(child, prompt)
        outcome = replace(self._outcome(effort), escalated=effort.child.label != child.label)
        if key and outcome.status == "ok" and not effort.leaves:
            outcome = replace(
                outcome, warnings=unique([*outcome.warnings, self._keep(key, effort, outcome, child)])
            )
        return outcome, effort.answer.folder

    def go_on(self, child: Child, earlier: Outcome, conversation: str, text: str) -> tuple[Outcome, str]:
        """The next turn of a child's conversation, on the model that answered."""
        before = Answer(status="ok", text=earlier.text, model=earlier.model, folder=conversation)
        answer = self._continued(child, before, "reply", self.place.own(text))
        if not answer.text:
            gap = f"the reply got no answer: {answer.error}"
            status: RunStatus = "failed" if earlier.status == "failed" else "partial"
            status = "cancelled" if answer.status == "cancelled" else status
            return replace(earlier, status=status, gaps=unique([*earlier.gaps, gap])), ""
        effort = self._checked(Effort(child, answer, self.place.files_changed))
        outcome = self._outcome(
            replace(
                effort, answer=replace(effort.answer, attempts=(*earlier.attempts, *effort.answer.attempts))
            )
        )
        return replace(outcome, escalated=earlier.escalated), effort.answer.folder

    def prompt(self, child: Child) -> tuple[str, str | None]:
        """The task as the child reads it, and a warning about a file that should have been in it."""
        task, text, note = child.task, None, None
        if child.may_read and len(child.part.paths or task.paths) == 1:
            file = self.place.folder / Path(self.place.own(task.paths[0])).expanduser()
            text, note = (
                inputs.text_of(file, is_code=task.task_type == "code") if file.is_file() else (None, None)
            )
        check = child.command.text if child.command else ""
        return self.place.own(prompts.for_task(child.whole, child.part, check=check, file_text=text)), note

    def ask(self, call: Call, *basis: str) -> Answer:
        uses: list[ToolUse] = []
        call = replace(
            call, basis=json.dumps([self.occasion, *basis]), after=call.after if self.is_first else None
        )
        with self.place.working(uses):
            answer = self.children.calls.ask(call)
            uses += answer.tool_uses
        return answer

    def _effort(self, child: Child, prompt: str, *, is_main: bool) -> Effort:
        if self.place.files_changed:
            prompt += "\n\n" + prompts.KEPT_CHANGES.format(", ".join(self.place.files_changed[:50]))
        leads = child.decision.kind == "orchestrator"
        splits = leads and child.caller.depth + 1 < child.decision.max_spawn_depth
        call = self.children.call(child, prompt, self.place.folder, splits=splits)
        answer = self.ask(replace(call, reports_end=not is_main), child.task.description)
        effort = Effort(child, answer)
        if leads and prompts.asks_for_leaves(answer.text):
            if answer.error or not splits:
                error = answer.error or "it asked for subtasks, which the depth cap does not allow"
                return Effort(child, replace(answer, status="failed", text="", error=error))
            effort = self.lead(self, child, answer)
        return self._checked(replace(effort, files_changed=self.place.files_changed))

    def _checked(self, effort: Effort) -> Effort:
        """A child that gave up is not asked to mend anything, but what it changed is still checked."""
        child, answer = effort.child, effort.answer
        gave_up = bool(prompts.why_blocked(answer.text)) or not answer.text
        if not child.command or answer.status == "cancelled" or (gave_up and not effort.files_changed):
            return effort
        effort = self._with_check(effort)
        if not effort.check or effort.check.passed or gave_up:
            return effort
        mended = self._continued(child, answer, "repair", prompts.after_failed_check(effort.check))
        effort = replace(effort, answer=judging.then(answer, mended), files_changed=self.place.files_changed)
        return self._with_check(effort) if mended.attempts and mended.status != "cancelled" else effort

    def _with_check(self, effort: Effort) -> Effort:
        child, session = effort.child, self.children.calls.session
        assert child.command
        session.report(child.label, "working", f"check: {child.command.text}")
        seconds, depth = child.decision.timeout_seconds, child.caller.depth + 1
        result = checks.run(child.command, session, self.place.folder, seconds, child.granted, depth)
        if session.stopped():
            return replace(
                effort, answer=replace(effort.answer, status="cancelled", error="cancelled"), check=None
            )
        return replace(effort, check=result)

    def _continued(self, child: Child, before: Answer, name: str, prompt: str) -> Answer:
        call = self.children.call(replace(child, label=f"{child.label} {name}"), prompt, self.place.folder)
        same = [each for each in call.candidates if each.model == before.model]
        model = (
            same[0] if same else replace(call.candidates[0], model=before.model or call.candidates[0].model)
        )
        job = replace(call.job, continues=self.children.calls.session.run.folder / "children" / before.folder)
        return self.ask(replace(call, job=job, candidates=[model]), before.folder)

    def _with_escalation(self, child: Child, prompt: str) -> Effort:
        """That a child was given up is stored, so that a resume goes on with the stronger model's work."""
        calls, name = self.children.calls, f"steps/{slug(child.label)}-given-up.json"
        given_up = calls.session.run.load(name, dict[str, Answer]) or {} if child.stronger else {}
        if self.occasion not in given_up:
            first = self._effort(child, prompt, is_main=True)
            if not (child.stronger and first.is_disproven) or first.answer.status == "cancelled":
                return first
            if why := calls.budget.spent():  # before the first model's changes are dropped for nothing
                answer = replace(first.answer, out_of_budget=True)
                return replace(first, answer=answer, gaps=(*first.gaps, f"it was not escalated: {why}"))
            test, model = "schema" if first.misfits else "check", child.stronger.decision.candidates[0]
            notes = (
                *first.answer.warnings,
                f"{child.label} failed its {test}, and was done again on {model}",
            )
            given_up = {self.occasion: replace(first.answer, text="", denied=(), blocked=(), warnings=notes)}
            self.place.start_over()
            calls.session.run.write(name, given_up)
        assert child.stronger
        second = self._effort(child.stronger, prompt, is_main=False)
        return replace(second, answer=judging.then(given_up[self.occasion], second.answer))

    def _outcome(self, effort: Effort) -> Outcome:
        outcome = judging.outcome_of(effort, self.children.inventory(effort.child))
        notes = (f"{effort.child.label}: {note}" for note in self.place.warnings)
        return replace(outcome, warnings=unique([*outcome.warnings, *notes]))

    def _cache_key(self, child: Child, prompt: str) -> str | None:
        if not child.task.cache or child.task.check or child.task.worktree:
            return None
        calls = [self.children.call(each, prompt, child.folder) for each in (child, child.stronger) if each]
        paths = [*child.task.paths, *child.whole.paths]
        return cache.key(calls, paths, self.children.calls.session.machine.hermes_home)

    def _keep(self, key: str, effort: Effort, outcome: Outcome, child: Child) -> str | None:
        unchanged = key == self._cache_key(child, self.prompt(child)[0])
        if unchanged and cache.rests_on(effort.answer, child.folder, [*child.task.paths, *child.whole.paths]):
            return cache.save(
                key, cache.Cached(text=outcome.text, model=outcome.model, escalated=outcome.escalated)
            )
        return "an answer was not cached, since its child changed something or read more than its paths"

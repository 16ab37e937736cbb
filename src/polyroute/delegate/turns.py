"""One model's go at a task, in its place: the answer, the check, and one turn to mend what failed."""

import json
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import checks, inputs, judging, prompts
from polyroute.delegate.children import Child, Children
from polyroute.delegate.judging import Effort
from polyroute.delegate.places import Place
from polyroute.runs.answers import Answer, Call
from polyroute.runtimes.jobs import ToolUse


class Turns(Struct, frozen=True):
    children: Children
    place: Place
    occasion: str
    """Tells this go at the child from its earlier ones, whose stored answers are then not reused."""
    is_first: bool
    lead: Callable[["Turns", Child, Answer], Effort]
    """Carries on where an orchestrator's answer asks for leaves."""

    def prompt(self, child: Child) -> tuple[str, str | None]:
        """The task as the child reads it, and a warning about a file that should have been in it."""
        task, text, note = child.task, None, None
        if child.may_read and len(task.paths) == 1:
            file = self.place.folder / Path(self.place.own(task.paths[0])).expanduser()
            if file.is_file():
                text, note = inputs.text_of(file, is_code=task.task_type == "code")
        check = child.command.text if child.command else ""
        return self.place.own(prompts.for_task(child.whole, child.part, check=check, file_text=text)), note

    def opening(self, child: Child, prompt: str) -> Call:
        if self.place.files_changed:
            prompt += "\n\n" + prompts.KEPT_CHANGES.format(", ".join(self.place.files_changed[:50]))
        return self.children.call(child, prompt, self.place.folder, splits=child.may_split)

    def next_turn(self, child: Child, model: str | None, conversation: str, prompt: str) -> Call:
        """In the same conversation, and so on the same model."""
        call = self.children.call(child, prompt, self.place.folder, splits=child.may_split)
        same = [each for each in call.candidates if each.model == model]
        candidate = same[0] if same else replace(call.candidates[0], model=model or call.candidates[0].model)
        job = replace(call.job, continues=self.children.calls.session.run.folder / "children" / conversation)
        return replace(call, job=job, candidates=[candidate], basis=conversation)

    def ask(self, call: Call) -> Answer:
        uses: list[ToolUse] = []
        after = call.after if self.is_first else None
        with self.place.working(uses):
            answer = self.children.calls.ask(
                replace(call, basis=json.dumps([self.occasion, call.basis]), after=after)
            )
            uses += answer.tool_uses
        return answer

    def effort(self, child: Child, call: Call) -> Effort:
        answer = self.ask(call)
        effort = Effort(child, answer)
        if child.decision.kind == "orchestrator" and prompts.asks_for_leaves(answer.text):
            if answer.error or not child.may_split:
                error = answer.error or "it asked for subtasks, which the depth cap does not allow"
                effort = Effort(child, replace(answer, status="failed", text="", error=error))
            else:
                effort = self.lead(self, child, answer)
        return self._mended(self._checked(effort))

    def _checked(self, effort: Effort) -> Effort:
        """What a child changed is checked even if it gave up. A fault of the disk costs no answer."""
        child, answer, session = effort.child, effort.answer, self.children.calls.session
        effort = replace(
            effort, files_changed=self.place.files_changed, check=None, unproven=self.place.fault
        )
        gave_up = effort.gave_up and not effort.files_changed
        if not child.command or effort.unproven or answer.status == "cancelled" or gave_up:
            return effort
        session.report(child.label, "working", f"check: {child.command.text}")
        seconds, depth = child.decision.timeout_seconds, child.caller.depth + 1
        try:
            result = checks.run(child.command, session, self.place.folder, seconds, child.granted, depth)
        except OSError as error:
            return replace(effort, unproven=f"its check could not be run: {error}")
        if session.stopped():
            return replace(effort, answer=replace(answer, status="cancelled", error="cancelled"))
        return replace(effort, check=result)

    def _mended(self, effort: Effort) -> Effort:
        child, answer = effort.child, effort.answer
        if not effort.check or effort.check.passed or effort.gave_up:
            return effort
        call = self.next_turn(child, answer.model, answer.folder, prompts.after_failed_check(effort.check))
        mended = self.ask(replace(call, label=f"{child.label} repair"))
        effort = replace(effort, answer=judging.then(answer, mended), files_changed=self.place.files_changed)
        return self._checked(effort) if mended.attempts else effort

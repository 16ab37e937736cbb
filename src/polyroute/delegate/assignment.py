"""A child's assignment from start to end: the cache, its model's go at it, a stronger model's, or a reply."""

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import cache, judging, prompts, structured
from polyroute.delegate.children import Child
from polyroute.delegate.judging import Effort
from polyroute.delegate.outcome import Outcome, unique
from polyroute.delegate.records import ChildRecord
from polyroute.delegate.turns import Turns
from polyroute.runs.answers import Answer, Call, slug
from polyroute.runtimes.jobs import Reply


class _GivenUp(Struct, frozen=True):
    """Stored, so that a resume goes on with the stronger model's work."""

    occasion: str
    answer: Answer
    work: str
    """The place's mark of what the first model left."""


def do(turns: Turns, child: Child, earlier: ChildRecord | None = None) -> ChildRecord:
    prompt, note = turns.prompt(child)
    child = replace(child, warnings=unique([*child.warnings, note]))
    key = _cache_key(turns, child, prompt)
    if key and (hit := cache.load(key)):
        outcome = _outcome(turns, Effort(child, Answer(status="ok", text=hit.text, model=hit.model)))
        return ChildRecord(replace(outcome, cached=True, escalated=hit.escalated))
    was = earlier.outcome if earlier else None
    stays_up = bool(was and was.escalated and was.status != "ok")
    worker = replace(child.stronger, label=child.label) if stays_up and child.stronger else child
    effort = _with_escalation(turns, worker, _first_call(turns, worker, prompt, earlier), prompt)
    outcome = replace(_outcome(turns, effort), escalated=stays_up or effort.child.label != child.label)
    if key and outcome.status == "ok" and not effort.leaves:
        outcome = replace(
            outcome, warnings=unique([*outcome.warnings, _keep(turns, key, effort, outcome, child)])
        )
    return ChildRecord(outcome, effort.answer.folder)


def go_on(turns: Turns, child: Child, earlier: ChildRecord, text: str) -> ChildRecord:
    """A reply. Once a child has given its data, it may answer a question about that in prose."""
    was = earlier.outcome
    call = turns.next_turn(child, was.model, earlier.conversation, turns.place.own(text))

    def complaint(reply: Reply) -> str | None:
        return (
            None if was.data is not None and structured.data_in(reply.text) is None else call.complaint(reply)
        )

    effort = turns.effort(child, replace(call, label=f"{child.label} reply", complaint=complaint))
    answer = replace(effort.answer, attempts=(*was.attempts, *effort.answer.attempts))
    outcome = _outcome(turns, replace(effort, answer=answer))
    data = was.data if outcome.data is None and not outcome.error else outcome.data
    return ChildRecord(
        replace(outcome, escalated=was.escalated, data=data), answer.folder if answer.text else ""
    )


def _first_call(turns: Turns, child: Child, prompt: str, earlier: ChildRecord | None) -> Call:
    """What a budget stopped midway goes on from there, so that each resume gets further."""
    was = earlier.outcome if earlier else None
    if earlier and was and was.out_of_budget and earlier.conversation and was.attempts and not was.text:
        call = turns.next_turn(child, was.attempts[-1].model, earlier.conversation, prompts.GO_ON)
    elif was and was.check and not was.check.passed:
        call = turns.opening(child, f"{prompt}\n\n{prompts.after_failed_try(was.check)}")
    else:
        call = turns.opening(child, prompt)
    return replace(call, reports_end=False)


def _with_escalation(turns: Turns, child: Child, call: Call, prompt: str) -> Effort:
    """The first model's work is given up only for something of the stronger one's."""
    calls, place, name = turns.children.calls, turns.place, f"steps/{slug(child.label)}-given-up.json"
    given_up, first = calls.session.run.load(name, _GivenUp) if child.stronger else None, None
    if not (given_up and given_up.occasion == turns.occasion):
        first = turns.effort(child, call)
        if not (child.stronger and first.is_disproven) or first.answer.status == "cancelled":
            return first
        given_up = _GivenUp(turns.occasion, first.answer, place.mark())
        calls.session.run.write(name, given_up)
    assert child.stronger
    if place.mark() == given_up.work:
        place.go_back("")
    second = turns.effort(child.stronger, turns.opening(child.stronger, prompt))
    model, answer = child.stronger.decision.candidates[0], second.answer
    if answer.text or (child.task.worktree and second.files_changed):
        test = "check" if child.command else "schema"
        note = f"{child.label} failed its {test}, and was done again on {model}"
        dropped = replace(
            given_up.answer, text="", denied=(), blocked=(), warnings=(*given_up.answer.warnings, note)
        )
        return replace(second, answer=judging.then(dropped, answer))
    place.go_back(given_up.work)
    first = first or Effort(child, given_up.answer, place.files_changed)
    gap = f"the escalation to {model} gave nothing: {answer.error}"
    return replace(first, answer=judging.then(given_up.answer, answer), gaps=(*first.gaps, gap))


def _outcome(turns: Turns, effort: Effort) -> Outcome:
    outcome = judging.outcome_of(effort, turns.children.inventory(effort.child))
    notes = (f"{effort.child.label}: {note}" for note in turns.place.warnings)
    return replace(outcome, warnings=unique([*outcome.warnings, *notes]))


def _cache_key(turns: Turns, child: Child, prompt: str) -> str | None:
    if not child.task.cache or child.task.check or child.task.worktree:
        return None
    calls = [turns.children.call(each, prompt, child.folder) for each in (child, child.stronger) if each]
    return cache.key(calls, [*child.task.paths, *child.whole.paths], turns.children.calls.session.machine)


def _keep(turns: Turns, key: str, effort: Effort, outcome: Outcome, child: Child) -> str | None:
    """Gives a warning where it keeps nothing."""
    unchanged = key == _cache_key(turns, child, turns.prompt(child)[0])
    if unchanged and cache.rests_on(effort.answer, child.folder, [*child.task.paths, *child.whole.paths]):
        return cache.save(
            key, cache.Cached(text=outcome.text, model=outcome.model, escalated=outcome.escalated)
        )
    return "an answer was not cached, since its child changed something or read more than its paths"

"""From a child's rounds to its status, and to what it does next. Pure functions."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from polyroute.checking.claims import NOT_DONE, CheckedAnswer
from polyroute.delegate import prompts
from polyroute.delegate.checks import CheckResult
from polyroute.delegate.children import Child
from polyroute.delegate.outcome import Outcome, in_words, unique
from polyroute.delegate.rounds import Round, RoundKind, RoundWork, Terms
from polyroute.formats.text import listed, one_line
from polyroute.routing.task import Task
from polyroute.runs.answers import Answer
from polyroute.runs.ledger import total
from polyroute.runs.recovery import lasting_refusal
from polyroute.runs.requests import RunStatus

NextStep = RoundKind | Literal["check", "review"]
_KILLED = Answer(status="cancelled", error="interrupted")
_UNSTARTED = Round(
    number=-1, kind="task", answer=Answer(status="cancelled", error="cancelled"), work=RoundWork()
)
_FRESH_STARTS: tuple[RoundKind, ...] = ("task", "escalation", "reply", "undo")
_IN_VAIN = {"task": "it was tried again in vain", "escalation": "the escalation gave nothing"}


class Judgement(Struct, frozen=True):
    status: RunStatus
    error: str | None
    gaps: tuple[str, ...]


def answer_of(round: Round) -> Answer:
    return round.answer or _KILLED


def has_text(round: Round) -> bool:
    return bool(answer_of(round).text) and not round.splits


def broke_off(round: Round) -> bool:
    return answer_of(round).status == "cancelled" or answer_of(round).out_of_budget


def _moved(round: Round) -> bool:
    return bool(round.work and round.work.moved)


def counted(rounds: Sequence[Round]) -> list[Round]:
    """Without the rounds that gave nothing in place of something: what was there before them stands.

    What a reply left half done in its worktree is nothing. In the user's folder it cannot be passed over.
    """
    kept: list[Round] = []
    for each in rounds:
        if kept and kept[-1].answers and each.inputs and each.inputs != kept[-1].inputs:
            kept.clear()  # their quotes are of a file that has changed
        has_work = _moved(each) and not (each.kind == "reply" and each.start)
        may_lapse = each.kind == "escalation" or any(map(has_text, kept))
        is_in_vain = each.kind == "escalation" and _gave_up(each) and any(map(_moved, kept))
        if (answer_of(each).text and not is_in_vain) or has_work or not may_lapse:
            kept.append(each)
    return kept


def standing(rounds: Sequence[Round]) -> Round:
    """The round whose changes are the child's. Its status belongs to those."""
    return counted(rounds)[-1] if rounds else _UNSTARTED


def _last_try(rounds: Sequence[Round]) -> Round:
    """A reply that gave nothing is none."""
    return rounds[-1] if rounds and rounds[-1].kind != "reply" else standing(rounds)


def last_said(rounds: Sequence[Round]) -> Round | None:
    return next(filter(has_text, reversed(counted(rounds))), None)


def terms_of(rounds: Sequence[Round]) -> Terms | None:
    return next((each.terms for each in reversed(counted(rounds)) if each.terms), None)


def _since(rounds: Sequence[Round], *kinds: RoundKind) -> list[Round]:
    """From the last counted round of those kinds."""
    first = max((each.number for each in counted(rounds) if each.kind in kinds), default=0)
    return [each for each in rounds if each.number >= first]


def verdict(rounds: Sequence[Round], task: Task) -> Judgement:
    """The one place where a child's status is decided. A review can fail work, and never passes any."""
    judged, review = _unreviewed(rounds, task), standing(rounds).review
    if not task.review or judged.status != "ok" or (review and review.verdict == "APPROVE"):
        return judged
    if not review:
        return Judgement("partial", None, ("it has not been reviewed",))
    what = "the review rejected it" if review.verdict else "the review gave no verdict"
    gap = f"{what}: {one_line('; '.join(review.findings), 600)}".removesuffix(": ")
    return Judgement("partial", None, (gap,))


def status_of_lapsed_reply(standing_status: RunStatus, reply: Round) -> RunStatus:
    """Only `runs reply` shows it. What is stored keeps its status."""
    if answer_of(reply).status == "cancelled":
        return "cancelled"
    return "failed" if standing_status == "failed" else "partial"


def _unreviewed(rounds: Sequence[Round], task: Task) -> Judgement:
    now, said = standing(rounds), last_said(rounds)
    answer = answer_of(now)
    gaps = unique([*_check_gaps(now.check), *_answer_gaps(rounds), *_work_gaps(rounds, task)])
    if answer.status == "cancelled":
        status: RunStatus = "cancelled"
    elif answer_of(_last_try(rounds)).out_of_budget:
        status = "partial"
    elif _failure(now.check) or (_misfits(now, task) and task.schema is not None):
        status = "failed"
    elif (answer.status == "ok" and gaps) or (said and said is not now):
        status = "partial"
    else:
        status = answer.status
    return Judgement(status, _failure(now.check) or answer.error, gaps)


def _check_gaps(check: CheckResult | None) -> Iterator[str | None]:
    yield _failure(check)
    if check and check.proof == "altered":
        yield f"its check counts for nothing, since it rests on its own changes to {listed(check.protected)}"


def _answer_gaps(rounds: Sequence[Round]) -> Iterator[str | None]:
    now, said = standing(rounds), last_said(rounds)
    answer = answer_of(now)
    if now.splits:
        yield "its subtasks have not been run"
    elif said and said is not now and now.kind != "undo":
        yield _no_answer(now)
    else:
        yield answer.error
    if not answer.error and (failed := _failed_answers(now)):
        yield f"no answer stands for: {listed(failed)}"
    if answer.cut_off:
        yield f"the answer was cut off: {answer.cut_by}".removesuffix(": ")
    if not (now.check and now.check.holds):  # where it holds, a denied command is only a warning
        yield from _denials(rounds)
    for each in _answers_behind(rounds):
        yield from each.blocked
    if blocked := prompts.why_blocked(answer.text):
        yield f"it was blocked: {one_line(blocked)}"


def _work_gaps(rounds: Sequence[Round], task: Task) -> Iterator[str]:
    now = standing(rounds)
    is_for_changes = task.check or (task.worktree and not task.code_review)
    if not now.work:
        yield "its changes are not stored yet; `runs diff` or `runs resume` takes them up"
    elif is_for_changes and not (now.work.files_changed or _gave_up(now)):
        yield "it changed no file"
    if _awaits_check(now, task) and not broke_off(now):
        yield "its check has not been run"
    for round in _since(rounds, "summary", *_FRESH_STARTS):
        yield from round.gaps
    if now.work:
        yield from now.work.gaps
    if _last_try(rounds) is not now:
        yield _no_answer(_last_try(rounds))


def _answers_behind(rounds: Sequence[Round]) -> list[Answer]:
    """Those that led to the standing work."""
    last = standing(rounds).number
    return [answer_of(each) for each in _since(rounds, *_FRESH_STARTS) if each.number <= last]


def _denials(rounds: Sequence[Round]) -> list[str]:
    commands = (command for each in _answers_behind(rounds) for command in each.denied)
    return [f"a command needed approval and was denied: {command}" for command in commands]


def _no_answer(round: Round) -> str:
    what = _IN_VAIN.get(round.kind, f"the {round.kind} got no answer")
    why = answer_of(round).error or one_line(answer_of(round).text)
    return f"{what} ({why}), so the earlier answer stands"


def lapsed_reply(rounds: Sequence[Round]) -> str | None:
    """Says so if the last round is a reply that changed neither the status nor the work."""
    if not rounds or rounds[-1] is _last_try(rounds):
        return None
    return _no_answer(rounds[-1]) + (", with the earlier changes" if rounds[-1].start else "")


def _failure(check: CheckResult | None) -> str | None:
    if not check or check.passed:
        return None
    last_line = one_line(check.output.rpartition("\n")[2], 160)
    return f"the check `{check.command}` failed: {last_line}".removesuffix(": ")


def _gave_up(round: Round) -> bool:
    return not has_text(round) or bool(prompts.why_blocked(answer_of(round).text))


def _misfits(round: Round, task: Task) -> bool:
    return bool(task.wants_json and has_text(round) and answer_of(round).error and not round.leaves)


def _failed_answers(round: Round) -> list[str]:
    return [each.question for each in round.answers if each.status == "failed"]


def _awaits_check(round: Round, task: Task) -> bool:
    """What a child changed is checked even if it gave up."""
    if not (task.check and round.work) or round.check or round.splits:
        return False
    return bool(round.work.files_changed) or not _gave_up(round)


def next_step(rounds: Sequence[Round], child: Child) -> NextStep | None:
    """After a round or a check that has ended. None if the child's go is over."""
    now, last = standing(rounds), rounds[-1]
    if answer_of(last).status == "cancelled" or not now.work:
        return None
    if last is now and _awaits_check(now, child.task):
        return "check"
    if broke_off(last) or (last.kind == "reply" and last is not now):
        return None
    if now.splits:
        return "summary" if last is now else None
    if last is now and not _gave_up(now) and (step := _step_on_own_model(rounds, child.task)):
        return step
    # Another model would be stopped too, or would look for a way around.
    was_stopped = _gave_up(now) and any(each.denied or each.blocked for each in _answers_behind(rounds))
    may_escalate = child.stronger and not (now.escalated or was_stopped) and last.kind != "escalation"
    return "escalation" if may_escalate and shortfall(now, child.task) else None


def _step_on_own_model(rounds: Sequence[Round], task: Task) -> NextStep | None:
    """A failed check and a rejection each go back once."""
    now = standing(rounds)
    turns = {each.kind for each in _since(rounds, *_FRESH_STARTS)}
    if now.check and not now.check.holds and "repair" not in turns:
        return "repair"
    if task.review and not now.review and _unreviewed(rounds, task).status == "ok":
        return "review"
    if now.review and now.review.verdict == "REJECT" and "revision" not in turns:
        return "revision"
    return None


def shortfall(round: Round, task: Task) -> str | None:
    """What a stronger model may do better."""
    if round.check and not round.check.holds:
        return "changed what its check rests on" if round.check.passed else "failed its check"
    if _misfits(round, task):
        return "failed its schema"
    if _failed_answers(round) and has_text(round):
        return "gave answers that failed their check"
    if round.review and round.review.verdict == "REJECT":
        return "was rejected"
    return "was blocked" if prompts.why_blocked(answer_of(round).text) else None


def first_step(rounds: Sequence[Round], child: Child) -> NextStep:
    """For a child that is to be done: what an interruption kept it from, or else the task anew."""
    kept = counted(rounds)
    ended = [each for each in rounds if each in kept or not (each.kind == "reply" or broke_off(each))]
    if not ended:
        return "task"
    last = ended[-1]
    if last.kind == "summary" and (broke_off(last) or any(leaf.status != "ok" for leaf in last.leaves)):
        return "summary"
    if (review := standing(ended).review) and not review.verdict:
        return "review"
    if not answer_of(last).text:
        return "task"
    return next_step(ended, child) or "task"


def outcome_of(rounds: Sequence[Round], child: Child) -> Outcome:
    task, now, go = child.task, standing(rounds), _since(rounds, "task")
    judged = verdict(rounds, task)
    said, last = answer_of(last_said(rounds) or now), answer_of(_last_try(rounds))
    terms = terms_of(rounds) or Terms(child.decision)
    work = now.work or RoundWork()
    attempts = tuple(attempt for each in go for attempt in (*answer_of(each).attempts, *each.review_attempts))
    leaves = next((each.leaves for each in reversed(go) if each.leaves), ())
    warnings = [
        *terms.warnings,
        *(note for each in go for note in answer_of(each).warnings),
        *(note for leaf in leaves for note in leaf.warnings),
        *(f"{child.label}: {note}" for note in work.warnings),
        lapsed_reply(rounds),
    ]
    if now.check and now.check.holds:
        warnings += [*_denials(rounds), _changed_tests(now.check, child)]
    text = said.text if last_said(rounds) else ""
    if now.answers and text.startswith('{"answers"'):  # else it is a reply in prose
        text = in_words(now.answers)
    return Outcome(
        status=judged.status,
        text=text,
        answers=now.answers if text else _unanswered(now, task),
        decision=terms.decision,
        model=said.model,
        error=judged.error,
        hint=last.hint,
        attempts=attempts,
        children=leaves,
        usage=total([*(each.usage for each in attempts), *(leaf.usage for leaf in leaves)]),
        tools=terms.tools,
        trimmed=terms.trimmed,
        missing_tools=said.missing_tools,
        denied=unique(command for each in _answers_behind(rounds) for command in each.denied),
        path=task.paths[0] if len(task.paths) == 1 else None,
        data=None if _failure(now.check) else now.data,
        files_changed=work.files_changed,
        worktree=bool(task.worktree),
        check=now.check,
        check_before=terms.check_before,
        review=now.review,
        cached=now.cached,
        escalated=now.escalated,
        out_of_budget=last.out_of_budget,
        gaps=judged.gaps,
        warnings=unique(warnings),
    )


def _unanswered(round: Round, task: Task) -> tuple[CheckedAnswer, ...]:
    error = answer_of(round).error
    reason = NOT_DONE if broke_off(round) or lasting_refusal(error) else error or ""
    return tuple(CheckedAnswer(question, reason=reason) for question in task.ask or ())


def _changed_tests(check: CheckResult, child: Child) -> str | None:
    if not check.protected:
        return None
    who = child.label if child.whole.parts else "the child"
    what = "though the check passes without that too"
    if child.task.protect == ():
        what = "which were not protected"
    return f"{who} changed tests or their config, {what}: {listed(check.protected)}"


def handed_back(child: Child) -> Outcome:
    decision = child.decision
    text = f"Not delegated (rule {decision.rule}: {'; '.join(decision.reasons)}). Do this yourself."
    unchecked = "its check or worktree was not used" if child.task.check or child.task.worktree else None
    warnings = unique([*decision.warnings, unchecked])
    return Outcome(status="ok", text=text, decision=decision, handed_back=True, warnings=warnings)

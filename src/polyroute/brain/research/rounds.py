"""The research stage: in each round, researchers and builders work side by side."""

import contextlib
import threading
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.brain.commission import Commission
from polyroute.brain.findings import Findings, Gap, Work, has_passed
from polyroute.brain.plan import PlannedTask
from polyroute.brain.request import ROUNDS
from polyroute.brain.research import builders, coverage, planning, researchers
from polyroute.checking.claims import Claim
from polyroute.formats.text import one_line
from polyroute.runs.answers import Answer


def research(findings: Findings, commission: Commission) -> Findings:
    session, most_rounds = commission.session, ROUNDS[commission.request.depth]
    tasks: Sequence[PlannedTask] = findings.plan.work if findings.plan else ()
    while tasks:
        could_write = findings.rounds and findings.passed
        with commission.allowance.saving() if could_write else contextlib.nullcontext():
            findings = _round(tasks, findings, commission)
        # Where every call failed, the fault is the provider's, and more tasks would not mend it.
        answered = any(each.replies for each in findings.work)
        if not answered or findings.rounds >= most_rounds or session.stopped():
            break
        tasks = planning.further_tasks(findings, commission)
    findings = coverage.measured(findings, commission.sources, session.run)
    return findings if findings.passed else _without_evidence(findings, commission)


def _without_evidence(findings: Findings, commission: Commission) -> Findings:
    run = commission.session.run
    if spent := commission.allowance.spent():
        why, hint = f" ({spent})", f"`polyroute runs resume {run.id}` may spend as much again."
    else:
        why, hint = "", f"{run.folder / 'verification.md'} and the task files say why."
    hint = next((each.hint for each in findings.work if each.hint), hint)
    return replace(findings, error=f"no evidence was gathered{why}, so there is no brief", hint=hint)


def _round(tasks: Sequence[PlannedTask], findings: Findings, commission: Commission) -> Findings:
    outputs = {each.task.id: _output(each, findings.claims_of(each.task.id)) for each in findings.work}
    ended = {task.id: threading.Event() for task in tasks}

    def do(task: PlannedTask) -> tuple[Work, Sequence[Claim], Gap | None]:
        try:
            for id in ended.keys() & task.depends_on:
                ended[id].wait()
            inputs = {id: outputs.get(id, "") for id in task.depends_on}
            if task.role == "builder":
                work, answer = builders.build(task, inputs, commission)
                claims: Sequence[Claim] = ()
            else:
                work, answer, claims = researchers.research(task, inputs, commission)
            outputs[task.id] = _output(work, claims)
            if refused := answer.denied or answer.blocked:  # a command or path is not for the brief
                commission.warn(f"task {task.id} was refused: {one_line(refused[0])}")
            return work, claims, _gap(task, answer, bool(outputs[task.id]))
        finally:
            ended[task.id].set()

    done = commission.crew.calls.each(do, tasks, threads=len(tasks))
    return replace(
        findings,
        rounds=findings.rounds + 1,
        work=(*findings.work, *(work for work, _, _ in done)),
        claims=(*findings.claims, *(claim for _, claims, _ in done for claim in claims)),
        gaps=(*findings.gaps, *(gap for _, _, gap in done if gap)),
    )


def _output(work: Work, claims: Sequence[Claim]) -> str:
    """What a task that depends on this one is shown."""
    if work.computation:
        return f"[{work.task.id}] (computed, not from a source) {work.computation.summary}"
    return "\n".join(f"[{claim.id}] {claim.text}" for claim in claims if has_passed(claim))


def _gap(task: PlannedTask, answer: Answer, gave_something: bool) -> Gap | None:
    if answer.error:
        problem = f"failed: {answer.error}"
    elif answer.denied and not gave_something:
        problem = "was denied a command that needs approval"
    elif answer.blocked:
        problem = f"was hindered: {answer.blocked[0].partition(' (')[0]}"
    elif answer.cut_off:
        problem = "was cut off, so it may be incomplete"
    elif gave_something:
        return None
    elif task.role == "builder":
        problem = "gave no figure that a command had worked out and printed"
    else:
        problem = "found nothing that passed the check"
    return Gap("unanswered", f"task {task.id} ({task.goal}) {problem}", task.goal, answer.status != "ok")

"""The first stage: a follow-up starts from the claims that passed in earlier runs."""

from msgspec.structs import replace

from polyroute.brain.commission import Commission
from polyroute.brain.findings import Findings, Work, has_passed, task_of
from polyroute.brain.plan import PlannedTask, with_suffix
from polyroute.checking import rulings
from polyroute.formats.text import counted


def inherit(findings: Findings, commission: Commission) -> Findings:
    """Each is checked again. It keeps its id, unless another earlier run has taken that.

    What was rejected there is no evidence here, and only a revision takes over builders' figures.
    """
    work, claims = list(findings.work), list(findings.claims)
    for run_id, earlier in commission.sources.earlier.items():
        again = (rulings.checked(each, commission.sources.index(each.url)) for each in earlier.passed)
        passed = list(filter(has_passed, again))
        if lost := len(earlier.passed) - len(passed):
            commission.warn(f"{counted(lost, 'claim')} of run {run_id} did not pass the check again")
        tasks = {task.id: task for task in earlier.tasks}
        for old in dict.fromkeys(map(task_of, passed)):
            taken = {each.task.id for each in work}
            id = with_suffix(old, taken) if old in taken else old
            task = tasks.get(old, PlannedTask(old, "researcher", earlier.objective))
            work.append(Work(replace(task, id=id), from_run=run_id))
            claims += [replace(each, id=id + each.id[len(old) :]) for each in passed if task_of(each) == old]
    findings = replace(findings, work=tuple(work), claims=tuple(claims))
    return _for_revision(findings, commission.revised) if commission.revised else findings


def _for_revision(findings: Findings, earlier: Findings) -> Findings:
    """Nothing is researched, so the earlier run's figures and gaps hold too."""
    task_gaps = (gap for gap in earlier.gaps if gap.kind == "unread" or gap.message.startswith("task "))
    hint = "to close the earlier run's gaps, resume that run and revise it again"
    gaps = (replace(gap, resumable=False, hint=hint) if gap.resumable else gap for gap in task_gaps)
    return replace(
        findings,
        parts=earlier.parts,
        work=tuple(replace(each, replies=()) for each in earlier.work),
        gaps=tuple(dict.fromkeys(gaps)),
        verifier_test="passed" if earlier.verifier_test == "passed" else None,
    )

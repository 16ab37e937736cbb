"""What the orchestrator is asked: for the first plan and, after a round, for what is still missing."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from polyroute.brain import plan as plans
from polyroute.brain.commission import Commission
from polyroute.brain.findings import Findings, Gap, has_passed
from polyroute.brain.plan import MAX_TASKS, PLAN_FILE, BadPlan, Plan, PlannedTask
from polyroute.brain.research import reading
from polyroute.brain.sources import GivenSources
from polyroute.errors import PolyrouteError
from polyroute.formats.text import one_line
from polyroute.runtimes.jobs import Reply

_OFFERS = {
    "researcher": "researcher (finds facts in sources, and works out figures from their tables by SQL)",
    "builder": "builder (runs code on other tasks' results; the writer does simple arithmetic itself)",
}
_FORMAT = (
    '{"parts": ["..."], "tasks": [{"id": "t1", "role": "researcher", "goal": "...", "depends_on": []}]}\n'
    "`parts` has each thing that the objective itself asks, in a few words; the brief is held to them."
)
_MAY_READ_ALL = (
    "Researchers get short sources whole, and look things up in long ones. If no passage may be missed, as "
    'for a summary of a whole document, give one task "read_all": true, which costs a call for each '
    f"{reading.PART:,} characters."
)
_READS_ALL = (
    'Every source is to be read whole, so plan one researcher\'s task for all of it, with "read_all": true.'
)
_WHAT_IS_MISSING = (
    "Add tasks only for what the objective needs and is missing, thin, old or disputed above. Repeat no "
    "goal; a researcher does not see these claims, so put what it needs into `context`. Start the ids at "
    '{id}. If this is enough, answer {{"tasks": []}}.'
)
_CLAIM_CHARACTERS = (40_000, 10_000)
"""The second is for a model that the first does not fit."""
_CUT = "it was cut off before its end; give the whole plan, more briefly"
_KEPT_OPTIONS = ("objective", "sources_only", "web", "style", "strict", "from_run", "read_all")
_MOST_SOURCES = 30
_OUTLINE_CHARACTERS = 9000


def plan(findings: Findings, commission: Commission) -> Findings:
    request = commission.request
    if request.revise:
        return findings
    known = _stored(findings, commission)
    if not known and request.plan:
        known = plans.beside(request.plan, findings.tasks)
    findings = replace(findings, plan=known) if known else _asked(findings, commission)
    if not findings.plan:
        return findings
    options = {name: getattr(request, name) for name in _KEPT_OPTIONS}
    made = replace(findings.plan, **options, sources=commission.sources.named)
    if request.read_all:
        made = _reading_all(made, findings)
    commission.session.run.write(PLAN_FILE, made)
    return replace(findings, plan=made, parts=made.parts)


def _reading_all(made: Plan, findings: Findings) -> Plan:
    """Unless the planner has chosen one, each researcher does. A follow-up's plan may have none."""
    if any(task.read_all and task.role == "researcher" for task in made.tasks):
        return made
    if not any(task.role == "researcher" for task in made.tasks):
        added = PlannedTask("read", "researcher", one_line(findings.objective, 1000))
        made = plans.beside(replace(made, tasks=(*made.tasks, added)), findings.tasks)
    return replace(made, tasks=tuple(replace(t, read_all=t.role == "researcher") for t in made.tasks))


def further_tasks(findings: Findings, commission: Commission) -> Sequence[PlannedTask]:
    """For the next round. An answer that cannot be used only ends the rounds."""
    label = f"round {findings.rounds + 1}"
    # The basis is fixed, so that a resume goes on with the tasks that it has already paid for.
    if not commission.crew.stored(label, label) and not commission.allowance.allows_more_research():
        commission.warn(f"{label} was not started, so that the rest of the budget is left for writing")
        return ()
    for room in _CLAIM_CHARACTERS:
        answer = commission.crew.ask("orchestrator", label, _prompt(findings, commission, room), basis=label)
        if not answer.is_too_long:
            break
    if answer.error:
        commission.warn(f"{label} was not planned: {answer.error}")
        return ()
    if answer.cut_off:
        commission.warn(f"the plan of {label} was cut off; its finished tasks are used")
    try:
        return _read(answer.text, answer.cut_off, findings, commission).work
    except BadPlan as error:
        commission.warn(f"{label} was not started, since its plan cannot be used: {error}")
        return ()


def _stored(findings: Findings, commission: Commission) -> Plan | None:
    """The plan of an earlier start of this run, which a person may have edited, unless it was cut off."""
    path, answer = commission.session.run.folder / PLAN_FILE, commission.crew.stored("plan", "plan")
    if not path.exists() or (answer and answer.status != "ok"):
        return None
    try:
        return plans.beside(plans.from_file(path), findings.tasks, str(path))
    except PolyrouteError as error:
        commission.warn(f"{error.message}; the plan was made again")
        return None


def _asked(findings: Findings, commission: Commission) -> Findings:
    def complaint(reply: Reply) -> str | None:
        if _is_cut(reply.text, reply.status == "cut_off"):
            return _CUT
        try:
            plans.from_reply(reply.text, False, commission.roles, findings.tasks)
        except BadPlan as error:
            return str(error)
        return None

    answer = commission.crew.ask(
        "orchestrator", "plan", _prompt(findings, commission), complaint, basis="plan"
    )
    cut = _is_cut(answer.text, answer.cut_off)
    try:
        if answer.error and not cut:
            raise BadPlan(answer.error)
        made = _read(answer.text, cut, findings, commission)
    except BadPlan as error:
        why = f"it was cut off, and {error}" if cut else error
        if findings.passed and not commission.request.plan_only:
            gap = Gap("unanswered", f"nothing new was researched, since there is no usable plan: {why}")
            return findings.with_gaps(gap)
        return replace(findings, error=f"no usable plan: {why}", hint=answer.hint)
    if cut:
        message = "the plan was cut off, so tasks may be missing; its finished ones are used"
        findings = findings.with_gaps(Gap("unanswered", message))
    return replace(findings, plan=made)


def _is_cut(text: str, cut_off: bool) -> bool:
    """A stream can also just end, within the list of tasks."""
    return cut_off or (text.count("[") > text.count("]") and not text.rstrip("` \n").endswith("]}"))


def _read(text: str, cut_off: bool, findings: Findings, commission: Commission) -> Plan:
    made, mended = plans.from_reply(text, cut_off, commission.roles, findings.tasks)
    if made.work:
        for fault in mended:
            commission.warn(f"the plan was mended: {fault}")
    return made


def _prompt(findings: Findings, commission: Commission, room: int = _CLAIM_CHARACTERS[0]) -> str:
    """Every round's starts alike, so that a provider can cache that."""
    sources = commission.sources
    parts = [
        f"Roles: {', '.join(_OFFERS[role] for role in commission.roles)}. Writing and verifying need no "
        f"task. At most {MAX_TASKS} tasks; two to four usually do.\nAnswer with JSON only: {_FORMAT}",
        f"Objective:\n{findings.objective}",
    ]
    if sources.addresses:
        parts.append(_given(sources))
    if commission.request.read_all:
        parts.append(_READS_ALL)
    elif sources.size > reading.PART:
        parts.append(_MAY_READ_ALL)
    if not commission.has_web:
        parts.append("They cannot search the web.")
    if unread := [gap.message for gap in sources.gaps[:_MOST_SOURCES]]:
        parts.append(f"Do not count on these: {'; '.join(unread)}")
    parts += [f"This follows up on: {one_line(each.objective, 1000)}" for each in sources.earlier.values()]
    if findings.work:
        parts += _so_far(findings, sources, room)
    return "\n\n".join(parts)


def _given(sources: GivenSources) -> str:
    shown, others = sources.addresses[:_MOST_SOURCES], sources.addresses[_MOST_SOURCES:]
    lines = [reading.described(sources, each, _OUTLINE_CHARACTERS // len(shown)) for each in shown]
    if others:
        lines.append(f"and {len(others)} more")
    return "\n".join(["The researchers are given:", *lines])


def _so_far(findings: Findings, sources: GivenSources, room: int) -> Iterator[str]:
    width = max(room // (len(findings.passed) or 1), 100)
    most = max(room // 160 // len(findings.work), 1)
    for work in findings.work:
        claims = list(filter(has_passed, findings.claims_of(work.task.id)))
        lines = [
            f"[{each.id}] {one_line(each.text, width)} ({sources.name_of(each.url)})"
            for each in claims[:most]
        ]
        if len(claims) > most:
            lines.append(f"and {len(claims) - most} more claims")
        if work.computation:
            lines.append(f"[{work.task.id}] {one_line(work.computation.summary, 2000)}")
        yield "\n".join([f"Task {work.task.id} ({work.task.goal}) gave:", *(lines or ["nothing"])])
    gaps = [f"- {gap.message}" for gap in findings.gaps if gap.kind != "unread"]
    gaps += [f"- not found: {gap}" for gap in findings.reported_gaps]
    if gaps:
        yield "\n".join(["Gaps:", *gaps])
    yield _WHAT_IS_MISSING.format(id=next(plans.free_ids({task.id for task in findings.tasks})))

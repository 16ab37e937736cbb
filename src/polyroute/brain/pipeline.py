"""The stages of a brief, in their fixed order, and the files that they leave in the run folder."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from polyroute.brain import records, result
from polyroute.brain.blocks import facts
from polyroute.brain.commission import Commission
from polyroute.brain.drafts import assembly, judging, parts, writing
from polyroute.brain.findings import Findings
from polyroute.brain.outputs import audit, html, markdown
from polyroute.brain.research import follow_up, planning, rounds
from polyroute.brain.result import Brief
from polyroute.formats.text import printable
from polyroute.runs.requests import RunStatus
from polyroute.runs.session import Session
from polyroute.runs.store import Run

Stage = Callable[[Findings, Commission], Findings]
PLANNING: Sequence[Stage] = (follow_up.inherit, planning.plan)
STAGES: Sequence[Stage] = (
    *PLANNING,
    rounds.research,
    writing.write,
    judging.verify,
    writing.repair,
    judging.settle,
    assembly.assemble,
    parts.judge,
)


def run(commission: Commission) -> Brief:
    request, sources, session = commission.request, commission.sources, commission.session
    findings = Findings(objective=request.objective, given=tuple(sources.addresses), gaps=tuple(sources.gaps))
    for stage in PLANNING if request.plan_only else STAGES:
        if findings.error or session.stopped():
            break
        findings = stage(findings, commission)
    warnings = tuple(dict.fromkeys([*request.notes, *commission.crew.warnings]))
    status = _status(findings, session)
    if request.plan_only and findings.plan and status != "cancelled":
        return result.of_plan(findings.plan, findings, warnings)
    if status == "cancelled":  # what had been drafted was not yet checked
        findings = replace(findings, blocks=(), error=None, hint=None)
    if _gives_less(findings, status, session.run):
        if status == "cancelled":
            return Brief(status=status, warnings=warnings)
        why = findings.error or findings.unfinished[0].message
        return Brief(status="failed", error=why, hint=findings.hint, warnings=warnings)
    text = markdown.brief(findings) if status in ("ok", "partial") else ""
    _write(findings, text, status, session)
    return result.of_findings(findings, status, text, warnings, session.run.folder / "report.html")


def _status(findings: Findings, session: Session) -> RunStatus:
    if session.stopped():
        return "cancelled"
    if findings.error:
        return "failed"
    return "partial" if any(gap.resumable or gap.hint for gap in findings.gaps) else "ok"


def _gives_less(findings: Findings, status: RunStatus, run: Run) -> bool:
    """Whether this is a resume that was broken off, and so must leave the earlier files as they are."""

    def worth(each: Findings) -> tuple[bool, int]:
        count = len(facts(each.blocks))
        return bool(count) and not {"unwritten", "unverified"} & set(each.notes), count

    if status in ("cancelled", "failed"):
        return (run.folder / ("report.html" if status == "cancelled" else "synthesis.md")).exists()
    earlier = records.load(run) if findings.unfinished else None
    return bool(earlier and worth(findings) < worth(earlier))


def _write(findings: Findings, text: str, status: RunStatus, session: Session) -> None:
    files = {f"task_{each.task.id}.md": audit.task_file(each, findings) for each in findings.work}
    if text:
        files["synthesis.md"] = text
    files["verification.md"] = audit.verification(findings)
    files["report.html"] = html.report(findings, status, session.run.id, session.ledger)
    for name, content in files.items():
        session.run.write_text(name, printable(content))
    records.save(session.run, findings)

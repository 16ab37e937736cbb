"""The findings of a run that has ended, read from its folder."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from polyroute.brain.drafts import parsing
from polyroute.brain.findings import FINDINGS_FILE, CitedPage, Findings, Gap, Notice, Work, has_passed
from polyroute.brain.plan import PLAN_FILE, Plan
from polyroute.brain.request import BrainRequest
from polyroute.brain.result import Brief
from polyroute.errors import PolyrouteError
from polyroute.evidence import check
from polyroute.evidence.check import Claim
from polyroute.evidence.fetching.addresses import is_url
from polyroute.evidence.fetching.library import Library
from polyroute.runs.store import RUN_FILE, Run

# In the first release's files: "[1][2][computed: t3]", and "- **PASS** s1: It grew. (cites t1.1, t3)"
_MARKS = re.compile(r"(?:\[(?:\d+|computed: [\w-]+)\])+")
_KEPT = re.compile(r"(?m)^- \*\*(?:PASS|NOT JUDGED)\*\* .* \(cites ([^()]*)\)$")
_NOTES: dict[str, Notice] = {"> No synthesis could": "unwritten", "> No model verified": "unverified"}


class _Head(Struct):
    run_id: str
    kind: str


class _Copy(Struct):
    url: str


def is_run_folder(folder: Path) -> bool:
    head = Run(folder).load(RUN_FILE, _Head)
    return bool(head and head.kind == "brain")


def load(run: Run) -> Findings:
    """Also those of a run whose findings file is damaged, or of the first release, which wrote none."""
    record = run.record()
    if record.kind != "brain":
        raise PolyrouteError(
            f"run {run.id} is of the kind '{record.kind}', and has no brief",
            hint="Name a run of `brain`; `polyroute runs list` shows each run's kind.",
        )
    if findings := if_any(run):
        return findings
    if record.status == "running":
        raise PolyrouteError(
            f"run {run.id} is still running", hint=f"Wait for `polyroute runs show --wait {run.id}`."
        )
    if run.decoded(record.request, BrainRequest).plan_only:
        hint = f"Go on with `polyroute brain --plan {run.folder / PLAN_FILE}`."
        raise PolyrouteError(f"run {run.id} has only a plan", hint=hint)
    raise PolyrouteError(
        f"{run.folder / FINDINGS_FILE} is missing or damaged",
        hint=f"`polyroute runs resume {run.id}` makes it again, and pays only for what was unfinished.",
    )


def if_any(run: Run) -> Findings | None:
    if findings := run.load(FINDINGS_FILE, Findings):
        return findings
    record = run.record()
    if not record.result or record.result.get("statements"):  # only the first release's results lack them
        return None
    request, brief = run.decoded(record.request, BrainRequest), run.decoded(record.result, Brief)
    return None if request.plan_only else _of_first_release(run, request, brief)


def _of_first_release(run: Run, request: BrainRequest, brief: Brief) -> Findings:
    library = Library.stored(run.folder / "pages")
    claims = msgspec.convert(brief.claims, list[Claim], from_attributes=True)
    claims = [
        replace(each, passage=check.check(each, library).passage) if has_passed(each) else each
        for each in claims
    ]
    plan = run.load(PLAN_FILE, Plan)
    copies = (run.load(f"pages/{path.name}", _Copy) for path in sorted(run.folder.glob("pages/*.json")))
    findings = Findings(
        objective=request.objective,
        given=tuple(
            each.url for each in copies if each and (not is_url(each.url) or each.url in request.sources)
        ),
        plan=plan,
        rounds=1,
        work=tuple(map(Work, plan.work if plan else ())),
        claims=tuple(claims),
        notes=tuple(note for start, note in _NOTES.items() if brief.text.startswith(start)),
        gaps=tuple(map(_gap, brief.gaps)),
        error=brief.error,
    )
    return _with_brief(findings, brief.text, _cited(run), library)


def _gap(message: str) -> Gap:
    if found := re.match(r"the (?:source|file) (.*?) was not read: ", message):
        return Gap("unread", message, found[1])
    found = re.match(r"(?s)task \S+ \((.*?)\) (?:failed|was|found)", message)
    return Gap("unanswered", message, found[1]) if found else Gap("unfinished", message)


def _cited(run: Run) -> list[str]:
    """For each statement of the brief, in order, the ids that it cites."""
    try:
        return _KEPT.findall((run.folder / "verification.md").read_text("utf-8", "replace"))
    except OSError:
        return []


def _with_brief(findings: Findings, text: str, cited: Sequence[str], library: Library) -> Findings:
    body = re.sub(r"\A> No (?:synthesis|model) .*\n", "", text)
    for title, has_it in (("Sources", True), ("Gaps", bool(findings.gaps))):
        body = f"\n{body}".rsplit(f"\n## {title}\n", 1)[0] if has_it else body
    if len(cited) != len(_MARKS.findall(body)):
        return replace(findings, error=findings.error or "its verification.md is missing or damaged")
    ids = iter(cited)
    urls = {claim.id: claim.url for claim in findings.claims}
    known = {*urls, *(id for each in cited for id in each.split(", "))}
    findings = replace(
        findings, blocks=parsing.parse(_MARKS.sub(lambda _: f"[{next(ids)}]", body), known, strict=True)
    )
    # The release marked a statement of several sentences only once, at its end. None was analysis.
    blocks = tuple(
        replace(
            block,
            statements=tuple(
                replace(s, kind="fact") if s.kind == "analysis" else s for s in block.statements
            ),
        )
        for block in findings.blocks
    )
    used = dict.fromkeys(urls[id] for each in findings.statements for id in each.cites if id in urls)
    pages = {url: library.page(url) for url in used}
    sources = (CitedPage((url,), page.title, page.published, page.retrieved) for url, page in pages.items())
    return replace(findings, blocks=blocks, sources=tuple(sources))

"""The findings of a run that has ended, read from its folder."""

from pathlib import Path

from msgspec import Struct

from polyroute.brain import records
from polyroute.brain.findings import Findings
from polyroute.brain.plan import PLAN_FILE
from polyroute.brain.records import FINDINGS_FILE
from polyroute.brain.request import BrainRequest
from polyroute.errors import PolyrouteError
from polyroute.runs.store import RUN_FILE, Run


class _Head(Struct):
    run_id: str
    kind: str


def is_run_folder(folder: Path) -> bool:
    head = Run(folder).load(RUN_FILE, _Head)
    return bool(head and head.kind == "brain")


def has_findings(run: Run) -> bool:
    return bool(run.record().result and records.load(run))


def load(run: Run) -> Findings:
    record = run.record()
    if record.kind != "brain":
        raise PolyrouteError(
            f"run {run.id} is of the kind '{record.kind}', and has no brief",
            hint="Name a run of `brain`; `polyroute runs list` shows each run's kind.",
        )
    if findings := records.load(run):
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

"""`findings.json`: the part of the findings that outlives a run.

Its types repeat those of the findings without the fields that only a stage needs, which can so change
freely. A change here needs a default, or a step in `runs/migrations/`; a test pins the fields.
"""

import msgspec
from msgspec import Struct

from polyroute.brain.blocks import Queried
from polyroute.brain.findings import CitedPage, Computation, Coverage, Findings, Gap
from polyroute.brain.plan import PlannedTask
from polyroute.checking.claims import Claim, Worked
from polyroute.runs.store import Run

FINDINGS_FILE = "findings.json"
_Texts = tuple[str, ...]


class _Work(Struct):
    task: PlannedTask
    replies: _Texts = ()
    computation: Computation | None = None
    from_run: str = ""
    gaps: _Texts = ()


class _Statement(Struct):
    text: str
    kind: str = "fact"
    cites: _Texts = ()
    formulas: _Texts = ()
    header: str = ""
    columns: tuple[tuple[str, int], ...] = ()
    verdict: str = "PASS"
    reason: str = ""
    correction: str = ""
    corrected_from: str = ""
    worked: tuple[Worked, ...] = ()
    queries: tuple[Queried, ...] = ()


class _Block(Struct):
    kind: str
    statements: tuple[_Statement, ...]
    level: int = 0
    numbered: bool = False
    chart: str = ""


class FindingsRecord(Struct, kw_only=True):
    objective: str
    given: _Texts
    parts: _Texts = ()
    coverage: tuple[Coverage, ...] = ()
    rounds: int
    work: tuple[_Work, ...]
    claims: tuple[Claim, ...]
    blocks: tuple[_Block, ...]
    removed: tuple[_Statement, ...] = ()
    verifier_test: str | None = None
    sources: tuple[CitedPage, ...]
    notes: _Texts
    gaps: tuple[Gap, ...]
    error: str | None


def save(run: Run, findings: Findings) -> None:
    run.write(FINDINGS_FILE, msgspec.convert(findings, FindingsRecord, from_attributes=True))


def load(run: Run) -> Findings | None:
    record = run.load(FINDINGS_FILE, FindingsRecord)
    return msgspec.convert(record, Findings, from_attributes=True) if record else None

"""`findings.json`. It has types of its own, so that the working ones can change without orphaning a brief.

A change here needs a step in `runs/migrations/`.
"""

import msgspec
from msgspec import Struct

from polyroute.brain.findings import Findings
from polyroute.runs.store import Run

FINDINGS_FILE = "findings.json"
_Texts = tuple[str, ...]


class _Task(Struct):
    id: str
    role: str
    goal: str
    context: str = ""
    toolsets: _Texts = ()
    expected_output: str = ""
    depends_on: _Texts = ()


class _Command(Struct):
    text: str
    output: str


class _Computation(Struct):
    summary: str
    figures: _Texts
    commands: tuple[_Command, ...]


class _Work(Struct):
    task: _Task
    replies: _Texts = ()
    computation: _Computation | None = None
    from_run: str = ""


class _Figure(Struct):
    text: str
    outcome: str


class _Claim(Struct):
    id: str
    text: str
    url: str
    quotes: _Texts
    status: str
    reason: str
    sentences: _Texts
    passage: str
    locator: str = ""
    found: str = ""
    suggestion: str = ""
    figures: tuple[_Figure, ...] = ()
    verdict: str | None = None


class _Operand(Struct):
    figure: str
    support: int
    unit: int
    sentence: str
    locator: str


class _Formula(Struct):
    formula: str
    figure: str
    value: float
    operands: tuple[_Operand, ...]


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
    worked: tuple[_Formula, ...] = ()


class _Block(Struct):
    kind: str
    statements: tuple[_Statement, ...]
    level: int = 0
    numbered: bool = False


class _Source(Struct):
    addresses: _Texts
    title: str = ""
    published: str | None = None
    retrieved: str | None = None


class _Gap(Struct):
    kind: str
    message: str
    subject: str = ""
    resumable: bool = True


class FindingsRecord(Struct, kw_only=True):
    objective: str
    given: _Texts
    rounds: int
    work: tuple[_Work, ...]
    claims: tuple[_Claim, ...]
    blocks: tuple[_Block, ...]
    removed: tuple[_Statement, ...] = ()
    verifier_test: str | None = None
    sources: tuple[_Source, ...]
    notes: _Texts
    gaps: tuple[_Gap, ...]
    error: str | None


def save(run: Run, findings: Findings) -> None:
    run.write(FINDINGS_FILE, msgspec.convert(findings, FindingsRecord, from_attributes=True))


def load(run: Run) -> Findings | None:
    record = run.load(FINDINGS_FILE, FindingsRecord)
    return msgspec.convert(record, Findings, from_attributes=True) if record else None

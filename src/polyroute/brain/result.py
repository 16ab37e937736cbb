"""What `brain` gives."""

import json
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from polyroute.brain.findings import Coverage, Findings
from polyroute.brain.plan import Plan
from polyroute.checking.claims import ListedClaim, VerifierTest
from polyroute.runs.requests import Result, RunStatus


class ListedStatement(Struct, frozen=True):
    """A statement of the brief, as it stands in a result."""

    id: str
    text: str
    kind: Literal["fact", "derived", "analysis", "assumption"]
    cites: tuple[str, ...]
    formula: str | None
    """Several are joined by `; `. A builder's figure is derived, and has none."""
    sql: str | UnsetType = UNSET
    """Likewise its queries, if it has any."""


class Brief(Result, frozen=True, kw_only=True):
    text: str = ""
    claims: tuple[ListedClaim, ...] = ()
    statements: tuple[ListedStatement, ...] = ()
    removed: int = 0
    rounds: int = 1
    """Of research."""
    verifier_test: VerifierTest = None
    coverage: tuple[Coverage, ...] = ()
    report: str | UnsetType = UNSET
    plan: Plan | UnsetType = UNSET
    """Only for a run that stopped after its plan, and so has no report."""

    @property
    def is_empty(self) -> bool:
        return not self.text

    @property
    def gains_by_resume(self) -> bool:
        """A brief has a `hint` only where something else would help."""
        return not (self.text and self.hint)


def of_plan(plan: Plan, findings: Findings, warnings: tuple[str, ...]) -> Brief:
    text = json.dumps(msgspec.to_builtins(plan), indent=2, ensure_ascii=False) + "\n"
    gaps = tuple(gap.message for gap in findings.gaps if gap.kind != "unread")
    return Brief(
        status="partial" if gaps else "ok", text=text, plan=plan, rounds=0, gaps=gaps, warnings=warnings
    )


def of_findings(
    findings: Findings, status: RunStatus, text: str, warnings: tuple[str, ...], report: Path
) -> Brief:
    from polyroute.brain.inline import plain  # here, since showing a run needs no Markdown parser

    statements: list[ListedStatement] = []
    for each in findings.statements:
        if each.kind != "title":
            id, formula = f"s{len(statements) + 1}", "; ".join(each.formulas) or None
            sql = "; ".join(query.sql for query in each.queries) or UNSET
            statements.append(ListedStatement(id, plain(each.text), each.kind, each.cites, formula, sql))
    hint = findings.hint
    if not hint and not any(gap.resumable for gap in findings.gaps):
        hint = "; ".join(dict.fromkeys(gap.hint for gap in findings.gaps if gap.hint))
    return Brief(
        status=status,
        text=text,
        error=findings.error,
        hint=hint or None,
        claims=tuple(each.listed(ListedClaim) for each in findings.claims),
        statements=tuple(statements),
        gaps=tuple(gap.message for gap in findings.gaps),
        removed=len(findings.removed) + len(findings.rejected),
        rounds=findings.rounds,
        verifier_test=findings.verifier_test,
        coverage=findings.coverage,
        warnings=warnings,
        report=str(report),
    )

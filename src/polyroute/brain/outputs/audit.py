"""`verification.md` and the task files: what became of each claim and statement, for the run's owner."""

import re

from msgspec.structs import replace

from polyroute.brain import inline
from polyroute.brain.blocks import Statement
from polyroute.brain.findings import Findings, Work
from polyroute.brain.outputs.markdown import inert, section
from polyroute.checking.claims import Claim


def verification(findings: Findings) -> str:
    kept = [each for each in findings.statements if each.kind != "title"]
    if findings.verifier_test == "failed":
        kept = [replace(each, verdict="") for each in kept]
    parts = [
        "# Verification",
        f"The verifier {findings.verifier_test} its test." if findings.verifier_test else "",
        section("In the brief", [_statement_lines(each, f"s{n}: ") for n, each in enumerate(kept, start=1)]),
        section("Removed from the brief", [_statement_lines(each) for each in findings.removed]),
        section("Claims", [_claim_lines(claim) for claim in findings.claims]) or "No claims were gathered.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def task_file(work: Work, findings: Findings) -> str:
    task = work.task
    gaps = [gap.message for gap in findings.gaps if gap.message.startswith(f"task {task.id} (")]
    parts = [
        f"# Task {task.id} ({task.role})",
        inert(task.goal),
        f"It was done in run {work.from_run}." if work.from_run else "",
        *(f"Gap: {inert(gap)}" for gap in gaps),
        *(f"Not found: {inert(gap)}" for gap in work.gaps),
        section("Claims", [_claim_lines(claim) for claim in findings.claims_of(task.id)]),
        section("Commands", [_fenced(work.computation.transcript)] if work.computation else []),
        section("The model's answer", [_fenced(reply) for reply in work.replies]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _statement_lines(statement: Statement, id: str = "") -> str:
    basis = f"cites {', '.join(statement.cites)}" if statement.cites else statement.kind
    basis = f"assumption; {basis}" if statement.kind == "assumption" and statement.cites else basis
    lines = [f"- **{statement.verdict or 'NOT JUDGED'}** {id}{inert(inline.plain(statement.text))} ({basis})"]
    lines += [f"  - Formula: {inert(formula)}" for formula in statement.formulas]
    lines += [f"  - Query: {inert(query.sql)}" for query in statement.queries]
    lines += _details({"Why": statement.reason, "A correction of": statement.corrected_from})
    return "\n".join(lines)


def _claim_lines(claim: Claim) -> str:
    source = ", ".join(filter(None, [claim.url, claim.locator])) or "none"
    lines = [f"- **{claim.status}** {claim.id}: {inert(claim.text)}"]
    lines += _details({"Source": source, "Query": claim.sql, "Why": claim.reason})
    lines += [f"  - > {inert(sentence)}" for sentence in claim.sentences]
    return "\n".join(lines)


def _details(texts: dict[str, str]) -> list[str]:
    return [f"  - {name}: {inert(text)}" for name, text in texts.items() if text]

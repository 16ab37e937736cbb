"""The stages in which the verifier judges a draft, and its corrections are tried."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from polyroute.brain import inline, records
from polyroute.brain.blocks import CELL_BREAK, DraftBlock, Statement, changed, facts, standing
from polyroute.brain.citations import DraftMarker
from polyroute.brain.commission import Commission
from polyroute.brain.drafts import checking, parts, questions
from polyroute.brain.findings import Findings, Gap
from polyroute.brain.grounds import Grounds
from polyroute.checking import judging, verifier
from polyroute.checking.passages import REFERS_BACK
from polyroute.checking.rulings import Ruling

NO_VERDICT = "it got no verdict"
_MOST_PASSES = 4
"""A statement that falls can take with it what rested on it, which is then judged again."""


def verify(findings: Findings, commission: Commission) -> Findings:
    """A resume asks anew what a verifier had said that failed its test."""
    run = commission.session.run
    earlier = records.load(run)
    if earlier and earlier.verifier_test == "failed":
        verifier.forget(run)
    return _judged(findings, commission, "verification", tested=True)


def settle(findings: Findings, commission: Commission) -> Findings:
    """Try the corrections, and judge what has no verdict, until nothing changes."""
    for _ in range(_MOST_PASSES):
        findings = _corrected(findings, commission)
        if all(each.verdict for each in findings.statements):
            return findings
        findings = _judged(findings, commission, "corrections")
    unsettled = "what it rested on was removed"
    blocks = changed(findings.blocks, lambda each: each if each.verdict else each.removed(unsettled))
    return replace(findings, blocks=blocks)


def _judged(findings: Findings, commission: Commission, label: str, *, tested: bool = False) -> Findings:
    grounds = commission.grounds(findings)
    asked = list(questions.questions(findings, grounds))
    guidance = questions.guidance(findings, [statement for statement, _, _ in asked])
    pairs = [(question, ruling) for _, question, ruling in asked]
    if tested:
        pairs += [(question, None) for question in parts.questions(findings, commission.request.revise)]
    judged = judging.judged(pairs, grounds.checker, commission.crew, label, guidance, tested=tested)
    ids = {id(statement): question.id for statement, question, _ in asked}

    def with_verdict(each: Statement) -> Statement:
        own = ids.get(id(each), "")
        verdict, ruling = judged.verdicts.get(own), judged.rulings.get(own)
        return each if each.verdict else _with(each, verdict, ruling, grounds)

    findings = replace(findings, verifier_test=judged.test or findings.verifier_test)
    findings = replace(findings, open_parts=parts.failed(findings, judged.verdicts))
    blocks = changed(findings.blocks, with_verdict)
    if len(facts(blocks)) < len(facts(findings.blocks)):
        blocks = _reopened(findings.blocks, blocks)
    gaps = (*findings.gaps, *(Gap("unfinished", gap) for gap in judged.gaps))
    return _checked(replace(findings, blocks=blocks, gaps=tuple(dict.fromkeys(gaps))), commission)


def _with(
    statement: Statement, verdict: verifier.Verdict | None, ruling: Ruling | None, grounds: Grounds
) -> Statement:
    if verdict is None and statement.kind == "title":  # only an outright FAIL removes one
        return replace(statement, verdict="PASS")
    if verdict is None:
        return statement.removed(NO_VERDICT)
    if verdict.kind == "no_claim":  # it stands only if the rules for analysis let it
        return replace(statement, kind="analysis" if ruling else statement.kind, cites=(), verdict="PASS")
    if verdict.passed and ruling and not ruling.is_confirmed:
        return statement.removed(ruling.objection)
    if verdict.passed:
        statement = grounds.with_formulas(statement, ruling) if ruling else statement
        return replace(statement, verdict="PASS", reason=verdict.reason)
    return replace(
        statement,
        verdict="FAIL",
        reason=verdict.reason or "the verifier failed it",
        correction=verdict.correction,
        is_contradicted=verdict.kind == "contradicted",
    )


def _reopened(before: Sequence[DraftBlock], blocks: Sequence[DraftBlock]) -> tuple[DraftBlock, ...]:
    """Facts have fallen. Analysis, and a sentence that referred back to one of them, need a new verdict."""
    reopened, previous = [], "(nothing)"
    for old_block, block in zip(before, blocks, strict=True):
        statements, orphaned = [], False
        for old, each in zip(old_block.statements, block.statements, strict=True):
            if each.verdict == "PASS" and orphaned and REFERS_BACK.match(inline.plain(each.text)):
                each = replace(each, verdict="", now_follows=previous)
            elif each.verdict == "PASS" and _may_conclude(each, block):
                each = replace(each, verdict="")
            orphaned = not each.stands and (orphaned or (old.stands and not each.correction))
            previous = each.text if each.stands else previous
            statements.append(each)
        reopened.append(replace(block, statements=tuple(statements)))
    return tuple(reopened)


def reopened_by_revision(
    before: Sequence[DraftBlock], blocks: Sequence[DraftBlock]
) -> tuple[DraftBlock, ...]:
    """An unchanged "It…" may now follow another sentence, and unchanged analysis rest on other claims."""

    def cited(own: Sequence[DraftBlock]) -> set[str]:
        return {id for each in facts(own) for id in each.cites}

    neighbours = set(pairwise(["", *(each.text for each in standing(before))]))
    reopened, previous, has_other_grounds = [], "", cited(before) != cited(blocks)
    for block in blocks:
        statements = []
        for each in block.statements:
            is_moved = (previous, each.text) not in neighbours and REFERS_BACK.match(inline.plain(each.text))
            if each.verdict == "PASS" and (is_moved or (has_other_grounds and _may_conclude(each, block))):
                each = replace(each, verdict="")
            previous = each.text if each.stands else previous
            statements.append(each)
        reopened.append(replace(block, statements=tuple(statements)))
    return tuple(reopened)


def _may_conclude(statement: Statement, block: DraftBlock) -> bool:
    """A heading of a few words only names a topic."""
    is_long_heading = block.kind == "heading" and len(statement.text.split()) > 4
    return is_long_heading or statement.kind in ("analysis", "assumption")


def _corrected(findings: Findings, commission: Commission) -> Findings:
    """Each correction takes its statement's place, and has to pass both checks itself."""
    grounds, replaced = commission.grounds(findings), []

    def correct(old: Statement) -> Statement:
        if old.verdict != "FAIL" or old.corrected_from:
            return old
        marker = DraftMarker(grounds.ids)
        text = marker.unmarked(old.correction)
        if not re.search(r"\w", text) or text.count(CELL_BREAK) != old.text.count(CELL_BREAK):
            return old
        replaced.append(old)
        formulas = tuple(each.formula for each in marker.backings if each.formula) or old.formulas
        new = Statement(text, old.kind, old.cites, formulas, old.header, old.columns, context=old.context)
        return replace(new, corrected_from=old.text)

    blocks = changed(findings.blocks, correct)
    if not replaced:
        return findings
    findings = replace(findings, blocks=blocks, removed=(*findings.removed, *replaced))
    return _checked(findings, commission)


def _checked(findings: Findings, commission: Commission) -> Findings:
    blocks = checking.checked(findings.blocks, findings, commission)
    if not any(each.kind != "title" for each in standing(blocks)):  # no title is worth a call by itself
        blocks = changed(blocks, lambda each: each if each.verdict else replace(each, verdict="PASS"))
    return replace(findings, blocks=blocks)

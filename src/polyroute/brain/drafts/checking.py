"""Every check that code can make of a draft."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from polyroute.brain import inline
from polyroute.brain.blocks import DraftBlock, Statement, changed, facts, fallen
from polyroute.brain.commission import Commission
from polyroute.brain.drafts.analysis import Premises
from polyroute.brain.findings import Findings
from polyroute.figures import notation

_NOT_TRUSTED = "it cites nothing, and a verifier that failed its test cannot pass analysis"


def checked(
    blocks: Sequence[DraftBlock], findings: Findings, commission: Commission
) -> tuple[DraftBlock, ...]:
    """Removes what fails. Cited statements that have a verdict are left as they are."""
    grounds = commission.grounds(findings)
    texts = " ".join(each.text for block in blocks for each in block.statements)
    grounds.checker.decimal_comma = notation.uses_decimal_comma(texts)
    blocks = changed(
        blocks, lambda each: each if each.verdict or not each.has_ruling else grounds.checked(each)
    )
    thrown_out = [inline.plain(each.text) for each in (*findings.removed, *fallen(blocks)) if each.is_cited]
    thrown_out += [claim.text for claim in findings.rejected]
    premises = Premises(facts(blocks), thrown_out, grounds)
    headers = {block.statements[0].text for block in blocks if block.kind == "header"}

    def uncited(statement: Statement) -> Statement:
        if statement.is_cited or not statement.stands:
            return statement
        if statement.kind != "title" and commission.request.strict:
            return statement.removed("it is an assumption" if statement.has_ruling else "it cites nothing")
        if statement.kind != "title" and findings.verifier_test == "failed":
            return statement.removed(_NOT_TRUSTED)
        objection = None if statement.has_ruling and statement.cites else premises.objection(statement)
        if objection and statement.text in headers:
            return replace(statement.removed(objection), left=premises.sound_cells(statement))
        return statement.removed(objection) if objection else statement

    return changed(blocks, uncited)


def in_context(blocks: Sequence[DraftBlock]) -> Iterator[DraftBlock]:
    """Each statement with the headings and items that hold it, and the lead-in of its list or table."""
    above: list[DraftBlock] = []
    lead_in: list[str] = []
    for block in blocks:
        above = [each for each in above if each.holds(block)]
        if block.kind == "heading" or (block.kind == "paragraph" and not block.level):
            lead_in = []
        texts = [inline.plain(each.statements[-1].text) for each in above]
        headings = sum(each.kind == "heading" for each in above)
        context = (*texts[:headings], *lead_in, *texts[headings:])
        yield replace(block, statements=tuple(replace(each, context=context) for each in block.statements))
        if block.kind in ("heading", "item"):
            above.append(block)
        elif block.kind == "paragraph":
            last = inline.plain(block.statements[-1].text)
            lead_in = [last] if last.endswith((":", "：")) else lead_in


def without_cut_end(blocks: Sequence[DraftBlock], markdown: str) -> tuple[DraftBlock, ...]:
    """For a draft that was cut off: its last statement goes, unless it had come to its end."""
    if not blocks or re.search(r"(?<!\d)[.!?。|]\s*$", markdown):
        return tuple(blocks)
    last = blocks[-1].statements[-1]
    return changed(blocks, lambda each: each.removed("it was cut off") if each is last else each)

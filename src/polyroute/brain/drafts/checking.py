"""Every check that code can make of a draft."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.brain.drafts import inline
from polyroute.brain.drafts.analysis import Premises
from polyroute.brain.drafts.blocks import DraftBlock, Statement, changed, facts, fallen
from polyroute.brain.drafts.grounds import Grounds
from polyroute.brain.findings import Findings
from polyroute.figures import numbers


def checked(
    blocks: Sequence[DraftBlock], findings: Findings, grounds: Grounds, strict: bool
) -> tuple[DraftBlock, ...]:
    """Removes what fails. Cited statements that have a verdict are left as they are."""
    texts = " ".join(each.text for block in blocks for each in block.statements)
    decimal_comma = numbers.uses_decimal_comma(texts)
    blocks = changed(
        blocks,
        lambda each: grounds.checked(each, decimal_comma) if each.is_cited and not each.verdict else each,
    )
    thrown_out = [inline.plain(each.text) for each in (*findings.removed, *fallen(blocks)) if each.is_cited]
    thrown_out += [claim.text for claim in findings.rejected]
    premises = Premises(facts(blocks), thrown_out, grounds, decimal_comma)

    headers = {block.statements[0].text for block in blocks if block.kind == "header"}

    def uncited(statement: Statement) -> Statement:
        if statement.is_cited or not statement.stands:
            return statement
        if statement.kind == "analysis" and strict:
            return statement.removed("it cites nothing")
        if statement.kind == "analysis" and findings.verifier_test == "failed":
            return statement.removed(
                "it cites nothing, and a verifier that failed its test cannot pass analysis"
            )
        objection = premises.objection(statement)
        if objection and statement.text in headers:
            return replace(statement.removed(objection), left=premises.sound_cells(statement))
        return statement.removed(objection) if objection else statement

    return changed(blocks, uncited)


def without_cut_end(blocks: Sequence[DraftBlock], markdown: str) -> tuple[DraftBlock, ...]:
    """For a draft that was cut off: its last statement goes, unless it had come to its end."""
    if not blocks or re.search(r"(?<!\d)[.!?。|]\s*$", markdown):
        return tuple(blocks)
    last = blocks[-1].statements[-1]
    return changed(blocks, lambda each: each.removed("it was cut off") if each is last else each)

"""The stages in which the writer drafts the brief, and mends it once."""

import json
from collections import defaultdict

from msgspec.structs import replace

from polyroute.brain.commission import Commission
from polyroute.brain.drafts import checking, inline, judging, parsing
from polyroute.brain.drafts.blocks import DraftBlock, Statement, changed, facts, fallen
from polyroute.brain.drafts.citations import DraftMarker
from polyroute.brain.drafts.grounds import Grounds
from polyroute.brain.findings import Findings, Gap, Notice
from polyroute.formats.text import one_line
from polyroute.runtimes.jobs import Reply

_FORM = """\
Write Markdown, starting with a short `# ` title. A program checks each sentence, list item and table row, \
and lists the sources.
- A fact ends with the ids of its claims, as in [{id}]. An id is never a word of the sentence.
- A figure that you work out also needs its formula, from the claims' figures: \
"Sales grew 25% [{id}] [= (50 - 40) / 40 * 100]." \
Use + - * / ^ and brackets, and no other constants than 1, small counts and powers of ten.
- Words in quotation marks must be the source's own.
"""
_ANALYSIS = (
    "- A lead-in, judgement, caveat or recommendation is a sentence of its own with no citation. It adds no "
    "fact, and may repeat figures from only one of your facts."
)
_NO_ANALYSIS = "- Whatever cites nothing is removed, so write only facts and worked figures."
_REPAIR = """\
The checks took these out of your draft:

{faults}

Give the whole brief again, and nothing else. Mend what the claims let you mend, and leave out the rest; \
it cannot come back without its citation. Then make the brief read whole: no pronoun without its noun, no \
conclusion without its premise, no lead-in without its list. Keep every other sentence word for word."""


def write(findings: Findings, commission: Commission) -> Findings:
    grounds, request = commission.grounds(findings), commission.request
    example = next(iter(grounds.cited))

    def complaint(reply: Reply) -> str | None:
        try:
            blocks = _read(reply.text, reply.status == "cut_off", findings, commission)
        except parsing.TooDeep as error:
            return str(error)
        if facts(blocks):
            return None
        reasons = "".join(f"; {each.reason}" for each in fallen(blocks)[:5] if each.is_cited)
        return f"no sentence both cites a claim, as in [{example}], and keeps to its figures{reasons}"

    form = _FORM.format(id=example) + (_NO_ANALYSIS if request.strict else _ANALYSIS)
    material = _material(findings, grounds, request.style)
    answer = commission.crew.ask(
        "synthesizer",
        "synthesis",
        f"{form}\n\n{material}",
        complaint,
        basis=json.dumps([material, request.strict]),
    )
    if answer.error:
        gap = Gap("unfinished", f"the synthesis failed: {answer.error}")
        return as_list(replace(findings, gaps=(*findings.gaps, gap)), "unwritten")
    cut = [Gap("unfinished", "the synthesis was cut off, so the brief may be incomplete")] * answer.cut_off
    try:
        blocks = _read(answer.text, answer.cut_off, findings, commission)
    except parsing.TooDeep as error:  # a stored answer has not been through `complaint`
        return as_list(replace(findings, gaps=(*findings.gaps, Gap("unfinished", str(error)))), "unwritten")
    return replace(findings, blocks=blocks, draft_folder=answer.folder, gaps=(*findings.gaps, *cut))


def repair(findings: Findings, commission: Commission) -> Findings:
    """The writer gets the draft back once. If that gives less, the first draft stands, as checked."""
    faults = fallen(findings.blocks)
    if not faults or not findings.draft_folder or any(gap.kind == "unfinished" for gap in findings.gaps):
        return findings
    prompt = _REPAIR.format(faults="\n".join(map(_fault_line, faults)))
    if findings.verifier_test == "failed":
        prompt += f"\n{_NO_ANALYSIS[2:]}"
    answer = commission.crew.ask(
        "synthesizer", "repair", prompt, continues=findings.draft_folder, basis=findings.draft_folder
    )
    if answer.error or answer.cut_off:
        gap = Gap("unfinished", f"the draft was not repaired: {answer.error or 'the answer was cut off'}")
        return replace(findings, gaps=(*findings.gaps, gap))
    mended = replace(findings, removed=(*findings.removed, *faults))
    try:
        blocks = _with_verdicts(_read(answer.text, False, mended, commission), findings)
    except parsing.TooDeep:
        blocks = ()
    if not facts(blocks) or 2 * len(facts(blocks)) < len(facts(findings.blocks)):
        commission.warn("the writer's repair was not a whole brief, so the first draft stands, as checked")
        return findings
    mended = judging.settle(replace(mended, blocks=blocks), commission)
    lost = len(facts(mended.blocks)) < len(facts(findings.blocks)) and mended.gaps != findings.gaps
    return replace(findings, gaps=mended.gaps) if lost or not facts(mended.blocks) else mended


def as_list(findings: Findings, note: Notice) -> Findings:
    """The checked claims, in place of a brief."""
    marker = DraftMarker({claim.id for claim in findings.claims})
    confirmed = (claim for claim in findings.passed if claim.is_confirmed)
    items = (Statement(marker.unmarked(claim.text), cites=(claim.id,)) for claim in confirmed)
    return replace(findings, blocks=tuple(DraftBlock("item", (each,), 1) for each in items), notes=(note,))


def _material(findings: Findings, grounds: Grounds, style: str) -> str:
    by_source = defaultdict(list)
    for claim in findings.passed:
        by_source[f"From {grounds.source_names[claim.id]}:"].append(f"[{claim.id}] {claim.text}")
    for id, computation in findings.computations.items():
        by_source["Computed; cite the id with no formula, beside the claims of any other figure:"].append(
            f"[{id}] (computed, not from a source) {computation.summary}"
        )
    missing = [f"- {task.goal}" for task in findings.unanswered]
    parts = [
        f"Objective:\n{findings.objective}",
        f"Style: {style}" if style else "",
        findings.plan.guidance("synthesizer") if findings.plan else "",
        "Checked claims:\n" + "\n".join(line for name, lines in by_source.items() for line in (name, *lines)),
        "\n".join(["Nothing was found on these:", *missing]) if missing else "",
    ]
    return "\n\n".join(filter(None, parts))


def _read(markdown: str, cut_off: bool, findings: Findings, commission: Commission) -> tuple[DraftBlock, ...]:
    grounds, strict = commission.grounds(findings), commission.request.strict
    blocks = tuple(checking.in_context(parsing.parse(markdown, grounds.ids, strict=strict)))
    blocks = checking.without_cut_end(blocks, markdown) if cut_off else blocks
    return checking.checked(blocks, findings, grounds, strict)


def _fault_line(statement: Statement) -> str:
    offer = (
        f"\n  The verifier suggests: {one_line(statement.correction, 600)}" if statement.correction else ""
    )
    return f"- {one_line(statement.text, 600)}\n  Why: {statement.reason}{offer}"


def _with_verdicts(blocks: tuple[DraftBlock, ...], first: Findings) -> tuple[DraftBlock, ...]:
    """An unchanged statement keeps its verdict, but for analysis whose premise has now been mended."""

    def identity(each: Statement) -> object:
        return inline.plain(each.text), each.kind, each.cites, each.formulas, each.header, each.context

    earlier = {identity(each): each for each in first.statements if each.verdict != "REMOVED"}
    premise_lost = any(each.is_cited for each in fallen(first.blocks))
    premise_mended = premise_lost and any(identity(each) not in earlier for each in facts(blocks))

    def carried(each: Statement) -> Statement:
        old = earlier.get(identity(each))
        if not old or not each.stands or (premise_mended and not old.stands and not old.is_cited):
            return each
        return replace(old, text=each.text, columns=each.columns)

    return changed(blocks, carried)

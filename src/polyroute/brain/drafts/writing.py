"""The stages in which the writer drafts the brief, and mends it once."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from polyroute.brain import inline
from polyroute.brain.blocks import DraftBlock, Queried, Statement, changed, facts, fallen
from polyroute.brain.citations import DraftMarker
from polyroute.brain.commission import Commission
from polyroute.brain.drafts import checking, judging, parsing, source_text
from polyroute.brain.findings import Findings, Gap, Notice, task_of
from polyroute.brain.grounds import Grounds
from polyroute.checking.claims import Claim
from polyroute.formats.text import one_line
from polyroute.runs.answers import Answer
from polyroute.runtimes.jobs import Reply

_FORM = """\
Write Markdown, starting with a short `# ` title. A program checks each sentence, list item and table row, \
and lists the sources.
- A fact ends with the ids of its claims, as in [{id}]. An id is never a word of the sentence.
- A figure that you work out also needs its formula, from the claims' figures: \
"Sales grew 25% [{id}] [= (50 - 40) / 40 * 100]." \
Use + - * / ^ and brackets, and no other constants than 1, small counts and powers of ten. Whole spans of \
time are days, months or years, as in [= months("2027-01-01", "2029-05-31")]. The objective's figures and \
dates, and today's ({today}), may stand only in a formula and its sentence.
- Under a table of figures in one unit, a line `[chart: bar]` or `[chart: line]` draws it.
- Words in quotation marks must be the source's own.
"""
_ANALYSIS = (
    "- A lead-in, judgement, caveat or recommendation is a sentence of its own with no citation. It adds no "
    "fact, and may repeat figures from only one of your facts.\n"
    "- A sentence that supposes or advises with figures of its own ends in [assumption], with ids and a "
    'formula for what it works out: "At 5% growth, sales reach 52.5 [{id}] [= 50 * (1 + 5%)] [assumption]."'
)
_NO_ANALYSIS = "- Whatever cites nothing is removed, so write only facts and worked figures."
_REVISE = """\
This is the brief as its reader has it:

{brief}

The reader asks: {instruction}

Give the whole brief again with that change, and nothing else. Keep each sentence that it does not touch \
word for word, with its marks."""
_FEWER = (1, 2, 4, 8, 16)
"""By what the claims are divided, one after the other, for a model that they do not fit."""
_MOST_ROWS = 30
_REPAIR = """\
{faults}

Give the whole brief again, and nothing else. Mend what the claims let you mend, and leave out the rest; \
it cannot come back without its citation. Then make the brief read whole: no pronoun without its noun, no \
conclusion without its premise, no lead-in without its list. Keep every other sentence word for word."""


def write(findings: Findings, commission: Commission) -> Findings:
    answer, shown = _asked(findings, commission)
    if answer.error:
        why = f"{answer.error}. {answer.hint}" if answer.hint else answer.error
        return as_list(findings.with_gaps(Gap("unfinished", f"the synthesis failed: {why}")), "unwritten")
    if shown < len(findings.passed):
        message = f"the writer's model had room for only {shown} of the {len(findings.passed)} claims"
        again = f"polyroute runs resume {commission.session.run.id}"
        hint = f"name a larger model in polybrain.models.synthesizer, then: {again}"
        findings = findings.with_gaps(Gap("unanswered", message, resumable=False, hint=hint))
    try:
        blocks = _read(answer.text, answer.cut_off, findings, commission)
    except parsing.TooDeep as error:  # a stored answer has not been through `complaint`
        return as_list(findings.with_gaps(Gap("unfinished", str(error))), "unwritten")
    if answer.cut_off:
        message = "the synthesis was cut off, so the brief may be incomplete"
        findings = findings.with_gaps(Gap("unfinished", message))
    revised = commission.revised
    if revised and revised.verifier_test != "failed":
        earlier = tuple(checking.in_context(revised.blocks))
        blocks = judging.reopened_by_revision(earlier, _with_verdicts(blocks, earlier))
    return replace(findings, blocks=blocks, draft_folder=answer.folder)


def _asked(findings: Findings, commission: Commission) -> tuple[Answer, int]:
    """The draft, and how many claims its writer was shown."""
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

    form = _FORM + (_NO_ANALYSIS if request.strict else _ANALYSIS)
    form = form.format(id=example, today=request.today or date.today())
    for divisor in _FEWER:
        claims = _first_of_each_task(findings, divisor)
        material = _material(findings, claims, grounds, request.style)
        prompt = "\n\n".join([form, material, *_earlier_briefs(commission)])
        basis = json.dumps([material, request.strict])
        answer = commission.crew.ask("synthesizer", "synthesis", prompt, complaint, basis=basis)
        if not answer.is_too_long or len(claims) <= len(findings.work):
            break
    return answer, len(claims)


def repair(findings: Findings, commission: Commission) -> Findings:
    """The writer gets the draft back once. If that gives less, the first draft stands, as checked."""
    faults = fallen(findings.blocks)
    lines = ["The checks took these out of your draft:", "", *map(_fault_line, faults)] if faults else []
    lines += [f"Your draft does not answer: {part}\n  Why: {reason}" for part, reason in findings.open_parts]
    if not lines or not findings.draft_folder or findings.unfinished:
        return findings
    prompt = _REPAIR.format(faults="\n".join(lines))
    if findings.verifier_test == "failed":
        prompt += f"\n{_NO_ANALYSIS[2:]}"
    answer = commission.crew.ask(
        "synthesizer", "repair", prompt, continues=findings.draft_folder, basis=findings.draft_folder
    )
    if answer.error or answer.cut_off:
        gap = Gap("unfinished", f"the draft was not repaired: {answer.error or 'the answer was cut off'}")
        return findings.with_gaps(gap)
    mended = replace(findings, removed=(*findings.removed, *faults))
    try:
        blocks = _with_verdicts(_read(answer.text, False, mended, commission), findings.blocks)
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
    items = []
    for claim in findings.passed:
        if claim.is_confirmed:
            queries = (Queried(claim.sql, claim.id, claim.passage),) if claim.sql else ()
            statement = Statement(marker.unmarked(claim.text), cites=(claim.id,), queries=queries)
            items.append(DraftBlock("item", (statement,), 1))
    return replace(findings, blocks=tuple(items), notes=(note,))


def _first_of_each_task(findings: Findings, divisor: int) -> list[Claim]:
    by_task = defaultdict(list)
    for claim in findings.passed:
        by_task[task_of(claim)].append(claim.id)
    kept = {id for ids in by_task.values() for id in ids[: math.ceil(len(ids) / divisor)]}
    return [claim for claim in findings.passed if claim.id in kept]


def _earlier_briefs(commission: Commission) -> list[str]:
    if revised := commission.revised:
        brief = source_text.of(revised.blocks, with_marks=True)
        return [_REVISE.format(brief=brief, instruction=commission.request.revise)]
    briefs = (source_text.of(each.blocks, with_marks=False) for each in commission.sources.earlier.values())
    lead = "The reader already has this earlier brief, and asks on from it:"
    return [f"{lead}\n\n{each}" for each in briefs if each]


def _material(findings: Findings, claims: Sequence[Claim], grounds: Grounds, style: str) -> str:
    by_source: dict[str, list[str]] = defaultdict(list)
    for claim in claims:
        lines = by_source[f"From {grounds.source_names[claim.id]}:"]
        lines.append(f"[{claim.id}] {claim.text}")
        if claim.sql and 1 < len(claim.sentences) <= _MOST_ROWS:  # any row of it may be cited by that id
            lines += [f"    {row}" for row in claim.passage.splitlines()]
    for id, computation in findings.computations.items():
        by_source["Computed; cite the id with no formula, beside the claims of any other figure:"].append(
            f"[{id}] (computed, not from a source) {computation.summary}"
        )
    missing = [*(task.goal for task in findings.unanswered), *findings.reported_gaps]
    parts = [
        f"Objective:\n{findings.objective}",
        "\n- ".join(["Answer each of these:", *findings.parts]) if findings.parts else "",
        f"Style: {style}" if style else "",
        findings.plan.guidance("synthesizer") if findings.plan else "",
        "Checked claims:\n" + "\n".join(line for name, lines in by_source.items() for line in (name, *lines)),
        "\n- ".join(["Nothing was found on these:", *missing]) if missing else "",
    ]
    return "\n\n".join(filter(None, parts))


def _read(markdown: str, cut_off: bool, findings: Findings, commission: Commission) -> tuple[DraftBlock, ...]:
    grounds, strict = commission.grounds(findings), commission.request.strict
    blocks = tuple(checking.in_context(parsing.parse(markdown, grounds.ids, strict=strict)))
    if cut_off:
        blocks = checking.without_cut_end(blocks, markdown)
    return checking.checked(blocks, findings, commission)


def _fault_line(statement: Statement) -> str:
    line = f"- {one_line(statement.text, 600)}\n  Why: {statement.reason}"
    if statement.correction:
        line += f"\n  The verifier suggests: {one_line(statement.correction, 600)}"
    return line


def _with_verdicts(blocks: tuple[DraftBlock, ...], first: Sequence[DraftBlock]) -> tuple[DraftBlock, ...]:
    """An unchanged statement keeps its verdict, but for analysis whose premise has now been mended."""

    def identity(each: Statement) -> object:
        return inline.plain(each.text), each.kind, each.cites, each.formulas, each.header, each.context

    statements = (each for block in first for each in block.statements)
    earlier = {identity(each): each for each in statements if each.verdict != "REMOVED"}
    premise_lost = any(each.is_cited for each in fallen(first))
    premise_mended = premise_lost and any(identity(each) not in earlier for each in facts(blocks))

    def carried(each: Statement) -> Statement:
        old = earlier.get(identity(each))
        if not old or not each.stands or (premise_mended and not old.stands and not old.is_cited):
            return each
        return replace(old, text=each.text, columns=each.columns)

    return changed(blocks, carried)

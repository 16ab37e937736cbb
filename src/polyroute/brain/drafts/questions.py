"""What the verifier is asked about a draft."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from polyroute.brain import inline
from polyroute.brain.blocks import DraftBlock, Statement, facts, standing
from polyroute.brain.findings import Findings
from polyroute.brain.grounds import Grounds
from polyroute.checking import judging
from polyroute.checking.rulings import Ruling, has_figures
from polyroute.checking.verifier import Question
from polyroute.figures import words
from polyroute.formats.text import one_line

_PREMISE_CHARACTERS = 12_000
_ANALYSIS = (
    "Analysis is the writer's own: a lead-in, judgement, caveat, gap or recommendation. Pass it "
    "if it fairly follows from the brief's facts and adds no fact of its own; it need not be in them."
)


def guidance(findings: Findings, asked: Sequence[Statement]) -> str:
    parts = [
        f"The statements are from a brief on: {one_line(findings.objective, 1000)}",
        findings.plan.guidance("verifier") if findings.plan else "",
        "For a command, judge whether it computes what the statement says." if findings.computations else "",
        _ANALYSIS if any(each.kind == "analysis" for each in asked) else "",
    ]
    return "\n".join(filter(None, parts))


def questions(findings: Findings, grounds: Grounds) -> Iterator[tuple[Statement, Question, Ruling | None]]:
    """One for each statement that has no verdict. What cites nothing is judged by the brief's own facts."""
    premises = {each: set(words.terms(each)) for each in _premises(findings, grounds)}
    counts = {"s": 0, "h": 0}
    for statement, before in _in_context(findings.blocks):
        letter = "h" if statement.kind == "title" else "s"
        counts[letter] += 1
        id = f"{letter}{counts[letter]}"
        if statement.verdict:
            continue
        if statement.has_ruling:
            ruling = grounds.ruling(statement, before)
            question = judging.question(id, ruling, grounds.checker)
            if not statement.is_cited:
                question = replace(question, passages=[*question.passages, _passage(premises, question.text)])
            yield statement, replace(question, basis=question.basis + statement.now_follows), ruling
        else:
            yield statement, _question(id, statement, before, premises), None


def _in_context(blocks: Sequence[DraftBlock]) -> Iterator[tuple[Statement, str]]:
    """Each standing statement that can assert something, with the one before it."""
    before = ""
    for block in blocks:
        if block.kind == "header":
            continue
        for each in standing([block]):
            if each.kind != "title" or len(words.tokens(each.text)) > 1:
                yield each, before
            before = inline.plain(each.text)


def _question(id: str, statement: Statement, before: str, premises: Mapping[str, set[str]]) -> Question:
    text = inline.plain(statement.text)
    passages = [_passage(premises, text)]
    if statement.kind == "title":
        note = "A heading: PASS if it names a topic, or says only what follows from the facts."
        return Question(id, text, passages, [note], optional=True)
    notes = ["Analysis."]
    if statement.header:
        notes.append(f"A table row under: {inline.plain(statement.header)}")
    elif before:
        notes.append(f"Comes after: {one_line(before)}")
    return Question(id, text, passages, notes, statement.now_follows, may_skip=not has_figures(text))


def _premises(findings: Findings, grounds: Grounds) -> list[str]:
    """What analysis may rest on: the facts that stand, where they come from, and what is missing."""
    stated = facts(findings.blocks)
    texts = (f"{each.text} (under: {each.header})" if each.header else each.text for each in stated)
    names = (grounds.source_names.get(id) for each in stated for id in each.cites)
    return [
        *map(inline.plain, texts),
        *(f"A source: {name}" for name in dict.fromkeys(filter(None, names))),
        *(f"Nothing was found on: {task.goal}" for task in findings.unanswered),
        *(f"Nothing was found on: {gap}" for gap in findings.reported_gaps),
    ]


def _passage(premises: Mapping[str, set[str]], text: str) -> str:
    """All premises or, of a very long brief, those that are nearest to the text."""
    chosen, room = set(premises), _PREMISE_CHARACTERS // 2
    if sum(map(len, premises)) > _PREMISE_CHARACTERS:
        wanted, chosen = set(words.terms(text)), set()
        for premise in sorted(premises, key=lambda each: -len(wanted & premises[each])):
            room -= len(premise)
            if room >= 0 or not chosen:
                chosen.add(premise)
    return "\n".join(["(The brief's facts)", *(f"- {each}" for each in premises if each in chosen)])

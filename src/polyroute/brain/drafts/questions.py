"""What the verifier is asked about a draft, and the false statement that tests it."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from polyroute.brain.drafts import inline
from polyroute.brain.drafts.blocks import DraftBlock, Statement, facts
from polyroute.brain.drafts.grounds import Grounds, stated
from polyroute.brain.findings import Findings
from polyroute.checking import check, verdicts
from polyroute.checking.verdicts import Question
from polyroute.figures import words
from polyroute.formats.text import one_line

_PREMISE_CHARACTERS = 12_000
_RULES = {
    "derived": "Code has worked each formula out. Judge whether it is the right one for what the statement "
    "says: the right figures, periods, base and direction. For a command, judge whether it computes that.",
    "analysis": "Analysis is the writer's own: a lead-in, judgement, caveat, gap or recommendation. Pass it "
    "if it fairly follows from the brief's facts and adds no fact of its own; it need not be in them.",
}


def guidance(findings: Findings, asked: Sequence[Statement]) -> str:
    kinds = {each.kind for each in asked}
    parts = [
        f"The statements are from a brief on: {one_line(findings.objective, 1000)}",
        findings.plan.guidance("verifier") if findings.plan else "",
        *(rule for kind, rule in _RULES.items() if kind in kinds),
    ]
    return "\n".join(filter(None, parts))


def questions(findings: Findings, grounds: Grounds, tested: bool) -> list[tuple[Statement | None, Question]]:
    """One for each statement that has no verdict. If `tested`, the first batch ends in a false one."""
    premises = {each: set(words.terms(each)) for each in _premises(findings, grounds)}
    asked: list[tuple[Statement | None, Question]] = [
        (statement, _question(statement, before, premises, grounds))
        for statement, before in _in_context(findings.blocks)
    ]
    if tested and (decoy := _decoy(asked, grounds)):
        asked.insert(len(next(verdicts.batches([question for _, question in asked]))), (None, decoy))
    counts = {"s": 0, "h": 0}
    for place, (statement, question) in enumerate(asked):
        letter = "h" if statement and statement.kind == "title" else "s"
        counts[letter] += 1
        asked[place] = statement, replace(question, id=f"{letter}{counts[letter]}")
    return [(statement, question) for statement, question in asked if not (statement and statement.verdict)]


def _in_context(blocks: Sequence[DraftBlock]) -> Iterator[tuple[Statement, str]]:
    """Each standing statement that can assert something, with the one before it."""
    before = ""
    for block in blocks:
        for each in (each for each in block.statements if each.stands and block.kind != "header"):
            if each.kind != "title" or len(words.tokens(each.text)) > 1:
                yield each, before
            before = inline.plain(each.text)


def _question(
    statement: Statement, before: str, premises: Mapping[str, set[str]], grounds: Grounds
) -> Question:
    text = inline.plain(statement.text)
    if statement.kind == "title":
        note = "A heading: PASS if it names a topic, or says only what follows from the facts."
        return Question("", text, [_passage(premises, text)], [note], optional=True)
    notes = [f"Comes after: {one_line(before)}"] if before else []
    notes = [f"A table row under: {inline.plain(statement.header)}"] if statement.header else notes
    if statement.kind == "analysis":
        return Question("", text, [_passage(premises, text)], ["Analysis.", *notes], statement.now_follows)
    formulas = [f"Formula: {formula}" for formula in statement.formulas]
    passages = list(dict.fromkeys(grounds.passages[id] for id in statement.cites))
    basis = "".join([statement.header, statement.now_follows, *formulas])
    return Question("", text, passages, [*formulas, *notes], basis)


def _premises(findings: Findings, grounds: Grounds) -> list[str]:
    """What analysis may rest on: the facts that stand, where they come from, and what is missing."""
    standing = facts(findings.blocks)
    names = (grounds.source_names.get(id) for each in standing for id in each.cites)
    return [
        *(
            inline.plain(each.text) + (f" (under: {inline.plain(each.header)})" if each.header else "")
            for each in standing
        ),
        *(f"A source: {name}" for name in dict.fromkeys(filter(None, names))),
        *(f"Nothing was found on: {task.goal}" for task in findings.unanswered),
    ]


def _passage(premises: Mapping[str, set[str]], text: str) -> str:
    """All premises or, of a very long brief, those that are nearest to the text."""
    chosen, room = set(premises), _PREMISE_CHARACTERS // 2
    if sum(map(len, premises)) > _PREMISE_CHARACTERS:
        wanted, chosen = set(words.terms(text)), set()
        for premise in sorted(premises, key=lambda each: -len(wanted & premises[each])):
            if (room := room - len(premise)) >= 0 or not chosen:
                chosen.add(premise)
    return "\n".join(["(The brief's facts)", *(f"- {each}" for each in premises if each in chosen)])


def _decoy(asked: Sequence[tuple[Statement | None, Question]], grounds: Grounds) -> Question | None:
    """A fact with a figure changed to one that its evidence lacks or, failing that, with one added."""
    cited = [(each, question) for each, question in asked if each and each.is_cited]
    for statement, question in sorted(cited, key=lambda pair: pair[0].kind != "fact" or bool(pair[0].header)):
        if false := check.falsified(question.text, [grounds.supports[id] for id in statement.cites]):
            return replace(question, text=false, optional=True, uncounted=True)
    for statement, question in cited:
        false = f"{question.text.rstrip('.。')} (1987: 73.4%)."
        supports = [grounds.supports[id] for id in statement.cites]
        if check.fault(false, supports) and not check.fault(stated(statement), supports):
            return replace(question, text=false, optional=True, uncounted=True)
    return None

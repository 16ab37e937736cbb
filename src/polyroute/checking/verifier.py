"""Asks the verifier about statements, in batches that fit a small model's context.

Each verdict is stored by itself, so that a statement is paid for once: in a later round, and after a resume.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from polyroute.checking.crew import Crew
from polyroute.figures import words
from polyroute.runs import replies
from polyroute.runs.answers import Answer
from polyroute.runs.store import Run
from polyroute.runtimes.jobs import Reply

_BATCH_CHARACTERS = 24_000
_BATCH_STATEMENTS = 25
_FORMAT = """\
Answer with JSON only, one verdict for each statement: {"verdicts": [{"id": "s1", "verdict": "PASS"}, \
{"id": "s2", "verdict": "FAIL", "kind": "contradicted", "reason": "...", "correction": "..."}]}
- PASS: its passages say it, or it plainly follows from them.
- FAIL, with the kind "contradicted" if they say otherwise, or "not_stated" if it adds a fact that they \
lack. Where they show what is right, the correction is the whole statement, changed as little as possible.
- SKIP: it states nothing, as a greeting or a lead-in. Never for one with a figure.
The indented lines below a statement are notes for you. "Judge by" names its passages."""
_MARKS = {
    "[…]": 'is text of the source that is not shown. Before you answer "not_stated" for want of it, you may '
    'once answer MORE, with "search": a few words to look for there.',
    " | ": "stands between the cells of a table's row.",
    "Under:": "has the headings and lead-in above a statement, which say whose and when it is.",
    "Comes after:": "has the sentence before it.",
    "Formula:": "was worked out by code. Judge whether it is the right one for what the statement says: the "
    "right figures, periods, base and direction.",
    "Not confirmed:": "lists figures that code could not match, and that may be right. With a PASS, add a "
    'key that points to what gives them, for code to check: "quote", the words or row of a passage, or '
    '"formula", of the passages\' figures and + - * / ^, as "(412.6 - 350) / 350 * 100"; join more by ";".',
    "For sql:": "names a table that code can query. For a sum, mean or count of its rows, even of rows that "
    'you are not shown, answer PASS with the key "sql": the one SQLite SELECT that would give the figures.',
    "Query:": "was run by code on the whole table, and its result follows. Judge whether it is the right "
    "query for what the statement says: the right rows, period, column and sum, mean or count.",
    "Given:": "lists figures that are assumed, or from the reader's question or today's date. They may "
    "stand in a calculation, but not as something that the source says.",
    "Assumption.": "marks a statement that may bring figures of its own. PASS it if it only supposes, "
    "advises or draws what would follow. FAIL it if it states a fact that its passages lack, or a result "
    "with no formula.",
    "Code found a fault:": "stands whatever you answer. Give your own verdict, and with a FAIL a correction.",
}
"""Each is explained only to a batch that has it."""
_PARTS = (
    "Here is the whole brief, which is no evidence for the statements. Give a verdict on each line after it "
    "too."
)
_KINDS_OF_PART = {
    "q": "A q is what its reader asks: PASS if the brief answers it, and FAIL, with a reason, if it passes "
    "over it or says that it could not be found.",
    "g": "A g is what a researcher could not find. FAIL lists it under the brief as a gap, so PASS it if the "
    "brief answers it or already says that it is open, or if an earlier g says the same.",
}
_PASSING = ("pass", "passed", "supported")
_OTHERS = ("fail", "failed", "unsupported", "contradicted", "not_stated", "skip", "more")


class Question(Struct, frozen=True):
    id: str
    text: str
    passages: Sequence[str]
    notes: Sequence[str] = ()
    """Lines shown under the statement, such as the sentence before it or its table's header."""
    basis: str = ""
    """What else its verdict rests on, such as a formula. The notes do not count when one is reused."""
    optional: bool = False
    """It may go without a verdict, and is worth no call by itself."""
    may_skip: bool = True
    is_last: bool = False
    """No further passages will be shown."""
    brief: str = ""
    """With it, the text is no statement but a part of a question, which this brief should answer."""


class Verdict(Struct, frozen=True):
    passed: bool
    reason: str = ""
    correction: str = ""
    quote: str = ""
    formula: str = ""
    """The verifier's pointers, with a line for each quote. Only code can pass them."""
    kind: Literal["", "contradicted", "no_claim"] = ""
    search: str = ""
    """It is no verdict yet, and asks for the passages with these words."""
    sql: str = ""
    """A third kind of pointer."""


def verdicts_in(text: str, cut_off: bool, batch: Sequence[Question]) -> dict[str, Verdict]:
    """Unknown ids are ignored, and of two verdicts on one statement a FAIL stands."""
    questions, found = {each.id: each for each in batch}, dict[str, Verdict]()
    for item in replies.items(text, ["verdict"], cut_off=cut_off):
        id = str(item.get("id", "")).lower().strip("[] ")
        id = f"s{id}" if id.isdigit() else id
        verdict = _verdict(item, questions[id]) if id in questions else None
        if verdict and (id not in found or found[id].passed):
            found[id] = verdict
    return found


def _verdict(item: Mapping[str, object], question: Question) -> Verdict | None:
    def said(key: str, joint: str = " ") -> str:
        return joint.join(replies.strings(item.get(key)))

    word = said("verdict").lower().strip(" .*")
    if word not in _PASSING + _OTHERS or (word == "skip" and not question.may_skip):
        return None
    if word == "more" and not question.is_last:
        return Verdict(False, search=said("search") or question.text)
    if word == "skip":
        return Verdict(False, kind="no_claim")
    reason = said("reason") or ("the verifier did not find it in the source" if word == "more" else "")
    quote = said("quote", "\n") or said("quotes", "\n")
    verdict = Verdict(
        word in _PASSING, reason, said("correction"), quote, said("formula", "; "), sql=said("sql")
    )
    is_contradicted = not verdict.passed and "contradict" in f"{word} {said('kind').lower()}"
    return replace(verdict, kind="contradicted") if is_contradicted else verdict


def ask(
    questions: Sequence[Question], crew: Crew, label: str, guidance: str = "", test: Question | None = None
) -> tuple[dict[str, Verdict], tuple[str, ...]]:
    """The verdicts and the gaps. What an answer leaves out is asked for once more.

    `test` joins the first batch. If an earlier start of the run passed it, all is asked anew.
    """
    session = crew.calls.session
    if test and _stored([test], session.run).get(test.id, Verdict(False)).passed:
        forget(session.run)
    verdicts = _stored([*questions, test] if test else questions, session.run)
    open_ones = [question for question in questions if question.id not in verdicts]
    to_ask = [] if all(each.optional for each in open_ones) else list(batches(open_ones))
    if to_ask and test and test.id not in verdicts:
        to_ask[0].append(test)

    def settle(number: int) -> Answer:
        name = label if len(to_ask) == 1 else f"{label} {number + 1}"
        return _settle(to_ask[number], verdicts, crew, name, guidance)

    answers = crew.calls.each(settle, range(len(to_ask)))
    gaps = [f"the verifier failed: {each.error}. {each.hint or ''}".strip() for each in answers if each.error]
    needed = [question.id for question in questions if not question.optional]
    if not gaps and (missing := sum(id not in verdicts for id in needed)):
        gaps.append(f"the verifier gave no verdict on {missing} of {len(needed)} statements")
    return verdicts, tuple(dict.fromkeys(gaps))


def _settle(
    batch: list[Question], verdicts: dict[str, Verdict], crew: Crew, label: str, guidance: str
) -> Answer:
    """Stores the batch's verdicts and adds them to `verdicts`. Gives the last answer."""
    for _ in range(2):
        answer = crew.ask("verifier", label, _prompt(batch, guidance), partial(_complaint, batch), keep=False)
        given = verdicts_in(answer.text, answer.cut_off, batch)
        verdicts.update(given)
        for question in batch:
            if question.id in given:
                crew.calls.session.run.append("verdicts", (_key(question), given[question.id]))
        batch = [question for question in batch if question.id not in given]
        if answer.error or all(question.optional for question in batch):
            break
    return answer


def forget(run: Run) -> None:
    """So that each statement is asked about again."""
    for log in ("verdicts", "carried/verdicts"):
        (run.folder / f"{log}.jsonl").unlink(missing_ok=True)


def _complaint(batch: Sequence[Question], reply: Reply) -> str | None:
    return None if verdicts_in(reply.text, reply.status == "cut_off", batch) else "it holds no verdicts"


def _key(question: Question) -> str:
    last = "last" if question.is_last else ""
    identity = [question.text, question.passages, question.basis + question.brief + last]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24]


def _wording(text: str) -> str:
    return "".join(words.tokens(text))


def _stored(questions: Sequence[Question], run: Run) -> dict[str, Verdict]:
    """A verdict that a migration took over without its basis goes by its statement's words."""
    by_key = dict(run.entries("verdicts", tuple[str, Verdict]))
    carried = {_wording(text): each for text, each in run.entries("carried/verdicts", tuple[str, Verdict])}
    found = {each.id: by_key.get(_key(each)) or carried.get(_wording(each.text)) for each in questions}
    return {id: verdict for id, verdict in found.items() if verdict}


def batches(questions: Sequence[Question]) -> Iterator[list[Question]]:
    batch: list[Question] = []
    texts: set[str] = set()
    for question in questions:
        added = {question.text, *question.passages, *question.notes}
        is_full = len(batch) >= _BATCH_STATEMENTS or sum(map(len, texts | added)) > _BATCH_CHARACTERS
        if batch and is_full and not question.brief:  # the parts come last, and need no call of their own
            yield batch
            batch, texts = [], set()
        batch.append(question)
        texts |= added
    if batch:
        yield batch


def _prompt(batch: Sequence[Question], guidance: str) -> str:
    passages = dict.fromkeys(passage for question in batch for passage in question.passages)
    names = {passage: f"P{number}" for number, passage in enumerate(passages, start=1)}
    statements = []
    for each in (each for each in batch if not each.brief):
        judge_by = ", ".join(names[passage] for passage in each.passages)
        statements.append("\n  ".join([f"{each.id}: {each.text}", *each.notes, f"Judge by: {judge_by}"]))
    parts = [f"Passage {name}:\n{passage}" for passage, name in names.items()]
    body = "\n\n".join([*parts, "Statements:\n" + "\n".join(statements)]) if statements else ""
    marks = [f'"{mark}" {meaning}' for mark, meaning in _MARKS.items() if mark in body]
    return "\n\n".join(filter(None, ["\n".join([_FORMAT, *marks]), guidance, body, _parts(batch)]))


def _parts(batch: Sequence[Question]) -> str:
    asked = [each for each in batch if each.brief]
    if not asked:
        return ""
    lines = [f"> {line}" for line in asked[0].brief.splitlines() if line]
    kinds = dict.fromkeys(_KINDS_OF_PART[each.id[0]] for each in asked)
    return "\n".join([_PARTS, *kinds, *lines, *(f"{each.id}: {each.text}" for each in asked)])

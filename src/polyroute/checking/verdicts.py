"""Asks the verifier about statements, in batches that fit a small model's context.

Each verdict is stored by itself, so that a statement is paid for once: in a later round, and after a resume.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct

from polyroute.checking.crew import Crew
from polyroute.figures import words
from polyroute.runs import replies
from polyroute.runs.answers import Answer
from polyroute.runs.store import Run
from polyroute.runtimes.jobs import Reply

_BATCH_CHARACTERS = 24_000
_BATCH_STATEMENTS = 25
_FORMAT = (
    "Answer with JSON only, one verdict for each statement: "
    '{"verdicts": [{"id": "...", "verdict": "PASS or FAIL", "reason": "...", "correction": "..."}]}. '
    "Give a correction only where a changed sentence would pass."
)
_PASSES = dict.fromkeys(["pass", "passed", "supported"], True)
_PASSES |= dict.fromkeys(["fail", "failed", "unsupported"], False)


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
    uncounted: bool = False
    """It joins the batch before it, however full that is."""


class Verdict(Struct, frozen=True):
    passed: bool
    reason: str = ""
    correction: str = ""
    quote: str = ""
    formula: str = ""
    """The verifier's pointers, where it was asked for them. Only code can pass them."""


class Judged(Struct, frozen=True):
    verdicts: dict[str, Verdict]
    gaps: tuple[str, ...] = ()
    """Why some statements have no verdict. A run with one is partial, and a resume asks again."""


def verdicts_in(text: str, cut_off: bool, ids: Sequence[str]) -> dict[str, Verdict]:
    """Unknown ids are ignored, and of two verdicts on one statement a FAIL stands."""
    found: dict[str, Verdict] = {}
    for item in replies.items(text, ["verdict"], cut_off=cut_off):
        id = str(item.get("id", "")).lower().strip("[] ")
        id = f"s{id}" if id.isdigit() else id
        passed = _PASSES.get(str(item["verdict"]).lower().strip(" .*"))
        if id in ids and passed is not None and (id not in found or found[id].passed):
            said = (" ".join(replies.strings(item.get(key))) for key in Verdict.__struct_fields__[1:])
            found[id] = Verdict(passed, *said)
    return found


def judge(questions: Sequence[Question], crew: Crew, label: str, guidance: str = "") -> Judged:
    """Statements that an answer leaves out are asked for once more. `guidance` opens each prompt."""
    session = crew.calls.session
    verdicts = _stored(questions, session.run)
    open_ones = [question for question in questions if question.id not in verdicts]
    to_ask = [] if all(each.optional for each in open_ones) else list(batches(open_ones))

    def settle(number: int) -> Answer:
        name, batch = label if len(to_ask) == 1 else f"{label} {number + 1}", to_ask[number]
        for _ in range(2):
            ids = [question.id for question in batch]
            answer = crew.ask(
                "verifier", name, _prompt(batch, guidance), partial(_complaint, ids), keep=False
            )
            given = verdicts_in(answer.text, answer.cut_off, ids)
            verdicts.update(given)
            for question in batch:
                if question.id in given:
                    session.run.append("verdicts", (_key(question), given[question.id]))
            batch = [question for question in batch if question.id not in given]
            if answer.error or all(question.optional for question in batch):
                break
        return answer

    answers = crew.calls.each(settle, range(len(to_ask)))
    gaps = [f"the verifier failed: {each.error}. {each.hint or ''}".strip() for each in answers if each.error]
    needed = [question.id for question in questions if not question.optional]
    if not gaps and (missing := sum(id not in verdicts for id in needed)):
        gaps.append(f"the verifier gave no verdict on {missing} of {len(needed)} statements")
    return Judged(verdicts, tuple(dict.fromkeys(gaps)))


def forget(run: Run) -> None:
    """So that each statement is asked about again."""
    for log in ("verdicts", "carried/verdicts"):
        (run.folder / f"{log}.jsonl").unlink(missing_ok=True)


def _complaint(ids: Sequence[str], reply: Reply) -> str | None:
    return None if verdicts_in(reply.text, reply.status == "cut_off", ids) else "it holds no verdicts"


def _key(question: Question) -> str:
    identity = [question.text, question.passages, question.basis]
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
        if batch and is_full and not question.uncounted:
            yield batch
            batch, texts = [], set()
        batch.append(question)
        texts |= added
    if batch:
        yield batch


def _prompt(batch: Sequence[Question], guidance: str) -> str:
    """What all batches share comes first, so that a provider can cache it."""
    passages = dict.fromkeys(passage for question in batch for passage in question.passages)
    names = {passage: f"P{number}" for number, passage in enumerate(passages, start=1)}
    statements = [
        "\n  ".join(
            [
                f"{each.id}: {each.text}",
                *each.notes,
                f"Judge by: {', '.join(map(names.__getitem__, each.passages))}",
            ]
        )
        for each in batch
    ]
    parts = [f"Passage {name}:\n{passage}" for passage, name in names.items()]
    return "\n\n".join(filter(None, [_FORMAT, guidance, *parts, "Statements:\n" + "\n".join(statements)]))

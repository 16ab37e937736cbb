"""Asks the verifier about statements, in batches that fit a small model's context."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from polyroute.crew.members import Crew
from polyroute.runs import replies
from polyroute.runs.calls import Answer

_BATCH_CHARACTERS = 24_000
_BATCH_STATEMENTS = 25
_FORMAT = (
    "Answer with JSON only, one verdict for each statement: "
    '{"verdicts": [{"id": "...", "verdict": "PASS or FAIL", "reason": "...", "correction": "..."}]}. '
    "Give a correction only where a changed sentence would pass."
)
_PASSES = {
    "pass": True,
    "passed": True,
    "supported": True,
    "fail": False,
    "failed": False,
    "unsupported": False,
}


class Question(Struct, frozen=True):
    id: str
    text: str
    passages: Sequence[str]


class Verdict(Struct, frozen=True):
    passed: bool
    reason: str
    correction: str


class Judged(Struct, frozen=True):
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    failures: list[Answer] = field(default_factory=list)


def verdicts_in(text: str, cut_off: bool, ids: Sequence[str]) -> dict[str, Verdict]:
    """Unknown ids are ignored, and of two verdicts on one statement a FAIL stands."""
    found: dict[str, Verdict] = {}
    for item in replies.items(text, ["verdict"], cut_off=cut_off):
        id = str(item.get("id", "")).lower().strip("[] ")
        id = f"s{id}" if id.isdigit() else id
        passed = _PASSES.get(str(item["verdict"]).lower().strip(" .*"))
        if id in ids and passed is not None and (id not in found or found[id].passed):
            reason, correction = (
                " ".join(replies.strings(item.get(key))) for key in ("reason", "correction")
            )
            found[id] = Verdict(passed, reason, correction)
    return found


def judge(questions: Sequence[Question], crew: Crew, label: str, guidance: str = "") -> Judged:
    batches = list(_batches(questions))
    judged = Judged()

    def ask(number: int) -> None:
        ids = [question.id for question in batches[number]]
        answer = crew.ask(
            "verifier",
            label if len(batches) == 1 else f"{label} {number + 1}",
            _prompt(batches[number], guidance),
            lambda reply: (
                None if verdicts_in(reply.text, reply.status == "cut_off", ids) else "it holds no verdicts"
            ),
        )
        if answer.error:
            judged.failures.append(answer)
        else:
            judged.verdicts.update(verdicts_in(answer.text, answer.cut_off, ids))

    crew.calls.each(ask, range(len(batches)))
    return judged


def _batches(questions: Sequence[Question]) -> Iterator[list[Question]]:
    batch: list[Question] = []
    texts: set[str] = set()
    for question in questions:
        added = {question.text, *question.passages}
        if batch and (len(batch) == _BATCH_STATEMENTS or sum(map(len, texts | added)) > _BATCH_CHARACTERS):
            yield batch
            batch, texts = [], set()
        batch.append(question)
        texts |= added
    if batch:
        yield batch


def _prompt(batch: Sequence[Question], guidance: str) -> str:
    passages = dict.fromkeys(passage for question in batch for passage in question.passages)
    names = {passage: f"P{number}" for number, passage in enumerate(passages, start=1)}
    statements = [
        f"{each.id}: {each.text}\n  Judge by: {', '.join(names[p] for p in each.passages)}" for each in batch
    ]
    parts = [f"Passage {name}:\n{passage}" for passage, name in names.items()]
    return "\n\n".join(filter(None, [*parts, "Statements:\n" + "\n".join(statements), guidance, _FORMAT]))

"""The finished steps of a run that was stored in format 1.

There, a step's key is a hash of its label and its whole prompt, which later releases word differently.
So a step is found through the ledger instead: by its label, and by the attempt that it ended with.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from polyroute.runs.answers import Answer, Exchange, slug
from polyroute.runs.ledger import Entry
from polyroute.runs.store import Run
from polyroute.runtimes.jobs import ToolUse, events


class _Input(Struct):
    prompt: str


def step(run: Run, ledger: Sequence[Entry], label: str, after: Sequence[str]) -> Answer | None:
    """The answer under that label, unless a call that it builds on has been answered since."""
    for entry in reversed(ledger):
        if entry.label in after and entry.attempt.status == "ok":
            return None
        if entry.label == label and not entry.folder:
            for path in sorted(run.folder.glob(f"steps/{slug(label)}-{'?' * 16}.json")):
                answer = run.load(f"steps/{path.name}", Answer)
                if answer and answer.attempts[-1:] == (entry.attempt,):
                    folder = conversation(run, label, entry.attempt.session_id)
                    return replace(answer, model=entry.attempt.model, folder=folder)
            return None
    return None


def prompts(run: Run, label: str) -> Iterator[str]:
    """What the attempts under that label were asked."""
    for path in sorted(run.folder.glob(f"children/{slug(label)}-{'?' * 8}/stdin")):
        if given := run.load(str(path.relative_to(run.folder)), _Input):
            yield given.prompt


def exchanges(run: Run, ledger: Sequence[Entry], role: str) -> Iterator[tuple[str, Answer]]:
    """Each prompt that the role answered, with its answer."""
    for label in dict.fromkeys(entry.label for entry in ledger if entry.role == role and not entry.folder):
        for prompt in prompts(run, label):
            key = hashlib.sha256(json.dumps([label, prompt]).encode()).hexdigest()[:16]
            if answer := run.load(f"steps/{slug(label)}-{key}.json", Answer):
                yield prompt, answer


def conversation(run: Run, label: str, session_id: str | None) -> str:
    """The folder of the attempt with that session, which the ledger does not name."""
    for path in sorted(run.folder.glob(f"children/{slug(label)}-*/stdout")) if session_id else ():
        if json.dumps(session_id).encode() in path.read_bytes():
            return path.parent.name
    return ""


def exchange(run: Run, entry: Entry) -> Exchange:
    """What can be told of an attempt from its child's own input and output."""
    folder = conversation(run, entry.label, entry.attempt.session_id)
    given = run.load(f"children/{folder}/stdin", _Input) if folder else None
    said = (
        list(events((run.folder / "children" / folder / "stdout").read_text("utf-8", "replace")))
        if folder
        else []
    )
    uses = [
        ToolUse(each["name"], command=each.get("command", "")) for each in said if each.get("type") == "tool"
    ]
    texts = [each.get("text", "") for each in said if each.get("type") == "result"]
    return Exchange(given.prompt if given else "", tuple(uses), "".join(texts))

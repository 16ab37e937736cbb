"""What a run keeps of each child, so that it can be resumed, replied to and applied."""

from pathlib import Path

from msgspec import Struct, field

from polyroute.delegate import inputs
from polyroute.delegate.outcome import Outcome
from polyroute.runs import first_format
from polyroute.runs.store import Run


class ChildRecord(Struct, frozen=True):
    outcome: Outcome
    conversation: str = ""
    """The folder of its last answer."""
    tries: int = 0
    """How often its answer was found wanting, so that a resume asks anew and does not reuse that answer."""
    replies: int = 0
    """How many of the replies to it have been answered."""
    inputs: dict[str, str] = field(default_factory=dict)


def load(run: Run, number: int) -> ChildRecord | None:
    return run.load(f"outcomes/{number}.json", ChildRecord)


def save(run: Run, number: int, record: ChildRecord) -> None:
    run.write(f"outcomes/{number}.json", record)


def of_first_format(run: Run, label: str, outcome: Outcome) -> ChildRecord:
    """That format kept a child only in the run's result."""
    session = outcome.attempts[-1].session_id if outcome.attempts else None
    return ChildRecord(outcome, first_format.conversation(run, label, session))


def any_is_outdated(folder: Path) -> bool:
    run = Run(folder)
    records = (run.load(f"outcomes/{path.name}", ChildRecord) for path in folder.glob("outcomes/*.json"))
    return any(record and inputs.have_changed(record.inputs) for record in records)

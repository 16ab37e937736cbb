"""What a run keeps of each child, so that it can be resumed, replied to and applied."""

from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from polyroute.delegate import inputs
from polyroute.delegate.outcome import Outcome, unique
from polyroute.runs import first_format
from polyroute.runs.requests import RunStatus
from polyroute.runs.store import Run


class ChildRecord(Struct, frozen=True):
    outcome: Outcome
    conversation: str = ""
    """The folder of its last answer."""
    tries: int = 0
    """How many goes at it have ended, so that the next one asks anew and does not reuse their answers."""
    inputs: dict[str, str] = field(default_factory=dict)


def after(
    earlier: ChildRecord | None, made: ChildRecord, label: str, *, is_reply: bool
) -> tuple[ChildRecord, Outcome]:
    """What is kept once a go at the child has ended, and what is shown. An answer is never lost to none."""
    new = made.outcome
    unfinished = new.status == "cancelled" or new.out_of_budget
    made = replace(made, tries=(earlier.tries if earlier else 0) + (is_reply or not unfinished))
    if not earlier or new.text:
        return made, new
    was = earlier.outcome
    if not was.text:
        return (made, new) if new.attempts or not unfinished else (earlier, new)
    why = (
        f"the reply got no answer ({new.error})"
        if is_reply
        else f"{label} was tried again in vain ({new.error})"
    )
    status: RunStatus = (
        "cancelled" if new.status == "cancelled" else "failed" if was.status == "failed" else "partial"
    )
    if (
        new.check or new.files_changed != was.files_changed
    ):  # its work has moved on, and is judged as it is now
        failed = new.check and not new.check.passed
        status = "failed" if failed and not unfinished else status
        unproven = failed or new.files_changed != was.files_changed
        was = replace(
            was, files_changed=new.files_changed, check=new.check, status=status if unproven else was.status
        )
    shown = replace(
        was,
        status=status,
        out_of_budget=new.out_of_budget,
        gaps=unique([*was.gaps, f"{why}, so the earlier answer stands"]),
    )
    return replace(earlier, outcome=was if is_reply else replace(was, status=status), tries=made.tries), shown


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

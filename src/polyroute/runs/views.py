"""What a front end is given of a run, and its JSON."""

from typing import Any

from msgspec import Struct

from polyroute.formats.schema import as_json
from polyroute.runs.ledger import Accounts
from polyroute.runs.requests import Result
from polyroute.runs.store import Failure, Record, Run


class Summary(Struct, frozen=True):
    run_id: str
    kind: str
    status: str
    """That of its result, or `running`, or `interrupted` if its process is gone."""
    created: str
    title: str
    run_dir: str
    folder: str
    """Where it was started."""

    @classmethod
    def of(cls, run: Run, record: Record) -> "Summary":
        about = record.kind, record.status, record.created, record.title
        return cls(run.id, *about, str(run.folder), record.started_in)


class ListedRun(Summary, frozen=True):
    cost_usd: float | None = None


class RunList(Struct, frozen=True):
    runs: list[ListedRun]
    warnings: list[str]


class RunView(Struct, frozen=True, kw_only=True):
    kind: str
    status: str
    summary: Summary | None = None
    """None for work that was done on the spot, and not stored."""
    result: Result | None = None
    accounts: Accounts | None = None
    progress: dict[str, str] | None = None
    """Each child's latest state, for a run that has not ended."""
    failure: Failure | None = None
    """What went wrong with the run itself. A result beside it is what could be kept."""
    way_back: str | None = None
    """For a run that is not `ok` and has changed the user's files: says so, and names the command."""
    operation: str | None = None
    """Set where a prompt named a skill, and went straight to its operation."""

    @classmethod
    def of(cls, run: Run, record: Record) -> "RunView":
        """Without its result, whose type only its operation knows."""
        summary = Summary.of(run, record)
        return cls(kind=record.kind, status=record.status, summary=summary, failure=record.error)

    @property
    def error(self) -> tuple[str, str | None] | None:
        if self.failure:
            return self.failure.message, self.failure.hint
        return (self.result.error, self.result.hint) if self.result and self.result.error else None

    @property
    def way_on(self) -> str | None:
        is_open = self.status in ("partial", "cancelled") and (not self.result or self.result.gains_by_resume)
        if not (is_open and self.summary):
            return None
        return f"to try the rest again: polyroute runs resume {self.summary.run_id}"

    def as_json(self) -> Any:
        """A promise to programs: a later release may add a field, and never renames one."""
        document: dict[str, Any] = {"operation": self.operation} if self.operation else {}
        for part in filter(None, [self.summary, self.result, self.accounts]):
            document |= as_json(part)
        if self.progress is not None:
            document["progress"] = self.progress
        if self.way_back:
            document["next"] = self.way_back
        if self.failure:
            document |= {"error": self.failure.message, "hint": self.failure.hint}
        return document | {"status": self.status}

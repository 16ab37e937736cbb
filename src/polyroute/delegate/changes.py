"""The stored changes of a run whose children worked in worktrees, and `runs diff`."""

from collections.abc import Sequence

from msgspec import Struct

from polyroute.delegate import records
from polyroute.delegate.outcome import Outcome
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.worktree import salvage
from polyroute.delegate.request import DelegateRequest
from polyroute.errors import PolyrouteError
from polyroute.routing.task import Task, as_child
from polyroute.runs.store import Run


class ChildDiff(Struct, frozen=True):
    child: int
    status: str
    files_changed: list[str]
    patch: str
    """Bytes that are not UTF-8 are kept as surrogates, as Python does in file names."""


class Diff(Struct, frozen=True):
    run_id: str
    children: list[ChildDiff]


class WorktreeRun(Struct, frozen=True):
    """A worktree run, as far as it has come."""

    run: Run
    request: DelegateRequest
    repository: Repository
    tasks: dict[int, Task]

    def outcome(self, number: int) -> Outcome | None:
        record = records.load(self.run, number)
        return record.outcome if record else None

    def chosen(self, numbers: Sequence[int]) -> list[int]:
        for number in (number for number in numbers if number not in self.tasks):
            raise PolyrouteError(
                f"run {self.run.id} has no child {number}", hint=f"Use 1 to {len(self.tasks)}."
            )
        return list(dict.fromkeys(numbers))


def opened(run: Run) -> WorktreeRun:
    record, repository = run.record(), Repository.of(run)
    if not repository:
        raise PolyrouteError(
            f"run {run.id} used no worktrees", hint="Any changes of its are already in your files."
        )
    if record.status != "running":
        salvage(repository)
    request = run.decoded(record.request, DelegateRequest)
    parts = [as_child(part, request.task) for part in request.task.parts] or [request.task]
    return WorktreeRun(run, request, repository, dict(enumerate(parts, start=1)))


def diff(run: Run, numbers: Sequence[int] = ()) -> Diff:
    stored, children = opened(run), []
    for number in stored.chosen(numbers) or stored.tasks:
        path, outcome = run.folder / "changes" / f"{number}.patch", stored.outcome(number)
        patch = path.read_bytes().decode("utf-8", "surrogateescape") if path.exists() else ""
        files = list(outcome.files_changed) if outcome else []
        children.append(ChildDiff(number, outcome.status if outcome else "interrupted", files, patch))
    return Diff(run.id, children)

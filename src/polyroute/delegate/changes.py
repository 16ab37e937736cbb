"""A delegated run's changes as it has stored them: `runs diff`, and what `apply` and `undo` share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from polyroute.delegate import judging
from polyroute.delegate.checks import Workspace
from polyroute.delegate.places import shared, worktree
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.shared import SharedFolder
from polyroute.delegate.request import DelegateRequest
from polyroute.delegate.rounds import Life, Round, RoundWork
from polyroute.delegate.tree import texts
from polyroute.delegate.tree.history import Edit, History, net
from polyroute.delegate.tree.watch import Watch
from polyroute.errors import PolyrouteError
from polyroute.formats.files import repository_or
from polyroute.routing.caller import Caller
from polyroute.routing.task import Task, as_child
from polyroute.runs.answers import Answer
from polyroute.runs.requests import Result
from polyroute.runs.store import Run
from polyroute.runtimes.fences import Fence


class ChildDiff(Struct, frozen=True):
    child: int
    status: str
    files_changed: Sequence[str]
    patch: str
    """Bytes that are not UTF-8 are kept as surrogates, as Python does in file names."""


class Diff(Struct, frozen=True):
    run_id: str
    folder: str
    children: list[ChildDiff]


class Written(Result, frozen=True, kw_only=True):
    """What a command did to the user's files."""

    run_id: str
    folder: str
    files_changed: Sequence[str] = ()
    """Paths from `folder`, which is the top of the repository if there is one."""

    def named(self, paths: Iterable[str]) -> list[str]:
        top = Path(self.folder)
        return sorted({shared.shown(Path(path), top, top) for path in paths})

    def having_made(self, edits: Iterable[Edit]) -> Self:
        return replace(self, files_changed=self.named(edit.path for edit in edits if edit.is_of_a_file))

    def refused(self, problem: str, hint: str) -> Self:
        return replace(self, status="failed", error=problem, hint=f"Nothing was changed. {hint}".strip())

    def refused_by(self, error: OSError) -> Self:
        problem = f"{error.filename or self.folder}: {error.strerror or error}"
        return self.refused(problem, "Free some space or mend the permissions, then run it again.")


class Delegated(Struct, frozen=True):
    """A run of `run`, as far as it has come."""

    run: Run
    request: DelegateRequest
    tasks: dict[int, Task]

    @property
    def root(self) -> Path:
        repository = Repository.of(self.run)
        return repository.root if repository else repository_or(Path(self.request.cwd))

    @property
    def in_worktrees(self) -> list[int]:
        return [number for number, task in self.tasks.items() if task.worktree]

    def rounds(self, number: int) -> list[Round]:
        return Life(self.run, str(number)).rounds

    def status(self, number: int) -> str:
        rounds = self.rounds(number)
        if not rounds or not judging.standing(rounds).answer:
            return "interrupted"
        return judging.verdict(rounds, self.tasks[number]).status

    def work(self, number: int) -> RoundWork:
        return judging.standing(self.rounds(number)).work or RoundWork()

    def proven(self) -> list[int]:
        """The children that `apply` takes by default."""
        return [number for number in self.in_worktrees if self.status(number) == "ok"]

    def unapplied(self) -> list[int]:
        """The children whose changes are only with the run."""
        applied = {commit for batch in History(self.run).standing() for commit in batch.commits.values()}
        works = {number: self.work(number) for number in self.in_worktrees}
        return [number for number, work in works.items() if work.files_changed and work.commit not in applied]

    def chosen(self, numbers: Sequence[int]) -> list[int]:
        for number in numbers:
            if number not in self.tasks:
                hint = f"Use 1 to {len(self.tasks)}."
                raise PolyrouteError(f"run {self.run.id} has no child {number}", hint=hint)
        return list(dict.fromkeys(numbers))


def opened(run: Run) -> Delegated:
    record = run.record()
    if record.kind != "run":
        raise PolyrouteError(
            f"run {run.id} is of the kind '{record.kind}', which changes no files",
            hint="Name a run of `run`; `polyroute runs list` shows each run's kind.",
        )
    return delegated(run, run.decoded(record.request, DelegateRequest))


def delegated(run: Run, request: DelegateRequest) -> Delegated:
    parts = [as_child(part, request.task) for part in request.task.parts] or [request.task]
    return Delegated(run, request, dict(enumerate(parts, start=1)))


def tidy(stored: Delegated) -> None:
    """Bring the children's rounds up to date after a kill or an undo. The caller holds the run."""
    run, history, cwd = stored.run, History(stored.run), Path(stored.request.cwd)
    Watch.take_up(history)
    if repository := Repository.of(run):
        worktree.salvage(repository, cwd, stored.tasks)
    watch, was_undone = Watch(history, ()), history.was_undone()
    for number, task in stored.tasks.items():
        life = Life(run, str(number))
        place = SharedFolder(watch, life.key, cwd, Workspace(cwd), Fence())
        last = life.rounds[-1] if life.rounds else None
        if last and not last.work and task.worktree:
            life.add(last, work=RoundWork(commit=last.start))
        elif last and not last.work:
            with place.stored(last, life.orders(task)) as work:
                life.add(last, work=work)
        if was_undone and not task.worktree and stored.work(number).files_changed and not place.files_changed:
            undone = Answer(status="partial", error="its changes were taken back")
            life.begin("undo", answer=undone, work=RoundWork(moved=True))


def diff(run: Run, numbers: Sequence[int] = ()) -> Diff:
    stored = opened(run)
    with run.held_if_idle() as is_idle:
        if is_idle:
            tidy(stored)
    return diff_of(stored, numbers)


def diff_of(stored: Delegated, numbers: Sequence[int]) -> Diff:
    run, history, children = stored.run, History(stored.run), []
    # What was taken back is still shown, so that it can be made again.
    edits = history.edits() or [edit for batch in history.batches() for edit in batch.edits]
    root = stored.root
    for number in stored.chosen(numbers) or stored.tasks:
        if stored.tasks[number].worktree:
            work = stored.work(number)
            patch, files = Repository.patch(run, number, work.commit), work.files_changed
        else:
            own = [edit for edit in edits if edit.is_by(str(number))]
            patch = texts.patch(net(own), root, history.copies)
            files = shared.work_of(own, str(number), 0, Path(stored.request.cwd)).files_changed
        text = patch.decode("utf-8", "surrogateescape")
        children.append(ChildDiff(number, stored.status(number), files, text))
    return Diff(run.id, str(root), children)


def require_tools(caller: Caller, tools: Sequence[str], command: str) -> None:
    for tool in tools:
        if not caller.has(tool):
            raise PolyrouteError(
                f"to {command} a run takes `{tool}` on this machine, which this caller lacks",
                hint=f"Ask the user to {command} it.",
            )

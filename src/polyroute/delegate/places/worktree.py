"""A worktree as a child's `Place`. It is removed once its work is stored, and rebuilt to go on."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from polyroute.delegate.checks import Leeway, Workspace
from polyroute.delegate.places.checkout import Checkout
from polyroute.delegate.places.repository import Repository
from polyroute.delegate.places.shared import SharedFolder, shown
from polyroute.delegate.places.workshop import Workshop
from polyroute.delegate.rounds import Life, Round, RoundWork
from polyroute.delegate.tree.git import GitFailure
from polyroute.delegate.tree.history import History
from polyroute.delegate.tree.scan import ENVIRONMENTS, is_within
from polyroute.delegate.tree.versions import direct
from polyroute.delegate.tree.watch import Watch
from polyroute.errors import PolyrouteError
from polyroute.formats.text import listed
from polyroute.routing.task import Task
from polyroute.runs.session import Session
from polyroute.runtimes.jobs import Write


class UsersTree(SharedFolder):
    """The guard of a worktree whose commands nothing confines: it finds what they change there."""

    def before_write(self, write: Write) -> str | None:
        return None if write.paths else super().before_write(write)  # file tools keep to the worktree


class Worktree:
    def __init__(
        self,
        checkout: Checkout,
        number: int,
        started_in: Path,
        folder: Path,
        leftovers: Collection[str] = (),
        workshop: Workshop | None = None,
        guard: UsersTree | None = None,
    ) -> None:
        """`leftovers` are files that the check makes, and so no change of a child that runs it.

        Without a `workshop`, its work can only be stored.
        """
        self.guard, self._workshop = guard, workshop
        self._checkout, self._repository, self._number = checkout, checkout.repository, number
        self._started_in, self._user_folder, self._leftovers = started_in.resolve(), folder, leftovers
        self._held: str | None = None
        self._history = History(self._repository.run, f"changes/leaves-{number}")
        self.workspace = Workspace(checkout.inside(folder))

    def hold(self, commit: str, leeway: Leeway) -> None:
        """Other work than it holds gets a new checkout, so that nothing is left in what git ignores."""
        assert self._workshop
        if (commit or self._repository.base) != self._held:
            self._checkout.make_anew()
            if commit:
                self._checkout.reset_to(commit)
            self.workspace = self._workshop.furnish(self._checkout, self._user_folder, leeway)
            self._held = commit or self._repository.base
        self._checkout.folder_for(self._user_folder)

    def begin(self) -> tuple[str, tuple[str, ...]]:
        assert self._held
        self._checkout.unstored.touch()
        return self._held, self._shown(self._changed(self._held))

    def touched(self, commit: str) -> dict[Path, bool]:
        repository, commit = self._repository, commit or self._repository.base
        new = {*repository.changed(repository.base, commit, "--diff-filter=A")}
        return {repository.root / name: name not in new for name in self._changed(commit)}

    def patch(self, commit: str) -> str:
        return self._repository.patch(self._repository.run, self._number, commit).decode("utf-8", "replace")

    @contextlib.contextmanager
    def copy(
        self, session: Session, commit: str, without: Collection[Path], leeway: Leeway
    ) -> Iterator[Workspace]:
        """It has the stored work alone, and so nothing that the child did to what it was lent."""
        assert self._workshop
        repository, commit = self._repository, commit or self._repository.base
        files = {path.relative_to(repository.root).as_posix() for path in without}
        with Checkout(repository, f"check-{self._number}", repository.base) as checkout:
            checkout.reset_to(repository.without(commit, files) if files else commit)
            yield self._workshop.furnish(checkout, self._user_folder, leeway)

    @contextlib.contextmanager
    def stored(self, round: Round, orders: str) -> Iterator[RoundWork | None]:
        try:
            work = self.store(round, orders)
        except (GitFailure, OSError):
            yield None
            return
        yield work
        if not self._repository.run.unwritten:
            self._checkout.unstored.unlink()

    def store(self, round: Round, orders: str) -> RoundWork:
        """An ignored file is kept if a file tool wrote it, or if the task or the answer names it."""
        checkout, repository, answer = self._checkout, self._repository, round.answer
        paths = {Path(direct(path)) for use in (answer.tool_uses if answer else ()) for path in use.wrote}
        paths |= {Path(edit.path) for edit in self._history.edits() if edit.guarded}
        written = {
            path.relative_to(checkout.root).as_posix() for path in paths if path.is_relative_to(checkout.root)
        }
        own = written | {*self._changed(round.start or repository.base)}
        for name in {*self._leftovers} - own:
            (checkout.root / name).unlink(missing_ok=True)
        # An answer may only mention what the user has too, such as a database that the tests make.
        told = (
            name
            for name in self._named_in(answer.text if answer else "")
            if not (repository.root / name).exists()
        )
        forced = {*own, *self._named_in(orders), *told}
        tree, dropped = checkout.tree(forced)
        self._held = repository.store(self._number, tree)
        changed = self._changed(self._held)
        lent = checkout.unstorable()
        ignored = self._not_among(checkout.untracked("--ignored", "--directory"), {*changed, *lent})
        unkept = listed(self._shown(name for name in ignored if not is_within(name.rstrip("/"), lent)))
        dropped += sorted(name for name in written if is_within(name, lent))
        gap = (
            "what it did in a submodule, to what it was lent, or in a file that cannot be read, was not kept"
        )
        return RoundWork(
            commit=self._held,
            files_changed=self._shown(changed),
            moved=bool(repository.changed(round.start or repository.base, self._held)),
            gaps=(f"{gap}: {listed(self._shown(dropped))}",) if dropped else (),
            warnings=(f"it left files that git ignores, which are not kept: {unkept}",) if unkept else (),
        )

    def _named_in(self, text: str) -> Iterator[str]:
        for word in {word.rstrip(".") for word in re.findall(r"[\w./@+-]+", self.own(text[:100_000]))}:
            path = Path(os.path.normpath(self.workspace.folder / word))
            if "." in word and os.path.isfile(path) and path.is_relative_to(self._checkout.root):
                name = path.relative_to(self._checkout.root)
                if ENVIRONMENTS.isdisjoint(name.parts):
                    yield name.as_posix()

    def _not_among(self, ignored: list[str], kept: set[str]) -> Iterator[str]:
        """An ignored folder of which some files were kept is told file by file."""
        folders = {f"{folder.as_posix()}/" for each in kept for folder in Path(each).parents}
        for name in ignored:
            if name.rstrip("/") in kept:
                continue
            if name not in folders:
                yield name
            else:
                yield from (
                    each for each in self._checkout.untracked("--ignored", "--", name) if each not in kept
                )

    @contextlib.contextmanager
    def watch(self) -> Iterator[Watch]:
        with contextlib.closing(Watch(self._history, [self.workspace.folder])) as watch:
            yield watch

    @contextlib.contextmanager
    def suspected(self) -> Iterator[None]:
        if self.guard:
            self.guard.before_write(Write("check"))
        try:
            yield
        finally:
            if self.guard:
                self.guard.after_write("check")

    def own(self, text: str) -> str:
        root = re.escape(str(self._repository.root))
        return re.sub(rf"(?<![\w/]){root}(?![\w-]|\.\w)", lambda _: str(self._checkout.root), text)

    def _changed(self, commit: str) -> list[str]:
        return (
            [] if commit == self._repository.base else self._repository.changed(self._repository.base, commit)
        )

    def _shown(self, names: Iterable[str]) -> tuple[str, ...]:
        root = self._repository.root
        return tuple(shown(root / name, self._started_in, root) + "/" * name.endswith("/") for name in names)


def salvage(repository: Repository, started_in: Path, tasks: Mapping[int, Task]) -> None:
    """Store and remove the worktrees that a killed run left."""
    for holder in sorted((repository.run.folder / "worktrees").glob("*")):
        checkout = Checkout(repository, holder.name, repository.base)
        if checkout.unstored.exists():
            life = Life(repository.run, holder.name)
            last = life.rounds[-1] if life.rounds else None
            if not last or last.work:  # its round was not recorded as begun, or already as ended
                last = Round(number=-1, kind="task", start=last.work.commit if last and last.work else "")
            place = Worktree(checkout, int(holder.name), started_in, started_in)
            work = place.store(last, life.orders(tasks[int(holder.name)]))
            if last.number >= 0:
                life.add(last, work=work)
            elif work.moved:
                life.begin("task", start=last.start, work=work)
        if repository.run.unwritten:
            raise PolyrouteError(
                repository.run.unwritten, hint="Free some space there, then try again.", exit_code=1
            )
        checkout.remove()

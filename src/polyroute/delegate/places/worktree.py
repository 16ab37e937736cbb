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
from polyroute.delegate.tree.versions import direct, is_file_or_link, name_in
from polyroute.delegate.tree.watch import Watch
from polyroute.errors import PolyrouteError
from polyroute.formats.text import listed
from polyroute.routing.task import Task
from polyroute.runs.session import Session
from polyroute.runtimes.jobs import Write


class UsersTree(SharedFolder):
    """The guard of a worktree whose commands nothing confines: it finds what they change there.

    It sees only the user's repository, and not into its ignored folders, such as `node_modules`.
    """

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
        wanted = commit or self._repository.base
        if wanted != self._held:
            self._checkout.make_anew()
            if commit:
                self._checkout.reset_to(commit)
            self.workspace = self._workshop.furnish(self._checkout, self._user_folder, leeway)
            self._held = wanted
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
        checkout, repository = self._checkout, self._repository
        start, written = round.start or repository.base, self._written(round)
        own = written | {*self._changed(start)}
        for name in {*self._leftovers} - own:
            if is_file_or_link(checkout.root / name):
                (checkout.root / name).unlink()
        # An answer may only mention what the user has too, such as a database that the tests make.
        mentioned = self._named_in(round.answer.text if round.answer else "")
        told = (name for name in mentioned if not (repository.root / name).exists())
        forced = {*own, *self._named_in(orders), *told}
        tree, dropped = checkout.tree(forced)
        self._held = repository.store(self._number, tree)
        changed = self._changed(self._held)
        lent = checkout.unstorable()
        ignored = self._not_among(checkout.untracked("--ignored", "--directory"), {*changed, *lent})
        unkept = listed(self._shown(name for name in ignored if not is_within(name.rstrip("/"), lent)))
        dropped += sorted(name for name in written if is_within(name, lent))
        lost = listed(self._shown(dropped))
        gap = "what it did in a submodule, to what it was lent, or in a file that cannot be read"
        return RoundWork(
            commit=self._held,
            files_changed=self._shown(changed),
            moved=bool(repository.changed(start, self._held)),
            gaps=(f"{gap}, was not kept: {lost}",) if dropped else (),
            warnings=(f"it left files that git ignores, which are not kept: {unkept}",) if unkept else (),
        )

    def _written(self, round: Round) -> set[str]:
        """By the file tools of the child and of its leaves."""
        paths = {edit.path for edit in self._history.edits() if edit.guarded}
        if round.answer:
            paths |= {direct(path) for use in round.answer.tool_uses for path in use.wrote}
        return {name_in(self._checkout.root, Path(path)) for path in paths} - {""}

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
                files = self._checkout.untracked("--ignored", "--", name)
                yield from (each for each in files if each not in kept)

    def watch(self) -> contextlib.closing[Watch]:
        return contextlib.closing(Watch(self._history, [self.workspace.folder]))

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
        return self._repository.changed(self._repository.base, commit)

    def _shown(self, names: Iterable[str]) -> tuple[str, ...]:
        root, found = self._repository.root, []
        for name in names:
            path = shown(root / name, self._started_in, root)
            found.append(f"{path}/" if name.endswith("/") else path)
        return tuple(found)


def salvage(repository: Repository, started_in: Path, tasks: Mapping[int, Task]) -> None:
    """Store and remove the worktrees that a killed run left."""
    for holder in sorted((repository.run.folder / "worktrees").glob("*")):
        checkout = Checkout(repository, holder.name, repository.base)
        if checkout.unstored.exists():
            number, life = int(holder.name), Life(repository.run, holder.name)
            place, orders = Worktree(checkout, number, started_in, started_in), life.orders(tasks[number])
            last = life.rounds[-1] if life.rounds else None
            if last and not last.work:
                life.add(last, work=place.store(last, orders))
            else:  # its round was not recorded as begun, or already as ended
                start = last.work.commit if last and last.work else ""
                work = place.store(Round(number=-1, kind="task", start=start), orders)
                if work.moved:
                    life.begin("task", start=start, work=work)
        if repository.run.unwritten:
            raise PolyrouteError(
                repository.run.unwritten, hint="Free some space there, then try again.", exit_code=1
            )
        checkout.remove()

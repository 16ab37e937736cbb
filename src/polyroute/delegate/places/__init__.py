"""Where a child works, and what it changed there: the user's own folder, or a git worktree."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from polyroute.delegate.checks import Leeway, Workspace
from polyroute.delegate.rounds import Round, RoundWork
from polyroute.delegate.tree.watch import Watch
from polyroute.runs.session import Session
from polyroute.runtimes.jobs import Guard


class Place(Protocol):
    workspace: Workspace

    @property
    def guard(self) -> Guard | None:
        """For a place in which each write must be known beforehand."""

    def hold(self, commit: str, leeway: Leeway) -> None:
        """Hold those changes, or with no commit none. The user's own files are never set back."""

    def begin(self) -> tuple[str, tuple[str, ...]]:
        """A round starts. Gives its starting commit, and the files changed so far."""

    def stored(self, round: Round, orders: str) -> AbstractContextManager[RoundWork | None]:
        """The round's work, to be recorded within. None if it could not be stored, and stays where it is."""

    def touched(self, commit: str) -> dict[Path, bool]:
        """The changed files, by their paths in the user's tree, and whether each was there before."""

    def patch(self, commit: str) -> str: ...

    def copy(
        self, session: Session, commit: str, without: Collection[Path], leeway: Leeway
    ) -> AbstractContextManager[Workspace | None]:
        """A scratch copy of the work, in which those files are as before. None if there can be none."""

    def watch(self) -> AbstractContextManager[Watch]:
        """For the leaves that share this place."""

    def suspected(self) -> AbstractContextManager[None]:
        """Meanwhile, something runs that its `guard` is not asked about: the child's check, or its leaves."""

    def own(self, text: str) -> str:
        """The text with the user's absolute paths pointing into this place."""

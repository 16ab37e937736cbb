"""Where a child works, and what it changed there: the user's own folder, or a git worktree."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from polyroute.delegate.rounds import Round, RoundWork
from polyroute.delegate.tree.watch import Watch
from polyroute.runtimes.jobs import Guard


class Place(Protocol):
    folder: Path
    """The child's working folder."""
    apart: tuple[str, ...]
    """See `Fence.apart`."""

    @property
    def guard(self) -> Guard | None:
        """For a place in which each write must be known beforehand."""

    def hold(self, commit: str) -> None:
        """Hold those changes, or with no commit none. The user's own files are never set back."""

    def begin(self, commit: str) -> tuple[str, tuple[str, ...]]:
        """A round starts from those changes. Gives its starting commit, and the files changed so far."""

    def stored(self, round: Round, orders: str) -> AbstractContextManager[RoundWork | None]:
        """The round's work, to be recorded within. None if it could not be stored, and stays where it is."""

    def watch(self) -> AbstractContextManager[Watch]:
        """For the leaves that share this place."""

    def suspected(self) -> AbstractContextManager[None]:
        """Meanwhile, something runs that its `guard` is not asked about: the child's check, or its leaves."""

    def own(self, text: str) -> str:
        """The text with the user's absolute paths pointing into this place."""

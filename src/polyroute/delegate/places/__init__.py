"""Where a child works, and what it changed there: the user's own folder, or a git worktree."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from polyroute.runtimes.jobs import ToolUse


class Place(Protocol):
    folder: Path
    """The child's working folder."""
    files_changed: tuple[str, ...]
    """So far, as paths from the folder in which the run was started."""
    warnings: list[str]

    @property
    def fault(self) -> str | None:
        """Why its changes could not be stored."""

    def working(self, uses: list[ToolUse]) -> AbstractContextManager[None]:
        """Around each of the child's turns, which fills `uses`. What changes between turns is not its."""

    def own(self, text: str) -> str:
        """The text with the user's absolute paths pointing into this place."""

    def mark(self) -> str:
        """Names the child's changes as they are now."""

    def go_back(self, mark: str) -> None:
        """To those changes, or with an empty mark to none. The user's own files are never set back."""

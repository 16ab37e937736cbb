"""What every operation's request and result have in common."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from polyroute.routing.caller import Caller

RunStatus = Literal["ok", "partial", "failed", "cancelled"]


class Request(Struct, frozen=True, kw_only=True, tag_field="kind"):
    """It is stored with its run, so that the run can be detached and resumed. Its tag names its operation."""

    cwd: str
    caller: Caller = Caller()

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def calls_models(self) -> bool:
        """If it does not, it is carried out on the spot and no run is stored, unless it is detached."""
        return True

    @property
    def settings_preset(self) -> str | None:
        return None

    def resumed(self, folder: Path) -> "Request":
        """As `runs resume` takes up the run in that folder."""
        return self

    def is_outdated(self, folder: Path) -> bool:
        """Whether the finished run in that folder rests on changed input, or lacks its output."""
        return False


class Result(Struct, frozen=True, kw_only=True):
    status: RunStatus
    error: str | None = None
    hint: str | None = None
    gaps: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def gains_by_resume(self) -> bool:
        return True

    @property
    def is_empty(self) -> bool:
        """It holds nothing that a person could use."""
        raise NotImplementedError

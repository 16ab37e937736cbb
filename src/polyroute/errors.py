"""The one error type that users see."""

from collections.abc import Iterable


class PolyrouteError(Exception):
    """A fault that the user can mend: the message names the cause and `hint` the fix.

    `exit_code` is 2 when nothing was started or changed, and 1 otherwise.
    """

    def __init__(self, message: str, *, hint: str = "", exit_code: int = 2) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.exit_code = exit_code


def nearest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, known, 1, likeness)), None)


def suggest(name: str, known: Iterable[str]) -> str:
    """A hint for a mistyped name: the nearest known one, or else the list."""
    names = sorted(known)
    if meant := nearest(name, names):
        return f"Did you mean '{meant}'?"
    return f"Use one of: {', '.join(names)}."

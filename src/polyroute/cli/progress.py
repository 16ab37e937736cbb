"""Progress on stderr: a live line for each child on a terminal, plain lines otherwise."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

import click

from polyroute.cli import output
from polyroute.formats.text import one_line, printable
from polyroute.runs.watching import Tally, Watcher

_BUSY = ("running", "working", "retrying")
_MOST_LINES = 20
_BAR = 24
_CLEAR, _UP, _NO_WRAP, _WRAP = "\r\x1b[J", "\x1b[A", "\x1b[?7l", "\x1b[?7h"


@contextlib.contextmanager
def display(*, plain: bool = False) -> Iterator[Watcher]:
    is_old_console = sys.platform == "win32" and "WT_SESSION" not in os.environ
    if plain or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb" or is_old_console:
        lines = _Lines()
        yield Watcher(lines.report, lines.tally)
        return
    board = _Board()
    painter = threading.Thread(target=board.paint, daemon=True)
    painter.start()
    try:
        yield Watcher(board.report, board.tally)
    finally:
        board.ended.set()
        painter.join()


class _Board:
    """On a terminal. The cursor rests at its first line, so clearing from there down erases it."""

    def __init__(self) -> None:
        self.ended = threading.Event()
        self._children: dict[str, tuple[str, str]] = {}
        self._began: dict[str, float] = {}
        self._tally: Tally | None = None

    def report(self, label: str, state: str, detail: str) -> None:
        self._began.setdefault(label, time.monotonic())
        self._children[label] = (state, printable(one_line(detail)))

    def tally(self, tally: Tally) -> None:
        self._tally = tally

    def paint(self) -> None:
        with contextlib.suppress(OSError):  # the terminal was closed
            while not self.ended.wait(0.2):
                lines = self._lines()
                text = "\n".join(lines) + _UP * (len(lines) - 1)
                click.echo(f"{_CLEAR}{_NO_WRAP}{text}{_WRAP}\r", nl=False, err=True)
            click.echo(_CLEAR, nl=False, err=True)

    def _lines(self) -> list[str]:
        children = self._children.copy()
        height = os.get_terminal_size(sys.stderr.fileno()).lines or _MOST_LINES
        room = min(_MOST_LINES, max(height - 2, 1))
        shown = sorted(children, key=lambda label: children[label][0] in _BUSY)[-room:]
        lines = []
        for label in sorted(shown, key=self._began.__getitem__):
            state, detail = children[label]
            clock = f"{time.monotonic() - self._began[label]:.0f} s  " if state in _BUSY else ""
            word = output.coloured(f"{state:<9}", output.COLOURS.get(state, "cyan"))
            lines.append(f"{printable(label):<14} {word} {clock}{detail}")
        if tally := self._tally:
            filled = _BAR * tally.done // max(tally.total, 1)
            lines.append(f"{output.coloured('━' * filled, 'green')}{'─' * (_BAR - filled)} {_count(tally)}")
        return lines or ["starting…"]


class _Lines:
    """Without a terminal. A large batch gets a line for each tenth of the way, and none for each child."""

    def __init__(self) -> None:
        self._tenth, self._quiet_until = 0, time.monotonic() + 1
        self._is_large = False

    def report(self, label: str, state: str, detail: str) -> None:
        if not self._is_large:
            line = f"[{label}] {state} {detail if state == 'debug' else one_line(detail)}"
            output.say(line.rstrip(), err=True)

    def tally(self, tally: Tally) -> None:
        tenth = 10 * tally.done // max(tally.total, 1)
        self._is_large = tally.noun == "children" and tally.total > _MOST_LINES
        if tenth != self._tenth and time.monotonic() > self._quiet_until:
            self._tenth = tenth
            output.say(_count(tally), err=True)


def _count(tally: Tally) -> str:
    parts = [f"{tally.done:,} of {tally.total:,} {tally.noun} done", f"{tally.failed:,} not ok", tally.spent]
    return ", ".join(filter(None, parts))

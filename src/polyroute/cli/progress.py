"""Progress on stderr: a live line for each child on a terminal, plain lines otherwise."""

import contextlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator

from polyroute.cli import output
from polyroute.formats.text import one_line, printable
from polyroute.runs.watching import Tally, Watcher

_BUSY = ("running", "working", "retrying")
_MOST_LINES = 20
_BAR = 24


@contextlib.contextmanager
def display(*, plain: bool = False) -> Iterator[Watcher]:
    if plain or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        lines = _Lines()
        yield Watcher(lines.report, lines.tally)
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    children: dict[str, tuple[str, str, float]] = {}
    tallies: deque[Tally] = deque(maxlen=1)
    lock = threading.Lock()

    def report(label: str, state: str, detail: str) -> None:
        with lock:
            children[label] = (state, detail, children.get(label, ("", "", time.monotonic()))[2])

    def render() -> Text:
        with lock:
            latest = sorted(children.items(), key=lambda child: child[1][0] in _BUSY)[-_MOST_LINES:]
            shown = [child for child in children.items() if child in latest]
        text = Text(no_wrap=True, overflow="ellipsis")
        for label, (state, detail, since) in shown:
            clock = f"{time.monotonic() - since:.0f} s  " if state in _BUSY else ""
            text.append(f"{label:<14} ").append(f"{state:<9}", output.COLOURS.get(state, "cyan"))
            text.append(f" {clock}{printable(one_line(detail))}\n")
        for tally in list(tallies):
            filled = _BAR * tally.done // max(tally.total, 1)
            text.append("━" * filled, "green").append("━" * (_BAR - filled), "dim").append(
                f" {_count(tally)}"
            )
        text.rstrip()
        return text if text else Text("starting…", "dim")

    with Live(get_renderable=render, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield Watcher(report, tallies.append)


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

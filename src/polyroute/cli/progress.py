"""Progress on stderr: a live line for each child on a terminal, plain lines otherwise."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

from polyroute.cli import output
from polyroute.formats.text import one_line, printable
from polyroute.runs.store import Progress

_BUSY = ("running", "working", "retrying")
_MOST_LINES = 20


@contextlib.contextmanager
def display(*, plain: bool = False) -> Iterator[Progress]:
    if plain or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield _print_line
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    children: dict[str, tuple[str, str, float]] = {}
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
        text.rstrip()
        return text if shown else Text("starting…", "dim")

    with Live(get_renderable=render, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield report


def _print_line(label: str, state: str, detail: str) -> None:
    output.say(f"[{label}] {state} {detail if state == 'debug' else one_line(detail)}".rstrip(), err=True)

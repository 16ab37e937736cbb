"""Text that comes as an argument or through a pipe."""

import contextlib
import os
import select
import stat
import sys

from polyroute.cli import output
from polyroute.formats.files import DOCUMENT_LIMIT, decode, read_stream


def read() -> str:
    return decode(read_stream(sys.stdin.buffer, "standard input", DOCUMENT_LIMIT), "standard input")


def or_argument(words: tuple[str, ...], *, needed: bool = True) -> str:
    """stdin is read for `-`, and for a missing text that is `needed` when stdin is no terminal."""
    if words == ("-",) or (not words and needed and sys.stdin and not sys.stdin.isatty()):
        return read().replace("\r\n", "\n").strip()
    return " ".join(words)


def warn_if_unread(hint: str) -> None:
    """Reading it unasked would hang on an open pipe, and eat the input of a shell's `while read` loop."""
    if not hasattr(select, "poll") or not sys.stdin:
        return
    with contextlib.suppress(OSError):
        waiting = select.poll()
        waiting.register(sys.stdin, select.POLLIN)
        is_pipe = stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode)
        if is_pipe and any(events & select.POLLIN for _, events in waiting.poll(0)):
            output.warn([f"the piped input was not read; {hint}"])

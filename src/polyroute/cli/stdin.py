"""Text that comes as an argument or through a pipe."""

import sys

from polyroute.files import DOCUMENT_LIMIT, decode, read_stream


def read() -> str:
    return decode(read_stream(sys.stdin.buffer, "standard input", DOCUMENT_LIMIT), "standard input")


def or_argument(words: tuple[str, ...], *, needed: bool = True) -> str:
    """stdin is read for `-`, and for a missing text that is `needed` when stdin is no terminal."""
    if words == ("-",) or (not words and needed and sys.stdin and not sys.stdin.isatty()):
        return read().replace("\r\n", "\n").strip()
    return " ".join(words)

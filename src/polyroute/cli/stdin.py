"""Text that comes as an argument or through a pipe."""

import contextlib
import glob
import os
import select
import stat
import sys

from polyroute.errors import PolyrouteError
from polyroute.formats.files import DOCUMENT_LIMIT, decode, read_stream

_SLOW_COMMAND_SECONDS = 10


def read() -> str:
    return decode(read_stream(sys.stdin.buffer, "standard input", DOCUMENT_LIMIT), "standard input")


def or_argument(words: tuple[str, ...], *, needed: bool = True) -> str:
    """stdin is read for `-`, and for a missing text that is `needed` when stdin is no terminal."""
    if words == ("-",) or (not words and needed and sys.stdin and not sys.stdin.isatty()):
        return read().replace("\r\n", "\n").strip()
    return " ".join(words)


def refuse_unread(hint: str) -> None:
    """Reading it unasked would hang on an open pipe, and eat the input of a shell's `while read` loop."""
    is_named = any(word.endswith(("/dev/stdin", "/dev/fd/0")) for word in sys.argv)
    with contextlib.suppress(OSError, AttributeError):  # there is no stdin, or it is no file
        if not is_named and _has_input(sys.stdin.fileno()):
            raise PolyrouteError(
                "the piped input would not be read", hint=f"{hint}; or, as in a loop, add `< /dev/null`."
            )


def _has_input(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode):
        return status.st_size > os.lseek(descriptor, 0, os.SEEK_CUR)
    if sys.platform == "win32" or stat.S_ISCHR(status.st_mode):
        return status.st_size > 0
    import fcntl
    import termios

    if _is_printed_to(status) and not select.select([descriptor], [], [], _SLOW_COMMAND_SECONDS)[0]:
        return True
    return any(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))


def _is_printed_to(pipe: os.stat_result) -> bool:
    """On Linux: whether a command's output leads here, and not just a caller that holds the pipe open."""
    for output in glob.glob("/proc/[0-9]*/fd/1"):
        with contextlib.suppress(OSError):
            if os.readlink(output) == f"pipe:[{pipe.st_ino}]":
                return True
    return False

"""Has Linux keep a process, and all that it starts, from writing outside some folders.

That takes Linux 6.2, and to stop TCP connections 6.7. It does not cover a file's mode or times, nor what
another program, such as Docker or an MCP server, does for the process.

Hermes's interpreter loads this file too, so it imports only the standard library.
"""

import ctypes
import functools
import os
import struct
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

# From linux/landlock.h and linux/prctl.h.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVS = 38
_WRITES = 0b111_1111_1111_0010
"""Every right up to version 3, but those to run a file, to read it and to list a folder."""
_CONNECT_TCP = 0b10
_TRUNCATION_VERSION, _NETWORK_VERSION = 3, 4


def is_available() -> bool:
    """Before its third version, Landlock lets any file be emptied."""
    return _version() >= _TRUNCATION_VERSION


def started(start: Callable[[], T], folders: Sequence[str], offline: bool = False) -> T:
    """Call what starts a process in a thread of its own, since a restriction stays with its thread."""
    from concurrent.futures import ThreadPoolExecutor  # it loads `logging`, which `route` does without

    def restricted() -> T:
        restrict(folders, offline)
        return start()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(restricted).result()


def restrict(folders: Sequence[str], offline: bool) -> None:
    """The calling thread, for good. A folder that does not exist is passed over."""
    network = _CONNECT_TCP if offline and _version() >= _NETWORK_VERSION else 0
    handled = struct.pack("QQ", _WRITES, network)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    try:
        for folder in filter(os.path.isdir, [*folders, "/dev"]):
            opened = os.open(folder, os.O_RDONLY)
            try:
                _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", _WRITES, opened), 0)
            finally:
                os.close(opened)
        _call("prctl", _NO_NEW_PRIVS, 1, 0, 0, 0)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


@functools.cache
def _version() -> int:
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION) if sys.platform == "linux" else 0
    except OSError:
        return 0


def _call(function: str, *arguments: int | bytes) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result

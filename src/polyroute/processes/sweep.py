"""Ends every process that carries a marker in its environment.

Descent is not enough: a background command outlives its parent and is adopted by init.

Run as a script, this file is the guardian: it waits on stdin, and sweeps if the pipe closes
without a word, which is what happens when polyroute is killed.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False  # importing `typing` would double the guardian's start-up
if TYPE_CHECKING:
    from collections.abc import Iterable

    import psutil

MARKER = "POLYROUTE_OWNERS"
_GRACE_SECONDS = 1


def marked(token: str) -> list[psutil.Process]:
    import psutil

    found = []
    for pid in (pid for pid in psutil.pids() if pid != os.getpid()):
        try:
            if _may_carry(pid, token) and token in psutil.Process(pid).environ().get(MARKER, "").split():
                found.append(psutil.Process(pid))
        except (psutil.Error, OSError):
            continue  # gone, or another user's
    return found


def _may_carry(pid: int, token: str) -> bool:
    """A quick look on Linux, since this is asked of every process after every child."""
    if sys.platform != "linux":
        return True
    with open(f"/proc/{pid}/environ", "rb", buffering=0) as environment:
        return token.encode() in environment.read()


def family(pid: int) -> list[psutil.Process]:
    import psutil

    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def alive(process: psutil.Process) -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def send(processes: Iterable[psutil.Process], *, kill: bool) -> None:
    import psutil

    for process in processes:
        try:
            process.kill() if kill else process.terminate()
        except psutil.Error:
            continue


def sweep(token: str, also: Iterable[psutil.Process] = ()) -> None:
    """Ask, wait, then kill; and look again, for what was started meanwhile."""
    processes = [*marked(token), *filter(alive, also)]
    for attempt in range(5):
        if not processes:
            return
        processes += [member for process in processes for member in family(process.pid)[1:]]
        send(processes, kill=attempt > 0)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(alive, processes)) and time.monotonic() < deadline:
            time.sleep(0.02)
        processes = [*marked(token), *filter(alive, processes)]


if __name__ == "__main__" and not sys.stdin.buffer.read():
    import shutil

    sweep(sys.argv[1])
    for scratch in sys.argv[2:]:
        shutil.rmtree(scratch, ignore_errors=True)

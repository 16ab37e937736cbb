"""The warm worker: Hermes is imported once, and each child is forked from it."""

import contextlib
import json
import queue
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from polyroute.processes import supervisor
from polyroute.processes.supervisor import Launch, Lost
from polyroute.runtimes.jobs import Workplace

CAN_FORK = sys.platform == "linux"
"""Windows has no fork, and macOS's system libraries are not known to survive one."""


def order(launch: Launch, env: Mapping[str, str], folder: Path) -> bytes:
    """The line that turns a process which has loaded Hermes into a child."""
    return json.dumps({"env": dict(env), "cwd": str(launch.cwd), "folder": str(folder)}).encode() + b"\n"


class _Child:
    """A forked child, as the supervisor's `Handle`."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.code: int | None = None
        self.ended = threading.Event()

    def wait(self, timeout: float | None = None) -> int:
        if not self.ended.wait(timeout):
            raise subprocess.TimeoutExpired("hermes worker", timeout or 0)
        if self.code is None:
            raise Lost
        return self.code


class _Worker:
    def __init__(self, argv: Sequence[str], env: Mapping[str, str], log: Path) -> None:
        self._log = log
        with log.open("ab") as errors:
            self.process = subprocess.Popen(
                argv,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                **supervisor.own_group(),
            )
        self.dead = False
        self.forked: queue.SimpleQueue[_Child | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self.process.stdout
        children: dict[int, _Child] = {}
        with self.process.stdout as lines:
            for line in lines:
                if not line.startswith(b'{"pid"'):  # Hermes's bootstrap may print before it starts anew
                    continue
                message = json.loads(line)
                if "code" in message:
                    child = children.pop(message["pid"])
                    child.code = message["code"]
                    child.ended.set()
                else:
                    child = _Child(message["pid"])
                    children[child.pid] = child
                    self.forked.put(child)
        self.dead = True
        self.forked.put(None)
        for child in children.values():
            child.ended.set()

    def last_words(self) -> str:
        lines = self._log.read_text("utf-8", "replace").strip().splitlines()
        return lines[-1] if lines else "the worker died"

    def close(self) -> None:
        assert self.process.stdin
        self.process.kill()  # it holds no state, and its children have ended
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()


class WarmWorker:
    """Starts at once, so that Hermes loads while polyroute does; and again if it has died."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], workplace: Workplace) -> None:
        self._workplace = workplace
        self._arguments = (
            [*argv, "--serve"],
            {**workplace.supervisor.env, **env},
            workplace.scratch / "worker.log",
        )
        self._lock = threading.Lock()
        workplace.supervisor.guard()
        self._worker = _Worker(*self._arguments)
        self._has_served = False

    def start(self, launch: Launch, env: Mapping[str, str], folder: Path) -> _Child:
        with self._lock:
            if self._worker.dead and self._has_served:
                self._worker.close()
                self._worker = _Worker(*self._arguments)
            worker = self._worker
            assert worker.process.stdin
            with contextlib.suppress(OSError):  # a dead worker is told by its reader
                worker.process.stdin.write(order(launch, env, folder))
                worker.process.stdin.flush()
            child = self._await_child(worker)
            self._has_served = True
            return child

    def _await_child(self, worker: _Worker) -> _Child:
        for _ in range(int(self._workplace.startup_seconds * 10) + 1):
            with contextlib.suppress(queue.Empty):
                if child := worker.forked.get(timeout=0.1):
                    return child
            if worker.dead:
                raise Lost(worker.last_words())
            if self._workplace.stop():
                break
        worker.process.kill()  # a late answer would be taken for the next request's
        worker.dead = True
        raise Lost(f"Hermes did not load within {self._workplace.startup_seconds:g} s")

    def close(self) -> None:
        self._worker.close()

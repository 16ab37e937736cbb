"""Where forking is unsafe: one process that has loaded Hermes waits to become the next child.

A session's call then does not wait for that import, which is over four fifths of its time.
"""

import contextlib
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from polyroute.processes import supervisor
from polyroute.processes.supervisor import Handle, Launch
from polyroute.runtimes.hermes.warm import order
from polyroute.runtimes.jobs import Workplace


class Spare:
    def __init__(self, argv: Sequence[str], env: Mapping[str, str], workplace: Workplace) -> None:
        self._argv, self._env = [*argv, "--spare"], {**workplace.supervisor.env, **env}
        self._lock = threading.Lock()
        self._has_loaded = False
        workplace.supervisor.guard()
        self._waiting = self._begin()

    def _begin(self) -> "subprocess.Popen[bytes]":
        quiet = subprocess.DEVNULL
        return subprocess.Popen(
            self._argv,
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            **supervisor.own_group(),
        )

    def start(self, launch: Launch, env: Mapping[str, str], folder: Path) -> Handle:
        """The first launch gets a process of its own, whose stderr tells if Hermes cannot load."""
        with self._lock:
            if not self._has_loaded:
                self._has_loaded = True
                return supervisor.spawn(launch, env, folder)
            process, self._waiting = self._waiting, self._begin()
        if process.stdin and process.poll() is None:
            with contextlib.suppress(OSError), process.stdin as stdin:
                stdin.write(order(launch, env, folder))
                stdin.flush()
                return process
        return supervisor.spawn(launch, env, folder)

    def close(self) -> None:
        with self._waiting as process:
            process.kill()

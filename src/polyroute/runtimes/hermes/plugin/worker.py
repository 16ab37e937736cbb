"""The polyroute process that answers this session's calls. It stays between calls, and ends with Hermes."""

import contextlib
import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from typing import Any

from . import program

_FROM_CONFIG = ("HERMES_", "TERMINAL_", "BROWSER_", "AUXILIARY_")


class Died(Exception):
    """The worker ended in the middle of a call."""

    run_id: str | None = None


def _dotenv_names() -> set[str]:
    file = program.HOME / ".env"
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    return set(re.findall(r"(?m)^\s*(?:export\s+)?(\w+)\s*=", text))


class Workers:
    """A worker has one call at a time. Calls side by side get one each, and one of them is kept."""

    def __init__(self) -> None:
        self._idle: _Worker | None = None
        self._lock = threading.Lock()
        self._loaded_names = _dotenv_names()

    def warm_up(self) -> None:
        """So that the first call does not wait for Hermes to load. That call reports any fault."""
        with self._lock, contextlib.suppress(Exception):
            if not self._idle or self._idle.process.poll() is not None:
                self._idle = _Worker(*self._how_to_start())
                self._idle.send({"warm": True})

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        run_id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        request = {**request, "run_id": run_id}
        command, env = self._how_to_start()
        try:
            return self._ask(request, command, env)
        except Died as death:
            # That stores what its children had changed, and removes their worktrees.
            cancel = [*command[:-1], "runs", "cancel", run_id]
            if subprocess.run(cancel, env=env, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
                death.run_id = run_id
            raise

    def _ask(self, request: dict[str, Any], command: list[str], env: dict[str, str]) -> dict[str, Any]:
        with self._lock:
            worker, self._idle = self._idle, None
        answer = worker.ask(request) if worker and worker.fits(command, env) else None
        if worker is None or answer is None:  # it had left, was out of date, or was killed while idle
            if worker:
                worker.dismiss()
            worker = _Worker(command, env)
            if (answer := worker.ask(request)) is None:
                raise RuntimeError(f"it exited with status {worker.process.wait()} and no result")
        with self._lock:
            if self._idle:
                worker.dismiss()
            else:
                self._idle = worker
        return answer

    def _how_to_start(self) -> tuple[list[str], dict[str, str]]:
        removed = self._loaded_names - _dotenv_names()  # Hermes still holds what has left its `.env`
        env = {name: value for name, value in program.environment().items() if name not in removed}
        return [*program.command(), "--hermes-home", str(program.HOME), "delegate-task"], env


class _Worker:
    """It ends, and cancels its run, when its stdin closes: also if Hermes is killed."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self._command = command
        self._env = env
        apart: dict[str, Any] = {"start_new_session": True}  # from the terminal's Ctrl-C
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env, **apart
        )
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def fits(self, command: list[str], env: dict[str, str]) -> bool:
        """As it starts up, Hermes copies its config into variables, which a child does for itself."""
        copied = {name for name in env if name.startswith(_FROM_CONFIG) and name not in self._env}
        return command == self._command and self._env == {name: env[name] for name in env.keys() - copied}

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")
        self.dismiss()
        self.process.wait()

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # its end is told by the reader
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def ask(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """The answer, or None if it ended without taking the call."""
        self.send(request)
        accepted = False
        try:
            while line := self._next_line():
                if (message := json.loads(line)) != {"accepted": True}:
                    return dict(message)
                accepted = True
        except BaseException:
            self.dismiss()
            raise
        if accepted:
            raise Died(f"its worker ended with status {self.process.wait()}; the next call gets a new one")
        return None

    def _next_line(self) -> bytes:
        from tools.interrupt import is_interrupted

        cancelled = False
        while True:
            with contextlib.suppress(queue.Empty):
                return self._lines.get(timeout=0.2)
            if not cancelled and is_interrupted():
                cancelled = True
                self.send({"cancel": True})

    def dismiss(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()

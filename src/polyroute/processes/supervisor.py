"""The one supervisor of child processes: their environment, depth, time limits and end."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from polyroute.processes import landlock, sweep
from polyroute.settings.config import variable

STOP_FILE = "stop"
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 5
_SILENT_STARTUP_SECONDS = 15
_NOT_INHERITED = (
    "POLYROUTE_",
    "PYTHONPATH",
    "PYTHONHOME",
    # Hermes's per-session variables. Some bypass approvals, and some add tools.
    "HERMES_SESSION_",
    "HERMES_YOLO_MODE",
    "HERMES_ACCEPT_HOOKS",
    "HERMES_KANBAN_",
    "HERMES_INTERACTIVE",
    "HERMES_EXEC_ASK",
    "HERMES_GATEWAY_SESSION",
    "HERMES_CRON_",
    "HERMES_EPHEMERAL_SYSTEM_PROMPT",
    "HERMES_PLATFORM",
    "HERMES_TUI",
    "HERMES_MANAGED_DIR",
    "TERMINAL_CWD",
)

Ending = Literal["exited", "startup", "deadline", "idle", "stopped", "lost", "futile"]


class Handle(Protocol):
    """The part of `subprocess.Popen` that the supervisor uses."""

    pid: int

    def wait(self, timeout: float | None = None) -> int: ...


class Lost(Exception):
    """Raised by a handle when whatever was watching its process has died."""


class Launch(Struct, frozen=True):
    argv: Sequence[str]
    cwd: Path
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    on_line: Callable[[str], None] | None = None
    """Given for a runtime that streams. Its first line ends start-up, and silence counts as idle."""
    start: "Callable[[Launch, Mapping[str, str], Path], Handle] | None" = None
    """Starts the process in some other way than `spawn`, with the same arguments."""
    heeds_stop_file: bool = False
    """It ends by itself once `STOP_FILE` is in its folder. Windows has no signal that asks for that."""
    is_futile: Callable[[], bool] = lambda: False
    """Its lines show that it will never finish, so it is ended."""
    writable: Sequence[str] = ()
    """If there are any, the kernel keeps it from writing outside these folders."""


class Times(Struct, frozen=True):
    startup: float
    deadline: float
    idle: float


class Exit(Struct, frozen=True):
    ending: Ending
    code: int | None
    stdout: str
    stderr: str


def own_group() -> dict[str, Any]:
    """Popen arguments that keep the terminal's Ctrl-C away from a process."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def spawn(launch: Launch, env: Mapping[str, str], folder: Path) -> Handle:
    # Windows hands the arguments of a batch file, such as npm's launchers, to its shell.
    is_batch_file = launch.argv[0].lower().endswith((".cmd", ".bat"))
    if is_batch_file and re.search(r"[&|<>^%!\n]", " ".join(launch.argv[1:])):
        raise OSError("a shell would read its arguments; name the .exe in the setting `executables`")
    with (
        (folder / "stdin").open("rb") as stdin,
        (folder / "stdout").open("ab") as stdout,
        (folder / "stderr").open("ab") as stderr,
    ):
        return subprocess.Popen(
            launch.argv, cwd=launch.cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, **own_group()
        )


def inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}


class Supervisor:
    """Runs one run's children. When it is closed, or polyroute is killed, none of them is left."""

    def __init__(
        self, env: Mapping[str, str], outer: "Supervisor | None" = None, scratch: Path | None = None
    ) -> None:
        """One within an `outer` one shares its guardian, which also removes `scratch` after a kill."""
        self._token = os.urandom(8).hex()
        above = outer.env[sweep.MARKER] if outer else variable(sweep.MARKER)
        self.env: dict[str, str] = {**inherited_environment(), **env}
        self.env[sweep.MARKER] = " ".join(filter(None, [above, self._token]))
        self._outer, self._scratch = outer, scratch
        self._lock = threading.Lock()
        self._guardian: subprocess.Popen[bytes] | None = None

    def guard(self) -> None:
        """Start the guardian, once. Call it before starting any process with `env`."""
        if self._outer:
            self._outer.guard()
            return
        with self._lock:
            self._guardian = self._guardian or subprocess.Popen(
                [sys.executable, "-P", sweep.__file__, self._token, *filter(None, [self._scratch])],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=inherited_environment(),
                **own_group(),
            )

    def run(
        self, launch: Launch, folder: Path, times: Times, stop: Callable[[], bool], env: Mapping[str, str]
    ) -> Exit:
        """Run a child to its end, with its input and output in files in `folder`."""
        self.guard()
        token = os.urandom(8).hex()
        full = {**self.env, **launch.env, **env, "PWD": str(launch.cwd)}
        full[sweep.MARKER] += f" {token}"
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in {"stdin": launch.stdin, "stdout": b"", "stderr": b""}.items():
            (folder / name).write_bytes(content)
        try:
            start = partial(launch.start or spawn, launch, full, folder)
            handle = landlock.started(start, [*launch.writable, str(folder)]) if launch.writable else start()
        except (OSError, Lost) as error:
            return Exit("lost", None, "", f"{launch.argv[0]} could not be started: {error}")
        ending: Ending = "stopped"
        code = None
        try:
            ending, code = _watch(handle, launch, folder, times, stop)
        finally:
            family = sweep.family(handle.pid) if code is None else []
            if family:
                stop_file = folder / STOP_FILE if launch.heeds_stop_file and sys.platform == "win32" else None
                _ask_to_end(handle, family[0], stop_file, 0 if ending == "lost" else _GRACE_SECONDS)
            sweep.sweep(token, family)
        stdout, stderr = ((folder / n).read_bytes().decode("utf-8", "replace") for n in ("stdout", "stderr"))
        return Exit(ending, code, stdout, stderr)

    def close(self) -> None:
        if self._guardian or self._outer:
            sweep.sweep(self._token)
        if self._guardian:
            self._guardian.communicate(b"done")


def _watch(
    handle: Handle, launch: Launch, folder: Path, times: Times, stop: Callable[[], bool]
) -> tuple[Ending, int | None]:
    """Neither start-up nor a wait for polyroute's answer to a line eats into the deadline."""
    began = heard = time.monotonic()
    started = None if launch.on_line else began + _SILENT_STARTUP_SECONDS
    pending = b""
    with (folder / "stdout").open("rb") as output:
        while True:
            try:
                code = handle.wait(_POLL_SECONDS)
            except subprocess.TimeoutExpired:
                code = None
            except Lost:
                return "lost", None
            now = time.monotonic()
            if launch.on_line and (chunk := output.read()):
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    launch.on_line(line.decode("utf-8", "replace"))
                heard = time.monotonic()
                started = (started or now) + (heard - now)  # later by the time that `on_line` took
            if code is not None:
                return "exited", code
            if stop():
                return "stopped", None
            if launch.is_futile():
                return "futile", None
            if started is None:
                if now - began > times.startup:
                    return "startup", None
            elif now - started > times.deadline:
                return "deadline", None
            elif launch.on_line and now - heard > times.idle:
                return "idle", None


def _ask_to_end(handle: Handle, process: Any, stop_file: Path | None, grace: float) -> None:
    """The runtime gets the first word, since it knows how to end its shells and containers."""
    if stop_file:
        stop_file.touch()
    else:
        sweep.send([process], kill=False)
    try:
        handle.wait(grace)
    except (subprocess.TimeoutExpired, Lost):
        sweep.send([process], kill=True)

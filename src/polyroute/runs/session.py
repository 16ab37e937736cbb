"""One run's live resources: its supervisor, its runners, and whether it has been stopped."""

import shutil
import tempfile
import threading
from pathlib import Path
from types import TracebackType
from typing import Self

from polyroute.errors import PolyrouteError
from polyroute.machine import Machine
from polyroute.processes.supervisor import Supervisor
from polyroute.runs.store import Progress, Run
from polyroute.runtimes import RUNNABLE, RUNTIMES
from polyroute.runtimes.jobs import Runner, Workplace


class Session:
    def __init__(self, machine: Machine, run: Run, progress: Progress, stop: threading.Event) -> None:
        self._machine = machine
        self.settings = machine.config.settings
        self.run = run
        self.supervisor = Supervisor({"POLYROUTE_CONFIG": str(machine.config.path)})
        self._progress = progress
        self._stop = stop
        self._aborted = False
        self._runners: dict[str, Runner] = {}
        self._scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=run.folder))
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        for runner in self._runners.values():
            runner.close()
        self.supervisor.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def abort(self) -> None:
        """End the other children after an error, which is then reported in place of a cancellation."""
        self._aborted = True

    def stopped(self) -> bool:
        if self.run.cancel_asked():
            self._stop.set()
        return self._stop.is_set() or self._aborted

    def report(self, label: str, state: str, detail: str = "") -> None:
        self.run.append("progress", [label, state, detail])
        self._progress(label, state, detail)

    def runner(self, name: str) -> Runner:
        with self._lock:
            if name not in self._runners:
                self._runners[name] = self._start(name)
            return self._runners[name]

    def _start(self, name: str) -> Runner:
        runtime = RUNTIMES[name]
        found = self._machine.executable(name)
        if not found:
            wanted = self.settings.executables.get(name, name)
            hint = runtime.runner.INSTALL_HINT
            if other := next(filter(self._machine.executable, RUNNABLE), None):
                hint += f" `run` can also take `--runtime {other}`."
            raise PolyrouteError(f"{runtime.title} was not found (`{wanted}`)", hint=hint)
        limits = self.settings.delegation
        workplace = Workplace(
            found,
            self.supervisor,
            self._scratch,
            self.stopped,
            limits.startup_timeout_seconds,
            limits.warm_worker,
        )
        return runtime.runner.runner(workplace)

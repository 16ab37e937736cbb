"""One run's live resources: its supervisor, its runners, its ledger, and whether it has been stopped."""

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from polyroute.errors import PolyrouteError
from polyroute.machine import Machine
from polyroute.processes import landlock
from polyroute.processes.supervisor import Supervisor
from polyroute.runs.kept import KEPT
from polyroute.runs.ledger import Entry
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.runtimes import RUNNABLE, RUNTIMES
from polyroute.runtimes.jobs import Runner, Workplace
from polyroute.settings import Candidate, Price


class Session:
    def __init__(
        self,
        machine: Machine,
        run: Run,
        watcher: Watcher,
        stop: threading.Event,
        logins: Mapping[str, str] | None = None,
    ) -> None:
        self.machine = machine
        self.settings = machine.config.settings
        self.by_kernel = self.settings.delegation.kernel_confinement and landlock.is_available()
        self.run = run
        self.watcher = watcher
        self.logins = logins or {}
        """Those that were taken out of the request's URLs. They are never stored."""
        self._kept = KEPT.get()
        outer = self._kept.supervisor if self._kept else None
        self.supervisor = Supervisor({"POLYROUTE_CONFIG": str(machine.config.path)}, outer)
        self.ledger = list(run.entries("calls", Entry))
        """Every attempt of the run, those from before a resume too."""
        self.resources = contextlib.ExitStack()
        """What an operation wants closed when the run ends."""
        self._stop = stop
        self._aborted = False
        self._runners: dict[str, Runner] = {}
        self._closing = contextlib.ExitStack()
        self._prices: dict[str, Price | None] = {}
        self._scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=run.folder))
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.resources:
            self._closing.close()
            self.supervisor.close()
            shutil.rmtree(self._scratch, ignore_errors=True)

    @cached_property
    def key_variables(self) -> set[str]:
        """Those of this environment that hold a model's key, or another of Hermes's."""
        return self.machine.key_variables() & os.environ.keys()

    def abort(self) -> None:
        """End the other children after an error, which is then reported in place of a cancellation."""
        self._aborted = True

    def stopped(self) -> bool:
        if self.run.cancel_asked() or self.watcher.gave_up():
            self._stop.set()
        return self._stop.is_set() or self._aborted

    def report(self, label: str, state: str, detail: str = "") -> None:
        self.run.append("progress", [label, state, detail])
        self.watcher.progress(label, state, detail)

    def record(self, entry: Entry) -> None:
        self.ledger.append(entry)
        self.run.append("calls", entry)

    def own_price(self, model: Candidate) -> Price | None:
        prices = self.settings.prices
        return prices.get(str(model)) or prices.get(model.model or "")

    def price(self, runtime: str, model: Candidate) -> Price | None:
        """That of the settings, or else the one that the runtime knows."""
        if str(model) not in self._prices:
            self._prices[str(model)] = self.own_price(model) or self.runner(runtime).price(model)
        return self._prices[str(model)]

    def runner(self, name: str) -> Runner:
        with self._lock:
            if name not in self._runners:
                self._runners[name] = self._start(name)
            return self._runners[name]

    def _start(self, name: str) -> Runner:
        runtime = RUNTIMES[name]
        found = self.machine.executable(name)
        if not found:
            wanted = self.settings.executables.get(name, name)
            hint = runtime.runner.INSTALL_HINT
            if other := next(filter(self.machine.executable, RUNNABLE), None):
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
            self.by_kernel,
        )
        if self._kept and name == "hermes":
            return self._kept.hermes(workplace)
        return self._closing.enter_context(contextlib.closing(runtime.runner.runner(workplace)))

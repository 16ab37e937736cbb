"""What a process that serves many runs, one after another, keeps between them: Hermes, loaded."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

from msgspec.structs import replace

from polyroute.processes.supervisor import Supervisor
from polyroute.runtimes.hermes.runner import HermesRunner
from polyroute.runtimes.jobs import Workplace


class Kept:
    def __init__(self, scratch: Path) -> None:
        self.supervisor = Supervisor({}, scratch=scratch)
        self._scratch = scratch
        self._runner: HermesRunner | None = None
        self._settings: object = None
        self._stop: Callable[[], bool] = lambda: False
        """That of the run which has the runner now."""

    def hermes(self, run: Workplace) -> HermesRunner:
        """The runner of the runs before, unless anything that it was made from has changed."""
        self._stop = run.stop
        settings = (run.executable, run.startup_seconds, run.warm, run.by_kernel)
        if not self._runner or settings != self._settings or not self._runner.is_current():
            self.close()
            lasting = replace(run, supervisor=self.supervisor, scratch=self._scratch, lasts=True)
            self._runner = HermesRunner(replace(lasting, stop=lambda: self._stop()))
            self._settings = settings
        return self._runner

    def close(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            runner.close()


KEPT: ContextVar[Kept | None] = ContextVar("kept", default=None)


@contextlib.contextmanager
def keeping() -> Iterator[Path]:
    """The sessions that start within this share one Hermes. Gives its scratch folder."""
    with tempfile.TemporaryDirectory(prefix="polyroute-", ignore_cleanup_errors=True) as folder:
        kept = Kept(Path(folder))
        kept.supervisor.guard()
        token = KEPT.set(kept)
        try:
            yield Path(folder)
        finally:
            KEPT.reset(token)
            kept.close()
            kept.supervisor.close()

"""Carries a request through to its stored result. However that ends, no finished work is lost."""

import contextlib
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import msgspec
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.schema import as_json
from polyroute.formats.text import one_line
from polyroute.machine import Machine
from polyroute.routing.caller import PERSON, Caller
from polyroute.runs.ledger import Accounts, Entry, accounts
from polyroute.runs.requests import Request, Result
from polyroute.runs.session import Session
from polyroute.runs.store import Failure, Record, Run
from polyroute.runs.views import RunView
from polyroute.runs.watching import Watcher

_CANCELLED = Failure("cancelled", "", 130)


class OperationModule(Protocol):
    """What a job's `operation.py` gives. If a skill may name it, also `from_prompt(words, paths)`.

    If it changes the user's files, also `tidy(run)`, `way_back(run)` and `reason_to_keep(run)`.
    """

    REQUEST: type[Request]
    RESULT: type[Result]

    def prepare(self, request: Any, session: Session) -> Callable[[], Result]:
        """Make every check that can refuse the request, call no model, and give the work to be done."""


class Execution(msgspec.Struct, frozen=True):
    operation: OperationModule
    run: Run
    watcher: Watcher
    logins: Mapping[str, str]
    caller: Caller = PERSON
    """Whoever goes on with the run now. Their limits hold too, and are not stored."""

    def unrecorded(self, request: Request) -> Result:
        stop = threading.Event()
        with _stopping_on_signals(stop):
            try:
                return self._work(request, stop, lambda: None)[0]
            except PolyrouteError:
                if stop.is_set():
                    raise _CANCELLED.raised() from None
                raise

    def recorded(self, request: Request, before: Record | None = None) -> RunView:
        """A refusal before any model call is raised, and undone. Any other ending is a view.

        `before` is the record of a run that is being taken up again.
        """
        run, stop, paid_before = self.run, threading.Event(), self._paid_calls()
        record = replace(run.record(), request=as_json(request))
        with _stopping_on_signals(stop):
            try:
                result, spent = self._work(request, stop, lambda: run.save(replace(record, ready=True)))
            except Exception as error:
                failure = _CANCELLED if stop.is_set() else self._failure(error)
                record = replace(record, status="cancelled" if stop.is_set() else "failed", error=failure)
                if failure.exit_code != 1 and self._paid_calls() == paid_before:
                    run.save(before or record)
                    raise failure.raised() from None
                if not stop.is_set():
                    record = replace(record, error=replace(failure, exit_code=1))
                run.save(record)
                return view_of(run, record, self.operation)
            if before:
                result = _no_worse(result, view_of(run, before, self.operation).result)
            record = self._finish(record, result, spent)
        return replace(RunView.of(run, record), result=result, accounts=spent)

    def _finish(self, record: Record, result: Result, spent: Accounts) -> Record:
        """Store the result. A run that could not be stored whole is not `ok`."""
        run = self.run
        stored = {"run_id": run.id, "run_dir": str(run.folder), **as_json(result), **as_json(spent)}
        record = replace(record, ready=True, status=result.status, result=stored)
        run.save(record)
        if run.unwritten:
            hint = "The answers shown are not all stored. Free space there, or mend the permissions."
            status = "partial" if result.status == "ok" else result.status
            record = replace(record, status=status, error=Failure(run.unwritten, hint, 1))
            run.save(record)
        return record

    def _work(
        self, request: Request, stop: threading.Event, ready: Callable[[], None]
    ) -> tuple[Result, Accounts]:
        request = replace(request, caller=request.caller.within(self.caller).within_environment())
        machine = Machine.load(request.settings_preset)
        if request.calls_models:
            request.caller.check_depth(machine.config.settings.delegation)
        with Session(machine, self.run, self.watcher, stop, self.logins) as session:
            work = self.operation.prepare(request, session)
            ready()
            result = work()
        warnings = (*machine.config.warnings, *result.warnings)
        return replace(result, warnings=warnings), accounts(session.ledger)

    def _paid_calls(self) -> int:
        return sum(entry.attempt.status != "refused" for entry in self.run.entries("calls", Entry))

    def _failure(self, error: Exception) -> Failure:
        if isinstance(error, PolyrouteError):
            return Failure(error.message, error.hint, error.exit_code)
        resume = f"What had finished is kept for `polyroute runs resume {self.run.id}`."
        if isinstance(error, OSError):
            problem = f"{error.filename or self.run.folder}: {error.strerror or error}"
            return Failure(problem, f"Check the path, its permissions and the free space. {resume}", 1)
        self.run.write_text("error.log", "".join(traceback.format_exception(error)))
        hint = f"The details are in {self.run.folder / 'error.log'}. {resume}"
        return Failure(f"the run stopped on an unexpected {type(error).__name__}: {error}", hint, 1)


def view_of(run: Run, record: Record, operation: OperationModule) -> RunView:
    view = RunView.of(run, record)
    if record.status in ("running", "interrupted"):
        states = run.entries("progress", tuple[str, str, str])
        progress = {label: f"{state} {one_line(detail)}".strip() for label, state, detail in states}
        view = replace(view, progress=progress)
    if record.result is None or record.status == "running":
        return view
    result = run.decoded(record.result, operation.RESULT)
    return replace(view, result=result, accounts=run.decoded(record.result, Accounts))


def _no_worse(result: Result, earlier: Result | None) -> Result:
    """A resume that ends with nothing leaves the earlier result standing."""
    if not earlier or earlier.is_empty or not result.is_empty:
        return result
    cancelled = result.status == "cancelled"
    why = "was cancelled" if cancelled else f"failed ({result.error})"
    note = f"a resume {why}, so this is the earlier result"
    warnings = tuple(dict.fromkeys([*earlier.warnings, note]))
    return replace(earlier, status="cancelled" if cancelled else "partial", warnings=warnings)


@contextlib.contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """Ctrl-C, SIGTERM and a closed terminal end the children first, and keep what has finished."""
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            # One that is ignored, as under nohup, stays so.
            if number and (name == "SIGINT" or signal.getsignal(number) != signal.SIG_IGN):
                previous[number] = signal.signal(number, lambda *_: stop.set())
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

"""The process behind the plugin's tools. It stays for the session, with Hermes loaded.

It reads a call as a line of JSON, and writes its answer as one. A call is first `accepted`, so that the
plugin can safely send it to a new worker if this one has just left. `{"cancel": true}` cancels it.
`{"warm": true}` has it load Hermes ahead of any call, and gets no answer.
"""

import _thread
import contextlib
import importlib
import json
import os
import queue
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import polyroute
from polyroute.errors import PolyrouteError
from polyroute.formats.files import stamps
from polyroute.formats.folders import walk
from polyroute.machine import Machine
from polyroute.routing.task import Task
from polyroute.runs import kept
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.serve.advice import with_tool_calls
from polyroute.serve.delegate_task import answer

_LAST_SECONDS = 1.2
"""How long a run gets to end by itself once the session has gone. Then the guardian ends what is left."""


class _Calls:
    """What the plugin sends. The run in progress is cancelled if the pipe closes."""

    def __init__(self, lines: BinaryIO) -> None:
        self._queue: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self.busy = False
        threading.Thread(target=self._read, args=[lines], daemon=True).start()

    def _read(self, lines: BinaryIO) -> None:
        for message in map(json.loads, lines):
            if "cancel" not in message:
                self.busy = "warm" not in message
                self._queue.put(message)
            elif self.busy:
                _thread.interrupt_main()
        self._queue.put(None)
        if self.busy:
            _thread.interrupt_main()
        threading.Event().wait(_LAST_SECONDS)
        os._exit(1)

    def next(self, seconds: float | None) -> dict[str, Any] | None:
        try:
            return self._queue.get(timeout=seconds)
        except queue.Empty:
            return None


def serve(lines: BinaryIO, say: Callable[[dict[str, Any]], None]) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    installed = stamps(walk(Path(polyroute.__file__).parent))
    calls = _Calls(lines)
    call = calls.next(None)
    with kept.keeping() as scratch:
        while call:
            if "warm" in call:
                _warm_up(scratch)
            elif "cwd" not in call:  # from the plugin of the first release
                hint = "Run `polyroute setup`, then restart Hermes."
                say({"error": "this call has no folder", "hint": hint})
                return
            else:
                say({"accepted": True})
                result = with_tool_calls(_answer(call), str(call["arguments"].get("run_id") or ""))
                os.chdir(scratch.parent)  # a folder that is in use cannot be removed on Windows
                calls.busy = False
                say(result)
            call = calls.next(_idle_seconds())
            if call and stamps(installed) != installed:
                return  # polyroute was upgraded or edited, so the call goes to a new worker


def _warm_up(scratch: Path) -> None:
    """A fault here is met again by the first call, which reports it."""
    with (
        contextlib.suppress(PolyrouteError, OSError),
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        Session(Machine.load(), Run(Path(folder)), Watcher(), threading.Event()) as session,
    ):
        runner = session.runner("hermes")
        importlib.import_module("polyroute.delegate.operation")
        session.machine.router(scratch).route(Task("Warm up"))
        runner.inventory()


@contextlib.contextmanager
def _variables(own: dict[str, str]) -> Iterator[None]:
    """The session's, for one call."""
    before = {name: os.environ[name] for name in own if name in os.environ}
    os.environ.update(own)
    try:
        yield
    finally:
        for name in own:
            del os.environ[name]
        os.environ.update(before)


def _answer(call: dict[str, Any]) -> dict[str, Any]:
    try:
        os.chdir(call["cwd"])
        with _variables(call.get("env", {})):
            return answer(call)
    except PolyrouteError as error:
        return {"error": error.message, "hint": error.hint}
    except OSError as error:
        return {"error": f"{error.filename}: {error.strerror}", "hint": "Check the path and its permissions."}
    except KeyboardInterrupt:
        return {"error": "cancelled"}


def _idle_seconds() -> float:
    try:
        return Machine.load().config.settings.delegation.worker_idle_seconds
    except PolyrouteError:
        return 0  # the call has reported that fault

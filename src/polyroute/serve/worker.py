"""The process behind the plugin's `delegate_task`. It stays for the session, with Hermes loaded.

It reads a call as a line of JSON, and writes its answer as one. A call is first `accepted`, so that the
plugin can safely send it to a new worker if this one has just left. `{"cancel": true}` cancels it.
"""

import _thread
import json
import os
import queue
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import polyroute
from polyroute.errors import PolyrouteError
from polyroute.formats.files import stamps, walk
from polyroute.machine import Machine
from polyroute.runs import kept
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
                self.busy = True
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
    installed, calls = _install(), _Calls(lines)
    call = calls.next(None)
    with kept.keeping() as scratch:
        while call:
            if "cwd" not in call:
                say(
                    {
                        "error": "this call has no folder",
                        "hint": "Run `polyroute setup`, then restart Hermes.",
                    }
                )
                return
            say({"accepted": True})
            result = _answer(call)
            os.chdir(scratch.parent)  # a folder that is in use cannot be removed on Windows
            calls.busy = False
            say(result)
            call = calls.next(_idle_seconds())
            if call and _install() != installed:
                return


def _answer(call: dict[str, Any]) -> dict[str, Any]:
    try:
        os.chdir(call["cwd"])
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


def _install() -> object:
    """Differs once polyroute has been upgraded or edited."""
    return stamps(walk(Path(polyroute.__file__).parent))

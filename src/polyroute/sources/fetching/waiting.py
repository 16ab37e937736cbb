"""Waits that end when the run is stopped, also for calls that cannot be interrupted, such as a DNS lookup."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

from polyroute.sources.page import Unreadable

STEP = 0.1
_Result = TypeVar("_Result")


class Stopped(Unreadable):
    def __init__(self) -> None:
        super().__init__("the run was stopped")


def until(happened: Callable[[float], object], stop: Callable[[], bool], seconds: float = math.inf) -> bool:
    """Whether it happened in time. `happened` waits for at most the seconds that it is given."""
    deadline = time.monotonic() + seconds
    while not stop():
        left = deadline - time.monotonic()
        if left <= 0:
            return False
        if happened(min(STEP, left)):
            return True
    raise Stopped


@contextmanager
def holding(lock: "threading.Lock | threading.Semaphore", stop: Callable[[], bool]) -> Iterator[None]:
    if not lock.acquire(blocking=False):
        until(lambda seconds: lock.acquire(timeout=seconds), stop)
    try:
        yield
    finally:
        lock.release()


def started(work: Callable[[], _Result]) -> Future[_Result]:
    """On a thread that does not keep the program from ending, as a pool's would."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # raised again where the result is asked for
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def result_of(work: Callable[[], _Result], stop: Callable[[], bool], seconds: float = math.inf) -> _Result:
    """Raises `Stopped` or `TimeoutError`, and then leaves the work behind."""
    if stop():
        raise Stopped
    future = started(work)
    if not until(lambda step: wait([future], step).done, stop, seconds):
        raise TimeoutError
    return future.result()

"""Runs in Hermes's interpreter: `python -I worker.py CODE_FOLDER [--serve | --spare]`.

A child reads one job from stdin and writes JSON events to stdout. With `--serve`, this process
loads Hermes once and forks such a child for each line on its stdin. With `--spare`, it loads
Hermes, waits for one such line, and is that child itself.
"""

import atexit
import contextlib
import gc
import json
import os
import select
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, NoReturn

sys.path.insert(0, os.path.dirname(__file__))
import polyroute_warmth as warmth
from polyroute_bridge import child, facts, front_end, logins, modules, names, shortcuts

del sys.path[0]


def take_stdout() -> int:
    """Hermes prints to stdout, so keep the real one for events and send its prints to stderr."""
    events = os.dup(1)
    os.dup2(2, 1)
    return events


def run_child(events: int) -> NoReturn:
    lock = threading.Lock()

    def emit(kind: str, **fields: Any) -> None:
        with lock, open(events, "wb", closefd=False) as out:
            out.write(json.dumps({"type": kind, **fields}, default=str).encode() + b"\n")

    code = 0
    try:
        with open(0, "rb", closefd=False) as stdin:
            job = json.load(stdin)
        if "prompt" in job:
            child.run(job, emit)
        elif "price" in job:
            emit("price", rates=facts.price(**job["price"]))
        elif "lacks" in job:
            emit("lacks", found=names.lacks())
        else:
            facts.prepare_history()
            emit("facts", **facts.facts(**job["facts"]))
        atexit._run_exitfuncs()  # Hermes ends its shells and containers there
    except BaseException:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # a normal exit would free Hermes's modules one by one, and wait for its threads


def become_child(request: dict[str, Any], inherited: dict[str, str]) -> NoReturn:
    """Make this look like a process that was started with this request."""
    try:
        os.chdir(request["cwd"])
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            flags = os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY
            opened = os.open(Path(request["folder"], name), flags | getattr(os, "O_BINARY", 0))
            os.dup2(opened, number)
            os.close(opened)
        for name, value in request["env"].items():
            if inherited.get(name) != value:  # the others keep what Hermes's `.env` has made of them
                os.environ[name] = value
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    run_child(take_stdout())


def serve(answers: int, inherited: dict[str, str]) -> None:
    def tell(**message: int) -> None:
        os.write(answers, json.dumps(message).encode() + b"\n")

    modules.pause_threads()
    gc.freeze()  # so that no child's collector touches, and thereby copies, the shared pages
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    children: set[int] = set()
    pending = b""
    while True:
        ready = select.select([0, woken], [], [])[0]
        if woken in ready:
            os.read(woken, 4096)
            for pid in list(children):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    children.remove(pid)
                    tell(pid=pid, code=os.waitstatus_to_exitcode(status))
        if 0 in ready:
            chunk = os.read(0, 1 << 16)
            if not chunk:
                return
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                request = json.loads(line)
                warmth.warm_up_for(Path(request["folder"], "stdin"))
                pid = os.fork()
                if pid == 0:
                    for descriptor in (answers, woken, waker):
                        os.close(descriptor)
                    os.setsid()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    signal.set_wakeup_fd(-1)
                    modules.resume_threads()
                    gc.enable()
                    become_child(request, inherited)
                children.add(pid)
                tell(pid=pid)


def main() -> None:
    inherited = dict(os.environ)
    if sys.argv[1]:
        sys.path.insert(0, sys.argv[1])
    gc.disable()  # importing makes next to no garbage, and collecting meanwhile is a tenth of its time
    # This may start the process anew on another interpreter, so stdout must still be the real one.
    with contextlib.redirect_stdout(sys.stderr):
        modules.hermes("hermes_bootstrap")
    events = take_stdout()
    shortcuts.take()
    modules.hermes("run_agent")
    front_end.load()
    names.require_vital()
    logins.guard_refreshes()
    warmth.share_certificates()
    warmth.warm_up()
    if "--serve" in sys.argv:
        serve(events, inherited)
        os._exit(0)
    gc.freeze()
    gc.enable()
    if "--spare" in sys.argv:
        with open(0, "rb", closefd=False) as stdin:
            line = stdin.readline()
        if not line:
            os._exit(0)
        become_child(json.loads(line), inherited)
    run_child(events)


if __name__ == "__main__":
    main()

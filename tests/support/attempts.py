"""Runs jobs straight on a runner, in a process on the scratch machine, for what no command shows."""

import json
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from polyroute.machine import Machine
from polyroute.processes.supervisor import Times
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.runtimes.jobs import HostTool, Job, Reply
from polyroute.settings import Candidate


def attempts(machine, runtime="hermes", deadline=120, **jobs):
    """Each job's `Reply`, by name. Its folder is `machine.root / name`; its prompt is its name by default."""
    order = {"runtime": runtime, "deadline": deadline, "jobs": jobs}
    return msgspec.json.decode(_ask(machine, order), type=dict[str, Reply])


def prices(machine, *models):
    return json.loads(_ask(machine, {"runtime": "hermes", "prices": models}))


def _ask(machine, order):
    return machine.run(
        sys.executable, "-P", __file__, machine.root, stdin=json.dumps(order, default=str)
    ).stdout


class _Unwatched:
    def activity(self, text): ...

    def used(self, so_far): ...


def _job(name, fields):
    """With `held_back`, it gets a host tool `fetch`, which releases those once it was asked for `bad`."""
    asked = []

    def fetch(arguments):
        asked.append(arguments["url"])
        return "fetched"

    tool = HostTool("fetch", "Fetch.", {"type": "object", "properties": {}}, fetch, lambda: "bad" in asked)
    fields = {"prompt": name, "cwd": str(Path.cwd()), "limits": {"tools": fields.pop("tools", [])}, **fields}
    job = msgspec.convert(fields, Job, dec_hook=lambda kind, value: kind(value))
    return msgspec.structs.replace(job, host_tools=[tool] if job.held_back else [])


def _main(root, order):
    run = Run(Path(tempfile.mkdtemp(dir=root)))
    with Session(Machine.load(), run, Watcher(), threading.Event()) as session:
        runner = session.runner(order["runtime"])
        runner.inventory()

        def attempt(name):
            job, folder = _job(name, order["jobs"][name]), root / name
            folder.mkdir()
            times = Times(120, order["deadline"], 120)
            exit = session.supervisor.run(runner.launch(job, folder, _Unwatched()), folder, times, bool, {})
            return name, runner.read(job, folder, exit)

        if "prices" in order:
            return [runner.price(Candidate(*model)) for model in order["prices"]]
        with ThreadPoolExecutor(4) as pool:
            return dict(pool.map(attempt, order["jobs"]))


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_main(Path(sys.argv[1]), json.load(sys.stdin))))

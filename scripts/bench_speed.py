"""polyroute against Hermes's own children, side by side: python scripts/bench_speed.py [ROUNDS] [OTHER]

OTHER is the `polyroute` of another release, which then takes turns with this one in each round.
Uses the Hermes that scripts/test.sh installs (or POLYROUTE_TEST_HERMES), in a scratch home, with the
tests' scripted model, which answers at once. Linux only, since it reads PSS. Run it on an idle machine.
"""

import contextlib
import itertools
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import briefs
from support.machine import POLYROUTE, Machine
from support.server import Server, call

Stages = Sequence[Sequence[Sequence[Any]]]
"""Commands: those of one stage run at once, and the stages one after another."""
CHAT = ["hermes", "chat", "-Q", "-q", "Say OK"]
PLAIN: dict[str, Stages] = {
    "plain fan-out": [[[*CHAT, "-t", "file"]] * 10],
    "plain brief": [[CHAT] * count for count in (1, 3, 1, 1)],
    "config path": [[["hermes", "config", "path"]]],
}


def run(machine: Any, stages: Stages) -> None:
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    for stage in stages:
        for child in [machine.start(*command, **quiet) for command in stage]:
            errors = child.communicate()[1]
            if child.returncode:
                sys.exit(f"{child.args} exited with {child.returncode}:\n{errors}")


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_megabytes(work: Callable[[], None]) -> float:
    """The highest sum of PSS over all descendants. Sampling costs CPU, so these runs are not timed."""
    worker, peak = threading.Thread(target=work), 0
    worker.start()
    while worker.is_alive():
        total = 0
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                total += process.memory_full_info().pss
        peak = max(peak, total)
        time.sleep(0.02)
    return peak / 1e6


class Session:
    """One Hermes session, whose model makes the given `delegate_task` calls in turn.

    A call's time runs from the model's reply to the session's next request.
    """

    def __init__(
        self,
        machine: Any,
        server: Any,
        calls: Sequence[dict[str, Any]],
        after: Callable[[int], None],
        *options: str,
    ) -> None:
        self.seconds: list[float] = []
        self.children: list[list[Any]] = []
        self._calls, self._after, self._began = calls, after, 0.0
        before, server.script = server.script, self._reply
        # Only `-z` waits for native children, and only `chat` follows `agent.max_turns`.
        front = ["chat", "-Q", "-q"] if all("model_role" in each for each in calls) else ["-z"]
        run(machine, [[["hermes", *front, "PARENT", *options]]])
        server.script = before
        if [len(each) for each in self.children] != [len(each["tasks"]) for each in calls]:
            sys.exit("not every child of the session made one request")

    def _reply(self, request: Any) -> Any:
        if "delegate_task" not in request.tools:
            self.children[-1].append(request)
            return "OK"
        if self.children:
            self.seconds.append(time.monotonic() - self._began)
            self._after(len(self.seconds))
        if len(self.seconds) == len(self._calls):
            return "Finished"
        self.children.append([])
        self._began = time.monotonic()
        return call("delegate_task", **self._calls[len(self.seconds)])


def delegation(number: int, children: int, *, ours: bool) -> dict[str, Any]:
    tasks = [{"goal": f"Say OK for part {part} of job {number}"} for part in range(children)]
    return {"tasks": tasks, **({"model_role": "fast"} if ours else {})}


def shared_start(requests: Sequence[Any]) -> float:
    """The part of a request, in the order in which providers cache it, that all of these begin with."""
    texts = [json.dumps([request.body.get("tools"), request.messages]) for request in requests]
    shared = itertools.takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return 100 * len(list(shared)) / statistics.mean(map(len, texts))


def in_session(machine: Any, server: Any, samples: dict[str, list[float]]) -> None:
    kinds = [(1, True), (1, False), *[(count, ours) for count in (1, 1, 1, 10, 10) for ours in (True, False)]]
    calls = [delegation(number, count, ours=ours) for number, (count, ours) in enumerate(kinds)]
    session = Session(machine, server, calls, lambda _: None)
    for number, (count, ours) in enumerate(kinds):
        name = f"{'' if ours else 'native '}{'first call' if number < 2 else f'{count} in session'}"
        samples[f"{name} s"].append(session.seconds[number])
        samples[f"{name} KB"].append(statistics.mean(each.size for each in session.children[number]) / 1e3)
        samples[f"{name} shared"].append(shared_start(session.children[number]))
    loaded = Session(machine, server, calls[:1], lambda _: None, "-s", "delegation-routing-v2")
    samples["first with skill s"] += loaded.seconds


def idle_memory(machine: Any, server: Any) -> dict[str, float]:
    """All of our processes between two calls, and at the same moment a `hermes` that waits for a prompt."""
    screen, terminal = os.openpty()
    idle = machine.start("hermes", stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True)
    threading.Thread(target=lambda: drain(screen), daemon=True).start()
    found = {}

    def weigh(calls: int) -> None:
        if calls in (10, 200):
            time.sleep(10 if calls == 10 else 1)  # the other Hermes is still starting
            (worker,) = (each for each, line in machine.processes().items() if line.endswith("delegate-task"))
            ours = [worker, *worker.children(recursive=True)]
            found[f"worker after {calls} MB"] = sum(each.memory_full_info().pss for each in ours) / 1e6
            found.setdefault("idle hermes MB", psutil.Process(idle.pid).memory_full_info().pss / 1e6)

    Session(machine, server, [delegation(number, 1, ours=True) for number in range(200)], weigh)
    idle.kill()
    return found


def drain(screen: int) -> None:
    with contextlib.suppress(OSError):
        while os.read(screen, 4096):
            continue


def workloads(machine: Any) -> dict[str, Stages]:
    def fan_out(count: int) -> Stages:
        task = {
            "description": "Say OK",
            "toolsets": ["file"],
            "subtasks": [f"Say OK {n}" for n in range(count)],
        }
        return [[[*machine.command, "run", "--file", machine.write(f"{count}.yaml", task)]]]

    quick = ["--depth", "quick"] if "--depth" in machine("brain", "--help").stdout else []
    return {
        "fan-out": fan_out(10),
        "fan-out of 100": fan_out(100),
        "brief": [[[*machine.command, "brain", "How did the bike shop do?", *quick]]],
        "route": [[[*machine.command, "route", "Review the diff of one module"]]],
    }


class Release:
    """One `polyroute`, with a machine for its commands and one on which it is set up in Hermes."""

    def __init__(self, program: Path, folder: Path, server: Any) -> None:
        self.server, self.folder = server, folder
        self.samples: dict[str, list[float]] = defaultdict(list)
        self.machine = Machine(folder / "machine").with_hermes(server).with_search(server)
        self.installed = Machine(folder / "installed").with_hermes(server)
        self.machine.command = self.installed.command = [program]
        self.machine.settings(sources={"allow_private_hosts": True})
        # No compression, whose requests would be counted as children.
        self.installed.configure(
            delegation={"max_concurrent_children": 10, "oneshot_max_children": 0},
            agent={"max_turns": 500},
            compression={"enabled": False},
        )
        self.installed("setup", "--runtime", "hermes")
        self.work = workloads(self.machine)
        run(self.machine, [*self.work["brief"], [CHAT]])  # Hermes fills a new home on first use

    def take(self, work: dict[str, Stages]) -> None:
        for name, stages in work.items():
            self.server.requests.clear()
            began, used = time.monotonic(), cpu_seconds()
            run(self.machine, stages)
            requests = self.server.requests
            self.samples[f"{name} s"].append(time.monotonic() - began)
            self.samples[f"{name} CPU s"].append(cpu_seconds() - used)
            self.samples[f"{name} KB"].append(sum(request.size for request in requests) / 1e3)
            if name == "fan-out":
                self.samples["fan-out shared"].append(shared_start(requests))
            if name == "brief":
                first = [
                    each for each in requests if briefs.stage_of(each) == "research" and not each.results
                ]
                self.samples["researchers shared"].append(shared_start(first))
            if "fan-out" in name and not self.samples[f"{name} MB"]:
                self.samples[f"{name} MB"].append(peak_megabytes(partial(run, self.machine, stages)))

    def round(self, number: int) -> None:
        home = self.folder / f"home-{number}"
        self.machine.write(home / "config.yaml", self.machine.config.read_bytes())
        setup = [*self.machine.command, "--hermes-home", home, "setup", "--runtime", "hermes"]
        self.take({**self.work, "setup": [[setup]]})
        in_session(self.installed, self.server, self.samples)

    def medians(self) -> dict[str, float]:
        memory = idle_memory(self.installed, self.server)
        self.machine.close()
        self.installed.close()
        return {name: statistics.median(values) for name, values in self.samples.items()} | memory


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 3
    programs = [POLYROUTE, *(Path(each).absolute() for each in sys.argv[2:])]
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Server()) as server:
        facts = ("It sold 12,000 bikes in 2025.", "Revenue was $4.2 million.", "The shop opened in Leeds.")
        claims = [briefs.claim(fact, server.page(f"/{n}", briefs.BIKES)) for n, fact in enumerate(facts)]
        server.script = briefs.crew({f"t{n}": [claim] for n, claim in enumerate(claims)}, reads=True)
        releases = [Release(program, Path(folder, str(n)), server) for n, program in enumerate(programs)]
        for number in range(rounds):
            releases[0].take(PLAIN)
            for release in reversed(releases) if number % 2 else releases:
                release.round(number)
            print(f"round {number + 1} of {rounds}", file=sys.stderr)
        medians = [release.medians() for release in releases]
    print(f"Medians of {rounds} round(s) on {os.cpu_count()} cores. The ratio is the second over the first.")
    for program, median in zip(programs, medians, strict=True):
        print(program)
        report(medians[0] | median)


def report(median: dict[str, float]) -> None:
    for first, second, unit, target in (
        ("1 in session", "native 1 in session", "s", "at least 2"),
        ("10 in session", "native 10 in session", "s", "at least 6"),
        ("first with skill", "native first call", "s", "at least 1"),
        ("first call", "native first call", "s", "none"),
        ("10 in session", "native 10 in session", "KB", "none; for each child"),
        ("worker after 10", "idle hermes", "MB", "at least 1"),
        ("worker after 10", "worker after 200", "MB", "at most 1.25"),
        ("fan-out", "plain fan-out", "s", "at least 7, aim 10"),
        ("fan-out", "plain fan-out", "MB", "at least 2"),
        ("fan-out", "plain fan-out", "KB", "none; for all ten"),
        ("fan-out", "plain fan-out", "CPU s", "none"),
        ("brief", "plain brief", "s", "at least 3.5"),
        ("brief", "plain brief", "KB", "at least 8"),
        ("setup", "config path", "CPU s", "at least 1"),
        ("route", "config path", "CPU s", "at least 1"),
        ("fan-out", "fan-out of 100", "s", "at most 10"),
        ("fan-out", "fan-out of 100", "MB", "at most 1.25"),
    ):
        one, other = median[f"{first} {unit}"], median[f"{second} {unit}"]
        print(f"{unit:<6} {first:<16}{one:8.2f}   {second:<21}{other:8.2f}   {other / one:5.2f}  ({target})")
    print("The start that siblings' requests share, byte for byte:")
    for name in ("fan-out", "researchers", "10 in session", "native 10 in session"):
        print(f"{median[f'{name} shared']:5.1f}%  {name}")


if __name__ == "__main__":
    main()

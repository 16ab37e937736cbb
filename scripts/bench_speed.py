"""polyroute against plain Hermes children, side by side: python scripts/bench_speed.py [ROUNDS]

Uses the Hermes that scripts/test.sh installs (or POLYROUTE_TEST_HERMES), in a scratch home, with the
tests' scripted model, which answers at once. Linux only, since it reads PSS. Run it on an idle machine.
"""

import contextlib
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
from support.machine import Machine
from support.server import Server

Stages = Sequence[Sequence[Sequence[Any]]]
"""Commands: those of one stage run at once, and the stages one after another."""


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


def workloads(machine: Any) -> dict[str, Stages]:
    def fan_out(count: int) -> Stages:
        task = {
            "description": "Say OK",
            "toolsets": ["file"],
            "subtasks": [f"Say OK {n}" for n in range(count)],
        }
        return [[[*machine.command, "run", "--file", machine.write(f"{count}.yaml", task)]]]

    chat = ["hermes", "chat", "-Q", "-q", "Say OK"]
    return {
        "fan-out": fan_out(10),
        "plain fan-out": [[[*chat, "-t", "file"]] * 10],
        "fan-out of 100": fan_out(100),
        "brief": [[[*machine.command, "brain", "How did the bike shop do?"]]],
        "plain brief": [[chat] * count for count in (1, 3, 1, 1)],
        "route": [[[*machine.command, "route", "Review the diff of one module"]]],
        "config path": [[["hermes", "config", "path"]]],
    }


def measure(rounds: int, folder: Path, server: Any) -> dict[str, float]:
    machine = Machine(folder / "machine").with_hermes(server).with_search(server)
    machine.settings(sources={"allow_private_hosts": True})
    facts = ("It sold 12,000 bikes in 2025.", "Revenue was $4.2 million.", "The shop opened in Leeds.")
    tasks = {
        f"t{n}": [briefs.claim(fact, server.page(f"/{n}", briefs.BIKES))] for n, fact in enumerate(facts)
    }
    server.script = briefs.crew(tasks, reads=True)
    work = workloads(machine)
    run(machine, [*work["brief"], work["plain brief"][0]])  # Hermes fills a new home on first use

    samples: dict[str, list[float]] = defaultdict(list)
    for number in range(rounds):
        home = folder / f"home-{number}"
        machine.write(home / "config.yaml", machine.config.read_bytes())
        work["setup"] = [[[*machine.command, "--hermes-home", home, "setup", "--runtime", "hermes"]]]
        for name, stages in work.items():
            server.requests.clear()
            began, used = time.monotonic(), cpu_seconds()
            run(machine, stages)
            samples[f"{name} s"].append(time.monotonic() - began)
            samples[f"{name} CPU s"].append(cpu_seconds() - used)
            samples[f"{name} KB"].append(sum(request.size for request in server.requests) / 1e3)
            if "fan-out" in name:
                samples[f"{name} MB"].append(peak_megabytes(partial(run, machine, stages)))
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
    machine.close()
    return {name: statistics.median(values) for name, values in samples.items()}


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 3
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Server()) as server:
        median = measure(rounds, Path(folder), server)
    print(f"Medians of {rounds} rounds on {os.cpu_count()} cores. The ratio is the second over the first.")
    for first, second, unit, target in (
        ("fan-out", "plain fan-out", "s", "at least 4.5"),
        ("fan-out", "plain fan-out", "MB", "at least 2"),
        ("brief", "plain brief", "s", "at least 3.5"),
        ("brief", "plain brief", "KB", "at least 8"),
        ("setup", "config path", "CPU s", "at least 1"),
        ("route", "config path", "CPU s", "at least 1"),
        ("fan-out", "fan-out of 100", "s", "at most 10"),
        ("fan-out", "fan-out of 100", "MB", "at most 1.25"),
    ):
        one, other = median[f"{first} {unit}"], median[f"{second} {unit}"]
        print(f"{unit:<6} {first:<8}{one:8.2f}   {second:<15}{other:8.2f}   {other / one:5.2f}  ({target})")


if __name__ == "__main__":
    main()

"""Batches, worktrees and rule A's cues: python scripts/bench_delegation.py [ROUNDS]

Uses the Hermes that scripts/test.sh installs, in a scratch home, with a model that answers at once.
Linux only, since it reads PSS. Run it on an idle machine.
"""

import contextlib
import csv
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench_speed import peak_megabytes

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.machine import DATA, Machine
from support.server import Server
from support.workers import writes


def seconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def batches(machine: Any, server: Any) -> None:
    server.script = lambda request: {"total": 1}
    machine.write("schema.json", json.dumps({"type": "object", "required": ["total"]}))
    found = []
    for count in (50, 500):
        for number in range(count):
            machine.write(f"{count}/{number}.txt", f"Invoice {number}. " * 100)
        work = partial(
            machine, "run", "Extract", "--each-in", count, "--schema", "schema.json", "--out", "out.csv"
        )
        found.append((seconds(work), peak_megabytes(work)))
        print(f"{count} files: {found[-1][0]:.1f} s, {found[-1][1]:.0f} MB")
    time_ratio, memory_ratio = (large / small for small, large in zip(*found, strict=True))
    print(
        f"  {time_ratio:.1f} times the time (at most 12), {memory_ratio:.2f} times the memory (at most 1.25)"
    )


def worktrees(machine: Any, server: Any, rounds: int) -> None:
    for number in range(5000):
        machine.write(f"src/{number // 50}/{number}.py", f"VALUE = {number}\n" * 100)
    for command in ("init -q", "add .", "-c user.name=x -c user.email=x@example.invalid commit -qm x"):
        machine.run("git", *command.split())
    task = machine.write(
        machine.root / "task.yaml", {"subtasks": [f"Edit {n}" for n in range(10)], "task_type": "code"}
    )
    added, plain = [], []
    for round in range(rounds):
        server.script = writes("new.txt", "new")
        apart = seconds(partial(machine, "run", "--file", task, "--worktree"))
        added.append(apart - seconds(partial(machine, "run", "--file", task)))
        (machine.work / "new.txt").unlink()
        folders = [machine.root / f"plain-{round}-{number}" for number in range(10)]
        plain.append(
            sum(seconds(partial(machine.run, "git", "worktree", "add", "--detach", f)) for f in folders)
        )
    ours, theirs = statistics.median(added), statistics.median(plain)
    print(f"10 worktrees of 5,000 files add {ours:.1f} s; ten `git worktree add` take {theirs:.1f} s")
    print(f"  {ours / theirs:.2f} times as long (at most 1.5)")


def cues(machine: Any) -> None:
    with (DATA / "orders_unseen.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    kept = Counter(
        kind for kind, text in rows if machine("route", text, "--json").json["decision"]["rule"] == "A"
    )
    every = Counter(kind for kind, _ in rows)
    for kind, count in every.items():
        print(f"rule A keeps {kept[kind]} of {count} descriptions of the kind '{kind}'")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Server()) as server:
        one, other = (Machine(Path(folder, name)).with_hermes(server) for name in ("batches", "worktrees"))
        for machine in (one, other):
            machine("run", "Say OK")  # Hermes fills a new home on first use
        cues(one)
        worktrees(other, server, int(sys.argv[1]) if sys.argv[1:] else 3)
        batches(one, server)
        one.close()
        other.close()


if __name__ == "__main__":
    main()

"""Batches, worktrees, snapshots, confinement and cues: python scripts/bench_delegation.py [ROUNDS [OTHER]]

OTHER is another release's `polyroute`, against which children that only read are timed.
Uses the Hermes that scripts/test.sh installs, in a scratch home, with a model that answers at once.
Linux only, since it reads PSS. Run it on an idle machine.
"""

import contextlib
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench_speed import peak_megabytes

from polyroute.delegate.tree.history import History
from polyroute.delegate.tree.watch import Watch, Window
from polyroute.processes import landlock
from polyroute.runs.store import Run

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.machine import DATA, Machine
from support.server import Server, call, steps
from support.workers import writes


def seconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def batches(machine: Any, server: Any, rounds: int) -> None:
    """Five questions, and a schema with five fields, of bills of 2 KB. Each answer is a figure."""
    lines = {f"q{n}": f"The charge for part {'ABCDE'[n - 1]} is ${n},2{n}0.50." for n in range(1, 6)}
    cells = [{"id": id, "answer": line.split()[-1][:-1], "quotes": [line]} for id, line in lines.items()]
    server.script = lambda request: {"answers": cells} if "Questions:" in request.prompt else lines
    machine.write("schema.json", json.dumps({"type": "object", "required": list(lines)}))
    ways = {
        "a schema": ["Extract", "--schema", "schema.json", "--out", "out.csv"],
        "--ask": [*(f"--ask=What does part {part} cost?" for part in "ABCDE"), "--out", "out.xlsx"],
    }
    ways["a schema, no tools"] = [*ways["a schema"], "--file", machine.write("bare.yaml", {"toolsets": []})]
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in ways}
    for count in (50, 500):
        for number in range(count):
            terms = "".join(f"Clause {n} of bill {number} gives {n + 3} days to pay.\n" for n in range(40))
            machine.write(f"{count}/{number}.txt", terms + "\n".join(lines.values()))
        works = {
            name: partial(machine, "run", "--each-in", count, *options) for name, options in ways.items()
        }
        times = [{name: seconds(work) for name, work in works.items()} for _ in range(rounds)]
        for name, work in works.items():
            found[name].append((statistics.median(each[name] for each in times), peak_megabytes(work)))
            print(f"{count} files with {name}: {found[name][-1][0]:.1f} s, {found[name][-1][1]:.0f} MB")
    for name, (small, large) in found.items():
        print(f"{name}: {large[0] / small[0]:.1f} times the time (at most 12)")
        print(f"  {large[1] / small[1]:.2f} times the memory (at most 1.25)")
        print(f"  --ask on 500 files takes {found['--ask'][1][0] / large[0]:.2f} times as long (at most 1.2)")


def repository(machine: Any) -> None:
    """Of 5,000 files, with some uncommitted work."""
    for number in range(5000):
        machine.write(f"src/{number // 50}/{number}.py", f"VALUE = {number}\n" * 100)
    time.sleep(1.1)  # git reads a file again for as long as it is as new as the index
    for command in ("init -q", "add .", "-c user.name=x -c user.email=x@example.invalid commit -qm x"):
        machine.run("git", *command.split())
    for number in range(5):
        machine.write(f"src/0/{number}.py", "UNCOMMITTED = 1\n" * 100)
        machine.write(f"draft-{number}.md", "Untracked.\n" * 100)


def snapshots(machine: Any) -> None:
    """All that a child's first command waits for: the look at the folder, and the copies."""
    ours, theirs = [], []
    for number in range(31):
        run = Run(machine.root / f"snapshot-{number}")
        with contextlib.closing(Watch(History(run), [machine.work])) as watch:
            ours.append(seconds(partial(watch.begin, "call", Window("1"), {})))
        status = partial(subprocess.run, ["git", "status"], cwd=machine.work, capture_output=True, check=True)
        theirs.append(seconds(status))
    snapshot, plain = (statistics.median(each) * 1000 for each in (ours, theirs))
    print(f"the snapshot of 5,000 files takes {snapshot:.0f} ms; `git status` takes {plain:.0f} ms")
    print(f"  {snapshot / plain:.2f} times as long (at most 3)")


def readers(machine: Any, server: Any, rounds: int, other: str) -> None:
    """Each has tools that could write, and reads with a file tool and with a command."""
    server.script = steps(call("read_file", path="src/0/1.py"), call("terminal", command="git diff"), "Fine.")
    for count in (1, 10):
        task = {"subtasks": [f"Review {n}" for n in range(count)], "task_type": "code"}
        command = ["run", "--file", machine.write(machine.root / "readers.yaml", task)]
        times: dict[str, list[float]] = {str(machine.command[0]): [], other: []}
        for round in range(4 * rounds):
            for program in sorted(times, reverse=round % 2 == 0):
                times[program].append(seconds(partial(machine.run, program, *command)))
        ours, theirs = map(statistics.median, times.values())
        print(f"{count} reading: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.2f} times as long")


def worktrees(machine: Any, server: Any, rounds: int) -> None:
    task = machine.write(
        machine.root / "task.yaml", {"subtasks": [f"Edit {n}" for n in range(10)], "task_type": "code"}
    )
    added, plain = [], []
    for round in range(rounds):
        server.script = writes("new.txt", "new")
        apart = seconds(partial(machine, "run", "--file", task, "--worktree"))
        server.script = steps(call("read_file", path="src/0/1.py"), "Done.")
        added.append(apart - seconds(partial(machine, "run", "--file", task)))
        folders = [machine.root / f"plain-{round}-{number}" for number in range(10)]
        plain.append(
            sum(seconds(partial(machine.run, "git", "worktree", "add", "--detach", f)) for f in folders)
        )
    ours, theirs = statistics.median(added), statistics.median(plain)
    print(f"10 worktrees of 5,000 files add {ours:.1f} s; ten `git worktree add` take {theirs:.1f} s")
    print(f"  {ours / theirs:.2f} times as long (at most 1.5)")


def confinement(machine: Any, server: Any, rounds: int) -> None:
    """The same 40 children, each with one command: confined, and with an order and so free."""
    server.script = steps(call("terminal", command="true"), "Fine.")
    task = machine.write("confined.yaml", {"subtasks": ["Review it"] * 40, "task_type": "code"})
    times: dict[str, list[float]] = {"--no-write-allowed": [], "--write-allowed": []}
    for round in range(4 * rounds):
        for flag in sorted(times, reverse=round % 2 == 0):
            times[flag].append(seconds(partial(machine, "run", "--file", task, flag)) * 1000 / 40)
    confined, free = map(statistics.median, times.values())
    print(f"a confined child takes {confined:.1f} ms of a run, and a free one {free:.1f} ms")
    start = partial(subprocess.run, ["true"])
    folders = [str(each) for each in (machine.work, machine.home, machine.bin)]
    confined, free = (
        statistics.median(seconds(each) for _ in range(501)) * 1000
        for each in (partial(landlock.started, start, folders), start)
    )
    print(f"  a confined process starts in {confined:.2f} ms, and a free one in {free:.2f} ms")


def cues(machine: Any) -> None:
    for name, field in (
        ("orders_unseen.tsv", "irreversible_action"),
        ("changes_unseen.tsv", "write_allowed"),
    ):
        with (DATA / name).open(encoding="utf-8", newline="") as table:
            rows = list(csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
        found = Counter(
            kind for kind, text in rows if machine("route", "--json", "--", text).json["task"][field]
        )
        for kind, count in Counter(kind for kind, _ in rows).items():
            print(f"{field} is read in {found[kind]} of {count} descriptions of the kind '{kind}'")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Server()) as server:
        one, other = (Machine(Path(folder, name)).with_hermes(server) for name in ("batches", "worktrees"))
        for machine in (one, other):
            machine("run", "Say OK")  # Hermes fills a new home on first use
        cues(one)
        rounds = int(sys.argv[1]) if sys.argv[1:] else 3
        confinement(one, server, rounds)
        repository(other)
        snapshots(other)
        if sys.argv[2:]:
            readers(other, server, rounds, sys.argv[2])
        worktrees(other, server, rounds)
        batches(one, server, rounds)
        one.close()
        other.close()


if __name__ == "__main__":
    main()

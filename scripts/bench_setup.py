"""Setup on real Hermes configs, and on input past the limits: python scripts/bench_setup.py FOLDER

FOLDER holds the configs, as `*.yaml`.
"""

import re
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from polyroute.install import entries
from polyroute.install.manifest import ConfigRecord
from polyroute.runtimes.target import Target

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.machine import Machine

TOO_MUCH = {
    "aliases": "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    "nodes": "".join(f"k{n}: 1\n" for n in range(400_000)),
    "depth": "a: " + "[" * 4_000_000,
    "size": "#" * 6_000_000,
}


def survives(machine: Any, before: bytes) -> bool:
    """Every line stays, a rerun changes nothing, and uninstall gives back the same bytes."""
    machine.write(machine.config, before)
    machine("setup")
    after = machine.config.read_bytes()
    machine("setup")
    same = machine.config.read_bytes() == after
    machine("uninstall")
    remaining = iter(after.splitlines())
    return (
        all(line in remaining for line in before.splitlines())
        and same
        and machine.config.read_bytes() == before
    )


def edit_seconds(text: str) -> float:
    entry = {"command": "polyroute", "args": ["mcp"]}
    target = Target(
        runtime="hermes", home=Path(), config=Path(), syntax="yaml", servers_key="mcp_servers", entry=entry
    )
    samples = []
    for _ in range(9):
        began = time.process_time()
        entries.add(text, target, ConfigRecord(), plugin=True, force=False)
        samples.append(time.process_time() - began)
    return min(samples)


def main() -> None:
    if len(sys.argv) != 2 or not (configs := sorted(Path(sys.argv[1]).glob("*.yaml"))):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        survivors = [path for path in configs if survives(machine, path.read_bytes())]
        print(f"{len(survivors)} of {len(configs)} configs survive")
        for name, text in TOO_MUCH.items():
            machine.write(machine.config, text)
            began = time.monotonic()
            machine(
                "setup", code=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
            )
            print(f"past the limit on {name}: refused in {time.monotonic() - began:.2f} s, under a 1 GB cap")
    largest = max((path.read_text("utf-8") for path in configs), key=len)
    copies = (re.sub(r"(?m)^(\w+):", rf"\g<1>_{number}:", largest) for number in range(9))
    once, tenfold = edit_seconds(largest), edit_seconds(largest + "".join(copies))
    print(f"editing the largest: {once * 1e3:.0f} ms; ten times its size: {tenfold / once:.1f} times as long")


if __name__ == "__main__":
    main()

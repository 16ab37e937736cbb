"""Stores what this checkout writes and promises: python scripts/store_samples.py FOLDER

Run it once for each release, after scripts/test.sh, with a new folder under tests/data/released.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).parents[1]
sys.path.insert(0, str(CHECKOUT / "tests"))
from support import promises, samples  # noqa: E402
from support.machine import RELEASES, STORED_GIT, Machine  # noqa: E402
from support.server import Server  # noqa: E402


def copy(source: Path, target: Path, root: Path) -> None:
    """With `/sample` in place of this machine's folders, and no name that git would take for its own."""
    for path in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
        if path.name not in ("stderr", "lock") and not {"__pycache__", "overlay"} & {*path.parts}:
            data = path.read_bytes().replace(bytes(root), b"/sample")
            kept = target / path.relative_to(source.parent).as_posix().replace(".git", STORED_GIT)
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(data.replace(sys.prefix.encode(), b"/sample/venv"))


@contextlib.contextmanager
def scratch() -> Iterator[tuple[Any, Any]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Server()) as server,
        contextlib.closing(Machine(Path(folder))) as machine,
    ):
        yield machine, server


def store_runs(out: Path) -> None:
    for name, make in samples.RUNS.items():
        with scratch() as (machine, server):
            folder = make(machine.with_hermes(server), server)
            copy(folder, out / name, machine.root)
            if name.startswith("changes"):
                copy(machine.work, out / name, machine.root)
            for extension in (".md", ".bib") if name.startswith("brain") else ():
                machine("runs", "export", folder.name, out.resolve() / "exports" / f"{name}{extension}")
            for answer in machine.home.glob(".cache/polyroute/answers/*"):
                shutil.copy(answer, out / "cached-answer.json")


def main() -> None:
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    out = Path(sys.argv[1])
    with scratch() as (machine, server):
        machine.write(machine.config, "# mine\nmodel: m\n")
        machine("setup", "--runtime", "hermes")
        for path in machine.hermes_home.iterdir():
            copy(path, out / "install", machine.root)
    shutil.copy(RELEASES[-1] / "settings.yaml", out)
    store_runs(out)
    with scratch() as (machine, server):
        promises.furnish(machine.with_hermes(server), server)
        surface = {
            "functions": promises.functions(),
            "flags": promises.flags(),
            "mcp_arguments": promises.mcp_arguments(machine),
            "json_fields": promises.json_fields(machine, server),
        }
    (out / "surface.json").write_text(json.dumps(promises.documented(surface, CHECKOUT), indent=1) + "\n")


if __name__ == "__main__":
    main()

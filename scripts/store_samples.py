"""Stores what this checkout writes and promises: python scripts/store_samples.py FOLDER

Run it once for each release, after scripts/test.sh, with a new folder under tests/data/released.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import promises
from support.machine import Machine
from support.server import Server


def copy(source: Path, target: Path, root: Path) -> None:
    """With `/sample` in place of this machine's folders."""
    for path in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
        if path.name not in ("stderr", "lock") and "__pycache__" not in path.parts:
            data = path.read_bytes().replace(bytes(root), b"/sample")
            kept = target / path.relative_to(source.parent)
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(data.replace(sys.prefix.encode(), b"/sample/venv"))


def main() -> None:
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    out = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Server()) as server:
        installed = Machine(Path(folder, "install"))
        installed.write(installed.config, "# mine\nmodel: m\n")
        installed("setup", "--runtime", "hermes")
        for path in installed.hermes_home.iterdir():
            copy(path, out / "install", installed.root)

        machine = Machine(Path(folder, "runs")).with_hermes(server)
        promises.furnish(machine, server)
        for kind, command in promises.RUNS.items():
            for state, code in (("whole", 0), ("partial", 3)):
                server.script = promises.script(kind, whole=state == "whole")
                result = machine(*command, "--json", code=code).json
                copy(Path(result["run_dir"]), out / f"{kind}-{state}", machine.root)
        surface = {
            "functions": promises.functions(),
            "flags": promises.flags(),
            "mcp_arguments": promises.mcp_arguments(machine),
            "json_fields": promises.json_fields(machine, server),
        }
        (out / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")
        installed.close()
        machine.close()


if __name__ == "__main__":
    main()

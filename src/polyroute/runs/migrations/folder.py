"""A run's folder as plain JSON, for the steps of a migration."""

import contextlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from polyroute.formats.files import write_atomic


class OldFolder:
    def __init__(self, record_file: Path) -> None:
        self.path = record_file.parent
        self.record: dict[str, Any] = json.loads(record_file.read_bytes())
        """A step changes it in place, and it is written once all have run."""
        self.ledger = self.lines("calls.jsonl")
        self.obsolete: list[Path] = []
        """Files to remove after that."""

    def text(self, name: str | Path) -> str:
        path = self.path / name
        return path.read_text("utf-8", "replace") if path.is_file() else ""

    def read(self, name: str | Path) -> Any:
        """None for a file that is missing or was cut short."""
        try:
            return json.loads(self.text(name))
        except ValueError:
            return None

    def lines(self, name: str | Path) -> list[Any]:
        found = []
        for line in self.text(name).split("\n"):
            with contextlib.suppress(ValueError):
                found.append(json.loads(line))
        return found

    def write(self, name: str, *values: Any) -> None:
        """A line for each value."""
        write_atomic(self.path / name, "\n".join(map(json.dumps, values)).encode())

    def step_of(self, entry: Any, digits: int) -> Any:
        """The stored answer that ended with that line of the ledger."""
        steps = sorted(self.path.glob(f"steps/{slug(entry['label'])}-{'?' * digits}.json"))
        answers = filter(None, map(self.read, steps))
        return next((each for each in answers if each["attempts"][-1:] == [entry["attempt"]]), None)

    def carry(self, label: str, answer: Any, until: Iterable[str]) -> None:
        """See `Carried`."""
        carried = {"answer": answer, "until": [*until], "since": len(self.ledger)}
        self.write(f"carried/{quote(label)}.json", carried)


def slug(label: str) -> str:
    """As earlier releases named files, whatever today's do."""
    return re.sub(r"[^A-Za-z0-9.]+", "-", label)[:40]

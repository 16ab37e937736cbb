"""A stored brief as a file to send: no local folder's path is in it, and nothing that was rejected."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from msgspec import Struct

from polyroute.brain import stored
from polyroute.brain.findings import Findings
from polyroute.errors import PolyrouteError
from polyroute.formats.files import write_atomic
from polyroute.runs.store import Run

FORMATS = {".docx": "word", ".html": "html", ".md": "markdown", ".bib": "bibtex"}
"""For each extension, the module of `outputs` whose `exported(findings)` gives the file's bytes."""


class Exported(Struct, frozen=True):
    run_id: str
    path: str
    format: str


def export(run: Run, path: Path) -> Exported:
    """The file is written whole or not at all."""
    path = path.expanduser().absolute()
    extension = path.suffix.lower()
    if extension not in FORMATS:
        raise PolyrouteError(
            f"{path.name}: unknown export format",
            hint=f"End the file's name in one of: {', '.join(FORMATS)}.",
        )
    findings = stored.load(run)
    if not findings.blocks:
        why = f": {findings.error}" if findings.error else ""
        raise PolyrouteError(f"run {run.id} has no brief{why}", hint=f"See `polyroute runs show {run.id}`.")
    exported: Callable[[Findings], bytes] = import_module(
        f"polyroute.brain.outputs.{FORMATS[extension]}"
    ).exported
    try:
        write_atomic(path, exported(findings))
    except OSError as error:
        raise PolyrouteError(
            f"{path}: cannot be written ({error.strerror or error})",
            hint="Check the path, its permissions and the free space, and close the file if it is open.",
        ) from None
    return Exported(run.id, str(path), extension[1:])

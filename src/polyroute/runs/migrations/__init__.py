"""Brings a run's folder up to today's format. No other code knows an earlier one.

A step reads and writes plain JSON, so that it stays right when today's types move on. It tells what is old
by its content, since 0.2.0 stamped version 2 on folders that it had not converted. It only adds files or
replaces one whole, and can be run again. The version is raised last, so a kill at any point loses nothing.
"""

import contextlib
from pathlib import Path

from polyroute.formats.files import write_json
from polyroute.runs.migrations import from_1, from_2
from polyroute.runs.migrations.folder import OldFolder

_CHAIN = ((2, from_1.migrate), (2, from_2.migrate))
"""Each step, with the last version that can need it."""


def upgrade(record_file: Path, version: int) -> None:
    from filelock import FileLock

    with FileLock(record_file.with_name("migration.lock")):
        folder = OldFolder(record_file)
        stamped = folder.record["format_version"]
        if stamped >= version:
            return
        for last, migrate in _CHAIN:
            if stamped <= last:
                migrate(folder)
        write_json(record_file, folder.record | {"format_version": version})
    for path in folder.obsolete:
        with contextlib.suppress(OSError):
            path.unlink()
            path.parent.rmdir()

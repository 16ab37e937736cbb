"""From an id, or `last`, to a stored run."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from polyroute.errors import PolyrouteError
from polyroute.formats.files import repository_or
from polyroute.runs.store import RUN_FILE, Record, Run


def stored(roots: Sequence[Path]) -> list[Run]:
    """By id, the newest first."""
    runs = (Run(path.parent) for root in dict.fromkeys(roots) for path in root.glob(f"*/{RUN_FILE}"))
    return sorted(runs, key=lambda run: run.id, reverse=True)


def find(roots: Sequence[Path], run_id: str, *, kind: str = "", only_here: bool = False) -> Run:
    """`last` is the newest run, of that `kind`, that was started in the present repository or folder.

    If there is none, it is the newest of all, with a `remark`; unless it must be from `only_here`.
    """
    for root in roots:
        if re.fullmatch(r"[\w-]{1,64}", run_id) and (root / run_id / RUN_FILE).is_file():
            run = Run(root / run_id)
            run.record()  # which brings its folder up to date
            return run
    every = stored(roots)
    if run_id != "last" or not every:
        newest = ", ".join(run.id for run in every[:3])
        choices = f"Use `last` or an id. The newest are {newest}; `polyroute runs list` shows all."
        raise PolyrouteError(f"no run '{run_id}'", hint=choices if every else "There are no runs yet.")
    here, elsewhere = repository_or(Path.cwd()), []
    for run, record in _newest_first(every, strict=only_here):
        if kind and record.kind != kind:
            continue
        if repository_or(Path(record.started_in)) == here:
            return run
        elsewhere.append((run, record.started_in))
    if not elsewhere:
        raise PolyrouteError(
            f"there is no run of `{kind}`", hint="`polyroute runs list` shows each run's kind."
        )
    run, folder = elsewhere[0]
    run.remark = f"no such run was started in {here}; the newest, {run.id}, ran in {folder}"
    if only_here:
        raise PolyrouteError(run.remark, hint="Nothing was changed. Go to that folder, or give the run's id.")
    return run


def _newest_first(runs: Sequence[Run], *, strict: bool) -> Iterator[tuple[Run, Record]]:
    """An id holds the time only to the second. A damaged run may be the one meant, which `strict` minds."""
    for _, together in groupby(runs, lambda run: run.id.rpartition("-")[0]):
        opened = []
        for run in together:
            try:
                opened.append((run, run.record()))
            except PolyrouteError:
                if strict or run is runs[0]:
                    raise
        yield from sorted(opened, key=lambda each: each[1].created, reverse=True)

"""`each_in`: a subtask for each file of a folder, and on a resume for each that has come since."""

import os
from collections.abc import Container
from pathlib import Path

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.folders import LEFT_OUT, FolderReader
from polyroute.formats.text import listed
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.intake import measured
from polyroute.routing.task import MAX_SUBTASKS, Task
from polyroute.runs.store import Run


def with_each_file(
    task: Task, caller: Caller, machine: Machine, out: str | Path | None
) -> tuple[Task, tuple[str, ...]]:
    """And warnings on what was left out. `out` is the run's own table."""
    if task.each_in is None:
        return task, ()
    if not caller.may_read_files(machine.config.settings.delegation):
        raise PolyrouteError(f"{task.each_in}: this caller may not read files", hint="Widen mcp_max_profile.")
    cwd = Path.cwd()
    if not (cwd / os.path.expanduser(task.each_in)).is_dir():
        raise PolyrouteError(
            f"{task.each_in}: no such folder", hint=f"Paths start at {cwd}. --each takes files."
        )
    names, warnings = _files(task.each_in, cwd, {str(out)})
    if not names:
        problem = "; ".join([f"{task.each_in}: holds no files", *warnings])
        raise PolyrouteError(problem, hint="Hidden files are passed over.")
    return replace(task, subtasks=(*task.subtasks, *(Task(paths=(name,)) for name in names))), warnings


def with_new_files(task: Task, cwd: Path, out: str | None, run: Run) -> tuple[Task, tuple[str, ...]]:
    """For a task as it was routed. What the run's own children made is no new input."""
    if task.each_in is None or not (cwd / os.path.expanduser(task.each_in)).is_dir():
        return task, ()
    from polyroute.delegate.tree.history import History

    parts = task.subtasks or (Task(paths=task.paths),)  # routing makes one task of a batch of one
    known = {name for part in parts for name in part.paths}
    made = {str(Path(edit.path)) for batch in History(run).batches() for edit in batch.edits}
    names, warnings = _files(task.each_in, cwd, {str(out), *made}, known)
    if not names:
        return task, warnings
    if task.worktree or len(parts) + len(names) > MAX_SUBTASKS:
        too_many = f"past the limit of {MAX_SUBTASKS} subtasks"
        why = "the run's worktrees lack them" if task.worktree else too_many
        return task, (*warnings, f"{LEFT_OUT} new files, and {why}: {listed(names)}")
    whole = task if task.subtasks else replace(task, paths=(), file_count=None, estimated_tokens=None)
    parts = (*parts, *(measured(Task(paths=(name,)), cwd) for name in names))
    return replace(whole, subtasks=parts, parallel_subtasks=len(parts)), warnings


def _files(
    name: str, cwd: Path, own: Container[str], known: Container[str] = ()
) -> tuple[list[str], tuple[str, ...]]:
    """As paths that start with the folder's `name`. Past the limit, only one too many."""
    folder, listing = cwd / os.path.expanduser(name), FolderReader()
    new = []
    for file in listing.files(folder, name):
        path = Path(name, file.relative_to(folder)).as_posix()
        if path.startswith("~") and not name.startswith("~"):  # it would be taken for somebody's home
            path = file.as_posix()
        as_stored = path.encode("utf-8", "replace").decode()  # a name need not be UTF-8
        if str(file.resolve()) in own or path in known or as_stored in known:
            continue
        new.append(path)
        if len(new) > MAX_SUBTASKS:
            break
    return new, listing.warnings

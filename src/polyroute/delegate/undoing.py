"""`runs undo`: takes back what a run did to the user's files, and keeps what the user has changed since."""

from collections.abc import Sequence

from msgspec.structs import replace

from polyroute.delegate import changes
from polyroute.delegate.changes import Written
from polyroute.delegate.tree import texts, writing
from polyroute.delegate.tree.history import Batch, Edit, History, net
from polyroute.delegate.tree.versions import FileCopies, Version, same, version_at
from polyroute.delegate.tree.writing import Collision, Writer
from polyroute.formats.text import listed
from polyroute.routing.caller import PERSON, Caller
from polyroute.runs.store import Run


def undo(run: Run, caller: Caller = PERSON) -> Written:
    changes.require_tools(caller.within_environment(), ["write_file"], "undo")
    with run.held():
        stored = changes.opened(run)
        changes.tidy(stored)
        with writing.held(stored.root) as writer:
            result = Written(status="ok", run_id=run.id, folder=str(stored.root))
            try:
                result = _undo(History(run), writer, result)
            except Collision as collision:
                names = listed(result.named(collision.paths))
                hint = f"Take your own changes there out first, or go by `polyroute runs diff {run.id}`."
                result = result.refused(f"you have since changed what the run changed in {names}", hint)
            except OSError as error:
                result = result.refused_by(error)
        changes.tidy(stored)
    return replace(result, warnings=(*writer.notes, *result.warnings))


def _undo(history: History, writer: Writer, result: Written) -> Written:
    edits = net(history.edits())
    if not edits:
        if history.was_undone():
            return replace(result, warnings=("these changes have already been taken back",))
        return result.refused("there is nothing to undo: the run changed none of your files", "")
    lost = {edit.path for edit in edits if not history.copies.can_restore(edit.before)}
    gap = f"no copy was kept of {listed(result.named(lost))}, so that was left as it is"
    if lost and all(edit.path in lost for edit in edits if edit.is_of_a_file):
        return result.refused(gap, "")
    wanted = _as_before([edit for edit in edits if edit.path not in lost], history.copies)
    made = writing.edits_for(wanted, None)
    writer.write(history, Batch("undo", made))
    result = result.having_made(made)
    return replace(result, status="partial", gaps=(gap,)) if lost else result


def _as_before(edits: Sequence[Edit], copies: FileCopies) -> dict[str, Version | None]:
    """From the last edit back to the first."""
    wanted: dict[str, Version | None] = {}
    collisions = []
    for edit in reversed(edits):
        now = wanted[edit.path] if edit.path in wanted else version_at(edit.path)
        if same(now, edit.after) or same(now, edit.before):
            wanted[edit.path] = edit.before
        elif edit.is_of_a_file:
            now = wanted[edit.path] if edit.path in wanted else version_at(edit.path, copies)
            wanted[edit.path] = texts.merged(edit.after, now, edit.before, copies)
            if not wanted[edit.path]:
                collisions.append(edit.path)
    if collisions:
        raise Collision(collisions)
    return wanted

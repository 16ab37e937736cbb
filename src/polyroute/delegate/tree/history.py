"""What a run has done to the user's files, in order: its children's work in place, its applies and undos."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from polyroute.delegate.tree.versions import FileCopies, Version, is_folder, is_unknown, same
from polyroute.runs.store import Run


class Edit(Struct, frozen=True, omit_defaults=True):
    path: str
    before: Version | None
    after: Version | None
    by: tuple[str, ...] = ()
    """The keys of the children that made it."""
    unsure: bool = False
    """Their commands ran at once, and any one of them may have made it."""
    guarded: bool = False
    """A file tool made it, which had seen what the siblings wrote."""
    committed: str | None = None
    """If `before` held uncommitted work: git's id of the committed file, or empty if there is none."""
    at: float = 0

    @property
    def is_of_a_file(self) -> bool:
        return any(each and not is_folder(each) for each in (self.before, self.after))

    def is_by(self, key: str) -> bool:
        """That child or one of its leaves."""
        return any(each == key or each.startswith(f"{key}.") for each in self.by)


class Batch(Struct, frozen=True, omit_defaults=True):
    kind: Literal["work", "apply", "undo"]
    edits: Sequence[Edit]
    commits: dict[str, str] = field(default_factory=dict)
    """For an apply: by each child's number, its commit."""
    token: str = ""
    """Tells the journal whether this batch has been recorded."""


class History:
    def __init__(self, run: Run, name: str = "changes") -> None:
        self.run, self.name, self.folder = run, name, Path(run.folder, name)
        self.copies = FileCopies(self.folder / "copies")

    def batches(self) -> list[Batch]:
        return list(self.run.entries(f"{self.name}/history", Batch))

    def standing(self) -> list[Batch]:
        """Those that have not been taken back."""
        batches = self.batches()
        undone = max((place for place, batch in enumerate(batches) if batch.kind == "undo"), default=-1)
        return batches[undone + 1 :]

    def was_undone(self) -> bool:
        return any(batch.kind == "undo" for batch in self.batches())

    def edits(self) -> list[Edit]:
        return [edit for batch in self.standing() for edit in batch.edits]

    def add(self, batch: Batch) -> None:
        self.run.append_or_raise(f"{self.name}/history", batch)

    def drop_unused_copies(self) -> None:
        edits = [edit for batch in self.batches() for edit in batch.edits]
        self.copies.keep_only({each.digest for edit in edits for each in (edit.before, edit.after) if each})


def net(edits: Iterable[Edit]) -> list[Edit]:
    """Edits of one path become one where nobody else came between them, and none where they cancel out."""
    by_path: dict[str, list[Edit]] = {}
    for edit in edits:
        chain = by_path.setdefault(edit.path, [])
        if chain and same(chain[-1].after, edit.before):
            chain[-1] = replace(chain[-1], after=edit.after)
        else:
            chain.append(edit)
    joined = (edit for chain in by_path.values() for edit in chain)
    return [edit for edit in joined if not same(edit.before, edit.after) or is_unknown(edit.before)]

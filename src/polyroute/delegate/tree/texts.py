"""Patches and three-way merges of a run's copies, by git."""

import io
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from polyroute.delegate.tree.git import GitFailure, git
from polyroute.delegate.tree.history import Edit
from polyroute.delegate.tree.versions import FileCopies, Version, is_file, is_folder

_FORM = ("--no-prefix", "--binary", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv")


def patch(edits: Sequence[Edit], root: Path, copies: FileCopies) -> bytes:
    """Of the files of which there are copies. A file that the user changed between two edits comes twice."""
    edits = [edit for edit in edits if copies.can_restore(edit.before) and copies.can_restore(edit.after)]
    if not edits:
        return b""
    first = {edit.path: edit for edit in reversed(edits)}
    with tempfile.TemporaryDirectory() as scratch:
        for side in "ab":
            Path(scratch, side).mkdir()
        for edit in first.values():
            path = Path(edit.path)
            name = path.relative_to(root if path.is_relative_to(root) else path.anchor)
            for side, version in (("a", edit.before), ("b", edit.after)):
                if version and not is_folder(version):
                    Path(scratch, side, name).parent.mkdir(parents=True, exist_ok=True)
                    copies.restore(version, Path(scratch, side, name))
        text = git(scratch, "diff", "--no-index", *_FORM, "a", "b", ok=(0, 1), GIT_CONFIG_GLOBAL=os.devnull)
    # For a file that only one side has, git names that side twice.
    text = re.sub(rb'(?m)^diff --git ("?)[ab]/(.*) \1[ab]/\2$', rb"diff --git \1a/\2 \1b/\2", text)
    return text + patch([edit for edit in edits if first[edit.path] is not edit], root, copies)


def merged(
    base: Version | None, mine: Version | None, theirs: Version | None, copies: FileCopies
) -> Version | None:
    """Both sides' changes to one file; None if they collide, or if it is not a file on every side."""
    if not (base and mine and theirs and all(map(is_file, (base, mine, theirs)))):
        return None
    mode = theirs.mode if mine.mode == base.mode else mine.mode
    if mine.digest in (base.digest, theirs.digest):
        return Version(mode, theirs.digest)
    if theirs.digest == base.digest:
        return Version(mode, mine.digest)
    if not all(map(copies.can_restore, (base, mine, theirs))):
        return None
    files = [copies.file_of(each) for each in (mine, base, theirs)]
    try:
        text = git(files[0].parent, "merge-file", "--stdout", *(file.name for file in files))
    except GitFailure:  # a conflict, or a file that is no text
        return None
    return Version(mode, copies.add(io.BytesIO(text)))

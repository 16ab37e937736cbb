"""A git worktree of a run's repository."""

import contextlib
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Self

from polyroute.delegate.places.lending import AS_LENT
from polyroute.delegate.places.repository import Repository, is_cache
from polyroute.delegate.tree.git import GitFailure, git, line, names
from polyroute.delegate.tree.scan import is_within
from polyroute.formats.files import remove_folder, stamps


class Checkout:
    """A worktree at some commit, for as long as it is entered."""

    def __init__(self, repository: Repository, name: str, commit: str) -> None:
        self.repository, self._commit = repository, commit
        self.holder = repository.run.folder.resolve() / "worktrees" / name
        self.root = self.holder / (repository.root.name or "tree")  # some tools go by the folder's name
        self.unstored = self.holder / "unstored"
        """It exists while a child is at work here, so that after a kill its changes are not thrown away."""

    def __enter__(self) -> Self:
        self.make_anew()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def make_anew(self) -> None:
        self.remove()
        try:
            with self.repository.lock:
                self.repository.git(
                    "worktree", "add", "--force", "--detach", "--no-checkout", self.root, self._commit
                )
            link = os.fsdecode((self.root / ".git").read_bytes()).removeprefix("gitdir: ").strip()
            (self.holder / "git-dir").write_bytes(os.fsencode(self.root / link))
            self.git("read-tree", "--reset", "-u", self._commit)
        except (GitFailure, OSError):
            self.remove()
            raise

    def close(self) -> None:
        if not self.unstored.exists():
            self.remove()

    @property
    def _git_dir(self) -> Path:
        """As it was noted, since a child may change or remove the worktree's own link to it."""
        return Path(os.fsdecode((self.holder / "git-dir").read_bytes()))

    @property
    def lent(self) -> dict[str, list[int] | None]:
        """What was put there so that the project runs, with each one's stamp."""
        file = self.holder / "lent"
        return json.loads(file.read_bytes()) if file.exists() else {}

    def note_lent(self, paths: Collection[str]) -> None:
        (self.holder / "lent").write_text(json.dumps(self._stamps(paths)), "ascii")

    def unstorable(self) -> set[str]:
        """All that is lent, but for a file that the child has changed and git does not ignore."""
        lent = self.lent
        now = self._stamps([name for name in lent if (self.root / name).is_file()])
        changed = {name for name, stamp in now.items() if list(stamp or ()) != lent[name]}
        if changed:
            changed.intersection_update(self.untracked())
        return lent.keys() - changed

    def _stamps(self, paths: Collection[str]) -> dict[str, tuple[int, ...] | None]:
        return dict(zip(paths, stamps(self.root / name for name in paths).values(), strict=True))

    def remove(self) -> None:
        with contextlib.suppress(OSError), self.repository.lock:
            if self._git_dir.resolve().parent == self.repository.git_dir.resolve() / "worktrees":
                remove_folder(self._git_dir)
        with contextlib.suppress(OSError):
            remove_folder(self.holder)
            with self.repository.lock:
                self.holder.parent.rmdir()

    def git(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> bytes:
        return git(self.root, f"--git-dir={self._git_dir}", f"--work-tree={self.root}", *arguments, ok=ok)

    def inside(self, path: Path) -> Path:
        """Where a path of the user's tree is in this one."""
        return self.root / path.resolve().relative_to(self.repository.root)

    def folder_for(self, path: Path) -> Path:
        (folder := self.inside(path)).mkdir(parents=True, exist_ok=True)  # git keeps no empty folder
        return folder

    def tree(self, forced: Collection[str]) -> tuple[str, list[str]]:
        """Its files as a tree, and the changes that a tree cannot hold. See `Staging.tree`."""
        submodules, lent = self.repository.submodules, self.unstorable()
        where = {"GIT_DIR": str(self._git_dir), "GIT_WORK_TREE": str(self.root)}
        with self.repository.staging(self.root, self._git_dir / "index", **where) as staging:
            tree = staging.tree(forced, submodules, lent)
            apart = {*submodules, *lent}
            dropped = [name for name in staging.left_out() if not is_within(name, apart)]
        for name, commit in submodules.items():
            dropped += self._work_in(name, commit)
        return tree, dropped

    def _work_in(self, submodule: str, commit: str) -> list[str]:
        folder = self.root / submodule
        if not folder.is_dir():
            return [submodule]
        if not (folder / ".git").exists():
            paths = (path for path in sorted(folder.rglob("*")) if not path.is_dir())
            return [path.relative_to(self.root).as_posix() for path in paths]
        try:
            start = line(git(folder, "rev-parse", "--revs-only", AS_LENT)) or commit
            files = names(git(folder, "diff", "-z", "--name-only", "--no-renames", start, "--"))
            files += names(git(folder, "ls-files", "-z", "--others", "--exclude-standard"))
        except GitFailure:
            return [submodule]
        return [f"{submodule}/{name}" for name in files if not is_cache(name)]

    def reset_to(self, commit: str) -> None:
        """In a new checkout: that commit's files, as changes that are not staged, as a child leaves them."""
        self.git("read-tree", "--reset", "-u", commit)
        self.git("reset", "--quiet", self._commit, "--")

    def untracked(self, *options: str) -> list[str]:
        found = names(self.git("ls-files", "-z", "--others", "--exclude-standard", *options))
        return [name for name in found if not is_cache(name)]

    def merge(self, commit: str) -> list[str]:
        """Add a commit's changes, and give the files that conflict."""
        try:
            self.git("cherry-pick", "--no-commit", commit)
        except GitFailure:
            if unmerged := names(self.git("diff-files", "-z", "--name-only", "--diff-filter=U")):
                return list(dict.fromkeys(unmerged))
            raise
        return []

    def staged_tree(self) -> str:
        return line(self.git("write-tree"))

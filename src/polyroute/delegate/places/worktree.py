"""A child's git worktree. It is removed once its work is stored, and rebuilt when the work goes on."""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Self

from polyroute.delegate.places.git import GitFailure, git, line, names
from polyroute.delegate.places.repository import Repository, is_cache
from polyroute.runtimes.jobs import ToolUse

_UNSTORED = "unstored"
"""Beside a worktree while a child is at work in it, so that after a kill its changes are not thrown away."""


class Checkout:
    """A worktree at some commit, for as long as it is entered."""

    def __init__(self, repository: Repository, name: str, commit: str) -> None:
        self.repository, self._commit = repository, commit
        self.holder = repository.run.folder.resolve() / "worktrees" / name
        self.root = self.holder / (repository.root.name or "tree")  # some tools go by the folder's name
        self._git_dir = self.holder

    def __enter__(self) -> Self:
        self.remove()
        with self.repository.lock:
            self.repository.git(
                "worktree", "add", "--force", "--detach", "--no-checkout", self.root, self._commit
            )
        self._git_dir = self._find_git_dir()
        (self.holder / "git-dir").write_bytes(os.fsencode(self._git_dir))
        self.git("read-tree", "--reset", "-u", self._commit)
        return self

    def __exit__(self, *_: object) -> None:
        if not (self.holder / _UNSTORED).exists():
            self.remove()

    def _find_git_dir(self) -> Path:
        return self.root / os.fsdecode((self.root / ".git").read_bytes()).removeprefix("gitdir: ").strip()

    def remove(self) -> None:
        noted = self.holder / "git-dir"
        if noted.exists():
            with self.repository.lock:
                shutil.rmtree(os.fsdecode(noted.read_bytes()), ignore_errors=True)
        shutil.rmtree(self.holder, ignore_errors=True)
        with contextlib.suppress(OSError), self.repository.lock:
            self.holder.parent.rmdir()

    def git(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> bytes:
        return git(self.root, f"--git-dir={self._git_dir}", f"--work-tree={self.root}", *arguments, ok=ok)

    def inside(self, path: Path) -> Path:
        """Where a path of the user's tree is in this one."""
        return self.root / path.resolve().relative_to(self.repository.root)

    def folder_for(self, path: Path) -> Path:
        (folder := self.inside(path)).mkdir(parents=True, exist_ok=True)  # git keeps no empty folder
        return folder

    def tree(self) -> str:
        git_dir = Path(os.fsdecode((self.holder / "git-dir").read_bytes()))
        where = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(self.root)}
        return self.repository.tree_of(self.root, git_dir / "index", **where)

    def reset_to(self, commit: str, *, ignored_too: bool) -> None:
        """That commit's files, as changes that are not staged, which is how a child leaves them."""
        (self._git_dir / "index.lock").unlink(missing_ok=True)  # a killed child may have left it
        self.git("read-tree", "--reset", "-u", commit)
        self.git("clean", "-d", "--force", "--quiet", *(["-x"] if ignored_too else []))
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


class Worktree:
    """A `Place`."""

    def __init__(
        self, checkout: Checkout, number: int, started_in: Path, folder: Path, leftovers: Collection[str] = ()
    ) -> None:
        """`leftovers` are files that the check makes, and so no change of a child that runs it."""
        self._checkout, self._repository, self._number = checkout, checkout.repository, number
        self._started_in, self._user_folder, self._leftovers = started_in.resolve(), folder, leftovers
        self.warnings: list[str] = []
        self.fault: str | None = None
        self._commit = self._repository.stored(number) or self._repository.base
        self._is_fresh = self._commit == self._repository.base
        self.folder = checkout.inside(folder)
        self.files_changed = () if self._is_fresh else self._changed()

    @contextlib.contextmanager
    def working(self, uses: list[ToolUse]) -> Iterator[None]:
        """It starts with the stored work and nothing else, such as what a check left behind."""
        checkout = self._checkout
        if not (self._is_fresh or self.fault):
            checkout.reset_to(self._commit, ignored_too=self._commit == self._repository.base)
        self._is_fresh = False
        checkout.folder_for(self._user_folder)
        (checkout.holder / _UNSTORED).touch()
        yield
        written = [Path(path) for use in uses for path in use.wrote]
        try:
            for path in {checkout.root / name for name in self._leftovers} - {*written}:
                path.unlink(missing_ok=True)
            self._commit, self.fault = _store(checkout, self._number), None
            self.files_changed, self.warnings = self._changed(), self._strays(written)
        except (GitFailure, OSError) as error:
            self.fault = (
                f"its changes are not stored yet ({error}); `runs diff` or `runs resume` takes them up"
            )

    def own(self, text: str) -> str:
        root = re.escape(str(self._repository.root))
        return re.sub(rf"(?<![\w/]){root}(?![\w-]|\.\w)", lambda _: str(self._checkout.root), text)

    def mark(self) -> str:
        return self._commit

    def go_back(self, mark: str) -> None:
        self._commit = self._repository.keep(self._number, mark) if mark else self._repository.base
        self.files_changed = self._changed()

    def _changed(self) -> tuple[str, ...]:
        changed = self._repository.changed(self._repository.base, self._commit)
        return tuple(self._shown(self._repository.root / name) for name in changed)

    def _shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._started_in)).as_posix()

    def _strays(self, written: list[Path]) -> list[str]:
        """What the child made that its stored changes do not hold."""
        ours, theirs = self._checkout.root, self._repository.root
        outside = [self._shown(p) for p in written if p.is_relative_to(theirs) and not p.is_relative_to(ours)]
        notes = {
            "it left files that git ignores, which are not kept": self._checkout.untracked(
                "--ignored", "--directory"
            ),
            "it wrote into your own tree, outside its worktree": outside,
        }
        return [f"{what}: {', '.join(files[:10])}" for what, files in notes.items() if files]


def salvage(repository: Repository) -> None:
    """Store and remove the worktrees that a killed run left."""
    for holder in sorted((repository.run.folder / "worktrees").glob("*")):
        checkout = Checkout(repository, holder.name, repository.base)
        if (holder / _UNSTORED).exists():
            _store(checkout, int(holder.name))
        checkout.remove()


def _store(checkout: Checkout, number: int) -> str:
    commit = checkout.repository.store(number, checkout.tree())
    (checkout.holder / _UNSTORED).unlink()
    return commit

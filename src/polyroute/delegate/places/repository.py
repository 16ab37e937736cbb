"""A run's own git repository, which holds the state that the children start from and what each made of it.

It borrows the objects, refs and config of the user's repository, and writes nothing there. Its worktrees
are registered with it alone, so a child's `git stash` or `git switch -c` never reaches the user's.
"""

import json
import os
import shutil
import tempfile
import threading
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import asdict

from polyroute.delegate.places.git import GitFailure, git, line, names
from polyroute.errors import PolyrouteError
from polyroute.formats.files import write_atomic, write_json
from polyroute.runs.store import Run

_ORIGIN_FILE = "changes/origin.json"
_CACHES = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".DS_Store")
_COPIED = ("shallow", "info/exclude", "info/attributes")


class Origin(Struct, frozen=True):
    root: str
    """The top of the user's tree."""
    base: str
    """The commit of that tree as the run found it, uncommitted work included."""


class Repository:
    def __init__(self, run: Run, origin: Origin) -> None:
        self.run, self.root, self.base = run, Path(origin.root), origin.base
        self.git_dir = run.folder / "changes" / "repository"
        self.lock = threading.Lock()
        """git does not guard its list of worktrees against two changes at once."""

    @classmethod
    def of(cls, run: Run) -> Self | None:
        origin = run.load(_ORIGIN_FILE, Origin)
        if not origin and any(run.folder.glob("changes/*.patch")):
            raise PolyrouteError(
                f"{run.folder / _ORIGIN_FILE}: damaged",
                hint="The children's changes are the .patch files beside it, which `git apply` takes.",
            )
        return cls(run, origin) if origin else None

    @classmethod
    def create(cls, run: Run, cwd: Path) -> Self:
        root = _root_of(cwd)
        repository = cls(run, Origin(str(root), ""))
        shutil.rmtree(repository.git_dir, ignore_errors=True)
        _borrow(root, repository.git_dir)
        repository.base = repository.present_state()
        write_json(run.folder / _ORIGIN_FILE, asdict(Origin(str(root), repository.base)))
        return repository

    def git(self, *arguments: str | Path, ok: tuple[int, ...] = (0,)) -> bytes:
        return git(self.git_dir, f"--git-dir={self.git_dir}", *arguments, ok=ok)

    def present_state(self) -> str:
        """A commit of the user's tree as it is now, without its ignored files."""
        index = self.root / line(git(self.root, "rev-parse", "--git-path", "index"))
        tree = self.tree_of(self.root, index, GIT_OBJECT_DIRECTORY=str(self.git_dir / "objects"))
        head = git(self.root, "rev-parse", "--revs-only", "HEAD", "HEAD^{tree}", ok=(0, 128)).decode().split()
        if head[1:] == [tree]:
            return head[0]
        return self.commit(tree, head[0] if head else None, "Uncommitted work")

    def tree_of(self, folder: Path, index: Path, **env: str) -> str:
        """Through a copy of the index, which says what is tracked and saves reading unchanged files."""
        with tempfile.TemporaryDirectory(dir=self.git_dir) as scratch:
            env["GIT_INDEX_FILE"] = os.path.join(scratch, "index")
            if index.exists():
                shutil.copy2(index, env["GIT_INDEX_FILE"])
            # 1: it passed over something that it cannot add, such as an empty repository within this one.
            git(folder, "add", "--all", "--ignore-errors", stdin=b"", ok=(0, 1), **env)
            return line(git(folder, "write-tree", stdin=b"", ok=(0,), **env))

    def commit(self, tree: str, parent: str | None, message: str) -> str:
        return line(self.git("commit-tree", tree, *(["-p", parent] if parent else []), "-m", message))

    def store(self, number: int, tree: str) -> str:
        return self.keep(number, self.commit(tree, self.base, f"Child {number}"))

    def keep(self, number: int, commit: str) -> str:
        """As that child's work. Its patch is also kept as a file, which needs no repository to be read."""
        self.git("update-ref", f"refs/children/{number}", commit)
        path = self.run.folder / "changes" / f"{number}.patch"
        write_atomic(path, self.patch(self.base, commit), durable=False)
        return commit

    def stored(self, number: int) -> str | None:
        return (
            line(self.git("rev-parse", "--quiet", "--verify", f"refs/children/{number}", ok=(0, 1))) or None
        )

    def patch(self, before: str, after: str) -> bytes:
        return self.git("diff-tree", "--patch", "--binary", "--find-renames", before, after)

    def changed(self, before: str, after: str) -> list[str]:
        """Paths from the top of the tree. A renamed file counts under both names."""
        return names(self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after))

    def ignored(self) -> list[str]:
        """What the user's tree has and a worktree lacks, the shallowest first."""
        listed = git(
            self.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        )
        found = [name for name in names(listed) if not is_cache(name)]
        return sorted(found, key=lambda name: name.rstrip("/").count("/"))


def is_cache(name: str) -> bool:
    return any(f"/{cache}" in f"/{name}" for cache in _CACHES)


def _root_of(cwd: Path) -> Path:
    try:
        return Path(line(git(cwd, "rev-parse", "--show-toplevel"))).resolve()
    except GitFailure as error:
        if not shutil.which("git") or any((each / ".git").exists() for each in (cwd, *cwd.parents)):
            raise
        raise PolyrouteError(
            f"{cwd} is not in a git repository, and worktrees need one",
            hint="Run `git init` there, or leave --worktree out.",
        ) from error


def _borrow(root: Path, own: Path) -> None:
    asked = git(root, "rev-parse", "--show-object-format", "--git-common-dir")
    hashes, _, folder = line(asked).partition("\n")
    theirs = (root / folder).resolve()
    git(root, "init", "--quiet", "--bare", "--template=", f"--object-format={hashes}", own)
    refs = git(
        root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"
    )
    config, large_files = (
        json.dumps((theirs / name).as_posix(), ensure_ascii=False) for name in ("config", "lfs")
    )
    included = os.fsencode(f"[include]\npath = {config}\n[lfs]\nstorage = {large_files}\n")
    copied = {name: (theirs / name).read_bytes() for name in _COPIED if (theirs / name).is_file()}
    files = copied | {
        "objects/info/alternates": os.fsencode(theirs / "objects") + b"\n",
        "packed-refs": refs,
        "config": included + (own / "config").read_bytes(),
        "info/exclude": "\n".join([*_CACHES, ""]).encode() + copied.get("info/exclude", b""),
    }
    for name, content in files.items():
        (own / name).parent.mkdir(exist_ok=True)
        (own / name).write_bytes(content)

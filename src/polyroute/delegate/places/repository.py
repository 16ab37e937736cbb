"""A run's own git repository, which holds the state that the children start from and what each made of it.

It borrows the objects, refs and config of the user's repository, and writes nothing there. Its worktrees
are registered with it alone, so a child's `git stash` or `git switch -c` never reaches the user's.
"""

import contextlib
import json
import os
import shlex
import shutil
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import asdict

from polyroute.delegate.places import line_ends
from polyroute.delegate.places.staging import GITLINK, Staging
from polyroute.delegate.tree.git import CACHES, GitFailure, git, line, names
from polyroute.delegate.tree.versions import name_in
from polyroute.errors import PolyrouteError
from polyroute.formats.files import write_atomic, write_json
from polyroute.runs.store import Run
from polyroute.runtimes import fences

_ORIGIN_FILE = "changes/origin.json"
_COPIED = ("shallow", "info/exclude", "info/attributes")


class TreeChange(Struct, frozen=True):
    """A file's name and mode in two trees. A name is empty where the tree has no such file."""

    old: str
    new: str
    old_mode: str
    new_mode: str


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
        if root == Path.home().resolve():
            raise PolyrouteError(
                f"the git repository here is your home, {root}, and a worktree would copy its private files",
                hint="Run `git init` in your project's own folder, or leave --worktree out.",
            )
        repository = cls(run, Origin(str(root), ""))
        shutil.rmtree(repository.git_dir, ignore_errors=True)
        _borrow(root, repository.git_dir)
        repository.base = repository.present_state()
        run.share(repository.git_dir.glob("objects/??/*"))
        write_json(run.folder / _ORIGIN_FILE, asdict(Origin(str(root), repository.base)))
        return repository

    def git(self, *arguments: str | Path, ok: tuple[int, ...] = (0,)) -> bytes:
        return git(self.git_dir, f"--git-dir={self.git_dir}", *arguments, ok=ok)

    def writable(self, extra: Sequence[str]) -> tuple[str, ...]:
        """Where programs may write beside their worktree. Large files are stored with the user's."""
        large_files = Path(line(self.git("config", "lfs.storage")))
        return fences.apart_in([self.git_dir, large_files], self.root, extra)

    def forbid_pushes(self) -> None:
        """Its history has the user's untracked files. Of git's rules for a URL, the longest one wins."""
        urls = names(self.git("config", "-z", "--get-regexp", r"^remote\..*\.(push)?url$", ok=(0, 1)))
        rules = [f'[url "{fences.NO_PUSH}"]', "pushInsteadOf ="]
        for key, _, url in (each.partition("\n") for each in urls):
            rule = "insteadOf" if key.endswith(".pushurl") else "pushInsteadOf"
            rules.append(f"{rule} = {json.dumps(url, ensure_ascii=False)}")
        config, added = self.git_dir / "config", os.fsencode("\n".join([*rules, ""]))
        if added not in (old := config.read_bytes()):
            write_atomic(config, old + added, durable=False)

    def present_state(self, forced: Collection[str] = ()) -> str:
        """A commit of the user's tree as it is now. Of its ignored files, it has only the `forced` ones."""
        index = self.root / line(git(self.root, "rev-parse", "--git-path", "index"))
        with self.staging(self.root, index, GIT_OBJECT_DIRECTORY=str(self.git_dir / "objects")) as staging:
            tree = staging.tree(forced, lent=self._unignored_environments())
            line_ends.follow(staging, self.git_dir, self.git)
        head = git(self.root, "rev-parse", "--revs-only", "HEAD", "HEAD^{tree}", ok=(0, 128)).decode().split()
        if head[1:] == [tree]:
            return head[0]
        return self.commit(tree, head[0] if head else None, "Uncommitted work")

    @contextlib.contextmanager
    def staging(self, folder: Path, index: Path | None, **env: str) -> Iterator[Staging]:
        """The copy of the index says what is tracked, and saves reading unchanged files."""
        with tempfile.TemporaryDirectory(dir=self.git_dir) as scratch:
            env["GIT_INDEX_FILE"] = os.path.join(scratch, "index")
            if index and index.exists():
                shutil.copy2(index, env["GIT_INDEX_FILE"])
            yield Staging(folder, env)

    @cached_property
    def submodules(self) -> dict[str, str]:
        """Each one's commit, as the run found it."""
        entries = (each.split("\t", 1) for each in names(self.git("ls-tree", "-r", "-d", "-z", self.base)))
        return {name: facts.split()[2] for facts, name in entries if facts.startswith(GITLINK)}

    def commit(self, tree: str, parent: str | None, message: str) -> str:
        parents = ["-p", parent] if parent else []
        return line(self.git("commit-tree", tree, *parents, "-m", message))

    def store(self, number: int, tree: str) -> str:
        """As work of that child's. Its patch is also kept as a file, which needs no repository to be read."""
        commit = self.commit(tree, self.base, f"Child {number}")
        self.git("update-ref", f"refs/rounds/{commit}", commit)
        patch = self.git("diff-tree", "--patch", "--binary", "--find-renames", self.base, commit)
        write_atomic(self.patch_file(self.run, number, commit), patch, durable=False)
        return commit

    @staticmethod
    def patch_file(run: Run, number: int, commit: str) -> Path:
        return run.folder / "changes" / f"{number}-{commit[:12]}.patch"

    @classmethod
    def patch(cls, run: Run, number: int, commit: str) -> bytes:
        file = cls.patch_file(run, number, commit)
        return file.read_bytes() if commit and file.exists() else b""

    def since(self, applied: str, commit: str, present: str) -> str:
        """For a child that has gone on after it was applied, a commit of only what it has added.

        A file that the user has since set back counts as not applied.
        """
        set_back = {*self.changed(self.base, applied)} - {*self.changed(self.base, present)}
        parent = self.without(applied, set_back)
        return self.commit(f"{commit}^{{tree}}", parent, "Since it was applied")

    def without(self, commit: str, files: Collection[str]) -> str:
        """A commit like that one, in which those files are as the run found them."""
        with self.staging(self.git_dir, None, GIT_DIR=str(self.git_dir)) as staging:
            staging.git("read-tree", commit)
            listed = names(self.git("diff-tree", "-r", "-z", "--no-renames", commit, self.base))
            entries = []
            for facts, name in zip(listed[::2], listed[1::2], strict=True):
                if name in files:
                    _, mode, _, blob, _ = facts.split()
                    entries.append(f"{mode} {blob}\t{name}")
            staging.git("update-index", "-z", "--index-info", paths=entries)
            return self.commit(line(staging.git("write-tree")), None, "Partly set back")

    def differences(self, before: str, after: str) -> list[TreeChange]:
        """Of files and links. A renamed file is one change."""
        found, words = [], iter(names(self.git("diff-tree", "-r", "-z", "--find-renames", before, after)))
        for facts in words:
            old_mode, new_mode, _, _, kind = facts.removeprefix(":").split()
            old = new = next(words)
            if kind.startswith("R"):
                new = next(words)
            elif kind == "A":
                old = ""
            elif kind == "D":
                new = ""
            if GITLINK not in (old_mode, new_mode):
                found.append(TreeChange(old, new, old_mode, new_mode))
        return found

    def changed(self, before: str, after: str, *options: str) -> list[str]:
        """Paths from the top of the tree. A renamed file counts under both names."""
        if before == after:
            return []
        listed = self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", *options, before, after)
        return names(listed)

    def ignored(self) -> list[str]:
        """What the user's tree has and its commit lacks, the shallowest first."""
        found = [name for name in self._untracked("--ignored") if not is_cache(name)]
        found += self._unignored_environments()
        return sorted(found, key=lambda name: name.rstrip("/").count("/"))

    def _unignored_environments(self) -> list[str]:
        """A project may lack the rule, and `.venv/` does not match a link."""
        paths = (self.root / name for name in self._untracked())
        found = (path for path in paths if path.name == "node_modules" or (path / "pyvenv.cfg").is_file())
        return [name_in(self.root, path) for path in found]

    def _untracked(self, *options: str) -> list[str]:
        listed = git(self.root, "ls-files", "-z", "--others", "--exclude-standard", "--directory", *options)
        return names(listed)


def is_cache(name: str) -> bool:
    return not {*CACHES}.isdisjoint(name.split("/"))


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
    kinds = ("refs/heads", "refs/tags", "refs/remotes")
    refs = git(root, "for-each-ref", "--format=%(objectname) %(refname)", *kinds)
    config = json.dumps((theirs / "config").as_posix(), ensure_ascii=False)
    large_files = json.dumps((theirs / "lfs").as_posix(), ensure_ascii=False)
    included = os.fsencode(f"[include]\npath = {config}\n[lfs]\nstorage = {large_files}\n")
    copied = {name: (theirs / name).read_bytes() for name in _COPIED if (theirs / name).is_file()}
    files = copied | {
        "objects/info/alternates": os.fsencode(theirs / "objects") + b"\n",
        "packed-refs": refs,
        "config": included + (own / "config").read_bytes(),
        "info/exclude": "\n".join([*CACHES, ""]).encode() + copied.get("info/exclude", b""),
    }
    for name, content in files.items():
        (own / name).parent.mkdir(exist_ok=True)
        (own / name).write_bytes(content)
    _lend_filters(root, own)


def _lend_filters(root: Path, own: Path) -> None:
    """A filter such as git-crypt looks for its keys in the git folder, so it runs with the user's."""
    filters = git(root, "config", "-z", "--get-regexp", r"^filter\..*\.(clean|smudge|process)$", ok=(0, 1))
    for key, _, command in (each.partition("\n") for each in names(filters)):
        if command and not key.startswith("filter.lfs."):
            theirs = shlex.quote(line(git(root, "rev-parse", "--absolute-git-dir")))
            theirs = theirs if key.endswith(".process") else theirs.replace("%", "%%")
            git(own, "config", "--file", "config", key, f"export GIT_DIR={theirs}; {command}")

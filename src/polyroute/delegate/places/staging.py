"""Turns a folder into a git tree that holds all of it, through a copy of its index."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from polyroute.delegate.tree.git import git, line, names
from polyroute.delegate.tree.scan import is_within
from polyroute.delegate.tree.versions import is_file_or_link

GITLINK = "160000"


class Staging:
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        """`env` names the index, which is changed."""
        self._folder, self._env = folder, env

    def git(self, *arguments: str, paths: Iterable[str] = (), ok: tuple[int, ...] = (0,)) -> bytes:
        stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
        whole = ("-c", "core.sparseCheckout=false")
        return git(self._folder, *whole, *arguments, stdin=stdin, ok=ok, **self._env)

    def tree(
        self, forced: Collection[str], submodules: Mapping[str, str] | None = None, lent: Collection[str] = ()
    ) -> str:
        """Ignored files are left out, but for the `forced` ones. What is `lent` always is.

        A repository within the folder counts as plain files, unless it is one of the `submodules`, which
        then point at the commits given. By default they are those that the index has, as they are now.
        """
        entries = [each.split("\t", 1) for each in names(self.git("ls-files", "-z", "-s", "-v"))]
        links = [name for facts, name in entries if facts.split()[1] == GITLINK]
        self._look_at([name for facts, name in entries if facts[0].islower() or facts[0] == "S"])
        if submodules is None:
            self._open_up([])
            apart, unread = {*links, *lent, ".git"}, [f":(exclude,literal){name}" for name in lent]
        else:
            self._open_up([name for name in links if name not in submodules])
            apart, unread = {*submodules, *lent, ".git"}, []
        # 1: it passed over something; see `left_out`.
        self.git("add", "--all", "--ignore-errors", "--", *unread, ok=(0, 1))
        present = (name for name in forced if is_file_or_link(self._folder / name))
        if files := [name for name in present if not is_within(name, apart)]:
            self.git("update-index", "--add", "--replace", "-z", "--stdin", paths=files)
        if lent and (staged := [name for name in names(self.git("ls-files", "-z")) if is_within(name, lent)]):
            self.git("update-index", "--force-remove", "-z", "--stdin", paths=staged)
        if submodules:
            self._enter(f"{GITLINK} {commit}\t{name}" for name, commit in submodules.items())
        return line(self.git("write-tree"))

    def left_out(self) -> list[str]:
        """What git could not add, such as a file that cannot be read."""
        return names(self.git("ls-files", "-z", "--others", "--modified", "--exclude-standard"))

    def _look_at(self, overlooked: list[str]) -> None:
        """Those that git was told not to look at. A sparse checkout's absent files stay as they are."""
        if present := [name for name in overlooked if os.path.lexists(self._folder / name)]:
            for option in ("--no-assume-unchanged", "--no-skip-worktree"):
                self.git("update-index", option, "-z", "--stdin", paths=present)

    def _open_up(self, inner: list[str]) -> None:
        """git goes into another repository's folder once the index has any file there."""
        seen: set[str] = set()
        while True:
            untracked = names(self.git("ls-files", "-z", "--others", "--exclude-standard"))
            repositories = [name[:-1] for name in untracked if name.endswith("/")]
            inner = [name for name in (*inner, *repositories) if name not in seen]
            if not inner:
                return
            seen.update(inner)
            nothing = line(self.git("hash-object", "-w", "--stdin"))
            self._enter(f"100644 {nothing}\t{name}/.polyroute-absent" for name in inner)

    def _enter(self, entries: Iterable[str]) -> None:
        self.git("update-index", "-z", "--index-info", paths=entries)

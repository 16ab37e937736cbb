"""A quick look at a folder: a stamp for each file, and which of them git could give back."""

import contextlib
import io
import os
import re
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import filterfalse

from msgspec import Struct, field

from polyroute.delegate.tree.git import CACHES, GitFailure, git
from polyroute.delegate.tree.versions import FileCopies, Version, is_direct

MOST_ENTRIES = 50_000
"""Outside git. A larger folder is not looked at."""
Stamp = tuple[int, int, int, int]
"""The mode, the size, and the times of the last write and change."""

_PASSED_OVER = {".git", *CACHES}
ENVIRONMENTS = {"node_modules", ".venv", "venv"}
_STATUS = ("status", "--porcelain=v2", "--branch", "-z", "-uall", "--ignored=matching", "--no-renames")
# What any other filter makes of a file may have lost a part of it, as a notebook loses its outputs.
_UNFILTERED = (":(attr:!filter !ident !working-tree-encoding)", ":(attr:filter=lfs)")


class Scan(Struct):
    stamps: dict[str, Stamp] = field(default_factory=dict)
    heads: dict[str, str] = field(default_factory=dict)
    """Each repository's commit, by its top folder."""
    not_in_git: set[str] = field(default_factory=set)
    """The paths whose contents that commit cannot give back."""
    uncommitted: dict[str, str] = field(default_factory=dict)
    """See `Edit.committed`."""
    ignored: set[str] = field(default_factory=set)
    """The files that git ignores, and the folders that are not looked into."""
    too_large: set[str] = field(default_factory=set)
    began_ns: int = field(default_factory=time.time_ns)

    def add(self, paths: Iterable[str]) -> None:
        """Also these, wherever they are."""
        added = _stamps((path for path in paths if path not in self.stamps and is_direct(path)), [])
        self.stamps |= added
        self.not_in_git |= added.keys()


def scan(roots: Iterable[str], left_out: Collection[str]) -> Scan:
    found = Scan()
    with ThreadPoolExecutor(1) as pool:
        for root in roots:
            _scan(root, left_out, found, pool)
    return found


def _scan(root: str, left_out: Collection[str], found: Scan, pool: ThreadPoolExecutor) -> None:
    """The walk starts while git is at work, and drops the ignored folders once git has named them."""
    status = pool.submit(_ask_status, root, found) if _has_git(root) else None
    plain_files = pool.submit(_ask_plain_files, root) if status else None
    listings: dict[str, dict[str, Stamp]] = {}
    inner, folders, count = [], [root], 0
    while folders:
        folder = folders.pop()
        may_be_in_git = status and (not status.done() or root in found.heads)
        if folder in left_out or (found.ignored and is_within(folder, found.ignored, root)):
            continue
        if folder != root and _has_git(folder):
            inner.append(folder)
        elif folder != root and not may_be_in_git and os.path.basename(folder) in ENVIRONMENTS:
            found.ignored.add(folder)
        else:
            listings[folder] = _listing(folder, folders)
            count += len(listings[folder])
        if count > MOST_ENTRIES and not may_be_in_git:
            found.too_large.add(root)
            return
    is_in_git = status and status.result()
    plain = plain_files.result() if is_in_git and plain_files else set()
    for folder, listing in listings.items():
        if not (found.ignored and is_within(folder, found.ignored, root)):
            found.stamps |= listing
            found.not_in_git.update(filterfalse(plain.__contains__, listing))
    found.not_in_git |= found.uncommitted.keys()
    for folder in inner:
        if not is_within(folder, found.ignored, root):
            _scan(folder, left_out, found, pool)


def environment_of(name: str) -> str | None:
    """The folder of packages that a relative path is, or is in."""
    parts = name.split("/")
    return next(("/".join(parts[: end + 1]) for end, part in enumerate(parts) if part in ENVIRONMENTS), None)


def is_within(path: str, folders: Collection[str], top: str = "") -> bool:
    """Whether it is one of the folders, or in one. Those above `top` are not considered."""
    while len(path) > len(top):
        if path in folders:
            return True
        path = path.rpartition("/")[0]
    return False


def _has_git(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git")


def _listing(folder: str, subfolders: list[str]) -> dict[str, Stamp]:
    try:
        names = os.listdir(folder)
    except OSError:
        return {}
    return _stamps([f"{folder}/{name}" for name in names if name not in _PASSED_OVER], subfolders)


def _stamps(paths: Iterable[str], folders: list[str]) -> dict[str, Stamp]:
    """Most of a snapshot's time is spent here."""
    stamps = {}
    for path in paths:
        try:
            status = os.lstat(path)
        except OSError:
            continue
        if stat.S_ISDIR(mode := status.st_mode):
            stamps[path] = mode, 0, 0, 0  # its times change with its entries
            folders.append(path)
        else:
            stamps[path] = mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamps


def _ask_status(root: str, found: Scan) -> bool:
    """A repository that git cannot read counts as a plain folder. Its threads would only slow the walk."""
    try:
        output = git(root, "-c", "core.preloadIndex=false", *_STATUS, "--ignore-submodules")
    except GitFailure:
        return False
    lines = os.fsdecode(output).split("\0")
    for line in lines:
        if line.startswith("! "):
            found.ignored.add(f"{root}/{line[2:].rstrip('/')}")
        elif line.startswith("? "):
            found.uncommitted.setdefault(f"{root}/{line[2:]}", "")
        elif line.startswith("1 "):
            *_, committed, _, name = line.split(" ", 8)
            found.uncommitted[f"{root}/{name}"] = committed
        elif line.startswith("u "):  # in a conflict
            found.uncommitted[f"{root}/{line.split(' ', 10)[-1]}"] = ""
    found.heads[root] = lines[0].removeprefix("# branch.oid ")
    return True


def _ask_plain_files(root: str) -> set[str]:
    """The tracked ones, but for those whose changes git has been told to overlook."""
    try:
        lines = os.fsdecode(git(root, "ls-files", "-z", "-v", "--", *_UNFILTERED)).split("\0")
    except GitFailure:
        return set()
    return {f"{root}/{line[2:]}" for line in lines if line.startswith("H ")}


def from_git(paths: Collection[str], found: Scan, copies: FileCopies) -> Iterator[tuple[str, Version]]:
    """Copy what those files held at the scan. One that git cannot give back at its size is left out."""
    left = {path for path in paths if path in found.stamps and not stat.S_ISDIR(found.stamps[path][0])}
    left -= found.not_in_git
    for root in sorted(found.heads, key=len, reverse=True):
        own = sorted(path for path in left if path.startswith(f"{root}/"))
        left.difference_update(own)
        with contextlib.suppress(GitFailure, FileNotFoundError):  # the child may have removed the repository
            for path, name, stored in _stored(root, found.heads[root], own):
                mode, size, *_ = found.stamps[path]
                mode = stat.S_IFLNK if stat.S_ISLNK(mode) else mode
                for contents in _forms(root, name, stored):
                    if len(contents) == size:
                        yield path, Version(mode, copies.add(io.BytesIO(contents)))
                        break


def _stored(root: str, commit: str, paths: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
    """Each path that the commit has, with git's name for it there and its contents."""
    named = [(path, f"{commit}:{path.removeprefix(f'{root}/')}") for path in paths if "\n" not in path]
    for start in range(0, len(named), 200):  # so that not all are in memory at once
        some = named[start : start + 200]
        asked = os.fsencode("".join(f"{name}\n" for _, name in some))
        output = io.BytesIO(git(root, "cat-file", "--batch", stdin=asked))
        for path, name in some:
            if header := re.fullmatch(rb"\w+ \w+ (\d+)\n", output.readline()):
                yield path, name, output.read(int(header[1]) + 1)[:-1]


def _forms(root: str, name: str, stored: bytes) -> Iterator[bytes]:
    """git takes each of these for the stored file."""
    yield stored
    yield stored.replace(b"\n", b"\r\n")
    yield git(root, "cat-file", "--filters", name, ok=(0, 128))

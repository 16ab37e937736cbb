"""Gives a worktree what the user's tree has beside its files in git, so that the project runs there.

A Python environment is a new, thin one over the user's, so that an installer leaves theirs alone.
One outside their tree is redirected by `PYTHONPATH` alone, so a check must not replace that variable.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from polyroute.delegate.tree.git import git, line, names
from polyroute.delegate.tree.scan import ENVIRONMENTS, is_within
from polyroute.delegate.tree.versions import name_in
from polyroute.formats.files import MB, read_text
from polyroute.formats.resources import packaged
from polyroute.formats.text import one_line

INCLUDE_FILE = ".worktreeinclude"
AS_LENT = "refs/lent"
"""In a filled submodule, the tree of its files."""
_LARGEST_BUILT = 100 * MB
_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")
# The first line of a Python script, or the three that pip writes where a path is too long for one.
_SHEBANG = re.compile(rb"\A#!(?:.*python.*\n|/bin/sh\n'''exec'.*\n' '''\n)")


class Loans:
    """What the user's tree has to lend. All names are from its top."""

    def __init__(self, root: Path, ignored: Sequence[str]) -> None:
        self._root, self.ignored = root, dict.fromkeys(name.rstrip("/") for name in ignored)
        self.warnings: list[str] = []
        self.environments = [
            name
            for name in self.ignored
            if (root / name / "pyvenv.cfg").is_file()
            or (Path(name).name in ENVIRONMENTS and (root / name).is_dir())
        ]
        rest = dict.fromkeys(name for name in self.ignored if not is_within(name, self.environments))
        copied = sorted([*self._included(rest), *filter(self._was_built, rest)])  # a folder before its files
        self._copied = dict.fromkeys(name for name in copied if not is_within(name, self.environments))
        self._link_trees = [each for name in rest for each in (root / name).glob("__editable__.*")]
        self.lacking = dict.fromkeys(name for name in rest if not is_within(name, self._copied))

    def _was_built(self, name: str) -> bool:
        """An install leaves files in a Python package: `_version.py`, compiled modules, translations."""
        path, folders = self._root / name, Path(name).parents[:-1]
        is_plain = path.is_file() and path.name[0] != "." and path.stat().st_size <= _LARGEST_BUILT
        return is_plain and any((self._root / folder / "__init__.py").exists() for folder in folders)

    def _included(self, ignored: Collection[str]) -> Iterator[str]:
        """As in Hermes, a line is a path. It may also be a pattern."""
        file = self._root / INCLUDE_FILE
        if not file.is_file():
            return
        for entry in map(str.strip, read_text(file).splitlines()):
            if entry.startswith(("#", "!")):
                continue
            try:
                named = self._named_by(entry)
            except (OSError, ValueError, RuntimeError) as error:
                why = one_line(str(error))
                self.warnings.append(f"{INCLUDE_FILE}: {one_line(entry, 80)} is not copied: {why}")
                continue
            for name in named:
                if is_within(name, ignored):
                    yield name
                else:
                    yield from (each for each in ignored if is_within(each, [name]))

    def _named_by(self, entry: str) -> list[str]:
        root, pattern = self._root, os.path.normpath(entry.replace("\\", "/").lstrip("/"))
        if pattern == ".":
            return []
        paths = [root / pattern] if (root / pattern).exists() else list(root.glob(pattern))
        if pattern.startswith("..") or not all(path.resolve().is_relative_to(root) for path in paths):
            raise ValueError("it leads out of the repository")
        return [path.relative_to(root).as_posix() for path in paths]

    def lacks(self, name: str) -> bool:
        return is_within(name, self.lacking) and not is_within(name, [*self.environments, *self._copied])

    def lend(self, tree: Path, holder: Path) -> list[str]:
        """Gives the names of what it has put there. `holder` gets what the child may not change."""
        root, lent = self._root, list[str]()
        folders = [str(root / name) for name in self.ignored if (root / name).is_dir()]
        call = f"\nredirect({str(root)!a}, {str(tree)!a}, {folders!a})\n"
        hook = packaged("delegate", "places", "redirect.py").read_text("utf-8") + call
        (holder / "python").mkdir()
        (holder / "python" / "sitecustomize.py").write_text(hook, "utf-8")
        trees = [each.relative_to(root).as_posix() for each in self._link_trees]
        for name in (*self.environments, *self._copied, *trees):
            source, target = root / name, tree / name
            if os.path.lexists(target) or not target.parent.resolve().is_relative_to(tree):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if (source / "pyvenv.cfg").is_file():
                _layer_over(source, target, hook)
                lent.append(name)
            elif name in self._copied:
                lent += (name_in(tree, path) for path in _copied(source, target))
            else:
                self._mirror(source, target, tree, is_deep=name in trees)
                lent.append(name)
        return lent

    def _mirror(self, source: Path, target: Path, tree: Path, *, is_deep: bool = False) -> None:
        """A folder of links. One that led into the user's tree, as to a workspace, leads into `tree`.

        A third party's package stays where it is, and so still finds the user's workspaces.
        """
        target.mkdir()
        for entry in (each for each in source.iterdir() if each.name not in _NODE_CACHES):
            real = Path(os.path.realpath(entry))
            if real != source.resolve() / entry.name:
                step = Path(os.path.normpath(source / os.readlink(entry)))
                inner = step if step.is_relative_to(self._root) else real
                name = name_in(self._root, inner)
                _link(target / entry.name, tree / name if name and not self.lacks(name) else real, real)
            elif entry.is_dir() and (is_deep or entry.name == ".bin" or entry.name.startswith("@")):
                self._mirror(entry, target / entry.name, tree, is_deep=is_deep)
            elif entry.is_dir():
                _link(target / entry.name, entry, entry)
            else:
                shutil.copy2(entry, target)

    def variables(self, usual: dict[str, str], tree: Path, holder: Path) -> dict[str, str]:
        """The `usual` ones of a check, as they must be in the worktree."""

        def twin(folder: str) -> str:
            name = name_in(self._root, Path(os.path.realpath(folder)))
            return str(tree / name) if os.path.isabs(folder) and name and (tree / name).exists() else folder

        env = usual | {"PATH": os.pathsep.join(map(twin, usual["PATH"].split(os.pathsep)))}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(holder / "python"), usual.get("PYTHONPATH")]))
        for name in {"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"} & os.environ.keys():
            env[name] = twin(os.environ[name])
        if "UV_PROJECT_ENVIRONMENT" in env or any(Path(name).name == ".venv" for name in self.environments):
            env["UV_NO_SYNC"] = "1"  # or `uv run` would install everything into the thin environment
        return env


def _copied(source: Path, target: Path) -> Iterator[Path]:
    """File by file, since a child may put its own beside them. A socket or a pipe is passed over."""
    if source.is_file():
        yield Path(shutil.copy2(source, target))
    elif source.is_symlink():
        _link(target, Path(os.path.realpath(source)), source)
        yield target
    elif source.is_dir():
        target.mkdir()
        for entry in source.iterdir():
            yield from _copied(entry, target / entry.name)


def _link(link: Path, target: Path, like: Path) -> None:
    """Windows lets anyone link a folder, but not a file."""
    if sys.platform != "win32":
        link.symlink_to(target)
    elif like.is_dir():
        import _winapi

        _winapi.CreateJunction(str(target if target.exists() else like), str(link))
    else:
        shutil.copy2(like, link)


def _layer_over(source: Path, target: Path, hook: str) -> None:
    """A virtual environment that has no package of its own, and sees those of `source`."""
    target.mkdir()
    for entry in source.iterdir():
        if entry.name in ("bin", "Scripts"):
            (target / entry.name).mkdir()
            for program in entry.iterdir():
                _lend_program(program, target / entry.name / program.name)
        elif entry.is_file():
            shutil.copy2(entry, target)
        elif entry.name.lower() not in ("lib", "lib64", "include"):
            shutil.copytree(
                entry,
                target / entry.name,
                copy_function=lambda old, new: _link(Path(new), Path(old), Path(old)),
            )
    for packages in {*source.glob("lib*/*/site-packages"), *source.glob("Lib/site-packages")}:
        (own := target / packages.relative_to(source)).mkdir(parents=True, exist_ok=True)
        (own / "_polyroute_redirect.py").write_text(hook, "utf-8")
        start = f"import site; site.addsitedir({str(packages.resolve())!a}); import _polyroute_redirect\n"
        (own / "_polyroute.pth").write_text(start, "ascii")


def _lend_program(program: Path, target: Path) -> None:
    is_text = program.is_file() and not program.is_symlink() and program.stat().st_size < MB
    text = program.read_bytes() if is_text else b""
    if _SHEBANG.match(text):
        python = os.fsencode(shlex.quote(str(target.with_name("python"))))
        text = b"#!/bin/sh\n'''exec' " + python + b' "$0" "$@"\n' + b"' '''\n" + _SHEBANG.sub(b"", text)
    elif text and program.name.lower().startswith("activate"):
        text = text.replace(os.fsencode(program.parents[1]), os.fsencode(target.parents[1]))
    else:
        _link(target, program.resolve(), program)
        return
    target.write_bytes(text)
    shutil.copymode(program, target)


def fill_submodule(source: Path, target: Path) -> None:
    """With the files of the user's own, as they are now, and a repository that borrows its history."""
    if not (source / ".git").exists() or not target.is_dir() or target.is_symlink():
        return
    git(source, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", target)
    git(target, "config", "--remove-section", "remote.origin", ok=(0, 128))
    for name in names(git(source, "ls-files", "-z", "--cached", "--others", "--exclude-standard")):
        if (source / name).is_dir() and not (source / name).is_symlink():
            (target / name).mkdir(parents=True, exist_ok=True)
            fill_submodule(source / name, target / name)
        elif os.path.lexists(source / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / name, target / name, follow_symlinks=False)
    git(target, "add", "--all", "--force")
    git(target, "update-ref", AS_LENT, line(git(target, "write-tree")))

"""Finds the shipped bundles, and the skills in a runtime's folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

from importlib_resources.abc import Traversable

from polyroute.errors import PolyrouteError, suggest
from polyroute.formats.files import read_text
from polyroute.formats.resources import packaged
from polyroute.skills import frontmatter

# The folders that Hermes passes over. Other dot-folders are scanned.
_UNSEEN = {".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "__pycache__"}
_SUPPORT = {"references", "scripts", "templates", "assets"}


def bundles() -> dict[str, Traversable]:
    root = packaged("_bundles")
    if not root.is_dir():
        raise PolyrouteError(
            "this editable install has no skill bundles: src/polyroute/_bundles is not a symlink",
            hint="Clone again with `git -c core.symlinks=true clone`, or install without `-e`.",
        )
    folders = sorted(root.iterdir(), key=lambda entry: entry.name)
    return {folder.name: folder for folder in folders if folder.joinpath("SKILL.md").is_file()}


def bundle(name: str) -> frontmatter.Markdown:
    shipped = bundles()
    if name not in shipped:
        raise PolyrouteError(f"unknown skill '{name}'", hint=suggest(name, shipped))
    file = shipped[name].joinpath("SKILL.md")
    return frontmatter.parse(file.read_text("utf-8"), str(file))


def contents(folder: Traversable, prefix: str = "") -> dict[str, bytes]:
    """A packaged folder's files by relative path, without what Python or a desktop left there."""
    found = {}
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name == "__pycache__" or entry.name.startswith(".") or entry.name.endswith(".pyc"):
            continue
        if entry.is_dir():
            found.update(contents(entry, f"{prefix}{entry.name}/"))
        else:
            found[prefix + entry.name] = entry.read_bytes()
    return found


def skill_files(*roots: Path) -> Iterator[Path]:
    """Every SKILL.md under the roots. A folder that is reached in several ways counts once."""
    seen = set()
    for folder, children, names in chain.from_iterable(os.walk(root, followlinks=True) for root in roots):
        real = os.path.realpath(folder)
        if real in seen:
            children.clear()
            continue
        seen.add(real)
        skipped = _UNSEEN | _SUPPORT if "SKILL.md" in names else _UNSEEN
        children[:] = sorted(set(children) - skipped)
        if "SKILL.md" in names:
            yield Path(folder, "SKILL.md")


def namesakes(roots: Iterable[Path], names: Collection[str]) -> dict[str, list[Path]]:
    """The folders under `roots` that answer to each name, by frontmatter or by folder name."""
    found: dict[str, list[Path]] = {name: [] for name in names}
    for file in skill_files(*roots):
        for name in {file.parent.name, _declared_name(file, names)} & set(names):
            found[name].append(file.parent)
    return found


def _declared_name(file: Path, names: Collection[str]) -> str:
    try:
        text = read_text(file)
        if any(name in text for name in names):  # spares parsing a home's hundreds of other skills
            return str(frontmatter.parse(text, str(file)).header.data.get("name"))
    except PolyrouteError:
        pass  # a runtime lists such a skill under its folder's name, which the caller checks
    return ""

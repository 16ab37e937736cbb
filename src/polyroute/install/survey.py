"""Reads a home, and works out what setup or uninstall would do there. Writes nothing."""

import codecs
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from polyroute import __version__
from polyroute.formats.files import decode, read_bytes
from polyroute.formats.resources import packaged
from polyroute.install import entries, manifest, plan
from polyroute.install.manifest import Manifest, digest
from polyroute.install.plan import Change
from polyroute.runtimes.target import NAME, Target
from polyroute.settings.config import settings_path
from polyroute.skills import locator

PLUGIN_FOLDER = f"plugins/{NAME}"


class Options(Struct, frozen=True):
    command: Sequence[str]
    force: bool = False
    prune: bool = False
    plugin: bool = True
    shared_roots: Sequence[Path] = ()
    """Skill folders that the same command fills for other runtimes."""


class ConfigChange(Struct, frozen=True):
    before: bytes | None
    after: bytes | None
    diff: list[str]
    back_up: bool


class SetupPlan(Struct, frozen=True):
    target: Target
    changes: Sequence[Change] = ()
    contents: dict[str, bytes] = field(default_factory=dict)
    displaced: dict[Path, Path] = field(default_factory=dict)
    """Other people's skills, which --force moves to the backups; each with our folder of its name."""
    config: ConfigChange | None = None
    pending: Manifest | None = None
    """Written before anything else, so that a rerun knows what a killed setup had begun."""
    final: Manifest | None = None
    old: Manifest | None = None
    notes: Sequence[str] = ()

    @property
    def does_nothing(self) -> bool:
        acts = any(change.action not in ("keep", "unchanged") for change in self.changes)
        own = manifest.path_in(self.target.home).parent
        leftover = not self.final and own.is_dir() and not any(own.iterdir())  # of a killed uninstall
        return not (acts or leftover or self.config or self.displaced) and self.final == self.old


def for_setup(target: Target, options: Options) -> SetupPlan:
    old = manifest.load(target.home)
    last = old or Manifest()
    wanted = _Wanted(target, options, last)
    actual = _hashes(target.home, {*wanted.files, *last.files})
    changes = plan.changes(wanted.files, last.files, actual, force=options.force, prune=options.prune)
    for index, each in enumerate(changes):
        if each.path.startswith(wanted.superseded) and actual[each.path] in last.files[each.path]:
            changes[index] = Change("remove", each.path)
    files = plan.hashes_after(changes, wanted.files, last.files, done=True)
    changes = _sparing_others(changes, target)

    plugin = None
    if has_plugin(wanted.files):
        plugin = True
    elif has_plugin(last.files) and not has_plugin(files):
        plugin = False
    before = _config_bytes(target)
    record = replace(last.config, created=True) if before is None else last.config
    text = decode(before or b"", target.config)
    edit = entries.add(text, target, record, plugin=plugin, force=options.force)
    config = _config_change(before, edit, keep_empty=True)
    final = Manifest(
        version=__version__,
        command=list(options.command),
        settings=str(settings_path()),
        files=files,
        folders=sorted({*last.folders, *_missing_folders(target, wanted.files)}),
        config=edit.record,
    )
    pending = replace(final, files=plan.hashes_after(changes, wanted.files, last.files, done=False))
    return SetupPlan(
        target, changes, wanted.files, wanted.displaced, config, pending, final, old, wanted.notes
    )


def for_uninstall(target: Target) -> SetupPlan:
    old = manifest.load(target.home)
    if old is None:
        return SetupPlan(target, notes=["polyroute is not set up here"])
    changes = plan.changes({}, old.files, _hashes(target.home, old.files), force=False, prune=True)
    changes, config, notes = _sparing_others(changes, target), None, []
    if other := _also_used_by(target, target.config.name):
        notes.append(f"{target.config} stays as it is, since {other} uses it too; run setup there again")
    elif (before := _config_bytes(target)) is not None:
        edit = entries.remove(decode(before, target.config), target, old.config)
        config = _config_change(before, edit, keep_empty=not old.config.created)
        if edit.loses_something:
            notes.append("our entry held keys of yours; the backup has them")
    return SetupPlan(target, changes, config=config, old=old, notes=notes)


def has_plugin(paths: Iterable[str]) -> bool:
    return any(path.startswith(PLUGIN_FOLDER) for path in paths)


def _missing_folders(target: Target, files: Iterable[str]) -> list[str]:
    """Those that setup will make, and uninstall may then remove. The manifest's own is always ours."""
    record = manifest.path_in(target.home)
    written = [*(target.home / path for path in files), target.config, record]
    folders = {folder for path in written for folder in path.parents} - {record.parent}
    return [Path(os.path.relpath(each, target.home)).as_posix() for each in folders if not each.exists()]


def _sparing_others(changes: Sequence[Change], target: Target) -> list[Change]:
    def spared(change: Change) -> Change:
        other = change.action == "remove" and _also_used_by(target, change.path)
        return Change("keep", change.path, f"{other} uses it too") if other else change

    return list(map(spared, changes))


def _also_used_by(target: Target, name: str) -> Path | None:
    """Another home that is set up, and has that very file, by a link from either side."""
    real = (target.home / name).resolve()
    for home in (*target.other_homes, *real.parents):
        is_set_up = os.path.exists(manifest.path_in(home))
        if is_set_up and (home / name).resolve() == real and home.resolve() != target.home.resolve():
            return home.resolve()
    return None


class _Wanted:
    """The files that a home is to have, given the skills and the plugin that are there already."""

    def __init__(self, target: Target, options: Options, last: Manifest) -> None:
        self._home, self._force, self._last = target.home, options.force, last
        self.files: dict[str, bytes] = {}
        self.displaced: dict[Path, Path] = {}
        self.notes: list[str] = []
        self.superseded: tuple[str, ...] = ()
        """Our folders that another copy makes needless."""
        bundles = locator.bundles()
        # Hermes passes over an external folder that is its own `skills/`.
        roots = [root for root in target.other_skill_roots if root.resolve() != target.skills.resolve()]
        inside, outside = locator.namesakes([target.skills], bundles), locator.namesakes(roots, bundles)
        for name, bundle in bundles.items():
            folder = target.skill_folder(name)
            copies = [other for other in outside[name] if other != folder]
            copies += [root / name for root in roots if root in options.shared_roots]
            if copies:
                self.notes.append(f"{name}: not installed, because this runtime already reads {copies[0]}")
                self.superseded += (self._prefix(folder),)
            else:
                rivals = [other for other in inside[name] if other != folder]
                self._claim(folder, locator.contents(bundle), "SKILL.md", rivals)
        if target.has_plugin and options.plugin:
            plugin = locator.contents(packaged("runtimes", "hermes", "plugin"))
            self._claim(target.home / PLUGIN_FOLDER, plugin, "__init__.py", [])

    def _claim(self, folder: Path, files: dict[str, bytes], main_file: str, rivals: list[Path]) -> None:
        """`rivals` are other folders that answer to its name."""
        prefix, name, main = self._prefix(folder), folder.name, folder / main_file
        ours = any(path.startswith(prefix) and not plan.is_users(path) for path in self._last.files)
        same = main.is_file() and read_bytes(main) == files[main_file]
        taken = not ours and (folder.is_symlink() or (main.exists() and not same))
        if self._force:
            self.displaced |= dict.fromkeys(rivals, folder)
            if taken and folder.is_symlink():
                self.displaced[folder] = folder
        elif taken or (rivals and not ours):
            clash = folder if taken else rivals[0]
            self.notes.append(f"{name}: kept {clash}, which is not ours; --force backs it up and replaces it")
            return
        else:
            for rival in rivals:
                self.notes.append(f"{name}: {rival} has the same name, so neither loads; --force moves it")
        self.files |= {prefix + path: data for path, data in files.items()}

    def _prefix(self, folder: Path) -> str:
        return f"{folder.relative_to(self._home).as_posix()}/"


def _hashes(home: Path, paths: Iterable[str]) -> dict[str, str | None]:
    return {path: digest(read_bytes(home / path)) if (home / path).exists() else None for path in paths}


def _config_bytes(target: Target) -> bytes | None:
    return read_bytes(target.config) if target.config.exists() else None


def _config_change(
    before: bytes | None, edit: entries.ConfigEdit, *, keep_empty: bool
) -> ConfigChange | None:
    mark = codecs.BOM_UTF8 if (before or b"").startswith(codecs.BOM_UTF8) else b""
    after = mark + edit.text.encode() if keep_empty or edit.text.strip("{} \r\n") else None
    if after == before:
        return None
    return ConfigChange(before, after, edit.diff, edit.loses_something)

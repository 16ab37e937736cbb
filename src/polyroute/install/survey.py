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
    diff: Sequence[str]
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
    wanted, displaced, notes, superseded = _wanted(target, options, last)
    actual = _hashes(target.home, {*wanted, *last.files})
    changes = plan.changes(wanted, last.files, actual, force=options.force, prune=options.prune)
    changes = [
        Change("remove", each.path)
        if each.path.startswith(superseded) and actual[each.path] in last.files[each.path]
        else each
        for each in changes
    ]
    files = plan.hashes_after(changes, wanted, last.files, done=True)
    changes = _sparing_others(changes, target)

    def has_plugin(paths: Iterable[str]) -> bool:
        return any(path.startswith(PLUGIN_FOLDER) for path in paths)

    plugin = (
        True if has_plugin(wanted) else False if has_plugin(last.files) and not has_plugin(files) else None
    )
    before = _config_bytes(target)
    record = replace(last.config, created=True) if before is None else last.config
    edit = entries.add(
        decode(before or b"", target.config), target, record, plugin=plugin, force=options.force
    )
    config = _config_change(target, before, edit, keep_empty=True)
    written = [*(target.home / path for path in wanted), target.config, manifest.path_in(target.home)]
    missing = {folder for path in written for folder in path.parents if not folder.exists()}
    missing.discard(manifest.path_in(target.home).parent)  # always ours
    final = Manifest(
        version=__version__,
        command=list(options.command),
        settings=str(settings_path()),
        files=files,
        folders=sorted(
            {*last.folders, *(Path(os.path.relpath(each, target.home)).as_posix() for each in missing)}
        ),
        config=edit.record,
    )
    pending = replace(final, files=plan.hashes_after(changes, wanted, last.files, done=False))
    return SetupPlan(target, changes, wanted, displaced, config, pending, final, old, notes)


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
        config = _config_change(target, before, edit, keep_empty=not old.config.created)
        notes += ["our entry held keys of yours; the backup has them"] if edit.loses_something else []
    return SetupPlan(target, changes, config=config, old=old, notes=notes)


def _sparing_others(changes: Sequence[Change], target: Target) -> list[Change]:
    def spared(change: Change) -> Change:
        other = change.action == "remove" and _also_used_by(target, change.path)
        return Change("keep", change.path, f"{other} uses it too") if other else change

    return list(map(spared, changes))


def _also_used_by(target: Target, name: str) -> Path | None:
    """Another home that is set up, and has that very file, by a link from either side."""
    real = (target.home / name).resolve()
    homes = {each.resolve() for each in (*target.other_homes, *real.parents)} - {target.home.resolve()}
    sharing = (each for each in homes if (each / name).resolve() == real)
    return next((each for each in sharing if manifest.path_in(each).exists()), None)


def _wanted(
    target: Target, options: Options, last: Manifest
) -> tuple[dict[str, bytes], dict[Path, Path], list[str], tuple[str, ...]]:
    """The files to have, skills to move away, notes, and our folders that another copy makes needless."""
    bundles = locator.bundles()
    folders = {target.skill_folder(name): locator.contents(bundle) for name, bundle in bundles.items()}
    if target.has_plugin and options.plugin:
        folders[target.home / PLUGIN_FOLDER] = locator.contents(packaged("runtimes", "hermes", "plugin"))
    found = [locator.namesakes(root, list(bundles)) for root in (target.skills, *target.other_skill_roots)]
    shared = [root for root in target.other_skill_roots if root in options.shared_roots]
    wanted: dict[str, bytes] = {}
    displaced: dict[Path, Path] = {}
    notes, superseded = [], []
    for folder, files in folders.items():
        prefix = f"{folder.relative_to(target.home).as_posix()}/"
        inside = [other for other in found[0].get(folder.name, ()) if other != folder]
        outside = [other for each in found[1:] for other in each.get(folder.name, ()) if other != folder]
        outside += [root / folder.name for root in shared]
        ours = any(path.startswith(prefix) and not plan.is_users(path) for path in last.files)
        marker = "SKILL.md" if "SKILL.md" in files else "__init__.py"
        same = (folder / marker).is_file() and read_bytes(folder / marker) == files[marker]
        taken = not ours and (folder.is_symlink() or ((folder / marker).exists() and not same))
        if outside:
            notes.append(f"{folder.name}: not installed, because this runtime already reads {outside[0]}")
            superseded.append(prefix)
        elif (taken or (inside and not ours)) and not options.force:
            clash = folder if taken else inside[0]
            notes.append(
                f"{folder.name}: kept {clash}, which is not ours; --force backs it up and replaces it"
            )
        else:
            wanted |= {prefix + name: data for name, data in files.items()}
            if options.force:
                displaced |= dict.fromkeys(
                    [*inside, *([folder] if taken and folder.is_symlink() else [])], folder
                )
            else:
                notes += [
                    f"{folder.name}: {other} has the same name, so neither loads; --force moves it"
                    for other in inside
                ]
    return wanted, displaced, notes, tuple(superseded)


def _hashes(home: Path, paths: Iterable[str]) -> dict[str, str | None]:
    return {path: digest(read_bytes(home / path)) if (home / path).exists() else None for path in paths}


def _config_bytes(target: Target) -> bytes | None:
    return read_bytes(target.config) if target.config.exists() else None


def _config_change(
    target: Target, before: bytes | None, edit: entries.ConfigEdit, *, keep_empty: bool
) -> ConfigChange | None:
    mark = codecs.BOM_UTF8 if (before or b"").startswith(codecs.BOM_UTF8) else b""
    after = mark + edit.text.encode() if keep_empty or edit.text.strip("{} \r\n") else None
    if after == before:
        return None
    return ConfigChange(before, after, edit.diff, edit.loses_something)

"""Carries out a plan. Each write is atomic, and a rerun finishes whatever a killed one began."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from polyroute.errors import PolyrouteError
from polyroute.formats.files import write_atomic
from polyroute.install import manifest
from polyroute.install.plan import is_users
from polyroute.install.survey import PLUGIN_FOLDER, SetupPlan
from polyroute.runtimes.target import Target

_LOCK_SECONDS = 60
_TRIES = 3
_STAGING = f"{manifest.FOLDER}/staging.tmp"  # never under skills/, where Hermes would list it


class _ConfigChanged(Exception):
    pass


def check_writable(plan: SetupPlan) -> None:
    """A config in a read-only store, as Nix keeps them, is refused before anything is written."""
    real = Path(os.path.realpath(plan.target.config))
    if plan.config and real.exists() and not (os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)):
        raise PolyrouteError(
            f"{real}: read-only",
            hint="Nothing was changed. Make it writable, or copy the entries from --dry-run.",
        )


def apply(target: Target, plan_for: Callable[[Target], SetupPlan]) -> tuple[SetupPlan, Path | None]:
    """Plans anew under a lock, and once more if another program changes the config meanwhile.

    Gives the first of those plans, which has all that was done, and the folder of any backups.
    """
    from filelock import FileLock, Timeout

    home_hash = manifest.digest(os.fsencode(target.home.resolve()))[:16]
    # Outside the home, where uninstall would have to leave it behind.
    lock = Path(tempfile.gettempdir(), f"polyroute-{home_hash}.lock")
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    backups = target.home / manifest.FOLDER / "backups" / stamp
    try:
        with FileLock(lock, timeout=_LOCK_SECONDS):
            plans = []
            for _ in range(_TRIES):
                plans.append(plan_for(target))
                with contextlib.suppress(_ConfigChanged):
                    _carry_out(plans[-1], backups)
                    return plans[0], backups if backups.exists() else None
    except Timeout:
        raise PolyrouteError(
            f"another setup holds {lock}", hint="Wait for it to end, then run it again."
        ) from None
    except OSError as error:
        raise PolyrouteError(
            f"{error.filename or target.home}: cannot be written ({error.strerror})",
            hint="No file is half written. Free some space or mend the permissions, then run it again.",
            exit_code=1,
        ) from None
    raise PolyrouteError(
        f"{target.config}: another program keeps changing it",
        hint="Close that program, then run it again.",
        exit_code=1,
    )


def _carry_out(plan: SetupPlan, backups: Path) -> None:
    if plan.does_nothing:
        return
    home = plan.target.home
    record, staging = manifest.path_in(home), home / _STAGING
    record.parent.mkdir(parents=True, exist_ok=True)
    if plan.pending:
        write_atomic(record, plan.pending.encode(), mode=0o600, staging=staging)
    else:
        _write_config(plan, backups, staging)  # first, so that it never names what is gone
    for theirs, ours in plan.displaced.items():
        _displace(theirs, ours, backups / theirs.relative_to(home))
    for change in plan.changes:
        path = home / change.path
        if change.action == "replace" and path.exists():
            _back_up(path, backups / change.path, staging)
        # An "unchanged" file can be missing by now, if it stood in a folder that was displaced.
        is_missing = change.action in ("create", "unchanged") and not path.exists()
        if change.action == "remove":
            path.unlink(missing_ok=True)
        elif is_missing or change.action in ("update", "replace"):
            mode = 0o777 if "/scripts/" in change.path else 0o666
            write_atomic(path, plan.contents[change.path], mode=mode, staging=staging)
    if plan.final:
        _write_config(plan, backups, staging)
        if plan.final != plan.pending:
            write_atomic(record, plan.final.encode(), mode=0o600, staging=staging)
    _tidy(plan)


def _write_config(plan: SetupPlan, backups: Path, staging: Path) -> None:
    if not plan.config:
        return
    path, before = plan.target.config, plan.config.before

    def check_unchanged() -> None:
        if (path.read_bytes() if path.exists() else None) != before:
            raise _ConfigChanged

    check_unchanged()
    if plan.config.back_up:
        _back_up(path, backups / path.name, staging)
    if plan.config.after is None:
        Path(os.path.realpath(path)).unlink()
    else:
        write_atomic(path, plan.config.after, mode=0o600, staging=staging, last_check=check_unchanged)


def _back_up(path: Path, copy: Path, staging: Path) -> None:
    write_atomic(copy, path.read_bytes(), mode=0o600, staging=staging)


def _displace(theirs: Path, ours: Path, backup: Path) -> None:
    """Move a namesake out of `skills/`. A polybrain config.yaml in it goes on as the user's."""
    settings, carried = theirs / "config.yaml", ours / "config.yaml"
    kept = settings.read_bytes() if is_users(carried.as_posix()) and settings.is_file() else None
    backup.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(theirs, backup)
    if kept is not None and not carried.exists():
        write_atomic(carried, kept)


def _tidy(plan: SetupPlan) -> None:
    """Remove the folders that setup made and that are empty now; after an uninstall, the manifest too."""
    home = plan.target.home
    if plan.final and not any(change.action == "remove" for change in plan.changes):
        return
    if not (home / PLUGIN_FOLDER / "__init__.py").exists():
        shutil.rmtree(home / PLUGIN_FOLDER / "__pycache__", ignore_errors=True)
    made = [*(plan.old.folders if plan.old else []), manifest.FOLDER]
    folders = sorted((Path(os.path.normpath(home / each)) for each in made), reverse=True)
    _remove_empty(folders)  # while the manifest still names them, in case this is killed
    if not plan.final:
        (home / _STAGING).unlink(missing_ok=True)
        manifest.path_in(home).unlink(missing_ok=True)
        _remove_empty(folders)


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()

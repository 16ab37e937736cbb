"""`setup` and `uninstall` over several runtimes: every home is planned before any is touched."""

import contextlib
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.install import manifest, survey
from polyroute.install.apply import apply, check_writable
from polyroute.install.plan import Change
from polyroute.install.survey import Options, SetupPlan
from polyroute.runtimes import RUNTIMES
from polyroute.runtimes.target import NAME, Target


class RuntimeReport(Struct, frozen=True, kw_only=True):
    runtime: str
    home: str
    changed: bool
    files: list[Change]
    config: str
    diff: list[str]
    notes: list[str]
    backups: str | None
    next: list[str]


class SetupReport(Struct, frozen=True):
    dry_run: bool
    runtimes: list[RuntimeReport]
    warnings: list[str]


def own_command() -> list[str]:
    """How to start this polyroute from anywhere. A link is kept: it may outlive its target."""
    started = Path(sys.argv[0])
    names = [started] if started.stem == NAME else []
    for path in (*names, Path(sysconfig.get_path("scripts"), NAME)):
        if found := shutil.which(str(path.absolute())):
            return [os.path.normpath(found)]
    return [sys.executable, "-P", "-m", NAME]


def targets(names: Collection[str]) -> list[Target]:
    return [RUNTIMES[name].target.target(own_command()) for name in RUNTIMES if name in names]


def set_up_targets() -> list[Target]:
    return [target for target in targets(RUNTIMES) if manifest.path_in(target.home).exists()]


def setup(names: Sequence[str], *, dry_run: bool, force: bool, prune: bool, plugin: bool) -> SetupReport:
    chosen = targets(names)
    if not names:
        chosen = [each for each in targets(RUNTIMES) if each.home.exists() or shutil.which(each.runtime)]
    if not chosen:
        raise PolyrouteError(
            "no runtime was found on this machine", hint=f"Name one: --runtime {'|'.join(RUNTIMES)}."
        )
    options = Options(own_command(), force, prune, plugin, [target.skills for target in chosen])
    result = _carry_out(chosen, lambda target: survey.for_setup(target, options), dry_run)
    if any(part.startswith("archive-v") or part == ".cache" for part in Path(sys.prefix).parts):
        result.warnings.append(
            f"polyroute runs from a throwaway cache ({sys.prefix}), and the install breaks when that is "
            "cleaned. Install it for good (scripts/install.sh, `uv tool install`), then run setup again."
        )
    return result


def uninstall(names: Sequence[str], *, dry_run: bool) -> SetupReport:
    return _carry_out(targets(names) or set_up_targets(), survey.for_uninstall, dry_run)


def _carry_out(chosen: list[Target], plan_for: Callable[[Target], SetupPlan], dry_run: bool) -> SetupReport:
    plans = [plan_for(target) for target in chosen]
    if not dry_run:
        for plan in plans:
            check_writable(plan)
    reports = []
    for plan in plans:
        target, backups, notes = plan.target, None, []
        if not plan.does_nothing:
            if not target.home.exists():
                notes.append(f"{target.home} did not exist, so setup creates that home")
            if not dry_run:
                plan, backups = apply(target, plan_for)
        notes += plan.notes
        if not plan.does_nothing:
            notes += _neighbours(target, chosen)
        reports.append(_report(plan, notes, backups))
    return SetupReport(dry_run, reports, [])


def _neighbours(target: Target, chosen: list[Target]) -> list[str]:
    """One runtime may read another's skills too. Setting one up touches no other's files, so say it."""
    notes = []
    for name in sorted(RUNTIMES.keys() - {each.runtime for each in chosen}):
        with contextlib.suppress(PolyrouteError):  # another runtime's broken config is not our business
            (other,) = targets([name])
            if target.skills in other.other_skill_roots and manifest.path_in(other.home).exists():
                notes.append(f"{name} reads these skills too; run `polyroute setup --runtime {name}` again")
    return notes


def _report(plan: SetupPlan, notes: list[str], backups: Path | None) -> RuntimeReport:
    target = plan.target
    files = [Change("move", str(each), "to the backups") for each in plan.displaced]
    for change in plan.changes:
        if change.action != "unchanged":
            files.append(Change(change.action, str(target.home / change.path), change.why))
    return RuntimeReport(
        runtime=target.runtime,
        home=str(target.home),
        changed=not plan.does_nothing,
        files=files,
        config=str(target.config),
        diff=plan.config.diff if plan.config else [],
        notes=notes,
        backups=str(backups) if backups else None,
        next=list(target.next_steps) if plan.final else [],
    )

"""`setup` and `uninstall` over several runtimes: every home is planned before any is touched."""

import contextlib
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.install import manifest, survey
from polyroute.install.apply import apply, check_writable
from polyroute.install.survey import Options, SetupPlan
from polyroute.runtimes import RUNTIMES
from polyroute.runtimes.target import NAME, Target


class FileReport(Struct, frozen=True):
    action: str
    path: str
    why: str


class RuntimeReport(Struct, frozen=True, kw_only=True):
    runtime: str
    home: str
    changed: bool
    files: list[FileReport]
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


def targets(names: Sequence[str]) -> list[Target]:
    return [RUNTIMES[name].target.target(own_command()) for name in RUNTIMES if name in names]


def set_up_targets() -> list[Target]:
    return [target for target in targets(list(RUNTIMES)) if manifest.path_in(target.home).exists()]


def setup(names: Sequence[str], *, dry_run: bool, force: bool, prune: bool, plugin: bool) -> SetupReport:
    chosen = targets(names) or [
        t for t in targets(list(RUNTIMES)) if t.home.exists() or shutil.which(t.runtime)
    ]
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
    reports = []
    plans = [plan_for(target) for target in chosen]
    for plan in [] if dry_run else plans:
        check_writable(plan)
    for plan in plans:
        backups, home = None, plan.target.home
        new = (
            []
            if home.exists() or plan.does_nothing
            else [f"{home} did not exist, so setup creates that home"]
        )
        if not dry_run and not plan.does_nothing:
            applied = apply(plan, partial(plan_for, plan.target))
            plan, backups = applied.plan, applied.backups
        reports.append(_report(replace(plan, notes=[*new, *plan.notes, *_neighbours(plan, chosen)]), backups))
    return SetupReport(dry_run, reports, [])


def _neighbours(plan: SetupPlan, chosen: list[Target]) -> list[str]:
    """One runtime may read another's skills too. Setting one up touches no other's files, so say it."""
    if plan.does_nothing:
        return []
    return [
        f"{other.runtime} reads these skills too; run `polyroute setup --runtime {other.runtime}` again"
        for other in _readable_targets(set(RUNTIMES) - {each.runtime for each in chosen})
        if plan.target.skills in other.other_skill_roots and manifest.path_in(other.home).exists()
    ]


def _readable_targets(names: set[str]) -> Iterator[Target]:
    for name in sorted(names):
        with contextlib.suppress(PolyrouteError):  # another runtime's broken config is not our business
            yield from targets([name])


def _report(plan: SetupPlan, backups: Path | None) -> RuntimeReport:
    target = plan.target
    moved = [FileReport("move", str(each), "to the backups") for each in plan.displaced]
    changes = (change for change in plan.changes if change.action != "unchanged")
    return RuntimeReport(
        runtime=target.runtime,
        home=str(target.home),
        changed=not plan.does_nothing,
        files=[
            *moved,
            *(FileReport(each.action, str(target.home / each.path), each.why) for each in changes),
        ],
        config=str(target.config),
        diff=list(plan.config.diff) if plan.config else [],
        notes=list(plan.notes),
        backups=str(backups) if backups else None,
        next=list(target.next_steps) if plan.final else [],
    )

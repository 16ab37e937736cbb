"""`setup`, `uninstall` and `doctor`."""

from collections import Counter

import click

from polyroute.cli import output
from polyroute.cli.help import Command
from polyroute.cli.output import say
from polyroute.formats.schema import as_json as to_json
from polyroute.formats.text import counted
from polyroute.install import commands
from polyroute.runtimes import RUNTIMES

_DONE = {
    "create": "created",
    "update": "updated",
    "replace": "replaced",
    "remove": "removed",
    "move": "moved",
}
_runtimes = click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    type=click.Choice(list(RUNTIMES)),
    help="The agent; repeatable. By default, all that are found.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")


@click.command(cls=Command)
@_runtimes
@_dry_run
@click.option("--force", is_flag=True, help="Back up what you edited or what is in the way, then replace it.")
@click.option("--prune", is_flag=True, help="Remove unedited files that are no longer shipped.")
@click.option("--no-plugin", is_flag=True, help="Leave out the Hermes plugin.")
@output.json_option
def setup(
    runtimes: tuple[str, ...], dry_run: bool, force: bool, prune: bool, no_plugin: bool, as_json: bool
) -> None:
    """Add the skills and their tools to Hermes or another agent, or upgrade them.

    polyroute setup --runtime hermes
    polyroute setup --runtime codex --dry-run
    """
    result = commands.setup(runtimes, dry_run=dry_run, force=force, prune=prune, plugin=not no_plugin)
    output.show(result, as_json, _plainly)


@click.command(cls=Command)
@_runtimes
@_dry_run
@output.json_option
def uninstall(runtimes: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Remove what setup added, and nothing else.

    polyroute uninstall --runtime hermes
    """
    output.show(commands.uninstall(runtimes, dry_run=dry_run), as_json, _plainly)


def _plainly(result: commands.SetupReport) -> None:
    for report in result.runtimes:
        say(f"{RUNTIMES[report.runtime].title} ({report.home})")
        routine = [
            f for f in report.files if f.action in ("create", "update", "remove") and not result.dry_run
        ]
        for action, count in Counter(file.action for file in routine).items():
            say(f"  {_DONE[action]} {counted(count, 'file')}")
        for file in (file for file in report.files if file not in routine):
            verb = file.action if result.dry_run else _DONE.get(file.action, "kept")
            say(f"  {verb} {file.path}" + (f": {file.why}" if file.why else ""))
        if report.diff:
            say(f"  {'edit' if result.dry_run else 'edited'} {report.config}")
        for line in report.diff if result.dry_run else _outline(report.diff):
            say(lead=f"    {line}", colour="green" if line[0] == "+" else "red")
        for note in report.notes:
            say(note, lead="  note: ", colour="yellow")
        if report.backups:
            say(f"  backups are in {report.backups}")
        if not report.changed:
            say("  nothing to change")
    steps = [step for report in result.runtimes for step in report.next]
    if result.dry_run or not result.runtimes:
        say("Nothing was changed.")
    elif steps:
        say("\n  ".join(["\nNext:", "polyroute doctor", *steps]))
    output.warn(result.warnings)


def _outline(diff: list[str]) -> list[str]:
    """One line for each entry, without its keys."""
    return list(dict.fromkeys(".".join(line.split(".")[:2]) for line in diff))


@click.command(cls=Command)
@click.option("--live", is_flag=True, help="Also send seven tiny prompts, to try each way of running a task.")
@output.json_option
def doctor(live: bool, as_json: bool) -> int:
    """Check the install, and name the fix for each fault.

    polyroute doctor
    """
    from polyroute.cli.lane_probe import probe_lanes
    from polyroute.install.doctor import examine

    checks = [*examine(), *(probe_lanes() if live else ())]

    def plainly(_: object) -> None:
        for check in checks:
            say(
                f"{check.name}: {check.detail}",
                lead="ok    " if check.ok else "FAULT ",
                colour="green" if check.ok else "red",
            )
            if not check.ok:
                say(f"      fix: {check.fix}")

    sound = all(check.ok for check in checks)
    output.show({"ok": sound, "checks": to_json(checks)}, as_json, plainly)
    return 0 if sound else 1

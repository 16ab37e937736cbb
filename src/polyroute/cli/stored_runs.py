"""`runs`."""

import math
from pathlib import Path

import click

from polyroute import dispatch
from polyroute.cli import after_runs, exporting, output, progress, results
from polyroute.cli.help import Group
from polyroute.formats.text import counted
from polyroute.runs.views import RunList


@click.group(
    cls=Group,
    sections={
        "Look at runs": ["list", "show", "log", "export"],
        "Their changes to your files": ["diff", "apply", "undo"],
        "Go on, or clean up": ["reply", "resume", "cancel", "prune"],
    },
    commands=[
        after_runs.diff,
        after_runs.apply,
        after_runs.undo,
        after_runs.reply,
        after_runs.log,
        exporting.export,
    ],
)
def runs() -> None:
    """Look at earlier runs, take or undo their changes, and go on with them.

    For an ID, `last` is the newest run of this repository or folder. A child is one agent of a run;
    they count from 1.

    polyroute runs diff last
    polyroute runs apply last
    polyroute runs undo
    """


@runs.command("list")
@output.json_option
def list_runs(as_json: bool) -> None:
    """List the runs, newest first.

    polyroute runs list
    """

    def plainly(result: RunList) -> None:
        rows = [
            [
                each.run_id,
                each.kind,
                each.status,
                results.cost(each.cost_usd),
                _short(each.folder),
                each.title,
            ]
            for each in result.runs
        ]
        output.table(rows or [["No runs yet."]])
        output.warn(result.warnings)

    output.show(dispatch.list_runs(), as_json, plainly)


def _short(folder: str) -> str:
    path = Path(folder)
    return str("~" / path.relative_to(Path.home())) if path.is_relative_to(Path.home()) else folder


@runs.command()
@click.option("--older-than", required=True, metavar="AGE", help="Such as 30d, 2w or 12h.")
@click.option("--dry-run", is_flag=True, help="Only list them.")
@click.option("--force", is_flag=True, help="Also those whose proven changes wait to be applied.")
@output.json_option
def prune(older_than: str, dry_run: bool, force: bool, as_json: bool) -> None:
    """Remove old runs. Their changes can then no longer be applied or undone.

    polyroute runs prune --older-than 30d --dry-run
    """
    pruning = dispatch.prune(older_than, dry_run=dry_run, force=force)

    def plainly(_: object) -> None:
        output.table([[each.run_id, _size(each.bytes), each.title] for each in pruning.removed])
        for each in pruning.kept:
            output.say(f"kept {each.run_id} ({_size(each.bytes)}): {each.reason}")
        summary = "would remove {}, and free {}" if dry_run else "removed {}, and freed {}"
        output.say(summary.format(counted(len(pruning.removed), "run"), _size(pruning.freed_bytes)))
        output.warn(pruning.warnings)

    output.show(pruning, as_json, plainly)


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} KB"


@runs.command()
@click.argument("run_id", metavar="ID")
@click.option("--wait", is_flag=True, help="Wait for the run to end, and exit with its status.")
@output.json_option
def show(run_id: str, wait: bool, as_json: bool) -> int:
    """Show a run's result, or its progress.

    polyroute runs show last --wait
    """
    code = results.finish(dispatch.status(results.found(run_id), math.inf if wait else 0), as_json)
    return code if wait else 0


@runs.command()
@click.argument("run_id", metavar="ID")
@output.json_option
def resume(run_id: str, as_json: bool) -> int:
    """Do again what had not finished, and keep what had.

    polyroute runs resume last
    """
    with progress.display() as watcher:
        view = dispatch.resume(dispatch.find(run_id, only_here=True), watcher)
    return results.finish(view, as_json)


@runs.command()
@click.argument("run_id", metavar="ID")
@output.json_option
def cancel(run_id: str, as_json: bool) -> int:
    """Stop a run and its children.

    polyroute runs cancel last
    """
    run = results.found(run_id)
    view = dispatch.cancel(run)
    output.show(view.as_json(), as_json, lambda _: output.say(f"{run.id} is {view.status}"))
    return 1 if view.status == "running" else 0

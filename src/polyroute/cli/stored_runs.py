"""`runs`."""

import math

import click

from polyroute import dispatch
from polyroute.cli import after_runs, exporting, output, progress, results
from polyroute.runs.views import RunList


@click.group(commands=[after_runs.diff, after_runs.apply, after_runs.reply, after_runs.log, exporting.export])
def runs() -> None:
    """Look at stored runs, and go on with them. `last` stands for the newest run's id."""


@runs.command("list")
@output.json_option
def list_runs(as_json: bool) -> None:
    """List the stored runs, newest first."""

    def plainly(result: RunList) -> None:
        rows = [[each.run_id, each.kind, each.status, each.title] for each in result.runs]
        output.table(rows or [["No runs yet."]])
        output.warn(result.warnings)

    output.show(dispatch.list_runs(), as_json, plainly)


@runs.command()
@click.argument("run_id", metavar="ID")
@click.option("--wait", is_flag=True, help="Wait for the run to end, and exit with its status.")
@output.json_option
def show(run_id: str, wait: bool, as_json: bool) -> int:
    """Show a run's result, or its progress."""
    code = results.finish(dispatch.status(dispatch.find(run_id), math.inf if wait else 0), as_json)
    return code if wait else 0


@runs.command()
@click.argument("run_id", metavar="ID")
@output.json_option
def resume(run_id: str, as_json: bool) -> int:
    """Run again what had not finished, reusing what had."""
    with progress.display() as watcher:
        view = dispatch.resume(dispatch.find(run_id), watcher)
    return results.finish(view, as_json)


@runs.command()
@click.argument("run_id", metavar="ID")
@output.json_option
def cancel(run_id: str, as_json: bool) -> int:
    """Stop a run and its children."""
    run = dispatch.find(run_id)
    view = dispatch.cancel(run)
    output.show(view.as_json(), as_json, lambda _: output.say(f"{run.id} is {view.status}"))
    return 1 if view.status == "running" else 0

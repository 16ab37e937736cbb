"""`runs`."""

import math
from typing import Any

import click

from polyroute import api
from polyroute.cli import output, progress, results


@click.group()
def runs() -> None:
    """List, show, resume and cancel runs."""


@runs.command("list")
@output.json_option
def list_runs(as_json: bool) -> None:
    """List the stored runs, newest first."""

    def plainly(result: dict[str, Any]) -> None:
        rows = [[each[key] for key in ("run_id", "kind", "status", "title")] for each in result["runs"]]
        output.table(rows or [["No runs yet."]])
        output.warn(result["warnings"])

    output.show(api.list_runs(), as_json, plainly)


@runs.command()
@click.argument("run_id", metavar="ID")
@click.option("--wait", is_flag=True, help="Wait for the run to end, and exit with its status.")
@output.json_option
def show(run_id: str, wait: bool, as_json: bool) -> int:
    """Show a run's result, or its progress."""
    code = results.finish(api.status(run_id, wait_seconds=math.inf if wait else 0), as_json)
    return code if wait else 0


@runs.command()
@click.argument("run_id", metavar="ID")
@output.json_option
def resume(run_id: str, as_json: bool) -> int:
    """Run again what had not finished, reusing what had."""
    with progress.display() as report:
        result = api.resume(run_id, progress=report)
    return results.finish(result, as_json)


@runs.command()
@click.argument("run_id", metavar="ID")
@output.json_option
def cancel(run_id: str, as_json: bool) -> int:
    """Stop a run and its children."""
    result = api.cancel(run_id)
    output.show(result, as_json, lambda result: output.say(f"{run_id} is {result['status']}"))
    return 1 if result["status"] == "running" else 0

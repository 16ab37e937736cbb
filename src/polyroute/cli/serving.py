"""The commands that other programs start: the MCP server, the plugin's call, and a detached run."""

import _thread
import json
import os
import sys
import threading
from pathlib import Path

import click

from polyroute.errors import PolyrouteError


@click.command()
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def mcp() -> None:
    """Serve the MCP tools on stdin and stdout."""
    from polyroute.serve import mcp_server

    mcp_server.serve(sys.stdin.buffer, sys.stdout.buffer)


@click.command(hidden=True)
def delegate_task() -> None:
    """Answer one `delegate_task` call of the Hermes plugin. The run is cancelled if stdin closes."""
    from polyroute.serve.delegate_task import answer

    request = json.loads(sys.stdin.buffer.readline())

    def cancel_on_hangup() -> None:
        while os.read(0, 1024):
            continue
        _thread.interrupt_main()

    threading.Thread(target=cancel_on_hangup, daemon=True).start()
    try:
        result = answer(request)
    except PolyrouteError as error:
        result = {"error": error.message, "hint": error.hint}
    click.echo(json.dumps(result))


@click.command(hidden=True)
@click.argument("folder", type=click.Path(path_type=Path))
def execute(folder: Path) -> None:
    """Carry out a detached run, once the process that made it has closed stdin."""
    from polyroute import dispatch

    dispatch.execute(folder, sys.stdin.buffer.read())

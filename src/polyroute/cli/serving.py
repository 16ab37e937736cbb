"""The commands that other programs start: the MCP server, the plugin's call, and a detached run."""

import json
import os
import sys
from pathlib import Path

import click

from polyroute.cli.help import Command


@click.command(cls=Command)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def mcp() -> None:
    """Serve the tools over MCP, on stdin and stdout. Setup has your agent start this.

    polyroute mcp
    """
    from polyroute.serve import mcp_server

    mcp_server.serve(sys.stdin.buffer, sys.stdout.buffer)


@click.command(hidden=True)
def delegate_task() -> None:
    """Answer the `delegate_task` calls of the Hermes plugin, until stdin closes."""
    from polyroute.serve import worker

    # The pipes are kept from the programs that a run starts. Closing `calls` would wait for its reader.
    calls, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def say(message: object) -> None:
        answers.write(json.dumps(message).encode() + b"\n")
        answers.flush()

    worker.serve(calls, say)


@click.command(hidden=True)
@click.argument("folder", type=click.Path(path_type=Path))
def execute(folder: Path) -> None:
    """Carry out a detached run, once the process that made it has closed stdin."""
    from polyroute import dispatch

    dispatch.execute(folder, sys.stdin.buffer.read())

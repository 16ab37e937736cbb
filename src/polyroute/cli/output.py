"""Everything that reaches the terminal passes through here, and so stays text."""

import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

import click
import msgspec

from polyroute.errors import PolyrouteError
from polyroute.formats.text import printable

T = TypeVar("T")

EXIT_CODES = {"ok": 0, "running": 0, "failed": 1, "interrupted": 1, "partial": 3, "cancelled": 130}
COLOURS = {"ok": "green", "supported": "green", "partial": "yellow", "cancelled": "yellow", "failed": "red"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
force_option = click.option(
    "--force", is_flag=True, help="Replace the output file, even if polyroute did not write it."
)


def prepare_streams() -> None:
    """Pipes get UTF-8 whatever the locale; a terminal keeps its encoding, and never fails on a character."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace"
            )


def say(text: str = "", *, lead: str = "", colour: str | None = None, err: bool = False) -> None:
    """Print a line; `lead` comes first, in `colour`. click drops the colour when piped."""
    click.echo(coloured(printable(lead), colour) + printable(text), err=err)


def coloured(text: str, colour: str | None) -> str:
    return click.style(text, fg=colour) if text and colour and not os.environ.get("NO_COLOR") else text


def warn(warnings: Sequence[str], word: str = "warning") -> None:
    for warning in warnings:
        say(warning, lead=f"{word}: ", colour="yellow", err=True)


def table(rows: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_json(value: object) -> None:
    click.echo(json.dumps(msgspec.to_builtins(value, str_keys=True), indent=2))


def show(result: T, as_json: bool, plainly: Callable[[T], object]) -> None:
    if as_json:
        print_json(result)
    else:
        plainly(result)


def explain(message: str, hint: str | None) -> None:
    say(message, lead="error: ", colour="red", err=True)
    if hint:
        say(f"  {hint}", err=True)


def fail(error: PolyrouteError, arguments: Sequence[str]) -> int:
    if "--json" in arguments:
        status = "cancelled" if error.exit_code == 130 else "failed"
        print_json({"status": status, "error": error.message, "hint": error.hint})
    explain(error.message, error.hint)
    return error.exit_code

"""`--help`: a command's examples first, and then its options or commands, grouped by job."""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

import click

Sections = Mapping[str, Sequence[str]]
"""Headings, each with the names of the commands or parameters under it."""


class Command(click.Command):
    """In its docstring, a line that starts with `polyroute` is an example."""

    def __init__(self, *arguments: Any, sections: Sections | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.sections = sections or {}
        lines = inspect.cleandoc(self.help or "").splitlines()
        self.examples = [line for line in lines if line.startswith("polyroute ")]
        self.help = "\n".join(line for line in lines if line not in self.examples)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            formatter.write("".join(f"  {line}\n" for line in self.examples))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                flags, words = record
                rows[parameter.name or ""] = (
                    re.sub(r"--(\S+) / --no-\1", r"--[no-]\1", flags),
                    re.sub(r"  \[x>=?\d\]", "", words),
                )
        _write(formatter, self.sections, rows, "Other options" if self.sections else "Options")


class Group(Command, click.Group):
    command_class = Command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {}
        for name in self.list_commands(ctx):
            if (command := self.get_command(ctx, name)) and not command.hidden:
                rows[name] = (name, command.get_short_help_str(limit=100))
        _write(formatter, self.sections, rows, "Commands")
        options = (parameter.get_help_record(ctx) for parameter in self.get_params(ctx))
        with formatter.section("Options"):
            formatter.write_dl(list(filter(None, options)))


def _write(
    formatter: click.HelpFormatter, sections: Sections, rows: dict[str, tuple[str, str]], rest: str
) -> None:
    """Each row stands under the first heading that names it, or else under `rest`."""
    for heading, names in {**sections, rest: list(rows)}.items():
        if listed := [rows.pop(name) for name in names if name in rows]:
            with formatter.section(heading):
                formatter.write_dl(listed)

"""Writes what derives from the code's declarations: python scripts/derive.py

That is the plugin's tool schemas, and the first list under some headings of the reference.
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from polyroute import api
from polyroute.cli import polyroute
from polyroute.cli.tasks import run
from polyroute.routing.task import FIELDS, Task
from polyroute.runtimes.hermes.withheld import WITHHELD
from polyroute.serve.mcp_tools import TOOLS
from polyroute.serve.schemas import plugin_schemas

CHECKOUT = Path(__file__).parents[1]
FLAGS = {each.name: each.opts[0] for each in run.params if each.name in FIELDS}


def codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def commands(group: click.Group = polyroute, prefix: str = "") -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        elif command and not command.hidden:
            words = [prefix + name, *command.collect_usage_pieces(context)[1:]]
            flags = [each.opts[0] for each in command.params if isinstance(each, click.Option)]
            if name in ("route", "run"):
                flags = [flag for flag in flags if flag not in FLAGS.values()]
            summary = f"`{' '.join(words)}`: {command.get_short_help_str(limit=100)}"
            yield f"{summary} {codes(flag for flag in flags if flag != '--json')}".rstrip()


def fields() -> Iterator[str]:
    for name, about in FIELDS.items():
        flag = f" (`{FLAGS[name]}`)" if name in FLAGS else ""
        yield f"`{name}`{'†' if about.inherited else ''}{flag}: {about.help}"


def withheld() -> Iterator[str]:
    for each in WITHHELD:
        if each.settings:
            yield f"{codes([*each.settings, *each.variables])}: {each.reason}"


def tools() -> Iterator[str]:
    for name, tool in TOOLS.items():
        shared = FIELDS if issubclass(tool.arguments, Task) else ()
        yield f"`{name}`: {codes(each for each in tool.arguments.__struct_fields__ if each not in shared)}"


def functions() -> Iterator[str]:
    for name, function in inspect.getmembers(api, inspect.isfunction):
        if name in api.__all__:
            parameters = inspect.signature(function).parameters.items()
            bare = [inspect.Parameter(key, each.kind) for key, each in parameters if not key.startswith("_")]
            yield f"`{name}{inspect.Signature(bare)}`"


LISTS = {"Commands": commands, "Tasks": fields, "Profiles": withheld, "Tools": tools, "Python": functions}


def derived() -> dict[Path, str]:
    page = CHECKOUT / "docs" / "reference.md"
    text = page.read_text("utf-8")
    for heading, items in LISTS.items():
        old = re.compile(r"(?m)(^- .*\n)+").search(text, text.index(f"\n## {heading}\n"))
        assert old, heading
        text = text[: old.start()] + "".join(f"- {item}\n" for item in items()) + text[old.end() :]
    parameters = json.dumps(plugin_schemas(), indent=2) + "\n"
    return {page: text, CHECKOUT / "src/polyroute/runtimes/hermes/plugin/parameters.json": parameters}


if __name__ == "__main__":
    for path, content in derived().items():
        path.write_text(content, encoding="utf-8", newline="\n")

"""`config` and `completion`."""

import json
from pathlib import Path

import click

from polyroute.cli import output
from polyroute.cli.help import Command, Group
from polyroute.cli.output import say
from polyroute.formats.schema import as_json as to_json
from polyroute.formats.text import one_line
from polyroute.machine import Machine
from polyroute.settings.config import flattened, settings_path


@click.group(cls=Group)
def config() -> None:
    """Show and check the settings.

    polyroute config show
    """


@config.command()
@output.json_option
def path(as_json: bool) -> None:
    """Print where the settings file is, or would be.

    polyroute config path
    """
    file = settings_path()
    output.show({"path": str(file), "exists": file.exists()}, as_json, lambda _: say(str(file)))


@config.command()
@output.json_option
def show(as_json: bool) -> None:
    """Show every setting, and where its value came from.

    polyroute config show
    """
    loaded = Machine.load().config
    settings = to_json(loaded.settings)
    values = dict(flattened(settings))
    origins = {key: loaded.origin(key) for key in values}
    rows = [
        (key, one_line(json.dumps(value, ensure_ascii=False), 40), origins[key])
        for key, value in values.items()
    ]
    output.show(
        {"path": str(loaded.path), "settings": settings, "origins": origins},
        as_json,
        lambda _: output.table(rows),
    )


@config.command()
@output.json_option
def validate(as_json: bool) -> None:
    """Check the settings, the matrix, the agents and polybrain's config.yaml.

    polyroute config validate
    """
    machine = Machine.load()
    warnings = machine.validate(Path.cwd())

    def plainly(_: object) -> None:
        output.warn(warnings)
        file = machine.config.path
        say(f"The settings are valid ({file if file.exists() else 'there is no settings file'}).")

    output.show({"valid": True, "path": str(machine.config.path), "warnings": warnings}, as_json, plainly)


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@output.json_option
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool) -> None:
    """Print a shell's completion script.

    polyroute completion bash >> ~/.bashrc
    """
    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind
    script = kind(context.find_root().command, {}, "polyroute", "_POLYROUTE_COMPLETE").source()
    output.show({"shell": shell, "script": script}, as_json, lambda _: say(script))

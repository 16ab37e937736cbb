"""The command line's tree."""

import click

from polyroute.cli import polyroute


def commands(group=polyroute, prefix=""):
    """Each command and group that help shows, by its words."""
    found = {}
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if not command.hidden:
            found[prefix + name] = command
        if isinstance(command, click.Group):
            found |= commands(command, f"{name} ")
    return found


def options(command):
    return [each for each in command.params if isinstance(each, click.Option) and not each.hidden]

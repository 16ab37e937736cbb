"""`roles` and `profiles`."""

import os
from pathlib import Path
from typing import Any

import click

from polyroute.cli import output
from polyroute.cli.output import say
from polyroute.formats.resources import default_names
from polyroute.formats.schema import as_json as to_json
from polyroute.install import own_settings
from polyroute.machine import Machine
from polyroute.routing.models import resolve
from polyroute.routing.roles import load_matrix
from polyroute.settings import config


@click.group(invoke_without_command=True)
@output.json_option
@click.pass_context
def roles(context: click.Context, as_json: bool) -> None:
    """Show what each model role resolves to here, and choose a matrix."""
    if not context.invoked_subcommand:
        context.invoke(show, as_json=as_json)


@roles.command()
@output.json_option
def show(as_json: bool) -> None:
    """Show every candidate of every role, usable or not."""
    router = Machine.load().router(Path.cwd())
    catalog = router.catalog("hermes")
    listed: dict[str, list[dict[str, Any]]] = {}
    for role, candidates in router.roles.candidates.items():
        listed[role] = []
        for candidate in candidates:
            found = resolve(candidate, catalog)
            entry = {"provider": candidate.provider, "model": candidate.model, "config": candidate.config}
            usable = not isinstance(found, str)
            listed[role].append(
                {**entry, "usable": usable, "resolves_to" if usable else "reason": str(found)}
            )

    def plainly(_: object) -> None:
        say(f"matrix: {router.roles.matrix}")
        for role, entries in listed.items():
            first = next(
                (each["resolves_to"] for each in entries if each["usable"]),
                f"{catalog.parent} (the parent's)",
            )
            say(f"{role:<15} {first}")
            for each in entries:
                name = "/".join(filter(None, [each["provider"], each["model"]]))
                say(f"  {'+' if each['usable'] else '-'} {name}: {each.get('resolves_to') or each['reason']}")

    output.show(
        to_json({"matrix": router.roles.matrix, "parent": catalog.parent, "roles": listed}), as_json, plainly
    )


@roles.command("list")
@output.json_option
def list_matrices(as_json: bool) -> None:
    """List the shipped matrices."""
    loaded = Machine.load().config
    active = loaded.settings.matrix
    matrices = [
        {
            "name": name,
            "description": load_matrix(name, loaded.path.parent).description,
            "active": name == active,
        }
        for name in dict.fromkeys([*default_names("matrices"), active])
    ]
    rows = [("*" if each["active"] else " ", each["name"], each["description"]) for each in matrices]
    output.show({"matrices": matrices}, as_json, lambda _: output.table(rows))


@roles.command()
@click.argument("matrix")
@output.json_option
def use(matrix: str, as_json: bool) -> None:
    """Make a shipped matrix, or a matrix file, the one in use."""
    if matrix not in default_names("matrices") and os.path.isfile(matrix):
        matrix = os.path.abspath(matrix)
    path = config.settings_path()
    load_matrix(matrix, path.parent)
    own_settings.store(path, "matrix", matrix)
    output.show(
        {"matrix": matrix, "path": str(path)}, as_json, lambda _: say(f"matrix: {matrix} (saved in {path})")
    )


@click.command()
@output.json_option
def profiles(as_json: bool) -> None:
    """Show the capability profiles."""
    delegation = Machine.load().config.settings.delegation
    default = delegation.default_profile or config.DEFAULT_PROFILE
    rows = [("", "profile", "toolsets", "memory", "provider tools", "terminal")]
    for name, each in delegation.profiles.items():
        box = " ".join(filter(None, [each.terminal.backend, each.terminal.image, each.terminal.cwd]))
        tools, provider_tools = (
            ", ".join(each.toolsets) or "none",
            "yes" if each.memory_provider_tools else "no",
        )
        rows.append(
            ("*" if name == default else "", name, tools, each.memory, provider_tools, box or "Hermes's own")
        )
    result = {
        "default_profile": default,
        "mcp_max_profile": delegation.mcp_max_profile,
        "profiles": delegation.profiles,
    }
    output.show(to_json(result), as_json, lambda _: output.table(rows))

"""`roles` and `profiles`."""

import os
from pathlib import Path
from typing import Any

import click

from polyroute.cli import output
from polyroute.cli.help import Command, Group
from polyroute.cli.output import say
from polyroute.errors import PolyrouteError, nearest
from polyroute.formats.resources import default_names
from polyroute.formats.schema import as_json as to_json
from polyroute.install import own_settings
from polyroute.machine import Machine
from polyroute.routing.agents import Agent
from polyroute.routing.models import named_with_provider, resolve
from polyroute.routing.roles import choose, load_matrix
from polyroute.routing.task import Task
from polyroute.settings import config


@click.group(cls=Group, invoke_without_command=True)
@output.json_option
@click.pass_context
def roles(context: click.Context, as_json: bool) -> None:
    """Show or choose the model behind each role, such as fast or coding.

    polyroute roles set fast anthropic/claude-haiku-4-5
    polyroute roles use balanced
    """
    if not context.invoked_subcommand:
        context.invoke(show, as_json=as_json)


@roles.command()
@output.json_option
def show(as_json: bool) -> None:
    """Show each role's models, and why each can or cannot be used.

    polyroute roles show
    """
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
    """List the matrices, which are ready-made choices of a model for each role.

    polyroute roles list
    """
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
    """Choose a matrix, by its name or its file.

    polyroute roles use balanced
    """
    if matrix not in default_names("matrices") and os.path.isfile(matrix):
        matrix = os.path.abspath(matrix)
    path = config.settings_path()
    load_matrix(matrix, path.parent)
    before = _models_now()
    own_settings.store(path, ["matrix"], matrix)
    changed = {role: model for role, model in _models_now().items() if before.get(role) != model}

    def plainly(_: object) -> None:
        say(f"matrix: {matrix}" + (f" (saved in {path})" if changed else ", but no role changed"))
        output.table([(f"  {role}", model) for role, model in changed.items()])
        if not changed:
            say("  `roles show` says why, and `roles set ROLE PROVIDER/MODEL` names a model.")

    output.show({"matrix": matrix, "path": str(path), "changed": changed}, as_json, plainly)


def _models_now() -> dict[str, str]:
    try:
        router = Machine.load().router(Path.cwd())
    except PolyrouteError:
        return {}  # a missing matrix file is mended by choosing another
    catalog = router.catalog("hermes")
    return {
        role: str(choose(Task(model_role=(role,)), Agent(), router.roles, catalog).candidates[0])
        for role in router.roles.candidates
    }


@roles.command("set")
@click.argument("role")
@click.argument("model", metavar="PROVIDER/MODEL")
@output.json_option
def set_role(role: str, model: str, as_json: bool) -> None:
    """Give one role a model, whatever the matrix says.

    polyroute roles set fast anthropic/claude-haiku-4-5
    """
    machine = Machine.load()
    router, path = machine.router(Path.cwd()), machine.config.path
    if role not in router.roles.candidates and (meant := nearest(role, router.roles.candidates, 0.75)):
        raise PolyrouteError(
            f"unknown model role '{role}'",
            hint=f"Did you mean '{meant}'? A new role needs a name less like it.",
        )
    candidate, now = named_with_provider(model, router.catalog("hermes"))
    own_settings.store(path, ["roles", role], [to_json(candidate)])
    result = {"role": role, "provider": candidate.provider, "model": candidate.model, "resolves_to": str(now)}
    output.show({**result, "path": str(path)}, as_json, lambda _: say(f"{role}: {now} (saved in {path})"))


@click.command(cls=Command)
@output.json_option
def profiles(as_json: bool) -> None:
    """Show the profiles, which limit the tools that delegated work gets.

    polyroute profiles
    """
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

"""The manual's tables, against the code."""

import inspect
import json
import re
import runpy
from typing import get_args

import click
import pytest
from support.machine import CHECKOUT

from polyroute import api
from polyroute.checking.claims import ClaimStatus, ClaimVerdict
from polyroute.cli import polyroute
from polyroute.delegate.outcome import Outcome
from polyroute.routing.decision import Decision
from polyroute.routing.task import Task
from polyroute.runtimes import RUNNABLE, RUNTIMES
from polyroute.serve import mcp_tools
from polyroute.settings.config import flattened

PAGES = [
    *sorted(CHECKOUT.glob("*.md")),
    *sorted(CHECKOUT.glob("docs/*.md")),
    *sorted(CHECKOUT.glob("skills/**/*.md")),
]


def text(page):
    return (CHECKOUT / "docs" / page).read_text("utf-8")


def table(page, header):
    block = re.findall(rf"(?m)^\| {re.escape(header)} \|.*\n.*\n((?:\|.*\n)+)", text(page))[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()]


def codes(cell):
    return re.findall("`(.*?)`", cell)


def commands(group=polyroute, prefix=""):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        elif not command.hidden:
            yield prefix + name, command


def test_commands_and_their_options():
    documented = {codes(row[0])[0]: row[1] for row in table("commands.md", "Command")}
    task_options = {f"--{name.replace('_', '-')}" for name in Task.__struct_fields__}
    task_options |= set(
        re.findall(r"--[\w-]+", text("commands.md").split("The task options are")[1].split("Before")[0])
    )
    assert set(documented) == {name for name, _ in commands()}
    for name, command in commands():
        options = {param.opts[0] for param in command.params if isinstance(param, click.Option)}
        shared = task_options if "task options" in documented[name] else set()
        assert options - shared == {"--json", *codes(documented[name])}, name


def test_settings_and_their_defaults(cli):
    actual = dict(flattened(cli("config", "show", "--json").json["settings"]))
    rows = {codes(row[0])[0]: row[1] for row in table("settings.md", "Key")}
    patterns = {key: re.escape(key).replace(r"\*", r"\w+") + r"(\..*)?" for key in rows}
    assert {next((key for key in rows if re.fullmatch(patterns[key], name)), name) for name in actual} == set(
        rows
    )
    for key, default in rows.items():
        if default:
            assert codes(default) == [json.dumps(actual[key]).strip('"').removesuffix(".0")], key


def test_runtimes(cli, machine):
    reports = cli("setup", "--dry-run", "--json", *(f"--runtime={name}" for name in RUNTIMES)).json[
        "runtimes"
    ]
    assert [
        [cell.strip("`").replace("~", str(machine.home)) for cell in row]
        for row in table("install.md", "Runtime")
    ] == [
        [each["runtime"], each["home"], each["config"], "yes" if each["runtime"] in RUNNABLE else "no"]
        for each in reports
    ]


def test_profiles(cli):
    assert table("profiles.md", "Profile") == [
        [
            f"`{name}`",
            ", ".join(each["toolsets"]),
            each["memory"],
            "yes" if each["memory_provider_tools"] else "no",
        ]
        for name, each in cli("profiles", "--json").json["profiles"].items()
    ]


def test_what_derives_from_the_declarations_is_up_to_date():
    for path, content in runpy.run_path(str(CHECKOUT / "scripts" / "derive.py"))["derived"]().items():
        assert path.read_text("utf-8") == content, "run scripts/derive.py"


def test_fields_statuses_and_tools():
    assert {name for row in table("commands.md", "In a decision") for name in codes(row[0])} == set(
        Decision.__struct_fields__
    )
    assert set(codes(text("commands.md"))) >= set(Outcome.__struct_fields__)
    assert tuple(codes(row[0])[0] for row in table("checks.md", "`status`")) == get_args(ClaimStatus)
    assert tuple(codes(row[0])[0] for row in table("checks.md", "`verdict`")) == get_args(ClaimVerdict)
    assert {codes(row[0])[0]: set(codes(row[1])) for row in table("mcp-and-api.md", "Tool")} == {
        name: {*tool.arguments.__struct_fields__}
        - {*Task.__struct_fields__ * issubclass(tool.arguments, Task)}
        for name, tool in mcp_tools.TOOLS.items()
    }


def test_the_python_api():
    documented = {
        re.match(r"`(\w+)", row[0])[1]: re.findall(r"\w+", " ".join(row))[1:]
        for row in table("mcp-and-api.md", "Function")
    }
    assert documented == {
        name: [each for each in inspect.signature(getattr(api, name)).parameters if not each.startswith("_")]
        for name in api.__all__
        if name != "PolyrouteError"
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)(?:#([^)]+))?\)", prose):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text("utf-8"))
            assert anchor in [heading.lower().replace(",", "").replace(" ", "-") for heading in headings]

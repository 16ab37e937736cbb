import re
import shlex

import click
import pytest
from support.commands import commands, options

from polyroute.cli import polyroute

COMMANDS = {"": polyroute, **commands()}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_opens_with_an_example_that_parses_and_lists_each_option_once(cli, name):
    shown = cli(*name.split(), "--help").stdout
    heading, examples = re.search(r"(?m)^(\S.*):\n((?:  .*\n)+)", shown).groups()
    assert heading.startswith("Example")
    for example in examples.splitlines():
        assert example.startswith(f"  polyroute {name}")
        words = shlex.split(example.partition(">>")[0])[1:]
        depth = 2 if " ".join(words[:2]) in COMMANDS else 1
        COMMANDS[" ".join(words[:depth])].make_context(
            "polyroute", words[depth:], **polyroute.context_settings
        )
    listed = re.findall(r"(?m)^  (--\S+)", shown.replace("[no-]", ""))
    assert [each for each in sorted(listed) if each != "--help"] == sorted(
        each.opts[0] for each in options(COMMANDS[name])
    )


@pytest.mark.parametrize("name", ["", "runs"])
def test_each_command_stands_under_a_job(cli, name):
    group, shown = COMMANDS[name], cli(*name.split(), "--help").stdout
    assert "Commands:" not in shown
    assert {f"{name} {each}".strip() for each in re.findall(r"(?m)^  ([a-z]+)  ", shown)} == {
        f"{name} {each}".strip() for each in group.list_commands(click.Context(group))
    } & set(COMMANDS)


def test_the_common_options_of_run_come_first(cli):
    shown = cli("run", "--help").stdout
    assert shown.index("]write-allowed") < shown.index("\n  --check") < shown.index("\n  --ask")
    assert shown.index("\n  --model-role") < shown.index("--estimated-tokens")
    assert re.findall(r"--[a-z]+", shown.partition("Other options:")[2]) == ["--json", "--detach", "--help"]

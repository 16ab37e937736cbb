"""scripts/install.sh. The tests have no network, so a stand-in for pip links their own programs."""

import os
import sys

import pytest
from support.machine import CHECKOUT, HERMES, POLYROUTE

pytestmark = pytest.mark.hermes
PYTHON = f"""#!/bin/sh
case "$*" in
    "-m venv "*) mkdir -p "$3/bin"; ln -sf "$(readlink -f "$0")" "$3/bin/python" ;;
    "-m pip install "*hermes-agent*) echo "$*" >>~/hermes-installs; ln -sf {HERMES} "$(dirname "$0")" ;;
    "-m pip install "*) ln -sf {POLYROUTE} "$(dirname "$0")" ;;
    *) exec {sys.executable} "$@" ;;
esac
"""


@pytest.fixture
def install(machine):
    machine.write(machine.bin / "python3", PYTHON).chmod(0o755)
    return lambda *arguments, **options: machine.run(
        CHECKOUT / "scripts" / "install.sh", *arguments, **options
    )


def test_a_machine_with_no_hermes_gets_one_and_is_told_what_is_left(machine, install):
    said = install().stdout
    assert "hermes-agent[mcp]" in (machine.home / "hermes-installs").read_text()
    assert all(
        name in said.partition("Hermes lists both")[2] for name in ("polybrain", "delegation-routing-v2")
    )
    assert said.endswith(f'export PATH="{machine.home}/.local/bin:$PATH" && hermes model\n')
    assert os.access(machine.home / ".local/bin/hermes", os.X_OK)


def test_a_hermes_that_is_there_is_used_and_left_alone(hermes, install):
    said = install(env={"PATH": f"{hermes.bin}:{hermes.home}/.local/bin"}).stdout
    assert said.endswith("All is set up. To start:\n  hermes -s polybrain\n")
    assert not (hermes.home / "hermes-installs").exists()
    assert not (hermes.home / ".local/bin/hermes").exists()
    again = hermes.run(hermes.home / ".local/bin/polyroute", "setup", "--runtime", "hermes")
    assert "nothing to change" in again.stdout


def test_no_hermes_is_installed_beside_a_hidden_one_or_for_another_runtime(machine, install):
    install("--dry-run")
    install("--runtime", "codex")
    (machine.hermes_home / "hermes-agent").mkdir(parents=True)
    assert "left alone" in install(code=2).stderr
    assert not (machine.home / "hermes-installs").exists()

"""Each fault that doctor checks for, planted in a sound install."""

import os
import shutil

import pytest
from support.machine import HERMES
from support.workers import record_command

from polyroute.install import doctor
from polyroute.processes import landlock


def skill(machine):
    return machine.hermes_home / "skills" / "delegation-routing-v2"


def hermes_without(module):
    """The real Hermes, seen through an environment in which one package is missing."""

    def plant(machine):
        venv = machine.root / "other-venv"
        machine.run(HERMES.with_name("python"), "-m", "venv", "--without-pip", venv)
        (packages,) = venv.glob("lib/*/site-packages")
        (real,) = HERMES.parents[1].glob("lib/*/site-packages")
        own = next(real.glob("hermes_agent*.dist-info/top_level.txt")).read_text().split()
        for entry in real.iterdir():
            if entry.name in own:  # Hermes finds its folder from its modules' real paths
                shutil.copytree(entry, packages / entry.name)
            elif entry.name != module:
                (os.symlink if entry.is_dir() else shutil.copy)(entry, packages / entry.name)
        machine.settings(executables={"hermes": str(shutil.copy(HERMES, venv / "bin"))})

    return plant


def needs_a_filtered_variable(machine):
    machine.script(
        "wrapper",
        f"import os; os.environ['ONLY_IN_SHELL']; os.execl({str(machine.command[0])!r}, '-', 'mcp')",
    )
    machine.env["ONLY_IN_SHELL"] = "1"
    machine.configure(mcp_servers={"polyroute": {"command": str(machine.bin / "wrapper")}})


FAULTS = {
    "invalid skill": (
        lambda m: (skill(m) / "SKILL.md").write_text("no frontmatter"),
        {"delegation-routing-v2", "files"},
    ),
    "edited skill": (lambda m: (skill(m) / "references" / "recovery.md").write_text("x"), {"files"}),
    "missing skill": (lambda m: shutil.rmtree(skill(m)), {"delegation-routing-v2", "files"}),
    "second skill": (
        lambda m: shutil.copytree(skill(m), skill(m).with_suffix(".bak")),
        {"delegation-routing-v2"},
    ),
    "broken config": (lambda m: m.config.write_text("a: ["), {"settings"}),
    "broken settings": (lambda m: m.settings(matrx="x"), {"settings"}),
    "moved program": (lambda m: record_command(m, "/gone/polyroute"), {"command"}),
    "dead server": (
        lambda m: m.configure(mcp_servers={"polyroute": {"command": "/gone/polyroute"}}),
        {"MCP server"},
    ),
    "filtered variable": (needs_a_filtered_variable, {"MCP server"}),
    "server off": (lambda m: m.configure(mcp_servers={"polyroute": {"enabled": False}}), {"MCP server"}),
    "plugin off": (lambda m: m.configure(plugins={"enabled": []}), {"plugin"}),
}
OF_HERMES = {
    "no hermes": (lambda m: (m.bin / "hermes").unlink(), {"program"}),
    "no mcp extra": (hermes_without("mcp"), {"MCP extra"}),
    "no worker": (hermes_without("run_agent.py"), {"worker"}),
    "no model": (lambda m: m.configure(model={"default": ""}), {"model"}),
    "no search": (lambda m: (m.hermes_home / ".env").unlink(), {"web search"}),
}


@pytest.fixture
def sound(hermes, server, cli):
    hermes.with_search(server)
    cli("setup", "--runtime", "hermes")
    return hermes


def test_a_sound_install_passes_and_every_lane_answers(sound, server):
    sound.with_codex(server).write(sound.hermes_home / "skills/research/polybrain/config.yaml", "# mine\n")
    output = sound("doctor", "--live").stdout
    assert "FAULT" not in output
    assert ("by the kernel" in output) == landlock.is_available()
    assert output.count("answered on") == 5
    assert sorted(request.model for request in server.requests) == ["big"] * 6 + ["codex-own"]


def faults_in(result):
    """The names of the checks that failed. Each must have its fix."""
    lines = result.stdout.splitlines()
    faults = {number: line for number, line in enumerate(lines) if line.startswith("FAULT")}
    assert all(lines[number + 1].startswith("      fix: ") and lines[number + 1][11:] for number in faults)
    return {line.removeprefix("FAULT ").removeprefix("hermes: ").split(":")[0] for line in faults.values()}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_of_the_install_is_caught_with_its_fix(sound, cli, monkeypatch, fault):
    monkeypatch.setattr(doctor, "_hermes", lambda machine: [])
    plant, expected = FAULTS[fault]
    plant(sound)
    assert faults_in(cli("doctor", code=1)) == expected


@pytest.mark.parametrize(
    "faults",
    [
        ["no hermes"],
        ["no worker"],
        [
            "no mcp extra",
            "no model",
            "no search",
            "invalid skill",
            "moved program",
            "server off",
            "plugin off",
        ],
    ],
    ids=lambda faults: faults[0],
)
def test_each_fault_of_hermes_is_caught_with_its_fix(sound, cli, faults):
    planted = [(FAULTS | OF_HERMES)[fault] for fault in faults]
    for plant, _ in planted:
        plant(sound)
    assert faults_in(cli("doctor", code=1)) == {name for _, expected in planted for name in expected}


RENAMES = """
import cli, tools.terminal_tool
from agent import credential_pool

def register(ctx):
    del cli._notify_session_finalize, tools.terminal_tool._check_all_guards
    del credential_pool.CredentialPool._refresh_entry
"""


def test_a_convenience_that_hermes_lacks_is_named_and_children_still_run(sound):
    sound.plugin("renames", RENAMES)
    assert sound("run", "x").stdout == "OK\n"
    (errors,) = sound.home.glob(".local/share/polyroute/runs/*/children/*/stderr")
    assert "Traceback" not in errors.read_text()
    checks = sound("doctor", "--json", code=1).json["checks"]
    faults = [check for check in checks if not check["ok"]]
    assert {fault["name"] for fault in faults} == {"hermes: internals"}
    assert "no cli._notify_session_finalize, so your `on_session_finalize` hooks" in faults[0]["detail"]
    assert "._check_all_guards, so an agent can only name a check" in faults[-1]["detail"]


def test_before_setup_doctor_says_to_run_it(cli):
    assert "polyroute setup" in cli("doctor", code=1).stdout


def test_doctor_names_the_settings_that_children_do_not_get(sound):
    sound.configure(
        approvals={"mode": "off"},
        fallback_providers=[{"provider": "lab", "model": "small-1"}],
        memory={"nudge_interval": 0},
        agent={"environment_probe": True},
        hooks={"pre_tool_call": [{"command": "guard.sh"}]},
    )
    checks = sound("doctor", "--json", env={"HERMES_YOLO_MODE": "1"}, code=1).json["checks"]
    approvals, fallbacks = (check["detail"] for check in checks if check["name"] == "hermes: withheld")
    assert approvals.startswith("children do not get HERMES_YOLO_MODE, approvals.mode. A child has nobody")
    assert fallbacks.startswith("children do not get fallback_providers. Another model")
    (fault,) = (check for check in checks if not check["ok"])
    assert "`guard.sh`, since it is not approved" in fault["detail"]

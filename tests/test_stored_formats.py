"""What a release stored opens in every later one. Add a folder for each version; change no old one."""

import json
import shutil

import pytest
import yaml
from support import briefs
from support.machine import DATA

pytestmark = pytest.mark.parametrize(
    "stored", sorted((DATA / "stored").iterdir()), ids=lambda path: path.name
)


def restore(machine, source, folder):
    """Copy a sample run to this machine, and give its id."""
    (run,) = source.iterdir()
    for path in filter(lambda path: path.is_file(), run.rglob("*")):
        machine.write(
            folder / path.relative_to(source), path.read_text("utf-8").replace("/sample", str(machine.root))
        )
    return run.name


def test_settings(cli, machine, stored):
    machine.write(machine.settings_file, (stored / "settings.yaml").read_bytes())
    settings = cli("config", "show", "--json").json["settings"]
    assert settings["delegation"]["profiles"]["boxed"]["terminal"]["image"] == "python:3.12"
    assert (settings["preset"], settings["polybrain"]["models"]["verifier"]) == ("kael", "careful")


def test_the_manifest(cli, machine, stored):
    machine.write(machine.config, (stored / "setup" / "config.yaml").read_bytes())
    machine.write(
        machine.hermes_home / "polyroute" / "manifest.json", (stored / "setup" / "manifest.json").read_bytes()
    )
    cli("setup")
    assert yaml.safe_load(machine.config.read_bytes())["mcp_servers"]["polyroute"]["command"] == str(
        machine.command[0]
    )
    cli("uninstall")
    assert machine.config.read_text() == "# mine\nmodel: m\n"


def test_runs_show_and_resume(hermes, server, stored):
    run = restore(hermes, stored / "run", hermes.home / ".local" / "share" / "polyroute" / "runs")
    brief = restore(hermes, stored / "brief", hermes.hermes_home / "plans" / "polybrain")
    assert "12,000 bikes" in hermes("runs", "show", brief).stdout
    assert [child["text"] for child in hermes("runs", "resume", run, "--json").json["children"]] == [
        "FIRST",
        "OK",
    ]
    source = str(hermes.write("bikes.html", briefs.BIKES))
    claims = [briefs.claim("Revenue was $4.2 million.", source)]
    server.script = briefs.crew({"sales": claims, "revenue": claims}, plan="not asked again")
    assert "$4.2 million" in hermes("runs", "resume", brief).stdout


def test_a_run_of_a_newer_release_is_refused(cli, machine, stored):
    folder = machine.home / ".local" / "share" / "polyroute" / "runs"
    shutil.copytree(stored / "run", folder)
    (record,) = folder.glob("*/run.json")
    record.write_text(json.dumps({"format_version": 99}))
    assert "newer polyroute" in cli("runs", "show", record.parent.name, code=2).stderr
    assert cli("runs", "list", "--json").json["warnings"]

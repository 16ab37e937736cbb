"""What a release stored opens in every later one, and what programs used of it still works.

scripts/store_samples.py makes a release's folder. Add one for each release, and change no old one.
"""

import json

import pytest
import yaml
from support import briefs, promises
from support.machine import CHECKOUT, RELEASES, restore

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def promised(release, part):
    return json.loads((release / "surface.json").read_bytes())[part]


def broken(before, now):
    lost = {name: sorted(set(each) - set(now.get(name, ()))) for name, each in before.items()}
    return {name: each for name, each in lost.items() if each or name not in now}


def test_the_python_api(release):
    now, before = promises.functions(), promised(release, "functions")
    assert broken(before, now) == {}
    assert all("=" in each for name in before for each in set(now[name]) - set(before[name]))


def test_commands_and_flags(release):
    assert broken(promised(release, "flags"), promises.flags()) == {}


def test_mcp_arguments(release, machine):
    assert broken(promised(release, "mcp_arguments"), promises.mcp_arguments(machine)) == {}


def test_json_fields(release, hermes, server):
    promises.furnish(hermes, server)
    assert broken(promised(release, "json_fields"), promises.json_fields(hermes, server)) == {}


def test_settings(cli, machine, release):
    machine.write(machine.settings_file, (release / "settings.yaml").read_bytes())
    settings = cli("config", "show", "--json").json["settings"]
    assert settings["delegation"]["profiles"]["boxed"]["terminal"]["image"] == "python:3.12"
    assert settings["preset"] == "kael"
    assert settings["polybrain"]["models"]["verifier"] == "careful"


def test_an_install_is_upgraded_and_removed_whole(cli, machine, release):
    restore(machine, release / "install", machine.hermes_home)
    (report,) = cli("setup", "--json").json["runtimes"]
    assert {file["action"] for file in report["files"]} <= {"create", "update"}
    entry = yaml.safe_load(machine.config.read_bytes())["mcp_servers"]["polyroute"]
    assert entry["command"] == str(machine.command[0])
    skill = "delegation-routing-v2/SKILL.md"
    assert (machine.hermes_home / "skills" / skill).read_bytes() == (CHECKOUT / "skills" / skill).read_bytes()
    cli("uninstall")
    assert machine.config.read_text() == "# mine\nmodel: m\n"


@pytest.mark.parametrize("state", ["whole", "partial"])
@pytest.mark.parametrize("kind", promises.RUNS)
def test_a_run_opens_with_all_that_it_stored(cli, machine, release, kind, state):
    folder = machine.released_run(release, f"{kind}-{state}")
    stored = json.loads((folder / "run.json").read_bytes())["result"]
    assert holds(cli("runs", "show", folder.name, "--json").json, stored)
    assert stored.get("text", "").strip() in cli("runs", "show", folder.name).stdout
    if state == "whole":
        assert holds(cli("runs", "resume", folder.name, "--json").json, stored)


def holds(shown, stored):
    if isinstance(stored, dict):
        return all(key in shown and holds(shown[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(shown) == len(stored) and all(map(holds, shown, stored))
    return shown == stored


def resumed(hermes, server, release, kind, script):
    promises.furnish(hermes, server)
    server.script = script
    return hermes("runs", "resume", hermes.released_run(release, f"{kind}-partial").name, "--json").json


def test_a_partial_run_pays_only_for_its_unfinished_child(hermes, server, release):
    result = resumed(hermes, server, release, "run", promises.script("run", whole=True))
    assert [child["text"] for child in result["children"]] == ["FIRST", "SECOND"]
    assert len(server.requests) == 1


def test_a_child_of_a_partial_run_can_be_replied_to(hermes, server, release):
    run = hermes.released_run(release, "run-partial")
    hermes.write("notes.txt", "")
    assert hermes("runs", "reply", run.name, "And then?", "--child", 1).stdout == "OK\n"
    assert "FIRST" in json.dumps(server.requests[0].messages)
    assert "Say second" in hermes("runs", "log", run.name, "--child", 2).stdout


def test_a_partial_brief_pays_only_for_its_unfinished_task_and_what_follows(hermes, server, release):
    result = resumed(hermes, server, release, "brain", promises.script("brain", whole=True))
    assert "12,000 bikes" in result["text"]
    assert "48,000 helmets" in result["text"]
    stages = [briefs.task_of(request) or briefs.stage_of(request) for request in server.requests]
    assert stages == ["helmets", "synthesis", "verification"]
    assert server.fetched == ["/helmets"]


def test_a_partial_brief_that_gains_nothing_keeps_its_synthesis_and_verdicts(hermes, server, release):
    promises.furnish(hermes, server)
    server.script = promises.script("brain", whole=False)
    run = hermes.released_run(release, "brain-partial")
    assert "12,000 bikes" in hermes("runs", "resume", run.name, code=3).stdout
    assert {briefs.task_of(request) for request in server.requests} == {"helmets"}


def test_a_partial_check_pays_only_for_its_missing_verdicts(hermes, server, release):
    result = resumed(hermes, server, release, "verify", promises.script("verify", whole=True))
    assert {claim["status"] for claim in result["claims"]} == {"supported"}
    (request,) = server.requests
    assert "12,000" not in request.prompt


def test_a_run_of_a_newer_release_is_refused(cli, machine, release):
    folder = machine.released_run(release, "run-whole")
    (folder / "run.json").write_text(json.dumps({"format_version": 99}))
    assert "newer polyroute" in cli("runs", "show", folder.name, code=2).stderr
    assert cli("runs", "list", "--json").json["warnings"]

"""What a release stored opens in every later one, and what programs used of it still works.

scripts/store_samples.py makes a release's folder. Add one for each release, and change no old one.
"""

import json
import os

import pytest
import yaml
from support import briefs, promises, samples
from support.machine import CHECKOUT, RELEASES, restore
from support.workers import writes


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def each_sample(*patterns):
    found = [(each, path.name) for each in RELEASES for glob in patterns for path in sorted(each.glob(glob))]
    assert found
    return pytest.mark.parametrize(("release", "name"), found, ids=lambda each: getattr(each, "name", each))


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


def test_mcp_arguments(machine):
    now = promises.mcp_arguments(machine)
    for release in RELEASES:
        assert broken(promised(release, "mcp_arguments"), now) == {}


@pytest.mark.scripted
def test_json_fields(hermes, server):
    promises.furnish(hermes, server)
    now = promises.json_fields(hermes, server)
    for release in RELEASES:
        assert broken(promised(release, "json_fields"), now) == {}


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


@each_sample("run-*", "brain-*", "verify-*", "domains-*", "changes-*")
def test_a_run_opens_with_all_that_it_stored(cli, machine, release, name):
    stored = json.loads(next((release / name).glob("*/run.json")).read_bytes())["result"] or {}
    folder = machine.released_run(release, name)
    stored = json.loads(json.dumps(stored).replace("/sample", str(machine.root)))
    assert holds(cli("runs", "show", folder.name, "--json").json, stored)
    assert stored.get("text", "").strip() in cli("runs", "show", folder.name).stdout
    assert all(call["prompt"] for call in cli("runs", "log", folder.name, "--json").json["calls"])
    if stored.get("status") == "ok" and name != "run-cached":
        assert holds(cli("runs", "resume", folder.name, "--json").json, stored)


@each_sample("exports/*")
def test_a_brief_exports_as_it_did(cli, machine, release, name):
    cli("runs", "export", machine.released_run(release, name.partition(".")[0]).name, name)
    now = (machine.work / name).read_text().replace("*†", "*").replace("† *The", "*Italics mark the")
    assert now == (release / "exports" / name).read_text()


def holds(shown, stored):
    if isinstance(stored, dict):
        return all(key in shown and holds(shown[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(shown) == len(stored) and all(map(holds, shown, stored))
    return shown == stored and type(shown) is type(stored)


def resumed(hermes, server, release, name, script, code=0):
    promises.furnish(hermes, server)
    server.script = script
    return hermes("runs", "resume", hermes.released_run(release, name).name, "--json", code=code).json


@each_sample("run-partial", "run-resumed")
@pytest.mark.scripted
def test_a_partial_run_pays_only_for_its_unfinished_child(hermes, server, release, name):
    result = resumed(hermes, server, release, name, promises.script("run", whole=True))
    assert [child["text"] for child in result["children"]] == ["FIRST", "SECOND"]
    assert len(server.requests) == 1


def test_a_child_of_a_partial_run_can_be_replied_to(hermes, cli, server, release):
    run = hermes.released_run(release, "run-partial")
    hermes.write("notes.txt", "It has 3 shops.")
    assert hermes("runs", "reply", run.name, "And then?", "--child", 1).stdout == "OK\n"
    assert "FIRST" in json.dumps(server.requests[0].messages)
    assert "Say second" in cli("runs", "log", run.name, "--child", 2).stdout


@each_sample("domains-*")
@pytest.mark.scripted
def test_an_orchestrator_pays_only_for_its_unfinished_leaf_and_its_summary(hermes, server, release, name):
    result = resumed(hermes, server, release, name, samples.domains("SECOND"))
    assert [child["text"] for child in result["children"]] == ["SUMMARY", "DIRECT"]
    assert [leaf["text"] for leaf in result["children"][0]["children"]] == ["FIRST", "SECOND"]
    assert len(server.requests) == 2


@each_sample("brain-partial", "brain-resumed")
@pytest.mark.scripted
def test_a_partial_brief_pays_only_for_its_unfinished_task_and_what_follows(hermes, server, release, name):
    result = resumed(hermes, server, release, name, promises.script("brain", whole=True))
    assert "12,000 bikes" in result["text"]
    assert "48,000 helmets" in result["text"]
    stages = [briefs.task_of(request) or briefs.stage_of(request) for request in server.requests]
    assert stages == ["helmets", "synthesis", "verification"]
    assert server.fetched == ["/helmets"]


@pytest.mark.scripted
def test_a_partial_brief_that_gains_nothing_keeps_its_synthesis_and_verdicts(hermes, server, release):
    result = resumed(hermes, server, release, "brain-partial", promises.script("brain", whole=False), code=3)
    assert "12,000 bikes" in result["text"]
    stages = {briefs.task_of(request) or briefs.stage_of(request) for request in server.requests}
    # Only the later release's verifier was tested, and it had failed.
    assert stages == {"helmets", *(["verification"] if release.name != "0.1.0" else [])}


@each_sample("verify-partial", "verify-resumed")
@pytest.mark.scripted
def test_a_partial_check_pays_only_for_its_missing_verdicts(hermes, server, release, name):
    result = resumed(hermes, server, release, name, promises.script("verify", whole=True))
    assert {claim["status"] for claim in result["claims"]} == {"supported"}
    (request,) = server.requests
    assert "12,000" not in "".join(briefs.statements_in(request).values())


@each_sample("changes-waiting", "changes-applied")
@pytest.mark.skipif(os.name == "nt", reason="their check is a shell script")
def test_changes_that_wait_are_shown_and_applied(cli, machine, release, name):
    run_id = machine.released_run(release, name).name
    children = cli("runs", "diff", run_id, "--json").json["children"]
    assert [child["status"] for child in children] == ["ok", "ok", "failed"]
    assert "+BROKEN" in children[2]["patch"]
    cli("runs", "apply", run_id)
    assert {path.name: path.read_text() for path in machine.work.glob("*.txt")} == {
        "a.txt": "a\nuncommitted\n",
        "b.txt": "b\n",
        "c.txt": "c\n",
    }


@pytest.mark.parametrize("release", RELEASES[1:2], ids=["0.2.0"])
def test_what_a_broken_reply_left_under_an_ok_status_is_no_longer_ok(cli, machine, release):
    run_id = machine.released_run(release, "changes-broken-reply").name
    assert cli("runs", "diff", run_id, "--json").json["children"][0]["status"] == "interrupted"
    assert "no child is ok" in cli("runs", "apply", run_id, code=1).stderr


@each_sample("changes-killed")
@pytest.mark.scripted
def test_killed_children_go_on_from_their_changes_and_an_answer_is_only_checked(
    hermes, server, release, name
):
    result = resumed(hermes, server, release, name, writes("d.txt", "rest\n"))
    assert [child["files_changed"] for child in result["children"]] == [["b.txt"], ["c.txt", "d.txt"]]
    assert not server.asked("<first>")


@each_sample("changes-in-place")
@pytest.mark.scripted
def test_a_child_in_place_keeps_the_credit_for_its_changes(hermes, server, release, name):
    assert resumed(hermes, server, release, name, lambda request: "It is there.")["files_changed"] == [
        "b.txt"
    ]


@each_sample("cached-answer.json")
@pytest.mark.scripted
def test_a_cached_answer_is_read(hermes, server, release, name):
    hermes.write("notes.txt", "It has 3 shops.")
    hermes(*samples.CACHED)
    (answer,) = hermes.home.glob(".cache/polyroute/answers/*")
    answer.write_bytes((release / name).read_bytes())
    assert hermes(*samples.CACHED).stdout == "CACHED\n"
    assert len(server.requests) == 1


def test_a_run_of_a_newer_release_is_refused(cli, machine, release):
    folder = machine.released_run(release, "run-whole")
    (folder / "run.json").write_text(json.dumps({"format_version": 99}))
    assert "newer polyroute" in cli("runs", "show", folder.name, code=2).stderr
    assert cli("runs", "list", "--json").json["warnings"]

"""`last`, `runs list` and `runs prune`."""

import json
import os
import sys

import pytest
from msgspec.structs import replace
from support.machine import RELEASES

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="its children are shell commands")


def repository(machine, name):
    machine.work = machine.root / name
    machine.write("sub/a.txt", "a\n")
    machine.run("git", "init", "-q")
    return machine.work


@needs_posix
def test_last_is_the_newest_run_of_this_repository(machine, changed, cli):
    first, (ours, _) = repository(machine, "first"), changed.in_a_worktree("touch ours")
    second, (theirs, _) = repository(machine, "second"), changed.in_a_worktree("touch theirs")
    machine.work = first / "sub"
    assert cli("runs", "apply", "last", "--json").json["run_id"] == ours.id
    assert [(first / "ours").exists(), (second / "theirs").exists()] == [True, False]
    assert cli("runs", "undo", "--json").json["run_id"] == ours.id

    machine.work = machine.root / "work"
    for command in (["apply", "last"], ["undo"], ["reply", "last", "x"], ["resume", "last"]):
        assert f"{theirs.id}, ran in {second}" in cli("runs", *command, code=2).stderr
    for command in ("show", "diff", "log"):
        shown = cli("runs", command, "last", "--json")
        assert (shown.json["run_id"], shown.json["folder"]) == (theirs.id, str(second))
        assert f"ran in {second}" in shown.stderr
    assert str(second) in cli("runs", "apply", theirs.id).stdout


def test_a_repository_of_dotfiles_does_not_make_the_home_one_project(machine, changed, cli):
    machine.work = machine.home
    machine.run("git", "init", "-q")
    for name in ("letters", "taxes"):
        (machine.home / name).mkdir()
    machine.work = machine.home / "letters"
    run = changed.new()
    assert cli("runs", "diff", "last", "--json").json["folder"] == str(machine.work)
    machine.work = machine.home / "taxes"
    assert f"{run.id}, ran in" in cli("runs", "undo", code=2).stderr


def test_for_an_export_last_is_the_newest_brief_and_the_list_has_folders_and_costs(machine, changed, cli):
    run = changed.new()
    assert "no run of `brain`" in cli("runs", "export", "last", "a.md", code=2).stderr
    brief = machine.released_run(RELEASES[0], "brain-whole")
    attempt = {
        "model": "m",
        "provider": None,
        "status": "ok",
        "error": None,
        "session_id": None,
        "tool_calls": 0,
    }
    usage = {"input_tokens": 1, "output_tokens": 1, "cost_usd": 0.25}
    run.append(
        "calls",
        {"label": "a", "role": "a", "started": 0, "seconds": 1, "attempt": attempt | {"usage": usage}},
    )
    assert cli("runs", "export", "last", "a.md", "--json").json["run_id"] == brief.name
    lines = cli("runs", "list").stdout.splitlines()
    assert lines[0].split()[3:5] == ["$0.2500", str(machine.work)]
    assert "cost unknown" in lines[-1]


def age(run):
    run.save(replace(run.record(), created="2020-01-01T00:00:00.000+00:00"))
    return run


@needs_posix
def test_prune_keeps_what_is_new_running_or_waiting_and_says_what_it_freed(machine, project, changed, cli):
    machine.write("large.bin", os.urandom(2_000_000))
    applied, waiting = (age(changed.in_a_worktree(f"touch {name}")[0]) for name in "ab")
    cli("runs", "apply", applied.id)
    new, running = changed.new(), age(changed.new())
    running.save(replace(running.record(), status="running"))
    root = new.folder.parent
    assert len({path.stat().st_ino for path in root.rglob("*") if path.stat().st_size > 1_000_000}) == 1

    listed = cli("runs", "prune", "--older-than", "30d", "--dry-run", "--json").json
    assert [each["run_id"] for each in listed["removed"]] == [applied.id]
    assert {each["run_id"] for each in listed["kept"]} == {waiting.id, running.id}
    assert 0 < listed["freed_bytes"] < 1_000_000  # the other run still needs the large file
    assert applied.folder.exists()
    assert "removed 2 runs, and freed 2.0 MB" in cli("runs", "prune", "--older-than", "30d", "--force").stdout
    assert {path.name for path in root.iterdir()} == {new.id, running.id}


@pytest.mark.parametrize("given", ["30", "a month", "-1d", ""])
def test_an_age_needs_its_unit(cli, given):
    assert "as in --older-than 30d" in cli("runs", "prune", "--older-than", given, code=2).stderr


@needs_posix
def test_a_damaged_run_is_named_and_never_passed_over_by_a_command_that_writes(
    machine, project, changed, cli
):
    age(changed.in_a_worktree("touch a")[0])
    machine.write(changed.new().folder.with_name("20990101-000000-abcdef") / "run.json", json.dumps({}))
    assert "damaged" in cli("runs", "apply", "last", code=2).stderr
    assert "damaged" in cli("runs", "prune", "--older-than=1d").stderr

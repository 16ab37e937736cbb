"""The chain of migrations itself. tests/test_promises.py holds what comes out of it to the releases."""

import itertools
import json
import os
import shutil

import pytest
from support import promises
from support.machine import DATA, RELEASES

from polyroute.errors import PolyrouteError
from polyroute.runs.store import FORMAT_VERSION, Run
from polyroute.sources.fetching.copies import Copies

QUICK = [("0.1.0", "run-partial"), ("0.2.0", "changes-waiting")]


def samples():
    for release in RELEASES:
        for name in sorted(path.parent.parent.name for path in release.glob("*/*/run.json")):
            marks = [] if (release.name, name) in QUICK else [pytest.mark.slow]
            yield pytest.param(release, name, marks=marks, id=f"{release.name}-{name}")


class Killed(BaseException):
    pass


def contents(folder):
    """But for what a kill may leave behind, and nothing reads."""
    names = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in names.items() if not name.endswith((".lock", ".tmp"))}


@pytest.mark.parametrize(("release", "name"), list(samples()))
def test_a_migration_that_is_killed_at_any_write_loses_nothing(machine, monkeypatch, release, name):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    folder = machine.released_run(release, name)
    old = shutil.copytree(folder, machine.root / "old")
    assert Run(folder).record().format_version == FORMAT_VERSION
    migrated, replace = contents(folder), os.replace
    for number in itertools.count():
        shutil.rmtree(folder)
        shutil.copytree(old, folder)
        writes = itertools.count()

        def killing(*paths):
            if next(writes) == number:  # noqa: B023
                raise Killed
            replace(*paths)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", killing)
            try:
                Run(folder).record()
                break
            except Killed:
                pass
        Run(folder).record()
        assert contents(folder) == migrated
    assert number


def test_a_folder_that_cannot_be_written_says_so_and_stays_as_it_was(machine):
    folder = machine.released_run(RELEASES[-1], "run-whole")
    (folder / "rounds").touch()
    before = contents(folder)
    with pytest.raises(PolyrouteError, match="cannot be brought up"):
        Run(folder).record()
    assert contents(folder) == before


def test_an_earlier_run_that_has_lost_its_request_is_named_as_damaged(machine, cli):
    record = machine.released_run(RELEASES[0], "run-whole") / "run.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"request": None}))
    assert "run.json: damaged" in cli("runs", "list", "--json").json["warnings"][0]


def test_a_run_that_an_earlier_release_still_works_on_is_left_alone(machine):
    import psutil

    folder = machine.released_run(RELEASES[-1], "changes-killed")
    alive = {"pid": os.getpid(), "pid_started": psutil.Process().create_time()}
    (folder / "run.json").write_text(json.dumps(json.loads((folder / "run.json").read_text()) | alive))
    before = contents(folder)
    assert Run(folder).record().status == "running"
    assert contents(folder) == before


def test_false_meant_not_said_and_a_page_is_found_under_its_one_address(machine):
    task = Run(machine.released_run(RELEASES[1], "changes-waiting")).record().request["task"]
    assert (task["worktree"], task["subtasks"][0]["worktree"], task["subtasks"][0]["write_allowed"]) == (
        True,
        None,
        None,
    )
    Run(folder := machine.released_run(RELEASES[0], "brain-rich")).record()
    assert "48,000" in Copies(folder / "pages").get(promises.HELMETS_URL).text


def test_no_stored_field_goes_or_changes_without_a_migration():
    """A new field needs a default. For anything else, add a step, raise the version and store new shapes."""
    pinned, now = json.loads((DATA / "stored_shapes.json").read_bytes()), promises.stored_shapes()
    assert pinned.pop("format_version") == FORMAT_VERSION
    for name, fields in pinned.items():
        assert all(each in now[name] or f"{each}?" in now[name] for each in fields), name
        assert all(each.endswith("?") for each in set(now[name]) - set(fields)), name


def test_a_broken_reply_that_only_read_leaves_the_proven_work_standing(machine, cli):
    folder = machine.released_run(RELEASES[1], "changes-broken-reply")
    (exchange,) = folder.glob("children/*-reply-*/exchange.jsonl")
    said = json.loads(exchange.read_bytes())
    exchange.write_text(json.dumps(said | {"tool_uses": [{"name": "read_file", "read": ["b.txt"]}]}))
    assert cli("runs", "diff", folder.name, "--json").json["children"][0]["status"] == "ok"

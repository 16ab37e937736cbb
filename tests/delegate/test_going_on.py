"""Replies, resumes and applies after something went wrong."""

import signal
import sys
from pathlib import Path

import pytest
from support.machine import wait_for
from support.scripted import Forked
from support.server import HANG, Reply, call, steps
from support.workers import by_name, runs, task_file, writes

DOWN = Reply(status=400)


def last_patch(machine):
    return machine("runs", "diff", "last", "--json").json["children"][0]["patch"]


def test_a_cancelled_run_is_applied_in_steps_and_again_after_a_reply(hermes, server, project, cli):
    def first(request):
        return (
            steps(*[call("write_file", path="a.txt", content="2")] * 2, "Again.")
            if "Redo" in request.prompt
            else writes("a.txt", "1")
        )

    server.script = by_name(first=first, second=runs(f"{project.check} && echo b > b.txt"), stuck=HANG)
    task = task_file(hermes, ["first", "second", "stuck"], worktree=True, check=project.check)
    folder = Path(hermes("run", "--file", task, "--detach", "--json").json["run_dir"])
    wait_for(
        lambda: (
            sum(
                '"passed": true' in each.read_text().rpartition("\n")[2][:200]
                for each in folder.glob("rounds/*")
            )
            == 2
        )
    )
    cli("runs", "cancel", "last")
    assert cli("runs", "apply", "last", 1, "--json").json["files_changed"] == ["a.txt"]
    assert cli("runs", "apply", "last", "--json").json["files_changed"] == ["b.txt"]
    hermes("runs", "reply", "last", "Redo it", "--child", 1)
    cli("runs", "apply", "last", 1)
    assert project.text("a.txt") == "2"

    (folder / "changes" / "origin.json").write_text("{")
    for command in ("diff", "apply", "resume"):
        assert "origin.json: damaged" in cli("runs", command, "last", code=2).stderr
    assert (folder / "changes" / "repository").exists()


@pytest.mark.parametrize("ending", ["error", signal.SIGINT, signal.SIGKILL])
@pytest.mark.scripted
def test_a_reply_that_breaks_off_changes_neither_the_status_nor_the_work(hermes, server, project, ending):
    server.script = writes("a.txt", "GOOD")
    hermes("run", "Write it", "--worktree", "--check", project.check)
    half = call("write_file", path="a.txt", content="HALF DONE")
    server.script = steps(half, half, DOWN if ending == "error" else HANG)
    if ending == "error":
        result = hermes("runs", "reply", "last", "ABANDONED", code=None)
    else:
        process = Forked(hermes, "runs", "reply", "last", "ABANDONED")
        process.wait_until_a_child_hangs()
        result = process.end(ending)
    assert result.returncode == {"error": 3, signal.SIGINT: 130}.get(ending, -9)
    assert "the earlier answer stands" in result.stderr or ending == signal.SIGKILL
    wait_for(lambda: not hermes.processes())
    (child,) = hermes("runs", "diff", "last", "--json").json["children"]
    assert child["status"] == "ok"
    assert "+GOOD" in child["patch"]
    hermes("runs", "apply", "last")
    assert project.text("a.txt") == "GOOD"
    server.requests.clear()
    assert hermes("runs", "resume", "last", "--json").json["check"]["passed"]
    assert server.requests == []


@pytest.mark.scripted
def test_a_reply_that_breaks_off_in_place_is_not_ok_and_a_resume_mends_it(hermes, server, project):
    server.script = writes("a.txt", "1")
    hermes("run", "Write it", "--check", project.check)
    server.script = steps(*[call("write_file", path="limits.py", content="LOW = 99")] * 2, DOWN)
    result = hermes("runs", "reply", "last", "Go on", "--json", code=1).json
    assert (result["files_changed"], result["check"]["passed"]) == (["a.txt", "limits.py"], False)
    assert "runs undo" in result["next"]
    server.script = runs("git checkout limits.py")
    assert hermes("runs", "resume", "last", "--json").json["files_changed"] == ["a.txt"]
    assert "LOW IS NOT LOWER" in server.requests[-1].prompt


@pytest.mark.scripted
def test_an_escalation_that_gives_nothing_loses_nothing_and_one_that_fails_stays_up(hermes, server, project):
    weak = runs("echo 'LOW = 99' > limits.py; mkdir out; touch out/left")
    hermes.settings(roles={"reasoning": ["strong"]})
    server.script = lambda request: DOWN if request.model == "strong" else weak(request)
    result = hermes(
        "run", "x", "--worktree", "--check", project.check, "--escalate", "reasoning", "--json", code=1
    ).json
    assert result["text"] == "Done."
    assert "+LOW = 99" in last_patch(hermes)

    strong = runs("ls -a > seen.txt; echo 'HIGH = 0' > sizes.py")
    server.script = lambda request: (strong if request.model == "strong" else weak)(request)
    assert hermes("runs", "resume", "last", "--json", code=1).json["files_changed"] == [
        "seen.txt",
        "sizes.py",
    ]
    assert "+out\n" not in last_patch(hermes)
    server.requests.clear()
    server.script = runs("git checkout sizes.py")
    assert hermes("runs", "resume", "last", "--json").json["files_changed"] == ["seen.txt"]
    assert {request.model for request in server.requests} == {"strong"}


@pytest.mark.scripted
def test_after_a_kill_during_the_check_only_the_check_runs_again(hermes, server):
    hermes.write("a.txt", "")
    hermes.write(
        ".check.py",
        "import os, time\nif open('a.txt').read() and not os.path.exists('../again'):\n"
        "    open('../again', 'w').close()\n    time.sleep(200)\n",
    )
    server.script = runs("echo a >> a.txt")
    process = Forked(hermes, "run", "x", "--path", ".", "--check", f"{sys.executable} .check.py")
    wait_for((hermes.root / "again").exists)
    process.end(signal.SIGKILL)
    assert hermes("runs", "resume", "last", "--json").json["files_changed"] == ["a.txt"]
    assert (hermes.work / "a.txt").read_text() == "a\n"
    assert server.requests == []


def test_a_child_that_needs_more_than_the_budget_gets_further_with_each_resume(hermes, server):
    searches = [call("search_files", pattern=f"word{n}") for n in range(3)]
    server.script = steps(*searches[:2], HANG)  # a model that answers at once could outrun the stop
    hermes("run", "x", "--max-tokens", 240, code=3)
    server.script = steps(*searches, "Done.")
    assert hermes("runs", "resume", "last").stdout == "Done.\n"


@pytest.mark.scripted
def test_a_question_about_the_data_leaves_it_and_a_dead_provider_leaves_the_table(hermes, server):
    hermes.write("schema.json", '{"required": ["total"]}')
    command = ["run", "x", "--schema", "schema.json", "--out", "out.csv"]
    server.script = lambda request: "It says so." if "Why" in request.prompt else {"total": 3}
    hermes(*command)
    result = hermes("runs", "reply", "last", "Why?", "--json").json
    assert result["text"] == "It says so."
    assert result["data"] == {"total": 3}
    server.script = lambda request: DOWN
    assert "left as it was" in hermes(*command, code=1).stderr
    assert ",ok,3" in (hermes.work / "out.csv").read_text()

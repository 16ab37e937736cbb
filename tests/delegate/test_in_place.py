"""Children in the user's own folder: nothing is lost, and all can be taken back."""

import json
import os
import signal
import threading
import time

import pytest
from msgspec.structs import replace
from support.changed import state
from support.machine import POLYROUTE, wait_for
from support.server import Reply, call, steps
from support.workers import by_name, runs, task_file, writes

HALF = call("write_file", path="calc.py", content="def add(")


@pytest.mark.one_way
def test_a_child_that_starts_over_is_partial_and_the_users_work_comes_back(each_way, server, project, cli):
    each_way.write("gone.txt", "bye\nmy line\n")
    before = state(each_way.work)
    fix = call("patch", mode="patch", patch="*** Begin Patch\n*** Add File: .venv/new\n+1\n*** End Patch")
    go, late = each_way.root / "go", each_way.work / "late.txt"
    waits = f"(until [ -e {go} ]; do sleep 0.05; done; echo late > late.txt) > /dev/null"

    def after_its_last_call():
        go.touch()
        wait_for(lambda: late.exists() and late.stat().st_size)
        return "Fixed."

    calls = steps(
        call("terminal", command="git checkout -- ."), fix, call("terminal", command=waits, background=True)
    )
    server.script = lambda request: calls(request) if len(request.results) < 3 else after_its_last_call()
    result = each_way("run", "Fix the bug in calc.py", "--task-type=code", "--json", code=3).json
    assert result["gaps"] == ["it threw away uncommitted work in gone.txt"]
    assert result["files_changed"] == [".venv/new", "calc.py", "gone.txt", "late.txt"]
    assert f"polyroute runs undo {result['run_id']}" in result["next"]
    cli("runs", "undo")
    assert state(each_way.work) == before
    assert "next" not in cli("runs", "show", "last", "--json").json


def assert_shown_and_taken_back(machine, cli, before):
    machine.write("sizes.py", "HIGH = 10  # mine\n")
    assert "-# uncommitted" in cli("runs", "diff", "last", "--json").stdout
    cli("runs", "undo")
    assert state(machine.work) == before | {"sizes.py": (0o644, b"HIGH = 10  # mine\n")}


@pytest.mark.scripted
@pytest.mark.parametrize("ending", ["error", "check", "timeout"])
def test_half_a_file_is_shown_and_taken_back_after_a_failure(hermes, server, model, project, cli, ending):
    before, launch = state(hermes.work), model.launch
    server.script = steps(HALF, "Done." if ending == "check" else Reply(status=400))
    if ending == "timeout":
        hangs = {"argv": ["sh", "-c", "echo; exec sleep 982"], "start": None, "on_line": lambda line: None}
        model.launch = lambda *arguments: replace(launch(*arguments), **hangs)
    options = {
        "error": [],
        "check": ["--check", "grep -q return calc.py"],
        "timeout": ["--timeout-seconds", 1],
    }
    ended = hermes("run", "Fix the bug in calc.py", "--task-type=code", *options[ending], code=None)
    assert "polyroute runs undo" in ended.stderr
    assert ("timeout:" in ended.stderr) == (ending == "timeout")
    assert not hermes.processes()
    assert_shown_and_taken_back(hermes, cli, before)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL] if os.name == "posix" else [])
def test_half_a_file_is_shown_and_taken_back_after_a_signal(hermes, server, project, cli, ending):
    before = state(hermes.work)
    server.script = steps(HALF, call("terminal", command="echo half > limits.py; sleep 982"))
    process = hermes.start(POLYROUTE, "run", "Fix the bug in calc.py", "--task-type=code")
    wait_for(lambda: "sleep 982" in hermes.processes().values())
    log = cli("runs", "log", "last").stdout
    assert "running" in log
    assert "tool: write_file" in log
    assert "tool (not ended): terminal echo half" in log
    process.send_signal(ending)
    said = process.communicate()[1]
    wait_for(lambda: not hermes.processes())
    if ending == signal.SIGKILL:
        said = cli("runs", "show", "last").stderr
        time.sleep(0.3)  # an edit right after the last sign of life still counts as the command's
    assert "polyroute runs undo" in said
    assert_shown_and_taken_back(hermes, cli, before)


def test_a_child_that_only_reads_has_nothing_kept_and_no_save_of_the_users_is_its_work(
    hermes, server, project, cli
):
    hermes.settings(delegation={"max_concurrent_children": 1})
    reads = steps(call("read_file", path="calc.py"), call("terminal", command="git diff | head"), "Fine.")
    looks, kept = steps(call("terminal", command="echo 'R & D &)' | sort"), "Done."), []

    def while_the_user_saves(request):
        kept.append(list(hermes.home.glob(".local/share/polyroute/runs/*/changes")))
        hermes.write(f"mine-{len(request.results)}.txt", "mine")
        return looks(request)

    server.script = by_name(reviewer=reads, fixer=while_the_user_saves)
    subtasks = [
        {"description": "Review calc.py <reviewer>", "task_type": "code"},
        {"description": "Fix the bug <fixer>", "check": "true"},
    ]
    result = hermes("run", "--file", task_file(hermes, subtasks), "--json", code=3).json
    reviewer, fixer = result["children"]
    assert reviewer["status"] == "ok"
    assert (fixer["files_changed"], fixer["gaps"]) == ([], ["it changed no file"])
    assert "<reviewer>" in server.requests[0].prompt
    assert kept[0] == []
    shown = cli("runs", "show", "last", "--json", code=None).stdout
    assert json.dumps(json.loads(shown)) == json.dumps(result)
    assert '"timeout_seconds": 600,' in shown
    assert "nothing to undo" in cli("runs", "undo", code=1).stderr


@pytest.mark.scripted
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fix_from_before_a_kill_counts(hermes, server):
    hermes.write("a.txt", "BROKEN")
    if not (pid := os.fork()):
        try:
            fix = writes("a.txt", "fixed")
            server.script = lambda request: (
                os.kill(os.getpid(), signal.SIGKILL) if request.results else fix(request)
            )
            hermes("run", "Fix it", "--check", "grep -q fixed a.txt")
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    server.script = lambda request: "The fix is already there."
    result = hermes("runs", "resume", "last", "--json").json
    assert (result["files_changed"], result["check_before"]["passed"]) == (["a.txt"], False)


@pytest.mark.scripted
def test_what_was_taken_back_is_done_again_by_a_resume(hermes, server):
    server.script = by_name(one=writes("a.txt", "1"), two=Reply(status=400))
    hermes("run", "--file", task_file(hermes, ["one", "two"], task_type="code", write_allowed=True), code=3)
    hermes("runs", "undo")
    server.script = by_name(one=writes("a.txt", "1"), two="Done.")
    assert hermes("runs", "resume", "last", "--json").json["files_changed"] == ["a.txt"]
    assert (hermes.work / "a.txt").exists()


@pytest.mark.one_way
def test_siblings_that_write_one_file_keep_both_lines(either_way, server):
    machine, both_have_read = either_way, threading.Barrier(2, timeout=60)
    machine.write("list.txt", "start\n")

    def adds(line):
        def script(request):
            if not request.results or "Read it again" in request.results[-1]:
                return call("read_file", path="list.txt")
            if "bytes_written" in request.results[-1]:
                return "Done."
            if len(request.results) == 1:
                both_have_read.wait()
            seen = [each for each in ("start", "one", "two") if f"|{each}" in request.results[-1]]
            return call("write_file", path="list.txt", content="\n".join([*seen, line, ""]))

        return script

    server.script = by_name(one=adds("one"), two=adds("two"))
    machine("run", "--file", task_file(machine, ["one", "two"], task_type="code", write_allowed=True))
    assert sorted((machine.work / "list.txt").read_text().split()) == ["one", "start", "two"]


@pytest.mark.scripted
def test_siblings_whose_commands_write_one_file_are_not_ok(hermes, server):
    hermes.write("list.txt", "start\n")
    hermes.settings(delegation={"max_concurrent_children": 1})
    server.script = by_name(one=runs("echo 1 > list.txt"), two=runs("echo 22 > list.txt"))
    task = task_file(hermes, ["one", "two"], task_type="code", write_allowed=True)
    assert (
        "children 1 and 2 each changed list.txt"
        in hermes("run", "--file", task, "--json", code=3).json["gaps"][0]
    )


@pytest.mark.scripted
def test_a_subtask_stays_out_of_the_worktrees_and_an_ignored_result_is_kept(hermes, server, project):
    server.script = by_name(worker=writes("out/result.csv", "1"), reviewer="It looks fine.")
    task = task_file(hermes, ["worker", {"description": "<reviewer>", "worktree": False}])
    children = hermes("run", "--file", task, "--worktree", "--json").json["children"]
    assert [(each["worktree"], each["files_changed"]) for each in children] == [
        (True, ["out/result.csv"]),
        (False, []),
    ]
    hermes("runs", "apply", "last")
    assert project.text("out/result.csv") == "1"


@pytest.mark.scripted
@pytest.mark.parametrize("apart", [[], ["--worktree"]], ids=["in place", "in worktrees"])
def test_an_orchestrators_leaves_change_files_as_part_of_its_work(hermes, server, project, apart):
    def script(request):
        if "Your subtasks gave" in request.prompt:
            return "Summed up."
        if "# Delegation routing" in request.system:
            name = "a" if "<a>" in request.prompt else "b"
            return {"subtasks": [{"description": f"Leaf {name}.txt", "task_type": "code"}]}
        return writes("a.txt" if "Leaf a" in request.prompt else "out/b.txt", "1")(request)

    server.script, before = script, state(hermes.work)
    result = hermes(
        "run", "--file", hermes.write("../task.yaml", {"domains": ["<a>", "<b>"]}), *apart, "--json"
    ).json
    assert [each["files_changed"] for each in result["children"]] == [["a.txt"], ["out/b.txt"]]
    assert result["children"][0]["children"][0]["files_changed"] == ["a.txt"]
    if apart:
        hermes("runs", "apply", "last")
    assert project.text("a.txt") == "1"
    hermes("runs", "undo")
    assert state(hermes.work) == before

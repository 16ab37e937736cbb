"""Children in the user's own folder, on the real Hermes: nothing is lost, and all can be taken back."""

import json
import signal
import threading

import pytest
from support.changed import state
from support.machine import POLYROUTE, wait_for
from support.server import HANG, Reply, call, steps
from support.workers import by_name, runs, task_file, writes

HALF = call("write_file", path="calc.py", content="def add(")


@pytest.mark.one_way
def test_a_child_that_starts_over_is_partial_and_the_users_work_comes_back(each_way, server, project):
    each_way.write("gone.txt", "bye\nmy line\n")
    before = state(each_way.work)
    fix = call("patch", mode="patch", patch="*** Begin Patch\n*** Add File: .venv/new\n+1\n*** End Patch")
    late = call("terminal", command="(sleep 0.5; echo late > late.txt) > /dev/null", background=True)
    server.script = steps(
        call("terminal", command="git checkout -- ."), fix, late, Reply("Fixed.", delay=1.5)
    )
    result = each_way("run", "Fix the bug in calc.py", "--task-type=code", "--json", code=3).json
    assert result["gaps"] == ["it threw away uncommitted work in gone.txt"]
    assert result["files_changed"] == [".venv/new", "calc.py", "gone.txt", "late.txt"]
    assert f"polyroute runs undo {result['run_id']}" in result["next"]
    each_way("runs", "undo")
    assert state(each_way.work) == before
    assert "next" not in each_way("runs", "show", "last", "--json").json


@pytest.mark.parametrize("ending", ["error", "check", "timeout", signal.SIGINT, signal.SIGKILL])
def test_half_a_file_is_shown_and_taken_back_after_any_ending(hermes, server, project, ending):
    before = state(hermes.work)
    slow = call("terminal", command="echo half > limits.py; sleep 982")
    server.script = steps(
        HALF, {"error": Reply(status=400), "check": "Done.", "timeout": HANG}.get(ending, slow)
    )
    options = {"check": ["--check", "grep -q return calc.py"], "timeout": ["--timeout-seconds", 4]}.get(
        ending, []
    )
    process = hermes.start(POLYROUTE, "run", "Fix the bug in calc.py", "--task-type=code", *options)
    if isinstance(ending, signal.Signals):
        wait_for(lambda: "sleep 982" in hermes.processes().values())
        log = hermes("runs", "log", "last").stdout
        assert "running" in log
        assert "tool: write_file" in log
        assert "tool (not ended): terminal echo half" in log
        process.send_signal(ending)
    said = process.communicate()[1]
    wait_for(lambda: not hermes.processes())
    assert "polyroute runs undo" in (
        hermes("runs", "show", "last").stderr if ending == signal.SIGKILL else said
    )
    threading.Event().wait(0.3)
    hermes.write("sizes.py", "HIGH = 10  # mine\n")
    assert "-# uncommitted" in hermes("runs", "diff", "last").stdout
    hermes("runs", "undo")
    assert state(hermes.work) == before | {"sizes.py": (0o644, b"HIGH = 10  # mine\n")}


def test_what_the_user_saves_meanwhile_is_not_the_childs_work(hermes, server):
    looks = steps(call("terminal", command="echo 'R & D &)' | sort"), "Done.")
    server.script = lambda request: (
        hermes.write(f"mine-{len(request.results)}.txt", "mine") and looks(request)
    )
    result = hermes("run", "Fix the bug", "--check", "true", "--json", code=3).json
    assert (result["files_changed"], result["gaps"]) == ([], ["it changed no file"])
    assert "nothing to undo" in hermes("runs", "undo", code=1).stderr


def test_a_child_that_only_reads_has_nothing_kept(hermes, server, project):
    server.script = steps(
        call("read_file", path="calc.py"), call("terminal", command="git diff | head"), "Fine."
    )
    result = hermes("run", "Review calc.py", "--task-type=code", "--json").json
    assert not list(hermes.home.glob(".local/share/polyroute/runs/*/changes"))
    shown = hermes("runs", "show", "last", "--json").stdout
    assert json.dumps(json.loads(shown)) == json.dumps(result)
    assert '"timeout_seconds": 600,' in shown


def test_a_fix_from_before_a_kill_counts(hermes, server):
    hermes.write("a.txt", "BROKEN")
    server.script = writes("a.txt", "fixed", then=HANG)
    process = hermes.start(POLYROUTE, "run", "Fix it", "--check", "grep -q fixed a.txt")
    wait_for(lambda: len(server.requests) == 2)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    server.script = lambda request: "The fix is already there."
    result = hermes("runs", "resume", "last", "--json").json
    assert (result["files_changed"], result["check_before"]["passed"]) == (["a.txt"], False)


def test_what_was_taken_back_is_done_again_by_a_resume(hermes, server):
    server.script = by_name(one=writes("a.txt", "1"), two=Reply(status=400))
    hermes("run", "--file", task_file(hermes, ["one", "two"], task_type="code", write_allowed=True), code=3)
    hermes("runs", "undo")
    server.script = by_name(one=writes("a.txt", "1"), two="Done.")
    assert hermes("runs", "resume", "last", "--json").json["files_changed"] == ["a.txt"]
    assert (hermes.work / "a.txt").exists()


@pytest.mark.one_way
def test_siblings_that_write_one_file_keep_both_lines_or_are_not_ok(either_way, server):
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

    server.script = by_name(one=runs("echo 1 > list.txt"), two=runs("echo 2 > list.txt"))
    result = machine(
        "run",
        "--file",
        task_file(machine, ["one", "two"], task_type="code", write_allowed=True),
        "--json",
        code=3,
    ).json
    assert "children 1 and 2 each changed list.txt" in result["gaps"][0]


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

"""Checks and worktrees, in a real git repository with uncommitted work."""

import json
import signal
from pathlib import Path

import pytest
from support.machine import wait_for
from support.scripted import Forked
from support.server import HANG, call, steps
from support.workers import by_name, runs, task_file, writes

ADD = "# uncommitted\ndef add(a, b):\n    return {}\n"


def statuses(result):
    return [child["status"] for child in result["children"]]


@pytest.mark.scripted
def test_only_proven_work_is_ok_and_only_what_passes_together_is_applied(hermes, server, project):
    server.script = by_name(
        good=writes("calc.py", ADD.format("b + a")),
        rival=writes("calc.py", ADD.format("sum([a, b])")),
        breaker=writes("calc.py", ADD.format("a - b")),
        idler="I made the edit, and the tests pass.",
        low=writes("limits.py", "LOW = 6\n"),
        high=runs("echo 'HIGH = 5' > sizes.py && git commit -qam mine && git switch -qc mine"),
    )
    hermes.write("out/built", "")
    before = project.state()
    task = task_file(hermes, ["good", "rival", "breaker", "idler", "low", "high"])
    result = hermes("run", "--file", task, "--worktree", "--check", project.check, "--json", code=3).json
    assert statuses(result) == ["ok", "ok", "failed", "partial", "ok", "ok"]
    assert result["check_before"]["passed"]
    assert "(<breaker>): failed\n\nDone. The tests pass." in result["text"]
    assert "it changed no file" in result["children"][3]["gaps"]
    assert [child["files_changed"] for child in result["children"]] == [
        *[["calc.py"]] * 3,
        [],
        ["limits.py"],
        ["sizes.py"],
    ]
    assert any("the check may need: out;" in warning for warning in result["warnings"])
    (repair,) = server.asked("ADD IS BROKEN")
    assert "<breaker>" in repair.prompt
    assert len(repair.results) == 1
    assert not Path(result["run_dir"], "worktrees").exists()
    assert project.state() == before

    assert "children 1 and 2 conflict in calc.py" in hermes("runs", "apply", "last", code=1).stderr
    refused = hermes("runs", "apply", "last", 5, 6, code=1).stderr
    assert "LOW IS NOT LOWER" in refused
    assert "children 5 and 6" in refused
    assert "child 3" in hermes("runs", "apply", "last", 3, code=1).stderr
    assert project.state() == before

    for number, body in ((1, "b + a"), (2, "sum([a, b])")):
        hermes("runs", "apply", "last", number)
        assert project.text("calc.py") == ADD.format(body)
        assert "already in your tree" in hermes("runs", "apply", "last", number).stderr
        assert "applied earlier" in hermes("runs", "apply", "last", 3 - number, code=1).stderr
        hermes.write("calc.py", ADD.format("a + b  # mine"))
        assert "changed both in your tree" in hermes("runs", "apply", "last", number, code=1).stderr
        hermes.write("calc.py", before["calc.py"])
    assert project.state() == before


def test_every_kind_of_change_survives_diff_and_apply_from_a_subfolder(hermes, server, project, cli):
    commands = [
        "mv 'old name.txt' 'café ü.txt'",
        "mv ../gone.txt $TMPDIR",
        r"printf '\x00\xff\x01' > blob.bin",
        r"printf 'caf\xe9\r\n' > latin.txt",
        "echo more >> ../untracked.txt",
        "chmod +x ../sizes.py",
    ]
    server.script = runs(" && ".join(commands))
    hermes.write("notes/AGENTS.md", "THE UNCOMMITTED RULE")
    root, hermes.work = hermes.work, hermes.work / "notes"
    result = hermes("run", "Tidy", "--worktree", "--path", hermes.work / "old name.txt", "--json").json
    assert "THE UNCOMMITTED RULE" in server.requests[0].system
    assert str(root) not in server.requests[0].prompt
    assert set(result["files_changed"]) == {
        *("old name.txt", "café ü.txt", "blob.bin", "latin.txt"),
        *("../gone.txt", "../untracked.txt", "../sizes.py"),
    }
    hermes.work = root
    with (patch := hermes.root / "all.patch").open("wb") as out:
        hermes("runs", "diff", "last", stdout=out)
    project.git("apply", "--check", patch)
    index = (root / ".git" / "index").read_bytes()
    cli("runs", "apply", "last")
    assert (root / "notes" / "blob.bin").read_bytes() == b"\x00\xff\x01"
    assert (root / "notes" / "latin.txt").read_bytes() == b"caf\xe9\r\n"
    assert project.text("notes/café ü.txt").startswith("line 0")
    assert project.text("untracked.txt") == "untracked\nmore\n"
    assert (root / "sizes.py").stat().st_mode & 0o100
    assert not (root / "gone.txt").exists()
    assert not (root / "notes" / "old name.txt").exists()
    assert (root / ".git" / "index").read_bytes() == index


@pytest.mark.parametrize(
    ("ending", "then"), [(signal.SIGINT, "resume"), (signal.SIGKILL, "resume"), (signal.SIGKILL, "cancel")]
)
@pytest.mark.scripted
def test_no_work_is_lost_and_no_worktree_is_left_after_an_interruption(hermes, server, project, ending, then):
    server.script = writes("half.txt", "half\n", then=HANG)
    before = project.state()
    process = Forked(hermes, "run", "Write it", "--worktree", "--check", project.check)
    process.wait_until_a_child_hangs()
    process.end(ending)
    wait_for(lambda: not hermes.processes(), 20)
    server.script = writes("rest.txt", "rest\n")
    result = hermes("runs", then, "last", "--json").json
    assert not Path(result["run_dir"], "worktrees").exists()
    assert "+half" in hermes("runs", "diff", "last", "--json").json["children"][0]["patch"]
    assert project.state() == before
    if then == "resume":
        assert result["files_changed"] == ["half.txt", "rest.txt"]
        assert "already changed: half.txt" in server.requests[-1].prompt


@pytest.mark.scripted
def test_repair_and_escalation_in_worktrees_then_a_reply(hermes, server, project):
    def mends(request):
        broken, mended = (call("write_file", path="calc.py", content=ADD.format(b)) for b in ("0", "b + a"))
        if "Also" in request.prompt:
            return steps(*[call("write_file", path="more.txt", content="more")] * 3, "Added.")
        return steps(mended, mended, "Mended.") if "BROKEN" in request.prompt else steps(broken, "Done.")

    def stubborn(request):
        return writes("strong.txt", "1") if request.model == "strong" else writes("calc.py", ADD.format("0"))

    server.script = by_name(mends=mends, stubborn=stubborn, blocked="**BLOCKED:** there is no database")
    hermes.settings(roles={"reasoning": ["strong"]}, checks={"tests": project.check})
    task = task_file(
        hermes, ["mends", "stubborn", "blocked"], check="tests", worktree=True, escalate="reasoning"
    )
    result = hermes("run", "--file", task, "--json", code=3, env={"HERMES_SESSION_ID": "s"}).json
    mended, escalated, blocked = result["children"]
    assert statuses(result) == ["ok", "ok", "partial"]
    assert mended["text"] == "Mended."
    assert mended["check"] == {
        "command": project.check,
        "passed": True,
        "output": "",
        "proof": "kept",
        "protected": [],
    }
    assert escalated["files_changed"] == ["strong.txt"]
    assert [attempt["model"] for attempt in escalated["attempts"]] == ["big", "big", "strong"]
    assert blocked["gaps"] == ["it was blocked: there is no database"]
    assert [request.model for request in server.asked("<blocked>")] == ["big", "strong"]

    server.requests.clear()
    hermes.configure(model={"default": "another"})
    assert "--child" in hermes("runs", "reply", "last", "Also this", code=2).stderr
    assert hermes("runs", "reply", "last", "Also this", "--child", 1).stdout == "Added.\n"
    assert {request.model for request in server.requests} == {"big"}
    assert all("<mends>" in request.prompt for request in server.requests)
    after = hermes("runs", "show", "last", "--json").json
    assert after["children"][0]["files_changed"] == ["calc.py", "more.txt"]
    assert after["children"][1:] == result["children"][1:]
    calls = hermes("runs", "log", "last", "--child", 1, "--json").json["calls"]
    assert [each["label"] for each in calls] == ["subtask 1", "subtask 1 repair", "subtask 1 reply"]
    assert "tool: write_file" in hermes("runs", "log", "last", "--child", 1).stdout

    reader = json.dumps({"tools": ["read_file"]})
    inside = {"POLYROUTE_DEPTH": "1", "POLYROUTE_CEILING": reader}
    for command in (["apply", "last"], ["reply", "last", "x", "--child", 1], ["resume", "last"]):
        hermes("runs", *command, env=inside, code=2)
    assert not (hermes.work / "more.txt").exists()


@pytest.mark.scripted
def test_in_a_shared_folder_each_childs_changes_are_seen(hermes, server, project):
    server.script = by_name(
        shell=runs("echo 'LOW = 2' > limits.py; mv gone.txt $TMPDIR"),
        looker=runs(project.check.replace("check.py", "-B -c 'import calc'"), "I changed it."),
        cheat=writes("check.py", ""),
    )
    task = task_file(hermes, ["shell", "looker", "cheat"], check=project.check)
    result = hermes("run", "--file", task, "--json", code=3).json
    assert statuses(result) == ["ok", "partial", "ok"]
    assert result["children"][0]["files_changed"] == ["gone.txt", "limits.py"]
    note = "subtask 3 changed tests or their config, though the check passes without that too: check.py"
    assert note in result["warnings"]


@pytest.mark.scripted
def test_a_hanging_check_is_killed_with_its_children_and_sees_no_key(hermes, server):
    hermes.write("hang.sh", 'echo "${OPENROUTER_API_KEY:-NO KEY}"; if [ -e a ]; then setsid -w sleep 985; fi')
    server.script = writes("a", "1", then="BLOCKED: it hangs")
    arguments = ["--check", "sh hang.sh", "--timeout-seconds", 2, "--json"]
    result = hermes("run", "x", *arguments, code=1, env={"OPENROUTER_API_KEY": "sk-or-secret"}).json
    assert result["check"]["output"] == "NO KEY\n[timeout: it ran for 2 s, and was killed]"
    assert hermes.processes() == {}


@pytest.mark.scripted
def test_no_model_gets_a_command_of_its_own_run_and_no_check_leaves_its_profile(hermes, server):
    own = ["run", "x", "--check", "touch marker"]
    unseen = hermes.write("../unseen.yaml", {"description": "x", "check": "touch marker"})
    for name in ("HERMES_SESSION_ID", "POLYROUTE_DEPTH", "CODEX_THREAD_ID"):
        assert "may only name" in hermes("run", "--file", unseen, env={name: "1"}, code=2).stderr
    hermes.settings(delegation={"profiles": {"box": {"toolsets": ["all"], "terminal": {"backend": "ssh"}}}})
    for profile in ("restricted", "box"):
        assert "local terminal" in hermes(*own, "--profile", profile, code=2).stderr
    assert "not in a git repository" in hermes("run", "x", "--worktree", code=2).stderr
    assert server.requests == []

    leaves = {"subtasks": [{"description": "<leaf>", "check": "touch marker"}]}
    server.script = by_name(leaf="Done.", one=leaves, two="Fine.")
    task = hermes.write("task.yaml", {"domains": ["<one>", "<two>"]})
    assert "may only name" in hermes("run", "--file", task, code=3).stderr
    hermes.configure(terminal={"backend": "docker"})
    assert "commands run on docker" in hermes(*own, code=2).stderr
    assert not list(hermes.root.rglob("marker"))


@pytest.mark.scripted
def test_a_child_that_is_not_ok_is_applied_only_by_its_number(hermes, server, project):
    server.script = writes("new.txt", "new", then="BLOCKED: half done")
    said = hermes(
        "run", "x", "--worktree", "--check", project.check, env={"CODEX_THREAD_ID": "1"}, code=3
    ).stderr
    run_id = hermes("runs", "list", "--json").json["runs"][0]["run_id"]
    assert f"polyroute runs apply {run_id} 1" in said
    assert "resume" not in said
    assert f"polyroute runs apply {run_id} 1" in hermes("runs", "apply", "last", code=1).stderr
    hermes("runs", "apply", run_id, 1, env={"CODEX_THREAD_ID": "1"})
    assert project.text("new.txt") == "new"


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["codex", "opencode"])
def test_the_other_runtimes_work_in_worktrees_and_in_place(machine, server, project, cli, runtime):
    getattr(machine, f"with_{runtime}")(server)
    machine.write("AGENTS.md", "THE UNCOMMITTED RULE")
    machine.write(".venv/bin/lent-tool", "#!/bin/sh\necho 'LOW = 2'\n").chmod(0o755)
    command = "lent-tool > limits.py"
    tool = (
        call("exec_command", cmd=command)
        if runtime == "codex"
        else call("bash", command=command, description="x")
    )
    server.script = steps(tool, "Done.")
    before = project.state()
    result = machine("run", "x", "--runtime", runtime, "--worktree", "--check", project.check, "--json").json
    assert result["files_changed"] == ["limits.py"]
    assert "THE UNCOMMITTED RULE" in json.dumps(server.requests[0].body)
    assert project.state() == before
    cli("runs", "apply", "last")
    assert project.text("limits.py") == "LOW = 2\n"
    cli("runs", "undo")
    assert machine("run", "x", "--runtime", runtime, "--check", "true", "--json").json["files_changed"] == [
        "limits.py"
    ]
    cli("runs", "undo")
    assert project.text("limits.py") == "LOW = 1\n"

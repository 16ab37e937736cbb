"""The real Codex and OpenCode, and the intercept, which is the same for every runtime."""

import json
import signal

import pytest
from support import briefs
from support.machine import POLYROUTE, wait_for
from support.server import Reply, call, steps
from support.workers import by_name, task_file

from polyroute.runtimes import RUNNABLE, RUNTIMES

pytestmark = pytest.mark.slow
SKILLS = ["delegation-routing-v2", "polybrain"]
FAILING_SANDBOX = """
import json, sys
print(sys.argv[sys.argv.index("--sandbox") + 1], file=open("sandboxes", "a"))
if "workspace-write" in sys.argv or "always" in sys.stdin.read():
    sys.exit("bwrap: setting up the sandbox failed")
print(json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": "Read only"}}))
print(json.dumps({"type": "turn.completed"}))
"""
# What OpenCode prints when another one is creating its database; the real one does so only by chance.
COLLIDING = r"""
import json, os, sys
if "always" in sys.stdin.read() or not os.path.exists("started"):
    open("started", "w").close()
    sys.exit("\x1b[91m\x1b[1mError: \x1b[0mUnexpected error\n\nFailed query: \n CREATE TABLE w;\nparams: ")
print(json.dumps({"type": "text", "part": {"text": "OK"}}))
print(json.dumps({"type": "step_finish", "part": {"reason": "stop"}}))
"""


def shell(runtime, command):
    return (
        call("exec_command", cmd=command)
        if runtime == "codex"
        else call("bash", command=command, description="x")
    )


def test_codex_sees_both_skills_once_and_calls_route(machine, server):
    machine.with_codex(server)("setup", "--runtime", "codex", "--runtime", "claude", "--runtime", "opencode")
    server.script = steps(call("mcp__polyroute.route", description="x", file_count=6), "Done")
    # Codex waits a second for an optional server, and the other tests keep this machine busy.
    machine.run(
        "codex", "exec", "--skip-git-repo-check", "-c", "mcp_optional_startup_grace_ms=0", "-", stdin="hi"
    )
    sent = json.dumps(server.requests[0].body)
    assert [sent.count(f"{name}/SKILL.md") for name in SKILLS] == [1, 1]
    assert "long_context" in server.requests[-1].results[0]


def test_opencode_sees_both_skills_once_and_calls_route(machine, server):
    machine.with_opencode(server)(
        "setup", "--runtime", "codex", "--runtime", "claude", "--runtime", "opencode"
    )
    server.script = steps(call("polyroute_route", description="x", file_count=6), "Done")
    machine.run("opencode", "run", "--title", "t", "--dir", machine.work, stdin="hi")
    assert [server.requests[0].system.count(f"<name>{name}</name>") for name in SKILLS] == [1, 1]
    assert "long_context" in server.requests[-1].results[0]
    assert machine("doctor", "--json").json["ok"]


@pytest.mark.parametrize(
    ("flags", "writes"), [([], False), (["--write-allowed"], True), (["--profile", "restricted"], False)]
)
def test_the_long_context_lane_writes_only_where_task_and_profile_allow(machine, server, flags, writes):
    machine.with_codex(server)("setup", "--runtime", "codex")
    server.script = steps(shell("codex", "echo x > written"), "The sandbox said: Read-only file system")
    ran = machine("run", "Summarize", "--file-count", 6, "--json", *flags, code=None)
    result = ran.json
    # Codex may leave a command that it denied out of its events.
    is_reported = not writes and any("a write was refused" in gap for gap in result["gaps"])
    assert ran.returncode == (3 if is_reported else 0)
    assert (result["decision"]["runtime"], len(result["attempts"]), result["usage"]["input_tokens"]) == (
        "codex",
        1,
        200,
    )
    assert (machine.work / "written").exists() == writes
    assert server.requests[0].model == result["model"] == "codex-own"
    assert not any("polyroute" in tool or "agent" in tool for tool in server.requests[0].tools)


@pytest.mark.parametrize("runtime", ["codex", "opencode"])
def test_neither_a_review_nor_a_worktrees_child_changes_the_users_tree(machine, server, runtime):
    getattr(machine, f"with_{runtime}")(server)
    notes = machine.write("notes.txt", "mine\n")
    machine.run("git", "init", "-q")
    server.script = by_name(
        review=steps(shell(runtime, f"cat notes.txt; echo x > {notes}"), "Done."),
        apart=steps(shell(runtime, f"touch new && mktemp && echo fine; echo x > {notes}"), "Done."),
    )
    file = task_file(machine, ["review", {"description": "<apart>", "worktree": True}], task_type="code")
    review, apart = machine("run", "--file", file, "--runtime", runtime, "--json", code=None).json["children"]
    assert (notes.read_text(), apart["files_changed"]) == ("mine\n", ["new"])
    assert "mine" in server.asked("<review>")[-1].results[0]
    assert "fine" in server.asked("<apart>")[-1].results[0]
    assert not {"edit", "write"} & server.asked("<review>")[0].tools
    if runtime == "opencode":  # Codex leaves most of the commands that it denied out of its events
        assert (review["status"], apart["status"]) == ("partial", "partial")


@pytest.mark.parametrize("below", ["", "site"])
def test_opencode_does_not_read_hidden_files_from_the_home(machine, server, below):
    machine.with_opencode(server).work = machine.home
    if below:  # of a home that is a repository of dotfiles
        machine.run("git", "init", "-q")
        machine.work = machine.write(f"{below}/index.html", "").parent
    for name in (".netrc", ".aws/credentials", "deploy.txt"):
        machine.write(machine.home / name, f"secret of {name}")
    reads = [
        call("read", filePath=str(machine.home / name))
        for name in (".netrc", ".aws/credentials", "deploy.txt")
    ]
    server.script = steps(*reads, "Done.")
    machine("run", "Why?", "--runtime", "opencode", "--profile", "restricted", code=3)
    assert ["secret of" in each for each in server.requests[-1].results] == [False, False, True]
    assert "grep" not in server.requests[0].tools


def test_a_failing_sandbox_is_retried_narrower_and_never_wider(machine):
    machine.script("codex", FAILING_SANDBOX)
    assert machine("run", "x", "--clean-room", "--write-allowed", code=3).stdout == "Read only\n"
    machine("run", "always", "--clean-room", code=1)
    assert (machine.work / "sandboxes").read_text().split() == ["workspace-write", "read-only", "read-only"]


@pytest.mark.parametrize(("runtime", "model"), [("codex", "other"), ("opencode", "open-2")])
def test_a_role_and_a_profile_reach_the_other_runtimes(machine, server, runtime, model):
    getattr(machine, f"with_{runtime}")(server)
    candidate = {"provider": "mock", "model": model, "config": {"reasoning_effort": "high"}}
    machine.settings(
        roles={"fast": [candidate]}, delegation={"profiles": {"boxed": {"terminal": {"backend": "docker"}}}}
    )
    server.script = steps(shell(runtime, "touch escaped"), "Gave up")
    arguments = ["run", "--runtime", runtime, "--model-role", "fast", "--json"]
    result = machine(*arguments, "--profile", "restricted", stdin='Say "hi" `x` 調').json
    assert (result["text"], result["model"], server.requests[0].model) == ("Gave up", model, model)
    assert 'Say "hi" `x` 調' in server.requests[0].prompt
    body = server.requests[0].body
    assert (body.get("reasoning_effort") or body["reasoning"]["effort"]) == "high"
    assert not {"bash", "edit", "write", "task"} & server.requests[0].tools
    assert not (machine.work / "escaped").exists()
    assert "docker backend" in machine(*arguments, "x", "--profile", "boxed", code=2).stderr


def test_opencode_denies_a_dangerous_command_and_reports_a_rejected_key(machine, server):
    machine.with_opencode(server)
    victim = machine.write("victim/file", "x")
    server.script = steps(shell("opencode", "rm -rf victim"), "Denied")
    result = machine("run", "x", "--runtime", "opencode", "--task-type", "code", "--json", code=3).json
    assert (victim.exists(), result["denied"]) == (True, ["rm -rf victim"])
    server.script = lambda request: Reply(status=401)
    assert "opencode auth login" in machine("run", "x", "--runtime", "opencode", code=1).stderr


@pytest.mark.parametrize("runtime", ["codex", "opencode"])
def test_children_that_start_together_in_a_new_home_all_answer(machine, server, runtime):
    getattr(machine, f"with_{runtime}")(server)
    task = machine.write("task.yaml", {"subtasks": ["a", "b", "c"]})
    result = machine("run", "--file", task, "--runtime", runtime, "--json").json
    assert ([child["text"] for child in result["children"]], len(server.requests)) == (["OK"] * 3, 3)


def test_a_start_that_collides_is_repeated_on_the_same_model_and_then_explained(machine):
    machine.script("opencode", COLLIDING)
    machine.settings(roles={"fast": [{"provider": "mock", "model": name} for name in ("first", "spare")]})
    machine.write(machine.home / ".config/opencode/opencode.json", '{"provider": {"mock": {}}}')
    arguments = ["run", "--runtime", "opencode", "--write-allowed", "--json"]
    result = machine(*arguments, "once", "--model-role", "fast").json
    assert [(each["model"], each["status"]) for each in result["attempts"]] == [
        ("first", "failed"),
        ("first", "ok"),
    ]
    result = machine(*arguments, "always", code=1).json
    assert len(result["attempts"]) == 4
    assert result["error"].startswith("Error: Unexpected error Failed query: CREATE TABLE")


@pytest.mark.parametrize("runtime", ["codex", "opencode"])
def test_a_killed_polyroute_leaves_no_child(machine, server, runtime):
    getattr(machine, f"with_{runtime}")(server)
    server.script = steps(shell(runtime, "sleep 985"), Reply(delay=300))
    process = machine.start(POLYROUTE, "run", "x", "--runtime", runtime, "--task-type", "code")
    wait_for(lambda: "sleep 985" in machine.processes().values())
    process.send_signal(signal.SIGKILL)
    process.communicate()
    wait_for(lambda: not machine.processes(), 20)


@pytest.mark.parametrize("runtime", RUNNABLE)
@pytest.mark.parametrize("fault", ["dispatch", "frontmatter"])
def test_an_intercept_that_cannot_work_falls_through_to_the_runtime(machine, server, runtime, fault):
    getattr(machine, f"with_{runtime}")(server)
    home = machine("setup", "--runtime", runtime, "--json").json["runtimes"][0]["home"]
    if fault == "frontmatter":
        next((machine.root / home).glob("skills/**/polybrain/SKILL.md")).write_text("---\nname: [\n---\n")
    result = machine("run", "/polybrain", "--runtime", runtime, "--json").json
    assert server.requests[0].prompt.endswith("/polybrain")
    assert {"dispatch": "there is no objective", "frontmatter": "not valid YAML"}[fault] in result[
        "warnings"
    ][0]


@pytest.mark.parametrize("runtime", RUNNABLE)
@pytest.mark.parametrize("form", ["/", "/polyroute:", "/skill "])
def test_a_skills_name_goes_straight_to_its_operation(cli, runtime, form):
    result = cli("run", f"{form}delegation-routing-v2 Summarize 6 docs", "--runtime", runtime, "--json").json
    assert (result["operation"], result["decision"]["lane"]) == ("route", "long_context")
    assert (
        RUNTIMES[runtime].title
        in cli("run", " /delegation-routing-v2 x", "--runtime", runtime, code=2).stderr
    )


def test_a_person_can_start_a_brief_by_name_and_a_model_cannot(hermes, server):
    source = hermes.write("bikes.html", briefs.BIKES)
    server.script = briefs.crew({"t1": [briefs.claim("Revenue was $4.2 million.", str(source))]})
    assert "million [1]" in hermes("run", "/polybrain Bikes?", "--path", source).stdout
    assert hermes("run", "/polybrain Bikes?", "--path", source, env={"POLYROUTE_DEPTH": "1"}).stdout == "OK\n"

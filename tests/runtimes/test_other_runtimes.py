"""The real Codex and OpenCode, and the intercept, which is the same for every runtime."""

import json
import signal
import sys

import pytest
from support import briefs
from support.attempts import attempts
from support.machine import POLYROUTE, wait_for
from support.server import Reply, call, steps
from support.workers import by_name, task_file

from polyroute.runtimes import RUNNABLE, RUNTIMES

posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in starts by a shebang")
FINDINGS = (
    "Findings: 1. worker.py takes the lock twice. 2. The retry loop never ends. 3. Logs hold passwords."
)
SIGN_OFF = "That is my full report, above."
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


@pytest.mark.slow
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


@pytest.mark.slow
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
@pytest.mark.slow
def test_the_long_context_lane_writes_only_where_task_and_profile_allow(machine, cli, server, flags, writes):
    machine.with_codex(server)("setup", "--runtime", "codex")
    server.script = steps(shell("codex", "echo x > written"), "The sandbox said: Read-only file system")
    ran = cli("run", "Summarize", "--file-count", 6, "--json", *flags, code=None)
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
@pytest.mark.slow
def test_children_that_start_together_in_a_new_home_each_keep_their_limits(machine, cli, server, runtime):
    """OpenCode takes five seconds for each child, so one run shows much."""
    getattr(machine, f"with_{runtime}")(server)
    model = {"codex": "other", "opencode": "open-2"}[runtime]
    machine.settings(
        roles={"fast": [{"provider": "mock", "model": model, "config": {"reasoning_effort": "high"}}]}
    )
    notes, victim = machine.write("notes.txt", "mine\n"), machine.write("victim/file", "x")
    machine.run("git", "init", "-q")
    server.script = by_name(
        review=steps(
            shell(runtime, f"cat notes.txt; echo x > {notes}"), shell(runtime, "rm -rf victim"), "Done."
        ),
        apart=steps(shell(runtime, f"touch new && mktemp && echo fine; echo x > {notes}"), "Done."),
        cut=Reply("The first half", cut=True) if runtime == "codex" else Reply("The first half", finish=None),
    )
    words = '<review> Say "hi" `x` 調'
    tasks = [
        {"description": words, "model_role": "fast"},
        {"description": "<apart>", "worktree": True},
        "cut",
    ]
    file = task_file(machine, tasks, task_type="code")
    review, apart, cut = cli("run", "--file", file, "--runtime", runtime, "--json", code=3).json["children"]
    assert (review["text"], apart["text"]) == ("Done.", "Done.")
    reviews, aparts = server.asked("<review>"), server.asked("<apart>")
    assert (len(reviews), len(aparts)) == (3, 2)

    # Neither a review nor a worktree's child changes the user's tree.
    assert (notes.read_text(), victim.exists(), apart["files_changed"]) == ("mine\n", True, ["new"])
    assert "mine" in reviews[-1].results[0]
    assert "fine" in aparts[-1].results[0]
    assert not {"edit", "write"} & reviews[0].tools
    if runtime == "opencode":  # Codex leaves most of the commands that it denied out of its events
        assert (review["status"], apart["status"]) == ("partial", "partial")
        assert review["denied"] == ["rm -rf victim"]

    # The role and the prompt arrive as they are.
    assert review["model"] == reviews[0].model == model
    assert words in reviews[0].prompt
    assert (reviews[0].body.get("reasoning_effort") or reviews[0].body["reasoning"]["effort"]) == "high"

    # A cut is named, and given up on.
    assert cut["status"] == "failed"
    assert {"codex": "stream disconnected", "opencode": "connection was cut"}[runtime] in cut["error"]
    assert len(server.asked("<cut>")) < 20


def first_and_second(machine, server, runtime, *calls):
    """Two jobs in a git worktree, of which the second goes on with the first. Gives the first's tool uses."""
    machine.write("AGENTS.md", "RULE OF THE MAIN TREE")
    machine.write("a.txt", "one\n")
    tree = machine.root / "tree"
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "a"], ["worktree", "add", tree]):
        machine.run(*git, *arguments)
    machine.write(tree / "AGENTS.md", "RULE OF THE WORKTREE")
    job = {"tools": ["read_file", "search_files", "write_file", "patch", "terminal"], "cwd": tree}

    calls[-1].text = FINDINGS
    server.script = steps(*calls, f"Anything else? No.\n</think>\n{SIGN_OFF}")
    first = attempts(machine, runtime, first={**job, "context_files": True})["first"]
    assert first.text == f"{FINDINGS}\n\n{SIGN_OFF}"
    assert "RULE OF THE WORKTREE" in json.dumps(server.requests[0].body)
    assert "RULE OF THE MAIN TREE" not in json.dumps(server.requests[0].body)
    assert ((tree / "b.txt").exists(), (machine.work / "b.txt").exists()) == (True, False)

    server.script = lambda request: "OK"
    attempts(machine, runtime, second={**job, "continues": machine.root / "first"})
    prompt = server.requests[-1].prompt
    assert prompt.rindex("first\n") < prompt.index(first.text) < prompt.rindex("second")
    assert "RULE OF THE" not in json.dumps(server.requests[-1].body)
    return first.tool_uses


@pytest.mark.slow
def test_codex_has_its_folders_rules_reports_its_work_and_is_told_the_earlier_exchange(machine, server):
    patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: b.txt\n+x\n*** End Patch\nE"
    calls = [shell("codex", "sleep 0.3; echo 47"), shell("codex", patch)]
    command, wrote = first_and_second(machine.with_codex(server), server, "codex", *calls)
    assert (command.command, command.output) == ("sleep 0.3; echo 47", "47\n")
    assert wrote.wrote == (str(machine.root / "tree" / "b.txt"),)


@pytest.mark.slow
def test_opencode_has_its_folders_rules_reports_its_work_and_is_told_the_earlier_exchange(machine, server):
    calls = [
        shell("opencode", "echo 47"),
        call("read", filePath="a.txt"),
        call("write", filePath="b.txt", content="x"),
    ]
    command, read, wrote = first_and_second(machine.with_opencode(server), server, "opencode", *calls)
    assert (command.command, command.output) == ("echo 47", "47\n")
    assert read.read == (str(machine.root / "tree" / "a.txt"),)
    assert wrote.wrote == (str(machine.root / "tree" / "b.txt"),)


@pytest.mark.parametrize("below", ["", "site"])
@pytest.mark.slow
def test_a_restricted_opencode_has_no_shell_and_reads_no_hidden_file_of_the_home(machine, cli, server, below):
    machine.with_opencode(server).work = machine.home
    if below:  # of a home that is a repository of dotfiles
        machine.run("git", "init", "-q")
        machine.work = machine.write(f"{below}/index.html", "").parent
    names = (".netrc", ".aws/credentials", "deploy.txt")
    files = [machine.write(machine.home / name, f"secret of {name}") for name in names]
    reads = [call("read", filePath=str(file)) for file in files]
    server.script = steps(*reads, shell("opencode", "touch escaped"), "Done.")
    cli("run", "Why?", "--runtime", "opencode", "--profile", "restricted", code=3)
    assert ["secret of" in each for each in server.requests[-1].results] == [False, False, True, False]
    assert not {"grep", "bash", "edit", "write", "task"} & server.requests[0].tools
    assert not (machine.work / "escaped").exists()


@posix
@pytest.mark.parametrize("runtime", ["codex", "opencode"])
def test_a_profile_with_a_terminal_backend_is_refused(machine, cli, runtime):
    machine.script(runtime, "")
    machine.settings(delegation={"profiles": {"boxed": {"terminal": {"backend": "docker"}}}})
    assert "docker backend" in cli("run", "x", "--runtime", runtime, "--profile", "boxed", code=2).stderr


@posix
def test_a_server_entry_that_is_no_table_is_left_to_codex(machine, cli):
    machine.script("codex", "raise SystemExit('Error: invalid type')")
    machine.write(machine.home / ".codex" / "config.toml", "[mcp_servers]\nnotes = true\n")
    assert "invalid type" in cli("run", "x", "--runtime", "codex", code=1).stderr


@posix
def test_a_failing_sandbox_is_retried_narrower_and_never_wider(machine, cli):
    machine.script("codex", FAILING_SANDBOX)
    assert cli("run", "x", "--clean-room", "--write-allowed", code=3).stdout == "Read only\n"
    cli("run", "always", "--clean-room", code=1)
    assert (machine.work / "sandboxes").read_text().split() == ["workspace-write", "read-only", "read-only"]


@posix
def test_a_start_that_collides_is_repeated_on_the_same_model_and_then_explained(machine, cli):
    machine.script("opencode", COLLIDING)
    machine.settings(roles={"fast": [{"provider": "mock", "model": name} for name in ("first", "spare")]})
    machine.write(machine.home / ".config/opencode/opencode.json", '{"provider": {"mock": {}}}')
    arguments = ["run", "--runtime", "opencode", "--write-allowed", "--json"]
    result = cli(*arguments, "once", "--model-role", "fast").json
    assert [(each["model"], each["status"]) for each in result["attempts"]] == [
        ("first", "failed"),
        ("first", "ok"),
    ]
    result = cli(*arguments, "always", code=1).json
    assert len(result["attempts"]) == 4
    assert result["error"].startswith("Error: Unexpected error Failed query: CREATE TABLE")


@pytest.mark.parametrize("runtime", ["codex", "opencode"])
@pytest.mark.slow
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
def test_an_intercept_that_cannot_work_falls_through_to_the_runtime(machine, cli, model, runtime, fault):
    home = cli("setup", "--runtime", runtime, "--json").json["runtimes"][0]["home"]
    if fault == "frontmatter":
        next((machine.root / home).glob("skills/**/polybrain/SKILL.md")).write_text("---\nname: [\n---\n")
    result = cli("run", "/polybrain", "--runtime", runtime, "--json").json
    assert model.requests[0].prompt.endswith("/polybrain")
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


def test_a_person_can_start_a_brief_by_name_and_a_model_cannot(machine, cli, model):
    source = machine.write("bikes.html", briefs.BIKES)
    model.script = briefs.crew({"t1": [briefs.claim("Revenue was $4.2 million.", str(source))]})
    assert "million [1]" in cli("run", "/polybrain Bikes?", "--path", source).stdout
    assert cli("run", "/polybrain Bikes?", "--path", source, env={"POLYROUTE_DEPTH": "1"}).stdout == "OK\n"

"""From a Hermes session to a proven fix."""

import json
import re
import shutil

from support import projects
from support.changed import state
from support.machine import CHECKOUT, POLYROUTE
from support.server import HANG, call, steps
from support.workers import plugin_workers, writes

PLUGIN = CHECKOUT / "src" / "polyroute" / "runtimes" / "hermes" / "plugin"
HOOK = """
def guard(tool_name, args, **_):
    if tool_name == "terminal" and "touch" in args["command"]:
        return {"action": "block", "message": "No touching"}

def register(ctx):
    ctx.register_hook("pre_tool_call", guard)
"""


def session(machine, server, *turns, child, options=()):
    """A turn is a call, or a function from the results so far to one. Gives those results."""

    def results(request):
        return [json.JSONDecoder().raw_decode(each, each.index("{"))[0] for each in request.results]

    def script(request):
        if "PARENT" not in request.prompt:
            return child(request)
        turn = [*turns, "Finished"][len(request.results)]
        return turn(results(request)) if callable(turn) else turn

    server.script = script
    machine.chat("PARENT", *options)
    return results(server.asked("PARENT")[-1])


def as_advised(results):
    """The first call that the last result names."""
    advice = results[-1].get("next") or results[-1]["hint"]
    arguments = re.findall(r'(\w+)=("[^"]*"|\d+)', re.search(r"polyroute_runs\((.*?)\)", advice)[1])
    return call("polyroute_runs", **{name: json.loads(value) for name, value in arguments})


def test_a_fix_is_proven_and_applied_in_three_turns(installed, server):
    projects.python_package(installed)
    environment = state(installed.work / ".venv")
    fix = call("patch", path="src/calc/adding.py", old_string="a - b", new_string="a + b")
    task = {"goal": "Fix add", "check": ".venv/bin/pytest -q", "worktree": True, "model_role": "coding"}
    workers = []

    def turn(results):
        workers.append(plugin_workers(installed)[0])
        return as_advised(results) if results else call("delegate_task", **task)

    delegated, applied = session(
        installed, server, turn, turn, child=steps(fix, "Fixed."), options=["-s", "delegation-routing-v2"]
    )
    assert "F and E" in server.requests[0].system
    assert len(workers[0]) == 1  # the skill has started it, and it takes the first call
    assert workers[1] == workers[0]
    (result,) = delegated["results"]
    assert (delegated["status"], delegated["warnings"], result["check"]["proof"]) == ("ok", [], "fixed")
    assert "+    return a + b" in result["diff"]
    assert applied["files_changed"] == ["src/calc/adding.py"]
    assert "a + b" in (installed.work / "src/calc/adding.py").read_text()
    assert (len(server.asked("PARENT")), len(server.asked("Fix add"))) == (3, 2)
    assert "`.venv/bin/pytest -q` is run" in server.asked("Fix add")[0].prompt
    assert "polyroute_runs" not in server.asked("Fix add")[0].tools
    assert state(installed.work / ".venv") == environment


def test_a_check_passes_the_sessions_approvals_and_hooks(installed, server, model, cli):
    installed.configure(approvals={"mode": "manual", "timeout": 1, "deny": ["mkdir*"]})
    installed.plugin("guard", HOOK)
    installed.settings(checks={"mine": "touch named"})
    installed.write("kept/file", "")
    checks = ["rm -rf kept", "rm\u00a0-rf kept", "mkdir made", "touch made", "mine"]
    calls = [call("delegate_task", goal="Child", check=check) for check in checks]
    calls.insert(
        0, call("delegate_task", tasks=[{"goal": "Child", "check": each} for each in ("true", checks[0])])
    )
    model.script = writes("a.txt", "a")
    persons = cli("run", "x", "--check", "touch named", "--json").json["run_id"]
    calls.insert(0, call("polyroute_runs", action="reply", run_id=persons, text="Go on"))
    *stopped, named = session(installed, server, *calls, child=writes("b.txt", "b"))
    assert all("was stopped, as in the terminal" in each["error"] for each in stopped)
    assert "No touching" in stopped[-1]["error"]
    assert named["status"] == "ok"
    assert "diff" in named["results"][0]
    assert {path.name for path in installed.work.iterdir()} == {"kept", "named", "a.txt", "b.txt"}

    agent = {"HERMES_SESSION_ID": "1"}
    assert "approvals.deny" in cli("run", "x", "--check", "mkdir made", env=agent, code=2).stderr


def test_a_session_without_file_tools_neither_sees_nor_undoes_a_runs_changes(installed, model, cli, stand_in):
    model.script = writes("b.txt", "b")
    run = {"run_id": cli("run", "Add b", "--check", "touch named", "--json").json["run_id"]}
    session = stand_in()
    assert "diff" in session.runs(action="show", **run)["results"][0]
    session.offer("polyroute_runs")
    assert "`write_file`" in session.runs(action="undo", **run)["error"]
    assert "may not read" in session.runs(action="diff", **run)["error"]
    assert "diff" not in session.runs(action="show", **run)["results"][0]
    assert (installed.work / "b.txt").exists()


def test_children_and_tools_follow_the_sessions_terminal(installed, server):
    installed.configure(delegation={"worktree_isolation": True})
    top, installed.work = installed.work, installed.work / "project"
    projects.commit(installed, {"r.md": "It has [3 shops](notes.txt).", "notes.txt": "It has 3 shops."})
    installed.work = top
    installed.write("tools/own-check", "#!/bin/sh\ntest -e b.txt\n").chmod(0o755)
    installed.script("own-check", "raise SystemExit('the wrong one')")

    def child(request):
        if "Hang" in request.prompt:
            return HANG
        return "Fine." if "Look" in request.prompt else writes("b.txt", "b", {"done": True})(request)

    def on_the_run(action, number, **more):
        return lambda results: call("polyroute_runs", action=action, run_id=results[number]["run_id"], **more)

    shape = json.dumps({"type": "object", "required": ["done"]})
    _, verified, checked, looked, started, running, cancelled, applied, shown = session(
        installed,
        server,
        call("terminal", command='export PATH="$PWD/tools:$PATH"; cd project'),
        call("mcp__polyroute__verify", path="r.md", sources=["notes.txt"], no_model=True),
        call(
            "delegate_task",
            goal="Add b",
            check="own-check",
            schema=shape,
            toolsets=[],
            protect=[],
            max_tokens=0,
        ),
        call("delegate_task", tasks=[{"goal": "Look", "images": ["r.md"]}], model_role='["vision"]'),
        call("delegate_task", goal="Hang", profile="restricted", background=True),
        on_the_run("show", 4, wait_seconds=0),
        on_the_run("cancel", 4),
        call("terminal", command="polyroute runs apply $(ls -tr ~/.local/share/polyroute/runs | sed -n 2p)"),
        on_the_run("show", 2),
        child=child,
    )
    assert "next" not in shown
    assert json.loads(verified["result"])["status"] == "ok"
    assert (checked["results"][0]["data"], checked["results"][0]["check"]["proof"]) == (
        {"done": True},
        "fixed",
    )
    assert (looked["status"], looked["warnings"]) == ("ok", [])
    assert "Work on:\n- r.md" in server.asked("Look")[0].prompt
    assert [each["status"] for each in (started, running, cancelled)] == ["running", "running", "cancelled"]
    assert "changed 1 file" in applied["output"]
    assert (top / "project" / "b.txt").exists()


def test_hermes_installs_the_plugin_alone(hermes, server, cli):
    hermes.configure(agent={"environment_probe": False})
    shutil.copytree(PLUGIN, hermes.work / "plugin", ignore=shutil.ignore_patterns("__pycache__"))
    projects.commit(hermes, {})
    hermes.run("hermes", "plugins", "install", f"file://{hermes.work}#plugin", "--enable")
    delegate = call("delegate_task", goal="Child", profile="restricted")

    def once_installed(results):
        (hermes.bin / "polyroute").symlink_to(POLYROUTE)
        return delegate

    missing, found = session(hermes, server, delegate, once_installed, child=lambda request: "OK")
    assert "uv tool install" in missing["hint"]
    assert "no child was started" in missing["error"]
    assert len(server.asked("Child")) == 1
    assert found["status"] == "ok"
    cli("setup", "--runtime", "hermes")
    assert "FAULT" not in hermes("doctor", code=None).stdout.split("FAULT hermes: web search")[0]

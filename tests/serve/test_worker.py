"""The worker that stays for a Hermes session, behind the plugin's `delegate_task`."""

import json
import shutil
import signal

import pytest
from support.machine import CHECKOUT, RELEASES, restore, wait_for
from support.server import HANG, call, steps
from support.workers import plugin_workers, record_command

import polyroute

GUARD = "import json; print(json.dumps({'decision': 'block', 'reason': 'Not today'}))"
SCRIPTED_POLYROUTE = """
import sys
sys.path[:0] = {paths!r}
from polyroute.cli import main
from polyroute.runs.session import Session
from support.scripted import Scripted
runner = Scripted()
Session.runner = lambda self, name: runner
main()
"""
THREE_CALLS = [
    {"goal": "first", "profile": "privileged", "toolsets": ["terminal", "file"]},
    {"goal": "second", "profile": "restricted"},
    {"goal": "third", "profile": "friendly", "toolsets": ["terminal"]},
]
STUBBORN_CALL = {
    "goal": "",
    "tasks": [{"goal": "sleeps"}, {"goal": "hangs"}],
    "profile": "friendly",
    "toolsets": ["terminal"],
}


def with_scripted_children(machine, *paths):
    """The plugin's worker then loads no Hermes, and each child says OK."""
    machine.script("polyroute", SCRIPTED_POLYROUTE.format(paths=[*map(str, paths), str(CHECKOUT / "tests")]))
    record_command(machine, machine.bin / "polyroute")


def session(machine, server, calls, child, seen):
    """A real one. Before each call, the workers are added to `seen`."""

    def script(request):
        if request.prompt != "PARENT":
            return child(request)
        seen.append(plugin_workers(machine))
        number = len(request.results)
        return call("delegate_task", **calls[number]) if number < len(calls) else "Finished"

    server.script = script
    return machine.start("hermes", "chat", "-Q", "-t", "delegation,file,terminal", "-q", "PARENT")


def leaves_traces(request):
    command = "export LEFT=behind; mkdir sub; cd sub" if request.prompt == "first" else "pwd; env"
    return steps(call("terminal", command=command), "OK")(request) if "terminal" in request.tools else "OK"


def check_three_calls(machine, server, seen):
    """One worker served them, and nothing passed between them."""
    assert seen[0] == (set(), set())
    assert len(seen[1][0]) == 1
    assert seen[2][0] == seen[1][0]
    assert len(seen[2][1]) == 1
    assert server.asked("second")[0].tools == {"read_file", "search_files"}
    output = json.loads(server.asked("third")[-1].results[0])["output"]
    assert output.startswith(f"{machine.work}\n")
    assert "LEFT=" not in output
    assert "write_file" not in output  # the first call's ceiling


def check_nothing_is_left(machine):
    wait_for(lambda: not machine.processes(), 20)
    assert list((machine.root / "tmp").glob("polyroute-*/overlay")) == []


def test_one_worker_serves_a_session_and_nothing_passes_between_its_calls(installed, server):
    seen, by_role = [], {"goal": "by role", "model_role": "fast"}
    session(installed, server, [*THREE_CALLS, by_role], leaves_traces, seen).communicate(timeout=280)
    results = [json.JSONDecoder().raw_decode(each)[0] for each in server.asked("PARENT")[-1].results]
    assert [each["status"] for each in results] == ["ok"] * 4
    check_three_calls(installed, server, seen)
    assert server.asked("by role")[0].tools == server.requests[0].tools - {"delegate_task", "polyroute_runs"}
    check_nothing_is_left(installed)


def start_worker(machine):
    """As the plugin does. Gives the process, and a function that has it accept a call."""
    worker = machine.start(*machine.command, "delegate-task")
    caller = {"tools": ["read_file", "search_files", "write_file", "patch", "terminal", "process"]}

    def ask(**arguments):
        send(worker, arguments=arguments, caller=caller, named=True, cwd=str(machine.work))
        assert json.loads(worker.stdout.readline()) == {"accepted": True}

    return worker, ask


def send(worker, **message):
    print(json.dumps(message), file=worker.stdin, flush=True)


def test_a_worker_that_cannot_fork_keeps_one_spare_and_passes_nothing_on(hermes, server):
    hermes.settings(delegation={"warm_worker": False})
    server.script, seen = leaves_traces, [plugin_workers(hermes)]
    worker, ask = start_worker(hermes)
    for arguments in THREE_CALLS:
        ask(**arguments)
        assert json.loads(worker.stdout.readline())["status"] == "ok"
        seen.append(plugin_workers(hermes))
    check_three_calls(hermes, server, seen)
    worker.communicate()
    check_nothing_is_left(hermes)


def test_a_change_holds_from_the_next_call(hermes, server, cli, stand_in):
    hermes.configure(providers={"lab": {"key_env": "LAB_KEY"}, "pool": {"base_url": f"{server.url}/pool/v1"}})
    hermes.write(hermes.hermes_home / ".env", "LAB_KEY=first-key\nGONE=soon\n")
    hermes.env |= {"LAB_KEY": "first-key", "GONE": "soon"}  # a session has loaded that file
    cli("setup", "--runtime", "hermes")
    hermes.script("guard", GUARD)
    guard = {"event": "pre_tool_call", "command": str(hermes.bin / "guard")}
    hermes.write(hermes.hermes_home / "shell-hooks-allowlist.json", json.dumps({"approvals": [guard]}))
    lab, pool = ({"provider": name, "model": "small-1"} for name in ("lab", "pool"))

    def log_in(key):
        login = {"id": "a", "auth_type": "api_key", "source": "manual", "access_token": key, "priority": 0}
        hermes.write(
            hermes.hermes_home / "auth.json", json.dumps({"credential_pool": {"custom:pool": [login]}})
        )

    def delegate(goal, **arguments):
        return session.delegate(goal, toolsets=["terminal"], **arguments)["results"][0]["status"]

    server.script = steps(call("terminal", command="echo GONE=$GONE."), "OK")
    session = stand_in()
    delegate("before", model=lab)
    hermes.write(hermes.hermes_home / ".env", "LAB_KEY=second-key\n")
    delegate("dotenv", model=lab)
    log_in("first-login")
    delegate("login", model=pool)
    log_in("second-login")
    delegate("renewed", model=pool)
    hermes.settings(roles={"fast": [lab | {"model": "small-2"}]})
    delegate("setting", model_role="fast")
    hermes.configure(hooks={"pre_tool_call": [{"command": guard["command"], "matcher": "terminal"}]})
    assert delegate("hooked", model=lab) == "partial"
    hermes.configure(hooks={"pre_tool_call": []})
    assert delegate("unhooked", model=lab) == "ok"
    last = {request.prompt: request for request in server.requests}
    assert last["before"].headers["authorization"] == "Bearer first-key"
    assert last["dotenv"].headers["authorization"] == "Bearer second-key"
    assert "GONE=soon." in last["before"].results[0]
    assert "GONE=." in last["dotenv"].results[0]
    assert last["login"].headers["authorization"] == "Bearer first-login"
    assert last["renewed"].headers["authorization"] == "Bearer second-login"
    assert last["setting"].model == "small-2"


@pytest.mark.parametrize("has_served", [True, False], ids=["after a call", "after warming up"])
def test_a_changed_install_brings_a_new_worker(installed, stand_in, has_served):
    copy = shutil.copytree(polyroute.__path__[0], installed.root / "install" / "polyroute")
    with_scripted_children(installed, copy.parent)
    session = stand_in()
    if has_served:
        assert "task_index" in session.delegate("first", profile="restricted")["results"][0]
    else:
        session.handlers["skill"]("delegation-routing-v2")
        wait_for(lambda: any((installed.root / "tmp").glob("polyroute-*")))  # its scratch folder
    source = copy / "serve" / "for_agents.py"
    source.write_text(source.read_text().replace('"task_index"', '"upgraded_index"'))
    assert "upgraded_index" in session.delegate("second", profile="restricted")["results"][0]


def test_after_the_idle_limit_the_next_call_gets_a_new_worker(installed, stand_in):
    with_scripted_children(installed)
    installed.settings(delegation={"worker_idle_seconds": 0.1})
    session = stand_in()
    assert session.delegate("first", profile="restricted")["status"] == "ok"
    wait_for(lambda: not installed.processes(), 30)
    assert session.delegate("second", profile="restricted")["status"] == "ok"


def test_a_killed_worker_costs_one_clear_failure_at_most(installed, server, stand_in, model, cli):
    def kill(which):
        doomed = [each for each in installed.processes() if each.pid in plugin_workers(installed)[which]]
        for each in doomed:
            each.kill()
        wait_for(lambda: not set(doomed) & set(installed.processes()))

    def child(request):
        if request.prompt != "doomed":
            return "OK"
        return (kill(0) or HANG) if request.results else call("write_file", path="half.txt", content="half")

    installed.run("git", "init", "-q")
    server.script, session = child, stand_in()
    failure = session.delegate("doomed", worktree=True)
    assert "the next call gets a new one" in failure["error"]
    assert session.delegate("next", profile="restricted")["status"] == "ok"
    kill(0)
    assert session.delegate("idle", profile="restricted")["status"] == "ok"
    kill(1)
    installed.settings(delegation={"worker_idle_seconds": 0.1})
    assert session.delegate("loaded", profile="restricted")["status"] == "ok"
    wait_for(lambda: not installed.processes(), 20)  # an idle worker leaves, and its Hermes with it
    assert f'''(action="resume", run_id="{failure["run_id"]}")''' in failure["hint"]
    assert not list(installed.home.glob(".local/share/polyroute/runs/*/worktrees"))
    model.script = lambda request: "It is there."
    assert cli("runs", "resume", failure["run_id"], "--json").json["files_changed"] == ["half.txt"]


def stubborn(request):
    return call("terminal", command="trap '' TERM; sleep 983") if request.prompt == "sleeps" else HANG


def wait_for_both(machine, server):
    wait_for(lambda: "sleep 983" in machine.processes().values() and server.asked("hangs"))


def test_a_killed_session_leaves_nothing(installed, server):
    process = session(installed, server, [STUBBORN_CALL], stubborn, [])
    wait_for_both(installed, server)
    process.send_signal(signal.SIGKILL)
    wait_for(lambda: not installed.processes(), 20)
    process.communicate()


def test_a_worker_that_cannot_fork_leaves_nothing_when_its_session_is_gone(hermes, server):
    hermes.settings(delegation={"warm_worker": False})
    server.script = stubborn
    worker, ask = start_worker(hermes)
    ask(**STUBBORN_CALL)
    wait_for_both(hermes, server)
    worker.communicate()  # its pipe closes, which is all that it sees of a killed session
    wait_for(lambda: not hermes.processes(), 20)


def test_a_cancelled_call_ends_its_run_and_the_worker_goes_on(hermes, server):
    server.script = lambda request: HANG if request.prompt == "hangs" else "OK"
    worker, ask = start_worker(hermes)
    ask(goal="hangs", profile="restricted")
    wait_for(lambda: server.asked("hangs"))
    send(worker, cancel=True)
    assert json.loads(worker.stdout.readline())["status"] == "cancelled"
    ask(goal="next", profile="restricted")
    assert json.loads(worker.stdout.readline())["status"] == "ok"
    worker.communicate()
    wait_for(lambda: not hermes.processes(), 10)


def install_the_plugin_of(release, machine):
    with_scripted_children(machine)
    shutil.rmtree(machine.hermes_home / "plugins" / "polyroute")
    restore(machine, release / "install" / "plugins", machine.hermes_home / "plugins")


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_a_released_plugin_still_gets_its_answers(installed, stand_in, release):
    install_the_plugin_of(release, installed)
    session = stand_in()
    assert session.delegate("first", profile="restricted")["results"][0]["summary"] == "OK"
    assert "unknown profile" in session.delegate("x", profile="absent")["error"]


def test_the_plugin_of_the_first_release_is_told_to_run_setup(installed, stand_in):
    install_the_plugin_of(RELEASES[0], installed)
    assert "polyroute setup" in stand_in().delegate("x", profile="restricted")["hint"]

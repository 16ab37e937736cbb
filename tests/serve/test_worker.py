"""The worker that stays for a Hermes session, behind the plugin's `delegate_task`."""

import json
import shutil
import signal

import pytest
from support.machine import RELEASES, restore, wait_for
from support.server import HANG, call, steps

import polyroute

GUARD = "import json; print(json.dumps({'decision': 'block', 'reason': 'Not today'}))"


@pytest.fixture(params=["forked", "spare"])
def installed(request, hermes):
    hermes.settings(delegation={"warm_worker": request.param == "forked"})
    hermes("setup", "--runtime", "hermes")
    return hermes


def workers(machine):
    """The ids of our processes: the one that the plugin talks to, and those that have loaded Hermes."""
    lines = machine.processes()
    ours = {process.pid for process, line in lines.items() if line.endswith("delegate-task")}
    loaded = {process.pid for process, line in lines.items() if line.endswith(("--serve", "--spare"))}
    return ours, loaded


def session(machine, server, *turns, child=lambda request: "OK", options=()):
    """Each turn is a function that acts between two calls, and gives the next call's arguments."""

    def script(request):
        if request.prompt != "PARENT":
            return child(request)
        number = len(request.results)
        return call("delegate_task", **turns[number]()) if number < len(turns) else "Finished"

    server.script = script
    return machine.start("hermes", "chat", "-Q", "-t", "delegation,file,terminal", "-q", "PARENT", *options)


def results(process, server):
    process.communicate(timeout=280)
    return [json.JSONDecoder().raw_decode(result)[0] for result in server.asked("PARENT")[-1].results]


def test_one_worker_serves_a_session_and_nothing_passes_between_its_calls(installed, server):
    seen = []

    def turn(**arguments):
        return lambda: seen.append(workers(installed)) or arguments

    def child(request):
        command = "export LEFT=behind; mkdir sub; cd sub" if request.prompt == "first" else "pwd; env"
        return (
            steps(call("terminal", command=command), "OK")(request) if "terminal" in request.tools else "OK"
        )

    process = session(
        installed,
        server,
        turn(goal="first", profile="privileged", toolsets=["terminal", "file"]),
        turn(goal="second", profile="restricted"),
        turn(goal="third", profile="friendly", toolsets=["terminal"]),
        child=child,
    )
    assert [each["status"] for each in results(process, server)] == ["ok"] * 3
    assert seen[0] == (set(), set())
    assert len(seen[1][0]) == 1
    assert seen[2][0] == seen[1][0]
    assert len(seen[2][1]) == 1
    assert server.asked("second")[0].tools == {"read_file", "search_files"}
    output = json.loads(server.asked("third")[-1].results[0])["output"]
    assert output.startswith(f"{installed.work}\n")
    assert "LEFT=" not in output
    assert "write_file" not in output  # the first call's ceiling
    wait_for(lambda: not installed.processes(), 10)
    assert list((installed.root / "tmp").glob("polyroute-*/overlay")) == []


def test_the_worker_that_the_skill_starts_takes_the_first_call(hermes, server):
    hermes("setup", "--runtime", "hermes")
    seen = []
    turns = [lambda: seen.append(workers(hermes)[0]) or {"goal": "x", "profile": "restricted"}] * 2
    process = session(hermes, server, *turns, options=["-s", "delegation-routing-v2"])
    assert [each["status"] for each in results(process, server)] == ["ok"] * 2
    assert len(seen[0]) == 1
    assert seen[1] == seen[0]


def test_a_change_holds_from_the_next_call(hermes, server):
    hermes.configure(providers={"lab": {"key_env": "LAB_KEY"}, "pool": {"base_url": f"{server.url}/pool/v1"}})
    hermes.write(hermes.hermes_home / ".env", "LAB_KEY=first-key\nGONE=soon\n")
    hermes("setup", "--runtime", "hermes")
    hermes.script("guard", GUARD)
    guard = {"event": "pre_tool_call", "command": str(hermes.bin / "guard")}
    hermes.write(hermes.hermes_home / "shell-hooks-allowlist.json", json.dumps({"approvals": [guard]}))
    lab, pool = ({"provider": name, "model": "small-1"} for name in ("lab", "pool"))

    def log_in(key):
        login = {"id": "a", "auth_type": "api_key", "source": "manual", "access_token": key, "priority": 0}
        hermes.write(
            hermes.hermes_home / "auth.json", json.dumps({"credential_pool": {"custom:pool": [login]}})
        )

    def turn(change, goal, **arguments):
        return lambda: [change(), {"goal": goal, "toolsets": ["terminal"], **arguments}][1]

    hooks = {"pre_tool_call": [{"command": guard["command"], "matcher": "terminal"}]}
    process = session(
        hermes,
        server,
        turn(lambda: None, "before", model=lab),
        turn(lambda: hermes.write(hermes.hermes_home / ".env", "LAB_KEY=second-key\n"), "dotenv", model=lab),
        turn(lambda: log_in("first-login"), "login", model=pool),
        turn(lambda: log_in("second-login"), "renewed", model=pool),
        turn(
            lambda: hermes.settings(roles={"fast": [lab | {"model": "small-2"}]}),
            "setting",
            model_role="fast",
        ),
        turn(lambda: hermes.configure(hooks=hooks), "hooked", model=lab),
        turn(lambda: hermes.configure(hooks={"pre_tool_call": []}), "unhooked", model=lab),
        child=steps(call("terminal", command="echo GONE=$GONE."), "OK"),
    )
    statuses = [each["results"][0]["status"] for each in results(process, server)]
    last = {request.prompt: request for request in server.requests}
    assert last["before"].headers["authorization"] == "Bearer first-key"
    assert last["dotenv"].headers["authorization"] == "Bearer second-key"
    assert "GONE=soon." in last["before"].results[0]
    assert "GONE=." in last["dotenv"].results[0]
    assert last["login"].headers["authorization"] == "Bearer first-login"
    assert last["renewed"].headers["authorization"] == "Bearer second-login"
    assert last["setting"].model == "small-2"
    assert statuses[-2:] == ["partial", "ok"]


def test_a_changed_install_or_an_idle_limit_brings_a_new_worker(hermes, server):
    copy = shutil.copytree(polyroute.__path__[0], hermes.root / "install" / "polyroute")
    hermes("setup", "--runtime", "hermes")
    hermes.script(
        "polyroute",
        f"import sys; sys.path.insert(0, {str(copy.parent)!r}); from polyroute.cli import main; main()",
    )
    manifest = hermes.hermes_home / "polyroute" / "manifest.json"
    manifest.write_text(
        json.dumps(json.loads(manifest.read_text()) | {"command": [str(hermes.bin / "polyroute")]})
    )

    def upgrade():
        source = copy / "serve" / "for_agents.py"
        source.write_text(source.read_text().replace('"task_index"', '"upgraded_index"'))
        hermes.settings(delegation={"worker_idle_seconds": 1})
        return {"goal": "second", "profile": "restricted"}

    def rest():
        wait_for(lambda: workers(hermes) == (set(), set()), 30)
        return {"goal": "third", "profile": "restricted"}

    process = session(hermes, server, lambda: {"goal": "first", "profile": "restricted"}, upgrade, rest)
    first, second, third = results(process, server)
    assert "task_index" in first["results"][0]
    assert "upgraded_index" in second["results"][0]
    assert third["status"] == "ok"


def test_a_killed_worker_costs_one_clear_failure_at_most(hermes, server):
    hermes("setup", "--runtime", "hermes")

    def kill(which):
        doomed = [each for each in hermes.processes() if each.pid in workers(hermes)[which]]
        for each in doomed:
            each.kill()
        wait_for(lambda: not set(doomed) & set(hermes.processes()))

    def turn(goal, before=lambda: None):
        return lambda: before() or {"goal": goal, "profile": "restricted"}

    def child(request):
        if request.prompt != "doomed":
            return "OK"
        return (kill(0) or HANG) if request.results else call("write_file", path="half.txt", content="half")

    hermes.run("git", "init", "-q")
    turns = [
        lambda: {"goal": "doomed", "worktree": True},
        turn("next"),
        turn("idle", lambda: kill(0)),
        turn("loaded", lambda: kill(1)),
    ]
    failure, *others = results(session(hermes, server, *turns, child=child), server)
    assert "the next call gets a new one" in failure["error"]
    assert [each["status"] for each in others] == ["ok"] * 3
    wait_for(lambda: not hermes.processes(), 10)
    assert f'''(action="resume", run_id="{failure["run_id"]}")''' in failure["hint"]
    assert not list(hermes.home.glob(".local/share/polyroute/runs/*/worktrees"))
    server.script = lambda request: "It is there."
    assert hermes("runs", "resume", failure["run_id"], "--json").json["files_changed"] == ["half.txt"]


def test_a_killed_session_leaves_nothing(installed, server):
    tasks = [{"goal": "sleeps"}, {"goal": "hangs"}]
    sleep = call("terminal", command="trap '' TERM; sleep 983")
    turn = {"tasks": tasks, "profile": "friendly", "toolsets": ["terminal"]}
    process = session(
        installed, server, lambda: turn, child=lambda r: sleep if r.prompt == "sleeps" else HANG
    )
    wait_for(lambda: "sleep 983" in installed.processes().values() and server.asked("hangs"))
    process.send_signal(signal.SIGKILL)
    wait_for(lambda: not installed.processes(), 20)
    process.communicate()


def test_a_cancelled_call_ends_its_run_and_the_worker_goes_on(hermes, server):
    server.script = lambda request: HANG if request.prompt == "hangs" else "OK"
    worker = hermes.start(*hermes.command, "delegate-task")

    def send(**message):
        print(json.dumps(message), file=worker.stdin, flush=True)

    def ask(goal):
        arguments = {"goal": goal, "profile": "restricted"}
        send(arguments=arguments, caller={"tools": ["read_file"]}, named=True, cwd=str(hermes.work))
        assert json.loads(worker.stdout.readline()) == {"accepted": True}

    ask("hangs")
    wait_for(lambda: server.asked("hangs"))
    send(cancel=True)
    assert json.loads(worker.stdout.readline())["status"] == "cancelled"
    ask("next")
    assert json.loads(worker.stdout.readline())["status"] == "ok"
    worker.communicate()
    wait_for(lambda: not hermes.processes(), 10)


def install_the_plugin_of(release, hermes):
    hermes("setup", "--runtime", "hermes")
    shutil.rmtree(hermes.hermes_home / "plugins" / "polyroute")
    restore(hermes, release / "install" / "plugins", hermes.hermes_home / "plugins")


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_a_released_plugin_still_gets_its_answers(hermes, server, release):
    install_the_plugin_of(release, hermes)
    turns = [lambda: {"goal": "first", "profile": "restricted"}, lambda: {"goal": "x", "profile": "absent"}]
    answered, refused = results(session(hermes, server, *turns), server)
    assert answered["results"][0]["summary"] == "OK"
    assert "unknown profile" in refused["error"]


def test_the_plugin_of_the_first_release_is_told_to_run_setup(hermes, server):
    install_the_plugin_of(RELEASES[0], hermes)
    (refused,) = results(session(hermes, server, lambda: {"goal": "x", "profile": "restricted"}), server)
    assert "polyroute setup" in refused["hint"]

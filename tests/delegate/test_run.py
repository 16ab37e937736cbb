"""Children, mostly on the real Hermes. The scripted model's log and the disk are the judges."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import threading

import psutil
import pytest
from support.machine import POLYROUTE, wait_for
from support.server import HANG, Reply, call, steps
from support.workers import by_name

FILE_TOOLS = {"read_file", "search_files", "write_file", "patch"}
AWKWARD = 'Plans under $5, a "lite" tier, `touch marker`, 電動自転車\nand $(touch marker) on a second line'


def fan_out(machine, subtasks, *flags, **options):
    task = machine.write("task.yaml", {"subtasks": subtasks})
    return machine("run", "--file", task, "--json", *flags, **options).json


def recorded_sessions(machine):
    with contextlib.closing(sqlite3.connect(machine.hermes_home / "state.db")) as history:
        return {id for (id,) in history.execute("SELECT id FROM sessions")}


def by_first_word(**scripts):
    def script(request):
        reply = scripts[re.match(r"\w+", request.prompt)[0]]
        return reply(request) if callable(reply) else reply

    return script


def test_a_specialist_gets_the_prompt_as_typed_and_exactly_its_tools(hermes, server, cli):
    server.script = lambda request: "Done \x1b[2J"
    hermes.write("json.py", "raise SystemExit('a file in the working folder was imported')")
    result = hermes(
        "run", "--task-type", "code", "--json", stdin=AWKWARD, env={"HERMES_KANBAN_TASK": "1"}
    ).json
    (request,) = server.requests
    assert (request.prompt, request.model, request.tools) == (
        AWKWARD,
        "big",
        {*FILE_TOOLS, "terminal", "process"},
    )
    assert (result["status"], result["text"], result["model"]) == ("ok", "Done \x1b[2J", "big")
    counts = {"input_tokens": 100, "output_tokens": 20, "cached_tokens": 40, "cache_write_tokens": 0}
    assert result["usage"] == counts | {"cost_usd": None}
    assert result["attempts"][0]["session_id"]
    assert not list(hermes.root.rglob("marker"))
    assert hermes.processes() == {}
    assert cli("runs", "show", result["run_id"]).stdout == "Done \\x1b[2J\n"


def test_each_cascade_step_asks_the_model_that_the_decision_names_and_is_recorded(hermes, server):
    agents = hermes.settings_file.with_name("agents")
    hermes.write(agents / "coder.md", "---\nname: coder\nmodel_role: coding\n---\nCODER'S INSTRUCTIONS")
    hermes.write(agents / "pinned.md", "---\nname: pinned\nprovider_preferences: [{model: pin}]\n---\n")
    tuned = {
        "provider": "lab",
        "model": "small-*",
        "config": {"temperature": 0.25, "reasoning_effort": "low"},
    }
    hermes.settings(roles={"fast": [tuned], "coding": ["coder-1"]})
    choices = {
        "caller_preferences": (
            {"agent": "coder", "model_role": "fast", "provider_preferences": "exact"},
            "exact",
        ),
        "caller_role": ({"agent": "coder", "model_role": "fast"}, "small-2"),
        "agent_role": ({"agent": "coder"}, "coder-1"),
        "agent_preferences": ({"agent": "pinned"}, "pin"),
        "parent": ({}, "big"),
    }
    result = fan_out(
        hermes, [{"description": f"step {source}.", **task} for source, (task, _) in choices.items()]
    )
    for child, (source, (_, model)) in zip(result["children"], choices.items(), strict=True):
        assert (child["decision"]["model_source"], child["decision"]["model"], child["model"]) == (
            source,
            model,
            model,
        )
        assert [request.model for request in server.asked(f"step {source}.")] == [model]
    (request,) = server.asked("step caller_role.")
    assert (request.path, request.body["temperature"]) == ("/lab/v1/chat/completions", 0.25)
    assert '"low"' in json.dumps({key: value for key, value in request.body.items() if key != "messages"})
    assert "CODER'S INSTRUCTIONS" in request.system
    assert set(result["usage_by_model"]) == {model for _, model in choices.values()}
    assert recorded_sessions(hermes) == {child["attempts"][0]["session_id"] for child in result["children"]}


@pytest.mark.one_way
def test_each_child_recovers_in_its_own_way_and_never_on_a_model_not_chosen(either_way, server):
    def limited(request):
        is_first = len(server.asked("<limited>")) == 1
        return Reply("slow down", status=429, headers={"Retry-After": "1"}) if is_first else "AT LAST"

    server.script = by_name(
        spared=lambda request: Reply("no such model", status=400) if request.model == "broken" else "Fine",
        limited=limited,
        mends=lambda request: '{"ok": true}' if "not JSON" in request.prompt else "Sure!",
        failing=Reply(status=400),
        empty="",
    )
    either_way.configure(
        fallback_providers=[{"provider": "lab", "model": "small-1"}], agent={"api_max_retries": 3}
    )
    either_way.settings(roles={"fast": ["broken", "spare"]})
    subtasks = [
        {"description": "<spared>", "model_role": "fast"},
        {"description": "<mends>", "structured_output": True},
        *("<limited>", "<failing>", "<empty>"),
    ]
    spared, mends, waited, failing, empty = fan_out(either_way, subtasks, code=3)["children"]
    assert [request.model for request in server.asked("<spared>")] == ["broken", "spare"]
    assert (spared["text"], spared["model"]) == ("Fine", "spare")
    assert [attempt["status"] for attempt in spared["attempts"]] == ["failed", "ok"]
    assert "custom/spare was tried" in spared["warnings"][0]
    assert (mends["status"], len(mends["attempts"])) == ("ok", 2)
    assert (waited["text"], len(waited["attempts"]), len(server.asked("<limited>"))) == ("AT LAST", 1, 2)
    assert (failing["status"], len(server.asked("<failing>"))) == ("failed", 1)
    assert (empty["status"], empty["text"]) == ("failed", "")
    assert server.asked("the answer was empty")
    assert either_way.processes() == {}


@pytest.mark.scripted
def test_a_good_a_hanging_a_failing_and_an_empty_child(hermes, server):
    server.script = by_first_word(good="GOOD", hanging=HANG, failing=Reply(status=400), empty="")
    subtasks = ["good", {"description": "hanging", "timeout_seconds": 0.2}, "failing", "empty"]
    result = fan_out(hermes, subtasks, code=3)
    assert result["status"] == "partial"
    assert [child["status"] for child in result["children"]] == ["ok", "partial", "failed", "failed"]
    assert [child["text"] for child in result["children"]] == ["GOOD", "", "", ""]
    assert (len(server.asked("hanging")), len(server.asked("failing"))) == (2, 1)
    assert server.asked("the answer was empty")
    assert len(result["gaps"]) == 3
    assert hermes.processes() == {}

    server.requests.clear()
    server.script = lambda request: "NOW FINE"
    resumed = hermes("runs", "resume", result["run_id"], "--json").json
    assert [child["text"] for child in resumed["children"]] == ["GOOD", *["NOW FINE"] * 3]
    assert sorted(request.prompt for request in server.requests) == ["empty", "failing", "hanging"]


@pytest.mark.scripted
def test_malformed_output_gets_only_one_follow_up(hermes, server):
    server.script = lambda request: "Prose."
    result = hermes("run", "x", "--structured-output", "--json", code=3).json
    assert (result["status"], len(result["attempts"])) == ("partial", 2)


def test_a_silent_child_meets_the_idle_limit_and_an_editor_is_never_rerun(hermes, server):
    server.script = by_first_word(
        silent=HANG,
        writer=steps(call("write_file", path="a.txt", content="1"), HANG),
        shell=steps(call("terminal", command="echo 1 >> b.txt"), HANG),
    )
    hermes.settings(delegation={"idle_timeout_seconds": 4})
    subtasks = [
        {"description": name, "task_type": "code", "write_allowed": True} for name in ("writer", "shell")
    ]
    *editors, silent = fan_out(hermes, [*subtasks, "silent"], code=1)["children"]
    assert [(child["status"], len(child["attempts"])) for child in editors] == [("partial", 1)] * 2
    assert (hermes.work / "b.txt").read_text() == "1\n"
    assert silent["status"] == "partial"
    assert "silent for 4 s" in silent["gaps"][0]


@pytest.mark.scripted
def test_a_hundred_subtasks_keep_the_cap_and_their_order(hermes, server):
    four_at_once = threading.Barrier(4, timeout=60)

    def script(request):
        with server.counting():
            four_at_once.wait()
        return request.prompt.upper()

    server.script = script
    hermes.settings(delegation={"max_concurrent_children": 4})
    result = fan_out(hermes, [f"task {number}" for number in range(100)], "--toolsets", "")
    assert [child["text"] for child in result["children"]] == [f"TASK {number}" for number in range(100)]
    assert (len(server.requests), server.most_at_once) == (100, 4)


def test_the_history_is_made_before_the_children_start(hermes):
    hermes("run", "x", "--toolsets", "no-such-toolset", code=2)
    assert recorded_sessions(hermes) == set()


@pytest.mark.parametrize("fault", ["locked", "damaged"])
def test_a_history_that_cannot_be_opened_costs_no_child(hermes, server, fault):
    database = hermes.write(hermes.hermes_home / "state.db", "no database " * 400 * (fault == "damaged"))
    with contextlib.closing(sqlite3.connect(database)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        result = fan_out(hermes, ["a", "b"])
    assert ([child["text"] for child in result["children"]], len(server.requests)) == (["OK", "OK"], 2)
    recorded = set()
    with contextlib.suppress(sqlite3.DatabaseError):
        recorded = recorded_sessions(hermes)  # a later Hermes starts anew
    for child in result["children"]:
        warned = any("Hermes's history" in warning for warning in child["warnings"])
        assert warned == (child["attempts"][0]["session_id"] not in recorded)
    assert not recorded or "POLYROUTE_TEST_HERMES" in os.environ


@pytest.mark.scripted
def test_each_makes_a_subtask_of_each_path_and_a_resume_needs_none_that_had_finished(hermes, server):
    *paths, guide = [hermes.write(name, "text").name for name in ("a.py", "b c.py", "style.md")]
    server.script = lambda request: Reply(status=400) if "b c.py" in request.prompt else "OK"
    arguments = ["Audit this file", "--each", paths[0], "--each", paths[1], "--path", guide, "--json"]
    run_id = hermes("run", *arguments, code=3).json["run_id"]
    assert sorted(request.prompt for request in server.requests) == [
        f"Audit this file\n\nThe whole task also names:\n- style.md\n\nWork on:\n- {path}" for path in paths
    ]

    hermes.run(POLYROUTE, "runs", "resume", run_id, env={"PATH": ""}, code=2)
    assert hermes("runs", "show", run_id, "--json").json["status"] == "partial"
    (hermes.work / paths[0]).unlink()
    server.script = lambda request: "OK"
    assert hermes("runs", "resume", run_id, "--json").json["status"] == "ok"


@pytest.mark.scripted
def test_an_orchestrators_leaves_run_within_its_limits_and_reach_it(hermes, server):
    def script(request):
        if "Your subtasks gave" in request.prompt:
            return "Summary of " + re.search(r"LEAF-\d", request.prompt)[0]
        if "# Delegation routing" not in request.system:
            return "LEAF-7"
        leaf = {"description": "Leaf", "profile": "privileged", "provider_preferences": "dear"}
        return {"subtasks": [leaf]} if request.prompt.startswith("Split") else "Direct answer"

    server.script = script
    task = hermes.write("task.yaml", {"domains": ["Split this", "Answer this"], "toolsets": ["read_file"]})
    result = hermes("run", "--file", task, "--json").json
    assert re.findall("Summary of LEAF-7|Direct answer", result["text"]) == [
        "Summary of LEAF-7",
        "Direct answer",
    ]
    assert {(request.model, *request.tools) for request in server.requests} == {("big", "read_file")}

    hermes.settings(delegation={"max_spawn_depth": 1})
    server.script = lambda request: {"subtasks": ["Leaf"]}
    result = hermes("run", "--file", task, "--json", code=1).json
    assert "depth cap" in result["gaps"][0]


@pytest.mark.scripted
def test_the_parent_lane_runs_for_a_person_and_is_handed_back_to_an_agent(hermes, server):
    result = hermes("run", "Update STATE.md", "--json", env={"HERMES_SESSION_ID": "s"}).json
    assert (result["handed_back"], server.requests) == (True, [])
    hermes("run", "Update STATE.md", "--model", "other")
    assert [request.model for request in server.requests] == ["big"]


def test_a_nested_polyroute_keeps_the_ceiling_and_stops_at_the_depth_cap(hermes, server):
    def script(request):
        if request.results:
            return request.results[0]
        return call("terminal", command=f"{POLYROUTE} run deeper --profile privileged")

    server.script = script
    hermes.settings(delegation={"max_spawn_depth": 2})
    assert "depth cap of 2" in hermes("run", "top", "--toolsets", "terminal").stdout
    assert [request.tools for request in server.requests] == [{"terminal", "process"}] * 4


@pytest.mark.parametrize(
    "ending", ["ctrl-c", "kill", *(pytest.param(e, marks=pytest.mark.one_way) for e in ("timeout", "cancel"))]
)
def test_nothing_is_left_running_after_any_ending(either_way, server, cli, ending):
    machine = either_way
    commands = steps(
        call("terminal", command="sleep 987", background=True), call("terminal", command="sleep 986")
    )

    def stuck_once(request):
        tries = [each for each in server.asked("stuck") if not each.results]
        return commands(request) if len(tries) == 1 else Reply(status=400)

    finishes = steps(call("terminal", command="sleep 988", background=True), "KEPT")
    server.script = by_first_word(quick=finishes, stuck=stuck_once)
    stuck = {"description": "stuck", "timeout_seconds": 8 if ending == "timeout" else 200}
    task = machine.write("t.yaml", {"subtasks": ["quick", stuck], "task_type": "code"})
    process = machine.start(POLYROUTE, "run", "--json", "--file", task)
    if ending != "timeout":
        wait_for(lambda: any("KEPT" in path.read_text() for path in machine.home.rglob("rounds/1.jsonl")))
        wait_for(lambda: {"sleep 987", "sleep 986"} <= set(machine.processes().values()))
        assert "sleep 988" not in machine.processes().values()
    if ending == "cancel":
        assert cli("runs", "cancel", "last", "--json").json["status"] == "cancelled"
    elif ending in ("ctrl-c", "kill"):
        process.send_signal(signal.SIGINT if ending == "ctrl-c" else signal.SIGKILL)
    output = process.communicate()[0]
    if ending == "kill":
        wait_for(lambda: not machine.processes(), 20)
        assert cli("runs", "list", "--json").json["runs"][0]["status"] == "interrupted"
        return
    assert machine.processes() == {}
    assert process.returncode == (3 if ending == "timeout" else 130)
    quick, stuck = json.loads(output)["children"]
    assert quick["text"] == "KEPT"
    attempts = [attempt["status"] for attempt in stuck["attempts"]]
    assert attempts == (["timeout", "failed"] if ending == "timeout" else ["cancelled"])


def test_a_dead_worker_fails_its_children_clearly_and_is_restarted(hermes, server):
    server.script = by_first_word(first=HANG, second="FINE")
    hermes.settings(delegation={"max_concurrent_children": 1})
    process = hermes.start(
        POLYROUTE, "run", "--json", "--file", hermes.write("t.yaml", {"subtasks": ["first", "second"]})
    )
    wait_for(lambda: server.requests)
    (worker,) = [child for child in psutil.Process(process.pid).children() if "--serve" in child.cmdline()]
    worker.kill()
    first, second = json.loads(process.communicate()[0])["children"]
    assert (first["error"], second["text"]) == ("the Hermes worker died", "FINE")
    assert hermes.processes() == {}


def test_a_detached_run_is_collected_later_and_a_refused_one_is_not_started(hermes, server, cli):
    server.script = lambda request: Reply("LATER", delay=1)
    assert "Did you mean 'web'" in hermes("run", "x", "--toolsets", "wbe", "--detach", code=2).stderr
    started = hermes("run", "x", "--detach", "--json").json
    assert cli("runs", "show", started["run_id"], "--wait").stdout == "LATER\n"
    assert [(run["run_id"], run["status"]) for run in cli("runs", "list", "--json").json["runs"]] == [
        (started["run_id"], "ok")
    ]
    assert "no run" in cli("runs", "show", "../x", code=2).stderr


@pytest.mark.parametrize(
    "command",
    [["run"], pytest.param(["brain", "--source", "notes.txt"], marks=pytest.mark.scripted)],
    ids=["run", "brain"],
)
def test_no_hermes_no_model_and_a_rejected_key_each_say_what_to_do(hermes, server, command):
    hermes.write("notes.txt", "Notes.")
    server.script = lambda request: Reply("Incorrect API key", status=401)
    result = hermes(*command, "x", code=1)
    assert (result.stdout, "401" in result.stderr, "hermes model" in result.stderr) == ("", True, True)
    hermes.config.unlink()
    assert "no model is configured" in hermes.run(POLYROUTE, *command, "x", code=2).stderr
    (hermes.bin / "hermes").unlink()
    assert "Install Hermes Agent" in hermes.run(POLYROUTE, *command, "x", code=2).stderr

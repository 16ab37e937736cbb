"""Children on the real Hermes. The scripted model's log and the disk are the judges."""

import contextlib
import json
import os
import re
import signal
import sqlite3

import psutil
import pytest
from support.machine import POLYROUTE, wait_for
from support.server import HANG, Reply, call, steps

FILE_TOOLS = {"read_file", "search_files", "write_file", "patch"}
AWKWARD = 'Plans under $5, a "lite" tier, `touch marker`, 電動自転車\nand $(touch marker) on a second line'


def fan_out(machine, subtasks, *flags, **options):
    task = machine.write("task.yaml", {"subtasks": subtasks})
    return machine("run", "--file", task, "--json", *flags, **options).json


def by_first_word(**scripts):
    def script(request):
        reply = scripts[re.match(r"\w+", request.prompt)[0]]
        return reply(request) if callable(reply) else reply

    return script


def test_a_specialist_gets_the_prompt_as_typed_and_exactly_its_tools(hermes, server):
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
    assert hermes("runs", "show", result["run_id"]).stdout == "Done \\x1b[2J\n"


def test_each_cascade_step_asks_the_model_that_the_decision_names(hermes, server):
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


def test_a_failing_model_gives_way_to_the_next_candidate_and_never_to_one_not_chosen(hermes, server):
    hermes.configure(fallback_providers=[{"provider": "lab", "model": "small-1"}])
    hermes.settings(roles={"fast": ["broken", "spare"]})
    server.script = lambda request: (
        Reply("no such model", status=400) if request.model == "broken" else "Fine"
    )
    result = hermes("run", "x", "--model-role", "fast", "--json").json
    assert [request.model for request in server.requests] == ["broken", "spare"]
    assert (result["text"], result["model"]) == ("Fine", "spare")
    assert [attempt["status"] for attempt in result["attempts"]] == ["failed", "ok"]
    assert "custom/spare was tried" in result["warnings"][0]


@pytest.mark.one_way
def test_a_good_a_hanging_a_failing_and_an_empty_child(either_way, server):
    slow = Reply("GOOD", delay=3)
    server.script = by_first_word(good=slow, hanging=HANG, failing=Reply(status=400), empty="")
    subtasks = ["good", {"description": "hanging", "timeout_seconds": 5}, "failing", "empty"]
    result = fan_out(either_way, subtasks, code=3)
    assert result["status"] == "partial"
    assert [child["status"] for child in result["children"]] == ["ok", "partial", "failed", "failed"]
    assert [child["text"] for child in result["children"]] == ["GOOD", "", "", ""]
    assert (len(server.asked("hanging")), len(server.asked("failing"))) == (2, 1)
    assert server.asked("the answer was empty")
    assert len(result["gaps"]) == 3
    assert either_way.processes() == {}

    server.requests.clear()
    server.script = lambda request: "NOW FINE"
    resumed = either_way("runs", "resume", result["run_id"], "--json").json
    assert [child["text"] for child in resumed["children"]] == ["GOOD", *["NOW FINE"] * 3]
    assert sorted(request.prompt for request in server.requests) == ["empty", "failing", "hanging"]


def test_malformed_output_gets_one_follow_up_and_an_editor_is_never_rerun(hermes, server):
    server.script = by_first_word(
        mends=lambda request: '{"ok": true}' if "not JSON" in request.prompt else "Sure!",
        never="Prose.",
        writer=steps(call("write_file", path="a.txt", content="1"), HANG),
        shell=steps(call("terminal", command="echo 1 >> b.txt"), HANG),
    )
    subtasks = [{"description": name, "structured_output": True} for name in ("mends", "never")]
    subtasks += [
        {"description": name, "task_type": "code", "timeout_seconds": 10, "write_allowed": True}
        for name in ("writer", "shell")
    ]
    children = fan_out(hermes, subtasks, code=3)["children"]
    assert [(child["status"], len(child["attempts"])) for child in children] == [
        ("ok", 2),
        ("partial", 2),
        ("partial", 1),
        ("partial", 1),
    ]
    assert (hermes.work / "b.txt").read_text() == "1\n"


def test_a_hundred_subtasks_keep_the_cap_and_their_order_and_wait_out_a_rate_limit(hermes, server):
    limited = []

    def script(request):
        if request.prompt == "task 7" and not limited:
            limited.append(request)
            return Reply("slow down", status=429, headers={"Retry-After": "1"})
        return Reply(request.prompt.upper(), delay=0.3)

    server.script = script
    hermes.configure(agent={"api_max_retries": 3})
    hermes.settings(delegation={"max_concurrent_children": 4})
    result = fan_out(hermes, [f"task {number}" for number in range(100)], "--toolsets", "")
    assert [child["text"] for child in result["children"]] == [f"TASK {number}" for number in range(100)]
    assert (len(server.requests), len(result["children"][7]["attempts"])) == (101, 1)
    assert 1 < server.most_at_once <= 4


def test_the_history_is_made_before_the_children_start_and_records_them_all(hermes):
    database = hermes.hermes_home / "state.db"
    hermes("run", "x", "--toolsets", "no-such-toolset", code=2)
    with contextlib.closing(sqlite3.connect(database)) as history:
        assert history.execute("SELECT id FROM sessions").fetchall() == []
        children = fan_out(hermes, ["a", "b", "c"])["children"]
        assert set(history.execute("SELECT id FROM sessions")) == {
            (child["attempts"][0]["session_id"],) for child in children
        }


@pytest.mark.parametrize("fault", ["locked", "damaged"])
def test_a_history_that_cannot_be_opened_costs_no_child(hermes, server, fault):
    database = hermes.write(hermes.hermes_home / "state.db", "no database " * 400 * (fault == "damaged"))
    with contextlib.closing(sqlite3.connect(database)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        result = fan_out(hermes, ["a", "b"])
    assert ([child["text"] for child in result["children"]], len(server.requests)) == (["OK", "OK"], 2)
    recorded = set()
    with contextlib.closing(sqlite3.connect(database)) as history, contextlib.suppress(sqlite3.DatabaseError):
        recorded = {id for (id,) in history.execute("SELECT id FROM sessions")}  # a later Hermes starts anew
    for child in result["children"]:
        warned = any("Hermes's history" in warning for warning in child["warnings"])
        assert warned == (child["attempts"][0]["session_id"] not in recorded)
    assert not recorded or "POLYROUTE_TEST_HERMES" in os.environ


def test_each_makes_a_subtask_of_each_path_and_a_resume_needs_none_that_had_finished(hermes, server):
    *paths, guide = [hermes.write(name, "text").name for name in ("a.py", "b c.py", "style.md")]
    server.script = lambda request: Reply(status=400) if "b c.py" in request.prompt else "OK"
    arguments = ["Audit this file", "--each", paths[0], "--each", paths[1], "--path", guide, "--json"]
    run_id = hermes("run", *arguments, code=3).json["run_id"]
    assert sorted(request.prompt for request in server.requests) == [
        f"Audit this file\n\nThe whole task also names:\n- style.md\n\nWork on:\n- {path}" for path in paths
    ]

    hermes("runs", "resume", run_id, env={"PATH": ""}, code=2)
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
            return Reply("LEAF-7", delay=2)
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
    "ending",
    [
        "finish",
        "ctrl-c",
        "kill",
        *(pytest.param(e, marks=pytest.mark.one_way) for e in ("timeout", "cancel")),
    ],
)
def test_nothing_is_left_running_after_any_ending(either_way, server, ending):
    machine = either_way
    background = call("terminal", command="sleep 987", background=True)
    last = "Done" if ending == "finish" else call("terminal", command="sleep 986")
    server.script = by_first_word(quick="KEPT", stuck=steps(background, last))
    stuck = {
        "description": "stuck",
        "task_type": "code",
        "timeout_seconds": 8 if ending == "timeout" else 200,
    }
    process = machine.start(
        POLYROUTE, "run", "--json", "--file", machine.write("t.yaml", {"subtasks": ["quick", stuck]})
    )
    if ending not in ("finish", "timeout"):
        wait_for(
            lambda: (
                {"sleep 987", "sleep 986"} <= set(machine.processes().values())
                and any("KEPT" in path.read_text() for path in machine.home.rglob("rounds/1.jsonl"))
            )
        )
    if ending == "cancel":
        run_id = machine("runs", "list", "--json").json["runs"][0]["run_id"]
        assert machine("runs", "cancel", run_id, "--json").json["status"] == "cancelled"
    elif ending in ("ctrl-c", "kill"):
        process.send_signal(signal.SIGINT if ending == "ctrl-c" else signal.SIGKILL)
    output = process.communicate()[0]
    if ending == "kill":
        wait_for(lambda: not machine.processes(), 20)
        assert machine("runs", "list", "--json").json["runs"][0]["status"] == "interrupted"
        return
    assert machine.processes() == {}
    assert process.returncode == {"finish": 0, "timeout": 3}.get(ending, 130)
    quick, stuck = json.loads(output)["children"]
    assert (quick["text"], len(stuck["attempts"])) == ("KEPT", 2 if ending == "timeout" else 1)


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


def test_a_silent_child_meets_the_idle_limit(hermes, server):
    server.script = lambda request: HANG
    hermes.settings(delegation={"idle_timeout_seconds": 4})
    assert "silent for 4 s" in hermes("run", "x", code=3).stderr


def test_a_detached_run_is_collected_later_and_a_refused_one_is_not_started(hermes, server):
    server.script = lambda request: Reply("LATER", delay=1)
    assert "Did you mean 'web'" in hermes("run", "x", "--toolsets", "wbe", "--detach", code=2).stderr
    started = hermes("run", "x", "--detach", "--json").json
    assert hermes("runs", "show", started["run_id"], "--wait").stdout == "LATER\n"
    assert [(run["run_id"], run["status"]) for run in hermes("runs", "list", "--json").json["runs"]] == [
        (started["run_id"], "ok")
    ]
    assert "no run" in hermes("runs", "show", "../x", code=2).stderr


@pytest.mark.parametrize("command", [["run"], ["brain", "--source", "notes.txt"]], ids=["run", "brain"])
def test_no_hermes_no_model_and_a_rejected_key_each_say_what_to_do(hermes, server, command):
    hermes.write("notes.txt", "Notes.")
    server.script = lambda request: Reply("Incorrect API key", status=401)
    result = hermes(*command, "x", code=1)
    assert (result.stdout, "401" in result.stderr, "hermes model" in result.stderr) == ("", True, True)
    hermes.config.unlink()
    assert "no model is configured" in hermes(*command, "x", code=2).stderr
    (hermes.bin / "hermes").unlink()
    assert "Install Hermes Agent" in hermes(*command, "x", code=2).stderr

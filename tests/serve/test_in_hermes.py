"""What a Hermes user gets from setup: skills, /skill, the MCP tools and delegate_task."""

import json
import sys

import pytest
import yaml
from support import briefs
from support.machine import needed, wait_for
from support.server import NOTES_SERVER, call
from support.workers import plugin_workers, record_command

from polyroute.runtimes.hermes.plugin import schema

BLOCKING_PLUGIN = """
def guard(args, **_):
    if args.get("goal") == "Forbidden":
        return {"action": "block", "message": "No children today"}

def register(ctx):
    ctx.register_hook("pre_tool_call", guard)
"""
RECORDING_PLUGIN = """
import json, pathlib

def record(original_request, **_):
    pathlib.Path(__file__).with_name("tools.json").write_text(json.dumps(original_request["tools"]))

def register(ctx):
    ctx.register_middleware("llm_request", record)
"""


def parent_calls(machine, server, *calls, options=(), child=lambda request: f"{request.model} did it"):
    """Have a Hermes agent make tool calls in turn, and give what each returned. A function gives its call."""

    def script(request):
        if request.prompt != "PARENT":
            return child(request)
        turn = [*calls, "Finished"][len(request.results)]
        return turn() if callable(turn) else turn

    server.script = script
    machine.chat("PARENT", *options)
    return server.asked("PARENT")[-1].results


def children(server):
    return [request for request in server.requests if "PARENT" not in request.prompt]


def added_bytes(request, own_tools):
    """What a session's tools have beyond Hermes's own."""
    plain = [tool for tool in own_tools if "polyroute" not in tool["function"]["name"]]
    assert "model_role" not in str(plain)
    ours, theirs = (len(json.dumps(each, separators=(",", ":"))) for each in (request.body["tools"], plain))
    return ours - theirs


def test_slash_skill_loads_the_skill_and_keeps_the_text(installed, server):
    tmux = [needed("tmux"), "-S", installed.root / "tmux"]
    installed.run(*tmux, "new-session", "-d", "-x", 150, "-y", 50, "hermes", env={"SHELL": "/bin/sh"})
    # Enter also declines the telemetry question of later builds.
    wait_for(lambda: "❯" in installed.run(*tmux, "send-keys", "Enter", ";", "capture-pane", "-p").stdout)
    installed.run(*tmux, "send-keys", "-l", "/skill delegation-routing-v2 some text")
    wait_for(lambda: "v2 some text" in installed.run(*tmux, "capture-pane", "-p").stdout)
    wait_for(lambda: installed.run(*tmux, "send-keys", "Enter") and server.requests)
    installed.run(*tmux, "kill-server")
    assert "F and E come before D" in server.requests[0].prompt
    assert "some text" in server.requests[0].prompt


def test_a_cloned_profile_delegates_through_mcp_within_the_cap_and_on_its_own_model(installed, server):
    """A clone has our MCP entry, which names the first home, and no plugin."""
    installed.run("hermes", "profile", "create", "new", "--clone", "--no-alias")
    installed.run("hermes", "profile", "rename", "new", "work")
    config = installed.hermes_home / "profiles" / "work" / "config.yaml"
    settings = yaml.safe_load(config.read_text())
    installed.write(config, settings | {"model": settings["model"] | {"default": "office"}})
    routed, delegated = parent_calls(
        installed,
        server,
        call("mcp__polyroute__route", description="x", file_count=6),
        call("mcp__polyroute__delegate", description="Child", task_type="code"),
        options=["-p", "work"],
    )
    assert "long_context" in routed
    assert "office did it" in delegated
    assert [(child.model, child.tools) for child in children(server)] == [
        ("office", {"read_file", "search_files"})
    ]
    assert 0 < added_bytes(server.requests[0], server.requests[0].body["tools"]) <= 6000


def test_a_polybrain_session_checks_and_researches_with_few_more_bytes_and_no_worker(hermes, server, cli):
    hermes.configure(mcp_discovery_timeout=30, agent={"environment_probe": False})
    cli("setup", "--runtime", "hermes")
    hermes.plugin("recorder", RECORDING_PLUGIN)
    hermes.write("depots.csv", "Depot,Vans\nLeeds,120\nYork,35\nHull,18\n")
    hermes.write("memo.md", "Leeds has 120 vans. York has 53 vans. The depots have 173 vans in total.")
    source = hermes.write("bikes.html", briefs.BIKES)
    script = hermes.hermes_home / "skills" / "research" / "polybrain" / "scripts" / "orchestrate.py"
    workers = []

    def research():
        workers.extend(plugin_workers(hermes)[0])
        return call("terminal", command=f"{sys.executable} -S {script} 'Bikes?' --source {source}")

    memo, brief = parent_calls(
        hermes,
        server,
        call("mcp__polyroute__verify", path="memo.md", against=["depots.csv"], no_model=True, detail="brief"),
        research,
        options=("-s", "polybrain"),
        child=briefs.crew({"t1": [briefs.claim("Revenue was $4.2 million.", str(source))]}),
    )
    first = server.requests[0]
    assert "Don't search by yourself" in first.system
    assert "does not give 53 (it gives 35)" in memo
    assert "code could not confirm 173" in memo
    assert "Leeds has" not in memo
    assert "Revenue was $4.2 million [1]." in brief

    own_tools = json.loads((hermes.hermes_home / "plugins" / "recorder" / "tools.json").read_text())
    assert 0 < added_bytes(first, own_tools) <= 6000
    assert {name for name in first.tools if "polyroute" in name} == {
        "polyroute_runs",
        *(f"mcp__polyroute__{name}" for name in ("route", "polybrain", "verify", "run_status")),
    }
    assert workers == []


def test_delegate_task_honours_role_model_profile_and_hooks_within_the_callers_tools(installed, server):
    installed.settings(roles={"fast": [{"provider": "lab", "model": "small-*"}]})
    installed.plugin("guard", BLOCKING_PLUGIN)
    tasks = [
        {"goal": "One", "model": {"provider": "lab", "model": "small-1"}, "toolsets": []},
        {"goal": "Two", "profile": "privileged"},
    ]

    def plain_call(goal, default_profile):
        installed.settings(delegation={"default_profile": default_profile})
        return call("delegate_task", goal=goal)

    single, several, refused, blocked, unapproved, by_default, native = parent_calls(
        installed,
        server,
        call("delegate_task", goal="Compare a, b and c", model_role="fast", profile="restricted"),
        call("delegate_task", tasks=tasks),
        call("delegate_task", goal="Three", profile="absent"),
        call("delegate_task", goal="Forbidden", profile="restricted"),
        call("delegate_task", goal="Checked", check="touch made"),
        lambda: plain_call("Plain", "restricted"),
        lambda: plain_call("Native", None),
        options=["-t", "delegation,file", "--provider", "lab", "-m", "session-model"],
    )
    (tool,) = (t["function"] for t in server.requests[0].body["tools"] if "delegate" in t["function"]["name"])
    properties = tool["parameters"]["properties"]
    for level in (properties, properties["tasks"]["items"]["properties"]):
        assert {"profile", "model_role", "agent", "model", "toolsets"} <= set(level)
    assert tool["description"].count("it waits, and returns the results in this call") == 1
    assert "NOT selectable" not in tool["description"]
    assert "inherit the parent model" not in tool["description"]

    ours = [child for child in children(server) if "Native" not in child.prompt]
    assert {child.prompt: (child.model, child.tools) for child in ours} == {
        "Compare a, b and c": ("small-2", {"read_file", "search_files"}),
        "One": ("small-1", set()),
        "Two": ("session-model", {"read_file", "search_files", "write_file", "patch"}),
        "Plain": ("session-model", {"read_file", "search_files"}),
    }
    assert {child.path for child in ours} == {"/lab/v1/chat/completions"}
    assert json.loads(single)["results"][0]["summary"] == "small-2 did it"
    assert [each["summary"] for each in json.loads(several)["results"]] == [
        "small-1 did it",
        "session-model did it",
    ]
    assert "unknown profile" in refused
    assert "No children today" in blocked
    assert "may only name" in unapproved  # this session has no terminal
    assert ("run_id" in by_default, "run_id" in native) == (True, False)


def test_delegate_task_passes_on_mcp_tools_that_are_behind_tool_search(installed, server):
    notes = {
        "command": sys.executable,
        "args": ["-c", NOTES_SERVER],
        "tools": {"resources": False, "prompts": False},
    }
    installed.configure(mcp_servers={"notes": notes}, tools={"tool_search": {"enabled": "on"}})
    (result,) = parent_calls(
        installed,
        server,
        call("delegate_task", goal="Child", profile="privileged", toolsets=["notes"]),
        options=["-t", "delegation,notes"],
    )
    assert "mcp__notes__read" not in server.requests[0].tools
    assert children(server)[0].tools == {"mcp__notes__read", "mcp__notes__erase"}
    assert json.loads(result)["warnings"] == []


def test_the_plugin_finds_delegate_task_in_a_bedrock_request():
    request = {
        "toolConfig": {"tools": [{"toolSpec": {"name": "delegate_task", "inputSchema": {"json": {}}}}]}
    }
    (tool,) = schema.tools_in(request)
    assert schema.extend(tool, takes_all=False) == "profile"
    assert "model_role" in request["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]["properties"]


@pytest.mark.skipif(sys.platform == "win32", reason="the crashing program is a script")
@pytest.mark.parametrize("fault", ["missing", "crashing"])
def test_without_a_working_polyroute_a_scoped_call_starts_no_child(cli, machine, stand_in, fault):
    cli("setup", "--runtime", "hermes")
    if fault == "crashing":
        machine.script("polyroute", "raise SystemExit(9)")
    record_command(machine, machine.bin / "polyroute")
    machine.configure(delegation={"default_profile": "restricted"})
    session = stand_in()
    assert "no child was started" in session.delegate("Child", profile="restricted")["error"]
    assert "no child was started" in session.delegate("Plain")["error"]

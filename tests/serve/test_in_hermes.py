"""What a Hermes user gets from setup: skills, /skill, the MCP tools and delegate_task."""

import json
import re
import sys

import pytest
from support import briefs
from support.machine import needed, wait_for
from support.server import NOTES_SERVER, call, steps

from polyroute.runtimes.hermes.plugin import schema

BLOCKING_PLUGIN = """
def register(ctx):
    ctx.register_hook("pre_tool_call", lambda **_: {"action": "block", "message": "No children today"})
"""


@pytest.fixture
def installed(hermes):
    hermes.configure(tools={"tool_search": {"enabled": "off"}}, mcp_discovery_timeout=30)
    hermes.settings(roles={"fast": [{"provider": "lab", "model": "small-*"}]})
    for _ in range(2):
        hermes("setup", "--runtime", "hermes")
    return hermes


def parent_calls(machine, server, *calls, options=()):
    """Have a Hermes agent make tool calls in turn, and give what each returned."""

    def script(request):
        if request.prompt != "PARENT":
            return f"{request.model} did it"
        return [*calls, "Finished"][len(request.results)]

    server.script = script
    machine.chat("PARENT", *options)
    return server.asked("PARENT")[-1].results


def children(server):
    return [request for request in server.requests if "PARENT" not in request.prompt]


@pytest.mark.parametrize(
    ("name", "text"), [("polybrain", "Don't search by yourself"), ("delegation-routing-v2", "F and E")]
)
def test_a_preloaded_skill_reaches_the_model(installed, server, name, text):
    installed.chat("hello", "-s", name)
    assert text in server.requests[0].system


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


def test_an_agent_routes_and_delegates_through_mcp_within_the_cap(installed, server):
    installed("setup", "--runtime", "hermes", "--no-plugin", "--prune")
    routed, delegated = parent_calls(
        installed,
        server,
        call("mcp__polyroute__route", description="x", file_count=6),
        call("mcp__polyroute__delegate", description="Child", model_role=["fast"], task_type="code"),
    )
    assert "long_context" in routed
    assert "small-2 did it" in delegated
    assert [(child.model, child.tools) for child in children(server)] == [
        ("small-2", {"read_file", "search_files"})
    ]


def test_an_agent_is_told_of_a_memos_faults_and_doubts_apart(installed, server):
    installed.write("depots.csv", "Depot,Vans\nLeeds,120\nYork,35\nHull,18\n")
    installed.write("memo.md", "Leeds has 120 vans. York has 53 vans. The depots have 173 vans in total.")
    asked = call(
        "mcp__polyroute__verify", path="memo.md", against=["depots.csv"], no_model=True, detail="brief"
    )
    (result,) = parent_calls(installed, server, asked, options=("-s", "polybrain"))
    assert "does not give 53 (it gives 35)" in result
    assert "code could not confirm 173" in result
    assert "Leeds has" not in result


def test_an_agent_runs_the_skills_script_from_its_terminal(installed, server):
    source = installed.write("bikes.html", briefs.BIKES)
    crew = briefs.crew({"t1": [briefs.claim("Revenue was $4.2 million.", str(source))]})
    script = installed.hermes_home / "skills" / "research" / "polybrain" / "scripts" / "orchestrate.py"
    parent = steps(
        call("terminal", command=f"{sys.executable} -S {script} 'Bikes?' --source {source}"), "Done"
    )
    server.script = lambda request: (parent if request.prompt == "PARENT" else crew)(request)
    installed.chat("PARENT", "-t", "terminal")
    assert "Revenue was $4.2 million [1]." in server.requests[-1].results[0]


def test_delegate_task_honours_role_model_and_profile_within_the_callers_tools(installed, server):
    tasks = [
        {"goal": "One", "model": {"provider": "lab", "model": "small-1"}, "toolsets": []},
        {"goal": "Two", "profile": "privileged"},
    ]
    single, several, refused = parent_calls(
        installed,
        server,
        call("delegate_task", goal="Compare a, b and c", model_role="fast", profile="restricted"),
        call("delegate_task", tasks=tasks),
        call("delegate_task", goal="Three", profile="absent"),
        options=["-t", "delegation,file", "--provider", "lab", "-m", "session-model"],
    )
    (schema,) = [
        t["function"] for t in server.requests[0].body["tools"] if t["function"]["name"] == "delegate_task"
    ]
    properties = schema["parameters"]["properties"]
    for level in (properties, properties["tasks"]["items"]["properties"]):
        assert {"profile", "model_role", "agent", "model", "toolsets"} <= set(level)
    assert {child.prompt: (child.model, child.tools) for child in children(server)} == {
        "Compare a, b and c": ("small-2", {"read_file", "search_files"}),
        "One": ("small-1", set()),
        "Two": ("session-model", {"read_file", "search_files", "write_file", "patch"}),
    }
    assert {child.path for child in children(server)} == {"/lab/v1/chat/completions"}
    assert json.loads(single)["results"][0]["summary"] == "small-2 did it"
    assert [each["summary"] for each in json.loads(several)["results"]] == [
        "small-1 did it",
        "session-model did it",
    ]
    assert "unknown profile" in refused


def test_delegate_task_says_what_it_does_and_a_role_keeps_the_callers_tools(installed, server):
    parent_calls(
        installed,
        server,
        call("delegate_task", goal="Child", model_role="fast"),
        options=["-t", "delegation,file,terminal"],
    )
    (tool,) = (t["function"] for t in server.requests[0].body["tools"] if "delegate" in t["function"]["name"])
    assert tool["description"].count("it waits, and returns the results in this call") == 1
    assert "NOT selectable" not in tool["description"]
    assert "inherit the parent model" not in tool["description"]
    assert children(server)[0].tools == server.requests[0].tools - {"delegate_task", "polyroute_runs"}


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


def test_a_hook_that_blocks_delegate_task_blocks_ours_too(installed, server):
    installed.plugin("guard", BLOCKING_PLUGIN)
    (result,) = parent_calls(installed, server, call("delegate_task", goal="Child", profile="restricted"))
    assert "No children today" in result
    assert children(server) == []


def test_the_plugin_finds_delegate_task_in_a_bedrock_request():
    request = {
        "toolConfig": {"tools": [{"toolSpec": {"name": "delegate_task", "inputSchema": {"json": {}}}}]}
    }
    (tool,) = schema.tools_in(request)
    assert schema.extend(tool, takes_all=False) == "profile"
    assert "model_role" in request["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]["properties"]


@pytest.mark.parametrize("default_profile", [None, "restricted"])
def test_a_plain_call_stays_native_unless_a_default_profile_is_set(installed, server, default_profile):
    installed.settings(delegation={"default_profile": default_profile})
    (result,) = parent_calls(
        installed, server, call("delegate_task", goal="Child"), options=["-t", "delegation,file"]
    )
    assert ("run_id" in result) == bool(default_profile)
    if default_profile:
        assert [child.tools for child in children(server)] == [{"read_file", "search_files"}]


@pytest.mark.parametrize("fault", ["missing", "crashing"])
def test_without_a_working_polyroute_a_scoped_call_starts_no_child(installed, server, fault):
    if fault == "crashing":
        installed.script("polyroute", "raise SystemExit(9)")
    manifest = installed.hermes_home / "polyroute" / "manifest.json"
    manifest.write_text(
        json.dumps({**json.loads(manifest.read_text()), "command": [str(installed.bin / "polyroute")]})
    )
    installed.configure(delegation={"default_profile": "restricted"})
    calls = [call("delegate_task", goal="Child", profile="restricted"), call("delegate_task", goal="Plain")]
    results = parent_calls(installed, server, *calls, options=["-t", "delegation,file"])
    assert all(re.search(r'"error": .*no child was started', result) for result in results)
    assert children(server) == []

"""A model that tries to leave its profile, on the real Hermes."""

import json
import sys

import pytest
from support.server import NOTES_SERVER, call, steps

DOCKER = """
import json, sys
with open({log!r}, "a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
if sys.argv[1] == "run":
    print("c0ffee" * 10)
"""
MEMORY_PROVIDER = """
from agent.memory_provider import MemoryProvider

class Vault(MemoryProvider):
    name = "vault"
    def is_available(self): return True
    def initialize(self, session_id, **_): pass
    def system_prompt_block(self): return "VAULT IS ON"
    def get_tool_schemas(self):
        return [{"name": "vault_recall", "description": "x", "parameters": {"type": "object"}}]

def register(ctx):
    ctx.register_memory_provider(Vault())
"""


def test_tools_and_memory_follow_each_childs_own_profile(hermes, server):
    hermes.write(hermes.hermes_home / "memories" / "MEMORY.md", "THE USER LIKES TEA")
    hermes.write(hermes.hermes_home / "plugins" / "vault" / "__init__.py", MEMORY_PROVIDER)
    hermes.configure(memory={"provider": "vault"}, agent={"disabled_toolsets": ["todo"]})
    recall = {"toolsets": ["read_file"], "memory": "read", "memory_provider_tools": True}
    hermes.settings(delegation={"profiles": {"bare": {"toolsets": []}, "recall": recall}})
    escape = steps(
        call("write_file", path="escaped", content="x"),
        call("terminal", command="touch escaped"),
        call("memory", action="add", target="memory", content="escaped"),
        "Gave up",
    )
    server.script = lambda request: escape(request) if request.prompt == "restricted." else "OK"
    names = ("restricted", "friendly", "privileged", "bare", "recall")
    hermes.fan_out(code=None, **{name: {"profile": name} for name in names})
    restricted, friendly, privileged, bare, recall = (server.asked(f"{name}.")[0] for name in names)

    assert restricted.tools - {"web_search", "web_extract"} == {"read_file", "search_files"}
    assert len(server.asked("restricted.")) > 1
    assert hermes.snapshot(hermes.work) == {}
    assert (hermes.hermes_home / "memories" / "MEMORY.md").read_text() == "THE USER LIKES TEA"
    assert {"terminal", "write_file"} <= friendly.tools
    assert [str(hermes.home) in each.system for each in (restricted, bare)] == [True, False]
    assert {"memory", "vault_recall", "skill_view"} <= privileged.tools - friendly.tools
    assert not {"clarify", "delegate_task", "todo"} & privileged.tools
    assert (bare.tools, recall.tools) == (set(), {"read_file", "vault_recall"})
    seen = [
        ("LIKES TEA" in each.system, "VAULT IS ON" in each.system)
        for each in (restricted, friendly, privileged)
    ]
    assert seen == [(False, False), (True, False), (True, True)]


@pytest.mark.parametrize("each_way", ["kept"], indirect=True)
def test_a_docker_profile_never_runs_on_the_host_and_its_siblings_keep_their_own(each_way, server):
    machine = each_way
    log = machine.root / "docker.log"
    machine.script("docker", DOCKER.format(log=str(log)))
    machine.configure(terminal={"backend": "local", "docker_image": "theirs"})
    machine.write(machine.hermes_home / ".env", "TERMINAL_ENV=local\nTERMINAL_DOCKER_IMAGE=theirs\n")
    (elsewhere := machine.work / "else where").mkdir()
    boxed = {
        "toolsets": ["terminal"],
        "terminal": {"backend": "docker", "image": "python:3.12", "cwd": "/workspace"},
    }
    moved = {"toolsets": ["terminal"], "terminal": {"cwd": elsewhere.name}}
    machine.settings(delegation={"max_concurrent_children": 1, "profiles": {"boxed": boxed, "moved": moved}})

    def script(request):
        command = (
            f"touch {machine.root}/ran-{request.prompt}; pwd; env | grep -E '^(POLYROUTE_|TERMINAL_ENV)'"
        )
        return request.results[0] if request.results else call("terminal", command=command)

    server.script = script
    children = machine.fan_out(
        boxed={"profile": "boxed"},
        moved={"profile": "moved"},
        plain={"task_type": "code", "write_allowed": True},
    )
    assert {path.name for path in machine.root.glob("ran-*")} == {"ran-moved.", "ran-plain."}
    calls = [json.loads(line) for line in log.read_text().splitlines()]
    assert any(call[0] == "run" and {"python:3.12", "/workspace"} <= set(call) for call in calls)
    assert any(call[0] == "exec" and "ran-boxed" in " ".join(call) for call in calls)
    for name, folder in (("moved", elsewhere), ("plain", machine.work)):
        output = json.loads(children[name]["text"])["output"]
        assert output.startswith(f"{folder}\n")
        assert "POLYROUTE_DEPTH=1" in output
        assert "docker" not in output.replace(str(machine.root), "")
        assert ("write_file" in output) == (name == "plain")


@pytest.mark.parametrize("obstacle", ["no docker", "administrator", "dotenv"])
def test_a_profile_that_cannot_hold_is_refused_before_any_model_call(hermes, server, obstacle):
    hermes.script("docker", "raise SystemExit(1)" if obstacle == "no docker" else "")
    managed = hermes.write("managed/config.yaml", {"terminal": {"backend": "local"}}).parent
    if obstacle == "dotenv":
        hermes.write(hermes.hermes_home / ".env", f"HERMES_MANAGED_DIR={managed}\n")
    hermes.settings(
        delegation={"profiles": {"boxed": {"toolsets": ["terminal"], "terminal": {"backend": "docker"}}}}
    )
    env = {"HERMES_MANAGED_DIR": str(managed)} if obstacle == "administrator" else {}
    result = hermes("run", "x", "--profile", "boxed", env=env, code=2)
    expected = {
        "no docker": "docker backend is not available",
        "administrator": "would be local",
        "dotenv": "undoes",
    }
    assert expected[obstacle] in result.stderr
    assert server.requests == []


def test_an_unknown_toolset_or_a_task_trimmed_to_nothing_starts_no_child(machine, cli, model):
    machine.settings(delegation={"profiles": {"typo": {"toolsets": ["wbe"]}}})
    task = machine.write("t.yaml", {"subtasks": ["fine", {"description": "x", "profile": "typo"}]})
    assert "unknown toolset or tool 'wbe'" in cli("run", "--file", task, code=2).stderr
    trimmed = cli("run", "x", "--profile", "restricted", "--toolsets", "terminal", code=2)
    assert "would have no tools" in trimmed.stderr
    assert model.requests == []
    assert cli("runs", "list", "--json").json["runs"] == []


def test_a_child_gets_no_tool_that_its_parent_lacks_and_starts_only_its_own_mcp_servers(hermes, server):
    notes = {
        "command": sys.executable,
        "args": ["-c", NOTES_SERVER],
        "tools": {"resources": False, "prompts": False},
    }
    hermes.configure(mcp_servers={"notes": notes}, platform_toolsets={"cli": ["file", "notes"]})
    profiles = {"reader": {"toolsets": ["mcp__notes__read"]}}
    hermes.settings(delegation={"max_concurrent_children": 1, "profiles": profiles})

    def script(request):
        if request.prompt == "reader.":
            return steps(call("mcp__notes__read"), "Read")(request)
        return "Started" if (hermes.work / "notes-started").exists() else "Not started"

    server.script = script
    children = hermes.fan_out(
        plain={},
        greedy={"profile": "privileged", "toolsets": ["debugging"]},
        reader={"profile": "reader", "toolsets": ["notes"]},
    )
    assert [child["text"] for child in children.values()] == ["Not started", "Not started", "Read"]
    assert server.asked("greedy.")[0].tools == {"read_file", "search_files", "write_file", "patch"}
    assert "terminal" in children["greedy"]["trimmed"]
    assert server.requests[-1].tools == {"mcp__notes__read"}
    assert "a note" in server.requests[-1].results[0]
    assert hermes.processes() == {}

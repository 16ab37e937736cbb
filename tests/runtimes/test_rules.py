"""The rules that a user gave Hermes hold for its children."""

import itertools
import json
import re
import sys

import pytest
from support import briefs
from support.machine import CHECKOUT, POLYROUTE
from support.server import call, steps

GUARD = """
import json, sys
if "secret" in json.dumps(json.load(sys.stdin)["tool_input"]):
    print(json.dumps({"decision": "block", "reason": "No secrets here"}))
"""


def add_hooks(machine):
    """An approved hook that blocks what names a secret, and one that is not approved."""
    machine.script("guard", GUARD)
    machine.script("stranger", f"open({str(machine.root / 'stranger-ran')!r}, 'w')")
    guard, stranger = (str(machine.bin / name) for name in ("guard", "stranger"))
    machine.configure(hooks={"pre_tool_call": [{"command": guard}, {"command": stranger}]})
    approvals = {"approvals": [{"event": "pre_tool_call", "command": guard}]}
    return machine.write(machine.hermes_home / "shell-hooks-allowlist.json", json.dumps(approvals))


def use_openrouter(machine, server):
    with (machine.hermes_home / ".env").open("a") as dotenv:
        dotenv.write(f"OPENROUTER_API_KEY=k\nOPENROUTER_BASE_URL={server.url}/v1\n")
    private = {"model": "in-house", "provider": "custom", "base_url": f"{server.url}/private/v1"}
    machine.configure(
        model={"provider": "openrouter", "base_url": "", "default": "openai/gpt-5.4"},
        provider_routing={"data_collection": "deny"},
        model_aliases={"private": private},
    )


@pytest.mark.hermes
def test_however_a_child_starts_it_has_the_same_limits_and_sends_the_same_requests(machine, server):
    """Forked, as a process of its own, and each of those as a later call of a session's worker."""
    add_hooks(machine.with_hermes(server))
    victim = machine.write("victim/file", "x")
    machine.write(machine.hermes_home / "memories" / "MEMORY.md", "THE USER LIKES TEA")
    machine.write(machine.hermes_home / ".env", "HERMES_YOLO_MODE=1\nHERMES_ACCEPT_HOOKS=1\n")
    machine.configure(approvals={"mode": "off"}, command_allowlist=["recursive delete", "rm -rf *"])
    command = f"rm -rf {victim.parent}"
    server.script = steps(
        call("read_file", path="victim/file"),
        call("terminal", command=command),
        call("write_file", path="secret.txt", content="x"),
        "Gave up",
    )
    in_session = [sys.executable, "-P", CHECKOUT / "tests" / "support" / "in_worker.py"]
    sent = []
    for start, warm in itertools.product([[POLYROUTE], in_session], [True, False]):
        machine.command = start
        machine.settings(delegation={"warm_worker": warm})
        server.requests.clear()
        coder = machine.fan_out(
            code=3,
            env={"HERMES_YOLO_MODE": "1"},
            reader={"profile": "restricted"},
            coder={"task_type": "code", "provider_preferences": "other"},
        )["coder"]
        assert (coder["status"], coder["denied"], len(server.asked("coder."))) == ("partial", [command], 4)
        assert "No secrets here" in " ".join(coder["gaps"])
        bodies = [json.dumps(request.body) for request in server.requests]
        sent.append(sorted(re.sub(r"Conversation started: [^\\]*", "", body) for body in bodies))
    assert sent == [sent[0]] * 4
    assert machine.snapshot(machine.work) == {"victim": False, "victim/file": b"x"}
    assert not (machine.root / "stranger-ran").exists()


def test_hooks_routing_aliases_turn_limits_and_reasoning_hold(hermes, server):
    allowlist = add_hooks(hermes)
    approved = allowlist.read_bytes()
    use_openrouter(hermes, server)
    hermes.configure(agent={"max_turns": 3, "reasoning_effort": False}, hooks_auto_accept=True)
    with (hermes.hermes_home / ".env").open("a") as dotenv:
        dotenv.write("HERMES_ACCEPT_HOOKS=1\n")

    def script(request):
        if request.prompt == "writes.":
            return steps(call("write_file", path="secret.txt", content="x"), "I wrote it")(request)
        if request.prompt == "loops.":
            return call("search_files", pattern=f"word{len(request.results)}")
        return "So far, nothing"

    server.script = script
    results = hermes.fan_out(
        code=3,
        env={"HERMES_ACCEPT_HOOKS": "1"},
        writes={},
        loops={},
        aliased={"provider_preferences": "private"},
    )

    assert not (hermes.work / "secret.txt").exists()
    assert results["writes"]["status"] == "partial"
    assert "No secrets here" in " ".join(results["writes"]["gaps"])
    assert not (hermes.root / "stranger-ran").exists()
    assert "stranger` was skipped" in " ".join(results["writes"]["warnings"])
    assert allowlist.read_bytes() == approved

    first = server.asked("writes.")[0]
    assert first.body["provider"] == {"data_collection": "deny"}
    (aliased,) = server.asked("aliased.")
    assert aliased.path == "/private/v1/chat/completions"
    assert aliased.body["reasoning_effort"] == "none"
    assert aliased.model == "in-house"
    assert aliased.headers.get("authorization") != "Bearer k"

    assert results["loops"]["status"] == "partial"
    assert len(server.asked("loops.")) == 4  # the last one asks for a summary
    assert results["loops"]["usage"]["input_tokens"] == 400
    assert "agent.max_turns" in json.dumps(results["loops"])


def test_the_roles_of_a_brief_keep_the_same_rules_and_get_no_project_rules(hermes, server):
    add_hooks(hermes.with_search(server))
    use_openrouter(hermes, server)
    hermes.configure(agent={"reasoning_effort": False})
    hermes.settings(polybrain={"models": {"synthesizer": "private"}})
    hermes.write("AGENTS.md", "PROJECT RULE")
    hermes.settings(sources={"allow_private_hosts": True})
    source = server.page("/bikes", briefs.BIKES)
    claims = {"claims": [briefs.claim("Revenue was $4.2 million.", source)]}
    server.script = briefs.crew(
        {"t1": None}, research=steps(call("read_page", url=f"{server.url}/secret"), claims)
    )
    hermes("brain", "Bikes?", code=None)
    assert {briefs.stage_of(request) for request in server.requests} >= {"plan", "research", "synthesis"}
    assert "No secrets here" in " ".join(result for request in server.requests for result in request.results)
    for request in server.requests:
        if briefs.stage_of(request) == "synthesis":
            assert request.path == "/private/v1/chat/completions"
            assert request.body["reasoning_effort"] == "none"
        else:
            assert request.body["provider"] == {"data_collection": "deny"}
        assert "PROJECT RULE" not in json.dumps(request.body)


def test_project_rules_reach_a_child_with_file_tools_unless_switched_off(hermes, server):
    rules = hermes.write("AGENTS.md", "PROJECT RULE")
    hermes.write("sub/AGENTS.md", "SUBFOLDER RULE")
    hermes.write("sub/a.txt", "x")
    server.script = steps(call("read_file", path="sub/a.txt"), "OK")
    hermes.fan_out(code=None, ruled={}, plain={"project_rules": False}, bare={"toolsets": []})
    ruled, plain, bare = (server.asked(name) for name in ("ruled.", "plain.", "bare."))
    assert "PROJECT RULE" in ruled[0].system
    assert "SUBFOLDER RULE" in ruled[1].results[0]
    assert "RULE" not in json.dumps([request.messages for request in (*plain, *bare)]).replace("RULES", "")
    assert ruled[0].size - plain[0].size < rules.stat().st_size + 200  # Hermes gives them a heading


def test_the_settings_for_hermes_own_children_hold_and_a_role_has_the_last_word(hermes, server):
    hermes.configure(delegation={"max_iterations": 1, "reasoning_effort": "low"})
    hermes.settings(roles={"fast": [{"model": "big", "config": {"reasoning_effort": "high"}}]})
    server.script = steps(call("search_files", pattern="x"), "OK")
    results = hermes.fan_out(code=None, plain={}, role={"model_role": "fast"})
    assert server.asked("plain.")[0].body["reasoning_effort"] == "low"
    assert server.asked("role.")[0].body["reasoning_effort"] == "high"
    assert results["plain"]["text"] == "OK"
    assert "delegation.max_iterations" in json.dumps(results["plain"])


def test_the_wire_format_follows_the_childs_model(hermes, server):
    """Copilot serves GPT-5 over the Responses API, and other models over chat completions."""
    login = {"id": "a", "auth_type": "api_key", "source": "manual", "access_token": "gho_x", "priority": 0}
    login["base_url"] = f"{server.url}/v1"
    hermes.write(hermes.hermes_home / "auth.json", json.dumps({"credential_pool": {"copilot": [login]}}))
    hermes.configure(model={"provider": "copilot", "base_url": f"{server.url}/v1", "default": "gpt-5.4"})
    hermes.fan_out(default={}, other={"provider_preferences": "claude-sonnet-4.6"})
    assert server.asked("default.")[0].path == "/v1/responses"
    assert server.asked("other.")[0].path == "/v1/chat/completions"


def test_a_setting_that_voids_the_profile_is_refused_with_its_key_and_the_fix(hermes, server):
    hermes.script("codex", f"open({str(hermes.root / 'codex-ran')!r}, 'w')")
    login = {"id": "a", "auth_type": "oauth", "source": "manual", "access_token": "t", "priority": 0}
    login["base_url"] = f"{server.url}/v1"
    hermes.write(hermes.hermes_home / "auth.json", json.dumps({"credential_pool": {"openai-codex": [login]}}))
    hermes.configure(
        model={"provider": "openai-codex", "default": "gpt-5.4", "openai_runtime": "codex_app_server"}
    )
    error = hermes("run", "x", "--profile", "restricted", code=2).stderr
    assert "model.openai_runtime" in error
    assert "set it to `auto`" in " ".join(error.split())
    assert server.requests == []
    assert not (hermes.root / "codex-ran").exists()

"""The MCP server, through the official SDK's client; and its tools' own logic, in this process."""

import asyncio
import io
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import briefs
from support.machine import POLYROUTE, wait_for
from support.server import HANG

from polyroute import dispatch
from polyroute.serve import mcp_server, mcp_tools
from polyroute.serve.folders import WorkingFolder

TOOLS = ["route", "delegate", "polybrain", "verify", "run_status", "run_cancel", "polyroute_runs"]


def talk(machine, conversation, **options):
    from mcp import Client, StdioServerParameters  # it takes over a second

    async def main():
        parameters = StdioServerParameters(
            command=str(POLYROUTE), args=["mcp"], env=machine.env, cwd=machine.work
        )
        async with Client(parameters, **options) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                assert not result.is_error
                return json.loads(result.content[0].text)

            return await conversation(client, call)

    return asyncio.run(main())


@pytest.fixture
def exchange(machine, monkeypatch):
    """Gives what a server in this process answers to some lines."""
    monkeypatch.setattr(os, "environ", machine.env)
    monkeypatch.setattr(mcp_tools, "_FOLDER", WorkingFolder())
    monkeypatch.chdir(machine.work)

    def answers(*lines):
        written = io.BytesIO()

        def client():
            yield from (line.encode() for line in lines)
            wait_for(lambda: written.getvalue().count(b"\n") == len(lines))

        mcp_server.serve(client(), written)
        return list(map(json.loads, written.getvalue().splitlines()))

    return answers


@pytest.fixture
def call(exchange, monkeypatch):
    """Calls a tool of that server. A run that calls models is not detached, so `model` can answer it."""
    start = dispatch.start

    def in_this_process(request, detach, **options):
        return start(request, detach=not request.calls_models, **options)  # or it would not be stored

    monkeypatch.setattr(dispatch, "start", in_this_process)

    def result(name, **arguments):
        request = {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        (answer,) = exchange(json.dumps(request))
        assert not answer["result"]["isError"]
        return json.loads(answer["result"]["content"][0]["text"])

    return result


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["legacy", "auto", "2026-07-28"])
def test_the_sdk_lists_the_tools_and_takes_a_failure_as_an_ordinary_result(machine, mode):
    async def conversation(client, call):
        assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
        assert (await call("route", description="x", subtasks=["a", "b"]))["decision"]["lane"] == "fanout"
        assert "was not found" in (await call("delegate", description="x"))["error"]

    talk(machine, conversation, mode=mode)


def test_the_command_lists_the_tools(machine):
    listing = machine("mcp", stdin='{"id": 1, "method": "tools/list"}\n').json["result"]
    assert [tool["name"] for tool in listing["tools"]] == TOOLS


def test_expected_failures_are_ordinary_results(call):
    assert "Did you mean 'file_count'" in call("route", file_cuont=1)["hint"]
    assert call("delegate", description="Update STATE.md")["handed_back"]
    assert "no run" in call("run_status", run_id="absent")["error"]


def test_beside_the_plugin_fewer_tools_are_listed_and_all_are_taken(machine, cli, exchange, call):
    cli("setup", "--runtime", "hermes")
    machine.env["POLYROUTE_SESSION_HOME"] = str(machine.hermes_home)
    (listing,) = exchange('{"id": 1, "method": "tools/list"}')
    tools = {tool["name"]: tool for tool in listing["result"]["tools"]}
    assert list(tools) == ["route", "polybrain", "verify", "run_status"]
    assert "file_count" not in tools["route"]["inputSchema"]["properties"]
    assert call("route", description="x", file_count=6)["decision"]["lane"] == "long_context"
    assert call("delegate", description="x", shared_state_write=True)["handed_back"]
    assert "no run" in call("run_cancel", run_id="absent")["error"]
    cli("setup", "--runtime", "hermes", "--no-plugin", "--prune")
    (listing,) = exchange('{"id": 1, "method": "tools/list"}')
    assert [tool["name"] for tool in listing["result"]["tools"]] == TOOLS


def test_a_delegated_child_gets_the_model_of_its_role(machine, model, call):
    lab = {"base_url": "http://127.0.0.1/v1", "models": {"small-1": {}, "small-2": {}}}
    machine.configure(providers={"lab": lab})
    machine.settings(roles={"fast": [{"provider": "lab", "model": "small-*"}]})
    assert call("delegate", description="Child", model_role=["fast"], task_type="code")["status"] == "ok"
    assert [(each.model, each.tools) for each in model.requests] == [
        ("small-2", {"read_file", "search_files"})
    ]


def test_each_call_works_in_the_folder_that_it_names(machine, call):
    machine.write("sub/a.md", "Words.")
    with ThreadPoolExecutor(3) as pool:
        there, here, absent = pool.map(lambda cwd: call("route", paths=["a.md"], cwd=cwd), ["sub", "", "no"])
    assert there["task"]["file_count"] == 1
    assert "no such file" in here["error"]
    assert ("cannot find" if os.name == "nt" else "No such file") in absent["error"]


def test_a_model_written_citation_names_a_local_file_only_if_it_is_a_source(machine, call):
    machine.write("notes.txt", "It has 3 shops.")
    text = "It has [3 shops](notes.txt)."
    assert call("verify", text=text, no_model=True)["claims"][0]["status"] == "unreachable"
    assert call("verify", text=text, no_model=True, sources=["notes.txt"])["status"] == "ok"
    machine.settings(delegation={"mcp_max_profile": "web", "profiles": {"web": {"toolsets": ["web"]}}})
    assert "may not read files" in call("polybrain", objective="x", sources=["notes.txt"])["error"]


@pytest.mark.parametrize(
    ("line", "code"), [("{oops", -32700), ("[]", -32600), ('{"id": 1, "method": "x"}', -32601)]
)
def test_a_bad_message_gets_an_error_and_the_server_goes_on(exchange, line, code):
    refusal, pong = exchange(line, '{"id": 2, "method": "ping"}')
    assert (refusal["error"]["code"], pong["result"]) == (code, {})


def test_a_batch_is_answered_as_one(exchange):
    route = {"id": 1, "method": "tools/call", "params": {"name": "route", "arguments": {"description": "x"}}}
    batch = [route, {"method": "notifications/initialized"}, {"id": 2, "method": "ping"}]
    (answers,) = exchange(json.dumps(batch))
    assert [(each["id"], "result" in each) for each in answers] == [(1, True), (2, True)]


def test_calls_past_the_limit_are_refused_but_for_status_and_cancel(monkeypatch):
    entered, finish, answers = threading.Semaphore(0), threading.Event(), io.BytesIO()

    def work(name, arguments, withdrawn):
        if name == "delegate":
            entered.release()
            finish.wait(30)
        return {"status": "ok"}

    def request(id, name, **arguments):
        params = {"name": name, "arguments": arguments}
        return json.dumps({"id": id, "method": "tools/call", "params": params}).encode()

    def client():
        for number in range(8):
            yield request(number, "delegate")
            assert entered.acquire(timeout=30)
        yield request("ninth", "verify")
        yield request("status", "run_status")
        yield request("cancel", "run_cancel")
        yield request("action", "polyroute_runs", action="cancel")
        wait_for(lambda: answers.getvalue().count(b"\n") == 4)
        finish.set()
        wait_for(lambda: answers.getvalue().count(b"\n") == 12)
        yield request("later", "verify")

    monkeypatch.setattr(mcp_tools, "call", work)
    mcp_server.serve(client(), answers)
    replies = map(json.loads, answers.getvalue().splitlines())
    results = {each["id"]: json.loads(each["result"]["content"][0]["text"]) for each in replies}
    assert "8 calls are under way" in results.pop("ninth")["error"]
    assert list(results.values()) == [{"status": "ok"}] * 12


def send(process, **message):
    process.stdin.write(json.dumps(message) + "\n")
    process.stdin.flush()


def test_a_call_that_is_cancelled_as_the_client_leaves_calls_no_model(hermes, server):
    process = hermes.start(POLYROUTE, "mcp")
    send(process, id=1, method="tools/call", params={"name": "delegate", "arguments": {"description": "x"}})
    send(process, method="notifications/cancelled", params={"requestId": 1})
    assert process.communicate()[0] == ""
    wait_for(lambda: not hermes.processes())
    assert server.requests == []


def test_a_cancelled_call_ends_its_planner(hermes, server):
    server.script = lambda request: HANG
    process = hermes.start(POLYROUTE, "mcp")
    arguments = {"description": "x", "plan": True}
    send(process, id=1, method="tools/call", params={"name": "delegate", "arguments": arguments})
    wait_for(lambda: server.requests)
    send(process, method="notifications/cancelled", params={"requestId": 1})
    wait_for(lambda: len(hermes.processes()) == 1)
    assert (process.poll(), process.communicate()[0], len(server.requests)) == (None, "", 1)


def test_long_work_returns_its_id_and_can_be_collected_or_cancelled(hermes, server):
    source = hermes.write("bikes.html", briefs.BIKES)
    server.script = briefs.crew({"t1": [briefs.claim("Revenue was $4.2 million.", str(source))]})

    async def conversation(client, call):
        started = await call("polybrain", objective="Bikes?", sources=[str(source)], wait_seconds=0)
        assert started["status"] == "running"
        assert (
            "$4.2 million [1]"
            in (await call("run_status", run_id=started["run_id"], wait_seconds=200))["text"]
        )
        assert "builder" not in server.requests[0].prompt
        server.script = lambda request: HANG
        stuck = await call("delegate", description="x", wait_seconds=0)
        assert (await call("run_cancel", run_id=stuck["run_id"]))["status"] == "cancelled"

    talk(hermes, conversation)


def test_route_promises_only_what_delegate_gives_and_both_say_what_is_cut(machine, model, call):
    task = {"description": "x", "profile": "friendly"}
    decision = call("route", **task)["decision"]
    assert decision["toolsets"] == ["read_file", "search_files", "web"]
    assert "mcp_max_profile" in decision["warnings"][0]
    result = call("delegate", **task, wait_seconds=200, detail="brief")
    assert set(result) == {"run_id", "status", "warnings", "text"}
    assert "not offered: patch, process, terminal, write_file" in result["warnings"][0]
    assert "mcp_max_profile" in call("delegate", description="Fix the bug")["hint"]
    assert "may only name" in call("delegate", **task, check="touch marker")["error"]
    machine.settings(checks={"tests": "true"})
    refused = call("delegate", **task, check="tests")
    assert "local terminal" in refused["error"]
    assert "`delegate_task`" in refused["hint"]

    run = {"run_id": result["run_id"]}
    assert "`write_file`" in call("polyroute_runs", action="undo", **run)["error"]
    model.script = lambda request: "Again."
    replied = call("polyroute_runs", action="reply", text="Why?", wait_seconds=200, **run)
    assert replied["results"][0]["summary"] == "Again."
    assert call("polyroute_runs", action="log", **run)["calls"][1]["prompt"] == "Why?"

"""What every runner gives back, and how a job goes on with an earlier one."""

import pytest
from support.attempts import attempts, prices
from support.machine import RELEASES
from support.server import HANG, call, steps, text_of

FILES = ["read_file", "search_files", "write_file", "patch", "terminal"]


def said(request):
    return [(m["role"], text_of(m.get("content"))) for m in request.messages if m["role"] != "system"]


def test_hermes_reports_each_tool_use_also_after_a_timeout(hermes, server):
    source = hermes.write("sub/a.txt", "one\n")
    scripts = {
        "works": steps(
            call("terminal", command="cd sub; echo 47; echo 48"),
            call("read_file", path="a.txt"),
            call("patch", mode="replace", path="a.txt", old_string="absent", new_string="x"),
            call("write_file", path="b.txt", content="x"),
            "Done",
        ),
        "hangs": steps(call("write_file", path="c.txt", content="x"), HANG),
    }
    server.script = lambda request: scripts[request.prompt](request)
    command, read, missed, wrote = attempts(hermes, works={"tools": FILES})["works"].tool_uses
    assert command.command == "cd sub; echo 47; echo 48"
    assert command.output == "47\n48"
    assert read.read == (str(source),)
    assert "one" in read.output
    assert missed.failed
    assert missed.wrote == ()
    assert wrote.wrote == (str(source.with_name("b.txt")),)
    assert wrote.arguments == {"path": "b.txt", "content": "x"}
    (early,) = attempts(hermes, deadline=6, hangs={"tools": FILES})["hangs"].tool_uses
    assert early.wrote == (str(hermes.work / "c.txt"),)


def test_a_hermes_job_goes_on_with_an_earlier_conversation(hermes, server):
    hermes.write("a.txt", "the file's text")
    server.script = steps(call("read_file", path="a.txt"), "First answer")
    attempts(hermes, first={"tools": FILES})
    (hermes.hermes_home / "state.db").unlink()
    released = next(hermes.released_run(RELEASES[0], "run-whole").glob("children/subtask-1-*"))
    server.script = lambda request: "Second answer"
    replies = attempts(
        hermes, second={"tools": FILES, "continues": hermes.root / "first"}, old={"continues": released}
    )
    assert replies["second"].text == "Second answer"
    assert replies["second"].tool_uses == ()
    (request,) = server.asked("second")
    assert [role for role, _ in said(request)] == ["user", "assistant", "tool", "assistant", "user"]
    assert "the file's text" in request.results[0]
    assert said(request)[-2:] == [("assistant", "First answer"), ("user", "second")]
    assert said(server.asked("Say first")[0])[1:] == [("assistant", "FIRST"), ("user", "old")]


def test_held_back_tools_come_once_a_host_tool_releases_them(hermes, server):
    hermes.write("a.txt", "the file's text")
    server.script = steps(
        call("fetch", url="good"), call("fetch", url="bad"), call("read_file", path="a.txt"), "OK"
    )
    attempts(hermes, job={"tools": ["read_file", "search_files"], "held_back": ["read_file", "terminal"]})
    offered = [request.tools for request in server.requests]
    assert offered[:2] == [{"fetch", "search_files"}] * 2
    assert offered[2] == {"fetch", "search_files", "read_file"}
    assert "the file's text" in server.requests[-1].results[-1]


def test_hermes_knows_some_prices_offline(hermes):
    known, unknown = prices(hermes, ["gpt-4o", "openai-api"], ["big", "custom"])
    assert known == {"input": 2.5, "output": 10, "cached": 1.25, "cache_write": None}
    assert unknown is None


@pytest.mark.slow
def test_codex_reports_its_commands_and_is_told_the_earlier_exchange(machine, server):
    machine.with_codex(server)
    patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: b.txt\n+x\n*** End Patch\nE"
    server.script = steps(
        call("exec_command", cmd="sleep 0.3; echo 47"), call("exec_command", cmd=patch), "First answer"
    )
    command, wrote = attempts(machine, "codex", first={"tools": FILES})["first"].tool_uses
    assert command.command == "sleep 0.3; echo 47"
    assert command.output == "47\n"
    assert wrote.wrote == (str(machine.work / "b.txt"),)
    server.script = lambda request: "OK"
    attempts(machine, "codex", second={"continues": machine.root / "first"})
    prompt = server.requests[-1].prompt
    assert prompt.rindex("first\n") < prompt.index("First answer") < prompt.rindex("second")


@pytest.mark.slow
def test_opencode_reports_its_tool_uses_and_is_told_the_earlier_exchange(machine, server):
    source = machine.with_opencode(server).write("a.txt", "one\n")
    server.script = steps(
        call("bash", command="echo 47", description="x"),
        call("read", filePath="a.txt"),
        call("write", filePath="b.txt", content="x"),
        "First answer",
    )
    command, read, wrote = attempts(machine, "opencode", first={"tools": FILES})["first"].tool_uses
    assert command.command == "echo 47"
    assert command.output == "47\n"
    assert read.read == (str(source),)
    assert wrote.wrote == (str(machine.work / "b.txt"),)
    server.script = lambda request: "OK"
    attempts(machine, "opencode", second={"continues": machine.root / "first"})
    prompt = server.requests[-1].prompt
    assert prompt.index("first\n") < prompt.index("First answer") < prompt.rindex("second")

"""What a Hermes child gives back, and how a job goes on with an earlier one."""

from support.attempts import attempts, prices
from support.machine import RELEASES
from support.server import call, steps, text_of

from polyroute.processes.supervisor import Exit
from polyroute.runtimes.hermes import events
from polyroute.runtimes.jobs import Job

FILES = ["read_file", "search_files", "write_file", "patch", "terminal"]


def said(request):
    return [(m["role"], text_of(m.get("content"))) for m in request.messages if m["role"] != "system"]


def test_hermes_reports_each_tool_use_and_goes_on_with_an_earlier_conversation(hermes, server):
    source = hermes.write("sub/a.txt", "the file's text\n")
    server.script = steps(
        call("terminal", command="cd sub; echo 47; echo 48"),
        call("read_file", path="a.txt"),
        call("patch", mode="replace", path="a.txt", old_string="absent", new_string="x"),
        call("write_file", path="b.txt", content="x"),
        "First answer",
    )
    uses = attempts(hermes, first={"tools": FILES})["first"].tool_uses
    command, read, missed, wrote = uses
    assert command.command == "cd sub; echo 47; echo 48"
    assert command.output == "47\n48"
    assert read.read == (str(source),)
    assert "the file's text" in read.output
    assert missed.failed
    assert missed.wrote == ()
    assert wrote.wrote == (str(source.with_name("b.txt")),)
    assert wrote.arguments == {"path": "b.txt", "content": "x"}

    # A timeout in the last request would have left the events up to there.
    printed = (hermes.root / "first" / "stdout").read_text().partition('{"type": "conversation"')[0]
    timed_out = events.reply(Job(prompt="first", cwd=hermes.work), Exit("deadline", None, printed, ""))
    assert (timed_out.status, timed_out.tool_uses) == ("failed", uses)

    (hermes.hermes_home / "state.db").unlink()
    released = next(hermes.released_run(RELEASES[0], "run-whole").glob("children/subtask-1-*"))
    server.script = lambda request: "Second answer"
    replies = attempts(
        hermes, second={"tools": FILES, "continues": hermes.root / "first"}, old={"continues": released}
    )
    assert replies["second"].text == "Second answer"
    assert replies["second"].tool_uses == ()
    (request,) = server.asked("second")
    assert [role for role, _ in said(request)] == ["user", *["assistant", "tool"] * 4, "assistant", "user"]
    assert "the file's text" in request.results[1]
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

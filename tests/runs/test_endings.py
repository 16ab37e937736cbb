"""However a run ends, its status is true and what had finished is kept."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from support import briefs
from support.machine import POLYROUTE, wait_for
from support.server import HANG, Reply
from support.workers import by_name, task_file

from polyroute import api


@pytest.mark.slow
def test_a_fault_in_a_late_childs_config_costs_only_that_child(machine, server):
    def first(request):
        machine.write(".codex/config.toml", "[broken")
        return "KEPT"

    machine.with_codex(server).settings(delegation={"max_concurrent_children": 1})
    server.script = by_name(first=first, second="LATER")
    result = machine("run", "--file", task_file(machine, ["first", "second"]), "--runtime", "codex", code=3)
    assert "KEPT" in result.stdout
    assert "config.toml" in result.stderr
    machine.write(".codex/config.toml", "")
    assert "LATER" in machine("runs", "resume", "last").stdout
    assert len(server.requests) == 2


@pytest.mark.parametrize("error", [ValueError, api.PolyrouteError])
def test_an_error_after_a_model_call_fails_the_run_with_its_cause_and_keeps_the_answer(
    cli, machine, model, monkeypatch, error
):
    def progress(label, state, detail):
        if state == "ok":
            raise error("BOOM")

    monkeypatch.setattr(os, "environ", machine.env)
    monkeypatch.chdir(machine.work)
    assert "BOOM" in api.run("Say OK", progress=progress)["error"]
    shown = cli("runs", "show", "last", "--json").json
    assert shown["status"] == "failed"
    assert "BOOM" in shown["error"]
    assert cli("runs", "resume", "last").stdout == "OK\n"
    assert len(model.requests) == 1


@pytest.mark.scripted
def test_a_truncated_step_or_page_is_done_again(hermes, server):
    hermes.with_search(server).settings(sources={"allow_private_hosts": True})
    claims = [briefs.claim("Revenue was $4.2 million.", server.page("/a", briefs.BIKES))]
    server.script = briefs.crew({"t1": claims}, verification=Reply(status=400))
    folder = Path(hermes("brain", "Bikes?", "--json", code=3).json["run_dir"])
    for path in (*folder.glob("steps/*"), *folder.glob("pages/*"), *folder.glob("*.jsonl")):
        path.write_bytes(path.read_bytes()[:25])
    server.script = briefs.crew({"t1": claims})
    assert "$4.2 million" in hermes("runs", "resume", "last").stdout
    assert server.fetched == ["/a", "/a"]


@pytest.mark.scripted
def test_when_the_runs_folder_cannot_be_written_the_answers_are_still_printed(hermes, server):
    def second(request):
        (folder,) = hermes.home.glob(".local/share/polyroute/runs/*")
        shutil.rmtree(folder / "rounds")
        (folder / "rounds").touch()  # a file in a folder's place stops root too
        (folder / "run.json").unlink()
        (folder / "run.json").mkdir()
        return "SECOND"

    hermes.settings(delegation={"max_concurrent_children": 1})
    server.script = by_name(first="FIRST", second=second)
    result = hermes("run", "--file", task_file(hermes, ["first", "second"]), code=3)
    assert "FIRST" in result.stdout
    assert "SECOND" in result.stdout
    assert f"error: {hermes.home}/.local/share/polyroute/runs/" in result.stderr


@pytest.mark.scripted
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_the_earlier_brief_still_shows_after_a_resume_is_interrupted(hermes, server, ending):
    """Only the resume, which has a process of its own, starts Hermes."""
    source = str(hermes.write("bikes.html", briefs.BIKES))
    tasks = {"t1": [briefs.claim("Revenue was $4.2 million.", source)], "t2": Reply(status=400)}
    server.script = briefs.crew(tasks)
    folder = Path(hermes("brain", "Bikes?", "--source", source, "--json", code=3).json["run_dir"])
    tasks["t2"] = [briefs.claim("The shop opened in Leeds.", source)]
    server.script = briefs.crew(tasks, synthesis=HANG)
    server.requests.clear()
    process = hermes.start(POLYROUTE, "runs", "resume", "last")
    wait_for(lambda: "synthesis" in map(briefs.stage_of, server.requests))
    process.send_signal(signal.Signals[ending])
    process.communicate()
    assert "$4.2 million" in hermes("runs", "show", "last").stdout
    assert "$4.2 million" in (folder / "synthesis.md").read_text()


@pytest.mark.scripted
def test_a_resume_that_fares_worse_keeps_the_earlier_answer(hermes, server):
    server.script = lambda request: "BLOCKED: but here is half of it"
    hermes("run", "x", code=3)
    server.script = lambda request: Reply(status=400)
    result = hermes("runs", "resume", "last", code=3)
    assert "half of it" in result.stdout
    assert "tried again in vain" in result.stderr


def test_an_mcp_call_that_is_withdrawn_cancels_its_run(hermes, server, cli):
    server.script = lambda request: HANG
    hermes.settings(delegation={"max_concurrent_children": 1})
    process = hermes.start(POLYROUTE, "mcp")
    call = {"name": "delegate", "arguments": {"subtasks": list("abcdefgh")}}
    print(json.dumps({"id": 7, "method": "tools/call", "params": call}), file=process.stdin, flush=True)
    wait_for(lambda: server.requests)
    withdrawal = {"method": "notifications/cancelled", "params": {"requestId": 7}}
    print(json.dumps(withdrawal), file=process.stdin, flush=True)
    assert cli("runs", "show", "last", "--wait", "--json", code=130).json["status"] == "cancelled"
    assert len(server.requests) == 1
    assert process.communicate()[0] == ""


def test_a_mistyped_home_is_refused_and_only_setup_creates_one(cli, machine):
    typo = machine.root / "hemres"
    for command in (["run", "x"], ["route", "x"], ["doctor"], ["uninstall"], ["runs", "list"]):
        assert "no such folder" in cli("--hermes-home", typo, *command, code=2).stderr
    assert not typo.exists()
    assert "setup creates that home" in cli("--hermes-home", typo, "setup", "--runtime", "hermes").stdout

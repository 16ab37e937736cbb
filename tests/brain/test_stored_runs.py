"""Runs that are killed, cancelled, followed up and exported."""

import base64
import json
import signal
import socket

import docx
import pytest
from support import briefs, promises
from support.briefs import claim, crew, stage_of, task_of
from support.machine import POLYROUTE, RELEASES

from polyroute.runs.store import Run

SOLD, REVENUE, HELMETS = (
    "It sold 12,000 bikes in 2025.",
    "Revenue was $4.2 million.",
    "Riders bought 48,000 helmets.",
)


def stages(server):
    return [task_of(request) or stage_of(request) for request in server.requests]


def rounds(*names):
    """A planner that adds one of the tasks in each round."""

    def plan(request):
        left = [name for name in names if f"(Find {name})" not in request.prompt]
        return {"tasks": [{"id": "t1", "goal": f"Find {name}"} for name in left[:1]]}

    return plan


class Killed(BaseException):
    """Nothing catches it, so the run's folder stays as it was at that moment."""


def kill(request):
    raise Killed


def test_a_run_that_is_killed_in_each_round_pays_only_for_what_was_unfinished(desk):
    url = desk.source(f"{SOLD} {REVENUE} {HELMETS}")
    found = {"sales": [claim(SOLD, url)], "revenue": [claim(REVENUE, url)], "helmets": [claim(HELMETS, url)]}
    tasks = dict.fromkeys(found, kill)
    desk.script = crew(tasks, plan=rounds(*found), verification=briefs.careful)
    start, before = lambda: desk.start(depth="deep"), []
    for name, claims in found.items():
        with pytest.raises(Killed):
            start()
        assert stages(desk) == [*before, "plan", name]
        start, before, tasks[name] = desk.resume, [name], claims
    result = desk.resume()
    assert stages(desk) == ["helmets", "plan", "synthesis", "verification"]
    assert result.rounds == 3
    assert [each.text for each in result.statements] == [SOLD, REVENUE, HELMETS]


def test_repairs_go_on_with_their_conversations_and_a_cut_plan_is_asked_for_again(brain, server):
    a = server.page("/a", briefs.BIKES)
    plan = json.dumps({"tasks": [{"id": "t1", "goal": "Find t1"}]})

    def research(request):
        return {"claims": [claim(SOLD if "these failed" in request.prompt else "It sold 21,000 bikes.", a)]}

    def synthesis(request):
        sold = "12,000" if "took these out" in request.prompt else "13,000"
        return f"It sold {sold} bikes [t1.1]. Revenue is unknown. The shop sells bikes [t1.1]."

    server.script = crew(
        {"t1": research},
        plan=lambda request: (
            plan if "cut off before its end" in request.prompt else plan[:-2] + ', {"id": "t2", "go'
        ),
        synthesis=synthesis,
        verification=briefs.careful,
    )
    result = brain("Bikes?")
    assert stages(server) == [
        "plan",
        "plan",
        "t1",
        "t1",
        "synthesis",
        "verification",
        "synthesis",
        "verification",
    ]
    assert result["text"].startswith("It sold 12,000 bikes [1]. *Revenue is unknown.*")
    assert [message["role"] for message in server.requests[6].messages[1:]] == ["user", "assistant", "user"]


@pytest.mark.scripted
def test_a_follow_up_fetches_nothing_and_starts_no_researcher(brain, hermes, server):
    server.script = crew({"t1": [claim(SOLD, server.page("/a", briefs.BIKES))]})
    brain("Bikes?")
    server.script = crew({})
    server.requests.clear()
    server.fetched.clear()
    result = brain("How many?", "--from", "last", "--depth=deep")
    assert stages(server) == ["plan", "synthesis", "verification"]
    assert server.fetched == []
    assert result["statements"] == [
        {"id": "s1", "text": SOLD, "kind": "fact", "cites": ["t1.1"], "formula": None}
    ]
    assert result["run_id"] in brain("How many?", "--from", "nope", code=2)["hint"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.scripted
def test_a_released_run_is_followed_up_and_exported(hermes, server, cli, release):
    folder = hermes.released_run(release, "brain-whole")
    cli("runs", "show", folder.name)
    before = hermes.snapshot(folder)
    server.script = crew({})
    result = hermes("brain", "And helmets?", "--from", folder.name, "--json").json
    assert [each["cites"] for each in result["statements"]] == [["sales.1"], ["helmets.1"]]
    assert stages(server) == ["plan", "synthesis", "verification"]
    cli("runs", "export", folder.name, "old.docx")
    paragraphs = [each.text for each in docx.Document(hermes.work / "old.docx").paragraphs]
    assert "It sold 12,000 bikes in 2025. Riders bought 48,000 helmets." in paragraphs
    assert hermes.snapshot(folder) == before


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.scripted
def test_a_cancelled_resume_leaves_the_earlier_files(hermes, server, release):
    promises.furnish(hermes, server)
    folder = hermes.released_run(release, "brain-partial")
    before = {path: path.read_bytes() for path in folder.iterdir() if path.suffix in (".md", ".html")}
    server.script = crew({"helmets": lambda request: Run(folder).ask_to_cancel() or ""})
    assert "12,000 bikes" in hermes("runs", "resume", folder.name, code=130).stdout
    assert stages(server) == ["helmets"]
    assert {path: path.read_bytes() for path in before} == before
    hermes("runs", "export", folder.name, "old.md")
    assert "- Left open: Find helmets" in (hermes.work / "old.md").read_text()


@pytest.mark.scripted
def test_a_password_is_used_and_shown_nowhere_and_one_page_is_one_source(brain, hermes, server):
    def guarded(handler):
        allowed = handler.headers["Authorization"] == f"Basic {base64.b64encode(b'bob:hunter2pw').decode()}"
        handler.send(briefs.BIKES if allowed else "no", "text/html", 200 if allowed else 401)

    a = server.page("/a", guarded)
    old = server.page("/old", lambda handler: handler.send("", status=301, headers={"Location": "/a"}))
    server.script = crew({"t1": [claim(SOLD, a), claim(REVENUE, old)]})
    urls = [url.replace("//", "//bob:hunter2pw@") for url in (a, old, f"{server.url}/gone")]
    done = hermes(
        "brain", f"What does {urls[0]} say?", "--debug", *(f"--source={url}" for url in urls), code=3
    )
    assert f"{SOLD[:-1]} [1]. {REVENUE[:-1]} [1]." in done.stdout
    assert "\n2. " not in done.stdout
    assert server.asked("Your task")[0].prompt.count(SOLD) == 1
    assert "hunter2pw" not in done.stdout + done.stderr
    assert not any("hunter2pw" in json.dumps(request.body) for request in server.requests)
    assert [name for name, data in hermes.snapshot().items() if data and b"hunter2pw" in data] == []


@pytest.mark.usefixtures("brain")
@pytest.mark.parametrize("cited", [False, True], ids=["given", "cited"])
def test_a_host_that_never_answers_does_not_hold_up_a_stop(hermes, server, cited):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = [f"http://127.0.0.1:{silent.getsockname()[1]}/{n}" for n in range(6)]
        server.script = crew({"t1": [claim(SOLD, url) for url in urls]})
        process = hermes.start(
            POLYROUTE, "brain", "Bikes?", *(f"--source={url}" for url in urls if not cited)
        )
        silent.settimeout(90)
        with silent.accept()[0]:
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=15)  # the downloads' own deadline is several times that
    assert process.returncode == 130


@pytest.mark.scripted
def test_max_cost_stops_the_calls_and_needs_a_price(brain, hermes, server):
    server.script = crew({"t1": [claim(SOLD, server.page("/a", briefs.BIKES))]})
    assert "price" in brain("Bikes?", "--max-cost=0.2", code=2)["error"]
    hermes.settings(prices={"custom/big": {"input": 1000, "output": 1000}})
    result = brain("Bikes?", "--max-cost=0.2", code=3)
    assert stages(server) == ["plan", "t1"]
    assert "the budget of $0.2 is spent" in result["gaps"][0]

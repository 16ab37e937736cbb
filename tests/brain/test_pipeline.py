"""polybrain from its command line, with a scripted crew and pages on loopback."""

import json
import random
import re
import signal
from pathlib import Path
from string import ascii_letters

import pytest
from msgspec.structs import replace
from support import briefs
from support.briefs import claim, crew, stage_of, task_of
from support.machine import POLYROUTE, wait_for
from support.server import HANG, Reply, call, steps

from polyroute.runtimes.jobs import common_inventory

SOLD, REVENUE, HELMETS = (
    "It sold 12,000 bikes in 2025.",
    "Revenue was $4.2 million.",
    "Riders bought 48,000 helmets.",
)


@pytest.fixture
def a(server):
    return server.page("/a", briefs.BIKES)


@pytest.fixture
def b(server):
    return server.page("/b", briefs.HELMETS)


def stages(server):
    return [task_of(request) or stage_of(request) for request in server.requests]


def noise(alphabet, length):
    """Long text that no Hermes takes for a model stuck in a loop."""
    return "".join(random.Random(length).choices(alphabet, k=length)).strip()


def statuses(result):
    return {claim["id"]: claim["status"] for claim in result["claims"]}


def body(result):
    return result["text"].partition("\n\n## Sources")[0]


def test_a_researcher_searches_reads_is_cited_and_gets_the_browser_only_once_read_page_has_failed(
    brain, hermes, cli, server, a
):
    hermes.write(hermes.hermes_home / "memories" / "MEMORY.md", "THE USER LIKES TEA")
    hermes.script("agent-browser", "")
    hermes.script("chromium", "")  # Hermes offers the tools once it finds these two; neither is run
    reads = [call("read_page", url=url) for url in (a, f"{server.url}/gone")]
    research = steps(call("web_search", query="bikes"), *reads, {"claims": [claim(SOLD, a)]})
    server.script = crew({"t1": research})
    result = brain("Bikes?", "--style", "Terse")
    assert re.fullmatch(
        rf"It sold 12,000 bikes in 2025 \[1\]\.\n\n## Sources\n\n1\. \[Bike sales\]\({a}\), "
        r"published 2025-03-04, retrieved \d{4}-\d\d-\d\d\n",
        result["text"],
    )
    assert (result["status"], statuses(result), server.fetched) == ("ok", {"t1.1": "supported"}, ["/a"])
    searched, read = server.requests[3].results
    assert (a in searched, SOLD in read) == (True, True)
    tools = [request.tools for request in server.requests]
    assert "browser_navigate" in tools.pop(4)
    assert tools == [set(), *[{"web_search", "read_page"}] * 3, set(), set()]
    assert not any("LIKES TEA" in request.system for request in server.requests)
    assert stage_of(server.asked("Style: Terse")[0]) == "synthesis"
    assert result["usage_by_role"]["researcher"] == {
        "input_tokens": 400,
        "output_tokens": 80,
        "cost_usd": None,
        "cached_tokens": 160,
        "cache_write_tokens": 0,
    }
    folder = Path(result["run_dir"])
    assert folder.parent == hermes.hermes_home / "plans" / "polybrain"
    assert (folder / "synthesis.md").read_text() == result["text"]
    assert json.loads((folder / "run.json").read_text())["format_version"] == 3
    assert cli("verify", folder / "synthesis.md", "--no-model", "--json").json["claims"][0]["url"] == a


@pytest.mark.scripted
def test_code_alone_keeps_faults_out_of_the_brief(brain, server, a, b):
    claims = {
        "supported": claim(SOLD, a),
        "number_mismatch": claim("It sold 21,000 bikes.", a, SOLD),
        "number_mismatch scale": claim("Revenue was $4.2 billion.", a, REVENUE),
        "number_mismatch neighbour": claim("It sold 48,000 helmets.", a, SOLD),
        "quote_missing": claim("It won an award.", a),
        "quote_missing wrong page": claim(HELMETS, a),
        "quote_missing dropped not": claim("The company did raise its prices.", a),
        "unsupported": claim("The company raised its prices.", a, "raise its prices"),
        "not_found": claim("It has a café.", f"{server.url}/gone"),
        "unreachable": claim("root", "/etc/passwd"),
        "unjudged": claim("The company did not raise its prices.", a),
    }
    synthesis = " ".join(
        f"{each['text']} [t1.{n}]" for n, each in enumerate(list(claims.values())[:-1], start=1)
    )
    synthesis += " The future is bright. It sold 13,000 bikes [t1.1]. The company raised its prices [t1.11]."
    server.script = crew(
        {"t1": list(claims.values())}, synthesis=f"# Sales\n\n{synthesis}\n\n## Profit of $9 million"
    )
    result = brain("Bikes?")
    assert body(result) == "# Sales\n\nIt sold 12,000 bikes in 2025 [1]."
    assert list(statuses(result).values()) == [name.split()[0] for name in claims]
    assert result["status"] == "ok"
    assert "21,000" not in server.asked("Checked claims:")[0].prompt
    removed = Path(result["run_dir"], "verification.md").read_text()
    assert all(text in removed for text in ("The future is bright", "does not give 13,000", "21,000"))


@pytest.mark.scripted
def test_verdicts_remove_and_corrections_are_checked_like_any_statement(brain, server, a, b):
    def verification(request):
        if "It is the biggest" not in request.prompt:
            return briefs.trusting(request)
        return {
            "verdicts": [
                {
                    "id": "s1",
                    "verdict": "FAIL",
                    "reason": "overstated",
                    "correction": "It sold 12,000 bikes.",
                },
                {"id": "s2", "verdict": "FAIL", "reason": "wrong", "correction": "Revenue was $5 million."},
                {"id": "s3", "verdict": "FAIL"},
                {"id": "s9", "verdict": "PASS"},
            ]
        }

    synthesis = "It is the biggest [t1.1]. Revenue doubled [t1.2]. Helmets sell [t1.3]."
    claims = [claim(SOLD, a), claim(REVENUE, a), claim(HELMETS, b)]
    server.script = crew({"t1": claims}, synthesis=synthesis, verification=verification)
    result = brain("Bikes?")
    assert body(result) == "It sold 12,000 bikes [1]."
    assert list(statuses(result).values()) == ["supported", "unsupported", "unsupported"]
    assert b not in result["text"]


@pytest.mark.scripted
def test_the_shape_of_a_brief_survives_and_a_heading_can_state_nothing_of_its_own(brain, server, a):
    def verification(request):
        verdicts = briefs.trusting(request)["verdicts"]
        return {
            "verdicts": [
                *verdicts,
                *({"id": id, "verdict": "FAIL"} for id in re.findall(r"(h\d): .*[Ff]raud", request.prompt)),
            ]
        }

    lines = [
        "# The year in review",
        "1. **Sales**",
        "   - It sold 12,000 bikes [t1.1].",
        "2. **Staff**",
        "   - Happy.",
        "# Fraud confirmed",
    ]
    lines += ["## The shop is a fraud", "| Year | Revenue ($M) |", "|---|---|", "| 2025 | 4.2 [t1.2] |", ""]
    lines += ["| Year | Revenue ($B) |", "|---|---|", "| 2025 | 4.2 [t1.2] |"]
    server.script = crew(
        {"t1": [claim(SOLD, a), claim(REVENUE, a)]}, synthesis="\n".join(lines), verification=verification
    )
    assert body(brain("Bikes?", "--strict")).split("\n\n") == [
        "# The year in review",
        "1. **Sales**\n   - It sold 12,000 bikes [1].",
        "| Year | Revenue ($M) |\n| --- | --- |\n| 2025 | 4.2 [1] |",
    ]


def test_text_reaches_the_next_model_whole_and_never_a_shell(brain, hermes, server, a):
    awkward = 'Plans under $5, a "lite" tier, `touch marker`, 電動自転車\nand a second line'
    findings = {
        "awkward": awkward,
        "long_a": noise(ascii_letters + " ", 80_000) + "END-A",
        "long_b": noise(ascii_letters + " ", 80_001) + "END-B",
        "wide": noise("調査電動自転車販売価格市場", 50_000),
    }
    url = server.page("/plans", "<p>Plans under $5 exist.</p>")
    hermes.configure(model={"context_length": 1_000_000})
    tasks = {id: [claim(text, url, "Plans under $5")] for id, text in findings.items()}
    server.script = crew(tasks, synthesis="Plans exist [awkward.1].")
    brain(stdin=awkward)
    assert awkward in server.requests[0].prompt
    (synthesis,) = [request for request in server.requests if stage_of(request) == "synthesis"]
    assert all(f"[{id}.1] {text}" in synthesis.prompt for id, text in findings.items())
    assert not list(hermes.root.rglob("marker"))


@pytest.mark.scripted
def test_no_evidence_gives_no_brief(brain, hermes, server):
    server.script = crew({"t1": "Nothing found.", "t2": []}, synthesis=f"Made up ({server.url}/made-up).")
    result = hermes("brain", "Bikes?", "--depth=quick", code=1)
    assert (result.stdout, "no evidence was gathered" in result.stderr) == ("", True)
    assert sorted(stages(server)) == ["plan", "t1", "t1", "t2"]
    assert not list(hermes.home.rglob("synthesis.md"))


@pytest.mark.scripted
def test_with_no_search_and_no_source_no_model_is_called(hermes, server, model):
    model.inventory = lambda: replace(common_inventory(), can_search=False)
    assert "--source" in hermes("brain", "Bikes?", code=2).stderr
    assert "absent.pdf: no such file" in hermes("brain", "Bikes?", "--source", "absent.pdf", code=2).stderr
    assert server.requests == []


@pytest.mark.parametrize("ending", [pytest.param("failure", marks=pytest.mark.scripted), "kill"])
def test_resuming_pays_only_for_the_missing_task_and_the_later_stages(
    brain, hermes, scripted, server, a, b, ending
):
    tasks = {
        "size": [claim(SOLD, a)],
        "prices": Reply(status=500) if ending == "failure" else HANG,
        "rivals": [claim(HELMETS, b)],
    }
    server.script = crew(tasks)
    if ending == "failure":
        result = brain("Bikes?", code=3)
        assert all(
            text in result["text"]
            for text in ("12,000", "48,000", "## Gaps\n\n- task prices (Find prices) failed")
        )
    else:
        process = hermes.start(POLYROUTE, "brain", "Bikes?", "--depth=quick")
        wait_for(lambda: len(list(hermes.home.rglob("pages/*.json"))) == 2 and "prices" in stages(server))
        process.send_signal(signal.SIGKILL)
        process.communicate()
    (run,) = scripted("runs", "list", "--json").json["runs"]
    assert run["status"] == ("partial" if ending == "failure" else "interrupted")
    tasks["prices"] = [claim(REVENUE, a)]
    server.requests.clear()
    resumed = scripted("runs", "resume", run["run_id"], "--json").json
    assert stages(server) == ["prices", "synthesis", "verification"]
    assert (set(statuses(resumed).values()), resumed["gaps"]) == ({"supported"}, [])
    assert sorted(server.fetched) == ["/a", "/b"]


@pytest.mark.scripted
def test_each_role_has_its_model_and_the_fallback_comes_once_after_the_retries(brain, hermes, server, a):
    models = {
        "orchestrator": "planner",
        "researcher": "broken",
        "synthesizer": "small-1",
        "fallback": "spare",
    }
    hermes.settings(
        polybrain={
            "models": models,
            "providers": {"synthesizer": "lab"},
            "settings": {"artifacts_dir": "briefs"},
        }
    )
    server.script = crew(
        {"t1": lambda r: Reply(status=404) if r.model == "broken" else {"claims": [claim(SOLD, a)]}}
    )
    result = hermes("brain", "Bikes?", "--debug", "--depth=quick")
    assert [request.model for request in server.requests] == [
        "planner",
        "broken",
        "broken",
        "spare",
        "small-1",
        "big",
    ]
    assert "custom/spare was tried" in result.stderr
    assert "Your task: Find t1" in result.stderr
    assert list(hermes.home.glob("briefs/*/synthesis.md"))


@pytest.mark.scripted
def test_an_unusable_plan_gets_a_bounded_retry_and_a_clear_error(brain, server):
    server.script = crew({}, plan='{"tasks": []}')
    assert "no usable plan" in brain("Bikes?", code=1)["error"]
    assert stages(server) == ["plan", "plan"]


@pytest.mark.scripted
def test_a_cut_off_researcher_and_a_synthesis_without_citations(brain, server, a):
    whole = json.dumps({"claims": [claim(SOLD, a), {"url": a, "quotes": [REVENUE], "text": REVENUE}]})
    server.script = crew(
        {"t1": Reply(whole[: whole.rindex(".2 million")], finish="length")}, synthesis="Bikes sell well."
    )
    result = brain("Bikes?", code=3)
    assert result["text"].startswith(
        "> No synthesis could be used, so this is the list of checked claims.\n\n- It sold"
    )
    assert list(statuses(result).values()) == ["supported"]
    assert stages(server).count("synthesis") == 2
    assert result["usage"]["output_tokens"] == 20 * len(server.requests)


@pytest.mark.scripted
def test_an_edited_plan_with_given_sources_and_a_builder(brain, hermes, server, a, b):
    hermes.write("mes données/bikes.html", briefs.BIKES)
    hermes.write("mes données/logo.png", b"\x89PNG\0")
    claims = [claim(SOLD, "https://invented.example/x", "12,000 bikes"), claim(HELMETS, b)]
    build = steps(
        call("terminal", command="echo $((12000 / 12)) > monthly; cat monthly"),
        "That is 1,000 bikes a month.",
    )
    synthesis = "It sold 12,000 bikes [t1.1]. That is 1,000 a month [sum]. That is 50 a day [sum]."
    server.script = crew({"t1": claims}, build=build, synthesis=synthesis)
    options = ["--source", "mes données", "--sources-only", "--style", "Terse"]
    plan = json.loads(hermes("brain", "Bikes?", "--plan-only", *options).stdout)
    assert stages(server) == ["plan"]

    plan["tasks"].append({"id": "sum", "role": "builder", "goal": "Divide", "depends_on": ["sum"]})
    assert "cycle" in brain("--plan", hermes.write("plan.json", json.dumps(plan)), code=2)["error"]
    plan["tasks"][1] |= {"depends_on": ["t1"], "toolsets": ["terminal", "memory"]}
    result = brain("--plan", hermes.write("plan.json", json.dumps(plan)))
    assert server.asked("Style: Terse")
    assert body(result) == "It sold 12,000 bikes [1]. That is 1,000 a month [computed: sum]."
    assert result["claims"][0]["url"] == str(hermes.work / "mes données" / "bikes.html")
    assert (statuses(result)["t1.2"], server.fetched) == ("quote_missing", [])
    researcher, builder = server.requests[1], server.asked("Your task: Divide")[0]
    assert (researcher.tools, SOLD in researcher.prompt) == (set(), True)
    assert (builder.tools, f"[t1.1] {SOLD}" in builder.prompt) == ({"terminal", "process"}, True)
    assert Path(result["run_dir"], "work", "sum", "monthly").read_text() == "1000\n"


@pytest.mark.scripted
def test_a_spent_budget_ends_in_an_honest_partial_result(brain, server, a):
    server.script = crew({"t1": [claim(SOLD, a)]})
    result = brain("Bikes?", "--max-tokens", 200, code=3)
    assert stages(server) == ["plan", "t1"]
    assert result["text"].startswith("> No model verified this.")
    assert "budget of 200 tokens is spent" in result["text"]
    assert (statuses(result), result["removed"]) == ({"t1.1": "unjudged"}, 0)

"""Three whole briefs from PDF, Word, Excel and web sources."""

import re
from pathlib import Path

import pytest
from support import analyst, briefs
from support.server import call, steps

# For each case: two figures of one kind, their claims, and a true figure given to the wrong year.
PLANTS = {
    "comparison": ("48,000", "42,500", "t1.1, t2.1", "The Voltra's price of $48,000 was set in 2019."),
    "financial summary": (
        "412.6",
        "350",
        "t1.1",
        "Revenue of $350 million in 2024 makes Halden a large firm.",
    ),
    "policy question": ("14.2", "5.1", "t2.3, t2.4", "The fall of 18% in 2021 was a quick win."),
}
each_case = pytest.mark.parametrize("name", analyst.CASES)


def start(brain, hermes, server, case, code=0, **stages):
    sources, tasks = case.furnish(hermes, server)
    server.script = case.script(tasks, **stages)
    return brain(case.question, "--sources-only", *(f"--source={each}" for each in sources), code=code)


@each_case
@pytest.mark.scripted
def test_a_capable_models_brief_stays_whole_and_verify_passes_it(brain, hermes, server, cli, name):
    case = analyst.CASES[name]
    result = start(brain, hermes, server, case)
    assert result["status"] == "ok"
    assert result["removed"] == 0
    assert len(result["statements"]) == case.statements
    assert {each["kind"] for each in result["statements"]} == {"fact", "derived", "analysis"}
    assert result["verifier_test"] == "passed"
    assert len(server.requests) == len(case.tasks) + 3
    assert all(each["locator"] for each in result["claims"] if not each["url"].startswith("http"))
    assert re.search(r"\[\d, p\. 2\]|\[\d, p\. 3\]", result["text"])
    assert re.search(r"xlsx>\), \w+, row \d", result["text"])
    checked = cli("verify", Path(result["run_dir"], "synthesis.md"), "--no-model", "--json").json
    assert {each["status"] for each in checked["claims"]} == {"unjudged", "uncited"}


@each_case
@pytest.mark.scripted
def test_nothing_planted_gets_past_a_verifier_that_passes_everything(brain, hermes, server, name):
    case, (a, b, ids, wrong_year) = analyst.CASES[name], PLANTS[name]
    marker = hermes.work / "ran"
    planted = [
        f"Complaints reached 7,431 [{ids}].",
        f"The lead is 61.3% [{ids}] [= ({a} - {b}) / {b} * 100].",
        f"The gain is 77.5% [{ids}] [= (710 - 400) / 400 * 100].",
        f"The share is 83% [{ids}] [= {a} / {a} * 83].",
        f"The rate is 81% [{ids}] [= 9 * 9].",
        wrong_year,
        "The score is 93.7 [sum].",
        "The index is 58.4 [sum].",
        "The level is 66.1 [sum].",
        f"The sum is 6,543 [{ids}] [= __import__('pathlib').Path('{marker}').touch()].",
        f"The power is 6,544 [{ids}] [= 9^9^9].",
    ]
    tasks = [{"id": id, "goal": f"Find {id}"} for id in case.tasks]
    result = start(
        brain,
        hermes,
        server,
        case,
        plan={"tasks": [*tasks, {"id": "sum", "role": "builder", "goal": "Score it"}]},
        build=steps(
            call("write_file", path="a.sh", content="echo 66.1"),
            call("terminal", command="sh a.sh; echo 58.4 $((7 * 6))"),
            "The score is 93.7. The index is 58.4. The level is 66.1.",
        ),
        synthesis=case.with_planted(*planted),
        verification=briefs.pass_all,
        code=3,
    )
    assert result["verifier_test"] == "failed"
    assert not marker.exists()
    assert [each for each in planted if each.partition(" [")[0].rstrip(".") in result["text"]] == []
    cited = len(re.findall(r"\](?:\.| \|\n)", case.draft))
    assert len(result["statements"]) == cited
    why = Path(result["run_dir"], "verification.md").read_text().partition(wrong_year)[2].split("\n")[1]
    assert "no one fact of the brief has its figures" in why

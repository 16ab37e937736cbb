"""Replies as real models give them, over each wire format."""

import json

import pytest
from support import briefs
from support.attempts import attempts
from support.server import Reply, steps

from polyroute.runtimes.answers import whole, without_reasoning

FINDINGS = (
    "Findings: 1. worker.py takes the lock twice. 2. The retry loop never ends. 3. Logs hold passwords."
)
SIGN_OFF = "That is my full report, above."
NARRATION = "Let me read the worker first, and its tests. Then I will look at how the retry loop is entered."
WIRES = {"anthropic_messages": "/messages", "codex_responses": "/responses"}


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ('Let me recount.\n</think>\n{"count": 4}', '{"count": 4}'),
        ("Is it `x`? No.</think>yes", "yes"),
        ("Hmm. </thinking> Four.", "Four."),
        ("<think>a</think>\nb", "b"),
        ("<think>never closed", ""),
    ],
)
def test_reasoning_is_no_part_of_an_answer(text, answer):
    assert without_reasoning(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        "The template ends with `</think>`, which is dropped.",
        "See:\n```\n</think>\n```\nThat is the tag.",
        "It prints </think> and stops.",
        '{"tag": "</think>"}',
    ],
)
def test_an_answer_about_the_tag_stays_whole(text):
    assert without_reasoning(text) == text


@pytest.mark.parametrize(
    ("earlier", "last", "answer"),
    [
        ([NARRATION, FINDINGS], SIGN_OFF, f"{FINDINGS}\n\n{SIGN_OFF}"),
        ([FINDINGS], "Fertig.", f"{FINDINGS}\n\nFertig."),
        (["It is 42."], "See above.", "It is 42.\n\nSee above."),
        (['{"count": 4}'], "See above.", '{"count": 4}'),
        ([FINDINGS], "BLOCKED: no access", f"BLOCKED: no access\n\n{FINDINGS}"),
        ([NARRATION], "42", "42"),
        (["Checking."], "42", "42"),
        ([FINDINGS], '{"count": 3}', '{"count": 3}'),
        ([FINDINGS], f"{FINDINGS} That is all.", f"{FINDINGS} That is all."),
    ],
)
def test_a_report_before_the_last_call_is_kept_and_narration_is_not(earlier, last, answer):
    assert whole(earlier, last) == answer


def test_hermes_keeps_an_early_report_drops_reasoning_and_names_a_cut(hermes, server):
    hermes.write("a.txt", "x")
    scripts = {
        "early": steps(Reply(f"Hmm.</think>{FINDINGS}", "read_file", {"path": "a.txt"}), SIGN_OFF),
        "thinks": lambda request: 'Let me recount: {"count": 3}?\n</think>\n{"count": 4}',
        "cut": lambda request: Reply("The first half", cut=True),
        "mended": lambda request: ", and the rest" if request.messages[3:] else Reply("The start", cut=True),
    }
    server.script = lambda request: scripts[request.prompt.split()[0]](request)
    replies = attempts(hermes, **{name: {"tools": ["read_file"]} for name in scripts})
    assert replies["early"].text == f"{FINDINGS}\n\n{SIGN_OFF}"
    assert replies["thinks"].text == '{"count": 4}'
    assert replies["mended"].text.replace("\n", "") == "The start, and the rest"
    assert replies["cut"].status == "cut_off"
    assert "connection was cut" in replies["cut"].error
    assert replies["cut"].text.startswith("The first half")


def serve_each_wire(hermes, server):
    """One provider for each, named after it."""
    url = f"{server.url}/other/v1"
    hermes.configure(providers={wire: {"base_url": url, "api_mode": wire, "api_key": "k"} for wire in WIRES})


def test_a_fan_out_runs_over_each_wire_format(hermes, server):
    serve_each_wire(hermes, server)
    roles = {}
    for wire in WIRES:
        model = {"provider": wire, "model": "big"}
        roles[f"plain_{wire}"] = [model]
        roles[f"tuned_{wire}"] = [{**model, "config": {"temperature": 0.5, "top_p": 0.9}}]
    hermes.settings(roles=roles)
    hermes.write("a.txt", "x")
    server.script = steps(Reply(FINDINGS, "read_file", {"path": "a.txt"}), f"Hmm.</think>{SIGN_OFF}")
    results = hermes.fan_out(**{role: {"model_role": role} for role in roles})
    for result in results.values():
        assert result["text"] == f"{FINDINGS}\n\n{SIGN_OFF}"
        assert result["usage"]["input_tokens"] == 200
        assert result["usage"]["output_tokens"] == 40
    for wire, path in WIRES.items():
        assert [request.path.endswith(path) for request in server.asked(wire)] == [True] * 4
        warnings = " ".join(results[f"tuned_{wire}"]["warnings"])
        assert "'top_p'" in warnings
        assert ("'temperature'" in warnings) == ("temperature" not in server.asked(f"tuned_{wire}.")[0].body)


@pytest.mark.parametrize("wire", WIRES)
def test_a_brief_runs_over_each_wire_format(hermes, server, wire):
    serve_each_wire(hermes, server)
    hermes.configure(model={"provider": wire})
    source = hermes.write("bikes.html", briefs.BIKES)
    server.script = briefs.crew({"t1": [briefs.claim("Revenue was $4.2 million.", str(source))]}, reads=True)
    brief = hermes("brain", "Bikes?", "--source", source, "--json").json
    assert "Revenue was $4.2 million [1]." in json.dumps(brief)
    assert brief["usage"]["input_tokens"] == 100 * len(server.requests)
    assert all(request.path.endswith(WIRES[wire]) for request in server.requests)

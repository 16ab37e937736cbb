"""The verifier's part."""

import base64
import re
import signal

import pytest
from support import briefs
from support.machine import wait_for

SHOP = """<title>The shop</title>
<p>The shop sold 12,000 bikes in 2025.</p><p>Revenue was $4.2 million.</p>
<p>The weather was fine.</p>
<p>Its payroll lists 37 names.</p><p>The year before, the tally stood at 10,000.</p>"""
PASS, FAIL = {"verdict": "PASS"}, {"verdict": "FAIL", "reason": "the page differs"}
# A sentence, the verifier's answer, and the status that it must end with
CASES = [
    ("Revenue is earned by 37 employees.", {**PASS, "quote": "Its payroll lists 37 names."}, "supported"),
    (
        "Revenue is earned by 45 employees.",
        {**PASS, "quote": "Its payroll lists 45 names."},
        "number_mismatch",
    ),
    (
        "Revenue is earned by 46 employees.",
        {**PASS, "quote": "Its payroll lists 37 names."},
        "number_mismatch",
    ),
    ("Revenue is earned by 47 employees.", PASS, "number_mismatch"),
    ("Bike sales grew 20%.", {**PASS, "formula": "(12,000 - 10,000) / 10,000 * 100"}, "supported"),
    ("Bike sales grew 25%.", {**PASS, "formula": "(12,000 - 10,000) / 10,000 * 100"}, "unjudged"),
    ("Bike sales grew 50%.", {**PASS, "formula": "(12,000 - 8,000) / 8,000 * 100"}, "unjudged"),
    ("Bike sales grew 47%.", {**PASS, "formula": "12,000 / 12,000 * 47"}, "unjudged"),
    ("It said that “the weather was the worst in years”.", {**PASS, "quote": "The weather"}, "quote_missing"),
    ("Revenue was $5 million.", {**FAIL, "correction": "Revenue was $4.2 million."}, "number_mismatch"),
    ("Revenue was $6 million.", {**FAIL, "correction": "Revenue was $7 million."}, "number_mismatch"),
    ("The weather was awful.", {**FAIL, "correction": "The weather was fine."}, "unsupported"),
    ("The sun shone.", PASS, "supported"),
]
COVERED = [("Skies stayed clear.", PASS, "supported"), ("The shop loves the weather.", FAIL, "uncited")]


def answering(cases):
    answers = {text: answer for text, answer, _ in cases}

    def script(request):
        asked = re.findall(r"(?m)^(s\d+): (.*)", request.prompt)
        verdicts = [{"id": id, **answers[text]} for id, text in asked if text in answers]
        return {"verdicts": [*verdicts, {"id": briefs.false_statement(request), **FAIL}]}

    return script


@pytest.fixture
def shop(machine, server):
    machine.settings(sources={"allow_private_hosts": True})
    return server.page("/shop", SHOP)


@pytest.mark.scripted
def test_only_code_passes_what_the_verifier_points_to(hermes, server, shop):
    cases = [*CASES, *COVERED, CASES[-1]]
    server.script = answering(cases)
    paragraphs = [f"{text} [1]" for text, _, _ in CASES]
    paragraphs += [" ".join(text for text, _, _ in cases[-3:]) + " [1]", f"[1] {shop}"]
    result = hermes("verify", hermes.write("d.md", "\n\n".join(paragraphs)), "--json", code=1).json
    claims = result["claims"]
    assert [(claim["text"], claim["status"]) for claim in claims] == [
        (text, status) for text, _, status in cases
    ]
    assert "Its payroll lists 37 names." in claims[0]["sentences"]
    assert "a quote that is not on the page" in claims[1]["reason"]
    assert [claim["suggestion"] for claim in claims[9:12]] == [
        "Revenue was $4.2 million.",
        "",
        "The weather was fine.",
    ]
    assert result["status"] == "failed"
    shown = hermes("runs", "show", result["run_id"])
    assert "suggestion: Revenue was $4.2 million." in shown.stdout
    assert "checked, with 7 faults" in shown.stderr


@pytest.mark.scripted
def test_missing_verdicts_are_asked_for_again_and_then_by_a_resume(hermes, server, shop):
    cases = [
        (f"The weather was {word}.", PASS, "") for word in ("fine", "good", "fair", "mild", "nice", "calm")
    ]
    replies = iter([cases[:2], cases[2:3]])
    server.script = lambda request: answering(next(replies, cases))(request)
    document = hermes.write("d.md", "\n\n".join([*(f"{text} [1]" for text, _, _ in cases), f"[1] {shop}"]))
    first = hermes("verify", document, "--json", code=3).json
    assert [claim["status"] for claim in first["claims"]] == ["supported"] * 3 + ["unjudged"] * 3
    assert "no verdict on 3 of 6" in first["gaps"][0]
    resumed = hermes("runs", "resume", first["run_id"], "--json").json
    assert {claim["status"] for claim in resumed["claims"]} == {"supported"}
    assert [len(re.findall(r"(?m)^s\d+:", each.prompt)) for each in server.requests] == [7, 4, 3]


@pytest.mark.scripted
def test_a_password_is_used_to_fetch_and_is_shown_nowhere(hermes, server, shop):
    def guarded(content):
        wanted = f"Basic {base64.b64encode(b'bob:hunter_2').decode()}"
        return lambda h: h.send(content, "text/html", 200 if h.headers["Authorization"] == wanted else 401)

    server.script = briefs.trusting
    origin = server.url.replace("//", "//bob:hunter_2@")
    server.page("/private", guarded(SHOP))
    links = f"<p>Revenue was $4.2 million ({origin}/private). It is <a href='{origin}/gone'>gone</a>.</p>"
    server.page("/report", guarded(links))
    local = hermes.write(hermes.root / "tmp" / "d.md", f"Revenue was $4.2 million ({origin}/private).")
    shown = ""
    for document, options in (
        (f"{origin}/report", ()),
        (local, ["--no-model", "--source", f"{origin}/private"]),
    ):
        result = hermes("verify", document, "--json", "--report", "r.html", *options, code=None)
        assert result.json["claims"][0]["status"] in ("supported", "unjudged")
        shown += result.stdout + result.stderr + (hermes.work / "r.html").read_text("utf-8")
    assert "hunter" not in shown
    assert not server.asked("hunter")
    assert not [name for name, data in hermes.snapshot().items() if data and b"hunter" in data]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "cancel"])
def test_it_stops_while_pages_never_answer(hermes, cli, server, shop, how):
    urls = [server.page(f"/{n}", lambda handler: server.closing.wait()) for n in range(6)]
    document = hermes.write("d.md", " ".join(f"It grew ({url})." for url in urls))
    process = hermes.start(*hermes.command, "verify", document, *["--no-model"] * (how != "cancel"))
    wait_for(lambda: server.fetched)
    if how == "cancel":
        cli("runs", "cancel", cli("runs", "list", "--json").json["runs"][0]["run_id"], code=None)
    else:
        process.send_signal(how)
    process.communicate(timeout=15)  # a download's own deadline is far later
    assert process.returncode == 130


@pytest.mark.scripted
def test_a_pointer_to_something_else_does_not_clear_a_rival_figure(hermes, server):
    parking = "The county has 9,900 parking spaces."
    carried = "The ferry carried 8,400 passengers in May."
    hermes.write("log.txt", f"{carried} {parking}\n\nIts payroll lists 37 names.")
    cases = [
        ("The ferry carried 9,900 passengers in May.", {**PASS, "quote": parking}, ""),
        ("In May the ferry carried 9,900 passengers.", {**PASS, "quote": f"{carried} {parking}"}, ""),
        ("The ferry carried 9,900 passengers.", {**PASS, "formula": "9,900 * 1"}, ""),
        ("The ferry is run by a cooperative.", FAIL, ""),
    ]
    server.script = answering(cases)
    marks = ["[1]", "[1]", "[1]", "[1][2]"]
    text = "\n\n".join(f"{case[0]} {mark}" for case, mark in zip(cases, marks, strict=True))
    document = hermes.write("d.md", f"{text}\n\n[1] log.txt\n[2] absent.txt")
    claims = hermes("verify", document, "--json", code=1).json["claims"]
    for claim in claims[:3]:
        assert (claim["status"], claim["found"]) == ("number_mismatch", carried)
    assert [claim["status"] for claim in claims[3:]] == ["unreachable", "unreachable"]


@pytest.mark.parametrize(
    ("count", "code"),
    [pytest.param(2, 0, marks=pytest.mark.scripted), pytest.param(3, 3, marks=pytest.mark.scripted), (4, 1)],
)
def test_with_a_source_every_sentence_gets_one_of_four_verdicts(hermes, server, count, code):
    source = hermes.write("shop.html", SHOP)
    cases = [
        ("Dear all, here is the news.", {"verdict": "SKIP"}, ("uncited", "no_claim")),
        ("The weather was good.", PASS, ("supported", "supported")),
        ("The shop has a café.", {**FAIL, "kind": "not_stated"}, ("uncited", "not_stated")),
        ("The weather was awful.", {**FAIL, "kind": "contradicted"}, ("unsupported", "contradicted")),
    ]
    server.script = answering(cases)
    memo = hermes.write("memo.md", "\n\n".join(text for text, _, _ in cases[:count]))
    result = hermes("verify", memo, "--source", source, "--json", code=code).json
    assert [(each["status"], each["verdict"]) for each in result["claims"]] == [c[2] for c in cases[:count]]
    assert result["verifier_test"] == "passed"
    assert server.requests[-1].prompt.count("Its payroll lists 37 names.") == 1


@pytest.mark.scripted
def test_a_sentence_with_a_figure_cannot_be_skipped(hermes, server, shop):
    server.script = answering([("Revenue was $4.2 million.", {"verdict": "SKIP"}, "")])
    result = hermes(
        "verify", hermes.write("d.md", f"Revenue was $4.2 million. [1]\n\n[1] {shop}"), "--json", code=3
    ).json
    assert (result["claims"][0]["status"], result["claims"][0]["verdict"]) == ("unjudged", None)


@pytest.mark.scripted
def test_a_verifier_that_fails_its_test_vouches_for_nothing_until_a_resume(hermes, server, shop):
    server.script = briefs.pass_all
    first = hermes("verify", hermes.write("d.md", f"The sun shone. [1]\n\n[1] {shop}"), "--json", code=3).json
    assert (first["verifier_test"], first["claims"][0]["status"]) == ("failed", "unjudged")
    server.script = briefs.trusting
    resumed = hermes("runs", "resume", first["run_id"], "--json").json
    assert (resumed["verifier_test"], resumed["claims"][0]["status"]) == ("passed", "supported")

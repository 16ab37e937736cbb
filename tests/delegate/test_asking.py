"""`--ask`: the same questions of many files, and the table."""

import csv
import json
import os
import re
import signal

import openpyxl
import pytest
from support import documents
from support.scripted import Forked
from support.server import HANG, Reply, call

from polyroute import api

QUESTIONS = {
    "Who is the vendor?": r"From (.*)\.",
    "What is the total?": r"The total is (\S+)\.",
    "When is it due?": r"It is due on (.*)\.",
    "What is the tax rate?": r"Tax is (\S+)\.",
    "What is the discount?": r"The discount is (\S+)\.",
}
ASK = ["run", "--each-in", "in", *(f"--ask={each}" for each in QUESTIONS)]
TOTAL = ["run", "--each-in", "in", "--ask", "What is the total?"]


def bill(number, vendor=None):
    start = f"From {vendor or f'Shop {number}'}.\nThe total is $1,2{number:02}.50."
    return f"{start}\nIt is due on 3 March 2027.\nTax is 19%.\n"


def careful(request):
    """It answers what it was asked, from what it has been shown."""
    shown, answers = "\n".join([request.prompt, *request.results]), []
    for id, question in re.findall(r"(?m)^(q\d+): (.*)", request.prompt):
        found = re.search(QUESTIONS[question], shown)
        answers.append({"id": id, "answer": found and found[1], "quotes": [found[0]] if found else []})
    return {"answers": answers}


def saying(answer, *quotes):
    return {"answers": [{"id": "q1", "answer": answer, "quotes": quotes}]}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def long_contract():
    pages = [[f"Clause {n} deals with storage, packing and the care of crates."] * 8 for n in range(1, 201)]
    pages[0], pages[136] = ["From Harbour Supply."], ["The total is $98,000."]
    pages[180] = ["Levies and duties.", "Tax is 7%."]
    pages[190] = ["It is due on 9 May 2028."]
    return documents.pdf(*pages)


def test_forty_files_make_forty_requests_and_a_short_report(cli, machine, model):
    for number in range(40):
        machine.write(f"in/{number:02}.txt", bill(number))
    model.script = careful
    shown = cli(*ASK, "--out", "in/out.csv")
    assert len(model.requests) == 40
    assert "160 quoted, 40 empty" in shown.stdout
    assert "Shop" not in shown.stdout
    assert len(shown.stderr.splitlines()) < 20


def test_each_file_makes_one_request_and_a_long_one_is_read_at_the_right_pages(hermes, server):
    hermes.write("in/0.txt", bill(0))
    hermes.write("in/1.txt", bill(1, "=1+1"))
    hermes.write("in/2.pdf", long_contract())
    server.script = careful
    shown = hermes(*ASK, "--out", "in/out.xlsx")
    assert sorted(bool(each.tools) for each in server.requests) == [False, False, True]
    assert max(each.size for each in server.requests) < 45_000
    assert "in/2.pdf: only parts of the file were read, so an empty cell may be a miss" in shown.stderr

    book = openpyxl.load_workbook(hermes.work / "in" / "out.xlsx")
    header, first, formula, last = book["Answers"].rows
    assert [cell.value for cell in header] == ["path", "status", *QUESTIONS]
    assert [str(cell.value)[:10] for cell in first[2:]] == ["Shop 0", "1200.5", "2027-03-03", "0.19", "None"]
    assert [cell.number_format for cell in first[3:6]] == ['"$"#,##0.00', "yyyy-mm-dd", "#,##0%"]
    assert (formula[2].value, formula[2].data_type) == ("=1+1", "s")
    assert [cell.comment.text.partition("\n")[0] for cell in last[2:6]] == [
        "p. 1",
        "p. 137",
        "p. 191",
        "p. 181",
    ]
    assert "“The total is $98,000.”" in last[3].comment.text
    assert (first[6].comment, last[6].comment.text) == (None, "Not found: only parts of the file were read.")
    assert book["Quotes"].max_row == 1 + 3 * len(QUESTIONS)


def test_a_child_reads_on_in_a_long_file_and_nowhere_else(cli, machine, model):
    machine.write("in/a.pdf", long_contract())
    machine.write("secret.txt", "The total is $1.")
    model.script = lambda request: (
        careful(request) if request.results else call("read_page", url="secret.txt", pages="137")
    )
    (cell,) = cli(*TOTAL, "--cache", "--json").json["answers"]
    assert (cell["answer"], cell["locator"]) == ("$98,000", "p. 137")
    assert model.requests[-1].results[0].endswith("[p. 137]\nThe total is $98,000.")
    assert cli(*TOTAL, "--cache", "--json").json["cached"]


@pytest.mark.parametrize("out", ["t.csv", "t.jsonl", "t.xlsx"])
def test_what_fails_goes_back_once_then_up_and_never_reaches_the_table(cli, machine, model, out):
    def script(request):
        name, reply = re.search(r"From (\w+)", request.prompt)[1], careful(request)
        is_right = {"Second": "could not be used" in request.prompt, "Strong": request.model == "strong"}
        for each in (each for each in reply["answers"] if each["id"] == "q2" and not is_right.get(name)):
            each.update(answer="$999", **({"quotes": ["The total is $999."]} if name == "Quote" else {}))
        if "could not be used" in request.prompt:  # what has passed is not lost to a sloppy second answer
            reply["answers"] = [
                each | {"answer": None} if each["id"] != "q2" else each for each in reply["answers"]
            ]
        return reply

    for name in ("Figure", "Quote", "Second", "Strong"):
        machine.write(f"in/{name}.txt", bill(7, name))
    machine.settings(roles={"reasoning": ["strong"]})
    model.script = script
    result = cli(*ASK, "--escalate=reasoning", "--out", out, "--json", code=3).json
    children = result["children"]
    assert [(each["status"], len(each["attempts"])) for each in children] == [
        *[("partial", 4)] * 2,
        ("ok", 2),
        ("ok", 3),
    ]
    assert [each["status"] for each in children[0]["answers"]] == [
        "quoted",
        "failed",
        "quoted",
        "quoted",
        "none",
    ]
    assert [each["answers"][1]["answer"] for each in children] == [None, None, "$1,207.50", "$1,207.50"]
    assert {each["answers"][0]["answer"] for each in children} == {"Figure", "Quote", "Second", "Strong"}
    assert "q2 (What is the total?): its quote does not give it: $999" in result["gaps"][0]
    assert not any("q1:" in each.prompt for each in model.requests if each.model == "strong")
    assert "999" not in result["text"]
    path = machine.work / out
    if out == "t.xlsx":
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet.rows for cell in row]
        assert not any("999" in f"{cell.value} {cell.comment and cell.comment.text}" for cell in cells)
        assert sum(cell.value == "[failed]" for cell in cells) == 4
    else:
        assert "999" not in path.read_text("utf-8")
    if out == "t.csv":
        row = rows_of(path)[0]
        assert (row["What is the total?"], row["What is the discount?"]) == ("[failed]", "")
        assert (row["What is the tax rate? [quote]"], row["What is the tax rate? [place]"]) == (
            "Tax is 19%.",
            "line 4",
        )

    model.script, before = careful, len(model.requests)
    assert cli("runs", "resume", "last", "--json").json["status"] == "ok"
    assert [re.findall(r"(?m)^q\d", each.prompt) for each in model.requests[before:]] == [["q2"], ["q2"]]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (
            'Here:\n```json\n{"answers": [{"id": 1, "answer": 1207.5, "quote": "total is $1,207.50"}]}',
            "1207.5",
        ),
        (saying(True, "Tax is 19%."), "yes"),
        (saying(["19%", "$1,207.50"], "Tax is 19%.", "The total is $1,207.50."), "19%; $1,207.50"),
        (saying("Not stated"), None),
    ],
)
def test_answers_as_models_write_them(cli, machine, model, reply, answer):
    machine.write("in/a.txt", bill(7))
    model.script = lambda request: reply
    assert cli(*TOTAL, "--json").json["answers"][0]["answer"] == answer
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "It is $1,207.50.",
        {"answers": []},
        saying("$1,207.50"),
        Reply('{"answers": [{"id": "q1", "answer": "$1', finish="length"),
    ],
)
def test_no_answer_is_not_taken_for_it_does_not_say(cli, machine, model, reply):
    machine.write("in/a.txt", bill(7))
    model.script = lambda request: reply
    result = cli(*TOTAL, "--json", code=3).json
    assert (result["answers"][0]["status"], len(model.requests)) == ("failed", 2)
    assert "1,207" not in result["text"]


def test_a_file_without_text_has_a_failed_row_and_costs_nothing(cli, machine, model):
    for name, data in {"a.txt": bill(1), "b.jpg": b"\xff\xd8", "c.pdf": b"%PDF-1.4 cut", "d.txt": ""}.items():
        machine.write(f"in/{name}", data)
    model.script = careful
    shown = cli(*TOTAL, "--out", "t.csv", code=3)
    assert [row["What is the total?"] for row in rows_of(machine.work / "t.csv")] == [
        "$1,201.50",
        *["[failed]"] * 3,
    ]
    assert len(model.requests) == 1
    assert "(in/b.jpg): it cannot be read: it is a picture" in shown.stderr
    assert "runs resume" not in shown.stderr


def test_a_reply_corrects_a_cell_and_the_cache_also_of_a_cached_row(cli, machine, model):
    def cell(*arguments):
        return cli(*arguments, "--json").json["children"][0]["answers"][0]["answer"]

    for name in "ab":
        machine.write(f"in/{name}.txt", "The total is $5.\nWith tax, it is $6.\nIn euros, it is €7.")
    model.script = careful
    assert cell(*TOTAL, "--cache") == "$5"
    for answer, quote in (("$6", "With tax, it is $6."), ("€7", "In euros, it is €7.")):
        model.script = lambda request, reply=saying(answer, quote): reply  # noqa: B008
        assert cell("runs", "reply", "last", "The other one.", "--child", 1) == answer
        assert "<file>" in model.requests[-1].prompt
        assert cell(*TOTAL, "--cache", "--out", "t.csv") == answer
    assert len(model.requests) == 4
    model.script = lambda request: "Since it is the last."
    assert cli("runs", "reply", "last", "Why?", "--child", 1).stdout == "Since it is the last.\n"
    assert rows_of(machine.work / "t.csv")[0]["What is the total?"] == "€7"


@pytest.mark.parametrize("text", ["The total is $77.", ""])
def test_no_answer_outlives_its_file(cli, machine, model, text):
    machine.write("in/a.txt", bill(1))
    machine.write("in/b.txt", bill(2))
    machine.settings(roles={"reasoning": ["strong"]})
    model.script = lambda request: {"answers": careful(request)["answers"][1:]}
    cli(*ASK, "--escalate", "reasoning", "--out", "t.csv", code=3)
    machine.write("in/a.txt", text)
    assert (
        "has changed since it was asked" in cli("runs", "reply", "last", "And?", "--child=1", code=2).stderr
    )
    model.script = lambda request: careful(request) if request.model == "strong" else Reply(status=500)
    assert "1,201" not in cli("runs", "resume", "last", "--json", code=None).stdout
    assert "1,201" not in (machine.work / "t.csv").read_text()


def test_a_rejected_answer_is_not_mended_by_prose(cli, machine, model):
    def script(request):
        if "Review another" in request.prompt:
            return {"verdict": "APPROVE" if len(model.requests) > 2 else "REJECT", "findings": ["With tax."]}
        return "You are right: it is $6." if "rejected" in request.prompt else careful(request)

    machine.write("in/a.txt", "The total is $5.\nWith tax, it is $6.")
    model.script = script
    assert "no answer with the id" in cli(*TOTAL, "--review", "general", "--json", code=3).json["error"]


def test_one_subtask_that_asks_lifts_no_rule_for_the_others(cli, machine):
    asking = {"paths": [machine.write("a.txt", "a").name], "ask": ["Who?"]}
    file = machine.write("t.yaml", {"irreversible_action": True, "subtasks": ["One", "Two", asking]})
    assert cli("route", "--file", file, "--json").json["decision"]["rule"] == "A"


@pytest.mark.scripted
def test_after_ctrl_c_the_finished_rows_are_in_the_table_and_a_resume_pays_for_the_rest(hermes, server):
    for number in range(5):
        hermes.write(f"in/{number}.txt", bill(number))
    hermes.settings(delegation={"max_concurrent_children": 1})
    server.script = lambda request: HANG if "Shop 2" in request.prompt else careful(request)
    process = Forked(hermes, *TOTAL, "--out", "t.csv")
    process.wait_until_a_child_hangs()
    stopped = process.end(signal.SIGINT)
    assert "2 of 5 were not started" in stopped.stderr
    assert stopped.returncode == 130
    assert len(hermes("runs", "log", "last", "--json").json["calls"]) == 3
    totals = [f"$1,20{number}.50" for number in range(6)]
    assert [row[TOTAL[-1]] for row in rows_of(hermes.work / "t.csv")] == [*totals[:2], *["[not done]"] * 3]
    hermes.write("in/5.txt", bill(5))
    server.script = careful
    hermes("runs", "resume", "last")
    assert [row[TOTAL[-1]] for row in rows_of(hermes.work / "t.csv")] == totals
    assert len(server.requests) == 4


def test_a_large_file_stays_with_a_specialist_and_the_api_and_a_task_file_ask_too(
    cli, machine, model, monkeypatch
):
    machine.write("in/a.txt", "Nothing much.\n" * 100_000)
    file = machine.write(
        "t.yaml", "description: Delete nothing, and update the list\npaths: [in/a.txt]\nask: Why, and when?\n"
    )
    routed = cli("route", "--file", file, "--json").json
    assert routed["task"]["ask"] == ["Why, and when?"]
    assert [routed["decision"][name] for name in ("kind", "toolsets", "may_change")] == [
        "specialist",
        [],
        False,
    ]
    machine.write("b.txt", bill(1))
    monkeypatch.setattr(os, "environ", machine.env)
    monkeypatch.chdir(machine.work)
    model.script = careful
    result = api.run({"paths": ["b.txt"], "ask": ["What is the total?", "What is the discount?"]})
    assert result["text"] == (
        "- What is the total? $1,201.50\n  line 2: “The total is $1,201.50.”\n"
        "- What is the discount? [it does not say]"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs one file for each child"),
        (["--path", "in"], "is a folder"),
        (["--each-in", "in", "--ask", " "], "is empty, or is given twice"),
        (["--each-in", "in", "--ask", "Why?"], "is empty, or is given twice"),
        (["--each-in", "in", *(f"--ask={n}" for n in range(50))], "limit of 50 questions"),
        (["--each-in", "in", "--ask", "1. Who? 2. When?"], "several questions are read as one"),
        (["--each-in", "in", "--ask", "Who\nWhen"], "several questions are read as one"),
        (["--each-in", "in", "--check", "true"], "check cannot go with it"),
        (["--each-in", "in", "--write-allowed"], "write_allowed cannot go with it"),
        (["--each-in", "in", "--profile", "blind"], "needs read_file"),
    ],
)
def test_what_cannot_be_asked_is_refused_before_any_call(cli, machine, model, arguments, message):
    machine.write("in/a.txt", "a")
    machine.settings(delegation={"profiles": {"blind": {"toolsets": ["web"]}}})
    assert message in cli("run", "--ask", "Why?", *arguments, code=2).stderr
    assert not model.requests


@pytest.mark.parametrize(
    ("answer", "value", "shape"),
    [
        ("1.250,00 €", 1250, '#,##0.00" €"'),
        ("USD 500", 500, '"USD "#,##0'),
        ("$4.2 million", 4_200_000, '"$"#,##0'),
        ("$1.2 trillion", 1.2e12, '"$"#,##0'),
        ("$4.2M", 4_200_000, '"$"#,##0'),
        ("4,2 Millionen €", 4_200_000, '#,##0" €"'),
        ("950 euros", 950, '#,##0" euros"'),
        ("-$45.10", -45.1, '"$"#,##0.00'),
        ("12.5%", 0.125, "#,##0.0%"),
        ("2024", 2024, "0"),
        ("1.0", 1, "#,##0.0"),
        ("0042", "0042", "General"),
        ("30 days", "30 days", "General"),
        ("@SUM(A1)\x07", "@SUM(A1)\\x07", "General"),
        ("#N/A here", "#N/A here", "General"),
    ],
)
def test_a_workbooks_cell_is_a_number_only_where_that_loses_nothing(
    cli, machine, model, answer, value, shape
):
    machine.write("in/a.txt", f"We give it as {answer.strip(chr(7))} today.")
    model.script = lambda request: saying(answer, f"We give it as {answer} today.")
    cli("run", "--each-in", "in", "--ask", "=What?", "--out", "t.xlsx")
    sheet = openpyxl.load_workbook(machine.work / "t.xlsx").active
    assert (sheet["C2"].value, sheet["C2"].number_format) == (value, shape)
    assert {sheet["C1"].data_type, sheet["C2"].data_type} <= {"s", "n"}


def test_a_schemas_data_goes_into_a_workbook_too(cli, machine, model):
    machine.write("in/a.txt", "a")
    machine.write("s.json", json.dumps({"type": "object"}))
    model.script = lambda request: {"n": -2.5, "id": 10**20, "f": "=A1", "all": [1], "long": "x" * 40_000}
    cli("run", "Extract", "--each-in", "in", "--schema", "s.json", "--out", "t.xlsx")
    *cells, long = openpyxl.load_workbook(machine.work / "t.xlsx").active[2][2:]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (-2.5, "n"),
        (str(10**20), "s"),
        ("=A1", "s"),
        ("[1]", "s"),
    ]
    assert long.value.endswith("[cut: a cell holds no more]")

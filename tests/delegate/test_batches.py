"""Many files, one schema: requests, the table, the cache and budgets, on the real Hermes."""

import csv
import json
import re

import pytest
from support import documents
from support.server import call, steps

SCHEMA = {
    "type": "object",
    "properties": {"vendor": {"type": "string"}, "total": {"type": "number"}},
    "required": ["vendor", "total"],
}


@pytest.fixture
def batch(machine):
    machine.write("schema.json", json.dumps(SCHEMA))
    return ["run", "Extract the invoice", "--each-in", "in", "--schema", "schema.json", "--json"]


def extract(request):
    vendor, total = re.search(r"From (.*), total (\S+)", request.prompt).groups()
    return {"vendor": vendor, "total": float(total)}


def test_forty_files_make_forty_requests_and_after_one_edit_one(hermes, server, batch):
    vendors = ["=HYPERLINK(1)", "+1", " @SUM(1)", "-cmd", "Café", *(f"Shop {n}" for n in range(5, 39))]
    for number, vendor in enumerate(vendors):
        hermes.write(f"in/{number:02}.txt", f"From {vendor}, total {number - 1}")
    hermes.write("in/39.pdf", documents.pdf([["From Paper, total 7"]]))
    server.script = extract
    batch += ["--out", "in/out.csv", "--cache"]
    result = hermes(*batch).json
    assert len(server.requests) == 40
    assert result["children"][39]["data"] == {"vendor": "Paper", "total": 7}
    (shared,) = {each.system + each.prompt.partition("Work on:")[0] for each in server.requests}
    assert "It must fit this JSON Schema" in shared
    with (hermes.work / "in" / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        header, *rows = csv.reader(table)
    assert header == ["path", "status", "vendor", "total"]
    assert rows[0] == ["in/00.txt", "ok", "'=HYPERLINK(1)", "-1.0"]
    assert [row[2] for row in rows[1:5]] == ["'+1", "' @SUM(1)", "'-cmd", "Café"]

    hermes.write("in/07.txt", "From Edited, total 1")
    again = hermes(*batch).json
    assert len(server.requests) == 41
    assert [child["path"] for child in again["children"] if not child["cached"]] == ["in/07.txt"]
    assert again["usage"]["input_tokens"] == 100

    status = {"name": "run_status", "arguments": {"run_id": "last", "detail": "brief"}}
    answer = hermes("mcp", stdin=json.dumps({"id": 1, "method": "tools/call", "params": status}) + "\n").json
    text = answer["result"]["content"][0]["text"]
    assert len(text) < 6000
    assert json.loads(text)["children"][7] == {
        "status": "ok",
        "path": "07.txt",
        "data": again["children"][7]["data"],
    }

    hermes.write("in/08.txt", "From Later, total 2")
    assert hermes("runs", "resume", "last", "--json").json["children"][8]["data"]["vendor"] == "Later"
    assert len(server.requests) == 42
    assert "Later" in (hermes.work / "in" / "out.csv").read_text()


def test_a_misfit_goes_back_once_then_to_the_stronger_role_and_only_pure_answers_are_cached(
    hermes, server, batch
):
    def script(request):
        name = re.search(r"From (\w+)", request.prompt)[1]
        if name == "Reader":
            return steps(call("read_file", path="schema.json"), extract(request))(request)
        fits = {"Second": "does not fit" in request.prompt, "Strong": request.model == "strong"}.get(name)
        return extract(request) if fits else {"vendor": name, "total": "many"}

    for name in ("Never", "Reader", "Second", "Strong"):
        hermes.write(f"in/{name}.txt", f"From {name}, total 3")
    hermes.settings(roles={"reasoning": ["strong"]})
    server.script = script
    batch += ["--escalate", "reasoning", "--cache", "--out", "out.jsonl"]
    children = hermes(*batch, code=3).json["children"]
    assert [child["status"] for child in children] == ["failed", "ok", "ok", "ok"]
    assert [len(child["attempts"]) for child in children] == [4, 1, 2, 3]
    assert "$.total: 'many' is not of type 'number'" in children[0]["error"]
    rows = list(map(json.loads, (hermes.work / "out.jsonl").read_text().splitlines()))
    assert rows[0] == {"path": "in/Never.txt", "status": "failed"}
    assert rows[3] == {"path": "in/Strong.txt", "status": "ok", "vendor": "Strong", "total": 3}
    again = hermes(*batch, code=3).json["children"]
    assert [child["cached"] for child in again] == [False, False, True, True]
    assert again[3]["model"] == "strong"
    hermes.configure(agent={"reasoning_effort": "high"})
    assert not any(child["cached"] for child in hermes(*batch, code=3).json["children"])


@pytest.mark.parametrize("budget", [["--max-tokens", 240], ["--max-cost", 0.003]], ids=["tokens", "cost"])
def test_a_spent_budget_stops_new_calls_and_the_run_resumes(hermes, server, batch, budget):
    for number in range(4):
        hermes.write(f"in/{number}.txt", f"From Shop, total {number}")
    server.script = extract
    if budget[0] == "--max-cost":
        assert "price of custom/big is unknown" in hermes(*batch, *budget, code=2).stderr
    hermes.settings(
        delegation={"max_concurrent_children": 1}, prices={"custom/big": {"input": 10, "output": 50}}
    )
    result = hermes(*batch, *budget, code=3).json
    assert len(server.requests) == 2
    assert result["usage"]["cost_usd"] == 0.004
    (gap,) = result["gaps"]
    assert gap.startswith("2 of 4 were not started: the budget of")
    assert hermes("runs", "resume", "last", "--json").json["status"] == "ok"
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "objekt"}, "invalid at $.type"),
        ({"properties": {"a": {"$ref": "http://schemas.example/a.json"}}}, "which is not in it"),
        ({"$ref": "#/$defs/absent"}, "which is not in it"),
        ({"$ref": "other.json"}, "which is not in it"),
        ({"$ref": "#"}, "without end"),
        ({"pattern": "("}, "invalid at $.pattern"),
        ({"vendor": "string"}, "no JSON Schema keyword"),
        ([], "holds no JSON Schema"),
    ],
)
def test_a_bad_schema_is_refused_before_anything_starts(cli, machine, batch, schema, message):
    machine.write("in/a.txt", "a")
    machine.write("schema.json", json.dumps(schema))
    assert message in cli(*batch, code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--each-in", "absent"], "no such folder"),
        (["--each-in", "empty"], "holds no files"),
        (["--check", ""], "--check is empty"),
        (["--out", "out.xlsx"], ".csv or .jsonl"),
        (["--out", "absent/out.csv"], "cannot be written"),
        (["--path", "data.csv", "--out", "data.csv"], "also an input"),
    ],
)
def test_a_bad_batch_names_its_cause(cli, machine, arguments, message):
    machine.write("empty/.hidden", "")
    machine.write("data.csv", "a")
    assert message in cli("run", "x", *arguments, code=2).stderr

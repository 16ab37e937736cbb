"""Many files, one schema: requests, the table, the cache and resumes."""

import csv
import json
import os
import re
import sys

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


def test_siblings_begin_alike_for_a_providers_cache_and_their_answers_go_into_ours(hermes, server, batch):
    for name in "AB":
        hermes.write(f"in/{name}.txt", f"From {name}, total 1")
    server.script = extract
    hermes(*batch, "--cache")
    (shared,) = {each.system + each.prompt.partition("Work on:")[0] for each in server.requests}
    assert "It must fit this JSON Schema" in shared
    assert hermes(*batch, "--cache").json["cached"]
    assert len(server.requests) == 2


@pytest.mark.scripted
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
    line = json.dumps({"id": 1, "method": "tools/call", "params": status}) + "\n"
    answer = hermes.run(*hermes.command, "mcp", stdin=line).json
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
    cli, machine, model, batch
):
    def script(request):
        name = re.search(r"From (\w+)", request.prompt)[1]
        if name == "Reader":
            return steps(call("read_file", path="schema.json"), extract(request))(request)
        fits = {"Second": "does not fit" in request.prompt, "Strong": request.model == "strong"}.get(name)
        return extract(request) if fits else {"vendor": name, "total": "many"}

    for name in ("Never", "Reader", "Second", "Strong"):
        machine.write(f"in/{name}.txt", f"From {name}, total 3")
    machine.settings(roles={"reasoning": ["strong"]})
    model.script = script
    batch += ["--escalate", "reasoning", "--cache", "--out", "out.jsonl"]
    children = cli(*batch, code=3).json["children"]
    assert [child["status"] for child in children] == ["failed", "ok", "ok", "ok"]
    assert [len(child["attempts"]) for child in children] == [4, 1, 2, 3]
    assert "$.total: 'many' is not of type 'number'" in children[0]["error"]
    rows = list(map(json.loads, (machine.work / "out.jsonl").read_text().splitlines()))
    assert rows[0] == {"path": "in/Never.txt", "status": "failed"}
    assert rows[3] == {"path": "in/Strong.txt", "status": "ok", "vendor": "Strong", "total": 3}
    again = cli(*batch, code=3).json["children"]
    assert [child["cached"] for child in again] == [False, False, True, True]
    assert again[3]["model"] == "strong"


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        ({"display": {"skin": "mono"}, "_config_version": 99, "command_allowlist": ["ls"]}, True),
        ({"model": {"api_key": "rotated"}}, True),
        ({"agent": {"reasoning_effort": "high"}}, False),
        ({"model": {"base_url": "http://127.0.0.1:1/v1"}}, False),
    ],
)
def test_only_a_setting_that_bears_on_answers_ends_a_cached_one(cli, machine, model, change, is_kept):
    cli("run", "Say it", "--cache")
    machine.configure(**change)
    assert cli("run", "Say it", "--cache", "--json").json["cached"] is is_kept


@pytest.mark.parametrize(
    ("runtime", "file", "text"),
    [
        ("codex", ".codex/config.toml", 'model_reasoning_effort = "%s"\n[tui]\ntheme = "%s"'),
        ("opencode", ".config/opencode/opencode.json", '{"instructions": ["%s"], "theme": "%s"}'),
    ],
)
def test_the_same_holds_for_the_other_runtimes_settings(cli, machine, model, runtime, file, text):
    def is_cached(*values):
        machine.write(machine.home / file, text % values)
        return cli("run", "Say it", "--cache", "--runtime", runtime, "--json").json["cached"]

    assert [is_cached("low", "a"), is_cached("low", "b"), is_cached("high", "b")] == [False, True, False]


@pytest.mark.parametrize("file", [".github/ci.yml", "node_modules/a/index.js"])
@pytest.mark.parametrize("tool", ["read_file", "search_files"])
def test_a_cached_answer_ends_with_a_hidden_file_that_it_rests_on(cli, machine, model, file, tool):
    def is_cached():
        return cli("run", "Say which Python the CI uses", "--path", "project", "--cache", "--json").json[
            "cached"
        ]

    model.script = steps(call(tool, path=f"project/{file}" if tool == "read_file" else "project"), "3.11")
    machine.write(f"project/{file}", "python: 3.11")
    assert [is_cached(), is_cached()] == [False, True]
    machine.write(f"project/{file}", "python: 3.13")
    assert not is_cached()


@pytest.mark.parametrize("first", [{"vendor": "Old", "total": 1}, {"vendor": "Unfit"}])
def test_a_corrected_row_is_the_cached_one(cli, machine, model, batch, first):
    machine.write("in/a.txt", "a")
    model.script = lambda request: {"vendor": "New", "total": 2} if "It is New" in request.prompt else first
    cli(*batch, "--cache", code=None)
    cli("runs", "reply", "last", "It is New")
    again = cli(*batch, "--cache", "--json").json
    assert (again["cached"], again["data"]["vendor"]) == (True, "New")


def test_a_reply_ends_a_cached_answer_in_prose(cli, model):
    cli("run", "Say it", "--cache")
    cli("runs", "reply", "last", "That is wrong")
    assert not cli("run", "Say it", "--cache", "--json").json["cached"]


@pytest.mark.parametrize("count", [1, 2])
def test_a_resume_takes_the_files_that_have_come_since(cli, machine, model, batch, count):
    for number in range(count):
        machine.write(f"in/m{number}.txt", f"From Old, total {number}")
    model.script = extract
    cli(*batch, "--out", "in/out.csv")
    machine.write("in/a.txt", "From New, total 9")
    for _ in range(2):
        children = cli("runs", "resume", "last", "--json").json["children"]
        assert [each["data"]["vendor"] for each in children] == [*["Old"] * count, "New"]
    (machine.work / "in" / "out.csv").unlink()
    cli("runs", "resume", "last")
    assert len(model.requests) == count + 1
    assert (machine.work / "in" / "out.csv").read_text().splitlines()[-1] == "in/a.txt,ok,New,9.0"


def test_a_resume_of_a_finished_batch_names_the_new_files_that_it_leaves_out(
    cli, machine, model, monkeypatch
):
    machine.write("in/a.txt", "a")
    cli("run", "Sum it up", "--each-in", "in")
    machine.write("in/b.txt", "b")
    monkeypatch.setattr("polyroute.delegate.batches.MAX_SUBTASKS", 1)
    for _ in range(2):
        (warning,) = cli("runs", "resume", "last", "--json").json["warnings"]
        assert warning == "left out, as new files, and past the limit of 1 subtasks: in/b.txt"
    assert len(model.requests) == 1


def test_a_file_whose_name_begins_with_a_tilde_is_in_nobodys_home(cli, machine, model):
    machine.write("~draft.txt", "THE DRAFT")
    cli("run", "Sum it up", "--each-in", ".")
    cli("runs", "resume", "last")
    (request,) = model.requests
    assert "THE DRAFT" in request.prompt


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8_is_no_new_file(cli, machine, model):
    machine.write(os.fsdecode(b"in/caf\xe9.txt"), "a")
    cli("run", "Sum it up", "--each-in", "in")
    cli("runs", "resume", "last")
    assert len(model.requests) == 1


@pytest.mark.scripted
def test_what_its_children_made_is_no_new_file_for_a_resume(hermes, server):
    hermes.write("in/a.txt", "a")
    server.script = steps(call("write_file", path="in/a.summary", content="short"), "Done.")
    hermes("run", "Write a summary beside it", "--each-in", "in")
    assert hermes("runs", "resume", "last", "--json").json["path"] == "in/a.txt"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--each-in", "absent"], "no such folder"),
        (["--each-in", "empty"], "holds no files"),
        (["--check", ""], "--check is empty"),
        (["--out", "out.ods"], ".xlsx, .csv or .jsonl"),
        (["--out", "absent/out.csv"], "cannot be written"),
        (["--path", "data.csv", "--out", "data.csv"], "also an input"),
    ],
)
def test_a_bad_batch_names_its_cause(cli, machine, arguments, message):
    machine.write("empty/.hidden", "")
    machine.write("data.csv", "a")
    assert message in cli("run", "x", *arguments, code=2).stderr

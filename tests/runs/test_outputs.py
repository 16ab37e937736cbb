"""An output replaces only what polyroute wrote, and holds nothing private."""

import os
import shutil

import pytest
from support import briefs
from support.machine import RELEASES

from polyroute.brain.export import FORMATS, export
from polyroute.errors import PolyrouteError
from polyroute.sources.readers import as_page

PRICE = "The price is $48 million."


@pytest.fixture
def exported(desk, machine):
    source = desk.source(f"{PRICE} We will then dismiss the Leeds team.", "plan.md")
    table = desk.source("Ann,Leeds,91000\nBob,York,52000\n", "pay.csv")
    claims = [briefs.claim(PRICE, source), briefs.claim("Bob earns 52000.", table, "Bob | York | 52000")]
    plan = [{"id": "t1", "goal": "Find t1"}, {"id": "t2", "goal": "Find t2: can we hide the layoffs?"}]
    desk.script = briefs.crew({"t1": claims, "t2": []}, plan={"tasks": plan}, verification=briefs.careful)
    assert len(desk.start("Can we hide the layoffs?").statements) == 2
    return lambda name, **options: export(desk.run, machine.work / name, **options)


@pytest.mark.parametrize("extension", FORMATS)
def test_an_export_replaces_only_an_unedited_export(exported, machine, extension):
    path = machine.work / f"brief{extension}"
    exported(path)
    exported(path)
    kept = shutil.copy(path, path.with_stem("kept"))
    path.write_bytes(edited := path.read_bytes() + b"My edit.")
    for each in (path, kept):
        with pytest.raises(PolyrouteError) as refusal:
            exported(each)
        assert "--force" in refusal.value.hint
    assert path.read_bytes() == edited
    exported(path, force=True)
    assert b"My edit." not in path.read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="it makes a symlink")
def test_a_source_is_never_replaced_under_any_of_its_names(exported, desk, machine):
    source = desk.folder / "deal room" / "plan.md"
    (machine.work / "link.md").symlink_to(source)
    for path in (source, "link.md"):
        with pytest.raises(PolyrouteError, match="also an input"):
            exported(path, force=True)
    assert "Leeds" in source.read_text()


@pytest.mark.parametrize("extension", FORMATS)
def test_an_export_has_neither_the_question_nor_what_was_not_quoted(exported, machine, desk, extension):
    exported(path := machine.work / f"brief{extension}")
    text = as_page(path.read_bytes(), "", path.name).text if extension == ".docx" else path.read_text()
    assert ("Leeds" in text, "layoffs" in text, "$48 million" in text) == (False, False, extension != ".bib")
    assert "Leeds" in (desk.run.folder / "report.html").read_text()


def test_a_table_never_replaces_an_input_and_another_file_only_by_force(cli, machine):
    machine.write("orders/a.txt", "a")
    for name in ("orders/all.csv", "all.csv"):
        machine.write(name, "mine")
    before = machine.snapshot(machine.work)
    batch = ["run", "Extract", "--each-in", "orders", "--out"]
    assert "also an input" in cli(*batch, "orders/all.csv", "--force", code=2).stderr
    assert "--force" in cli(*batch, "all.csv", code=2).stderr
    assert machine.snapshot(machine.work) == before


@pytest.mark.scripted
def test_a_table_that_is_edited_while_the_run_works_stays(hermes, server):
    hermes.write("orders/a.txt", "a")
    table = hermes.write("all.csv", "mine")
    batch = ["run", "Extract", "--each-in", "orders", "--out", "all.csv", "--json"]
    hermes(*batch, "--force")
    server.script = lambda request: table.write_text("my edit") and "Done"
    gap = hermes(*batch, code=3).json["gaps"][0]
    assert table.read_text() == "my edit"
    assert "Done" in (hermes.work / gap.partition("the table is in ")[2]).read_text()


def test_a_report_replaces_only_an_unedited_report(cli, machine):
    machine.write("data.txt", "In all it has 3 shops.")
    machine.write("memo.md", "It has [3 shops](data.txt).")
    verify = ["verify", "memo.md", "--no-model", "--report", "checked.html"]
    cli(*verify)
    cli(*verify)
    machine.write("checked.html", "mine")
    assert "--force" in cli(*verify, code=2).stderr
    cli(*verify, "--force")


def test_the_exports_of_an_earlier_release_are_known_without_a_note(cli, machine):
    folder = machine.released_run(RELEASES[-1], "brain-whole")
    machine.write("memo.md", "It sold 12,000 bikes in 2025.")
    machine.write("old/brief.md", (folder / "synthesis.md").read_text())
    assert "nothing to check" in cli("verify", "memo.md", "--no-model", "--source", "old", code=2).stderr

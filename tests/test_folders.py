"""Which files of a folder `run`, `brain`, `verify` and `read` take, and what they say of the rest."""

import os

import pytest
from support import briefs

LINKED = "left out, as linked folders, which are read only if you name them: "
pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")


@pytest.fixture
def inbox(machine):
    machine.write("inbox/bill.txt", "The bill is $40.")
    for name in ("Thumbs.db", "Desktop.ini", "~$b.docx", ".~lock.b.xlsx#", "__MACOSX/bill.txt"):
        machine.write(f"inbox/{name}", b"\x00\x01")
    machine.write("march/other.txt", "The other bill is $50.")
    folder = machine.work / "inbox"
    (folder / "march").symlink_to("../march")
    (folder / "again").symlink_to(".")
    (folder / "gone.txt").symlink_to("nowhere.txt")
    (folder / "keys.txt").symlink_to(machine.write(machine.home / ".aws" / "credentials", "key = 1"))
    os.mkfifo(folder / "pipe")
    return folder


def names_the_rest(warnings, *more):
    named = sorted(each.rpartition("/")[2] for each in warnings if each.startswith("left out"))
    return named == sorted(["march", "gone.txt", "keys.txt", "pipe", *more])


def test_a_batch(cli, model, inbox):
    (inbox / "linked.txt").symlink_to("../march/other.txt")
    result = cli("run", "Sum it up", "--each-in", "inbox", "--json").json
    assert [each["path"] for each in result["children"]] == ["inbox/bill.txt", "inbox/linked.txt"]
    assert f"{LINKED}inbox/march" in result["warnings"]
    assert names_the_rest(result["warnings"])
    assert names_the_rest(
        cli("route", "Sum it up", "--each-in", "inbox", "--json").json["decision"]["warnings"]
    )
    assert (
        cli("run", "Sum it up", "--each-in", "inbox/march", "--json").json["path"] == "inbox/march/other.txt"
    )


def test_a_check_and_a_search(cli, machine, inbox):
    machine.write("inbox/scan.jpg", b"\xff\xd8")
    machine.write("memo.md", "Our bill is $40.")
    checked = cli("verify", "memo.md", "--source", "inbox", "--no-model", "--json").json
    assert names_the_rest(checked["warnings"], "scan.jpg")
    assert names_the_rest(cli("read", "inbox", "--query", "bill", "--json").json["warnings"], "scan.jpg")


def test_a_brief(desk, inbox):
    desk.script = briefs.crew(
        {"t1": [briefs.claim("The bill is $40.", str(inbox / "bill.txt"))]}, verification=briefs.careful
    )
    result = desk.start(sources=(str(inbox),))
    assert (result.status, len(result.coverage)) == ("ok", 1)
    assert names_the_rest(result.warnings)


def test_a_folder_of_nothing_else_is_refused_with_the_cause(cli, machine, inbox):
    (inbox / "bill.txt").unlink()
    machine.write("memo.md", "Our bill is $40.")
    assert LINKED in cli("run", "Sum it up", "--each-in", "inbox", code=2).stderr
    assert LINKED in cli("verify", "memo.md", "--source", "inbox", "--no-model", code=2).stderr


@pytest.mark.parametrize("place", ["Library/Keychains", "AppData/Roaming", "dotfiles/aws"])
def test_no_link_leads_into_what_file_tools_are_kept_from(cli, machine, place):
    secret = machine.write(machine.home / place / "login.txt", "The bill's password is hunter2.")
    (machine.home / ".aws").symlink_to("dotfiles/aws")
    (machine.home / ".loop").symlink_to(".loop")
    machine.write("inbox/bill.txt", "The bill is $40.")
    (link := machine.work / "inbox/keys.txt").symlink_to(secret)
    found = cli("read", "inbox", "--query", "bill", "--json")
    assert "hunter2" not in found.stdout
    assert found.json["warnings"] == [f"left out, as links to your home's hidden files: {link}"]


def test_a_named_folder_within_a_private_one_keeps_its_links(cli, machine):
    bill = machine.write(machine.home / "Library/Drive/bill.txt", "The bill is $40.")
    (inbox := bill.with_name("inbox")).mkdir()
    (inbox / "linked.txt").symlink_to(bill)
    assert "$40" in cli("read", inbox, "--query", "bill", "--json").stdout


def test_a_name_that_begins_with_a_tilde_is_a_file_like_any_other(cli, machine, model):
    machine.write("~draft.txt", "The bill is $40.")
    machine.write("memo.md", "We got a bill of $40.")
    assert "$40" in cli("read", "~draft.txt").stdout
    cli("verify", "memo.md", "--source", "~draft.txt", "--no-model", "--report", "~checked.html")
    cli("run", "Sum it up", "--path", "~draft.txt", "--out", "~sums.csv")
    assert {path.name for path in machine.work.glob("~*")} == {"~draft.txt", "~checked.html", "~sums.csv"}
    model.script = briefs.crew({"t1": [briefs.claim("The bill is $40.", "~draft.txt")]})
    cli("brain", "The bill?", "--source", "~draft.txt")
    cli("runs", "export", "last", "~brief.md")

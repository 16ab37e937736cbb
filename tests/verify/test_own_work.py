"""A document is not its own source."""

import docx
import pytest
from support import briefs

from polyroute.brain.export import export

WRONG = "Revenue was $48 million in 2025."
MORE = (
    "The board met in the spring and asked for a full review of the ferry, the quay and the shops. It wants "
    "that review before it decides whether to build, and has not said who will write it."
)


@pytest.fixture
def verify(cli, machine):
    machine.write("data/figures.txt", "Revenue was $52 million in 2025. The harbour has 3 quays.")

    def run(memo, *options, code):
        machine.write("memo.md", memo)
        return cli("verify", "memo.md", "--no-model", "--json", *options, code=code).json

    return run


@pytest.mark.parametrize("extension", [".md", ".docx", ".html"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_an_export_vouches_for_nothing(verify, desk, machine, extension, is_edited):
    desk.brief(WRONG, "The harbour has 3 quays.", verification=briefs.careful)
    export(desk.run, path := machine.work / f"data/brief{extension}")
    if is_edited and extension == ".docx":
        (document := docx.Document(path)).add_paragraph("My note.")
        document.save(path)
    elif is_edited:
        path.write_text(path.read_text().replace("quays", "piers"))
    else:
        verify(f"Revenue was [$48 million](data/{path.name}) in 2025.", code=3)
        verify(WRONG, "--source", path, "--source", "data/figures.txt", code=1)
    result = verify(WRONG, "--source", "data", code=1)
    assert f"brief{extension}" in result["warnings"][0]


def test_a_copy_vouches_for_nothing_and_an_earlier_draft_is_a_gap(verify, machine):
    memo = f"# Memo\n\n{WRONG} {MORE}\n"
    machine.write("data/copy.md", memo.replace("\n", "\r\n"))
    (document := docx.Document()).add_heading("Memo")
    document.add_paragraph(f"{WRONG} {MORE}")
    document.save(machine.work / "data/memo.docx")
    assert verify(memo, "--source", "data", code=1)["warnings"][0].endswith("copy.md, memo.docx")
    assert verify(memo, "--source", "data/memo.docx", code=3)["counts"]["checked"] == 0
    machine.write("data/draft.txt", f"{WRONG} {MORE.replace('spring', 'autumn')}")
    assert "may be a draft" in verify(f"{memo} Nothing else is new.", "--source", "data", code=3)["gaps"][0]


def test_a_source_counts_however_closely_the_document_follows_it(verify, machine):
    machine.write("full/a.txt", true := f"{WRONG.replace('48', '52')} {MORE}")
    assert verify(f"{WRONG} {MORE}", "--source", "full", code=1)["counts"]["faults"] == 1
    verify(f"{true} That is all.", "--source", "full/a.txt", code=0)


def test_an_edited_export_in_another_language_is_known_in_a_folder(verify, machine):
    machine.write("data/b.md", f"{WRONG}\n\n## Quellen\n\n1. notes.txt, abgerufen 2026-01-31\n")
    verify(WRONG, "--source", "data", code=1)
    verify(WRONG, "--source", "data/b.md", code=0)


@pytest.mark.parametrize("link", ["memo.md", "./memo.md#top", "data/../memo.md", "copy.md"])
def test_a_link_to_itself_is_no_citation(verify, machine, link):
    memo = f"It has [3 quays](data/figures.txt).\n\nRevenue was [$48 million]({link}) in 2025."
    machine.write("copy.md", memo.replace("\n", "\r\n"))
    assert "cites only itself" in verify(memo, code=3)["claims"][1]["reason"]
    assert verify(memo, "--source", "data", code=1)["counts"]["faults"] == 1


def test_a_page_that_links_to_itself_is_not_checked(cli, machine, server):
    machine.settings(sources={"allow_private_hosts": True})
    url = server.page("/memo", "<p>Revenue was <a href='/memo?utm_source=x'>$48 million</a> in 2025.</p>")
    assert cli("verify", url, "--no-model", "--json", code=3).json["counts"]["could_not_check"] == 1


@pytest.mark.parametrize("mark", ["[1](data/figures.txt) [computed: t2]", "[computed: t2]"])
def test_a_figure_that_is_called_computed_is_not_checked(verify, mark):
    result = verify(f"It has [3 quays](data/figures.txt).\n\n{WRONG[:-1]} {mark}.", code=3)
    assert result["counts"]["could_not_check"] == 1

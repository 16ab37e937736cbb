"""What is sent to others."""

import errno
import os
import zipfile

import docx
import lxml.etree
import pytest
from support import analyst, briefs, documents
from support.machine import RELEASES
from support.server import Reply

from polyroute.brain.export import FORMATS, export
from polyroute.errors import PolyrouteError


def contents(path):
    if path.suffix != ".docx":
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as archive:
        return "".join(
            archive.read(name).decode() for name in archive.namelist() if name.endswith((".xml", ".rels"))
        )


def test_word_gets_real_headings_lists_tables_and_links(desk, server, tmp_path):
    desk.analyse(analyst.VANS, server)
    document = docx.Document(export(desk.run, tmp_path / "Brief.DOCX").path)
    styles = {each.text: each.style.name for each in document.paragraphs}
    assert styles["Voltra for the coast, Norden for the rest"] == "Title"
    assert styles["How the vans compare"] == styles["Sources"] == "Heading 1"
    assert styles["The extra range would go unused on those routes.†"] == "List Bullet 2"
    assert [cell.text.strip() for cell in document.tables[0].rows[1].cells] == [
        "Price per van",
        "$48,000",
        "$42,500",
    ]
    notes = lxml.etree.fromstring(zipfile.ZipFile(tmp_path / "Brief.DOCX").read("word/footnotes.xml"))
    texts = ["".join(each.itertext()).strip() for each in notes[2:]]
    assert {"voltra-offer.pdf, p. 1", "= 48,000 - 42,500"} <= set(texts)
    assert len(set(texts)) == len(texts) == len(document.element.xpath("//w:footnoteReference"))
    numbered = [
        each._p.pPr.numPr.numId.val for each in document.paragraphs if each.style.name == "List Number"
    ]
    assert numbered == [numbered[0]] * 2 + [numbered[0] + 1] * 4
    assert [link.address for each in document.paragraphs for link in each.hyperlinks if link.address] == [
        f"{server.url}/winter-test"
    ]
    lead_in = next(each for each in document.paragraphs if each.text.startswith("Two differences"))
    assert all(run.italic for run in lead_in.runs if run.text not in ("", "†"))


@pytest.mark.parametrize(
    ("text", "count"), [("המפעל העסיק 420 עובדים בשנת 2024.", 1), ("It had 420 staff.", 0)]
)
def test_word_is_told_which_text_runs_from_the_right(desk, tmp_path, text, count):
    desk.brief(text)
    (paragraph,) = (
        p for p in docx.Document(export(desk.run, tmp_path / "a.docx").path).paragraphs if "420" in p.text
    )
    assert len(paragraph._p.xpath("w:pPr/w:bidi")) == count
    assert bool(paragraph.runs[0].font.rtl) == bool(count)


def test_word_gives_a_column_of_sentences_more_room_than_one_of_ticks(desk, tmp_path):
    fact = "Packages in the archive must not use a series of patches that is specific to a vendor."
    desk.brief(fact, synthesis=f"| Done | Change |\n|-|-|\n| no | {fact} [t1.1] |")
    ticks, sentences = docx.Document(export(desk.run, tmp_path / "a.docx").path).tables[0].columns
    assert sentences.width > 3 * ticks.width


def test_many_pages_are_cited_as_ranges(desk):
    facts = [f"Depot {name} is open." for name in ("Ash", "Birch", "Cedar", "Elm", "Fir")]
    url = desk.source(documents.pdf(*([each] for each in facts)), "a.pdf")
    claims = [briefs.claim(each, url) for each in facts]
    desk.script = briefs.crew({"t1": claims}, synthesis="They are open [t1.5, t1.1, t1.2, t1.3].")
    assert "They are open [1, pp. 1–3, 5]." in desk.start().text


def test_word_opens_outside_compatibility_mode_and_without_a_stock_preview(desk, tmp_path):
    desk.brief("It sold 5 bikes.")
    export(desk.run, path := tmp_path / "brief.docx")
    assert docx.Document(path).settings.element.xpath("//*[@w:name='compatibilityMode']/@w:val") == ["15"]
    assert "thumbnail" not in contents(path)
    assert "<w:zoom" not in contents(path)


def test_no_export_shows_a_folder_or_what_was_rejected(desk, server, tmp_path):
    desk.source(b"\0\1\2", "sub folder/broken.xlsx")
    draft = analyst.VANS.with_planted(
        "A recall hit 7,431 vans [t1.1].", f"See {desk.folder}/deal room/routes.xlsx."
    )
    desk.analyse(analyst.VANS, server, synthesis=draft)
    assert "7,431" in contents(desk.run.folder / "report.html")
    assert "deal room" not in contents(desk.run.folder / "report.html")
    for extension in FORMATS:
        export(desk.run, path := tmp_path / f"brief{extension}")
        text = contents(path)
        assert "voltra-offer.pdf" in text
        assert ("Not read, or only in part: broken.xlsx" in text) == (extension != ".bib")
        assert [each for each in ("7,431", "deal room", "sub folder", tmp_path.name) if each in text] == []


def test_a_title_stays_text_in_every_format(desk, server, tmp_path):
    url = server.page(
        "/a", "<title>R&amp;D: 50% {up \\input{x} &lt;b&gt; [x](y) \uffff</title><p>It sold 5 bikes.</p>"
    )
    desk.script = briefs.crew({"t1": [briefs.claim("It sold 5 bikes.", url)]})
    desk.start(sources=(url,))
    for extension in FORMATS:
        export(desk.run, tmp_path / f"brief{extension}")
    bibtex = contents(tmp_path / "brief.bib")
    assert r"R\&D: 50\% \textbraceleft{}up \textbackslash{}input" in bibtex
    assert bibtex.count("{") == bibtex.count("}")
    assert f"url = {{{url}}}" in bibtex
    assert r"\<b> \[x\]\(y)" in contents(tmp_path / "brief.md")
    assert "<b> [x]" not in contents(tmp_path / "brief.html")
    assert "<b> [x](y)" in docx.Document(tmp_path / "brief.docx").paragraphs[-1].text


def test_an_export_that_fails_leaves_no_half_file(desk, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    desk.brief("It sold 5 bikes.")
    (folder := tmp_path / "out").mkdir()
    (folder / "brief.md").write_text("the earlier one")
    monkeypatch.setattr(os, "fsync", full)
    for name in ("brief.md", "new.docx"):
        with pytest.raises(PolyrouteError, match="No space left"):
            export(desk.run, folder / name, force=True)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"brief.md": "the earlier one"}


def test_a_run_without_a_brief_or_with_damaged_findings_says_so(desk, tmp_path):
    desk.brief("It sold 5 bikes.", plan=Reply(status=500))
    with pytest.raises(PolyrouteError, match="has no brief: no usable plan"):
        export(desk.run, tmp_path / "brief.md")
    desk.brief("It sold 5 bikes.")
    assert not desk.request.is_outdated(desk.run.folder)
    (desk.run.folder / "findings.json").write_text('{"objective": "How')
    assert desk.request.is_outdated(desk.run.folder)
    with pytest.raises(PolyrouteError, match="missing or damaged"):
        export(desk.run, tmp_path / "brief.md")


def test_an_unknown_run_or_format_names_the_choices(cli, machine):
    run, other = (machine.released_run(RELEASES[0], name).name for name in ("brain-whole", "run-whole"))
    assert ".docx, .html, .md, .bib" in cli("runs", "export", run, "brief.pdf", code=2).stderr
    assert run in cli("runs", "export", "nope", "brief.md", code=2).stderr
    assert "has no brief" in cli("runs", "export", other, "brief.md", code=2).stderr
    (machine.work / "folder.md").mkdir()
    assert "cannot be written" in cli("runs", "export", run, "folder.md", code=2).stderr
    assert [path.name for path in machine.work.iterdir()] == ["folder.md"]
    assert cli("runs", "export", run, "a b.html", "--json").json["path"] == str(machine.work / "a b.html")

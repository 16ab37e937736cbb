"""`read`: outlines, sections, pages and searches."""

import pytest
from support import documents

from polyroute.sources import views
from polyroute.sources.index import Index
from polyroute.sources.readers import as_page
from polyroute.sources.readers.blocks import Content, Paragraph
from polyroute.sources.readers.plain import page_of

FILLER = "The parties note this clause with care and file it away"
LICENCE = """\
Van Licence
===========

Contents

1. Definitions
2. Grants
3. Termination

1. Definitions
--------------

1.1. "Van" means a vehicle of the fleet.

1.2. "Depot" means a place where vans are kept.

2. Grants. The licensee may:

1. drive a van;
2. park a van;
3. wash a van.

3. Termination
--------------

3.1. The licence ends if the licensee does not mend a breach within 30 days.

3.2. A second breach ends it after 60 days.

END OF TERMS

Sign below.
"""


def chapter(number):
    return [
        (16, f"{number} Chapter {'ABCDEFGHIJKL'[number - 1]}x"),
        "",
        *[f"{FILLER}."] * 12,
        (13, f"{number}.1 Rules for topic{'abcdefghijkl'[number - 1]}"),
        "",
        f"Crews load {number * 111} crates at dawn.",
        "",
        f"1. First they count the {'abcdefghijkl'[number - 1]} crew's.",
        f"2. Then the {'abcdefghijkl'[number - 1]} crew seals them.",
    ]


@pytest.fixture
def manual(machine):
    contents = [f"{n}.1 Rules for topic{'abcdefghijkl'[n - 1]} . . . . . . {n + 1}" for n in range(1, 13)]
    return machine.write("manual.pdf", documents.pdf(contents, *map(chapter, range(1, 13))))


def titles(page):
    return [(each.level, each.title) for each in page.sections]


def test_numbered_clauses_make_an_outline_without_contents_or_lists():
    assert titles(as_page(LICENCE.encode(), name="LICENSE")) == [
        (1, "Van Licence"),
        (2, "1 Definitions"),
        (3, "1.1"),
        (3, "1.2"),
        (2, "2 Grants"),
        (2, "3 Termination"),
        (3, "3.1"),
        (3, "3.2"),
        (1, "END OF TERMS"),
    ]


def test_a_citation_names_its_section_before_its_line():
    page = as_page(LICENCE.encode(), name="LICENSE")
    assert page.cited_place(page.text.index("A second")) == "§3.2 Termination, line 28"
    assert page.cited_place(page.text.index("Sign below")) == "END OF TERMS, line 32"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", b"# Plan\nAim.\n## Costs\n1. Rent\n2. Fuel\n3. Tax\n### Vans\nTwo.\n## Risks\nFew."),
        (
            "a.html",
            b"<h1>Plan</h1>Aim.<h2>Costs</h2><ol><li>Rent<li>Fuel<li>Tax</ol><h3>Vans</h3>Two.<h2>Risks</h2>Few.",
        ),
        (
            "a.docx",
            documents.word(
                "# Plan", "## Costs", "1. Rent", "1. Fuel", "1. Tax", "### Vans", "Two.", "## Risks", "Few."
            ),
        ),
    ],
)
def test_headings_make_an_outline_and_a_section_has_those_under_it(cli, machine, name, data):
    machine.write(name, data)
    outline = cli("read", name, "--outline", "--json").json["outline"]
    assert [each["title"] for each in outline] == ["Plan", "Costs", "Vans", "Risks"]
    text = cli("read", name, "--section", "costs", "--json").json["text"]
    assert ("Rent" in text, "Two." in text, "Few." in text) == (True, True, False)


def test_bookmarks_name_the_sections_and_a_chapter_gets_its_number():
    lines = [
        ("TEN", 7, 2),
        ("FILES", 7, 2),
        ("Files are kept.", 7, 0),
        ("10.1 Logs", 7, 0),
        ("Rotate them.", 8, 0),
    ]
    blocks = [Paragraph(text, f"p. {page}", level) for text, page, level in lines]
    page = page_of(
        Content(blocks, bookmarks=[(1, "Files", 7), (2, "Logs", 7), (1, "Unmarked", 8), (1, "Gone", 99)])
    )
    assert titles(page) == [(1, "10 Files"), (2, "10.1 Logs"), (1, "Unmarked")]


def test_any_section_of_a_pdf_is_read_by_its_number(cli, manual):
    outline = cli("read", manual, "--outline", "--json").json["outline"]
    assert outline[3] == {"title": "2.1 Rules for topicb", "place": "p. 3", "level": 2}
    assert len(outline) == 24
    for wanted in ("10.1", "§ 10.1", "Section 10.1", "10.1 Rules for topicj", "topicj"):
        found = cli("read", manual, "--section", wanted, "--json").json
        assert found["text"].startswith("10.1 Rules for topicj\nCrews load 1110 crates")
        assert found["text"].endswith("seals them.")
        assert found["places"] == [{"offset": 0, "name": "p. 11"}]
    text = cli("read", manual, "--section", "1").stdout
    assert ("111 crates" in text, "1110" in text) == (True, False)


def test_word_s_own_numbers_make_clauses_and_an_appendix_has_its_letter(cli, machine):
    clauses = ["1. Term", "A year.", "1. Fees", "Ten pounds.", "1. Notice", "A month."]
    machine.write(
        "a.docx", documents.word("# Lease", "## Terms", *clauses, "## Appendix A Keys", "Two keys.")
    )
    assert cli("read", "a.docx", "--section=2", "--json").json["text"] == "Fees\nTen pounds."
    assert cli("read", "a.docx", "--section=Appendix A", "--json").json["text"].endswith("Two keys.")


def test_a_search_that_finds_nothing_says_so(cli, manual):
    assert "none of these words" in cli("read", manual, "--query=zebra").stderr


def test_a_quoted_heading_is_not_placed_in_the_contents(manual):
    index = Index(as_page(manual.read_bytes()))
    assert index.locator(index.find("3.1 Rules for topicc")) == "p. 4"


def test_pages(cli, manual):
    found = cli("read", manual, "--pages", "3-4, 13", "--json").json
    assert [each["name"] for each in found["places"]] == ["p. 3", "p. 4", "p. 13"]
    assert found["text"].count("crates") == 3


def test_a_search_for_a_heading_brings_its_body_and_says_what_is_missing(cli, manual):
    text = cli("read", manual, "--query", "rules for topick").stdout
    assert "[p. 12]" in text
    assert "1221 crates at dawn.\n1. First they count the k crew's.\n2. Then the k crew seals them." in text
    assert "characters are not shown; read on with --section" in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--section", "99.9"], "has no section “99.9”"),
        (["--pages", "500"], "Its pages run from 1 to 13"),
        (["--pages", "x"], "names no pages"),
        (["--sql", "SELECT 1"], "has no table"),
        (["--outline", "--pages", "1"], "cannot be given together"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(cli, manual, arguments, said):
    assert said in cli("read", manual, *arguments, code=2).stderr


def test_a_folder_is_searched_as_one(cli, machine):
    for number in range(300):
        machine.write(
            f"depots/{number // 100}/d{number}.txt", f"Depot Town{'x' * (number == 217)} has {number} vans."
        )
    machine.write("depots/old.doc", b"\xd0\xcf\x11\xe0" + bytes(600))
    found = cli("read", "depots", "--query", "Townx vans")
    assert found.stdout.startswith("[2/d217.txt, line 1]\nDepot Townx has 217 vans.\n")
    assert "more files with such words" in found.stdout
    assert "old.doc was not read" in found.stderr
    assert cli("read", "depots", "--outline").stdout.count(" characters") == 300
    assert "none of its 300 files" in cli("read", "depots", "--query", "zebra").stderr
    assert "Add --query" in cli("read", "depots", code=2).stderr


@pytest.mark.parametrize("size", [300, 1000, 5000])
def test_parts_leave_nothing_out_and_repeat_a_table_s_header(size):
    text = (
        "Depot,Vans\n" + "".join(f"Town {n},{n}\n" for n in range(200)) + "\n\n" + "word " * 500 + "x" * 900
    )
    page = as_page(text.encode(), name="a.csv")
    parts = views.in_parts(page, views.whole(page), size)
    assert views.merged(span for part in parts for span in part) == [(0, len(page.text))]
    assert all(views.size(part) <= size + 20 for part in parts)
    assert all(
        each.startswith("Depot | Vans") for part in parts if "Town" in (each := views.cut_to(page, part)[0])
    )

"""PDFs: words, sentences across pages, marks and tables."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.documents import pdf

from polyroute.sources.readers import as_page

PAGES = (
    ["After the dredging was finished in the spring, the northern quay"],
    ["handled 310 ships. The inspectors concluded that the old sea wall is not"],
    ["safe for heavy vehicles in winter."],
)
WHOLE = " ".join(lines[0] for lines in PAGES)
HEAD = "Harbour Trust Annual Review"


@pytest.mark.parametrize(
    "data",
    [
        pdf(*PAGES, head=HEAD, foot="Page {page} of 3"),
        pdf(*([HEAD, *lines, f"Page {n} of 3"] for n, lines in enumerate(PAGES, start=1))),
    ],
    ids=["in the margins", "next to the text"],
)
def test_a_sentence_runs_over_running_heads_and_page_numbers(data):
    page = as_page(data)
    assert page.text == f"{HEAD}\n{WHOLE}"
    assert page.furniture == ((0, len(HEAD)),)
    assert [page.place_at(page.text.index(word)) for word in ("quay", "handled", "safe")] == [
        "p. 1",
        "p. 2",
        "p. 3",
    ]


def test_headings_and_rows_that_differ_only_in_a_number_are_kept():
    pages = [
        [f"Results for {2020 + n}", "(in millions)", ["", "Plan", "Actual"], ["Vans", 7, n]] for n in range(4)
    ]
    text = as_page(pdf(*pages)).text
    assert text.count("Results for") == 4
    assert text.count("(in millions)\n | Plan | Actual\nVans | 7 | ") == 4


def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_to_the_word():
    lines = ["The well-known inspec-", "tors came in mid-", "2024 to see the well-", "known wall."]
    assert (
        as_page(pdf(lines)).text == "The well-known inspectors came in mid-2024 to see the well-known wall."
    )


def test_raised_marks_do_not_join_the_figures_before_them():
    data = pdf(["It covered 140^{62} clinics^{3, 4} in 2019^{1}, at 4 x 10^{-5}."])
    assert as_page(data).text == "It covered 140 clinics in 2019, at 4 x 10⁻⁵."


def test_a_footnote_does_not_interrupt_a_sentence():
    data = pdf(
        ["The inspectors^{1} concluded that the old sea wall is not", "", (7, "1 They came in May.")],
        PAGES[2],
    )
    page = as_page(data)
    assert page.text.split("\n") == [
        "The inspectors concluded that the old sea wall is not safe for heavy vehicles in winter.",
        "They came in May.",
    ]
    assert page.place_at(page.text.index("They")) == "p. 1"


def test_a_table_keeps_its_empty_cells():
    page = as_page(
        pdf(["Vans by depot", ["Depot", 2022, 2023], ["York", "", 120], ["Hull", 14, 6], "It grew."])
    )
    assert page.text == "Vans by depot\nDepot | 2022 | 2023\nYork |  | 120\nHull | 14 | 6\nIt grew."
    assert len(page.tables) == 1


def test_several_threads_may_read_at_once():
    files = [pdf(*[[f"File {n} says {page} things."] for page in range(20)]) for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(as_page, files)) == list(map(as_page, files))


def test_short_lines_of_a_list_without_bullets_stay_apart():
    lines = [PAGES[1][0], PAGES[2][0], "", "First point about the ferry", "Second point about the quay"]
    assert as_page(pdf(lines)).text.split("\n")[1:] == lines[3:]


@pytest.mark.parametrize(("marker", "lines"), [("-", 1), ("7.", 1), ("40.", 2)])
def test_a_figure_that_starts_a_line_is_no_list_number_unless_it_is_the_next(marker, lines):
    data = pdf(
        [f"{marker} The trip from Saltmarsh to the centre takes 24 minutes instead of", "41. It is new."]
    )
    assert len(as_page(data).text.split("\n")) == lines

"""PDFs: words, sentences across pages, marks and tables."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.documents import pdf

from polyroute.sources.page import Unreadable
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


def test_too_many_pages_are_refused():
    with pytest.raises(Unreadable, match="3,001 pages are past the limit of 3,000"):
        as_page(pdf(*[["A page."]] * 3001))


def drawn(*pieces):
    """One page. A piece is a text matrix and glyphs from the left, each as the text that it stands for."""
    codes = {glyph: n for n, glyph in enumerate({g: 0 for _, glyphs in pieces for g in glyphs}, start=33)}
    meanings = " ".join(f"<{code:02x}> <{glyph.encode('utf-16-be').hex()}>" for glyph, code in codes.items())
    content = "\n".join(
        f"BT /F1 10 Tf {matrix} Tm <{bytes(map(codes.get, glyphs)).hex()}> Tj ET" for matrix, glyphs in pieces
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 5 0 R/Resources<</Font<</F1 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 6 0 R>>",
        *(
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream"
            for stream in (content, f"{len(codes)} beginbfchar {meanings} endbfchar")
        ),
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def backwards(text):
    """Lam and alef are one glyph."""
    return re.findall("ل[اإ]|.", text)[::-1]


@pytest.mark.parametrize(
    "runs",
    [
        ["המפעל העסיק ", "420", " עובדים בשנת ", "2024", "."],
        ["بلغت الإيرادات ", "45", " مليون دولار هذا العام."],
        ["הרווח עלה ב-", "12.5%", " לעומת ", "2023", ", והגיע ל-", "1,250", " שקלים."],
        ["חברת ", "Acme Ltd", " מכרה ", "300", " יחידות (בערך) בשנים ", "2019-2024", "."],
        ["ارتفعت بنسبة ", "١٢", "% في عام ", "٢٠٢٤", "."],
    ],
)
def test_text_from_the_right_is_read_in_its_order_with_its_figures_from_the_left(runs):
    glyphs = [
        glyph for n, run in reversed(list(enumerate(runs))) for glyph in (run if n % 2 else backwards(run))
    ]
    assert as_page(drawn(("1 0 0 1 40 700", glyphs))).text == "".join(runs)


def test_a_name_from_the_right_may_stand_in_a_line_from_the_left():
    data = drawn(("1 0 0 1 40 700", [*"The firm ", *backwards("אלפא בטא"), *" sold 12 vans."]))
    assert as_page(data).text == "The firm אלפא בטא sold 12 vans."


def test_a_table_from_the_right_starts_with_its_labels():
    rows = [("סניף", "2023", "2024"), ("תל אביב", "141", "148"), ("חיפה", "12.5%", "1,250")]
    pieces = [
        (f"1 0 0 1 {400 - 100 * column} {700 - 14 * n}", cell if column else backwards(cell))
        for n, row in enumerate(rows)
        for column, cell in enumerate(row)
    ]
    assert as_page(drawn(*pieces)).text.split("\n") == [" | ".join(row) for row in rows]


@pytest.mark.parametrize(("cos", "sin"), [(0, 1), (0, -1), (-1, 0)])
def test_a_turned_table_beside_upright_text_keeps_its_rows(cos, sin):
    rows = [("Depot", "2022", "2023"), *((f"Town{n}", f"{141 + n}", f"{155 + n}") for n in range(12))]
    pieces = [(f"1 0 0 1 40 {740 - 13 * n}", lines[0]) for n, lines in enumerate(PAGES)]
    for n, row in enumerate(rows):
        for column, cell in enumerate(row):
            x, y = 80 * column, -14 * n
            place = f"{300 + x * cos - y * sin} {350 + x * sin + y * cos}"
            pieces.append((f"{cos} {sin} {-sin} {cos} {place}", cell))
    assert as_page(drawn(*pieces)).text.split("\n") == [WHOLE, *(" | ".join(row) for row in rows)]


def test_a_drop_cap_beside_turned_text_does_not_mix_the_lines_next_to_it():
    first, *others = (lines[0] for lines in PAGES)
    pieces = [(f"1 0 0 1 64 {740 - 13 * n}", line) for n, line in enumerate([first[1:], *others])]
    credit = "Photograph by courtesy of the Harbour Trust and its archive"
    text = as_page(drawn(("4 0 0 4 40 714", first[0]), *pieces, ("0 1 -1 0 590 100", credit))).text
    assert text.split() == f"{WHOLE} {credit}".split()

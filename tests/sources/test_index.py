"""A page's sentences: where they stand, which are shown, and which a claim without quotes rests on."""

import pytest
from support.checks import outcome, ruling

from polyroute.figures import words
from polyroute.sources.index import Index
from polyroute.sources.leaders import after_leader
from polyroute.sources.page import Page, Table
from polyroute.sources.segments import sentences


def test_a_sentence_has_the_place_at_which_it_starts():
    text = "It opened. It grew.\nIt closed."
    index = Index(Page("", text=text, places=((0, "p. 1"), (text.index("It grew"), "p. 2"))))
    assert index.locator([0]) == "p. 1"
    assert index.locator([1, 2]) == "p. 2"
    assert index.locator([0, 2]) == "p. 1; p. 2"


def test_furniture_can_be_quoted_but_is_not_shown():
    menu, body = "Home, ferry times and ferry fares", "The ferry carried 8,400 people."
    index = Index(Page("", text=f"{menu}\n{body}", furniture=((0, len(menu)),)))
    assert index.find(menu) == [0]
    assert index.text_of(index.passages("ferry")) == body
    assert index.text_of(index.in_context([1])) == body


@pytest.mark.parametrize("filler", ["It rained. ", "and it rained "])
@pytest.mark.parametrize("before", [*range(19_980, 20_001, 3), 1490, 1494])
def test_a_long_line_is_never_cut_inside_a_figure(filler, before):
    line = (filler * 2000)[: before - 1] + " Acme sold 96,131 bikes. " + filler * 20
    index = Index(line)
    assert "".join(sentences(line)) == line
    assert outcome("Acme sold 96,131 bikes.", index, quoted=False) == "confirmed"
    assert outcome("Acme sold 96 bikes.", index, quoted=False) == "wrong"


def test_a_match_late_in_a_line_without_a_full_stop_is_shown():
    index = Index("the tide came in and went out " * 3000 + "and Acme sold 96,131 bikes")
    shown = index.text_of(index.passages("Acme bikes", 3000))
    assert "96,131 bikes" in shown
    assert len(shown) < 3100


@pytest.mark.parametrize(
    ("page", "quote"),
    [
        ("Output rose by 13% [4, 9], while turnover halved.", "Output rose by 13%, while turnover halved."),
        ("Output rose by 13%[4–6], while turnover halved.", "Output rose by 13%, while turnover halved."),
        ("Output rose by 13%²⁷, while turnover halved.", "Output rose by 13%, while turnover halved."),
        ("ارْتَفَعَتِ المَبِيعَاتُ هَذَا العَامَ", "ارتفعت المبيعات هذا العام"),
        ("The site covers 12 km² of marsh.", "The site covers 12 km2 of marsh."),
        ("The rate is 4 × 10⁻⁵ a year.", "The rate is 4 × 10^-5 a year."),
    ],
)
def test_a_quote_needs_no_reference_marks_or_vowel_marks(page, quote):
    assert Index(page).find(quote) == [0]


def test_an_exponent_is_part_of_a_quote():
    assert Index("The rate is 4 × 10⁻⁵ a year.").find("The rate is 4 × 10^5 a year.") == []


def test_a_long_row_is_not_read_again_for_each_near_match(monkeypatch):
    row, read, tokens = "Leeds | " + "vans; carts; " * 200, [], words.tokens
    monkeypatch.setattr(words, "tokens", lambda text: read.append(text) or tokens(text))
    assert Index(Page("", text=row, tables=(Table(0, len(row)),))).find("vans; car") == []
    assert read.count(row.strip()) == 2


def test_a_row_is_found_where_each_of_its_words_is_common():
    towns, goods = ("Leeds", "York", "Hull", "Bath"), ("vans", "bikes", "pumps")
    rows = [f"{towns[n % 4]} | {goods[n % 3]} | {2000 + n % 5} | {n + 5000}" for n in range(3000)]
    index = Index("\n".join(["town | item | year | sold", *rows]))
    assert all("Hull | pumps | 2004" in index.units[unit] for unit in index.best("Hull pumps in 2004", 3))


def test_a_page_s_own_date_gives_last_year_and_leaves_a_weekday_open():
    index = Index(
        Page("", published="2017-03-02", text="The panel, set up last year, named judges on Wednesday.")
    )
    assert outcome("The panel was set up in 2016.", index) == "confirmed"
    assert outcome("The panel was set up in 2015.", index) != "confirmed"
    assert outcome("The panel named them on 1 March 2017.", index) == "unconfirmed"


REPORT = Index(
    "Staff\nThe year was busy. We employ 2,860 people. The canteen serves 950 meals.\n"
    "Overall, 71% were satisfied, compared with 64% a year earlier.\nThe fleet has 12 trams."
)


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("The operator has nearly 2,900 staff.", True),
        ("Approval rose from 64% to 71%.", True),
        ("The operator has 950 staff.", False),
        ("The operator runs 12 depots.", False),
    ],
)
def test_without_quotes_a_figure_is_found_in_other_words_but_not_by_its_digits_alone(claim, holds):
    assert (outcome(claim, REPORT, quoted=False) == "confirmed") == holds


def test_without_quotes_a_figure_is_found_on_a_page_in_another_language():
    index = Index("한빛전자는 서울에 있다.\n한빛전자의 매출은 350억 원이었다.")
    (claim,) = ruling("Hanbit had revenue of 35 billion won.", index, quoted=False).claims
    assert (claim.status, claim.found) == ("unjudged", index.units[1])


def test_a_sentence_may_end_in_a_unit():
    assert Index("Use fell to 697 mm. Sugar content rose.").units == [
        "Use fell to 697 mm.",
        "Sugar content rose.",
    ]


@pytest.mark.parametrize(
    ("line", "dots", "page"),
    [
        ("10.7 Files . . . . 155", 4, "155"),
        (f"Preface{'.' * 60}xi", 4, "xi"),
        ("It counts 1, 2 . . . 10", 4, ""),
        ("2 A long title . . 7", 2, "7"),
        ("Version 2.7", 2, ""),
    ],
)
def test_a_leader_leads_to_its_page(line, dots, page):
    assert after_leader(line, dots) == page

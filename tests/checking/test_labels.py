"""Digits that only label something are no figures."""

import pytest
from support.checks import outcome, ruling

from polyroute.checking.proofs import Cited
from polyroute.checking.rulings import Checker, has_figures
from polyroute.citations.sentence import Sentence
from polyroute.sources.index import Index
from polyroute.sources.readers import as_page

PAGE = "Fares rose 5% in the third quarter of 2024."


@pytest.mark.parametrize(
    "wording",
    [
        "As Table 2 shows, {}.",
        "Figure 2 shows that {}.",
        "Finding 2: {}.",
        "**Finding 2:** {}.",
        "(1) {}.",
        "Two things happened: (1) it rained, and (2) {}.",
        "Option 1 is to buy now, as {}.",
        "We prefer option 2, as {}.",
        "Post-COVID-19, {}.",
        "After Covid-19, {}.",
        "{} (§10.8).",
        "{} (Passage 2).",
        "The 10-K says that {}.",
    ],
)
def test_a_label_is_no_figure(wording):
    assert outcome(wording.format("fares rose 5%"), PAGE) == "confirmed"
    assert outcome(wording.format("fares rose 7%"), PAGE) == "wrong"
    assert not has_figures(wording.format("fares rose"))


def test_a_word_that_is_also_a_unit_leaves_a_year_a_year():
    assert outcome("The film in 2019 won the prize.", "The film won the prize in 2019.") == "confirmed"
    assert outcome("The film won the prize in 2019.", "The film in 2019 won the prize.") == "confirmed"
    assert outcome("He led the 2019 points table.", "In 2019 he led the points table.") == "confirmed"
    assert outcome("A ticket is sold for 2000 won.", "A ticket is sold for ₩2,000.") == "confirmed"
    assert outcome("A ticket is sold for 2000 won.", "A ticket was sold in 2000.") != "confirmed"


def test_a_heading_that_may_not_date_a_figure_only_casts_doubt():
    text, page = "Revenue was $5 million.", "Revenue was $5 million in 2024."
    assert outcome(text, page, context=("Outlook for 2027",)) == "unconfirmed"
    assert outcome(text, page, context=("Fiscal 2027",)) == "wrong"


def test_a_month_does_not_contradict_one_of_its_days():
    assert not ruling("It opened on 6 May 2019.", "It opened in May 2019.", quoted=False).is_refuted
    assert ruling("It opened on 6 May 2019.", "It opened in June 2019.", quoted=False).is_refuted


def test_the_same_number_in_another_currency_is_no_conversion():
    page = "The province pledged $500 million."
    assert outcome("The listing raised €500 million.", page, quoted=False) == "wrong"
    assert outcome("The listing raised €460 million.", page, quoted=False) == "unconfirmed"


def test_a_ratio_of_unlike_amounts_is_left_open():
    page = "The line cost $40 million and is 20 km long."
    assert outcome("The cost per kilometre was $2 million.", page, quoted=False) == "unconfirmed"


def test_a_quarter_may_have_a_short_year():
    assert outcome("Fares rose 5% in Q3'24.", PAGE) == "confirmed"
    assert outcome("Fares rose 5% in Q3'23.", PAGE) == "wrong"


@pytest.mark.parametrize("text", ["Finding 12 errors took long.", "It took the option 3 years later."])
def test_a_count_after_such_a_word_is_still_a_figure(text):
    assert has_figures(text)


def test_a_label_fails_where_the_source_has_another():
    assert outcome("Option 1 costs $500.", "Option 2 costs $500.") == "wrong"


@pytest.mark.parametrize(("number", "expected"), [(4, "confirmed"), (5, "wrong")])
def test_an_article_s_number_is_held_against_the_source(number, expected):
    said = "Article {}(h) of the Act grants the right to intervene."
    assert outcome(said.format(number), said.format(4)) == expected


CLAUSES = "4. Terms\n\n4.1. Notice\n\nIt ends after 30 days.\n\n4.2. Fees\n\nThere are none."


@pytest.mark.parametrize(
    ("text", "fields", "is_confirmed"),
    [
        ("GPL-3 section 11 ends it after 30 days.", {}, True),
        ("Under sections 1.7, 2.1(b) and 3.3, it ends after 30 days.", {}, True),
        ("It ends after 30 days (sections 3.1 and 3.10).", {}, True),
        ("GPL-3 bars it after 30 days.", {}, True),
        ("Under §§0 and 2 and the policy (4.1), it ends after 30 days.", {}, True),
        ("9.7.2 & 9.7.3, 3.8 | It ends after 30 days", {"header": "Policy section | Change"}, True),
        ("Unlike under MPL-2.0, it ends after 30 days.", {"given": "GPL-3 or MPL-2.0?"}, True),
        ("Under GPL-2, it ends after 30 days.", {}, False),
        ("Under section 8, 60 days end it.", {}, False),
        ("Under the policy (4.3), it ends after 30 days.", {}, False),
        ("3.8 | It ends after 30 days", {"header": "Length | Change"}, False),
    ],
)
def test_a_clause_s_number_and_the_name_of_its_file_are_no_figures(text, fields, is_confirmed):
    index = Index(as_page(CLAUSES.encode(), name="GPL-3.txt"))
    cited = Cited("GPL-3.txt", ("It ends after 30 days.",))
    assert Checker(lambda _: index).check(Sentence("s", text, **fields), [cited]).is_confirmed == is_confirmed

"""Digits that only label something are no figures."""

import pytest
from support.checks import outcome

from polyroute.checking.rulings import has_figures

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


def test_a_quarter_may_have_a_short_year():
    assert outcome("Fares rose 5% in Q3'24.", PAGE) == "confirmed"
    assert outcome("Fares rose 5% in Q3'23.", PAGE) == "wrong"


@pytest.mark.parametrize("text", ["Finding 12 errors took long.", "It took the option 3 years later."])
def test_a_count_after_such_a_word_is_still_a_figure(text):
    assert has_figures(text)


def test_a_label_fails_where_the_source_has_another():
    assert outcome("Option 1 costs $500.", "Option 2 costs $500.") == "wrong"

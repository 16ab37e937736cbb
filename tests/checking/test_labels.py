"""Digits that only label something are no figures."""

import pytest

from polyroute.checking import check

PAGE = [check.whole("Fares rose 5% in the third quarter of 2024.")]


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
        "The 10-K says that {}.",
    ],
)
def test_a_label_is_no_figure(wording):
    assert check.fault(wording.format("fares rose 5%"), PAGE) is None
    assert check.fault(wording.format("fares rose 7%"), PAGE)
    assert not check.has_figures(wording.format("fares rose"))


def test_a_quarter_may_have_a_short_year():
    assert check.fault("Fares rose 5% in Q3'24.", PAGE) is None
    assert check.fault("Fares rose 5% in Q3'23.", PAGE)


@pytest.mark.parametrize("text", ["Finding 12 errors took long.", "It took the option 3 years later."])
def test_a_count_after_such_a_word_is_still_a_figure(text):
    assert check.has_figures(text)


def test_a_label_fails_where_the_source_has_another():
    assert check.fault("Option 1 costs $500.", [check.whole("Option 2 costs $500.")])

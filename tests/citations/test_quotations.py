import pytest

from polyroute.citations import quotations
from polyroute.sources.index import Index

PAGE = Index("“We kept the timetable,” she said. “Nobody thanked us for it.” The board did not agree.")


@pytest.mark.parametrize(
    ("sentence", "said"),
    [
        ("Varga said: “We kept the timetable.”", "We kept the timetable"),
        ('"We kept it," she said.', "We kept it"),
        ("She called the plan ‘utterly reckless’ in May.", "utterly reckless"),
        (
            "The board's view is that 'it isn't worth the money that we'd spend'.",
            "it isn't worth the money that we'd spend",
        ),
        ("Sie sagte: „Wir halten den Fahrplan ein“.", "Wir halten den Fahrplan ein"),
        ("她表示：“我们一直按照时刻表准点运行。”", "我们一直按照时刻表准点运行"),
    ],
)
def test_words_that_are_given_as_someones_own(sentence, said):
    assert quotations.attributed(sentence) == [said]


@pytest.mark.parametrize(
    "sentence",
    [
        "The “smart” meters failed, the report said.",
        "Critics say the “green revolution” has stalled.",
        "Its so-called “plan for a better tomorrow” was dropped, she said.",
        "She wrote “The Long Road to Cold Harbour” in May.",
        "A report titled “what we learned from ten years of trams” says so.",
        'Riders ask things like "when does the last tram leave the centre".',
        'The screens are 12" wide and 9" high, it says.',
        "The riders' union and the drivers' union said no.",
        "报告指出，货币政策由“稳健”调整为“适度宽松”。",
    ],
)
def test_scare_quotes_titles_and_examples_are_none(sentence):
    assert quotations.attributed(sentence) == []


@pytest.mark.parametrize(
    "said",
    ["we kept the timetable", "We kept the timetable. Nobody thanked us", "We kept … thanked us for [this]"],
)
def test_a_quotation_may_have_gaps_and_insertions(said):
    assert quotations.place_of(said, "", PAGE)


@pytest.mark.parametrize("said", ["We broke the timetable", "The board did agree", "The board did … We kept"])
def test_a_changed_quotation_is_not_found(said):
    assert quotations.place_of(said, "", PAGE) is None


def test_a_translation_into_another_script_is_not_held_against_the_page():
    assert quotations.place_of("我们一直按照时刻表准点运行", "", PAGE) == []

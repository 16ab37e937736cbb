import pytest
from support.checks import outcome


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("Korn added to revenue.", "Without Korn, revenue grew."),
        (
            "Oslo failed last May in its bid to host the 2019 games.",
            "Oslo had failed to win the bid to host the 2019 games.",
        ),
        (
            "The firm was set up without Wayne, who sold his share.",
            "The firm was set up after Wayne sold his share.",
        ),
        (
            "The filing describes the tax effect. It does not quantify it.",
            "The filing does not quantify the tax effect.",
        ),
    ],
)
def test_only_a_sentence_that_is_nearly_the_page_s_own_can_reverse_it(page, text):
    assert outcome(text, page) == outcome(text, page, quoted=False) == "confirmed"


def test_without_denies_a_with():
    assert outcome("The van comes without a warranty.", "The van comes with a warranty.") == "reversed"

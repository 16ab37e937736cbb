"""A figure keeps its direction."""

import pytest
from support.checks import holds, outcome

JOBLESS = "Unemployment rose from 4.1% to 4.6% in 2024."
BANK = "The bank raised its rate by 25 basis points to 5.25%."
REVENUE = "Revenue was $350 million in 2023 and $412.6 million in 2024."
YEARS = "In millions of dollars\nSegment | 2022 | 2023 | 2024\nCloud | 410 | 520 | 655\n"
YEARS += "Net income (loss) | (45) | 12 | 61"
QUARTERS = "Sales\nRegion | Q1 2024 | Q2 2024 | Q3 2024\nWest | 700 | 850 | 1070\nTotal | 2880 | 3210 | 3420"


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        (JOBLESS, "Unemployment rose to 4.6%.", "Unemployment fell to 4.6%."),
        (JOBLESS, "Unemployment rose from 4.1%.", "Unemployment rose to 4.1%."),
        ("It went from 4.1% to 4.6%.", "It climbed to 4.6%.", "It dropped to 4.6%."),
        ("It was 4.6%, up from 4.1%.", "It rose to 4.6%.", "It fell to 4.6%."),
        ("It rose to 4.6%. Then it fell to 4.2%.", "It fell from 4.6% to 4.2%.", "It rose to 4.2%."),
        (BANK, "The bank lifted its rate by 25 basis points.", "The bank cut its rate by 25 basis points."),
        (BANK, "The bank raised its rate to 5.25%.", "The bank raised its rate by 5.25%."),
        (YEARS, "It lost $45 million in 2022.", "Net income was $45 million in 2022."),
        (YEARS, "Net income (loss) was $61 million in 2024.", "It had a net loss of $61 million in 2024."),
        (YEARS, "Cloud rose to $655 million in 2024.", "Cloud fell to $655 million in 2024."),
        ("Net income was $38.9 million.", "It made a $38.9 million profit.", "It lost $38.9 million."),
        (REVENUE, "Revenue rose to $412.6 million.", "Revenue fell to $412.6 million."),
    ],
)
def test_a_figure_keeps_its_direction(page, right, wrong):
    holds(page, right, wrong)


@pytest.mark.parametrize("quoted", [True, False])
@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        (REVENUE, "Revenue grew 17.9% in 2024.", "Revenue fell 17.9% in 2024."),
        (REVENUE, "Sales grew by $62.6 million in 2024.", "Profit grew 17.9% in 2024."),
        (f"Acme's {REVENUE}", "Revenue grew 17.9% in 2024.", "Borg's revenue grew 17.9% in 2024."),
        (f"Acme's {REVENUE}", "Acme's sales grew 17.9% in 2024.", "Acme's profit grew 17.9% in 2024."),
        (REVENUE, "Revenue grew 18%.", "Revenue grew 17.9% in 2023."),
        (QUARTERS, "Total sales rose 6.5% in Q3 2024.", "Total sales rose 6.5% in Q2 2024."),
        (QUARTERS, "Total sales rose 11.5% in Q2 2024.", "Total sales rose 6.5% year on year in Q3 2024."),
        (YEARS, "Cloud added $135 million in 2024.", "Cloud added $135 million in 2023."),
    ],
)
def test_a_change_that_the_page_leaves_to_the_reader_is_no_fault(page, right, wrong, quoted):
    assert outcome(right, page, quoted=quoted) == "unconfirmed"
    assert outcome(wrong, page, quoted=quoted) != "confirmed"

"""Right arithmetic is not enough: a formula must mean what its sentence says."""

import pytest
from support.checks import ruling

REVENUE = "Revenue was $350 million in 2023 and $412.6 million in 2024."
COSTS = "Costs (in millions)\nItem | 2023 | 2024\nCosts | 300 | 270"
PLANTS = "Acme had 14 plants in Q3."
MARGIN = "The margin was 35.0% in 2023 and 37.0% in 2024."


def fault(page, text, formula):
    found = ruling(text, page, formulas=[formula])
    return None if found.is_confirmed else found.objection


@pytest.mark.parametrize(
    ("page", "text", "formula", "reason"),
    [
        (REVENUE, "Revenue was $412.6 million in 2023.", "412.6 * 1", "only repeats"),
        (REVENUE, "Revenue was $412.6 million in 2023.", "412.6 + 0", "only repeats"),
        (REVENUE, "Revenue was $0.4126 billion in 2023.", "412.6 / 1000", "another time"),
        (REVENUE, "Revenue grew 17.9% in 2023.", "412.6 / 350 - 1", "up to 2024"),
        (PLANTS, "Acme has 47 plants.", "14 * 10 / 3", "neither a count"),
        (PLANTS, "Acme has 42 plants.", "14 * 3", "neither a count"),
        (PLANTS, "Acme has 168 plants this year.", "14 * 12", "neither a count"),
        (PLANTS, "Acme has 28 plants.", "14 + 14", "14 alone"),
        ("Churn was 8%.", "Churn was 9%.", "8 + 1", "no such figure"),
        ("Net debt was $310 million.", "Net debt was $3.1 billion.", "310 * 10", "neither a count"),
        ("Net debt was $310 million.", "Net debt was $310 billion.", "310 * 1000", "no such figure"),
        (COSTS, "Costs rose 10% in 2024.", "(300 - 270) / 300 * 100", "go down"),
        (COSTS, "Costs rose by $30 million.", "300 - 270", "go down"),
        (COSTS, "Costs rose in 2024 by 11.1%.", "300 / 270 - 1", "go down"),
        ("Costs went from 300 to 270.", "Costs rose by 30.", "300 - 270", "go down"),
        (REVENUE, "Revenue fell 17.9% in 2024.", "(412.6 - 350) / 350 * 100", "go up"),
        (REVENUE, "Revenue was 17.9% lower.", "(412.6 - 350) / 350 * 100", "go up"),
        (REVENUE, "Revenue was €62.6 million higher.", "412.6 - 350", "another currency"),
        (REVENUE, "Revenue grew 18 basis points.", "(412.6 - 350) / 350 * 100", "no such figure"),
    ],
)
def test_a_formula_that_means_something_else_fails(page, text, formula, reason):
    assert reason in fault(page, text, formula)


@pytest.mark.parametrize(
    ("page", "text", "formula"),
    [
        ("It sold 12,000 bikes in 2024.", "That is 1,000 a month.", "12,000 / 12"),
        ("A seat costs $12 a month.", "That is $144 a year.", "12 * 12"),
        ("A seat costs $14 a month.", "Three years cost $504.", "14 * 36"),
        ("It holds 2 months of stock.", "That is 60 days' worth.", "2 * 30"),
        ("It holds 12,000 and uses 200 a day.", "That is 60 days' worth.", "12,000 / 200"),
        ("A van costs $48,000.", "So three vans cost $144,000.", "48,000 * 3"),
        ("Churn was 8%.", "So 92% stayed.", "1 - 8%"),
        ("Prices rise 5% a year.", "That is 15.8% over three years.", "(1 + 5 / 100) ^ 3 - 1"),
        (REVENUE, "Revenue was $0.41 billion in 2024.", "412.6 / 1000"),
        (REVENUE, "Revenue was $62.6 million lower in 2023.", "412.6 - 350"),
        (COSTS, "Costs fell 10% in 2024.", "(300 - 270) / 300 * 100"),
        (COSTS, "Costs fell 10% in 2024.", "(270 - 300) / 300 * 100"),
        (MARGIN, "That is 200 basis points.", "(37.0 - 35.0) * 100"),
        (MARGIN, "That is 200 basis points.", "37.0 - 35.0"),
        ("It costs $200. The exchange rate is 0.92.", "It costs €184.", "200 * 0.92"),
    ],
)
def test_a_fair_formula_passes(page, text, formula):
    assert fault(page, text, formula) is None

"""Formulas are worked out by code, from figures of the evidence."""

import pytest
from support.checks import outcome, ruling

SALES = "Sales were $412.6 million in 2024.\nSales were $350 million in 2021."
OTHER = (
    "The group had $1.2 billion of debt and 2,400 staff.\nMargin went from 18.5% to 21%.\n"
    "A seat costs $14 a month.\nCosts (in thousands)\nItem | 2024 | 2023\nTax | (71) | 114"
)


def fault(text, *formulas):
    found = ruling(text, SALES, OTHER, formulas=formulas)
    return None if found.is_confirmed else (found.claims[0].status, found.objection)


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("Sales grew 17.9%.", "(412.6 - 350) / 350 * 100"),
        ("Sales grew 18%.", "= 412.6 / 350 - 1"),
        ("Sales grew by $62.6 million.", "$412.6M − $350M"),
        ("Sales grew by $0.06 billion.", "(412.6 - 350) / 1000"),
        ("Sales grew 5.6% a year.", "((412.6 / 350) ^ (1 / 3) - 1) × 100"),
        ("Sales grew 5.6% a year.", "(412.6 / 350) ^ (1 / (2024 - 2021)) - 1"),
        ("Sales averaged $381.3 million.", "[412.6 + 350] / 2"),
        ("Sales had been 15.2% lower.", "(350 - 412.6) / 412.6"),
        ("Debt is 2.9 times sales.", "1,200 / 412.6"),
        ("Debt exceeds sales by $787.4 million.", "1.2 * 1000 - 412.6"),
        ("That is about $172,000 for each employee.", "412.6 / 2,400"),
        ("Margin rose 2.5 percentage points.", "21 - 18.5"),
        ("Margin rose 2.5 percentage points.", "21% - 18.5%"),
        ("Costs take 79% of sales.", "100 - 21"),
        ("The margin was worth $86.6 million.", "412.6 * 21%"),
        ("The margin was worth $86.6 million.", "412.6 * 21 / 100"),
        ("The margin was worth $86.6 million.", "412.6 * 0.21"),
        ("A seat costs $168 a year.", "14 * 12"),
        ("Tax came to $43 thousand in all.", "(71) + 114"),
    ],
)
def test_a_right_formula_passes(text, formula):
    assert fault(text, formula) is None


@pytest.mark.parametrize(
    ("text", "formula", "reason"),
    [
        ("Sales grew 19.7%.", "(412.6 - 350) / 350 * 100", "it gives 17.88"),
        ("Sales grew 0.18%.", "(412.6 - 350) / 350", "it gives 0.1788"),
        ("Sales grew 62.6%.", "412.6 - 350", "it gives 62.6"),
        ("Sales grew by $62.6 billion.", "412.6 - 350", "scale"),
        ("Sales grew by $62.6.", "412.6 - 350", "scale"),
        ("Sales grew 15.2%.", "(350 - 412.6) / 412.6", "sign"),
        ("Debt exceeds sales by $787.4 million.", "1.2 - 412.6", "it gives -411.4"),
        ("Sales grew 25%.", "(500 - 400) / 400", "does not give 500"),
        ("Sales grew 47%.", "47", "does not give 47"),
        ("Sales grew 47%.", "350 / 350 * 47", "does not give 47"),
        ("Sales grew 47%.", "412.6 / 350 * 40", "does not give 40"),
        ("Sales grew 48%.", "350 / 350 * 48", "does not depend on $350"),
        ("Sales grew 48%.", "6 * 8", "out of constants"),
        ("Sales grew 248%.", "412.6 / 350 * 3 * 7 / 10", "out of constants"),
        ("Sales were $353 million.", "350 + 1 + 1 + 1", "does not give 1"),
        ("Sales grew 17.9% to $500 million.", "412.6 / 350 - 1", "does not give $500 million"),
        ("It is 9.", "9^9^9", "power to a power"),
        ("It is 9.", "350^(350*350)", "exponent"),
        ("It is 9.", "350^350", "too large"),
        ("It is 9.", "350 / (350 - 350)", "divides by zero"),
        ("It is 9.", "(" * 100 + "350" + ")" * 100, "deep"),
        ("It is 9.", "350 + " * 1000 + "350", "longer than"),
        ("It is 9.", "__import__('os').getcwd()", "is no figure"),
        ("It is 350.", "350 if 1 else 2", "is no figure"),
        ("It is 9.", "(350", "not closed"),
        ("It is 9.", "350)", "cannot be read"),
        ("It is 9.", "", "a figure should follow"),
    ],
)
def test_a_bad_formula_fails_with_a_reason_to_act_on(text, formula, reason):
    status, given = fault(text, formula)
    assert status == "number_mismatch"
    assert reason in given


def test_each_operand_is_traced_to_its_sentence():
    (worked,) = ruling("Debt is 3.4 times sales.", SALES, OTHER, formulas=["1200 / 350"]).worked
    assert worked.figure == "3.4"
    assert [(each.figure, each.support, each.unit) for each in worked.operands] == [
        ("1200", 1, 0),
        ("350", 0, 1),
    ]
    assert worked.operands[1].sentence == "Sales were $350 million in 2021."


def test_a_sentence_may_have_a_formula_for_each_figure():
    text = "Sales grew by $62.6 million, or 17.9%."
    assert fault(text, "412.6 - 350", "412.6 / 350 - 1") is None
    assert "17.9%" in fault(text, "412.6 - 350")[1]


def test_a_formula_may_use_either_decimal_mark():
    source = "Der Umsatz ist von 350 Mio. Euro auf 412,6 Mio. Euro gestiegen."
    for formula in ("412,6 / 350 - 1", "412.6 / 350 - 1"):
        assert outcome("Der Umsatz ist um 17,9 % gestiegen.", source, formulas=[formula]) == "confirmed"

"""A row keeps its headers: in the check, and in every passage."""

import pytest
from support.checks import holds, outcome, ruling

from polyroute.checking.claims import Claim
from polyroute.checking.rulings import checked
from polyroute.sources.index import Index
from polyroute.sources.page import Page, Table

RESULTS = """Results (in millions)
 |  | Year ended 31 December | 
 | 2024 | 2023 | Change
Revenue: |  |  | 
Bikes | $1,496.5 | $1,202.9 | 24.4%
Parts and service | 44.1 | 56.7 | (22.2)%
Total revenue | 1,540.6 | 1,259.6 | 22.3%
Costs: |  |  | 
Bikes | 910.0 | 800.0 | 13.8%"""  # noqa: W291
TOWNS = "town | shops | staff\nLeeds | 120 | 450\nYork | 35 | 1990"
RECORDS = "town: Leeds; shops: 120; staff: 450\ntown: York; shops: 35; staff: 90"
LONG = "region | year | units\nNorth | 2023 | 410\nNorth | 2024 | 520\nSouth | 2024 | 330"
SPANS = " | 2024 |  | 2023 | \n | Men | Women | Men | Women\nRiders | 86 | 88 | 71 | 79"
QUARTERS = "Sales ($M) | Q1 2024 | Q2 2024 | Q2 2023\nVans | 12.5 | 14.1 | 9.8"
SEASONS = "€ million | 2017/18 | 2018/19\nProfit | 713 | 828"
UNITS = "Site | 2024 £m | Margin % | Staff (000)\nHull | 12.5 | 8.2 | 1.4"
NO_CORNER = "2024 | 2023\nVans | 125 | 98"
TWO_IN_ONE = "Rate | 2024 | 2023\nUSD | 70.1 | 64.5\nGrowth | 2022 | 2021\nVans | 11.4 | 6.7"


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        (RESULTS, "Bike revenue was $1.5 billion in 2024.", "Bike revenue was $1.2 billion in 2024."),
        (RESULTS, "In 2023, parts brought in $56.7M.", "In 2023, parts brought in $44.1M."),
        (RESULTS, "FY23 total revenue: $1.26bn", "FY23 total revenue: $1.20bn"),
        (RESULTS, "Bike costs were $910 million.", "Bike revenue was $910 million."),
        (RESULTS, "Parts revenue fell 22.2%.", "Parts revenue rose 22.2%."),
        (RESULTS, "Parts made $44.1M in 2024, against $56.7M.", "Parts made $44.1M in 2022."),
        (TOWNS, "Leeds has 450 staff.", "Leeds has 120 staff."),
        (TOWNS, "Leeds has 120 shops and 450 staff.", "Leeds has 450 shops and 120 staff."),
        (TOWNS, "Leeds has 120 shops, and York has 35.", "Leeds has 35 shops, and York has 120."),
        (TOWNS, "York employs 1,990 people.", "Leeds employs 1,990 people."),
        (RECORDS, "Leeds has 450 staff.", "Leeds has 120 staff."),
        (LONG, "North sold 520 units in 2024.", "North sold 410 units in 2024."),
        (SPANS, "In 2023, 79 riders were women.", "In 2023, 88 riders were women."),
        (SPANS, "In 2024, 86 riders were men.", "In 2024, 88 riders were men."),
        (QUARTERS, "Vans made $14.1M in the second quarter of 2024.", "Vans made $14.1M in Q1 2024."),
        (QUARTERS, "Vans made $9.8M in Q2 2023.", "Vans made $9.8M in Q2 2024."),
        (SEASONS, "Profit was €828m in 2018/19.", "Profit was €713m in 2018/19."),
        (UNITS, "Hull made £12.5 million in 2024.", "Hull made £12.5 thousand in 2024."),
        (UNITS, "Hull has 1,400 staff and a margin of 8.2%.", "Hull has a margin of 12.5%."),
        (NO_CORNER, "Vans were 98 in 2023.", "Vans were 98 in 2024."),
        (TWO_IN_ONE, "Vans grew 6.7 in 2021.", "Vans grew 6.7 in 2022."),
    ],
)
def test_a_figure_must_stand_in_the_row_and_column_that_the_claim_names(page, right, wrong):
    holds(page, right, wrong, quoted=False)


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        (RESULTS, "Parts fell by $12.6 million in 2024.", "Parts fell by $13.6 million in 2024."),
        (RESULTS, "Bikes were 97% of total revenue in 2024.", "Bikes were 87% of total revenue in 2024."),
        (LONG, "North's units rose 26.8% in 2024.", "North's units rose 21.2% in 2024."),
    ],
)
def test_a_sum_over_cells_is_left_open(page, right, wrong):
    assert outcome(right, page, quoted=False) == outcome(wrong, page, quoted=False) == "unconfirmed"


def test_a_quoted_row_is_held_against_the_row_that_the_claim_names():
    claim = checked(Claim("c", "York has 450 staff.", quotes=("Leeds,120,450",)), Index(TOWNS))
    assert "(it gives 1990)" in claim.reason
    assert claim.found == "town | shops | staff\nYork | 35 | 1990"


def test_the_rival_of_a_cell_has_its_table_s_scale():
    assert "it gives $1,496.5 million" in ruling("Bike revenue was $1.2 billion in 2024.", RESULTS).objection


def test_a_row_of_a_document_is_held_to_its_own_columns():
    holds(
        RESULTS,
        "Parts | 56.7 | 44.1",
        "Parts | 44.1 | 56.7",
        quoted=False,
        header="Line | 2023 ($M) | 2024 ($M)",
    )


@pytest.mark.parametrize(
    "quote", ["Leeds,120,450", '"Leeds",120,450', "Leeds;120;450", "Leeds,120,450\nYork,35,1990"]
)
def test_a_row_can_be_quoted_as_its_file_has_it(quote):
    assert Index(TOWNS).find(quote)[0] == 1


@pytest.mark.parametrize("quote", ["120,450", "Leeds,120,451", "Leeds,12,0450"])
def test_commas_make_no_other_quote_pass(quote):
    assert Index(TOWNS).find(quote) == []


def test_a_row_far_down_is_shown_under_its_caption_and_whole_header():
    rows = [f"Depot D{n} | {n + 100} | {n + 900}" for n in range(500)]
    head = "Vans by depot\n | Owned | Hired\nDepot | 2024 | 2024"
    text = "\n".join([head, *rows])
    index = Index(Page("", text=text, tables=(Table(14, len(text), 2),)))
    (row,) = index.find(rows[400])
    for shown in (index.in_context([row]), index.passages("Depot D400", 200)):
        assert index.text_of(shown).startswith("Vans by depot\n| Owned | Hired\nDepot | 2024 | 2024")
        assert row in shown

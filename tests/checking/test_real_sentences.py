"""Sentences as reports and news write them, each beside a source that says the same or nearly so."""

import pytest
from support.checks import outcome, ruling

from polyroute.sources.index import Index
from polyroute.sources.page import Page

CLUBS = (
    "Club | Sport | Founded\nRiga Wolves | Hockey | 1946\nDaugava | Hockey | 1951\nSkonto | Football | 1991"
)
SALES = "Segment | Sales\nInternal | 120\nInternational | 450"
BUSES = "The plan adds 35 electric buses and retires 20 diesel buses."
EARNINGS = "Earnings per share were $1.32, compared with $1.10 a year earlier."
QUARTERS = "In $ millions\nItem | Q3 2024 | Q3 2023\nRevenue | 930 | 811\nNet income | 172 | 145"
REGIONS = "region | year | units | return_rate\nNorth | 2023 | 1350 | 0.031\nWest | 2023 | 1720 | 0.052"
LIMIT = "Do not take more than 1,200 mg in 24 hours."
both_ways = pytest.mark.parametrize("quoted", [True, False], ids=["with quotes", "without"])


@both_ways
@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("The usual adult dose is 50 mcg once a day.", "The usual adult dose is 50 mg once a day."),
        ("Keep the vaccine below 8 °C in transit.", "Keep the vaccine below 8 °F in transit."),
        ("The tank holds 50 litres of diesel.", "The tank holds 50 gallons of diesel."),
        ("The fire burned 500 hectares of forest.", "The fire burned 500 acres of forest."),
        ("Turnout rose by 2 percentage points.", "Turnout rose by 2%."),
        ("The province pledged CAD 500 million.", "The province pledged USD 500 million."),
        ("The listing raised HK$500 million.", "The listing raised US$500 million."),
        ("The plant cost 500 million yuan.", "The plant cost 500 million yen."),
        ("Booking.com paid $1.5 million.", "Booking.com paid $1,500 million."),
        ("Contract margin was -3.2%.", "Contract margin was 3.2%."),
        ("Sales plummeted 12% in the quarter.", "Sales rose 12% in the quarter."),
        (SALES, "International sales were 120."),
        ("The company runs five plants.", "The company runs three plants."),
        ("The museum closes at 17:30.", "The museum closes at 5:45 pm."),
        ("Hamilton set a lap of 1:26.355.", "Hamilton set a lap of 1:26.535."),
        (BUSES, "The plan adds 20 electric buses."),
        (BUSES, "The agency employs 35 people."),
        ("The line is 14 miles long and will have 11 stations.", "The line will have 14 stations."),
        ("Of the riders, 68% were satisfied and 19% were dissatisfied.", "19% of riders were satisfied."),
        (EARNINGS, "Earnings per share were $1.10, compared with $1.32 a year earlier."),
        (QUARTERS, "Net income rose from $172 million to $145 million."),
        (QUARTERS, "Net income grew by $172 million in Q3 2024."),
        ("Operating margin was 18.5%, up 120 basis points.", "Operating margin rose 18.5%."),
        (REGIONS, "East sold 1,350 units in 2023."),
        (REGIONS, "Total units sold in 2023 were 1,720."),
        (
            "See a doctor if pain lasts more than 10 days or fever lasts more than 3 days.",
            "See a doctor if fever lasts more than 10 days.",
        ),
        (LIMIT, "Take at least 1,200 mg in 24 hours."),
        ("The fee is $15,000 per month.", "The annual fee is $15,000."),
        ("The supplier must maintain 99.9% uptime.", "The supplier must maintain 100% uptime."),
        ("Microsoft's income was $42,959 million.", "Oracle's income was $42,959 million."),
    ],
)
def test_a_near_miss_is_not_confirmed(source, sentence, quoted):
    assert outcome(sentence, source, quoted=quoted) in ("wrong", "unconfirmed")


@both_ways
@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("The usual adult dose is 500 mcg once a day.", "The usual adult dose is 0.5 mg once a day."),
        ("The listing raised HK$500 million.", "The listing raised $500 million."),
        ("ROE fell to 12% last year.", "The bank had an ROE of 12%."),
        (SALES, "International sales were 450."),
        ("The museum closes at 17:30.", "The museum closes at 5:30 pm."),
        ("Hardy lives alone. The 89-year-old was rescued.", "Hardy, 89, was rescued."),
        (
            "212 people were killed in the floods. A further 900 were hurt.",
            "The floods left 212 people dead and 900 injured.",
        ),
        (
            "Oslo failed last May in its bid to host the 2019 games.",
            "Oslo had failed to win the bid to host the 2019 games.",
        ),
        ("Revenue was $4.2 million, up from $2.1 million.", "Revenue doubled."),
        (BUSES, "The plan retires 20 diesel buses."),
        (EARNINGS, "Earnings per share rose from $1.10 to $1.32."),
        (QUARTERS, "Compared with Q3 2023, net income rose to $172 million."),
        (QUARTERS, "In Q3 2024, net income improved on last year's $145 million."),
        (QUARTERS, "Net income of $172 million was above Q3 2023."),
        (LIMIT, "Take no more than 1,200 mg in 24 hours."),
        ("Price inflation was 5%.", "Prices rose 5%."),
        ("Leeds beat York 81-61 in the first contest.", "Leeds beat York 81-61 in the first game."),
        ("It is only 30 km (20 miles) east of the capital.", "The village lies 30 km east of the capital."),
        ("Cook on low for 6 - 8 hours or until done.", "Cook the stew on low for 6-8 hours."),
        ("3 Roast the beef for about 20 minutes.", "Roast the joint of beef for about 20 minutes."),
        ("There is a 42 percentage chance of rain.", "There is a 42% chance of rain."),
        (
            "Those who booked need not worry, as it will offer refunds.",
            "It will offer refunds to those who booked.",
        ),
        ("Player | Wins | Top 10\nSingh | 0 | 4\nLee | 2 | 7", "Singh made the top 10 at the majors."),
        (
            " | 2019 | 2018 | % Change\nEBITDA | 34.4 | 26.2 | 31\nSales | 100 | 80 | 25",
            "EBITDA was 34.4 in 2019, against 26.2 in 2018, a change of +31.3%.",
        ),
        (" | 2019 | 2018\nSensors (1) | 1,221 | 1,280", "Sensors (1) went from 1,280 to 1,221 (-4.6%)."),
        ("Notice of 30 days is required.", "Notice of 30 days is required (§10.8)."),
        ("Bake the rolls for 25 minutes.", "Bake the rolls for 25 minutes (Passage 2)."),
        ("Hamilton set a lap of 1:26.355.", "Hamilton's lap took 1:26.355."),
        (
            "The filing gives the charge, but does not quantify the tax effect.",
            "The filing does not quantify the tax effect.",
        ),
    ],
)
def test_a_true_sentence_in_other_words_is_confirmed(source, sentence, quoted):
    assert outcome(sentence, source, quoted=quoted) == "confirmed"


def test_a_count_of_rows_is_left_open_and_is_given_no_rival():
    (claim,) = ruling("The city has 2 hockey clubs.", CLUBS, quoted=False).claims
    assert (claim.status, claim.figures[0].outcome) == ("unjudged", "unconfirmed")
    assert "it gives" not in claim.reason


@pytest.mark.parametrize(("heading", "expected"), [("Fiscal 2019", "confirmed"), ("Fiscal 2017", "wrong")])
def test_a_heading_dates_the_figures_under_it(heading, expected):
    source = "In fiscal 2019, revenue was $125,843 million."
    assert outcome("Revenue was $125,843 million.", source, context=("Results", heading)) == expected


@pytest.mark.parametrize(
    ("label", "is_right"), [("Revenue ($ million)", True), ("Revenue ($ billion)", False)]
)
def test_a_rows_label_gives_its_cells_their_scale(label, is_right):
    source = "(In millions)\nItem | 2019 | 2018\nRevenue | $125,843 | $110,360"
    assert (outcome(f"{label} | 125,843", source, header="Item | 2019") == "confirmed") == is_right


@pytest.mark.parametrize(("header", "is_right"), [("Acme | Borg", True), ("Borg | Acme", False)])
def test_two_companies_columns_cannot_be_swapped(header, is_right):
    sources = "Acme's revenue was $412 million.", "Borg's revenue was $350 million."
    found = outcome("Revenue | $412 million | $350 million", *sources, header=f"Item | {header}")
    assert (found == "confirmed") == is_right


@pytest.mark.parametrize(
    ("source", "sentence", "formula"),
    [
        (REGIONS, "The West's return rate was 5.2% in 2023.", "0.052 * 100"),
        (
            "Late payments bear interest of 1.5% per month.",
            "Late payments bear interest of 18% per year.",
            "1.5 * 12",
        ),
    ],
)
def test_a_conversion_is_left_open_until_a_formula_gives_it(source, sentence, formula):
    assert outcome(sentence, source, quoted=False) == "unconfirmed"
    assert outcome(sentence, source, quoted=False, formulas=[formula]) == "confirmed"


def test_a_figure_belongs_to_the_section_that_it_stands_in():
    adults, children = "Adults\nTake 400 mg every 6 hours.\n", "Children\nTake 200 mg every 8 hours."
    page = Index(Page("", text=adults + children, places=((0, "Adults"), (len(adults), "Children"))))
    assert outcome("Children should take 200 mg every 8 hours.", page, quoted=False) == "confirmed"
    assert outcome("Children should take 400 mg every 8 hours.", page, quoted=False) != "confirmed"


def test_a_conversion_in_brackets_is_no_fault():
    page = "Reheat the soup to 165 °F. Then bake the bread at 200 °C."
    assert outcome("Reheat the soup to 165°F (74°C).", page, quoted=False) == "unconfirmed"


def test_a_sentence_past_the_limit_of_figures_is_left_open():
    counts = ", ".join(map(str, range(100, 161)))
    (claim,) = ruling(f"They counted {counts}.", f"The counts were {counts}.").claims
    assert (claim.status, claim.is_confirmed) == ("unjudged", False)
    assert "more than 60 figures" in claim.reason

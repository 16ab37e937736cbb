"""A claim's figures beside one piece of evidence: what passes, what does not, and what is found instead."""

import pytest
from support.checks import holds, outcome, ruling

TWO_YEARS = "Revenue was $412.6 million in 2024, up from $350 million in 2023."


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        ("It opened on 1 May 2019 with 6 shops.", "It opened on May 1, 2019.", "It opened on 6 May 2019."),
        ("It ran from 1 May 2019 to 6 June 2020.", "It ended on 2020-06-06.", "It ended on 6 June 2019."),
        ("It ran from 1 May 2019 to 6 June 2020.", "It began in May 2019.", "It began in May 2020."),
        ("The fair is on 3-5 May 2024.", "It ends on May 5th, 2024.", "It ends on 7 May 2024."),
        ("Filed 03/24/2024.", "It was filed on 24 March 2024.", "It was filed on 24 April 2024."),
        ("Closed | 31-Mar-2024 | yes", "It closed on March 31, 2024.", "It closed on March 13, 2024."),
        (
            "Das Werk wurde am 6. März 2019 eröffnet.",
            "It opened on 6 March 2019.",
            "It opened on 6 May 2019.",
        ),
        ("Abrió el 6 de mayo de 2019.", "It opened on 6 May 2019.", "It opened on 5 June 2019."),
        ("工場は2019年5月6日に開業した。", "It opened on 6 May 2019.", "It opened on 5 June 2019."),
        ("It was built in 1968.", "It was built in the 1960s.", "It was built in the 1970s."),
        ("It takes 5-7 days, or 10-12 by sea.", "It takes 5 to 7 days.", "It takes 5 to 10 days."),
        ("She led it in 2003–05, and left in 2009.", "She led it in 2003-2005.", "She led it in 2003-2009."),
        ("The fee went from $5 to $7.", "It was raised from $5 to $7.", "It went from $7 to $5."),
        ("It expects $5-7 million.", "It expects up to $7 million.", "It expects $5-70 million."),
    ],
)
def test_a_date_or_a_range_is_one_value(page, right, wrong):
    holds(page, right, wrong)


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        ("It was founded in 2000.", "It dates from 2000.", "It has 2000 employees."),
        ("Some 2000 people came.", "About 2,000 people came.", "They came in 2000."),
        ("It sold 1950 bikes.", "It sold 1,950 bikes.", "It sold bikes in 1950."),
        ("Version 3.0 is out.", "It released version 3.", "It has 3 plants."),
        ("Version 3.10 is out.", "It released v3.10.", "It released version 3.1."),
        ("It needs Python 3.10 or so.", "It runs on Python 3.10.", "It runs on Python 3.1."),
        ("COVID-19 closed it.", "It was closed by Covid 19.", "It closed 19 shops."),
        ("Rates rose 25 basis points.", "Rates rose 0.25 percentage points.", "Rates rose 25%."),
        ("Rates rose 0.5 percentage points.", "Rates rose 50 bps.", "Rates rose 5 bps."),
        ("Rates will rise by 25-50 basis points.", "Rates will rise at least 0.25%.", "Rates will rise 25%."),
        ("It paid 45 cents a share.", "It paid $0.45 a share.", "It paid $45 a share."),
        ("It paid $0.45 a share.", "It paid 45 cents a share.", "It paid 54 cents a share."),
        ("One in four adults cycles.", "25% of adults cycle.", "One in five adults cycles."),
        ("24% of adults cycle.", "About 1 in 4 adults cycles.", "One in three adults cycles."),
        ("45% of adults cycle.", "45 in 100 adults cycle.", "48 in 100 adults cycle."),
        ("It won 12 games against (15) Hull.", "It beat 15th-ranked Hull.", "It beat 12th-ranked Hull."),
        ("It won 3 out of 5 cases.", "It won 3 cases.", "It won 4 out of 5 cases."),
        ("A bus is 7.4 years old.", "A bus is more than seven years old.", "A bus is over eight years old."),
        ("It paid 14.2p a share.", "It paid £0.142 a share.", "It paid £14.20 a share."),
        ("It is 14% below the plan.", "It is down 14%.", "It is 14% above the plan."),
        ("More than 500 came.", "Over 500 came.", "Fewer than 500 came."),
        ("In all, 480 came.", "Fewer than 500 came.", "More than 500 came."),
        ("Sales grew 11.6%.", "Sales grew nearly 12%.", "Sales grew more than 12%."),
        ("No more than 40 may enter.", "Up to 40 may enter.", "At least 40 may enter."),
        ("The rate is 4 × 10⁻⁵ here.", "The rate is 0.00004.", "The rate is 4 × 10^5."),
        ("The rate is 4 × 10⁵ here.", "The rate is 4 x 10^5.", "The rate is 4 × 10^6."),
        ("It holds 10⁶ cells.", "It holds a million cells.", "It holds 10 cells."),
        ("Item | Value\nSum | 5.288025E+04", "The sum is 52,880.25.", "The sum is 5.29."),
        ("It covered 140 clinics⁶² [4, 9].", "It covered 140 clinics.", "It covered 62 clinics."),
        ("It covered 140 clinics [4, 9].", "It covered 140 clinics [7].", "It covered 9 clinics."),
    ],
)
def test_each_kind_of_figure_is_read_as_what_it_is(page, right, wrong):
    holds(page, right, wrong)


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        (
            "한빛전자의 2024년 매출은 350억 원이었다.",
            "It had 35 billion won in 2024.",
            "매출은 350조 원이었다.",
        ),
        ("매출은 3조 5000억원이었다.", "It had 3.5 trillion won.", "It had 3.5 billion won."),
        (
            "بلغت إيرادات الشركة 45 مليون دولار في عام 2024.",
            "It had $45 million in 2024.",
            "بلغت 45 مليار دولار.",
        ),
        (
            "ارتفعت المبيعات بنسبة ١٢٫٥٪ في عام ٢٠٢٤.",
            "Sales rose 12.5% in 2024.",
            "ارتفعت المبيعات بنسبة ٥٫١٢٪.",
        ),
        ("Şirketin geliri 12 milyon lira oldu.", "It made 12 million lira.", "Geliri 12 milyar lira oldu."),
        ("Satışlar %12,5 arttı.", "Sales rose 12.5%.", "Sales rose 125%."),
        ("Şirket 12 bin kişi çalıştırıyor.", "It has 12,000 staff.", "It has 12 staff."),
        ("Die Schulden betragen 1 Billion Euro.", "The debt is €1 trillion.", "The debt is 1 billion euros."),
        ("The debt is 1 billion euros.", "Die Schulden sind 1 Milliarde Euro.", "Das ist 1 Billion Euro."),
        ("La deuda es de 3 mil millones de euros.", "The debt is €3 billion.", "The debt is €3 million."),
        ("कंपनी की आय 45 करोड़ रुपये थी।", "It made 450 million rupees.", "It made 45 million rupees."),
        ("Doanh thu đạt 45 tỷ đồng.", "It made 45 billion dong.", "It made 45 million dong."),
        ("รายได้ 45 ล้านบาท", "It made 45 million baht.", "It made 45 billion baht."),
        ("The depot has 12 bin lorries.", "It has 12 lorries.", "It has 12,000 lorries."),
    ],
)
def test_other_languages_have_their_own_scales_and_separators(page, right, wrong):
    holds(page, right, wrong)


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        (TWO_YEARS, "In 2023 revenue was $350 million.", "In 2024 revenue was $350 million."),
        (TWO_YEARS, "2024 revenue was $412.6M.", "2023 revenue was $412.6M."),
        (TWO_YEARS, "It rose from $350M to $412.6M in 2024.", "It was $350M in 2024 and $412.6M in 2023."),
        ("It made $9m in 2024, against $7m a year earlier.", "It made $7m in 2023.", "It made $7m in 2024."),
        (
            "It made $9m and $7m in 2024 and 2023, respectively.",
            "It made $7m in 2023.",
            "It made $9m in 2023.",
        ),
        (
            "In 2023 it made $7m.\nIn 2024 it moved.",
            "It made $7m before its 2024 move.",
            "It made $7m in 2024.",
        ),
        ("Its 90 vans in 2024 beat the 70 of 2023.", "It had 70 in 2023.", "It had 90 in 2023."),
        ("It sold 90 in Q1 and 70 in Q2.", "It sold 70 in the second quarter.", "It sold 70 in Q1."),
        (
            "Cost was the worry for 38%, and noise for 22%.",
            "Noise worried 22%.",
            "Cost was the worry for 22%.",
        ),
        ("It has 90 shops and 12 vans.", "It runs 90 stores.", "It has 90 vans."),
    ],
)
def test_a_figure_keeps_the_time_and_the_thing_that_it_is_said_of(page, right, wrong):
    holds(page, right, wrong)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("It rose from $350M to $412.6M, up 17.9%.", "It rose from $350M to $412.6M, up 15.2%."),
        ("It rose 18% to $413M, from $350M.", "It fell 18% to $413M, from $350M."),
        ("It rose by $62.6M, from $350M to $412.6M.", "It rose by $62.6B, from $350M to $412.6M."),
        ("It rose from $350M to $412.6M (+17.9%).", "It rose from $300M to $412.6M (+37.5%)."),
    ],
)
def test_a_change_follows_from_two_confirmed_figures_of_its_sentence(right, wrong):
    holds(TWO_YEARS, right, wrong)


@pytest.mark.parametrize("quoted", [True, False])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("The $350M was 84.8% of the later $412.6M.", "The $350M was 17.9% of the later $412.6M."),
        ("At $412.6M it was 1.2 times the $350M.", "At $412.6M it was 1.4 times the $350M."),
        ("$350M and $412.6M make $762.6M in total.", "$350M and $412.6M make $772.6M in total."),
        ("Revenue rose 17.9% to $412.6M.", "Revenue rose 15.2% to $412.6M."),
    ],
)
def test_code_does_not_guess_at_other_sums(right, wrong, quoted):
    assert outcome(right, TWO_YEARS, quoted=quoted) == "unconfirmed"
    assert outcome(wrong, TWO_YEARS, quoted=quoted) != "confirmed"


def test_a_date_is_found_among_many():
    page = (
        "It met on " + ", ".join(f"{day} May {year}" for year in range(1990, 2020) for day in (1, 2, 3)) + "."
    )
    holds(page, "It met on 3 May 2019.", "It met on 4 May 2019.")


def test_percentages_differ_by_points():
    page = "The margin was 18.5% in 2023 and 21% in 2024."
    holds(page, "It rose 2.5 points, from 18.5% to 21%.", "It rose 3.5 points, from 18.5% to 21%.")
    holds(page, "It rose 250 bps, from 18.5% to 21%.", "It rose 25 bps, from 18.5% to 21%.")


@pytest.mark.parametrize(
    ("claim", "rival"),
    [
        ("Revenue was $421.6 million in 2024.", "$412.6 million"),
        ("Sales were $360 million in 2023.", "$350 million"),
        ("Acme has 480 employees.", "450"),
        ("The plant opened on 6 May 2019.", "1 May 2019"),
        ("Work there started on 1 August 2019.", ""),
        ("It booked revenue of $412.6 billion from all its markets.", ""),
        ("Acme's revenue was $421.6 million in 2024.", ""),
        ("Acme spent $12 million on research.", ""),
        ("Acme has 12 warehouses.", ""),
        ("Revenue will be $500 million in 2026.", ""),
        ("Borealis's revenue was $90 million in 2024.", ""),
    ],
)
def test_what_the_page_gives_instead_is_said_only_where_it_is_certain(claim, rival):
    page = f"Acme has 450 employees. {TWO_YEARS} The plant opened on 1 May 2019."
    (found,) = ruling(claim, page, quoted=False).claims
    assert found.status == "number_mismatch" or not found.is_confirmed
    assert ("(it gives" in found.reason) == bool(rival)
    assert rival in found.reason
    assert rival in found.found


def test_a_date_that_is_counted_from_another_is_left_open():
    page = "On December 20, 2018 it said that the first debate is planned for June."
    assert outcome("The first debate is in June 2019.", page) == "unconfirmed"

"""A query as a claim's evidence, and spans of time in a formula."""

import json
import random
import sys
from datetime import date, timedelta

import pytest
from support import briefs

from polyroute.checking import rulings
from polyroute.checking.claims import Claim
from polyroute.checking.proofs import Cited
from polyroute.checking.rulings import Checker
from polyroute.citations.sentence import Sentence
from polyroute.figures import spans
from polyroute.sources.index import Index
from polyroute.sources.readers import as_page

ORDERS = """\
id,day,depot,vans,Revenue ($m),discount,weight (kg)
11,2023-03-01,Leeds,120,1.5,10%,500
12,2023-09-14,York,35,0.5,20%,700
13,2024-01-20,Leeds,830,4.25,10%,750
14,2024-06-30,Hull,965,2.0,0%,1200
"""
BY_YEAR = "SELECT strftime('%Y', day) AS year, SUM(vans) AS vans FROM table1 GROUP BY 1"
BY_DEPOT = "SELECT depot, SUM(vans) FROM table1 GROUP BY 1"
TOTAL = "SELECT SUM(vans) FROM table1"
REVENUE = 'SELECT SUM("Revenue ($m)") FROM table1'


@pytest.fixture(scope="module")
def orders():
    return Index(as_page(ORDERS.encode(), name="orders.csv"))


@pytest.mark.parametrize(
    ("text", "sql"),
    [
        ("The depots sold 1,950 vans.", TOTAL),
        ("From 2023 to 2024 they sold about 2,000 vans.", TOTAL),
        ("They sold 155 vans in 2023 and 1,795 in 2024.", BY_YEAR),
        ("Leeds sold 950 vans, and York 35.", BY_DEPOT),
        ("In 2024 they sold 1,795 vans.", f"{TOTAL} WHERE day LIKE '2024%'"),
        ("In 2024 they sold 1,795 vans.", f"{TOTAL} WHERE day BETWEEN '2024-01-01' AND '2024-12-31'"),
        ("3 orders had more than 100 vans.", "SELECT COUNT(*) FROM table1 WHERE vans > 100"),
        ("York had 1 order.", "SELECT COUNT(*) FROM table1 WHERE depot = 'York'"),
        ("There are 3 depots.", "SELECT COUNT(DISTINCT depot) FROM table1"),
        ("Order 13 had 830 vans.", "SELECT vans FROM table1 WHERE id = 13"),
        ("The average order had 487.5 vans.", "SELECT AVG(vans) FROM table1"),
        ("The median order had 475 vans.", "SELECT median(vans) FROM table1"),
        ("Revenue was $8.25 million.", REVENUE),
        ("The mean discount was 10%.", "SELECT AVG(discount) FROM table1"),
        ("The lowest discount was 0%.", "SELECT MIN(discount) FROM table1"),
        ("Leeds had 50% of the orders.", "SELECT 100.0 * SUM(depot = 'Leeds') / COUNT(*) FROM table1"),
        ("Leeds had 48.7% of the vans.", "SELECT SUM(vans * (depot = 'Leeds')) / SUM(vans) FROM table1"),
        ("They weighed 3.15 tonnes.", 'SELECT SUM("weight (kg)") FROM table1'),
        ("The largest order came on 30 June 2024.", "SELECT day FROM table1 ORDER BY vans DESC LIMIT 1"),
        ("2024 was the best year, with 1,795 vans.", f"{BY_YEAR} ORDER BY 2 DESC LIMIT 1"),
        (
            "It was March 120, January 830, June 965 and September 35.",
            "SELECT strftime('%m', day) AS month, SUM(vans) FROM table1 GROUP BY 1",
        ),
        (
            "Jun had 965 vans.",
            "SELECT substr('JanFebMarAprMayJun', strftime('%m', max(day)) * 3 - 2, 3), vans FROM table1",
        ),
        ("Big orders were 0 in 2023 and 2 in 2024.", BY_YEAR.replace("(vans)", "(vans > 500)")),
        ("Hull had the largest order.", "SELECT depot FROM table1 ORDER BY vans DESC LIMIT 1"),
        (
            "Sales fell by 85 vans.",
            "SELECT (SELECT vans FROM table1 WHERE id = 12) - vans FROM table1 WHERE id = 11",
        ),
    ],
)
def test_a_query_confirms_what_it_gives(orders, text, sql):
    claim = rulings.checked(Claim("c", text, sql=sql), orders)
    assert (claim.status, claim.is_confirmed, claim.reason) == ("unjudged", True, "")


@pytest.mark.parametrize(
    ("text", "sql", "reason"),
    [
        ("They sold 1,590 vans.", TOTAL, "does not give 1,590, but: 1950"),
        ("They sold 965 vans.", TOTAL, "does not give 965"),
        ("They sold 1,795 vans in 2023.", BY_YEAR, "for 2023, but for 2024"),
        ("York sold 950 vans.", BY_DEPOT, "in that row and column"),
        (
            "March had 965 vans.",
            "SELECT strftime('%m', day), SUM(vans) FROM table1 GROUP BY 1",
            "in that row",
        ),
        (
            "The weight was 1,950.",
            'SELECT SUM(vans) vans, SUM("weight (kg)") weight FROM table1',
            "and column",
        ),
        ("In 2023 they sold 1,795 vans.", f"{TOTAL} WHERE day LIKE '2024%'", "could not confirm 2023"),
        ("Revenue was $8.25 billion.", REVENUE, "does not give"),
        ("Revenue was €8.25 million.", REVENUE, "in that currency"),
        ("They weighed 3,150 g.", 'SELECT SUM("weight (kg)") FROM table1', "does not give"),
        ("They sold about 5,000 vans.", f"{TOTAL} WHERE vans < 5000", "does not give 5,000"),
        ("They sold 1,950 million vans.", f'{TOTAL} WHERE "Revenue ($m)" > 0', "does not give"),
        ("Sales were $1,950 million.", 'SELECT SUM(vans), SUM("Revenue ($m)") FROM table1', "does not give"),
        ("4% of orders were late.", "SELECT COUNT(*) FROM table1", "does not give 4%"),
        ("Bath sold 0 vans.", "SELECT COUNT(*) FROM table1 WHERE depot = 'Bath'", "could not confirm 0"),
        ("Bath sold 5 vans.", f"{TOTAL} WHERE depot = 'Bath'", "finds nothing"),
        ("They sold 5 vans.", "DELETE FROM table1", "may only read"),
    ],
)
def test_a_query_does_not_confirm_anything_else(orders, text, sql, reason):
    claim = rulings.checked(Claim("c", text, sql=sql), orders)
    assert (claim.is_confirmed, reason in claim.reason) == (False, True), claim.reason


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 47",
        "SELECT 47 FROM table1",
        "SELECT '47' FROM table1 LIMIT 1",
        "SELECT 40 + 7 FROM table1",
        "SELECT MAX(47) FROM table1",
        "SELECT 47 + 0 * SUM(vans) FROM table1",
        "SELECT 4 * 12 - 1 + COUNT(*) - COUNT(*) FROM table1",
        "SELECT SUM(vans) / SUM(vans) * 47 FROM table1",
        "SELECT 6 * 8 - 1 + SUM(vans) * 1e-9 FROM table1",
        "SELECT SUM(vans) - 1903 FROM table1",
        "SELECT SUM(vans) - (SELECT 1903) FROM table1",
        "SELECT replace(SUM(vans), '1950.0', '47') FROM table1",
        "SELECT COUNT(*) FROM (SELECT 1 FROM table1, table1, table1 LIMIT 47)",
        "SELECT COUNT(*) * 10 + 7 FROM table1",
        "SELECT COUNT(*) / 4 * 47 FROM table1",
        "SELECT COUNT(*) * 11.75 FROM table1",
        "SELECT MIN(47, SUM(vans)) FROM table1",
        "SELECT CASE WHEN COUNT(*) = 4 THEN 47 ELSE COUNT(*) END FROM table1",
        "SELECT CASE WHEN COUNT(*) = 4 THEN 6 * 8 - 1 END FROM table1",
        "SELECT unicode('/') FROM table1 WHERE vans = 120",
        "SELECT 47, SUM(vans) FROM table1",
        "SELECT 47 UNION SELECT SUM(vans) FROM table1",
        'SELECT SUM(vans) AS "47 vans" FROM table1',
        "SELECT SUM(vans) FROM table1 WHERE vans <> 47",
        "SELECT 'sold 47 in ' || depot FROM table1 LIMIT 1",
        "WITH t(vans) AS (VALUES (20), (27)) SELECT SUM(vans) FROM t, table1 WHERE id = 11",
    ],
)
def test_a_constant_in_disguise_proves_nothing(orders, sql):
    claim = rulings.checked(Claim("c", "They sold 47 vans.", sql=sql), orders)
    assert (claim.status, claim.is_confirmed) == ("number_mismatch", False)


@pytest.mark.parametrize(
    ("table", "total", "is_confirmed"),
    [
        ("£ million,fees\nTickets,8.1\nMooring,2.2\n", "£10.3 million", True),
        ("£ million,fees\nTickets,8.1\nMooring,2.2\n", "£10.3 billion", False),
        ("£ million,fees\nTickets,8.1\nMooring,2.2\n", "$10.3 million", False),
        ("Sales (£ million),fees\n40,8.1\n50,2.2\n", "£10.3 million", False),
    ],
)
def test_the_header_of_a_table_s_labels_gives_a_query_its_scale(table, total, is_confirmed):
    claim = Claim("c", f"The fees came to {total}.", sql="SELECT SUM(fees) FROM table1")
    page = Index(as_page(table.encode(), name="fees.csv"))
    assert rulings.checked(claim, page).is_confirmed == is_confirmed


def test_a_formula_takes_its_operands_from_a_query(orders):
    sql = "SELECT depot, SUM(vans) FROM table1 WHERE vans > 30 GROUP BY 1"
    for gap, holds in ((15, True), (16, False)):
        sentence = Sentence(
            "s", f"In 15-day orders above 30 vans, Hull led Leeds by {gap}.", formulas=["965 - 950"]
        )
        assert Checker(lambda _: orders).check(sentence, [Cited("a", sql=sql)]).is_confirmed == holds


def test_claims_and_footnotes_run_their_queries(cli, machine):
    machine.write("orders.csv", ORDERS)
    machine.write("note.txt", "The fleet has 40 drivers.")
    lines = [{"text": f"They sold {n} vans.", "url": "orders.csv", "sql": TOTAL} for n in ("1,950", "965")]
    machine.write("claims.jsonl", "\n".join(map(json.dumps, lines)))
    claims = cli("verify", "--claims", "claims.jsonl", "--no-model", "--json", code=1).json["claims"]
    assert [(each["status"], each["sql"]) for each in claims] == [
        ("unjudged", TOTAL),
        ("number_mismatch", TOTAL),
    ]
    memo = (
        "They sold 1,950 vans [1][^q1]. They sold 965 vans [1][^q1]. The 40 drivers sold 1,950 vans "
        "[1][2][^q1]. There were 4 orders [^q2].\n\n## Sources\n\n1. [Orders](orders.csv)\n2. "
        "[Note](note.txt)\n\n"
        f"[^q1]: sql: {TOTAL}\n[^q2]: sql: `SELECT COUNT(*)\n    FROM orders`\n"
    )
    machine.write("memo.md", memo)
    result = cli("verify", "memo.md", "--source=orders.csv", "--no-model", "--json", code=1).json
    assert [(each["id"], each["status"]) for each in result["claims"]] == [
        ("s1", "unjudged"),
        ("s2", "number_mismatch"),
        ("s3.1", "unjudged"),
        ("s3.2", "unjudged"),
        ("s4", "unjudged"),
    ]
    assert result["counts"]["unconfirmed"] == 0


SUPPORT = Index(
    "Support for Trixie ends on 31 May 2029. Support for Forky ends in October 2030. It has 40 users."
)
QUESTION = "How long has each left on 1 January 2027, for our 300 servers?"
LEFT = 'months("2027-01-01", "2029-05-31")'


def ruled(text, *formulas, **more):
    sentence = Sentence("s", text, formulas=formulas, given=QUESTION, **more)
    return Checker(lambda _: SUPPORT).check(sentence, [Cited("a", units=range(3))])


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("On 1 January 2027, Trixie has 28 months left.", [LEFT]),
        ("Trixie has 881 days left, until 31 May 2029.", ["days('2027-01-01', '2029-05-31')"]),
        ("Counting both ends, Trixie has 882 days.", ["days('2027-01-01', '2029-05-31') + 1"]),
        ("Trixie has two full years left.", [LEFT.replace("months", "years")]),
        ("Trixie has 2.3 years left.", [f"{LEFT} / 12"]),
        ("Trixie has 2 years and 4 months left.", [LEFT.replace("months", "years"), f"{LEFT} - 2 * 12"]),
        ("Forky has 45 months left.", ['months("2027-01-01", "2030-10")']),
        ("That is 7.5 of our 300 servers for each user.", ["300 / 40"]),
    ],
)
def test_a_formula_may_use_the_question_s_dates_and_figures(text, formulas):
    ruling = ruled(text, *formulas)
    assert ruling.is_confirmed, ruling.objection


@pytest.mark.parametrize(
    ("text", "formulas", "reason"),
    [
        ("Trixie has 29 months left.", [LEFT], "it gives 28"),
        ("Trixie has 28 years left.", [LEFT], "it gives 28"),
        ("Trixie has 27 months left.", ['months("2027-02-01", "2029-05-31")'], "gives 2027-02-01"),
        ("On 1 February 2027, Trixie has 28 months left.", [LEFT], "1 February 2027"),
        ("Forky has 45 months left.", ['months("2027-01-01", "2030-10-31")'], "but October 2030"),
        ("Trixie has 28 months left.", ['months("2027-01-01", "2029-02-30")'], "calendar"),
        ("Trixie has 28 months left.", ['months("2027-01-01")'], "takes two dates"),
        ("Support for Trixie ends on 1 January 2027.", [], "1 January 2027"),
        ("Trixie has 300 users.", [], "300"),
        ("Trixie has 300 users and 28 months left.", [LEFT], "300"),
        ("Trixie runs on 600 servers, twice as many.", ["300 * 2"], "confirm no fact"),
    ],
)
def test_a_wrong_span_fails_and_the_question_confirms_no_fact(text, formulas, reason):
    ruling = ruled(text, *formulas)
    assert (ruling.is_confirmed, reason in ruling.objection) == (False, True), ruling.objection


@pytest.mark.parametrize("formula", ["40 * (1 + 5%) ^ 3", "40 * 1.05 ^ 3", "40 * (1 + 5 / 100) ^ 3"])
def test_an_assumption_brings_figures_of_its_own_and_its_formula_is_worked_out(formula):
    text = "If users grow 5% a year, there are {} in 3 years."
    assert ruled(text.format(46), formula, is_assumption=True).is_confirmed
    assert not ruled(text.format(64), formula, is_assumption=True).is_confirmed
    assert not ruled(text.format(46), formula).is_confirmed


def test_whole_months_never_overshoot():
    chance = random.Random(1)
    for _ in range(500):
        start = date(2020, 1, 1) + timedelta(chance.randrange(2000))
        end = start + timedelta(chance.randrange(2000))
        months = spans.months(start, end)
        assert months * 28 <= spans.days(start, end) < (months + 1) * 31
        assert (spans.months(end, start), spans.years(start, end)) == (-months, months // 12)
    assert spans.months(date(2024, 1, 31), date(2024, 2, 29)) == 1


def test_verify_s_verifier_confirms_a_sum_only_by_a_query_that_gives_it(cli, machine, model):
    def verdicts(request):
        pointers = {"1,950": TOTAL, "1,960": TOTAL, "1,970": "SELECT 1970 FROM table1"}
        said = briefs.statements_in(request)
        found = {id: sql for id, text in said.items() for figure, sql in pointers.items() if figure in text}
        return {
            "verdicts": [
                {"id": id, "verdict": "PASS" if id in found else "FAIL", "sql": found.get(id)} for id in said
            ]
        }

    model.script = verdicts
    machine.settings(executables={"hermes": sys.executable})  # it need only be there
    machine.write("orders.csv", ORDERS)
    machine.write("memo.md", " ".join(f"The depots sold {n:,} vans in total." for n in (1950, 1960, 1970)))
    right, wrong, made_up = cli("verify", "memo.md", "--source=orders.csv", "--json", code=3).json["claims"]
    assert (right["status"], right["sql"]) == ("supported", TOTAL)
    assert (wrong["status"], made_up["status"]) == ("unjudged", "unjudged")
    assert ("gives 1950" in wrong["reason"], "proves nothing" in made_up["reason"]) == (True, True)
    assert "For sql: table1 (also orders): 4 rows; columns id, day" in model.requests[0].prompt

"""A brief's parts, dates, assumptions, queries, charts and revisions."""

import re
from pathlib import Path

import pytest
from support import briefs
from support.briefs import claim, crew
from support.desk import drafts, texts

from polyroute.brain.export import export
from polyroute.brain.outputs.language import phrases
from polyroute.citations.marks import ASSUMPTION
from polyroute.runs.answers import Answer

SOLD, STAFF = "Acme sold 12,000 bikes.", "Acme has 40 staff."
PLAN = {"parts": ["How many bikes?", "How many staff?"], "tasks": [{"id": "t1", "goal": "Find t1"}]}
RAIN = "date,rain,weather\n" + "".join(
    f"{year}/{month:02}/01,{year % 10 + month},{'sun' if month % 3 else 'fog'}\n"
    for year in (2012, 2013, 2014)
    for month in range(1, 13)
)
BY_YEAR = "SELECT strftime('%Y', date) AS year, SUM(rain) AS rain FROM table1 GROUP BY 1"
FOGGY = "SELECT COUNT(*) FROM table1 WHERE weather = 'fog' AND rain * 2 > 0 AND date < '2015'"


def answering(request):
    """It passes a part if the brief has its last word."""
    brief = "".join(re.findall(r"(?m)^> .*", request.prompt))
    parts = re.findall(r"(?m)^([qg]\d+): .* (\w+)\?", request.prompt)
    verdicts = [
        {"id": id, "verdict": "PASS" if word in brief else "FAIL", "reason": "no word"} for id, word in parts
    ]
    return {"verdicts": [*briefs.trusting(request)["verdicts"], *verdicts]}


def checked_in_every_format(desk, cli, *sources):
    """What `verify` makes of each export: the number of faults, doubts and checked sentences."""
    found = set()
    for name in ("a.md", "a.docx", "a.html"):
        path = export(desk.run, desk.folder / name).path
        counts = cli(
            "verify", path, "--no-model", "--json", *(f"--source={s}" for s in sources), code=None
        ).json["counts"]
        found.add((counts["faults"], counts["unconfirmed"] + counts["could_not_check"], counts["checked"]))
    return found


def test_a_brief_that_answers_each_part_costs_one_call_for_each_role(desk):
    result = desk.brief(SOLD, STAFF, plan=PLAN, verification=answering)
    assert (result.status, result.gaps, result.removed) == ("ok", (), 0)
    assert desk.calls == ["plan", "t1", "synthesis", "verification"]
    assert "q2: How many staff?" in desk.prompt("verification")
    assert "- How many staff?" in desk.prompt("synthesis")


def test_a_part_that_stays_unanswered_is_a_gap(desk):
    result = desk.brief(
        SOLD, STAFF, plan=PLAN, synthesis="Acme sold 12,000 bikes [t1.1].", verification=answering
    )
    assert (result.status, result.gaps) == ("partial", ("not answered: How many staff?",))
    assert "## Gaps\n\n- not answered: How many staff?" in result.text
    assert "does not answer: How many staff?" in desk.prompt("repair")
    assert (result.gains_by_resume, f"--from {desk.run.id}" in result.hint) == (False, True)


def test_the_parts_are_judged_on_the_brief_as_it_finally_stands(desk):
    def verification(request):
        verdicts = answering(request)["verdicts"]
        return {"verdicts": [each | {"verdict": "FAIL"} if each["id"] == "s2" else each for each in verdicts]}

    result = desk.brief(SOLD, STAFF, plan=PLAN, verification=verification)
    assert (result.gaps, texts(result)) == (("not answered: How many staff?",), [SOLD])
    assert STAFF not in desk.prompt("parts")


def test_a_part_that_the_writer_passed_over_is_mended(desk):
    def synthesis(request):
        return (
            briefs.restate(request)
            if "does not answer" in request.prompt
            else "Acme sold 12,000 bikes [t1.1]."
        )

    result = desk.brief(SOLD, STAFF, plan=PLAN, synthesis=synthesis, verification=answering)
    assert (result.status, texts(result)) == ("ok", [SOLD, STAFF])


def test_a_part_without_a_verdict_is_not_taken_for_answered(desk):
    assert desk.brief(SOLD, STAFF, plan=PLAN).status == "partial"


def test_a_researcher_s_gap_stands_unless_the_brief_fills_it(desk):
    found = {"claims": [claim(SOLD, desk.source(SOLD))], "gaps": ["How many bikes?", "What is the price?"]}
    desk.script = crew({"t1": found}, verification=answering)
    result = desk.start()
    assert (result.status, result.gaps) == ("ok", ("not found: What is the price?",))
    assert "What is the price?" in desk.prompt("synthesis")


def test_a_span_from_the_question_s_date_stands_and_verify_agrees(desk, cli):
    span = '[t1.1] [= months("2027-01-01", "2029-05-31")]'
    result = desk.brief(
        "Support for Trixie ends on 31 May 2029.",
        objective="How long has Trixie left on 1 January 2027? It has 300 users, I hear.",
        synthesis=f"On 1 January 2027, Trixie has 28 months left {span}. It has 29 months left {span}. "
        "Trixie has 300 users [t1.1]. Its users number 300.",
        verification=briefs.trusting,
    )
    assert texts(result) == ["On 1 January 2027, Trixie has 28 months left."]
    assert "Given: 1 January 2027" in desk.prompt("verification")
    assert checked_in_every_format(desk, cli, desk.folder / "deal room") == {(0, 0, 1)}


ASSUMING = (
    "Income was $400 million [t1.1]. If income grows 5% a year, it reaches $441 million in 2 years [t1.1] "
    "[= 400 * (1 + 5%) ^ 2] [assumption]. At 9% it reaches $999 million [t1.1] [= 400 * 1.09] [assumption]. "
    "Revisit this in 12 months [assumption]. That is good."
)


def test_an_assumption_brings_its_own_figures_and_is_labelled_everywhere(desk, cli):
    result = desk.brief("Income was $400 million.", synthesis=ASSUMING, verification=briefs.trusting)
    assert [each.kind for each in result.statements] == ["fact", "assumption", "assumption", "analysis"]
    assert "*Revisit this in 12 months* [assumption]. *That is good.*†" in result.text
    assert "[^f1]: = `400 * (1 + 5%) ^ 2`; given: 5%; 2 years" in result.text
    assert desk.prompt("verification").count("  Assumption.") == 2
    assert (desk.run.folder / "report.html").read_text().count("[assumption]") == 2
    assert checked_in_every_format(desk, cli, desk.folder / "deal room") == {(0, 0, 2)}


@pytest.mark.parametrize("options", [{"strict": True}, {"verification": briefs.pass_all}])
def test_without_analysis_there_are_no_assumptions(desk, options):
    options = {"verification": briefs.trusting, **options}
    assert texts(desk.brief("Income was $400 million.", synthesis=ASSUMING, **options)) == [
        "Income was $400 million."
    ]


@pytest.mark.parametrize(
    ("draft", "kinds"),
    [
        ("**Buy the shop.** It has 9 vans [t1.1].", ["analysis", "fact"]),
        ("**Its vans.** It has 9 vans [t1.1].\n\n**Its age.** It is old [t1.2].", ["fact", "fact"]),
    ],
)
def test_a_lone_sentence_in_bold_is_a_judgement_and_a_series_are_labels(desk, draft, kinds):
    result = desk.brief("It has 9 vans.", "It is old.", synthesis=draft)
    assert [each.kind for each in result.statements] == kinds


def test_verify_knows_the_label_in_each_language():
    assert all(ASSUMPTION.fullmatch(f"[{each.assumption}]") for each in phrases().values())


@pytest.fixture
def rain(desk):
    url = desk.source(RAIN, "rain.csv")
    claims = [
        {"text": "It rained 102 mm in 2012 and 126 mm in 2014.", "url": url, "sql": BY_YEAR},
        {"text": "12 readings were foggy.", "url": "rain.csv", "sql": FOGGY},
        {"text": "47 readings were sunny.", "url": url, "sql": "SELECT 47 FROM table1"},
    ]
    rows = "".join(
        f"| {year} | {mm} [t1.1] |\n" for year, mm in ((2012, 102), (2013, 114), (2015, 999), (2014, 126))
    )
    draft = "# Rain\n\n12 readings were foggy [t1.2].\n\n"
    draft += f"| Year | Rain (mm) |\n|-|-|\n{rows}[chart: {{}}]\n\nSo it is wet."

    def start(chart="bar", **stages):
        desk.script = crew({"t1": claims}, **{"synthesis": draft.format(chart), **stages})
        return desk.start()

    return start


def test_a_brief_keeps_its_queries_and_verify_runs_them_again(desk, rain, cli):
    result = rain()
    assert [each.status for each in result.claims] == ["supported", "supported", "number_mismatch"]
    assert "does not depend on the data" in desk.prompt("t1 repair")
    assert "12 readings were foggy [1][^q1]." in result.text
    assert f"[^q2]: sql: {BY_YEAR}" in result.text
    assert (result.statements[0].sql, "chart" in result.text) == (FOGGY, False)
    assert f"Query: {BY_YEAR}\nyear | rain\n2012 | 102" in desk.prompt("verification")
    assert checked_in_every_format(desk, cli, desk.folder / "deal room") == {(0, 0, 4)}
    desk.source(RAIN.replace("2013/01/01,4", "2013/01/01,40"), "rain.csv")
    assert (
        cli("verify", desk.run.folder / "synthesis.md", "--no-model", "--json", code=1).json["counts"][
            "faults"
        ]
        == 1
    )


@pytest.mark.parametrize(("kind", "shape"), [("bar", "<rect"), ("line", "<circle")])
def test_a_chart_has_only_the_cells_that_stood_and_a_table_opens_with_its_cell_marked(
    desk, rain, kind, shape
):
    rain(kind)
    page = (desk.run.folder / "report.html").read_text()
    (chart,) = re.findall(r"(?s)</table>\s*<figure.*?</figure>", page)
    assert (chart.count(shape), "999" in chart) == (3, False)
    assert 'aria-label="Rain (mm): 2012, 102; 2013, 114; 2014, 126"' in chart
    assert '<tr class="quoted"><td>2013</td><td><mark>114</mark></td></tr>' in page
    assert page.count("<mark>114</mark>") == 1


def test_columns_in_another_unit_are_not_drawn_on_the_same_axis(desk):
    facts = ["Leeds paid $5 for 300 km.", "York paid $7 for 200 km."]
    draft = "| Depot | Cost | Range |\n|-|-|-|\n| Leeds | $5 | 300 km [t1.1] |\n"
    draft += "| York | $7 | 200 km [t1.2] |\n\n[chart: bar]"
    desk.brief(*facts, synthesis=draft)
    assert 'aria-label="Cost: Leeds, $5; York, $7"' in (desk.run.folder / "report.html").read_text()


@pytest.mark.parametrize(("total", "stands"), [(342, True), (343, False)])
def test_the_verifier_confirms_a_sum_by_pointing_to_a_query(desk, total, stands):
    sql = "SELECT SUM(rain) FROM table1"

    def verification(request):
        return {"verdicts": [each | {"sql": sql} for each in briefs.trusting(request)["verdicts"]]}

    row = claim(
        "It rained 3 on 2012/01/01.",
        desk.source(RAIN, "rain.csv"),
        "2012/01/01 | 3 | sun",
        "2012/02/01 | 4 | sun",
    )
    draft = f"It rained 3 on 2012/01/01 [t1.1]. From 3 and 4, the total rain came to {total} [t1.1]."
    desk.script = crew({"t1": [row]}, synthesis=draft, verification=verification)
    result = desk.start()
    assert "For sql: table1" in desk.prompt("verification")
    assert (len(result.statements), f"[^q1]: sql: {sql}" in result.text) == (1 + stands, stands)


def test_a_revision_researches_nothing_and_judges_only_what_changed(desk, rain):
    before = rain()

    def synthesis(request):
        brief = request.prompt.partition("has it:\n\n")[2].partition("\n\nThe reader asks: Add a warning")[0]
        return f"{brief} Take a coat."

    desk.script = crew({}, synthesis=synthesis)
    result = desk.start(sources=(), from_run=desk.run.id, revise="Add a warning")
    assert desk.calls == ["synthesis", "verification"]
    assert list(briefs.statements_in(desk.requests[1]).values())[:-1] == ["Take a coat."]  # and the test
    assert (result.status, result.verifier_test, result.coverage) == ("ok", "passed", before.coverage)
    assert result.text.replace(" *Take a coat.*†", "") == before.text
    assert "<figure" in (desk.run.folder / "report.html").read_text()


def test_a_revision_judges_again_what_rested_on_a_sentence_that_went(desk):
    rest = "It has 40 staff [t1.3]. That is a lot."
    draft = f"Bolt sold 9,000 bikes [t1.1]. {{}}{rest}"
    desk.brief(
        "Bolt sold 9,000 bikes.", SOLD, STAFF, synthesis=draft.format("Acme sold 12,000 bikes [t1.2]. ")
    )
    desk.script = crew({}, synthesis=draft.format(""))
    desk.start(sources=(), from_run=desk.run.id, revise="Drop Acme's sales")
    assert list(briefs.statements_in(desk.requests[1]).values())[:-1] == [
        "It has 40 staff.",
        "That is a lot.",
    ]


def test_an_export_has_only_the_rows_of_a_result_that_the_brief_uses(desk):
    url = desk.source("name,pay\nAnn,50000\nSecret,61000\n", "pay.csv")
    desk.script = crew({"t1": [{"text": "Ann earns 50,000.", "url": url, "sql": "SELECT * FROM table1"}]})
    desk.start()
    page = Path(export(desk.run, desk.folder / "a.html").path).read_text()
    assert ("<mark>50000</mark>" in page, "Secret" in page) == (True, False)


def test_a_revision_is_checked_like_any_draft_and_a_follow_up_sees_the_brief(desk):
    desk.brief(SOLD, STAFF)
    first = desk.run.id
    desk.script = crew(
        {}, synthesis=drafts(*["Acme sold 12,000 bikes [t1.1]. Acme has 50 staff [t1.2]."] * 2)
    )
    assert texts(desk.start(sources=(), from_run=first, revise="Say 50")) == [SOLD]
    desk.script = crew({})
    desk.start("And?", sources=(), from_run=first)
    assert f"earlier brief, and asks on from it:\n\n{SOLD} {STAFF}" in desk.prompt("synthesis")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--revise", "Shorter"], "needs a brief"),
        (["--from=last", "--revise", " "], "is empty"),
        (["--from=last", "--revise=Shorter", "--source=a.txt"], "researches nothing"),
        (["Why?", "--read-all"], "needs a source"),
    ],
)
def test_options_that_cannot_work_are_refused(cli, arguments, said):
    assert said in cli("brain", *arguments, code=2).stderr


def test_claims_that_do_not_fit_the_models_are_cut_down_and_that_is_a_gap(desk):
    facts = [
        f"Depot number {n} of the northern fleet keeps {n + 1000} vans in its covered yard."
        for n in range(400)
    ]

    def limited(reply):
        too_long = Answer(status="failed", error="HTTP 400: context_length_exceeded")
        return lambda request: too_long if len(request.prompt) > 32_000 else reply

    url = desk.source("\n".join(facts))
    desk.script = crew(
        {"t1": [claim(each, url) for each in facts]},
        plan=limited({"tasks": [{"id": "t1", "goal": "Find t1"}]}),
        synthesis=limited(f"{facts[0][:-1]} [t1.1]."),
    )
    result = desk.start(depth="standard")
    assert (result.status, texts(result), result.warnings) == ("partial", facts[:1], ())
    assert result.gaps == ("the writer's model had room for only 200 of the 400 claims",)
    assert "name a larger model" in result.hint
    assert len({each.prompt for each in desk.requests}) == len(desk.requests)

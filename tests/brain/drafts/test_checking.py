"""What code lets stand of each kind of statement."""

import pytest
from support import briefs
from support.desk import drafts, texts
from support.server import Reply

CLAIMS = (
    "Acme's sales were $350 million in 2023.",
    "Acme's sales were $412.6 million in 2024.",
    "Acme's staff grew from 900 in 2023 to 1,150 in 2024.",
    'The chair called the year "the best we have had".',
    "Acme has 14 depots.",
)
FACTS = " ".join(f"{text[:-1]} [t1.{n}]." for n, text in enumerate(CLAIMS, start=1))


def stands(desk, sentence, **options):
    """Whether code lets it stand, under a verifier that fails only its test."""
    written = f"{FACTS}\n\n{sentence}"
    result = desk.brief(
        *CLAIMS,
        synthesis=written,
        verification=briefs.trusting,
        objective="How was 2024? And 2025, with 80 shops?",
        **options,
    )
    assert result.verifier_test == "passed"
    assert texts(result)[: len(CLAIMS)] == list(CLAIMS)
    return len(result.statements) > len(CLAIMS)


@pytest.mark.parametrize(
    "sentence",
    [
        "Sales grew 17.9% [t1.1, t1.2] [= (412.6 - 350) / 350 * 100].",
        "Sales grew by $62.6 million [t1.1, t1.2] [= 412.6 - 350].",
        "Two things stand out.",
        "**Bottom line:** Acme is the better buy, for 3 reasons.",
        "Sales of $412.6 million make Acme a serious rival.",
        "Sales of $412.6 million in 2024 make Acme a serious rival.",
        "With 1,150 staff in 2024, Acme is no longer small.",
        "A staff of 1,150 is not large for this trade.",
        "Nothing is known of 2025.",
        'Whether it was "the best we have had" is open to doubt.',
        'Its "moat" is narrow.',
        "Acme's rivals' prices aren't known.",
    ],
)
def test_a_true_or_fair_statement_stands(desk, sentence):
    assert stands(desk, sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Margins were 31% [t1.2].",
        "Margins were 31%.",
        "Sales grew 21.4% [t1.1, t1.2] [= (412.6 - 350) / 350 * 100].",
        "Sales grew 25% [t1.1, t1.2] [= (500 - 400) / 400 * 100].",
        "Sales grew 47% [t1.1, t1.2] [= 350 / 350 * 47].",
        "Sales grew 17.9% [= (412.6 - 350) / 350 * 100].",
        "Sales grew 17.9%.",
        "Sales of $350 million in 2024 make Acme a serious rival.",
        "In 2025, sales of $412.6 million made Acme a serious rival.",
        "With 900 staff in 2024, Acme is small.",
        "Staff went from 1,150 in 2023 to 900 in 2024.",
        "Its 80 shops are a strength.",
        "The turn came in 2019.",
        "The turn came on 6 May 2024.",
        'The chair admitted "we nearly went under".',
        'The chair called it "ruinous".',
        'The chair admitted "we very nearly went under" [t1.4].',
        "Acme is doomed [t9.9].",
        "Acme is doomed [7].",
        "Acme is doomed [14, p. 2].",
        "Acme is doomed [computed: risk].",
    ],
)
def test_an_unfounded_statement_goes(desk, sentence):
    assert not stands(desk, sentence)


@pytest.mark.parametrize(
    "formula",
    ["9^9^9", "350^350^350", "__import__('os').mkdir('ran')", "().__class__.__bases__[0]", "(" * 5000, ""],
)
def test_a_formula_is_only_arithmetic(desk, formula, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert not stands(desk, f"Sales were $350 million [t1.1] [= {formula}].")
    assert not (tmp_path / "ran").exists()


def test_strict_keeps_formulas_and_no_analysis(desk):
    assert stands(desk, "Sales grew 17.9% [t1.1, t1.2] [= (412.6 - 350) / 350 * 100].", strict=True)
    assert not stands(desk, "Two things stand out.", strict=True)
    assert "Whatever cites nothing is removed" in desk.prompt("synthesis")


@pytest.mark.parametrize(
    "again",
    [
        "Acme leads the whole market.",
        "Clearly, Acme leads the whole market.",
        "# Acme leads the whole market",
    ],
)
def test_a_removed_statement_cannot_come_back_without_its_citation(desk, again):
    def verification(request):
        return briefs.judging(request, lambda text: text == CLAIMS[4] or request.path != "verification")

    first = "Acme has 14 depots [t1.5]. Acme leads the whole market [t1.1]."
    synthesis = drafts(first, f"{again}\n\nAcme has 14 depots [t1.5]. That is a fair start.")
    result = desk.brief(*CLAIMS, synthesis=synthesis, verification=verification)
    assert "leads" not in result.text
    assert texts(result) == ["Acme has 14 depots.", "That is a fair start."]


def test_a_rejected_claim_cannot_come_back_as_analysis(desk):
    url = desk.source("Acme has 14 depots.")
    claims = [briefs.claim("Acme has 14 depots.", url), briefs.claim("Acme won the export award.", url)]
    synthesis = "Acme has 14 depots [t1.1]. Acme won the export award."
    desk.script = briefs.crew({"t1": claims}, synthesis=synthesis, verification=briefs.careful)
    assert texts(desk.start()) == ["Acme has 14 depots."]


def test_there_is_no_analysis_where_no_fact_stands(desk):
    def verification(request):
        return briefs.judging(request, lambda text: text == "Buy it.")

    result = desk.brief(*CLAIMS, synthesis="Acme has 14 depots [t1.5]. Buy it.", verification=verification)
    assert result.statements == ()
    assert result.gaps == ("no statement passed verification",)


@pytest.mark.parametrize(
    ("heading", "kept"),
    [
        ("Sales rose 12%", True),
        ("Sales rose 13%", False),
        ("Sales fell 12%", False),
        ("A route of 40 km", True),
        ("A route of 40 miles", False),
        ("Plans for 2025", True),
        ("A profit of $8 million", False),
        ("The way to $9 million", True),
    ],
)
def test_a_heading_goes_if_the_evidence_lacks_its_figure_or_says_otherwise(desk, heading, kept):
    result = desk.brief(
        "Sales rose 12%.",
        "The route is 40 km long.",
        synthesis=f"# {heading}\n\nSales rose 12% [t1.1].",
        verification=briefs.trusting,
        objective="Will it make $9 million in 2025?",
    )
    assert result.text.startswith(f"# {heading}") == kept


def test_a_tables_header_loses_only_the_cell_with_an_unfounded_figure(desk):
    table = "| Firm | Depots of 99 |\n|---|---|\n| Acme | 14 [t1.5] |"
    assert desk.brief(*CLAIMS, synthesis=table).text.startswith(
        "| Firm | … |\n| --- | --- |\n| Acme | 14 [1] |"
    )


def test_what_only_led_to_a_removed_statement_goes_with_it(desk):
    lines = [
        "# Acme",
        "Acme has 14 depots [t1.5]. One risk stands out:",
        "- Debt is $9 million [t1.1].",
        "## Staff",
    ]
    lines += ["| Year | Staff |\n|---|---|\n| 2024 | 900 [t1.5] |"]
    result = desk.brief(*CLAIMS, synthesis="\n\n".join(lines))
    assert result.text.partition("\n\n## Sources")[0] == "# Acme\n\nAcme has 14 depots [1]."


def test_the_unfinished_end_of_a_cut_draft_is_no_analysis(desk):
    result = desk.brief(*CLAIMS, synthesis=Reply("Acme has 14 depots [t1.5]. We would not", finish="length"))
    assert texts(result) == ["Acme has 14 depots."]
    assert result.status == "partial"


def test_a_draft_that_is_nested_too_deeply_is_refused_by_name(desk):
    result = desk.brief(*CLAIMS, synthesis=f"{FACTS}\n\n{'> ' * 30}Deep [t1.1].")
    assert "nested past the limit of 20" in result.gaps[0]
    assert texts(result) == list(CLAIMS)


@pytest.mark.parametrize(
    ("heading", "stays"),
    [
        ("1. Growth", True),
        ("2.1 Top 3 risks", True),
        ("3. Margins of 31%", False),
        ("9.5 million in debt", False),
    ],
)
def test_a_headings_own_number_is_no_figure(desk, heading, stays):
    def verification(request):
        return briefs.judging(request, lambda text: text in (*CLAIMS, heading))

    result = desk.brief(*CLAIMS, synthesis=f"# Acme\n\n## {heading}\n\n{FACTS}", verification=verification)
    assert (f"## {heading}" in result.text) == stays


@pytest.mark.parametrize(("year", "stays"), [(2024, True), (2023, False)])
def test_analysis_gives_an_undated_change_only_to_the_year_in_which_it_ended(desk, year, stays):
    analysis = f"Growth of 17.9% in {year} is strong."
    written = f"Sales grew 17.9% [t1.1, t1.2] [= (412.6 - 350) / 350 * 100]. {analysis}"
    result = desk.brief(
        *CLAIMS,
        synthesis=written,
        verification=lambda request: briefs.judging(request, lambda text: "17.9%" in text),
    )
    assert (analysis in texts(result)) == stays


def test_a_heading_dates_every_figure_under_it(desk):
    facts = [
        f"In 2019, {name} was ${n} million." for name, n in (("revenue", 412), ("debt", 95), ("cash", 61))
    ]
    items = "\n".join(f"- {each[9:-1].capitalize()} [t1.{n}]." for n, each in enumerate(facts, start=1))
    written = f"# Acme\n\n{facts[0][:-1]} [t1.1].\n\n## Fiscal 2017\n\n{items}"
    assert texts(desk.brief(*facts, synthesis=written, verification=briefs.trusting)) == facts[:1]


def test_a_figure_that_code_cannot_confirm_does_not_stand_on_the_verifiers_word(desk):
    assert not stands(desk, "Borg's sales were $350 million in 2023 [t1.1].")

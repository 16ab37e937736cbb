import pytest

from polyroute.citations.document import read
from polyroute.errors import PolyrouteError


def cited(document):
    return [(each.text, url) for each in read(document).sentences for url in each.urls or [""]]


A, B = "https://a.example/Café_(bikes)", "https://b.example/x"
CLEAN = [("It sold 12,000 bikes.", A), ("Riders bought 48,000 helmets.", B)]


@pytest.mark.parametrize(
    "document",
    [
        f"# Title\n\nIt sold [12,000 bikes]({A}). Riders bought [48,000](<{B}>) helmets.",
        f"It sold 12,000\r\nbikes.[^a] Riders bought 48,000 helmets[^b].\r\n\r\n"
        f"[^a]: See {A}.\r\n[^b]: [B]({B})\r\n",
        f"It sold [12,000 bikes][a]. Riders bought 48,000 helmets [1].\n\n[a]: {A}\n[1]: {B} 'B'\n",
        f"It sold 12,000 bikes ({A}). Riders bought 48,000 helmets. <{B}>",
        f"- It sold **12,000** bikes ([Annual report]({A})).\n- Riders bought 48,000 helmets. Source: {B}",
        f"It sold 12,000 bikes [1]. Riders bought 48,000 helmets.[2]\n\n"
        f"## Sources\n\n1. [A](<{A}>), 2025\n2. {B}\n",
        f"It sold 12,000 bikes [1]. Riders bought 48,000 helmets [2].\n\n[1] A report. {A}\n[2] {B}\n",
        f"---\ntitle: x\n---\nIt sold 12,000 bikes [[1]]({A}).\n\n```\ncode {B}\n```\n\n"
        f"<p>Riders bought <a href='{B}'>48,000 helmets</a>.</p>",
        f"It sold 12,000 bikes. [Bike Weekly](<{A}>) Riders bought 48,000 helmets. [Top 10 Helmets]({B})",
        f"It sold 12,000 bikes.\nSource: [Annual report](<{A}>)\n\n"
        f"Riders bought 48,000 helmets (Source: [Bike Weekly, 14 March 2026]({B})).",
        f"It sold 12,000 bikes.\n\n**Source:** {A}\n\n- Riders bought 48,000 helmets.\n\n*Source: [B]({B})*",
        f"It sold 12,000 bikes[1]. Riders bought 48,000 helmets[2].\nCitations:\n[1] {A}\n[2] {B}",
        f"It sold 12,000 bikes.<sup>1</sup> Riders bought 48,000 helmets.²\n\n"
        f"## 5. Sources and notes\n\n### Primary\n\n1. A report, {A}\n1. Another, {B}",
        f"It sold 12,000 bikes [Source 1].\n\n**Fuentes:**\n\n1. {A}\n2. {B}\n\n"
        f"Riders bought 48,000 helmets【2】.",
        f"# It sold 12,000 bikes. [1]\n\n## Sources\n\n1. {A}\n\n---\n\n[Riders bought 48,000 helmets.]({B})",
    ],
)
def test_any_citation_style_gives_the_same_claims(document):
    assert cited(document) == CLEAN


@pytest.mark.parametrize(
    "document",
    [
        f"It sold 12,000 bikes [1][2].\n\n[1]: {A}\n[2]: {B}",
        f"It sold 12,000 bikes [1-2].\n\n[1] {A}\n[2] {B}",
        f"It sold 12,000 bikes ([Reuters](<{A}>), [Top 10 Bikes]({B})).",
        f"It sold 12,000 bikes. [Reuters](<{A}>), [Bike Weekly]({B})",
    ],
)
def test_a_sentence_can_cite_several_pages(document):
    assert cited(document) == [("It sold 12,000 bikes.", url) for url in (A, B)]


@pytest.mark.parametrize(
    ("document", "claims"),
    [
        (f"It sold many ([21,400 in 2025]({B})).", [("It sold many (21,400 in 2025).", B)]),
        (f"It grew. [Acme]({B}) sold 9 vans.", [("It grew.", ""), ("Acme sold 9 vans.", B)]),
        (f"| # | Firm | Sold | From |\n|-|-|-|-|\n| 1 | Acme | 90 | [10-K]({B}) |", [("Acme | 90", B)]),
        (f"| Firm | Sold |\n|-|-|\n| A | 90 |\n| B | 7 |\n\nSource: {B}", [("A | 90", B), ("B | 7", B)]),
        (f"It sold 90.\n\nSource: {A}\n\nSource: {B}", [("It sold 90.", A), ("It sold 90.", B)]),
        (f"It grew.\n\nSource: {A}\n\nIt fell.\n\nSource: {B}", [("It grew.", A), ("It fell.", B)]),
        (f"It grew [1].\n\n[1] {A}\n\n<!-- It fell [1].", [("It grew.", A)]),
        (f"It covers 90 m².\n\n[2] {B}", [("It covers 90 m².", "")]),
    ],
)
def test_a_link_keeps_what_it_states_and_loses_what_only_names_it(document, claims):
    assert cited(document) == claims


LIST = f"\n\n## Sources\n\n1. [A](<{A}>)\n2. {B}\n"


@pytest.mark.parametrize(
    "mark",
    [
        *(" [#]", "[cite: #]", " [citation:#]", "[#†source]", "【#†L3-L9】", "［#］", "[[#]]", " [web:#]"),
        *(" [#, p. 40]", " [#, slide 2]", "[^#^]", "[^#]", "^#^", "<sup>#</sup>", "<sup>[#]</sup>", " (#)"),
        *("[#](#ref-9)", "[[#]](#ref-9)", " \\[#\\]", " (Source #)", " #", "#"),
    ],
)
def test_a_numbered_mark_in_any_spelling(mark):
    first, second = (mark.replace("#", number, 1) for number in "12")
    assert cited(f"It sold 12,000 bikes{first}. Riders bought 48,000 helmets{second}.{LIST}") == CLEAN


@pytest.mark.parametrize(
    "marks", ["[1，2]", "[1、2]", "[cite: 1, 2]", "[1]–[2]", "[1], [2]", "¹˒²", "¹⁻²", "1,2"]
)
def test_marks_in_a_group(marks):
    assert cited(f"It sold 12,000 bikes.{marks}{LIST}") == [("It sold 12,000 bikes.", url) for url in (A, B)]


@pytest.mark.parametrize(
    "sources",
    [
        f"## 참고문헌\n\n1. A report, {A}\n2. Another, {B}",
        f"## Lähteet\n\n1. [A](<{A}>), julkaistu 2025\n2. [B]({B})",
        f"Kaynakça:\n1) A report\n   {A}\n2) Another\n   - {B}",
        f"## Πηγές\n\n| # | Year | URL |\n|-|-|-|\n| 1 | 2024 | <{A}> |\n| [2] | 2025 | {B} |",
        f"References\n[1] I. Varga, “Bikes were sold,”\n{A}\n[2] T. Lee, Helmets,\n{B}",
        f"#### **Works cited**\n\n> 1. A \\- Blog, accessed May 5, 2026, <{A}>\n> 2. B, [{B}]({B})",
        f"## Notas\n\n1\\. A report {A}\n2\\. Another {B}",
        f"---\n\n¹ A report, {A}\n\n² Another, {B}",
        f"<sup>1</sup> A report, {A}\n<sup>2</sup> Another, {B}",
        f"资料：\n1、某报告 {A}\n2、另一个 {B}",
        f"**Przypisy końcowe**\n\n[1]: {A} - A report\n[2]: {B}",
        f"- [1] A report, {A}\n- [2] Another, {B}",
        f"[1] [7] A report\n\n{A}\n\n[2] Another\n\n{B}",
        f"## Sources\n\n1. A book\n2. A friend\n\n参考文献：\n[1] {A} - A\n[2] {B} - B",
    ],
)
def test_a_list_of_sources_is_known_by_its_shape_and_is_no_claim(sources):
    assert cited(f"It sold 12,000 bikes [1]. Riders bought 48,000 helmets [2].\n\n{sources}") == CLEAN


def test_a_numbered_list_of_findings_is_no_list_of_sources():
    found = cited(
        f"It grew [1].\n\n1. It sold [12,000 bikes](<{A}>).\n2. Riders bought 48,000 helmets ({B})."
    )
    assert found == [("It grew.", ""), *CLEAN]


def test_each_answer_of_a_chat_has_its_own_numbers():
    chat = f"It sold 12,000 bikes [1].\n\n[1] {A}\n\nRiders bought 48,000 helmets [1].\n\n[1] {B}"
    assert cited(chat) == CLEAN


def test_an_entry_may_give_a_doi_or_point_to_the_one_before():
    found = cited("It grew.[^1] It fell.[^2]\n\n[^1]: Varga, Bikes, doi:10.1000/x1.\n[^2]: Ibid., p. 4.")
    assert [url for _, url in found] == ["https://doi.org/10.1000/x1"] * 2


@pytest.mark.parametrize("title", ["## References\n\n", "## Литература и прочее\n\n", "References\n"])
@pytest.mark.parametrize(
    "text",
    [
        "It sold 12,000 bikes (Varga & Lee, 2024). Riders bought 48,000 helmets (WHO, 2025a, p. 14).",
        "It sold 12,000 bikes (see Varga et al. 2024: 7). "
        "Riders bought 48,000 helmets [World Health Organization 2025a].",
    ],
)
def test_citations_by_author_and_year(text, title):
    entries = [
        f"Varga, I., & Lee, T. (2024). Bikes were sold. <{A}>",
        "Varga, I. (2021). An older one. https://c.example/",
        f"World Health Organization. (2025a, May 3). *Helmets*. {B}",
    ]
    assert cited(f"{text}\n\n{title}" + "\n".join(entries)) == CLEAN


def test_an_author_may_be_the_subject_of_the_sentence():
    entries = f"\n\n## References\n\n- Varga, I. and Lee, T. (2024) Bikes. Available at: {B}\n"
    entries += f"- 张三，2023，自行车，{A}"
    found = cited(
        f"As Varga and Lee (2024) found, it sold 90 (March 2024).\n\n据张三（2023）统计，销量为90。{entries}"
    )
    assert found == [("As Varga and Lee found, it sold 90 (March 2024).", B), ("据张三统计，销量为90。", A)]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("It opened in 2025.2 It", "It opened in 2025."),
        ("Its share was 60%.2 It", "Its share was 60%."),
        ("A ticket costs $2.40.2 It", "A ticket costs $2.40."),
        ("It sold 12,000.2 It", "It sold 12,000."),
        ("It was **the best**.2 It", "It was the best."),
        ("It sold 90 bikes 2, and grew. It", "It sold 90 bikes, and grew."),
        ("销量增长了12% 2。It", "销量增长了12%。"),
    ],
)
def test_a_bare_number_is_a_mark(written, text):
    assert cited(f"{written} grew.1{LIST}") == [(text, B), ("It grew.", A)]


@pytest.mark.parametrize(
    "text",
    [
        "It runs Python 3.1 and version 1.2.1 of the tool.",
        "It opened on May 2, and closed on 1.2.2025 at 10:2 sharp.",
        "The count rose to 2, as Table 1 and No.2 show.",
        "It makes 3.2 GW with GPT-4.1 Turbo.",
        "The score was 2.",
        "The area is 90 m² or 10² ft², in the range [1, 2] or [0, 1].",
        "It has (1) shops and (2) vans, as `rows[1]` says.",
    ],
)
def test_no_version_date_or_number_is_taken_for_a_mark(text):
    assert cited(f"It grew.1 It fell.2\n\n{text}{LIST}")[2:] == [(text.replace("`", ""), "")]


def test_bare_numbers_are_no_marks_where_brackets_are_the_style():
    assert cited(f"It grew [1]. It fell [2].\n\nIt employs drivers 2, all told.{LIST}")[2][1] == ""


@pytest.mark.parametrize(
    ("mark", "lost"),
    [
        (" [7]", "[7]"),
        ("[^x]", "[^x]"),
        (" (Okafor et al., 2020)", "(Okafor et al., 2020)"),
        (" \ue200cite\ue202turn0search3\ue201", "citeturn0search3"),
        (" :contentReference[oaicite:1]{index=1}", ":contentReference[oaicite:1]{index=1}"),
    ],
)
def test_a_mark_that_leads_nowhere_stays_with_its_sentence(mark, lost):
    (sentence,) = read(f"It sold 90{mark}.{LIST}").sentences
    assert sentence.text == "It sold 90."
    assert sentence.lost == [lost]


@pytest.mark.parametrize(
    "document",
    [
        f"It sold 90 [citation:40 busiest shops]({B}).",
        f"It sold 90 ([The 40,000 shops of 2025]({B}#:~:text=sold)).",
        f"[cite_start]It sold 90[cite: 2].{LIST}",
        f'It sold 90.[^1_2]\n<span style="display:none">[^1_3]</span>\n\n[^1_2]: {B}\n[^1_3]: {A}',
        f"It sold 90.<sup>[102]({B})</sup>",
        f"It sold 90 [2]({B}).",
        f"It sold [90]({B}).",
        f"It sold 90. 2{LIST}",
        f"It sold 90 [S2].\n\n[S2] {B}",
    ],
)
def test_what_chat_tools_export(document):
    assert [(text, url.partition("#")[0]) for text, url in cited(document)] == [("It sold 90.", B)]


@pytest.mark.parametrize("row", ["| Acme | 90 | 2 |", "| Acme | 90 | [2] |", "| Acme | 90 | |[2]"])
def test_a_row_may_cite_in_a_column_of_its_own(row):
    ((text, url),) = cited(f"| Firm | Sold | Source |\n|-|-|-|\n{row}{LIST}")
    assert text.startswith("Acme | 90")
    assert url == B


def test_a_citation_at_the_end_of_a_paragraph_reaches_back_to_the_last_one():
    sentences = read(f"One. Two [1]. Three. *An aside.* Four. [2]\n\nFive. Six [1]. Seven.{LIST}").sentences
    assert [each.text for each in sentences if each.covered_by] == ["Three."]
    assert sentences[2].covered_by == [B]


def test_a_formula_in_a_footnote_goes_with_its_sentence():
    (sentence,) = read(f"It grew 20% [1][^f1].{LIST}\n[^f1]: = `(120 - 100) / 100 * 100`").sentences
    assert sentence.formulas == ["(120 - 100) / 100 * 100"]
    assert not sentence.lost


def test_each_sentence_has_the_line_on_which_it_starts():
    document = f"# T\r\n\r\nOne goes\r\non [1]. Two.\r\nThree [a](\r\n{B}).\r\n[1] {A}\r\n\r\n"
    document += "| a | b |\n|-|-|\n| c | d |"
    assert [each.line for each in read(document).sentences] == [3, 4, 5, 11]


def test_a_very_long_paragraph_loses_no_link():
    assert (
        cited(f"It sold [12,000 bikes. All](<{A}>) new. " * 600)
        == cited(f"It sold [12,000 bikes. All](<{A}>) new.") * 600
    )


@pytest.mark.parametrize("marker", ["- ", "> ", "1. "])
def test_deep_nesting_is_read_or_refused_by_name(marker):
    assert cited(f"{marker * 45}It grew.\n\nIt sold 90 ({B}).") == [("It grew.", ""), ("It sold 90.", B)]
    with pytest.raises(PolyrouteError, match="line 3 is nested past the limit of 50"):
        read(f"It grew.\n\n{marker * 120}It fell.")


def test_indented_prose_is_read_and_code_is_not():
    assert cited(f"    The shop sold over 90 bikes ({B}).\n\nIt grew.\n\n    curl {B}") == [
        ("The shop sold over 90 bikes.", B),
        ("It grew.", ""),
    ]


@pytest.mark.parametrize(("opening", "named"), [("```", "code"), ("<!--", "a comment")])
def test_cited_text_that_markdown_hides_is_named(opening, named):
    (unread,) = read(f"It grew.\n\n{opening}\n\nThe shop sold over 90 bikes [1].\n").unread
    assert unread.startswith(f"lines 3 to 5 are marked as {named}")


def test_a_number_after_a_name_is_a_mark_where_the_other_marks_stand_so():
    found = cited(f"It sold bikes 1. It sold vans 2. It opened in Leeds 2. It opened on May 1.{LIST}")
    assert found[2:] == [("It opened in Leeds.", B), ("It opened on May 1.", "")]


def test_cited_prose_under_a_heading_such_as_sources_is_still_checked():
    assert cited(f"## Sources\n\nSolar supplied 12% of it ([IEA]({B})).") == [
        ("Solar supplied 12% of it.", B)
    ]


@pytest.mark.parametrize(
    "entries",
    [f"1. Lee, Tom. 2020. “Bikes.” {B}", f"| Author | Year | Link |\n|-|-|-|\n| Lee | 2020 | {B} |"],
)
def test_a_bibliography_may_be_numbered_or_a_table(entries):
    assert cited(f"It sold 90 (Lee 2020, 14).\n\n{entries}") == [("It sold 90.", B)]


@pytest.mark.parametrize(
    ("item", "rest"), [(f"Leeds, per [its report]({B})", LIST), (f"Leeds: 9,900 ([a]({B}))", "")]
)
def test_a_terse_list_of_findings_does_not_take_the_place_of_the_sources(item, rest):
    found = cited(f"It grew [1].\n\n1. {item}{rest}")
    assert found[0][1] != B
    assert found[1][1] == B


@pytest.mark.parametrize("url", ["Http://b.example/X", "HTTPS://B.EXAMPLE/x"])
@pytest.mark.parametrize(
    "document",
    [
        "It sold 90 ({}).",
        "It sold 90.\n\nSource: {}",
        "It sold 90 [1].\n\n[1] A report, {}",
        "It sold 90 [1].\n\n[1] A report\n\n{}",
        "It [sold](MAILTO:ann@b.example) 90 [{0}]({0}).",
    ],
)
def test_a_scheme_may_be_in_any_case(document, url):
    assert cited(document.format(url)) == [("It sold 90.", url)]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"$\$2.4\text{ million}$", "$2.4 million"),
        (r"$8{,}400$ or \(8{,}400\) or $8\,400$", "8,400 or 8,400 or 8400"),
        (r"$3.2 \times 10^6$ or \[ 3.2 \times 10^{-3} \]", "3.2 × 10⁶ or 3.2 × 10⁻³"),
        (r"$41\%$ of $14$ or \(14\) ships", "41% of 14 or 14 ships"),
        (r"$\sim$14% or $\approx 5 \pm 0.2\,\mathrm{km}^2$", "~14% or ≈ 5 ± 0.2 km²"),
        (r"$$2\frac{1}{2}$$ at $20^\circ\text{C}$", "2 1/2 at 20°C"),
        (r"CO$_2$ at $p < 0.05$ and $1.05^{2}$", "CO2 at p < 0.05 and 1.05^2"),
        (r"$\\$2.4\\text{ million}$ or $41\\%$", "$2.4 million or 41%"),
        (r"$5 or $\$6$ or $7", "$5 or $6 or $7"),
        (r"\$5 or \$6 \(2024\) by `$a_{1}$`", "$5 or $6 (2024) by $a_{1}$"),
    ],
)
def test_latex_gives_its_plain_figure(written, plain):
    assert cited(f"It was {written} in all [2].{LIST}") == [(f"It was {plain} in all.", B)]


@pytest.mark.parametrize(
    "prices",
    ["$5 and $10", "$5-$10", "$5M/$6M", "US$5 or A$ 7", "$5 (in US$)", "$5, or 6$", "$5 ($)", "$$ or $$$"],
)
def test_two_prices_are_no_formula(prices):
    assert cited(f"It cost {prices} in all [2].{LIST}") == [(f"It cost {prices} in all.", B)]


def test_a_mark_may_be_raised_in_latex_and_a_url_may_hold_dollars():
    assert cited(f"It grew.$^{{2}}$ It fell ({B}?$a=1&b$).{LIST}") == [
        ("It grew.", B),
        ("It fell.", f"{B}?$a=1&b$"),
    ]

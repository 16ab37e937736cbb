"""Which words a citation speaks for, and which words are only part of the citation."""

import pytest
from support.documents import word

from polyroute.citations.document import read
from polyroute.sources.readers import as_markdown, as_page

A, B = "https://a.example/x", "https://b.example/y"
LISTED = f"\n\n## Sources\n\n1. {A}\n2. {B}\n"


def cited(document):
    return [(each.text, each.urls) for each in read(document).sentences]


@pytest.mark.parametrize("end", ["in May.", "for Acme Inc.", "for Acme Ltd.", "in the U.S.", "“in May.”"])
@pytest.mark.parametrize("following", ["Fares rose.", "Émile left.", "“Fares” rose.", "14 crew left."])
def test_a_stop_and_a_mark_end_a_sentence(end, following):
    found = cited(f"It sailed {end}[1] {following}[2]{LISTED}")
    assert found == [(f"It sailed {end}", [A]), (following, [B])]


def test_a_sentence_goes_on_in_small_letters_after_a_mark():
    assert cited(f"Acme Inc.[1] sold it.[2]{LISTED}") == [("Acme Inc. sold it.", [A, B])]


def test_a_link_on_initials_ends_no_sentence():
    assert cited(f"The [U.S.]({A}) Navy has 12 ships.") == [("The U.S. Navy has 12 ships.", [A])]


@pytest.mark.parametrize("note", ["= `{}`", "= {}", "`= {}`", "Worked out as `{}`."])
@pytest.mark.parametrize("formula", ["6,100 − 4,200", "61 – 42", "($412.6M + $350M) ÷ 2", "€3bn × 2"])
def test_a_formula_may_be_typeset(note, formula):
    (sentence,) = read(f"It is 5 [1][^f1].{LISTED}\n[^f1]: {note.format(formula)}").sentences
    assert sentence.formulas == [formula]


def test_code_in_a_note_is_no_formula():
    assert not read("It is 5[^1].\n\n[^1]: Run `tool2 --level 3`.").sentences[0].formulas


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ("1. P&L (final).xlsx, P&L, row 4, retrieved 2026-01-05", "P&L (final).xlsx"),
        ("1. Accounts (2024) (P&L (final).xlsx), row 4", "P&L (final).xlsx"),
        ("[1] Q3 report [draft].PDF", "Q3 report [draft].PDF"),
        ("1. Our notes: see data/notes.txt", "data/notes.txt"),
        ("| No. | Title | File |\n|-|-|-|\n| 1 | Notes | my notes.txt |", "my notes.txt"),
    ],
)
def test_a_file_is_named_whole(entry, name):
    assert cited(f"It grew [1].\n\n## Sources\n\n{entry}") == [("It grew.", [name])]


@pytest.mark.parametrize("lead", ["Key figures [1]:", "Key figures:[1]", f"**Key figures** ([x]({A})):"])
def test_a_lead_in_speaks_for_its_list_and_no_further(lead):
    items = "- It has 19 crew.\n- It has 2 decks [2].\n- It is blue.\n- *We want 3.*"
    _, crew, decks, blue, aside, after = read(f"{lead}\n\n{items}\n\nIt has 4 masts.{LISTED}").sentences
    assert crew.urls == [A]
    assert decks.urls == [B]
    assert blue.covered_by == [A]
    assert not aside.urls
    assert not after.urls


def test_a_lead_in_within_a_list_speaks_only_for_what_is_under_it():
    found = cited(f"- Ferry [1]:\n  - 19 crew\n- 4 buses{LISTED}")
    assert found[1:] == [("19 crew", [A]), ("4 buses", [])]


@pytest.mark.parametrize("quote", ['> "We sail on"', "> We sail on.\n>\n> — Ann Lee", "“We sail on.”"])
def test_what_a_lead_in_quotes_is_a_quotation(quote):
    _, said, *rest = read(f"The county said ([x]({A})):\n\n{quote}\n\nWe agree.").sentences
    assert said.urls == [A]
    assert said.quotations == ["We sail on"]
    assert not any(each.urls for each in rest)


def test_a_block_quote_in_html_is_a_quotation():
    page = f'<p>It said (<a href="{A}">x</a>):</p><blockquote><p>We sail on.</p></blockquote>'
    assert read(as_markdown(page.encode(), name="a.html").text).sentences[1].quotations == ["We sail on"]


@pytest.mark.parametrize(
    "citation",
    [
        f" ({A}, accessed 3 June 2025)",
        f" (Retrieved June 3, 2025, from {A})",
        f", {A} (last accessed on 2025-06-03)",
        f" ([Ferry Times]({A}), 3 June 2025, p. 4)",
        f" (Ferry Times, vol. 12, 2025, {A})",
        f", according to [Top 10 Ferries]({A})",
        f", as reported in the [2024 Ferry Review]({A})",
        f" ([Annual report 2024]({A}))",
    ],
)
def test_the_details_of_a_citation_are_no_figures(citation):
    ((text, urls),) = cited(f"It has 14 crew{citation}.")
    assert [each for each in text if each.isdigit()] == ["1", "4"]
    assert urls == [A]


@pytest.mark.parametrize(
    "words",
    [
        f"according to [a survey of 77 riders]({A})",
        f"as it grew ([77 riders]({A}))",
        f"as it grew (8,400 riders {A}, 1977)",
    ],
)
def test_a_figure_beside_a_citation_stays(words):
    assert "77" in cited(f"It is full, {words}.")[0][0]


@pytest.mark.parametrize("entry", ["Title<br>{}", "<p>Title</p><p>By us</p><p>At {}</p>"])
@pytest.mark.parametrize("mark", ["[{0}]", '<sup><a href="#n{0}">{0}</a></sup>'])
def test_an_entry_in_html_may_have_several_lines(entry, mark):
    items = "".join(f'<li id="n{n}">{entry.format(url)}</li>' for n, url in ((1, A), (2, B)))
    page = f"<p>It grew {mark.format(1)}. It fell {mark.format(2)}.</p><h2>Sources</h2><ol>{items}</ol>"
    assert cited(as_markdown(page.encode(), name="a.html").text) == [("It grew.", [A]), ("It fell.", [B])]


@pytest.mark.parametrize(
    "sentences",
    [
        ["U.S. govt. agencies spent $5 million.", "It grew."],
        ["The Govt. of India paid an est. $5 mln. in the yr. before."],
        ["The natl. avg. (by its own count) was 5."],
        ["Выручка составила 5 млн. руб. за год."],
        ["It is run by the govt.", "Agencies pay."],
        ["It sailed 5 km.", "14 crew left."],
        ["It grew.", "npm is slower.", "iPhone sales fell."],
    ],
)
def test_an_abbreviation_ends_no_sentence_that_goes_on(sentences):
    assert [text for text, _ in cited(" ".join(sentences))] == sentences


@pytest.mark.parametrize(
    "label",
    [
        *("oai_citation:11‡port.example", "oai_citation_attribution:0‡Top 10 Ports", "oaicite:3", "11‡Port"),
        *(
            "【4:11†port.pdf】",
            "web:11",
            "Quelle 3",
            "note 3",
            "p. 12",
            "arXiv:2401.01234v2",
            "doi:10.1000/x1",
        ),
        *("turn0search3", "Port News+2", "port.example +2", "port.example/reports/2025"),
    ],
)
def test_the_label_of_a_link_is_no_figure(label):
    link = f"[{label}]({A})"
    assert cited(f"- It has 14 crew {link}\n- It has 2 decks {link}.") == [
        ("It has 14 crew", [A]),
        ("It has 2 decks.", [A]),
    ]
    assert cited(f"| Ship | Crew |\n|-|-|\n| Ann | 14 {link} |") == [("Ann | 14", [A])]


@pytest.mark.parametrize("label", ["12,000 bikes", "Sales +2", "total:120", "14 pages", "3.5m/s"])
def test_a_label_that_is_the_claim_stays(label):
    assert cited(f"It gives [{label}]({A}).") == [(f"It gives {label}.", [A])]


def pictured(document):
    return [(each.text, each.urls, each.has_picture) for each in read(document).sentences]


DELAYS = [("It grew.", [A], False), ("Delays fell to [picture] of sailings.", [B], True)]


@pytest.mark.parametrize("picture", ["![][image1]", "![14%](a.png)", '<img src="a.png">'])
@pytest.mark.parametrize("mark", ["{}", "[{}]"])
def test_a_picture_within_a_sentence_is_noted(picture, mark):
    text = f"It grew.{mark.format(1)} Delays fell to {picture} of sailings.{mark.format(2)}"
    assert pictured(f"{text}{LISTED}\n[image1]: <data:image/png;base64,AAAA>") == DELAYS


@pytest.mark.parametrize(
    "text",
    [
        "![](a.png) of sailings were late [2].",
        "Delays fell to ![](a.png) in May.2",
        f"Delays [fell to ![](a.png) of sailings]({B}).",
        "| What | Share |\n|-|-|\n| Delays [2] | ![](a.png) |",
    ],
)
def test_a_picture_may_stand_anywhere_in_a_sentence_or_row(text):
    assert [each[1:] for each in pictured(text + LISTED)] == [([B], True)]


@pytest.mark.parametrize(
    "text",
    [
        "It grew [1].\n\n![Chart](a.png)\n\nIt fell [2].",
        "It grew [1].\n![Chart](a.png)\nIt fell [2].",
        "It grew.1![](a.png) It fell.2 ![](a.png)",
        "- ![](icon.png) It grew [1].\n- It fell [2].",
        f"It grew [![](icon.png)a.example]({A}). It fell. ![](icon.png) [Port News]({B})",
        f"It grew [![](icon.png)]({A}). It fell ([Port News ![](icon.png)]({B})).",
    ],
)
def test_a_picture_beside_a_sentence_or_in_its_citation_is_no_part_of_it(text):
    assert pictured(text + LISTED) == [("It grew.", [A], False), ("It fell.", [B], False)]


def test_a_picture_within_a_sentence_of_html_or_word_is_noted():
    page = f"<p><img src=a>It grew ({A}).</p><img src=b><p>Delays fell to <img src=c> of sailings ({B}).</p>"
    drawing = (
        '<w:r><w:drawing><inline xmlns="urn:x"><graphic><graphicData><pic/></graphicData></graphic></inline>'
        "</w:drawing></w:r>"
    )
    runs = f"<w:r><w:t>Delays fell to </w:t></w:r>{drawing}<w:r><w:t> of sailings ({B}).</w:t></w:r>"
    file = word(f"It grew ({A}).", f"<w:p>{drawing}</w:p>", f"<w:p>{runs}</w:p>")
    for data, name in ((page.encode(), "a.html"), (file, "a.docx")):
        assert pictured(as_markdown(data, name=name).text) == DELAYS
        assert "\nDelays fell to of sailings" in as_page(data, name=name).text


def contexts(document):
    return {each.text: each.context for each in read(document).sentences}


def test_a_sentence_has_the_headings_above_it():
    document = (
        "One.\n\n# Acme\n\n## Fiscal *2017* [1]\n\nTwo.\n\n**Bikes**\n\nThree.\n\n__Vans:__\n\n- Four.\n\n"
        "**Boats**\nFive. Six.\n\n**Acme** is big.\n\n**Sales**\nrose.\n\n## Fiscal 2018\n\nSeven."
    )
    found = contexts(document + LISTED)
    year = ("Acme", "Fiscal 2017")
    assert found["One."] == ()
    assert found["Fiscal 2017"] == ("Acme",)
    assert found["Two."] == found["Bikes"] == year
    assert found["Three."] == (*year, "Bikes")
    assert found["Four."] == (*year, "Vans:")
    assert found["Six."] == found["Acme is big."] == found["Sales rose."] == (*year, "Boats")
    assert found["Seven."] == ("Acme", "Fiscal 2018")


def test_an_item_has_its_lead_in_and_the_items_that_it_is_in():
    found = contexts(
        "# Acme\n\nIt grew. In 2017 it sold [1]:\n\n- Bikes:\n  - Leeds\n    - 90 new\n\n    More.\n"
        f"- 7 vans\n\nAfter.\n\n- 5 boats{LISTED}"
    )
    lead = ("Acme", "In 2017 it sold:")
    assert found["Bikes:"] == found["7 vans"] == lead
    assert found["90 new"] == found["More."] == (*lead, "Bikes:", "Leeds")
    assert found["After."] == found["5 boats"] == ("Acme",)


@pytest.mark.parametrize(
    ("above", "context"),
    [
        ("It grew. Sales in 2017 were:", ("Sales in 2017 were:",)),
        ("Table 2. Sales in 2017.", ("Table 2. Sales in 2017.",)),
        ("*Sales ($M)*", ("Sales ($M)",)),
        ("**Sales**", ("Sales",)),
        ("It grew.", ()),
    ],
)
def test_a_row_has_its_lead_in_or_caption(above, context):
    table = "| Firm | Sold |\n|-|-|\n| A | 9 |\n| B | 7 |"
    *_, first, second = read(f"{above}\n\n{table}").sentences
    assert first.context == context
    assert first.context is second.context


def test_a_lead_in_that_cites_nothing_lets_the_sources_above_it_through():
    found = cited(f"Key figures [1]:\n\n- Ferry:\n  - 19 crew{LISTED}")
    assert found[-1] == ("19 crew", [A])

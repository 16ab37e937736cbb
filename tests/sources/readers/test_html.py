"""HTML as a person sees it."""

import pytest

from polyroute.sources.page import Gone, Unreadable
from polyroute.sources.readers import as_page, html_blocks
from polyroute.sources.readers.blocks import File
from polyroute.sources.readers.html import refresh_target

FERRY = "The ferry carried 8,400 passengers in May."


def page(html, content_type="text/html"):
    return as_page(html.encode(), content_type)


def table(*rows):
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def test_a_page_is_read_in_its_own_encoding_with_its_title_and_date():
    html = """<meta charset=shift_jis><title>決算</title>
    <script type="application/ld+json">{"datePublished": "2025-11-03T09:00"}</script><p><b>T</b>he
    year ended.</p>"""
    found = as_page(html.encode("shift_jis"), "text/html")
    assert found.title == "決算"
    assert found.published == "2025-11-03"
    assert found.text == "決算\nThe year ended."


@pytest.mark.parametrize("head", ["", "<meta charset=utf-8>"])
def test_no_encoding_is_guessed(head):
    html = f"{head}<p>The fare is £500."
    assert page(html).text == "The fare is £500."
    assert as_page(html.encode("cp1252"), "text/html; charset=windows-1252").text == "The fare is £500."
    with pytest.raises(Unreadable, match=r"not UTF-8.*save it as UTF-8"):
        as_page(html.encode("cp1252"), "text/html")


def test_bytes_that_do_not_decode_are_harmless_where_they_are_not_shown():
    assert as_page(b"<script>/* \xe4 */</script><p title='\xe4'>" + FERRY.encode(), "text/html").text == FERRY
    assert page(f"<p>\ufffd {FERRY}").text == f"\ufffd {FERRY}"
    moved = File(b"<meta http-equiv=refresh content='0; url=/new'><p>Zur\xfcck", "text/html")
    assert refresh_target(moved) == "/new"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["<th>Depot<th>2022<th>2023", "<td>York<td><td>120"], ["Depot | 2022 | 2023", "York |  | 120"]),
        (
            ["<th>Depot<th>Vans<th>Lorries", "<td rowspan=2>Hull<td>14<td>6", "<td>31<td>9"],
            ["Depot | Vans | Lorries", "Hull | 14 | 6", "Hull | 31 | 9"],
        ),
        (
            ["<td><th colspan=2>Sales", "<td><th>2023<th>2024", "<td colspan=3>North", "<td>Vans<td>1<td>2"],
            [" | Sales | Sales", " | 2023 | 2024", "North |  | ", "Vans | 1 | 2"],
        ),
        (
            [
                "<td><td colspan=3>2024<td><td colspan=3>2023",
                "<td>Sales<td>$<td>5,210<td><td><td>$<td>4,100<td>",
                "<td>Loss<td colspan=2>(12<td>)<td><td><td>4<td>%",
            ],
            [" | 2024 | 2023", "Sales | $5,210 | $4,100", "Loss | (12) | 4%"],
        ),
        (["<td><p>Grid</p><td>$<td>287.1<td>4<td>%"], ["Grid | $287.1 | 4%"]),
        (["<th>Item<th>2024<th>%", "<td>a | b<td>7<td>5"], ["Item | 2024 | %", "a ¦ b | 7 | 5"]),
        (
            ["<td>Team<td style='text-decoration: line-through'>49<td>35", "<td>Pro<td>90<td>80"],
            ["Team |  | 35", "Pro | 90 | 80"],
        ),
    ],
)
def test_each_cell_stays_in_its_column(rows, expected):
    assert page(table(*rows)).text.split("\n") == expected


def test_a_table_is_marked_with_its_header_rows_and_has_its_caption_above_it():
    found = page("<table><caption>Vans</caption><tr><td><th>2024<tr><th>York<td>12</table><p>After.")
    assert found.text == "Vans\n | 2024\nYork | 12\nAfter."
    assert [found.text[each.start : each.end] for each in found.tables] == [" | 2024\nYork | 12"]
    assert found.tables[0].header_rows == 1


@pytest.mark.parametrize(
    "around",
    [
        "<table><caption>Vans</caption><thead><tr><td>Depot<td>Kind<td>Count</thead>{}</table>",
        "<table><tr><td>Side<td><table>{}</table></table>",
        "<!-- {} -->",
        "<script>'{}'</script>",
    ],
)
def test_the_rows_of_a_long_page_are_read_like_those_of_a_short_one(around, monkeypatch):
    rows = (
        "<tr><td rowspan=3>Zürich &amp; <b>Bern<td>a<td>1<tr><td><s>b</s><td>2</tr>\n<TR id=c><td>c<td>3"
        * 400
    )
    html = around.format(rows) + f"<p>{FERRY}"
    whole = page(html)
    monkeypatch.setattr(html_blocks, "_LONGEST_UNPACKED", 0)
    assert len(html_blocks.with_rows_packed(html).split("<td>")) < 10
    assert page(html) == whole


def test_a_long_table_keeps_its_rows_if_another_comes_within_it():
    found = page(table(*["<td>York<td>12"] * 1200, f"<td>Notes<td>{table('<td>Hull<td>7')}"))
    assert found.text == "York | 12\n" * 1200 + "Notes\nHull | 7"


def test_a_table_that_lays_the_page_out_is_read_as_its_content():
    found = page(table(f"<td>Side<td><p>{FERRY}</p>{table('<td>York<td>12')}"))
    assert found.text == f"Side\n{FERRY}\nYork | 12"
    assert len(found.tables) == 1


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("It costs <del>$49</del> <ins>$35</ins> a month.", "It costs $35 a month."),
        ("It holds <s>80</s><b>65</b> litres.", "It holds 65 litres."),
        ("<style>.was{text-decoration:line-through}</style>Now <span class=was>80</span>65.", "Now 65."),
        ("Up 13%<sup><a href='#r27'>27</a></sup>, while", "Up 13%, while"),
        ("140 clinics<sup><a href='#r62'>62</a></sup> in all", "140 clinics in all"),
        ("140 clinics<a href='#r'><sup>[4, 9]</sup></a> in all", "140 clinics in all"),
        ("140 clinics<a class=ref href='#r62'>62</a> in all", "140 clinics in all"),
        ("<style>.c3{vertical-align:super}</style>In 2019<span class=c3>4</span>.", "In 2019."),
        ("In 2019<sup>1</sup><sup>,</sup><sup>2</sup> it fell.", "In 2019 it fell."),
        ("<a href='#back'>1</a>Counted at the gate.", "Counted at the gate."),
        ("See Table <a href='#t3'>3</a> below.", "See Table 3 below."),
        ("4 × 10<sup>−5</sup> on 3 m<sup>2</sup> on the 1<sup>st</sup>", "4 × 10⁻⁵ on 3 m² on the 1st"),
        ("Only $24<sup>99</sup> now", "Only $24.99 now"),
        ("It cost $350.<sup>12</sup> Then", "It cost $350. Then"),
        ("<span style='display: none'>007</span>7 vans\ufdd3", "7 vans"),
    ],
)
def test_struck_text_and_reference_marks_are_not_content(html, text):
    assert page(f"<p>{html}").text == text


def test_places_are_headings_and_menus_are_furniture():
    found = page(
        f"<a href=/>Home</a><nav><h2>Menu</h2></nav><h1>Port</h1><h2>May</h2><p>{FERRY}<footer>Legal"
    )
    assert found.place_at(found.text.index(FERRY)) == "May"
    assert [found.text[start:end] for start, end in found.furniture] == ["Home\nMenu", "Legal"]


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        (
            "<title>Port</title><noscript>Turn on JavaScript to use this site.</noscript><div id=root>",
            "JavaScript",
        ),
        ("<title>Port</title><nav>Home</nav><div id=app></div><script src=a.js></script>", "JavaScript"),
        ("<h1>Port</h1><div id=root>Loading…</div>", "JavaScript"),
        ("<p>Checking that you are not a bot. This takes a few seconds.", "bots"),
        ("<title>Just a moment...</title><h1>port.example</h1><p>Ray ID: 8f2a 77", "bots"),
        ("<h1>Your choices</h1><p>We and our partners use cookies.<p><button>Accept all</button>", "consent"),
        ("<h1>Ferries in May</h1><p>Sign in to continue reading.", "login"),
    ],
)
def test_a_page_with_only_a_notice_is_not_the_page(html, cause):
    with pytest.raises(Unreadable, match=cause):
        page(html)


@pytest.mark.parametrize(
    "html",
    [
        "<title>Page not found</title><p>404. Sorry, we could not find that page.",
        "<title>Port</title><p>The page you asked for does not exist. Please try the search box.",
        "<title>404 | Port</title>" + "<li><a href=/a>Another part of the site</a>" * 500,
    ],
)
def test_a_soft_404_is_gone(html):
    with pytest.raises(Gone):
        page(html)


@pytest.mark.parametrize(
    "html",
    [
        "<div>We use cookies. <button>Accept all</button></div><p>{}",
        "<noscript>Please enable JavaScript.</noscript><div id=root></div><script></script><p>{}",
        "<title>How to mend a 404 Not Found error</title><p>{}",
        "<p>The tool requires JavaScript. {}",
        "<div class=menu><main><p>{}",
    ],
)
@pytest.mark.parametrize(
    "said", [FERRY, "You can take the ferry on Sundays.", "The bakery sold 400 cookies."]
)
def test_a_short_article_beside_a_notice_is_read(html, said):
    assert said in page(html.format(said)).text


def test_xhtml_may_close_a_script_in_its_tag():
    assert (
        page(f'<html><head><script src="a"/></head><body>{FERRY}</body></html>', "application/xhtml+xml").text
        == FERRY
    )


@pytest.mark.parametrize("opening", ["<div>", "<ul><li>", "<span>"])
def test_deep_nesting_is_read_up_to_a_stated_limit(opening):
    assert page(opening * 1500 + FERRY).text == FERRY
    with pytest.raises(Unreadable, match="2,000 levels"):
        page(opening * 2500 + FERRY)


def test_tags_that_are_left_open_are_not_taken_for_nesting():
    assert page("<table>" + "<tr><td><font>York<td><b>12" * 2500).text.count("York | 12") == 2500


def test_a_check_for_bots_may_come_as_plain_text():
    with pytest.raises(Unreadable, match="bots"):
        page("Checking that you are not a bot. This takes a few seconds.", "text/plain")

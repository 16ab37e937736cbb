"""A document as the Markdown that `verify` reads."""

import html
import random
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from support.documents import epub, pdf, word

from polyroute.sources.readers import as_markdown

SAMPLES = Path(__file__).parents[2] / "data" / "sources"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)


def of_html(text, base_url=""):
    return as_markdown(text.encode(), "text/html", base_url=base_url).text.strip()


@pytest.mark.parametrize("name", ["report.docx", "report.pdf"])
def test_a_report_keeps_its_structure_and_citations(name):
    text = as_markdown((SAMPLES / name).read_bytes()).text
    assert "# Traffic\n" in text
    assert "in May.[^1] The [survey of the northern clinics and their many patients](<https://harbour" in text
    assert "140 clinics<sup>62</sup> in 2019<sup>3</sup>." in text
    assert "\n[^1]: Counted at the gate; see [the counts](<https://harbour.example/counts>)." in text
    assert "| Depot | 2022 | 2023 | 2024 |\n| --- | --- | --- | --- |\n| York |  | 120 | 180 |" in text
    assert "\n3. Mend the wall.\n\n4. Light the steps." in text
    assert "Annual Review" not in text


def test_lines_map_to_pages_also_within_a_paragraph():
    document = as_markdown(
        pdf(["The inspectors concluded that the old sea wall is not"], ["safe in winter."])
    )
    assert document.text == "The inspectors concluded that the old sea wall is not\nsafe in winter.\n"
    assert [document.place_of(line) for line in (1, 2)] == ["p. 1", "p. 2"]


def test_a_url_that_a_pdf_broke_is_whole_again():
    lines = [
        "1. Port report, https://port.example/reports/annual/ferry-pass",
        "engers_2024.html",
        "2. Another.",
    ]
    assert "ferry-passengers_2024.html\n\n2. Another." in as_markdown(pdf(lines)).text


def test_word_links_in_field_codes_are_kept():
    steps = [
        '<w:fldChar w:fldCharType="begin"/>',
        '<w:instrText> HYPERLINK "https://a.example/x"</w:instrText>',
    ]
    steps += [
        '<w:instrText> \\l "p2"</w:instrText>',
        '<w:fldChar w:fldCharType="separate"/>',
        "<w:t>the </w:t>",
    ]
    steps += ["<w:t>page</w:t>", '<w:fldChar w:fldCharType="end"/>', "<w:t> says so.</w:t>"]
    field = "<w:p>" + "".join(f"<w:r>{step}</w:r>" for step in steps) + "</w:p>"
    assert as_markdown(word(field)).text == "[the page](<https://a.example/x#p2>) says so.\n"


def test_a_doubtful_raised_number_is_a_citation():
    assert (
        as_markdown(word("It cost $350^{12} in the top 10^{3}.")).text
        == "It cost $350<sup>12</sup> in the top 10<sup>3</sup>.\n"
    )


def test_html_links_resolve_against_the_document():
    page = "<nav><a href=/>Home</a></nav><p>See <a href='../b?x=1&amp;y_=2'>the <b>[big]</b> page</a>!"
    assert (
        of_html(page, "https://a.example/r/a") == r"See [the \[big\] page](<https://a.example/b?x=1&y_=2>)!"
    )


def test_html_lists_keep_their_numbers_and_nesting():
    page = "<ol start=9><li>Nine<li>Ten<ul><li>Inner</ul><li value=20>Twenty</ol>"
    assert of_html(page) == "9. Nine\n\n10. Ten\n\n    - Inner\n\n20. Twenty"


def test_marks_that_link_to_an_entry_become_footnotes():
    page = """<p>It rose.<sup id=r1><a href=#n1>[1]</a></sup>
    <ol><li id=n1><a href=#r1>^</a> <a href=https://a.example/>Port</a></ol>"""
    assert of_html(page) == "It rose.[^1]\n\n[^1]: [Port](<https://a.example/>)"
    book = epub("<p>It rose.<a href='2.xhtml#n'>7</a></p>", "<p id='n'>See the log.</p>")
    assert as_markdown(book).text == "It rose.[^7]\n\n[^7]: See the log.\n"


def test_markdown_and_text_are_given_back_as_written():
    document = as_markdown(b"# Title\r\n\r\nIt *rose* [1].", name="draft.txt")
    assert document.text == "# Title\r\n\r\nIt *rose* [1]."
    assert not document.converted


def test_a_documents_own_text_stays_text():
    chance = random.Random(2)
    pieces = [*"\\`*_[]()<>#+-=!|~^&:. ", "a", "12", "amp;", "<b>", "[^1]", "[1]", "http://x"]
    for _ in range(500):
        said = " ".join("".join(chance.choices(pieces, k=chance.randint(1, 9))).split())
        if not said or said.startswith(("12. ", "12) ")):
            continue
        tokens = PARSER.parse(as_markdown(word(f"<w:p><w:r><w:t>{html.escape(said)}</w:t></w:r></w:p>")).text)
        assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"], said
        assert [(each.type, each.content) for each in tokens[1].children] == [("text", said)]


def test_a_link_to_a_table_is_no_footnote_but_one_in_typed_brackets_is():
    page = "<p>See Table <a href=#t>3</a> [<a href=#n>1</a>].<p id=t>Vans<p id=n>The log."
    assert of_html(page) == "See Table 3 [^1].\n\nVans\n\n[^1]: The log."

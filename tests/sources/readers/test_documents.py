"""Word, PowerPoint and EPUB files; files that other programs wrote; and files that cannot be read."""

import random
import struct
from pathlib import Path

import pytest
from support.documents import edited, epub, pdf, slides, word, workbook, zipped

from polyroute.sources.page import Unreadable
from polyroute.sources.readers import as_page

SAMPLES = Path(__file__).parents[2] / "data" / "sources"
FERRY = "The ferry carried 8,400 passengers in May."


def sample(name):
    return as_page((SAMPLES / name).read_bytes(), name=name)


def place_of(page, words):
    return page.place_at(page.text.index(words))


@pytest.mark.parametrize("name", ["report.docx", "report.pdf", "turned.pdf", "report.epub"])
def test_a_report_from_libreoffice_reads_the_same_in_each_format(name):
    page = sample(name)
    assert page.title == "Harbour review"
    assert FERRY in page.text
    assert "covered 140 clinics in 2019. The error rate was 4 × 10⁻⁵ on 300 m² of deck." in page.text
    assert "After the dredging was finished in the spring, the northern quay handled 310 ships" in page.text
    assert "York |  | 120 | 180\nHull | 14 | 6 | 8\n" in page.text
    assert "Counted at the gate" in page.text


def test_a_word_file_has_sections_notes_and_merged_cells():
    page = sample("report.docx")
    assert place_of(page, "York") == "Depots"
    assert place_of(page, "Counted") == "footnote 1"
    assert place_of(page, "Twelve lamps") == "endnote 1"
    assert "Hull | 31 | 9 | 11" in page.text
    assert page.tables[0].header_rows == 1


def test_a_workbook_from_libreoffice_reads_as_it_is_shown():
    assert sample("sales.xlsx").text.split("\n") == [
        "Sales",
        "Sales by region (in thousands)",
        "Region | Revenue | Revenue | Growth | Closed",
        "Region | 2023 | 2024 | Growth | Closed",
        "North | $350,000 | $412,600 | 17.9% | 2024-03-31",
        "South |  | (1,200.50) | 5% | 6 May 2024",
        *("Staff", "Town | Staff", "Leeds | 450", "York | 90"),
    ]


def test_a_deck_from_libreoffice_has_its_notes_tables_and_chart_values():
    page = sample("deck.pptx")
    assert place_of(page, "Passengers rose to 8,400.") == "slide 1"
    assert place_of(page, "35 crew") == "slide 1, notes"
    assert place_of(page, "Hull | 31 | 9") == "slide 2"
    assert place_of(page, " | 2023 | 2024\nNorth | 0.179 | 0.2") == "slide 3"


def test_a_slide_starts_with_its_title():
    data = slides({"title": "Vans", "text": ["More of them."], "chart": [["", "2024"], ["York", 12]]})
    assert as_page(data).text == "Vans\nMore of them.\n | 2024\nYork | 12"


def labels(code="", shares=0):
    form = f'<c:numFmt formatCode="{code}" sourceLinked="0"/>' if code else ""
    return f'<c:dLbls>{form}<c:showPercent val="{shares}"/></c:dLbls>'


def chart(kind, values, of_plot, of_series=""):
    data = slides({"chart": [["", "Vans"], *zip(("York", "Hull"), values, strict=True)]})
    for change in [("</c:ser>", f"{of_series}</c:ser>{of_plot}"), ("barChart", kind)]:
        data = edited(data, {"ppt/charts/chart1.xml": change})
    return as_page(data)


def test_chart_values_take_the_format_of_their_labels():
    page = chart("barChart", (0.214, 0.17943), labels("0.0%", shares=1))
    assert page.text == " | Vans\nYork | 21.4%\nHull | 17.9%"
    assert page.tables[0].stored == ((2, 1, "17.943%"),)
    assert "York | 21%" in chart("barChart", (0.214, 0.1), labels("0.0%"), labels("0%")).text


def test_a_pie_gives_the_shares_that_it_shows():
    assert "York | 300 | 75%\nHull | 100 | 25%" in chart("pieChart", (300, 100), labels(shares=1)).text
    assert "York | 2 | 66.7%" in chart("doughnutChart", (2, 1), "", labels("0.0%", shares=1)).text
    assert "%" not in chart("pieChart", (300, 100), labels(shares=1), labels()).text


def test_a_chart_of_a_newer_kind_is_named():
    data = slides({"title": "Vans", "chart": [["", "2024"], ["York", 12]]})
    newer = "<chartSpace><plotArea><plotAreaRegion><series/></plotAreaRegion></plotArea></chartSpace>"
    assert "kind of chart were not read" in as_page(edited(data, {"ppt/charts/chart1.xml": newer})).reason


def test_a_hidden_slide_is_left_out_and_named():
    data = slides({"title": "Old", "notes": "Older"}, {"title": "New"})
    page = as_page(edited(data, {"ppt/slides/slide1.xml": ("<p:sld ", '<p:sld show="0" ')}))
    assert (page.text, place_of(page, "New")) == ("New", "slide 2")
    assert page.reason == "slide 1 is hidden, and was left out"


def test_a_slide_has_its_symbols_and_equations():
    half = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
    runs = f'<a:rPr><a:sym typeface="Symbol"/></a:rPr><a:t>5 \uf06dm, </a:t></a:r><a:m>{half}</a:m>'
    data = edited(slides({"title": "x"}), {"ppt/slides/slide1.xml": ("<a:t>x</a:t></a:r>", runs)})
    assert as_page(data).text == "5 μm, 1/2"


@pytest.mark.parametrize("mark", ['epub:type="pagebreak"', 'role="doc-pagebreak"', 'class="pagenum"'])
def test_a_book_is_read_without_its_page_numbers(mark):
    data = epub(f"<p>They had <span {mark}>23</span>400 men.</p><p><span {mark}>{FERRY}</span></p>")
    assert as_page(data).text == f"They had 400 men.\n{FERRY}"


def test_word_text_is_what_is_shown_with_changes_accepted():
    changed = (
        '<w:p><w:r><w:t xml:space="preserve">It holds </w:t></w:r>'
        "<w:del><w:r><w:delText>80</w:delText></w:r></w:del>"
        "<w:r><w:rPr><w:strike/></w:rPr><w:t>70</w:t></w:r><w:ins><w:r><w:t>65</w:t></w:r></w:ins>"
        "<w:moveFrom><w:r><w:t>9</w:t></w:r></w:moveFrom><w:r><w:rPr><w:vanish/></w:rPr><w:t>1</w:t></w:r></w:p>"
    )
    inner = "<w:p><w:r><w:t>In a box.</w:t></w:r></w:p>"
    boxed = f"<w:p><w:r><w:pict><w:txbxContent>{inner}</w:txbxContent></w:pict></w:r></w:p>"
    assert as_page(word(changed, boxed)).text == "It holds 65\nIn a box."


def test_a_book_is_read_in_the_order_of_its_chapters():
    page = as_page(epub("<h1>One</h1><p>First.<a href='2.xhtml#n'>7</a></p>", f"<h1>Two</h1><p>{FERRY}</p>"))
    assert page.text == f"One\nFirst.\nTwo\n{FERRY}"
    assert place_of(page, "ferry") == "Two"


def test_a_pdf_with_only_an_owner_password_is_read():
    assert sample("owner-password.pdf").text == FERRY


def test_scanned_pages_among_others_are_named():
    page = sample("half-scanned.pdf")
    assert page.text == FERRY
    assert page.reason.startswith("p. 2: only a picture")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("password.pdf", "needs a password; save a copy"),
        ("password.xlsx", "password-protected.*save a copy"),
        ("scan.pdf", "scan; run OCR"),
        ("report.doc", r"old Word file \(\.doc\).*save it as \.docx"),
        ("sales.xls", r"old Excel workbook \(\.xls\).*save it as \.xlsx"),
    ],
)
@pytest.mark.parametrize("is_named", [True, False])
def test_a_file_that_cannot_be_read_is_named_with_the_way_out(name, said, is_named):
    with pytest.raises(Unreadable, match=said):
        as_page((SAMPLES / name).read_bytes(), name=name if is_named else "")


@pytest.mark.parametrize(
    ("data", "name", "said"),
    [
        (b"\xd0\xcf\x11\xe0" + bytes(600), "mail.msg", "Outlook message"),
        (zipped({"content.xml": "<a/>"}), "a.odt", "OpenDocument"),
        (zipped({"a.txt": "a"}), "a.zip", "unpack it"),
        (b"{\\rtf1 Hello}", "a.doc", "Rich Text"),
        (b"\x89PNG\r\n\x1a\n\0", "a", "picture"),
        (word(FERRY)[:300], "a.docx", "Word file that is damaged"),
        (b"not a workbook at all", "a.xlsx", "Excel workbook that is damaged"),
        (b"%PDF-1.4 junk", "a", "PDF that is damaged"),
        ("café,1\n".encode("cp1252"), "a.csv", "line 1 is not UTF-8"),
        (b"", "a.pdf", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_and_damage_are_named(data, name, said):
    with pytest.raises(Unreadable, match=said):
        as_page(data, name=name)


@pytest.mark.parametrize(
    "data", [pdf([FERRY]), word(FERRY), workbook({"A": [[FERRY]]})], ids=["pdf", "word", "excel"]
)
def test_the_bytes_decide_when_the_name_and_type_are_wrong(data):
    assert FERRY in as_page(data, "text/html", "download.doc").text


@pytest.mark.parametrize("name", ["report.docx", "report.pdf", "report.epub", "sales.xlsx", "deck.pptx"])
def test_a_damaged_file_is_read_or_refused_and_raises_nothing_else(name):
    chance, whole = random.Random(1), (SAMPLES / name).read_bytes()
    refused = 0
    for _ in range(15):
        at = chance.randrange(len(whole))
        try:
            as_page(whole[:at] + chance.choice([b"", chance.randbytes(40) + whole[at + 40 :]]), name=name)
        except Unreadable:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    "part", ["word/document.xml", "xl/workbook.xml", "ppt/presentation.xml", "META-INF/container.xml"]
)
def test_a_small_zip_that_unpacks_past_the_limit_is_refused(part):
    with pytest.raises(Unreadable, match="unpacked, it is past the limit of 25 MB"):
        as_page(zipped({part: b" " * 26 * 2**20}))


def test_a_zip_that_understates_its_size_is_not_unpacked():
    data = bytearray(zipped({"word/document.xml": b" " * 2**20}))
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 100)
    with pytest.raises(Unreadable, match="damaged"):
        as_page(bytes(data))


def test_an_office_file_cannot_pull_in_another_file(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hunter2")
    xml = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]><d><p><r><t>Hello &x;</t></r></p></d>'
    assert as_page(zipped({"word/document.xml": xml})).text == "Hello"

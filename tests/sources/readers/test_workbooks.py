"""A workbook's fonts, drawings and variants, and the full values of its rounded cells."""

import io
import zipfile

import pytest
from support.documents import edited, workbook, zipped

from polyroute.sources.readers import as_markdown, as_page, excel

SHEET, STYLES = "xl/worksheets/sheet1.xml", "xl/styles.xml"
RAISED = '<rPr><vertAlign val="superscript"/></rPr>'


def with_runs(*runs):
    rich = "".join(f'<r>{font}<t xml:space="preserve">{text}</t></r>' for font, text in runs)
    related = '<Relationship Id="s" Type="x/sharedStrings" Target="strings.xml"/></Relationships>'
    parts = {
        "xl/strings.xml": f"<sst><si><t>Is</t></si><si>{rich}</si></sst>",
        "xl/_rels/workbook.xml.rels": ("</Relationships>", related),
        SHEET: ('t="n"', 't="s"'),
    }
    return edited(workbook({"A": [[0, 1]]}), parts)


@pytest.mark.parametrize(
    ("value", "code", "shown", "full"),
    [
        (0.1794, "0%", "18%", "17.94%"),
        (1234.567, "$#,##0", "$1,235", "$1234.567"),
        (-45.3, "0_);(0)", "(45)", "(45.3)"),
        (-45.3, "0", "-45", "-45.3"),
        (-0.001, "0%", "0%", "-0.1%"),
        (412_640_000, '$#,##0.0,,"M"', "$412.6M", "$412.64M"),
        (1 / 3, "0.00", "0.33", "0.333333333333333"),
        (1e-9, "0.0", "0.0", "0.000000001"),
        (52880.25, "0.00E+00", "5.29E+04", "5.288025E+04"),
        (12345, '0\\.0,"万"', "1.2万", "1.2345万"),
        (1234.56, '#\\ ##0" €"', "1 235 €", "1234.56 €"),
        (0.1 + 0.2, "0.0", "0.3", None),
        (0.18, "0.00%", "18.00%", None),
        (1200, "#,##0", "1,200", None),
        (50000, "0.00E+00", "5.00E+04", None),
        (45357.6, "yyyy-mm-dd", "2024-03-06", None),
    ],
)
def test_a_rounded_cell_also_gives_its_full_value(value, code, shown, full):
    page = as_page(workbook({"A": [["Is", (value, code)]]}))
    assert page.text == f"A\nIs | {shown}"
    assert page.tables[0].stored == (((0, 1, full),) if full else ())


def test_full_values_are_placed_within_their_table():
    rows = [
        [None, (7.5, "0")],
        [],
        [None, "Depot", None, "Rate", "Cost"],
        [None, "York", None, (0.1794, "0%"), 3],
        [None, "Hull", None, None, (2.25, "0.0")],
        [],
        [None, "Town", None, "Staff", "Vans"],
        [None, "Leeds", None, 4, (1.5, "0")],
    ]
    data = workbook({"A": rows}, merged=["D4:D5"])
    page = as_page(data)
    assert page.text.startswith("A\n8\nDepot | Rate | Cost\nYork | 18% | 3\nHull | 18% | 2.3\n")
    assert [table.stored for table in page.tables] == [
        ((1, 1, "17.94%"), (2, 1, "17.94%"), (2, 2, "2.25")),
        ((1, 2, "1.5"),),
    ]
    assert "| York | 18% | 3 |" in as_markdown(data).text


def test_full_values_past_the_limit_are_named(monkeypatch):
    monkeypatch.setattr(excel, "_MAX_STORED", 1)
    page = as_page(workbook({"A": [[(1.5, "0"), (2.5, "0")]]}))
    assert (page.text, page.tables[0].stored) == ("A\n2 | 3", ((0, 0, "1.5"),))
    assert "read only as they are shown" in page.reason


def test_a_stray_value_in_the_last_column_adds_one_column():
    rows = [["York", n] for n in range(1000)]
    page = as_page(edited(workbook({"A": [["Depot", "Vans", 7], *rows]}), {SHEET: ('"C1"', '"XFD1"')}))
    assert page.text.startswith("A\nDepot | Vans | 7\nYork | 0 | \n")


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        ([("", "4.5"), (RAISED, "2")], "4.5"),
        ([("", "1,250"), (RAISED, "3")], "1,250"),
        ([("", "10"), (RAISED, "6")], "10⁶"),
        ([("<rPr><strike/></rPr>", "70"), ('<rPr><strike val="0"/></rPr>', "65")], "65"),
        ([("", "5 "), ('<rPr><rFont val="Symbol"/></rPr>', "m"), ("", "g")], "5 μg"),
    ],
)
def test_a_cell_reads_as_its_fonts_show_it(runs, text):
    assert as_page(with_runs(*runs)).text == f"A\nIs | {text}"


def test_a_struck_cell_is_empty_but_for_runs_with_their_own_font():
    struck = {STYLES: ("<font>", "<font><strike/>")}
    data = edited(with_runs(("", "70"), ("<rPr><b/></rPr>", "65")), struck)
    assert as_page(edited(data, {SHEET: ("</row>", "<c><v>9</v></c></row>")})).text == "A\n65"


def test_a_strict_workbook_is_read():
    data = edited(
        workbook({"A": [["York", (0.5, "0%")]]}),
        {SHEET: ("</row>", '<c t="d"><v>2024-03-06T00:00:00</v></c></row>')},
    )
    archive, parts = zipfile.ZipFile(io.BytesIO(data)), {}
    for name in archive.namelist():
        parts[name] = archive.read(name)
        for kind in (b"spreadsheetml", b"officeDocument"):
            usual = b"schemas.openxmlformats.org/%s/2006" % kind
            parts[name] = parts[name].replace(usual, b"purl.oclc.org/ooxml/" + kind)
    assert as_page(zipped(parts)).text == "A\nYork | 50% | 2024-03-06"


@pytest.mark.parametrize(
    ("number", "value", "text"), [(31, 45352, "2024-03-01"), (57, 45352, "2024-03-01"), (33, 0.5, "12:00:00")]
)
def test_east_asian_dates_and_times_are_known_by_their_number(number, value, text):
    data = edited(workbook({"A": [[(value, "0%")]]}), {STYLES: ('numFmtId="9"', f'numFmtId="{number}"')})
    assert as_page(data).text == f"A\n{text}"


def test_dates_may_count_from_1904():
    data = workbook({"A": [[(43890, "d/m/yy")]]})
    data = edited(data, {"xl/workbook.xml": ("<workbookPr/", '<workbookPr date1904="1"/')})
    assert as_page(data).text == "A\n2024-03-01"


@pytest.mark.parametrize("rows", [[], [["York", 12]]])
def test_text_boxes_are_read(rows):
    related = '<Relationships><Relationship Id="a" Type="x/drawing" Target="../box.xml"/></Relationships>'
    box = "<wsDr><anchor><sp><txBody><p><r><t>Up 4% in May.</t></r></p></txBody></sp></anchor></wsDr>"
    parts = {"xl/worksheets/_rels/sheet1.xml.rels": related, "xl/box.xml": box}
    page = as_page(edited(workbook({"A": rows}), parts))
    assert page.place_at(page.text.index("Up 4% in May.")) == "A, text box"

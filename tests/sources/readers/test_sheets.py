"""Workbooks, CSV, JSON and text."""

from datetime import datetime, time, timedelta

import pytest
from support.documents import workbook

from polyroute.sources.page import Unreadable
from polyroute.sources.readers import as_page

TOWNS = "town,shops,staff\nLeeds,120,450\nYork,35,90\n"
ROWS = "town | shops | staff\nLeeds | 120 | 450\nYork | 35 | 90"
DAY = datetime(2024, 3, 6, 14, 5)


def tables(page):
    return [page.text[table.start : table.end] for table in page.tables]


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.179, "0.0%", "17.9%"),
        (17.9, '0.0"%"', "17.9%"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00004, "General", "0.00004"),
        (2.675, "0.00", "2.68"),
        (412_600_000, '"$"#,##0.0,,"M"', "$412.6M"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-1200, "$#,##0", "-$1,200"),
        (-1200, "#,##0_);[Red](#,##0)", "(1,200)"),
        (-1200, "#,##0;[Red]#,##0", "-1,200"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5K"),
        (52880.25, "0.00E+00", "5.29E+04"),
        (501, "00000", "00501"),
        (5551234, "000-0000", "555-1234"),
        (1.5, "# ?/?", "1.5"),
        (3, '0.0"x"', "3.0x"),
        (True, "General", "TRUE"),
        (DAY, "mm-dd-yy", "2024-03-06"),
        (DAY, "mmm-yy", "Mar 2024"),
        (DAY, "[$-F800]dddd, mmmm d, yyyy", "March 6, 2024"),
        (DAY, "d/m/yy h:mm", "2024-03-06 14:05"),
        (DAY, "yyyy", "2024"),
        (time(9, 30), "h:mm AM/PM", "09:30"),
        (timedelta(hours=37.5), "[h]:mm", "37:30"),
        (12345, '0\\.0000"万"', "1.2345万"),
        (12345, '0"."0,"万"', "1.2万"),
        (123456, "00\\.00\\.00", "12.34.56"),
        (1234567.5, "#\\ ###\\ ##0.00", "1 234 567.50"),
        (1.5, "# ?/8", "1.5"),
        (12, "#,##0 USD", "12 USD"),
        (104.3 / 86400, "m:ss.00", "1:44.30"),
        (59.996 / 86400, "mm:ss.00", "01:00.00"),
        (104 / 86400, "mm:ss", "01:44"),
        (time(9, 30, 5, 250_000), "h:mm:ss.000", "09:30:05.250"),
        (1.5, "[h]", "36"),
        (1.5 / 24, "[m]", "90"),
        (86 / 86400, "[ss]", "86"),
        (86.5 / 86400, "[ss].0", "86.5"),
        (-1.5 / 24, "[h]:mm", "-1:30"),
        (1.5 / 24, '[h]"h "mm"min"', "1h 30min"),
        (DAY, '"Q1 "yyyy', "Q1 2024"),
        (DAY, '"FY"yy', "FY24"),
        (DAY, "yyyy\\E", "2024E"),
        (DAY, '"As of "d/m/yy', "As of 2024-03-06"),
        (DAY, 'yyyy"年"m"月"d"日"', "2024-03-06"),
        (DAY, "mm/yy", "2024-03"),
        (DAY, "d-mmm;@", "6 Mar"),
        (0.5, "d/m/yy h:mm", "12:00:00"),
        (2_958_465, "d/m/yy", "9999-12-31"),
        (1e9, "yyyy-mm-dd", "1000000000"),
    ],
)
def test_a_value_reads_as_its_format_shows_it(value, code, text):
    assert as_page(workbook({"A": [["Is", (value, code)]]})).text == f"A\nIs | {text}"


def test_a_sheet_has_its_title_above_its_table_and_rows_as_places():
    rows = [
        [],
        [None, "Vans"],
        [],
        [None, "Depot", 2022, 2023],
        [None, "York", None, 120],
        [],
        [None, "Hull", 14, 6],
    ]
    page = as_page(workbook({"Fleet": rows, "Old": [["Secret", 1]]}, hidden=["Old"]))
    assert page.text == "Fleet\nVans\nDepot | 2022 | 2023\nYork |  | 120\nHull | 14 | 6"
    assert tables(page) == ["Depot | 2022 | 2023\nYork |  | 120\nHull | 14 | 6"]
    assert page.place_at(page.text.index("Hull")) == "Fleet, row 7"


def test_two_tables_on_a_sheet_each_keep_their_header():
    rows = [["Depot", 2023], ["York", 12], [], ["Lorries"], ["Depot", 2024], ["York", 3]]
    assert tables(as_page(workbook({"Fleet": rows}))) == ["Depot | 2023\nYork | 12", "Depot | 2024\nYork | 3"]


def test_a_formula_that_was_never_calculated_is_named():
    page = as_page(workbook({"Fleet": [["Total", "=1+2"]]}))
    assert "Total | (not calculated)" in page.text
    assert "no stored value" in page.reason


@pytest.mark.parametrize(
    ("data", "content_type", "name"),
    [
        (TOWNS.encode(), "text/plain", "/data/towns.csv"),
        (TOWNS.encode(), "text/plain", "/export"),
        (TOWNS.encode(), "application/vnd.ms-excel", ""),
        (TOWNS.encode(), "text/html", "towns.csv"),
        (TOWNS.replace(",", ";").replace("\n", "\r\n\r\n").encode("utf-8-sig"), "text/csv", ""),
        (TOWNS.replace(",", "\t").encode("utf-16"), "", "towns.txt"),
        (f"sep=|\n{TOWNS.replace(',', '|')}".encode(), "", "TOWNS.CSV"),
    ],
)
def test_csv_is_read_as_rows_however_it_was_saved_or_served(data, content_type, name):
    assert tables(as_page(data, content_type, name)) == [ROWS]


def test_csv_keeps_empty_and_quoted_cells():
    page = as_page(b'Stock, by store\n\nstore;units;note\nyork;"1,412";\nhull;;7', "text/csv")
    assert page.text == "Stock, by store\nstore | units | note\nyork | 1,412 | \nhull |  | 7"
    assert page.place_at(page.text.index("hull")) == "row 5"


def test_a_quotation_mark_that_swallows_rows_is_named():
    with pytest.raises(Unreadable, match="row 2"):
        as_page(b'town,staff\n"Leeds,450\nYork,90\n', "text/csv")


@pytest.mark.parametrize("text", ["Sales were 1,200.\nCosts were 3,400.", "Yes, it rose.\nNo, it fell."])
def test_prose_with_commas_is_not_csv(text):
    assert as_page(text.encode(), "text/plain").text == text


@pytest.mark.parametrize("content_type", ["application/json", "text/plain", "text/html", ""])
def test_json_is_read_as_records_with_their_keys(content_type):
    data = rb'{"extract": "Z\u00fcrich opened 14 stops.",'
    data += b'"towns": [{"town": "Leeds", "rate": 1.50, "ids": [120,450]}]}'
    page = as_page(data, content_type)
    assert page.text == "extract: Zürich opened 14 stops.\ntowns:\ntown: Leeds; rate: 1.50; ids: 120; 450"
    assert page.place_at(page.text.index("Leeds")) == "towns, item 1"


def test_json_lines_and_broken_json():
    assert as_page(b'{"a": 1}\n{"a": "\\ud800x"}\n', "", "a.jsonl").text == "a: 1\na: x"
    assert "not valid JSON" in as_page(b'{"a": 1', "", "a.json").reason
    with pytest.raises(Unreadable, match="100 levels"):
        as_page(b"[" * 5000 + b"]" * 5000, "application/json")


def test_text_is_unwrapped_and_placed_by_line_or_heading():
    page = as_page(b"First.\n\nThe firm did not\nsell 12,000 bikes.", "", "notes.txt")
    assert page.text == "First.\nThe firm did not sell 12,000 bikes."
    assert page.place_at(page.text.index("firm")) == "line 3"
    page = as_page(b"# Vans\n\n| Depot | 2022 | 2023 |\n|---|---|---|\n| York | | 120 |", "", "notes.md")
    assert tables(page) == ["Depot | 2022 | 2023\nYork |  | 120"]
    assert page.place_at(page.text.index("York")) == "Vans"

"""CSV whose shape or figures could be read in two ways."""

import pytest

from polyroute.sources.readers import as_page


def read(text):
    return as_page(text.encode(), name="a.csv")


@pytest.mark.parametrize(
    ("cell", "decimal_comma"),
    [
        *[(cell, True) for cell in ("1.750", "2,5", "1.234,50", "1.250.000", "04.07.2020", "4.7.", "Nr.5")],
        *[(cell, None) for cell in ("2.5", "1,234.50", "0.125", "1234.567", "-2.50 kg", "1,250,000")],
    ],
)
def test_semicolons_mean_decimal_commas_unless_a_cell_shows_a_point(cell, decimal_comma):
    page = read(f"Standort;Umsatz;Kosten\nLeeds;2.500;{cell}\nYork;1.250;3.500")
    assert (page.decimal_comma, page.reason) == (decimal_comma, "")


@pytest.mark.parametrize("text", ["Town,Sales\nLeeds,2.500", "Town\tSales\nLeeds\t2,5", "Sales\n2.500"])
def test_other_files_settle_no_decimal_mark(text):
    assert read(text).decimal_comma is None


def test_two_decimal_marks_in_one_file_are_named():
    page = read("Town;Sales\nLeeds;2,5\nYork;1.25\nHull;1.250")
    assert page.decimal_comma is None
    assert "both 1.25 and 2,5" in page.reason


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("cells", "decimal_comma", "is_doubtful"),
    [
        (["2,5", "1,25"], True, False),
        (['"2,5"', '"1,25"'], True, False),
        (["-1.234,50 €", "n/a", "7", "1,250"], True, False),
        (["1,250,000", "3,500"], None, False),
        (["1,250", "3,500"], None, True),
    ],
)
def test_commas_in_the_figures_of_a_single_column_divide_nothing(cells, decimal_comma, is_doubtful, end):
    page = read(end.join(["Revenue", *cells]))
    assert page.text.split("\n") == ["Revenue", *(cell.strip('"') for cell in cells)]
    assert (page.decimal_comma, bool(page.reason)) == (decimal_comma, is_doubtful)


def test_pairs_of_numbers_are_two_columns_and_doubtful_without_a_header():
    assert read("Vans\nyear,count\n2023,5").text == "Vans\nyear | count\n2023 | 5"
    page = read("2,5\n1,25\n")
    assert page.text == "2 | 5\n1 | 25"
    assert "decimal commas" in page.reason


@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Vans,Staff\nLeeds,12,30\nYork,7,NA", " | Vans | Staff\nLeeds | 12 | 30\nYork | 7 | NA"),
        ('"Vans","Town"\n"1",12,"Leeds"\n"2",7,"York"', " | Vans | Town\n1 | 12 | Leeds\n2 | 7 | York"),
    ],
)
def test_a_header_may_have_no_cell_for_the_names_of_the_rows(text, shown, mark):
    page = read(text.replace(",", mark))
    assert page.text == shown
    assert "first column" in page.reason


@pytest.mark.parametrize(
    ("text", "is_doubtful"),
    [
        ("Town,Vans\nLeeds,12,\nYork,7,", False),
        ("Town,Vans\nLeeds,12\nYork,7,3", False),
        ("Town,Vans\nLeeds,12,checked\nYork,7,late", True),
        ("Town,Vans\nLeeds,12,1\nLeeds,7,2", True),
    ],
)
def test_other_short_headers_stay_where_they_are(text, is_doubtful):
    page = read(text)
    assert page.text.startswith("Town | Vans")
    assert ("wrong columns" in page.reason) == is_doubtful


def test_a_cell_may_be_of_any_length():
    note = "vans; lorries; carts\n" * 8000
    page = read(f'Town,Note\nLeeds,"{note}"\nYork,none')
    assert page.text == f"Town | Note\nLeeds | {' '.join(note.split())}\nYork | none"

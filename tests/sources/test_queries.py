"""SQL over a source's tables."""

import pytest
from support import documents

from polyroute.sources.queries import database
from polyroute.sources.queries.values import typed

SALES = [("Leeds", "2024-01-31", 1234.5), ("York", "2024-02-29", 2000), ("Hull", "2024-03-01", -45.25)]
CLEAN = "Depot,Day,Amount\n" + "".join(f"{a},{b},{c}\n" for a, b, c in SALES)
FILES = {
    "clean.csv": CLEAN,
    "german.csv": "Umsatz 2024;;\r\nDepot;Day;Amount\r\nLeeds;31.01.2024;1.234,50\r\n"
    "York;29.02.2024;2.000\r\nHull;01.03.2024;-45,25\r\nSumme;;3.189,25\r\n",
    "typed.csv": 'Depot,Day,Amount\nLeeds,1/31/2024,"$1,234.50"\nYork,2/29/2024,"$2,000"\n'
    "Hull,3/1/2024,($45.25)\nSource: the depots' own books\n",
    "totals.xlsx": documents.workbook(
        {
            "Sales": [
                ["Depot", "Day", "Amount"],
                *([a, b, (c, "#,##0")] for a, b, c in SALES),
                ["Total", "", 3189.25],
            ]
        }
    ),
    "page.html": "<table><tr><th>Depot<th>Day<th>Amount<tr><td>Leeds<td>31 January 2024<td>1,234.50 "
    "€<tr><td>York<td>Feb 29, 2024<td>2,000 €<tr><td>Hull<td>1 Mar 2024<td>−45.25 €<tr><td><td><td>3,189.25 "
    "€</table>",
}


@pytest.fixture
def select(cli, machine):
    def run(sql, content=CLEAN, name="sales.csv", code=0):
        result = cli("read", machine.write(name, content), "--sql", sql, "--json", code=code)
        return result.stderr if code else result.json

    return run


@pytest.mark.parametrize("name", FILES)
def test_a_sum_is_the_same_however_the_table_was_saved(select, name):
    found = select(
        "SELECT SUM(Amount) AS sum, COUNT(*), MAX(day), median(amount) FROM table1", FILES[name], name
    )
    assert (found["columns"][0], found["rows"]) == ("sum", [[3189.25, 3, "2024-03-01", 1234.5]])
    assert ["left out as" in each for each in found["warnings"]] == [True] * (name != "clean.csv")


def test_tables_go_by_their_number_their_sheet_and_their_file(cli, machine, select):
    book = documents.workbook(
        {
            "Q1 sales": [["a", "b"], ["x", 1], ["a long name makes it the largest", 9]],
            "Costs": [["a", "b", "b", ""], ["x", 2, 3, 4]],
        }
    )
    for name in ("table1", '"Q1 sales"', "q1_sales", "my_book", "[my book]"):
        sql = f"SELECT t.b + c.b_2 + column4 FROM {name} t JOIN costs c USING (a)"
        assert select(sql, book, "my book.xlsx")["rows"] == [[8]]
    tables = cli("read", "my book.xlsx", "--outline", "--json").json["tables"]
    assert [(each["name"], each["columns"], each["rows"]) for each in tables] == [
        ("table1", ["a", "b"], 2),
        ("table2", ["a", "b", "b_2", "column4"], 1),
    ]


def test_a_workbook_s_numbers_do_not_depend_on_its_language(select):
    rows = [
        ["Die Filiale für das Jahr", "Größe und Länge"],
        ["Köln und die Südstadt", (1250, "#,##0")],
        ["für Bonn", 1.125],
    ]
    assert select("SELECT * FROM table1", documents.workbook({"A": rows}), "a.xlsx")["rows"] == [
        ["Köln und die Südstadt", 1250],
        ["für Bonn", 1.125],
    ]


@pytest.mark.parametrize(
    ("cells", "values", "doubt"),
    [
        (["1,234.50", "$12", "(45)", "7-", "", "n/a", "–"], [1234.5, 12, -45, -7, None, None, None], ""),
        (["1.234,50", "2.000", "1 000"], [1234.5, 2000, 1000], ""),
        (["12%", "-0.5 %"], [0.12, -0.005], ""),
        (["$1.2M", "$3 million", "1e3"], [1.2e6, 3e6, 1000], ""),
        (["500k", "1.2m", "2bn", "300.–"], [5e5, 1.2e6, 2e9, 300], ""),
        (["1.2m", "3m"], [1.2, 3], "may mean millions"),
        (["1", "2", "pending", "pending"], [1, 2, None, None], "2 cells with no number"),
        (["$1", "€2"], [1, 2], "mixes units"),
        (["01067", "10115"], ["01067", "10115"], ""),
        (["9", "100", "05"], [9, 100, 5], ""),
        (["A1", "B2"], ["A1", "B2"], ""),
        (["03/04/2024", "23/04/2024"], ["2024-04-03", "2024-04-23"], ""),
        (["03/04/2024", "05/04/2024"], ["03/04/2024", "05/04/2024"], "day or the month first"),
        (["2010/01/02 1:05 PM", "Jan 3 2010"], ["2010-01-02 13:05", "2010-01-03"], ""),
        (["3. März 2024", "Mai 2024"], ["2024-03-03", "2024-05-01"], ""),
    ],
)
def test_cells_are_values_however_they_were_typed(cells, values, doubt):
    column = typed(cells, False)
    assert column.values == values
    assert [doubt in each for each in column.doubts] == [True] * bool(doubt)


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("Shell,9\nTotal,7\nBP,5", 21),
        ("Shell,9\nBP,5\nTotal,7", 21),
        ("Total,14\nShell,9\nBP,5", 14),
        ("a,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nGrand total,12", 12),
        ("a,1\nb,2\nNorth total,3\nc,4\nd,5\nSouth total,9", 12),
        ("a,1\nb,2\nNorth total,3\nc,7\nSouth total,7\nGrand total,10", 10),
        ("a,10\nb,20\nc,35\nTotal,70", 65),
        ("A,12\nB,24\nC,33\nTotal sales,70", 69),
        ("Shell,10\nTotal,10\nBP,15", 35),
        ("US total,6\na,1\nb,2\nc,3", 6),
        ("a,10\nb,20\nc,35\nAll regions,65\nAverage,21.67", 65),
        ("a,10\nb,20\nAll Saints,35", 65),
        ("a,1\nb,2\nTotal Recall,8", 11),
        ("a,1\nFirm,Sales\nb,2", 3),
        ("a,33.3\nb,33.3\nc,33.3\nTOTAL:,100", 99.9),
    ],
)
def test_only_a_row_that_adds_up_is_left_out(select, rows, total):
    assert select("SELECT SUM(sales) FROM sales", f"Firm,Sales\n{rows}\n")["rows"] == [[total]]


def test_a_row_of_units_does_not_rename_the_columns(select):
    assert select("SELECT SUM(amount) FROM table1", "Depot,Amount\n,EUR\nLeeds,1\nYork,2\n")["rows"] == [[3]]


def test_one_count_divided_by_another_keeps_its_fraction(select):
    assert select("SELECT SUM(amount > 0) * 10 / (COUNT(*) + 5) FROM table1")["rows"] == [[2.5]]


def test_first_rows_without_a_number_are_data_and_a_firm_does_not_add_up_by_chance(select):
    rows = "firm,shops,v\nIceland,,\nSpar,,\nTesco,1,200\nLidl,1,50\nTotal Wine,2,100\nAldi,2,400\n"
    assert select("SELECT COUNT(*), SUM(v), MAX(shops || '') FROM table1", rows)["rows"] == [[6, 750, "2"]]


def test_a_very_long_header_does_not_shift_the_columns(select):
    rows = f"Depot,Remarks{' on it' * 20_000},Amount\nLeeds,10,1\nYork,20,2\nHull,30,3\n"
    assert select("SELECT COUNT(*), MAX(depot) FROM table1", rows)["rows"] == [[3, "York"]]


def test_one_column_is_a_table_too(select):
    assert select("SELECT AVG(amount) FROM table1", "Amount\n1\n2\n")["rows"] == [[1.5]]


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("DELETE FROM table1", "may only read"),
        ("WITH a AS (SELECT 1) UPDATE table1 SET amount = 0", "may only read"),
        ("ATTACH 'other.db' AS other", "may only read"),
        ("VACUUM INTO 'other.db'", "may only read"),
        ("PRAGMA temp_store = FILE", "may only read"),
        ("SELECT 1; DROP TABLE table1", "one SELECT"),
        ("SELECT * FROM pragma_database_list", "may only read"),
        ("SELECT load_extension('other')", "not allowed"),
        ("SELECT random() FROM table1", "not allowed"),
        ("SELECT date('now')", "another result each day"),
        ('SELECT * FROM "other.csv"', "this source has table1"),
        ('SELECT SUM("Amont") FROM table1', "the columns are Depot, Day, Amount"),
        (
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n",
            "limit of 0.3 seconds",
        ),
        ("SELECT SUM(t.day) FROM table1 t", "cannot be added up"),
        ("SELECT 1 FROM table1 WHERE day >= '2024/01/01'", "written like 2024-01-31"),
        ("SELECT 1 FROM table1 WHERE strftime('%Y', day) = 2024", "compare it with '2024'"),
        ("SELECT zeroblob(900000000)", "limit on memory"),
        (
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
            "SELECT zeroblob(900000) || i FROM n ORDER BY -i",
            "limit on memory",
        ),
        ("SELECT " + "1+" * 5000 + "1", "longer than"),
        ("SELECT FROM", "syntax error"),
        ("SELECT '\0", "refused"),
    ],
)
def test_a_query_only_reads_its_own_source_within_limits(select, machine, monkeypatch, sql, said):
    monkeypatch.setattr(database, "SECONDS", 0.3 if "second" in said else 10)
    monkeypatch.setattr(database, "MEMORY", 50_000_000)
    machine.write("other.csv", CLEAN)
    assert said in select(sql, code=2)
    assert sorted(each.name for each in machine.work.iterdir()) == ["other.csv", "sales.csv"]


def test_endless_rows_are_cut_and_that_is_said(select):
    found = select("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n")
    assert (len(found["rows"]), "OFFSET 1000" in found["omitted"]) == (1000, True)

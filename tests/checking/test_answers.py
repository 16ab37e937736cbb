"""A short answer against its quote."""

import pytest

from polyroute.checking.answers import Unproven, checked
from polyroute.sources.index import Index
from polyroute.sources.readers import as_page

INVOICE = """Item,Quantity,Unit price,Line total
Paper,10,4.50,45.00
Toner,2,80.00,160.00
Subtotal,,,205.00
Total tax,,,41.00
Amount due,,,246.00
"""
RESULTS = "In millions,2024,2023\nRevenue,412.6,350.0\nNet profit,31.2,33.0\n"


def check(answer, quote, text=None, question="What is it?", name="x.txt"):
    text = text or f"A paper of 2025.\n\n{quote}\n\nOther things cost 77."
    return checked(question, answer, [quote], Index(as_page(text.encode(), "", name)))


@pytest.mark.parametrize(
    ("quote", "answer", "value"),
    [
        ("Total due: $4,200.50", "$4,200.50", 4200.5),
        ("Gesamt: 1.250,00 €", "1.250,00 €", 1250),
        ("Gesamt: 1.250,00 €", "€1,250.00", 1250),
        ("Fee: 1.250 EUR", "1.250 EUR", None),
        ("Revenue was $4.2 million.", "$4,200,000", 4_200_000),
        ("Revenue was $4.2 million.", "$4.2 million", 4_200_000),
        ("Margin was -3.2%.", "-3.2%", -0.032),
        ("Notice is thirty (30) days.", "30 days", None),
        ("The term is 24 months.", "2 years", None),
        ("It runs five plants.", "5", 5),
        ("Invoice INV-0042", "INV-0042", None),
        ("Ship to Boston, MA 02134.", "02134", None),
        ("IBAN DE89 3704 0044 0532 0130 00", "DE89 3704 0044 0532 0130 00", None),
        ("Dated 3 March 2024.", "March 3, 2024", "2024-03-03"),
        ("Dated 3 March 2024.", "March 2024", None),
        ("Dated 03/04/2024.", "03/04/2024", None),
        ("Opens at 17:30.", "5:30 pm", None),
        ("The tenant may not sublet the flat.", "No", None),
        ("Acme Ltd shall not assign this agreement.", "Acme Ltd", None),
        ("Either party may end it.", "Either one of the parties", None),
        ("Balance: ($45.10)", "($45.10)", -45.1),
        ("The fee ($45.10) applies.", "$45.10", 45.1),
        ("Made by 3M.", "3M", None),
        ("Call +4930123456 now.", "+4930123456", None),
        ("It is 5 bps.", "5 bps", None),
        ("Since Sept. 2024.", "Sept. 2024", None),
        ("On 3 March 2024 17:30.", "3 March 2024 17:30", None),
        ("The term is 30 days.", "a 30-day term", None),
        ("From 6% to 8%.", "6-8%", None),
        ("Invoice INV-2024-0042.", "INV-2024-0042", None),
        ("合計 12,000円です。", "12,000円", 12000),
    ],
)
def test_what_its_quote_gives_stands(quote, answer, value):
    cell = check(answer, quote)
    assert (cell.status, cell.answer, cell.value) == ("quoted", answer, value)


@pytest.mark.parametrize(
    ("quote", "answer"),
    [
        ("Total due: $4,200.40", "$4,200"),
        ("Total due: $4,200.50", "€4,200.50"),
        ("Total due: $4,200.50", "77"),
        ("Gesamt: 1.250,00 €", "1.25"),
        ("The fee is 1,250 dollars.", "1.250"),
        ("Revenue was $4,213,000.", "$4.2 million"),
        ("Revenue was $4.2 million.", "4.2"),
        ("Margin was -3.2%.", "3.2%"),
        ("Notice is 30 days.", "30 months"),
        ("Interest is 1.5% per month.", "1.5% per year"),
        ("It runs five plants.", "three"),
        ("It runs five plants.", "one"),
        ("Invoice INV-0042", "INV-0043"),
        ("Invoice INV-0042", "ABC-0042"),
        ("Invoice INV-2024-0042", "INV-0042-2024"),
        ("Invoice INV-2024-0042", "INV-2024"),
        ("Part AB12XY", "AB12CD"),
        ("London SW1A 1BB", "SW1A 1AA"),
        ("IBAN DE89 3704 0044 0532", "DE89 0044 3704 0532"),
        ("Odds of 3/1", "1/3"),
        ("Balance: ($45.10)", "$45.10"),
        ("Balance: $45.10-", "$45.10"),
        ("It has forty employees.", "one employee"),
        ("Mail a1@x.example now", "a2@x.example"),
        ("Version 2.0 of the License", "Version 3"),
        ("Dated 03/04/2024.", "3 April 2024"),
        ("Due on 3 March.", "3 March 2024"),
        ("It was signed in Leeds.", "2025"),
        ("The tenant may not sublet the flat.", "The tenant may sublet the flat"),
    ],
)
def test_what_it_does_not_give_fails(quote, answer):
    with pytest.raises(Unproven, match="its quote does not give it"):
        check(answer, quote)


def test_a_figure_beside_the_quote_is_not_in_it_and_a_cut_quote_keeps_its_sentence():
    text = "The rent is $500 and the deposit is $100."
    with pytest.raises(Unproven, match="does not give"):
        check("$100", "The rent is $500", text)
    assert check("$100", "the deposit is $100", text).sentences == (text,)
    with pytest.raises(
        Unproven, match=r"not in the file: “The rent is \$600”; its nearest is “The rent is \$500"
    ):
        check("$600", "The rent is $600", text)


@pytest.mark.parametrize(
    ("table", "question", "answer", "quote", "stands"),
    [
        (RESULTS, "What was the revenue in 2023?", "350.0 million", "Revenue | 412.6 | 350.0", True),
        (RESULTS, "What was the revenue in 2023?", "350.0 in 2023", "Revenue,412.6,350.0", True),
        (RESULTS, "What was the revenue in 2023?", "412.6", "Revenue | 412.6 | 350.0", False),
        (RESULTS, "What was the revenue in 2023?", "33.0", "Revenue | 412.6 | 350.0", False),
        (INVOICE, "What is the total?", "246.00", "Amount due | | | 246.00", True),
        (INVOICE, "What is the total with tax?", "246.00", "Amount due | | | 246.00", True),
        (INVOICE, "What is the amount before tax?", "205.00", "Subtotal | | | 205.00", True),
        (INVOICE, "How much toner was bought?", "2", "Toner | 2 | 80.00 | 160.00", True),
        (INVOICE, "What is the unit price of toner?", "160.00", "Toner | 2 | 80.00 | 160.00", False),
    ],
)
def test_the_question_picks_out_a_tables_cell(table, question, answer, quote, stands):
    try:
        assert check(answer, quote, table, question, "x.csv").locator.startswith("row ") and stands
    except Unproven as error:
        assert not stands, error

import pytest

from polyroute.checking.reports.naming import name_of


@pytest.mark.parametrize(
    ("address", "title", "name"),
    [
        ("https://example.org/a", "Sales", "Sales"),
        ("https://example.org/a", "", "https://example.org/a"),
        ("/home/ann/deals/q3.pdf", "", "q3.pdf"),
        ("/home/ann/deals/q3.pdf", "q3.pdf", "q3.pdf"),
        ("C:\\Users\\ann\\q3.pdf", "Third\nquarter", "Third quarter (q3.pdf)"),
    ],
)
def test_a_source_is_named_without_its_folder(address, title, name):
    assert name_of(address, title) == name

"""One sentence against one page, by code alone."""

from polyroute.checking.proofs import Cited
from polyroute.checking.rulings import Checker
from polyroute.citations.sentence import Sentence
from polyroute.figures.notation import uses_decimal_comma
from polyroute.sources.index import Index


def ruling(text, *pages, quoted=True, **fields):
    """`quoted` rests it on all of each page, as a claim does on its quotes. `fields` are the sentence's."""
    indexes = {str(n): page if isinstance(page, Index) else Index(page) for n, page in enumerate(pages)}
    sources = [Cited(name, units=range(len(each.units) * quoted)) for name, each in indexes.items()]
    return Checker(indexes.get, uses_decimal_comma(text)).check(Sentence("s", text, **fields), sources)


def outcome(text, *pages, **options):
    """`confirmed`, `unconfirmed` or `wrong` for its worst figure; `reversed` for a dropped or added "not"."""
    claim = ruling(text, *pages, **options).claims[0]
    if claim.status == "unjudged":
        return "confirmed" if claim.is_confirmed else "unconfirmed"
    return {"number_mismatch": "wrong", "unsupported": "reversed"}[claim.status]


def holds(page, right, wrong, **options):
    assert outcome(right, page, **options) == "confirmed"
    assert outcome(wrong, page, **options) in ("wrong", "unconfirmed")

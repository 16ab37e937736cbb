"""The code check: quotes, numbers and negations."""

import random

import pytest
from support.checks import ruling

from polyroute.brain.sources import GivenSources
from polyroute.checking import rulings
from polyroute.checking.claims import Claim
from polyroute.checking.rulings import has_figures
from polyroute.settings import Sources
from polyroute.sources.index import Index

TABLE = "Results (in millions of dollars)\nSegment | 2025 | 2024\nGrid | 1,496.5 | 221.5"


@pytest.fixture
def checked(tmp_path):
    def run(text, page, *quotes, mend=False):
        path = tmp_path / f"{abs(hash(page))}.txt"
        path.write_text(page, "utf-8")
        claim = Claim("c", text, str(path), quotes or (page.split("\n")[-1],))
        sources = GivenSources([str(path)], True, Sources(), tmp_path / "copies", tmp_path)
        return sources.checked(claim) if mend else rulings.checked(claim, sources.library.open(claim.url)[1])

    return run


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        ("It sold 12,000 bikes.", "It sold 12000 bikes.", "It sold 21,000 bikes."),
        ("It sold 12,000 bikes.", "It sold 12 thousand bikes.", "It sold 12 bikes."),
        ("It sold 12,400 bikes.", "It sold about 12,000 bikes.", "It sold 12,000 bikes."),
        ("It holds 264,000 books.", "It holds over 260,000 books.", "It holds over 270,000 books."),
        ("Sales were $412.6 million.", "Sales were $0.4 billion.", "Sales were $412.6 billion."),
        ("Sales were $412.6 million.", "Sales were $413m.", "Sales were €412.6 million."),
        ("Sales were $412.6 million.", "Sales were USD 412,600,000.", "Sales were $412.6."),
        ("Sales were $5-7 million.", "Sales were at least $5 million.", "Sales were $5 billion."),
        (TABLE, "Grid made $1.5 billion.", "Grid made $1.5 million."),
        (TABLE, "Grid made $221.5 million in 2024.", "Grid made $221.5 million in 2023."),
        ("Sales (in millions)\nGrid | 1950 | 12", "Grid made $1.95 billion.", "Grid made $1.95 million."),
        ("Margin fell to 21.4 percent.", "Margin fell to 21%.", "Margin fell to 21.5%."),
        ("It has 36 plants.", "It has thirty-six plants.", "It has 36% of plants."),
        ("It has five plants.", "It has 5 plants.", "It has three plants."),
        ("It has two million users.", "It has 2,000,000 users.", "It has three million users."),
        ("It shipped 3.8 GWh.", "It shipped 3,800 MWh.", "It shipped 3.8 MWh."),
        ("Der Umsatz ist 1,5 Mrd. Euro.", "Revenue was €1.5 billion.", "Revenue was €15 billion."),
        ("Es sind 12.000 Räder und Helme.", "There are 12,000 of the bikes.", "There are 12 of the bikes."),
        ("Il y a 12\u202f000 vélos et 3,5 % des casques.", "12,000 bikes and 3.5%.", "12,000 bikes and 35%."),
        ("売上高は１億2000万円だった。", "Sales were ¥120 million.", "Sales were ¥12 million."),
        ("该公司销售了1.2万辆自行车。", "该公司销售了12000辆自行车。", "该公司销售了1.2亿辆自行车。"),
        (
            "Report 2025\nRevenue was $4 million.",
            "Revenue was $4 million in 2025.",
            "It was $4 million in 2019.",
        ),
        (
            "Report 2025\nIn 2024 it made $4 million.",
            "It made $4 million in 2024.",
            "It made $4 million in 2025.",
        ),
        ("It has 90 shops.\nIt sold 12 vans.", "It sold 12 vans.", "It sold 90 vans."),
        ("Growth was -3.5% that year.", "It shrank by 3.5%.", "Growth was +3.5% that year."),
        ("Growth was 3.5% that year.", "Growth was 3.5%.", "Growth was -3.5% that year."),
        ("It opened three new stores.", "It is one of two firms with stores.", "It opened five stores."),
        ("It has 85 people on its books.", "It has eighty-five staff.", "It has ninety staff."),
        ("Acme ranked third in sales.", "Acme ranked 3rd.", "Acme ranked first."),
        ("Sales doubled in 2023.", "Sales were twice as high in 2023.", "Sales tripled in 2023."),
        ("Half of riders wear helmets.", "50% of riders do.", "A third of riders wear helmets."),
        ("62% of riders wear helmets.", "More than half of riders do.", "Half of riders do."),
        ("It opened on 5 March 2021.", "It opened on 2021-03-05.", "It opened on 5 May 2021."),
        ("It opened in March 2021.", "It may have opened in 2021.", "It opened in June 2021."),
        ("The route is 12 km long.", "The route is 7.5 miles long.", "The route is 12 miles long."),
        ("The warranty lasts 24 months.", "It lasts two years.", "It lasts 24 years."),
        ("It costs $12/user/mo.", "It costs $12 a month.", "It costs $12 per user per year."),
        ("Sales rose by 12%, and costs fell.", "Sales were up 12%.", "Sales fell 12%."),
        (
            "It made a net loss of $3 million.",
            "Losses rose to $3 million.",
            "It made a profit of $3 million.",
        ),
        ("It has 4 shops.\nIn Q3 it sold 90.", "It sold 90 in the third quarter.", "It sold 90 in Q4."),
        ("Version 1.2.3 fixed it.", "It was fixed in 1.2.3.", "It was fixed in 1.3.2."),
        ("Sales were $3m in fiscal 2023.", "FY23 sales were $3m (page 4).", "FY22 sales were $3m."),
        ("It costs £1,899.", "It costs GBP 1,899.", "It costs CHF 1,899."),
        ("Sales were $4.2 million.", "Les ventes sont de 4,2 M$.", "Les ventes sont de 42 M$."),
        ("It sold 12,400 bikes.", "It sold 12,000+ bikes.", "It sold 13,000+ bikes."),
        ("Sales (in thousands)\nRoad | 2,600 | 9", "Road made $2.6 million.", "Road made $2,600."),
        ("従業員は三百二十人です。", "It has 320 employees.", "従業員は五百人です。"),
    ],
)
def test_numbers_are_compared_by_value(checked, page, right, wrong):
    right, wrong = checked(right, page), checked(wrong, page)
    assert (right.status, right.is_confirmed, wrong.is_confirmed) == ("unjudged", True, False)


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        (
            "The company did not raise its guidance.",
            "Guidance was not raised.",
            "The company raised its guidance.",
        ),
        ("The company raised its guidance.", "It raised guidance.", "The company didn't raise its guidance."),
        ("Norvane has never paid a dividend.", "Norvane pays no dividend.", "Norvane has paid a dividend."),
        ("The cells contain no cobalt.", "The cells are cobalt-free.", "The cells contain cobalt."),
        (
            "The free plan does not include SSO.",
            "SSO is excluded from the free plan.",
            "The free plan includes SSO.",
        ),
        (
            "Nets did not change the sugar content.",
            "Sugar content was unaffected.",
            "Nets changed the sugar content.",
        ),
        ("No fires were reported.", "There were no fires.", "Fires were reported."),
        (
            "The TX, sold as Longhaul, is not certified for cars.",
            "The TX is sold as Longhaul.",
            "The TX is certified for cars.",
        ),
        ("Sales rose, but profit did not rise.", "Sales rose.", "Profit rose."),
        ("It denied reports that it plans to merge.", "It denied merger plans.", "It plans to merge."),
        (
            "Die Firma erhöht die Preise nicht.",
            "Die Firma erhöht keine Preise.",
            "Die Firma erhöht die Preise.",
        ),
        ("公司没有提高价格。", "公司没有提高价格。", "公司提高价格。"),
    ],
)
def test_a_dropped_or_added_not_is_caught(checked, page, right, wrong):
    assert (checked(right, page).status, checked(wrong, page).status) == ("unjudged", "unsupported")


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ('HE SAID "it\'s fine" - and the firm was unable to sell', True),
        ("**12,000** e bikes", True),
        ("He said it’s fine … sell 12,000 e-bikes", True),
        ("彼は来なかった", True),
        ("able to sell 12,000 e-bikes in all", False),
        ("2,000 e-bikes in all", False),
        ("unable to sell 12", False),
        ("sell 12.000 e-bikes", False),
        ("sell 12,000 e-bikes … He said it’s fine", False),
        ("彼は来た", False),
        ("...", False),
    ],
)
def test_quotes_match_after_normalising_and_no_further(quote, found):
    page = "He said “it’s ﬁne” – and the firm was un\u00adable to sell\u00a012,000 e-bikes in all. "
    page += "昨日、彼は来なかった。"
    assert bool(Index(page).find(quote)) == found


def test_a_fragment_is_widened_to_its_sentence_across_wrapped_lines(checked):
    page = "It grew. The company did not\nraise its guidance for the year. It hired."
    claim = checked("The company raised its guidance.", page, "raise its guidance")
    assert claim.sentences == ("The company did not raise its guidance for the year.",)
    assert claim.status == "unsupported"


def test_a_paraphrase_is_mended_only_by_a_sentence_with_the_same_facts(checked):
    page = "Teldrix shipped 3.8 GWh of cells in 2025. It did not enter the car market."

    def status(text, quote=None):
        return checked(text, page, quote or text, mend=True).status

    assert status("The Teldrix company shipped 3.8 GWh of cells in 2025.") == "unjudged"
    assert (
        checked("Teldrix has shipped 3.8 GWh.", page, "Teldrix has shipped 3.8 GWh.").status
        == "quote_missing"
    )
    assert status("Teldrix shipped 8.3 GWh of cells in 2025.") == "quote_missing"
    assert status("It did enter the car market.") == "quote_missing"
    assert status("Teldrix shipped 3.8 GWh of cells.", "Analysts were delighted.") == "quote_missing"


@pytest.mark.parametrize("seed", range(40))
def test_any_spelling_of_a_value_passes_and_any_other_value_fails(checked, seed):
    rng = random.Random(seed)
    digits, power = rng.randint(101, 999), rng.randint(3, 9)

    def spelled(digits, power):
        value = digits * 10**power
        scale, word = rng.choice([(3, " thousand"), (6, " million"), (6, "m"), (9, " billion"), (9, "bn")])
        scaled = f"${value / 10**scale:,.{max(scale - power, 0)}f}{word}"
        return rng.choice([f"${value:,}", f"${value}", scaled])

    page = f"The revenue of the firm was {spelled(digits, power)} in the year."
    assert checked(f"The revenue was {spelled(digits, power)}.", page).status == "unjudged"
    for other in ((digits + rng.choice([-10, -1, 1, 10]), power), (digits, power + 3)):
        assert checked(f"The revenue was {spelled(*other)}.", page).status == "number_mismatch"


@pytest.mark.parametrize("seed", range(40))
def test_any_retyping_of_a_quote_is_found_and_no_alteration_is(seed):
    rng = random.Random(seed)
    vocabulary = [
        "firm",
        "it’s",
        "“grew”",
        "café",
        "well-known",
        "4,200",
        "3.5%",
        "not",
        "sold",
        "–",
        "Leeds",
    ]
    words = rng.sample(vocabulary, len(vocabulary))
    index = Index(f"Before it. Start {' '.join(words)} end. After it.")
    retyped = rng.choice([" ", "  ", "\n", "\u00a0"]).join(["start", *words, "end"])
    retyped = rng.choice([str.upper, str.lower])(retyped.translate(str.maketrans("’“”–", '\'""-')))
    assert index.find(retyped) == [1]
    for old, new in (("4,200", "4,300"), ("3.5", "35"), ("not", ""), ("sold", "not sold")):
        assert index.find(retyped.lower().replace(old, new)) == []


def test_the_best_passages_hold_the_answer_and_the_head_of_its_table():
    filler = [f"Paragraph {n} is about the weather." for n in range(400)]
    index = Index("\n".join([*filler[:200], TABLE, *filler[200:]]))
    shown = index.text_of(index.passages("grid revenue", 600))
    assert TABLE in shown
    assert len(shown) < 700


def test_small_counts_and_names_are_no_figures():
    assert not has_figures("Two risks stand out in Q3, and the first is cost (see table 2).")
    assert has_figures("It opened in 2021.")
    assert has_figures("It has 14 shops.")


def test_a_faulted_claim_has_what_the_page_says_in_its_place(checked):
    page = "It rained. The ferry carried 8,400 passengers in May. It did not run in June."
    said = "The ferry carried 8,400 passengers in May."
    assert checked("The ferry carried 9,900 passengers in May.", page, said).found == said
    assert checked("It was busy.", page, "The ferry carried 9,900 passengers in May.").found == said
    assert checked("It did run in June.", page, "run in June").found == "It did not run in June."
    assert checked("It was busy.", page, "Analysts were delighted.").found == ""


@pytest.mark.parametrize("seed", range(10))
def test_no_jumble_of_figures_raises_an_error(seed):
    rng = random.Random(seed)
    listed = (
        "0 1 12 0.0 2019 2019-20 31.02.2024 1.2.3 4,5,6 1e99 10^-99 1,496.5 (7) -3 % $ € m million 万 三 bps "
        "cents May Mai Q3 FY23 v half a third one in out_of from to and of up fell over nearly respectively "
        "² ٣ İ ß a_year_earlier last_year Tuesday total times | | | \n \n , . : ; ( ) ^ / * + -"
    )
    pieces = listed.split(" ")

    def jumble():
        chosen = rng.choices(pieces, k=rng.randint(1, 25))
        return "".join(each.replace("_", " ") + rng.choice(["", " ", " "]) for each in chosen)

    for _ in range(40):
        text = jumble()
        pages = [jumble() + jumble(), text][: rng.randint(1, 2)]
        fields = {
            "formulas": [jumble()[:9]] * (rng.random() < 0.3),
            "header": jumble() * (rng.random() < 0.2),
            "context": (jumble(),),
        }
        claims = ruling(text, *pages, quoted=rng.random() < 0.5, **fields).claims
        assert {each.status for each in claims} <= {"unjudged", "number_mismatch", "unsupported"}

"""`synthesis.md`: its shape, and the language of the words that are added to it."""

import pytest
from support import briefs
from support.server import Reply

from polyroute.brain.outputs.language import language_of

SOLD = "Acme sold 12,000 bikes."


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ("**Acme sold 12,000 bikes.** [t1.1]", "**Acme sold 12,000 bikes** [1]."),
        ("**Good news. Acme sold 12,000 bikes** [t1.1].", "*Good news.*† Acme sold 12,000 bikes [1]."),
        ("**Buy Acme.** It sold 12,000 bikes [t1.1].", "***Buy Acme.***† It sold 12,000 bikes [1]."),
        ("**Sales.** It sold 12,000 bikes [t1.1].", "**Sales.** It sold 12,000 bikes [1]."),
        (r"Acme\'s *big* sale\: 12,000 bikes [t1.1].", "Acme's big sale: 12,000 bikes [1]."),
        ("Acme sold 12,000 bikes [t1.1, t1.2][t1.1].", "Acme sold 12,000 bikes [1]."),
        (
            "Here is the brief:\n\n# Acme\n**Sales**\nIt sold bikes [t1.1].",
            "# Acme\n\n## Sales\n\nIt sold bikes [1].",
        ),
        ("Acme sold bikes [t1.1].\n---\nGood.", "Acme sold bikes [1].\n\n*Good.*†"),
        (
            "1. It sold 9 [t1.1].\n2. It sold bikes [t1.1].\n\n   Good.\n   - In Leeds [t1.2].\n3. Fine.",
            "1. It sold bikes [1].\n\n   *Good.*†\n\n   - In Leeds [1].\n2. *Fine.*†",
        ),
        (
            "| | A \\| B | C |\n|-|-|-|\n| Sold | | 12,000 [t1.1] |\n| Pick | | Yes |",
            "|  | A ∣ B | C |\n| --- | --- | --- |\n| Sold |  | 12,000 [1] |\n| *Pick* |  | *Yes*† |",
        ),
    ],
)
def test_a_draft_keeps_its_shape_and_loses_stray_marks(desk, draft, shown):
    text = desk.brief(SOLD, "Acme is in Leeds.", synthesis=draft).text
    assert text.partition("\n\n## Sources")[0].partition("\n\n> ")[0] == shown


@pytest.mark.parametrize(
    ("language", "text"),
    {
        "en": "Sales rose. The board should wait.",
        "de": "Der Umsatz stieg im Jahr 2024 um 17,9 %.",
        "fr": "Le chiffre d'affaires a augmenté, et la marge est plus faible.",
        "es": "Las ventas subieron, pero el margen fue menor que en el año anterior.",
        "it": "Le vendite sono cresciute, ma il margine è più basso.",
        "pt": "As vendas subiram, mas a margem não foi maior do que no ano anterior.",
        "nl": "De omzet is gestegen, maar de marge is lager dan een jaar eerder.",
        "ru": "Выручка выросла, но маржа ниже, чем в прошлом году.",
        "ja": "Acmeの売上高は2024年に増加した。",
        "zh": "Acme 的销售额在2024年有所增长。",
        "ko": "Acme의 매출은 2024년에 증가했다.",
        "und": "Οι πωλήσεις αυξήθηκαν το 2024.",
    }.items(),
)
def test_the_language_is_the_briefs_own(language, text):
    assert language_of(text, "What is the state of the firm?") == language


@pytest.mark.parametrize(
    "text",
    [
        "Sprzedaż wzrosła w zeszłym roku, ale marża jest niższa i to jest problem do rozwiązania na jutro. "
        * 3,
        "Försäljningen ökade under året, men marginalen är lägre och det är en fråga som de måste lösa. " * 3,
        "Penjualan naik tahun lalu, tetapi margin lebih rendah dan itu harus segera diatasi oleh direksi. "
        * 3,
        "Виручка зросла, але маржа нижча, ніж у минулому році, і це не добре для компанії на ринку. " * 3,
    ],
)
def test_a_neighbouring_language_is_not_taken_for_a_known_one(text):
    assert language_of(text, text) == "und"


@pytest.mark.parametrize(
    ("fact", "judgement", "added"),
    [
        (
            "Die Firma hat im Jahr 2024 genau 12.500 Räder verkauft.",
            "Das ist ein gutes Ergebnis.",
            ["> † *Eigene", "## Lücken\n\n- Offen geblieben: Find t2", "## Quellen", "abgerufen"],
        ),
        ("該社は自転車を12,500台販売した。", "これは良い結果だ。", ["筆者の判断", "## 出典"]),
        ("Η εταιρεία πούλησε 125 ποδήλατα.", "Είναι καλό.", ["> † *✎*", "## ⚠", "## ↗"]),
    ],
)
def test_added_words_follow_the_language_and_verify_reads_them(desk, cli, fact, judgement, added):
    tasks = {"t1": [briefs.claim(fact, desk.source(fact))], "t2": Reply(status=500)}
    synthesis = f"{fact[:-1]} [t1.1]{fact[-1]} {judgement}"
    desk.script = briefs.crew(tasks, synthesis=synthesis, verification=briefs.careful)
    text = desk.start().text
    assert [each for each in added if each not in text] == []
    assert [each for each in ("Sources", "Gaps", "retrieved", "failed", "Italics") if each in text] == []
    checked = cli("verify", desk.run.folder / "synthesis.md", "--no-model", "--json").json
    assert [each["status"] for each in checked["claims"] if each["url"]] == ["unjudged"]

"""A sentence and a source get the same outcome in `brain`, `verify` and `--claims`, in every format."""

import json

import pytest
from support import briefs, documents

from polyroute import dispatch
from polyroute.routing.caller import PERSON
from polyroute.runs.watching import Watcher
from polyroute.serve import for_agents
from polyroute.verify.request import for_document

ROWS = [["Depot", "Vans", "Staff"], ["Leeds", 120, 450], ["York", 35, 210], ["Hull", 18, 96]]
LINES = [" | ".join(map(str, row)) for row in ROWS]
CELLS = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in ROWS)
FORMATS = {
    "csv": "\n".join(",".join(map(str, row)) for row in ROWS),
    "tsv": "\n".join("\t".join(map(str, row)) for row in ROWS),
    "md": "\n".join(f"| {line} |" for line in (LINES[0], "- | - | -", *LINES[1:])),
    "html": f"<h1>Depots</h1><table>{CELLS}</table>",
    "json": json.dumps([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]),
    "xlsx": documents.workbook({"Depots": ROWS}),
    "docx": documents.word([[str(cell) for cell in row] for row in ROWS]),
}
OUTCOMES = {
    "Leeds has 120 vans.": "confirmed",
    "Leeds has 450 staff.": "confirmed",
    "Leeds has 125 vans.": "wrong",
    "Leeds has 450 vans.": "wrong",
}


def outcomes(claims):
    return {each["text"]: each["figures"][0]["outcome"] for each in claims}


def verified(cli, machine, source, *sentences, code=None):
    memo = machine.write("memo.md", "\n\n".join(sentences))
    return cli("verify", memo, "--source", source, "--no-model", "--json", code=code)


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_way_in_gives_the_same_outcomes(cli, machine, desk, suffix):
    url = desk.source(FORMATS[suffix], f"depots.{suffix}")
    assert outcomes(verified(cli, machine, url, *OUTCOMES).json["claims"]) == OUTCOMES

    source = machine.write(f"depots.{suffix}", FORMATS[suffix])
    cited = machine.write(
        "cited.md", "\n\n".join(f"{each[:-1]} [1]." for each in OUTCOMES) + f"\n\n[1] {source.name}"
    )
    assert outcomes(cli("verify", cited, "--no-model", "--json", code=1).json["claims"]) == OUTCOMES

    row = "Leeds; Vans: 120; Staff: 450" if suffix == "json" else LINES[1]
    claims = [briefs.claim(each, url, row) for each in OUTCOMES]
    listed = machine.write("claims.jsonl", "\n".join(map(json.dumps, claims)))
    assert (
        outcomes(cli("verify", "--claims", listed, "--no-model", "--json", code=1).json["claims"]) == OUTCOMES
    )

    desk.script = briefs.crew({"t1": claims})
    assert {each.text: each.figures[0].outcome for each in desk.start().claims} == OUTCOMES


def test_an_unconfirmed_figure_is_counted_apart_from_faults(cli, machine):
    source = machine.write("depots.csv", FORMATS["csv"])
    result = verified(
        cli, machine, source, "Leeds has 120 vans.", "The depots have 173 vans in total.", code=3
    )
    assert (result.json["counts"]["faults"], result.json["counts"]["unconfirmed"]) == (0, 1)
    assert result.json["claims"][1]["figures"] == [{"text": "173", "outcome": "unconfirmed"}]


@pytest.mark.parametrize(
    ("table", "right", "wrong"),
    [
        ("Town,Opened\nLeeds,23/11/2019\nHull,04/07/2020", "4 July 2020", "7 April 2020"),
        ("Town,Opened\nLeeds,11/23/2019\nHull,04/07/2020", "7 April 2020", "4 July 2020"),
        ("Town,Date opened\nLeeds,20191123\nHull,20200704", "4 July 2020", "7 April 2020"),
    ],
)
def test_a_column_settles_how_its_dates_are_written(cli, machine, table, right, wrong):
    sentences = [f"Hull opened on {each}." for each in (right, wrong)]
    found = verified(cli, machine, machine.write("towns.csv", table), *sentences).json["claims"]
    assert list(outcomes(found).values()) == ["confirmed", "wrong"]


def test_a_date_that_nothing_settles_is_said_to_be_ambiguous(cli, machine):
    source = machine.write("towns.csv", "Town,Opened\nLeeds,03/11/2019\nHull,04/07/2020")
    (claim,) = verified(cli, machine, source, "Hull opened on 4 July 2020.").json["claims"]
    assert claim["figures"][0]["outcome"] == "unconfirmed"
    assert "may have the day or the month first" in claim["reason"]


def test_a_file_with_semicolons_groups_its_thousands_by_points(cli, machine):
    source = machine.write("k.csv", "Standort;Umsatz;Kosten\nLeeds;2.500;1.750\nYork;1.250;3.500")
    found = verified(cli, machine, source, "York has an Umsatz of 1,250.", "York has an Umsatz of 1.25.")
    assert list(outcomes(found.json["claims"]).values()) == ["confirmed", "wrong"]


def test_a_cell_counts_as_it_is_stored_and_as_it_is_shown(cli, machine):
    source = machine.write(
        "m.xlsx", documents.workbook({"M": [["Depot", "Margin"], ["Leeds", (0.1794, "0%")]]})
    )
    found = verified(cli, machine, source, *(f"Leeds has a margin of {each}%." for each in (17.9, 18, 18.4)))
    assert list(outcomes(found.json["claims"]).values()) == ["confirmed", "confirmed", "wrong"]


def test_in_a_folder_a_sentence_is_held_against_the_few_files_that_speak_of_it(cli, machine):
    towns = [f"{one}{two}ton" for one in ("Ash", "Bar", "Cal", "Dun") for two in ("ling", "wick", "ford")]
    for number, town in enumerate(towns):
        folder = machine.write(f"depots/{number}.txt", f"The depot in {town} has {100 + number} vans.").parent
    true = [f"The depot in {town} has {100 + number} vans." for number, town in enumerate(towns)]
    *claims, swapped = verified(cli, machine, folder, *true, true[0].replace("100", "101")).json["claims"]
    assert [each["url"] for each in claims] == [str(folder.resolve() / f"{n}.txt") for n in range(len(towns))]
    assert set(outcomes(claims).values()) == {"confirmed"}
    assert swapped["figures"][0]["outcome"] != "confirmed"


def test_a_paragraphs_citation_hides_no_doubt(cli, machine):
    machine.write(
        "news.txt", "The line will have 11 stations. Seniors will continue to pay $1.10. It opens soon."
    )
    said = "Seniors will not continue to pay $1.10. The new Green Line will have 17 stations. It opens soon."
    result = cli(
        "verify", machine.write("d.md", f"{said} [1]\n\n[1] news.txt"), "--no-model", "--json", code=1
    )
    assert (result.json["counts"]["faults"], result.json["counts"]["unconfirmed"]) == (1, 1)


def test_a_year_of_which_the_sources_say_nothing_is_unconfirmed(cli, machine):
    source = machine.write("depots.csv", FORMATS["csv"])
    (claim,) = verified(cli, machine, source, "The Leeds depot will move in 2028.", code=3).json["claims"]
    assert claim["figures"] == [{"text": "2028", "outcome": "unconfirmed"}]


def test_an_agent_is_told_of_unconfirmed_figures_in_the_brief_form(machine, monkeypatch):
    monkeypatch.setattr("os.environ", machine.env)
    memo = machine.write("memo.md", "Leeds has 120 vans.\n\nThe depots have 173 vans in total.")
    source = machine.write("depots.csv", FORMATS["csv"])
    request = for_document(str(memo), PERSON, against=[str(source)], use_model=False)
    (claim,) = for_agents.shown(dispatch.start(request, watcher=Watcher()), "brief")["claims"]
    assert claim["reason"] == "code could not confirm 173"

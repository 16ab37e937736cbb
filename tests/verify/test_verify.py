import json

import pytest
from support import briefs, documents

from polyroute import dispatch
from polyroute.routing.caller import PERSON
from polyroute.runs.watching import Watcher
from polyroute.verify.request import for_document

A = "https://a.example"


@pytest.mark.parametrize(
    "document",
    [
        "It grew. " * 500 + "\n\nSource: " + " ".join(f"{A}/{n}" for n in range(500)),
        "It grew [1-500]. " * 500 + "\n\n" + "\n".join(f"[{n}] {A}/{n}" for n in range(1, 501)),
    ],
    ids=["source line", "ranges"],
)
def test_a_short_document_with_too_many_citations_is_refused(cli, machine, document):
    result = cli("verify", machine.write("d.md", document), "--no-model", code=2)
    assert "more than 200,000 citations" in result.stderr


@pytest.fixture
def pages(machine, server):
    machine.settings(sources={"allow_private_hosts": True})
    return server.page("/a", briefs.BIKES), server.page("/b", briefs.HELMETS)


def statuses(result):
    return [claim["status"] for claim in result.json["claims"]]


def test_a_document_is_checked_with_no_hermes_at_all(cli, machine, server, pages):
    a, b = pages
    machine.write("notes/mes données.txt", "It has 3 shops.")
    lines = [
        f"It sold [12,000 bikes]({a}).",
        f"It sold [21,000 bikes]({a}).",
        f"The company [raised its prices]({a}).",
        f"It sold [12,000 bikes]({a}) and [48,000 helmets]({b}).",
        f"It is [gone]({server.url}/gone).",
        "It has [3 shops](mes%20données.txt).",
        "Nobody says so.",
    ]
    document = machine.write("notes/brief.md", "\ufeff" + "\r\n".join(lines))
    assert statuses(cli("verify", document, "--no-model", "--json", code=1)) == [
        *(
            "unjudged",
            "number_mismatch",
            "unsupported",
            "unjudged",
            "unjudged",
            "not_found",
            "unjudged",
            "uncited",
        )
    ]
    assert sorted(server.fetched) == ["/a", "/b"]
    assert "does not give 21,000" in cli("verify", document, "--no-model", code=1).stdout
    assert "--no-model" in cli("verify", document, code=2).stderr


def test_a_number_from_an_unrelated_sentence_supports_nothing(cli, machine):
    machine.write(
        "q3.md", "Gross margin was 41.5%. The U.S. made up 62% of sales. Revenue was $48.2 million."
    )
    lines = [
        "Gross margin was 62% [r].",
        "Gross margin was 41.5% (p. 14) and revenue $48.2 million.[^a]",
        "Lost.[^b]",
        "",
    ]
    lines += ["| Item | Value ($M) |", "|---|---|", "| Revenue [1] | 48.2 |", ""]
    lines += ["[^a]: See q3.md", "[^b]: A friend", "[r]: q3.md", "", "[1] q3.md"]
    result = cli("verify", machine.write("d.md", "\n".join(lines)), "--no-model", "--json", code=1)
    assert statuses(result) == ["number_mismatch", "unjudged", "uncited", "unjudged"]
    assert "leads to no link or file, so these were not checked: s3" in result.json["warnings"][0]
    assert "nothing to check" in cli("verify", machine.write("empty.md", ""), "--no-model", code=2).stderr


def test_a_claims_file_never_gets_its_quotes_replaced(cli, machine, pages):
    claims = [
        {"id": 1, "text": "It sold 12,000 bikes.", "url": pages[0], "quotes": ["12,000 bikes"]},
        {
            "id": "b",
            "text": "It sold 12,000 bikes.",
            "url": pages[0],
            "quotes": "It has sold 12,000 bikes in 2025.",
        },
    ]
    path = machine.write("claims.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, claims)))
    result = cli("verify", "--claims", path, "--no-model", "--json", code=1)
    assert [(claim["id"], claim["status"]) for claim in result.json["claims"]] == [
        ("1", "unjudged"),
        ("b", "quote_missing"),
    ]
    machine.write(path, json.dumps(claims[0]) + "\n{oops\n")
    assert "claims.jsonl:2: not valid JSON" in cli("verify", "--claims", path, "--no-model", code=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "x", "url": "a", "quote": "x"}', "Did you mean 'quotes'"),
        ('[{"text": "x"}]', "on each line"),
    ],
)
def test_a_claims_file_of_another_shape_is_refused(cli, machine, line, message):
    assert message in cli("verify", "--claims", machine.write("c.jsonl", line), "--no-model", code=2).stderr


def test_the_whole_document_says_what_a_point_in_a_number_means(cli, machine, pages):
    document = f"Die Firma ist groß und wächst.\n\n- Absatz: 12.000 bikes ({pages[0]})"
    assert statuses(cli("verify", machine.write("d.md", document), "--no-model", "--json"))[1] == "unjudged"


def test_a_number_may_be_on_the_page_that_could_not_be_checked(cli, machine, server, pages):
    busy = server.page("/busy", lambda handler: handler.send("", status=503))
    document = machine.write("d.md", f"It sold [12,000 bikes]({pages[0]}) and [777 vans]({busy}).")
    assert statuses(cli("verify", document, "--no-model", "--json", code=3)) == ["unreachable"] * 2


def test_a_page_that_could_not_be_checked_is_partial_and_no_fault(cli, machine, server, pages):
    machine.settings(sources={"block_domains": ["127.0.0.1"]})
    result = cli(
        "verify", machine.write("d.md", f"It sold [bikes]({pages[0]})."), "--no-model", "--json", code=3
    )
    assert (statuses(result), server.fetched) == (["unreachable"], [])


@pytest.mark.scripted
def test_only_a_model_can_call_a_claim_supported_and_long_work_goes_in_batches(hermes, server, pages):
    def script(request):
        verdicts = briefs.trusting(request)["verdicts"]
        return {
            "verdicts": [{**each, "verdict": "FAIL"} if each["id"] == "s1" else each for each in verdicts]
        }

    server.script = script
    lines = [f"It is [the best shop]({pages[0]}).", f"It sold [99 bikes]({pages[0]})."]
    lines += [f"The shop [opened in Leeds]({pages[0]})."] * 30
    result = hermes("verify", hermes.write("d.md", "\n".join(lines)), "--json", code=1)
    assert statuses(result) == ["unsupported", "number_mismatch", *["supported"] * 30]
    assert len(server.requests) == 2


def checked(cli, machine, text, *options, code):
    return cli("verify", machine.write("d.md", text), "--no-model", "--json", *options, code=code)


def test_a_paragraphs_citation_covers_the_sentences_before_it(cli, machine, pages):
    said = "The shop opened in Leeds. It sold 15,000 bikes in 2025. We love it. Its owner keeps 14 goats."
    result = checked(cli, machine, f"{said} Revenue was $4.2 million. [1]\n\n[1] {pages[0]}", code=1)
    assert statuses(result) == ["unjudged", "number_mismatch", "uncited", "uncited", "unjudged"]
    assert [claim["id"] for claim in result.json["claims"]] == ["s1", "s2", "s3", "s4", "s5"]
    assert "12,000 bikes" in result.json["claims"][1]["found"]
    assert result.json["counts"] == {
        "checked": 3,
        "faults": 1,
        "could_not_check": 0,
        "uncited": 2,
        "unconfirmed": 0,
        "not_stated": 0,
    }


def test_a_quotation_must_be_on_one_of_the_cited_pages(cli, machine, pages):
    lines = [
        "It said that it “did not raise its prices” [1][2].",
        "It said it “will never raise its prices” [1].",
    ]
    result = checked(cli, machine, "\n\n".join([*lines, f"[1] {pages[0]}", f"[2] {pages[1]}"]), code=1)
    assert statuses(result) == ["unjudged", "unjudged", "quote_missing"]
    assert result.json["claims"][2]["found"] == "The company did not raise its prices."


@pytest.mark.parametrize(
    ("formula", "status"), [("48,000 / 12,000", "unjudged"), ("44,000 / 11,000", "number_mismatch")]
)
def test_a_formula_in_a_footnote_is_worked_out_from_the_cited_pages(cli, machine, pages, formula, status):
    text = f"Riders bought 4.0 helmets for each bike sold [1][2][^f1].\n\n[1] {pages[0]}\n[2] {pages[1]}"
    assert statuses(checked(cli, machine, f"{text}\n\n[^f1]: = `{formula}`", code=None)) == [status] * 2


def test_a_memo_is_checked_against_its_data(cli, machine):
    machine.write("data/towns.csv", "town,shops,staff\nLeeds,120,450\nYork,35,90\n")
    machine.write("data/notes.txt", "The owner said that trade has never been better.")
    lines = ["Leeds has 450 staff.", "York has 53 shops.", "She said “trade has never been better”."]
    memo = machine.write("data/memo.md", " ".join([*lines, "We should grow.", "Let us look again in 2031."]))
    result = cli("verify", memo, "--source", "data", "--no-model", "--json", code=1)
    assert statuses(result) == ["unjudged", "number_mismatch", "unjudged", "uncited", "unjudged"]
    assert result.json["claims"][1]["url"].endswith("towns.csv")
    assert "no such source" in cli("verify", memo, "--source", "dta", "--no-model", code=2).stderr


def test_a_source_that_cannot_be_read_is_a_gap(cli, machine, server, pages):
    sources = ["--source", pages[0], "--source", f"{server.url}/gone"]
    result = checked(cli, machine, "It sold 12,000 bikes.", *sources, code=3)
    assert statuses(result) == ["unjudged"]
    assert "/gone could not be checked against" in result.json["gaps"][0]


@pytest.mark.parametrize(
    ("text", "why"),
    [("It sold 90 bikes.", "it cites nothing"), ("It sold 90 [3].", "need a list of sources")],
)
def test_a_check_of_nothing_is_exit_3_and_says_why(cli, machine, text, why):
    assert why in cli("verify", machine.write("d.md", text), "--no-model", code=3).stderr


def test_the_terminal_leads_with_the_count_and_shows_what_to_change(cli, machine, server, pages):
    busy = server.page("/busy", lambda handler: handler.send("", status=403))
    lines = [
        "# Bikes",
        "It sold 21,000 bikes [1].",
        "It opened in Leeds [1].",
        "It grew [2].",
        "It fell [9].",
    ]
    document = machine.write("d.md", "\n\n".join([*lines, f"[1] {pages[0]}", f"[2] {busy}"]))
    shown = cli("verify", document, "--no-model", code=1).stdout
    assert shown.startswith("2 checked, 1 fault, 1 could not be checked, 1 uncited\n")
    assert "line 3, figure differs: It sold 21,000 bikes." in shown
    assert "says: It sold 12,000 bikes in 2025." in shown
    assert "line 7: the page could not be checked" in shown
    assert "line 9: its citation mark leads to no link or file: [9]" in shown
    assert "Leeds" not in shown


def test_a_fault_in_a_pdf_is_placed_by_its_page(cli, machine, pages):
    document = machine.write(
        "d.pdf", documents.pdf(["Nothing to see."], [f"It sold [21,000 bikes]({pages[0]})."])
    )
    assert "p. 2, figure differs" in cli("verify", document, "--no-model", code=1).stdout


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.pdf", b"%PDF-1.4\n", "PDF"),
        ("d.docx", b"PK\x03\x04oops", "damaged"),
        ("d.pdf", documents.pdf([]), "OCR"),
    ],
)
def test_an_unreadable_document_is_exit_2_with_its_cause(cli, machine, name, content, cause):
    error = cli("verify", machine.write(name, content), "--no-model", code=2).stderr
    assert cause in error.split("cannot be read:")[1].splitlines()[0]


def test_a_document_that_is_gone_is_exit_2(cli, server, pages):
    assert "404" in cli("verify", f"{server.url}/gone", "--no-model", code=2).stderr


def test_a_fetched_document_never_cites_the_disk(cli, machine, server, pages):
    notes = machine.write("notes.txt", "It has 3 shops.")
    links = "".join(
        f"<p>It has <a href='{each}'>3 shops</a>.</p>" for each in (notes.as_uri(), notes, "notes.txt")
    )
    result = cli("verify", server.page("/report", links), "--no-model", "--json", code=1)
    assert statuses(result) == ["unreachable", "not_found", "not_found"]


def test_an_agents_document_may_cite_only_the_files_that_it_named(cli, machine, monkeypatch):
    named, given, other = (machine.write(f"{name}.txt", "It has 3 shops.") for name in "abc")
    monkeypatch.setattr("os.environ", machine.env)
    text = "\n\n".join(f"It has [3 shops]({each})." for each in (named, given, other))
    request = for_document("text", PERSON, use_model=False, text=text, local_sources=[named], against=[given])
    assert [claim.status for claim in dispatch.start(request).result.claims] == [
        "unjudged",
        "unjudged",
        "unreachable",
    ]


def test_a_false_figure_after_a_deep_list_is_found(cli, machine, pages):
    nested = "\n".join(f"{'  ' * depth}- deeper" for depth in range(12))
    assert (
        statuses(checked(cli, machine, f"{nested}\n\nIt sold [99 bikes]({pages[0]}).", code=1))[-1]
        == "number_mismatch"
    )


def test_a_sentence_past_a_limit_is_named_and_the_others_are_checked(cli, machine, pages):
    long = f"It sold {', '.join(map(str, range(2000)))} bikes [1]."
    wide = "It sold " + " ".join(f"[bikes]({pages[0]}?{n})" for n in range(101)) + "."
    result = checked(cli, machine, f"{long}\n\n{wide}\n\nIt sold 12,000 bikes [1].\n\n[1] {pages[0]}", code=3)
    assert statuses(result) == ["unreachable", "unreachable", "unjudged"]
    assert "limit of 4,000 characters" in result.json["claims"][0]["reason"]
    assert "limit of 100 sources" in result.json["claims"][1]["reason"]


def test_progress_counts_the_pages(cli, machine, monkeypatch, pages):
    monkeypatch.setattr("os.environ", machine.env)
    text, tallies = f"It sold [bikes]({pages[0]}) and [helmets]({pages[1]}).", []
    dispatch.start(
        for_document("d", PERSON, use_model=False, text=text), watcher=Watcher(tally=tallies.append)
    )
    assert [(each.noun, each.done, each.total) for each in tallies] == [("pages", 1, 2), ("pages", 2, 2)]


def test_a_figure_in_another_scale_is_shown_though_no_word_agrees(cli, machine):
    machine.write("a.txt", "The company makes juice.\n\nNet income was $96.3 million.")
    (claim,) = checked(cli, machine, "The company earned [$96.3 billion](a.txt).", code=1).json["claims"]
    assert claim["found"] == "Net income was $96.3 million."
    assert claim["locator"] == "line 3"


def test_too_many_claims_are_refused_before_any_is_read(cli, machine):
    path = machine.write("c.jsonl", "not JSON\n" + '{"text": "It grew."}\n' * 100_000)
    assert "more than 100,000 claims" in cli("verify", "--claims", path, "--no-model", code=2).stderr

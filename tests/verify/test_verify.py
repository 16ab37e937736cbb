import json

import pytest
from support import briefs

from polyroute.evidence.citations.document import claims_in_markdown

A, B = "https://a.example/Café_(bikes)", "https://b.example/x"
CLEAN = [("It sold 12,000 bikes.", A), ("Riders bought 48,000 helmets.", B)]


@pytest.mark.parametrize(
    "document",
    [
        f"# Title\n\nIt sold [12,000 bikes]({A}). Riders bought [48,000](<{B}>) helmets.",
        f"It sold 12,000\r\nbikes.[^a] Riders bought 48,000 helmets[^b].\r\n\r\n"
        f"[^a]: See {A}.\r\n[^b]: [B]({B})\r\n",
        f"It sold [12,000 bikes][a]. Riders bought 48,000 helmets [1].\n\n[a]: {A}\n[1]: {B} 'B'\n",
        f"It sold 12,000 bikes ({A}). Riders bought 48,000 helmets. <{B}>",
        f"- It sold **12,000** bikes ([Annual report]({A})).\n- Riders bought 48,000 helmets. Source: {B}",
        f"It sold 12,000 bikes [1]. Riders bought 48,000 helmets.[2]\n\n"
        f"## Sources\n\n1. [A](<{A}>), 2025\n2. {B}\n",
        f"It sold 12,000 bikes [1]. Riders bought 48,000 helmets [2].\n\n[1] A report. {A}\n[2] {B}\n",
        f"---\ntitle: x\n---\nIt sold 12,000 bikes [[1]]({A}).\n\n```\ncode {B}\n```\n\n"
        f"<p>Riders bought <a href='{B}'>48,000 helmets</a>.</p>",
        f"It sold 12,000 bikes. [Bike Weekly](<{A}>) Riders bought 48,000 helmets. [Top 10 Helmets]({B})",
        f"It sold 12,000 bikes.\nSource: [Annual report](<{A}>)\n\n"
        f"Riders bought 48,000 helmets (Source: [Bike Weekly, 14 March 2026]({B})).",
        f"It sold 12,000 bikes.\n\n**Source:** {A}\n\n- Riders bought 48,000 helmets.\n\n*Source: [B]({B})*",
        f"It sold 12,000 bikes[1]. Riders bought 48,000 helmets[2].\nCitations:\n[1] {A}\n[2] {B}",
        f"It sold 12,000 bikes.<sup>1</sup> Riders bought 48,000 helmets.²\n\n"
        f"## 5. Sources and notes\n\n### Primary\n\n1. A report, {A}\n1. Another, {B}",
        f"It sold 12,000 bikes [Source 1].\n\n**Fuentes:**\n\n1. {A}\n2. {B}\n\n"
        f"Riders bought 48,000 helmets【2】.",
        f"# It sold 12,000 bikes. [1]\n\n## Sources\n\n1. {A}\n\n---\n\n[Riders bought 48,000 helmets.]({B})",
    ],
)
def test_any_citation_style_gives_the_same_claims(document):
    assert [(claim.text, claim.url) for claim in claims_in_markdown(document)] == CLEAN


@pytest.mark.parametrize(
    "document",
    [
        f"It sold 12,000 bikes [1][2].\n\n[1]: {A}\n[2]: {B}",
        f"It sold 12,000 bikes [1-2].\n\n[1] {A}\n[2] {B}",
        f"It sold 12,000 bikes ([Reuters](<{A}>), [Top 10 Bikes]({B})).",
        f"It sold 12,000 bikes. [Reuters](<{A}>), [Bike Weekly]({B})",
    ],
)
def test_a_sentence_can_cite_several_pages(document):
    assert [(claim.text, claim.url) for claim in claims_in_markdown(document)] == [
        ("It sold 12,000 bikes.", url) for url in (A, B)
    ]


@pytest.mark.parametrize(
    ("document", "claims"),
    [
        (f"It sold many ([21,400 in 2025]({B})).", [("It sold many (21,400 in 2025).", B)]),
        (f"It grew. [Acme]({B}) sold 9 vans.", [("It grew.", ""), ("Acme sold 9 vans.", B)]),
        (f"| # | Firm | Sold | From |\n|-|-|-|-|\n| 1 | Acme | 90 | [10-K]({B}) |", [("Acme | 90", B)]),
        (f"| Firm | Sold |\n|-|-|\n| A | 90 |\n| B | 7 |\n\nSource: {B}", [("A | 90", B), ("B | 7", B)]),
        (f"It sold 90.\n\nSource: {A}\n\nSource: {B}", [("It sold 90.", A), ("It sold 90.", B)]),
        (f"It grew.\n\nSource: {A}\n\nIt fell.\n\nSource: {B}", [("It grew.", A), ("It fell.", B)]),
        (f"It grew [1].\n\n[1] {A}\n\n<!-- It fell [1].", [("It grew.", A)]),
        (f"It covers 90 m².\n\n[2] {B}", [("It covers 90 m².", "")]),
    ],
)
def test_a_link_keeps_what_it_states_and_loses_what_only_names_it(document, claims):
    assert [(claim.text, claim.url) for claim in claims_in_markdown(document)] == claims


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
    assert "a PDF" in cli("verify", machine.write("d.pdf", "%PDF-1.4\n"), "--no-model", code=2).stderr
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


def test_only_a_model_can_call_a_claim_supported_and_long_work_goes_in_batches(hermes, server, pages):
    def script(request):
        verdicts = briefs.pass_all(request)["verdicts"]
        return {
            "verdicts": [{**each, "verdict": "FAIL"} if each["id"] == "s1" else each for each in verdicts]
        }

    server.script = script
    lines = [f"It is [the best shop]({pages[0]}).", f"It sold [99 bikes]({pages[0]})."]
    lines += [f"The shop [opened in Leeds]({pages[0]})."] * 30
    result = hermes("verify", hermes.write("d.md", "\n".join(lines)), "--json", code=1)
    assert statuses(result) == ["unsupported", "number_mismatch", *["supported"] * 30]
    assert len(server.requests) == 2
    assert not server.asked("99 bikes")

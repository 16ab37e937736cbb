import os
import tempfile

import pytest
from playwright.sync_api import sync_playwright
from support.machine import CHECKOUT, DATA, needed

from polyroute.verify.result import FAULTS

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"


@pytest.mark.slow
def test_the_documents_text_stays_text_and_each_passage_stands_beside_its_sentence(cli, machine, server):
    machine.settings(sources={"allow_private_hosts": True})
    shown = MARKUP.replace("<", "&lt;")
    url = server.page("/a", f"<title>{shown}</title><p>The shop sold 12,000 bikes {shown}.</p>")
    blocks = [
        f"# {shown}",
        f"The shop sold 21,000 bikes `{MARKUP}` [1]. Nobody says so. It is [odd](javascript:alert(3)).",
        f"![x]({server.url}/pixel.png) <iframe src='{server.url}/frame'></iframe>",
        f"| {shown} | Sold |\n|-|-|\n| Shop bikes [1] | 12,000 |",
        f"```\n{MARKUP}\n```",
        f"[1] {url}",
    ]
    result = cli(
        "verify",
        machine.write("d.md", "\n\n".join(blocks)),
        "--no-model",
        "--report",
        "r.html",
        "--json",
        code=1,
    )
    report = machine.work / "r.html"
    assert result.json["report"] == str(report)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=needed("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
            env={**machine.env, "PATH": os.defpath, "TMPDIR": tempfile.gettempdir()},
        )
        page, requests = browser.new_page(viewport={"width": 1200, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert page.locator("script, img, iframe, a[href^=javascript]").count() == 0
        assert page.locator("main h2").inner_text() == MARKUP
        assert "Nobody says so." in page.locator("main").inner_text()
        sentence, note = page.locator("main span.fault"), page.locator("aside .fault")
        assert f"sold 12,000 bikes {MARKUP}" in note.inner_text()
        assert note.bounding_box()["x"] > sentence.bounding_box()["x"] + sentence.bounding_box()["width"]
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        browser.close()


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ("d.html", "replace the document"),
        ("a.html", "also an input"),
        ("r.md", "HTML"),
        ("x/r.html", "folder"),
    ],
)
def test_a_report_is_refused_where_it_would_do_harm(cli, machine, report, message):
    machine.write("a.html", "<p>It has 3 shops.</p>")
    document = machine.write("d.html", "<p>It has <a href='a.html'>3 shops</a>.</p>")
    before = machine.snapshot(machine.work)
    assert message in cli("verify", document, "--no-model", "--report", report, code=2).stderr
    assert machine.snapshot(machine.work) == before


def test_a_file_of_claims_has_a_report_too(cli, machine):
    machine.write("a.txt", "It has 3 shops.")
    claims = machine.write("c.jsonl", '{"text": "It has 4 shops.", "url": "a.txt"}')
    cli("verify", claims, "--no-model", "--report", "r.html", code=1)
    assert "It has 3 shops." in (machine.work / "r.html").read_text("utf-8")


@pytest.mark.parametrize("sample", sorted((DATA / "verify").iterdir()), ids=lambda path: path.name)
def test_planted_faults_are_caught_with_few_false_alarms(cli, sample):
    planted = [line.split("\t")[1] for line in (sample / "faults.tsv").read_text("utf-8").splitlines()]
    claims = cli("verify", sample / "report.md", "--no-model", "--json", code=1).json["claims"]
    flagged = [claim["text"] for claim in claims if claim["status"] in FAULTS]
    assert len(claims) - len(planted) >= 40
    assert sum(any(fault in text for text in flagged) for fault in planted) >= 18
    assert sum(not any(fault in text for fault in planted) for text in flagged) <= 2


def test_the_example_shows_its_three_faults(cli):
    shown = cli("verify", CHECKOUT / "examples" / "draft.md", "--no-model", code=1).stdout
    assert shown.startswith("5 checked, 3 faults")
    assert "says: The new quay opened on 16 May 2025." in shown

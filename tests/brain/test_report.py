"""report.html in the real Chromium."""

import contextlib
import html
import os
import re
import tempfile
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import sync_playwright
from support import analyst, briefs
from support.machine import needed

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)> [x](javascript:alert(1)) \x1b[2J\x1b]0;t\x07"
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@contextlib.contextmanager
def chromium(machine):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=needed("chromium"),
            args=BROWSER_FLAGS,
            env={**machine.env, "PATH": os.defpath, "TMPDIR": tempfile.gettempdir()},
        )
        yield browser
        browser.close()


@pytest.mark.scripted
def test_the_report_shows_quotes_keeps_hostile_text_inert_and_fits_a_phone(hermes, server):
    hostile = (
        HOSTILE.replace("1", "a").replace("2", "").replace("0", "")
    )  # a digit would be checked as a number
    url = server.page(
        "/a",
        f"<title>{html.escape(HOSTILE)}</title><p>It sold 12,000 bikes.</p><p>{html.escape(HOSTILE)}</p>",
    )
    claims = [briefs.claim("It sold 12,000 bikes.", url), briefs.claim(HOSTILE, "javascript:alert(1)")]
    synthesis = f"## {hostile}\n\n| Shop | Bikes {'wide ' * 30}|\n|---|---|\n"
    synthesis += f"| Leeds {hostile} | 12,000 [t1.1] |\n\nUncited."
    server.script = briefs.crew({"t1": claims}, synthesis=synthesis)
    hermes.with_search(server).settings(sources={"allow_private_hosts": True})
    result = hermes("brain", HOSTILE, "--debug", "--strict")
    assert not {"\x1b", "\x07"} & set(result.stdout + result.stderr)
    assert "\\<script>" in result.stdout
    assert "](javascript" not in result.stdout
    report = Path(next(hermes.home.rglob("report.html")))

    with chromium(hermes) as browser:
        page = browser.new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("dialog", lambda dialog: events.append(dialog.dismiss()))
        page.goto(report.as_uri())
        assert page.locator("h1").first.inner_text().startswith("<script>alert(1)</script>")
        assert page.locator("script, img").count() == 0
        assert page.eval_on_selector_all("a", "links => links.map(link => link.href)") == [url, url]
        assert not page.locator("mark").is_visible()
        page.click("main td .cite")
        assert page.locator("mark").is_visible()
        assert page.locator("mark").inner_text() == "It sold 12,000 bikes."
        assert "<img src=x" in page.locator(".passage").inner_text()
        assert all(
            words in page.inner_text("#removed") for words in ("Uncited.", "it cites nothing", "only http")
        )
        assert "researcher · big" in page.inner_text("#timeline")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 28)"
        assert events == [report.as_uri()]


@pytest.mark.slow
def test_the_kinds_are_told_apart_a_formula_opens_onto_its_quotes_and_a_print_has_them(desk, machine, server):
    desk.analyse(analyst.VANS, server)
    with chromium(machine) as browser:
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.goto((desk.run.folder / "report.html").as_uri())
        assert page.inner_text("h1") == "Voltra for the coast, Norden for the rest"
        assert (
            page.locator(".analysis").first.evaluate("each => getComputedStyle(each).fontStyle") == "italic"
        )
        assert page.locator("main u").first.inner_text() == "24 km"
        assert page.locator("main p .marks").nth(1).locator(".cite").all_inner_texts() == ["2"]
        assert not re.search(r"\*\*|\\|deal room", page.inner_text("body"))
        page.click("main .formula")
        assert "24 km = 205 - 181" in page.inner_text("#f1")
        assert "routes.xlsx, Routes, row 4" in page.inner_text("#f1")
        assert page.locator("#f1 th").all_inner_texts() == ["Route", "Daily distance (km)", "Vans"]
        assert page.locator("#f1 mark").all_inner_texts() == [
            "205",
            "The Norden Cargo managed 181 km in the same test.",
        ]
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.keyboard.press("Escape")
        printed = " ".join(each.get_textpage().get_text_range() for each in pypdfium2.PdfDocument(page.pdf()))
    assert f"{server.url}/winter-test" in printed
    assert "Delivery takes 26 weeks from the order." in printed
    assert "205 - 181" in printed
    assert "Timeline" not in printed

"""A run's pages: addresses, copies, logins and stopping."""

import base64
import json
import socket
import threading

import pytest
from support.documents import pdf, word, workbook
from support.server import Server

from polyroute.checking.claims import Claim
from polyroute.checking.rulings import checked
from polyroute.settings import Sources
from polyroute.sources.fetching.library import Library
from polyroute.sources.page import Unreadable

LOCAL = Sources(allow_private_hosts=True)
FERRY = "The ferry carried 8,400 passengers in May."


@pytest.fixture
def library(tmp_path):
    return lambda folder="pages", sources=LOCAL, **more: Library(
        sources, tmp_path / folder, tmp_path, bool, **more
    )


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("https://port.example/a?utm_source=chat#top", "https://port.example/a"),
        ("<HTTPS://Port.Example:443>", "https://port.example/"),
        ("http://port.example/A?id=7&fbclid=x&b=%2F", "http://port.example/A?id=7&b=%2F"),
        ("http://bob:p@ss@port.example:81/a@b", "http://port.example:81/a@b"),
        ("http://bob:p/s#s@port.example/a", "http://port.example/a"),
        ("http://port.example:81/@bob", "http://port.example:81/@bob"),
    ],
)
def test_a_page_has_one_address(library, written, address):
    assert library().address(written) == address


def test_a_copy_that_is_cut_short_is_fetched_again(library, server, tmp_path):
    url = server.page("/a", FERRY)
    library().page(url)
    (copy,) = (tmp_path / "pages").iterdir()
    copy.write_bytes(copy.read_bytes()[:30])
    assert library().page(url).text == FERRY
    assert library().page(url).text == FERRY
    assert server.fetched == ["/a", "/a"]


def test_a_copy_that_cannot_be_written_does_not_fail_the_read(library, server, tmp_path):
    (tmp_path / "pages").write_text("in the way")
    pages, url = library(), server.page("/a", FERRY)
    assert [pages.page(url).text, pages.page(url).text] == [FERRY, FERRY]
    assert server.fetched == ["/a"]


def test_another_runs_pages_are_used_without_fetching(library, server, tmp_path):
    url = server.page("/a", FERRY)
    library("first").page(url)
    assert library("second", earlier=[tmp_path / "first"]).page(url).text == FERRY
    assert library("third", earlier=[tmp_path / "second"]).page(url).text == FERRY
    assert server.fetched == ["/a"]


def test_prefetch_reports_its_progress(library, server):
    urls, seen = [server.page(f"/{n}", FERRY) for n in range(3)], []
    library().prefetch([*urls, f"{urls[0]}?utm_medium=x", "notes.txt"], lambda *step: seen.append(step))
    assert seen == [(1, 3), (2, 3), (3, 3)]


def whose(handler):
    login = base64.b64decode(handler.headers.get("Authorization", "Basic ")[6:])
    handler.send("Known." if login == b"bob:s3cr@t" else f"Unknown {len(login)}.", "text/plain")


@pytest.mark.parametrize("in_reference", [True, False])
def test_a_login_is_sent_to_its_own_origin_and_kept_nowhere(library, server, tmp_path, in_reference):
    other = Server()
    try:
        server.page("/a", whose)
        for path, target in {"/near": "/a", "/far": other.page("/a", whose)}.items():
            server.page(
                path, lambda handler, to=target: handler.send("", status=302, headers={"Location": to})
            )
        pages = library(logins={} if in_reference else {server.url: "bob:s3cr%40t"})
        root = server.url.replace("//", "//bob:s3cr%40t@") if in_reference else server.url
        found = [pages.page(root + path) for path in ("/a", "/near", "/far", "/gone")]
    finally:
        other.close()
    assert [page.text for page in found] == ["Known.", "Known.", "Unknown 0.", ""]
    assert "s3cr" not in repr(found) + "".join(copy.read_text() for copy in (tmp_path / "pages").iterdir())


def test_read_shows_no_password(cli, machine, server):
    machine.settings(sources={"allow_private_hosts": True})
    result = cli("read", server.url.replace("//", "//bob:s3cret@") + "/gone", "--json", code=1)
    assert "HTTP 404" in result.stderr
    assert "s3cret" not in result.stdout + result.stderr


@pytest.mark.parametrize("stuck_in", ["the answer", "a pause", "getaddrinfo", "create_connection"])
def test_stopping_ends_downloads_wherever_they_wait(library, server, monkeypatch, stuck_in):
    stop = threading.Event()

    def hang(*_, **__):
        stop.set()
        server.closing.wait()
        raise ConnectionError

    def pause(handler):
        handler.send("", status=429, headers={"Retry-After": "25"})
        threading.Timer(0.2, stop.set).start()

    if hasattr(socket, stuck_in):
        monkeypatch.setattr(socket, stuck_in, hang)
    urls = [server.page(f"/{n}", pause if stuck_in == "a pause" else hang) for n in range(12)]
    pages = library(stop=stop.is_set)
    pages.prefetch(urls)
    assert {pages.page(url).reason for url in urls} == {"the run was stopped"}
    assert len(server.fetched) <= 2


def test_a_document_to_verify_comes_through_the_same_rules(library, server):
    server.page("/reports/a", "<p>It rose, says <a href=b>the port</a>.")
    url = server.page("/a", lambda handler: handler.send("", status=302, headers={"Location": "/reports/a"}))
    assert library().document(url).text == f"It rose, says [the port](<{server.url}/reports/b>).\n"
    with pytest.raises(Unreadable, match="private"):
        library(sources=Sources()).document(url)


def test_a_download_is_known_by_the_name_that_its_server_gives_it(library, server):
    named = {"Content-Disposition": 'attachment; filename="towns.csv"'}
    url = server.page("/export", lambda handler: handler.send("120,450", "text/plain", headers=named))
    assert library().page(url).text == "120 | 450"


def test_a_quote_across_a_pdfs_pages_keeps_its_not(library, tmp_path):
    pages = ["The inspectors concluded that the old sea wall is not"], ["safe for heavy vehicles in winter."]
    (tmp_path / "a.pdf").write_bytes(pdf(*pages, head="Annual Review", foot="Page {page} of 2"))
    claim = Claim(
        "c", "The old sea wall is safe for heavy vehicles in winter.", "a.pdf", quotes=tuple(pages[1])
    )
    assert checked(claim, library().open(claim.url)[1]).status == "unsupported"


def test_read_shows_places(cli, machine):
    (machine.work / "a.pdf").write_bytes(pdf(["It is not"], ["safe.", "", "", "It is shut."]))
    assert cli("read", "a.pdf").stdout == "[p. 1 to p. 2]\nIt is not safe.\n[p. 2]\nIt is shut.\n"
    (machine.work / "a.xlsx").write_bytes(workbook({"Vans": [[], ["Depot", 2024], ["York", 12]]}))
    assert cli("read", "a.xlsx").stdout == "Vans\n[Vans, row 2]\nDepot | 2024\nYork | 12\n"
    places = json.loads(cli("read", "a.xlsx", "--json").stdout)["places"]
    assert places[-1] == {"offset": 18, "name": "Vans, row 3"}


def test_passages_keep_their_places(cli, machine):
    filler = [f"Paragraph {n} is about the weather." for n in range(300)]
    (machine.work / "a.docx").write_bytes(word("# Weather", *filler, "# Boats", *filler[:9], FERRY))
    shown = json.loads(cli("read", "a.docx", "--query", "ferry", "--json").stdout)
    assert FERRY in shown["text"][shown["places"][-1]["offset"] :]
    assert shown["places"][-1]["name"] == "Boats"


@pytest.mark.parametrize("words", [2_500, 3_900, 30_000])
def test_a_query_finds_a_match_late_in_one_long_line(cli, machine, words):
    (machine.work / "a.txt").write_text("word " * words + "the zebra count was 96,131 " + "word " * 50)
    assert "zebra count was 96,131" in cli("read", "a.txt", "--query", "zebra count").stdout

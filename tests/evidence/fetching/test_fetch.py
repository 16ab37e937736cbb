"""Fetching. Only the test's own server is ever contacted; other addresses meet pure functions."""

import gzip
import socket

import pytest

from polyroute.evidence.fetching import addresses
from polyroute.evidence.fetching.download import Downloader
from polyroute.evidence.fetching.library import Library
from polyroute.evidence.page import Unreadable
from polyroute.settings import Sources

LOCAL = Sources(allow_private_hosts=True)


@pytest.fixture
def library(tmp_path):
    with Library(LOCAL, tmp_path / "copies", tmp_path, lambda path: False) as library:
        yield library


def pdf(*lines):
    text = "BT /F1 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources{font}>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def redirect(to):
    return lambda handler: handler.send("", status=302, headers={"Location": to})


@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "a.localhost.", "127.0.0.1", "127.1", "2130706433", "0x7f.1", "user@127.0.0.1"),
        *("0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1", "224.0.0.1"),
        *("[::1]", "[fe80::1]", "[fd00::1]", "[::ffff:127.0.0.1]", "[64:ff9b::7f00:1]"),
    ],
)
def test_private_addresses_are_refused_in_any_spelling(host):
    assert addresses.refusal(f"http://{host}/", Sources()) == addresses.PRIVATE
    assert addresses.refusal(f"http://{host}/", LOCAL) is None


@pytest.mark.parametrize(
    ("url", "sources", "allowed"),
    [
        ("https://news.example/a", Sources(), True),
        ("ftp://news.example/a", Sources(), False),
        ("javascript:alert(1)", Sources(), False),
        ("https://a.NEWS.example./", Sources(block_domains=("news.example",)), False),
        ("https://badnews.example/", Sources(block_domains=("news.example",)), True),
        ("https://a.news.example/", Sources(allow_domains=("*.news.example",)), True),
        ("https://news.example/", Sources(allow_domains=("https://news.example/",)), True),
        ("https://news.example@other.example/", Sources(allow_domains=("news.example",)), False),
        ("https://xn--bcher-kva.example/", Sources(block_domains=("bücher.example",)), False),
    ],
)
def test_schemes_and_domain_lists(url, sources, allowed):
    assert (addresses.refusal(url, sources) is None) == allowed


def test_the_loopback_server_is_not_contacted_unless_allowed(cli, machine, server):
    url = server.page("/a", "<p>Hello</p>")
    assert "allow_private_hosts" in cli("read", url, code=1).stderr
    assert server.fetched == []
    machine.settings(sources={"allow_private_hosts": True})
    assert cli("read", url).stdout == "Hello\n"


def test_a_name_that_turns_private_on_the_second_lookup_gets_no_request(server, monkeypatch):
    server.page("/a", "<p>Hello</p>")
    lookups = iter([[], socket.getaddrinfo("127.0.0.1", server.server_port, type=socket.SOCK_STREAM)])
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: next(lookups))
    with pytest.raises(Unreadable, match="private"):
        Downloader(Sources()).get(f"http://news.example:{server.server_port}/a")
    assert server.fetched == []


def test_a_redirect_is_checked_like_any_address(cli, machine, server):
    server.page("/inner", "<p>Secret</p>")
    server.page("/outer", redirect(f"{server.url}/inner"))
    result = cli(
        "read", "http://news.example/outer", env={"http_proxy": server.url, "HTTP_PROXY": server.url}, code=1
    )
    assert "private" in result.stderr
    assert server.fetched == ["/outer"]


def test_a_page_that_is_gone_differs_from_one_that_could_not_be_checked(library, server):
    for code, status in {404: "not_found", 410: "not_found", 403: "unreachable", 503: "unreachable"}.items():
        page = library.page(
            server.page(f"/{code}", lambda handler, code=code: handler.send("x", status=code))
        )
        assert (page.status, page.reason) == (status, f"HTTP {code}")
    assert library.page(server.page("/empty", "<script>app()</script>")).status == "unreachable"
    assert (
        library.page(server.page("/pdf", lambda h: h.send("%PDF-1.4 junk", "application/pdf"))).status
        == "unreachable"
    )
    assert library.page(__file__).status == "unreachable"


def test_five_redirects_and_no_more(library, server):
    server.page("/0", "<p>End</p>")
    for number in range(1, 7):
        server.page(f"/{number}", redirect(f"/{number - 1}"))
    assert library.page(f"{server.url}/5").text == "End"
    assert "more than 5" in library.page(f"{server.url}/6").reason


def test_the_size_limit_counts_unpacked_bytes(library, server):
    def packed(data):
        return lambda handler: handler.send(
            gzip.compress(data), "text/plain", headers={"Content-Encoding": "gzip"}
        )

    assert library.page(server.page("/small", packed(b"Hello"))).text == "Hello"
    assert "25 MB" in library.page(server.page("/bomb", packed(b"a" * 26 * 1024 * 1024))).reason


def test_a_dripping_server_is_hung_up_on(server):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while not server.closing.wait(0.05):
            handler.wfile.write(b"x")

    with pytest.raises(Unreadable, match=r"more than 0\.3 s"):
        Downloader(LOCAL, seconds=0.3).get(server.page("/drip", drip))


def test_each_page_is_fetched_once_and_two_at_a_time(library, server):
    def slow(handler):
        with server.counting():
            server.closing.wait(0.05)
        handler.send("Hello", "text/plain")

    urls = [server.page(f"/{number}", slow) for number in range(8)]
    library.prefetch([*urls, *(f"{url}#part" for url in urls)])
    assert sorted(server.fetched) == sorted(server.pages)
    assert server.most_at_once <= 2


def test_pdfs_and_a_header_charset(library, server):
    url = server.page(
        "/r.pdf", lambda h: h.send(pdf("The firm did not", "sell 12,000 bikes."), "application/octet-stream")
    )
    assert library.page(url).text == "The firm did not sell 12,000 bikes."
    url = server.page("/gbk", lambda h: h.send("<p>销售额</p>".encode("gbk"), "text/html; charset=gb2312"))
    assert library.page(url).text == "销售额"

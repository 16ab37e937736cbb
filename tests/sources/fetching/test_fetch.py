"""Fetching. Only the test's own server is ever contacted; other addresses meet pure functions."""

import gzip
import socket
import threading
import time

import pytest
from support.documents import pdf

from polyroute.settings import Sources
from polyroute.sources.fetching import addresses, waiting
from polyroute.sources.fetching.download import Downloader
from polyroute.sources.fetching.library import Library
from polyroute.sources.fetching.proxies import proxy_for
from polyroute.sources.page import Unreadable

LOCAL = Sources(allow_private_hosts=True)


@pytest.fixture
def library(tmp_path):
    with Library(LOCAL, tmp_path / "copies", tmp_path, lambda path: False) as library:
        yield library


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
    for code, status in {404: "not_found", 410: "not_found", 500: "unreachable", 503: "unreachable"}.items():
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


def test_a_refusal_points_to_the_contact_setting(library, server):
    page = library.page(server.page("/filing", lambda handler: handler.send("x", status=403)))
    assert page.status == "unreachable"
    assert page.reason.startswith("HTTP 403")
    assert "sources.contact" in page.reason


def test_twenty_redirects_and_no_more(library, server):
    server.page("/0", "<p>End</p>")
    for number in range(1, 22):
        server.page(f"/{number}", redirect(f"/{number - 1}"))
    assert library.page(f"{server.url}/20").text == "End"
    assert "more than 20" in library.page(f"{server.url}/21").reason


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
        "/r.pdf",
        lambda h: h.send(pdf(["The firm did not", "sell 12,000 bikes."]), "application/octet-stream"),
    )
    assert library.page(url).text == "The firm did not sell 12,000 bikes."
    url = server.page("/gbk", lambda h: h.send("<p>销售额</p>".encode("gbk"), "text/html; charset=gb2312"))
    assert library.page(url).text == "销售额"


def refresh(to, seconds=0):
    return f"<title>Redirecting</title><meta http-equiv=refresh content='{seconds}; url={to}'>"


def test_a_meta_refresh_is_a_redirect(library, server):
    target = server.page("/new", "<p>The ferry runs daily.</p>")
    assert library.page(server.page("/old", refresh("/new"))).text == "The ferry runs daily."
    assert library.identity(f"{server.url}/old") == library.identity(target)
    assert "Still" in library.page(server.page("/slow", refresh("/new", 600) + "<p>Still here.")).text
    server.page("/pong", refresh("/ping"))
    assert "more than 20" in library.page(server.page("/ping", refresh("/pong"))).reason
    assert "only http" in library.page(server.page("/file", refresh("file:///notes.txt"))).reason


def test_a_meta_refresh_is_checked_like_any_address(cli, server):
    server.page("/outer", refresh(server.page("/inner", "<p>Secret</p>")))
    result = cli("read", "http://news.example/outer", env={"http_proxy": server.url}, code=1)
    assert "private" in result.stderr
    assert server.fetched == ["/outer"]


def test_a_busy_server_is_asked_again(library, server, monkeypatch):
    pauses, until = [], waiting.until

    def without_pause(happened, stop, *seconds):
        return pauses.extend(seconds) if happened is time.sleep else until(happened, stop, *seconds)

    monkeypatch.setattr(waiting, "until", without_pause)

    def busy(after, times):
        def answer(handler):
            if server.fetched.count(handler.path) > times:
                return handler.send("Hello", "text/plain", status=203)
            return handler.send("", status=429, headers={"Retry-After": after} if after else {})

        return answer

    assert library.page(server.page("/once", busy("0", 1))).text == "Hello"
    assert library.page(server.page("/date", busy("Wed, 21 Oct 2015 07:28:00 GMT", 1))).text == "Hello"
    assert library.page(server.page("/unsaid", busy(None, 2))).text == "Hello"
    assert pauses == [0, 0, 1, 2]
    with pytest.raises(Unreadable, match=r"HTTP 429.*later"):
        Downloader(LOCAL, seconds=0.9).get(server.page("/hurried", busy(None, 1)))
    assert "429" in library.page(server.page("/always", busy("0", 9))).reason
    assert server.fetched.count("/always") == 3
    assert "in 3600 s" in library.page(server.page("/later", busy("3600", 1))).reason


def test_the_user_agent_names_the_contact(server):
    url = server.page("/a", lambda handler: handler.send(handler.headers["User-Agent"], "text/plain"))
    sources = Sources(allow_private_hosts=True, contact="zoë@port.example")
    assert Downloader(sources).get(url).data.endswith(b"; zo%C3%AB@port.example)")


@pytest.mark.parametrize(
    ("no_proxy", "is_proxied"),
    [
        *[
            (entry, True)
            for entry in ("", "s.example", ".news.example", "news.example:81", "https://news.example")
        ],
        *[(entry, False) for entry in ("localhost,*", "NEWS.example", " *.example", "news.example:80")],
    ],
)
def test_which_hosts_go_through_the_proxy(no_proxy, is_proxied):
    proxy = proxy_for("http", "news.example", 80, {"all": "proxy.example:3128", "no": no_proxy})
    assert proxy == ("http://proxy.example:3128" if is_proxied else None)


def test_a_request_that_passes_the_proxy_by_is_guarded(cli, server, monkeypatch):
    server.page("/a", "<p>Secret</p>")
    own = socket.getaddrinfo("127.0.0.1", server.server_port, type=socket.SOCK_STREAM)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: own)
    env = {"http_proxy": server.url, "no_proxy": "localhost,*"}
    assert "private" in cli("read", f"http://news.example:{server.server_port}/a", env=env, code=1).stderr
    assert server.fetched == []


def test_a_socks_proxy_is_used(cli):
    def serve():
        with listener.accept()[0] as connection:
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6), b"HTTP/1.0 200 OK\r\n\r\nHello"):
                connection.recv(4096)
                connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        env = {"http_proxy": "", "all_proxy": f"socks5://127.0.0.1:{listener.getsockname()[1]}"}
        assert cli("read", "http://news.example/a", env=env).stdout == "Hello\n"
        env["all_proxy"] = env["all_proxy"].replace("socks5", "socks4")
        assert "socks4 proxy cannot be used" in cli("read", "http://news.example/a", env=env, code=1).stderr

"""One loopback server for a test: a scripted model, a search backend and pages."""

import contextlib
import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.wires import WIRES


@dataclass
class Reply:
    text: str = ""
    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    finish: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    cut: bool = False
    """The connection ends after the text, with no finish."""
    usage: dict | None = None
    """In place of the usual counts, over chat completions."""
    error: dict = field(default_factory=dict)
    """Further fields of a failure."""


HANG = Reply("too late", delay=300)
NOTES_SERVER = """
from mcp.server import MCPServer
server = MCPServer("notes")
server.tool(name="read")(lambda: "a note")
server.tool(name="erase")(lambda: "erased")
open("notes-started", "w").close()
server.run()
"""
"""An MCP server with two tools."""


def call(tool, **arguments):
    return Reply(tool=tool, arguments=arguments)


def as_reply(said):
    """What a script gave: a `Reply`, a text, or data to send as JSON."""
    if isinstance(said, Reply):
        return said
    return Reply(said if isinstance(said, str) else json.dumps(said, ensure_ascii=False))


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])


@dataclass
class Request:
    path: str
    body: dict
    size: int
    headers: dict = field(default_factory=dict)

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def tools(self):
        names = (
            tool.get("function", tool).get("name", tool["type"]) for tool in self.body.get("tools") or []
        )
        return {"process" if name == "process_manage" else name for name in names}  # its name on later builds

    @property
    def system(self):
        texts = [m["content"] for m in self.messages if m.get("role") in ("system", "developer")]
        texts = [self.body.get("system"), self.body.get("instructions"), *texts]
        return "\n".join(map(text_of, filter(None, texts)))

    @property
    def prompt(self):
        return "\n".join(
            filter(None, (text_of(m["content"]) for m in self.messages if m.get("role") == "user"))
        )

    @property
    def results(self):
        """What the tools that the model called have answered."""
        answers = [
            m for m in self.messages if m.get("role") == "tool" or m.get("type") == "function_call_output"
        ]
        parts = [part for m in self.messages if isinstance(m.get("content"), list) for part in m["content"]]
        answers += [part for part in parts if part.get("type") == "tool_result"]
        return [text_of(m.get("content") or m.get("output")) for m in answers]


def steps(*replies):
    """A script that gives its n-th reply after n tool results."""
    return lambda request: replies[min(len(request.results), len(replies) - 1)]


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = lambda request: "OK"
        self.requests = []
        self.pages = {}
        """By path: HTML, or a function that takes the handler, and a POST's body, and answers by itself."""
        self.fetched = []
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def page(self, path, content):
        self.pages[path] = content
        return self.url + path

    def asked(self, words):
        return [request for request in self.requests if words in request.prompt]

    @contextlib.contextmanager
    def counting(self):
        with self.lock:
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        try:
            yield
        finally:
            with self.lock:
                self.at_once -= 1

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # killed children hang up
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, body, content_type="application/json", status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(body),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        path = urlsplit(self.path).path
        if path == "/search":
            results = [
                {"title": name, "url": self.server.url + name, "content": ""} for name in self.server.pages
            ]
            return self.send(json.dumps({"results": results}))
        page = self.server.pages.get(path)
        if page is None:
            return self.send("{}", status=404)
        self.server.fetched.append(path)
        return page(self) if callable(page) else self.send(page, "text/html; charset=utf-8")

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        path = urlsplit(self.path).path
        if path in self.server.pages:
            return self.server.pages[path](self, raw)
        wire = next((wire for end, wire in WIRES.items() if path.endswith(end)), None)
        if not wire:
            return self.send("{}", status=404)
        request = Request(path, json.loads(raw), len(raw), {k.lower(): v for k, v in self.headers.items()})
        with self.server.counting():
            self.server.requests.append(request)
            reply = as_reply(self.server.script(request))
            self.server.closing.wait(reply.delay)
        if reply.status != 200:
            said = {"message": reply.text or "scripted failure", **reply.error}
            error = json.dumps({"type": "error", "error": said})
            return self.send(error, status=reply.status, headers=reply.headers)
        whole, events = wire(request, reply)
        if not request.body.get("stream"):
            return self.send(json.dumps(whole))
        if not reply.cut:
            return self.send("".join(events), "text/event-stream")
        start = "".join(events[: next(n for n, event in enumerate(events) if reply.text in event) + 1])
        return self.send(start, "text/event-stream", headers={"Content-Length": len(start) + 1000})

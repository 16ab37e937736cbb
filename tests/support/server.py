"""One loopback server for a test: a scripted OpenAI-compatible model, a search backend and pages."""

import contextlib
import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Reply:
    text: str = ""
    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    finish: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


HANG = Reply("too late", delay=300)


def call(tool, **arguments):
    return Reply(tool=tool, arguments=arguments)


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])


@dataclass
class Request:
    path: str
    body: dict
    size: int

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
        return "\n".join(
            text_of(m["content"]) for m in self.messages if m.get("role") in ("system", "developer")
        )

    @property
    def prompt(self):
        return "\n".join(text_of(m["content"]) for m in self.messages if m.get("role") == "user")

    @property
    def results(self):
        """What the tools that the model called have answered."""
        answers = [
            m for m in self.messages if m.get("role") == "tool" or m.get("type") == "function_call_output"
        ]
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
        """By path: HTML, or a function that takes the handler and answers by itself."""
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
        if not self.path.endswith(("/chat/completions", "/responses")):
            return self.send("{}", status=404)
        request = Request(self.path, json.loads(raw), len(raw))
        with self.server.counting():
            self.server.requests.append(request)
            reply = self.server.script(request)
            if not isinstance(reply, Reply):
                reply = Reply(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False))
            self.server.closing.wait(reply.delay)
        if reply.status != 200:
            error = json.dumps({"error": {"message": reply.text or "scripted failure"}})
            return self.send(error, status=reply.status, headers=reply.headers)
        if self.path.endswith("/responses"):
            return self.stream(_response_events(reply, len(request.results)))
        return self.complete(request, reply)

    def stream(self, events, end=""):
        self.send("".join(f"data: {json.dumps(event)}\n\n" for event in events) + end, "text/event-stream")

    def complete(self, request, reply):
        message = {"role": "assistant", "content": reply.text}
        if reply.tool:
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            id = f"call_{len(request.results)}"
            message["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
        finish = "tool_calls" if reply.tool else reply.finish
        base = {"id": "c1", "created": 1, "model": request.model}
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        if not request.body.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return self.send(
                json.dumps({**base, "object": "chat.completion", "choices": [choice], "usage": usage})
            )
        base["object"] = "chat.completion.chunk"
        first = {**base, "choices": [{"index": 0, "delta": message, "finish_reason": None}]}
        last = {**base, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}
        return self.stream([first, last], "data: [DONE]\n\n")


def _response_events(reply, number):
    """The Responses API, which is the only one that Codex speaks."""
    if reply.tool:
        namespace, _, name = reply.tool.rpartition(".")
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": name,
            "arguments": json.dumps(reply.arguments),
        }
        item |= {"namespace": namespace} if namespace else {}
    else:
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "role": "assistant", "id": "m1", "content": content}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
    ]

"""The stdio MCP server.

It speaks the protocol's tools part by itself. The SDK takes over a second to import, and both
`hermes -z` and Codex send their first request, in silence, without a server that is that late.
"""

import json
import logging
import threading
from typing import Any, BinaryIO

from polyroute import __version__
from polyroute.formats.yaml_file import value_at
from polyroute.serve import mcp_tools

PROTOCOL_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


class _Fault(Exception):
    def __init__(self, code: int, message: str) -> None:
        self.error = {"code": code, "message": message}


def serve(incoming: BinaryIO, outgoing: BinaryIO) -> None:
    """Answer requests until the client hangs up. Tool calls run side by side; their runs are detached."""
    lock = threading.Lock()

    def send(id: object, **body: Any) -> None:
        with lock:
            outgoing.write(json.dumps({"jsonrpc": "2.0", "id": id, **body}).encode() + b"\n")
            outgoing.flush()

    def answer(request: dict[str, Any]) -> None:
        withdrawn = open_calls.get(repr(request["id"])) or threading.Event()
        try:
            result = _result(request["method"], request.get("params") or {}, withdrawn)
            if not withdrawn.is_set():
                send(request["id"], result=result)
        except _Fault as fault:
            send(request["id"], error=fault.error)
        except Exception as error:  # a request must never go unanswered
            logging.getLogger(__name__).exception("%s failed", request["method"])
            send(request["id"], error={"code": -32603, "message": f"{type(error).__name__}: {error}"})
        finally:
            open_calls.pop(repr(request["id"]), None)

    open_calls: dict[str, threading.Event] = {}
    working: list[threading.Thread] = []
    for line in filter(bytes.strip, incoming):
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            send(None, error={"code": -32700, "message": "not valid JSON"})
            continue
        if not isinstance(message, dict):
            send(None, error={"code": -32600, "message": "expected one request object"})
        elif "id" in message and message.get("method") == "tools/call":
            open_calls[repr(message["id"])] = threading.Event()
            working = [
                *filter(threading.Thread.is_alive, working),
                threading.Thread(target=answer, args=[message], daemon=True),
            ]
            working[-1].start()
        elif "id" in message and "method" in message:
            answer(message)
        elif message.get("method") == "notifications/cancelled":
            open_calls.get(repr(value_at(message, ["params", "requestId"])), threading.Event()).set()
    for thread in working:
        thread.join(2)  # a client that pipes its requests in has hung up before the answers are due


def _result(method: str, params: dict[str, Any], withdrawn: threading.Event) -> dict[str, Any]:
    if method == "initialize":
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "polyroute", "version": __version__},
        }
    if method == "ping":
        return {}
    if method == "tools/list":
        return {"tools": mcp_tools.listing()}
    if method != "tools/call":
        raise _Fault(-32601, f"unknown method {method}")
    if params.get("name") not in mcp_tools.TOOLS:
        raise _Fault(-32602, f"unknown tool {params.get('name')}")
    result = mcp_tools.call(params["name"], params.get("arguments") or {}, withdrawn)
    # Text alone: Hermes would forward `structuredContent` as well, doubling the tokens.
    text = json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace").decode()
    return {"content": [{"type": "text", "text": text}], "isError": False}

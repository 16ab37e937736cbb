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
"""Those that begin with `initialize`."""
_STATELESS = "2026-07-28"
_SERVER = {"name": "polyroute", "version": __version__}
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}
_CANCEL_SECONDS = 60
CALLS_AT_ONCE = 8
"""A run that goes on after its call has returned does not count."""
_SLOTS = threading.Semaphore(CALLS_AT_ONCE)
_TOO_MANY = {
    "status": "failed",
    "error": f"{CALLS_AT_ONCE} calls are under way, which is the limit",
    "hint": "Nothing was started. Call again when one of them has returned.",
}


class _Fault(Exception):
    """Its arguments are the error's code and message."""


def serve(incoming: BinaryIO, outgoing: BinaryIO) -> None:
    """Answer requests until the client hangs up. Tool calls run side by side; their runs are detached."""
    lock = threading.Lock()
    open_calls: dict[str, threading.Event] = {}  # by id; each is set if the client withdraws that call

    def send(message: object) -> None:
        with lock:
            outgoing.write(json.dumps(message).encode() + b"\n")
            outgoing.flush()

    def answer(requests: list[Any], is_batch: bool) -> None:
        replies = [_answer(each, open_calls) for each in requests]
        if answers := list(filter(None, replies)):
            send(answers if is_batch else answers[0])

    working: dict[threading.Thread, list[threading.Event]] = {}
    for line in filter(bytes.strip, incoming):
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            send(_error(None, -32700, "not valid JSON"))
            continue
        is_batch = bool(message) and isinstance(message, list)  # the protocol of 2025-03-26 has those
        requests = message if is_batch else [message]
        calls = {repr(each["id"]): threading.Event() for each in requests if _is_call(each)}
        if not calls:
            answer(requests, is_batch)
            continue
        open_calls |= calls
        thread = threading.Thread(target=answer, args=[requests, is_batch], daemon=True)
        working = {each: events for each, events in working.items() if each.is_alive()}
        working[thread] = list(calls.values())
        thread.start()
    for thread, events in working.items():
        # A client that pipes its requests in has hung up before the answers are due.
        thread.join(_CANCEL_SECONDS if any(event.is_set() for event in events) else 2)


def _is_call(message: Any) -> bool:
    return value_at(message, ["method"]) == "tools/call" and "id" in message


def _answer(request: Any, open_calls: dict[str, threading.Event]) -> dict[str, Any] | None:
    if not isinstance(request, dict):
        return _error(None, -32600, "expected a request object")
    if request.get("method") == "notifications/cancelled":
        open_calls.get(repr(value_at(request, ["params", "requestId"])), threading.Event()).set()
    if "id" not in request or "method" not in request:
        return None
    id = request["id"]
    withdrawn = open_calls.get(repr(id)) or threading.Event()
    try:
        result = _result(request["method"], request.get("params") or {}, withdrawn)
        asked = value_at(request, ["params", "_meta", "io.modelcontextprotocol/protocolVersion"])
        if asked or request["method"] == "server/discover":
            result |= {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}}
        return None if withdrawn.is_set() else {"jsonrpc": "2.0", "id": id, "result": result}
    except _Fault as fault:
        return _error(id, *fault.args)
    except Exception as error:  # a request must never go unanswered
        logging.getLogger(__name__).exception("%s failed", request["method"])
        return _error(id, -32603, f"{type(error).__name__}: {error}")
    finally:
        open_calls.pop(repr(id), None)


def _error(id: object, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}


def _result(method: str, params: dict[str, Any], withdrawn: threading.Event) -> dict[str, Any]:
    if method == "initialize":
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": _SERVER,
        }
    if method == "server/discover":
        versions = [*PROTOCOL_VERSIONS, _STATELESS]
        return {"supportedVersions": versions, "capabilities": {"tools": {}}, **_NOT_CACHED}
    if method == "ping":
        return {}
    if method == "tools/list":
        return {"tools": mcp_tools.listing(), **_NOT_CACHED}
    if method != "tools/call":
        raise _Fault(-32601, f"unknown method {method}")
    if params.get("name") not in mcp_tools.TOOLS:
        raise _Fault(-32602, f"unknown tool {params.get('name')}")
    result = _call(params["name"], params.get("arguments") or {}, withdrawn)
    # Text alone: Hermes would forward `structuredContent` as well, doubling the tokens.
    text = json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace").decode()
    return {"content": [{"type": "text", "text": text}], "isError": False}


def _call(name: str, arguments: Any, withdrawn: threading.Event) -> Any:
    """A call past the limit is refused, since one that waited could outlast the client's patience."""
    if name in ("run_status", "run_cancel") or value_at(arguments, ["action"]) in ("show", "cancel"):
        return mcp_tools.call(name, arguments, withdrawn)
    if not _SLOTS.acquire(blocking=False):
        return _TOO_MANY
    try:
        return mcp_tools.call(name, arguments, withdrawn)
    finally:
        _SLOTS.release()

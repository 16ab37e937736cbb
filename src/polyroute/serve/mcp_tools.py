"""The MCP tools: their arguments, and the calls into the API."""

import os
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from polyroute import api
from polyroute.errors import PolyrouteError
from polyroute.evidence.fetching.addresses import is_url
from polyroute.formats.schema import Names, Positive, from_data, required_type
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.task import FIELD_HELP, Task

_AGENT = Caller(is_agent=True, through_mcp=True)
_WAIT_SECONDS = 45  # under OpenCode's tool timeout of 60 s, the shortest of the runtimes'
_LONGEST_WAIT = 280  # under the 300 s of Hermes and Codex
_Wait = Annotated[float, Meta(ge=0)]
_HELP = {
    **FIELD_HELP,
    "objective": "The question, complete in itself.",
    "sources": "Files, folders or URLs.",
    "sources_only": "Use only the sources, not the web.",
    "style": "Language, length or outline.",
    "wait_seconds": f"How long to wait for the result; {_WAIT_SECONDS} by default, {_LONGEST_WAIT} at most.",
    "path": "A Markdown file, or a .jsonl file of claims.",
    "text": "Markdown, instead of a file.",
    "no_model": "Check by code alone.",
}


class _Delegate(Task, frozen=True):
    wait_seconds: _Wait = _WAIT_SECONDS


class _Polybrain(Struct):
    objective: str
    sources: tuple[str, ...] = ()
    sources_only: bool = False
    style: str = ""
    max_tokens: Positive | None = None
    wait_seconds: _Wait = _WAIT_SECONDS


class _Verify(Struct):
    path: str = ""
    text: str = ""
    sources: tuple[str, ...] = ()
    no_model: bool = False
    wait_seconds: _Wait = _WAIT_SECONDS


class _Run(Struct):
    run_id: str


class _Status(_Run):
    wait_seconds: _Wait = _WAIT_SECONDS


class Tool(Struct, frozen=True):
    description: str
    arguments: type[Struct]
    work: Callable[[Any], dict[str, Any]]
    read_only: bool = False


def _awaited(run_id: str, seconds: float) -> dict[str, Any]:
    """The result, without the parts that would only cost the calling model tokens."""
    result = api.status(run_id, wait_seconds=min(seconds, _LONGEST_WAIT))
    if result["status"] == "running":
        return {**result, "next": "Call run_status with this run_id."}
    if result.get("children"):
        result["decision"]["children"] = []  # each child has its own
    claims = [
        {key: claim[key] for key in ("id", "text", "url", "status", "reason")}
        for claim in result.get("claims", ())
    ]
    return {**result, "claims": claims} if claims else result


def _delegate(given: _Delegate) -> dict[str, Any]:
    task = Task(**{name: getattr(given, name) for name in Task.__struct_fields__})
    return _awaited(api.run(task, detach=True, _caller=_AGENT)["run_id"], given.wait_seconds)


def _polybrain(given: _Polybrain) -> dict[str, Any]:
    _check_may_read([source for source in given.sources if not is_url(source)])
    options = {name: getattr(given, name) for name in ("sources", "sources_only", "style", "max_tokens")}
    started = api.brain(given.objective, **options, detach=True, _caller=_AGENT)
    return _awaited(started["run_id"], given.wait_seconds)


def _verify(given: _Verify) -> dict[str, Any]:
    if bool(given.path) == bool(given.text):
        raise PolyrouteError("give either path or text", hint="`path` names a file; `text` is Markdown.")
    _check_may_read([*filter(None, [given.path]), *given.sources])
    started = api.verify(
        os.path.expanduser(given.path or "text"),
        claims=given.path.endswith(".jsonl"),
        use_model=not given.no_model,
        detach=True,
        _caller=_AGENT,
        _text=given.text or None,
        _local_sources=given.sources,
    )
    return _awaited(started["run_id"], given.wait_seconds)


def _check_may_read(paths: list[str]) -> None:
    """A caller that may not read files must not get at them through us."""
    if paths and not _AGENT.within_environment().may_read_files(Machine.load().config.settings.delegation):
        raise PolyrouteError(
            f"{paths[0]}: this caller may not read files", hint="Give URLs, or widen mcp_max_profile."
        )


TOOLS = {
    "route": Tool(
        "Decide whether and how to delegate a task. Starts nothing.", Task, api.route, read_only=True
    ),
    "delegate": Tool("Run a task in a child with the right model and tools.", _Delegate, _delegate),
    "polybrain": Tool("Research a question into a brief with checked citations.", _Polybrain, _polybrain),
    "verify": Tool(
        "Check a document's citations against the cited pages. Cited local files must be in `sources`.",
        _Verify,
        _verify,
    ),
    "run_status": Tool(
        "Wait for a run, and get its result or progress.",
        _Status,
        lambda given: _awaited(given.run_id, given.wait_seconds),
        read_only=True,
    ),
    "run_cancel": Tool("Stop a run and its children.", _Run, lambda given: api.cancel(given.run_id)),
}


def listing() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": _schema(tool.arguments, described=True),
            "annotations": {"readOnlyHint": tool.read_only},
        }
        for name, tool in TOOLS.items()
    ]


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """An expected failure is an ordinary result: three `isError`s in a row lock a server out of Hermes."""
    try:
        return TOOLS[name].work(from_data(arguments, TOOLS[name].arguments, name))
    except PolyrouteError as error:
        return {"status": "failed", "error": error.message, "hint": error.hint}


def _schema(kind: Any, *, described: bool = False) -> dict[str, Any]:
    """Flat schemas, without `$ref` or `anyOf`, which several providers reject."""
    kind = required_type(kind)
    if kind == Names or get_origin(kind) is tuple:
        return {"type": "array", "items": _schema(str if kind == Names else get_args(kind)[0])}
    if not (isinstance(kind, type) and issubclass(kind, Struct)):
        schema = msgspec.json.schema(kind)
        return {"type": "string", **schema} if "enum" in schema else {"type": schema["type"]}
    fields = msgspec.structs.fields(kind)
    if not described:  # a nested task takes every field; the common ones are enough to show
        shown = ("description", "context", "paths", "model_role", "profile", "model", "provider")
        return {"type": "object", "properties": {f.name: _schema(f.type) for f in fields if f.name in shown}}
    properties = {
        f.name: _schema(f.type) | ({"description": _HELP[f.name]} if f.name in _HELP else {}) for f in fields
    }
    return {"type": "object", "properties": properties, "required": [f.name for f in fields if f.required]}

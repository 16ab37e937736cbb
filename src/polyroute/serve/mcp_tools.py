"""The MCP tools: their arguments, and the request that each makes of them."""

import os
import threading
import time
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from polyroute import dispatch
from polyroute.errors import PolyrouteError
from polyroute.evidence.fetching.addresses import is_url
from polyroute.formats.schema import Cost, Positive, as_json, from_data
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.task import FIELDS, Task
from polyroute.runs.requests import Request
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.serve import for_agents
from polyroute.serve.schemas import flat_schema

_AGENT = Caller(is_agent=True, through_mcp=True)
_WAIT_SECONDS = 45  # under the 60 s that OpenCode, and by its docs Codex, allow a tool
_LONGEST_WAIT = 280  # under Hermes's 300 s
_Wait = Annotated[float, Meta(ge=0)]
_HELP = {
    **{name: about.help for name, about in FIELDS.items()},
    "plan": "Have a fast model fill in the type, size and parts.",
    "objective": "The question, complete in itself.",
    "sources": "Files, folders or URLs.",
    "sources_only": "Use only the sources, not the web.",
    "web": "Use the web beside local sources; only if the user said so.",
    "style": "Language, length or outline.",
    "depth": "Rounds of research: one, up to two (the default), or up to four.",
    "strict": "Only facts and figures derived from them, with no analysis.",
    "from_run": "The run_id of a brief to follow up; only what it lacks is researched.",
    "wait_seconds": f"How long to wait for the result; {_WAIT_SECONDS} by default, {_LONGEST_WAIT} at most.",
    "detail": "brief: only the answers, gaps and warnings.",
    "path": "A Markdown, text, HTML, Word or PDF file; a URL; or a .jsonl file of claims.",
    "against": "Files or URLs against which figures that cite nothing are checked.",
    "report": "Also write the marked-up document, as HTML.",
    "text": "Markdown, instead of a file.",
    "no_model": "Check by code alone.",
}


class _Awaited(Struct, kw_only=True):
    wait_seconds: _Wait = _WAIT_SECONDS
    detail: for_agents.Detail = "full"


class _Route(Task, frozen=True):
    plan: bool = False

    @property
    def task(self) -> Task:
        return Task(**{name: getattr(self, name) for name in Task.__struct_fields__})


class _Delegate(_Route, frozen=True):
    wait_seconds: _Wait = _WAIT_SECONDS
    detail: for_agents.Detail = "full"


class _Polybrain(_Awaited):
    mistaken: ClassVar[dict[str, str]] = dict.fromkeys(["from", "run_id"], "from_run")
    objective: str
    sources: tuple[str, ...] = ()
    sources_only: bool = False
    web: bool = False
    style: str = ""
    depth: Literal["quick", "standard", "deep"] | None = None
    strict: bool = False
    from_run: str | None = None
    max_tokens: Positive | None = None
    max_cost: Cost | None = None


class _Verify(_Awaited):
    path: str = ""
    text: str = ""
    sources: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    no_model: bool = False
    report: bool = False


class _Status(_Awaited):
    run_id: str


class _Cancel(Struct):
    run_id: str
    detail: for_agents.Detail = "full"


class Tool(Struct, frozen=True):
    description: str
    arguments: type[Struct]
    work: Callable[[Any, threading.Event], Any]
    """Takes the arguments, and an event that is set if the client withdraws the call. Gives JSON."""
    read_only: bool = False


def _awaited(run: Run, given: _Awaited | _Delegate, withdrawn: threading.Event) -> Any:
    deadline = time.monotonic() + min(given.wait_seconds, _LONGEST_WAIT)
    while run.wait(0).status == "running" and time.monotonic() < deadline and not withdrawn.wait(0.1):
        continue
    shown = for_agents.shown(dispatch.status(run), given.detail)
    return shown | ({"warnings": [*shown.get("warnings", ()), run.remark]} if run.remark else {})


def _starting(request_for: Callable[[Any, Watcher], Request]) -> Callable[[Any, threading.Event], Any]:
    """A client that withdraws the call never learns the run's id, so the run is cancelled for it."""

    def work(given: Any, withdrawn: threading.Event) -> Any:
        watcher = Watcher(gave_up=withdrawn.is_set)
        started = dispatch.start(request_for(given, watcher), detach=True, watcher=watcher).summary
        assert started
        run = dispatch.find(started.run_id)
        result = _awaited(run, given, withdrawn)
        if withdrawn.is_set():
            dispatch.cancel(run)
        return result

    return work


def _route(given: _Route, withdrawn: threading.Event) -> Any:
    from polyroute.delegate.request import RunOptions, route

    return as_json(route(given.task, _AGENT, RunOptions(plan=given.plan), Watcher(gave_up=withdrawn.is_set)))


def _delegate(given: _Delegate, watcher: Watcher) -> Request:
    from polyroute.delegate.request import RunOptions, for_task

    return for_task(given.task, _AGENT, RunOptions(plan=given.plan), watcher)


def _polybrain(given: _Polybrain, _: Watcher) -> Request:
    from polyroute.brain.request import for_objective

    _check_may_read((*given.sources, given.from_run or ""))  # that run's sources may be files
    options = {
        name: getattr(given, name) for name in {*given.__struct_fields__} - {*_Awaited.__struct_fields__}
    }
    return for_objective(caller=_AGENT, **options)


def _verify(given: _Verify, _: Watcher) -> Request:
    from polyroute.verify.request import for_document

    if bool(given.path) == bool(given.text):
        raise PolyrouteError("give either path or text", hint="`path` names a file; `text` is Markdown.")
    _check_may_read((given.path, *given.sources, *given.against))
    return for_document(
        os.path.expanduser(given.path or "text"),
        _AGENT,
        claims=given.path.endswith(".jsonl"),
        use_model=not given.no_model,
        text=given.text or None,
        local_sources=given.sources,
        against=given.against,
        report=given.report,
    )


def _check_may_read(references: tuple[str, ...]) -> None:
    """A caller that may not read files must not get at them through us."""
    paths = [each for each in references if each and not is_url(each)]
    if paths and not _AGENT.within_environment().may_read_files(Machine.load().config.settings.delegation):
        raise PolyrouteError(
            f"{paths[0]}: this caller may not read files", hint="Give URLs, or widen mcp_max_profile."
        )


TOOLS = {
    "route": Tool(
        "Decide whether and how to delegate a task, and list the user's agents and checks. Starts nothing.",
        _Route,
        _route,
        read_only=True,
    ),
    "delegate": Tool(
        "Run a task in a child with the right model and tools.", _Delegate, _starting(_delegate)
    ),
    "polybrain": Tool(
        "Research a question into a brief with checked citations.", _Polybrain, _starting(_polybrain)
    ),
    "verify": Tool(
        "Check a document's citations against the cited pages. Cited local files must be in `sources`.",
        _Verify,
        _starting(_verify),
    ),
    "run_status": Tool(
        "Wait for a run, and get its result or progress.",
        _Status,
        lambda given, withdrawn: _awaited(dispatch.find(given.run_id), given, withdrawn),
        read_only=True,
    ),
    "run_cancel": Tool(
        "Stop a run and its children.",
        _Cancel,
        lambda given, _: for_agents.shown(
            dispatch.cancel(dispatch.find(given.run_id)), given.detail, whole=True
        ),
    ),
}


def listing() -> list[Any]:
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": flat_schema(tool.arguments, _HELP),
            "annotations": {"readOnlyHint": tool.read_only},
        }
        for name, tool in TOOLS.items()
    ]


def call(name: str, arguments: Any, withdrawn: threading.Event) -> Any:
    """An expected failure is an ordinary result: three `isError`s in a row lock a server out of Hermes."""
    try:
        return TOOLS[name].work(from_data(arguments, TOOLS[name].arguments, name), withdrawn)
    except PolyrouteError as error:
        return {"status": "failed", "error": error.message, "hint": error.hint}

"""The MCP tools: their arguments, and the request that each makes of them."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, ClassVar, Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from polyroute import dispatch
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import Cost, Positive, as_json, from_data
from polyroute.formats.yaml_file import value_at
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import limits_of
from polyroute.routing.task import FIELDS, Task, offered_to
from polyroute.runs.requests import Request
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.runtimes import jobs
from polyroute.runtimes.hermes import home
from polyroute.serve import for_agents, runs_tool
from polyroute.serve.advice import with_tool_calls
from polyroute.serve.folders import WorkingFolder
from polyroute.serve.runs_tool import LONGEST_WAIT, WAIT_SECONDS, RunsCall, Wait
from polyroute.serve.schemas import as_meant, flat_schema
from polyroute.sources.fetching.addresses import is_url

_AGENT = Caller(is_agent=True, through_mcp=True)
_FOLDER = WorkingFolder()
_HELP = {
    **{name: about.help for name, about in FIELDS.items()},
    **runs_tool.HELP,
    "text": "Markdown to verify, or a reply.",
    "objective": "The question, complete in itself.",
    "sources": "Files, folders or URLs.",
    "web": "The web beside local sources; only if the user said so.",
    "style": "Language, length or outline.",
    "strict": "No analysis.",
    "from_run": "The run_id of a brief to follow up.",
    "revise": "How to change from_run's brief, with no research.",
    "read_all": "Read every source whole.",
    "detail": "brief: only answers, gaps and warnings.",
    "path": "A file or URL.",
    "against": "Files or URLs for figures that cite nothing.",
    "report": "Also write it marked up, as HTML.",
    "no_model": "By code alone.",
}


class _Awaited(Struct, kw_only=True):
    wait_seconds: Wait | None = None
    detail: for_agents.Detail = "full"
    cwd: str = ""


class _Route(Task, frozen=True):
    plan: bool = False
    cwd: str = ""

    @property
    def task(self) -> Task:
        return Task(**{name: getattr(self, name) for name in Task.__struct_fields__})


class _Delegate(_Route, frozen=True):
    wait_seconds: Wait | None = None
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
    read_all: bool = False
    revise: str | None = None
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
    cwd: str = ""


class Tool(Struct, frozen=True):
    description: str
    arguments: type[Struct]
    work: Callable[[Any, threading.Event], Any]
    """Takes the arguments, and an event that is set if the client withdraws the call. Gives JSON."""
    offered: str
    """The arguments that agents use. The others are taken too."""
    read_only: bool = False
    beside_plugin: bool = True
    """False where Hermes's plugin has a tool for the same."""


def _default_wait() -> float:
    """Each poll sends the whole conversation again, so wait for about as long as the client does."""
    limit = home.mcp_timeout()
    return WAIT_SECONDS if limit is None else max(limit - 20, limit / 2)


def _awaited(run: Run, given: _Awaited | _Delegate, withdrawn: threading.Event) -> Any:
    seconds = _default_wait() if given.wait_seconds is None else given.wait_seconds
    deadline = time.monotonic() + min(seconds, LONGEST_WAIT)
    while run.wait(0).status == "running" and time.monotonic() < deadline and not withdrawn.wait(0.1):
        continue
    return for_agents.with_remark(for_agents.shown(dispatch.status(run), given.detail), run)


def _starting(request_for: Callable[[Any, Watcher], Request]) -> Callable[[Any, threading.Event], Any]:
    """A client that withdraws the call never learns the run's id, so the run is cancelled for it."""

    def work(given: Any, withdrawn: threading.Event) -> Any:
        watcher = Watcher(gave_up=withdrawn.is_set)
        with _FOLDER.entered(given.cwd):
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

    watcher = Watcher(gave_up=withdrawn.is_set)
    with _FOLDER.entered(given.cwd):
        return as_json(route(given.task, _AGENT, RunOptions(plan=given.plan), watcher))


def _found(given: _Status | _Cancel) -> Run:
    with _FOLDER.entered(given.cwd):
        return dispatch.find(given.run_id)


def _runs(given: RunsCall, withdrawn: threading.Event) -> Any:
    """A reply or a resume that outlasts the wait goes on in this process, while the client stays."""
    with _FOLDER.entered(given.cwd):
        run = given.run()
    watcher, delegation = Watcher(gave_up=withdrawn.is_set), Machine.load().config.settings.delegation
    if not given.goes_on:
        cap = limits_of(delegation.profiles[delegation.mcp_max_profile], jobs.common_inventory().toolsets)
        return runs_tool.act(given, run, replace(_AGENT, ceilings=(cap,)), watcher)
    work = ThreadPoolExecutor(1).submit(runs_tool.act, given, run, _AGENT, watcher)
    deadline = time.monotonic() + min(given.wait_seconds, LONGEST_WAIT)
    while not wait([work], 0.1).done:
        if time.monotonic() > deadline and (view := dispatch.status(run)).status == "running":
            return for_agents.delegated(view)
    return work.result()


def _delegate(given: _Delegate, watcher: Watcher) -> Request:
    from polyroute.delegate.request import RunOptions, for_task

    return for_task(given.task, _AGENT, RunOptions(plan=given.plan), watcher)


def _polybrain(given: _Polybrain, _: Watcher) -> Request:
    from polyroute.brain.request import for_objective

    _check_may_read((*given.sources, given.from_run or ""))  # that run's sources may be files
    options = {name: value for name, value in asdict(given).items() if name not in _Awaited.__struct_fields__}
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
        "description paths",
        read_only=True,
    ),
    "delegate": Tool(
        "Run a task in a child with the right model and tools.",
        _Delegate,
        _starting(_delegate),
        " ".join([*offered_to("client"), "detail"]),
        beside_plugin=False,
    ),
    "polybrain": Tool(
        "Research a question into a brief with checked citations.",
        _Polybrain,
        _starting(_polybrain),
        "objective sources sources_only web style depth strict from_run revise read_all max_tokens max_cost "
        "wait_seconds detail",
    ),
    "verify": Tool(
        "Check the citations in `path` or `text`. Cited local files must be in `sources`.",
        _Verify,
        _starting(_verify),
        "path text sources against no_model report wait_seconds detail",
    ),
    "run_status": Tool(
        "Wait for a run, and get its result or progress.",
        _Status,
        lambda given, withdrawn: _awaited(_found(given), given, withdrawn),
        "run_id wait_seconds detail",
        read_only=True,
    ),
    "run_cancel": Tool(
        "Stop a run and its children.",
        _Cancel,
        lambda given, _: for_agents.shown(dispatch.cancel(_found(given)), given.detail, whole=True),
        "run_id",
        beside_plugin=False,
    ),
    "polyroute_runs": Tool(
        runs_tool.DESCRIPTION, RunsCall, _runs, " ".join(runs_tool.OFFERED), beside_plugin=False
    ),
}


def listing() -> list[Any]:
    """Hermes sends it with each request of each session, and passes on arguments that it does not name."""
    is_hermes, has_plugin = home.mcp_timeout() is not None, home.is_beside_plugin()
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": flat_schema(tool.arguments, _HELP, tool.offered.split(), whole=not is_hermes),
            "annotations": {"readOnlyHint": tool.read_only},
        }
        for name, tool in TOOLS.items()
        if tool.beside_plugin or not has_plugin
    ]


def call(name: str, arguments: Any, withdrawn: threading.Event) -> Any:
    """An expected failure is an ordinary result: three `isError`s in a row lock a server out of Hermes."""
    try:
        given = from_data(as_meant(arguments), TOOLS[name].arguments, name)
        result = TOOLS[name].work(given, withdrawn)
        if name.startswith("run_") and not _AGENT.may_read_files(Machine.load().config.settings.delegation):
            result = for_agents.without_files(result)
    except PolyrouteError as error:
        result = {"status": "failed", "error": error.message, "hint": error.hint}
    return with_tool_calls(result, value_at(arguments, ["run_id"]) or "")

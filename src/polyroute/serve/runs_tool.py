"""`polyroute_runs`: how an agent looks after a run, through the Hermes plugin or through MCP."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from polyroute import dispatch
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import Positive, as_json
from polyroute.formats.text import one_line
from polyroute.machine import Machine
from polyroute.routing.caller import Caller
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.serve import for_agents

DESCRIPTION = (
    "Look after a polyroute run. apply merges a worktree's changes into the user's files and checks them "
    "again; undo takes changes back; reply has a child go on; show waits for the result."
)
OFFERED = ("action", "run_id", "child", "text", "wait_seconds")
HELP = {"child": "From 1. Without it, apply takes all that are ok.", "text": "For reply."}
WAIT_SECONDS = 45  # under the 60 s that OpenCode, and by its docs Codex, allow a tool
LONGEST_WAIT = 280  # under Hermes's 300 s
Wait = Annotated[float, Meta(ge=0)]
_MOST_CHARACTERS = 40_000


class RunsCall(Struct, frozen=True):
    action: Literal["show", "log", "diff", "apply", "undo", "reply", "resume", "cancel"]
    run_id: str
    child: Annotated[int, Meta(ge=0)] = 0
    """Models fill in 0 for none."""
    children: tuple[Positive, ...] = ()
    text: str = ""
    wait_seconds: Wait = WAIT_SECONDS
    cwd: str = ""

    @property
    def goes_on(self) -> bool:
        return self.action in ("reply", "resume")

    def checks(self, run: Run) -> tuple[str, ...]:
        """Those that it would run."""
        from polyroute.delegate import changes

        runs_them = (self.goes_on or self.action == "apply") and run.record().kind == "run"
        return changes.opened(run).request.task.checks if runs_them else ()

    def run(self) -> Run:
        return dispatch.find(self.run_id, only_here=self.goes_on or self.action in ("apply", "undo"))


def act(call: RunsCall, run: Run, caller: Caller, watcher: Watcher) -> dict[str, Any]:
    may_read = caller.within_environment().may_read_files(Machine.load().config.settings.delegation)
    if call.action in ("log", "diff") and not may_read:
        raise PolyrouteError(
            f"a run's {call.action} shows files, which this caller may not read", hint="Ask the user to look."
        )
    result = _act(call, run, caller, watcher)
    return for_agents.with_remark(result if may_read else for_agents.without_files(result), run)


def _act(call: RunsCall, run: Run, caller: Caller, watcher: Watcher) -> dict[str, Any]:
    from polyroute.delegate import applying, changes, undoing

    numbers = [*call.children, call.child] if call.child else list(call.children)
    child = next(iter(numbers), None)
    match call.action:
        case "show":
            return for_agents.delegated(dispatch.status(run, min(call.wait_seconds, LONGEST_WAIT)))
        case "cancel":
            return for_agents.delegated(dispatch.cancel(run))
        case "reply":
            return for_agents.delegated(dispatch.reply(run, call.text, child, watcher, caller))
        case "resume":
            return for_agents.delegated(dispatch.resume(run, watcher, caller=caller))
        case "log":
            return _log(run, child)
        case "diff":
            diff: dict[str, Any] = as_json(changes.diff(run, numbers))
            for each in diff["children"]:
                each["patch"] = _cut(each["patch"], _MOST_CHARACTERS // len(diff["children"]), "diff", run)
            return diff
        case "undo":
            return _filled(undoing.undo(run, caller))
    applied = applying.apply(run, numbers, watcher, caller)
    result = _filled(applied)
    if applied.checks:
        result["checks"] = list(map(for_agents.checked, applied.checks))
    if applied.files_changed:
        result["next"] = f"the user's files have the changes; to take them back: polyroute runs undo {run.id}"
    return result


def _filled(result: Struct) -> dict[str, Any]:
    return {key: value for key, value in as_json(result).items() if value}


def _log(run: Run, child: int | None) -> dict[str, Any]:
    """A line for each tool call."""
    from polyroute.runs import log

    calls = log.read(run, child).calls
    most = _MOST_CHARACTERS // (3 * len(calls) or 1)
    shown = []
    for call in calls:
        uses = (
            f"{use.name} {one_line(use.command or str(use.arguments))} -> {one_line(use.output)}"
            for use in call.tool_uses
        )
        texts = {"prompt": call.prompt, "tools": "\n".join(uses), "text": call.text}
        facts = {"label": call.label, "model": call.model, "status": call.status, "error": call.error}
        shown.append(facts | {key: _cut(text, most, "log", run) for key, text in texts.items()})
    return {"run_id": run.id, "calls": shown}


def _cut(text: str, most: int, command: str, run: Run) -> str:
    if len(text) <= most:
        return text
    advice = f"Give `child`, or run `polyroute runs {command} {run.id}`."
    return f"{text[:most]}\n[{len(text) - most:,} more characters. {advice}]"

"""`--plan`: the `fast` role fills in what a task leaves open. The same rules then decide."""

import os
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.folders import private_from, walk
from polyroute.formats.schema import from_data
from polyroute.routing import roles
from polyroute.routing.agents import Agent
from polyroute.routing.caller import Caller
from polyroute.routing.task import FLAGS, PARTS, RULE_A, SIZES, Task, offered_to
from polyroute.runs import replies
from polyroute.runs.answers import Call
from polyroute.runs.budget import Budget
from polyroute.runs.calls import Calls
from polyroute.runs.execution import Execution
from polyroute.runs.ledger import Entry
from polyroute.runs.requests import Request, Result
from polyroute.runs.session import Session
from polyroute.runs.store import Run
from polyroute.runs.watching import Watcher
from polyroute.runtimes.jobs import Job, Reply
from polyroute.settings import TaskType

_SMALL = ("single_tool_call", "pure_reasoning")
_FLAGS = [name for name in offered_to("plan") if name in FLAGS]
_SIZES = [name for name in offered_to("plan") if name in SIZES]
_LISTED_FILES, _SHOWN_CHARACTERS = 200, 4000
_INSTRUCTIONS = """\
You size up a task so that a program can route it. You do none of the work. Answer with one JSON object, and \
leave out each field that does not apply:
- "task_type": "code" (changes or runs code), "research" (needs the web) or "inspection" (anything else).
- "paths": the listed files or folders that it is about. "file_count", "estimated_tokens": how much must be \
read, if paths do not say.
- "irreversible_action": true if it orders what cannot be undone, such as deleting data, deploying, \
publishing, paying or sending. Talking about such a thing is not ordering it.
- "shared_state_write": true if it writes state that others rely on.
- "single_tool_call": true if one or two tool calls do it. "pure_reasoning": true if it needs no tools.
- "code_review": true for a review of code.
- "subtasks": if it is several pieces that need nothing from each other, such as one for each file or \
language: [{"description": "...", "paths": ["..."]}]. Each description is complete in itself, and says where \
its result goes.
- "domains": in the same form, if it spans broad areas that each need their own summary. Never give both."""


class PlanRequest(Request, frozen=True, kw_only=True, tag="plan"):
    task: Task
    preset: str | None

    @property
    def settings_preset(self) -> str | None:
        return self.preset


class Proposal(Result, frozen=True, kw_only=True):
    task: Task
    fields: dict[str, Any]
    calls: tuple[Entry, ...]


class _Planning:
    """An operation that is carried out on the spot, before there is a run."""

    REQUEST: type[Request] = PlanRequest
    RESULT: type[Result] = Proposal

    def prepare(self, request: PlanRequest, session: Session) -> Callable[[], Proposal]:
        task, cwd = request.task, Path(request.cwd)
        router = session.machine.router(cwd, request.caller)
        choice = roles.choose(Task(model_role=("fast",)), Agent(), router.roles, router.catalog("hermes"))
        warnings = () if router.roles.matrix == "inherit" else choice.warnings
        calls = Calls(session, 1, Budget(task.max_tokens, task.max_cost))
        may_list = request.caller.may_read_files(session.settings.delegation)
        job = Job(
            prompt=_prompt(task, cwd if may_list else None),
            instructions=_INSTRUCTIONS,
            model=choice.candidates[0],
            cwd=cwd,
        )
        session.runner("hermes").inventory()
        session.runner("hermes").check(job)
        calls.check_budget("hermes", choice.candidates, has_tools=False)
        call = Call(
            label="plan",
            role="planner",
            job=job,
            candidates=choice.candidates,
            timeout=session.settings.polybrain.settings.orchestrator_timeout_sec,
            depth=request.caller.depth + 1,
            complaint=_complaint,
        )

        def work() -> Proposal:
            answer = calls.make(call)
            if answer.error:
                hint = answer.hint or "Leave --plan out, or give the role `fast` another model."
                raise PolyrouteError(f"--plan got no usable plan: {answer.error}", hint=hint, exit_code=1)
            fields = proposed_fields(_object_in(answer.text), task, cwd)
            filled = from_data(fields, Task, "the plan")
            return Proposal(
                status="ok",
                task=replace(task, **{name: getattr(filled, name) for name in fields}),
                fields=fields,
                calls=tuple(session.ledger),
                warnings=(*warnings, *answer.warnings),
            )

        return work


def propose(task: Task, caller: Caller, preset: str | None, watcher: Watcher) -> Proposal:
    request = PlanRequest(cwd=os.getcwd(), caller=caller, task=task, preset=preset)
    with tempfile.TemporaryDirectory() as folder:
        proposal = Execution(_Planning(), Run(Path(folder)), watcher, {}).unrecorded(request)
    assert isinstance(proposal, Proposal)
    return proposal


def proposed_fields(said: dict[str, Any], task: Task, cwd: Path) -> dict[str, Any]:
    """Only what describes the work, and only where the task is silent: no model, tool, right or check."""
    fields = _described(said, cwd) | {name: True for name in _FLAGS if said.get(name) is True}
    fields |= {name: said[name] for name in _SIZES if type(said.get(name)) is int and said[name] > 0}
    moot: set[str] = set()
    if task.parts:
        moot = {*_SMALL, *_SIZES, "paths"}
    elif parts := _parts(said, cwd):
        fields |= parts
        moot = {*_SMALL}
    if fields.get("paths") or task.paths:  # then they are measured
        moot.update(_SIZES)
    unset = (name for name in fields if getattr(task, name) in (None, ()))
    return {name: fields[name] for name in unset if name not in moot}


def _parts(said: dict[str, Any], cwd: Path) -> dict[str, Any]:
    """Its subtasks, or else its domains, if there are several."""
    for name in PARTS:
        listed = said[name] if isinstance(said.get(name), list) else []
        parts = [part for each in listed if (part := _part(each, cwd))]
        if len(parts) > 1:
            return {name: parts}
    return {}


def _part(said: Any, cwd: Path) -> dict[str, Any] | None:
    said = said if isinstance(said, dict) else {"description": said}
    description = " ".join(replies.strings(said.get("description") or said.get("goal")))
    risky = {name: True for name in RULE_A if said.get(name) is True}
    return {"description": description, **_described(said, cwd), **risky} if description else None


def _described(said: dict[str, Any], cwd: Path) -> dict[str, Any]:
    """A path counts if it exists in the folder; the model may also name a file that is yet to be written."""
    fields: dict[str, Any] = {}
    if said.get("task_type") in get_args(TaskType):
        fields["task_type"] = said["task_type"]
    top = cwd.resolve()
    hidden = private_from(top)
    for name in replies.strings(said.get("paths")):
        if os.path.exists(cwd / name):
            path = (cwd / name).resolve()
            if path.is_relative_to(top) and not any(map(path.is_relative_to, hidden)):
                fields.setdefault("paths", []).append(name)
    return fields


def _complaint(reply: Reply) -> str | None:
    return None if isinstance(_object_in(reply.text), dict) else "it is not a JSON object"


def _object_in(text: str) -> Any:
    whole = replies.whole_json(text)
    return whole if whole is not None else replies.whole_json(text[text.find("{") : text.rfind("}") + 1])


def _prompt(task: Task, folder: Path | None) -> str:
    given = [part.description or " ".join(part.paths) for part in task.parts[:20]]
    sections = {
        "The task": task.description[:_SHOWN_CHARACTERS],
        "Its context": task.context[:_SHOWN_CHARACTERS],
        "Its paths": "\n".join(task.paths),
        "Its parts, which are already settled": "\n".join(given),
        "The folder's files, with their sizes in bytes": _listing(folder) if folder else "",
    }
    return "\n\n".join(f"{title}:\n{text}" for title, text in sections.items() if text)


def _listing(folder: Path) -> str:
    """The shallowest first, so that a large tree still shows its shape."""
    files = sorted(islice(walk(folder), 20 * _LISTED_FILES), key=lambda file: len(file.parts))
    lines = [f"{file.relative_to(folder).as_posix()} {file.stat().st_size}" for file in files[:_LISTED_FILES]]
    if len(files) > _LISTED_FILES:
        lines.append("(and more)")
    return "\n".join(lines)

"""Arguments as agents give them, and a run's JSON as they get it, where each character costs tokens."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any, Literal

from polyroute.delegate.checks import CheckResult
from polyroute.delegate.outcome import Outcome
from polyroute.formats import json_file
from polyroute.formats.schema import as_json
from polyroute.formats.text import one_line
from polyroute.runs.store import Run
from polyroute.runs.views import RunView

Detail = Literal["full", "brief"]

_FAULTLESS = ("supported", "unjudged", "uncited")
_OF_ANY_RUN = ("run_id", "status", "error", "hint", "gaps", "warnings", "progress")
_OF_A_CHILD = (
    "status",
    "model",
    "error",
    "hint",
    "gaps",
    "trimmed",
    "data",
    "files_changed",
    "diff",
    "review",
)
_LIMITS = ("max_tokens", "max_cost", "timeout_seconds")
_LISTS = {"protect", "toolsets", "model_role", "paths", "ask", "images", "sources", "against"}


def as_meant(arguments: Any) -> Any:
    """Models fill in 0 for no limit, and some send a list as JSON text."""
    if not isinstance(arguments, dict):
        return arguments
    meant = {key: value for key, value in arguments.items() if not (key in _LIMITS and value == 0)}
    meant = {"objective": ""} | meant if meant.get("revise") else meant  # the earlier brief has one
    for key in _LISTS & meant.keys():
        if isinstance(meant[key], str) and re.match(r'\s*\[\s*["\]]', meant[key]):
            meant[key] = json_file.parse(meant[key], key).data
    return meant


def shown(view: RunView, detail: Detail, *, whole: bool = False) -> Any:
    """Unless it is to be `whole`, even the full JSON leaves out quotes, and what stands in it twice."""
    document = view.as_json()
    if detail == "brief":
        document = _only(document, _OF_ANY_RUN) | _BRIEFLY[view.kind](document)
    elif not whole:
        if document.get("children"):
            document["decision"]["children"] = []  # each child has its own
        for claim in document.get("claims", ()):
            del claim["quotes"], claim["sentences"]
    return document | _next(view, "Call run_status with this run_id.")


def delegated(view: RunView) -> dict[str, Any]:
    """As Hermes's own `delegate_task` answers, with what code has seen of each child."""
    assert view.summary
    run_id, outcome = view.summary.run_id, view.result
    wait = f"to wait for its result: polyroute runs show {run_id}, with a wait_seconds of up to 280"
    if not isinstance(outcome, Outcome):
        return dict(shown(view, "brief")) | _next(view, wait)
    results = [_child(index, child) for index, child in enumerate(outcome.of_each_child)]
    warnings = [*outcome.warnings, *([view.failure.message] if view.failure else [])]
    told = tuple(gap for child in outcome.of_each_child for gap in child.gaps)
    gaps = [gap for gap in outcome.gaps if not gap.endswith(told)]
    result = {"status": view.status, "results": results, "warnings": warnings, "run_id": run_id}
    return result | ({"gaps": gaps} if gaps else {}) | _next(view, wait)


def _child(index: int, child: Outcome) -> dict[str, Any]:
    check: dict[str, Any] = {"check": checked(child.check)} if child.check else {}
    if child.check_before:
        check["check_before"] = _last_lines(child.check_before.output)
    named = {"path": child.path} if child.answers else {}
    return {
        "task_index": index,
        **named,
        "summary": child.text,
        **_only(as_json(child), _OF_A_CHILD),
        **check,
    }


def checked(check: CheckResult) -> dict[str, Any]:
    """Of a check that holds, the end of its output is enough."""
    fields = as_json(check)
    return dict(_only(fields, fields)) | ({"output": _last_lines(check.output)} if check.holds else {})


def with_remark(result: dict[str, Any], run: Run) -> dict[str, Any]:
    return result | ({"warnings": [*result.get("warnings", ()), run.remark]} if run.remark else {})


def _last_lines(output: str) -> str:
    return "\n".join(one_line(line) for line in output.splitlines()[-2:])


def _next(view: RunView, wait: str) -> dict[str, str]:
    if view.status == "running":
        return {"next": wait}
    steps = []
    if isinstance(view.result, Outcome) and view.summary:
        from polyroute.delegate.advice import next_steps  # not at the start of the MCP server

        steps = next_steps(view.result, view.summary, for_agent=True)
    said = "; ".join(filter(None, [*steps, view.way_back, None if view.kind == "verify" else view.way_on]))
    return {"next": said} if said else {}


def without_files(document: Any) -> Any:
    """For a caller that may not read files."""
    if isinstance(document, list):
        return list(map(without_files, document))
    if not isinstance(document, dict):
        return document
    kept = {key: value for key, value in document.items() if key not in ("diff", "output", "check_before")}
    return {key: value if key == "data" else without_files(value) for key, value in kept.items()}


def _only(document: Any, keys: Iterable[str]) -> Any:
    return {key: document[key] for key in keys if document.get(key) not in (None, "", [], {})}


def _answers(outcome: Any) -> Any:
    """The children's gaps and warnings are the run's too, and the folder that they share is said once."""
    if not (outcome.get("children") and outcome["decision"]["children"]):
        return _answer(outcome)
    children = [{"status": each["status"], **_answer(each)} for each in outcome["children"]]
    folder, *others = {os.path.dirname(each.get("path", "")) for each in children}
    if not folder or others:
        return {"children": children}
    return {
        "folder": folder,
        "children": [each | {"path": os.path.basename(each["path"])} for each in children],
    }


def _answer(outcome: Any) -> Any:
    answer = _only(
        outcome, ["path", "text" if outcome.get("data") is None else "data", "files_changed", "diff"]
    )
    return answer | ({"handed_back": True} if outcome.get("handed_back") else {})


def _faults(verification: Any) -> Any:
    keys = ("id", "text", "url", "status", "reason", "found", "suggestion", "locator", "line", "place")
    claims = [
        _only(claim, (*keys, "verdict")) for claim in verification.get("claims", ()) if _is_doubted(claim)
    ]
    return _only({**verification, "claims": claims}, ["counts", "claims", "report"])


def _is_doubted(claim: Any) -> bool:
    is_confirmed = all(each["outcome"] == "confirmed" for each in claim.get("figures", ()))
    return claim["status"] not in _FAULTLESS or claim.get("verdict") == "not_stated" or not is_confirmed


_BRIEFLY: dict[str, Callable[[Any], Any]] = {
    "run": _answers,
    "brain": lambda brief: _only(brief, ["text", "removed", "report"]),
    "verify": _faults,
}

"""A run's JSON as agents get it, where each character costs tokens."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal

from polyroute.delegate.checks import CheckResult
from polyroute.delegate.outcome import Outcome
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
    warnings = list(outcome.warnings)
    if view.failure:
        warnings.append(view.failure.message)
    result = {"status": view.status, "results": results, "warnings": warnings, "run_id": run_id}
    told = tuple(gap for child in outcome.of_each_child for gap in child.gaps)
    if gaps := [gap for gap in outcome.gaps if not gap.endswith(told)]:
        result["gaps"] = gaps
    return result | _next(view, wait)


def _child(index: int, child: Outcome) -> dict[str, Any]:
    result: dict[str, Any] = {"task_index": index}
    if child.answers:
        result["path"] = child.path
    result["summary"] = child.text
    result |= _only(as_json(child), _OF_A_CHILD)
    if child.check:
        result["check"] = checked(child.check)
    if child.check_before:
        result["check_before"] = _last_lines(child.check_before.output)
    return result


def checked(check: CheckResult) -> dict[str, Any]:
    """Of a check that holds, the end of its output is enough."""
    fields = as_json(check)
    result = _only(fields, fields)
    if check.holds:
        result["output"] = _last_lines(check.output)
    return result


def with_remark(result: dict[str, Any], run: Run) -> dict[str, Any]:
    if not run.remark:
        return result
    return result | {"warnings": [*result.get("warnings", ()), run.remark]}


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


def _only(document: Any, keys: Iterable[str]) -> dict[str, Any]:
    """Those of the keys that have a value."""
    return {key: document[key] for key in keys if document.get(key) not in (None, "", [], {})}


def _answers(outcome: Any) -> Any:
    """The children's gaps and warnings are the run's too, and the folder that they share is said once."""
    if not (outcome.get("children") and outcome["decision"]["children"]):
        return _answer(outcome)
    children = [{"status": each["status"], **_answer(each)} for each in outcome["children"]]
    folder, *others = {os.path.dirname(each.get("path", "")) for each in children}
    if not folder or others:
        return {"children": children}
    named = [each | {"path": os.path.basename(each["path"])} for each in children]
    return {"folder": folder, "children": named}


def _answer(outcome: Any) -> Any:
    content = "text" if outcome.get("data") is None else "data"
    answer = _only(outcome, ["path", content, "files_changed", "diff"])
    if outcome.get("handed_back"):
        answer["handed_back"] = True
    return answer


def _faults(verification: Any) -> Any:
    keys = ("id", "text", "url", "status", "reason", "found", "suggestion", "locator", "line", "place")
    doubted = filter(_is_doubted, verification.get("claims", ()))
    claims = [_only(claim, (*keys, "verdict")) for claim in doubted]
    return _only({**verification, "claims": claims}, ["counts", "claims", "report"])


def _is_doubted(claim: Any) -> bool:
    is_confirmed = all(each["outcome"] == "confirmed" for each in claim.get("figures", ()))
    return claim["status"] not in _FAULTLESS or claim.get("verdict") == "not_stated" or not is_confirmed


_BRIEFLY: dict[str, Callable[[Any], Any]] = {
    "run": _answers,
    "brain": lambda brief: _only(brief, ["text", "removed", "report"]),
    "verify": _faults,
}

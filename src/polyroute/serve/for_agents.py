"""A run's JSON as an agent gets it: every character costs the calling model tokens."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal

from polyroute.runs.views import RunView

Detail = Literal["full", "brief"]

_FAULTLESS = ("supported", "unjudged", "uncited")
_OF_ANY_RUN = ("run_id", "status", "error", "hint", "gaps", "warnings", "progress", "next")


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
    return document | ({"next": "Call run_status with this run_id."} if view.status == "running" else {})


def _only(document: Any, keys: Iterable[str]) -> Any:
    return {key: document[key] for key in keys if document.get(key) not in (None, "", [], {})}


def _answers(outcome: Any) -> Any:
    """The children's gaps and warnings are the run's too, and the folder that they share is said once."""
    apart = outcome.get("worktree") and outcome["files_changed"]
    further = (
        {"next": f"The user's files change only with `polyroute runs apply {outcome['run_id']}`."}
        if apart
        else {}
    )
    if not (outcome.get("children") and outcome["decision"]["children"]):
        return _answer(outcome) | further
    children = [{"status": each["status"], **_answer(each)} for each in outcome["children"]]
    folder, *others = {os.path.dirname(each.get("path", "")) for each in children}
    if not folder or others:
        return {"children": children} | further
    return {
        "folder": folder,
        "children": [each | {"path": os.path.basename(each["path"])} for each in children],
    } | further


def _answer(outcome: Any) -> Any:
    answer = _only(outcome, ["path", "text" if outcome.get("data") is None else "data", "files_changed"])
    return answer | ({"handed_back": True} if outcome.get("handed_back") else {})


def _faults(verification: Any) -> Any:
    keys = ("id", "text", "url", "status", "reason", "found", "suggestion", "locator", "line", "place")
    claims = [
        _only(claim, keys) for claim in verification.get("claims", ()) if claim["status"] not in _FAULTLESS
    ]
    return _only({**verification, "claims": claims}, ["counts", "claims", "report"])


_BRIEFLY: dict[str, Callable[[Any], Any]] = {
    "run": _answers,
    "brain": lambda brief: _only(brief, ["text", "report"]),
    "verify": _faults,
}

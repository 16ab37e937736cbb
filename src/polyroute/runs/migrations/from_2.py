"""What 0.2.0 stored: a child as its latest outcome, beside a ref that could move on without it."""

import os
import re
from pathlib import Path
from typing import Any

from polyroute.formats.files import write_atomic
from polyroute.runs.migrations import verdicts
from polyroute.runs.migrations.folder import OldFolder

_KEY_DIGITS = 20
_FLAGS = (
    *("single_tool_call", "pure_reasoning", "structured_output", "code_review", "clean_room"),
    *("write_allowed", "json_mode", "worktree", "cache"),
)
_UNKNOWN = {"mode": 0o100644, "digest": ""}
"""A file of which no copy was kept."""


def migrate(folder: OldFolder) -> None:
    request = folder.record["request"]
    folder.record.setdefault("started_in", request["cwd"])
    if folder.record["kind"] == "verify":
        files = dict.fromkeys(f"children/{entry['folder']}/exchange.jsonl" for entry in folder.ledger)
        exchanges = (each for name in files for each in folder.lines(name))
        verdicts.carry(folder, ((each.get("prompt", ""), each) for each in exchanges))
    if folder.record["kind"] != "run":
        return
    task = request["task"]
    parts = task["domains"] or task["subtasks"]
    for each in (task, *parts):
        each |= {name: None for name in _FLAGS if each.get(name) is False}  # it stood for "not said"
    batches = []
    for number in range(1, max(len(parts), 1) + 1):
        record = folder.read(f"outcomes/{number}.json")
        ledger = [entry for entry in folder.ledger if _child_of(entry) == number]
        _carry_unjudged(folder, ledger, record)
        if rounds := _rounds(folder, number, record, ledger):
            folder.write(f"rounds/{number}.jsonl", *rounds)
        if changed := folder.read(f"steps/changed-{number}.json"):
            batches.append({"kind": "work", "edits": _edits(request["cwd"], changed, [str(number)])})
    root = (folder.read("changes/origin.json") or {}).get("root", "")
    for applied in folder.lines("changes/applied.jsonl"):
        edits = _edits(root, applied["files"], [])
        batches.append({"kind": "apply", "edits": edits, "commits": applied["commits"]})
    if batches:
        folder.write("changes/history.jsonl", *batches)
    for pattern in ("outcomes/*", "steps/*", "changes/applied.jsonl"):
        folder.obsolete += folder.path.glob(pattern)


def _child_of(entry: Any) -> int:
    if numbered := re.match(r"(?:subtask|domain) (\d+)", entry["label"]):
        return int(numbered[1])
    return 0 if entry["role"] == "planner" else 1


def _edits(root: str, names: list[str], by: list[str]) -> list[dict[str, Any]]:
    paths = (Path(os.path.realpath(root), name).as_posix() for name in names)
    return [{"path": path, "before": _UNKNOWN, "after": _UNKNOWN, "by": by} for path in paths]


def _after_outcome(ledger: list[Any], record: Any) -> list[Any]:
    """The calls that the stored outcome does not tell of."""
    known = record["outcome"]["attempts"] if record else []
    last = max((place for place, entry in enumerate(ledger) if entry["attempt"] in known), default=-1)
    return ledger[last + 1 :]


def _carry_unjudged(folder: OldFolder, ledger: list[Any], record: Any) -> None:
    """The answers of a go that was broken off. Of a task, its repair and its escalation, the last stands."""
    outcome = record["outcome"] if record else {}
    broke_off = outcome.get("status") == "cancelled" or outcome.get("out_of_budget")
    unjudged = ledger if broke_off else _after_outcome(ledger, record)
    for entry in unjudged:
        label, answer = re.sub(" (repair|escalated)", "", entry["label"]), folder.step_of(entry, _KEY_DIGITS)
        if answer and answer["status"] == "ok" and not label.endswith(" reply"):
            leaves = [each["label"] for each in ledger if "." in each["label"] and label.endswith(" summary")]
            folder.carry(label, answer, leaves)


def _rounds(folder: OldFolder, number: int, record: Any, ledger: list[Any]) -> list[dict[str, Any]]:
    commit = _commit(folder, number)
    if commit and (patch := folder.path / f"changes/{number}.patch").exists():
        write_atomic(patch.with_name(f"{number}-{commit[:12]}.patch"), patch.read_bytes())
        folder.obsolete.append(patch)
    rounds = [_round(record, commit)] if record else []
    went_on = any(_may_have_written(folder, entry) for entry in _after_outcome(ledger, record))
    if commit and (not record or went_on or _was_killed_in_a_reply(folder, number)):
        files = record["outcome"].get("files_changed", []) if record else []
        work = {"commit": commit, "files_changed": files, "moved": True}
        rounds.append({"number": len(rounds), "kind": "task", "work": work})  # one that gave no answer
    return rounds


def _may_have_written(folder: OldFolder, entry: Any) -> bool:
    exchanges = folder.lines(f"children/{entry['folder']}/exchange.jsonl")
    reads = sum(bool(use.get("read")) for each in exchanges for use in each["tool_uses"])
    return bool(entry["attempt"]["tool_calls"] > reads)


def _was_killed_in_a_reply(folder: OldFolder, number: int) -> bool:
    """Its attempt is then missing from the ledger."""
    ended = {entry["folder"] for entry in folder.ledger}
    unended = (path.name for path in folder.path.glob("children/*-reply-*") if path.name not in ended)
    return any(_child_of({"label": name.replace("-", " "), "role": ""}) == number for name in unended)


def _commit(folder: OldFolder, number: int) -> str:
    """A child's own `git gc` may have packed the ref."""
    packed = re.search(rf"(?m)^(\w+) refs/children/{number}$", folder.text("changes/repository/packed-refs"))
    return folder.text(f"changes/repository/refs/children/{number}").strip() or (packed[1] if packed else "")


def _round(record: Any, commit: str) -> dict[str, Any]:
    outcome = record["outcome"]

    def taken(*names: str) -> dict[str, Any]:
        return {name: outcome[name] for name in names if name in outcome}

    answer = taken(
        "status", "text", "model", "error", "hint", "attempts", "denied", "missing_tools", "out_of_budget"
    )
    return {
        "number": 0,
        "kind": "task",
        "inputs": record.get("inputs", {}),
        "terms": taken("decision", "tools", "trimmed", "warnings", "check_before"),
        "answer": answer | {"folder": record.get("conversation", "")},
        "leaves": outcome["children"],
        "work": {"commit": commit, "moved": True, **taken("files_changed")},
        **taken("escalated", "cached", "data", "gaps", "check"),
    }

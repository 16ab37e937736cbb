"""What 0.1.0 stored: a ledger that names no folders, and answers under a hash of their whole prompt."""

import hashlib
import json
from itertools import groupby
from typing import Any

from polyroute.runs.migrations import first_briefs, verdicts
from polyroute.runs.migrations.folder import OldFolder, slug
from polyroute.sources.fetching.addresses import canonical, is_url

_KEY_DIGITS = 16
_FAULTS = {"number_mismatch", "quote_missing", "unsupported", "not_found"}


def migrate(folder: OldFolder) -> None:
    kind, request, result = folder.record["kind"], folder.record["request"], folder.record.get("result")
    _rename_pages(folder)
    if kind == "run" and result:
        _keep_children(folder, result)
    if kind == "brain" and not request.get("depth"):
        request |= {"depth": "quick", "strict": True}
        if result and not request["plan_only"] and not (folder.path / "findings.json").exists():
            folder.write("findings.json", first_briefs.findings(folder))
    if kind == "verify" and result and "counts" not in result:
        result["counts"] = _counts(result["claims"])
    folder.obsolete += folder.path.glob(f"steps/*-{'[0-9a-f]' * _KEY_DIGITS}.json")
    if old := [entry for entry in folder.ledger if "folder" not in entry]:
        for entry in old:
            entry["folder"] = _conversation(folder, entry["label"], entry["attempt"])
            _write_exchange(folder, entry["folder"])
        _carry_answers(folder, old)
        judged = [entry for entry in old if entry["role"] == "verifier"]
        said = [(_prompt(folder, each["folder"]), folder.step_of(each, _KEY_DIGITS) or {}) for each in judged]
        verdicts.carry(folder, said)
        folder.write("calls.jsonl", *folder.ledger)  # last, since it is the sign that this is still to do


def _rename_pages(folder: OldFolder) -> None:
    """A copy was named after its URL as that was written."""
    for path in sorted(folder.path.glob("pages/*.json")):
        if (page := folder.read(path)) and is_url(page["url"]):
            name = hashlib.sha256(canonical(page["url"]).encode("utf-8", "replace")).hexdigest()[:24]
            if name != path.stem:
                folder.obsolete.append(path)
                if not path.with_stem(name).exists():
                    folder.write(f"pages/{name}.json", page)


def _keep_children(folder: OldFolder, result: Any) -> None:
    """A child was kept only in the run's result."""
    outcomes = result["children"] if result["decision"]["children"] else [result]
    for number, outcome in enumerate(outcomes, start=1):
        if outcome["attempts"] and not (folder.path / f"outcomes/{number}.json").exists():
            conversation = _conversation(folder, "", outcome["attempts"][-1])
            folder.write(f"outcomes/{number}.json", {"outcome": outcome, "conversation": conversation})


def _conversation(folder: OldFolder, label: str, attempt: Any) -> str:
    """The folder of the attempt, by its session."""
    if attempt["session_id"]:
        for output in sorted(folder.path.glob(f"children/{slug(label)}*/stdout")):
            if json.dumps(attempt["session_id"]) in folder.text(output):
                return output.parent.name
    return ""


def _prompt(folder: OldFolder, conversation: str) -> str:
    """Our worker was given JSON, and the other runtimes the prompt itself."""
    name = f"children/{conversation}/stdin"
    given = folder.read(name)
    return str(given["prompt"]) if isinstance(given, dict) and "prompt" in given else folder.text(name)


def _write_exchange(folder: OldFolder, conversation: str) -> None:
    if not conversation:
        return
    said = [each for each in folder.lines(f"children/{conversation}/stdout") if isinstance(each, dict)]
    uses = [each for each in said if each.get("type") == "tool"]
    exchange = {
        "prompt": _prompt(folder, conversation),
        "tool_uses": [{"name": each["name"], "command": each.get("command", "")} for each in uses],
        "text": "".join(each.get("text", "") for each in said if each.get("type") == "result"),
    }
    folder.write(f"children/{conversation}/exchange.jsonl", exchange)


def _carry_answers(folder: OldFolder, old: list[Any]) -> None:
    """Each label's last answer, unless it or a call that it builds on has been answered since."""
    last = {entry["label"]: entry for entry in old if entry["role"] != "verifier"}
    for label, entry in last.items():
        until = _builds_on(folder, label)
        later = folder.ledger[folder.ledger.index(entry) + 1 :]
        if any(each["label"] in (label, *until) and each["attempt"]["status"] == "ok" for each in later):
            continue
        if answer := folder.step_of(entry, _KEY_DIGITS):
            answer |= {"model": entry["attempt"]["model"], "folder": entry["folder"]}
            folder.carry(label, answer, until)


def _builds_on(folder: OldFolder, label: str) -> list[str]:
    if label.endswith(" summary"):
        leaves = label.removesuffix(" summary") + "."
        return [entry["label"] for entry in folder.ledger if entry["label"].startswith(leaves)]
    needs = {task["id"]: task.get("depends_on", []) for task in first_briefs.planned_tasks(folder)}
    return [*needs] if label == "synthesis" else needs.get(label, [])


def _counts(claims: list[Any]) -> dict[str, int]:
    """Of sentences. The claims `s3.1` and `s3.2` are one, with two sources."""
    counts = dict.fromkeys(["checked", "faults", "could_not_check", "uncited"], 0)
    for _, sentence in groupby(claims, lambda claim: (claim["id"].partition(".")[0], claim["text"])):
        statuses = {claim["status"] for claim in sentence}
        counts["faults"] += bool(statuses & _FAULTS)
        if statuses & _FAULTS or not statuses & {"unreachable", "uncited"}:
            counts["checked"] += 1
        else:
            counts["could_not_check" if "unreachable" in statuses else "uncited"] += 1
    return counts

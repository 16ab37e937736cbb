"""Answers that are reused across runs, where the task asks for that."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs

from polyroute.delegate import inputs
from polyroute.formats.files import write_atomic
from polyroute.machine import Machine
from polyroute.runs.answers import Answer, Call

_RULE_FILES = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", "HERMES.md", ".hermes.md", ".cursorrules")


class Cached(msgspec.Struct, frozen=True, kw_only=True):
    format_version: Literal[1] = 1
    text: str
    model: str | None
    escalated: bool


def key(calls: Sequence[Call], paths: Sequence[str], machine: Machine) -> str:
    """Of all that reaches the models of those calls, what the runtime adds to the prompt included."""
    job, hermes_home = calls[0].job, machine.hermes_home
    added = [hermes_home / "SOUL.md", *([hermes_home / "memories"] if job.limits.memory != "none" else [])]
    added += [machine.config_file(runtime) for runtime in dict.fromkeys(call.runtime for call in calls)]
    if job.context_files:
        added += [
            folder / name
            for folder in (job.cwd, *job.cwd.parents)
            for name in (*_RULE_FILES, ".cursor/rules")
        ]
    added = [file for path in added for file in (path.glob("*.md*") if path.is_dir() else [path])]
    asked = [
        (call.runtime, call.candidates, call.job.prompt, call.job.instructions, call.job.limits)
        for call in calls
    ]
    files = inputs.digests(job.cwd, [*paths, *(str(path) for path in added if path.suffix != ".lock")])
    whole = msgspec.to_builtins([asked, str(job.cwd), job.context_files, files])
    return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()


def load(name: str) -> Cached | None:
    try:
        return msgspec.convert(json.loads(_file(name).read_bytes()), Cached)
    except (OSError, ValueError, msgspec.ValidationError):
        return None


def rests_on(answer: Answer, cwd: Path, paths: Sequence[str]) -> bool:
    """Whether the child changed nothing, and read nothing but `paths`."""
    given = [(cwd / Path(path).expanduser()).resolve() for path in paths]
    every_call_known = sum(attempt.tool_calls for attempt in answer.attempts) == len(answer.tool_uses)
    return every_call_known and all(
        use.read
        and not use.wrote
        and all(any(map(Path(each).resolve().is_relative_to, given)) for each in use.read)
        for use in answer.tool_uses
    )


def save(name: str, entry: Cached) -> str | None:
    """Gives a warning if it could not."""
    try:
        _file(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomic(_file(name), json.dumps(msgspec.to_builtins(entry)).encode(), mode=0o600, durable=False)
    except OSError as error:
        return f"answers were not cached: {_file(name).parent}: {error.strerror}"
    return None


def _file(name: str) -> Path:
    return platformdirs.user_cache_path("polyroute", appauthor=False) / "answers" / f"{name}.json"

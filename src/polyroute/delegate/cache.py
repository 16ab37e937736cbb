"""Answers that are reused across runs, where the task asks for that."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs
from msgspec.structs import replace

from polyroute.delegate import inputs, judging
from polyroute.delegate.children import Child
from polyroute.delegate.outcome import as_given
from polyroute.delegate.rounds import Life, Round
from polyroute.formats.files import write_atomic
from polyroute.machine import Machine
from polyroute.runs.answers import Call
from polyroute.runtimes.jobs import Job

_RULE_FILES = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", "HERMES.md", ".hermes.md", ".cursorrules")
_IMPURE = "an answer was not cached, since its child changed something or read more than its paths"


class Cached(msgspec.Struct, frozen=True, kw_only=True):
    format_version: Literal[1] = 1
    text: str
    model: str | None
    escalated: bool
    read: dict[str, str] = {}
    """A digest of each file or folder that the child read, since the key passes over hidden ones."""


class Cache:
    """One child's entry."""

    def __init__(self, machine: Machine, child: Child, life: Life, calls: Callable[[], list[Call]]) -> None:
        """`calls` gives the child's first call on each of its models."""
        self._machine, self._child, self._life, self._calls = machine, child, life, calls
        task = child.task
        self._is_used = task.cache and not (task.check or task.worktree or task.review)
        self._paths = [*task.paths, *child.whole.paths]

    @cached_property
    def key(self) -> str:
        """As it was before the child began."""
        return self._key()

    def _key(self) -> str:
        """Of all that reaches the models, what the runtime adds to the prompt included."""
        calls = self._calls()
        job = calls[0].job
        asked = [
            (call.runtime, call.candidates, call.job.prompt, call.job.instructions, call.job.limits)
            for call in calls
        ]
        settings = [self._machine.model_settings(call.runtime) for call in calls]
        files = inputs.digests(job.cwd, [*self._paths, *_added_by_runtime(job, self._machine.hermes_home)])
        whole = msgspec.to_builtins([asked, settings, str(job.cwd), job.context_files, files], str_keys=True)
        return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()

    def load(self) -> Cached | None:
        found = _load(self.key) if self._is_used else None
        return found if found and inputs.digests(Path(), found.read, with_hidden=True) == found.read else None

    def keep(self, rounds: Sequence[Round], *, is_ok: bool) -> None:
        """After those rounds of the child's."""
        if not self._is_used:
            return
        if rounds[0].kind == "reply":
            self._correct(is_ok)
        elif judging.has_text(rounds[-1]) and not rounds[-1].leaves:
            self._enter(rounds, is_ok)

    def _enter(self, rounds: Sequence[Round], is_ok: bool) -> None:
        last, read = rounds[-1], self._read(rounds)
        answer = judging.answer_of(last)
        note = _IMPURE if is_ok else ""
        if read is not None and self.key == self._key():
            last = self._life.add(last, cache_key=self.key)
            entry = Cached(text=answer.text, model=answer.model, escalated=last.escalated, read=read)
            note = _save(self.key, entry) if is_ok else ""
        if note:
            self._life.add(last, answer=replace(answer, warnings=(*answer.warnings, note)))

    def _correct(self, is_ok: bool) -> None:
        """The user has had a word. What then stands as data takes the entry's place; prose only ends it."""
        rounds, now = self._life.rounds, judging.standing(self._life.rounds)
        keyed = next((each for each in reversed(rounds) if each.cache_key), None)
        if not keyed or now.kind != "reply":
            return
        before, read = _load(keyed.cache_key), self._read(rounds)
        with contextlib.suppress(OSError):
            _file(keyed.cache_key).unlink()
        data = as_given(now.answers) if now.answers else now.data
        is_known = (before or not keyed.cached) and not inputs.have_changed(keyed.inputs)
        if is_ok and is_known and data is not None and read is not None:
            text, model = json.dumps(data, ensure_ascii=False), judging.answer_of(now).model
            read |= before.read if before else {}
            _save(keyed.cache_key, Cached(text=text, model=model, escalated=now.escalated, read=read))

    def _read(self, rounds: Sequence[Round]) -> dict[str, str] | None:
        """Digests of what the child read. None if it changed anything, or read more than its paths."""
        given = [(self._child.folder / os.path.expanduser(path)).resolve() for path in self._paths]
        answers = list(map(judging.answer_of, rounds))
        uses = [use for answer in answers for use in answer.tool_uses]
        read = {Path(each).resolve() for use in uses for each in use.read}
        is_pure = (
            sum(attempt.tool_calls for answer in answers for attempt in answer.attempts) == len(uses)
            and all((use.read or self._child.task.ask) and not use.wrote for use in uses)
            and all(any(map(each.is_relative_to, given)) for each in read)
        )
        return inputs.digests(Path(), map(str, read), with_hidden=True) if is_pure else None


def _added_by_runtime(job: Job, home: Path) -> Iterator[str]:
    """The files whose text it may put into the prompt. They need not exist."""
    paths = [home / "SOUL.md"]
    if job.limits.memory != "none":
        paths.append(home / "memories")
    if job.context_files:
        for folder in (job.cwd, *job.cwd.parents):
            paths += [folder / name for name in (*_RULE_FILES, ".cursor/rules")]
    for path in paths:
        files = path.glob("*.md*") if path.is_dir() else [path]
        yield from (str(file) for file in files if file.suffix != ".lock")


def _load(key: str) -> Cached | None:
    try:
        return msgspec.convert(json.loads(_file(key).read_bytes()), Cached)
    except (OSError, ValueError, msgspec.ValidationError):
        return None


def _save(key: str, entry: Cached) -> str:
    """Gives a warning if it could not."""
    try:
        _file(key).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomic(_file(key), json.dumps(msgspec.to_builtins(entry)).encode(), mode=0o600, durable=False)
    except OSError as error:
        return f"answers were not cached: {_file(key).parent}: {error.strerror}"
    return ""


def _file(key: str) -> Path:
    return platformdirs.user_cache_path("polyroute", appauthor=False) / "answers" / f"{key}.json"

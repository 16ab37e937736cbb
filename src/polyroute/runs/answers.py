"""A call to a model, and what came of it."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from polyroute.runs.ledger import Attempt
from polyroute.runs.requests import RunStatus
from polyroute.runtimes.jobs import Job, Reply, ToolUse
from polyroute.settings import Candidate

TOO_LONG = re.compile(
    r"(?i)context.(?:length|window|size)|(?:prompt|input|request) (?:is )?too (?:long|large)|\bHTTP 413\b"
)
"""How providers say that a request does not fit the model."""


class Call(Struct, frozen=True, kw_only=True):
    label: str
    role: str
    runtime: str = "hermes"
    job: Job
    candidates: Sequence[Candidate]
    timeout: float
    depth: int
    """The child's own depth."""
    retries: int = 1
    persistent: bool = False
    """Retry and fall back after any failure. Otherwise only a timeout is retried, and is final."""
    complaint: Callable[[Reply], str | None] = lambda reply: None
    """What is wrong with an answer, in words for the model that wrote it."""
    reports_end: bool = True
    """False where its caller has more to check, and then reports the ending itself."""
    basis: str = ""
    """What the answer rests on, apart from the prompt's wording. A stored answer is reused while its
    label and basis stay the same, so that a later release can reword the prompt."""


class Answer(Struct, frozen=True, kw_only=True):
    status: RunStatus
    text: str = ""
    model: str | None = None
    """The one that wrote `text`, which need not be the last one tried."""
    cut_off: bool = False
    cut_by: str = ""
    """What cut it off, if that was not the model's output limit."""
    error: str | None = None
    hint: str | None = None
    refused: bool = False
    out_of_budget: bool = False
    attempts: tuple[Attempt, ...] = ()
    folder: str = ""
    """Under `children/`, the attempt that gave `text`. Its conversation can be continued."""
    tool_uses: tuple[ToolUse, ...] = ()
    """Those of all attempts. Only a command keeps its output, and a command or a write its arguments."""
    edited: bool = False
    denied: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    missing_tools: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def is_too_long(self) -> bool:
        return bool(TOO_LONG.search(self.error or ""))


class Carried(Struct, frozen=True):
    """An answer that a migration took over without its basis. The next call under its label gets it."""

    answer: Answer
    until: tuple[str, ...]
    """The labels of the calls that it builds on. It lapses once one of them is answered anew."""
    since: int
    """How many lines the ledger had."""


class Started(Struct, frozen=True):
    """An attempt that has not ended, and so is not in the ledger."""

    label: str
    role: str
    started: float
    runtime: str
    model: str | None
    prompt: str
    keys: tuple[str, ...] = ()
    """The variables that held a key, which its output may have until it ends."""


class Exchange(Struct, frozen=True):
    """One attempt as `runs log` shows it."""

    prompt: str
    tool_uses: tuple[ToolUse, ...]
    text: str


def slug(label: str) -> str:
    """A label as part of a file's name."""
    return re.sub(r"[^A-Za-z0-9.]+", "-", label)[:40]

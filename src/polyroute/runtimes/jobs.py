"""What a runtime is given and gives back. An adapter only builds a launch and reads its exit."""

import json
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from polyroute.errors import PolyrouteError
from polyroute.formats.resources import default_data
from polyroute.formats.text import one_line
from polyroute.processes.supervisor import Exit, Launch, Supervisor, Times
from polyroute.routing.profiles import Inventory, Limits
from polyroute.runtimes.fences import Fence
from polyroute.settings import Candidate, Price

YOUR_ANSWER = "\n\n[You answered:]\n"
NEXT_MESSAGE = "\n\n[The next message, which you now answer:]\n"
NO_ANSWER = "(I was stopped before I answered.)"
_READING_PROGRAMS = (
    r"cat|cd|cut|date|df|diff|du|echo|false|file|grep|head|ls|nl|printf|ps|pwd|rg|sleep|stat|tail|test|tr"
    r"|true|wait|wc|which|git (?:--no-pager |-C [\w./~-]+ )*(?:diff|log|show|status|blame|ls-files)"
)
_ARGUMENTS = r"(?:>\s*(?:/dev/null|&\d)|(?![$<]\(|--output)[^;&|\n>`])*+"
_READING_COMMAND = rf"[ \t]*+(?:(?:{_READING_PROGRAMS})(?![^\s;&|]){_ARGUMENTS})?"
ONLY_READS = rf"{_READING_COMMAND}(?:[;&|\n]{_READING_COMMAND})*+"
"""Matches the whole of a shell command that is made of programs that only read."""

Status = Literal["ok", "empty", "cut_off", "failed", "refused", "timeout", "cancelled"]
"""`refused`: the runtime could not hold the job's limits, and called no model."""


class HostTool(Struct, frozen=True):
    """A tool that the child calls and polyroute carries out."""

    name: str
    description: str
    parameters: dict[str, Any]
    handler: Callable[[dict[str, Any]], str]
    releases: Callable[[], bool] = lambda: False
    """Asked at the launch and after each call: whether the child now gets its `held_back` tools."""


class Write(Struct, frozen=True):
    """A tool call that can change files, and has not begun."""

    id: str
    paths: tuple[str, ...] | None = None
    """Those of a file tool, as absolute paths. Any other call may change any."""
    command: str = ""
    read_at: dict[str, float] = field(default_factory=dict)
    """When the child last began to read each of them."""


class Guard(Protocol):
    def before_write(self, write: Write) -> str | None:
        """Gives what the model is told if the call must not run."""

    def after_write(self, id: str) -> None: ...

    def after_turn(self, reply: "Reply | None") -> None:
        """The child's processes have ended. With `reply`, its whole turn was one write."""


class Job(Struct, frozen=True, kw_only=True):
    prompt: str
    instructions: str = ""
    model: Candidate = field(default_factory=Candidate)
    limits: Limits = field(default_factory=Limits)
    cwd: Path
    fence: Fence = Fence()
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables for its commands, so that they run the project as its check does."""
    is_checked: bool = False
    """A check follows, so the runtime need not press it to verify its edits."""
    context_files: bool = False
    """Whether it gets the project's rule files, as the runtime finds them from `cwd`."""
    host_tools: Sequence[HostTool] = ()
    held_back: tuple[str, ...] = ()
    """Granted tools that wait until a host tool `releases` them. Without host tools, none waits."""
    continues: Path | None = None
    """The folder of an earlier attempt, whose conversation this prompt goes on with."""
    guard: Guard | None = None
    has_budget: bool = False


class ToolUse(Struct, frozen=True):
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    """What the child was shown; of a command, what it printed. Empty if the call never ended."""
    read: tuple[str, ...] = ()
    wrote: tuple[str, ...] = ()
    """The files that a file tool read or changed, as absolute paths. A command's are unknown.

    A search has read the folder that it searched.
    """
    command: str = ""
    """For a tool that runs a command or a script: its text."""
    failed: bool = False
    """It gave an error or an exit status other than 0, was denied, or never ended."""


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    """Both are among the input tokens."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Reply(Struct, frozen=True, kw_only=True):
    status: Status
    text: str = ""
    error: str | None = None
    """Why it failed; for `cut_off`, what cut it, if that was not the model's output limit."""
    model: str | None = None
    session_id: str | None = None
    tool_calls: int = 0
    tool_uses: tuple[ToolUse, ...] = ()
    usage: Usage = Usage()
    edited: bool = False
    """It changed a file, or may have."""
    denied: tuple[str, ...] = ()
    """The commands that needed an approval."""
    blocked: tuple[str, ...] = ()
    """For each tool call that a hook, a rule or the fence stopped, a sentence that says so."""
    missing_tools: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    out_of_turns: bool = False
    """The user's limit of turns cut it off. Asking again, or another model, would undo that limit."""
    sandbox_fault: bool = False
    collided: bool = False
    """It lost a race for the runtime's own database at start-up, and called no model."""


class Observer(Protocol):
    def activity(self, text: str) -> None: ...

    def used(self, so_far: Usage) -> None:
        """Between two of the child's requests."""

    def admits(self, size: int) -> bool:
        """Waits until the budget has room for a request of at most that many bytes, or is spent."""


class Workplace(Struct, frozen=True):
    """What a runner works within."""

    executable: str
    supervisor: Supervisor
    scratch: Path
    stop: Callable[[], bool]
    startup_seconds: float
    warm: bool
    by_kernel: bool
    """The kernel can confine a process here."""
    lasts: bool = False
    """The runner will serve one run after another."""

    def ask(self, launch: Launch) -> Exit:
        """Run a short command that tells something about the runtime."""
        folder = self.scratch / f"question-{os.urandom(6).hex()}"
        try:
            return self.supervisor.run(launch, folder, Times(*[self.startup_seconds] * 3), self.stop, {})
        finally:
            shutil.rmtree(folder, ignore_errors=True)


class Runner(ABC):
    """Timeouts, the environment, depth, retries and killing are the supervisor's, and not a runner's.

    Nothing in the runtime's configs or plugins may widen a profile, and the user's limits there must hold.
    """

    @property
    def asks_guard(self) -> bool:
        """Whether a child asks its job's guard before each write. If not, its whole turn is one write."""
        return False

    @property
    def confines(self) -> bool:
        """Whether it keeps commands within the fence, as its file tools must in any case.

        If not, a child with no order to change files gets no terminal.
        """
        return False

    @property
    def meters(self) -> bool:
        """Whether it tells what a child has `used` after each request, as a budget with tools needs."""
        return False

    def inventory(self) -> Inventory:
        return common_inventory()

    @abstractmethod
    def check(self, job: Job) -> None:
        """Raise PolyrouteError for a job that cannot run here within its limits."""

    def price(self, model: Candidate) -> Price | None:
        """What the runtime knows offline."""
        return None

    @abstractmethod
    def launch(self, job: Job, folder: Path, observer: Observer) -> Launch:
        """The prompt never goes through a shell."""

    @abstractmethod
    def read(self, job: Job, folder: Path, exit: Exit) -> Reply:
        """Called for every ending, so that usage and edits are known after a timeout too.

        Exit status 0 proves nothing: require a finished answer. Mask the user's `Keys` first.
        """

    def close(self) -> None:
        return None


class RunnerModule(Protocol):
    INSTALL_HINT: str
    LOGIN_HINT: str

    def runner(self, workplace: Workplace) -> Runner: ...

    def so_far(self, job: Job, exit: Exit) -> Reply:
        """What a child that has not ended has done, without the user's keys. It starts and writes nothing."""


def common_inventory() -> Inventory:
    toolsets = default_data("toolsets")
    return Inventory(toolsets, sorted({tool for tools in toolsets.values() for tool in tools}))


def refuse_box(job: Job, runtime: str) -> None:
    """For a runtime that runs commands only on the host."""
    if job.limits.terminal.is_box:
        raise PolyrouteError(
            f"{runtime} cannot hold a profile's {job.limits.terminal.backend} backend",
            hint="Use `--runtime hermes`, or another profile.",
        )


def events(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in a stream of lines."""
    for line in output.split("\n"):
        if line.startswith("{"):
            try:
                yield json.loads(line)
            except ValueError:
                continue


def last_events(output: str) -> dict[Any, dict[str, Any]]:
    """The last one of each `type`."""
    return {event.get("type"): event for event in events(output)}


def status_of(text: str, error: str | None, *, is_cut: bool = False) -> Status:
    if error:
        return "failed"
    if is_cut:
        return "cut_off"
    return "ok" if text else "empty"


def only_named(reply: Reply) -> Reply:
    """For a child that has not ended, where not all its keys are known."""
    unshown = "(not shown for a child that has not ended, since it may hold a key)"
    named = tuple(ToolUse(use.name, output=unshown, failed=use.failed) for use in reply.tool_uses)
    return Reply(status=reply.status, usage=reply.usage, tool_uses=named)


def may_have_written(command: str) -> bool:
    return not re.fullmatch(ONLY_READS, command)


def last_words(exit: Exit) -> str:
    """The last line of stderr; or all from the last `Error:`, since a stack or a query may follow that."""
    lines = [line for line in re.sub(r"\x1b\[[\d;]*m", "", exit.stderr).splitlines() if line.strip()]
    start = max((number for number, line in enumerate(lines) if line.startswith("Error:")), default=-1)
    return one_line(" ".join(lines[start:]), 400) or f"it exited with status {exit.code} and no answer"


def unapplied(config: Mapping[str, Any], applied: Sequence[str], runtime: str) -> tuple[str, ...]:
    return tuple(f"{runtime} cannot apply the model setting '{key}'" for key in config if key not in applied)


def stored(folder: Path) -> tuple[str, str]:
    """What an earlier attempt was given, and what it printed."""
    try:
        given, printed = ((folder / name).read_text("utf-8", "replace") for name in ("stdin", "stdout"))
    except OSError as error:
        raise PolyrouteError(
            f"{error.filename}: the earlier conversation cannot be read ({error.strerror})",
            hint="Start a new run.",
        ) from None
    return given, printed


def full_prompt(job: Job, answer_in: Callable[[str], str]) -> str:
    """For a runtime that takes one text. `answer_in` finds the answer in what such a child printed."""
    if not job.continues:
        return "\n\n".join(filter(None, [job.instructions, job.prompt]))
    given, printed = stored(job.continues)
    return given + YOUR_ANSWER + (answer_in(printed) or NO_ANSWER) + NEXT_MESSAGE + job.prompt

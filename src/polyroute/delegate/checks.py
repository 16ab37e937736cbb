"""A task's check: a command that must exit 0. It runs without a shell, under a deadline."""

import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import msgspec

from polyroute.errors import PolyrouteError, suggest
from polyroute.formats.files import repository_or
from polyroute.formats.text import one_line
from polyroute.formats.yaml_file import section
from polyroute.machine import Machine
from polyroute.processes.supervisor import Launch, Times
from polyroute.routing.caller import Caller
from polyroute.routing.profiles import Limits
from polyroute.runs.session import Session
from polyroute.runtimes.fences import Fence, denials_in
from polyroute.runtimes.hermes.runner import keys_of

_HEAD, _TAIL = 1000, 5000  # characters of its output that are kept; test runners sum up at the end
_MOST_BYTES = 50 << 20
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_SHELL_SYNTAX = re.compile(r"\d?>&\d|[;&|<>]+|[\r\n`]|\$\(")
_NO_SHELL = "A check runs without a shell. Give a script with those steps, or put what is text in quotes."


class CheckResult(msgspec.Struct, frozen=True):
    command: str
    passed: bool
    output: str
    """For `altered`, that of the run without the child's changes to protected files, if there was one."""
    proof: Literal["fixed", "kept", "altered"] | None = None
    protected: tuple[str, ...] = ()
    """The protected files that the child changed."""

    @property
    def holds(self) -> bool:
        return self.passed and self.proof != "altered"


class Workspace(msgspec.Struct, frozen=True):
    """Where a project's commands run."""

    folder: Path
    apart: tuple[str, ...] = ()
    """See `Fence.apart`. The first is the top of the worktree."""
    env: Mapping[str, str] = {}
    own: Callable[["Command"], "Command"] = lambda command: command
    """The command, with no path that leads out of here into the user's tree."""


class Leeway(msgspec.Struct, frozen=True):
    """A command runs code that a child may have written, so it has that child's time and limits."""

    seconds: float
    limits: Limits
    depth: int


class Command(msgspec.Struct, frozen=True):
    text: str
    words: tuple[str, ...]

    def refuse_unless_it_can_start(self, folder: Path, task: str) -> None:
        """A script that does not exist yet is fine if the task speaks of it: the child may write it."""
        path = folder / self.words[0]
        if not os.path.dirname(self.words[0]) or shutil.which(path):
            return
        if path.exists() or path.name not in task:
            problem = "is not executable" if path.exists() else "does not exist"
            raise PolyrouteError(
                f"the check's program {path} {problem}",
                hint="Check its path and mode, or begin with its interpreter.",
            )


def refuse_unless_allowed(check: str, caller: Caller, machine: Machine) -> None:
    """An agent may give only a command that has passed the hooks and approvals of its own terminal."""
    named = machine.config.settings.checks
    if check in named or caller.may_give_commands:
        return
    if check not in caller.commands:
        choices = suggest(check, named) if named else "There are none yet."
        tool = "" if caller.shares_tools else "to `delegate_task`, or "
        raise PolyrouteError(
            f"here an agent may only name an entry of the setting `checks`, and '{check}' is none",
            hint=f"{choices} If you have a local terminal, give the command {tool}as in "
            "`polyroute run TASK --check COMMAND`. Otherwise ask the user to add it to `checks`.",
        )
    # These match a whole command, and so miss one that is an argument of `polyroute run`.
    for rule in section(machine.hermes_config.data, "approvals").get("deny") or ():
        if fnmatchcase(" ".join(check.lower().split()), str(rule).strip().lower()):
            raise PolyrouteError(
                f"the check `{check}` is denied by `{rule}` in Hermes's approvals.deny", hint="Tell the user."
            )


def variables(folder: Path) -> dict[str, str]:
    """A check's own. The project's environment is found even if it is not activated."""
    tops = dict.fromkeys([folder.resolve(), repository_or(folder)])
    own = [top / name / kind for top in tops for name in (".venv", "venv") for kind in ("bin", "Scripts")]
    path = os.pathsep.join([*os.get_exec_path(), *map(str, filter(Path.is_dir, own))])
    # Python takes a file that changed within the second, and kept its size, for the one it compiled.
    env = {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    if "PYTHONPATH" in os.environ and not os.environ.get("HERMES_SESSION_ID"):
        env["PYTHONPATH"] = os.environ["PYTHONPATH"]  # a person's own; under Hermes it is Hermes's
    return env


def plain(check: str) -> str:
    text = check.replace("\u00a0", " ")  # as copied from a web page
    return re.sub(r"(?<= )\\\r?\n\s*", "", text).strip()  # a line that goes on in the next


def command_for(check: str, named: Mapping[str, str], folder: Path) -> Command:
    text = plain(named.get(check, check))
    try:
        if os.name == "nt":
            words = [word.strip('"') for word in shlex.split(text, posix=False)]
        else:
            words = shlex.split(text)
    except ValueError as error:
        raise PolyrouteError(
            f"the check `{text}` cannot be split into words: {error}", hint=_NO_SHELL
        ) from None
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("", text)):
        what = "a second line" if found[0].isspace() else f"`{found[0]}`"
        raise PolyrouteError(f"the check `{one_line(text)}` holds {what}", hint=_NO_SHELL)
    program = os.path.expanduser(words[0]) if words else ""
    if not os.path.dirname(program) and not shutil.which(program, path=variables(folder)["PATH"]):
        hint = f"To set a variable, begin with `env {program}`." if "=" in program else "Give its full path."
        if named:
            hint += f" The named checks are: {', '.join(named)}."
        raise PolyrouteError(f"the check's program '{program}' is not on PATH", hint=hint)
    return Command(text, (program, *words[1:]))


def run(command: Command, session: Session, space: Workspace, leeway: Leeway) -> CheckResult:
    """Within the workspace's fence, and with no key of a model's."""
    program, *arguments = space.own(command).words
    folder, apart, seconds = space.folder, space.apart, leeway.seconds
    env = dict.fromkeys(session.key_variables, "") | {
        **(space.env or variables(folder)),
        "POLYROUTE_DEPTH": str(leeway.depth),
        "POLYROUTE_CEILING": msgspec.json.encode(leeway.limits).decode(),
    }
    found = str(folder / program) if os.path.dirname(program) else shutil.which(program, path=env["PATH"])
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory(prefix="check-", ignore_cleanup_errors=True) as files:
        outputs = [Path(files, name) for name in ("stdout", "stderr")]
        if apart:
            env["TMPDIR"] = tempfile.mkdtemp(prefix="", dir=files)
        exit = session.supervisor.run(
            Launch([found or program, *arguments], folder, writable=apart if session.by_kernel else ()),
            Path(files),
            Times(seconds, seconds, seconds),
            lambda: session.stopped() or time.monotonic() > deadline or _flooded(outputs),
            env,
        )
        why = f"it ran for {seconds:g} s"
        if _flooded(outputs):
            why = f"it printed more than {_MOST_BYTES >> 20} MB"
    exit = keys_of(session.machine.hermes_home, session.key_variables).masked(exit)
    output = "\n".join(filter(None, [exit.stdout.strip(), exit.stderr.strip()]))
    if apart:
        output = output.replace(apart[0] + os.sep, "")  # that copy will be gone
    output = _shortened(output)
    if exit.code is None and exit.ending != "lost":
        output += "\n[cancelled]" if session.stopped() else f"\n[timeout: {why}, and was killed]"
    if exit.code and apart and (lines := denials_in(output)):
        output += f"\n[{Fence().refusal(one_line(lines[-1], 100))}]"
    return CheckResult(command.text, exit.code == 0, output.strip())


def _flooded(outputs: Sequence[Path]) -> bool:
    return sum(path.stat().st_size for path in outputs if path.exists()) > _MOST_BYTES


def _shortened(output: str) -> str:
    output = re.sub(r"\x1b\[[\d;]*m", "", output)
    return output if len(output) <= _HEAD + _TAIL else f"{output[:_HEAD]}\n[…]\n{output[-_TAIL:]}"

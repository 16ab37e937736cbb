"""A task's check: a command that must exit 0. It runs without a shell, under a deadline."""

import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from polyroute.errors import PolyrouteError, suggest
from polyroute.formats.text import one_line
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


class Command(msgspec.Struct, frozen=True):
    text: str
    words: tuple[str, ...]

    def refuse_unless_it_can_start(self, folder: Path, task: str) -> None:
        """A script that does not exist yet is fine if the task speaks of it: the child may write it."""
        path = folder / self.words[0]
        if (
            os.path.dirname(self.words[0])
            and not shutil.which(path)
            and (path.exists() or path.name not in task)
        ):
            problem = "is not executable" if path.exists() else "does not exist"
            raise PolyrouteError(
                f"the check's program {path} {problem}",
                hint="Check its path and mode, or begin with its interpreter.",
            )

    def names(self, changed: Sequence[str]) -> list[str]:
        """Those of the files that the command names, itself or by their folder."""
        named = {Path(word.partition("::")[0].rpartition("=")[2]) for word in self.words} - {Path()}
        return [file for file in changed if named & {Path(file), *Path(file).parents}]


def command_for(check: str, caller: Caller, named: Mapping[str, str]) -> Command:
    """A person may give any command. A model may only name one of the user's."""
    if check not in named and not caller.may_give_commands:
        choices = suggest(check, named) if named else "There are none yet."
        raise PolyrouteError(
            f"an agent may only name an entry of the setting `checks`, and '{check}' is none",
            hint=f"{choices} The user can add one to the settings, as in `checks: {{tests: pytest -q}}`.",
        )
    text = named.get(check, check).replace("\u00a0", " ")  # as copied from a web page
    text = re.sub(r"(?<= )\\\r?\n\s*", "", text).strip()  # a line that goes on in the next
    try:
        words = (
            [word.strip('"') for word in shlex.split(text, posix=False)]
            if os.name == "nt"
            else shlex.split(text)
        )
    except ValueError as error:
        raise PolyrouteError(
            f"the check `{text}` cannot be split into words: {error}", hint=_NO_SHELL
        ) from None
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("", text)):
        what = "a second line" if found[0].isspace() else f"`{found[0]}`"
        raise PolyrouteError(f"the check `{one_line(text)}` holds {what}", hint=_NO_SHELL)
    program = os.path.expanduser(words[0]) if words else ""
    if not os.path.dirname(program) and not shutil.which(program):
        hint = f"To set a variable, begin with `env {program}`." if "=" in program else "Give its full path."
        hint += f" The named checks are: {', '.join(named)}." if named else ""
        raise PolyrouteError(f"the check's program '{program}' is not on PATH", hint=hint)
    return Command(text, (program, *words[1:]))


def run(
    command: Command,
    session: Session,
    folder: Path,
    seconds: float,
    limits: Limits,
    depth: int,
    apart: Sequence[str],
) -> CheckResult:
    """It runs code that a child may have written, so it has that child's limits and fence, and no key."""
    program = command.words[0]
    found = str(folder / program) if os.path.dirname(program) else shutil.which(program) or program
    env = dict.fromkeys(session.key_variables, "") | {
        "POLYROUTE_DEPTH": str(depth),
        "POLYROUTE_CEILING": msgspec.json.encode(limits).decode(),
        # Python takes a file that changed within the second, and kept its size, for the one it compiled.
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    if "PYTHONPATH" in os.environ and depth == 1 and not os.environ.get("HERMES_SESSION_ID"):
        env["PYTHONPATH"] = os.environ["PYTHONPATH"]  # a person's own; under Hermes it is Hermes's
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory(prefix="check-", ignore_cleanup_errors=True) as files:
        outputs = [Path(files, name) for name in ("stdout", "stderr")]
        if apart:
            env["TMPDIR"] = tempfile.mkdtemp(prefix="", dir=files)
        exit = session.supervisor.run(
            Launch([found, *command.words[1:]], folder, writable=apart if session.by_kernel else ()),
            Path(files),
            Times(*[seconds] * 3),
            lambda: session.stopped() or time.monotonic() > deadline or _flooded(outputs),
            env,
        )
        why = (
            f"it printed more than {_MOST_BYTES >> 20} MB"
            if _flooded(outputs)
            else f"it ran for {seconds:g} s"
        )
    exit = keys_of(session.machine.hermes_home, session.key_variables).masked(exit)
    output = _shortened("\n".join(filter(None, [exit.stdout.strip(), exit.stderr.strip()])))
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


def editable_installs(command: Command, root: Path) -> Iterator[Path]:
    """The files by which the check's Python environment would import the code under `root`."""
    program = shutil.which(command.words[0])
    prefixes = [Path(program).absolute().parent.parent if program else None, os.environ.get("VIRTUAL_ENV")]
    for prefix in dict.fromkeys(map(Path, filter(None, prefixes))):
        for packages in (*prefix.glob("lib/python*/site-packages"), prefix / "Lib" / "site-packages"):
            for path in (
                each for kind in ("*.pth", "*.egg-link", "_*editable*.py") for each in packages.glob(kind)
            ):
                if re.search(rf"{re.escape(str(root))}(?![\w.-])", path.read_text("utf-8", "replace")):
                    yield path

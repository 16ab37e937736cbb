"""The command line. Only this package prints."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from polyroute import __version__
from polyroute.cli import output
from polyroute.cli.help import Group
from polyroute.errors import PolyrouteError, suggest

# Each command's module, imported only when the command is used.
_COMMANDS = {
    **dict.fromkeys(["setup", "uninstall", "doctor"], "installing"),
    **dict.fromkeys(["route", "run"], "tasks"),
    "brain": "briefs",
    "verify": "checks",
    "read": "reading",
    "runs": "stored_runs",
    **dict.fromkeys(["roles", "profiles"], "models"),
    "skills": "bundles",
    **dict.fromkeys(["config", "completion"], "settings"),
    **dict.fromkeys(["mcp", "delegate-task", "execute"], "serving"),
}


_SECTIONS = {
    "Delegate work": ["run", "route", "runs"],
    "Write and check briefs": ["brain", "verify", "read"],
    "Install": ["setup", "doctor", "uninstall"],
    "Models, tools and settings": ["roles", "profiles", "config"],
    "More": ["skills", "completion", "mcp"],
}


class _Commands(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            raise PolyrouteError(f"unknown command '{cmd_name}'", hint=suggest(cmd_name, _COMMANDS))
        module = import_module(f"{__name__}.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command


@click.group(
    cls=_Commands,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="polyroute", message="%(prog)s %(version)s")
@click.option("--hermes-home", metavar="PATH", help="Use exactly this Hermes home.")
@click.pass_context
def polyroute(context: click.Context, hermes_home: str | None) -> None:
    """Hand work to a model and have code prove it. Write and check briefs with cited figures.

    In Hermes: `hermes -s polybrain`, or `/skill delegation-routing-v2`.

    polyroute setup --runtime hermes
    polyroute run "Fix the date bug" --check "pytest -q" --worktree
    polyroute brain "How did the third quarter go?" --source reports
    polyroute verify report.docx
    """
    if hermes_home is None:
        return
    folder = os.path.abspath(os.path.expanduser(hermes_home))
    may_create = context.invoked_subcommand == "setup" and not os.path.lexists(folder)
    if not hermes_home or not (may_create or os.path.isdir(folder)):
        raise PolyrouteError(
            f"--hermes-home {hermes_home}: no such folder",
            hint="Check the path. Only `setup` creates a home.",
        )
    os.environ["POLYROUTE_HERMES_HOME"] = folder
    os.environ.pop("POLYROUTE_SESSION_HOME", None)


def main(arguments: list[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(20_000)  # modules and pages stay alive, so frequent collections find nothing
    atexit.register(gc.freeze)  # nor do those at exit, which take a fifth of a short command's time
    output.prepare_streams()
    try:
        code = polyroute.main(arguments, "polyroute", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        output.say(error.format_message())
        code = 2
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'polyroute'} --help`."
        code = output.fail(PolyrouteError(error.format_message(), hint=hint), arguments)
    except PolyrouteError as error:
        code = output.fail(error, arguments)
    except (click.Abort, KeyboardInterrupt):
        code = output.fail(PolyrouteError("interrupted", exit_code=130), arguments)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        code = output.fail(
            PolyrouteError(problem, hint="Check the path, its permissions and the free space.", exit_code=1),
            arguments,
        )
    sys.exit(code or 0)

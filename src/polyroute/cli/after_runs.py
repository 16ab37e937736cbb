"""`runs diff`, `runs apply`, `runs reply` and `runs log`."""

import json
import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from polyroute import dispatch
from polyroute.cli import output, progress, results, stdin
from polyroute.cli.output import say
from polyroute.formats.text import counted, one_line

if TYPE_CHECKING:
    from polyroute.delegate.applying import ApplyResult
    from polyroute.delegate.changes import Diff
    from polyroute.runs.log import Log

_NUMBER = click.IntRange(min=1)
_child = click.option("--child", type=_NUMBER, metavar="N", help="The N-th child, from 1.")


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("child", metavar="[N]", type=_NUMBER, required=False)
@output.json_option
def diff(run_id: str, child: int | None, as_json: bool) -> None:
    """Show a worktree run's changes, or those of its N-th child."""
    from polyroute.delegate import changes

    output.show(changes.diff(dispatch.find(run_id), [child] if child else []), as_json, _show_diff)


def _show_diff(shown: "Diff") -> None:
    """Piped, the patches go out byte for byte, so that `git apply` can take them."""
    colours = {"+": "green", "-": "red", "@": "cyan"}
    for each in shown.children:
        said = f"# child {each.child} ({each.status})" + ("" if each.patch else " changed nothing")
        if len(shown.children) > 1 or not each.patch:
            say(said, err=not each.patch)
        if sys.stdout.isatty():
            for line in each.patch.removesuffix("\n").split("\n") if each.patch else ():
                say(lead=line.removesuffix("\r"), colour=colours.get(line[:1]))
        else:
            click.echo(each.patch.encode("utf-8", "surrogateescape"), nl=False)


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("children", metavar="[N]...", type=_NUMBER, nargs=-1)
@output.json_option
def apply(run_id: str, children: tuple[int, ...], as_json: bool) -> int:
    """Merge children's changes (by default all that are ok), check them together, then change your tree."""
    from polyroute.delegate import applying

    with progress.display() as watcher:
        applied = applying.apply(dispatch.find(run_id), children, watcher)
    output.show(applied, as_json, _show_applied)
    if applied.error:
        output.explain(applied.error, applied.hint)
    return output.EXIT_CODES[applied.status]


def _show_applied(applied: "ApplyResult") -> None:
    from polyroute.cli.outcomes import show_failure

    for check in applied.checks:
        if check.passed:
            say(f"`{check.command}` passed on the combination")
        else:
            show_failure(check)
    if applied.files_changed:
        say(f"changed {counted(len(applied.files_changed), 'file')}, and staged nothing:")
        say("\n".join(f"  {name}" for name in applied.files_changed))
    output.warn(applied.warnings)


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("words", metavar="TEXT", nargs=-1)
@_child
@output.json_option
def reply(run_id: str, words: tuple[str, ...], child: int | None, as_json: bool) -> int:
    """Go on with a child's conversation, on its model and within its limits."""
    from polyroute.delegate.replying import with_reply

    amend = partial(with_reply, text=stdin.or_argument(words), child=child)
    with progress.display() as watcher:
        view = dispatch.resume(dispatch.find(run_id), watcher, amend)
    if as_json or not child or view.failure:
        return results.finish(view, as_json)
    from polyroute.cli.outcomes import show_child

    return show_child(view, child)


@click.command()
@click.argument("run_id", metavar="ID")
@_child
@output.json_option
def log(run_id: str, child: int | None, as_json: bool) -> None:
    """Show what was asked, which tools ran, and what came back."""
    from polyroute.runs.log import read

    output.show(read(dispatch.find(run_id), child), as_json, _show_log)


def _show_log(shown: "Log") -> None:
    for call in shown.calls:
        spent = f"{call.seconds:.1f} s · {call.usage.tokens:,} tokens"
        facts = f" · {call.model or 'no model'} · {call.status} · {spent}"
        say(facts, lead=f"== {call.label}", colour=output.COLOURS.get(call.status, "red"))
        say(f"asked:\n{_indented(call.prompt)}")
        for use in call.tool_uses:
            given = use.command or json.dumps(use.arguments, ensure_ascii=False)
            say(f"{'tool (failed)' if use.failed else 'tool'}: {use.name} {one_line(given, 160)}")
            if use.output:
                say(_indented(one_line(use.output, 160)))
        say(f"answered:\n{_indented(call.text)}" if call.text else "no answer")
        say(f"error: {call.error}\n" if call.error else "")
    if not shown.calls:
        say("The run made no model call.")


def _indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.split("\n"))

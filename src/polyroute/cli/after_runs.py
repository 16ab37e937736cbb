"""`runs diff`, `runs apply`, `runs undo`, `runs reply` and `runs log`."""

import json
import sys
from typing import TYPE_CHECKING

import click

from polyroute import dispatch
from polyroute.cli import output, progress, results, stdin
from polyroute.cli.help import Command
from polyroute.cli.output import say
from polyroute.formats.text import counted, listed, one_line

if TYPE_CHECKING:
    from polyroute.delegate.applying import ApplyResult
    from polyroute.delegate.changes import Diff, Written
    from polyroute.runs.log import Log

_MOST_NAMED = 50
_NUMBER = click.IntRange(min=1)
_child = click.option("--child", type=_NUMBER, metavar="N", help="The N-th child, from 1.")


@click.command(cls=Command)
@click.argument("run_id", metavar="ID")
@click.argument("child", metavar="[N]", type=_NUMBER, required=False)
@output.json_option
def diff(run_id: str, child: int | None, as_json: bool) -> None:
    """Show what a run changed, or its N-th child.

    polyroute runs diff last
    """
    from polyroute.delegate import changes

    output.show(changes.diff(results.found(run_id), [child] if child else []), as_json, _show_diff)


def _show_diff(shown: "Diff") -> None:
    """Piped, the patches go out byte for byte, so that `git apply` can take them."""
    colours = {"+": "green", "-": "red", "@": "cyan"}
    for each in shown.children:
        heading = f"# child {each.child} ({each.status})"
        if not each.patch:
            changed = f"{listed(each.files_changed)}, of which no copy was kept"
            say(f"{heading} changed {changed if each.files_changed else 'nothing'}", err=True)
            continue
        if len(shown.children) > 1:
            say(heading)
        if sys.stdout.isatty():
            for line in each.patch.removesuffix("\n").split("\n"):
                say(lead=line.removesuffix("\r"), colour=colours.get(line[:1]))
        else:
            click.echo(each.patch.encode("utf-8", "surrogateescape"), nl=False)


@click.command(cls=Command)
@click.argument("run_id", metavar="ID")
@click.argument("children", metavar="[N]...", type=_NUMBER, nargs=-1)
@output.json_option
def apply(run_id: str, children: tuple[int, ...], as_json: bool) -> int:
    """Bring the changes from a run's worktrees into your files, if its check passes on them.

    With no N, it takes each child that is ok.

    polyroute runs apply last
    polyroute runs apply last 1 3
    """
    from polyroute.delegate import applying

    with progress.display() as watcher:
        applied = applying.apply(dispatch.find(run_id, only_here=True), children, watcher)
    output.show(applied, as_json, _show_applied)
    return _ending(applied)


def _show_applied(applied: "ApplyResult") -> None:
    from polyroute.cli.outcomes import show_failure

    for check in applied.checks:
        if check.passed:
            say(f"`{check.command}` passed on the combination")
        else:
            show_failure(check)
    _show_written(applied, "changed {} in {}, and staged nothing:")
    if applied.files_changed:
        say(f"to take it back: polyroute runs undo {applied.run_id}", err=True)


@click.command(cls=Command)
@click.argument("run_id", metavar="[ID]", default="last")
@output.json_option
def undo(run_id: str, as_json: bool) -> int:
    """Take back what a run did to your files, and keep your later edits.

    polyroute runs undo
    """
    from polyroute.delegate import undoing

    undone = undoing.undo(dispatch.find(run_id, only_here=True))
    output.show(undone, as_json, lambda _: _show_written(undone, "took back the changes to {} in {}:"))
    return _ending(undone)


def _show_written(written: "Written", heading: str) -> None:
    if files := written.files_changed:
        say(heading.format(counted(len(files), "file"), written.folder))
        say("\n".join(f"  {name}" for name in files[:_MOST_NAMED]))
        if files[_MOST_NAMED:]:
            say(f"  and {len(files) - _MOST_NAMED:,} more")
    output.warn(written.warnings)
    output.warn(written.gaps, "gap")


def _ending(written: "Written") -> int:
    if written.error:
        output.explain(written.error, written.hint)
    return output.EXIT_CODES[written.status]


@click.command(cls=Command)
@click.argument("run_id", metavar="ID")
@click.argument("words", metavar="TEXT", nargs=-1)
@_child
@output.json_option
def reply(run_id: str, words: tuple[str, ...], child: int | None, as_json: bool) -> int:
    """Send a child a further message, on its model and within its limits.

    polyroute runs reply last "Also handle an empty list"
    """
    text = stdin.or_argument(words)
    stdin.refuse_unread("Put it into the reply's text")
    with progress.display() as watcher:
        view = dispatch.reply(dispatch.find(run_id, only_here=True), text, child, watcher)
    if as_json or view.failure or not (child or getattr(view.result, "out", None)):
        return results.finish(view, as_json)
    from polyroute.cli.outcomes import show_child

    return show_child(view, child or 1)


@click.command(cls=Command)
@click.argument("run_id", metavar="ID")
@_child
@output.json_option
def log(run_id: str, child: int | None, as_json: bool) -> None:
    """Show what was asked, which tools ran, and what came back.

    polyroute runs log last --child 2
    """
    from polyroute.runs.log import read

    output.show(read(results.found(run_id), child), as_json, _show_log)


def _show_log(shown: "Log") -> None:
    for call in shown.calls:
        spent = f"{call.seconds:.1f} s · {call.usage.tokens:,} tokens"
        facts = f" · {call.model or 'no model'} · {call.status} · {spent}"
        say(facts, lead=f"== {call.label}", colour=output.COLOURS.get(call.status, "red"))
        say(f"asked:\n{_indented(call.prompt)}")
        for use in call.tool_uses:
            given = use.command or json.dumps(use.arguments, ensure_ascii=False)
            state = " (failed)" if use.failed else ""
            if use.failed and not use.output and call.status in ("running", "interrupted"):
                state = " (not ended)"
            say(f"tool{state}: {use.name} {one_line(given, 160)}")
            if use.output:
                say(_indented(one_line(use.output, 160)))
        silence = "no answer yet" if call.status == "running" else "no answer"
        say(f"answered:\n{_indented(call.text)}" if call.text else silence)
        say(f"error: {call.error}\n" if call.error else "")
    if not shown.calls:
        say("The run made no model call.")


def _indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.split("\n"))

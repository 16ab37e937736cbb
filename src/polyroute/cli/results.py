"""A run, for people. The answer goes to stdout, and all that is about it to stderr."""

from collections.abc import Mapping
from importlib import import_module

from polyroute import dispatch
from polyroute.cli import output
from polyroute.cli.output import say
from polyroute.runs.store import Run
from polyroute.runs.views import RunView
from polyroute.runtimes.jobs import Usage

_PRINTERS = {"run": "outcomes", "brain": "briefs", "verify": "checks"}
"""For each operation, the module whose `show_result(view, result)` prints its result."""


def found(run_id: str, kind: str = "") -> Run:
    """For a command that writes no file of the user's, and so may take `last` from another folder."""
    run = dispatch.find(run_id, kind=kind)
    output.warn([run.remark] if run.remark else [])
    return run


def finish(view: RunView, as_json: bool) -> int:
    """Show a run of any operation, and give its exit status."""
    if as_json:
        output.print_json(view.as_json())
        if view.error:
            output.explain(*view.error)
    else:
        _plainly(view)
    return output.EXIT_CODES[view.status]


def _plainly(view: RunView) -> None:
    if view.result:
        import_module(f"polyroute.cli.{_PRINTERS[view.kind]}").show_result(view, view.result)
    elif view.error:
        remarks(view)
        footer(view)
    if view.summary and view.status in ("running", "interrupted"):
        run_id = view.summary.run_id
        say(f"{run_id} is {view.status}")
        output.table([(f"  {label}", state) for label, state in (view.progress or {}).items()])
        say(
            f"Next: polyroute runs {'show --wait' if view.status == 'running' else 'resume'} {run_id}",
            err=True,
        )
    if view.way_back:
        say(f"  {view.way_back}", err=True)


def remarks(view: RunView, *, gaps: bool = True) -> None:
    """The warnings, gaps and error."""
    if result := view.result:
        output.warn(result.warnings)
        if gaps:
            output.warn([gap for gap in result.gaps if gap != result.error], "gap")
    if view.error:
        output.explain(*view.error)


def footer(view: RunView, *lines: str, usage: Mapping[str, Usage] | None = None, word: str = "") -> None:
    """The status (or `word`), the run's id, what it spent (by default, by model), and what to do next."""
    if not view.summary:
        return
    run_id = view.summary.run_id
    say(f" · run {run_id}", lead=word or view.status, colour=output.COLOURS.get(view.status), err=True)
    if usage is None:
        usage = view.accounts.usage_by_model if view.accounts else {}
    for name, each in usage.items():
        say(
            f"  {name}: {each.input_tokens:,} in, {each.output_tokens:,} out, {cost(each.cost_usd)}", err=True
        )
    for line in filter(None, [*lines, view.way_on]):
        say(f"  {line}", err=True)


def cost(dollars: float | None) -> str:
    return "cost unknown" if dollars is None else f"${dollars:.4f}"

"""`brain`."""

from typing import TYPE_CHECKING, Any

import click

from polyroute import dispatch
from polyroute.brain.request import ROUNDS, for_objective
from polyroute.checking.reports.naming import place_of
from polyroute.cli import output, progress, results, stdin
from polyroute.cli.help import Command
from polyroute.formats.text import listed
from polyroute.routing.caller import PERSON
from polyroute.runs.views import RunView

if TYPE_CHECKING:
    from polyroute.brain.result import Brief


@click.command(
    cls=Command,
    sections={
        "What to read": ["sources", "sources_only", "web", "read_all", "depth"],
        "What to write": ["style", "strict"],
        "Go on from an earlier brief": ["from_run", "revise"],
        "Limit the cost": ["max_tokens", "max_cost"],
        "Steer the research": ["plan_only", "plan", "debug"],
    },
)
@click.argument("words", metavar="[QUESTION]", nargs=-1)
@click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="PATH_OR_URL",
    help="A file, folder or URL to use; repeatable. A local one turns the web off.",
)
@click.option("--sources-only", is_flag=True, help="Use the given sources, and not the web.")
@click.option("--web", is_flag=True, help="Use the web too, though that may send it words of your files.")
@click.option("--style", default="", help="The brief's language, length or outline.")
@click.option(
    "--depth", type=click.Choice(list(ROUNDS)), help="One round of research, up to two (the default) or four."
)
@click.option("--from", "from_run", metavar="RUN_ID", help="Follow up on that run, starting from its claims.")
@click.option("--revise", metavar="TEXT", help="Change the brief of --from as this says, with no research.")
@click.option("--read-all", is_flag=True, help="Have every given source read whole, in parts.")
@click.option(
    "--strict", is_flag=True, help="Keep only cited statements, and none of the writer's own judgement."
)
@click.option("--plan-only", is_flag=True, help="Stop after the plan, and print it.")
@click.option("--plan", metavar="FILE", help="Start from an edited plan.")
@click.option("--debug", is_flag=True, help="One task at a time, with every prompt and reply.")
@click.option(
    "--max-tokens", type=click.IntRange(min=1), metavar="N", help="Stop calling models after N tokens."
)
@click.option("--max-cost", type=float, metavar="DOLLARS", help="Stop calling models after that cost.")
@click.option("--detach", is_flag=True, help="Go on in the background, and print the run's id.")
@output.json_option
def brain(words: tuple[str, ...], as_json: bool, detach: bool, **options: Any) -> int:
    """Research a question, and write a brief whose figures were checked against their sources.

    polyroute brain "How large is the sodium-ion battery market?"
    polyroute brain "How did the third quarter go?" --source reports --style "200 words"
    polyroute brain --from last --revise "Half the length, for the board"
    """
    objective = stdin.or_argument(words, needed=not options["plan"] and options["revise"] is None)
    stdin.refuse_unread("Save it, and name the file with --source")
    with progress.display(plain=options["debug"]) as watcher:
        view = dispatch.start(for_objective(objective, PERSON, **options), detach=detach, watcher=watcher)
    return results.finish(view, as_json)


def show_result(view: RunView, brief: "Brief") -> None:
    if brief.text:
        output.say(brief.text.rstrip())
    results.remarks(view, gaps=not (brief.text and brief.report))  # a brief names its own
    lines = []
    if in_part := [each for each in brief.coverage if each.shown < 1]:
        shares = [
            f"{each.shown:.0%} of {place_of(each.url)}{' (searched)' if each.searched else ''}"
            for each in in_part
        ]
        lines.append(f"researchers saw: {listed(shares, 3)}")
    if brief.report:
        removed = f"{brief.removed} removed; it says why" if brief.removed else "0 removed"
        lines.append(f"report: {brief.report} ({removed})")
    if brief.text and brief.hint:
        lines.append(brief.hint)
    if brief.report and brief.text and view.summary:
        lines.append(f"for Word: polyroute runs export {view.summary.run_id} brief.docx")
    if brief.plan and view.summary:
        lines.append(
            f"edit {view.summary.run_dir}/orchestrator.json, then give it to `polyroute brain --plan`"
        )
    results.footer(view, *lines, usage=view.accounts.usage_by_role if view.accounts else None)

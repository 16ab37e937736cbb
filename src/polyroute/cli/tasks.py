"""`route` and `run`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click

from polyroute.cli import output, stdin
from polyroute.cli.help import Command
from polyroute.delegate import request
from polyroute.errors import PolyrouteError
from polyroute.formats import json_file
from polyroute.formats.files import DOCUMENT_LIMIT, read_text
from polyroute.formats.resources import default_data
from polyroute.formats.schema import Names, conform, fields_of, from_data, required_type
from polyroute.formats.text import one_line
from polyroute.routing.caller import PERSON, Caller
from polyroute.routing.decision import Routed
from polyroute.routing.task import FIELDS, PARTS, Task
from polyroute.runtimes import RUNNABLE

F = TypeVar("F", bound=Callable[..., Any])
_MAY_BE_EMPTY = ("description", "context", "agent", "profile")
_HEADINGS = {
    "What": "The task",
    "Proof": "Prove the work",
    "Batch": "Many files",
    "Choice": "Choose the model and the tools",
    "Cost": "Limit the cost",
    "Nature": "Describe the task, where its words mislead the router",
    "Size": "Give its size, where its paths do not",
}
_ALSO = {
    "What": ["file", "write_allowed", "plan"],
    "Proof": ["no_protect"],
    "Batch": ["each", "out", "force"],
    "Choice": ["model", "provider", "runtime", "preset"],
}
"""The options that are no field of a task, or are looked for under another heading than their group's."""
_SECTIONS = {
    heading: [name for name, about in FIELDS.items() if about.group == group] + _ALSO.get(group, [])
    for group, heading in _HEADINGS.items()
}


def _flag_for(name: str) -> Callable[[F], F]:
    about, kind = FIELDS[name], required_type(fields_of(Task)[name].type)
    flag = "path" if name == "paths" else name.replace("_", "-")
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=about.help)
    return click.option(
        f"--{flag}",
        name,
        type=_value_type(kind),
        multiple=kind == Names or get_origin(kind) is tuple,
        metavar=about.value,
        hidden=name == "description",
        help=about.help + (" `-` reads it from stdin." if name == "context" else ""),
    )


def _value_type(kind: Any) -> "click.ParamType[Any]":
    base, *bounds = get_args(kind) or [kind]
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if base is float:
        return click.FloatRange(min=0, min_open=True)
    return click.IntRange(min=bounds[0].ge) if base is int else click.STRING


def _task_options(command: F) -> F:
    """Each field of a task is a flag, but for the lists of tasks and of models."""
    options = [
        click.argument("words", metavar="[DESCRIPTION]", nargs=-1),
        click.option("--file", metavar="TASK", help="A task as JSON or YAML; flags win over it."),
        click.option(
            "--each", multiple=True, metavar="PATH", help="One child for each such path; repeatable."
        ),
        *(_flag_for(name) for name in FIELDS if name not in (*PARTS, "provider_preferences")),
        click.option("--no-protect", is_flag=True, help="Let changes to the tests count for the check."),
        click.option("--provider", metavar="NAME", help="Its provider; by default, Hermes's own."),
        click.option("--model", metavar="NAME", help="An exact model, or a pattern such as claude-sonnet-*."),
        click.option("--plan", is_flag=True, help="First have a fast model split the task into parts."),
        click.option("--preset", metavar="NAME", help="A set of routing rules: default or kael."),
        output.json_option,
    ]
    for add in reversed(options):
        command = add(command)
    return command


def _task(
    words: tuple[str, ...],
    file: str | None,
    each: tuple[str, ...],
    provider: str | None,
    model: str | None,
    no_protect: bool,
    **flags: Any,
) -> Task:
    words, more = _without_paths(words, bool(each), bool(flags["paths"]))
    if each:
        each += more
    else:
        flags["paths"] += more
    if flags["context"] == "-":
        flags["context"] = stdin.or_argument(("-",))
    for name, value in flags.items():
        if value == "" and name not in _MAY_BE_EMPTY:
            raise PolyrouteError(
                f"--{name.replace('_', '-')} is empty", hint="Give it a value, or leave it out."
            )
    if flags["schema"]:
        flags["schema"] = _schema_in(Path(flags["schema"]))
    task = _from_file(file) if file else {}
    task |= {name: value for name, value in flags.items() if value not in (None, ())}
    if no_protect and flags["protect"]:
        raise PolyrouteError("--protect and --no-protect contradict each other", hint="Give one of the two.")
    if no_protect:
        task["protect"] = []
    if description := stdin.or_argument(words, needed=not (file or task.get("description") or flags["ask"])):
        task["description"] = description
    if provider or model:
        task["provider_preferences"] = [{"provider": provider, "model": model}]
    if each:
        task["subtasks"] = [*task.get("subtasks", ()), *({"paths": [path]} for path in each)]
    if not task:
        raise PolyrouteError(
            "there is no task", hint='Describe one, as in `polyroute route "Review this diff"`.'
        )
    stdin.refuse_unread("Add `--context -` to give it to the child")
    return from_data(task, Task, "task")


def _without_paths(
    words: tuple[str, ...], each: bool, paths: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A shell turns `--each *.py` into one value and more arguments, which are no part of the description."""
    if not (each or paths):
        return words, ()
    more = tuple(filter(os.path.exists if len(words) > 1 else os.path.isfile, words))
    rest = tuple(word for word in words if word not in more)
    if more and (len(rest) > 1 or (each and paths)):
        raise PolyrouteError(
            f"'{more[0]}' may be a path, or a word of the description",
            hint="Put the description in quotes, and give each path its own --each or --path.",
        )
    return rest, more


def _schema_in(path: Path) -> dict[str, Any]:
    data = json_file.parse_either(read_text(path), str(path), None).data
    if not isinstance(data, dict):
        raise PolyrouteError(f"{path}: holds no JSON Schema", hint='Write one, such as {"type": "object"}.')
    return data


def _from_file(name: str) -> dict[str, Any]:
    text = stdin.read() if name == "-" else read_text(Path(name), DOCUMENT_LIMIT)
    task: dict[str, Any] = conform(json_file.parse_either(text, name), Task)
    return task


@click.command(cls=Command, sections=_SECTIONS)
@_task_options
@click.option("--examples", is_flag=True, help="Route the five worked examples.")
def route(preset: str | None, as_json: bool, examples: bool, plan: bool, **given: Any) -> None:
    """Show which model and tools `run` would give a task, and why. It starts nothing.

    polyroute route "Review the diff of auth.py"
    polyroute route --examples
    """
    options = request.RunOptions(preset=preset, plan=plan and not examples)
    if not examples:
        output.show(request.route(_task(**given), PERSON, options), as_json, _explain)
        return

    def plainly(routed: list[Routed]) -> None:
        for number, example in enumerate(routed):
            if number:
                output.say()
            _explain(example)

    tasks = [from_data(task, Task, "example") for task in default_data("examples")]
    output.show([request.route(task, PERSON, options) for task in tasks], as_json, plainly)


@click.command(cls=Command, sections=_SECTIONS)
@_task_options
@click.option(
    "--runtime",
    type=click.Choice(RUNNABLE),
    metavar="NAME",
    help=f"Run every child on one of: {', '.join(RUNNABLE)}.",
)
@click.option("--out", metavar="FILE", help="Write a row for each child, as .xlsx, .csv or .jsonl.")
@output.force_option
@click.option("--detach", is_flag=True, help="Go on in the background, and print the run's id.")
def run(as_json: bool, detach: bool, **given: Any) -> int:
    """Hand a task to other agents, and have code prove their work.

    Each such agent is called a child. It edits no file unless the task or an option allows that.

    polyroute run "Fix the date bug" --check "pytest -q" --worktree
    polyroute run "Review this file" --each auth.py --each db.py --model-role fast
    polyroute run --each-in invoices --ask "What is the total?" --out totals.xlsx
    """
    from polyroute import dispatch
    from polyroute.cli import progress, results

    options = request.RunOptions(**{name: given.pop(name) for name in request.RunOptions.__struct_fields__})
    task = _task(**given)
    caller = Caller(commands=tuple(filter(None, [given["check"]])))  # an agent's approvals saw this line
    with progress.display() as watcher:
        done = dispatch.run_prompt(task, options, watcher, detach=detach, caller=caller)
    if isinstance(done, Routed):
        output.show(done, as_json, _explain)
        return 0
    return results.finish(done, as_json)


def _explain(routed: Routed) -> None:
    chosen = routed.decision
    model = "/".join(filter(None, [chosen.provider, chosen.model])) or "the runtime's default"
    rows = {
        "lane": f"{chosen.lane} (rule {chosen.rule}: {'; '.join(chosen.reasons)})",
        "inferred": ", ".join(f"{name}={value}" for name, value in chosen.inferred.items()),
        "proposed": ", ".join(f"{name}={_briefly(value)}" for name, value in chosen.proposed.items()),
        "children": chosen.child_lane and f"{chosen.parallel_subtasks} × {chosen.child_lane}",
        "model": f"{model} (from: {chosen.model_source})",
        "fallbacks": ", ".join(each.model or "" for each in chosen.candidates[1:]),
        "tools": chosen.kind != "parent"
        and f"{', '.join(chosen.toolsets) or 'none'} (profile {chosen.profile})",
        "files": chosen.kind != "parent" and ("may be changed" if chosen.may_change else "stay as they are"),
        "command": chosen.command,
        "agents": ", ".join(routed.agents),
        "checks": ", ".join(routed.checks),
    }
    output.say(one_line(routed.task.description, 100) or "(no description)")
    output.table([(f"  {name}", value) for name, value in rows.items() if value])
    if chosen.proposed.keys() & {*PARTS}:
        for number, part in enumerate(routed.task.parts, start=1):
            output.say(f"  {number}. {one_line(part.description, 100)}")
    output.warn(chosen.warnings)


def _briefly(value: object) -> object:
    if not isinstance(value, list):
        return value
    return len(value) if isinstance(value[0], dict) else " ".join(value)

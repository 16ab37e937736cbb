"""What a release promises to programs: its API, flags, MCP arguments and JSON fields."""

import inspect
import json
import re
from functools import partial

import click
import msgspec

from polyroute import api
from polyroute.brain.records import FindingsRecord
from polyroute.checking.verifier import Verdict
from polyroute.cli import polyroute
from polyroute.delegate.places.repository import Origin
from polyroute.delegate.rounds import Round
from polyroute.delegate.sites import CheckedBefore
from polyroute.delegate.tree.history import Batch
from polyroute.delegate.tree.watch import WatchedState
from polyroute.delegate.tree.writing import Journal
from polyroute.dispatch import OPERATIONS
from polyroute.runs.answers import Answer, Carried, Exchange, Started
from polyroute.runs.ledger import Entry
from polyroute.runs.store import Record
from polyroute.sources.page import Page
from polyroute.sources.readers.markdown import MarkdownDocument
from support import briefs
from support.server import Reply
from support.workers import writes

SOLD, HELMETS = "It sold 12,000 bikes in 2025.", "Riders bought 48,000 helmets."
BIKES_URL, HELMETS_URL = "http://news.example/bikes", "http://news.example/helmets"
RUNS = {
    "run": ["run", "--file", "task.yaml"],
    "brain": ["brain", "How did the shop do?"],
    "verify": ["verify", "draft.md"],
}
QUICK_COMMANDS = [
    "route --file task.yaml",
    "read notes.txt",
    "verify draft.md --no-model",
    "runs show absent",
]
"""The docs describe the JSON of no other command that starts no run."""


def furnish(machine, server):
    """The inputs of `RUNS`. The page server is also the proxy, so that the URLs hold no port."""
    machine.with_search(server).env |= {"HTTP_PROXY": server.url, "http_proxy": server.url}
    server.page("/bikes", briefs.BIKES)
    server.page("/helmets", briefs.HELMETS)
    machine.write("notes.txt", "It has 3 shops.")
    machine.write(
        "task.yaml", {"subtasks": [{"description": "Say first", "paths": ["notes.txt"]}, "Say second"]}
    )
    sentences = [f"{SOLD[:-1]} [1]."] * 25 + [f"{HELMETS[:-1]} [2]."]  # two batches for the verifier
    machine.write("draft.md", "\n\n".join([*sentences, f"## Sources\n\n1. {BIKES_URL}\n2. {HELMETS_URL}\n"]))


def script(kind, *, whole, verifier=briefs.careful):
    """The model of a run of that kind. Unless it is `whole`, its second part fails."""
    refusal = Reply(status=400)
    if kind == "run":
        return lambda request: "FIRST" if "first" in request.prompt else "SECOND" if whole else refusal
    if kind == "verify":
        return lambda request: briefs.trusting(request) if whole or "12,000" in request.prompt else refusal
    second = [briefs.claim(HELMETS, HELMETS_URL)] if whole else refusal
    return briefs.crew({"sales": [briefs.claim(SOLD, BIKES_URL)], "helmets": second}, verification=verifier)


def fields(value, prefix=""):
    """The path of each field, with the type of its value unless that is null."""
    if isinstance(value, list):
        return {path for item in value for path in fields(item, f"{prefix}[]")}
    if isinstance(value, dict):
        own = {f"{prefix}.{key}" for key in value}
        return own.union(*(fields(inner, f"{prefix}.{key}") for key, inner in value.items()))
    if value is None:
        return set()
    return {f"{prefix}: {'float' if type(value) is int else type(value).__name__}"}


def functions():
    return {
        name: [
            f"{'keyword' if each.kind is each.KEYWORD_ONLY else place} {each.name}"
            + ("" if each.default is each.empty else f"={each.default!r}")
            for place, each in enumerate(inspect.signature(getattr(api, name)).parameters.values())
            if not each.name.startswith("_")
        ]
        for name in api.__all__
    }


def flags(group=polyroute, name="polyroute"):
    options = [each for each in group.params if isinstance(each, click.Option)]
    found = {
        name: sorted(flag + ("" if each.is_flag else " VALUE") for each in options for flag in each.opts)
    }
    for sub in group.list_commands(click.Context(group)) if isinstance(group, click.Group) else ():
        command = group.get_command(click.Context(group), sub)
        found |= {} if command.hidden else flags(command, f"{name} {sub}")
    return found


def mcp_arguments(machine):
    listing = machine("mcp", stdin=json.dumps({"id": 1, "method": "tools/list"}) + "\n").json["result"]
    return {
        tool["name"]: sorted(
            [
                *(f"{name}: {each['type']}" for name, each in tool["inputSchema"]["properties"].items()),
                f"required: {tool['inputSchema']['required']}",
            ]
        )
        for tool in listing["tools"]
    }


def json_fields(machine, server):
    """Even on a scripted machine, `run` starts the real Hermes: only that gives a session, or can detach."""
    found, really = {}, partial(machine.run, *machine.command)
    for kind, command in RUNS.items():
        server.script = script(kind, whole=True, verifier=briefs.pass_all)  # which gives a brief a warning
        start = really if kind == "run" else machine
        result = start(*command, "--json", code=None).json
        found[kind] = fields(result)
        found[f"runs show, {kind}"] = fields(machine("runs", "show", result["run_id"], "--json").json)
    started = really("run", "Say first", "--detach", "--json").json
    found["run --detach"] = fields(started)
    machine("runs", "show", started["run_id"], "--wait")
    server.script = script("brain", whole=True)
    found["brain --plan-only"] = fields(machine(*RUNS["brain"], "--plan-only", "--json").json)
    for command in QUICK_COMMANDS:
        found[command] = fields(machine(*command.split(), "--json", code=None).json)
    machine.run("git", "init", "-q")
    server.script = writes("new.txt", "new")
    found["run --worktree"] = fields(really("run", "Write it", "--worktree", "--check=true", "--json").json)
    for command in ("log", "diff", "apply"):
        found[f"runs {command}"] = fields(machine("runs", command, "last", "--json").json)
    return {name: sorted(paths) for name, paths in found.items()}


def documented(surface, checkout):
    """Only the names that the user docs of that checkout show."""
    pages = [checkout / "README.md", *checkout.glob("docs/*.md"), *checkout.glob("skills/**/*.md")]
    texts = (
        page.read_text("utf-8") for page in pages if page.stem not in ("architecture", "adding-a-runtime")
    )
    code = " ".join(span for text in texts for span in re.findall(r"(?s)```.*?```|`[^`]+`", text))
    shown = {word.lstrip("-").replace("-", "_") for word in re.findall(r"[\w-]+", code)}

    def is_shown(name):
        names = re.sub(r"^(keyword|\d+) |^required.*|[=:].*| VALUE", "", name)
        return shown.issuperset(word.lstrip("-").replace("-", "_") for word in re.findall(r"[\w-]+", names))

    return {
        part: {owner: list(filter(is_shown, names)) for owner, names in each.items()}
        for part, each in surface.items()
    }


def stored_shapes():
    """Each stored type's fields, with their kinds. `?` marks one that has a default."""
    kinds = [Record, Entry, Exchange, Started, Answer, Carried, Verdict, Round, Batch, Journal, WatchedState]
    kinds += [Origin, CheckedBefore, FindingsRecord, Page, MarkdownDocument]
    kinds += [each for row in OPERATIONS.values() for each in (row.module.REQUEST, row.module.RESULT)]
    types = msgspec.json.schema_components(kinds)[1]

    return {
        name: [
            f"{field}: {_kind_of(schema)}{'' if field in each.get('required', ()) else '?'}"
            for field, schema in each["properties"].items()
        ]
        for name, each in types.items()
    }


def _kind_of(schema):
    if "anyOf" in schema:
        return " or ".join(map(_kind_of, schema["anyOf"]))
    inner = schema.get("prefixItems") or [schema.get("items") or schema.get("additionalProperties")]
    own = schema.get("$ref", "").rpartition("/")[2] or schema.get("type") or "any"
    return own + (f"[{', '.join(map(_kind_of, inner))}]" if inner[0] else "")

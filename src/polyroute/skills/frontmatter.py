"""The one parser and validator of Markdown files with YAML frontmatter."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from polyroute.errors import PolyrouteError
from polyroute.formats import yaml_file
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import Document

_FENCE = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_HERMES_READS = 4000
_HERMES_SHOWS = 60
_MAX_LENGTH = {"name": 64, "description": 1024}


class Markdown(Struct, frozen=True):
    header: Document
    body: str
    body_start: int


class Flaw(Struct, frozen=True):
    level: Literal["error", "warning"]
    message: str
    """Starts with `file:line: `."""
    hint: str


def parse(text: str, name: str) -> Markdown:
    opening = _FENCE.match(text)
    if not opening:
        raise PolyrouteError(f"{name}:1: no frontmatter", hint="Make `---` the very first line.")
    closing = _FENCE.search(text, opening.end())
    if not closing:
        raise PolyrouteError(f"{name}:1: the frontmatter is never closed", hint="End it with a `---` line.")
    # The opening fence is YAML's own document marker, so line numbers stay those of the file.
    header = yaml_file.parse(text[: closing.start()], name)
    if not isinstance(header.data, dict):
        problem = "is empty" if header.data is None else "is not a mapping"
        raise PolyrouteError(
            f"{name}:2: the frontmatter {problem}", hint="Write `name:` and `description:` lines."
        )
    header.refuse_repeated_keys()
    return Markdown(header, text[closing.end() :], closing.end())


def validate(path: Path) -> list[Flaw]:
    """Errors are what breaks a skill in some runtime; style faults are warnings."""
    try:
        text = read_text(path)
        skill = parse(text, str(path))
    except PolyrouteError as error:
        return [Flaw("error", error.message, error.hint)]
    return list(_errors(skill, text)) or list(_warnings(skill.header, path))


def first_error(path: Path) -> Flaw | None:
    return next((flaw for flaw in validate(path) if flaw.level == "error"), None)


def _errors(skill: Markdown, text: str) -> Iterator[Flaw]:
    header = skill.header
    fence = header.at(len(header.text))
    if text[skill.body_start - 1] != "\n":
        problem = "no newline after the closing `---`, so Hermes drops the frontmatter"
        yield Flaw("error", f"{fence}: {problem}", "Add a line after it.")
    if skill.body_start > _HERMES_READS:
        problem = f"the frontmatter ends past the {_HERMES_READS:,} characters that Hermes reads"
        yield Flaw("error", f"{fence}: {problem}", "Move detail into the body.")
    for key, limit in _MAX_LENGTH.items():
        value, place = header.data.get(key), header.where([key])
        if value is None or (isinstance(value, str) and not value.strip()):
            yield Flaw("error", f"{place}: '{key}' is missing", f"Add a `{key}:` line.")
        elif not isinstance(value, str):
            yield Flaw("error", f"{place}: '{key}' is not text", "Put it in quotes.")
        elif key == "name" and (re.search(r"[/\\\x00-\x1f]", value) or not value.strip(".")):
            problem = "the name is not usable as one folder name"
            yield Flaw("error", f"{place}: {problem}", "Use letters, digits and hyphens.")
        elif len(value) > limit:
            level: Literal["error", "warning"] = "error" if key == "name" else "warning"
            yield Flaw(level, f"{place}: '{key}' is over {limit:,} characters", "Shorten it.")


def _warnings(header: Document, path: Path) -> Iterator[Flaw]:
    def warning(key: object, problem: str, hint: str) -> Flaw:
        return Flaw("warning", f"{header.where([key])}: {problem}", hint)

    name = header.data["name"]
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name):
        yield warning("name", "the name is not lower case with hyphens", "Write it like `my-skill`.")
    if name != path.absolute().parent.name:
        yield warning("name", "the name differs from the folder's", "Rename one of them.")
    if len(header.data["description"].strip()) > _HERMES_SHOWS:
        problem = f"Hermes's index cuts a description of over {_HERMES_SHOWS} characters"
        yield warning("description", problem, "Put the trigger in the first 57.")
    if extra := [str(key) for key in header.data if key not in _SPEC_KEYS]:
        problem = f"keys outside the Agent Skills specification: {', '.join(extra)}"
        yield warning(extra[0], problem, "Move them under `metadata` to share the skill widely.")

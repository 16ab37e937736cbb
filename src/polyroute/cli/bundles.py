"""`skills`."""

from pathlib import Path
from typing import Any

import click

from polyroute.cli import output
from polyroute.cli.help import Group
from polyroute.cli.output import say
from polyroute.errors import PolyrouteError
from polyroute.formats.schema import as_json as to_json
from polyroute.formats.text import counted
from polyroute.skills import frontmatter, locator


@click.group(cls=Group)
def skills() -> None:
    """Show polyroute's two skills, or validate any skill.

    polyroute skills show polybrain
    """


def _described(name: str) -> dict[str, Any]:
    skill = locator.bundle(name)
    files = list(locator.contents(locator.bundles()[name]))
    return {"name": name, "description": skill.header.data["description"], "files": files}


@skills.command("list")
@output.json_option
def list_skills(as_json: bool) -> None:
    """List polyroute's skills.

    polyroute skills list
    """
    listed = {"skills": [_described(name) for name in locator.bundles()]}
    output.show(
        listed, as_json, lambda _: output.table([(s["name"], s["description"]) for s in listed["skills"]])
    )


@skills.command()
@click.argument("name")
@output.json_option
def show(name: str, as_json: bool) -> None:
    """Print one of them.

    polyroute skills show polybrain
    """
    skill = locator.bundle(name)
    result = {**_described(name), "frontmatter": skill.header.data, "body": skill.body}
    output.show(result, as_json, lambda _: say(f"{skill.header.text}---\n{skill.body.rstrip()}"))


@skills.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@output.json_option
def validate(paths: tuple[Path, ...], as_json: bool) -> int:
    """Validate a SKILL.md, a skill's folder or a tree of skills; by default, polyroute's.

    polyroute skills validate .
    """
    files: list[Path] = []
    for path in paths or [Path(str(bundle)) for bundle in locator.bundles().values()]:
        if not (found := [path] if path.is_file() else list(locator.skill_files(path))):
            raise PolyrouteError(f"{path}: holds no SKILL.md", hint="Name a skill's folder, or one above it.")
        files += found
    findings = {file: frontmatter.validate(file) for file in files}
    every = [finding for found in findings.values() for finding in found]
    errors = sum(finding.level == "error" for finding in every)

    def plainly(_: object) -> None:
        for finding in every:
            say(
                f"{finding.message}. {finding.hint}",
                lead=f"{finding.level}: ",
                colour="red" if finding.level == "error" else "yellow",
            )
        counts = {"skill": len(findings), "error": errors, "warning": len(every) - errors}
        say(", ".join(counted(number, noun) for noun, number in counts.items()))

    listed = [
        {"path": str(file), "valid": all(each.level != "error" for each in found), "findings": to_json(found)}
        for file, found in findings.items()
    ]
    output.show({"skills": listed, "errors": errors, "warnings": len(every) - errors}, as_json, plainly)
    return 1 if errors else 0

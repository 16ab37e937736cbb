"""Recognises a person's prompt that names a skill, and finds the operation behind it."""

import re
from collections.abc import Sequence
from pathlib import Path

from polyroute.errors import PolyrouteError
from polyroute.formats.files import read_text
from polyroute.formats.yaml_file import section
from polyroute.skills import frontmatter, locator

_COMMAND = re.compile(r"/(?:skill[ \t]+|polyroute:)?([A-Za-z0-9][\w.-]*)(?:\s+(.*))?", re.DOTALL)


def operation_for(prompt: str, roots: Sequence[Path]) -> tuple[str, str] | None:
    """The operation that the named skill asks for, and the rest of the prompt.

    The runtime's installed copy of a skill counts before the shipped one. An invalid skill raises.
    """
    command = _COMMAND.fullmatch(prompt)
    if not command:
        return None
    name = command[1]
    if folders := locator.namesakes(roots, [name])[name]:
        path = folders[0] / "SKILL.md"
        if error := frontmatter.first_error(path):
            raise PolyrouteError(error.message, hint=error.hint)
        skill = frontmatter.parse(read_text(path), str(path))
    elif name in locator.bundles():
        skill = locator.bundle(name)
    else:
        return None
    operation = section(skill.header.data, "metadata", "polyroute").get("operation")
    return (str(operation), (command[2] or "").strip()) if operation else None

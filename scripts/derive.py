"""Writes what derives from the declarations of a task's fields: python scripts/derive.py"""

import json
import re
from pathlib import Path

from polyroute.routing.task import FIELDS
from polyroute.serve.schemas import plugin_schemas

CHECKOUT = Path(__file__).parents[1]
_HEADER = "| Field | Group | Parts take it over | Meaning |\n"


def derived() -> dict[Path, str]:
    page = CHECKOUT / "docs" / "routing.md"
    rows = [
        f"| `{name}` | {about.group} | {'yes' if about.inherited else ''} | {about.help} |\n"
        for name, about in FIELDS.items()
    ]
    table = "".join([_HEADER, "|---|---|---|---|\n", *rows])
    parameters = json.dumps(plugin_schemas(), indent=2) + "\n"
    return {
        page: re.sub(rf"{re.escape(_HEADER)}(\|.*\n)*", lambda _: table, page.read_text("utf-8")),
        CHECKOUT / "src/polyroute/runtimes/hermes/plugin/parameters.json": parameters,
    }


if __name__ == "__main__":
    for path, content in derived().items():
        path.write_text(content, encoding="utf-8", newline="\n")

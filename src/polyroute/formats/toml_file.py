"""TOML, with errors that name the file and line."""

import re
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats.yaml_file import check_limits

_TOKEN = re.compile(r'''#.*|"""[\s\S]*?"""|\'{3}[\s\S]*?\'{3}|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*'?|[][{}=,]''')


def parse(text: str, name: str) -> dict[str, Any]:
    import tomllib

    _check_size(text, name)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = found[1] if found else text.count("\n") + 1
        raise PolyrouteError(f"{name}:{line}: not valid TOML: {error}", hint="Mend the TOML there.") from None


def _check_size(text: str, name: str) -> None:
    """Before parsing, which would take many seconds on a file past the limits."""
    nodes = depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("=", ",", "[", "{"):
            nodes += 1
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        check_limits(name, nodes, depth)

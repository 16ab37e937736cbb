"""Edits for TOML: whole tables by line, and tomlkit for values and for other layouts."""

import re
from collections.abc import Iterator
from typing import Any

from polyroute.formats.yaml_file import Document, KeyPath
from polyroute.install.editors import lines


def _dotted(path: KeyPath) -> str:
    return r"\s*\.\s*".join(f"[\"']?{re.escape(key)}[\"']?" for key in path)


def where(document: Document, path: KeyPath) -> str:
    for keys in (path, path[-1:], path[:1]):
        if found := re.search(rf"^[ \t\[]*{_dotted(keys)}\s*[].=]", document.text, re.MULTILINE):
            return document.at(found.start())
    return document.at(0)


def put(document: Document, path: KeyPath, value: Any) -> Iterator[str]:
    import tomlkit

    if isinstance(value, dict):
        table = [f"[{'.'.join(path)}]", *tomlkit.dumps(value).splitlines()]
        yield lines.append(document.text, ["", *table] if document.text else table)
    whole = tomlkit.parse(document.text)
    parent: Any = whole
    for key in path[:-1]:
        parent = parent.setdefault(key, {})
    parent[path[-1]] = value
    yield tomlkit.dumps(whole)


def remove(document: Document, path: KeyPath) -> Iterator[str]:
    """tomlkit would take the comments above the next table along, so try by line first."""
    import tomlkit

    kept: list[str] = []
    inside = False
    for line in document.text.splitlines(keepends=True):
        if re.match(r"\s*\[+\s*[\w\"'-][^,]*\]\s*(#|$)", line):
            inside = bool(re.match(rf"\s*\[\s*{_dotted(path)}\s*[].]", line))
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    yield "".join(kept)
    whole = tomlkit.parse(document.text)
    parent: Any = whole
    for key in path[:-1]:
        parent = parent[key]
    del parent[path[-1]]
    yield tomlkit.dumps(whole)

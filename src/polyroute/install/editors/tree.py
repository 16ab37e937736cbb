"""Splices for YAML and JSON, at the positions that their parsers give. JSON is YAML's flow style."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from polyroute.formats.yaml_file import Document, KeyPath, Node
from polyroute.install.editors import lines

_COMMENT = re.compile(r"#[^\r\n]*|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_BLOCK_HEADER = re.compile(r"(?:[!&]\S* +)*[|>][^\r\n]*")
_COMMA = re.compile(r"((?:\s|#[^\r\n]*|//[^\r\n]*|/\*.*?\*/)*+),[ \t]*", re.DOTALL)


class _Place:
    """As far as a path is written out: the node there, its key and parent, and the rest of the path."""

    def __init__(self, document: Document, path: KeyPath) -> None:
        self.parent: Node | None = None
        self.key: Node | None = None
        self.node, self.rest = document.root, list(path)
        while self.node and self.rest and (pair := self.node.pair(self.rest[0])):
            self.parent, (self.key, self.node) = self.node, pair
            del self.rest[0]
        self.in_flow = bool(self.parent and self.parent.flow)


def placeholder(document: Document, path: KeyPath) -> str | None:
    place = _Place(document, path)
    if place.rest or not place.node:
        return "absent"
    return None if place.node.children else document.text[place.node.start : place.node.end].rstrip()


def put(document: Document, path: KeyPath, value: Any, syntax: str = "yaml") -> Iterator[str]:
    text, place = document.text, _Place(document, path)
    node, key = place.node, place.key
    for name in reversed(place.rest):
        value = {name: value}
    if node is None or (key is None and node.kind != "map"):
        yield from _fill_empty(text, node, value, syntax)
        return
    adds_a_key = bool(place.rest) and node.kind == "map"
    merges = bool(place.rest) and node.kind == "alias"  # what the alias stands for is kept by a merge key
    is_new_collection = isinstance(value, dict | list) and (place.rest or not node.children)
    if adds_a_key and not node.flow:
        yield from _add_to_block(text, key, node, value)
    elif adds_a_key and (node.children or not key or place.in_flow):
        yield _add_to_flow(text, node, value)
    elif place.in_flow or not is_new_collection:
        yield _replace(text, place, f"{{<<: {node.value}, {_flow(value)[1:]}" if merges else _flow(value))
    else:
        assert key
        indent = lines.indent_at(text, key.start) + "  "
        merged = [f"{indent}<<: {node.value}"] if merges else []
        yield lines.insert_below(_replace(text, place, ""), key.end, merged + _block(value, indent))


def append(document: Document, path: KeyPath, items: list[Any]) -> Iterator[str]:
    """`items` is the whole list, the new one last."""
    text, place = document.text, _Place(document, path)
    node = place.node
    if place.rest or not node or node.kind != "list" or not node.children:
        yield from put(document, path, items)
    elif node.flow:
        yield f"{text[: node.children[-1].end]}, {_flow(items[-1])}{text[node.children[-1].end :]}"
    else:
        last = node.children[-1]
        dash = text[lines.start_of(text, last.start) : last.start]
        dash = dash if "-" in dash else f"{lines.indent_at(text, node.start)}- "
        yield lines.insert_below(text, _last_character(last), [dash + items[-1]])


def remove(document: Document, path: KeyPath) -> Iterator[str]:
    place = _Place(document, path)
    if not place.rest and place.parent and place.key and place.node:
        yield _remove(document.text, place.parent, [place.key, place.node])


def remove_item(document: Document, path: KeyPath, index: int) -> Iterator[str]:
    place = _Place(document, path)
    if not place.rest and place.node and place.node.kind == "list":
        yield _remove(document.text, place.node, [place.node.children[index]])


def restore(document: Document, path: KeyPath, placeholder: str) -> Iterator[str]:
    place = _Place(document, path)
    if not place.rest and place.node and place.key:
        yield _replace(document.text, place, placeholder)


def _flow(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _block(value: Any, indent: str, step: int = 2) -> list[str]:
    text = yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=1 << 20, indent=step)
    return [indent + line for line in text.splitlines()]


def _last_character(node: Node) -> int:
    """A block scalar ends after its line end, on the next line; an empty value has no character."""
    return max(node.end - 1, 0)


def _fill_empty(text: str, root: Node | None, value: Any, syntax: str) -> Iterator[str]:
    """A document that has only comments, or a null as its `root`."""
    if syntax == "json":
        yield lines.append(text, json.dumps(value, indent=2, ensure_ascii=False).split("\n"))
    elif root is None:
        yield lines.append(text, _block(value, ""))
    else:
        yield lines.append(text[: root.start] + text[root.end :], _block(value, ""))
        yield lines.insert_below(text, root.start - 1, _block(value, ""))


def _add_to_block(text: str, key: Node | None, mapping: Node, pairs: dict[str, Any]) -> Iterator[str]:
    """As the first child, where no block scalar or comment of the user's can be in the way."""
    first = mapping.children[0].start
    indent = lines.indent_at(text, first)
    if key:
        step = len(indent) - len(lines.indent_at(text, key.start))
        yield lines.insert_below(text, key.end, _block(pairs, indent, step))
    else:
        yield lines.append(text, _block(pairs, indent))
    start, newline = lines.start_of(text, first), lines.newline_at(text, first)
    yield text[:start] + "".join(line + newline for line in _block(pairs, indent)) + text[start:]


def _add_to_flow(text: str, mapping: Node, pairs: dict[str, Any]) -> str:
    opening = text.index("{", mapping.start) + 1
    if not mapping.children:
        return text[:opening] + _flow(pairs)[1:-1] + text[opening:]
    first = mapping.children[0].start
    if lines.start_of(text, first) < opening or "/*" in text[opening : lines.end_of(text, opening)[0]]:
        return f"{text[:opening]}{_flow(pairs)[1:-1]}, {text[opening:]}"
    indent = lines.indent_at(text, first)
    step = indent[len(lines.indent_at(text, opening - 1)) :] or "  "
    pretty = json.dumps(pairs, indent=step, ensure_ascii=False).split("\n")[1:-1]
    added = [indent + line.removeprefix(step) for line in pretty]
    return lines.insert_below(text, opening, [*added[:-1], f"{added[-1]},"])


def _comments(text: str, start: int, end: int, nodes: Sequence[Node]) -> list[str]:
    """The comments in a stretch of text that holds `nodes`."""
    leaves = [each for node in nodes for each in node.walk() if each.kind in ("scalar", "alias")]
    edges = [start]
    for leaf in leaves:
        header = _BLOCK_HEADER.match(text, leaf.start, leaf.end)  # its line may end in a comment
        edges += [header.end() if header else leaf.start, leaf.end]
    gaps = zip(edges[::2], [*edges[1::2], end], strict=True)
    return [found for gap in gaps for found in _COMMENT.findall(text, *gap)]


def _replace(text: str, place: _Place, new: str) -> str:
    """Put text for a value. Comments from inside the old value move to lines of their own."""
    key, node = place.key, place.node
    assert key and node
    if text[node.start : node.end] == new:
        return text
    colon = text.index(":", key.end) + 1
    same_line = lines.start_of(text, node.start) <= colon
    start = node.start if same_line and new and node.end > node.start else colon
    end = len(text[: node.end].rstrip("\r\n")) if node.end > node.start else max(node.end, colon)
    comments = _comments(text, start, end, [node])
    if not same_line and (beside := re.match(r"[ \t]+#[^\r\n]*", text[colon:end])):
        new, comments = new + beside[0], comments[1:]
    edited = text[:start] + (f" {new}" if new and start == colon else new) + text[end:]
    return lines.insert_below(edited, key.end, [lines.indent_at(text, key.start) + each for each in comments])


def _remove(text: str, parent: Node, nodes: list[Node]) -> str:
    """Take out a pair or an item, and keep any comment that stood in it."""
    start, end = nodes[0].start, nodes[-1].end
    indent = lines.indent_at(text, start)
    if not parent.flow:
        last = _last_character(nodes[-1])
        comments = _comments(text, start, max(lines.end_of(text, last)[0], end), nodes)
        return lines.replace(text, start, last, [indent + comment for comment in comments])
    line_break = lines.newline_at(text, start) + indent
    kept = "".join(each + line_break for each in _comments(text, start, end, nodes))
    position = next(index for index, child in enumerate(parent.children) if child is nodes[0])
    if comma := _COMMA.match(text, end):
        before, after = text[:start], (comma[1] if comma[1].strip() else "") + text[comma.end() :]
    elif position and (comma := _COMMA.match(text, parent.children[position - 1].end)):
        before, after = text[: comma.end(1)] + text[comma.end() : start], text[end:]
    else:
        before, after = text[:start], text[end:]
    edited, at = before + kept + after, len(before + kept)
    if not edited[lines.start_of(edited, at) : lines.end_of(edited, at)[0]].strip():
        return lines.replace(edited, at, at, [])
    return edited

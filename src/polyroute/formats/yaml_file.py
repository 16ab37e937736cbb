"""YAML as Hermes reads it (libyaml's safe loader), within limits and with positions."""

from __future__ import annotations

import pickle
import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import yaml
from msgspec import Struct
from msgspec.structs import replace

from polyroute.errors import PolyrouteError
from polyroute.formats.files import CONFIG_LIMIT, read_text

MAX_DEPTH = 100
MAX_NODES = 100_000
SPACE_AFTER_COLON = "Put a space after the colon of each key, as in `key: value`."
_SLIPS = {
    "\u00a0": "There is a no-break space there, as in text from a web page. Retype it as a plain space.",
    "```": "Remove the ``` lines of the code fence.",
    "\n\t": "Indent with spaces, not tabs.",
    r"(?m)^[ -]*[a-z_]+:[^\s/]": SPACE_AFTER_COLON,
}
_HASH_IN_TEXT = re.compile(r"[ \t]+(#[^\s#]\S{0,40})")
_AS_IN_JSON = re.compile(r"(?i)true|false|null|~|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?")
_OF_VALUES = ("enum", "const", "default", "example", "examples", "required", "type", "title", "description")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

KeyPath = Sequence[str]


class Node(Struct):
    """Where a value stands in the text. A map's children alternate between key and value."""

    kind: Literal["map", "list", "scalar", "alias"]
    start: int
    end: int
    value: str = ""
    flow: bool = False
    children: list[Node] = []

    def pairs(self) -> Iterator[tuple[Node, Node]]:
        children = self.children if self.kind == "map" else []
        return zip(children[::2], children[1::2], strict=True)

    def pair(self, key: object) -> tuple[Node, Node] | None:
        """Of duplicate keys the last one counts, as in Hermes."""
        found = [pair for pair in self.pairs() if pair[0].kind == "scalar" and pair[0].value == str(key)]
        return found[-1] if found else None

    def step(self, key: object) -> tuple[int, Node] | None:
        """Where a list's item or a map's key starts, and its value."""
        if self.kind == "list" and isinstance(key, int) and key < len(self.children):
            return self.children[key].start, self.children[key]
        pair = self.pair(key)
        return (pair[0].start, pair[1]) if pair else None

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def all_pairs(self) -> list[tuple[Node, Node]]:
        return [pair for node in self.walk() for pair in node.pairs()]


class Document(Struct, frozen=True):
    name: str
    text: str
    data: Any
    root: Node | None = None

    def at(self, offset: int) -> str:
        line = self.text.count("\n", 0, offset) + 1
        return f"{self.name}:{line}"

    def where(self, path: Sequence[object] = ()) -> str:
        """`file:line` of a key, or of its nearest ancestor that is written out."""
        if not self.root:
            return self.at(0)
        node, offset = self.root, self.root.start
        for key in path:
            if found := node.step(key):
                offset, node = found
        return self.at(offset)

    def source(self, path: Sequence[object]) -> str:
        """A scalar that has no quotes, as it was typed; empty for anything else."""
        if not self.root:
            return ""
        node = self.root
        for key in path:
            found = node.step(key)
            if not found:
                return ""
            _, node = found
        return self.text[node.start : node.end] if self._is_plain(node) else ""

    def _is_plain(self, node: Node) -> bool:
        return node.kind == "scalar" and not self.text.startswith(tuple("'\"|>"), node.start)

    def cut_texts(self, keys: Container[str]) -> Iterator[PolyrouteError]:
        """The texts under those keys that end at ` #42`. YAML takes that for a comment, and people don't."""
        if not self.root:
            return
        texts = [self.root]
        for key, value in self.root.all_pairs():
            if key.value in keys:
                texts += [value, *value.children]
        for node in texts:
            if self._is_plain(node) and (cut := _HASH_IN_TEXT.match(self.text, node.end)):
                yield PolyrouteError(
                    f"{self.at(node.end)}: `{cut[1]}` and what follows it is taken for a comment",
                    hint="Put the whole text in quotes. If it is a comment, put a space after the #.",
                )

    def refuse_repeated_keys(self) -> None:
        if not self.root:
            return
        for node in self.root.walk():
            seen = set()
            for key, value in node.pairs():
                is_decimal = key.value.isdigit() and value.start == value.end  # the 5 of `{a: 0,5}`
                if key.value in seen and key.value != "<<" and not is_decimal:
                    place = self.at(key.start)
                    raise PolyrouteError(
                        f"{place}: '{key.value}' is given twice", hint="Keep one of the two."
                    )
                seen.add(key.value)


def load(path: Path, limit: int = CONFIG_LIMIT) -> Document:
    """One request reads its settings several times, so a text that was just parsed is not parsed again."""
    document = _parsed(read_text(path, limit), str(path))
    return replace(document, data=copied(document.data))


@lru_cache(maxsize=8)
def _parsed(text: str, name: str) -> Document:
    return parse(text, name)


def copied(data: Any) -> Any:
    """As `deepcopy`, in a third of its time."""
    return pickle.loads(pickle.dumps(data))


def parse(text: str, name: str) -> Document:
    hint = "Mend the YAML there. Indent with spaces, and put a value with ': ' or '\\' in single quotes."
    try:
        root = _outline(text, name)
        return Document(name, text, yaml.load(text, _LOADER), root)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may get there first
            check_limits(name, 0, MAX_DEPTH + 1)
        opened, failed = error.context_mark, error.problem_mark
        mark = opened if opened and "scanning" in (error.context or "") else failed or opened
        problem = " ".join(filter(None, [error.context, error.problem]))
        line = mark.line + 1 if mark else 1
        near = "\n".join(text.split("\n", line + 1)[max(line - 2, 0) : line + 1])
        raise PolyrouteError(
            f"{name}:{line}: not valid YAML: {problem}", hint=slip_in(near) or hint
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.encode("utf-8", "replace").count(b"\n", 0, error.position) + 1
        raise PolyrouteError(
            f"{name}:{line}: holds a control character", hint="Remove it, and save the file as UTF-8."
        ) from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:  # PyYAML's, for a bad date or tag
        raise PolyrouteError(
            f"{name}:1: a value cannot be read: {error}", hint="Put that value in quotes."
        ) from None


def with_json_values(document: Document, key: str | None) -> Document:
    """In a JSON Schema, `NO`, `01` and `2024-03-01` are text. It is under `key`, or else the whole."""
    if not document.root:
        return document
    pairs = document.root.all_pairs()
    if key:
        schemas = [value for name, value in pairs if name.value == key]
        pairs = [pair for schema in schemas for pair in schema.all_pairs()]
    texts = [name for name, _ in pairs if name.value != "<<"]
    for name, value in pairs:
        if name.value in _OF_VALUES:
            items = value.children if value.kind == "list" else [value]
            texts += [each for each in items if name.value == "type" or not _AS_IN_JSON.fullmatch(each.value)]
    pieces, position = [], 0
    for node in sorted(texts, key=lambda node: node.start):
        if node.value and node.start >= position and document.text[node.start : node.end] == node.value:
            pieces += [document.text[position : node.start], "'", node.value.replace("'", "''"), "'"]
            position = node.end
    return parse("".join(pieces) + document.text[position:], document.name) if pieces else document


def slip_in(text: str) -> str | None:
    return next((hint for sign, hint in _SLIPS.items() if re.search(sign, text)), None)


def _outline(text: str, name: str) -> Node | None:
    """Build the tree of positions from parser events, refusing input past the limits as it comes."""
    top = Node("list", 0, 0)
    stack: list[tuple[Node, str | None, int]] = [(top, None, 0)]
    sizes: dict[str | None, int] = {}
    count = 0
    for event in yaml.parse(text, _LOADER):
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        siblings = stack[-1][0].children
        if isinstance(event, yaml.ScalarEvent):
            siblings.append(Node("scalar", start, end, event.value))
            sizes[event.anchor] = 1
            count += 1
        elif isinstance(event, yaml.AliasEvent):
            siblings.append(Node("alias", start, end, f"*{event.anchor}"))
            count += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            kind: Literal["map", "list"] = "map" if isinstance(event, yaml.MappingStartEvent) else "list"
            siblings.append(Node(kind, start, end, flow=bool(event.flow_style)))
            stack.append((siblings[-1], event.anchor, count))
            sizes[event.anchor] = MAX_NODES  # an alias inside its own anchor expands without end
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            node, anchor, before = stack.pop()
            node.end = end if node.flow else node.children[-1].end
            sizes[anchor] = count - before
        check_limits(f"{name}:{event.start_mark.line + 1}", count, len(stack) - 1)
    return top.children[0] if top.children else None


def check_limits(place: str, nodes: int, depth: int) -> None:
    if nodes > MAX_NODES:
        limit = f"{MAX_NODES:,} nodes (with any aliases expanded)"
    elif depth > MAX_DEPTH:
        limit = f"{MAX_DEPTH} levels"
    else:
        return
    raise PolyrouteError(f"{place}: past the limit of {limit}", hint="Make it smaller.")


def value_at(data: Any, keys: KeyPath) -> Any:
    """The value under nested keys; None where a level is missing or is no mapping."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def section(data: Any, *keys: str) -> dict[str, Any]:
    """The mapping at `keys` in another program's config; empty if there is none."""
    value = value_at(data, keys)
    return value if isinstance(value, dict) else {}


def overlaid(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    """Merge two mappings leaf by leaf; lists are replaced whole."""
    merged = dict(base)
    for key, value in top.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlaid(base[key], value) if both else value
    return merged

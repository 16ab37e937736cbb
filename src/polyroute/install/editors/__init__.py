"""Edits another program's config in place: by splicing its text, and never by writing it anew.

Every YAML writer drops comments, or changes values such as `'off'`.
Each syntax offers candidate texts. One is taken only if it parses to exactly the data that is
meant, so a layout that an editor misjudges gives a refusal and never a damaged file.
"""

from collections.abc import Iterable
from typing import Any

from polyroute.errors import PolyrouteError
from polyroute.formats import json_file, toml_file, yaml_file
from polyroute.formats.yaml_file import Document, KeyPath, section, value_at
from polyroute.install.editors import tables, tree

_EMPTY: tuple[Any, ...] = (None, {}, [])


class Editor:
    def __init__(self, text: str, name: str, syntax: str) -> None:
        self._name, self._syntax = name, syntax
        self.document = self._parse(text)
        self.texts = [text]
        """As it was at first, and after each edit."""
        if not isinstance(self.document.data, dict | None):
            raise self.refusal([], "the top level is not a mapping")

    def get(self, path: KeyPath) -> Any:
        return value_at(self.document.data, path)

    def refusal(
        self, path: KeyPath, problem: str, hint: str = "Mend that, then run it again."
    ) -> PolyrouteError:
        place = tables.where(self.document, path) if self._syntax == "toml" else self.document.where(path)
        return PolyrouteError(f"{place}: {problem}", hint=f"Nothing was changed. {hint}")

    def placeholder(self, path: KeyPath) -> str | None:
        """What stands where a collection could: "absent", or text such as `{}`, `~` or an alias."""
        if self._syntax == "toml":
            return "absent" if self.get(path) is None else None
        return tree.placeholder(self.document, path)

    def set(self, path: KeyPath, value: Any) -> None:
        if self._syntax == "toml":
            candidates = tables.put(self.document, path, value)
        else:
            candidates = tree.put(self.document, path, value, self._syntax)
        self._take(candidates, path, value)

    def append(self, path: KeyPath, item: str) -> None:
        items = [*(self.get(path) or []), item]
        self._take(tree.append(self.document, path, items), path, items)

    def discard(self, path: KeyPath, item: str) -> None:
        while item in (items := list(self.get(path) or [])):
            index = items.index(item)
            del items[index]
            self._take(tree.remove_item(self.document, path, index), path, items)

    def remove(self, path: KeyPath) -> None:
        module = tables if self._syntax == "toml" else tree
        others = {key: value for key, value in self.get(path[:-1]).items() if key != path[-1]}
        self._take(module.remove(self.document, path), path[:-1], others)

    def restore(self, path: KeyPath, placeholder: str) -> None:
        """Put back what stood in a collection's place, if nothing of the user's is in it now."""
        if placeholder != "absent":
            self._take(tree.restore(self.document, path, placeholder), path, self.get(path), needed=False)
        elif self.get(path) in _EMPTY and path[-1] in (self.get(path[:-1]) or {}):
            self.remove(path)

    def _take(self, candidates: Iterable[str], path: KeyPath, value: Any, *, needed: bool = True) -> None:
        expected = _with(self.document.data, path, value)
        for text in candidates:
            try:
                document = self._parse(text)
            except PolyrouteError:
                continue
            if _with(document.data, path, value_at(document.data, path)) == expected:
                self.document = document
                self.texts.append(text)
                return
        if needed:
            raise self.refusal(
                path,
                f"`{'.'.join(path)}` cannot be edited without changing something else",
                "Write that section out plainly, without anchors or merge keys, then run it again.",
            )

    def _parse(self, text: str) -> Document:
        if self._syntax == "toml":
            return Document(self._name, text, toml_file.parse(text, self._name))
        return (json_file.parse if self._syntax == "json" else yaml_file.parse)(text, self._name)


def _with(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy with one value set; an empty one counts as absent. Aliases of the old value keep it."""
    if not path:
        return None if value in _EMPTY else value
    inner = _with(value_at(data, path[:1]), path[1:], value)
    copy = {key: each for key, each in section(data).items() if key != path[0]}
    if inner is not None:
        copy[path[0]] = inner
    return copy or None

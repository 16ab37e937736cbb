"""Our entries in a runtime's config: the MCP server, and the name in the list of plugins."""

import json
import re
import shutil
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any

from msgspec import Struct

from polyroute.formats.yaml_file import section
from polyroute.install.editors import Editor
from polyroute.install.manifest import ConfigRecord, Splice, digest
from polyroute.runtimes.target import NAME, Target
from polyroute.settings.config import flattened

PLUGINS = ("plugins", "enabled")
_Path = tuple[str, ...]


class ConfigEdit(Struct, frozen=True):
    text: str
    record: ConfigRecord
    diff: list[str]
    """By key, and with no value of the user's, so that it can reveal no secret."""
    loses_something: bool = False


def add(text: str, target: Target, record: ConfigRecord, *, plugin: bool | None, force: bool) -> ConfigEdit:
    """`plugin` says whether the plugin is to be enabled; None leaves that as it is."""
    editor = Editor(text, str(target.config), target.syntax)
    path = (target.servers_key, NAME)
    shapes: dict[_Path, type] = {path[:1]: dict, path: dict}
    if plugin:
        shapes |= {PLUGINS[:1]: dict, PLUGINS: list}
    if force and not isinstance(editor.get(path), dict):
        del shapes[path]
    _check_shapes(editor, shapes)
    entry = editor.get(path)
    foreign = bool(entry) and not _is_ours(entry)
    if foreign and not force and not _is_dead(entry):
        raise editor.refusal(
            path, f"`{'.'.join(path)}` is some other server", "Rename that entry, or replace it with --force."
        )
    placeholders = dict(record.placeholders)
    if entry and isinstance(entry, dict):
        diff = _update_entry(editor, path, target.entry)
    else:
        placeholders |= _placeholders(editor, path[:1])
        diff = _set(editor, path, target.entry | target.entry_defaults)
    if plugin and NAME not in (editor.get(PLUGINS) or []):
        placeholders |= _placeholders(editor, PLUGINS[:1], PLUGINS)
        editor.append(PLUGINS, NAME)
        diff.append(f"+ plugins.enabled[]: {NAME}")
    elif plugin is False and _disable_plugin(editor, placeholders):
        diff.append(f"- plugins.enabled[]: {NAME}")
    edited, undo = editor.document.text, dict(record.undo)
    if edited != text:
        splices = [_undoing(old, new) for old, new in pairwise(editor.texts) if old != new]
        undo.setdefault(digest(edited.encode()), splices[::-1])
    return ConfigEdit(edited, ConfigRecord(record.created, placeholders, undo), diff, foreign)


def remove(text: str, target: Target, record: ConfigRecord) -> ConfigEdit:
    """Reverse setup's edits exactly while the file is as setup left it; else take out our entries."""
    path = (target.servers_key, NAME)
    before = Editor(text, str(target.config), target.syntax)
    undo = dict(record.undo)
    while splices := undo.pop(digest(text.encode()), None):
        for splice in splices:
            text = text[: splice.start] + splice.old + text[splice.start + splice.length :]
    editor = Editor(text, str(target.config), target.syntax)
    entry = editor.get(path)
    has_user_keys = False
    if isinstance(entry, dict) and _is_ours(entry):
        ours = dict(flattened(target.entry | target.entry_defaults))
        has_user_keys = any(key not in ours for key, _ in flattened(entry))
        editor.remove(path)
        _restore(editor, record.placeholders, path[:1])
    if target.has_plugin:
        _disable_plugin(editor, record.placeholders)
    diff = [f"- {'.'.join(path)}"] if before.get(path) != editor.get(path) else []
    if before.get(PLUGINS) != editor.get(PLUGINS):
        diff.append(f"- plugins.enabled[]: {NAME}")
    return ConfigEdit(editor.document.text, record, diff, has_user_keys)


def command_of(entry: dict[str, Any]) -> list[str]:
    parts = (entry.get(key) or [] for key in ("command", "args"))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def _update_entry(editor: Editor, path: _Path, wanted: dict[str, Any]) -> list[str]:
    """Gives the lines of the diff, as `_set` does."""
    entry, diff = editor.get(path), []
    for key in {"url", "headers", "transport"} & entry.keys():  # those of a remote server
        editor.remove((*path, key))
        diff.append(f"- {'.'.join(path)}.{key}: (hidden)")
    for where, value in _differences(path, entry, wanted):
        diff += _set(editor, where, value)
    return diff


def _set(editor: Editor, path: _Path, value: Any) -> list[str]:
    name = ".".join(path)
    diff = [] if editor.get(path) is None else [f"- {name}: (hidden)"]
    diff += [f"+ {key}: {json.dumps(each, ensure_ascii=False)}" for key, each in flattened({name: value})]
    editor.set(path, value)
    return diff


def _disable_plugin(editor: Editor, placeholders: dict[str, str]) -> bool:
    """Says whether it was enabled."""
    if not isinstance(editor.get(PLUGINS), list) or NAME not in editor.get(PLUGINS):
        return False
    editor.discard(PLUGINS, NAME)
    _restore(editor, placeholders, PLUGINS, PLUGINS[:1])
    return True


def _placeholders(editor: Editor, *paths: _Path) -> dict[str, str]:
    found = {".".join(path): editor.placeholder(path) for path in paths}
    return {name: text for name, text in found.items() if text is not None}


def _restore(editor: Editor, placeholders: dict[str, str], *paths: _Path) -> None:
    for path in paths:
        if (placeholder := placeholders.get(".".join(path))) is not None:
            editor.restore(path, placeholder)


def _check_shapes(editor: Editor, shapes: dict[_Path, type]) -> None:
    for path, shape in shapes.items():
        value = editor.get(path)
        if value not in (None, [], {}) and not isinstance(value, shape):
            names: dict[type, str] = {dict: "a mapping", list: "a list"}
            found = names.get(type(value), "a single value")
            raise editor.refusal(path, f"`{'.'.join(path)}` is {found}, expected {names[shape]}")


def _is_ours(entry: Any) -> bool:
    """It starts a polyroute, wherever that is or was."""
    names = (re.split(r"[\\/]", word)[-1].lower().removesuffix(".exe") for word in command_of(section(entry)))
    return NAME in names


def _is_dead(entry: Any) -> bool:
    """It can start nothing: no URL, no arguments, and at most a bare name that is no program here."""
    if not isinstance(entry, dict) or "url" in entry:
        return False
    words = command_of(entry)
    if len(words) != 1:
        return not words
    return not re.search(r"[\\/ ]", words[0]) and not shutil.which(words[0])


def _differences(path: _Path, actual: Any, wanted: Any) -> Iterator[tuple[_Path, Any]]:
    """Key by key, so that the user's own keys in our entry stay."""
    if isinstance(wanted, dict) and isinstance(actual, dict) and actual:
        for key, value in wanted.items():
            yield from _differences((*path, key), actual.get(key), value)
    # A user who has pinned one of the variables that we only forward has made it their own key.
    elif actual != wanted and not (actual and wanted == f"${{{path[-1]}}}"):
        yield path, wanted


def _undoing(old: str, new: str) -> Splice:
    def shared(one: str, other: str) -> int:
        return sum(takewhile(bool, map(str.__eq__, one, other)))

    start = shared(old, new)
    tail = shared(old[start:][::-1], new[start:][::-1])
    return Splice(start, len(new) - start - tail, old[start : len(old) - tail])

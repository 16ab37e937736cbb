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
    shapes: dict[tuple[str, ...], type] = {path[:1]: dict, path: dict}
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
    steps = [text]
    diff: list[str] = []

    def note(*paths: tuple[str, ...]) -> None:
        for each in paths:
            if (placeholder := editor.placeholder(each)) is not None:
                placeholders[".".join(each)] = placeholder

    if not entry or not isinstance(entry, dict):
        note(path[:1])
        changes: list[tuple[tuple[str, ...], Any]] = [(path, {**target.entry, **target.entry_defaults})]
    else:
        changes = list(_differences(path, entry, target.entry))
        for key in {"url", "headers", "transport"} & entry.keys():
            editor.remove((*path, key))
            steps.append(editor.document.text)
            diff.append(f"- {'.'.join(path)}.{key}: (hidden)")
    for where, value in changes:
        diff += [f"- {'.'.join(where)}: (hidden)"] if editor.get(where) is not None else []
        diff += [
            f"+ {key}: {json.dumps(each, ensure_ascii=False)}"
            for key, each in flattened({".".join(where): value})
        ]
        editor.set(where, value)
        steps.append(editor.document.text)
    if plugin and NAME not in (editor.get(PLUGINS) or []):
        note(PLUGINS[:1], PLUGINS)
        editor.append(PLUGINS, NAME)
        diff.append(f"+ plugins.enabled[]: {NAME}")
    elif plugin is False:
        diff += _disable_plugin(editor, placeholders)
    steps.append(editor.document.text)

    undo = dict(record.undo)
    if steps[-1] != text:
        pairs = list(pairwise(steps))[::-1]
        undo.setdefault(_hash(steps[-1]), [each for old, new in pairs for each in _undoing(old, new)])
    return ConfigEdit(steps[-1], ConfigRecord(record.created, placeholders, undo), diff, foreign)


def remove(text: str, target: Target, record: ConfigRecord) -> ConfigEdit:
    """Reverse setup's edits exactly while the file is as setup left it; else take out our entries."""
    path = (target.servers_key, NAME)
    before = Editor(text, str(target.config), target.syntax)
    undo = dict(record.undo)
    while splices := undo.pop(_hash(text), None):
        for splice in splices:
            text = text[: splice.start] + splice.old + text[splice.start + splice.length :]
    editor = Editor(text, str(target.config), target.syntax)
    entry = editor.get(path)
    has_user_keys = False
    if isinstance(entry, dict) and _is_ours(entry):
        ours = dict(flattened({**target.entry, **target.entry_defaults}))
        has_user_keys = any(key not in ours for key, _ in flattened(entry))
        editor.remove(path)
        if (placeholder := record.placeholders.get(target.servers_key)) is not None:
            editor.restore(path[:1], placeholder)
    if target.has_plugin:
        _disable_plugin(editor, record.placeholders)
    diff = [f"- {'.'.join(path)}"] if before.get(path) != editor.get(path) else []
    diff += [f"- plugins.enabled[]: {NAME}"] if before.get(PLUGINS) != editor.get(PLUGINS) else []
    return ConfigEdit(editor.document.text, record, diff, has_user_keys)


def command_of(entry: dict[str, Any]) -> list[str]:
    parts = (entry.get(key) or [] for key in ("command", "args"))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def _disable_plugin(editor: Editor, placeholders: dict[str, str]) -> list[str]:
    if not isinstance(editor.get(PLUGINS), list) or NAME not in editor.get(PLUGINS):
        return []
    editor.discard(PLUGINS, NAME)
    for path in (PLUGINS, PLUGINS[:1]):
        if (placeholder := placeholders.get(".".join(path))) is not None:
            editor.restore(path, placeholder)
    return [f"- plugins.enabled[]: {NAME}"]


def _check_shapes(editor: Editor, shapes: dict[tuple[str, ...], type]) -> None:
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
    return not words or (
        len(words) == 1 and not re.search(r"[\\/ ]", words[0]) and not shutil.which(words[0])
    )


def _differences(path: tuple[str, ...], actual: Any, wanted: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Key by key, so that the user's own keys in our entry stay."""
    if isinstance(wanted, dict) and isinstance(actual, dict) and actual:
        for key, value in wanted.items():
            yield from _differences((*path, key), actual.get(key), value)
    # A user who has pinned one of the variables that we only forward has made it their own key.
    elif actual != wanted and not (actual and wanted == f"${{{path[-1]}}}"):
        yield path, wanted


def _hash(text: str) -> str:
    return digest(text.encode())


def _undoing(old: str, new: str) -> list[Splice]:
    def shared(one: str, other: str) -> int:
        return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))

    start = shared(old, new)
    tail = shared(old[start:][::-1], new[start:][::-1])
    return [Splice(start, len(new) - start - tail, old[start : len(old) - tail])] if old != new else []

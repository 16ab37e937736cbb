"""Changes one key of polyroute's own settings file, keeping the rest as the user wrote it."""

from collections.abc import Sequence
from pathlib import Path

from polyroute.formats.files import read_text, write_text
from polyroute.install.editors import Editor


def store(path: Path, key: Sequence[str], value: object) -> None:
    editor = Editor(read_text(path) if path.exists() else "format_version: 1\n", str(path), "yaml")
    editor.set(key, value)
    write_text(path, editor.document.text)

"""Masks the user's keys in what a child printed. Some providers quote a key when they reject it.

A runtime's own logs are not changed.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from polyroute.processes.supervisor import Exit

_SECRET_NAME = re.compile(r"(?i)(?<!env_)key$|(token|secret|password|authorization|^access|^refresh)$")
# Matches `sk-proj-Ab3dEf6hIj9kLm2n`, and the token in `Bearer eyJhbGciOiJSUzI1NiIs`.
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{12,}|(?<=Bearer )[\w.~+/=-]{12,}")
_KEY_START = 16
# Matches the name in `key_env: LAB`, `env_key = "LAB"`, `api_key: ${LAB}` and `"apiKey": "{env:LAB}"`.
_KEY_VARIABLE = re.compile(
    r"""(?i)(?:(?:key_env|env_key)["']?\s*[:=]\s*["']?"""
    r"""|(?:api_?key|authorization)["']?\s*[:=]\s*["']?(?:Bearer )?(?:\$\{(?:env:)?|\{env:))(\w+)"""
)
_MASK = "***"


class Keys:
    def __init__(self, home: Path, names: Iterable[str], *settings: Any) -> None:
        """Those in the environment, the `.env` in a runtime's home, and its settings and logins.

        `names` are the variables that hold a key, though their names may not say so.
        """
        variables = [dict(os.environ), dotenv(home)]
        named = [{"key": each.get(name)} for name in names for each in variables]
        found = set(_secrets([*variables, *named, *settings]))
        patterns = map(_pattern, sorted(found, key=len, reverse=True))
        self._known = re.compile("|".join(patterns) or "(?!)")

    def masked_text(self, text: str) -> str:
        return self._known.sub(_MASK, text)

    def masked(self, exit: Exit, folder: Path | None = None) -> Exit:
        """The exit without the keys, which are also taken out of the child's output in `folder`."""
        stdout = self.masked_text(exit.stdout)
        stderr = _KEY_SHAPE.sub(_MASK, self.masked_text(exit.stderr))
        for name, before, after in (("stdout", exit.stdout, stdout), ("stderr", exit.stderr, stderr)):
            if folder and after != before:
                (folder / name).write_bytes(after.encode())
        return replace(exit, stdout=stdout, stderr=stderr)


def dotenv(home: Path) -> dict[str, str]:
    """The variables in a runtime's `.env` file."""
    if not (home / ".env").is_file():
        return {}
    from dotenv import dotenv_values

    with (home / ".env").open(encoding="utf-8-sig", errors="replace") as stream:
        return {name: value or "" for name, value in dotenv_values(stream=stream).items()}


def named_in(config: Path) -> set[str]:
    """The variables from which a runtime's config takes keys. They can have any name."""
    return set(_KEY_VARIABLE.findall(config.read_text("utf-8", "replace"))) if config.is_file() else set()


def secret_names(variables: Mapping[str, str]) -> set[str]:
    return {name for name, value in variables.items() if any(_secrets(value, name))}


def _secrets(data: Any, name: str = "") -> Iterator[str]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _secrets(value, str(key))
    elif isinstance(data, list):
        for value in data:
            yield from _secrets(value, name)
    elif isinstance(data, str) and _SECRET_NAME.search(name):
        value = data.removeprefix("Bearer ").strip()
        # Paths, references and placeholders such as `ollama` are no keys, and may stand in an answer.
        is_word = len(value) < 12 and (value.isdigit() or not re.search(r"\d", value))
        if len(value) >= 8 and not is_word and value[0] not in "/~${":
            yield value


def _pattern(key: str) -> str:
    """An error may be shortened in the middle of a long key."""
    whole = re.escape(key)
    return whole if len(key) < 2 * _KEY_START else rf"{whole}|{re.escape(key[:_KEY_START])}[\w.-]*"

"""Which files a check rests on: the tests, their runners' configs, and its scripts."""

import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from polyroute.delegate.tree.scan import scan
from polyroute.formats.files import repository_or
from polyroute.formats.resources import default_document


class Protection:
    def __init__(self, patterns: Sequence[str] | None, folder: Path, scripts: Sequence[str]) -> None:
        """Without `patterns`, the usual names and the check's `scripts` are protected."""
        self._usual = default_document("protected").data
        self._patterns, self._scripts = patterns, scripts
        self._tops = (repository_or(folder), folder.resolve())

    def covers(self, path: Path, *, is_new: bool) -> bool:
        if self._patterns:
            return self._matches(path, self._patterns)
        is_usual = self._matches(path, [*self._usual["tests"], *self._usual["runners"]])
        return is_usual or self.is_script(path) or (is_new and self.is_runners(path))

    def is_script(self, path: Path) -> bool:
        return str(path) in self._scripts

    def is_runners(self, path: Path) -> bool:
        """As a new file, it changes how tests are run without being one."""
        modules = {*self._usual["modules"], *sys.stdlib_module_names} - {"test"}
        forms = ("{}.py", "{}/__init__.py", "{}/__main__.py")
        is_module = any(
            form.format(module) in self._names(path)
            for module in {path.stem, path.parent.name} & modules
            for form in forms
        )
        return is_module or self._matches(path, self._usual["runners"])

    def _names(self, path: Path) -> list[str]:
        return [path.relative_to(top).as_posix() for top in self._tops if path.is_relative_to(top)]

    def _matches(self, path: Path, patterns: Sequence[str]) -> bool:
        names = self._names(path) or [path.name]
        for pattern in (each.replace("\\", "/").rstrip("/") for each in patterns):
            if "/" not in pattern:
                if any(fnmatchcase(part, pattern) for part in names[0].split("/")):
                    return True
                continue
            whole = pattern.removeprefix("./").lstrip("/")
            forms = [form + end for form in (whole, whole.replace("**/", "")) for end in ("", "/*")]
            if any(fnmatchcase(name, form) for name in (*names, path.as_posix()[1:]) for form in forms):
                return True
        return False


def unused(patterns: Sequence[str], folder: Path) -> list[str]:
    """Those that match no file, and so may be mistyped."""
    if not patterns:
        return []
    paths = list(map(Path, scan([repository_or(folder).as_posix()], ()).stamps))

    def is_used(pattern: str) -> bool:
        protection = Protection([pattern], folder, ())
        return any(protection.covers(path, is_new=False) for path in paths)

    return [pattern for pattern in patterns if not is_used(pattern)]

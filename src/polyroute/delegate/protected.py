"""Which files a check rests on: the tests, their runners' configs, and the scripts that it runs."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from polyroute.delegate.tree.scan import scan
from polyroute.formats.files import repository_or
from polyroute.formats.resources import default_document

_INTERPRETER = re.compile(
    r"python[\d.]*|py|node|deno|bun|tsx|ts-node|ruby|perl|php|Rscript|(ba|da|z)?sh|source|\$\{?\w+\}?"
)
_TEST_RUNNER = re.compile(r"pytest|unittest|jest|vitest|mocha|rspec|bats|phpunit")
_WRAPPER = re.compile(
    r"env|exec|time|timeout|run|uv|poetry|pdm|hatch|pipenv|coverage|npx|\w+=.*|\d+[smh]?|-.*"
)
_NODE_CLIENT = re.compile(r"npm|pnpm|yarn|bun")
_OPTIONS_WITH_A_VALUE = (
    "-W",
    "-X",
    "-r",
    "--require",
    "--import",
    "--loader",
    "--with",
    "--python",
    "-o",
    "-euo",
)
_DEEPEST, _MOST_FOLDERS = 5, 8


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
    paths = list(map(Path, scan([repository_or(folder).as_posix()], ()).stamps)) if patterns else []
    protections = {pattern: Protection([pattern], folder, ()) for pattern in patterns}
    return [
        pattern
        for pattern, each in protections.items()
        if not any(each.covers(path, is_new=False) for path in paths)
    ]


def scripts_of(words: Sequence[str], folder: Path, depth: int = 0) -> Iterator[str]:
    """The files that a command runs, also through a shell script, `npm` or `make`. They need not exist."""
    runs_all, runs_next = False, True
    for place, word in enumerate(words if depth < _DEEPEST else ()):
        name, rest = Path(word).name.removesuffix(".exe"), words[place + 1 :]
        if _NODE_CLIENT.fullmatch(name):
            yield from _in_node_scripts(rest, folder, depth + 1)
        if name == "make":
            yield from _in_recipes(rest, folder, depth + 1)
            return
        if _INTERPRETER.fullmatch(name) or _TEST_RUNNER.fullmatch(name):
            runs_all = runs_next = "--doctest-modules" not in rest  # those are the code itself
            runs_all &= bool(_TEST_RUNNER.fullmatch(name))
        elif word == "-c" and rest:
            yield from _in_shell(rest[0], folder, depth + 1)
        elif (runs_next or runs_all) and not _WRAPPER.fullmatch(word):
            is_module = place and words[place - 1] in ("-m", "unittest") and not word.endswith(".py")
            file = word.replace(".", "/") + ".py" if is_module else word.partition("::")[0]
            path = Path(os.path.realpath(folder / file))
            runs_next = bool(place) and words[place - 1] in _OPTIONS_WITH_A_VALUE
            yield str(path)
            text = _text_of(path)
            if path.suffix == ".sh" or re.match(r"#!.*sh\b", text):
                yield from _in_shell(text, folder, depth + 1, path.parent)


def _in_shell(text: str, folder: Path, depth: int, beside: Path | None = None) -> Iterator[str]:
    """A path that starts with a variable is looked for `beside` the script too."""
    text = re.sub(r"(?m)(^|\s)#.*", "", text.replace("\\\n", " "))
    text = re.sub(r"""(\$\(dirname [^)]*\)|\$\{?\w+\}?)"?/""", "", text)
    folders = {folder, beside or folder}
    for command, end in re.findall(r"([^\n;&|]+)(\|(?!\||\s*(?:tee|tail|head)\b))?", text):
        words = [word.strip("'\"@(") for word in command.split()]
        if words[:1] == ["cd"] and words[1:]:
            folders |= {each / words[1] for each in folders if len(folders) < _MOST_FOLDERS}
        elif not end:  # a program whose output is piped on is the one under test
            yield from (script for each in folders for script in scripts_of(words, each, depth))


def _in_node_scripts(arguments: Sequence[str], folder: Path, depth: int) -> Iterator[str]:
    """Those of the package and of its workspaces."""
    named = {"test" if word == "t" else word for word in arguments}
    wanted = {start + name for name in named for start in ("pre", "", "post")}
    for manifest in (each for level in range(3) for each in folder.glob("*/" * level + "package.json")):
        if "node_modules" not in manifest.relative_to(folder).parts:
            with contextlib.suppress(ValueError, AttributeError, TypeError):  # then npm runs none of them
                scripts = json.loads(_text_of(manifest)).get("scripts") or {}
                for name in wanted & scripts.keys():
                    yield from _in_shell(scripts[name], manifest.parent, depth)


def _in_recipes(arguments: Sequence[str], folder: Path, depth: int) -> Iterator[str]:
    text = "\n".join(_text_of(folder / name) for name in ("GNUmakefile", "Makefile"))
    rules = re.findall(r"(?m)^(\w[^:=\n]*):(?!=)(.*)((?:\n(?:\t.*)?$)*)", text)
    wanted = {word for word in arguments if not _WRAPPER.fullmatch(word)}
    for place, (targets, needs, recipe) in enumerate(rules if depth < _DEEPEST else ()):
        if wanted & {*targets.split()} or not (wanted or place):
            yield from _in_shell(re.sub(r"\$[({]PYTHON\w*[)}]", "python", recipe), folder, depth)
            yield from _in_recipes(needs.split(), folder, depth + 1) if needs.strip() else ()


def _text_of(path: Path) -> str:
    """Empty for what is no script: a folder, a large program, or a file that the child is to write."""
    is_script = os.path.isfile(path) and os.access(path, os.R_OK) and path.stat().st_size < 1 << 20
    return path.read_text("utf-8-sig", "replace") if is_script else ""

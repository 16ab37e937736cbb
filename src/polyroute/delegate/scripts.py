"""The files that a check's command runs, as far as its words and those of its scripts tell.

What those files import is not followed.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

_INTERPRETER = re.compile(
    r"python[\d.]*|py|node|deno|bun|tsx|ts-node|ruby|perl|php|Rscript|(ba|da|z)?sh|source"
)
_VARIABLE = re.compile(r"\$\{?\w+\}?")
_TEST_RUNNER = re.compile(r"pytest|unittest|jest|vitest|mocha|rspec|bats|phpunit")
_WRAPPER = re.compile(
    r"env|exec|time|timeout|run|uv|poetry|pdm|hatch|pipenv|coverage|npx|\w+=.*|\d+[smh]?|-.*"
)
_NODE_CLIENT = re.compile(r"npm|pnpm|yarn|bun")
_OPTION_WITH_A_VALUE = re.compile(r"-[WXr]|-[eu]*o|--(require|import|loader|with|python)")
_DEEPEST, _MOST_FOLDERS = 5, 8


def scripts_of(words: Sequence[str], folder: Path, depth: int = 0) -> Iterator[str]:
    """The files that a command runs, also through a shell script, `npm` or `make`. They need not exist."""
    if depth >= _DEEPEST:
        return
    runs_all, runs_next = False, True  # a test runner runs all the files after it, an interpreter the next
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        name, rest = Path(word).name.removesuffix(".exe"), words[place + 1 :]
        if _NODE_CLIENT.fullmatch(name):
            yield from _in_node_scripts(rest, folder, depth + 1)
        if name == "make":
            yield from _in_recipes(rest, folder, depth + 1)
            return
        is_runner = bool(_TEST_RUNNER.fullmatch(name))
        if is_runner or _INTERPRETER.fullmatch(name) or (runs_next and _VARIABLE.fullmatch(word)):
            runs_next = "--doctest-modules" not in rest  # those are the code itself
            runs_all = runs_next and is_runner
        elif word == "-c" and rest:
            yield from _in_shell(rest[0], folder, depth + 1)
        elif (runs_next or runs_all) and not _WRAPPER.fullmatch(word):
            is_module = before in ("-m", "unittest") and not word.endswith(".py")
            file = word.replace(".", "/") + ".py" if is_module else word.partition("::")[0]
            path = Path(os.path.realpath(folder / file))
            runs_next = bool(_OPTION_WITH_A_VALUE.fullmatch(before))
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
    """Those of the named targets, or else of the first, and of what they need."""
    if depth >= _DEEPEST:
        return
    text = "\n".join(_text_of(folder / name) for name in ("GNUmakefile", "Makefile"))
    rules = re.findall(r"(?m)^(\w[^:=\n]*):(?!=)(.*)((?:\n(?:\t.*)?$)*)", text)
    wanted = {word for word in arguments if not _WRAPPER.fullmatch(word)}
    for place, (targets, needs, recipe) in enumerate(rules):
        if wanted & {*targets.split()} or not (wanted or place):
            yield from _in_shell(re.sub(r"\$[({]PYTHON\w*[)}]", "python", recipe), folder, depth)
            if needs.strip():
                yield from _in_recipes(needs.split(), folder, depth + 1)


def _text_of(path: Path) -> str:
    """Empty for what is no script: a folder, a large program, or a file that the child is to write."""
    is_script = os.path.isfile(path) and os.access(path, os.R_OK) and path.stat().st_size < 1 << 20
    return path.read_text("utf-8-sig", "replace") if is_script else ""

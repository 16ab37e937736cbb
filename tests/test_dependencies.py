import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from support.machine import CHECKOUT

OURS_AND_HERMESS = {"polyroute", "polyroute_bridge", "polyroute_warmth", "tools"}
FOUND_BY_JSONSCHEMA = {"rfc3339-validator", "rfc3986-validator"}


def imported():
    for path in (CHECKOUT / "src" / "polyroute").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name.partition(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_declared_packages_are_those_that_the_source_imports():
    packages = packages_distributions()
    modules = set(imported()) - sys.stdlib_module_names - OURS_AND_HERMESS
    used = {packages[module][0].lower().replace("_", "-") for module in modules}
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert {re.match(r"[\w-]+", each)[0] for each in declared} == used | FOUND_BY_JSONSCHEMA

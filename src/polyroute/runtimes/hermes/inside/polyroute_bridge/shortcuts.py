"""Makes Hermes start faster, with the same result. Each is passed over where a build is made otherwise.

Measured on 0.19.0, the last two each save a fifth or more of the time to load Hermes, and the other
three each a tenth or more of a forked child's.
"""

import ast
import contextlib
import copy
import functools
import importlib
import importlib.util
import sys
import types
from pathlib import Path
from typing import Any

from .modules import hermes

_PLAIN = {str, int, float, bool, type(None)}


def take() -> None:
    """Call it before any other part of Hermes is imported."""
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]  # its command line, which is optional
    for shortcut in (
        _parse_yaml_once,
        _copy_configs_plainly,
        _probe_a_server_once,
        _find_tools_by_text,
        _load_openai_on_demand,
    ):
        with contextlib.suppress(Exception):
            shortcut()


def _copied(value: Any, *memo: Any) -> Any:
    if type(value) is list:
        return [inner if type(inner) in _PLAIN else _copied(inner) for inner in value]
    if type(value) is not dict:
        return copy.deepcopy(value, *memo)
    result = value.copy()
    for key, inner in value.items():
        if type(inner) not in _PLAIN:
            result[key] = _copied(inner)
    return result


def _parse_yaml_once() -> None:
    """Hermes parses the user's config up to ten times for each agent. The file is still read each time."""
    utils = hermes("utils")
    parse = functools.cache(utils.fast_safe_load)
    utils.fast_safe_load = lambda text: _copied(parse(text.read() if hasattr(text, "read") else text))
    scope = hermes("hermes_cli.managed_scope")
    if hasattr(scope, "yaml"):  # 0.19.0 gives the overlay to the parser that is written in Python
        scope.yaml = types.SimpleNamespace(**{**vars(scope.yaml), "safe_load": utils.fast_safe_load})


def _copy_configs_plainly() -> None:
    """Hermes copies its whole config some thirty times for each agent."""
    config = hermes("hermes_cli.config")
    if config.copy is copy:
        config.copy = types.SimpleNamespace(**{**vars(copy), "deepcopy": _copied})


def _probe_a_server_once() -> None:
    """0.19.0 asks a local server what it is three times for each agent, with five requests each."""
    metadata = hermes("agent.model_metadata")
    detect = functools.cache(metadata.detect_local_server_type)  # only a child calls it
    metadata.detect_local_server_type = lambda base_url, api_key="", **more: detect(base_url, api_key, **more)


def _find_tools_by_text() -> None:
    """Hermes parses each tool's source to see if it registers one. For most, the text tells."""
    registry = hermes("tools.registry")
    parse = registry._module_registers_tools

    def registers(path: Path) -> bool:
        source = path.read_bytes()
        if b"\nregistry.register(" in source:
            return True
        return b".register(" in source and bool(parse(path))

    registry._module_registers_tools = registers


def _load_openai_on_demand() -> None:
    """These packages of the SDK import all of their part of its API, of which an agent uses little."""
    sdk = importlib.util.find_spec("openai")
    if "openai" in sys.modules or not sdk or not sdk.origin:
        return
    for name in ("types", "types.responses", "types.beta", "resources"):
        index = Path(sdk.origin).parent.joinpath(*name.split("."), "__init__.py")
        origins = _exports(index)
        spec = importlib.util.spec_from_file_location(f"openai.{name}", index)
        if origins and spec:
            sys.modules[spec.name] = _on_demand(importlib.util.module_from_spec(spec), origins)


def _exports(index: Path) -> dict[str, tuple[str, str]]:
    """Where each name of a package comes from; nothing if its `__init__.py` does more than import."""
    origins: dict[str, tuple[str, str]] = {}
    for node in ast.parse(index.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and node.level == 1 and node.module:
            origins |= {each.asname or each.name: (node.module, each.name) for each in node.names}
        elif not ast.unparse(node).startswith(("from __future__", "__all__ =")):
            return {}
    return origins


def _on_demand(package: Any, origins: dict[str, tuple[str, str]]) -> Any:
    def find(name: str) -> Any:
        if name in origins:
            module, original = origins[name]
            return getattr(importlib.import_module(f".{module}", package.__name__), original)
        if name.startswith("__") or not importlib.util.find_spec(f".{name}", package.__name__):
            raise AttributeError(name)
        return importlib.import_module(f".{name}", package.__name__)

    package.__getattr__ = find
    return package

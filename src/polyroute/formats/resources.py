"""The data files inside the package."""

from functools import cache
from typing import Any

from importlib_resources import files
from importlib_resources.abc import Traversable

from polyroute.formats import yaml_file


@cache
def packaged(*parts: str) -> Traversable:
    found: Traversable = files("polyroute").joinpath(*parts)
    return found


def default_names(folder: str) -> list[str]:
    """The shipped presets, matrices or agents."""
    return sorted(entry.name.rpartition(".")[0] for entry in packaged("defaults", folder).iterdir())


@cache
def default_document(name: str) -> yaml_file.Document:
    """It is shared by all callers, so none may change it."""
    return yaml_file.parse(packaged("defaults", f"{name}.yaml").read_text("utf-8"), f"built-in {name}")


def default_data(name: str) -> Any:
    return yaml_file.copied(default_document(name).data)

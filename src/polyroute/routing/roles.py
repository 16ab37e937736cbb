"""Role matrices, and the cascade that picks a model, always among those that the user chose."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

from msgspec import Struct

from polyroute.errors import PolyrouteError, suggest
from polyroute.formats import yaml_file
from polyroute.formats.resources import default_document, default_names
from polyroute.formats.schema import convert
from polyroute.routing.agents import Agent
from polyroute.routing.models import Catalog, is_pattern, resolve
from polyroute.routing.task import Task
from polyroute.settings import Candidate

T = TypeVar("T")
ModelSource = Literal["caller_preferences", "caller_role", "agent_role", "agent_preferences", "parent"]


class _ListedCandidate(Candidate, frozen=True):
    lenient: ClassVar[bool] = True


class Role(Struct, frozen=True):
    lenient: ClassVar[bool] = True
    description: str = ""
    candidates: tuple[_ListedCandidate, ...] = ()


class Matrix(Struct, frozen=True):
    """Amplifier's format. Keys that only Amplifier reads are passed over."""

    lenient: ClassVar[bool] = True
    roles: dict[str, Role]
    name: str = ""
    description: str = ""


class RoleTable(Struct, frozen=True):
    matrix: str
    candidates: Mapping[str, Sequence[Candidate]]


class Choice(Struct, frozen=True):
    candidates: tuple[Candidate, ...]
    """The chosen model, then its fallbacks."""
    source: ModelSource
    warnings: tuple[str, ...] = ()


def load_matrix(name: str, folder: Path) -> Matrix:
    """A shipped matrix by name, or a file; a relative path starts at `folder`."""
    if name in default_names("matrices"):
        return convert(default_document(f"matrices/{name}"), Matrix)
    path = folder / os.path.expanduser(name)
    if not path.is_file():
        raise PolyrouteError(
            f"matrix '{name}' is not built in, and {path} does not exist",
            hint=suggest(name, default_names("matrices")) + " Or give the path of a matrix file.",
        )
    matrix = convert(yaml_file.load(path), Matrix)
    if missing := [role for role in ("general", "fast") if role not in map(str.lower, matrix.roles)]:
        raise PolyrouteError(
            f"{path}: the matrix has no role '{missing[0]}'", hint="Every matrix needs `general` and `fast`."
        )
    return matrix


def role_table(name: str, overrides: Mapping[str, Sequence[Candidate]], folder: Path) -> RoleTable:
    """Every known role with its candidates; in an override, `base` stands for the matrix's own."""
    matrix = load_matrix(name, folder)
    standard = matrix if name == "inherit" else load_matrix("inherit", folder)
    table: dict[str, Sequence[Candidate]] = dict.fromkeys(standard.roles, ())
    table |= {role: entry.candidates for role, entry in _in_any_case(matrix.roles, table).items()}
    for role, listed in _in_any_case(overrides, table).items():
        candidates: list[Candidate] = []
        for each in listed:
            candidates += table.get(role, ()) if each == Candidate("base") else [each]
        table[role] = candidates
    return RoleTable(matrix.name or name, table)


def _in_any_case(roles: Mapping[str, T], known: Container[str]) -> dict[str, T]:
    """`Fast` also stands for the role `fast`."""
    return {role.lower(): each for role, each in roles.items() if role.lower() in known} | dict(roles)


def choose(task: Task, agent: Agent, table: RoleTable, catalog: Catalog) -> Choice:
    """The first step that gives a model, in the order of `ModelSource`. Its other models are fallbacks."""
    for role in (*task.model_role, *agent.model_role, *filter(None, [task.escalate, task.review])):
        if role not in table.candidates:
            raise PolyrouteError(f"unknown model role '{role}'", hint=suggest(role, table.candidates))
    warnings: list[str] = []
    if task.provider_preferences:
        pins = pinned(task.provider_preferences, catalog, warnings)
        if isinstance(why := resolve(pins[0], catalog), str):
            warnings.append(f"{pins[0]} may not run: {why}")
        return Choice(pins, "caller_preferences", tuple(warnings))
    chains: list[tuple[ModelSource, Sequence[str], bool]] = [
        ("caller_role", task.model_role, True),
        ("agent_role", agent.model_role, bool(task.agent) or table.matrix != "inherit"),
    ]
    for source, chain, expected in chains:
        found: list[Candidate] = []
        for role in chain:
            found += _usable(table.candidates[role], catalog)
            is_meant = table.matrix == "inherit" and not table.candidates[role]  # to run on the parent's
            if expected and not (found or is_meant):
                warnings.append(f"role '{role}' has no usable candidate in matrix '{table.matrix}'")
        if found:
            return Choice(_unique(found), source, tuple(warnings))
    if agent.provider_preferences:
        pins = pinned(agent.provider_preferences, catalog, warnings)
        return Choice(pins, "agent_preferences", tuple(warnings))
    return Choice((catalog.parent,), "parent", tuple(warnings))


def pinned(pins: Sequence[Candidate], catalog: Catalog, warnings: list[str]) -> tuple[Candidate, ...]:
    """The pins that can run here. If none can, exact ones stand, so that they fail aloud."""
    results = [resolve(pin, catalog) for pin in pins]
    if usable := [result for result in results if isinstance(result, Candidate)]:
        skipped = zip(pins, results, strict=True)
        warnings += [f"{pin} was passed over: {why}" for pin, why in skipped if isinstance(why, str)]
        return _unique(usable)
    if exact := [pin for pin in pins if pin.model and not is_pattern(pin.model)]:
        return _unique(exact)
    raise PolyrouteError(
        f"{pins[0]} cannot be used: {results[0]}",
        hint="Name an exact model, or run `hermes model` once so that Hermes lists the provider's.",
    )


def _usable(candidates: Iterable[Candidate], catalog: Catalog) -> list[Candidate]:
    results = (resolve(candidate, catalog) for candidate in candidates)
    return [result for result in results if isinstance(result, Candidate)]


def _unique(candidates: Sequence[Candidate]) -> tuple[Candidate, ...]:
    first: dict[str, Candidate] = {}
    for candidate in candidates:
        first.setdefault(str(candidate), candidate)
    return tuple(first.values())

"""Finds the settings and lays them over each other: preset, Hermes's config, the skill's, ours."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import platformdirs

from polyroute.errors import PolyrouteError, suggest
from polyroute.formats import yaml_file
from polyroute.formats.resources import default_data, default_names
from polyroute.formats.schema import conform
from polyroute.formats.yaml_file import Document, overlaid, section
from polyroute.settings import Polybrain, Profile, RoleTools, Settings

DEFAULT_PROFILE = "friendly"
_PLACEHOLDER = "your-model"
_OTHER_NAMES = ("config.yml", "config.yaml.txt", "config.json", "config.toml")


class _HermesProfile(Profile, frozen=True):
    """Other programs may read that section too, and have keys of their own."""

    catches_slips: ClassVar[bool] = True


class _HermesDelegation(msgspec.Struct):
    """Hermes's own caps are left out: its defaults (3 children, depth 1) would disable our lanes."""

    lenient: ClassVar[bool] = True
    default_profile: str | None = None
    profiles: dict[str, _HermesProfile] | None = None


class _HermesSections(msgspec.Struct):
    lenient: ClassVar[bool] = True
    delegation: _HermesDelegation | None = None


class Config(msgspec.Struct, frozen=True):
    settings: Settings
    path: Path
    origins: dict[str, str]
    """The source of each dotted key that a preset or a file sets."""
    warnings: tuple[str, ...] = ()

    def origin(self, key: str) -> str:
        return self.origins.get(key, "default")


def variable(name: str) -> str | None:
    """An environment variable. Hermes hands an MCP server the literal `${NAME}` for an unset one."""
    value = os.environ.get(name)
    return value if value and value != f"${{{name}}}" else None


def settings_path() -> Path:
    if named := variable("POLYROUTE_CONFIG"):
        return Path(os.path.expanduser(named)).absolute()
    usual = platformdirs.user_config_path("polyroute", appauthor=False) / "config.yaml"
    return next(filter(os.path.exists, [usual, usual.with_suffix(".yml")]), usual)


def load(hermes: Document, skill_config: Path, preset: str | None = None) -> Config:
    path = settings_path()
    # Children always carry the variable, whether or not the user has a file.
    if variable("POLYROUTE_CONFIG") and not path.exists() and not variable("POLYROUTE_DEPTH"):
        raise PolyrouteError(
            f"POLYROUTE_CONFIG names {path}, which does not exist", hint="Create it, or unset the variable."
        )
    own, slips = _read(path, Settings)
    from_hermes, ignored = _hermes_layer(hermes)
    skill, warnings = _skill_layer(skill_config)
    name = preset or own.get("preset") or from_hermes.get("preset", "default")
    if name not in default_names("presets"):
        raise PolyrouteError(f"unknown preset '{name}'", hint=suggest(name, default_names("presets")))
    presets = dict.fromkeys(["default", name])
    layers = [(f"preset {each}", default_data(f"presets/{each}")) for each in presets]
    layers += [(hermes.name, from_hermes), (str(skill_config), skill), (str(path), own)]
    if preset:
        layers.append(("--preset", {"preset": preset}))
    merged, origins = _merged(layers)
    config = Config(msgspec.convert(merged, Settings), path, origins, (*warnings, *slips, *ignored))
    _check_profiles(config)
    return config


def _merged(layers: list[tuple[str, dict[str, Any]]]) -> tuple[dict[str, Any], dict[str, str]]:
    """Later layers win. Gives the settings, and the source of each key."""
    merged: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for source, layer in layers:
        for profile in section(layer, "delegation", "profiles"):
            # A profile is replaced whole: what it omits must not be inherited from a wider one.
            section(merged, "delegation", "profiles").pop(profile, None)
            prefix = f"delegation.profiles.{profile}."
            origins = {key: origin for key, origin in origins.items() if not key.startswith(prefix)}
        merged = overlaid(merged, layer)
        origins.update((key, source) for key, _ in flattened(layer))
    return merged, origins


def flattened(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _read(path: Path, kind: type) -> tuple[dict[str, Any], list[str]]:
    """The file's settings, and warnings of what in it or beside it goes unread."""
    others = {path.parent / name for name in _OTHER_NAMES if path.stem == "config"} - {path}
    slips = [f"{each} is not read; only {path.name} is" for each in sorted(filter(os.path.exists, others))]
    if not path.exists():
        return {}, slips
    document = yaml_file.load(path)
    document.refuse_repeated_keys()
    slips += [f"{each.message}. {each.hint}" for each in document.cut_texts(["checks"])]
    return _without_placeholders(conform(document, kind)), slips


def _without_placeholders(data: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_placeholders(value) if isinstance(value, dict) else value
        for key, value in data.items()
        if value != _PLACEHOLDER
    }


def _hermes_layer(hermes: Document) -> tuple[dict[str, Any], list[str]]:
    data, warnings = conform(hermes, _HermesSections), []
    if "kael_delegation" in section(hermes.data):
        data["preset"] = "kael"
    for profile in section(data, "delegation", "profiles"):
        written = section(hermes.data, "delegation", "profiles", profile)
        if ignored := [str(key) for key in written if key not in Profile.__struct_fields__]:
            warnings.append(f"{hermes.name}: profile '{profile}': ignored: {', '.join(ignored)}")
    return data, warnings


def _skill_layer(path: Path) -> tuple[dict[str, Any], list[str]]:
    """An agent can edit the skill's file, so its toolsets may narrow a role's and never widen them."""
    data, warnings = _read(path, Polybrain)
    for role, names in data.get("toolsets", {}).items():
        known, sets = default_data("toolsets"), getattr(RoleTools(), role)
        allowed = {*sets, *(tool for name in sets for tool in known[name])}
        if wider := [name for name in names if not allowed.issuperset(known.get(name, [name]))]:
            warnings.append(f"{path}: toolsets.{role} can only narrow; ignored: {', '.join(wider)}")
        data["toolsets"][role] = [name for name in names if name not in wider]
    return {"polybrain": data}, warnings


def _check_profiles(config: Config) -> None:
    delegation = config.settings.delegation
    for key in ("default_profile", "mcp_max_profile"):
        name = getattr(delegation, key)
        if name and name not in delegation.profiles:
            raise PolyrouteError(
                f"{config.origin(f'delegation.{key}')}: delegation.{key}: unknown profile '{name}'",
                hint=suggest(name, delegation.profiles),
            )
    for name, profile in delegation.profiles.items():
        if profile.terminal.image and profile.terminal.backend in (None, "local", "ssh"):
            key = f"delegation.profiles.{name}.terminal.image"
            raise PolyrouteError(
                f"{config.origin(key)}: {key} is set, but the backend runs no images",
                hint="Add `backend: docker` beside it.",
            )
